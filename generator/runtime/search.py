"""Ranks verbs by how well their names and help match a few words."""

from __future__ import annotations

import functools
import heapq
import itertools
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from .tools import Derived

_WORD = re.compile(r"[^\W_]{1,40}")
_SENTENCE_END = re.compile(r"\.\s|\n\n")
_ENDINGS = re.compile(r"(?<=...)(?:ion|ing|ed|ie|ate?|(?<![su])s|[ey]|(?<=(.))\1)$")
_FILLER = (
    "a about an and another any are as at be being by can do does for from give have how i in inside into is it its "
    "me my of one or some that the their them there this to use want when with without"
)
# Programs name the same few actions in different words.
_SYNONYMS = (
    "delete remove drop rm erase purge clear clean prune destroy uninstall discard",
    "list ls show print output display view see get read what which",
    "create make new add generate produce init",
    "change modify edit alter set update",
    "update upgrade bump refresh sync",
    "install add setup",
    "run execute exec launch invoke",
    "find search query lookup grep",
    "copy cp duplicate clone backup",
    "rename move mv name",
    "move transfer",
    "alias name shortcut",
    "enable on activate start",
    "disable off deactivate stop",
    "stop cancel abort kill prevent",
    "switch select choose checkout",
    "check validate verify test",
    "import load insert",
    "export dump",
    "save store write set",
    "config configuration settings",
    "path where location directory dir folder",
    "all every everything",
    "repo repository",
    "app application package program tool",
    "plugin extension package",
    "row record entry",
    "column field",
    "comment reply",
    "sample example starter template",
    "string text",
    "env environment venv virtualenv",
)
_COMMON = frozenset(" ".join(_SYNONYMS).split())
_SYNONYM_WEIGHT = 0.7
_SATURATION = 3
"""The weight at which a word earns half of what it can, so that repeating it cannot outweigh a second word."""
_SENTENCE_WEIGHT = 0.35
"""What each word earns on top when one short sentence of a verb's help has all of the question's words."""
_SHORT_SENTENCE = 5  # words

Meanings = dict[str, float]
"""The stems that may stand for one word of a question, and what a match of each is worth."""


class Index:
    """Ranks verbs by each word that their help has, in the manner of BM25, and by words that it has together."""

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
        self._sentences = _Sentences(tools)
        self._names = {stem for tool in tools for word in tool.command.path for stem in stems_of(word)}
        self._synonyms: dict[str, set[str]] = defaultdict(set)
        for group in map(_stems, _SYNONYMS):
            for stem in group:
                self._synonyms[stem] |= group

    def best(self, query: str, count: int) -> list[Derived]:
        """Returns up to `count` verbs that match any word, the best first."""
        words = [word for word in _WORD.findall(query.lower()) if word not in _FILLER.split()]
        # A name may be the initials of three words, as `fts` is of "full-text search".
        initials = {"".join(word[0] for word in words[start : start + 3]) for start in range(len(words) - 2)}
        question = [self._meanings(stem) for stem in sorted({*map(_stem, words), *(initials & self._names)})]
        totals = self._sentences.scores(question)
        for meanings in question:
            for number, score in _best_matches(meanings, self._postings).items():
                totals[number] += score
        return [self._tools[number] for number in heapq.nsmallest(count, totals, key=lambda n: (-totals[n], n))]

    def _meanings(self, wanted: str) -> Meanings:
        meanings = {}
        for stem in self._synonyms.get(wanted, {wanted}):
            # Help is short, so a word may be rare by chance. The root keeps such a word from deciding alone.
            rarity = math.sqrt(math.log(1 + len(self._tools) / (1 + len(self._postings.get(stem, ())))))
            meanings[stem] = rarity if stem == wanted else _SYNONYM_WEIGHT * rarity
        return meanings


class _Sentences:
    """Finds a verb that does many things by the one option or sentence that is about the question."""

    def __init__(self, tools: Sequence[Derived]) -> None:
        verbs_by_text: dict[str, list[int]] = defaultdict(list)
        for number, (_, _, command) in enumerate(tools):
            texts = [" ".join([*command.path, command.summary]), *_SENTENCE_END.split(command.description)]
            for text in {*texts, *(f"{option.name} {option.description}" for option in command.options)}:
                verbs_by_text[text].append(number)
        self._verbs = list(verbs_by_text.values())
        self._postings: dict[str, dict[int, float]] = defaultdict(dict)
        filler = _stems(_FILLER)
        for number, (text, verbs) in enumerate(verbs_by_text.items()):
            stems = _stems(text) - filler
            # A sentence says less when it is long, or when many verbs have it.
            dilution = (0.5 + 0.5 * max(1, len(stems) / _SHORT_SENTENCE)) * math.sqrt(len(verbs))
            for stem in stems:
                self._postings[stem][number] = _SENTENCE_WEIGHT / dilution

    def scores(self, question: Sequence[Meanings]) -> dict[int, float]:
        """Returns each verb's score for its best sentence that has two or more of the words, and 0 for any other."""
        by_word = [_best_matches(meanings, self._postings) for meanings in question]
        best: dict[int, float] = defaultdict(float)
        for sentence, count in Counter(itertools.chain(*by_word)).items():
            if count > 1:
                score = sum([scores.get(sentence, 0) for scores in by_word]) * (count - 1) / (len(question) - 1)
                for number in self._verbs[sentence]:
                    if score > best[number]:
                        best[number] = score
        return best


def _best_matches(meanings: Meanings, postings: dict[str, dict[int, float]]) -> dict[int, float]:
    """Returns the score of each verb or sentence for one word, or for its best synonym."""
    scores: dict[int, float] = {}
    for stem, worth in meanings.items():
        for number, weight in postings.get(stem, {}).items():
            if worth * weight > scores.get(number, 0):
                scores[number] = worth * weight
    return scores


def _fields(tool: Derived) -> Iterator[tuple[Sequence[str], float, int]]:
    """Yields each part of a verb's help, with the weight of a word in it and its usual number of words."""
    command = tool.command
    groups = (tool.program.groups.get(" ".join(command.path[:depth])) for depth in range(1, len(command.path)))
    yield [tool.program.name], 1, 1
    yield [*command.path, *command.aliases], 4, 2
    yield [command.summary], 3, 8
    yield _halves(command.path), 2, 2
    yield [group.summary for group in groups if group], 1, 8
    yield [command.description, *command.examples], 1.5, 30
    yield [option.name for option in command.parameters], 0.6, 10
    yield [option.description for option in command.parameters], 0.6, 40


def _halves(path: Sequence[str]) -> list[str]:
    """Returns the words that a name such as `runpip` or `autoupdate` joins, where one of them is a common one."""
    splits = [(word[:place], word[place:]) for word in path if word.isalpha() for place in range(3, len(word) - 2)]
    return [half for split in splits if not _COMMON.isdisjoint(split) for half in split]


def _stems(text: str) -> set[str]:
    return set(map(_stem, _WORD.findall(text.lower())))


@functools.lru_cache(maxsize=2**16)
def _stem(word: str) -> str:
    """Returns what an English word shares with its other forms: `dropping` and `drops` both give `drop`."""
    shorter = _ENDINGS.sub("", word, count=1)
    return word if shorter == word else _stem(shorter)
