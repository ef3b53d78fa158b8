"""Fits a program's output into a tool's result, and saves the whole of it where it does not fit."""

from __future__ import annotations

import contextlib
import glob
import json
import os
import re
import threading
from typing import IO, Any

from .strictjson import compact, too_deep, unique
from .verbs import Json

RESULT_BYTES = 16_000
"""A result is sent twice, and Claude Code refuses one over 25,000 tokens. Dense text has 1.3 bytes to a token."""
KEPT_BYTES = 256 * 2**10
"""How much of a stream's start, and of its end, is held in memory."""
SAVED_BYTES = 32 * 2**20
SAVED_FILES = 20
_SAVED_PREFIX = "plugin-gen-output-"
_NOTES_BYTES = 1000
"""The room that is left for the exit code, and for saying what was cut."""
# The sequences for colours and the cursor, for links and titles, and for character sets.
_ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][0-9A-Z])")


class Transcript:
    """One stream of a program. Its start and end are in memory, and the whole goes to a file once it is long."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.size = 0
        self._start, self._end = bytearray(), bytearray()
        self._file: IO[bytes] | None = None
        self._failure = ""
        self._is_closed = False
        self._lock = threading.Lock()

    def add(self, chunk: bytes) -> None:
        with self._lock:
            if self._is_closed:  # What a verb leaves running may print for ever.
                return
            room = KEPT_BYTES - len(self._start)
            if len(chunk) > room:
                self._save(chunk[: max(SAVED_BYTES - self.size, 0)])
            self._start += chunk[:room]
            self._end += chunk[room:]
            del self._end[:-KEPT_BYTES]
            self.size += len(chunk)

    def close(self) -> None:
        with self._lock, contextlib.suppress(OSError):
            self._is_closed = True
            if self._file:
                self._file.close()

    @property
    def has_gap(self) -> bool:
        return self.size > len(self._start) + len(self._end)

    def text(self) -> str:
        """Returns what is in memory, without a terminal's escape sequences."""
        data = self._start + (b"\n[...]\n" if self.has_gap else b"") + self._end
        return _ESCAPES.sub("", data.decode("utf-8", "replace"))

    def saved(self) -> str:
        """Saves the stream if that has not happened, and returns a sentence that says where it is."""
        if not self._file:
            self._save(b"")
            self.close()
        if not self._file or self._failure:
            return f"{self.name} had {self.size} bytes, and could not be saved: {self._failure}"
        part = f"the first {SAVED_BYTES >> 20} MiB are" if self.size > SAVED_BYTES else "all are"
        return f"{self.name} had {self.size} bytes; {part} in {self._file.name}"

    def _save(self, chunk: bytes) -> None:
        if self._failure:
            return
        try:
            if not self._file:
                self._file = _new_file()
                self._file.write(self._start)
            self._file.write(chunk)
            self._file.flush()
        except OSError as error:
            self._failure = error.strerror or str(error)


def fitted(stderr: Transcript, stdout: Transcript) -> Json:
    """Returns the result's keys for two closed streams. stderr is first, since a harness may show only the start."""
    texts = {stream.name: stream.text() for stream in (stderr, stdout)}
    values = {**texts, "stdout": texts["stdout"] if stdout.has_gap else _structured(texts["stdout"])}
    sizes = {name: _size(value) for name, value in values.items()}
    room, notes = RESULT_BYTES - _NOTES_BYTES, []
    for stream, other in ((stderr, stdout), (stdout, stderr)):
        # Each may have half, and whatever the other does not need.
        share = max(room // 2, room - sizes[other.name])
        if stream.has_gap or sizes[stream.name] > share:
            values[stream.name] = shortened(texts[stream.name], share)
            notes.append(stream.saved())
    return {**({"truncated": "; ".join(notes)} if notes else {}), **values}


def shortened(text: str, size: int) -> str:
    """Returns the text, or its start and its end, such that it takes at most `size` bytes as JSON."""
    result, kept = text, min(len(text), size) // 2
    while (actual := _size(result)) > size and kept:
        if result is not text:
            kept = min(kept - 1, kept * size // actual)
        start, end = text[:kept], text[len(text) - kept :]
        # Half a line could be taken for a whole one, so it goes, unless the lines are very long.
        start = start[: cut + 1] if (cut := start.rfind("\n")) > kept // 2 else start + "\n"
        end = end[cut + 1 :] if (cut := end.find("\n")) < kept // 2 else end
        result = f"{start}[... the middle is left out ...]\n{end}"
    return result


def _size(value: object) -> int:
    return len(compact(value).encode("utf-8", "replace"))


def _new_file() -> IO[bytes]:
    """Returns a temporary file that only this user can read, and removes the oldest that came before it."""
    import tempfile  # It is slow to import, and most calls do without it.

    earlier = []
    for path in glob.glob(os.path.join(glob.escape(tempfile.gettempdir()), f"{_SAVED_PREFIX}*.txt")):
        with contextlib.suppress(OSError):  # Another server may be removing them too.
            status = os.lstat(path)
            if os.name == "nt" or status.st_uid == os.getuid():
                earlier.append((status.st_mtime_ns, path))
    for _, path in sorted(earlier, reverse=True)[SAVED_FILES - 1 :]:
        with contextlib.suppress(OSError):
            os.remove(path)
    return tempfile.NamedTemporaryFile(prefix=_SAVED_PREFIX, suffix=".txt", delete=False)


def _structured(text: str) -> Any:
    """Returns a JSON object or array as a value if a client can read that without loss, and otherwise the text."""

    def exact(digits: str) -> int:
        if abs(number := int(digits)) > 2**53:  # a client in JavaScript would round it
            raise ValueError
        return number

    try:
        value = json.loads(text.lstrip("\ufeff"), object_pairs_hook=unique, parse_int=exact)
        json.dumps(value, ensure_ascii=False, allow_nan=False).encode()
    except (ValueError, RecursionError):
        return text
    return value if isinstance(value, (dict, list)) and not too_deep(value) else text
