"""Says how two signatures differ, and whether each difference can break a caller."""

import ast
import builtins
from collections import abc
from collections.abc import Iterator

from generator.contract.changes.api.stored import Line, Parameter, Signature

Reason = tuple[bool, str]
"""Whether a difference can break a caller, and its description."""

_SAFE_TO_GAIN = {"deprecated", "ordered", "runtime_checkable", "overload", "setter", "deleter"}
_SAFE_TO_LOSE = {"deprecated", "abstractmethod", "final", "frozen", "overload"}


def differences(old: Signature, new: Signature, ancestors: list[str]) -> Iterator[Reason]:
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
    yield from _variants(old.lines, new.lines)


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
            return max((reason for reason in _call([], line.parameters) if reason[0]), default=(False, "added"))
    return False, "added"


def _variants(before: list[Line], after: list[Line]) -> Iterator[Reason]:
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
            (list(_line(line, other)), other) for other in fresh if other.decorators & {"setter", "deleter"} == roles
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


def _line(old: Line, new: Line) -> Iterator[Reason]:
    if "property" in old.decorators ^ new.decorators and "" in (old.keyword, new.keyword):
        yield False, "is now a property" if new.keyword else "is now an attribute"
        yield from _type("type", old.annotation, new.annotation, accepts=False)
        return
    for word in sorted(new.decorators - old.decorators):
        yield word not in _SAFE_TO_GAIN, f"is now {'@' if word.isidentifier() else ''}{word}"
    for word in sorted(old.decorators - new.decorators):
        yield word not in _SAFE_TO_LOSE, f"is no longer {'@' if word.isidentifier() else ''}{word}"
    if {old.keyword, new.keyword} <= {"def", "async def"}:
        if old.keyword != new.keyword:
            yield True, "is now async" if new.keyword == "async def" else "is no longer async"
        yield from _call(old.parameters, new.parameters)
        yield from _type("return type", old.annotation, new.annotation, accepts=False)
    elif old.keyword == new.keyword == "type":
        yield from _type("type", old.value, new.value, accepts=True)
    elif {old.keyword, new.keyword} <= {"", "field"}:
        yield from _variable(old, new)
    elif not old.keyword == new.keyword == "class":
        yield True, f"changed from {quoted(old.text)} to {quoted(new.text)}"


def _bases(old: list[str], new: list[str], ancestors: list[str]) -> Iterator[Reason]:
    yield from ((True, f"lost base `{base}`") for base in old if base not in new and base not in ancestors)
    yield from ((False, f"gained base `{base}`") for base in new if base not in old)
    if [base for base in old if base in new] != [base for base in new if base in old]:
        yield True, "bases reordered"


def _variable(old: Line, new: Line) -> Iterator[Reason]:
    was, now = _text(old.value), _text(new.value)
    yield from _type("type", old.annotation, new.annotation, accepts=new.keyword == "field")
    if old.keyword != new.keyword:
        yield (True, "is no longer a field") if old.keyword else (now is None, "is now a field")
    elif new.keyword == "field":
        yield from _default("", was, now)
    elif was != now:
        yield was is not None, f"value changed from {quoted(was)} to {quoted(now)}"


def _call(old_parameters: list[Parameter], new_parameters: list[Parameter]) -> Iterator[Reason]:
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
            yield True, f"{label} removed"
            continue
        unmatched.pop(new.name, None)
        if old.position != new.position:
            change = "is now keyword-only" if new.position is None else "moved"
            yield (False, f"{label} may now be positional") if old.position is None else (True, f"{label} {change}")
        if (old.kind == "/") != (new.kind == "/"):
            yield (True, f"{label} is now positional-only") if new.kind == "/" else (False, f"{label} may now be named")
        yield from _type(f"{label}: type", old.annotation, new.annotation, accepts=True)
        yield from _default(f"{label}: ", _text(old.default), _text(new.default))
    for name, new in unmatched.items():
        required = new.default is None and name[0] != "*"
        # It would take what callers meant for *args.
        yield (
            required or (new.position is not None and "*args" in before),
            f"new {'required' if required else 'optional'} parameter `{name}`",
        )


def _default(label: str, old: str | None, new: str | None) -> Iterator[Reason]:
    if old != new:
        changed = f"default changed from {quoted(old)} to {quoted(new)}"
        yield old is not None, label + ("now optional" if old is None else "now required" if new is None else changed)


def _type(label: str, old: ast.expr | None, new: ast.expr | None, accepts: bool) -> Iterator[Reason]:
    """Compare two types. Where the caller supplies the value (`accepts`) a wider one is safe, and else a narrower."""
    if (was := _text(old)) == (now := _text(new)):
        return
    if not (old and new):
        yield not (new or accepts), f"{label} is now {quoted(now)}" if new else f"{label} {quoted(was)} removed"
        return
    before, after = _union_members(old), _union_members(new)
    narrow, wide = (before, after) if accepts else (after, before)
    safe = all(one in wide or any(_covers(other, kind or one) for other in wide) for one, kind in narrow.items())
    if len(f"{was}{now}") > 120 and before.keys() & after.keys():  # leave out what a long union keeps
        was, now = (
            " | ".join(["…", *(one for one in a if one not in b)]) for a, b in ((before, after), (after, before))
        )
    yield not safe, f"{label} changed from {quoted(was)} to {quoted(now)}"


def _covers(wide: str, narrow: str) -> bool:
    """Return whether a type includes another, as `Sequence[int]` does `list[int]`. Only standard classes are known."""
    (outer, _, expected), (inner, _, given) = wide.partition("["), narrow.partition("[")
    parent, child = (getattr(builtins, name, None) or getattr(abc, name, None) for name in (outer, inner))
    related = isinstance(parent, type) and isinstance(child, type) and issubclass(child, parent)
    return wide in ("Any", "object") or (related and expected in ("", given))


def _union_members(node: ast.expr) -> dict[str, str]:
    """Return the members of a union, each with the type that covers it if it is a literal."""
    if isinstance(node, ast.BinOp):
        return _union_members(node.left) | _union_members(node.right)
    if isinstance(node, ast.Subscript) and ast.unparse(node.value) == "Literal":
        values = getattr(node.slice, "elts", [node.slice])
        return {
            f"Literal[{ast.unparse(one)}]": type(one.value).__name__ if isinstance(one, ast.Constant) else ""
            for one in values
        }
    return {ast.unparse(node): ""}


def _text(node: ast.expr | None) -> str | None:
    return ast.unparse(node) if node else None


def quoted(text: str | None) -> str:
    return "nothing" if text is None else f"`{text if len(text) <= 160 else text[:160] + '…'}`"
