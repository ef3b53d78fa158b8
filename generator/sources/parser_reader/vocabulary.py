"""The text that a program's authors wrote: the strings and names in its code, and its data files."""

from __future__ import annotations

import contextlib
import os
import re
import sys
from collections.abc import Collection, Iterator
from functools import cached_property
from types import CodeType
from typing import Any

from . import reach
from .watch import Watch

WORD = r"[^\s()\[\]{}<>,;\"'`=]"
PATH = rf"(?<!{WORD})(?:/[\w.-]+/|[A-Z]:[\\{os.altsep or ''}]){WORD}*(?<![.:])"
_MAX_DATA = 2**22


class Vocabulary:
    """That of the code which has run so far. Each form of it is worked out only if a parser gives cause."""

    def __init__(self, watch: Watch) -> None:
        self._modules, self._called = list(watch.code), watch.called()
        homes = (os.getcwd() + os.sep, *(folder + os.sep for folder in sys.path if folder.endswith("-packages")))
        opened = (path for path in watch.opened if path.startswith(homes) and "-info" not in path)
        self._files = {path for path in opened if not path.endswith((".py", ".pyc"))}
        self.origin = len(self._modules), self._called, self._files
        """Two vocabularies of one origin are the same."""

    @cached_property
    def constants(self) -> set[str]:
        return {text for code in self._modules for text in _strings(code, self._called.get(code.co_filename))}

    def holds(self, part: str) -> bool:
        return part in self._all_constants

    @cached_property
    def words(self) -> set[str]:
        return set(re.findall(r"[^\W_]+", self._tokens))

    @cached_property
    def paths(self) -> set[str]:
        return set(re.findall(PATH, self._tokens))

    @cached_property
    def near_versions(self) -> str:
        """The texts that could name a version of Python."""
        return " ".join(word for text in sorted(self._texts) if "3" in text for word in text.split())

    @cached_property
    def _all_constants(self) -> str:
        return "\0".join(self.constants)

    @cached_property
    def _tokens(self) -> str:
        return " ".join(set(" ".join(self._texts).split()))

    @cached_property
    def _texts(self) -> list[str]:
        texts = list(self.constants)
        for path in self._files:
            with contextlib.suppress(OSError), open(path, encoding="utf-8", errors="replace") as file:
                texts.append(file.read(_MAX_DATA))
        return texts


def _strings(module: CodeType, called: Collection[str] | None) -> Iterator[str]:
    """The body of a function that was not called is left out, so that an edit there cannot change the result."""
    pending: list[Any] = [module]
    while pending:
        value = pending.pop()
        if isinstance(value, str):
            yield value
        elif isinstance(value, (tuple, frozenset)):
            pending += value
        elif isinstance(value, CodeType) and (called is None or reach.is_reached(value, called)):
            pending += value.co_consts
            yield from value.co_names
        elif isinstance(value, CodeType):
            yield reach.docstring(value)
