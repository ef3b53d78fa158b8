"""What git knows about plugins' versions. One pass over the history serves all the plugins of a project."""

import functools
import os
from collections.abc import Sequence
from typing import Any, NamedTuple

from generator.bundle import manifest
from generator.bundle.manifest import Record
from generator.bundle.statements import Place
from generator.core.marks import MARK
from generator.core.values import table_at
from generator.system.cache import Cache
from generator.system.git import Repo
from generator.versioning.version import Past

# How far back to look for a commit whose history is already in the cache.
_RECENT = 300

_Ledger = dict[str, dict[str, list[list[Any]]]]
"""For each file, and each entry in it ("" for the whole file), rows of a commit and the record that it introduced."""


class Subject(NamedTuple):
    """A plugin, by the place that holds its record now."""

    place: Place
    name: str


class History:
    def __init__(self, repo: Repo, subjects: Sequence[Subject], cache: Cache) -> None:
        self.repo, self._cache = repo, cache
        self._names = {subject.place.file: subject.name for subject in subjects}
        self._ledgers: dict[str, _Ledger] = {}
        self._records = functools.cache(lambda name: _records_in(repo.blob(name)))
        self._name_in = functools.cache(lambda blob: _name_in(repo.blob(blob) or b""))
        self._find_commit = functools.cache(repo.find_commit)
        self._manifests_in = functools.cache(self._list_manifests)

    def records(self, subject: Subject, commit: str) -> dict[Record, str]:
        """Each record in a commit's history, with the commit that introduced it. The oldest comes first."""
        if commit not in self._ledgers:
            self._ledgers[commit] = self._ledger(self._names, commit)
        rows = self._ledgers[commit].get(subject.place.file, {}).get(subject.place.entry or "", [])
        return {Record(*row[1:]): row[0] for row in rows}

    def tip(self, subject: Subject, commit: str) -> Record | None:
        place = self.place_in(subject, commit)
        return self._records(f"{commit}:{place.file}").get(place.entry or "")

    def place_in(self, subject: Subject, commit: str) -> Place:
        """Where the record was in a commit: here, or in a manifest of that name that has gone or been taken over."""
        file = subject.place.file
        if subject.place.entry or self.repo.blob(f"{commit}:{file}"):
            return subject.place
        for path in self._manifests_in(commit).get(subject.name, ()):
            if not (self.repo.top / path).exists() or manifest.folder_of(path) == manifest.folder_of(file):
                return Place(path)
        return subject.place

    def past(self, subject: Subject, is_unmerged: bool) -> Past:
        """HEAD's history, and that of any merge, cherry-pick or rebase under way."""
        head = self.repo.head
        if head is None:
            return Past()
        past = Past(list(self.records(subject, head)), published=lambda: self._published_records(subject))
        for operation, commit in self.repo.incoming:
            theirs = self.records(subject, commit)
            if operation == "merge":
                past = past._replace(used=[*past.used, *theirs])
            else:
                past = past._replace(elsewhere=[*past.elsewhere, *theirs])
            if operation != "rebase":
                base = self._merge_bases[commit] if operation != "pick" else f"{commit}^"
                tips = (name and self.tip(subject, name) for name in (head, commit, base))
                past = _contested(past, *(tip or None for tip in tips))
        if is_unmerged:  # `cherry-pick -n` and `stash pop` leave no trace but the index's stages
            file, entry, _ = subject.place
            past = _contested(past, *(self._records(f":{stage}:{file}").get(entry or "") for stage in "231"))
        return past

    @functools.cached_property
    def _merge_bases(self) -> dict[str, str | None]:
        return {commit: self.repo.merge_base("HEAD", commit) for _, commit in self.repo.incoming}

    def _published_records(self, subject: Subject) -> list[Record]:
        blobs = self._published_blobs.get(subject.place.file, ())
        return [record for blob in blobs if (record := self._records(blob).get(subject.place.entry or ""))]

    @functools.cached_property
    def _published_blobs(self) -> dict[str, set[str]]:
        """The states of each file that tags and the branch's upstream hold, and HEAD's history does not."""
        blobs: dict[str, set[str]] = {}
        tips = self.repo.published_tips()
        for change in self.repo.changes_to(list(self._names), tips, ["HEAD"]) if tips else ():
            blobs.setdefault(change.path, set()).update(filter(None, [change.after]))
        return blobs

    def _ledger(self, names: dict[str, str], commit: str) -> _Ledger:
        """`names` gives the name of the plugin whose record each file holds."""
        # A shallow clone's history grows when it is deepened.
        key = ["history", names, self.repo.shallow]
        if (ledger := self._cache.load([*key, commit])) is not None:
            return dict(ledger)
        recent = self.repo.recent_commits(commit, _RECENT) if self._cache.enabled else []
        known = next(([old] for old in recent if self._cache.load([*key, old])), [])
        ledger = (self._cache.load([*key, *known]) if known else None) or {}
        seen = {(f, entry, *row[1:]) for f in ledger for entry, rows in ledger[f].items() for row in rows}
        for change in reversed([*self.repo.changes_to(list(names), [commit], known)]):
            if change.path not in ledger:  # before its first commit here, the plugin may have been elsewhere
                ledger[change.path] = self._before_move(change.path, names, f"{change.commit}^")
            for entry, record in (_records_in(self.repo.blob(change.after)) if change.after else {}).items():
                if (change.path, entry, *record) not in seen:
                    seen.add((change.path, entry, *record))
                    ledger[change.path].setdefault(entry, []).append([change.commit, *record])
        ledger |= {file: self._before_move(file, names, commit) for file in names.keys() - ledger.keys()}
        self._cache.store([*key, commit], ledger)
        return dict(ledger)

    def _before_move(self, file: str, names: dict[str, str], revision: str) -> dict[str, list[list[Any]]]:
        """The rows of the file that held a plugin's record before `file` did."""
        if commit := self._find_commit(revision):
            former = self.place_in(Subject(Place(file), names[file]), commit).file
            if former != file:
                return self._ledger({former: names[file]}, commit)[former]
        return {}

    def _list_manifests(self, commit: str) -> dict[str, list[str]]:
        """The paths of a commit's authored manifests, by their plugins' names."""
        paths: dict[str, list[str]] = {}
        for line in self.repo.committed_files(commit):
            facts, _, path = line.partition("\t")
            if os.path.basename(path) == "plugin.json":
                paths.setdefault(self._name_in(facts.split()[2]), []).append(path)
        return paths


def _name_in(data: bytes) -> str:
    """The plugin's name, if this is an authored manifest."""
    return "" if MARK.encode() in data else str(manifest.stored(data).get("name"))


def _records_in(data: bytes | None) -> dict[str, Record]:
    """The record of a manifest, under "", and those of a marketplace's entries, under their names."""
    document = manifest.stored(data)
    listed = document.get("plugins")
    objects = {str(entry.get("name")): entry for entry in map(table_at, listed if isinstance(listed, list) else ())}
    return {name: manifest.record(one) for name, one in {**objects, "": document}.items() if "version" in one}


def _contested(past: Past, ours: Record | None, theirs: Record | None, base: Record | None) -> Past:
    """Adds both sides of a merge, if each has moved the version its own way."""
    if ours and theirs and len({record and (record.version, record.digest) for record in (ours, theirs, base)}) == 3:
        return past._replace(sides=[*past.sides, ours, theirs])
    return past
