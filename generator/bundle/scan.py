"""Reads a plugin as it stands in one tree: its files, its record, and every place that states its version."""

import posixpath
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from generator.bundle import digest, manifest, marketplaces, shipping
from generator.bundle.digest import Inventory
from generator.bundle.manifest import Record
from generator.bundle.model import Bundle, Shipped
from generator.bundle.shipping import File
from generator.bundle.statements import Document, Documents, Place, Setting, value_at
from generator.core import globs, schema
from generator.core.errors import InputError
from generator.core.marks import is_generated
from generator.core.values import fingerprint, sha256
from generator.system import tree as trees
from generator.system.cache import Cache
from generator.system.tree import LINK, Tree


class Location(NamedTuple):
    """Where a plugin is in a tree, and which of its files count."""

    folder: str
    exclude: Sequence[str] = ()
    entry: Place | None = None
    """The marketplace entry that holds its version and record, if no manifest does."""
    inner: Sequence[str] = ()
    """The folders of other plugins inside this one, which move by themselves."""
    versions: Sequence[Place] = ()
    """Further values that follow the version."""


class Scan(NamedTuple):
    location: Location
    bundle: Bundle
    record: Record
    holder: Place
    """Where the record is kept."""
    others: Sequence[Place]
    """The other authored places that state the version."""
    counted: Inventory
    """What the digest covers, apart from the generated files."""
    shares_folder: bool = False
    """Whether another marketplace entry has the same folder."""
    modes: str | None = None
    """As in a record."""
    additions: Sequence[Setting] = ()
    """Keys that a harness needs in the authored manifest, and that gen will add."""

    def path(self, name: str) -> str:
        """A shipped file's path in the tree."""
        return posixpath.normpath(f"{self.location.folder}/{name}")

    @property
    def written(self) -> list[str]:
        """The files that gen writes or edits, by their paths in the tree."""
        return [*map(self.path, self.bundle.generated), *(place.file for place in (self.holder, *self.others))]

    def inventory(self, generated: Mapping[str, str]) -> Inventory:
        """All that the digest covers, given the digests of the generated files."""
        is_excluded = globs.matcher(self.location.exclude)
        files = {path: Shipped(value, False) for path, value in generated.items() if not is_excluded(path)}
        return self.counted._replace(files={**self.counted.files, **files})


def manifests(tree: Tree, folder: str) -> dict[str, str]:
    """The manifests in a folder that gen did not write, each with its path in the tree. The main one comes first."""
    prefix = f"{folder}/".removeprefix("./")
    origins = dict(tree.hidden_files(folder))
    for name in ("plugin.json", "gemini-extension.json", "qwen-extension.json"):
        if (real := tree.resolve(prefix + name)) in tree.modes:
            origins[name] = real
    return {
        name: origins[name]
        for name in manifest.in_order(origins)
        if not is_generated(origins[name].removeprefix(prefix), tree.read(origins[name]))
    }


def scan(documents: Documents, location: Location, cache: Cache) -> Scan:
    tree, folder = documents.tree, location.folder
    own_manifests = {} if location.entry else manifests(tree, folder)
    manifest_path = next(iter(own_manifests), "")
    holder = location.entry or Place(own_manifests.get(manifest_path, ""))
    stated = documents[holder.file].object(holder.entry) if holder.file in tree.modes else None
    if stated is None or (holder.entry and not stated):
        remedy = "run `plugin-gen init`, or correct the plugin's folder; git must not ignore it"
        raise InputError.at(tree.top / folder / "plugin.json", f"no such file; {remedy}")
    values, record = manifest.values(stated), manifest.record(stated)
    entries = marketplaces.offering(documents, folder, str(values.get("name")))
    shares_folder = any(holder.entry not in (None, entry.name) for entry in entries)
    entries = [entry for entry in entries if holder.entry in (None, entry.name)]
    listed = shipping.listing(tree, folder, entries[-1].root if entries else folder, location.inner)
    if shares_folder or (holder.entry and any(entry.root == folder for entry in entries)):
        listed = shipping.named_by(values, listed, tree)
    places = [*map(Place, own_manifests.values()), *(entry.place for entry in entries), *location.versions]
    places += (place for entry in entries for place in marketplaces.manifests_beside(documents, entry))
    places = [place for place in dict.fromkeys(places) if place.file in tree.modes]
    is_excluded = globs.matcher(location.exclude)
    origins = {name: origin for name, origin in listed.items() if name in own_manifests or not is_excluded(name)}
    files = shipping.hashed(tree, folder, origins, cache)
    if not tree.has_execute_bits:
        files = shipping.with_recorded_modes(files, record.modes or "")
    for name, origin in origins.items():
        if keys := [place.keys for place in places if place.file == origin and not place.entry]:
            files[name] = files[name]._replace(digest=_without_version(documents[origin], keys), conflicted=False)
        elif files[name].conflicted and not files[name].generated:
            shipping.refuse_conflict(tree, origin)
    own = {name for name, origin in origins.items() if origin == posixpath.normpath(f"{folder}/{name}")}
    authored = {name: file for name, file in files.items() if not file.generated and tree.modes[origins[name]] != LINK}
    offered = [manifest.values(entry.values) for entry in entries]
    bundle = Bundle(
        tree.top / folder,
        manifest_path,
        values,
        record.version,
        {name: file.shipped for name, file in authored.items() if name != manifest_path},
        {name: file.digest for name, file in files.items() if file.generated and name in own},
        lambda name: documents[listed[name]].text.encode() if name in own_manifests else tree.read(listed[name]),
        [name for name in listed if name not in origins],
        [name for name, file in authored.items() if file.script and name in own],
        values if holder.entry else next((entry for entry in offered if entry.get("strict") is False), None),
    )
    counted = _counted(tree, folder, origins, files, {origins[name] for name in own}, holder.file)
    if manifest_path and documents[holder.file].text.startswith("\ufeff"):
        counted[manifest_path] = Shipped("starts with a byte order mark", False)
    others = [place for place in places if place != holder and documents.version_at(place) is not None]
    entry_hash = fingerprint(offered if offered[1:] else offered[0])[7:15] if offered else None
    inventory, modes = Inventory(values, entry_hash, counted), shipping.unusual_modes(authored)
    return Scan(location, bundle, record, holder, others, inventory, shares_folder, modes or None)


def _counted(
    tree: Tree, folder: str, origins: Mapping[str, str], files: Mapping[str, File], own: set[str], holder: str
) -> dict[str, Shipped]:
    """The authored files in the digest. What a link leads to counts once: under its own name, if it has one here."""
    counted = {}
    for name, origin in origins.items():
        path = posixpath.normpath(f"{folder}/{name}")
        if tree.modes.get(path) == LINK and origin in own:
            counted[name] = Shipped(sha256(tree.read(path)), False)
        elif not files[name].generated and origin != holder and (origin == path or origin not in own):
            counted[name] = files[name].shipped
    return counted


def with_key(scanned: Scan, documents: Documents, keys: Sequence[str], value: str) -> Scan:
    """The scan as if the authored manifest had this key, which the plan will add."""
    additions = [*scanned.additions, Setting(scanned.holder.entry, keys, value)]
    main = documents[scanned.holder.file]
    values = manifest.values(Document(main.file, main.edited(additions)).object(scanned.holder.entry))
    bundle, counted = scanned.bundle._replace(manifest=values), scanned.counted._replace(manifest=values)
    return scanned._replace(bundle=bundle, counted=counted, additions=additions)


def validate(bundle: Bundle, file: Path) -> None:
    schema.validate(bundle.manifest, "manifest", file)


def standalone(folder: Path) -> Scan:
    """A plugin that is read without its project's config, as an installed or a downloaded one is."""
    folder = folder.resolve()
    if not folder.is_dir():
        raise InputError.at(folder / "plugin.json", "no such file; name a plugin's folder")
    tree = trees.working(folder)
    scanned = scan(Documents(tree), Location(tree.relative(folder)), Cache())
    validate(scanned.bundle, tree.top / scanned.holder.file)
    return scanned


def is_intact(scanned: Scan) -> bool:
    """Whether the recorded digest is that of the files, which needs no source to be read."""
    inventory = scanned.inventory(scanned.bundle.generated)
    # Away from its marketplace, only the record knows the entry.
    return scanned.record.digest == inventory._replace(marketplace=inventory.marketplace or scanned.record.entry).digest


def _without_version(document: Document, places: Sequence[Sequence[str | int]]) -> str:
    """The hash of a file that follows the version, which would otherwise change with each bump and cause the next."""
    deeper = [Setting(None, keys, "") for keys in places if len(keys) > 1 and value_at(document.values, keys)]
    values = Document(document.file, document.edited(deeper)).values if deeper else document.values
    return digest.of_values(
        {key: value for key, value in values.items() if (key,) not in places}, document.text[:1].encode()
    )
