"""Says how two signatures differ, and whether each difference can break a caller."""

import ast
import builtins
import re
from collections import abc
from collections.abc import Iterator
from typing import NamedTuple

Reason = tuple[bool, str]
"""Whether it breaks, and what it is."""

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_UNREADABLE = (SyntaxError, ValueError, RecursionError)
_LINE = re.compile(r"((?:@\w+ )*)(?:(def|async def|class|field|type) )?\w+(.*)", re.DOTALL)
_SAFE_TO_GAIN = {"deprecated", "ordered", "runtime_checkable", "overload", "setter", "deleter"}
_SAFE_TO_LOSE = {"deprecated", "abstractmethod", "final", "frozen", "overload"}


class _Line(NamedTuple):
    text: str
    decorators: frozenset[str]
    kind: str
    node: ast.stmt


class _Parameter(NamedTuple):
    name: str
    position: int | None
    by_name: bool
    annotation: ast.expr | None
    default: str | None


def differences(old: str, new: str, ancestors: list[str]) -> Iterator[Reason]:
    """`ancestors` are those that a class has now."""
    if old == new:
        return
    (old, _, old_order), (new, _, new_order) = old.partition("\n positional("), new.partition("\n positional(")
    was, now = re.findall(r"\w+", old_order), re.findall(r"\w+", new_order)
    if was != now[: len(was)]:
        yield True, f"positional fields changed from ({', '.join(was)}) to ({', '.join(now)})"
    try:
        before, after = ([_parsed(line) for line in text.split("\n")] for text in (old, new))
    except _UNREADABLE:
        if old != new:
            yield True, f"changed from {quoted(old)} to {quoted(new)}"
        return
    if isinstance(before[0].node, ast.ClassDef) and isinstance(after[0].node, ast.ClassDef):
        yield from _bases(before[0].node, after[0].node, ancestors)
    if before[0].kind == "" and after[0].kind == "def" and "@setter " not in new:
        yield True, "is no longer writable"
    yield from _variants(before, after)


def addition(signature: str, holder: str) -> Reason:
    """A new member may ask something of the code that already builds, extends or implements its class."""
    if "@abstractmethod " in signature:
        return True, "new abstract method"
    if re.search(r"(\(|, )Protocol\b", holder):
        return True, "new member of a protocol"
    try:
        line = _parsed(signature.partition("\n")[0])
    except _UNREADABLE:
        return False, "added"
    if isinstance(line.node, ast.FunctionDef) and signature.startswith(("def __init__(", "def __new__(")):
        return max([(False, "added"), *(reason for reason in _call({}, _parameters(line.node)) if reason[0])])
    return (True, "new required field") if line.kind == "field" and not _value(line) else (False, "added")


def _parsed(text: str) -> _Line:
    if text == "module" or text.startswith(("import ", "see ")) or not (found := _LINE.fullmatch(text)):
        raise ValueError
    decorators, kind, rest = found[1], found[2] or "", found[3]
    # Type parameters are compared as text: the syntax is newer than some Pythons that we run on.
    generic = re.match(r"\[.*?\](?=\(|$| = )", rest)
    rest = rest[generic.end() :] if generic else rest
    code = f"{kind} _{rest}: ..." if kind.endswith(("def", "class")) else f"_{rest}"
    words = re.findall(r"\w+", decorators) + ([generic[0]] if generic else [])
    return _Line(text, frozenset(words), kind, ast.parse(code).body[0])


def _variants(before: list[_Line], after: list[_Line]) -> Iterator[Reason]:
    """Overloads, accessors and conditional definitions: each old one needs a new one that serves its callers."""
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


def _line(old: _Line, new: _Line) -> Iterator[Reason]:
    before, after = old.node, new.node
    if "property" in old.decorators ^ new.decorators and "" in (old.kind, new.kind):
        was, now = (getattr(node, "returns", None) or getattr(node, "annotation", None) for node in (before, after))
        yield False, "is now a property" if new.kind else "is now an attribute"
        yield from _type("type", was, now, accepts=False)
        return
    for word in sorted(new.decorators - old.decorators):
        yield word not in _SAFE_TO_GAIN, f"is now {'@' if word.isidentifier() else ''}{word}"
    for word in sorted(old.decorators - new.decorators):
        yield word not in _SAFE_TO_LOSE, f"is no longer {'@' if word.isidentifier() else ''}{word}"
    if isinstance(before, _Function) and isinstance(after, _Function):
        if old.kind != new.kind:
            yield True, "is now async" if new.kind == "async def" else "is no longer async"
        yield from _call(_parameters(before), _parameters(after))
        yield from _type("return type", before.returns, after.returns, accepts=False)
    elif old.kind == new.kind == "type":
        yield from _type("type", getattr(before, "value", None), getattr(after, "value", None), accepts=True)
    elif {old.kind, new.kind} <= {"", "field"}:
        yield from _variable(old, new)
    elif not old.kind == new.kind == "class":
        yield True, f"changed from {quoted(old.text)} to {quoted(new.text)}"


def _bases(old: ast.ClassDef, new: ast.ClassDef, ancestors: list[str]) -> Iterator[Reason]:
    had, has = ([ast.unparse(base) for base in (*node.bases, *node.keywords)] for node in (old, new))
    yield from ((True, f"lost base `{base}`") for base in had if base not in has and base not in ancestors)
    yield from ((False, f"gained base `{base}`") for base in has if base not in had)
    if [base for base in had if base in has] != [base for base in has if base in had]:
        yield True, "bases reordered"


def _value(line: _Line) -> str | None:
    return _text(line.node.value) if isinstance(line.node, ast.Assign | ast.AnnAssign) else None


def _variable(old: _Line, new: _Line) -> Iterator[Reason]:
    was, now = _value(old), _value(new)
    annotations = getattr(old.node, "annotation", None), getattr(new.node, "annotation", None)
    yield from _type("type", *annotations, accepts=new.kind == "field")
    if old.kind != new.kind:
        yield (True, "is no longer a field") if old.kind else (now is None, "is now a field")
    elif new.kind == "field":
        yield from _default("", was, now)
    elif was != now:
        yield was is not None, f"value changed from {quoted(was)} to {quoted(now)}"


def _parameters(function: _Function) -> dict[str, _Parameter]:
    given = function.args
    positional = [*given.posonlyargs, *given.args]
    defaults = [None] * (len(positional) - len(given.defaults)) + [*given.defaults]
    found = [
        _Parameter(argument.arg, index, index >= len(given.posonlyargs), argument.annotation, _text(default))
        for index, (argument, default) in enumerate(zip(positional, defaults, strict=True))
    ]
    for argument, default in zip(given.kwonlyargs, given.kw_defaults, strict=True):
        found.append(_Parameter(argument.arg, None, True, argument.annotation, _text(default)))
    for stars, rest in (("*", given.vararg), ("**", given.kwarg)):
        if rest:
            found.append(_Parameter(stars + rest.arg, None, False, rest.annotation, None))
    return {parameter.name: parameter for parameter in found}


def _call(before: dict[str, _Parameter], after: dict[str, _Parameter]) -> Iterator[Reason]:
    unmatched = dict(after)
    by_position = {parameter.position: parameter for parameter in after.values() if parameter.position is not None}
    for name, old in before.items():
        label = f"parameter `{name}`"
        new = after.get(name)
        placed = by_position.get(old.position) if old.position is not None else None
        if not new and placed and placed.name not in before:
            new = placed
            if old.by_name and new.by_name:
                yield True, f"{label} renamed to `{new.name}`"
        if not new:
            yield True, f"{label} removed"
            continue
        unmatched.pop(new.name, None)
        if old.position != new.position:
            change = "is now keyword-only" if new.position is None else "moved"
            yield (False, f"{label} may now be positional") if old.position is None else (True, f"{label} {change}")
        if old.by_name != new.by_name:
            yield old.by_name, f"{label} is now positional-only" if old.by_name else f"{label} may now be named"
        yield from _type(f"{label}: type", old.annotation, new.annotation, accepts=True)
        yield from _default(f"{label}: ", old.default, new.default)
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
    """Accepting more is safe, and so is returning less."""
    if (was := _text(old)) == (now := _text(new)):
        return
    if not (old and new):
        yield not (new or accepts), f"{label} is now {quoted(now)}" if new else f"{label} {quoted(was)} removed"
        return
    before, after = _alternatives(old), _alternatives(new)
    narrow, wide = (before, after) if accepts else (after, before)
    safe = all(one in wide or any(_covers(other, kind or one) for other in wide) for one, kind in narrow.items())
    if len(f"{was}{now}") > 120 and before.keys() & after.keys():  # leave out what a long union keeps
        was, now = (
            " | ".join(["…", *(one for one in a if one not in b)]) for a, b in ((before, after), (after, before))
        )
    yield not safe, f"{label} changed from {quoted(was)} to {quoted(now)}"


def _covers(wide: str, narrow: str) -> bool:
    """As `Sequence[int]` does `list[int]`. Of the package's own classes nothing is assumed."""
    (outer, _, expected), (inner, _, given) = wide.partition("["), narrow.partition("[")
    parent, child = (getattr(builtins, name, None) or getattr(abc, name, None) for name in (outer, inner))
    related = isinstance(parent, type) and isinstance(child, type) and issubclass(child, parent)
    return wide in ("Any", "object") or (related and expected in ("", given))


def _alternatives(node: ast.expr) -> dict[str, str]:
    """The members of a union, each with the type that covers it if it is a literal."""
    if isinstance(node, ast.BinOp):
        return _alternatives(node.left) | _alternatives(node.right)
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
