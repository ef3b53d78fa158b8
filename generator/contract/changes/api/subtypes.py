"""Says whether one annotation allows every value that another allows."""

import ast
import builtins
import typing
from collections import abc
from collections.abc import Callable, Iterator
from typing import NamedTuple

# A type checker accepts each of these numbers where the key is asked for.
_PROMOTED = {"float": ("int", "bool"), "complex": ("float", "int", "bool")}
_NOT_GENERIC = (str, bytes, bytearray, range)
_MAX_ALIASES = 8


class Types(NamedTuple):
    """What one version of a package says about its own types."""

    ancestors: Callable[[str], list[str]]
    alias: Callable[[str], ast.expr | None]
    """Gives what a type alias stands for, and None for any other name."""
    holder: str
    """The class that `Self` stands for."""

    def members(self, node: ast.expr, depth: int = 0) -> Iterator[ast.expr]:
        """Yield the members of a union, looking through aliases."""
        for member in union_members(node):
            if _name(member) == "Self":
                yield ast.Name(self.holder)
            elif depth < _MAX_ALIASES and not _arguments(member) and (meaning := self.alias(_name(member))):
                yield from self.members(meaning, depth + 1)
            else:
                yield member


class Subtypes:
    """Compares a type of one version with a type of another. Every container counts as covariant, as it is when run."""

    def __init__(self, wide: Types, narrow: Types) -> None:
        self._wide, self._narrow = wide, narrow
        self._assumed: dict[tuple[str, str], bool] = {}

    def covers(self, wide: ast.expr, narrow: ast.expr) -> bool:
        pair = ast.unparse(wide), ast.unparse(narrow)
        if pair[0] == pair[1]:  # a change to an alias is listed under the alias
            return True
        if pair not in self._assumed:
            self._assumed[pair] = True  # which ends the walk through a recursive alias
            options = {ast.unparse(one): one for one in self._wide.members(wide)}
            self._assumed[pair] = all(
                ast.unparse(one) in options or any(self._member(option, one) for option in options.values())
                for one in self._narrow.members(narrow)
            )
        return self._assumed[pair]

    def _member(self, wide: ast.expr, narrow: ast.expr) -> bool:
        outer, inner, expected, given = _name(wide), _name(narrow), _arguments(wide), _arguments(narrow)
        if outer == "object" or _is_unknown(wide) or _is_unknown(narrow):
            return True
        if outer in ("Literal", "Annotated") or not (outer and inner):
            return False
        if inner == "Literal" and given:
            inner, given = type(given[0].value).__name__ if isinstance(given[0], ast.Constant) else "", []
        if not self._is_subclass(inner, outer):
            return False
        if not (expected and given):  # a container without arguments holds Any
            return not expected or _standard(inner) not in _NOT_GENERIC
        if outer == "Callable":
            return self._callable(expected, given)
        return self._elements(outer, expected, inner, given)

    def _is_subclass(self, inner: str, outer: str) -> bool:
        parent = _standard(outer)
        for name in (inner, *self._narrow.ancestors(inner)):
            child = _standard(name)
            if name == outer or name in _PROMOTED.get(outer, ()) or (parent and child and issubclass(child, parent)):
                return True
        return False

    def _elements(self, outer: str, expected: list[ast.expr], inner: str, given: list[ast.expr]) -> bool:
        if inner == "tuple" and (outer != "tuple" or _is_ellipsis(expected[-1])):
            return all(self.covers(expected[0], one) for one in given if not _is_ellipsis(one))
        # A standard base takes the first arguments of its subclass, as `Iterable[K]` does those of `dict[K, V]`.
        fits = len(expected) == len(given) or (outer != inner and len(expected) < len(given))
        return fits and all(map(self.covers, expected, given))

    def _callable(self, expected: list[ast.expr], given: list[ast.expr]) -> bool:
        """A function may stand in for another if it accepts as much, and returns no more."""
        passed, accepted = expected[0], given[0]
        if isinstance(passed, ast.List) and isinstance(accepted, ast.List):
            opposite = Subtypes(self._narrow, self._wide)
            opposite._assumed = self._assumed
            if len(passed.elts) != len(accepted.elts) or not all(map(opposite.covers, accepted.elts, passed.elts)):
                return False
        return self.covers(expected[-1], given[-1])


def union_members(node: ast.expr) -> Iterator[ast.expr]:
    """Yield the members of a union as they are written. Each value of a Literal is a member."""
    if isinstance(node, ast.BinOp):
        yield from union_members(node.left)
        yield from union_members(node.right)
    elif _name(node) == "Literal" and _arguments(node):
        yield from (ast.Subscript(ast.Name("Literal"), value) for value in _arguments(node))
    else:
        yield node


def _name(node: ast.expr) -> str:
    """Return the dotted name of a type without its arguments, or "" if it has none."""
    node = node.value if isinstance(node, ast.Subscript) else node
    return ast.unparse(node) if isinstance(node, ast.Name | ast.Attribute) else ""


def _arguments(node: ast.expr) -> list[ast.expr]:
    if not isinstance(node, ast.Subscript):
        return []
    return node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]


def _is_ellipsis(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and node.value is ...


def _is_unknown(node: ast.expr) -> bool:
    """Return whether a type says nothing: it is Any, or a type variable without a bound, which has a bare name."""
    if not isinstance(node, ast.Name) or "." in node.id:
        return False
    return node.id == "Any" or not any(hasattr(module, node.id) for module in (builtins, abc, typing))


def _standard(name: str) -> type | None:
    kind = getattr(builtins, name, None) or getattr(abc, name, None)
    return kind if isinstance(kind, type) else None
