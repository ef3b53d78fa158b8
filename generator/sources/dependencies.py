"""What a source's result depends on. A result is used again only while each of these is as it was."""

import posixpath
import re
from collections.abc import Callable, Collection
from typing import Literal, NamedTuple

from generator.core import globs
from generator.core.values import fingerprint
from generator.system import disk
from generator.system.tree import LINK, Tree

_OPENED_BY_PYTHON = (".py", ".pyi", ".md", ".rst")
_PROSE = r"(?i)^(docs?/.*|\.github/.*|[^/]*\.(md|mdx|rst|txt))$|(^|/)(README|LICEN[CS]E|CHANGELOG|NOTICE|AUTHORS)[^/]*$"


class Dependency(NamedTuple):
    kind: Literal["file", "files", "project", "stamp", "stamps", "installed"]
    """In the tree: one file, those that match a pattern, or all that Python code may look at unnoticed.

    On the disk: one file, those that match a pattern, or the packages in a folder.
    """
    path: str = ""
    """A path or a pattern. One in the tree is relative to its top."""


class States:
    """Says how each dependency stands in one tree. `written` holds the files that gen itself writes."""

    def __init__(self, tree: Tree, written: Collection[str]) -> None:
        self.tree, self._written = tree, written
        self._known: dict[Dependency, str] = {}

    def __getitem__(self, dependency: Dependency) -> str:
        if dependency not in self._known:
            self._known[dependency] = self._state(*dependency)
        return self._known[dependency]

    def matching(self, pattern: str) -> dict[str, str]:
        """Each matching file's name through any links, and its own."""
        matches = globs.matcher([pattern])
        return {name: real for name, real in self.tree.follow(globs.fixed_part(pattern)) if matches(name)}

    def covers(self, dependency: Dependency) -> Callable[[str], object]:
        """A test of whether a change to a path of the tree changes the dependency for certain."""
        if dependency.kind not in ("file", "files"):
            return lambda path: False
        return globs.matcher([dependency.path, self.tree.resolve(dependency.path)])

    def _state(self, kind: str, path: str) -> str:
        tree = self.tree
        if kind == "file":
            return self._file(tree.resolve(path))
        if kind == "files":
            return fingerprint([(name, self._file(real)) for name, real in self.matching(path).items()])
        if kind == "project":
            # Python reports each file that it opens, but not a look at a name, a mode, a size or a link, nor what a
            # compiled library reads. So all names count, and all content but that of the text which only Python reads.
            names = (name for name in tree.paths if name not in self._written and "node_modules/" not in name)
            return fingerprint(
                [(name, tree.modes[name] if self._is_text(name) else self._file(name)) for name in names]
            )
        if kind == "stamp":
            return disk.stamp(path)
        if kind == "stamps":
            folder, _, pattern = path.partition("\0")
            return fingerprint([(name, disk.stamp(f"{folder}/{name}")) for name in disk.expand(folder, pattern)])
        return fingerprint(disk.installed(path))

    def _is_text(self, path: str) -> bool:
        return path.endswith(_OPENED_BY_PYTHON) and self.tree.modes[path] != LINK

    def _file(self, path: str) -> str:
        return f"{self.tree.modes[path]} {self.tree.identity(path)}" if path in self.tree.modes else ""


def on_disk(folder: object, pattern: str) -> Dependency:
    """The files on the disk that match a pattern. The folder's own name is no pattern, whatever it holds."""
    return Dependency("stamps", f"{folder}\0{posixpath.normpath(pattern)}")


def is_prose(path: str) -> bool:
    """Whether a file is only documentation. Text among the code may be built into the program."""
    return re.search(_PROSE, path) is not None
