"""Which files a plugin ships."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from generator.bundle.copies import MARKETPLACE
from generator.core.documents import CONFLICT
from generator.core.errors import InputError
from generator.system.git import SUBMODULE, Entry, Repo

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

MAX_FILES = 200_000
WALKED = Entry("?", "")
"""Stands for each file that was found without git."""
_LITTER = (
    r"(?:^|/)(?:\.DS_Store|\._[^/]*|Icon\r|Thumbs\.db|desktop\.ini|__pycache__/.*|\.[^/]+\.sw[op]|\.#[^/]*)$"
    r"|(?:~|\.pyc|\.orig)$"
)


def listing(folder: Path, root: Path, repo: Repo | None) -> dict[str, Entry]:
    """All in the folder that git does not ignore and that is not litter. It may name deleted files."""
    found = _from_git(folder, repo) if repo else {}
    # A folder that is ignored as a whole is shipped some other way.
    if not (found or (repo and repo.tracked_only)):
        found = dict.fromkeys(_walk(folder, root), WALKED)
    litter = re.compile(_LITTER).search
    return {path: entry for path, entry in sorted(found.items()) if not litter(path) and path != MARKETPLACE}


def refuse_conflict(path: Path, data: bytes) -> None:
    if re.search(CONFLICT.encode(), data):
        raise InputError.at(path, "unresolved merge conflict; resolve it, then run again")


def _from_git(folder: Path, repo: Repo) -> dict[str, Entry]:
    prefix = repo.relative(folder)
    found = {}
    for path, entry in repo.files(prefix).items():
        name = path.removeprefix(f"{prefix}/").removesuffix("/")
        if entry.mode == SUBMODULE or path.endswith("/"):
            if not (inner := repo.inner(path)):
                found[name] = Entry("S", "")
                continue
            found |= {f"{name}/{p}": e for p, e in _from_git(inner.top, inner).items()}
        else:
            found[name] = entry
    return found


def _walk(folder: Path, root: Path) -> Iterator[str]:
    """Without git, as in an sdist, .gitignore files still count."""
    rules = [rule for parent in reversed(folder.parents) if parent.is_relative_to(root) for rule in _rules(parent)]
    pending = [(folder, rules)]
    count = 0
    while pending:
        parent, rules = pending.pop()
        rules = [*rules, *_rules(parent)]
        for entry in os.scandir(parent):
            is_folder = entry.is_dir(follow_symlinks=False)
            path = f"{entry.path}/" if is_folder else entry.path
            verdicts = (spec.check_file(path[size:]).include for size, spec in reversed(rules))
            if entry.name == ".git" or next((ignored for ignored in verdicts if ignored is not None), False):
                continue
            if (count := count + 1) > MAX_FILES:
                raise InputError.at(folder, f"more than the limit of {MAX_FILES:,} files; ignore what does not ship")
            if is_folder:
                pending.append((Path(entry.path), rules))
            else:
                yield entry.path[len(str(folder)) + 1 :].replace(os.sep, "/")


def _rules(folder: Path) -> "list[tuple[int, GitIgnoreSpec]]":
    if not (folder / ".gitignore").is_file():
        return []
    from pathspec import GitIgnoreSpec

    lines = (folder / ".gitignore").read_text("utf-8-sig", "replace").splitlines()
    return [(len(str(folder)) + 1, GitIgnoreSpec.from_lines(lines))]
