"""Guesses each verb's effect from its name, for a draft that `init` writes as comments and never as live keys."""

import re
from collections import defaultdict
from collections.abc import Sequence
from fnmatch import fnmatchcase

_WORDS = {
    "read": "cat describe diff find get help history info inspect list log logs ls path schema search show status "
    "version view which whoami",
    "write": "add apply build clone config copy create disable edit enable export generate import init insert install "
    "lock migrate move new publish pull push rename save set sync update upgrade upload upsert",
    "destructive": "clean clear delete destroy drop erase flush prune purge remove reset rm truncate undo uninstall "
    "unset wipe",
    "serve": "chat dbshell repl runserver serve shell watch",
}
_EFFECTS = {word: effect for effect, words in _WORDS.items() for word in words.split()}


def draft(paths: Sequence[Sequence[str]]) -> list[tuple[str, str]]:
    """Returns keys for a `verbs` table, each with an effect. No verb matches two of them."""
    verbs = [" ".join(path) for path in paths if path]
    by_pattern: dict[tuple[str, str], list[str]] = defaultdict(list)
    for verb in verbs:
        if guess := _guess(verb):
            by_pattern[guess].append(verb)
    lines = []
    for (pattern, effect), meant in by_pattern.items():
        is_exact = meant == [verb for verb in verbs if fnmatchcase(verb, pattern)]
        lines += [(key, effect) for key in ([pattern] if len(meant) > 1 and is_exact else meant)]
    return sorted(lines, key=lambda line: (list(_WORDS).index(line[1]), line[0]))


def _guess(verb: str) -> tuple[str, str] | None:
    """Returns a pattern for the verbs that are named like this one, and their effect."""
    # The action ends `repo list` and `db:drop`, and starts `drop-table`.
    parts = re.fullmatch(r"(?:.*([ :]))?([a-z]+)(?:([-_])[\w-]+)?", verb)
    if not parts or parts[2] not in _EFFECTS:
        return None
    before, word, after = parts.groups()
    return f"{f'*{before}' if before else ''}{word}{f'{after}*' if after else ''}", _EFFECTS[word]
