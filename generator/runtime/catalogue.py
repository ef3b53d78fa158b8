"""The three tools that stand in for a long list of verbs: one finds them, and two run them."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Mapping, Sequence

from .arguments import check
from .search import Index
from .strictjson import compact
from .tools import ANNOTATIONS, Derived
from .verbs import Json

NAMES = FIND, RUN_READ_ONLY, RUN = "find_verbs", "run_read_only", "run_verb"
MATCHES = 8
_MAX_QUERY = 500
_MAX_OVERVIEW = 150

_QUERY: Json = {
    "type": "object",
    "properties": {"query": {"type": "string", "description": "what you want to do, or a verb's exact name"}},
    "required": ["query"],
    "additionalProperties": False,
}
_CALL: Json = {
    "type": "object",
    "properties": {
        "verb": {"type": "string", "description": f"a name from {FIND}"},
        "arguments": {"type": "object", "additionalProperties": True, "description": "as the verb's schema says"},
    },
    "required": ["verb"],
    "additionalProperties": False,
}


class Catalogue:
    def __init__(self, tools: Mapping[str, Derived]) -> None:
        self._tools = tools
        self._by_words = {tool.program.verb(tool.command): tool for tool in tools.values()}
        self._index = Index(list(tools.values()))

    def definitions(self) -> list[Json]:
        """Returns the three tools as MCP lists them."""
        tools = list(self._tools.values())
        programs = _programs(tools)
        find = (
            f"Search the {len(tools)} verbs of {programs}. A few words give the best matches, a line each. "
            "A verb's exact name gives its description and the schema of its arguments."
        )
        return [
            _definition(FIND, find, _QUERY, "read"),
            _definition(RUN_READ_ONLY, f"Run a verb that {FIND} marks [read]. Any other is refused.", _CALL, "read"),
            _definition(RUN, f"Run any verb of {programs}.", _CALL, _worst_effect(tools)),
        ]

    def find(self, arguments: Json) -> str:
        """Returns the answer of find_verbs. Raises ValueError for wrong arguments."""
        query = check(_QUERY, arguments)["query"].strip()
        if exact := self._tools.get(query) or self._by_words.get(query):
            return _details(exact)
        if matches := self._index.best(query[:_MAX_QUERY], MATCHES):
            return "\n".join([*map(_line, matches), "Ask again with a verb's name for its arguments."])
        names = list(self._tools)
        more = f", and {len(names) - _MAX_OVERVIEW} more" if len(names) > _MAX_OVERVIEW else ""
        return f"Nothing matches. The verbs are: {', '.join(names[:_MAX_OVERVIEW])}{more}."

    def resolve(self, runner: str, arguments: Json) -> tuple[Derived, Json]:
        """Returns the verb that a call of run_verb or run_read_only names, and its arguments. Raises ValueError."""
        if isinstance(text := arguments.get("arguments"), str):  # Models often send an open object as JSON text.
            with contextlib.suppress(ValueError, RecursionError):
                arguments = arguments | {"arguments": json.loads(text)}
        given = check(_CALL, arguments)
        name = given["verb"]
        if not (tool := self._tools.get(name)):
            nearest = self._index.best(name[:_MAX_QUERY], MATCHES)
            raise ValueError("\n".join([f'no verb is called "{name[:100]}"; see {FIND}', *map(_line, nearest)]))
        if runner == RUN_READ_ONLY and tool.command.effect != "read":
            raise ValueError(f"{name} is not declared read-only; use {RUN}")
        return tool, given.get("arguments", {})


def instructions(tools: Sequence[Derived], is_catalogue: bool) -> str:
    """Returns what the server says of itself. Claude Code's search for tools reads this too."""
    summaries = {tool.program.summary for tool in tools}
    about = f" ({_first_words(summaries.pop(), 160)})" if len(summaries) == 1 and all(summaries) else ""
    how = f" Find a verb with {FIND}, then call {RUN_READ_ONLY} or {RUN}." if is_catalogue else ""
    return f"These tools run {_programs(tools)}{about} in the user's project.{how}"


def _definition(name: str, description: str, schema: Json, effect: str | None) -> Json:
    return {"name": name, "description": description, "inputSchema": schema, "annotations": ANNOTATIONS[effect]}


def _worst_effect(tools: Sequence[Derived]) -> str | None:
    """Returns an effect whose annotations promise nothing that one of the verbs would break."""
    effects = {tool.command.effect for tool in tools}
    if None in effects or {"destructive", "spawn"} <= effects:
        return None
    return next((effect for effect in ("destructive", "spawn") if effect in effects), "write")


def _programs(tools: Sequence[Derived]) -> str:
    return _first_words(", ".join(sorted({tool.program.name for tool in tools})), 100) or "this plugin"


def _line(tool: Derived) -> str:
    return f"{_heading(tool)}: {_first_words(tool.command.summary or tool.program.verb(tool.command), 120)}"


def _heading(tool: Derived) -> str:
    return f"{tool.tool['name']} [{tool.command.effect or 'effect unknown'}]"


def _details(tool: Derived) -> str:
    runner = RUN_READ_ONLY if tool.command.effect == "read" else RUN
    head = f"{_heading(tool)} is `{tool.program.verb(tool.command)}`. Call it through {runner}."
    return "\n".join([head, tool.tool["description"], f"arguments: {compact(tool.tool['inputSchema'])}"])


def _first_words(text: str, size: int) -> str:
    """Returns the text on one line, in about `size` bytes."""
    data = " ".join(text.split()).encode("utf-8", "replace")
    return data[:size].decode("utf-8", "ignore") + ("…" if len(data) > size else "")
