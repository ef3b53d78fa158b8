"""Which names of a Python package are public, where the package is found, and what its page says."""

import logging
import sys
import time

import pytest

from generator.core.errors import InputError
from generator.system.cache import Cache
from tests.support.apis import package, read, signatures
from tests.support.projects import Project

F = "def f(a): ..."
GUARD = "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n "
PUBLIC = {
    "an explicit re-export": ({"a.py": "from ._b import f as f", "_b.py": F}, "a.f"),
    "a plain import in __init__": ({"__init__.py": "from ._b import f", "_b.py": F}, "f"),
    "a plain import in a module of imports": ({"a.py": "from acme._b import f", "_b.py": F}, "a.f"),
    "not a module's own import": ({"a.py": "import os\nfrom ._b import f\ndef g(): f()", "_b.py": F}, "a.g"),
    "not what a subpackage uses": ({"a/__init__.py": "from ..b import f", "b.py": F}, "b.f"),
    "not an import through a wildcard": (
        {
            "__init__.py": "from ._a import *",
            "_a.py": "import os\nfrom json import loads\nfrom ._b import f\nx = 1",
            "_b.py": F,
        },
        "x",
    ),
    "a wildcard's __all__": ({"__init__.py": "from ._a import *", "_a.py": "a = b = 1\n__all__ = ['a']"}, "a"),
    "nothing past an empty __all__": ("__all__ = []\n" + F, ""),
    "a private name in __all__": ("__all__ = ['_a']\n_a = b = 1", "_a"),
    "extend, append, += and remove": (
        "a = b = c = d = e = 1\n__all__ = ['a', 'e']\n__all__.extend(['b'])\n__all__.append('c')\n"
        "__all__ += ('d',)\n__all__.remove('e')",
        "a b c d",
    ),
    "another module's __all__": (
        {
            "__init__.py": "from . import _a\nfrom ._a import *\nfrom ._b import *\nfrom ._b import __all__ as more\n"
            "z = 1\n__all__ = [*_a.__all__] + more",
            "_a.py": "a = 1\n__all__ = ['a']",
            "_b.py": "b = 1\n__all__ = 'b'.split()",
        },
        "a b",
    ),
    "both branches of __all__": ("a = b = c = 1\nif c:\n __all__ = ['a']\nelse:\n __all__ = ['b']", "a b"),
    "a computed __all__": ("import os\na = _b = 1\n__all__ = [n for n in dir() if n[0] != '_']", "a"),
    "an __all__ that a decorator fills": (
        "__all__ = []\ndef _export(f):\n __all__.append(f.__name__)\n return f\n@_export\n" + F,
        "f",
    ),
    "unpacked names": ("X, (Y, _z) = 1, (2, 3)\n[A, B] = range(2)", "A B X Y"),
    "not a deleted name": ("a = b = 1\ndel a", "b"),
    "not a loop's variable": ("for a in ():\n pass", ""),
    "not names under __main__": ("import sys\nif sys.platform and __name__ == '__main__':\n a = 1\nelse:\n b = 1", "b"),
    "not a name for type checkers": (GUARD + "Alias = int\n from ._b import f", ""),
    "not tests that are excluded": ({"a.py": "x = 1", "tests/__init__.py": "y = 1", "tests/t.py": "("}, "a.x"),
    "a private module under a public name": ({"__init__.py": "from . import _b as b", "_b.py": F}, "b.f"),
    "not a file that cannot be imported": ({"a-b.py": "(", "0001_x.py": F, "__main__.py": F}, ""),
    "a folder without __init__": ({"__init__.py": "", "ns/a.py": F}, "ns.a.f"),
}
LAZY = "import importlib\ndef __getattr__(name):\n "
# Each gives `acme.f` the signature that it has in `_b`.
FOLLOWED = {
    "__all__ with an import for type checkers": GUARD + "from ._b import f\n__all__ = ['f']",
    "a lazy import": LAZY + "if name == 'f':\n  from ._b import f\n  return f\n raise AttributeError(name)",
    "a lazy table": "_T = {'f': '._b'}\n" + LAZY + "return getattr(importlib.import_module(_T[name], __name__), name)",
    "a lazy __all__": "__all__ = ['f']\n" + LAZY + "return _find(name)",
    "lazy_loader": "import lazy_loader\n"
    "__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submod_attrs={'_b': ['f']})",
    "the Python behind a speed-up": "try:\n from ._speedups import f\nexcept ImportError:\n from ._b import f",
    "an import with None to fall back on": "try:\n from ._b import f\nexcept ImportError:\n f = None",
    "an assignment": "from . import _b\nf = _b.f",
    "wildcards that import each other": "from ._b import *\nfrom ._c import *",
}


@pytest.mark.parametrize(("tree", "expected"), PUBLIC.values(), ids=PUBLIC)
def test_what_is_public(tmp_path, tree, expected):
    assert list(signatures(tmp_path, tree, exclude=["acme.tests*"])) == expected.split()


@pytest.mark.parametrize("init", FOLLOWED.values(), ids=FOLLOWED)
def test_an_export_is_followed_to_its_definition(tmp_path, init):
    tree = {"__init__.py": init, "_b.py": F, "_c.py": "from acme import f\n_x = 1"}
    assert signatures(tmp_path, tree) == {"f": "def f(a)"}


def test_a_function_may_have_its_submodules_name(tmp_path):
    tree = {"__init__.py": "from .run import run", "run.py": "def run(a): ...\nx = 1"}
    assert signatures(tmp_path, tree) == {"run": "def run(a)", "run.run": "see acme.run", "run.x": "x"}


def test_names_that_lead_nowhere_are_listed_bare(tmp_path):
    tree = {
        "__init__.py": "from ._so import a\nfrom ._b import b\nfrom json import loads as loads\nclass C(C): ...",
        "_b.py": "from . import b",
    }
    assert signatures(tmp_path, tree) == {"C": "class C(acme.C)", "a": "a", "b": "b", "loads": "import json.loads"}


def test_a_package_beside_ours_may_hold_the_definitions(tmp_path):
    Project(tmp_path).write({"src/_acme/core.py": F, "src/_acme/__init__.py": "", "src/other.py": "def g(b): ..."})
    found = signatures(tmp_path, "from _acme.core import f\nfrom other import g as g")
    assert found == {"f": "def f(a)", "g": "def g(b)"}


def test_a_stub_gives_the_signatures_and_the_source_the_rest(tmp_path):
    stub = (
        "from typing import overload\n@overload\ndef f(a: int = ...) -> int: ...\n@overload\ndef f(a: str) -> str: ..."
    )
    found = read(tmp_path, package({"__init__.pyi": stub, "__init__.py": "def f(a=(1, 2)): 'Doc.'\nx = 1"}))
    assert found["symbols"]["acme.f"][0] == "@overload def f(a: int = (1, 2)) -> int\n@overload def f(a: str) -> str"
    assert found["symbols"]["acme.f"][1]
    assert "acme.x" in found["symbols"]


def test_a_class_may_extend_the_import_that_it_replaces(tmp_path):
    tree = {"a.py": "class C: ...", "b.py": "from .a import C\nclass C(C):\n def m(self) -> 'C': ..."}
    assert signatures(tmp_path, tree) == {"a.C": "class C", "b.C": "class C(acme.a.C)", "b.C.m": "def m() -> acme.b.C"}


def test_what_contracts_store_in_a_fixed_order_keeps_that_order(tmp_path):
    code = """
        class K: ...
        def keywords(*, a: int, a1: int, b, b1, c={1, K, 'a'}): ...
        if 1:
            def f(x: int): ...
        elif 2:
            def f(x: K | None): ...
        elif 3:
            def f(x: K): ...
        elif 4:
            def f(): ...
        else:
            def f(x, /): ...
    """
    stored = signatures(tmp_path, code)
    assert stored["keywords"] == "def keywords(*, a1: int, a: int, b, b1, c={acme.K, 'a', 1})"
    assert stored["f"] == "def f(_0, /)\ndef f()\ndef f(x: acme.K)\ndef f(x: acme.K | None)\ndef f(x: int)"


def test_only_private_bases_are_expanded(tmp_path):
    code = """
        class A:
            def a(self): ...
        class _B(A):
            def b(self): ...
        class _Left(_B): ...
        class _Right(_B):
            def b(self, x): ...
        class C(_Left, _Right): ...
    """
    assert signatures(tmp_path, code) == {"A": "class A", "A.a": "def a()", "C": "class C(acme.A)", "C.b": "def b(x)"}


def test_exclude_covers_symbols_and_leaves_their_exports(tmp_path):
    tree = {"__init__.py": "from .impl import f\nclass C:\n a = b = 1", "impl.py": F}
    assert signatures(tmp_path, tree, exclude=["acme.impl", "*.C.b"]) == {"C": "class C", "C.a": "a", "f": "def f(a)"}


def test_excluding_every_submodule_keeps_what_the_package_exports(tmp_path):
    tree = {"__init__.py": "from . import a\nfrom .a import C\n" + F, "a.py": "class C:\n x = 1\ny = 1", "b.py": "("}
    assert signatures(tmp_path, tree, exclude=["acme.*"]) == {"C": "class C", "C.x": "x", "f": "def f(a)"}


@pytest.mark.skipif(sys.version_info < (3, 12), reason="needs the syntax")
def test_type_parameters_are_part_of_a_signature(tmp_path):
    found = signatures(tmp_path, "type A[T] = list[T]\ndef f[T: int, **P](a: T) -> T: ...\nclass C[T]:\n x: T")
    assert found == {"A": "type A[T] = list[T]", "C": "class C[T]", "C.x": "x: T", "f": "def f[T: int, **P](a: T) -> T"}


PLACES = {
    "src before the root": ({"src/acme/__init__.py": F, "acme/__init__.py": "x = 1"}, {}),
    "the root": ({"acme/__init__.py": F, "src/acme/data.txt": ""}, {}),
    "one module": ({"acme.py": F}, {}),
    "a stub for a compiled module": ({"acme.pyi": F, "acme.abi3.so": b"\x7fELF"}, {}),
    "a stub-only package": ({"acme-stubs/__init__.pyi": F}, {}),
    "path": ({"lib/acme/__init__.py": F, "src/acme/__init__.py": "x = 1"}, {"path": "lib"}),
    "a path to the package itself": ({"lib/acme/__init__.py": F}, {"path": "lib/acme"}),
    "the interpreter's packages": ({".venv/lib/python3.12/site-packages/acme/__init__.py": F}, {}),
}


@pytest.mark.parametrize(("tree", "options"), PLACES.values(), ids=PLACES)
def test_where_a_package_is_found(tmp_path, tree, options):
    assert list(read(tmp_path, tree | {".venv/bin/python": ""}, **options)["symbols"]) == ["acme", "acme.f"]


def test_an_editable_install_is_found(tmp_path):
    site = ".venv/lib/python3.12/site-packages"
    tree = {".venv/bin/python": "", f"{site}/acme.pth": str(tmp_path / "libs"), "libs/acme/__init__.py": F}
    assert "acme.f" in read(tmp_path, tree)["symbols"]


def test_an_editable_install_is_read_from_the_commit_not_the_working_tree(project):
    site = ".venv/lib/python3.12/site-packages"
    project.write({".venv/bin/python": "", f"{site}/acme.pth": str(project.root / "libs"), ".gitignore": ".venv"})
    project.write({"plugin-gen.toml": "[api.acme]", "libs/acme/__init__.py": F}).git("init", "-q")
    project.run("install-hook")
    project.git("add", "-A")
    project.write({"libs/acme/__init__.py": "def unstaged(): ..."}).git("commit", "-qm", "first")
    assert "def f(a)" in project.git("show", "HEAD:plugin/skills/acme/references/acme.api.md")


def test_a_namespace_package_joins_its_portions_and_one_can_be_named(tmp_path):
    tree = {"src/acme/a/__init__.py": "from acme.b import g as g\n" + F, "acme/b.py": "def g(): ..."}
    assert list(read(tmp_path, tree)["symbols"]) == ["acme", "acme.a", "acme.a.f", "acme.a.g", "acme.b", "acme.b.g"]
    assert list(read(tmp_path, {}, name="acme.b")["symbols"]) == ["acme.b", "acme.b.g"]


def test_encodings_and_line_ends_change_nothing(tmp_path):
    code = 'def é(a="ü"):\n\t"""Ça\n\tva."""\n'
    variants = code.encode(), code.encode("utf-8-sig"), code.replace("\n", "\r\n").encode()
    variants += (b"# coding: latin-1\n" + code.encode("latin-1"),)
    first, *others = (read(tmp_path, {"acme.py": data}) for data in variants)
    assert first["symbols"]["acme.é"][0] == "def é(a='ü')"
    assert others == [first] * 3


@pytest.mark.parametrize(
    ("tree", "message"),
    [
        (package({"__init__.py": "", "_a.py": "x = 1\ndef f(:"}), r"acme/_a\.py: line 2: .*; correct it"),
        (package({"a.pyi": "x = 1\n\n<<<<<<< HEAD"}), r"a\.pyi: line 3"),
        ({"acme.py": b"x = 1\ny = '\xff'"}, r"acme\.py: line 2"),
        ({"acme.py": "x = 1".encode("utf-16")}, r"acme\.py: "),
        ({"acme.py": "x = " + "-" * 100_000 + "1"}, r"acme\.py: .*(nested|complex)"),
        ({"acme.py": "def f(a=" + "1+" * 700 + "1): ..."}, r"acme\.py: .*nested"),
        (
            {
                "acme.py": "class _0: ...\n"
                + "".join(f"class _{n + 1}(_{n}): ...\n" for n in range(999))
                + "class C(_999): ..."
            },
            "chain",
        ),
        ({"acme.abi3.so": b"\x7fELF"}, r'api\.acme: no Python package or module "acme" .* \.pyi stub'),
    ],
)
def test_what_cannot_be_read_is_an_error_that_names_the_place(tmp_path, tree, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, tree)


def test_a_plain_variables_value_may_be_too_deep_to_write(tmp_path):
    tree = package("TABLE = {1: lambda x: " + "x + " * 700 + "1}\n" + F)
    assert list(read(tmp_path, tree, cache=Cache())["symbols"]) == ["acme", "acme.TABLE", "acme.f"]


def test_a_character_is_spelt_the_same_whichever_pythons_know_it(tmp_path):
    assert signatures(tmp_path, "def f(a='é\U0001fa77😀'): ...") == {"f": r"def f(a='é\U0001fa77\U0001f600')"}


def test_a_name_that_is_not_a_packages_is_an_error(tmp_path):
    with pytest.raises(InputError, match="as it is imported"):
        read(tmp_path, {}, name="my-package")


def test_aliases_that_double_stay_small(tmp_path):
    code = "_A0 = int\n" + "".join(f"_A{n + 1} = tuple[_A{n}, _A{n}]\n" for n in range(60)) + "def f(a: _A60): ..."
    assert len(signatures(tmp_path, code)["f"]) < 5000


@pytest.mark.parametrize("is_absolute", [False, True])
def test_a_package_and_a_module_are_read_through_links(tmp_path, is_absolute):
    tree = {"lib/code/__init__.py": F, "lib/one.py": "x = 1", "src/other.txt": ""}
    start = f"{tmp_path}/" if is_absolute else "../"
    Project(tmp_path).write(tree)
    (tmp_path / "src/acme").symlink_to(f"{start}lib/code")
    (tmp_path / "lib/code/b.py").symlink_to("../one.py")
    (tmp_path / "lib/code/dangling.py").symlink_to("nowhere.py")
    assert list(read(tmp_path, {})["symbols"]) == ["acme", "acme.b", "acme.b.x", "acme.f"]


def test_an_ignored_module_is_read_only_if_the_source_uses_it(tmp_path):
    Project(tmp_path).write({".gitignore": "built.py\nsecret.py"})
    tree = {"__init__.py": F, "built.py": "x = 1", "secret.py": "y = 1"}
    assert list(signatures(tmp_path, tree)) == ["f"]
    assert list(signatures(tmp_path, tree, uses=["src/*/b*.py"])) == ["built.x", "f"]


def test_a_package_outside_the_project_is_read_only_if_the_source_uses_it(tmp_path):
    Project(tmp_path).write({"lib/acme/__init__.py": F, "lib/acme/b.py": "x = 1"})
    with pytest.raises(InputError, match="no Python package"):
        read(tmp_path / "project", {}, path="../lib")
    for options in ({"path": "../lib", "uses": ["../lib"]}, {"path": str(tmp_path / "lib")}):
        assert list(read(tmp_path / "project", {}, **options)["symbols"]) == ["acme", "acme.b", "acme.b.x", "acme.f"]


def test_the_cache_sees_a_package_that_now_comes_first(project):
    project.write({"plugin-gen.toml": "[api.acme]", "acme.py": F})
    time.sleep(0.05)  # a file that is this new is not remembered
    assert project.bump({"src/acme/sub.py": "x = 1", "src/acme/__init__.py": ""}) == "minor"


def test_the_page_is_dense_text_and_the_package_is_never_run(project):
    code = '''
        """Tools.

        More."""
        import dataclasses
        raise SystemExit("imported")
        PATTERN = "\\\\d" and "\\d"
        @dataclasses.dataclass
        class Box:
            """A box. It holds things."""
            width: int
            label: str = "```"
            async def fill(self, *things, hard=False) -> "Box":
                """{{ 1 + 1 }}
                ## not a heading"""
    '''
    project.write({"plugin-gen.toml": "[api.acme]", **package({"__init__.py": code, "more.py": "from . import Box"})})
    assert project.run("gen", env={"PYTHONWARNINGS": "always"}).stderr == ""
    assert project.reference("acme.api.md").partition("## acme\n")[2] == (
        "\nTools.\n\n````text\n"
        "@dataclass class Box  # A box.\n"
        " positional(width, label)\n"
        "  # It holds things.\n"
        " async def fill(*things, hard=False) -> Box  # {{ 1 + 1 }} ## not a heading\n"
        " field label: str = '```'\n"
        " field width: int\n"
        "PATTERN\n"
        "````\n\n## acme.more\n\n```text\nfrom acme import Box\n```\n"
    )


def test_ruff_leaves_the_page_alone(project):
    project.write({"plugin-gen.toml": "[api.acme]", **package("class A:\n x: int\nX = Y = 1\ndef f(a='b'): ...")})
    project.write(
        {"src/acme/b.py": "from typing import Final\nX: Final = 'x'", "plugin/own.md": "```python\n'x'\n```\n"}
    )
    project.run("gen")
    before = project.reference("acme.api.md")
    project.call(sys.executable, "-m", "ruff", "format", "--no-cache", "plugin")
    assert '"x"' in (project.root / "plugin/own.md").read_text()
    assert project.reference("acme.api.md") == before


@pytest.mark.parametrize(
    ("docstring", "summary"),
    [
        ("Compare to that in a\n:class:`~sqlalchemy.schema.MetaData` object.", "Compare to that in a MetaData object."),
        ("Make :class:`.Ops`.\n:py:meth:`.Ops.run` runs it.", "Make Ops."),
        ("See :ref:`the\nguide <intro>`, :pep:`8` and :file:`.env`", "See the guide, PEP 8 and .env"),
        ("Run it\n:param a: an :class:`int`", "Run it"),
    ],
)
def test_a_sphinx_role_is_plain_text_and_does_not_end_a_summary(tmp_path, docstring, summary):
    assert read(tmp_path, package(repr(docstring)))["sections"][0]["summary"] == summary


def test_a_modules_logger_is_public_only_if_listed(tmp_path):
    made = "import logging\nfrom logging import getLogger\nlogger = logging.getLogger(__name__)\n"
    tree = {
        "a.py": made + "LOG: logging.Logger = getLogger('a')\naccess_log = getLogger('b')\ndef log(): ...",
        "b.py": made + "__all__ = ['logger']",
    }
    assert list(signatures(tmp_path, tree)) == ["a.access_log", "a.log", "b.logger"]


def test_test_cases_are_left_out_and_helpers_for_testing_are_kept(tmp_path):
    kept = ["admin/tests", "test/client", "test_utils", "testing", "tests/helpers"]
    tree = {f"{name}.py": F for name in [*kept, "conftest", "tests/test_a", "db/tests/unit/test_b"]}
    assert list(signatures(tmp_path, tree)) == [f"{name.replace('/', '.')}.f" for name in kept]


def test_a_long_module_is_split_between_its_definitions(project):
    code = "".join(f"class C{n:03}:\n def m(self): ...\n" for n in range(400))
    project.write({"plugin-gen.toml": "[api.acme]", **package(code)})
    project.write(package(code.replace("C", "Client") + code.replace("C", "Server"))).run("gen")
    assert "(acme.api-S.md)" in project.reference("acme.api.md")
    assert [project.reference(f"acme.api-{letter}.md").count("\n def m()") for letter in "CS"] == [400, 400]


@pytest.mark.parametrize(
    "sections",
    [
        ":param n: How\n    many.\n:returns: The rows.\n:raises KeyError: If none.",
        "Args:\n    n (int): How\n        many.\n\nReturns:\n    The rows.\n\nRaises:\n    KeyError: If none.",
        "Parameters\n----------\nn : int\n    How\n    many.\n\nReturns\n-------\nlist\n    The rows.\n\n"
        "Raises\n------\nKeyError\n    If none.",
    ],
)
def test_the_page_has_what_a_caller_needs_from_a_docstring(tmp_path, sections):
    docstring = f"Fetch rows. It blocks.\n\nFor example::\n\n    fetch(1)\n\n{sections}"
    rows = read(tmp_path, package(f"def fetch(n):\n {docstring!r}"))["sections"][0]["parts"][0]["rows"]
    expected = ["Fetch rows.", "It blocks.", "n: How many.", "Returns: The rows.", "Raises KeyError: If none."]
    assert [row[2] for row in rows] == expected


def test_a_cli_callback_is_left_off_the_page_but_stays_in_the_contract(tmp_path):
    code = "import click\n@click.group()\ndef main(): ...\n@main.command\ndef go(): ...\n@cache\ndef kept(): ..."
    result = read(tmp_path, package(code))
    assert [row[1] for row in result["sections"][0]["parts"][0]["rows"]] == ["def kept()"]
    assert {"acme.main", "acme.go"} <= result["symbols"].keys()


def test_a_broken_module_stops_gen_and_changes_nothing(project):
    project.write({"plugin-gen.toml": "[api.acme]", **package({"a.py": F})}).run("gen")
    before = project.write(package({"a.py": "def f(:"})).tree()
    assert "src/acme/a.py: line 1" in project.run("gen", code=2).stderr
    assert project.tree() == before


CALLER = """
import gc, logging, os, signal, sys, warnings
import generator

def state():
    logger = logging.getLogger("griffe")
    logs = [(one.level, one.disabled, one.propagate, [*one.filters], [*one.handlers]) for one in (logger, logging.root)]
    process = os.getcwd(), dict(os.environ), [*sys.path], sys.getrecursionlimit(), signal.getsignal(signal.SIGTERM)
    return logs, process, [*warnings.filters], gc.isenabled(), gc.get_threshold(), gc.get_freeze_count()

before = state()
generator.assert_fresh()
assert "griffe" in sys.modules, "the packages were not read"
assert state() == before, (before, state())
"""


def test_assert_fresh_leaves_its_callers_process_as_it_was(project):
    modules = {f"{name}.py": 'PATTERN = "\\d"\n' + F + "\nx = 1" * 2000 for name in ("one", "two", "three")}
    project.write({"plugin-gen.toml": "[api.one]\n[api.two]\n[api.three]", **modules}).run("gen", "--no-cache")
    project.call(sys.executable, "-c", CALLER)


def test_an_expression_that_cannot_be_read_is_an_error_though_logging_is_off(tmp_path, caplog):
    caplog.set_level(logging.CRITICAL, "griffe")
    with pytest.raises(InputError, match="nested"):
        read(tmp_path, {"acme.py": "def f(a=" + "1+" * 700 + "1): ..."})
