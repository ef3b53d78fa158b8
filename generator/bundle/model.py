"""A plugin's folder as a value."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from generator.core.documents import parse_json, text_of
from generator.core.values import Json


class Shipped(NamedTuple):
    digest: str
    executable: bool


class Bundle(NamedTuple):
    """What a user who installs the plugin gets. Paths are relative to the folder, with forward slashes."""

    folder: Path
    manifest_path: str
    manifest: Json
    """The authored manifest's values, without the version and our record of it."""
    version: str
    authored: Mapping[str, Shipped]
    """Every other file that counts and that gen did not write, with links followed."""
    generated: Mapping[str, str]
    """The digest of each file that gen wrote."""
    read: Callable[[str], bytes]
    """Gives a file's bytes as git stores them."""
    excluded: Sequence[str] = ()
    """Files that are installed too, but do not move the version."""
    scripts: Sequence[str] = ()
    """The authored files that start with #! and have plain line ends."""
    entry: Json | None = None
    """Its entry in Claude Code's marketplace file, without the version, if that says `strict: false`."""

    @property
    def name(self) -> str:
        return str(self.manifest["name"])

    def text(self, path: str) -> str:
        return text_of(self.read(path), self.folder / path)

    def json(self, path: str) -> Json:
        return parse_json(self.text(path), self.folder / path)
