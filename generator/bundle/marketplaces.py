"""Finds the marketplace files of a repository, and the entries in them that offer a plugin."""

import posixpath
import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

from generator.bundle.statements import Documents, Place, local_source
from generator.core.values import Json, table_at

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


def entries(documents: Documents, root: str) -> Iterator[Entry]:
    """The entries of every marketplace file whose root is this folder."""
    tree, prefix = documents.tree, f"{root}/".removeprefix("./")
    hidden = {prefix + path.removeprefix(prefix).partition("/")[0] for path in tree.starting_with(f"{prefix}.")}
    files = (file for folder in hidden for file in tree.follow(folder))
    # Claude Code's comes first. One file may be linked into the places of several harnesses.
    named = sorted((name != prefix + CLAUDE, name, real) for name, real in files)
    for file in dict.fromkeys(real for _, name, real in named if re.fullmatch(PATHS, name.removeprefix(prefix))):
        document = documents[file]
        base = str(table_at(document.values, "metadata").get("pluginRoot", "."))
        for name, (_, values) in document.entries.items():
            folder = source = local_source(values)
            if source is not None:
                # A source may be written from the marketplace's root, or from its pluginRoot.
                choices = [tree.resolve(posixpath.join(root, start, source)) for start in (".", base)]
                folder = next(filter(tree.under, choices if source.startswith("./") else choices[::-1]), choices[0])
            yield Entry(Place(file, name), root, folder, values)


def offering(documents: Documents, folder: str, name: str) -> list[Entry]:
    """The entries for one plugin, in the nearest marketplace at or above its folder that has any."""
    for root in (folder, *map(str, PurePosixPath(folder).parents)):
        listed = list(entries(documents, root))
        # An entry that names a remote copy of the plugin still states its version.
        if own := [entry for entry in listed if entry.place.entry == name and entry.folder in (None, folder)]:
            return own
    return []
