"""Keeps compiled modules between runs, because the private checkout has no __pycache__.

Python's own cache would not do: it misses an edit that keeps a file's size within one second, and a program that lists
its own folders would see it.
"""

from __future__ import annotations

import contextlib
import marshal
from collections.abc import Callable
from importlib.util import source_hash
from types import CodeType
from typing import Any


class Bytecode:
    def __init__(self, file: str, stamp: str) -> None:
        """What was stored under another `stamp`, or by another version of Python, is not used."""
        self._file, self._stamp = file, stamp.encode()
        self._stored: dict[bytes, bytes] = {}
        self._used: dict[bytes, bytes] = {}
        with contextlib.suppress(OSError), open(file, "rb") as stored:
            checksum, body = stored.read(8), stored.read()
            if checksum == source_hash(self._stamp + body):  # the hash is keyed by Python's bytecode version
                self._stored = marshal.loads(body)

    def code(self, source: bytes, path: str, rewrite: Callable[[bytes, str], Any] | None = None) -> CodeType:
        """Returns a module's code. `rewrite` gives the syntax tree to compile in place of its source."""
        key = source_hash(source) + bytes([bool(rewrite)])
        self._used[key] = self._stored.get(key) or marshal.dumps(
            compile(rewrite(source, path) if rewrite else source, path, "exec", dont_inherit=True)
        )
        # New code is loaded back too, since that may reorder a set, and the first run must equal the later ones.
        return _from_file(marshal.loads(self._used[key]), path)

    def save(self) -> None:
        if self._used.keys() - self._stored.keys():
            body = marshal.dumps(self._used)
            # Two runs may write at once: the checksum turns a torn file into a miss.
            with contextlib.suppress(OSError), open(self._file, "wb") as stored:
                stored.write(source_hash(self._stamp + body) + body)


def _from_file(code: CodeType, path: str) -> CodeType:
    """The same text may have been compiled under another name."""
    if code.co_filename == path:
        return code
    constants = tuple(_from_file(one, path) if isinstance(one, CodeType) else one for one in code.co_consts)
    return code.replace(co_filename=path, co_consts=constants)
