"""The imports point one way, and the code that runs without plugin-gen needs only Python."""

import ast
import graphlib
import importlib.util
import sys

import pytest

from generator.core.resources import PACKAGE

MODULES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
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


def test_no_modules_import_each_other_in_a_cycle():
    graph = {module: set(imports(module)) for module in MODULES}
    graphlib.TopologicalSorter(graph).prepare()


@pytest.mark.parametrize("package", ["generator.runtime", "generator.sources.parser_reader"])
def test_code_that_runs_without_plugin_gen_imports_only_itself_and_the_standard_library(package):
    named = {name for module in MODULES if module.startswith(package) for name in imports(module)}
    assert "os" in named
    foreign = {n for n in named if not n.startswith(package) and n.partition(".")[0] not in sys.stdlib_module_names}
    # The project's own typer brings rich, and the reader does without it otherwise.
    assert foreign <= ({"rich.markup"} if package.endswith("parser_reader") else set())
