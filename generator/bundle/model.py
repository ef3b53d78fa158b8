"""A plugin's folder as a value."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from generator.core.documents import parse_json, text_of
from generator.core.values import Json
from generator.system.files import read_bytes


class Shipped(NamedTuple):
    digest: str
    executable: bool


class Bundle(NamedTuple):
    """A plugin's folder as it stands. Paths are relative to the folder, with forward slashes."""

    folder: Path
    manifest_path: str
    manifest: Json
    """The authored manifest's values, without the version and our record of it."""
    version: str
    authored: Mapping[str, Shipped]
    """Everything else that ships and that gen did not write."""
    generated: Sequence[str]
    rest: Sequence[str] | None = None
    """Where the repository is the plugin, its other tracked files: installed too, but not in the digest."""
    entry: Json | None = None
    """Its entry in Claude Code's marketplace file, without the version, if that says `strict: false`."""

    @property
    def name(self) -> str:
        return str(self.manifest["name"])

    def read(self, path: str) -> bytes:
        """The bytes of a shipped file, as a user who installs the plugin gets them."""
        return read_bytes(self.folder / path)

    def text(self, path: str) -> str:
        return text_of(self.read(path), self.folder / path)

    def json(self, path: str) -> Json:
        return parse_json(self.text(path), self.folder / path)
