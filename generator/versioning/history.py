"""What git knows about a plugin's versions."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from generator.bundle import manifest
from generator.bundle.manifest import Record
from generator.core.marks import MARK
from generator.core.values import Json, sha256
from generator.system.cache import Cache
from generator.system.files import current
from generator.system.git import Repo
from generator.versioning.version import Past

# How far back to look for a commit whose history is already in the cache.
_RECENT = 300


class History:
    def __init__(self, repo: Repo, folder: Path, cache: Cache) -> None:
        self._repo = repo
        self._folder = folder
        self._cache = cache
        self.commits: dict[str | None, str] = {}
        """For each digest met so far, a commit that holds it."""

    def of_commit(self, commit: str) -> Past:
        entry = self._entry(commit)
        self.commits |= {row[2]: row[0] for row in entry["used"]}
        return Past(entry["tip"] and Record(*entry["tip"]), [Record(*row[1:]) for row in entry["used"]])

    def folder_in(self, commit: str) -> Path:
        """Where the plugin was in that commit: here, or in a folder that has gone and had a plugin of its name."""
        repo = self._repo
        if any(self._records([commit], self._folder)):
            return self._folder
        listed = repo.paths("ls-tree", "-r", "-z", "--name-only", commit)
        gone = [path for path in listed if os.path.basename(path) == "plugin.json" and not (repo.top / path).exists()]
        names = [manifest.stored(current(self._folder / place)).get("name") for place in manifest.PLACES]
        for path, data in zip(gone, repo.blobs(f"{commit}:{path}" for path in gone), strict=True):
            if MARK.encode() not in (data or b"") and manifest.stored(data).get("name", False) in names:
                return (repo.top / path.removesuffix(manifest.CLAUDE).removesuffix("plugin.json")).resolve()
        return self._folder

    def _entry(self, commit: str) -> Json:
        repo, cache = self._repo, self._cache
        # A shallow clone's history grows when it is deepened.
        key = ["history", repo.relative(self._folder), sha256(current(repo.common_dir / "shallow") or b"")]
        entry: Json = cache.load([*key, commit])
        if entry:
            return entry
        folder = self.folder_in(commit)
        recent = repo.words("rev-list", f"--max-count={_RECENT}", commit) if cache.enabled else []
        known = next(([old] for old in recent if cache.load([*key, old])), [])
        paths = [repo.relative(folder / place) for place in manifest.PLACES]
        changed = repo.words("rev-list", "--full-history", "--topo-order", commit, "--not", *known, "--", *paths)
        tip, *records = self._records([commit, *changed], folder)
        if changed and records[-1]:  # before its first commit here, the plugin may have been elsewhere
            parents = repo.words("rev-parse", f"{changed[-1]}^@")
            known += [parent for parent, was in zip(parents, self._records(parents, folder), strict=True) if not was]
        used = {Record(*row[1:]): row[0] for old in known for row in self._entry(old)["used"]}
        used |= {record: where for where, record in zip(changed, records, strict=True) if record}
        entry = {"tip": tip, "used": [[where, *record] for record, where in used.items()]}
        cache.store([*key, commit], entry)
        return entry

    def of_head(self, unmerged: bool) -> Past:
        """HEAD's history, and that of any merge, cherry-pick or rebase under way."""
        repo = self._repo
        if repo.head is None:
            return Past()
        past = self.of_commit(repo.head)
        for name, commit in self._incoming():
            theirs = self.of_commit(commit)
            if name == "MERGE_HEAD":
                past = past._replace(used=[*past.used, *theirs.used])
            else:
                past = past._replace(elsewhere=[*past.elsewhere, *theirs.used])
            if past.tip and theirs.tip and name != "orig-head":
                merging = name in ("MERGE_HEAD", "SQUASH_MSG")
                bases = repo.words("merge-base", repo.head, commit, allow=(0, 1)) if merging else [f"{commit}^"]
                past = _contested(past, past.tip, theirs.tip, *self._records(bases, self._folder))
        # `cherry-pick -n` and `stash pop` leave no trace but the index's stages.
        return _contested(past, *self._records([":2", ":3", ":1"], self._folder)) if unmerged else past

    def _incoming(self) -> list[tuple[str, str]]:
        git_dir = self._repo.git_dir
        found = []
        for path in ("MERGE_HEAD", "SQUASH_MSG", "rebase-merge/orig-head", "rebase-apply/orig-head"):
            if commit := re.search(rb"(?m)^(?:commit )?([0-9a-f]{40,64})$", current(git_dir / path) or b""):
                found.append((path.rpartition("/")[2], commit[1].decode()))
        # REBASE_HEAD can outlive its rebase. With reftable, neither of these is a file.
        picked = "REBASE_HEAD" if any(name == "orig-head" for name, _ in found) else "CHERRY_PICK_HEAD"
        if (git_dir / picked).exists() or (git_dir / "reftable").exists():
            found += [(picked, sha) for sha in self._repo.words("rev-parse", "-q", "--verify", picked, allow=(0, 1))]
        return found

    def _records(self, commits: Sequence[str], folder: Path) -> list[Record | None]:
        paths = [self._repo.relative(folder / place) for place in manifest.PLACES]
        blobs = self._repo.blobs(f"{commit}:{path}" for commit in commits for path in paths)
        return [manifest.stored_record(root or claude) for root, claude in zip(blobs[::2], blobs[1::2], strict=True)]


def _contested(past: Past, ours: Record | None, theirs: Record | None, base: Record | None = None) -> Past:
    if ours and theirs and len({record and (record.version, record.digest) for record in (ours, theirs, base)}) == 3:
        return past._replace(sides=[*past.sides, ours, theirs])
    return past
