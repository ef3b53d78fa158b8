"""Decides a plugin's version, given its planned content and what git knows."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from generator.bundle import manifest, parts
from generator.bundle.manifest import Record
from generator.bundle.statements import Place
from generator.contract.model import CONTRACT, Change
from generator.core.errors import InputError, Message
from generator.pipeline import comparison
from generator.pipeline.comparison import Archive
from generator.pipeline.content import Content, Run
from generator.system.git import require_repo
from generator.versioning import version
from generator.versioning.version import Level, Past


class Decision(NamedTuple):
    before: Record
    """What the version stood for until now."""
    record: Record
    changes: Callable[[], Sequence[Change]]
    """Since the recorded digest, as far as that can be told."""
    notices: Sequence[Message]
    stated: Mapping[Place, str]
    """The version that each place states now."""
    stands: bool = False
    """The version was set by hand and is right, so the record need not be written for its own sake."""
    waits: bool = False
    """The version and the record are left alone until a release."""


def until_release(run: Run, content: Content) -> Decision:
    record, stated = content.scan.record, _stated_versions(run, content)
    notices = [
        Message(
            run.tree.top / place.file, f"states {number}, and the plugin {record.version}; run `plugin-gen release`"
        )
        for place, number in stated.items()
        if number != record.version
    ]
    return Decision(record, record, tuple, notices, stated, waits=True)


def in_conflict(run: Run, content: Content) -> list[Record]:
    """The two records that the plugin has between conflict markers, or none."""
    file, entry, _ = content.scan.holder
    records = {manifest.record(side.object(entry)) for side in run.documents[file].sides}
    return list(records) if len(records) > 1 else []


def is_foreign_release(run: Run, decided: Decision) -> bool:
    """Whether all that has happened is that a commit raised the version in some of its places, as release tools do."""
    before, record, repo = decided.before, decided.record, run.tree.repo
    raising = [place.file for place, number in decided.stated.items() if number == record.version]
    if (
        not repo
        or before.digest != record.digest
        or record.raised != record.version
        or len(raising) == len(decided.stated)
    ):
        return False
    return any(repo.blob(f"HEAD:{file}") == run.tree.read(file) for file in raising)


def decide(run: Run, content: Content, archive: Archive | None, base: str | None, checking: bool) -> Decision:
    scanned, judge = content.scan, _Judge(content, archive)
    versions = _stated_versions(run, content)
    before = judge.known(scanned.record, archive.repo.head if archive else None)
    # A number is never lowered, wherever it is stated.
    valid = [number for number in versions.values() if number == scanned.record.version or version.parsed(number)]
    stated = before._replace(version=version.highest(valid or [manifest.FIRST_VERSION]))
    hashes = content.hashes
    if hashes.digest == before.digest:  # An older record may lack these, which is no reason to write it again.
        hashes = hashes._replace(parts=before.parts, modes=before.modes)
    else:
        hashes = hashes._replace(parts=judge.parts, modes=scanned.modes)
    if base:
        commit = require_repo(run.tree.repo, "a base ref").commit(base)
        assert archive
        tip = archive.history.tip(judge.subject, commit)
        since, used = tip and judge.known(tip, commit), list(archive.history.records(judge.subject, commit))
        record = version.from_base(stated, hashes, since, used, judge.level, checking)
    else:
        past = judge.past(run)
        if not valid and past.used:  # it had versions once, so it starts again a patch above them
            last = version.highest([old.version for old in past.used])
            stated = hashes._replace(version=last, recorded=last, digest="unknown")
        since, record = before, version.following(stated, hashes, past, judge.level)
    if record.version != scanned.record.version and archive and archive.repo.shallow:
        text = "this clone is shallow: versions from before its first commit are unseen until `git fetch --unshallow`"
        judge.notices.append(Message(None, text))
    stands = scanned.record.by_hand and record.version == scanned.record.version
    stands &= checking or (not before.by_hand and before.digest == record.digest)
    return Decision(before, record, lambda: judge.changes(since or before) or (), judge.notices, versions, stands)


class _Judge:
    """Compares one plugin's content with the records that it has had."""

    def __init__(self, content: Content, archive: Archive | None) -> None:
        self._content, self._archive = content, archive
        self.subject = comparison.subject(content.scan)
        self.notices: list[Message] = []
        self._commits: dict[str | None, str] = {}
        """For each digest met so far, a commit that holds it."""
        self.changes = functools.cache(
            lambda old: comparison.since(old, content, archive, self._commits.get(old.digest))
        )

    @functools.cached_property
    def parts(self) -> str:
        return parts.summary(parts.of(self._content.scan.bundle))

    def known(self, record: Record, tip: str | None) -> Record:
        """A committed version that a release tool set stands for the files of the commit that set it."""
        archive = self._archive
        records = archive.history.records(self.subject, tip) if archive and tip else {}
        self._commits |= {old.digest: commit for old, commit in reversed(records.items())}
        if (
            record.by_hand
            and archive
            and record in records
            and version.is_above(record.version, [record.recorded or ""])
        ):
            commit = records[record]
            record = archive.record_at(self._content.scan, commit) or record
            self._commits[record.digest] = commit
        return record

    def past(self, run: Run) -> Past:
        archive, holder = self._archive, self._content.scan.holder
        past = archive.history.past(self.subject, holder.file in run.tree.unmerged) if archive else Past()
        for _, incoming in archive.repo.incoming if archive else ():
            self.known(self._content.scan.record, incoming)
        return past._replace(sides=[*past.sides, *in_conflict(run, self._content)])

    def level(self, record: Record) -> Level:
        old_parts = record.parts or self._unrecorded_parts(self._commits.get(record.digest))
        is_same_contract = record.structure == self._content.built.structure
        if is_same_contract and old_parts == self.parts:
            return "patch"
        if self._content.plugin.breaking == "minor":
            return "minor"
        changes = () if is_same_contract else self.changes(record)
        if changes is None:
            text = (
                f"the contract of version {record.version} is neither here nor in git, so the change counts as breaking"
            )
            self.notices.append(Message(None, text))
        is_breaking = changes is None or any(change.impact == "breaking" for change in changes)
        return "major" if is_breaking or parts.any_removed(old_parts, self.parts) else "minor"

    def _unrecorded_parts(self, commit: str | None) -> str:
        """A record lists no parts if there were none, or if the first release wrote it. Its commit tells which."""
        from generator.contract.document import generator_of

        scanned = self._content.scan
        if self._archive and commit and (old := self._archive.record_at(scanned, commit)):
            return old.parts or ""
        contract = comparison.files_of(scanned)(CONTRACT)
        return self.parts if contract and generator_of(contract) == "0.0.0" else ""


def _stated_versions(run: Run, content: Content) -> dict[Place, str]:
    """Each place that states a version, and that version. The record's own place comes first."""
    scanned, bundle = content.scan, content.scan.bundle
    # One that gen recorded has been checked, which saves an import.
    if scanned.record.version != scanned.record.recorded and not version.parsed(scanned.record.version):
        cause = f'version: "{scanned.record.version}" is not SemVer; write it as 1.2.3 or 1.2.3-rc.1'
        raise InputError.at(run.tree.top / scanned.holder.file, cause)
    stated = {place: run.documents.version_at(place) for place in (scanned.holder, *scanned.others)}
    generated = (path for path in content.built.manifests if path in bundle.generated)
    stated |= {Place(scanned.path(path)): manifest.stored(bundle.read(path)).get("version") for path in generated}
    return {place: str(number) for place, number in stated.items() if number is not None}
