"""The facts that are known about one module. They are plain JSON values, so that they can be cached."""

import hashlib
from typing import Literal, NotRequired, Required, TypedDict

from generator.sources.api.code import Code, concat


class Parameter(TypedDict, total=False):
    name: Required[Code]  # with its stars; "/" and "*" count as parameters
    annotation: Code
    default: Code


class Signature(TypedDict, total=False):
    """One line of the reference, without the name, which depends on how the definition is exported."""

    decorators: list[str]
    keyword: Literal["def", "async def", "class", "field", "type"]  # a variable has none
    type_parameters: Code
    parameters: list[Parameter]
    annotation: Code  # a variable's type, or a function's return type
    value: Code


class Field(TypedDict, total=False):
    """What a class attribute means to the constructor, if its class turns out to have fields."""

    type: Code
    default: Code
    declared: bool  # by a call such as `field()`
    init: bool
    kw_only: bool


class Fact(TypedDict):
    """What one name is bound to."""

    kind: Literal["import", "def", "class", "variable", "type", "typevar"]
    signatures: list[Signature]  # several for overloads, a property's accessors, or a definition in several branches
    doc: NotRequired[list[str]]  # the hash of the whole text, its summary, and any further lines for the page
    callback: NotRequired[bool]  # a verb of a command-line program
    guarded: NotRequired[bool]  # only type checkers see it
    path: NotRequired[str]  # an import's "module:name"
    explicit: NotRequired[bool]  # imported as `X as X`
    implemented: NotRequired[bool]  # its overloads have been followed by their implementation
    value: NotRequired[Code]  # what a signature that uses the name may show in its place
    field: NotRequired[Field]
    bases: NotRequired[list[Code]]
    keywords: NotRequired[dict[str, Code]]  # such as `metaclass`
    members: NotRequired["dict[str, Fact]"]
    record: NotRequired[dict[str, bool]]  # the options of a decorator such as `@dataclass`


class Facts(TypedDict):
    """What one file defines and exports."""

    doc: list[str]
    names: dict[str, list[Fact]]  # several facts for one name come from different branches
    stars: list[str]  # the modules that it imports with `*`
    listed: list[str] | None  # `__all__`: names, "-name" for a removal, "module:name" for another list, "?" if computed
    lazy: dict[str, list[str]] | None  # the names that `__getattr__` serves, and each "module:name" they may come from
    public: list[str]  # what it exports if it has no `__all__`
    promised: list[str]  # what it shows only to type checkers, and exports if it has a `__getattr__`


def layout(name: str, signature: Signature) -> Code:
    """Return a signature as the contract and the page write it: `@final def name(a: int = 1) -> str`."""
    if not signature:  # a plain variable
        return name
    pieces: list[Code] = [f"@{decorator} " for decorator in signature.get("decorators", ())]
    pieces += f"{signature['keyword']} {name}" if "keyword" in signature else name, signature.get("type_parameters", "")
    if "parameters" in signature:
        pieces.append("(")
        for index, parameter in enumerate(signature["parameters"]):
            pieces += ", " if index else "", parameter["name"]
            if "annotation" in parameter:
                pieces += ": ", parameter["annotation"]
            if "default" in parameter:
                pieces += " = " if "annotation" in parameter else "=", parameter["default"]
        pieces.append(")")
    if "annotation" in signature:
        pieces += " -> " if "parameters" in signature else ": ", signature["annotation"]
    if "value" in signature:
        pieces += " = ", signature["value"]
    return concat(*pieces)


def is_annotated(fact: Fact) -> bool:
    return any("annotation" in signature for signature in fact["signatures"])


def is_private(dotted: str) -> bool:
    return dotted.startswith("_") or "._" in dotted


def short_hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:8] if text else ""
