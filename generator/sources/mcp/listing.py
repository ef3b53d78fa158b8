"""Makes a server's list of tools the same on every run, machine and Python."""

import inspect
import re
from collections.abc import Callable, Iterable
from typing import Any

from generator.contract.shapes import SETS, rewrite, spelling
from generator.core.values import Json
from generator.runtime.strictjson import MAX_DEPTH, too_deep

_KEPT = ("name", "title", "description", "inputSchema", "outputSchema", "annotations")


class Unusable(Exception):
    """The server gave no list that can be recorded. The message completes a sentence about the server."""


def normalised(tools: Iterable[Json], scrub: Callable[[str], str]) -> list[Json]:
    found: dict[str, Json] = {}
    for listed in tools:
        name = listed["name"]
        # In the contract, a tool is four levels down.
        if too_deep([[[[listed]]]]):
            raise Unusable(f'lists "{name}" with a schema nested past the limit of {MAX_DEPTH} levels; flatten it')
        tool = _tool({key: _value(listed[key], scrub) for key in _KEPT if listed.get(key)}) | {"name": name}
        if found.setdefault(name, tool) != tool:
            raise Unusable(f'lists two different tools called "{name}"; rename one of them')
    return [found[name] for name in sorted(found)]


def _tool(tool: Json) -> Json:
    for key in tool.keys() & {"inputSchema", "outputSchema"}:
        counted = re.search(r'"\$ref": "[^"]*/(any|one|all)Of/', spelling(tool[key]))
        tool[key] = rewrite(tool[key], _dedented if counted else _ordered)
    return _dedented(tool)


def _value(value: Any, scrub: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: _value(value[key], scrub) for key in sorted(value)}
    if isinstance(value, list):
        return [_value(item, scrub) for item in value]
    return scrub(value) if isinstance(value, str) else value


def _dedented(keywords: Json) -> Json:
    """Python 3.13 dedents docstrings, and 3.11 does not."""
    if isinstance(text := keywords.get("description"), str):
        lines = (line.rstrip() for line in text.splitlines())
        keywords["description"] = inspect.cleandoc("\n".join(lines)).strip()
    return keywords


def _ordered(keywords: Json) -> Json:
    # Keywords such as enumNames label the values by their place.
    labelled = any("enum" in key.lower() and key != "enum" for key in keywords)
    for key in keywords.keys() & SETS:
        if isinstance(keywords[key], list) and not (labelled and key == "enum"):
            keywords[key] = sorted(keywords[key], key=_place)
    return _dedented(keywords)


def _place(value: Any) -> tuple[bool, float, str]:
    """Numbers by size, and null last, as a reader expects."""
    return value in (None, "null", {"type": "null"}), value if isinstance(value, int | float) else 0, spelling(value)
