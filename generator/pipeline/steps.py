"""Config to sources to contract to files to plan; gen applies the plan and check reports it."""

import functools
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from generator import sources
from generator.bundle import scan as bundle
from generator.bundle.manifest import Record
from generator.bundle.scan import Scan
from generator.config import Config
from generator.contract.model import Change, Files
from generator.core.errors import InputError, MissingKey
from generator.pipeline import plan as planning
from generator.pipeline.build import Built, build
from generator.pipeline.plan import Plan, Reader
from generator.system import files
from generator.system.cache import Cache
from generator.system.git import Repo, open_repo, require_repo
from generator.versioning import version
from generator.versioning.history import History
from generator.versioning.version import Level, Past


class Options(NamedTuple):
    checking: bool = False
    """Write nothing, and accept a version that is higher than the base asks for."""
    base: str | None = None
    """Replaces the config's."""
    on_read: Callable[[Sequence[sources.Reading]], None] | None = None


_GEN = Options()


def run(config: Config, cache: Cache, options: Options = _GEN) -> Plan:
    with files.locked(config.home):
        made = plan(config, cache, options)
        if not options.checking:
            files.apply(config.root, made.edits)
    return made


def plan(
    config: Config, cache: Cache, options: Options = _GEN, repo: Repo | None = None, read: Reader | None = None
) -> Plan:
    """A hook gives the `repo` that `config.root` is in, and plans edits to the index through `read`."""
    scan, built, repo = render(config, cache, options, repo)
    folder = scan.bundle.folder
    generated = {path: bundle.file_digest(path, text.encode()) for path, text in built.files.items()}
    generated |= {path: bundle.manifest_digest({"name": scan.bundle.name} | m) for path, m in built.manifests.items()}
    bundle.refuse_collisions(folder, {*generated, *scan.bundle.authored, scan.bundle.manifest_path})
    digest = bundle.digest(scan, generated)
    if ref := options.base or config.base:
        repo = repo or require_repo(folder, "a base ref")
    history = repo and History(repo, folder, cache)
    notices = list(built.notices)

    @functools.cache
    def changes(record: Record) -> Sequence[Change] | None:
        return _changes_since(record, built, _old_files(record, folder, repo, history))

    def level(record: Record) -> Level:
        if record.structure == built.structure:
            return "patch"
        if config.breaking == "minor":
            return "minor"
        if (found := changes(record)) is None:
            notices.append(
                f"the contract of version {record.version} is neither here nor in git, so the change counts as breaking"
            )
        return "major" if found is None or any(change.impact == "breaking" for change in found) else "minor"

    if ref and repo and history:
        base = history.of_commit(repo.commit(ref))
        record = version.from_base(scan.record, digest, built.structure, base, level, options.checking)
        since = base.tip or scan.record
    else:
        past = history.of_head(scan.unmerged) if history else Past()
        marked = [side for copy in scan.copies if copy.holds_record for side in copy.sides]
        record = version.following(
            scan.record, digest, built.structure, past._replace(sides=[*past.sides, *marked]), level
        )
        since = scan.record
    if record.version != scan.record.version and repo and (repo.common_dir / "shallow").exists():
        notices.append(
            "this clone is shallow: versions from before its first commit are unseen until `git fetch --unshallow`"
        )
    made = Plan(
        config.root, config.home, scan, built, record._replace(entry=scan.entry), lambda: changes(since) or (), notices
    )
    made = made._replace(edits=planning.edits(made, read or on_disk(config.root)))
    if made.edits and not options.checking:
        changes(since)  # while the old contract is still there
    return made


def render(
    config: Config, cache: Cache, options: Options = _GEN, repo: Repo | None = None
) -> tuple[Scan, Built, Repo | None]:
    """The plugin's folder as it stands, what should be generated in it, and its repository."""
    folder = config.folder
    bundle.manifest_path(folder)
    readings = sources.read_all(config, cache)
    if options.on_read:
        options.on_read(readings)
    # Only now, so that a slow source leaves no time to edit a file between reading and writing it.
    repo = repo or open_repo(folder)
    scan = bundle.scan(folder, config.root, repo, config.is_plugin, cache)
    cache.derived(["manifest", scan.bundle.manifest], lambda: bundle.validate(scan.bundle))
    try:
        built = build(config, scan.bundle, readings, cache)
    except MissingKey as missing:
        scan = bundle.with_key(scan, missing.keys, missing.value)
        built = build(config, scan.bundle, readings, cache)
    bundle.require_semver(scan.copies[-1].path, scan.record)
    for parent in {(folder / path).parent for path in (*built.files, *built.manifests)}:
        if not parent.resolve().is_relative_to(folder) and config.root == config.home:
            raise InputError.at(parent, "leads out of the plugin's folder; make it a real folder")
    return scan, built, repo


def on_disk(root: Path) -> Reader:
    return lambda paths: [files.current(root / path) for path in paths]


def in_commit(repo: Repo, commit: str, folder: Path) -> Files:
    return lambda path: repo.blobs([f"{commit}:{repo.relative(folder / path)}"])[0]


def in_build(built: Built) -> Files:
    return lambda path: built.files[path].encode()


def _old_files(record: Record, folder: Path, repo: Repo | None, history: History | None) -> Iterator[Files]:
    yield lambda path: files.current(folder / path)
    if repo and history and record.digest in history.commits:
        commit = history.commits[record.digest]
        yield in_commit(repo, commit, history.folder_in(commit))
    if repo:
        yield in_commit(repo, "", folder)


def _changes_since(record: Record, built: Built, candidates: Iterator[Files]) -> Sequence[Change] | None:
    """An old contract is believed only if it has the recorded structure."""
    from generator.contract import changes

    for old in candidates if record.structure else ():
        try:
            if changes.structure(changes.contract_in(old)) == record.structure:
                return changes.between(old, in_build(built))
        except changes.MALFORMED:
            continue
    return None
