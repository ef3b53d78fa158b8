"""Moves the clock that a program sees, so that a default which depends on the date comes out differently."""

from __future__ import annotations

import ast
import builtins
import datetime
import re
import time
from importlib.machinery import SourceFileLoader
from typing import Any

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
    # datetime reads the clock in C, and a subclass in its place would break extension modules and tests of type.
    # So the calls are wrapped instead, as the modules that make them are imported.
    setattr(builtins, _HOOK, lambda value: value + _LATER if isinstance(value, datetime.date) else value)
    base: Any = SourceFileLoader
    get_code, source_to_code = base.get_code, base.source_to_code

    def compiling(loader: Any, source: Any, path: str, *args: Any, **settings: Any) -> Any:
        if _reads_clock(source):
            source = ast.fix_missing_locations(_Postponer().visit(ast.parse(source, path)))
        return source_to_code(loader, source, path, *args, **settings)

    def getting(loader: Any, name: str) -> Any:
        """Such a module must neither come from a .pyc nor leave one behind."""
        source = loader.get_data(loader.path)
        return loader.source_to_code(source, loader.path) if _reads_clock(source) else get_code(loader, name)

    base.get_code, base.source_to_code = getting, compiling


def _reads_clock(source: object) -> bool:
    return isinstance(source, bytes) and bool(re.search(rb"\.(now|utcnow|today)\(", source))


class _Postponer(ast.NodeTransformer):
    def visit_Call(self, node: ast.Call) -> ast.Call:
        self.generic_visit(node)
        is_clock = isinstance(node.func, ast.Attribute) and node.func.attr in ("now", "utcnow", "today")
        return ast.copy_location(ast.Call(ast.Name(_HOOK, ast.Load()), [node], []), node) if is_clock else node
