"""What each edit to a Python package does to its symbols, and how `diff` classifies it."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from generator.contract.changes.api import compare
from generator.system.cache import Cache
from tests.support.apis import package, read

HEAD = """\
import abc, contextlib, enum, functools, sys, typing as t
import attr, attrs
from dataclasses import KW_ONLY, dataclass, field
from typing import *
from typing import TYPE_CHECKING, Annotated, Final, Literal, NamedTuple, Protocol, TypedDict, TypeVar, overload
from pydantic import BaseModel, ConfigDict, Field
"""
OVERLOADS = "@overload\ndef f(a: int) -> int: ...\n@overload\ndef f(a: str) -> str: ...\n"
SWAPPED = "@overload\ndef f(a: str) -> str: ...\n@overload\ndef f(a: int) -> int: ...\n"
GETTER = "class C:\n @property\n def x(self) -> int: ...\n"
SETTER = " @x.setter\n def x(self, v: int): ...\n"
CLASS = "class C:\n def m(self, a: int) -> 'C': ...\ndef f(c: C): ...\n"


def files(init="", **modules):
    return {"__init__.py": init} | {f"{name}.py": code for name, code in modules.items()}


def edit(template, before, after):
    return template.replace("§", before), template.replace("§", after)


def stubbed(stub, source):
    return {"__init__.pyi": stub, "__init__.py": source}


NONE = {
    "formatting": ('def f(a,b = "x"):pass', "def f(\n  a,  # first\n  b='x',\n):\n  pass"),
    "a number's spelling": edit("def f(a=§): ...", "0x10", "1_6"),
    "a body": edit("def f():\n return §", "1", "2"),
    "a constructor's body": edit("class C:\n def __init__(self, a):\n  self.a = §", "a", "a + 1\n  self._b = c = 2"),
    "a private function": ("def _f(a): ...", "def _g(b): ..."),
    "a private method": edit("class C:\n def §(self): ...", "_a", "_b"),
    "a private module": (files("x = 1"), files("x = 1", _impl="def f(): ...")),
    "the order of definitions": ("def f(): ...\ndef g(): ...", "def g(): ...\ndef f(): ..."),
    "the order of members": ("class C:\n a: int\n b: int", "class C:\n b: int\n a: int"),
    "the order of keyword-only parameters": edit("def f(*, §): ...", "a, b=1", "b=1, a"),
    "the order of __all__": edit("a = b = 1\n__all__ = §", "['a', 'b']", "('b', 'a')"),
    "the order of a union": edit("def f(a: §): ...", "int | str | None", "None | str | int"),
    "the order of a Literal": edit("def f(a: §): ...", "Literal['a', 'b']", "Literal['b'] | Literal['a']"),
    "the order of a model's fields": edit("class M(BaseModel):\n §", "a: int\n b: int", "b: int\n a: int"),
    "the order of an enum": edit("class E(enum.Enum):\n §", "A = 1\n B = 2", "B = 2\n A = 1"),
    "the order of branches": edit(
        "if sys.platform == 'x':\n §", "def f(a): ...\nelse:\n def f(b): ...", "def f(b): ...\nelse:\n def f(a): ..."
    ),
    "__version__": edit("__version__: Final = '§'\n__all__ = ['__version__']", "1.0", "1.1"),
    "a new __version__": ("x = 1", "x = 1\n__version__ = '1'"),
    "__version__ as a default": edit("__version__ = '§'\ndef f(v=__version__): ...", "1", "2"),
    "a generated version as a default": tuple(
        files("from ._version import version as _v\ndef f(v=_v): ...", _version=f"version = '{n}'") for n in "12"
    ),
    "a variable's value": edit("LIMIT = §", "1", "compute()"),
    "a class attribute's value": edit("class C:\n a: int = §", "1", "2"),
    "older typing": edit("def f(a: §): ...", "t.Optional[t.List[Union[int, str]]]", "list[int | str] | None"),
    "where Callable comes from": edit(
        "from § import Callable\ndef f(a: Callable[[], int]): ...", "typing", "collections.abc"
    ),
    "quoted annotations": edit("class C: ...\ndef f(a: §): ...", "list[C] | None", "\"list['C'] | None\""),
    "postponed annotations": (
        files("def f(a: 'int'): ..."),
        files("from __future__ import annotations\ndef f(a: 'int'): ..."),
    ),
    "how a type is imported": (
        "import pathlib\ndef f(a: pathlib.Path): ...",
        "from pathlib import Path as P\ndef f(a: P): ...",
    ),
    "an import": ("x = 1", "import os\nfrom json import loads\nx = 1"),
    "an optional import": ("x = 1", "x = 1\ntry:\n import yaml\nexcept ImportError:\n yaml = None"),
    "a main block": ("x = 1", "x = 1\nif __name__ == '__main__':\n args = 2\n def g(): ..."),
    "a cache": edit("§def f(): ...", "", "@functools.cache\n"),
    "a wrapper": ("def f(a): ...", "def f(a): ...\nf = functools.cache(f)"),
    "the receiver's name": edit("class C:\n def m(§): ...", "self", "this"),
    "object as a base": edit("class C§: ...", "", "(object)"),
    "a __repr__": edit("class C:\n §", "pass", "def __repr__(self): ..."),
    "an identical override": edit("class A:\n def m(self): ...\nclass B(A):\n §", "pass", "def m(self): 1"),
    "a private alias's name": edit("§ = int | str\ndef f(a: bytes | §): ...", "_A", "_Z"),
    "a new private alias": ("def f(a: bytes | int | str): ...", "_A = str | bytes\ndef f(a: int | _A): ..."),
    "a new private constant": ("def f(a=30): ...", "_A = 30\ndef f(a=_A): ..."),
    "a sentinel's name": edit("§ = object()\ndef f(a=§): ...", "_A", "_B"),
    "a private base's name": edit("class §:\n def m(self): ...\nclass C(§): ...", "_A", "_B"),
    "a method moved to a private base": (
        "class C:\n def m(self): ...",
        "class _B:\n def m(self): ...\nclass C(_B): ...",
    ),
    "a move behind a re-export": (files(CLASS), files("from ._impl import C, f", _impl=CLASS)),
    "a move behind a wildcard": (files(CLASS), files("from ._impl import *", _impl="import os\n" + CLASS)),
    "a move out of a public module": (files(a=CLASS), files(a="from ._b import C as C, f as f", _b=CLASS)),
    "a move into a package": (files(a=CLASS), {"__init__.py": "", "a/__init__.py": CLASS}),
    "a move under another name": (files("def f(a): ..."), files("from ._b import _g as f", _b="def _g(a): ...")),
    "an implementation's annotations": edit(OVERLOADS + "def f(a§): ...", "", ": object"),
    "a default through field()": edit("@dataclass\nclass D:\n a: int = §", "1", "field(default=1, repr=False)"),
    "auto() for the same numbers": edit(
        "class E(enum.Enum):\n §", "A = 1\n B = 2", "A = enum.auto()\n B = enum.auto()"
    ),
    "a docstring's wrapping": edit('def f():\n """One§two."""', " ", "\n "),
}
TEXT = {
    "a docstring": edit("def f():\n '§'", "One.", "Two."),
    "a later paragraph": edit('def f():\n """One.\n\n §"""', "Two.", "Three."),
    "a module's docstring": (files("'One.'"), files("'Two.'")),
    "an attribute's docstring": edit("x = 1\n'§'", "One.", "Two."),
    "an override's docstring": edit("class A:\n def m(self): ...\nclass B(A):\n def m(self): §", "...", "'Doc.'"),
    "a field's description": edit("class M(BaseModel):\n a: int = Field(1, description='§')", "One", "Two"),
    "a first description": edit("class M(BaseModel):\n a: §", "int", "Annotated[int, Field(description='One')]"),
    "a parameter's description": edit("def f(a: Annotated[int, Field(gt=0, description='§')]): ...", "a", "b"),
    "a docstring behind a stub": (stubbed("def f(): ...", "def f(): 'a'"), stubbed("def f(): ...", "def f(): 'b'")),
    "the name of *args": edit("def f(*§): ...", "args", "paths"),
    "a positional-only name": edit("def f(§, /): ...", "a", "b"),
}
ADDITIVE = {
    "a function": ("x = 1", "x = 1\ndef f(): ..."),
    "a module": (files(), files(a="x = 1")),
    "an optional parameter": edit("def f(a§): ...", "", ", b=1"),
    "an optional keyword": edit("def f(*, b§): ...", "", ", a=1"),
    "**kwargs": edit("def f(a§): ...", "", ", **kwargs"),
    "a first default": edit("def f(a§): ...", "", "=1"),
    "a first annotation": edit("def f(a§): ...", "", ": int"),
    "a wider parameter": edit("def f(a: §): ...", "int", "int | None"),
    "a wider Literal": edit("Mode = Literal['r'§]", "", ", 'w'"),
    "a wider Literal in a long private alias": tuple(
        f"_M = Literal{list(range(n))}\ndef f(a: _M): ..." for n in (400, 401)
    ),
    "a more abstract parameter": edit("def f(a: §[int]): ...", "list", "Sequence"),
    "a click callback's parameters": edit("import click\n@click.command()\ndef go(§): ...", "a, b", "b, c, d"),
    "a click callback that is gone": ("import click\nx = 1\n@click.command()\ndef go(): ...", "x = 1"),
    "what only Python passes": edit("class C:\n def __exit__(self, a, b, c: §): ...", "object", "int"),
    "int to float": edit("def f(a: §): ...", "int", "float"),
    "an int beside a float": edit("def f(a: §float): ...", "int | ", ""),
    "a tuple to a Sequence": edit("def f(a: §): ...", "tuple[int, ...]", "Sequence[int]"),
    "a pair to a Sequence": edit("def f(a: §): ...", "tuple[int, str]", "Sequence[int | str]"),
    "a dict that names its contents": edit("def f(a: §) -> list[§]: ...", "dict", "dict[str, Any]"),
    "a type variable for Any": edit("_T = TypeVar('_T')\ndef f(a: §) -> §: ...", "Any", "_T"),
    "a return of Self": edit("class C:\n def m(self) -> §: ...", "'C'", "Self"),
    "a return type that is no longer stated": edit("def f()§: ...", " -> int", ""),
    "our own base in a parameter": edit("class A: ...\nclass B(A): ...\ndef f(a: list[§]): ...", "B", "A"),
    "our own subclass as a result": edit("class A: ...\nclass B(A): ...\ndef f() -> §: ...", "A", "B"),
    "an alias that holds the old type": edit("Key = str | list['Key']\ndef f(a: §): ...", "list[str]", "Key"),
    "a callback that is given less": edit("def f(a: Callable[[§], None]): ...", "int | str", "int"),
    "a keyword that **kwargs takes": edit("def f(a, §): ...", "*, b=1", "**kwargs"),
    "a parameter that *args takes": edit("def f(§): ...", "a, b, /", "a, /, *args"),
    "a parameter that *args and **kwargs take": edit("def f(a, §): ...", "b", "*args, **kwargs"),
    "a class attribute's first default": edit("class C:\n a: int§", "", " = 1"),
    "a class attribute's first annotation": edit("class C:\n a§ = 1", "", ": int"),
    "a Literal widened to its type": edit("def f(a: §): ...", "Literal['a']", "str"),
    "a narrower result": edit("def f() -> §: ...", "int | None", "int"),
    "a keyword that may be positional": edit("def f(§a): ...", "*, ", ""),
    "an overload": (OVERLOADS, OVERLOADS + "@overload\ndef f(a: bytes) -> bytes: ..."),
    "a method": edit("class C:\n §", "pass", "def __enter__(self): ..."),
    "an instance attribute": edit("class C:\n def __init__(self):\n  §", "pass", "self.a = 1"),
    "a setter": (GETTER, GETTER + SETTER),
    "a property for an attribute": ("class C:\n x: int", GETTER + SETTER),
    "a base": edit("class E(§): ...", "KeyError", "KeyError, ValueError"),
    "a base in between": edit("class A: ...\nclass B(A): ...\nclass C(§): ...", "A", "B"),
    "a method moved to a public base": (
        "class A: ...\nclass B(A):\n def m(self): ...",
        "class A:\n def m(self): ...\nclass B(A): ...",
    ),
    "an enum member": edit("class E(enum.Enum):\n A = 1§", "", "\n B = 2"),
    "an optional field": edit("@dataclass\nclass D:\n a: int§", "", "\n b: int = 0"),
    "a field with a factory": edit("class M(BaseModel):\n a: int§", "", "\n b: list = Field(default_factory=list)"),
    "a NotRequired key": edit("class D(TypedDict):\n a: int§", "", "\n b: NotRequired[int]"),
    "a key of a partial dict": edit("class D(TypedDict, total=False):\n a: int§", "", "\n b: int"),
    "a ClassVar in a dataclass": edit("@dataclass\nclass D:\n a: int§", "", "\n b: ClassVar[int]"),
    "a deprecation": edit("§def f(): ...", "", "@deprecated('old')\n"),
    "a shorter name": (files(a=CLASS), files("from .a import C", a=CLASS)),
    "a move to a public module": (files(CLASS), files("from .a import C, f", a=CLASS)),
    "a second name": ("def f(): ...", "def f(): ...\na = f"),
    "a name added to __all__": edit("a = b = 1\n__all__ = ['a']\n§", "", "__all__.append('b')"),
}
BREAKING = {
    "a removed function": ("x = 1\ndef f(): ...", "x = 1"),
    "a removed re-export": (files("from .a import C", a=CLASS), files(a=CLASS)),
    "a required parameter": edit("def f(a§): ...", "", ", b"),
    "a required keyword": edit("def f(a§): ...", "", ", *, b"),
    "an optional parameter in the middle": edit("def f(a, §c=1): ...", "", "b=1, "),
    "an optional parameter before *args": edit("def f(§*args): ...", "", "b=1, "),
    "a removed parameter": edit("def f(a§): ...", ", b=1", ""),
    "a renamed parameter": edit("def f(§): ...", "a", "b"),
    "swapped parameters": edit("def f(§): ...", "a, b", "b, a"),
    "a keyword-only parameter": edit("def f(§a): ...", "", "*, "),
    "a positional-only parameter": edit("def f(a§): ...", "", ", /"),
    "a default": edit("def f(a=§): ...", "1", "2"),
    "a lost default": edit("def f(a§): ...", "=1", ""),
    "a default in a private constant": edit("_A = §\ndef f(a=_A): ...", "1", "2"),
    "a default in a private table": edit("_A = {'a': §}\ndef f(a=_A): ...", "1", "2"),
    "a default in a public constant": edit("A = §\ndef f(a=A): ...", "1", "2"),
    "a default in a class constant": edit("class C:\n _A = §\n def m(self, a=_A): ...", "1", "2"),
    "a default called description": edit("def f(description=dict(description='§')): ...", "a", "b"),
    "a default behind a stub": tuple(stubbed("def f(a: int = ...) -> int: ...", f"def f(a={n}): ...") for n in "12"),
    "a default behind overloads": edit(OVERLOADS + "def f(a=§): ...", "1", "2"),
    "an annotation": edit("def f(a: §): ...", "int", "str"),
    "a more abstract result": edit("def f() -> §[int]: ...", "list", "Sequence"),
    "an element's type": edit("def f(a: §): ...", "list[int]", "Sequence[str]"),
    "float to int": edit("def f(a: §): ...", "float", "int"),
    "a mixed pair to a Sequence of one kind": edit("def f(a: §): ...", "tuple[int, str]", "Sequence[int]"),
    "a longer tuple": edit("def f(a: tuple[int, §]): ...", "int", "int, int"),
    "a string to a list of strings": edit("def f(a: §): ...", "str", "Sequence[int]"),
    "our own subclass in a parameter": edit("class A: ...\nclass B(A): ...\ndef f(a: §): ...", "A", "B"),
    "Self for another class": edit("class A: ...\nclass C:\n def m(self) -> §: ...", "A", "Self"),
    "an alias that lacks the old type": edit("Key = str | list['Key']\ndef f(a: §): ...", "list[int]", "Key"),
    "a callback that is given more": edit("def f(a: Callable[[§], None]): ...", "int", "int | str"),
    "a positional that only **kwargs follows": edit("def f(a, §): ...", "b=1", "**kwargs"),
    "a named parameter that only *args follows": edit("def f(a, §): ...", "b=1", "*args"),
    "a class attribute's lost default": edit("class C:\n a: int§", " = 1", ""),
    "a return type": edit("def f() -> §: ...", "int", "int | None"),
    "a variable's type": edit("x: § = 1", "int", "float"),
    "a type of the same name": edit("from § import Context\ndef f(a: Context): ...", "decimal", "click"),
    "an own type of the same name": tuple(
        files(f"from .{m} import C as _C\ndef f(a: _C): ...", a="class C: ...", b="class C: ...") for m in "ab"
    ),
    "a Literal": edit("def f(a: Literal['§']): ...", "a b", "a c"),
    "a Literal in an alias": edit("Mode = Literal['§']", "r", "w"),
    "a Literal in a private alias": edit("_Mode = Literal['§']\ndef f(a: _Mode): ...", "r", "w"),
    "a string in Annotated": edit("def f(a: Annotated[int, '§']): ...", "metres", "feet"),
    "a private TypeVar's bound": edit("_T = TypeVar('_T', bound=§)\ndef f(a: _T): ...", "int", "str"),
    "a Final constant": edit("LIMIT: Final = §", "1", "2"),
    "a Final table": edit("LIMITS: Final[dict] = {'a': §}", "1", "2"),
    "a Final class constant": edit("class C:\n A: t.Final[str] = '§'", "a", "b"),
    "an enum's value": edit("class E(str, enum.Enum):\n A = '§'", "a", "b"),
    "an enum's value under our own base": edit("class _B(enum.IntEnum): ...\nclass E(_B):\n A = §", "1", "2"),
    "the order of auto()": edit(
        "class E(enum.Enum):\n §", "A = enum.auto()\n B = enum.auto()", "B = enum.auto()\n A = enum.auto()"
    ),
    "sync to async": edit("§def f(): ...", "", "async "),
    "async to sync": edit("class C:\n §def m(self): ...", "async ", ""),
    "a context manager": edit("§def f(): yield", "", "@contextlib.contextmanager\n"),
    "a method made a property": ("class C:\n def x(self) -> int: ...", GETTER),
    "a static method": edit("class C:\n §def m(a): ...", "", "@staticmethod\n "),
    "a lost setter": (GETTER + SETTER, GETTER),
    "a read-only attribute": ("class C:\n x: int", GETTER),
    "an overload's type": edit(OVERLOADS + "@overload\ndef f(a: §): ...\ndef f(a): ...", "bytes", "list"),
    "a lost overload": (OVERLOADS + "@overload\ndef f(): ...", OVERLOADS),
    "the order of overloads": (OVERLOADS, SWAPPED),
    "a signature in a stub": (
        stubbed("def f(a: int): ...", "def f(a): ..."),
        stubbed("def f(a: str): ...", "def f(a): ..."),
    ),
    "a signature in the other branch": edit("if sys.platform == 'x':\n def f(§): ...\nelse:\n def f(): ...", "a", "b"),
    "a lost base": edit("class E(§): ...", "KeyError", "Exception"),
    "a private base's method": edit("class _B:\n def m(self§): ...\nclass C(_B): ...", "", ", a"),
    "an unexported class's method": edit("class _S:\n def m(self§): ...\ndef f() -> _S: ...", "", ", a"),
    "a nested class's method": edit("class C:\n class D:\n  def m(self§): ...", "", ", a"),
    "an override that asks for more": edit(
        "class A:\n def m(self): ...\nclass B(A):\n §", "pass", "def m(self, a): ..."
    ),
    "a constructor that asks for more": edit("class C:\n §", "pass", "def __init__(self, a): ..."),
    "an abstract method": edit("class C(abc.ABC):\n §", "pass", "@abc.abstractmethod\n def m(self): ..."),
    "a protocol's method": edit("class P(Protocol):\n def a(self): ...§", "", "\n def b(self): ..."),
    "a required dataclass field": edit("@dataclass\nclass D:\n a: int§", "", "\n b: int"),
    "a required attrs field": edit("@attrs.define\nclass D:\n a: int§", "", "\n b: int = attrs.field(kw_only=True)"),
    "a required attr.ib": edit("@attr.s\nclass D:\n a = attr.ib()§", "", "\n _b = attr.ib()"),
    "a required model field": edit("class M(BaseModel):\n a: int§", "", "\n b: int = Field(..., description='b')"),
    "a required field under our own base": edit("class B(BaseModel): ...\nclass M(B):\n a: int§", "", "\n b: int"),
    "a required tuple field": edit("class N(NamedTuple):\n a: int§", "", "\n b: int"),
    "a required key": edit("class D(TypedDict):\n a: int§", "", "\n b: int"),
    "a total dict": edit("class D(TypedDict§):\n a: int", ", total=False", ""),
    "a field made required": edit("class M(BaseModel):\n a: int§", " = 1", ""),
    "a field's default": edit("@dataclass\nclass D:\n a: int = §", "1", "2"),
    "a field's constraint": edit("class M(BaseModel):\n a: int = Field(gt=§)", "0", "1"),
    "a model's settings": edit("class M(BaseModel):\n model_config = ConfigDict(extra='§')", "allow", "forbid"),
    "the order of positional fields": edit("@dataclass\nclass D:\n §", "a: int\n b: int", "b: int\n a: int"),
    "keyword-only fields": edit("@dataclass\nclass D:\n §a: int", "", "_: KW_ONLY\n "),
    "a frozen dataclass": edit("@dataclass(§)\nclass D:\n a: int", "", "frozen=True"),
    "a namedtuple call": edit("import collections\nP = collections.namedtuple('P', '§')", "x", "x y"),
    "a function made a class": ("def f(): ...", "class f: ..."),
    "another object under a name": edit("def f(a): ...\ndef g(b): ...\nz = §", "f", "g"),
}
LEVELS = {"none": NONE, "text": TEXT, "additive": ADDITIVE, "breaking": BREAKING}
CASES = [
    pytest.param(*pair, level, id=f"{level}: {name}") for level, table in LEVELS.items() for name, pair in table.items()
]


def both(folder, *trees):
    return [read(folder / str(n), package(HEAD + t if isinstance(t, str) else t)) for n, t in enumerate(trees)]


def structure(symbols):
    return {name: symbol[0] for name, symbol in symbols.items()}


def changes(folder, before, after):
    old, new = both(folder, before, after)
    return [(change.impact, change.name, change.detail) for change in compare(old["symbols"], new["symbols"])]


@pytest.mark.parametrize(("before", "after", "expected"), CASES)
def test_an_edit_is_classified(tmp_path, before, after, expected):
    assert before != after
    old, new = both(tmp_path, before, after)
    impacts = {change.impact for change in compare(old["symbols"], new["symbols"])}
    is_same = all(old[key] == new[key] for key in ("symbols", "sections"))
    worst = next((level for level in ("breaking", "additive") if level in impacts), "none" if is_same else "text")
    assert worst == expected, list(compare(old["symbols"], new["symbols"]))
    assert (structure(old["symbols"]) != structure(new["symbols"])) == (expected in ("additive", "breaking"))


def test_a_new_or_removed_class_is_one_change(tmp_path):
    code = "@dataclass\nclass C:\n a: int\n def m(self): ...\n class D:\n  b = 1"
    assert changes(tmp_path, "", code) == [("additive", "acme.C", "added")]
    assert changes(tmp_path, code, "") == [("breaking", "acme.C", "removed")]


def test_a_definition_with_two_names_changes_once(tmp_path):
    before, after = (files("from .a import f", a=f"def f(a: {kind}): ...") for kind in ("int", "str"))
    assert changes(tmp_path, before, after) == [
        ("breaking", "acme.f", "parameter `a`: type changed from `int` to `str`")
    ]


def test_a_new_name_for_a_class_leaves_its_users_out_of_the_list(tmp_path):
    assert changes(tmp_path, *ADDITIVE["a shorter name"]) == [("additive", "acme.C", "added")]


def test_a_new_field_is_named_once(tmp_path):
    assert changes(tmp_path, *BREAKING["a required dataclass field"]) == [
        ("breaking", "acme.D.b", "new required field")
    ]


def test_a_docstring_is_named_as_text(tmp_path):
    assert changes(tmp_path, *TEXT["a docstring"]) == [("text", "acme.f", "description changed")]


def test_a_long_union_is_named_by_what_changed(tmp_path):
    before, after = (f"Mode = Literal{list(range(n))}" for n in (50, 49))
    assert changes(tmp_path, before, after) == [("breaking", "acme.Mode", "type changed from `… | Literal[49]` to `…`")]


@pytest.mark.parametrize(
    ("holder", "member"),
    [("class C", "@abstractmethod def m() -> acme.pass.T"), ("class C(acme.pass.B, Protocol)", "def m()")],
)
def test_a_demand_on_subclasses_is_seen_in_a_signature_that_is_not_valid_python(holder, member):
    old = {"acme.C": [holder, ""]}
    assert [change.impact for change in compare(old, old | {"acme.C.m": [member, ""]})] == ["breaking"]


def test_a_type_variables_bound_is_not_taken_for_a_base():
    old = {"acme.A": ["class A", ""], "acme.A.m": ["def m()", ""]}
    old["acme.C"] = ["class C(Generic[T(bound=list[int] | acme.A)])", ""]
    assert [change.detail for change in compare(old | {"acme.C.m": ["def m()", ""]}, old)] == ["removed"]


def test_reused_facts_never_change_an_answer(tmp_path):
    trees = [tree for case in CASES for tree in case.values[:2]]
    for tree in random.Random(1).sample(trees, 120):
        edited = package(HEAD + tree if isinstance(tree, str) else tree)
        assert read(tmp_path, edited, cache=Cache()) == read(tmp_path, {})


def test_structure_is_reported_exactly_when_it_differs(tmp_path):
    pool = [found["symbols"] for found in both(tmp_path, *(tree for case in CASES for tree in case.values[:2]))]

    @settings(max_examples=1500)
    @given(st.sampled_from(pool), st.sampled_from(pool))
    def holds(old, new):
        assert any(change.impact != "text" for change in compare(old, new)) == (structure(old) != structure(new))

    holds()
