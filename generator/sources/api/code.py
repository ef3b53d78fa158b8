"""Code is the text of a type or a value, with a gap for each name that can be spelt only once modules are linked."""

import re
import sys
from collections.abc import Iterable
from typing import Literal, TypedDict

STANDARD = sys.stdlib_module_names | {"typing_extensions"}
_TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[][(){}]| \| |, """)
_UNQUALIFIED = ("builtins", "typing", "typing_extensions", "collections.abc")
_MODERN = {name: name.lower() for name in ("Dict", "FrozenSet", "List", "Set", "Tuple", "Type")} | {
    "AbstractSet": "Set",
    "AsyncContextManager": "contextlib.AbstractAsyncContextManager",
    "ContextManager": "contextlib.AbstractContextManager",
    "Counter": "collections.Counter",
    "DefaultDict": "collections.defaultdict",
    "Deque": "collections.deque",
    "Match": "re.Match",
    "OrderedDict": "collections.OrderedDict",
    "Pattern": "re.Pattern",
    "Text": "str",
}


class Reference(TypedDict):
    kind: Literal["type", "value"]
    path: str  # "module:name.attribute"


class Label(TypedDict):
    """The name of a parameter that cannot be passed by name. The page shows it, and the contract has a fixed one."""

    kind: Literal["label"]
    stored: str
    shown: str


class Union(TypedDict):
    """A union that holds references, and so cannot be sorted yet."""

    kind: Literal["union"]
    members: "list[Code]"


Part = str | Reference | Label | Union
Code = str | list[Part]
"""Code without gaps is always a plain string. `list[Box]` is `["list[", {"kind": "type", "path": "acme:Box"}, "]"]`."""


def concat(*pieces: Code) -> Code:
    parts: list[Part] = []
    text = ""  # since the last gap
    for piece in pieces:
        if isinstance(piece, str):
            text += piece
            continue
        for part in piece:
            if isinstance(part, str):
                text += part
            else:
                parts += text, part
                text = ""
    return [part for part in (*parts, text) if part] if parts else text


def listed(opening: Code, items: Iterable[Code], closing: str) -> Code:
    """Return the items with commas between them."""
    return concat(opening, *[piece for item in items for piece in (", ", item)][1:], closing)


def after(prefix: str, code: Code, closing: str = "") -> Code:
    """Return the code without `prefix` and `closing`, or "" if it does not start with `prefix`."""
    parts: list[Part] = [code] if isinstance(code, str) else code.copy()
    if not (isinstance(parts[0], str) and parts[0].startswith(prefix)):
        return ""
    parts[0] = parts[0].removeprefix(prefix)
    return concat(parts[:-1], parts[-1].removesuffix(closing) if isinstance(parts[-1], str) else parts[-1:])


def leading_path(code: Code) -> str:
    """Return the path of the reference that the code starts with, or ""."""
    return str(code[0].get("path", "")) if code and isinstance(code[0], dict) else ""


def sort_key(code: Code) -> str:
    """Return a text that orders and identifies code before linking. Contracts depend on the order: gaps come first."""
    key = ""
    for part in [code] if isinstance(code, str) else code:
        if isinstance(part, str):
            key += part
        elif part["kind"] == "union":
            key += f"!{union_text(map(sort_key, part['members']))} "
        elif part["kind"] == "label":
            key += f" label {part['stored']}:{part['shown']} "
        else:
            key += f" {part['kind']} {part['path']} "
    return key


def unique(codes: Iterable[Code]) -> list[Code]:
    return list({sort_key(code): code for code in codes}.values())


def union(members: list[Code]) -> Code:
    if all(isinstance(member, str) for member in members):
        return union_text(map(str, members))
    return [{"kind": "union", "members": sorted(unique(members), key=lambda member: sort_key(member).lower())}]


def union_text(members: Iterable[str]) -> str:
    """Return the one spelling of a union: sorted, with its literals in one `Literal` and `None` last."""
    types, literals = set(), set()
    for member in members:
        if member.startswith("Literal[") and member.endswith("]"):
            literals.update(split_outside_brackets(member[8:-1], ", "))
        else:
            types.add(member)
    if literals - {"None"}:
        types.add(f"Literal[{', '.join(sorted(literals - {'None'}))}]")
    return " | ".join(sorted(types | (literals & {"None"}), key=lambda one: (one == "None", one.lower(), one)))


def split_outside_brackets(text: str, separator: str) -> list[str]:
    parts, depth, start = [], 0, 0
    for token in _TOKEN.finditer(text):
        depth += (token[0] in "([{") - (token[0] in ")]}")
        if token[0] == separator and not depth:
            parts.append(text[start : token.start()])
            start = token.end()
    return [*parts, text[start:]]


def external_name(path: str) -> str:
    """Return the one spelling of a name from another package: `list` for "typing:List"."""
    module, _, name = path.replace(":", ".").strip(".").rpartition(".")
    if module in ("typing", "typing_extensions"):
        return _MODERN.get(name, name)
    return name if not module or module in _UNQUALIFIED else f"{module}.{name}"
