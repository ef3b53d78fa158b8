"""Counts a gate's blocks in a turn, so that the turn always ends. Some harnesses set no limit of their own."""

from __future__ import annotations

import contextlib
import os
import zlib

MAX_BLOCKS = 5


class Count:
    """One plugin's blocks are kept as the size of a file, beside those of the session's other plugins."""

    def __init__(self, state: str, plugin: str, *session: str) -> None:
        with contextlib.suppress(OSError):
            os.makedirs(state, exist_ok=True)
        if not os.access(state, os.W_OK):
            scratch = os.environ.get("TMPDIR") or os.environ.get("TEMP") or "/tmp"
            state = os.path.join(scratch, f"plugin-gen-hooks-{_file_name(os.path.expanduser('~'))}")
        self._folder, self._session = os.path.join(state, "blocks"), _file_name(*session)
        self._name = f"{self._session}-{_file_name(plugin)}"
        self.blocks = self._size(self._name)

    def add(self) -> bool:
        """Record one more block, and return whether that worked."""
        try:
            os.makedirs(self._folder, exist_ok=True)
            with open(os.path.join(self._folder, self._name), "ab") as file:
                file.write(b".")
        except OSError:
            return False
        return True

    def clear(self) -> None:
        self.blocks = 0
        with contextlib.suppress(OSError):
            os.unlink(os.path.join(self._folder, self._name))

    def others_block(self) -> bool:
        """Return whether another plugin's gate is keeping the turn going, and has not been overruled."""
        others = [name for name in os.listdir(self._folder) if name.startswith(self._session) and name != self._name]
        return any(0 < self._size(name) <= MAX_BLOCKS for name in others)

    def _size(self, name: str) -> int:
        try:
            return os.path.getsize(os.path.join(self._folder, name))
        except OSError:
            return 0


def _file_name(*words: str) -> str:
    # A checksum tells one user's few sessions apart, and loading hashlib would add a tenth to the dispatch.
    return f"{zlib.crc32(ascii(words).encode()):08x}"
