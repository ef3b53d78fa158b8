"""Gives the facts of a package's modules, and keeps what one run has learnt about them for the next."""

import fnmatch
import re
from collections.abc import Callable, Sequence

from generator.config import ApiSource
from generator.sources.api import locate
from generator.sources.api.folders import File
from generator.sources.api.form import Facts
from generator.sources.api.modules import ModuleFile
from generator.sources.api.trace import Trace
from generator.sources.workspace import Workspace

# Running this share of the steps again next time costs less than storing all of them now.
_FEW_STEPS = 0.02
_FEW_FILES = 8  # these are not worth the import of what starts other processes


def _matcher(patterns: Sequence[str]) -> Callable[[str], object]:
    """A pattern also covers what is inside whatever it matches."""
    either = "|".join(fnmatch.translate(one + tail) for one in patterns for tail in ("", ".*"))
    return re.compile(either).match if either else lambda name: None


class Package:
    def __init__(self, source: ApiSource, workspace: Workspace) -> None:
        self.name = source.name
        self._cache = workspace.cache
        self._roots, self.files = locate.find(source, workspace)
        self._folders = {name.rsplit(".", up)[0] for name in self.files for up in range(1, name.count(".") + 1)}
        self._key = str(workspace.real_root), source
        self._known_outlines: dict[str, str] = self._cache.load(["api outlines", self._key]) or {}
        self._opened: dict[str, list[ModuleFile]] = {}
        self._states: dict[str, str] = {}
        self.trace = Trace(self._cache.load(["api steps", self._key]) or {})
        self.state = self.trace.question("module", self._state)
        self.hides_module = _matcher(source.exclude)
        # `acme.*` would leave nothing, so it keeps what `acme` itself exports.
        self.hides_symbol = _matcher([pattern for pattern in source.exclude if pattern != f"{self.name}.*"])

    def save(self) -> None:
        outlines = {file.content: file.outline() for files in self._opened.values() for file in files}
        if outlines != self._known_outlines:
            self._cache.store(["api outlines", self._key], outlines)
        if self.trace.new_steps > len(self.trace.steps) * _FEW_STEPS:
            self._cache.store(["api steps", self._key], self.trace.steps)

    def layers(self, module: str) -> list[Facts] | None:
        """The facts of a module's stub and source; none for a folder without `__init__`; None if it is not there."""
        return [file.facts() for file in self._opened[module]] if self.state(module) else None

    def read(self, modules: Sequence[str]) -> None:
        """Read each of these modules that is new. One that does not parse is an error, even if nothing needs it."""
        new = [file for module in modules for file in self._open(module) if file.is_new]
        if len(new) > _FEW_FILES:
            from generator.sources.api import workers

            workers.read_ahead(new, self._cache)
        for file in new:
            file.outline()

    def _state(self, module: str) -> str:
        """Return a text that changes whenever a module's `layers` do. It is empty if there is no such module."""
        if module not in self._states:
            outlines = " ".join(file.outline() for file in self._open(module))
            self._states[module] = outlines or ("folder" if module in self._folders else "")
        return self._states[module]

    def _open(self, module: str) -> list[ModuleFile]:
        if module not in self._opened:
            files = self._files_of(module)
            self._opened[module] = [ModuleFile(module, file, self._cache, self._known_outlines) for file in files]
        return self._opened[module]

    def _files_of(self, module: str) -> list[File]:
        if f"{module}.".startswith(f"{self.name}."):
            return self.files.get(module, [])
        # A package beside ours may hold what ours exports.
        return next(filter(None, (root.own_files(module) for root in self._roots)), [])
