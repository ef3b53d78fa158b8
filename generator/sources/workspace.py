"""What a source may see while it is read, and the record of what it looked at."""

import contextlib
import functools
import os
import posixpath
import re
import threading
import time
from collections.abc import Collection, Sequence
from pathlib import Path

from generator.config import Plugin, Project, Source, label
from generator.core import globs
from generator.core.errors import InputError, Message
from generator.sources import dependencies, interpreter
from generator.sources.dependencies import Dependency, States
from generator.system import checkout, disk
from generator.system.cache import Cache
from generator.system.checkout import LEVELS_ABOVE, SETTINGS_FILE
from generator.system.files import read_bytes
from generator.system.tree import Tree


class Checkouts(contextlib.ExitStack):
    """The private checkouts of one tree. Sources that may see the same files share one, and it is updated once."""

    def __init__(self, project: Project, tree: Tree, cache: Cache, written: Collection[str] = ()) -> None:
        super().__init__()
        self.project, self.tree, self.cache = project, tree, cache
        self.states = States(tree, written)
        self._tops: dict[object, Path] = {}
        self._lock = threading.Lock()

    def top(self, uses: Sequence[str]) -> Path:
        """The repository's top in an up-to-date checkout."""
        import tempfile

        tree, root, key = self.tree, self.project.root, tuple(sorted(uses))
        with self._lock:
            if key not in self._tops:
                scratch = functools.partial(
                    tempfile.TemporaryDirectory, prefix="plugin-gen-", ignore_cleanup_errors=True
                )
                folder = self.cache.checkout_folder([str(root), key]) or Path(self.enter_context(scratch())).resolve()
                used = [tree.relative(root / path) for pattern in uses for path in disk.expand(root, pattern)]
                if any(path.startswith("../" * (LEVELS_ABOVE + 1)) for path in used):
                    limit = f"the limit of {LEVELS_ABOVE} folders above the repository"
                    raise InputError.at(self.project.file, f"uses: a path leads past {limit}; move it nearer")
                paths = [
                    path
                    for path in tree.paths
                    if not f"{tree.top}/{path}".startswith(f"{self.cache.folder}/")
                    and (path not in tree.absent or (tree.top / path).is_relative_to(root))
                ]
                checkout.update(folder, tree, paths, used, tree.relative(root))
                self._tops[key] = checkout.top_in(folder, tree)
        return self._tops[key]


class Workspace:
    """One source's view of the project. Relative paths start at the project's root."""

    def __init__(self, source: Source, plugin: Plugin, checkouts: Checkouts) -> None:
        self.source, self._checkouts = source, checkouts
        self.tree, self.cache = checkouts.tree, checkouts.cache
        self.config_file, self.real_root = checkouts.project.file, checkouts.project.root
        elsewhere = [top / self.tree.relative(self.real_root) for top in self.tree.real_tops[1:]]
        self.python = interpreter.find(checkouts.project, plugin, elsewhere)
        self.seen: dict[Dependency, str] = {}
        """Each dependency of the result, and how it stood."""
        self.called: dict[str, list[str]] = {}
        """The modules of which only some functions count, and the names of those."""
        self.cacheable = True
        """False once the result depends on something that cannot be watched."""
        self.notices: list[Message] = []
        self._start = time.time_ns()
        for pattern in source.execution.uses:
            self.depend(dependencies.on_disk(self.real_root, pattern))

    def message(self, text: str, key: str = "") -> Message:
        """A message about the source's table in the config, or about one key of it."""
        return Message(self.config_file, f"{label(self.source)}{key and '.' + key}: {text}")

    def top(self) -> Path:
        return self._checkouts.top(self.source.execution.uses)

    def base(self) -> Path:
        """The folder that holds the checkout, and that lasts as long."""
        return self.top().parents[LEVELS_ABOVE + 1]

    def root(self) -> Path:
        """The project's root in the private checkout."""
        return self.top() / self.tree.relative(self.real_root)

    def real(self, path: str | Path) -> Path:
        """The user's own copy of a file in the checkout. Any other path stays as it is."""
        inside = Path(os.path.normpath(path)).is_relative_to(self.base())
        return Path(os.path.normpath(self.tree.top / os.path.relpath(path, self.top()) if inside else path))

    def read(self, file: Path) -> bytes:
        """The content of a file that the config names."""
        self.depend_on_file(file)
        if (data := self.tree.get(self.tree.relative(file))) is not None:
            return data
        uses = self.source.execution.uses
        used = {
            os.path.normpath(self.real_root / path) for pattern in uses for path in disk.expand(self.real_root, pattern)
        }
        if file.is_file() and os.path.normpath(file) not in used:
            remedy = f"commit it, or name it in {label(self.source)}.uses"
            raise InputError.at(file, f"git does not hold this file, so a clone would lack it; {remedy}")
        return read_bytes(file)

    def depend(self, dependency: Dependency) -> None:
        self.seen[dependency] = self._checkouts.states[dependency]

    def depend_on_file(self, file: Path, called: Collection[str] | None = None) -> None:
        """The result depends on a file's content, or on its absence. `file` is the user's, not the copy.

        For a Python module that was only imported, `called` names the functions in it that ran.
        """
        path = self.tree.relative(file)
        is_installed = path.startswith("../") or "-packages/" in path or "node_modules/" in path
        dependency = Dependency("stamp", str(file)) if is_installed else Dependency("file", path)
        if called is None or is_installed:
            self.called.pop(path, None)
        elif path in self.called or dependency not in self.seen:
            self.called[path] = sorted({*called, *self.called.get(path, ())})
        self.depend(dependency)

    def depend_on_files(self, folder: Path, pattern: str) -> bool:
        """The result depends on the set of files that match, and on their content. Returns whether any matches."""
        in_tree = posixpath.normpath(f"{self.tree.relative(folder)}/{pattern}")
        for absent in self.tree.absent - self.tree.modes.keys():
            if f"{absent}/".startswith(f"{globs.fixed_part(in_tree)}/"):
                cause = f"{label(self.source)} reads this submodule, and it is not checked out"
                raise InputError.at(self.tree.top / absent, f"{cause}; run `git submodule update --init`")
        if not in_tree.startswith("../") and "-packages/" not in in_tree:
            self.depend(Dependency("files", in_tree))
            if self._checkouts.states.matching(in_tree):
                return True
        self.depend(dependencies.on_disk(folder, pattern))
        return bool(disk.expand(folder, pattern))

    def is_settled(self) -> bool:
        """Whether nothing on the disk changed while the source ran, when it may have seen either side of the edit."""
        now = States(self.tree, ())
        on_disk = (one for one in self.seen if one.kind in ("stamp", "stamps", "installed"))
        # A file that the source reports afterwards has no earlier stamp, so its time of change has to tell.
        recent = (one for one in self.seen if one.kind == "stamp" and disk.changed_since(one.path, self._start))
        return not any(recent) and all(now[dependency] == self.seen[dependency] for dependency in on_disk)

    def unseen(self) -> list[str]:
        """What is on the disk, but was kept from the source because git ignores it or because it holds secrets."""
        tree, matches = self.tree, globs.matcher(self.source.execution.uses)
        hidden = {*tree.ignored(), *filter(re.compile(SETTINGS_FILE).search, tree.paths)}
        paths = (Path(os.path.relpath(tree.top / path, self.real_root)).as_posix() for path in sorted(hidden))
        is_irrelevant = re.compile(r"(^|/)(__pycache__|node_modules|\.\w+_cache)$|\.(pyc|egg-info)$").search
        return [p for p in paths if not (matches(p) or is_irrelevant(p) or disk.is_environment(self.real_root / p))]
