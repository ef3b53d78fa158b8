"""Makes what a server lists the same on every run, machine and Python."""

import inspect
import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from generator.contract.shapes import SETS, rewrite, spelling
from generator.core.values import Json
from generator.runtime.strictjson import MAX_DEPTH, too_deep

_KEPT = ("name", "title", "description", "inputSchema", "outputSchema", "annotations")
_LABELS = ("name", "title", "description")
# The keys that are kept from each other list, of which the first identifies an item. A size or a date is left out.
_OFFERINGS = {
    "prompts": (*_LABELS, "arguments"),
    "resources": ("uri", *_LABELS, "mimeType"),
    "resourceTemplates": ("uriTemplate", *_LABELS, "mimeType"),
}


class Unusable(Exception):
    """The server gave no list that can be recorded. The message completes a sentence about the server."""


class Answers(NamedTuple):
    lists: dict[str, list[Json]]
    """Each list as the server gave it, under the protocol's key for it."""
    instructions: str
    failures: dict[str, str]
    """Why each missing list could not be had."""


def recorded(answers: Answers, scrub: Callable[[str], str]) -> Json:
    """Returns the server's entry in the contract, which has no key for what the server lacks, apart from `tools`."""
    entry: Json = {"instructions": _dedent(scrub(answers.instructions))}
    for key, kept in _OFFERINGS.items():
        items = sorted((_offering(item, kept, scrub) for item in answers.lists.get(key, ())), key=spelling)
        by_identity = {item.get(kept[0], ""): item for item in items}
        entry[key] = [{kept[0]: identity} | by_identity[identity] for identity in sorted(by_identity)]
    return {"tools": normalised(answers.lists["tools"], scrub)} | {key: part for key, part in entry.items() if part}


def _offering(item: Json, kept: Iterable[str], scrub: Callable[[str], str]) -> Json:
    fields = _dedented({key: _value(item[key], scrub) for key in kept if item.get(key)})
    if "arguments" in fields:
        # Their order stays, since a harness fills them in from the words after a prompt's name.
        arguments = (_offering(one, (*_LABELS, "required"), str) for one in fields["arguments"])
        fields["arguments"] = [{"name": ""} | one for one in arguments]
    return fields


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
    if isinstance(text := keywords.get("description"), str):
        keywords["description"] = _dedent(text)
    return keywords


def _dedent(text: str) -> str:
    """Python 3.13 dedents docstrings, and 3.11 does not."""
    return inspect.cleandoc("\n".join(line.rstrip() for line in text.splitlines())).strip()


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
