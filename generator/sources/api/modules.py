"""Gives each module's facts, from the last run where its content is the same."""

import fnmatch
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from generator.config import ApiSource
from generator.core.errors import InputError
from generator.core.values import sha256
from generator.sources.api import locate
from generator.sources.api.form import Facts
from generator.sources.workspace import Workspace
from generator.system.files import read_bytes

_FEW_FILES = 60_000  # bytes


def _matcher(patterns: Sequence[str]) -> Callable[[str], object]:
    """A pattern also covers what is inside whatever it matches."""
    either = "|".join(fnmatch.translate(one + tail) for one in patterns for tail in ("", ".*"))
    return re.compile(either).match if either else lambda name: None


class Package:
    def __init__(self, source: ApiSource, workspace: Workspace) -> None:
        self.name = source.name
        self._workspace = workspace
        self._roots, self.files = locate.find(source, workspace)
        self._folders = {name[:end] for name in self.files for end, letter in enumerate(name) if letter == "."}
        self._loaded: dict[str, list[Facts] | None] = {}
        self._key = ["api facts", str(workspace.real_root), source.name]
        self._earlier: dict[str, Any] = workspace.cache.load(self._key) or {}
        self._kept: dict[str, Any] = {}
        self._parsed = 0
        self.hides_module = _matcher(source.exclude)
        # `acme.*` would leave nothing, so it keeps what `acme` itself exports.
        self.hides_symbol = _matcher([pattern for pattern in source.exclude if pattern != f"{self.name}.*"])

    def save(self) -> None:
        # Visiting a few changed files again costs less than writing all of the facts.
        if self._parsed > _FEW_FILES or (self._parsed and not self._earlier):
            self._workspace.cache.store(self._key, self._kept)

    def layers(self, module: str) -> list[Facts] | None:
        """The facts of a module's stub and source; none for a folder without `__init__`; None if it is not there."""
        if module not in self._loaded:
            if f"{module}.".startswith(f"{self.name}."):
                paths, folder = self.files.get(module, []), module in self._folders
            else:  # a package beside ours, which may hold what ours exports
                paths = next(
                    filter(None, (locate.own_files(root, module, self._workspace) for root in self._roots)), []
                )
                folder = module in self._folders
            self._loaded[module] = [self._facts(module, path) for path in paths] if paths or folder else None
        return self._loaded[module]

    def _facts(self, module: str, path: str) -> Facts:
        is_package, is_stub = path.endswith(("/__init__.py", "/__init__.pyi")), path.endswith("i")
        key = f"{module} {is_package:d}{is_stub:d}"
        entry = self._earlier.get(key)
        source = read_bytes(Path(path))
        if not (entry and entry[0] == sha256(source)):
            entry = sha256(source), self._extract(module, source, path, is_package, is_stub)
        self._kept[key] = entry
        facts: Facts = entry[1]
        return facts

    def _extract(self, module: str, source: bytes, path: str, is_package: bool, is_stub: bool) -> Facts:
        from generator.sources.api import facts

        self._parsed += len(source)
        try:
            return facts.extract(module, source, is_package, is_stub)
        except SyntaxError as error:
            line = error.lineno or source.count(b"\n", 0, max(source.find(b"\0"), 0)) + 1
            cause = f"line {line}: {error.msg}; correct it, or run plugin-gen on a Python that knows this syntax"
        except ValueError as error:
            cause = f"{error}; correct it"
        except (RecursionError, MemoryError):
            cause = "an expression is nested too deeply to read; flatten it"
        raise InputError.at(self._workspace.real(path, only_python=True), cause)
