"""Ranks verbs by how well their names and help match a few words."""

from __future__ import annotations

import functools
import heapq
import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from .tools import Derived

_WORD = re.compile(r"[^\W_]+")
_ENDING = re.compile(r"(?<=...)(?:ations?|ions?|ings?|ed|ies|es|(?<![su])s)$")
_FILLER = "a an and are as at be by can do does for from how i in into is it its me my of or that the this to with"
# Programs name the same few actions in different words.
_SYNONYMS = (
    "delete remove drop rm erase purge clear clean prune destroy uninstall discard",
    "list ls show print display view see get what which",
    "create make new add generate init",
    "change modify edit alter set update",
    "update upgrade bump refresh",
    "run execute exec launch invoke",
    "find search query lookup grep",
    "copy cp duplicate clone backup",
    "rename move mv",
    "enable on activate start",
    "disable off deactivate stop",
    "check validate verify test",
    "import load insert",
    "export dump",
    "save store write set",
    "config configuration settings",
    "path where location directory dir folder",
    "all every everything",
    "repo repository",
    "env environment venv virtualenv",
)
_SYNONYM_WEIGHT = 0.5
_SATURATION = 1.5
"""The weight at which a word earns half of what it can, so that repeating it cannot outweigh a second word."""


class Index:
    """Maps each word's stem to the verbs that use it, with a score for each in the manner of BM25."""

    def __init__(self, tools: Sequence[Derived]) -> None:
        self._tools = tools
        self._postings: dict[str, dict[int, float]] = defaultdict(dict)
        stems_of = functools.cache(_stems)  # Verbs often share their options' help.
        for number, tool in enumerate(tools):
            weights: dict[str, float] = defaultdict(float)
            for texts, weight, usual_length in _fields(tool):
                stems = set().union(*map(stems_of, texts))
                # A word says less about a verb when it is one of many.
                share = weight / (0.5 + 0.5 * len(stems) / usual_length)
                for stem in stems:
                    weights[stem] += share
            for stem, weight in weights.items():
                self._postings[stem][number] = weight / (weight + _SATURATION)
        self._synonyms: dict[str, set[str]] = defaultdict(set)
        for group in map(_stems, _SYNONYMS):
            for stem in group:
                self._synonyms[stem] |= group

    def best(self, query: str, count: int) -> list[Derived]:
        """Returns up to `count` verbs that match any word, the best first."""
        totals: dict[int, float] = defaultdict(float)
        for stem in sorted(_stems(query) - _stems(_FILLER)):
            for number, score in self._scores(stem).items():
                totals[number] += score
        return [self._tools[number] for number in heapq.nsmallest(count, totals, key=lambda n: (-totals[n], n))]

    def _scores(self, wanted: str) -> dict[int, float]:
        """Returns each verb's score for one word, or for its best synonym."""
        scores: dict[int, float] = {}
        for stem in self._synonyms.get(wanted, {wanted}):
            postings = self._postings.get(stem, {})
            rarity = math.log(1 + len(self._tools) / (1 + len(postings)))
            factor = rarity if stem == wanted else _SYNONYM_WEIGHT * rarity
            for number, weight in postings.items():
                if factor * weight > scores.get(number, 0):
                    scores[number] = factor * weight
        return scores


def _fields(tool: Derived) -> Iterator[tuple[Sequence[str], float, int]]:
    """Yields each part of a verb's help, with the weight of a word in it and its usual number of words."""
    command = tool.command
    yield [tool.program.name], 1, 1
    yield [*command.path, *command.aliases], 4, 2
    yield [command.summary], 3, 8
    yield [command.description, *command.examples], 1, 30
    yield [option.name for option in command.parameters], 1, 10
    yield [option.description for option in command.parameters], 1, 40


def _stems(text: str) -> set[str]:
    return set(map(_stem, _WORD.findall(text.lower())))


@functools.lru_cache(maxsize=2**16)
def _stem(word: str) -> str:
    """Returns what an English word shares with its other forms: `dropping` and `drops` both give `drop`."""
    stem = re.sub(r"(?<=...)(?:ate?|[ey])$", "", _ENDING.sub("", word))
    return re.sub(r"(?<=..)(.)\1$", r"\1", stem)
