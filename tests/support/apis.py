"""Reads small packages in this process, for the API's tests."""

import json
import textwrap

from tests.support.projects import Project
from tests.support.sources import result_of


def package(tree):
    """Text is the package's `__init__`; a dict's keys are paths in the package."""
    files = tree if isinstance(tree, dict) else {"__init__.py": tree}
    return {f"src/acme/{name}": textwrap.dedent(code) for name, code in files.items()}


def read(root, tree, name="acme", cache=None, python=None, **options):
    root.mkdir(exist_ok=True)
    Project(root).write(tree)
    result = result_of(root, "api", name, cache, python, **options)
    return result | {"sections": [json.loads(section) for section in result.get("encoded_sections", ())]}


def signatures(root, tree, **options):
    symbols = read(root, package(tree), **options)["symbols"]
    return {name.removeprefix("acme."): symbol[0] for name, symbol in symbols.items() if symbol[0] != "module"}
