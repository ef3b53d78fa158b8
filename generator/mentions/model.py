"""The values that the check of authored text passes around."""

from collections.abc import Collection
from typing import Literal, NamedTuple


class Snippet(NamedTuple):
    """A piece of code in authored text."""

    kind: Literal["span", "block", "front matter"]
    line: int
    """The number of its first line in the file."""
    text: str
    language: str = ""

    def line_at(self, offset: int) -> int:
        return self.line + self.text.count("\n", 0, offset)


class Unknown(NamedTuple):
    """A name in authored text that a contract does not have."""

    line: int
    name: str
    cause: str
    candidates: Collection[str]
    """The true names that could stand in its place."""
    is_certain: bool
    """Whether it is a fault as it stands. Otherwise it is one only if the previous contract had it."""
