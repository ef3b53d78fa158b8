"""Finds a spec's verbs and flags in one page of hand-written help. Knowing what to look for, it needs no layout."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePath

from generator.runtime.verbs import Command
from generator.sources.cli.help_reader.page import Path

_FLAG = r"(?<![\w-])--?[^\W\d_](?:[\w-]|\.(?=\w))*|(?<![^\s\[])-(?![^\s\]])"
_BARE = r"[a-z][\w:.-]*(?<![.:])"
# Where a line's synopsis ends and its prose starts.
_PROSE = r"\s{2,}(?![-\[<\s])|\s[-–—#|]\s(?![-\[<])|:\s"
_HEADING = r"(?m)^(?=(?:\S.*:| {1,2}[A-Z][\w ]*:|[A-Z][A-Z ]+)$)"
_OF_VERBS = r"(?i).*(command|usage|synopsis|verb|action|task|positional)"
_MAX_LINE = 20_000


class FreeForm:
    """The verbs and flags in the page. A flag belongs to the verb whose entry it is in, or else to `()`."""

    def __init__(self, commands: Sequence[Command], names: Sequence[str], page: str) -> None:
        self.known = {tuple(c.path[: depth + 1]): None for c in commands for depth in range(len(c.path))}
        self._verbs = {tuple(command.path) for command in commands}
        self._aliases = {(*c.path[:-1], a): tuple(c.path) for c in commands for a in c.aliases}
        self._programs = {PurePath(name).stem for name in names if not name.startswith("-")}
        self._ending_in: dict[str, list[Path]] = defaultdict(list)
        for path in self.known:
            self._ending_in[path[-1]].append(path)
        self.named: set[Path] = set()
        self._mentioned: dict[Path, set[str]] = defaultdict(set)
        self.offered: dict[Path, set[str]] = defaultdict(set)
        """The flags in a synopsis, as opposed to those in prose, which may be another program's."""
        self.shorts: dict[str, set[str]] = {}
        self.unknown_verbs: set[Path] = set()
        """Unknown words that are listed the way that verbs are."""
        self._read(page)

    def mentioned(self, path: Path) -> set[str]:
        """Returns the flags that the page names for the verb, or for a group that it is in."""
        return {flag for depth in range(len(path) + 1) for flag in self._mentioned[path[:depth]]}

    def _read(self, page: str) -> None:
        page = re.sub(r"--\[no-\]([\w-]+)", r"--\1 --no-\1", re.sub("[│┃]", " ", page))
        earlier: set[Path] = set()
        for section in re.split(_HEADING, page):
            paragraphs = ([row[:_MAX_LINE] for row in part.splitlines()] for part in re.split(r"\n\s*\n", section))
            listed = {path for lines in paragraphs for path in self._listed(filter(str.strip, lines))}
            unknown = {path for path in listed if path not in self.known and path not in self._aliases}
            unknown_verbs = {path for path in unknown if path[-1] not in ("help", "completion")}
            verbs = (listed & self._verbs) - {()}
            new, repeated = len(verbs - earlier), len(verbs & earlier)
            # A later section of aliases, examples or values has rows that look like verbs, but adds few.
            if not earlier or re.match(_OF_VERBS, section) or (new > repeated and new >= len(unknown_verbs)):
                earlier |= verbs
                self.named |= listed - unknown
                self.unknown_verbs |= unknown_verbs

    def _listed(self, lines: Iterable[str]) -> Iterator[Path]:
        """Yields what a paragraph lists as if it were a verb, and records the paragraph's flags."""
        within: list[tuple[int, Path]] = [(-1, ())]
        layouts: set[tuple[int, bool]] = set()
        unknown: list[tuple[tuple[int, bool], Path]] = []
        wrapped = _MAX_LINE
        for written in lines:
            line = re.sub(r"(?i)^\s*(usage|or):", lambda label: " " * len(label[0]), written)
            indent = len(line) - len(line.lstrip())
            if indent > wrapped:  # an option's prose goes on
                self._mentioned[within[-1][1]].update(re.findall(_FLAG, line))
                continue
            wrapped = indent + 8 if line[indent:].startswith("-") else _MAX_LINE
            synopsis = re.split(_PROSE, line.strip().lstrip("$").lstrip(), maxsplit=1)[0]
            words, called = self._after_program(synopsis.replace("*", "").split(), line != written)
            while within[-1][0] >= indent:
                within.pop()
            outer = () if called else within[-1][1]
            path, rest = self._verb(outer, words)
            if path == outer and not called:
                path, rest = max((path, rest), self._verb((), words), key=lambda match: -len(match[1]))
            bare = sum(1 for word in rest if re.fullmatch(_BARE + "[.,]?", word))
            is_entry = called or (len(rest) < len(words) and (indent > 0 or bare < 2))
            if is_entry:
                within.append((indent, path))
                yield from (path[: depth + 1] for depth in range(len(path)))
                layouts.update([(indent, called)] if path != outer else [])
            owner = within[-1][1]
            most = 2 if called and indent else 1
            if owner not in self._verbs and rest and re.fullmatch(_BARE, rest[0]) and bare <= most:
                unknown.append(((indent, called), (*owner, rest[0])))
            self._mentioned[owner].update(re.findall(_FLAG, line))
            # `open|close`, `{open,close}` and `Commands: open, close` name verbs too.
            for group in re.findall(r"(?<![^\s{(\[<])[^\s|,{}()\[\]<>]+(?:(?:,| ?\|) ?[^\s|,{}()\[\]<>]+)+", line):
                yield from self._below(owner[:-1] if owner in self._verbs else owner, re.split(r"[ ,|]+", group))
            if owner not in self._verbs or not owner:
                yield from self._below(owner, rest[:1] if indent else re.findall(r": +(\S+)$", line))
            if is_entry or (re.match(r"[-\[(]", synopsis) and bare <= synopsis.count("-") and synopsis[-1] != "."):
                self._offer(owner, re.findall(_FLAG, " ".join(rest)), synopsis.startswith("-") and not is_entry)
            if listed := re.search(r"\{([^{}\s]+)\} \.\.\.", line):  # argparse's list of verbs
                yield from ((*owner, word) for word in listed[1].split(","))
        yield from (path for layout, path in unknown if layout in layouts)

    def _below(self, owner: Path, words: list[str]) -> Iterator[Path]:
        return (path for word in words for path in self._ending_in.get(word, ()) if path[:-1][: len(owner)] == owner)

    def _after_program(self, words: list[str], is_usage: bool) -> tuple[list[str], bool]:
        for index, word in enumerate(words[:3]):
            if PurePath(word).stem in self._programs and (is_usage or not index) and (word,) not in self.known:
                following = words[index + 1 : index + 3]
                if not is_usage or not any(PurePath(other).stem in self._programs - {word} for other in following):
                    return words[index + 1 :], True
        if is_usage and words:
            self._programs.add(PurePath(words[0]).stem)
            return words[1:], True
        return words, False

    def _verb(self, path: Path, words: list[str]) -> tuple[Path, list[str]]:
        """Returns the longest verb that the words spell, and the words left. `[options]` may come between them."""
        rest = words
        brackets = 0
        for index, word in enumerate(words):
            longer = (*path, word.rstrip(",:"))
            longer = self._aliases.get(longer, longer)
            if not brackets and longer in self.known:
                path, rest = longer, words[index + 1 :]
            elif brackets or word.startswith("["):
                brackets += word.count("[") - word.count("]")
            else:
                break
        return path, rest

    def _offer(self, owner: Path, flags: list[str], is_option: bool) -> None:
        longs = {flag for flag in flags if flag.startswith("--")}
        shorts = {flag for flag in flags if len(flag) == 2}
        # A spec need not give the short form of a long flag.
        self.offered[owner].update(longs or (shorts if is_option else ()))
        for flag in longs if is_option and shorts else ():
            self.shorts.setdefault(flag, set()).update(shorts)
