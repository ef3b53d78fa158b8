"""The imports point one way, and the code that runs without plugin-gen needs only Python."""

import ast
import graphlib
import importlib.util
import re
import sys

import pytest

from generator.core.resources import PACKAGE
from tests.support.projects import ROOT

LAYERS = [
    {"runtime"},
    {"core"},
    {"system"},
    {"bundle", "contract", "render", "config"},
    {"sources", "harnesses", "mentions", "versioning"},
    {"pipeline"},
    {"install"},
    {"probe"},
    {"cli"},
]
ROWS = {package: row for row, packages in enumerate(LAYERS) for package in packages}
MODULES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
    # The two files at the top are entry points. Others take only the version from the first.
    if path.parent != PACKAGE or path.stem == "config"
}


def imports(module):
    """Every module that it names, inside functions too."""
    package = ".".join(MODULES[module].relative_to(PACKAGE.parent).parent.parts)
    for node in ast.walk(ast.parse(MODULES[module].read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            origin = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            for alias in node.names:
                yield f"{origin}.{alias.name}" if f"{origin}.{alias.name}" in MODULES else origin


def test_a_package_imports_only_from_lower_layers():
    edges = {(module, name) for module in MODULES for name in imports(module) if name in MODULES}
    assert len(edges) > 300
    for module, name in edges:
        own, other = module.split(".")[1], name.split(".")[1]
        assert own == other or ROWS[other] < ROWS[own], f"{module} imports {name}"


def test_no_modules_import_each_other_in_a_cycle():
    graphlib.TopologicalSorter({module: set(imports(module)) for module in MODULES}).prepare()


def test_one_module_runs_git_and_one_package_prints():
    texts = {module: path.read_text("utf-8") for module, path in MODULES.items()}
    assert [module for module, text in texts.items() if re.search(r'\["git", "-', text)] == ["generator.system.git"]
    printing = {module.split(".")[1] for module, text in texts.items() if re.search(r"(?m)^ +print\(", text)}
    assert printing <= {"cli", "probe", "runtime"}  # the last two hold programs of their own


def test_no_test_imports_another():
    for path in (ROOT / "tests").rglob("*.py"):
        assert not re.search(r"(?m)^(from|import) tests\S*\.(test_|conftest)", path.read_text("utf-8")), path


@pytest.mark.parametrize("package", ["runtime", "sources.parser_reader", "sources.startup"])
def test_code_that_runs_without_plugin_gen_imports_only_itself_and_the_public_standard_library(package):
    package = f"generator.{package}"
    named = {name for module in MODULES if module.startswith(package) for name in imports(module)}
    assert "os" in named
    public = {name for name in sys.stdlib_module_names if not name.startswith("_")} | {"__future__"}
    foreign = {name for name in named if not name.startswith(package) and name.partition(".")[0] not in public}
    # The project's own typer brings rich, and the reader does without it otherwise.
    assert foreign <= ({"rich.markup"} if package.endswith("parser_reader") else set())
