"""Records the code that the program runs and the files that it reads to build its parser, and if it looks further."""

from __future__ import annotations

import contextlib
import functools
import inspect
import os
import sys
from collections.abc import Iterator
from types import CodeType
from typing import Any

from . import machine
from .calls import Calls

_OUTSIDE = {
    *("subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.spawn", "os.fork", "os.forkpty"),
    *("os.startfile", "socket.connect", "socket.sendto", "socket.sendmsg", "socket.getaddrinfo"),
}
_CHANGES = {
    *("os.remove", "os.rename", "os.mkdir", "os.rmdir", "os.truncate", "os.chmod", "os.chown", "os.utime"),
    *("os.link", "os.symlink", "shutil.rmtree", "sqlite3.connect"),
}
_PLUGIN_LOADERS = ("importlib_metadata", "pkg_resources", "pluggy", "stevedore", "click_plugins")
_STDLIB = os.path.dirname(os.__file__) + os.sep
_OURS = os.path.dirname(__file__) + os.sep
_DEVICES = [f"/dev/{name}/" for name in ("null", "tty", "pts", "fd", "stdin", "stdout", "stderr", "urandom", "random")]
_SCRATCH = (os.environ["HOME"] + os.sep, os.path.realpath(os.environ["HOME"]) + os.sep, *_DEVICES)


def has_effect(event: str, args: tuple[Any, ...]) -> bool:
    """Whether an audit event would change anything beyond the scratch HOME."""
    if event in ("os.remove", "os.rmdir") and args[1] != -1:  # a step of shutil.rmtree, which has its own event
        return False
    if event in _CHANGES or (event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR)):
        path = _absolute(args[0])
        if not path or args[0] == ":memory:" or (event == "os.mkdir" and os.path.isdir(path)):
            return False
        return not (machine.real_path(path) + os.sep).startswith(_SCRATCH)
    # Importing urllib3 binds port 0, to look for IPv6.
    return event in _OUTSIDE or event == "os.kill" or (event == "socket.bind" and args[1][1] != 0)


class Watch:
    def __init__(self, top: str) -> None:
        """`top` is the folder that holds the project's own code."""
        self.code: list[CodeType] = []
        """The modules that have run, apart from the standard library's."""
        self.opened: set[str] = set()
        self.plugin_hosts: set[str] = set()
        """The packages that have looked for entry points."""
        self._loaded: set[str] = set()
        self._importing: set[str] = set()
        self._measured: set[str] = set()
        self._scanned: set[str] = set()
        self._outside = False
        self._own = (top + os.sep, *_SCRATCH)
        self.calls = Calls()
        self._watch_stat()
        sys.addaudithook(self._audit)

    @contextlib.contextmanager
    def importing(self, path: str) -> Iterator[None]:
        """A module that is read only to be imported does not count as opened."""
        self._loaded.add(path := _absolute(path))
        self._importing.add(path)
        try:
            yield
        finally:
            self._importing.discard(path)

    def called(self) -> dict[str, set[str]]:
        """Returns the names of the functions that have run, for each module of the project whose text went unread."""
        files = {code.co_filename for code in self.code if self.calls.are_complete and self._is_own(code.co_filename)}
        names: dict[str, set[str]] = {file: set() for file in files if _absolute(file) not in self.opened}
        for code in self.calls.so_far():
            if code.co_filename in names:
                names[code.co_filename].add(code.co_name)
        return names

    def report(self) -> dict[str, Any]:
        called: dict[str, list[str]] = {}
        for file, names in self.called().items():
            called.setdefault(machine.unmoved(_absolute(file)), []).extend(names)
        # An entry of a scanned folder can tell its size, and raises no event.
        entries = {os.path.join(one, name) for one in self._scanned if os.path.isdir(one) for name in os.listdir(one)}
        measured = set(filter(os.path.isfile, filter(self._is_own, self._measured | entries)))
        opened, loaded = (
            {*filter(_counts, map(machine.unmoved, one))} for one in (self.opened | measured, self._loaded)
        )
        # Each path has the functions that were called in it, or None where all of the file counts.
        paths = {path: called.get(path) for path in loaded} | dict.fromkeys(opened)
        return {"paths": paths, "outside": self._outside}

    def _watch_stat(self) -> None:
        stat = os.stat

        def measuring(path: Any, **options: Any) -> os.stat_result:
            self._measured.add(_absolute(path))
            return stat(path, **options)

        # A partial, like a built-in function, does not become a method when a class holds it.
        os.stat = functools.partial(measuring)
        for supporting in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks):
            supporting.update([os.stat] if stat in supporting else [])

    def _is_own(self, path: str) -> bool:
        return path.startswith(self._own) and "-packages" not in path and not path.startswith(_OURS)

    def _audit(self, event: str, args: tuple[Any, ...]) -> None:
        if event == "open":
            if not args[2] & (os.O_WRONLY | os.O_TRUNC) and (path := _absolute(args[0])) not in self._importing:
                self.opened.add(path)
                if path.endswith(f"{os.sep}entry_points.txt"):
                    self.plugin_hosts.add(_calling_package())
        elif event == "exec":
            if (
                isinstance(code := args[0], CodeType)
                and code.co_filename[:1] != "<"
                and not is_stdlib(code.co_filename)
            ):
                self.code.append(code)
                self.calls.are_complete &= not (self.calls.are_paused and self._is_own(code.co_filename))
                self._loaded.add(_absolute(code.co_filename))
        elif event in ("os.listdir", "os.scandir"):
            self._loaded.add(folder := _absolute(args[0] or "."))
            self._scanned.update([folder] if event == "os.scandir" and self._is_own(folder + os.sep) else [])
        elif event == "object.__getattr__" and args[1] == "__code__":
            # Libraries look there only for a signature, while the project's own code may want anything.
            frame = inspect.currentframe()
            self.calls.are_complete &= not (frame and frame.f_back and self._is_own(frame.f_back.f_code.co_filename))
        elif event == "import" and args[1]:  # an extension module
            self._loaded.add(_absolute(args[1]))
        elif event == "sys.setprofile":
            self.calls.on_new_profiler()
        elif event in _OUTSIDE or (event == "sqlite3.connect" and args[0] != ":memory:"):
            self._outside = True


def _calling_package() -> str:
    """Returns the package whose code is running, looking past the standard library and the loaders of plugins."""
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        package = str(frame.f_globals.get("__name__")).partition(".")[0]
        path = frame.f_code.co_filename
        if not (is_stdlib(path) or path.startswith(("<", _OURS)) or package in _PLUGIN_LOADERS):
            return package
    return ""


def _absolute(path: Any) -> str:
    """Empty for a file descriptor."""
    return os.path.abspath(os.fsdecode(path)) if isinstance(path, (str, bytes, os.PathLike)) else ""


def is_stdlib(path: str) -> bool:
    return path.startswith(_STDLIB) and "-packages" not in path[len(_STDLIB) :]


def _counts(path: str) -> bool:
    """The interpreter stands for its library, and the process's own state is new on every run."""
    inside = path + os.sep
    passing = inside.startswith((*_SCRATCH, _OURS, "/proc/self/")) or "__pycache__" in path
    return bool(path) and not (passing or is_stdlib(inside))
