"""Writes a folder that a harness's own installer takes, so that a plugin's users need no plugin-gen."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from generator.bundle.model import Bundle
from generator.core.errors import InputError, Message, Refused
from generator.core.values import json_text
from generator.harnesses.targets import Target
from generator.install import changes, copying, record
from generator.install.copying import File
from generator.install.record import Place, Record
from generator.system import files
from generator.system import tree as trees

RECORD = ".plugin-gen-pack.json"
"""This is not install's name for its record, because a harness copies the file to where install looks for that."""


class Packed(NamedTuple):
    edits: Sequence[files.Edit]
    notices: Sequence[Message]


def pack(bundles: Sequence[Bundle], target: Target, folder: Path) -> Packed:
    """Brings the folder up to date, and returns what that took. Files that an earlier pack did not write stay."""
    at = Place(bundles[0].name, folder.resolve(), ".", "", RECORD)
    if at.root.exists() and not at.root.is_dir():
        raise InputError.at(folder, "is not a folder; name another")
    if any(bundle.folder.is_relative_to(at.root) for bundle in bundles):
        raise Refused.at(folder, "holds the plugin itself; name a folder of its own")
    wanted = _contents(bundles, target)
    old = record.read(at)
    edits, notices = copying.edits(at, old.files if old else {}, wanted)
    new = Record(bundles[0].version, {path: record.file_hash(path, file.data) for path, file in wanted.items()})
    edits += record.edits(at, new)
    with changes.write(at.root, edits) as undo:
        for bundle in (bundle for bundle in bundles if at.root.is_relative_to(bundle.folder)):
            tree = trees.working(bundle.folder)  # Git says whether it ignores a file only once that is there.
            if tree.under(tree.relative(at.root)):
                remedy = "have git ignore it, or name a folder outside the plugin"
                raise Refused.at(folder, f"would ship with the plugin that it is a copy of; {remedy}")
        undo.pop_all()
    return Packed(edits, notices)


def _contents(bundles: Sequence[Bundle], target: Target) -> dict[str, File]:
    if target.plugin.format == "plugin":
        return copying.as_marketplace(bundles[0].name, {f"plugins/{bundle.name}": bundle for bundle in bundles}, target)
    if len(bundles) == 1:
        return _package(bundles[0], target)
    return {f"{one.name}/{path}": file for one in bundles for path, file in _package(one, target).items()}


def _package(bundle: Bundle, target: Target) -> dict[str, File]:
    copy = copying.rearranged(bundle, target)
    if target.plugin.format == "shim":
        # The author's own package.json may serve the plugin's scripts, but must not trim or rebuild the package.
        written = bundle.json("package.json") if "package.json" in bundle.authored else {}
        kept = {key: written[key] for key in ("type", "dependencies", "imports", "license") if key in written}
        identity = {"name": bundle.name.lower(), "version": bundle.version}
        identity["description"] = str(bundle.manifest.get("description", ""))
        copy["package.json"] = File(json_text(identity | {"main": f"./{target.hooks_file}"} | kept).encode())
        copy.pop(".npmignore", None)
    return copy
