"""Notes which functions the program calls."""

from __future__ import annotations

import contextlib
import cProfile
import sys
import threading
from collections.abc import Iterator
from types import CodeType, FrameType


class Calls:
    def __init__(self) -> None:
        self.are_complete = True
        """False once a function may have run, or been looked into, without our knowledge."""
        self._is_paused = False
        self._main_thread = threading.get_ident()
        self._in_other_threads: dict[int, CodeType] = {}
        # This profiler is several times cheaper than a function of ours, but may follow only its own thread.
        self._profiler = cProfile.Profile(builtins=False, subcalls=False)
        self._profiler.enable()
        threading.setprofile(self._note)

    @property
    def are_paused(self) -> bool:
        """Whether a call that is made here and now would go unnoted."""
        return self._is_paused and threading.get_ident() == self._main_thread

    def so_far(self) -> list[CodeType]:
        with self.paused():
            profiled = [entry.code for entry in self._profiler.getstats() if isinstance(entry.code, CodeType)]
        return profiled + list(self._in_other_threads.values())

    def on_new_profiler(self) -> None:
        """A profiler of the program's own takes the place of ours. A new thread starts with ours."""
        is_new_thread = threading.get_ident() != self._main_thread and not sys.getprofile()
        if not (self.are_paused or is_new_thread):
            self.are_complete = False

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        """The main thread's calls go unnoted in the block. Those that have not returned yet are noted now."""
        if self._is_paused or threading.get_ident() != self._main_thread:
            yield
            return
        self._is_paused = True
        self._profiler.disable()
        try:
            yield
        finally:
            if self.are_complete:
                self._profiler.enable()
                self._is_paused = False

    def _note(self, frame: FrameType, event: str, _: object) -> None:
        if event == "call":
            self._in_other_threads[id(frame.f_code)] = frame.f_code
