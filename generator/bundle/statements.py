"""The JSON files that state a plugin's version: reading them, even in a merge conflict, and editing them in place."""

import contextlib
import functools
import posixpath
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from generator.bundle import manifest
from generator.bundle.manifest import Record
from generator.core import jsonedit
from generator.core.documents import CONFLICT, decode, parse_json
from generator.core.errors import InputError
from generator.core.values import Json, table_at
from generator.system.tree import Tree

_BOM = "\ufeff"


class Place(NamedTuple):
    """An object that states the version: a whole manifest, or one entry of a marketplace file."""

    file: str
    """Its path in the tree."""
    entry: str | None = None
    """The entry's name."""
    keys: tuple[str | int, ...] = ("version",)
    """Where in the object the version is."""


class Setting(NamedTuple):
    """A value to put into a place."""

    entry: str | None
    keys: Sequence[str | int]
    value: str


class Document:
    """A JSON file as its author saved it, with any conflict that is only over versions resolved."""

    def __init__(self, file: Path, text: str, sides: "Sequence[Document]" = ()) -> None:
        self.file, self.text = file, text
        self.values = parse_json(text.removeprefix(_BOM), file)
        self.sides = sides
        """Both sides of that conflict."""

    @functools.cached_property
    def entries(self) -> dict[str, tuple[int, Json]]:
        """In a marketplace file, the position and values of each entry, by its name."""
        listed = self.values.get("plugins")
        numbered = enumerate(listed if isinstance(listed, list) else ())
        return {str(entry["name"]): (n, entry) for n, entry in numbered if "name" in table_at(entry)}

    def object(self, entry: str | None) -> Json:
        """The whole document, or one of its entries; empty if there is none of that name."""
        return self.values if entry is None else self.entries.get(entry, (0, {}))[1]

    def lacks(self, setting: Setting) -> bool:
        holder = self.object(setting.entry)
        return bool(holder) and value_at(holder, setting.keys) != setting.value

    def edited(self, settings: Sequence[Setting]) -> str:
        """The text with these values set, and every other byte as it was."""
        text, settings = self.text, list(filter(self.lacks, settings))
        starts: dict[str | None, int] = {None: 0}
        if any(setting.entry for setting in settings):
            positions = jsonedit.item_starts(text, "plugins")
            starts |= {name: positions[n] for name, (n, _) in self.entries.items()}
        # From the end, so that an edit does not move the entries that are still to come.
        for entry, keys, value in sorted(settings, key=lambda setting: -starts[setting.entry]):
            try:
                text = jsonedit.put(text, keys, value, starts[entry])
            except TypeError as error:
                raise InputError.at(self.file, f"{error}; make it an object") from None
        return text


def value_at(holder: Any, keys: Sequence[str | int]) -> Any:
    """The value under these keys and indexes, or None."""
    with contextlib.suppress(LookupError, TypeError):
        return functools.reduce(lambda inner, key: inner[key], keys, holder)


def recording(entry: str | None, holder: Json, record: Record) -> list[Setting]:
    """The settings that store a version and its record in an object."""
    place = manifest.record_place(holder)
    stored = [Setting(entry, [*place, key], value) for key, value in manifest.record_values(record).items()]
    return [Setting(entry, ["version"], record.version), *stored]


class Documents:
    """Parses each of a tree's JSON files once, since every plugin of a marketplace looks at the same one."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self._parsed: dict[str, Document] = {}

    def __getitem__(self, path: str) -> Document:
        if path not in self._parsed:
            self._parsed[path] = self.parse(path, self.tree.read(path))
        return self._parsed[path]

    def version_at(self, place: Place) -> str | None:
        stated = value_at(self[place.file].object(place.entry), place.keys)
        return None if stated is None else str(stated)

    def parse(self, path: str, data: bytes) -> Document:
        """The document at a path, from any copy of its content."""
        file = self.tree.top / path
        text = (_BOM if data.startswith(_BOM.encode()) else "") + decode(data, file)
        if not re.search(CONFLICT, text.removeprefix(_BOM)):
            return Document(file, text)
        with contextlib.suppress(InputError):
            ours, theirs = sides = [Document(file, side) for side in sides_of(text)]
            # Once both sides state the same versions, whatever else differs is a real conflict.
            same_versions = list(_versions(ours, theirs))
            theirs = Document(file, theirs.edited(same_versions))
            if ours.values == theirs.values:
                return Document(file, ours.text, sides)
            # Git puts an edit of the next line into the same conflict as the version, so merge those again.
            if (repo := self.tree.repo) and (ancestor := repo.blob(repo.conflicts().get(path, {}).get("1", "\n"))):
                base = self.parse(path, ancestor).edited(same_versions)
                base = re.sub(r"\r?\n", "\r\n", base) if "\r\n" in text else base
                if merged := repo.merged(ours.text, base, theirs.text):
                    return Document(file, merged, sides)
        raise InputError.at(file, "a merge conflict over more than the version; resolve it, then run again")


def sides_of(text: str) -> tuple[str, str]:
    """A text with conflict markers, as each side has it."""
    ours, theirs = [], []
    state = ">"
    for line in re.split(r"(?<=\n)", text):
        marker = re.match(r"([<|=>])\1{6}(?: |\r?$)", line)
        if marker and state + marker[1] in ("><", "<|", "<=", "|=", "=>"):
            state = marker[1]
            continue
        if state in "><":
            ours.append(line)
        if state in ">=":
            theirs.append(line)
    return "".join(ours), "".join(theirs)


def local_source(entry: Json) -> str | None:
    """The folder that a marketplace entry names, or None if its plugin is kept in another repository."""
    source = entry.get("source")
    if isinstance(source, dict):
        is_here = source.get("source") == "local" or str(source.get("url")).startswith(".")
        source = posixpath.join(str(source.get("url", "")), str(source.get("path", ""))) if is_here else None
    return source if isinstance(source, str) and ":" not in source else None


def _versions(document: Document, other: Document) -> Iterator[Setting]:
    """All that one side of a conflict says about the versions of this repository's plugins."""
    local = [name for name, (_, entry) in document.entries.items() if local_source(entry) or "source" not in entry]
    for entry in (None, *local):
        holder = document.object(entry)
        for setting in recording(entry, holder, manifest.record(holder)):
            if isinstance(value := value_at(holder, setting.keys), str):
                yield setting._replace(value=value)
    # A file such as server.json repeats its version further down.
    versions = document.values.get("version"), other.values.get("version")
    for keys in version_keys(document.values, versions[0]):
        if value_at(other.values, keys) == versions[1]:
            yield Setting(None, keys, str(versions[0]))


def version_keys(value: Any, version: object, keys: tuple[str | int, ...] = ()) -> Iterator[tuple[str | int, ...]]:
    """The path to each key called "version" that has this value."""
    if keys[-1:] == ("version",) and value == version:
        yield keys
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield from version_keys(inner, version, (*keys, key))
