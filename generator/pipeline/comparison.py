"""Says how a plugin's planned content differs from an earlier state. gen's report, its bump and `diff` all ask here."""

import contextlib
import functools
from collections.abc import Iterator
from typing import get_args

from generator.bundle import manifest, marketplaces, parts, scan
from generator.bundle.digest import Inventory
from generator.bundle.manifest import Record
from generator.bundle.scan import Scan
from generator.bundle.statements import Documents
from generator.config import Project
from generator.contract.model import Change, Files, Impact
from generator.core.errors import InputError
from generator.pipeline.content import Content, Run
from generator.system import tree as trees
from generator.system.git import Repo
from generator.versioning.history import History, Subject


class Archive:
    """The earlier states of a run's plugins."""

    def __init__(self, run: Run, repo: Repo, contents: list[Content]) -> None:
        self.repo, self._cache = repo, run.cache
        self.history = History(repo, [subject(content.scan) for content in contents], run.cache)
        self.documents = functools.lru_cache(8)(lambda commit: Documents(trees.committed(repo, commit)))

    def scan_at(self, scanned: Scan, commit: str) -> Scan | None:
        """The plugin as a commit holds it, or None if it is not there or cannot be read."""
        location, place = scanned.location, self.history.place_in(subject(scanned), commit)
        if place != scanned.holder:
            location = location._replace(folder=manifest.folder_of(place.file))
        with contextlib.suppress(InputError):
            return scan.scan(self.documents(commit), location, self._cache)
        return None

    def names_at(self, project: Project, commit: str) -> set[str]:
        """The names of the local plugins that a commit's marketplace files list."""
        documents = self.documents(commit)
        with contextlib.suppress(InputError):
            entries = marketplaces.entries(documents, documents.tree.relative(project.root))
            return {
                entry.name for entry in entries if entry.folder and not documents.tree.is_in_submodule(entry.folder)
            }
        return set()

    def record_at(self, scanned: Scan, commit: str) -> Record | None:
        """The record that gen would have made of the plugin's files in a commit."""
        from generator.contract import changes

        if not (old := self.scan_at(scanned, commit)):
            return None
        version, digest = old.record.version, old.inventory(old.bundle.generated).digest
        with contextlib.suppress(*changes.MALFORMED):
            structure = changes.structure(changes.contract_in(files_of(old)))
            summary = parts.summary(parts.of(old.bundle))
            entry = old.counted.marketplace
            return Record(version, digest, version, structure, version, entry=entry, parts=summary, modes=old.modes)
        return None


def subject(scanned: Scan) -> Subject:
    return Subject(scanned.holder, scanned.bundle.name)


def files_of(scanned: Scan) -> Files:
    bundle = scanned.bundle
    return lambda path: bundle.read(path) if path in bundle.generated or path in bundle.excluded else None


def between(old: Scan | None, new: Content) -> list[Change]:
    """The worst first. It is empty exactly when the digests are equal.

    Raises one of `changes.MALFORMED` if the old contract has been edited by hand.
    """
    from generator.contract import changes

    if old is None:
        return [Change("additive", "plugin", new.scan.bundle.name, "added")]
    was, now = parts.of(old.bundle), parts.of(new.scan.bundle)
    described = [Change("breaking", *part, "removed") for part in sorted(was - now)]
    described += [Change("additive", *part, "added") for part in sorted(now - was)]
    described += changes.between(files_of(old), new.file)
    described.sort(key=lambda change: get_args(Impact).index(change.impact))
    generated = {*new.built.digests, *old.bundle.generated}
    files = list(_file_changes(old.inventory(old.bundle.generated), new.inventory, new.scan.bundle.manifest_path))
    # A generated file only repeats another change, unless a template or plugin-gen itself has changed.
    return described + [change for change in files if change.name not in generated] or files


def since(record: Record, content: Content, archive: Archive | None, commit: str | None) -> list[Change] | None:
    """The changes since a record, which `commit` may hold; None if its contract is nowhere to be found."""
    from generator.contract import changes

    def has_its_structure(files: Files) -> bool:
        return changes.structure(changes.contract_in(files)) == record.structure

    old = archive.scan_at(content.scan, commit) if archive and commit else None
    with contextlib.suppress(*changes.MALFORMED):
        if old and has_its_structure(files_of(old)):
            return between(old, content)
    # The record has not been committed, so only the contract says what it stood for.
    candidates = [files_of(content.scan)]
    if archive:
        candidates.append(lambda path: archive.repo.blob(f":{content.scan.path(path)}"))
    for files in candidates:
        with contextlib.suppress(*changes.MALFORMED):
            if has_its_structure(files):
                return changes.between(files, content.file)
    return None


def _file_changes(old: Inventory, new: Inventory, manifest_path: str) -> Iterator[Change]:
    for path in sorted({*old.files, *new.files}):
        if old.files.get(path) != new.files.get(path):
            detail = "added" if path not in old.files else "removed" if path not in new.files else "changed"
            yield Change("text", "file", path, "changed" if path == manifest_path else detail)
    if old.manifest != new.manifest and manifest_path:
        yield Change("text", "file", manifest_path, "changed")
    if old.marketplace != new.marketplace:
        yield Change("text", "marketplace entry", str(new.manifest.get("name")), "changed")
