"""Sets one value in a JSON text, and leaves every other byte as its author saved it."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_DECODER = json.JSONDecoder()
_SPACE = re.compile("[ \t\r\n\ufeff]*")


class _Member(NamedTuple):
    key: str | int
    before: str
    """The space in front of it."""
    colon: str
    start: int
    end: int


def put(text: str, keys: Sequence[str | int], value: object, start: int = 0) -> str:
    """Replace the value at `keys`, or add it last in its container.

    `text` is valid JSON. The keys count from the value at `start`, by default the whole document.
    """
    start = _skip(text, start)
    for depth, key in enumerate(keys):
        if text[start] != ("[" if isinstance(key, int) else "{"):
            raise TypeError(f"{'.'.join(map(str, keys[:depth]))} cannot hold {key}")
        members = list(_members(text, start))
        found = next((member for member in members if member.key == key), None)
        if found is None:
            for inner in reversed(keys[depth + 1 :]):
                value = [value] if isinstance(inner, int) else {inner: value}
            return _add(text, start, members, key, value)
        start = found.start
    old, end = _DECODER.raw_decode(text, start)
    if json.dumps(old) == json.dumps(value):
        return text
    return text[:start] + _laid_out(value, text, start) + text[end:]


def item_starts(text: str, key: str) -> list[int]:
    """Where each item of a top-level list begins, so that many can be edited without searching for each."""
    holder = next(member for member in _members(text, _skip(text, 0)) if member.key == key)
    return [item.start for item in _members(text, holder.start)]


def _add(text: str, container: int, members: list[_Member], key: str | int, value: object) -> str:
    if not members:
        filled = _laid_out([value] if isinstance(key, int) else {key: value}, text, container)
        return text[:container] + filled + text[_skip(text, container + 1) + 1 :]
    last = members[-1]
    label = "" if isinstance(key, int) else json.dumps(key, ensure_ascii=False) + last.colon
    if "\n" in last.before:
        added = last.before + label + _laid_out(value, text, last.start)
    else:
        added = (last.before or last.colon.partition(":")[2]) + label + json.dumps(value, ensure_ascii=False)
    return f"{text[: last.end]},{added}{text[last.end :]}"


def _laid_out(value: object, text: str, position: int) -> str:
    """The value in the document's own indentation and line ends, to start on the line of `position`."""
    unit = re.search(r"(\r?\n)([ \t]+)\S", text)
    if not unit:
        return json.dumps(value, ensure_ascii=False)
    line = text[text.rfind("\n", 0, position) + 1 : position]
    margin = line[: len(line) - len(line.lstrip(" \t"))]
    return json.dumps(value, indent=unit[2], ensure_ascii=False).replace("\n", unit[1] + margin)


def _members(text: str, container: int) -> Iterator[_Member]:
    position, count = container, 0
    while text[position] not in "]}":
        start = _skip(text, position + 1)
        if text[start] in "]}":
            return
        before, key, colon = text[position + 1 : start], count, ""
        if text[container] == "{":
            key, end = _DECODER.raw_decode(text, start)
            start = _skip(text, _skip(text, end) + 1)
            colon = ": " if "\n" in text[end:start] else text[end:start]
        end = _DECODER.raw_decode(text, start)[1]
        yield _Member(key, before, colon, start, end)
        position, count = _skip(text, end), count + 1


def _skip(text: str, position: int) -> int:
    space = _SPACE.match(text, position)
    return space.end() if space else position
