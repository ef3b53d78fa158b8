"""Looks at files that git does not know: installed packages, ignored files, and projects without a repository."""

import os
import posixpath
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from generator.core import globs
from generator.core.errors import InputError

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

    _Rules = list[tuple[int, GitIgnoreSpec]]
    """Each .gitignore, the nearest first, after the length of the prefix to take off a path before it is matched."""

MAX_FILES = 200_000
_NEVER = (".git", "__pycache__")
_ENVIRONMENT_SIGNS = ("pyvenv.cfg", "conda-meta")


def stamp(path: str | Path) -> str:
    """A text that changes with the file. It holds the time of the inode's last change, which cannot be set back."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return ""
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def changed_since(path: str, moment: int) -> bool:
    """`moment` is in nanoseconds. A file's clock may be a tick behind it."""
    return os.path.isfile(path) and os.stat(path).st_ctime_ns >= moment - 12_000_000


def installed(folder: str | Path) -> list[str]:
    """Stamps that change when a package is installed into the folder, even at the version that was there."""
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError:
        return []
    # A package's own folder changes whenever Python writes bytecode into it, so its record stands for it.
    return [
        entry.name + ("" if entry.is_dir() and not entry.name.endswith("-info") else stamp(entry.path))
        for entry in entries
        if entry.name not in (*_NEVER, ".cache")
    ]


def expand(folder: str | Path, pattern: str) -> list[str]:
    """The files and links that match a pattern, sorted and relative to `folder`."""
    start, matches = globs.fixed_part(pattern), globs.matcher([pattern])
    paths = [start] if os.path.isfile(f"{folder}/{start}") else []
    depth = MAX_FILES if "**" in pattern else pattern.count("/")
    for parent, folders, names in os.walk(f"{folder}/{start}"):
        prefix = posixpath.normpath(Path(os.path.relpath(parent, folder)).as_posix()) + "/"
        prefix = prefix.removeprefix("./")
        paths += [prefix + name for name in (*names, *(f for f in folders if os.path.islink(f"{parent}/{f}")))]
        folders[:] = [f for f in folders if f not in _NEVER and (prefix.count("/") < depth or matches(prefix + f))]
    return sorted(filter(matches, paths))


def is_environment(folder: str | Path) -> bool:
    return any(os.path.exists(f"{folder}/{sign}") for sign in _ENVIRONMENT_SIGNS)


def walk(top: Path, ignored: bool = False) -> Iterator[str]:
    """The files that git would add, or else those that it would ignore. Even in an sdist, .gitignore files count."""
    # A plugin's folder that is read by itself still obeys its project's rules.
    above = [(size, spec) for size, spec in _rules(str(top.parent)) if not spec.match_file(f"{top.name}/any")]
    pending = [(str(top), "", above)]
    count = 0
    while pending:
        parent, prefix, rules = pending.pop()
        entries = {entry.name: entry.is_dir(follow_symlinks=False) for entry in os.scandir(parent)}
        if prefix and not entries.keys().isdisjoint(_ENVIRONMENT_SIGNS):
            continue
        if (count := count + len(entries)) > MAX_FILES:
            raise InputError.at(top, f"more than the limit of {MAX_FILES:,} files; list some in .gitignore")
        rules = [*_rules(parent), *rules] if ".gitignore" in entries else rules
        for name, is_folder in entries.items():
            if name in _NEVER:
                continue
            path = f"{parent}/{name}"
            is_ignored = bool(rules) and _is_ignored(f"{path}/" if is_folder else path, rules)
            if is_folder and not is_ignored:
                pending.append((path, f"{prefix}{name}/", rules))
            elif is_ignored == ignored and not (is_folder and is_environment(path)):
                yield prefix + name


def _is_ignored(path: str, rules: "_Rules") -> bool:
    verdicts = (spec.check_file(path[size:]).include for size, spec in rules)
    return next((verdict for verdict in verdicts if verdict is not None), False)


def _rules(folder: str) -> "_Rules":
    if not (file := Path(folder, ".gitignore")).is_file():
        return []
    from pathspec import GitIgnoreSpec

    return [(len(folder) + 1, GitIgnoreSpec.from_lines(file.read_text("utf-8-sig", "replace").splitlines()))]
