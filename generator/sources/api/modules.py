"""Gives one file's facts. It is parsed only if its content is new, and they are extracted only if its outline is."""

import ast
import functools
import threading
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from generator.core.documents import MAX_BYTES
from generator.core.errors import InputError
from generator.core.values import sha256
from generator.sources.api import outline
from generator.sources.api.folders import File
from generator.sources.api.form import Facts
from generator.system.cache import Cache

# Sources are read side by side, and `catch_warnings` restores the filters only if its uses do not overlap.
_WARNING_FILTERS = threading.Lock()


class Read(NamedTuple):
    outline: str  # a hash of all that the facts depend on
    facts: Facts


class Source(NamedTuple):
    module: str
    path: str
    data: bytes

    def read(self, cache: Cache) -> Read:
        if len(self.data) > MAX_BYTES:
            raise InputError.at(Path(self.path), f"larger than the limit of {MAX_BYTES >> 20} MiB; split it")
        try:
            with _WARNING_FILTERS, warnings.catch_warnings():
                # A warning about the project's code, such as an invalid escape, is not ours to give.
                warnings.filterwarnings("ignore", module="<module>")
                tree = outline.parse(self.data)
                digest = _digest(self.module, self.path, (cache.enabled and outline.text(tree)) or self.data)
                return Read(digest, cache.remember(["api facts", digest], lambda: self._extract(tree)))
        except SyntaxError as error:
            line = error.lineno or self.data.count(b"\n", 0, max(self.data.find(b"\0"), 0)) + 1
            cause = f"line {line}: {error.msg}; correct it, or run plugin-gen on a Python that knows this syntax"
        except ValueError as error:
            cause = f"{error}; correct it"
        except (RecursionError, MemoryError):
            cause = "an expression is nested too deeply to read; flatten it"
        raise InputError.at(Path(self.path), cause)

    def _extract(self, tree: ast.Module) -> Facts:
        from generator.sources.api import facts

        return facts.extract(self.module, tree, *_role(self.path))


class ModuleFile:
    """A module's source or its stub."""

    def __init__(self, module: str, file: File, cache: Cache, known: Mapping[str, str]) -> None:
        """`known` has the outline's hash for each file that an earlier run read, by its `content`."""
        self._module, self._file, self._cache = module, file, cache
        self.content = _digest(module, file.path, file.identity().encode())
        self._outline = known.get(self.content, "")
        self._facts: Facts | None = None

    @property
    def is_new(self) -> bool:
        return not self._outline

    @functools.cached_property
    def source(self) -> Source:
        return Source(self._module, self._file.path, self._file.read())

    def adopt(self, read: Read) -> None:
        self._outline, self._facts = read

    def outline(self) -> str:
        if self.is_new:
            self.adopt(self.source.read(self._cache))
        return self._outline

    def facts(self) -> Facts:
        key = ["api facts", self.outline()]
        self._facts = self._facts or self._cache.load(key) or self.source.read(self._cache).facts
        return self._facts


def _role(path: str) -> tuple[bool, bool]:
    """Return whether a file is a package's `__init__`, and whether it is a stub."""
    return path.endswith(("/__init__.py", "/__init__.pyi")), path.endswith("i")


def _digest(module: str, path: str, data: bytes) -> str:
    return sha256(f"{module} {_role(path)} ".encode() + data)[7:31]
