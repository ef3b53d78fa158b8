"""Says how two signatures differ, and whether each difference can break a caller."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from generator.contract.changes.api.stored import Line, Parameter, Signature
from generator.contract.changes.api.subtypes import Subtypes, Types, union_members

Reason = tuple[bool, str]
"""Whether a difference can break a caller, and its description."""

_CALLED_BY_PYTHON = ("__exit__", "__aexit__")
_SAFE_TO_GAIN = {"deprecated", "ordered", "runtime_checkable", "overload", "setter", "deleter"}
_SAFE_TO_LOSE = {"deprecated", "abstractmethod", "final", "frozen", "overload"}


class Versions(NamedTuple):
    old: Types
    new: Types


def differences(old: Signature, new: Signature, ancestors: list[str], types: Versions) -> Iterator[Reason]:
    """Yield each difference between two signatures. `ancestors` are those that a class has now."""
    if old.positional != new.positional[: len(old.positional)]:
        yield True, f"positional fields changed from ({', '.join(old.positional)}) to ({', '.join(new.positional)})"
    if not (old.lines and new.lines):
        if old.text != new.text:
            yield True, f"changed from {quoted(old.text)} to {quoted(new.text)}"
        return
    if old.lines[0].keyword == new.lines[0].keyword == "class":
        yield from _bases(old.bases, new.bases, ancestors)
    if old.lines[0].keyword == "" and new.lines[0].keyword == "def" and "setter" not in new.decorators:
        yield True, "is no longer writable"
    yield from _variants(old.lines, new.lines, types)


def addition(new: Signature, holder: Signature) -> Reason:
    """Judge a new symbol. A member may ask something of the code that builds, extends or implements its class."""
    if "abstractmethod" in new.decorators:
        return True, "new abstract method"
    if any(base.partition("[")[0] == "Protocol" for base in holder.bases):
        return True, "new member of a protocol"
    for line in new.lines[:1]:
        if line.keyword == "field" and not line.value:
            return True, "new required field"
        if line.keyword == "def" and line.name in ("__init__", "__new__") and not line.decorators:
            return max((reason for reason in _gained(line.parameters, False) if reason[0]), default=(False, "added"))
    return False, "added"


def _variants(before: list[Line], after: list[Line], types: Versions) -> Iterator[Reason]:
    """Compare overloads, accessors and conditional definitions: each old one's callers must still be served."""
    texts = {line.text for line in before}
    fresh = [line for line in after if line.text not in texts]
    kept = [line.text for line in after if line.text in texts]
    used = set()
    for line in before:
        if line.text in kept:
            continue
        roles = line.decorators & {"setter", "deleter"}
        options = [
            (list(_line(line, other, types)), other)
            for other in fresh
            if other.decorators & {"setter", "deleter"} == roles
        ]
        if options:
            reasons, other = min(options, key=lambda pair: (sum(breaks for breaks, _ in pair[0]), len(pair[0])))
            used.add(other.text)
            yield from reasons
        else:
            yield True, f"lost {quoted(line.text)}"
    yield from ((False, f"gained {quoted(line.text)}") for line in fresh if line.text not in used)
    if kept != [line.text for line in before if line.text in kept]:
        yield True, "overloads reordered"


def _line(old: Line, new: Line, types: Versions) -> Iterator[Reason]:
    if "property" in old.decorators ^ new.decorators and "" in (old.keyword, new.keyword):
        yield False, "is now a property" if new.keyword else "is now an attribute"
        yield from _type("type", old.annotation, new.annotation, types, accepts=False)
        return
    for word in sorted(new.decorators - old.decorators):
        yield word not in _SAFE_TO_GAIN, f"is now {'@' if word.isidentifier() else ''}{word}"
    for word in sorted(old.decorators - new.decorators):
        yield word not in _SAFE_TO_LOSE, f"is no longer {'@' if word.isidentifier() else ''}{word}"
    if {old.keyword, new.keyword} <= {"def", "async def"}:
        if old.keyword != new.keyword:
            yield True, "is now async" if new.keyword == "async def" else "is no longer async"
        reasons = _call(old.parameters, new.parameters, types)
        yield from ((breaks and new.name not in _CALLED_BY_PYTHON, reason) for breaks, reason in reasons)
        yield from _type("return type", old.annotation, new.annotation, types, accepts=False)
    elif old.keyword == new.keyword == "type":
        yield from _type("type", old.value, new.value, types, accepts=True)
    elif {old.keyword, new.keyword} <= {"", "field"}:
        yield from _variable(old, new, types)
    elif not old.keyword == new.keyword == "class":
        yield True, f"changed from {quoted(old.text)} to {quoted(new.text)}"


def _bases(old: list[str], new: list[str], ancestors: list[str]) -> Iterator[Reason]:
    yield from ((True, f"lost base `{base}`") for base in old if base not in new and base not in ancestors)
    yield from ((False, f"gained base `{base}`") for base in new if base not in old)
    if [base for base in old if base in new] != [base for base in new if base in old]:
        yield True, "bases reordered"


def _variable(old: Line, new: Line, types: Versions) -> Iterator[Reason]:
    was, now = _text(old.value), _text(new.value)
    yield from _type("type", old.annotation, new.annotation, types, accepts=new.keyword == "field")
    if old.keyword != new.keyword:
        yield (True, "is no longer a field") if old.keyword else (now is None, "is now a field")
    elif new.keyword == "field":
        yield from _default("", was, now)
    elif {was, now} == {"...", None}:  # a class attribute's value is not recorded, only that it has one
        if new.annotation:
            yield (False, "now has a default") if now else (True, "no longer has a default")
    elif was != now:
        yield was is not None, f"value changed from {quoted(was)} to {quoted(now)}"


def _call(old_parameters: list[Parameter], new_parameters: list[Parameter], types: Versions) -> Iterator[Reason]:
    before, after = ({one.name: one for one in parameters} for parameters in (old_parameters, new_parameters))
    unmatched = dict(after)
    by_position = {parameter.position: parameter for parameter in after.values() if parameter.position is not None}
    for name, old in before.items():
        label = f"parameter `{name}`"
        new = after.get(name)
        placed = by_position.get(old.position) if old.position is not None else None
        if not new and placed and placed.name not in before:
            new = placed
            if old.kind == new.kind == "ordinary":
                yield True, f"{label} renamed to `{new.name}`"
        if not new:
            collectors = _collectors(old, new_parameters)
            yield not collectors, f"{label} now goes to {collectors}" if collectors else f"{label} removed"
            continue
        unmatched.pop(new.name, None)
        if old.position != new.position:
            change = "is now keyword-only" if new.position is None else "moved"
            yield (False, f"{label} may now be positional") if old.position is None else (True, f"{label} {change}")
        if (old.kind == "/") != (new.kind == "/"):
            yield (True, f"{label} is now positional-only") if new.kind == "/" else (False, f"{label} may now be named")
        yield from _type(f"{label}: type", old.annotation, new.annotation, types, accepts=True)
        yield from _default(f"{label}: ", _text(old.default), _text(new.default))
    yield from _gained([*unmatched.values()], had_args="*args" in before)


def _collectors(lost: Parameter, parameters: list[Parameter]) -> str:
    """Return the `*args` and `**kwargs` that take a lost parameter however it was passed, or "" if they cannot."""
    needed = {"/": ["*"], "keyword": ["**"], "ordinary": ["*", "**"]}.get(lost.kind, [])
    names = [quoted(one.name) for one in parameters if one.kind in needed]
    is_displaced = lost.position is not None and any(one.position == lost.position for one in parameters)
    return " and ".join(names) if len(names) == len(needed) and not is_displaced else ""


def _gained(parameters: list[Parameter], had_args: bool) -> Iterator[Reason]:
    for new in parameters:
        required = new.default is None and new.name[0] != "*"
        takes_from_args = had_args and new.position is not None
        yield required or takes_from_args, f"new {'required' if required else 'optional'} parameter `{new.name}`"


def _default(label: str, old: str | None, new: str | None) -> Iterator[Reason]:
    if old != new:
        changed = f"default changed from {quoted(old)} to {quoted(new)}"
        yield old is not None, label + ("now optional" if old is None else "now required" if new is None else changed)


def _type(label: str, old: ast.expr | None, new: ast.expr | None, types: Versions, accepts: bool) -> Iterator[Reason]:
    """Compare two types. Where the caller supplies the value (`accepts`) a wider one is safe, and else a narrower."""
    if (was := _text(old)) == (now := _text(new)):
        return
    if not (old and new):  # no annotation is the same as Any, which fits everywhere
        yield False, f"{label} is now {quoted(now)}" if new else f"{label} {quoted(was)} removed"
        return
    if accepts:
        safe = Subtypes(types.new, types.old).covers(new, old)
    else:
        safe = Subtypes(types.old, types.new).covers(old, new)
    if len(f"{was}{now}") > 120:  # leave out what a long union keeps
        before, after = (dict.fromkeys(map(ast.unparse, union_members(node))) for node in (old, new))
        if before.keys() & after.keys():
            was, now = (
                " | ".join(["…", *(one for one in a if one not in b)]) for a, b in ((before, after), (after, before))
            )
    yield not safe, f"{label} changed from {quoted(was)} to {quoted(now)}"


def _text(node: ast.expr | None) -> str | None:
    return ast.unparse(node) if node else None


def quoted(text: str | None) -> str:
    return "nothing" if text is None else f"`{text if len(text) <= 160 else text[:160] + '…'}`"
