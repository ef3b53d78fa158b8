"""Ends the process groups of running calls if the server is killed outright."""

from __future__ import annotations

import contextlib
import subprocess
import threading

from . import process

GRACE = 0.5
# Each line on stdin replaces the list of groups. The pipe closes when the server dies, however it dies.
_SCRIPT = f"while read -r line; do all=$line; done; kill -s TERM -- $all && sleep {GRACE} && kill -s KILL -- $all"


class Warden:
    """A shell in a session of its own, because a harness may kill the server's whole group."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._shell = None
        null = subprocess.DEVNULL
        with contextlib.suppress(OSError):  # on Windows, or with no room for a process, the server does without
            self._shell = subprocess.Popen(
                ["/bin/sh", "-c", _SCRIPT], stdin=subprocess.PIPE, stdout=null, stderr=null, start_new_session=True
            )

    def update(self) -> None:
        """Tell the shell which groups are running now."""
        if self._shell and self._shell.stdin:
            with self._lock, contextlib.suppress(OSError):
                self._shell.stdin.write(" ".join(f"-{group}" for group in process.groups()).encode() + b"\n")
                self._shell.stdin.flush()
