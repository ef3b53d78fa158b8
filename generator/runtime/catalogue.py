"""The three tools that stand in for a long list of verbs."""

from __future__ import annotations

from .verbs import Json

FIND, RUN_READ_ONLY, RUN = "find_verbs", "run_read_only", "run_verb"
LISTINGS = ("verbs", "catalogue")

_CALL: Json = {
    "type": "object",
    "properties": {
        "verb": {"type": "string", "description": f"a name from {FIND}"},
        "arguments": {"type": "object", "additionalProperties": True, "description": "as the verb's schema says"},
    },
    "required": ["verb"],
    "additionalProperties": False,
}
TOOLS: list[Json] = [
    {"name": FIND},
    {"name": RUN_READ_ONLY, "inputSchema": _CALL},
    {"name": RUN, "inputSchema": _CALL},
]
