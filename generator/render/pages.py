"""Splits a long reference at its headings, behind an index.

The titles form a tree: `acme db add` is below `acme db`, and `acme.utils.text` is below `acme.utils`. A branch that
is short enough is one page. A longer one has a page with its own text and an index, and a page for each branch below
it. A page is named for its branch, so its name and its text do not depend on what happens in any other.
"""

import functools
import itertools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from generator.core.values import sha256
from generator.render.templates import Templates, line

MAX_LINES = 1000
_SUMMARY_LENGTH = 60
_LINKING_WORD = r"(?:a|an|and|as|by|for|from|in|into|is|of|on|or|that|the|then|to|with)"
_LOOSE_END = re.compile(rf"(?:,(?: \S+){{1,3}}|(?:[,;:]| -| {_LINKING_WORD}| specified)+)$")
# In "Compare a and b", the "a" is a name.
_CODE_OR_ARTICLE = re.compile(
    rf"(`.*?`)|(?<= )(?:an?|this|the(?: specified| given| provided)?) (?!{_LINKING_WORD}\s)(?=[\w`])"
)
_FENCE_OR_HEADING = re.compile(r"(?m)^(?:(`{3,}).*\n(?:.*\n)*?\1`*$|(#{2,3}) (.*))")


class Sizes(NamedTuple):
    """The most characters that are kept on one page, where there are headings to split at."""

    whole: int
    branch: int


class _Branch:
    def __init__(self, words: tuple[str, ...], title: str) -> None:
        self.words, self.title = words, title
        self.text = ""
        self.below: dict[str, _Branch] = {}

    @functools.cached_property
    def whole_text(self) -> str:
        return self.text + "".join(branch.whole_text for branch in self.below.values())


def split(stem: str, text: str, templates: Templates, sizes: Sizes) -> dict[str, str]:
    """Returns each page's text by its file name. STEM.md is the reference itself, or the index."""
    pages = {stem: text} if _fits(text, sizes.whole) else _Splitter(stem, templates, sizes).pages(_tree(text))
    return {f"{name}.md": piece for whole in pages.items() for name, piece in _cut(*whole)}


def _fits(text: str, size: int) -> bool:
    return len(text) <= size and text.count("\n") <= MAX_LINES


def _tree(text: str) -> _Branch:
    headings = [match for match in _FENCE_OR_HEADING.finditer(text) if match[2]]
    starts = [match.start() for match in headings] + [len(text)]
    root = section = _Branch((), "")
    root.text = text[: starts[0]]
    for heading, end in zip(headings, starts[1:], strict=True):
        title, is_inner = heading[3], heading[2] == "###"
        if is_inner and _words(title)[: len(section.words)] != section.words:
            title = f"{section.title} {title}"
        branch = root
        for word in itertools.islice(re.finditer(r"[^. ]+", title), 20):
            branch = branch.below.setdefault(word[0], _Branch((*branch.words, word[0]), title[: word.end()]))
        branch.text += text[heading.start() : end]
        section = section if is_inner else branch
    return root


def _words(title: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^. ]+", title))


class _Splitter:
    def __init__(self, stem: str, templates: Templates, sizes: Sizes) -> None:
        self._stem, self._templates, self._sizes = stem, templates, sizes
        self._pages: dict[str, str] = {}
        self._taken: set[str] = set()

    def pages(self, root: _Branch) -> dict[str, str]:
        """The first page also holds the one program, server or package that the reference is about."""
        text = root.text
        while len(root.below) == 1 and not (root.words and root.text):
            (root,) = root.below.values()
            text += root.text
        self._index(self._stem, text, root)
        return self._pages

    def _index(self, name: str, text: str, branch: _Branch) -> None:
        pattern = self._name((*branch.words, "NAME"))
        # A module or a verb comes before a class whose name differs from it only in case.
        names = {word: self._claim(branch.below[word]) for word in sorted(branch.below, key=str.swapcase)}
        entries = []
        for word, child in branch.below.items():
            own = names[word]
            is_whole = _fits(child.whole_text, self._sizes.branch) or not child.below
            # A group that says nothing about itself is described by what it holds.
            inner = [] if child.text else [(line(word), _summary(one)) for word, one in child.below.items()]
            entries.append(
                {
                    "titles": line(word),
                    "file": f"{own}.md",
                    "is_regular": own == pattern.removesuffix("NAME") + word,
                    "summary": _summary(child),
                    "inner": inner,
                }
            )
            if is_whole:
                self._pages[own] = child.whole_text.rstrip("\n") + "\n"
            else:
                self._index(own, child.text or f"## {child.title}", child)
        values = {"preamble": text.rstrip("\n"), "pattern": f"{pattern}.md", "pages": entries}
        self._pages[name] = self._templates.render("index.md.j2", **values) if entries else text

    def _name(self, words: Sequence[str]) -> str:
        """The words that the stem has already, such as a package's name, are not repeated."""
        package = _words(self._stem)[:-1]
        rest = words[len(package) :] if tuple(words[: len(package)]) == package else words
        return "-".join([self._stem, *(re.sub(r"[^A-Za-z0-9_-]+", "-", word).strip("-") for word in rest)])

    def _claim(self, branch: _Branch) -> str:
        """Returns a name that no other page has, even on a file system that ignores case."""
        name = self._name(branch.words)
        if name.lower() in self._taken or len(name) > 100 or name == self._stem:
            name = f"{name[:90]}-{sha256(' '.join(branch.words).encode(errors='replace'))[7:13]}"
        self._taken.add(name.lower())
        return name


def _summary(branch: _Branch) -> str:
    """Returns the start of the prose that follows a heading and any usage, unless it only repeats the name."""
    rows = (row for row in branch.text.split("\n", 6)[1:6] if row and not re.fullmatch(r"`.*`", row) and row != "```")
    first = next(rows, "")
    if first.startswith(("- ", "```", "#", "Effect: ", "Tool: ", "Reads stdin")):
        return ""
    sentence = re.split(r"(?<=.{15}[\w`)]{2})\.(?: |$)", first, maxsplit=1)[0].rstrip(".")
    headline = _as_headline(sentence)
    return "" if headline.lower() == re.sub("[-_]", " ", branch.words[-1]).lower() else line(headline)


def _as_headline(sentence: str) -> str:
    """Returns a sentence's start without its articles. The model pays for every line of an index to use one."""
    if len(sentence) > _SUMMARY_LENGTH:
        start = sentence[:_SUMMARY_LENGTH].rsplit(" ", 1)[0]
        sentence = _LOOSE_END.sub("", start) + "…"
    return _CODE_OR_ARTICLE.sub(lambda match: match[1] or "", sentence)


def _cut(name: str, text: str) -> Iterator[tuple[str, str]]:
    """A long page that no heading divides is cut between lines, and its fence is closed and opened again."""
    if text.count("\n") <= MAX_LINES:
        yield name, text
        return
    lines, size = text.split("\n")[:-1], MAX_LINES - 5
    fences = list(_fences([*lines, ""]))
    for number, start in enumerate(range(0, len(lines), size), 1):
        end = min(start + size, len(lines))
        following = ["", f"Continued in [{name}.{number + 1}.md]({name}.{number + 1}.md)."] if lines[end:] else []
        piece = [*filter(None, [fences[start]]), *lines[start:end], *re.findall(r"^`+", fences[end]), *following]
        yield f"{name}.{number}" if start else name, "\n".join(piece).strip("\n") + "\n"


def _fences(lines: list[str]) -> Iterator[str]:
    """Yields, for each line, the line that opened the fenced block that it starts in, or nothing."""
    opener = ticks = ""
    for row in lines:
        yield opener
        if row.startswith("```"):
            if not opener:
                opener, ticks = row, row[: len(row) - len(row.lstrip("`"))]
            elif row.startswith(ticks) and not row.strip("`"):
                opener = ""
