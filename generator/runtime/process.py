"""Runs a child with a time limit and an output cap, in a process group that ends with it."""

from __future__ import annotations

import contextlib
import errno
import os
import select
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence

# After a program exits, a filter in its group, as in `exec > >(tee log)`, may still be passing on its output.
FILTER_SECONDS = 0.25

_running: set[Child] = set()


def start_thread(function: Callable[[], object]) -> threading.Thread:
    """Return a started thread that never delays exit. Raises OSError when the system has no room for one."""
    thread = threading.Thread(target=function, daemon=True)
    try:
        thread.start()
    except (RuntimeError, MemoryError):
        raise OSError(errno.EAGAIN, "there is no room for another thread") from None
    return thread


class Child:
    """A started program. Where it, or a thread for it, cannot start, OSError is raised and no process is left."""

    def __init__(
        self,
        argv: Sequence[str],
        env: Mapping[str, str],
        cwd: str | None = None,
        fed: bool = False,
        stdin: int = subprocess.DEVNULL,
    ) -> None:
        """`stdin` is the descriptor for a program that is not `fed` through a pipe."""
        pipe = subprocess.PIPE
        stdin = pipe if fed else stdin
        self.process = subprocess.Popen(
            argv, bufsize=0, env=env, cwd=cwd, stdin=stdin, stdout=pipe, stderr=pipe, start_new_session=True
        )
        _running.add(self)
        # A wait with a timeout polls, and so notices the exit late. Joining a thread does not.
        self._waiter = self.start_thread(self.process.wait)

    def start_thread(self, function: Callable[[], object]) -> threading.Thread:
        """Return a started thread that the program cannot do without."""
        try:
            return start_thread(function)
        except OSError:
            self.end()
            with self.process:  # closes the pipes, and waits
                raise

    def wait(self, seconds: float | None) -> bool:
        """Return whether it exits in that time."""
        self._waiter.join(seconds)
        return self.process.returncode is not None

    def feed(self, chunks: Iterable[bytes]) -> None:
        """Write each chunk to its stdin as it comes, and then close that. A child need not read its input."""
        assert self.process.stdin
        with contextlib.suppress(OSError), self.process.stdin as pipe:
            for chunk in chunks:
                while chunk:
                    chunk = chunk[pipe.write(chunk) :]

    def end(self, grace: float = 0) -> None:
        """End its process group, after up to `grace` seconds to tidy up."""
        if self not in _running:
            return
        group = self.process.pid
        if sys.platform == "win32":
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(group)], capture_output=True)
        else:
            with contextlib.suppress(OSError):  # raised as soon as the group is empty
                os.killpg(group, signal.SIGTERM if grace else signal.SIGKILL)
                deadline = time.monotonic() + grace
                while time.monotonic() < deadline:
                    time.sleep(0.02)
                    os.killpg(group, 0)
                os.killpg(group, signal.SIGKILL)
        self.release()

    def release(self) -> None:
        """Let its process group run on."""
        _running.discard(self)

    def finish(self, timeout: float, cap: int, stdin: bytes = b"", end_on_flood: bool = False) -> Result:
        """Feed it, wait for it, end whatever is left of its group, and return what it did."""
        try:
            stdout, stderr = (Output(self, name, cap, end_on_flood) for name in ("stdout", "stderr"))
            if self.process.stdin:
                self.start_thread(lambda: self.feed([stdin]))
            if in_time := self.wait(timeout):
                stdout.reader.join(FILTER_SECONDS)
        finally:
            self.end()
        self.wait(0.25)
        stdout.settle()
        stderr.settle()
        return Result(self.process.returncode if in_time else None, stdout, stderr)


class Output:
    """Drains a child's "stdout" or "stderr" in a thread, and keeps its first `cap` bytes. `copy_to` gets them all."""

    def __init__(
        self,
        child: Child,
        stream: str,
        cap: int,
        end_on_flood: bool = False,
        copy_to: Callable[[bytes], None] | None = None,
    ) -> None:
        self.data = bytearray()
        self.size = 0
        self.cut = False
        self._pipe = getattr(child.process, stream)

        def drain() -> None:
            try:
                with self._pipe:
                    while chunk := self._pipe.read(65536):
                        if copy_to:
                            copy_to(chunk)
                        self.size += len(chunk)
                        self.data += chunk[: cap - len(self.data)]
                        self.cut = self.size > cap
                        if self.cut and end_on_flood:
                            child.end()
            except (MemoryError, OSError, ValueError):  # or the pipe was closed, because another thread could not start
                self.cut = True

        self.reader = child.start_thread(drain)

    def settle(self) -> None:
        """Wait for what was written. The pipe may never close, if a process that left the group holds it."""
        with contextlib.suppress(OSError, ValueError):  # the pipe has closed, or this is Windows
            for _ in range(40):
                self.reader.join(0.25)
                if not select.select([self._pipe], [], [], 0)[0]:  # on a busy machine, the reader may only be late
                    return

    @property
    def text(self) -> str:
        return self.data.decode("utf-8", "replace")


class Result:
    def __init__(self, code: int | None, stdout: Output, stderr: Output) -> None:
        self.code = code  # None after a timeout, negative after a signal
        self.stdout = stdout
        self.stderr = stderr


def groups() -> list[int]:
    """Return the process groups that have been neither ended nor released."""
    return [child.process.pid for child in list(_running)]


def end_all() -> None:
    for child in list(_running):
        child.end()
