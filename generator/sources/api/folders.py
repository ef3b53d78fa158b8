"""Reads the folders from which a package may be imported. Its code is never run, so it needs no private checkout."""

import functools
import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from generator.core import globs
from generator.core.values import sha256
from generator.sources.workspace import Workspace
from generator.system import disk
from generator.system.files import read_bytes
from generator.system.tree import LINK

_PYTHON = "**/*.py*"
_OWN = ("/__init__.pyi", "/__init__.py", ".pyi", ".py")


class File(NamedTuple):
    path: str
    identity: Callable[[], str]
    """Gives a short text that changes with the content."""
    read: Callable[[], bytes]


class Folder:
    """A folder in the project holds the tree's files and those that the source `uses`. Any other is on the disk."""

    def __init__(self, path: Path, workspace: Workspace, in_project: bool) -> None:
        self._path, self._workspace, self._in_project = Path(os.path.normpath(path)), workspace, in_project
        self._tree = tree = workspace.tree
        self._prefix = f"{tree.relative(path)}/".removeprefix("./")
        uses = workspace.source.execution.uses
        self._is_used = globs.matcher(tree.relative(workspace.real_root / pattern) for pattern in uses)

    def own_files(self, module: str) -> list[File]:
        """Return a module's stub and source, or those of a package's `__init__`."""
        names = [module.replace(".", "/") + ending for ending in _OWN]
        for name in names:
            self._workspace.depend_on_file(self._path / name)
        return list(filter(None, map(self._file, names[:2]))) or list(filter(None, map(self._file, names[2:])))

    def files_under(self, package: str) -> dict[str, File]:
        """Return the Python files of a package, at any depth, by their sorted paths within it."""
        inner = package.replace(".", "/")
        self._workspace.depend_on_files(self._path / inner, _PYTHON)
        real = self._tree.resolve(self._prefix + inner)
        names = {path[len(real) + 1 :] for path in self._tree.under(real) if self._in_project}
        if not self._in_project or os.path.isabs(real) or self._workspace.source.execution.uses:
            names.update(disk.expand(self._path / inner, _PYTHON))
        python = (name for name in sorted(names) if name.endswith((".py", ".pyi")))
        return {name: file for name in python if (file := self._file(f"{inner}/{name}"))}

    def _file(self, name: str) -> File | None:
        tree, path, in_tree = self._tree, f"{self._path}/{name}", self._prefix + name
        real = tree.resolve(in_tree) if self._in_project and tree.modes.get(in_tree, LINK) == LINK else in_tree
        if not self._in_project or os.path.isabs(real) or self._is_used(in_tree) or self._is_used(real):
            read = functools.cache(lambda: read_bytes(Path(path)))
            return File(path, lambda: sha256(read()), read) if os.path.isfile(path) else None
        if real not in tree.modes or "/node_modules/" in f"/{real}":
            return None
        return File(path, functools.partial(tree.identity, real), functools.partial(tree.read, real))
