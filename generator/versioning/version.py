"""Decides the next version. Pure: what git knows arrives as values."""

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

from generator.bundle.manifest import Record

if TYPE_CHECKING:
    from semver import Version

Level = Literal["patch", "minor", "major"]
LevelSince = Callable[[Record], Level]
"""How far the plugin has moved since a record."""


class Past(NamedTuple):
    tip: Record | None = None
    used: Sequence[Record] = ()
    """Every record in the branch's history."""
    elsewhere: Sequence[Record] = ()
    """Those in the history of a commit that is being merged, picked or rebased."""
    sides: Sequence[Record] = ()
    """The two sides of that operation, when both moved the version."""


def reused(now: Record, past: Past) -> bool:
    """Whether the version has named other content before. One from a base ref does so by design."""
    return not now.based and any(
        old.version == now.version and old.digest not in (None, now.digest) for old in past.used
    )


def following(now: Record, digest: str, structure: str, past: Past, level: LevelSince) -> Record:
    """The record for content with this digest, one bump from the recorded one."""
    if now.by_hand and now.recorded and _above(now.recorded, [now.version]):
        now = now._replace(version=now.recorded)
    unchanged = now.digest == digest
    kept = Record(now.version, digest, now.version, structure, now.raised, now.based and unchanged and not now.by_hand)
    taken = [record.version for record in (*past.used, *past.elsewhere, *past.sides)]
    contested = not _above(now.version, [side.version for side in past.sides])
    if not reused(kept, past) and not contested:
        if now.by_hand and (unchanged or _above(now.version, taken)):
            return kept._replace(raised=now.version)
        if unchanged or now.digest is None:
            return kept
    since = past.sides if contested else [now if now.digest else past.tip or now]
    version = _bump_above(since, [now.version, *taken], level)
    return Record(version, digest, version, structure, now.raised)


def from_base(now: Record, digest: str, structure: str, base: Past, level: LevelSince, at_least: bool) -> Record:
    """The base's version plus one bump. With `at_least`, a true record that is higher than that stands."""
    if base.tip is None:
        needed = now.version
    elif base.tip.digest is None:  # the branch adopts plugin-gen, so changes count from its own first record
        moved = now.digest not in (None, digest)
        needed = _highest([now.version, _bumped(base.tip.version, level(now)) if moved else base.tip.version])
    elif base.tip.digest == digest:
        needed = base.tip.version
    else:
        needed = _bump_above([base.tip], [record.version for record in base.used], level)
    if (
        now.digest == digest
        and not now.by_hand
        and (now.version == needed or (at_least and _above(now.version, [needed])))
    ):
        return now
    raised = now.raised
    if now.by_hand:
        raised = now.version if _above(now.version, [now.recorded or ""]) else None
    if raised and _above(raised, [needed]):
        return Record(raised, digest, raised, structure, raised, based=True)
    if base.tip and base.tip.digest == digest and not base.tip.by_hand:
        return base.tip
    return Record(needed, digest, needed, structure, base.tip and base.tip.raised, based=True)


def parsed(version: str) -> "Version | None":
    from semver import Version

    return Version.parse(version) if Version.is_valid(version) else None


def raised_above(record: Record, version: str) -> bool:
    """Whether the record holds a version set by hand that `version` would undo."""
    raised = record.version if record.by_hand else record.raised
    return raised is not None and _above(raised, [version])


def _above(version: str, others: Iterable[str]) -> bool:
    """Versions that are not SemVer, as old commits may hold, are below all that are."""
    return all(
        (mine := parsed(version)) is not None and mine > other for other in filter(None, map(parsed, set(others)))
    )


def _highest(versions: Iterable[str]) -> str:
    return str(max(filter(None, map(parsed, set(versions)))))


def _bump_above(since: Sequence[Record], taken: Sequence[str], level: LevelSince) -> str:
    levels = [(record.version, level(record)) for record in since]
    version = _highest(_bumped(*pair) for pair in levels)
    if _above(version, taken):
        return version
    return _highest(_bumped(_highest(taken), step) for _, step in levels)


def _bumped(version: str, level: Level) -> str:
    from semver import Version

    old = parsed(version) or Version(0)
    new = old.replace(build=None).next_version(level)
    if old.prerelease is None:
        return str(new)
    # Leaving a pre-release is the author's decision, so count on within it.
    *name, last = old.prerelease.split(".")
    count = [str(int(last) + 1)] if last.isdigit() else [last, "1"]
    return str(new.replace(prerelease=".".join([*name, *count])))
