"""One state of a repository's files, as git stores them: the working tree, the index or a commit.

Everything that plugin-gen generates is read through a Tree. A file that git ignores is not in one, and a CRLF checkout
reads the same as any other.
"""

import bisect
import functools
import hashlib
import os
import posixpath
import stat
from collections.abc import Iterator
from pathlib import Path

from generator.core.errors import InputError
from generator.system import disk
from generator.system.git import Repo, open_repo

FILE, EXECUTABLE, LINK, SUBMODULE = "100644", "100755", "120000", "160000"
MAX_BYTES = 2**30
# An uncommitted file beyond this size is data or a program, and its time stamps stand for its content.
_HASHED_UP_TO = 2**21
_MAX_LINKS = 40
_HAS_EXECUTE_BITS = os.name != "nt"


class Tree:
    """Paths are relative to `top`, with forward slashes. A submodule's files count as its parent's."""

    def __init__(self, top: Path, repo: Repo | None) -> None:
        self.top, self.repo = top, repo
        self.modes: dict[str, str] = {}
        self.absent: set[str] = set()
        """Submodules and files that belong here, but are not checked out."""
        self.unmerged: set[str] = set()
        self._blobs: dict[str, str] = {}
        self._inner: dict[str, tuple[Tree, str]] = {}

    @functools.cached_property
    def paths(self) -> list[str]:
        return sorted(self.modes)

    @property
    def has_execute_bits(self) -> bool:
        """Whether `modes` has them. Without git, Windows only makes one up from the name's ending."""
        return _HAS_EXECUTE_BITS or self.repo is not None

    @property
    def real_tops(self) -> list[Path]:
        """The user's folders of these files. A linked worktree may share what was installed from the main one."""
        common = self.repo.common_dir.resolve() if self.repo else self.top
        return list(dict.fromkeys([self.top, *([common.parent] if common.name == ".git" else [])]))

    def under(self, folder: str) -> list[str]:
        """The files in a folder, at any depth. The top is "."."""
        return self.paths if folder == "." else self.starting_with(f"{folder}/")

    def starting_with(self, prefix: str) -> list[str]:
        return self.paths[
            bisect.bisect_left(self.paths, prefix) : bisect.bisect_left(self.paths, f"{prefix}\U0010ffff")
        ]

    def hidden_files(self, folder: str) -> Iterator[tuple[str, str]]:
        """The files in a folder's dot folders, where harnesses keep theirs: each name from there, and its path."""
        prefix = f"{folder}/".removeprefix("./")
        for hidden in {path[len(prefix) :].partition("/")[0] for path in self.starting_with(f"{prefix}.")}:
            yield from ((name[len(prefix) :], real) for name, real in self.follow(prefix + hidden))

    def is_in_submodule(self, folder: str) -> bool:
        paths = self.under(folder)
        return folder in self.absent or (bool(paths) and all(path in self._inner for path in paths))

    def relative(self, path: Path) -> str:
        return Path(os.path.relpath(path, self.top)).as_posix()

    def is_tracked(self, path: str) -> bool:
        return path in self._blobs or path in self._inner

    def identity(self, path: str) -> str:
        """A short text that changes whenever the file's content does."""
        tree, path = self._inner.get(path, (self, path))
        return tree._identity(path)

    def read(self, path: str) -> bytes:
        """The stored bytes of a file that is in `modes`. Those of a link are its target."""
        tree, path = self._inner.get(path, (self, path))
        return tree._read(path)

    def get(self, path: str) -> bytes | None:
        """The same through any links, or None where there is no such file."""
        real = self.resolve(path)
        return self.read(real) if real in self.modes else None

    def resolve(self, path: str) -> str:
        """The path with each link in it followed. It starts with "../" or "/" if it leaves the tree."""
        done, pending, followed = ".", path.split("/"), 0
        while pending:
            parent, done = done, posixpath.normpath(f"{done}/{pending.pop(0)}")
            if self.modes.get(done) == LINK and (followed := followed + 1) < _MAX_LINKS:
                if os.path.isabs(target := os.fsdecode(self.read(done))):
                    return target
                done, pending = parent, [*target.split("/"), *pending]
        return done

    def follow(self, path: str, above: tuple[str, ...] = ()) -> Iterator[tuple[str, str]]:
        """Each file at or under a path, as its name through any links and as its own. A loop of links is cut."""
        real = self.resolve(path)
        if self.modes.get(real, LINK) != LINK:
            yield path, real
        elif real not in above:
            for inner in self.under(real):
                name = f"{path}/{inner.removeprefix(f'{real}/')}".removeprefix("./")
                yield from self.follow(name, (*above, real)) if self.modes[inner] == LINK else [(name, inner)]

    def ignored(self) -> list[str]:
        """The files and folders on the disk that git's rules leave out."""
        return self.repo.ignored_files() if self.repo else list(disk.walk(self.top, ignored=True))

    def index_entries(self) -> Iterator[tuple[str, str, str]]:
        """The mode, blob and path of each file, as another repository's index should hold them."""
        for path, mode in self.modes.items():
            if self.repo and self.repo.head and path not in self._inner:
                yield mode, self._blobs.get(path) or "1" * len(self.repo.head), path

    def _identity(self, path: str) -> str:
        return self._blobs[path]

    def _read(self, path: str) -> bytes:
        data = self.repo.blob(self._blobs[path]) if self.repo else None
        if data is None:
            raise InputError.at(self.top / path, "git lacks its content; fetch it, or check the clone with `git fsck`")
        return data

    def _adopt(self, folder: str, inner: "Tree | None") -> None:
        """Take in a submodule."""
        self.modes.pop(folder, None)
        self.absent |= {f"{folder}/{path}" for path in inner.absent} if inner else {folder}
        if inner:
            self.modes |= {f"{folder}/{path}": mode for path, mode in inner.modes.items()}
            self._inner |= {f"{folder}/{path}": inner._inner.get(path, (inner, path)) for path in inner.modes}


def committed(repo: Repo, name: str) -> Tree:
    """The files of a commit, or of the tree that the index holds."""
    tree = Tree(repo.top, repo)
    for line in repo.committed_files(name):
        facts, _, path = line.partition("\t")
        tree.modes[path], _, tree._blobs[path] = facts.split()
        if tree.modes[path] == SUBMODULE:
            inner, commit = repo.inner(path), tree._blobs[path]
            tree._adopt(path, committed(inner, commit) if inner and inner.find_commit(commit) else None)
    return tree


def working(folder: Path, untracked: bool = True) -> Tree:
    """What git holds or would add, in the repository around a folder.

    Where there is none, or it ignores the whole folder, the tree is the folder's own files.
    """
    if repo := open_repo(folder):
        tree = _WorkingTree(repo.top, repo, untracked)
        if tree.under(tree.relative(folder)) or not untracked:
            return tree
    return _WorkingTree(folder, None, untracked)


class _WorkingTree(Tree):
    def __init__(self, top: Path, repo: Repo | None, untracked: bool) -> None:
        super().__init__(top, repo)
        self._pinned: set[str] = set()
        """Files whose edits git has been told to overlook, as people do to keep a secret in a tracked file."""
        self._identities: dict[str, str] = {}
        self._index_time = 0
        lines = repo.working_files(untracked) if repo else [f"? {path}" for path in disk.walk(top)]
        # A virtual environment is an installed dependency, even if nobody has told git to ignore it.
        environments = tuple(line.removesuffix("pyvenv.cfg") for line in lines if line.endswith("/pyvenv.cfg"))
        for line in lines:
            if line[0] == "?":
                if not line.startswith(environments):
                    self._look_at(line[2:].removesuffix("/"))
                continue
            facts, _, path = line.partition("\t")
            tag, self.modes[path], self._blobs[path], _ = facts.split()
            if tag == "M":
                self.unmerged.add(path)
            if tag in "CM":
                self._look_at(path)
            elif tag != "H":
                self._pinned.add(path)
        self.absent |= {path for path in self._pinned if not os.path.lexists(top / path)}
        for path in [path for path, mode in self.modes.items() if mode == SUBMODULE]:
            inner = repo.inner(path) if repo else None
            self._adopt(path, _WorkingTree(inner.top, inner, untracked) if inner else None)
        if repo and (repo.git_dir / "index").exists():
            self._index_time = (repo.git_dir / "index").stat().st_mtime_ns

    def _look_at(self, path: str) -> None:
        """Take the mode of a new or modified file from the disk, as `git add` would."""
        indexed = self.modes.pop(path, FILE)
        self._identities[path] = ""
        try:
            mode = os.lstat(f"{self.top}/{path}").st_mode
        except (FileNotFoundError, NotADirectoryError):
            return
        if stat.S_ISLNK(mode):
            self.modes[path] = LINK
        elif stat.S_ISREG(mode):
            on_disk = EXECUTABLE if mode & 0o100 else FILE
            self.modes[path] = indexed if on_disk != indexed and self._ignores_modes else on_disk
        elif (self.top / path / ".git").exists():
            self.modes[path] = SUBMODULE

    @functools.cached_property
    def _ignores_modes(self) -> bool:
        return self.repo is not None and self.repo.setting("core.fileMode", "--bool") == "false"

    def _identity(self, path: str) -> str:
        if path in self._pinned:
            return self._blobs[path]
        if not self._identities.get(path):
            status = os.lstat(f"{self.top}/{path}")
            # Git compares whole seconds, so it can miss an edit that keeps a file's size and modification time.
            if path not in self._identities and status.st_ctime_ns < self._index_time:
                identity = self._blobs[path]
            elif status.st_size > _HASHED_UP_TO:
                identity = disk.stamp(f"{self.top}/{path}")
            elif _has_id(data := self._on_disk(path), self._blobs.get(path, "")):
                identity = self._blobs[path]
            else:
                identity = self.repo.blob_id(path) if self.repo and self.modes[path] != LINK else _blob_id(data)
            self._identities[path] = identity
        return self._identities[path]

    def _read(self, path: str) -> bytes:
        identity = self._identity(path)
        if path in self._pinned:
            return super()._read(path)
        data, is_stamp = self._on_disk(path), " " in identity
        if _has_id(data, identity):  # git converts nothing in it, as with nearly every file
            return data
        if identity == self._blobs.get(path):
            return super()._read(path)
        if self.repo and self.modes[path] != LINK and not (is_stamp and _has_id(data, self.repo.blob_id(path))):
            data = self.repo.converted(path)
        if not (is_stamp or _has_id(data, identity)):
            raise InputError.at(self.top / path, "it was edited during this run, so nothing was written; run again")
        return data

    def _on_disk(self, path: str) -> bytes:
        file = f"{self.top}/{path}"
        if os.path.islink(file):
            return os.fsencode(os.readlink(file))
        if os.path.getsize(file) > MAX_BYTES:
            raise InputError.at(Path(file), f"larger than the limit of {MAX_BYTES >> 30} GiB; have git ignore it")
        with open(file, "rb", buffering=0) as handle:
            return handle.readall()


def _blob_id(data: bytes, algorithm: str = "sha1") -> str:
    return hashlib.new(algorithm, b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest()


def _has_id(data: bytes, blob: str | None) -> bool:
    return bool(blob) and _blob_id(data, "sha256" if len(blob or "") == 64 else "sha1") == blob
