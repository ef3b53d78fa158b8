"""Finds a denial in what a handler printed, in the JSON form of any harness."""

from __future__ import annotations

import json
import re

from .payload import json_object

_DENIAL = r'(?i)"(decision|permission|permissionDecision|behavior)"\s*:\s*"(block|deny|ask)("|$)|"continue"\s*:\s*false'
_REASON = r'"(?:reason|permissionDecisionReason|stopReason|message)"\s*:\s*("(?:[^"\\]|\\.){1,20000}")'


def reason(stdout: str, stderr: str) -> str | None:
    """Return the reason of a denial, which may be empty, or None if the handler denied nothing.

    The text is searched, because a denial may have log lines around it, or be broken by a quote in its reason.
    """
    text = stdout.replace("\0", "")  # Windows PowerShell writes UTF-16
    if answer := json_object(text.strip()):
        text = json.dumps(_without_data(answer))
    # Gemini takes stderr for the answer when stdout is empty. Logs go there too, so only whole objects count.
    objects = (json_object(part) for part in (stderr, *stderr.splitlines()) if part.lstrip().startswith("{"))
    text += "".join(json.dumps(_without_data(answer)) for answer in objects if answer)
    if not text or not (denial := re.search(_DENIAL, text)):
        return None
    quoted = re.compile(_REASON).search(text, max(text.rfind("{", 0, denial.start()), 0))
    return str((json_object(f'{{"reason": {quoted[1]}}}') or {}).get("reason", "")) if quoted else ""


def _without_data(answer: dict[str, object]) -> dict[str, object]:
    """Return the answer without nested data, such as a tool's arguments, which may use the same words."""
    return {
        key: _without_data(value) if isinstance(value, dict) else value
        for key, value in answer.items()
        if key in ("hookSpecificOutput", "decision") or not isinstance(value, (dict, list))
    }
