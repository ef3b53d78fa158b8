"""Says how an MCP tool changed, property by property."""

from collections import deque
from collections.abc import Iterator
from typing import Any, NamedTuple

from generator.contract.model import Change, Impact
from generator.contract.shapes import NAMED, NESTED, TEXT, Shape, plain, shape, spelling
from generator.core.errors import shortened
from generator.core.values import Json, table_at

_SCHEMAS = {"inputSchema": "property", "outputSchema": "output"}
# The value of each hint that a client may rely on. Leaving a hint out means the opposite.
_PROMISES = {"readOnlyHint": True, "destructiveHint": False, "idempotentHint": True, "openWorldHint": False}
_OF_WRITES = ("destructiveHint", "idempotentHint")
_FLOORS = {"minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties", "minContains"}
_CEILINGS = {"maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties", "maxContains"}
_CHOICES = {"type", "enum"}
_OTHER_RULES = {"const", "pattern", "format", "multipleOf", "uniqueItems", "dependentRequired", "$ref", "$dynamicRef"}
_RULES = _FLOORS | _CEILINGS | _CHOICES | _OTHER_RULES | NESTED | NAMED
_UNIONS = ("anyOf", "oneOf")
_PARTS = {"items": "[]", "additionalProperties": ".*"}


def structure(tool: Json) -> Json:
    """Returns the tool without its text, and without any order that a caller cannot observe."""
    schemas = {key: list(shape(tool[key], text=False)) for key in _SCHEMAS if key in tool}
    return {"name": tool.get("name"), "annotations": _hints(tool), **schemas}


def compare(name: str, old: Json, new: Json) -> Iterator[Change]:
    """Yields every change. There is one that is not text exactly when the structures differ."""
    if old.get("name") != new.get("name"):
        yield Change("breaking", "tool", name, _transition("name", old, new))
    was, now = _text(old), _text(new)
    yield from (Change("text", "tool", name, f"{key} changed") for key in was if was[key] != now[key])
    was, now = _hints(old), _hints(new)
    for hint in _differing(was, now):
        is_moot = hint in _OF_WRITES and now.get("readOnlyHint") is True
        broken = hint in _PROMISES and was.get(hint) is _PROMISES[hint] and not is_moot
        yield Change("breaking" if broken else "additive", "annotation", name, _transition(hint, was, now))
    for key, kind in _SCHEMAS.items():
        if key in old and key in new:
            yield from _compare_schemas(name, kind, old[key], new[key])
        elif key in old:
            yield Change("breaking", "tool", name, f"{key} removed")
        elif key in new:
            yield Change("additive", "tool", name, f"{key} added")


def _text(tool: Json) -> Json:
    titles = [tool.get("title"), tool.get("annotations", {}).get("title")]
    return {"description": tool.get("description"), "title": titles}


def _hints(tool: Json) -> Json:
    return {key: plain(value) for key, value in tool.get("annotations", {}).items() if key != "title"}


def _compare_schemas(name: str, kind: str, old: Any, new: Any) -> Iterator[Change]:
    def changes(text: bool, before: Shape, after: Shape) -> list[Change]:
        findings = dict.fromkeys(_Walk(before, after, output=kind == "output").findings())
        return [
            Change(impact, kind, name + path, detail) for impact, path, detail in findings if (impact == "text") == text
        ]

    bare = shape(old, text=False), shape(new, text=False)
    if spelling(bare[0]) != spelling(bare[1]):
        yield from changes(False, *bare) or [Change("additive", kind, name, "the schema is written another way")]
    yield from changes(True, shape(old, text=True), shape(new, text=True))


_Finding = tuple[Impact, str, str]


class _Pair(NamedTuple):
    path: str
    old: Any
    new: Any
    settled: frozenset[str] = frozenset()
    """Keywords that were compared beside the union that holds one of the two."""


class _Walk:
    """Visits each pair of schemas once, nearest first, so a shared or recursive definition costs no more."""

    def __init__(self, old: Shape, new: Shape, output: bool) -> None:
        self._old, self._new, self._output = old, new, output
        self._pending = deque([_Pair("", old.root, new.root)])
        # A caller is hurt when an input accepts less, or when an output may hold more.
        self._narrower: Impact = "additive" if output else "breaking"
        self._wider: Impact = "breaking" if output else "additive"

    def findings(self) -> Iterator[_Finding]:
        seen = set()
        while self._pending:
            pair = self._pending.popleft()
            if (key := (id(pair.old), id(pair.new), pair.settled)) not in seen:
                if isinstance(pair.old, dict) or isinstance(pair.new, dict):
                    seen.add(key)
                yield from self._schemas(pair)

    def _schemas(self, pair: _Pair) -> Iterator[_Finding]:
        old, new = self._old.merged(pair.old), self._new.merged(pair.new)
        if old is None or new is None:
            old, new = self._old.resolve(pair.old), self._new.resolve(pair.new)
        old, new = ({key: value for key, value in side.items() if key not in pair.settled} for side in (old, new))
        before, after = (next((key for key in _UNIONS if key in side), None) for side in (old, new))
        if before and after:
            yield from self._union(pair, old.pop(before), new.pop(after))
        elif before:
            branches = old.pop(before)
            yield from self._union(pair._replace(settled=frozenset(old)), branches, [pair.new])
            new = {key: value for key, value in new.items() if key in old}
        elif after:
            branches = new.pop(after)
            yield from self._union(pair._replace(settled=frozenset(new)), [pair.old], branches)
            old = {key: value for key, value in old.items() if key in new}
        yield from self._properties(pair.path, old, new)
        for key in sorted(NESTED & old.keys() & new.keys()):
            # Under the other keywords a wider part need not make a wider whole.
            if key in _PARTS and isinstance(old[key], dict) and isinstance(new[key], dict):
                self._pending.append(_Pair(pair.path + _PARTS[key], old.pop(key), new.pop(key)))
            elif key in ("allOf", "prefixItems") and _are_as_long(old[key], new[key]):
                self._pending.extend(_Pair(pair.path, *both) for both in zip(old.pop(key), new.pop(key), strict=True))
        for key in _differing(old, new):
            if key in TEXT:
                yield "text", pair.path, f"{key} changed"
            else:
                yield self._impact(key, old, new), pair.path, _transition(key, old, new)

    def _properties(self, path: str, old: Json, new: Json) -> Iterator[_Finding]:
        was, now = (table_at(side.pop("properties", None)) for side in (old, new))
        needed, needs = ({str(name) for name in side.pop("required", [])} for side in (old, new))
        for name in sorted({*was, *now, *needed, *needs}):
            here = f"{path}.{name}"
            if name in was and name not in now:
                yield "breaking", here, "removed"
            elif name in now and name not in was:
                yield (self._narrower, here, "added, required") if name in needs else ("additive", here, "added")
            elif (name in needed) != (name in needs):
                yield (self._narrower, here, "now required") if name in needs else (self._wider, here, "now optional")
            if name in was and name in now:
                self._pending.append(_Pair(here, was[name], now[name]))

    def _union(self, pair: _Pair, old: list[Any], new: list[Any]) -> Iterator[_Finding]:
        """Pairs the branches that are equal, then those that share a definition, a tag, or only a type."""
        for likeness in range(4):
            unpaired: dict[str, list[Any]] = {}
            for branch in new:
                unpaired.setdefault(_likenesses(self._new, branch)[likeness], []).append(branch)
            candidates, old = old, []
            for branch in candidates:
                if alike := unpaired.get(_likenesses(self._old, branch)[likeness]):
                    self._pending.append(pair._replace(old=branch, new=alike.pop(0)))
                else:
                    old.append(branch)
            new = [branch for alike in unpaired.values() for branch in alike]
        yield from ((self._narrower, pair.path, f"no longer {_likenesses(self._old, branch)[-1]}") for branch in old)
        yield from ((self._wider, pair.path, f"may now be {_likenesses(self._new, branch)[-1]}") for branch in new)

    def _impact(self, key: str, old: Json, new: Json) -> Impact:
        if key == "default":
            return "breaking" if key in old and not self._output else "additive"
        if key not in _RULES:
            return "additive"
        was, now = old.get(key), new.get(key)
        if key == "additionalProperties" and (self._output or (was in (None, True) and now in (None, True))):
            return "additive"
        if key not in old or (key == "additionalProperties" and now is False):
            return self._narrower
        if key not in new or (key == "additionalProperties" and was is False):
            return self._wider
        if key in _CHOICES:
            before, after = _allowed(key, old[key]), _allowed(key, new[key])
            return self._wider if before < after else self._narrower if after < before else "breaking"
        if key in _FLOORS | _CEILINGS and isinstance(was, int | float) and isinstance(now, int | float):
            return self._narrower if (now > was) == (key in _FLOORS) else self._wider
        return "breaking"


def _are_as_long(old: Any, new: Any) -> bool:
    return isinstance(old, list) and isinstance(new, list) and len(old) == len(new)


def _likenesses(within: Shape, branch: Any) -> list[str]:
    """Returns the texts by which a branch may be recognised, the surest first."""
    keywords = within.resolve(branch)
    kind = " or ".join(map(str, keywords.get("type", ["any value"])))
    fields = table_at(keywords, "properties")
    tags = {name: field["const"] for name, field in fields.items() if isinstance(field, dict) and "const" in field}
    ref = branch.get("$ref") if isinstance(branch, dict) else None
    return [spelling(branch), spelling(ref or branch), spelling([kind, keywords.get("const"), tags]), kind]


def _allowed(key: str, values: list[Any]) -> set[str]:
    return {spelling(value) for value in values} | ({'"integer"'} if key == "type" and "number" in values else set())


def _differing(old: Json, new: Json) -> list[str]:
    keys = sorted({*old, *new})
    return [key for key in keys if key not in old or key not in new or spelling(old[key]) != spelling(new[key])]


def _transition(key: str, old: Json, new: Json) -> str:
    def shown(side: Json) -> str:
        if key not in side:
            return "none"
        return shortened(" or ".join(map(str, side[key])) if key == "type" else spelling(side[key]))

    return f"{key}: {shown(old)} -> {shown(new)}"
