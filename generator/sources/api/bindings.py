"""Finds what a module or a class body binds to each name, in every branch, since any of them may be the one to run."""

import ast
import importlib.util
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

Function = ast.FunctionDef | ast.AsyncFunctionDef
_DEFINING = Function | ast.ClassDef
_BRANCHING = ast.If | ast.Try | ast.TryStar | ast.Match | ast.With


class Import(NamedTuple):
    path: str  # "module:name", or "module:" for a whole module
    explicit: bool  # written `X as X`


class Assignment(NamedTuple):
    annotation: ast.expr | None
    value: ast.expr | None
    docstring: str | None
    on_self: bool = False  # `self.name = …` in `__init__`


class TypeStatement(NamedTuple):
    """`type Name[T] = value`, for which Python 3.11 has no node."""

    value: ast.expr
    docstring: str | None
    type_params: list[ast.AST]


Definition = Assignment | TypeStatement | Function | ast.ClassDef


class Statement(NamedTuple):
    node: ast.stmt
    docstring: str | None  # the string that follows an assignment
    branch: tuple[int, ...]  # the first line of each branch of `if`, `try` or `match` that it is in
    guarded: bool  # only type checkers see it


class Binding(NamedTuple):
    name: str
    bound: Import | Definition | None  # None for `del`
    statement: Statement


def statements(body: Sequence[ast.stmt], branch: tuple[int, ...] = (), guarded: bool = False) -> Iterator[Statement]:
    """Yield the statements of a body in order, with those of its branches in place of the branches."""
    for index, node in enumerate(body):
        if not isinstance(node, _BRANCHING):
            following = docstring(body[index + 1 : index + 2]) if not isinstance(node, _DEFINING) else None
            yield Statement(node, following, branch, guarded)
            continue
        alternatives: list[list[ast.stmt]] = []
        always: list[ast.stmt] = []
        for_type_checkers = None
        if isinstance(node, ast.If):
            test, when_true, when_false = node.test, node.body, node.orelse
            if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
                test, when_true, when_false = test.operand, when_false, when_true
            if main := _main_test(test):
                always = when_true if isinstance(main.ops[0], ast.NotEq) else when_false
            else:
                alternatives = [when_true, when_false]
                for_type_checkers = when_true if last_word(test) in ("TYPE_CHECKING", "MYPY") else None
        elif isinstance(node, ast.Match):
            alternatives = [case.body for case in node.cases]
        elif isinstance(node, ast.With):
            always = node.body
        else:
            alternatives = [node.body + node.orelse, *(handler.body for handler in node.handlers)]
            always = node.finalbody
        for block in filter(None, alternatives):
            yield from statements(block, (*branch, block[0].lineno), guarded or block is for_type_checkers)
        yield from statements(always, branch, guarded)


def made_by(body: Iterable[Statement], package: str, in_class: bool) -> Iterator[Binding]:
    """Yield every binding that the statements make. Relative imports start from `package`."""
    latest: dict[str, Definition] = {}
    for statement in body:
        for name, bound in _bound_by(statement, package, in_class):
            if isinstance(bound, Assignment) and (earlier := latest.get(name)):
                if isinstance(bound.value, ast.Call) and any(getattr(a, "id", "") == name for a in bound.value.args):
                    continue  # `f = decorate(f)` leaves the signature as it was
                if isinstance(earlier, Assignment):  # a new value keeps the variable's type and description
                    description = earlier.docstring if bound.docstring is None else bound.docstring
                    bound = bound._replace(annotation=bound.annotation or earlier.annotation, docstring=description)
            if bound and not isinstance(bound, Import):
                latest[name] = bound
            yield Binding(name, bound, statement)


def _bound_by(statement: Statement, package: str, in_class: bool) -> Iterator[tuple[str, Import | Definition | None]]:
    node = statement.node
    if isinstance(node, _DEFINING):
        yield node.name, node
        if in_class and node.name == "__init__":
            for inner in statements(node.body):
                for target, annotation, _ in _assignments(inner.node):
                    on_self = isinstance(target, ast.Attribute) and getattr(target.value, "id", "") == "self"
                    if on_self and not last_word(target).startswith("_"):
                        yield last_word(target), Assignment(annotation, None, inner.docstring, on_self=True)
    elif isinstance(node, ast.Import | ast.ImportFrom):
        for alias in node.names:
            name = alias.asname or alias.name.partition(".")[0]
            if isinstance(node, ast.Import):
                path = f"{alias.name if alias.asname else name}:"
            else:
                path = f"{absolute('.' * node.level + (node.module or ''), package)}:{alias.name}"
            yield name, Import(path, alias.asname == alias.name)
    elif isinstance(node, ast.Delete):
        targets = (inner for target in node.targets for inner in getattr(target, "elts", [target]))
        yield from ((target.id, None) for target in targets if isinstance(target, ast.Name))
    elif type(node).__name__ == "TypeAlias":
        parts = vars(node)
        yield parts["name"].id, TypeStatement(parts["value"], statement.docstring, parts["type_params"])
    else:
        for target, annotation, value in _assignments(node):
            if isinstance(target, ast.Name) and target.id != "__all__":
                # A module's long table is of no use in a signature, even as a parameter's default.
                is_long = len(getattr(value, "elts", None) or getattr(value, "keys", ())) > 20
                kept = None if is_long and not (in_class or annotation) else value
                yield target.id, Assignment(annotation, kept, statement.docstring)


def _assignments(node: ast.stmt) -> Iterator[tuple[ast.expr, ast.expr | None, ast.expr | None]]:
    """Yield each target of an assignment with its annotation and its value, as far as unpacking tells."""
    if isinstance(node, ast.AnnAssign):
        yield node.target, node.annotation, node.value
    elif isinstance(node, ast.Assign):
        pending: list[tuple[ast.expr, ast.expr | None]] = [(target, node.value) for target in node.targets]
        for target, value in pending:
            if isinstance(target, ast.Tuple | ast.List):
                values = getattr(value, "elts", ())
                paired = len(values) == len(target.elts)
                pending += [(inner, values[n] if paired else None) for n, inner in enumerate(target.elts)]
            else:
                yield target, None, value


def _main_test(test: ast.expr) -> ast.Compare | None:
    """Return the comparison of `__name__` with "__main__" that a condition depends on, if there is one."""
    for one in test.values if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And) else [test]:
        if isinstance(one, ast.Compare) and {*map(last_word, [one.left, *one.comparators])} == {"__name__", "__main__"}:
            return one
    return None


def docstring(body: Sequence[ast.stmt]) -> str | None:
    """Return the string that a run of statements starts with, if there is one."""
    value = body[0].value if body and isinstance(body[0], ast.Expr) else None
    return value.value if isinstance(value, ast.Constant) and isinstance(value.value, str) else None


def absolute(module: str, package: str) -> str:
    try:
        return importlib.util.resolve_name(module, package)
    except ImportError:  # more dots than packages
        return module.lstrip(".")


def last_word(node: ast.AST) -> str:
    """Return a name, the last part of a dotted name, or a string's text; "" for any other node."""
    word = getattr(node, "id", None) or getattr(node, "attr", None) or getattr(node, "value", None)
    return word if isinstance(word, str) else ""
