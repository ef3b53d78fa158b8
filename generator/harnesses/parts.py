"""Says what becomes of one part of a plugin on one harness."""

import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

from generator.core.values import Json

Reach = Literal["native", "converted", "absent"]


class Part(NamedTuple):
    """The fields are the keys of a part in `preflight --json`."""

    kind: str
    name: str
    reaches: Reach
    lossage: str = ""
    """What is lost on the way, or why the part is absent."""


class Carried(NamedTuple):
    """All the parts of one kind, in a target's form."""

    files: dict[str, str]
    values: Json
    """What goes into the target's manifest, hooks file or shim, by name."""
    parts: list[Part]


def joined(losses: Iterable[str]) -> str:
    """Returns the losses as one lossage, without the empty and the repeated ones."""
    return "; ".join(dict.fromkeys(filter(None, losses)))


def left_out(what: str, names: Iterable[str]) -> str:
    """Returns the loss of these keys or tools, or nothing if there are none."""
    listed = ", ".join(dict.fromkeys(names))
    return f"{what} left out: {listed}" if listed else ""


def slug(name: str) -> str:
    """Returns a name that every harness takes for a skill or an agent, and every system for a file."""
    return re.sub("[^a-z0-9]+", "-", name.lower())[:64].strip("-")
