"""Reads a plugin as it stands in one tree: its files, its record, and every place that states its version."""

import posixpath
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from generator.bundle import digest, manifest, marketplaces, shipping
from generator.bundle.digest import Inventory
from generator.bundle.manifest import Record
from generator.bundle.model import Bundle, Shipped
from generator.bundle.statements import Document, Documents, Place, Setting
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
    tops = {prefix + path.removeprefix(prefix).partition("/")[0] for path in tree.under(folder)}
    nearby = (
        file for top in tops if top.startswith(f"{prefix}.") or top.endswith(".json") for file in tree.follow(top)
    )
    origins = {name.removeprefix(prefix): origin for name, origin in nearby}
    return {
        name: origins[name]
        for name in manifest.in_order(origins)
        if not is_generated(origins[name].removeprefix(prefix), tree.read(origins[name]))
    }


def scan(documents: Documents, location: Location, cache: Cache) -> Scan:
    tree, folder = documents.tree, location.folder
    authored_manifests = manifests(tree, folder)
    if not authored_manifests:
        remedy = "run `plugin-gen init`, or correct the plugin's folder; git must not ignore it"
        raise InputError.at(tree.top / folder / "plugin.json", f"no such file; {remedy}")
    manifest_path, holder = next((name, Place(file)) for name, file in authored_manifests.items())
    main = documents[holder.file]
    values, record = manifest.values(main.values), manifest.record(main.values)
    entries = marketplaces.offering(documents, folder, str(values.get("name")))
    listed = shipping.listing(tree, folder, entries[0].root if entries else folder)
    is_excluded = globs.matcher(location.exclude)
    origins = {name: origin for name, origin in listed.items() if name in authored_manifests or not is_excluded(name)}
    files = shipping.hashed(tree, folder, origins, cache)
    authored, counted, generated = {}, {}, {}
    own_origins = {origin for name, origin in origins.items() if origin == posixpath.normpath(f"{folder}/{name}")}
    for name, file in files.items():
        origin, path = origins[name], posixpath.normpath(f"{folder}/{name}")
        if name in authored_manifests:
            file = file._replace(digest=_manifest_digest(documents[origin]), executable=False)
        elif file.conflicted and not file.generated:
            shipping.refuse_conflict(tree, origin)
        if file.generated and origin == path:
            generated[name] = file.digest
        elif not file.generated and name != manifest_path and tree.modes[origin] != LINK:
            authored[name] = file.shipped
        # What a link leads to counts once, under its own name if it has one here. The link counts as its text.
        if tree.modes.get(path) == LINK and origin in own_origins:
            counted[name] = Shipped(sha256(tree.read(path)), False)
        elif not file.generated and origin != holder.file and (origin == path or origin not in own_origins):
            counted[name] = file.shipped
    if main.text.startswith("\ufeff"):
        counted[manifest_path] = Shipped("starts with a byte order mark", False)
    offered = [manifest.values(entry.values) for entry in entries]
    bundle = Bundle(
        tree.top / folder,
        manifest_path,
        values,
        record.version,
        authored,
        generated,
        lambda name: documents[listed[name]].text.encode() if name in authored_manifests else tree.read(listed[name]),
        [name for name in listed if name not in origins],
        [name for name in authored if files[name].script and origins[name] in own_origins],
        next((entry for entry in offered if entry.get("strict") is False), None),
    )
    places = [*map(Place, authored_manifests.values()), *(entry.place for entry in entries)]
    others = [p for p in dict.fromkeys(places) if p != holder and "version" in documents[p.file].object(p.entry)]
    entry_hash = fingerprint(offered if offered[1:] else offered[0])[7:15] if offered else None
    return Scan(location, bundle, record, holder, others, Inventory(values, entry_hash, counted))


def with_key(scanned: Scan, documents: Documents, keys: Sequence[str], value: str) -> Scan:
    """The scan as if the authored manifest had this key, which the plan will add."""
    additions = [*scanned.additions, Setting(None, keys, value)]
    main = documents[scanned.holder.file]
    values = manifest.values(Document(main.file, main.edited(additions)).values)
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


def _manifest_digest(document: Document) -> str:
    return digest.of_values(document.values, document.text[:1].encode())
