"""What a kind of source consists of. Each kind is a module here that exports one such record as `KIND`."""

import importlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from generator.bundle.model import Bundle
from generator.core.values import Json
from generator.sources.workspace import Workspace

if TYPE_CHECKING:
    from generator.runtime.tools import Derived


class Reference(NamedTuple):
    """One generated reference, before it is rendered and split into pages."""

    stem: str
    """Its file's name without .md."""
    template: str
    sources: Sequence[str]
    """The names of the sources that it describes."""
    values: Callable[[], Json]
    sizes: tuple[int, int] = (8000, 2000)
    """The most characters that are kept on one page: of the whole, and of one group or module within it."""


class Kind(NamedTuple):
    """Where a function takes a source, that is one of this kind. A result is any JSON that `read` chooses to give.

    Under `unlisted`, a result tells the check of authored text what exists although the contract leaves it out.
    """

    read: Callable[[Any, Workspace], Json]
    """Gives the source's result, and tells the workspace what that depends on."""
    references: "Callable[[Sequence[tuple[Any, Json]], Sequence[Derived]], Iterable[Reference]]"
    """Gives the references for all sources of the kind and their results. It also gets the tools of the verbs."""
    entry: Callable[[str, Json, str], Json] = lambda name, result, references: result
    """Gives the source's entry in contract.json, from its name, its result and the folder of the references."""
    files: Callable[[str, Json], Mapping[str, str]] = lambda name, result: {}
    """Gives any further files that belong to the source alone, by their paths."""
    published: Callable[[Json, Bundle], Json | None] = lambda entry, bundle: entry
    """Gives a result that generates again what the plugin already holds for this entry, or None if there is none."""


def kind(name: str) -> Kind:
    """Each is imported only when it is needed, because a run with nothing to do needs none."""
    record: Kind = importlib.import_module(f"generator.sources.{name}").KIND
    return record
