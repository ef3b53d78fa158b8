"""Tells whether an edit to a Python file lies wholly in functions that a source never called, as most edits do."""

import contextlib
import itertools
import os
import sys
import warnings
from collections.abc import Callable, Collection
from pathlib import Path
from types import CodeType

from generator.core.values import fingerprint
from generator.runtime.process import Child
from generator.sources.parser_reader import reach
from generator.sources.workspace import Workspace

_COMPILE_SECONDS = 30


def is_same(workspace: Workspace, path: str, state: str, called: Collection[str]) -> bool:
    """Whether a file has the mode and the outline that it had in an earlier `state`."""
    tree, real = workspace.tree, workspace.tree.resolve(path)
    mode, _, earlier = state.partition(" ")

    def outline(identity: str, read: Callable[[], bytes | None]) -> object:
        return workspace.cache.remember(["outline", identity, called], lambda: _of_source(read(), called))

    if tree.modes.get(real) != mode:
        return False
    old = outline(earlier, lambda: tree.repo.blob(earlier) if tree.repo else None)
    new = outline(tree.identity(real), lambda: tree.read(real))
    return old is not None and old == new and _suits(workspace.python, tree.read(real))


def _suits(python: Path, source: bytes) -> bool:
    """Whether the project's Python, which may be older than ours, can compile the source."""
    if python.resolve() == Path(sys.executable).resolve():
        return True
    argv = [str(python), "-I", "-S", "-c", "import sys; compile(sys.stdin.buffer.read(), '', 'exec')"]
    with contextlib.suppress(OSError):
        return Child(argv, os.environ, fed=True).finish(_COMPILE_SECONDS, 0, source).code == 0
    return False


def _of_source(source: bytes | None, called: Collection[str]) -> str | None:
    """Returns the hash of a module's outline, or None if it cannot be compiled here."""
    with contextlib.suppress(SyntaxError, ValueError, RecursionError), warnings.catch_warnings(action="ignore"):
        if source is not None:
            return fingerprint(_outline(compile(source, "", "exec", dont_inherit=True, optimize=0), called))
    return None


def _outline(value: object, called: Collection[str]) -> object:
    """Returns code without its line numbers, and of each function that was not called only what shows from outside."""
    if isinstance(value, frozenset):
        return sorted(map(ascii, value))
    if not isinstance(value, CodeType):
        return ascii(value)
    code = value
    starred = code.co_flags & 0b1100  # the flags of *args and **kwargs
    parameters = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount + starred.bit_count()]
    head = [code.co_name, code.co_flags, code.co_posonlyargcount, code.co_argcount, parameters, reach.docstring(code)]
    if not reach.is_reached(code, called):
        return head
    body: list[object]
    if "__firstlineno__" in code.co_names:  # from Python 3.13 on, a class stores the number of its first line
        import dis

        steps = itertools.pairwise(dis.get_instructions(code))
        body = [(one.opname, _outline(one.argval, called)) for one, after in steps if after.argval != "__firstlineno__"]
    else:
        body = [code.co_code.hex(), *(_outline(constant, called) for constant in code.co_consts)]
    return [
        *head,
        code.co_names,
        code.co_varnames,
        code.co_cellvars,
        code.co_freevars,
        code.co_exceptiontable.hex(),
        body,
    ]
