"""Records the code and the files that the program loads while it builds its parser, and whether it looks further."""

from __future__ import annotations

import os
import sys
from importlib.machinery import SourceFileLoader
from types import CodeType
from typing import Any

from . import machine

_OUTSIDE = {
    *("subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.spawn", "os.fork", "os.forkpty"),
    *("os.startfile", "socket.connect", "socket.sendto", "socket.sendmsg", "socket.getaddrinfo"),
}
_CHANGES = {
    *("os.remove", "os.rename", "os.mkdir", "os.rmdir", "os.truncate", "os.chmod", "os.chown", "os.utime"),
    *("os.link", "os.symlink", "shutil.rmtree", "sqlite3.connect"),
}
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
    def __init__(self) -> None:
        self.code: list[CodeType] = []
        """The modules that were imported, apart from the standard library's."""
        self.opened: set[str] = set()
        self._loaded: set[str] = set()
        self._outside = False
        sys.addaudithook(self._audit)
        get_code = SourceFileLoader.get_code

        def recording(loader: SourceFileLoader, name: str) -> CodeType | None:
            code = get_code(loader, name)
            if code and not _is_stdlib(loader.path):
                self.code.append(code)
                self._loaded.add(_absolute(loader.path))
            return code

        SourceFileLoader.get_code = recording  # type: ignore[method-assign, assignment]

    def report(self) -> dict[str, Any]:
        return {"paths": sorted(filter(_counts, self.opened | self._loaded)), "outside": self._outside}

    def _audit(self, event: str, args: tuple[Any, ...]) -> None:
        if event == "open" and not args[2] & (os.O_WRONLY | os.O_TRUNC):
            self.opened.add(_absolute(args[0]))
        elif event in ("os.listdir", "os.scandir"):
            self._loaded.add(_absolute(args[0] or "."))
        elif event == "import" and args[1]:  # an extension module
            self._loaded.add(_absolute(args[1]))
        elif event in _OUTSIDE or (event == "sqlite3.connect" and args[0] != ":memory:"):
            self._outside = True


def _absolute(path: Any) -> str:
    """Empty for a file descriptor."""
    return os.path.abspath(os.fsdecode(path)) if isinstance(path, (str, bytes, os.PathLike)) else ""


def _is_stdlib(path: str) -> bool:
    return path.startswith(_STDLIB) and "-packages" not in path[len(_STDLIB) :]


def _counts(path: str) -> bool:
    """The interpreter stands for its library, and the process's own state is new on every run."""
    inside = path + os.sep
    passing = inside.startswith((*_SCRATCH, _OURS, "/proc/self/")) or "__pycache__" in path
    return bool(path) and not (passing or _is_stdlib(inside))
