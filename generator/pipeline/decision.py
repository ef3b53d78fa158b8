"""Decides a plugin's version, given its planned content and what git knows."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from generator.bundle import manifest
from generator.bundle.manifest import Record
from generator.bundle.scan import Scan
from generator.bundle.statements import Place
from generator.contract.model import Change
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
    stands: bool
    """The version was set by hand and is right, so the record need not be written for its own sake."""
    stated: Mapping[Place, str]


def decide(run: Run, content: Content, archive: Archive | None, base: str | None, checking: bool) -> Decision:
    scanned, subject, hashes = content.scan, comparison.subject(content.scan), content.hashes
    commits: dict[str | None, str] = {}
    """For each digest met so far, a commit that holds it."""
    notices: list[Message] = []

    def known(record: Record, tip: str | None) -> Record:
        """A committed version that a release tool set stands for the files of the commit that set it."""
        records = archive.history.records(subject, tip) if archive and tip else {}
        commits.update({old.digest: commit for old, commit in reversed(records.items())})
        commit = next((commit for old, commit in records.items() if old == record), None)
        if record.by_hand and archive and commit and version.is_above(record.version, [record.recorded or ""]):
            record = archive.record_at(scanned, commit) or record
            commits[record.digest] = commit
        return record

    @functools.cache
    def changes(record: Record) -> Sequence[Change] | None:
        return comparison.since(record, content, archive, commits.get(record.digest))

    def level(record: Record) -> Level:
        if record.structure == hashes.structure:
            return "patch"
        if content.plugin.breaking == "minor":
            return "minor"
        if (listed := changes(record)) is None:
            text = (
                f"the contract of version {record.version} is neither here nor in git, so the change counts as breaking"
            )
            notices.append(Message(None, text))
        return "major" if listed is None or any(change.impact == "breaking" for change in listed) else "minor"

    before = known(scanned.record, archive.repo.head if archive else None)
    _require_semver(run, scanned)
    versions = stated_versions(run, content)
    # A number is never lowered, wherever it is stated.
    valid = [one for one in versions.values() if one == scanned.record.version or version.parsed(one)]
    stated = before._replace(version=version.highest(valid or [manifest.FIRST_VERSION]))
    if ref := base or content.plugin.base:
        commit = require_repo(run.tree.repo, "a base ref").commit(ref)
        assert archive
        tip = archive.history.tip(subject, commit)
        since = tip and known(tip, commit)
        record = version.from_base(
            stated, hashes, since, list(archive.history.records(subject, commit)), level, checking
        )
    else:
        past = archive.history.past(subject, scanned.holder.file in run.tree.unmerged) if archive else Past()
        marked = [
            manifest.record(side.object(scanned.holder.entry)) for side in run.documents[scanned.holder.file].sides
        ]
        sides = [*past.sides, *(marked if len(set(marked)) > 1 else ())]
        for _, incoming in archive.repo.incoming if archive else ():
            known(stated, incoming)
        since, record = before, version.following(stated, hashes, past._replace(sides=sides), level)
    if record.version != scanned.record.version and archive and archive.repo.shallow:
        text = "this clone is shallow: versions from before its first commit are unseen until `git fetch --unshallow`"
        notices.append(Message(None, text))
    stands = scanned.record.by_hand and record.version == scanned.record.version
    stands &= checking or (not before.by_hand and before.digest == record.digest)
    return Decision(before, record, lambda: changes(since or before) or (), notices, stands, versions)


def stated_versions(run: Run, content: Content) -> dict[Place, str]:
    """Each place that states a version, and that version. The record's own place comes first."""
    scanned, bundle = content.scan, content.scan.bundle
    objects = {place: run.documents[place.file].object(place.entry) for place in (scanned.holder, *scanned.others)}
    generated = (path for path in content.built.manifests if path in bundle.generated)
    objects |= {Place(scanned.path(path)): manifest.stored(bundle.read(path)) for path in generated}
    return {place: str(values["version"]) for place, values in objects.items() if "version" in values}


def _require_semver(run: Run, scanned: Scan) -> None:
    # One that gen recorded has been checked, which saves an import.
    if scanned.record.version != scanned.record.recorded and not version.parsed(scanned.record.version):
        cause = f'version: "{scanned.record.version}" is not SemVer; write it as 1.2.3 or 1.2.3-rc.1'
        raise InputError.at(run.tree.top / scanned.holder.file, cause)
