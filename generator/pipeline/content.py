"""Plans what a plugin should hold, whatever its version will be."""

import posixpath
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from generator.bundle import digest, scan
from generator.bundle.digest import Inventory
from generator.bundle.manifest import Record
from generator.bundle.scan import Location, Scan
from generator.bundle.statements import Documents
from generator.config import Plugin, Project
from generator.core.errors import InputError, Message, MissingKey
from generator.pipeline.build import Built, Inputs, build
from generator.sources import reading
from generator.sources.reading import Progress, Reading
from generator.sources.workspace import Checkouts
from generator.system import tree as trees
from generator.system.cache import Cache
from generator.system.tree import Tree


class Run(NamedTuple):
    """What every step of one run shares."""

    project: Project
    cache: Cache
    code: Tree
    """The files that sources see."""
    documents: Documents
    """Those that hold the plugins: the same, unless the plugin's folder is ignored or in another repository."""

    @property
    def tree(self) -> Tree:
        return self.documents.tree


class Content(NamedTuple):
    plugin: Plugin
    scan: Scan
    readings: Sequence[Reading]
    built: Built
    notices: Sequence[Message]
    withheld: Sequence[Message] = ()
    """Why the hook left something out. These are shown even when there is nothing to write."""

    @property
    def inventory(self) -> Inventory:
        return self.scan.inventory(self.built.digests)

    @property
    def hashes(self) -> Record:
        """Its record, but for the version."""
        return Record("", self.inventory.digest, structure=self.built.structure, entry=self.scan.counted.marketplace)

    @property
    def regenerated(self) -> list[str]:
        """The generated files that are missing, obsolete or different, leaving the version aside."""
        old, new = self.scan.bundle.generated, self.built.digests
        return [path for path in {**old, **new} if old.get(path) != new.get(path)]

    def file(self, path: str) -> bytes | None:
        text = self.built.files.get(path)
        return None if text is None else text.encode()


def folder(project: Project) -> Path:
    return (project.root / project.plugin.folder).resolve()


def start(project: Project, cache: Cache, tree: Tree | None = None) -> Run:
    """A run over the given tree, or else over the working tree."""
    if tree:
        return Run(project, cache, tree, Documents(tree))
    code, own = trees.working(project.root), folder(project)
    is_apart = not code.under(code.relative(own)) or (own != code.top and (own / ".git").exists())
    return Run(project, cache, code, Documents(trees.working(own) if is_apart and own.is_dir() else code))


def located(run: Run) -> list[tuple[Plugin, Location]]:
    plugin = run.project.plugin
    return [(plugin, Location(run.tree.relative(folder(run.project)), plugin.exclude))]


def contents(run: Run, progress: Progress | None = None) -> list[Content]:
    """Read each plugin's folder and sources, and generate its files in memory."""
    scans = [(plugin, _scanned(run, location)) for plugin, location in located(run)]
    jobs = [(plugin, source) for plugin, _ in scans for source in plugin.sources]
    written = {path for _, scanned in scans for path in scanned.written}
    with Checkouts(run.project, run.code, run.cache, written) as checkouts:
        readings = iter(reading.read_all(jobs, checkouts, progress))
    return [assemble(run, plugin, scanned, [next(readings) for _ in plugin.sources]) for plugin, scanned in scans]


def assemble(run: Run, plugin: Plugin, scanned: Scan, readings: Sequence[Reading]) -> Content:
    is_whole_project = run.project.root.is_relative_to(scanned.bundle.folder)
    inputs = Inputs(run.project.file, plugin, scanned.bundle, readings, templates(run, plugin), not is_whole_project)
    try:
        built = build(inputs, run.cache)
    except MissingKey as missing:
        return assemble(run, plugin, scan.with_key(scanned, run.documents, missing.keys, missing.value), readings)
    folder = scanned.bundle.folder
    digest.refuse_collisions(folder, {*built.digests, *scanned.bundle.authored, scanned.bundle.manifest_path})
    for parent in {posixpath.dirname(path) for path in built.digests}:
        if (folder / parent).resolve() != folder / parent:
            raise InputError.at(
                folder / parent, "is a link that leads out of its place, and gen needs a real folder here"
            )
    notices = [notice for one in readings for notice in one.notices]
    notices += [Message(folder / path if path else None, text) for path, text in built.notices]
    return Content(plugin, scanned, readings, built, notices)


def templates(run: Run, plugin: Plugin) -> Mapping[Path, bytes]:
    """The user's own templates, each by its path under the folder that the config names."""
    if not plugin.templates:
        return {}
    folder = run.project.root / plugin.templates
    if not folder.is_dir():
        raise InputError.at(folder, "no such folder; create it, or remove `templates` from the config")
    tree = run.code if folder.resolve().is_relative_to(run.code.top) else trees.working(folder.resolve())
    return {tree.top / name: tree.read(real) for name, real in tree.follow(tree.relative(folder.resolve()))}


def _scanned(run: Run, location: Location) -> Scan:
    scanned = scan.scan(run.documents, location, run.cache)
    # Loading the validator takes longer than all the rest of a run with nothing to do.
    if not run.cache.load(key := ["valid manifest", scanned.bundle.manifest]):
        scan.validate(scanned.bundle, run.tree.top / scanned.holder.file)
        run.cache.store(key, True)
    return scanned
