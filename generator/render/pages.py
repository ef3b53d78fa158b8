"""Splits a long reference at its headings, behind an index."""

import itertools
import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from generator.render.templates import Templates

MAX_LINES = 500
_ROOM = MAX_LINES - 5
# A section's opening is repeated on each of its pages unless it is longer than this.
_MAX_OPENING = 60


class _Part(NamedTuple):
    title: str
    words: tuple[str, ...]
    lines: list[str]
    opening: tuple[str, ...] = ()


def split(stem: str, text: str, templates: Templates) -> dict[str, str]:
    """Returns each page's text by its file name. STEM.md is the reference itself, or the index."""
    lines = text.split("\n")[:-1]
    if len(lines) <= MAX_LINES:
        return {f"{stem}.md": text}
    preamble, *sections = _at_headings(lines, "## ")
    if len(preamble) > _ROOM // 2:
        preamble, sections = preamble[:1], [["## start", *preamble[1:]], *sections]
    parts = [piece for section in sections for part in _parts(section) for piece in _cut(part)]
    pages, index, names = {}, [], set()
    for depth, page in _grouped(parts, 0):
        words = page[0].words[: depth + 1]
        slug = re.sub(r"[^A-Za-z0-9_.]+", "-", "-".join(words[1:] or words))[:80].strip("-.") or "more"
        numbered = (f"{stem}-{slug}-{n}.md" if n > 1 else f"{stem}-{slug}.md" for n in itertools.count(1))
        name = next(name for name in numbered if name.lower() not in names)
        names.add(name.lower())
        pages[name] = "\n".join(_joined(page)).strip("\n") + "\n"
        index.append({"file": name, "titles": _listed(page)})
    return {f"{stem}.md": templates.render("index.md.j2", preamble="\n".join(preamble).rstrip(), pages=index), **pages}


def _fences(lines: list[str]) -> Iterator[str]:
    """Yields, for each line, the line that opened the fenced block that it starts in, or nothing."""
    opener = ticks = ""
    for line in lines:
        yield opener
        if line.startswith("```"):
            if not opener:
                opener, ticks = line, line[: len(line) - len(line.lstrip("`"))]
            elif line.startswith(ticks) and not line.strip("`"):
                opener = ""


def _at_headings(lines: list[str], prefix: str) -> list[list[str]]:
    starts = [n for n, fence in enumerate(_fences(lines)) if not fence and lines[n].startswith(prefix)]
    return [lines[start:end] for start, end in itertools.pairwise([0, *starts, len(lines)])]


def _parts(section: list[str]) -> Iterator[_Part]:
    title = section[0].partition(" ")[2]
    words = _words(title)
    opening, *inner = _at_headings(section, "### ")
    if len(section) <= _ROOM or not inner:
        yield _Part(title, words, section)
        return
    if len(opening) > _MAX_OPENING:
        yield _Part(title, words, opening[1:], (opening[0],))
        opening = opening[:1]
    for lines in inner:
        own = lines[0].partition(" ")[2]
        own = own if _words(own)[: len(words)] == words else f"{title} {own}"
        yield _Part(own, _words(own), lines, tuple(opening))


def _words(title: str) -> tuple[str, ...]:
    return tuple(re.split(r"[. ]", title))


def _cut(part: _Part) -> Iterator[_Part]:
    """A part that no heading divides is cut between lines, and its fence is closed and opened again."""
    size = _ROOM - len(part.opening) - 3
    if len(part.lines) + len(part.opening) <= _ROOM:
        yield part
        return
    fences = list(_fences([*part.lines, ""]))
    for start in range(0, len(part.lines), size):
        end = min(start + size, len(part.lines))
        heading = part.lines[:1] if start and part.lines[0].startswith("##") else []
        closing = re.findall(r"^`+", fences[end])
        yield part._replace(lines=[*heading, *filter(None, [fences[start]]), *part.lines[start:end], *closing])


def _joined(parts: list[_Part]) -> list[str]:
    runs = itertools.groupby(parts, lambda part: part.opening)
    return [line for opening, run in runs for lines in (opening, *(part.lines for part in run)) for line in lines]


def _grouped(parts: list[_Part], depth: int) -> Iterator[tuple[int, list[_Part]]]:
    """Yields pages that are divided where the names differ, so that an edit moves little from one page to another."""
    page: list[_Part] = []
    exhausted = all(len(part.words) <= depth for part in parts)
    runs = itertools.groupby(parts, lambda part: id(part) if exhausted else part.words[depth : depth + 1])
    for run in [list(run) for _, run in runs]:
        if page and len(_joined(page + run)) > _ROOM:
            yield depth, page
            page = []
        if len(run) > 1 and len(_joined(run)) > _ROOM:
            yield from _grouped(run, depth + 1)
        else:
            page += run
    if page:
        yield depth, page


def _listed(page: list[_Part]) -> str:
    """Returns the titles, with the words that they all start with given once: `acme db {add, drop}`."""
    titles = list(dict.fromkeys(part.title for part in page))
    shared = re.sub(r"[^. ]*$", "", os.path.commonprefix(titles)) if titles[1:] else ""  # noqa: RUF071 (not paths)
    rest = ", ".join(title.removeprefix(shared) for title in titles)
    return f"{shared}{{{rest}}}" if shared else rest
