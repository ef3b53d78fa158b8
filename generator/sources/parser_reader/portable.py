"""Keeps only the defaults and the words that the program's authors wrote, as opposed to what it learned as it ran."""

from __future__ import annotations

import enum
import inspect
import math
import os
import re
import sys
from collections.abc import Iterable
from pathlib import PurePath
from typing import Any

from .machine import Id, asked_ids, copied_ids
from .parts import ESCAPE, MASK
from .vocabulary import PATH, WORD, Vocabulary

_SECRET = r"(?i)token(?![a-z])|secret|passw|credential|api.?key"
# Programs name these in their code too, so finding one there shows nothing.
_PLATFORM = (
    r"(?i)(py|python)?3\.([89]|\d\d)(\.\d+)?|py3\d+|linux|darwin|win32|windows|posix|nt|x86_64|amd64|arm64|aarch64"
)
_VERSION = r"(?<![\d.])3\.(?:9|[12]\d)(?:\.\d+)?(?!\d)|(?<=py)3(?:9|[12]\d)(?!\d)"
_NUMBER = r"(?<![\d.])\d+(?!\.?\d)"


class Portable:
    def __init__(self, vocabulary: Vocabulary, inherited: list[str]) -> None:
        """`inherited` holds the values that came from the user's environment."""
        self._vocabulary, self._inherited = vocabulary, inherited
        self._private = {value for value in inherited if len(value) > 2 and not vocabulary.holds(value)}
        home = os.environ["HOME"]
        places = {home: "~", os.path.realpath(home): "~", os.getcwd(): "."}
        self._in_place = rf"(?:{'|'.join(map(re.escape, (*places, sys.prefix)))}){WORD}*"
        places = {_slashed(place): name for place, name in places.items()}
        self._rewrites = [
            *((rf"(?<![^\W_]){re.escape(value)}(?![^\W_])", MASK) for value in _longest_first(self._private)),
            *([(f"{re.escape(_slashed(sys.prefix))}{WORD}*", MASK)] if sys.prefix != sys.base_prefix else []),
            *((rf"(?<![\w.~-]){re.escape(place)}(?![\w-])", places[place]) for place in _longest_first(places)),
        ]

    def default(self, name: str, value: Any) -> Any:
        """Returns the default as JSON, or None when it may depend on the machine."""
        if isinstance(value, (list, tuple, set, frozenset)):
            items = [self.default(name, item) for item in value]
            if None in items or not items:
                return None
            return sorted(items, key=str) if isinstance(value, (set, frozenset)) else items
        value = plain(value)
        if type(value) in (int, str) and value in copied_ids:
            return None
        if not isinstance(value, str):
            return None if str(value) in self._inherited else value
        return value if self._is_written(name, value) and not re.fullmatch(_PLATFORM, value) else None

    def text(self, written: Any, name: str = "", default: Any = None) -> str:
        """Returns help without this machine's details. It is dedented, as Python 3.13 does to docstrings."""
        text = re.sub(ESCAPE, "", str(written or "")).encode("utf-8", "replace").decode()
        if isinstance(default, PurePath):
            text = text.replace(str(default), default.as_posix())
        text = re.sub(self._in_place, lambda path: _slashed(path[0]), text)
        for pattern, replacement in self._rewrites:
            text = re.sub(pattern, replacement, text)
        if isinstance(default := plain(default), str) and default and not self._is_written(name, default):
            text = re.sub(rf"(?<![\w/.~-]){re.escape(default)}(?![\w/-])", MASK, text)
        if copied_ids and str(written) not in self._vocabulary.constants:
            ids = set(map(str, copied_ids))
            if default not in copied_ids:  # then it is the authors' own number
                ids.discard(str(default))
            text = re.sub(_NUMBER, lambda number: MASK if number[0] in ids else number[0], text)
        text = re.sub(PATH, lambda path: path[0] if path[0] in self._vocabulary.paths else MASK, text)
        text = re.sub(_VERSION, self._version, text)
        return inspect.cleandoc("\n".join(line.rstrip() for line in text.splitlines()))

    def _is_written(self, name: str, value: str) -> bool:
        if value in self._vocabulary.constants:
            return True
        if re.search(_SECRET, name) or value in os.environ.values() or any(part in value for part in self._private):
            return False
        if asked_ids.intersection(re.findall(_NUMBER, value)):
            return False
        if value.startswith("/") or os.path.isabs(value):
            return value in self._vocabulary.paths
        return self._vocabulary.words.issuperset(re.findall(r"[^\W_]+", value))

    def _version(self, match: re.Match[str]) -> str:
        """What could be the running Python's version stays only where the code spells it out."""
        start, end = match.span()
        around = (match.string[max(0, start - 8) : end], match.string[start : end + 8])
        phrases = {" ".join(phrase.split()) for phrase in around} - {match[0]}
        return match[0] if any(phrase in self._vocabulary.near_versions for phrase in phrases) else MASK


def plain(value: Any) -> Any:
    """Returns a scalar as it would be typed, or None. It never uses a repr, which may hold an address or recurse."""
    if isinstance(value, enum.Enum):
        value = value.value
    if isinstance(value, os.PathLike):
        value = value.as_posix() if isinstance(value, PurePath) else os.fspath(value)
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, str):
        return None if re.search("[\ud800-\udfff]", value) else str.__str__(value)
    return value if isinstance(value, int) and not isinstance(value, Id) else None


def _slashed(path: str) -> str:
    return path.replace(os.sep, "/")


def _longest_first(texts: Iterable[str]) -> list[str]:
    return sorted(texts, key=len, reverse=True)
