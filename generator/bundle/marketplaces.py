"""Finds the marketplace files of a repository, and the entries in them that offer a plugin."""

import functools
import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

from generator.bundle.statements import Documents, Place, local_source
from generator.core.values import Json, table_at
from generator.system.tree import Tree

CLAUDE = ".claude-plugin/marketplace.json"
PATHS = r"(?:\.[\w-]*plugin/|\.agents/plugins/|\.github/plugin/)[\w-]*marketplace\.json"
"""Where harnesses look for a marketplace, from its root."""


class Entry(NamedTuple):
    place: Place
    root: str
    """The marketplace's folder."""
    folder: str | None
    """The plugin's folder, or None if it is kept in another repository."""
    values: Json

    @property
    def name(self) -> str:
        return str(self.place.entry)


def roots(tree: Tree, folder: str) -> list[str]:
    """Each folder at or under this one that has a marketplace file, the outermost first."""
    paths = (path for path in tree.under(folder) if path.endswith("marketplace.json"))
    matches = (re.fullmatch(f"(?:(.*)/)?{PATHS}", path) for path in paths)
    return sorted({folder, *(match[1] or "." for match in matches if match)}, key=lambda root: (root != folder, root))


def files(tree: Tree, root: str) -> list[str]:
    """The marketplace files with this root. Claude Code's comes first, and one that is linked twice comes once."""
    named = sorted((name != CLAUDE, name, real) for name, real in tree.hidden_files(root))
    return list(dict.fromkeys(real for _, name, real in named if re.fullmatch(PATHS, name)))


def entries(documents: Documents, root: str) -> Iterator[Entry]:
    tree = documents.tree
    for file in files(tree, root):
        base = str(table_at(documents[file].values, "metadata").get("pluginRoot", "."))
        for name, (_, values) in documents[file].entries.items():
            folder = source = local_source(values)
            if source is not None:
                # A source may be written from the marketplace's root, or from its pluginRoot.
                choices = [tree.resolve(f"{root}/{start}/{source}") for start in dict.fromkeys((".", base))]
                folder = next(filter(tree.under, choices if source.startswith("./") else choices[::-1]), choices[0])
            yield Entry(Place(file, name), root, folder, values)


def offering(documents: Documents, folder: str, name: str) -> list[Entry]:
    """The entries for a plugin's folder, in the marketplaces at and above it, the nearest first.

    Where there is none, an entry of its name that points at a remote copy still states its version.
    """
    above = [_by_folder(documents, root) for root in (folder, *map(str, PurePosixPath(folder).parents))]
    local = [entry for index in above for entry in index.get(folder, ())]
    return local or [entry for index in above for entry in index.get(None, ()) if entry.name == name]


def manifests_beside(documents: Documents, entry: Entry) -> list[Place]:
    """The manifests that a marketplace keeps beside its own file, under the plugin's name."""
    folder = PurePosixPath(entry.place.file).parent
    paths = (f"{place}/{entry.name}.json" for place in (folder, folder / "plugins"))
    present = (path for path in paths if path in documents.tree.modes and path != entry.place.file)
    return [Place(path) for path in present if documents[path].values.get("name") == entry.name]


@functools.lru_cache(64)
def _by_folder(documents: Documents, root: str) -> dict[str | None, list[Entry]]:
    index: dict[str | None, list[Entry]] = {}
    for entry in entries(documents, root):
        index.setdefault(entry.folder, []).append(entry)
    return index
