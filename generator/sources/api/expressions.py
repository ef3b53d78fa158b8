"""Writes types and values in one spelling, whichever way the source wrote them. griffe lays out the expressions."""

import ast
import re
import unicodedata
from collections.abc import Iterator, Mapping
from typing import Literal

import griffe
from griffe import ExprAttribute, ExprBinOp, ExprCall, ExprKeyword, ExprName, ExprSubscript, ExprTuple

from generator.sources.api.code import STANDARD, Code, after, concat, external_name, listed, sort_key, union

Expression = str | griffe.Expr

# Calls that describe a field or a parameter, and those of their keywords that are prose.
SPECIFIERS = {"Field", "field", "ib", "attrib", "Option", "Argument", "Query", "Body", "Header", "Form", "Meta"}
_PROSE = {"description", "help", "title", "doc", "examples", "example", "rich_help_panel"}
_BUILTIN_TYPES = {"bool", "bytes", "bytearray", "complex", "dict", "float", "frozenset", "int", "list", "object"}
_BUILTIN_TYPES |= {"set", "str", "tuple", "type"}
_NO_MODULE = griffe.Module("")  # griffe asks for one to look names up in, which `Writer.path` does in its place


def expression(node: ast.AST) -> Expression:
    return griffe.get_expression(node, _NO_MODULE, parse_strings=False) or ""


class Writer:
    """Writes the expressions of one definition. `scope` has the path of each name that is not the module's own."""

    def __init__(self, module: str, scope: Mapping[str, str]) -> None:
        self._module = module
        self._scope = scope
        self.prose: list[str] = []  # the descriptions that were left out of what has been written
        self.wrote_field_default = False  # as in `Annotated[int, Field(default=1)]`

    def path(self, named: Expression | None) -> str:
        """Return the "module:name" of a dotted name, or "" for any other expression."""
        if isinstance(named, ExprName):
            return self._scope.get(named.name) or f"{self._module}:{named.name}"
        if isinstance(named, ExprAttribute) and (start := self.path(named.first)):
            return ".".join([start, *map(str, named.values[1:])]).replace(":.", ":")
        return ""

    def word(self, used: Expression | None) -> str:
        """Return the last name of what is named, called or subscripted, as it was before any `import … as`."""
        return self.path(head(used)).rpartition(":")[2].rpartition(".")[2]

    def value(self, value: Expression, is_specifier: bool = False) -> Code:
        if isinstance(value, str):
            return value if value.isascii() else "".join(map(_portable, value))
        if path := self.path(value):
            return self._name("value", path)
        if isinstance(value, ExprCall):
            positional, keywords = self.arguments(value, is_specifier or self.word(value) in SPECIFIERS)
            if self.word(value).endswith("Field") and keywords.keys() & {"default", "default_factory"}:
                self.wrote_field_default = True
            return call(self._operand(value.function), positional, keywords)
        if isinstance(value, ExprAttribute):
            return concat(self._operand(value.first), *(f".{name}" for name in value.values[1:]))
        if isinstance(value, griffe.ExprSet):
            return listed("{", sorted(map(self.value, value.elements), key=sort_key), "}")
        if isinstance(value, griffe.ExprJoinedStr):
            return "f" + repr("".join(str(part) for part in value.values))
        return concat(*map(self.value, value))

    def arguments(self, called: ExprCall, is_specifier: bool = False) -> tuple[list[Code], dict[str, Code]]:
        """Return a call's positional and keyword arguments. A specifier's descriptions go to `prose`."""
        positional, keywords = [], {}
        for argument in called.arguments:
            if not isinstance(argument, ExprKeyword):
                positional.append(self.value(argument))
            elif is_specifier and argument.name in _PROSE:
                place = 0 if argument.name in ("description", "help") else len(self.prose)
                self.prose.insert(place, _words(argument.value))
            else:
                write = self.type if argument.name == "bound" else self.value
                keywords[argument.name] = write(argument.value)
        return positional, keywords

    def type(self, annotation: Expression) -> Code:
        members = [self._member(one) for one in self._union_members(annotation)]
        return union(members) if len(members) > 1 or after("Literal[", members[0]) else members[0]

    def is_type(self, value: Expression | None) -> bool:
        """Return whether assigning a value makes a type alias, as far as its spelling tells."""
        if isinstance(value, ExprBinOp):
            return value.operator == "|" and any(
                side == "None" or self.is_type(side) for side in (value.left, value.right)
            )
        word = "" if isinstance(value, ExprCall) else self.word(value)
        return word in _BUILTIN_TYPES or word == "IO" or (word.lstrip("_")[:1].isupper() and not word.isupper())

    def _union_members(self, annotation: Expression) -> Iterator[Expression]:
        pending = [annotation]
        while pending:
            one = unquoted(pending.pop())
            if isinstance(one, ExprBinOp) and one.operator == "|":
                pending += one.left, one.right
            elif isinstance(one, ExprSubscript) and self.word(one) in ("Union", "Optional"):
                pending += [*elements(one), "None"] if self.word(one) == "Optional" else elements(one)
            else:
                yield one

    def _member(self, member: Expression) -> Code:
        if path := self.path(member):
            return self._name("type", path)
        if isinstance(member, griffe.ExprList):
            return listed("[", map(self.type, member.elements), "]")
        if not isinstance(member, ExprSubscript):
            return self.value(member)
        if self.word(member) == "Literal":
            return listed("Literal[", map(self.value, elements(member)), "]")
        if self.word(member) != "Annotated":
            return listed(concat(self._member(member.left), "["), map(self.type, elements(member)), "]")
        annotated, *extras = elements(member)
        kept = []
        for extra in extras:
            if isinstance(extra, ExprCall) and self.word(extra) == "Doc":
                self.prose += map(_words, extra.arguments)
                continue
            code = self.value(extra, is_specifier=True)
            if not (self.word(extra).endswith("Field") and code[1:] == ["()"]):  # it held nothing but prose
                kept.append(code)
        return listed("Annotated[", [self.type(annotated), *kept], "]") if kept else self.type(annotated)

    def _operand(self, operand: Expression) -> Code:
        is_bare = isinstance(operand, str | ExprName | ExprAttribute | ExprCall | ExprSubscript)
        return self.value(operand) if is_bare else concat("(", self.value(operand), ")")

    def _name(self, kind: Literal["type", "value"], path: str) -> Code:
        top = re.split("[.:]", path)[0]
        is_standard = top in STANDARD and top != self._module.partition(".")[0]
        return external_name(path) if is_standard else [{"kind": kind, "path": path}]


def call(function: Code, positional: list[Code], keywords: Mapping[str, Code]) -> Code:
    named = [concat(f"{name}=", keywords[name]) for name in sorted(keywords)]
    return listed(concat(function, "("), positional + named, ")")


def unquoted(annotation: Expression) -> Expression:
    if isinstance(annotation, str) and annotation[0] in "'\"":
        try:
            return expression(ast.parse(f"({ast.literal_eval(annotation)}\n)", "<module>", "eval").body)
        except (SyntaxError, ValueError):
            pass  # a string that is not code stays a string
    return annotation


def head(used: Expression | None) -> Expression | None:
    """Return what is called or subscripted, or else the expression itself."""
    return used.function if isinstance(used, ExprCall) else used.left if isinstance(used, ExprSubscript) else used


def elements(subscript: ExprSubscript) -> list[Expression]:
    inner = subscript.slice
    return list(inner.elements) if isinstance(inner, ExprTuple) and inner.elements else [inner]


def _words(prose: Expression) -> str:
    return ast.literal_eval(prose) if isinstance(prose, str) and prose[0] in "'\"" else str(prose)


def _portable(letter: str) -> str:
    """Escape a recent character, which `repr` does on some versions of Python and not on others."""
    return ascii(letter)[1:-1] if unicodedata.ucd_3_2_0.category(letter) == "Cn" else letter
