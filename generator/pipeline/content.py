"""Plans what a plugin should hold, whatever its version will be."""

import functools
import json
import posixpath
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from generator.bundle import digest, marketplaces, scan
from generator.bundle.digest import Inventory
from generator.bundle.manifest import Record
from generator.bundle.scan import Scan
from generator.bundle.statements import Documents
from generator.config import Plugin, Project
from generator.contract.model import CONTRACT
from generator.core.errors import InputError, Message, MissingKey, suggestion
from generator.core.values import table_at
from generator.pipeline import plugins
from generator.pipeline.build import Built, Inputs, build
from generator.pipeline.plugins import Found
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


def start(project: Project, cache: Cache, tree: Tree | None = None) -> Run:
    """A run over the given tree, or else over the working tree."""
    if tree:
        return Run(project, cache, tree, Documents(tree))
    code = trees.working(project.root)
    own = project.root if project.marketplace else plugins.folder(project)
    is_apart = not code.under(code.relative(own)) or (own != code.top and (own / ".git").exists())
    return Run(project, cache, code, Documents(trees.working(own) if is_apart and own.is_dir() else code))


def scans(run: Run, only: str | None) -> tuple[list[tuple[Found, Scan]], list[Message]]:
    """Each plugin as it stands, or only those of one name; and notices about what is not covered."""
    survey = plugins.survey(run.project, run.documents)
    chosen = [
        found for found in survey.plugins if only in (None, *(entry.name for entry in found.entries)) or not found.name
    ]
    scanned = [_scanned(run, found) for found in chosen]
    if only and not any(found.name or one.bundle.name == only for found, one in scanned):
        names = {str(found.name) for found in survey.plugins if found.name} or {one.bundle.name for _, one in scanned}
        raise InputError(f'--plugin: this project has no local plugin called "{only}"; {suggestion(only, names)}')
    return scanned, [] if only else survey.notices


def contents(run: Run, scanned: Sequence[tuple[Found, Scan]], progress: Progress | None = None) -> list[Content]:
    """Read each plugin's sources, and generate its files in memory."""
    jobs = [(found.settings, source) for found, _ in scanned for source in found.settings.sources]
    written = {path for _, one in scanned for path in one.written}
    with Checkouts(run.project, run.code, run.cache, written) as checkouts:
        readings = iter(reading.read_all(jobs, checkouts, progress))
    planned = []
    for found, one in scanned:
        with plugins.naming(found.name):
            planned.append(assemble(run, found.settings, one, [next(readings) for _ in found.settings.sources]))
    return planned


def assemble(run: Run, plugin: Plugin, scanned: Scan, readings: Sequence[Reading]) -> Content:
    is_whole_project = run.project.root.is_relative_to(scanned.bundle.folder)
    inputs = Inputs(run.project.file, plugin, scanned.bundle, readings, templates(run, plugin), not is_whole_project)
    try:
        built = build(inputs, run.cache)
    except MissingKey as missing:
        return assemble(run, plugin, scan.with_key(scanned, run.documents, missing.keys, missing.value), readings)
    folder = scanned.bundle.folder
    describes_nothing = not readings and "requirements" not in json.loads(built.files[CONTRACT])
    if run.project.marketplace and describes_nothing and built.digests.keys() <= {CONTRACT, ".gitattributes"}:
        built = built._replace(files={}, digests={})
    if built.digests and scanned.shares_folder:
        remedy = "give it a folder of its own, or no sources, requirements or further targets"
        raise InputError.at(folder, f"other plugins have this folder too, so nothing can be generated in it; {remedy}")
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


def _scanned(run: Run, found: Found) -> tuple[Found, Scan]:
    with plugins.naming(found.name):
        scanned = scan.scan(run.documents, found.location, run.cache)
        # Loading the validator takes longer than all the rest of a run with nothing to do.
        if not run.cache.load(key := ["valid manifest", scanned.bundle.manifest]):
            scan.validate(scanned.bundle, run.tree.top / scanned.holder.file)
            run.cache.store(key, True)
    targets = found.settings.targets or _own_targets(run, found, scanned)
    return found._replace(settings=found.settings._replace(targets=targets)), scanned


def _own_targets(run: Run, found: Found, scanned: Scan) -> list[str]:
    """The harnesses that a marketplace's plugin is already made for, so that covering it adds no manifest."""
    bundle = scanned.bundle
    present = {bundle.manifest_path, *bundle.authored, *bundle.generated}
    targets = {name for name, path in _target_files(run.cache).items() if path in present}
    # Claude Code takes an entry for a manifest, but does not read a plugin.json at the top.
    is_listed = any(entry.place.file.endswith(marketplaces.CLAUDE) for entry in found.entries)
    needs_one = found.settings.sources or any(
        "whippletree" in key.lower() for key in table_at(bundle.manifest, "extensions")
    )
    if (is_listed and (bundle.entry or bundle.manifest_path == "plugin.json")) or (needs_one and not targets):
        targets |= set(Plugin().targets)
    return sorted(targets)


@functools.lru_cache(1)
def _target_files(cache: Cache) -> dict[str, str]:
    """For each target, the file that shows that a plugin is made for it."""

    def look_up() -> dict[str, str]:
        from generator.harnesses import targets

        return {target.name: target.plugin.manifest or target.hooks_file for target in targets.built_in()}

    return dict(cache.remember(["target files"], look_up))
