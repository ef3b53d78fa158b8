"""Reads one page of help: what the verb is for, what it takes, and which verbs are below it."""

import re
import textwrap
from collections.abc import Collection, Iterator
from pathlib import PurePath
from typing import NamedTuple

from generator.core.values import Json
from generator.sources.cli.help_reader import layout, options, usage
from generator.sources.cli.help_reader.dialects import Dialect
from generator.sources.cli.help_reader.layout import FLAG_START, Row
from generator.sources.cli.help_reader.usage import BARE, Usage

Path = tuple[str, ...]

_VERBS = r"(?i)(?<!help )topics$|commands?\b|\b(?:verbs|actions|tasks)$"
_POSITIONALS = r"(?i)\b(?:arguments|args|positionals?|where)$"
_OPTIONS = r"(?i)option|flag|parameter|argument|switch"
_DESCRIPTION = r"(?i)|description|name|help|about|overview"
_EXAMPLES = r"(?i)\bexamples?\b"
_NEVER_VERBS = r"(?i)help topics|alias(?:es)?$|learn more|see also"
_RARELY_VERBS = r"(?i)\b(?:environment|variables|exit|values|formats|fields|versions?)\b"
_ELSEWHERE = r"(?i)^Use \"[^\"]+\" for .{0,30}global .{0,20}(?:flags|options)"
_MAX_EXAMPLES = 5
_MANY = 15


class Entry(NamedTuple):
    """A verb, as the page of its group lists it."""

    path: Path
    aliases: list[str]
    summary: str
    pattern: str
    """What follows the verb in its row, such as `<name> [--force]`."""
    is_certain: bool
    """False for a row that is laid out like a verb's, under a heading that does not say so."""


class Page(NamedTuple):
    summary: str
    description: str
    aliases: list[str]
    patterns: list[str]
    """Each usage line, without the words of the program and the verb."""
    options: dict[str, Json]
    arguments: dict[str, Json]
    """What the page says about each positional, under its name in lower case."""
    entries: list[Entry]
    examples: list[str]
    unread: list[str]
    """The lines that seem to name flags or verbs, and that were not understood."""

    @property
    def structure(self) -> object:
        """What is the same when a program prints a page again with an error above it."""
        return self.patterns, list(self.options), [entry.path[-1] for entry in self.entries]

    def usages(self) -> list[Usage]:
        counts = {flag: _value_count(fields) for fields in self.options.values() for flag in spellings(fields)}
        return [usage.read(pattern, counts) for pattern in self.patterns]


def spellings(fields: Json) -> list[str]:
    return [flag for flag in (fields["flag"], fields["short"], *fields["aliases"], fields.get("negation")) if flag]


def _value_count(fields: Json) -> int:
    nargs = fields.get("nargs")
    return 0 if fields["type"] in ("boolean", "count") else nargs if isinstance(nargs, int) else 1 + (nargs == "+")


def read(text: str, path: Path, program: Collection[str], dialect: Dialect) -> Page:
    """Returns the page of the verb at `path`. `program` holds the words that may start the program."""
    usages, rows, prose = layout.split(text, prose_first=dialect.name == "cobra")
    names = {PurePath(word).stem for word in (*program, *(line.split()[0] for line in usages if path == ()))}
    if dialect.name == "yargs" and not usages:  # its usage line has no label
        usages = [line for heading, line in prose if not heading and _is_call(line, names)][:1]
        prose = [(heading, line) for heading, line in prose if line not in usages]
    patterns, aliases = [], []
    for line in usages:
        pattern, more = _after_verb(line, path, names)
        patterns.append(pattern)
        aliases += more
    rows = [row for row in rows if not re.search(_EXAMPLES, row.heading)]
    if dialect.name == "cyclopts":
        rows, patterns = _from_cyclopts(rows, patterns)
    unread = [line for _, line in prose if re.match(_ELSEWHERE, line) and not path]
    known = dict(_options(rows, dialect, unread))
    if not dialect.is_framework and len(known) >= _MANY and all(one["type"] == "boolean" for one in known.values()):
        # So many flags with no placeholder among them mean that this help does not show which take a value.
        known = {
            name: one | {"type": "string", "nargs": "?", "negation": "", "default": None} for name, one in known.items()
        }
    entries = list(_entries(rows, path, names, patterns, dialect, unread))
    arguments = dict(_arguments(rows))
    has_loose_flags = any(not row.heading and re.match(FLAG_START, row.lines[0]) for row in rows)
    summary, description = _text(prose, has_loose_flags and not any(row.heading for row in rows), names)
    under: dict[str, list[str]] = {heading.lower(): [] for heading, _ in prose}
    for heading, line in prose:
        under[heading.lower()].append(line.strip().removeprefix("$ "))
    aliases += _listed_aliases(", ".join(filter(None, under.get("aliases", ()))), path)
    lines = [line for heading, lines in under.items() if re.search(_EXAMPLES, heading) for line in lines]
    examples = [line for line in lines if _is_call(line, names) and not line.endswith(("\\", "|", "'"))]
    return Page(summary, description, aliases, patterns, known, arguments, entries, examples[:_MAX_EXAMPLES], unread)


def _is_call(line: str, names: Collection[str]) -> bool:
    return bool(line.strip()) and PurePath(line.split()[0]).stem in names


def _after_verb(line: str, path: Path, names: Collection[str]) -> tuple[str, list[str]]:
    """Returns what follows the program and the verb in a usage line, and the aliases in `install|i`."""
    words = line.split()
    position, spelled = 0, []
    for wanted in path:
        # The verb may have the program's name.
        start = position or int(words[1:2] == [wanted])
        position = next((n + 1 for n in range(start, len(words)) if wanted in words[n].split("|")), 0)
        if not position:  # the page is that of a verb for which this one stands
            position = next((n for n in range(1, len(words)) if not re.fullmatch(BARE, words[n])), len(words))
            return " ".join(words[position:]), []
        spelled = [word for word in words[position - 1].split("|") if word != wanted and re.fullmatch(BARE, word)]
    if not path:
        position = 3 if words[1:2] == ["-m"] else 1
        while position < len(words) and _is_call(words[position], names) and words[position] != words[0]:
            position += 1
    return " ".join(words[position:]), spelled


def _from_cyclopts(rows: list[Row], patterns: list[str]) -> tuple[list[Row], list[str]]:
    """Returns the rows and the usage as others write them. Here `NAME --name` may be given by place or by flag."""
    by_place = [f"<{row.cells[0].split()[0]}>" for row in rows if row.heading == "Arguments"]
    rest = [f"[{by_place.pop()}...]"] if by_place and "..." in "".join(patterns) else []
    rewritten = []
    for row in rows:
        if name := re.match(r"([A-Z][\w.-]*) (--\S+(?: -\S+)*)", row.lines[0]):
            takes_value = not re.search(r" --no-|\[default: (?:True|False)\]", row.text(row.lines[0]))
            after = row.lines[0][name.end() :]
            lines = [name[2] + " VALUE" * (takes_value and not re.match(r" \S", after)) + after, *row.lines[1:]]
            if rest:  # the words that remain can only follow those that were given by place
                by_place.append(f"<{name[1]}>" if "[required]" in row.text(after) else f"[{name[1]}]")
                lines = [line.replace("[required]", "") for line in lines]
            row = row._replace(lines=lines)
        rewritten.append(row)
    return rewritten, [" ".join(by_place + rest)]


def _options(rows: list[Row], dialect: Dialect, unread: list[str]) -> Iterator[tuple[str, Json]]:
    rows = [row for row in rows if re.match(FLAG_START, row.lines[0])]
    # Prose may have a line that starts with a flag.
    headed = [row for row in rows if not re.fullmatch(_DESCRIPTION, row.heading)]
    seen: set[str] = set()
    names: set[str] = set()
    for row in headed or rows:
        is_listed = re.search(_OPTIONS, row.heading) or len(row.cells) > 1 or len(row.lines) > 1
        if not is_listed and len(row.lines[0].split()) > 3:
            continue
        if not (option := options.read_option(row, dialect)) or not option[0]:
            unread.append(row.lines[0])
        elif option[1]["flag"] not in seen:
            name, fields = option
            fields["aliases"] = [flag for flag in fields["aliases"] if flag not in seen]
            fields["short"] = "" if fields["short"] in seen else fields["short"]
            seen.update(spellings(fields))
            name = f"{name}-short" if name in names else name
            names.add(name)
            yield name, fields


def _entries(
    rows: list[Row], path: Path, names: Collection[str], patterns: list[str], dialect: Dialect, unread: list[str]
) -> Iterator[Entry]:
    listed = [
        word
        for pattern in patterns
        for words in re.findall(r"\{([^{}\s]+)\}\]? \.\.\.(?!\])", pattern)
        for word in words.split(",")
    ]
    takes_verb = any(re.search(r"(?i)command|\bcmd\b|\bverb\b", pattern) for pattern in patterns)
    # Argparse indents its verbs below their placeholder, under any heading.
    nested = {id(child) for row in rows for child in row.children if dialect.name == "argparse" and row.indent == 2}
    columns = {(row.heading, len(row.lines[0]) - len(row.cells[-1])) for row in rows if len(row.cells) == 2}
    seen = set()
    for row in rows:
        if re.match(FLAG_START, row.lines[0]) or (row.children and (len(row.cells) == 1 or dialect.name == "argparse")):
            continue
        is_certain = (bool(re.search(_VERBS, row.heading)) and len(row.heading.split()) < 7) or id(row) in nested
        if not is_certain and not (takes_verb and not listed and _may_be_verb(row, dialect)):
            continue
        # The longest name may be followed by a single space, but then its text lines up with that of the others.
        first, _, rest = row.lines[0].partition(" ")
        is_prose = len(row.cells) == 1 and re.match(r"[A-Za-z][a-z]*\b", rest) and not _is_call(first, names)
        if (
            is_prose
            and dialect.name != "cobra"
            and (row.heading, len(first) + 1) not in columns
            and first[-1] not in ",:"
        ):
            continue
        entry = _entry(row, path, names, dialect, is_certain)
        if entry and entry.path not in seen and (not listed or entry.path[-1] in listed):
            seen.update([entry.path, *((*path, alias) for alias in entry.aliases)])
            yield entry
        elif (
            not entry
            and is_certain
            and len(row.cells) > 1
            and not re.search(r"^[\[<{]|\[default\]", row.text(row.lines[0]))
        ):
            unread.append(row.lines[0])
    yield from (Entry((*path, word), [], "", "", True) for word in listed if word and (*path, word) not in seen)


def _may_be_verb(row: Row, dialect: Dialect) -> bool:
    """Whether a row is worth asking about, although its heading does not speak of verbs."""
    if re.search(f"{_NEVER_VERBS}|{_POSITIONALS[4:]}", row.heading) or re.fullmatch(_DESCRIPTION, row.heading):
        return False
    # A cobra program gives its groups of verbs any title, and its longest verb has a single space after it.
    if dialect.name == "cobra" and not row.heading.isupper():
        return " " in row.lines[0]
    return len(row.cells) > 1 and not re.search(_RARELY_VERBS, row.heading)


def _entry(row: Row, path: Path, names: Collection[str], dialect: Dialect, is_certain: bool) -> Entry | None:
    head, *cells = row.cells
    words = head.removeprefix("$ ").split()
    if len(words) > 1 and PurePath(words[0]).stem in names and (cells or dialect.name != "cobra"):
        words = words[1:]
    if len(words) > len(path) and tuple(words[: len(path)]) == path and dialect.name != "cobra":
        words = words[len(path) :]
    name = r"[A-Za-z0-9_](?:[\w+-]|[.:](?=\w))*"
    match = re.match(rf"({name})((?:(?:, ?|\|)-?{name})*)(?: \(([\w, -]+)\))?[:*]?(?: |$)", " ".join(words))
    if not match or (match[1][0].isupper() and not (is_certain and cells)):
        return None
    verb, rest = [match[1]], match.string[match.end() :]
    if cells and dialect.name != "cobra" and (more := re.match(rf"(?:{BARE}(?: |$))+", rest)):
        verb, rest = verb + more[0].split(), rest[more.end() :]
    if (not cells and not re.match(r"[-<\[{(]|[A-Z_]{2,}\b|$", rest)) or dialect.name == "cobra":
        rest, cells = "", [rest, *cells]  # the longest name is followed by a single space
    tags, summary = options.take_tags(row.text(" ".join(cells)))
    aliases = re.findall(rf"(?<![\w-]){name}", f"{match[2]} {match[3] or ''} {tags.get('aliases', '')}")
    # Some frameworks call the verbs of the group `db` by names such as `db:drop`.
    group = path[:-1] if path and verb[0].startswith(f"{path[-1]}:") else path
    return Entry((*group, *verb), aliases, summary, rest, is_certain)


def _arguments(rows: list[Row]) -> Iterator[tuple[str, Json]]:
    for row in rows:
        head, *cells = row.cells
        if re.search(_POSITIONALS, row.heading) and not head.startswith("-") and " " not in head:
            cells = cells[1:] if row.is_boxed and cells and not re.search("[a-z] ", cells[0]) else cells
            tags, description = options.take_tags(row.text(" ".join(cells)))
            fields = options.with_tags({"description": description}, tags)
            yield head.strip("<>[].").lower(), fields | ({"multiple": True} if "..." in head else {})


def _listed_aliases(text: str, path: Path) -> list[str]:
    """Returns the other last words in `ls, list` or `gh pr ls`. One that is in another group is left out."""
    calls = [words for call in text.split(",") if (words := call.split()) and re.fullmatch(BARE, words[-1])]
    return [words[-1] for words in calls if path and (len(words) == 1 or tuple(words[1:-1]) == path[:-1])]


def _text(prose: list[tuple[str, str]], stops_at_flag: bool, names: Collection[str]) -> tuple[str, str]:
    """Returns the summary, which is the first sentence or short paragraph, and the rest of the description."""
    lines = []
    for heading, line in prose:
        if stops_at_flag and re.match(FLAG_START, line.lstrip()):
            break
        if re.fullmatch(_DESCRIPTION, heading):
            lines.append(line)
    first, _, rest = textwrap.dedent("\n".join(lines)).strip().partition("\n\n")
    first = " ".join(first.split())
    if end := re.search(r"(?<=\w{2}[.!?]) (?=[A-Z])", first):
        first, rest = first[: end.start()], f"{first[end.end() :]}\n\n{rest}"
    return first, re.sub(r"\n{3,}", "\n\n", rest).strip()
