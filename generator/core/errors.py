"""The failures that a user is told about, one per exit code, and the phrases that their messages share."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, Self


def shown(path: Path) -> str:
    """A path as a message gives it: from the working folder, unless that is a long way round."""
    try:
        return min(os.path.relpath(path), str(path), key=len)
    except ValueError:  # on another drive
        return str(path)


class Message(NamedTuple):
    """An error or a notice. Its file stays a path until it is printed, since its spelling depends on the folder."""

    file: Path | None
    text: str
    """The key or line, what is wrong, and what to do."""

    def __str__(self) -> str:
        return f"{shown(self.file)}: {self.text}" if self.file else self.text


class Failure(Exception):
    """One or more errors. A plain string is a message that concerns no file."""

    code: int

    def __init__(self, *messages: Message | str) -> None:
        self.messages = [Message(None, one) if isinstance(one, str) else one for one in messages]

    @classmethod
    def at(cls, file: Path | None, text: str) -> Self:
        return cls(Message(file, text))

    def __str__(self) -> str:
        return "\n".join(map(str, self.messages))


class Refused(Failure):
    """The input is valid, and the answer is no."""

    code = 1


class InputError(Failure):
    """Bad usage, config or input."""

    code = 2


class SourceError(Failure):
    """A source failed to run."""

    code = 3


class MissingKey(Exception):
    """The authored manifest lacks a key that only points at a generated file, and that gen therefore adds."""

    def __init__(self, keys: Sequence[str], value: str) -> None:
        self.keys, self.value = keys, value


def suggestion(word: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown word."""
    import difflib

    names = sorted(known)
    if close := difflib.get_close_matches(word, names, n=1):
        return f'did you mean "{close[0]}"?'
    if not names:
        return "remove it"
    return "use one of " + ", ".join(names[:20]) + (", …" if len(names) > 20 else "")


def shortened(text: str) -> str:
    return text if len(text) <= 80 else text[:79] + "…"


def last_lines(said: str, most: int = 15) -> str:
    """The end of what a program said, to follow a message."""
    return "".join(f"\n  {line[:300]}" for line in said.strip().splitlines()[-most:])
