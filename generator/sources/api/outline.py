"""Reduces a module to its outline: its syntax tree without the bodies of functions, which is all that facts need."""

import ast

from generator.sources.api.bindings import Function, docstring, statements

# The first binds a class's attributes, and the second serves a module's lazy names.
_BODIES_READ = ("__init__", "__getattr__")


def parse(source: bytes) -> ast.Module:
    """Return a module's outline. Source that does not parse raises what `ast.parse` raises."""
    tree = ast.parse(source, "<module>")
    _drop_bodies(tree.body, only_methods=b"__all__." in source)  # a function may add to that list
    return tree


def text(outline: ast.Module) -> bytes | None:
    """Return a text that comments, formatting and the bodies of functions do not change, or None if there is none."""
    try:
        return ast.dump(outline, annotate_fields=False).encode()
    except (RecursionError, ValueError):  # an expression is too deep to print, or a number too long
        return None


def _drop_bodies(body: list[ast.stmt], only_methods: bool) -> None:
    for node, *_ in statements(body):
        if isinstance(node, ast.ClassDef):
            _drop_bodies(node.body, only_methods=False)
        elif isinstance(node, Function) and not only_methods and node.name not in _BODIES_READ:
            del node.body[0 if docstring(node.body) is None else 1 :]
