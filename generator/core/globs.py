"""Glob patterns: `*`, `?`, `[…]`, and `**` for any depth. A pattern that matches a folder matches all that is in it."""

import posixpath
import re
from collections.abc import Callable, Iterable

_WILD = r"\*\*/|\*\*|\*|\?|\[!?[^\]/]+\]"


def matcher(patterns: Iterable[str]) -> Callable[[str], object]:
    """A test of whether a relative path with forward slashes matches any of the patterns."""
    either = "|".join(_expression(posixpath.normpath(pattern)) for pattern in patterns)
    return re.compile(f"(?:{either})(?:/.*)?", re.DOTALL).fullmatch if either else lambda path: None


def fixed_part(pattern: str) -> str:
    """The file or folder that holds everything which the pattern can match."""
    fixed, *wild = re.split(_WILD, pattern, maxsplit=1)
    return posixpath.normpath(posixpath.dirname(fixed) if wild else fixed)


def _expression(pattern: str) -> str:
    pieces = re.split(f"({_WILD})", "**" if pattern == "." else pattern)
    return "".join(_wildcard(piece) if index % 2 else re.escape(piece) for index, piece in enumerate(pieces))


def _wildcard(piece: str) -> str:
    if not piece.startswith("["):
        return {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}[piece]
    import fnmatch

    # `[id].ts` is a file's name as often as it is a set of letters. The slice drops the closing anchor.
    return f"(?:{re.escape(piece)}|{fnmatch.translate(piece)[:-2]})"
