"""Remembers a result for as long as everything it was made from is unchanged."""

import contextlib
import json
import os
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from stat import S_ISREG
from typing import Any, Generic, NamedTuple, TypeVar

from generator.core.resources import PACKAGE, SPEC, TEMPLATES
from generator.core.values import fingerprint, sha256
from generator.system import globs

T = TypeVar("T")

MAX_BYTES = 256 * 2**20
MAX_ENTRIES = 2000
# Beyond this a file is a program: its inode and change time, which cannot be set back, stand for its content.
_HASHED_UP_TO = 2**21


class Kept(NamedTuple, Generic[T]):
    digest: str
    """Stands for the value in another key, so that a large one need not be decoded."""
    value: Callable[[], T]


class Cache:
    """One run's view of the cache. Values are JSON; whatever goes wrong with an entry is a miss."""

    def __init__(self, enabled: bool = True) -> None:
        self.enabled = enabled
        shared = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or os.path.expanduser("~/.cache")
        self._folder = Path(os.environ.get("PLUGIN_GEN_CACHE_DIR") or Path(shared, "plugin-gen"))
        self._installation = _installation() if enabled else ""
        # A file's clock may be a tick behind ours.
        self._start = time.time_ns() - 12_000_000
        self._digests: dict[str, str] = {}
        self._matches: dict[str, globs.Matches] = {}

    def remember(self, key: object, root: Path, compute: "Callable[[Trace], T]") -> Kept[T]:
        """The stored value if its trace still holds, else `compute`'s. Paths under `root` are stored relative to it."""
        trace = Trace(self, root)
        recorded, _, body = self._read(key).partition(b"\n")
        if body and trace.holds(json.loads(recorded)):
            return Kept(sha256(body), lambda: json.loads(body))
        value = compute(trace)
        body = _encoded(value) if self.enabled else b""
        if self.enabled and trace.settled():
            self._write(key, _encoded(list(trace.seen.values())) + b"\n" + body)
        return Kept(sha256(body), lambda: value)

    def derived(self, key: object, compute: Callable[[], T]) -> T:
        """The same, for a value that depends on its key alone."""
        return self.remember(key, PACKAGE, lambda _: compute()).value()

    def load(self, key: object) -> Any:
        return json.loads(self._read(key) or b"null")

    def store(self, key: object, value: object) -> None:
        if self.enabled:
            self._write(key, _encoded(value))

    def digest(self, path: str) -> str:
        """What stands for a file's content, or for its absence. Taken once in a run."""
        if path not in self._digests:
            try:
                stat = os.stat(path)
                if not S_ISREG(stat.st_mode):
                    found = "not a file"
                elif stat.st_size > _HASHED_UP_TO and os.name == "posix":
                    found = f"{stat.st_ino} {stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"
                else:
                    with open(path, "rb", buffering=0) as file:
                        found = sha256(file.readall()) + ("x" if stat.st_mode & 0o100 else "")
            except (OSError, ValueError):
                found = "absent"
            self._digests[path] = found
        return self._digests[path]

    def matches(self, folder: str, pattern: str) -> globs.Matches:
        key = os.path.join(folder, pattern)
        if key not in self._matches:
            self._matches[key] = globs.expand(folder, pattern)
        return self._matches[key]

    def changed_in_this_run(self, path: str) -> bool:
        try:
            stat = os.stat(path)
        except (OSError, ValueError):
            return self._digests.get(path, "absent") != "absent"
        changed = max(stat.st_ctime_ns, 0 if os.name == "posix" else stat.st_mtime_ns)
        coarse = 0 if changed % 10**9 else 2 * 10**9  # some file systems count in seconds
        return changed + coarse >= self._start

    def _read(self, key: object) -> bytes:
        if self.enabled:
            with contextlib.suppress(OSError):
                checksum, _, body = self._entry(key).read_bytes().partition(b"\n")
                if checksum == sha256(body).encode():
                    return body
        return b""

    def _write(self, key: object, body: bytes) -> None:
        with contextlib.suppress(OSError):
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            # Two runs may write at once: the checksum turns a torn entry into a miss.
            self._entry(key).write_bytes(sha256(body).encode() + b"\n" + body)
            self._prune()

    def _entry(self, key: object) -> Path:
        return self._folder / (fingerprint([self._installation, key])[7:47] + ".entry")

    def _prune(self) -> None:
        found = [(e.stat(), e.path) for e in os.scandir(self._folder) if e.name.endswith(".entry")]
        total = 0
        for count, (stat, path) in enumerate(sorted(found, key=lambda entry: -entry[0].st_mtime_ns)):
            total += stat.st_size
            if total > MAX_BYTES or count >= MAX_ENTRIES:
                os.unlink(path)


class Trace:
    """What a result depends on. Declare each thing before reading it where that is possible, else straight after."""

    def __init__(self, cache: Cache, root: Path) -> None:
        self.cache = cache
        self.seen: dict[tuple[str, str, str], list[str]] = {}
        self._root = os.path.join(root, "")
        # The hook's copy is of the whole repository, so all in it is stored by a relative path.
        self._top = os.path.join(next((f for f in (root, *root.parents) if os.path.exists(f"{f}/.git")), root), "")
        self.complete = True

    def file(self, path: str | Path) -> None:
        """A file's content, or that it does not exist."""
        self._add("file", path)

    def listing(self, folder: str | Path, only: Iterable[str] = ()) -> None:
        """The names in a folder, or `only` those with these stems and endings, such as "click" and ".pth"."""
        self._add("listing", folder, "/".join(sorted(only)))

    def glob(self, folder: str | Path, pattern: str) -> list[str]:
        """The set of files that match, and their content. Returns them, sorted and relative to `folder`."""
        self._add("glob", folder, pattern)
        return self.cache.matches(self._absolute(folder), pattern).files

    def unknown(self) -> None:
        """The result depends on something that cannot be watched, so it is not kept."""
        self.complete = False

    def holds(self, recorded: list[list[str]]) -> bool:
        return all(self._state(kind, path, pattern) == state for kind, path, pattern, state in recorded)

    def settled(self) -> bool:
        """Whether nothing was edited during the run, when the result may have seen either side of the edit."""
        changed = self.cache.changed_in_this_run
        if not self.complete:
            return False
        for kind, relative, pattern, state in self.seen.values():
            path = self._absolute(relative)
            if kind == "file":
                moved = changed(path) and not os.path.isdir(path)
            elif kind == "listing":
                names = (_names(path, pattern) or ()) if changed(path) else ()
                moved = any(changed(f"{path}/{name}") for name in names) or self._state(kind, path, pattern) != state
            else:
                files, folders = self.cache.matches(path, pattern)
                moved = any(changed(f"{path}/{name}") for name in files)
                moved |= any(map(changed, folders)) and globs.expand(path, pattern).files != files
            if moved:
                return False
        return True

    def _absolute(self, path: str | Path) -> str:
        return os.path.normpath(os.path.join(self._root, path))

    def _add(self, kind: str, path: str | Path, pattern: str = "") -> None:
        stored = (self._absolute(path) + os.sep).removeprefix(self._root)
        key = kind, os.path.relpath(stored, self._root) if stored.startswith(self._top) else stored, pattern
        if self.cache.enabled and key not in self.seen:
            self.seen[key] = [*key, self._state(*key)]

    def _state(self, kind: str, relative: str, pattern: str) -> str:
        path = self._absolute(relative)
        if kind == "file":
            return self.cache.digest(path)
        if kind == "listing":
            return fingerprint(_names(path, pattern))
        names = self.cache.matches(path, pattern).files
        return fingerprint([names, [self.cache.digest(f"{path}/{name}") for name in names]])


def _encoded(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":"), check_circular=False).encode()


def _names(folder: str, only: str = "") -> list[str] | None:
    try:
        names = sorted(set(os.listdir(folder)) - globs.NEVER)
    except OSError:
        return None
    kept = set(only.split("/"))
    return [n for n in names if n.partition(".")[0] in kept or "." + n.rpartition(".")[2] in kept] if only else names


def _installation() -> str:
    """Our own code, data and libraries. A version number alone would miss an install from git."""
    own = [
        (name, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
        for folder in sorted({str(PACKAGE), str(SPEC), str(TEMPLATES)})
        for name in globs.expand(folder, "**").files
        for stat in [os.stat(f"{folder}/{name}")]
    ]
    return fingerprint([sys.version, own, [_names(path) for path in sys.path if path.endswith("-packages")]])
