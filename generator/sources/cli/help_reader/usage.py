"""Reads one usage pattern, such as `[-v] <source>... [dest]`, into its positionals and its flags."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from generator.core.values import Json
from generator.sources.cli.help_reader.options import FLAG

BARE = r"[a-z0-9](?:[\w-]|[.:](?=\w))*"

_TOKEN = r"\.\.\.?|…|[\[\](){}|*]|(?:<[^<>|]{0,200}>|(?<=[\w>])\[[^\[\]\s]{0,200}\]|\.(?!\.)|[^\s\[\](){}|<>.…*])+|[<>]"
_CLOSING = {"[": "]", "(": ")", "{": "}", "<": ">"}
_MAX_NESTING = 20
_NUMBER = r"(?<=[a-z])N$|(?<=[A-Za-z])\d$"
_ANY_FLAGS = r"(?i)(?:(?:global|command|general|common|other) |[a-z_-]+[_-])?(?:options?|flags?|opts|switches)"
_ANY_VERB = r"(?i)(?:sub-?)?(?:command|cmd)s?|verb"


class Term(NamedTuple):
    """A word, or a bracket with the alternatives in it."""

    word: str
    alternatives: list[list["Term"]]
    is_optional: bool = False
    repeats: bool = False


class Usage(NamedTuple):
    positionals: list[Json]
    """As in a spec, and with "words" where the pattern has bare words, which may be verbs."""
    flags: dict[str, list[str]]
    """Each flag, with the placeholders of its values."""
    required: list[str]
    takes_any_flag: bool
    passed_on: str
    """The name of what may follow `--`, for another program."""


def read(pattern: str, value_counts: Mapping[str, int]) -> Usage:
    """`value_counts` says how many placeholders follow each flag that has a row of its own."""
    pattern = re.sub(r"(?<=[\w>])\|-(?!\S)", "", pattern)  # `FILE|-` is one word, and does not divide the line in two
    alternatives = _parse(iter(re.findall(_TOKEN, pattern)), "", 0)
    reader = _Reader(value_counts)
    positionals = reader.either(alternatives, is_required=True)
    return Usage(_merged(positionals), reader.flags, reader.required, reader.takes_any_flag, reader.passed_on)


def is_verb_placeholder(positional: Json) -> bool:
    return re.fullmatch(_ANY_VERB, positional["name"]) is not None


def _parse(tokens: Iterator[str], closing: str, nesting: int) -> list[list[Term]]:
    alternatives: list[list[Term]] = [[]]
    for token in tokens:
        terms = alternatives[-1]
        if token == closing:
            break
        if token == "|":
            alternatives.append([])
        elif token in ("...", "..", "…", "*"):
            terms[-1:] = [term._replace(repeats=True) for term in terms[-1:]]
        elif token in _CLOSING and nesting < _MAX_NESTING:
            terms.append(Term(token, _parse(tokens, _CLOSING[token], nesting + 1), token == "["))
        elif re.search(r"[\w-]", token):
            terms.append(Term(token, []))
    return alternatives


class _Reader:
    """Collects a pattern's flags while it returns its positionals."""

    def __init__(self, value_counts: Mapping[str, int]) -> None:
        self._value_counts = value_counts
        self.flags: dict[str, list[str]] = {}
        self.required: list[str] = []
        self.takes_any_flag = False
        self.passed_on = ""

    def either(self, alternatives: list[list[Term]], is_required: bool) -> list[Json]:
        """Returns the positionals of the longest alternative. Alternatives of one positional each share it."""
        each = [self._sequence(terms, is_required and len(alternatives) == 1) for terms in alternatives]
        longest = max(each, key=len)
        if len(each) > 1 and len(longest) == 1:
            given = [one[0] for one in each if one]
            names = list(dict.fromkeys(one["name"] for one in given))
            shared = {"name": " or ".join(names[:3]), "multiple": any(one["multiple"] for one in given)}
            shared |= {"required": all(one and one[0]["required"] for one in each)}
            return [shared | ({"words": names} if all("words" in one for one in given) else {})]
        shortest = min(map(len, each))
        return [one | {"required": one["required"] and place < shortest} for place, one in enumerate(longest)]

    def _sequence(self, terms: list[Term], is_required: bool) -> list[Json]:
        positionals: list[Json] = []
        pending = terms[::-1]
        while pending:
            term = pending.pop()
            if term.word == "--" and pending and not is_required:
                self.passed_on = " ".join(one["name"] for one in self._sequence(pending[-1:], False)[:1]) or "args"
                break
            if flag := re.match(FLAG, term.word):
                self._flag(flag[0], term.word[flag.end() :], pending, is_required)
            elif not term.word.startswith("-"):
                positionals += self._positionals(term, is_required)
        return positionals

    def _flag(self, flag: str, attached: str, pending: list[Term], is_required: bool) -> None:
        """Records a flag, and takes the placeholders of its values off `pending`."""
        values = [attached] if attached.strip(",") else []
        guess = int((len(pending) == 1 and not is_required) or (bool(pending) and pending[-1].word.isupper()))
        for _ in range(self._value_counts.get(flag, guess) - len(values)):
            if pending and not _starts_with_flag(pending[-1]):
                values.append(pending.pop().word)
        self.flags.setdefault(flag, values)
        self.required += [flag] if is_required else []

    def _positionals(self, term: Term, is_required: bool) -> list[Json]:
        words = [inner.word for terms in term.alternatives for inner in terms]
        is_phrase = len(term.alternatives) == 1 and all(re.fullmatch("[a-z]+", word) for word in words)
        name = _name(" ".join(words) if is_phrase else term.word)
        if re.fullmatch(_ANY_FLAGS, name):
            self.takes_any_flag = True
            return []
        if term.word == "{" and len(words) == 1 and "," in words[0]:
            choices = [word for word in words[0].split(",") if word]
            return [{"name": "choice", "required": True, "multiple": term.repeats, "choices": choices}]
        if term.alternatives and not (is_phrase and words):
            inner = self.either(term.alternatives, is_required and not term.is_optional)
            last = [one | {"multiple": one["multiple"] or term.repeats} for one in inner[-1:]]
            return [one | {"required": one["required"] and not term.is_optional} for one in inner[:-1] + last]
        has_dots = ".." in term.word or any(inner.repeats for terms in term.alternatives for inner in terms)
        repeats = term.repeats or has_dots or bool(re.search(r"(?i)\b(args|arguments|options)$", name))
        positional = {"name": name, "required": not term.is_optional, "multiple": repeats}
        return [positional | ({"words": [name]} if re.fullmatch(BARE, term.word) else {})] if name else []


def _starts_with_flag(term: Term) -> bool:
    return term.word.startswith("-") or any(_starts_with_flag(terms[0]) for terms in term.alternatives if terms)


def _name(word: str) -> str:
    name = " ".join(re.sub(r"[<>\[\]\0-\x1f]|\.\.\.?", "", word).split()).strip(",")
    return name if re.search(r"\w", name) else ""


def _merged(positionals: list[Json]) -> list[Json]:
    """Returns them with `URL [URL...]` or `<path1> <path2> ...` as one that repeats."""
    merged: list[Json] = []
    for positional in positionals:
        stem = re.sub(_NUMBER, "", positional["name"])
        last = merged[-1] if merged else None
        is_next = last and re.sub(_NUMBER, "", last["name"]) == stem and (positional["multiple"] or last["multiple"])
        if last and (is_next or last["name"] == positional["name"]):
            merged[-1] = last | {"name": stem, "multiple": True}
        else:
            merged.append(positional)
    return merged
