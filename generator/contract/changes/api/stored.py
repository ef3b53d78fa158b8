"""Reads back the signatures that contract.d holds.

Each has a line for every overload or accessor. A line is Python after its decorators, keyword and name.
"""

import ast
import re
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

Symbols = Mapping[str, Sequence[str]]
"""Each public name's signature, and the hash of its text. A third item marks the callback of a program's verb."""
Kind = Literal["/", "ordinary", "*", "keyword", "**"]

# Type parameters belong to the heading, because their syntax is newer than some Pythons that we run on.
_HEADING = re.compile(r"(?m)^((?:@\w+ )*)(?:(def|async def|class|field|type) )?(\w+)(\[.*?\](?=\(|$| = ))?")
_STRING_OR_NAME = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[\w.]+""")


class Parameter(NamedTuple):
    name: str  # with its stars
    kind: Kind
    position: int | None
    annotation: ast.expr | None
    default: ast.expr | None


class Line(NamedTuple):
    text: str
    decorators: frozenset[str]  # with the type parameters, as one more
    keyword: str  # "" for a variable
    name: str
    parameters: list[Parameter]
    bases: list[str]  # with keywords such as `metaclass=Meta`
    annotation: ast.expr | None  # a variable's type, or a function's return type
    value: ast.expr | None


class Signature(NamedTuple):
    text: str
    lines: list[Line]  # none if it is not a definition, as `import json.loads`, or is not valid Python
    decorators: set[str]  # those of all its lines
    bases: list[str]
    positional: list[str]  # the fields of a class that can be passed by position


def signature_of(symbols: Symbols, name: str) -> str:
    return symbols[name][0] if name in symbols else ""


def home(symbols: Symbols, name: str) -> str:
    """Return the name under which a symbol is described."""
    word, _, target = signature_of(symbols, name).partition(" ")
    return target if word == "see" and target in symbols else name


def parse(signature: str) -> Signature:
    text, _, positional = signature.partition("\n positional(")
    try:
        lines = [_line(line) for line in text.split("\n")]
        bases = lines[0].bases
    except (SyntaxError, ValueError, RecursionError):  # as for a type in a module that is called `pass`
        lines, bases = [], _STRING_OR_NAME.findall(text.partition("(")[2]) if is_class(text) else []
    decorators = {word[1:] for heading in _HEADING.finditer(text) for word in heading[1].split()}
    return Signature(text, lines, decorators, bases, positional.removesuffix(")").replace(",", "").split())


def _line(text: str) -> Line:
    if text == "module" or not (heading := _HEADING.match(text)):
        raise ValueError(f"not a definition: {text}")
    decorators, keyword, name, type_parameters = heading.groups("")
    rest = text[heading.end() :]
    node = ast.parse(f"{keyword} _{rest}: ..." if keyword.endswith(("def", "class")) else f"_{rest}").body[0]
    return Line(
        text,
        frozenset([*decorators.replace("@", "").split(), type_parameters]) - {""},
        keyword,
        name,
        parameters(node.args) if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) else [],
        [ast.unparse(base) for base in (*node.bases, *node.keywords)] if isinstance(node, ast.ClassDef) else [],
        getattr(node, "returns", None) or getattr(node, "annotation", None),
        node.value if isinstance(node, ast.Assign | ast.AnnAssign) else None,
    )


def parameters(given: ast.arguments) -> list[Parameter]:
    """Return a function's parameters in the order that they are written."""
    positional = given.posonlyargs + given.args
    defaults = [None] * (len(positional) - len(given.defaults)) + [*given.defaults]
    result = [
        Parameter(
            one.arg, "/" if index < len(given.posonlyargs) else "ordinary", index, one.annotation, defaults[index]
        )
        for index, one in enumerate(positional)
    ]
    if given.vararg:
        result.append(Parameter(f"*{given.vararg.arg}", "*", None, given.vararg.annotation, None))
    for one, default in zip(given.kwonlyargs, given.kw_defaults, strict=True):
        result.append(Parameter(one.arg, "keyword", None, one.annotation, default))
    if given.kwarg:
        result.append(Parameter(f"**{given.kwarg.arg}", "**", None, given.kwarg.annotation, None))
    return result


def is_class(signature: str) -> bool:
    return bool((heading := _HEADING.match(signature)) and heading[2] == "class")


def renamed(signature: str, moved: Mapping[str, str]) -> str:
    """Return a signature in which each dotted name that starts with a key of `moved` starts with its value."""

    def rename(token: re.Match[str]) -> str:
        start = token[0]
        while start and start not in moved:
            start = start.rpartition(".")[0]
        return moved[start] + token[0][len(start) :] if start else token[0]

    return _STRING_OR_NAME.sub(rename, signature)
