"""Finds where a plugin is installed, and keeps the record there of what was placed."""

import codecs
import os
import posixpath
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from generator.core import schema
from generator.core.errors import InputError
from generator.core.values import json_text, sha256
from generator.harnesses.targets import Target
from generator.system.files import Edit, current, read_json

FILE = ".plugin-gen-install.json"
FORMAT = 1


class Place(NamedTuple):
    plugin: str
    root: Path
    """The project, or the folder of the harness's settings. The other paths are relative to it."""
    folder: str
    loader: str
    record: str = FILE


class Marketplace(NamedTuple):
    name: str
    folder: str
    added: bool = False
    """Whether install made it known to the harness, and so may remove it."""


class Record(NamedTuple):
    version: str
    files: Mapping[str, str]
    marketplace: Marketplace | None = None

    def encoded(self) -> bytes:
        listed = {"marketplace": self.marketplace._asdict()} if self.marketplace else {}
        return json_text({"format": FORMAT, "version": self.version, "files": self.files, **listed}).encode()


def file_hash(path: str, data: bytes) -> str:
    """Returns the hash that a record holds. It must not change, or the files in older records would look edited."""
    # An installed copy may be committed with a project, and git's change of its line endings is not an edit.
    text = data if b"\0" in data else data.replace(b"\r\n", b"\n")
    return sha256(text.removeprefix(codecs.BOM_UTF8) if path.endswith((".md", ".json")) else text)


def place(plugin: str, target: Target, project: Path | None, env: Mapping[str, str]) -> Place:
    settings = target.install
    if not settings:
        raise InputError(f"the definition of {target.name} has no [install] table; add one")
    if "root" not in settings:
        root = project or Path()
        if not root.is_dir():
            raise InputError.at(root, "no such folder; correct --project")
    elif project:
        raise InputError(f"--project: {target.title} installs a plugin for every project of a user; leave it out")
    else:
        root = Path(
            env.get(settings.get("root_variable", "")) or Path(env.get("HOME") or Path.home(), settings["root"])
        )
    folder = f"{settings.get('folder', target.plugin.home)}/{plugin}"
    return Place(plugin, root.resolve(), folder, settings.get("loader", "").replace("$plugin", plugin))


def read(at: Place) -> Record | None:
    path = at.root / at.folder / at.record
    if not path.exists():
        return None
    record = _read(path)
    for name in record.files:
        # A project's record may have been committed by anyone, and must not be able to name other files.
        is_inside = Path(os.path.normpath(at.root / name)).is_relative_to(at.root / at.folder)
        if not is_inside and (not name or name != at.loader):
            raise InputError.at(path, f'files: "{name}" is not a file of this plugin; remove that line')
    return record


def edits(at: Place, new: Record | None) -> list[Edit]:
    """Returns the edit that replaces or removes the record, if it differs."""
    path = posixpath.normpath(f"{at.folder}/{at.record}")
    edit = Edit(path, current(at.root / path), new.encoded() if new else None)
    return [edit] if edit.before != edit.after else []


def neighbours(at: Place) -> list[Record]:
    """Returns the records of the other plugins that were installed in the same way."""
    paths = (at.root / at.folder).parent.glob(f"*/{FILE}")
    return [_read(path) for path in paths if path.parent.name != at.plugin]


def _read(path: Path) -> Record:
    data = read_json(path)
    if isinstance(data.get("format"), int) and data["format"] > FORMAT:
        raise InputError.at(path, "written by a later plugin-gen; upgrade plugin-gen")
    schema.validate(data, "install-record", path)
    listed = data.get("marketplace")
    return Record(data["version"], data["files"], listed and Marketplace(*map(listed.get, Marketplace._fields)))
