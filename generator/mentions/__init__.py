"""Checks the verbs, flags, tools and API names that a plugin's authored text mentions.

A false alarm blocks a commit, so a name that could mean something else is a fault only if the previous contract had it.
"""

import difflib
import functools
import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from generator.bundle.model import Bundle
from generator.contract.changes import MALFORMED, contract_in
from generator.contract.model import Files
from generator.core.values import Json
from generator.mentions.model import Snippet, Unknown
from generator.mentions.vocabulary import Vocabulary
from generator.system.cache import Cache

Fault = tuple[str | None, str]
"""The file in the plugin, or None for a verb's `examples`, and the text."""

_READ_BY_MODELS = ("skills", "commands", "agents", "references", "SKILL.md", "README.md")
_HISTORY = re.compile(r"(?i)(^|/)(change(log|s)|history|news|release[-_]?notes)\.md$")


class _Text(NamedTuple):
    path: str | None
    snippets: list[Snippet]
    exempt: set[int]
    place: str = ""
    """Where an example is, since it has no line."""

    def fault(self, unknown: Unknown) -> Fault:
        nearest = difflib.get_close_matches(unknown.name, sorted(unknown.candidates), n=1, cutoff=0)
        remedy = f'the nearest is "{nearest[0]}". Correct it' if nearest else "remove it"
        exemption = ", or put <!-- plugin-gen: ignore --> on the line before" if self.path else ""
        return self.path, f"{self.place or f'line {unknown.line}'}: {unknown.cause}; {remedy}{exemption}"


def faults(bundle: Bundle, files: Files, unlisted: Json, cache: Cache) -> list[Fault]:
    """Returns the mentions that are wrong by the contract in `files` alone."""
    vocabulary = Vocabulary(files, unlisted)
    return _distinct(
        text.fault(unknown)
        for text in _texts(bundle, files, cache)
        for snippet in text.snippets
        for unknown in vocabulary.unknown(snippet)
        if unknown.is_certain and unknown.line not in text.exempt
    )


def stale_names(bundle: Bundle, old: Files, new: Files, unlisted: Json, cache: Cache) -> list[Fault]:
    """Returns the further mentions that were true by the old contract and are not by the new. `faults` has none."""
    try:
        before = Vocabulary(old, {})
        known = set().union(*before.names.values())
    except MALFORMED:
        return []  # a contract that was edited by hand proves nothing
    after = Vocabulary(new, unlisted)

    def stale(snippet: Snippet) -> Iterator[Unknown]:
        yield from after.removed(snippet, before)
        for unknown in after.unknown(snippet):
            is_candidate = not unknown.is_certain and unknown.name in known
            if is_candidate and all(other[:2] != unknown[:2] for other in before.unknown(snippet)):
                yield unknown

    return _distinct(
        text.fault(unknown)
        for text in _texts(bundle, new, cache)
        for snippet in text.snippets
        for unknown in stale(snippet)
        if unknown.line not in text.exempt
    )


def _distinct(faults: Iterator[Fault]) -> list[Fault]:
    return list(dict.fromkeys(faults))


def _texts(bundle: Bundle, files: Files, cache: Cache) -> Iterator[_Text]:
    for path in _markdown_files(bundle):
        key = ["code in Markdown", bundle.authored[path].digest]
        snippets, exempt = cache.remember(key, functools.partial(_parsed, bundle, path))
        yield _Text(path, [Snippet(*fields) for fields in snippets], set(exempt))
    for name, program in contract_in(files)["cli"].items():
        for command in program["commands"]:
            for index, example in enumerate(command.get("examples", ())):
                place = f'examples[{index}] of "{" ".join([name, *command["path"]])}"'
                yield _Text(None, [Snippet("block", 1, example)], set(), place)


def _parsed(bundle: Bundle, path: str) -> tuple[list[Snippet], list[int]]:
    from generator.mentions.markdown import code_in

    return code_in(bundle.read(path).decode(errors="replace"))


def _markdown_files(bundle: Bundle) -> list[str]:
    """Returns the Markdown that describes the plugin as it is. A changelog or a design note may name what is gone."""
    values = (bundle.manifest.get(key) for key in ("skills", "commands", "agents"))
    declared = [one for value in values for one in (value if isinstance(value, list) else [value])]
    places = [*_READ_BY_MODELS, *(posixpath.normpath(one) for one in declared if isinstance(one, str))]
    inside = tuple(f"{place}/" for place in places)
    paths = (path for path in bundle.authored if path.endswith(".md") and f"{path}/".startswith(inside))
    return sorted(path for path in paths if not _HISTORY.search(path))
