"""Gives one file's facts. It is parsed only if its content is new, and they are extracted only if its outline is."""

import ast
import threading
import warnings
from collections.abc import Mapping
from pathlib import Path

from generator.core.documents import MAX_BYTES
from generator.core.errors import InputError
from generator.core.values import sha256
from generator.sources.api import outline
from generator.sources.api.folders import File
from generator.sources.api.form import Facts
from generator.system.cache import Cache

# Sources are read side by side, and `catch_warnings` restores the filters only if its uses do not overlap.
_WARNING_FILTERS = threading.Lock()


class ModuleFile:
    """A module's source or its stub. One that cannot be read is an error at once, whether or not it is needed."""

    def __init__(self, module: str, file: File, cache: Cache, known: Mapping[str, str]) -> None:
        """`known` has the `outline` of files that an earlier run read, by their `content`."""
        self._module, self._file, self._cache = module, file, cache
        self._is_package = file.path.endswith(("/__init__.py", "/__init__.pyi"))
        self._is_stub = file.path.endswith("i")
        self._facts: Facts | None = None
        self.content = self._digest(file.identity().encode())
        self.outline = known.get(self.content, "")
        """A hash of all that the facts depend on."""
        if not self.outline:
            self.outline, self._facts = self._read()

    @property
    def facts(self) -> Facts:
        self._facts = self._facts or self._cache.load(["api facts", self.outline]) or self._read()[1]
        return self._facts

    def _digest(self, data: bytes) -> str:
        return sha256(f"{self._module} {self._is_package} {self._is_stub} ".encode() + data)[7:31]

    def _read(self) -> tuple[str, Facts]:
        """Return the hash of the outline, and the facts."""
        source = self._file.read()
        if len(source) > MAX_BYTES:
            raise InputError.at(Path(self._file.path), f"larger than the limit of {MAX_BYTES >> 20} MiB; split it")
        try:
            with _WARNING_FILTERS, warnings.catch_warnings():
                # A warning about the project's code, such as an invalid escape, is not ours to give.
                warnings.filterwarnings("ignore", module="<module>")
                tree = outline.parse(source)
                text = outline.text(tree) if self._cache.enabled else None
                digest = self._digest(text) if text else self.content
                return digest, self._cache.remember(["api facts", digest], lambda: self._extract(tree))
        except SyntaxError as error:
            line = error.lineno or source.count(b"\n", 0, max(source.find(b"\0"), 0)) + 1
            cause = f"line {line}: {error.msg}; correct it, or run plugin-gen on a Python that knows this syntax"
        except ValueError as error:
            cause = f"{error}; correct it"
        except (RecursionError, MemoryError):
            cause = "an expression is nested too deeply to read; flatten it"
        raise InputError.at(Path(self._file.path), cause)

    def _extract(self, tree: ast.Module) -> Facts:
        from generator.sources.api import facts

        return facts.extract(self._module, tree, self._is_package, self._is_stub)
