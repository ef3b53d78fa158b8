"""Keeps compiled modules between runs, because the private checkout has no __pycache__.

Python's own cache would not do: it misses an edit that keeps a file's size within one second, and a program that lists
its own folders would see it.
"""

from __future__ import annotations

import contextlib
import marshal
from importlib.machinery import SourceFileLoader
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
        base: Any = SourceFileLoader
        compile_source = base.source_to_code

        def compiling(loader: Any, source: Any, path: Any, *args: Any, **settings: Any) -> Any:
            if settings or not (isinstance(source, bytes) and isinstance(path, str)):
                return compile_source(loader, source, path, *args, **settings)
            key = source_hash(source)
            self._used[key] = self._stored.get(key) or marshal.dumps(compile_source(loader, source, path, *args))
            # New code is loaded back too, since that may reorder a set, and the first run must equal the later ones.
            return _from_file(marshal.loads(self._used[key]), path)

        base.source_to_code = compiling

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
