"""Decides the next version. These functions are pure: what git knows arrives as values.

An example. The manifest records version 1.2.0, with the digest of the content that it stood for.

- The content still has that digest: the version stays 1.2.0.
- A skill was reworded, so the digest differs and the structure does not: 1.2.1.
- A verb was added: 1.3.0.
- The same, but 1.3.0 was used and then reverted. Claude Code would run its cached files for that number, so: 1.4.0.
- The same, but the author has typed 2.0.0: that is kept, as the version of this change.
- The same, but the plugin had reached 5.0.0 before it had a record, and its author went back to 1.0.0: still 1.3.0.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple, get_args

from generator.bundle.manifest import Record

if TYPE_CHECKING:
    from semver import Version

Level = Literal["patch", "minor", "major"]
LevelSince = Callable[[Record], Level]
"""Says how far the plugin has moved since a record."""


class Past(NamedTuple):
    used: Sequence[Record] = ()
    """Every record in the branch's history."""
    elsewhere: Sequence[Record] = ()
    """Those in the history of a commit that is being picked or rebased."""
    sides: Sequence[Record] = ()
    """The two sides of a merge, a pick or a rebase, when both moved the version."""
    published: Callable[[], Sequence[Record]] = tuple
    """Gives those that only tags and the upstream hold. A new number avoids them, but need not be above them."""


def following(stated: Record, content: Record, past: Past, level: LevelSince) -> Record:
    """The record for the content, at most one bump from the stated one. Of `content`, only the hashes count."""
    if stated.by_hand and stated.recorded and is_above(stated.recorded, [stated.version]):
        stated = stated._replace(version=stated.recorded)
    unchanged = stated.digest == content.digest
    kept = _numbered(content, stated.version, stated.raised, stated.based and unchanged and not stated.by_hand)
    recorded, unrecorded = _by_origin([*past.used, *past.elsewhere])
    taken = [*recorded, *(side.version for side in past.sides)]
    contested = not is_above(stated.version, [side.version for side in past.sides])
    if not _names_other_content(kept, past.used) and not contested:
        if stated.by_hand and (unchanged or (is_above(stated.version, taken) and stated.version not in unrecorded)):
            if not _is_published(kept, past):
                return kept._replace(raised=stated.version)
        elif unchanged or stated.digest is None:
            return kept
    # Where the record has been deleted, the last one in the history says what the version stood for.
    since = past.sides if contested else [stated if stated.digest else [stated, *past.used][-1]]
    bumped = _numbered(content, _bump_above(since, [stated.version, *taken], level), stated.raised)
    while bumped.version in unrecorded or _is_published(bumped, past):
        bumped = _numbered(content, _bump_above(since, [bumped.version], level), stated.raised)
    return bumped


def from_base(
    stated: Record, content: Record, base: Record | None, used: Sequence[Record], level: LevelSince, at_least: bool
) -> Record:
    """The base's version plus one bump. With `at_least`, a true record that is higher than that stands."""
    if base is None:
        needed = stated.version
    elif base.digest is None:  # the branch adopts plugin-gen, so changes count from its own first record
        moved = stated.digest not in (None, content.digest)
        needed = highest([stated.version, _bumped(base.version, level(stated)) if moved else base.version])
    elif base.digest == content.digest:
        needed = base.version
    else:
        recorded, unrecorded = _by_origin(used)
        needed = _bump_above([base], recorded, level)
        while needed in unrecorded:
            needed = _bump_above([base], [needed], level)
    is_true = stated.digest == content.digest and not stated.by_hand
    if is_true and (stated.version == needed or (at_least and is_above(stated.version, [needed]))):
        return stated
    raised = stated.raised
    if stated.by_hand:
        raised = stated.version if is_above(stated.version, [stated.recorded or ""]) else None
    if raised and is_above(raised, [needed]):
        return _numbered(content, raised, raised, based=True)
    if base and base.digest == content.digest:
        return base
    return _numbered(content, needed, base and base.raised, based=True)


def parsed(version: str) -> "Version | None":
    from semver import Version

    return Version.parse(version) if Version.is_valid(version) else None


def is_above(version: str, others: Iterable[str]) -> bool:
    """Versions that are not SemVer, as old commits may hold, are below all that are."""
    valid = filter(None, map(parsed, set(others)))
    return all((mine := parsed(version)) is not None and mine > other for other in valid)


def skips(old: str, new: str) -> bool:
    """Whether `new` is more than one bump above `old`."""
    return new != old and all(new != _bumped(old, level) for level in get_args(Level))


def highest(versions: Sequence[str]) -> str:
    """The first, unless another is above it."""
    if len(set(versions)) == 1:  # the usual case needs no import
        return versions[0]
    return str(max(filter(None, map(parsed, versions)), default=versions[0]))


def _numbered(content: Record, version: str, raised: str | None, based: bool = False) -> Record:
    return content._replace(version=version, recorded=version, raised=raised, based=based)


def _by_origin(records: Sequence[Record]) -> tuple[list[str], set[str]]:
    """The versions that had a record, which a new number must be above, and the others, which it need only avoid.

    Before a plugin had a record, its author may have started counting again on purpose.
    """
    return [one.version for one in records if one.digest], {one.version for one in records if not one.digest}


def _names_other_content(record: Record, others: Sequence[Record]) -> bool:
    """Whether its version has stood for another digest. One from a base ref does so by design.

    A version that was set by hand stands beside the digest of an earlier one, which says nothing about it.
    """
    rivals = (other for other in others if other.version == record.version and not other.by_hand)
    return not record.based and any(other.digest not in (None, record.digest) for other in rivals)


def _is_published(record: Record, past: Past) -> bool:
    """Whether a tag or the upstream holds its version, unless that is known to be for the same content."""
    rivals = (other for other in past.published() if other.version == record.version)
    return any(other.by_hand or other.digest != record.digest for other in rivals)


def _bump_above(since: Sequence[Record], taken: Sequence[str], level: LevelSince) -> str:
    levels = [(record.version, level(record)) for record in since]
    version = highest([_bumped(*pair) for pair in levels])
    if is_above(version, taken):
        return version
    return highest([_bumped(highest(taken), step) for _, step in levels])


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
