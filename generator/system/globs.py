"""Glob patterns: `*`, `?`, `[…]`, and `**` for any depth. A pattern that matches a folder matches all that is in it."""

import os
import posixpath
import re
from typing import NamedTuple

NEVER = frozenset({".git", "__pycache__"})
# A pattern that starts with a wildcard, and does not name these, does not look inside them.
_INSTALLED = frozenset({".venv", "node_modules"})
_WILD = r"\*\*/|\*\*|\*|\?|\[!?[^\]/]+\]"


class Matches(NamedTuple):
    files: list[str]
    folders: list[str]
    """The folders that were searched."""


def matcher(pattern: str) -> "re.Pattern[str]":
    """An expression for `fullmatch` on a relative path with forward slashes."""
    pattern = posixpath.normpath(pattern)
    pieces = re.split(f"({_WILD})", "**" if pattern == "." else pattern)
    parts = [_wildcard(piece) if index % 2 else re.escape(piece) for index, piece in enumerate(pieces)]
    return re.compile("".join(parts) + "(?:/.*)?", re.DOTALL)


def expand(folder: str, pattern: str) -> Matches:
    """The files under `folder` that match, sorted and relative to it."""
    pattern = posixpath.normpath(pattern)
    fixed, *wild = re.split(_WILD, pattern, maxsplit=1)
    start = posixpath.dirname(fixed) if wild else fixed
    if os.path.isfile(os.path.join(folder, start)):
        return Matches([] if wild else [start], [])
    matches = matcher(pattern).fullmatch
    depth = float("inf") if "**" in pattern else pattern.count("/")
    skipped = NEVER | {name for name in _INSTALLED if name not in pattern and start in ("", ".")}
    found = Matches([], [])
    followed = set()
    pending = ["" if start in ("", ".") else start + "/"]
    while pending:
        prefix = pending.pop()
        found.folders.append(os.path.join(folder, prefix))
        try:
            entries = list(os.scandir(found.folders[-1]))
        except OSError:
            continue
        for entry in entries:
            name = prefix + entry.name
            if not entry.is_dir():
                if matches(name):
                    found.files.append(name)
            elif entry.name not in skipped and (name.count("/") < depth or matches(name)):
                if entry.is_symlink():  # each link once, so that a loop ends
                    link = os.path.realpath(os.path.dirname(entry.path)), entry.name
                    if link in followed:
                        continue
                    followed.add(link)
                pending.append(name + "/")
    found.files.sort()
    return found


def _wildcard(piece: str) -> str:
    if not piece.startswith("["):
        return {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}[piece]
    import fnmatch

    # `[id].ts` is a file's name as often as it is a set of letters. The slice drops the closing anchor.
    return f"(?:{re.escape(piece)}|{fnmatch.translate(piece)[:-2]})"
