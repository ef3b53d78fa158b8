"""Moves the clock that a program sees, so that a default which depends on the date comes out differently."""

from __future__ import annotations

import ast
import builtins
import datetime
import re
import time

# Every part of the date and of the time of day moves.
_LATER = datetime.timedelta(days=400, hours=3, minutes=17, seconds=29)
_HOOK = "__plugin_gen_later__"


def postpone() -> None:
    now, strftime = time.time, time.strftime
    time.time = lambda: now() + _LATER.total_seconds()
    time.strftime = lambda form, moment=None: strftime(form, moment or time.localtime())
    for name in ("localtime", "gmtime", "ctime"):
        real = getattr(time, name)
        setattr(time, name, lambda at=None, real=real: real(time.time() if at is None else at))
    setattr(builtins, _HOOK, lambda value: value + _LATER if isinstance(value, datetime.date) else value)


def is_read(source: bytes) -> bool:
    """Returns whether a module may ask datetime for the time."""
    return re.search(rb"\.(now|utcnow|today)\(", source) is not None


def postponed(source: bytes, path: str) -> ast.AST:
    """Returns a module whose calls for the time give a later one.

    datetime reads the clock in C, and a subclass in its place would break extension modules and tests of type.
    """
    tree: ast.AST = _Postponer().visit(ast.parse(source, path))
    return ast.fix_missing_locations(tree)


class _Postponer(ast.NodeTransformer):
    def visit_Call(self, node: ast.Call) -> ast.Call:
        self.generic_visit(node)
        is_clock = isinstance(node.func, ast.Attribute) and node.func.attr in ("now", "utcnow", "today")
        return ast.copy_location(ast.Call(ast.Name(_HOOK, ast.Load()), [node], []), node) if is_clock else node
