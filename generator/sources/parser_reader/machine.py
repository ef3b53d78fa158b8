"""Poses as one of two machines. What a parser says on one and not on the other depends on the machine.

A correct program must work on both, so whatever it can hold against the system stays true: the user's id is the real
one, the user's name can be looked up, and the host's name resolves.
"""

from __future__ import annotations

import contextlib
import os
import random
import socket
import sys
from typing import Any

from . import clock

real_path = os.path.realpath

_NAME = "elsewhere"
_HOST = "127.0.0.1"
_ROOT = os.getcwd()
_LINK = os.path.join(real_path(os.environ.get("HOME", "")), _NAME)
asked_ids: set[str] = set()
"""The digits of each Id that the program was given."""
copied_ids: set[int | str] = set()
"""What str() and int() have made of an Id, since those copies have lost its class."""


class Id(int):
    """The true id of the user or the group, or a number computed from it. Its class shows where it came from."""

    def __repr__(self) -> str:
        copied_ids.add(digits := f"{self:d}")
        return digits

    def __int__(self) -> int:
        copied_ids.add(number := super().__int__())
        return number


def pretend(other: bool) -> None:
    random.seed(other)
    processors = 61 if other else 2
    os.cpu_count = lambda: processors
    for name, value in (("process_cpu_count", processors), ("sched_getaffinity", set(range(processors)))):
        if hasattr(os, name):
            setattr(os, name, lambda *_, value=value: value)
    user = _NAME if other else os.environ.get("USER", "somebody")
    os.environ.update(USER=user, LOGNAME=user, USERNAME=user)
    os.getlogin = lambda: user
    if sys.platform != "win32":
        _name_account(user)
        _mark_ids()
    if other:
        del os.environ["NO_COLOR"]
        os.environ.update(FORCE_COLOR="1", COLUMNS="97", LINES="41", TERM="xterm", PYTHONHASHSEED="7")
        socket.gethostname = lambda: _HOST
        if sys.platform != "win32":
            system = os.uname()
            os.uname = lambda: os.uname_result((system.sysname, _HOST, "99.9.9", _NAME, system.machine))
        _move()
        clock.postpone()


def _name_account(user: str) -> None:
    """Gives the real account the name that the environment has for it."""
    import pwd

    uid, gid = Id(os.getuid()), Id(os.getgid())
    account = pwd.struct_passwd((user, "x", uid, gid, user, os.environ["HOME"], "/bin/sh"))
    by_id, by_name = pwd.getpwuid, pwd.getpwnam
    pwd.getpwuid = lambda number: account if number == uid else by_id(number)
    pwd.getpwnam = lambda name: account if name == user else by_name(name)


def _mark_ids() -> None:
    def marking(function: Any) -> Any:
        def marked(*args: Any) -> Any:
            if not isinstance(number := function(*args), int):
                return number
            asked_ids.add(f"{number:d}")
            return Id(number)

        return marked

    for name in ("getuid", "geteuid", "getgid", "getegid"):
        setattr(os, name, marking(getattr(os, name)))
    for name in ("__add__", "__radd__", "__sub__", "__mul__", "__rmul__", "__mod__"):  # as in `8000 + uid % 100`
        setattr(Id, name, marking(getattr(int, name)))


def unmoved(path: str) -> str:
    """Returns the true path of a file that the program knows by its folder's other name."""
    return _rebased(path, _LINK, _ROOT)


def _move() -> None:
    """Gives the project's folder another name and place."""
    getcwd = os.getcwd

    def moved(path: Any) -> Any:
        return _rebased(path, _ROOT, _LINK) if isinstance(path, str) and not path.startswith(_LINK) else path

    with contextlib.suppress(OSError):  # Windows allows links to few users
        os.symlink(_ROOT, _LINK)
        os.stat(_LINK)  # Wine reports success without making one
        os.getcwd = lambda: moved(getcwd())
        os.path.realpath = lambda *args, **kwargs: moved(real_path(*args, **kwargs))
        sys.path[:] = [path if "-packages" in path else moved(path) for path in sys.path]


def _rebased(path: str, old: str, new: str) -> str:
    return new + path[len(old) :] if (path + os.sep).startswith(old + os.sep) else path
