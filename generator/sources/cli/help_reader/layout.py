"""Splits a page of help into its usage lines, its prose and the rows of its tables, without knowing what they mean."""

import re
from typing import NamedTuple

MAX_LINE = 10_000

FLAG_START = r"--?(?:\[no-?\])?[\w?#@]"
_GAP = r"(?<=\S) {2,}(?=\S)"
_USAGE = r"(?i) {0,2}(?:usage(?: of \S+)?:|usage$|synopsis:?$)"
_HEADING = r"[^\s$#-].{0,100}:|[A-Z][A-Z /&-]{2,60}"
_SUBHEADING = r"[A-Z][\w /&()-]{2,60}:"


class Row(NamedTuple):
    """An indented line, with the lines that continue it."""

    heading: str
    indent: int
    lines: list[str]
    is_boxed: bool
    children: list["Row"]
    """The rows that are indented below it, which are also in the page's list of rows."""

    @property
    def cells(self) -> list[str]:
        """The first line's columns."""
        return re.split(_GAP, self.lines[0])

    def text(self, first: str) -> str:
        """Returns `first` and the continuation lines as one line. A word that was broken at a hyphen is joined."""
        joined = "\n".join([first, *self.lines[1:]])
        return " ".join(re.sub(r"(?<=\w-)\n(?=[a-z])(?!and |or )", "", joined).split())


class Layout(NamedTuple):
    usages: list[str]
    rows: list[Row]
    prose: list[tuple[str, str]]
    """Each line that is outside the usage, with the heading above it. Those of the rows are among them."""


def split(text: str, prose_first: bool = False) -> Layout:
    """With `prose_first`, whatever comes before the last usage heading is prose, however it is laid out."""
    lines = [line[:MAX_LINE] for line in text.split("\n")]
    headings = [number for number, line in enumerate(lines) if line in ("Usage:", "USAGE")]
    position = headings[-1] if prose_first and headings else 0
    layout = Layout([], [], [("", line) for line in lines[:position]])
    heading, is_boxed = "", False
    row: Row | None = None
    parent: Row | None = None
    while position < len(lines):
        line, position = lines[position], position + 1
        if line.startswith(("╭", "┌", "╰", "└")):
            heading, is_boxed, row = line.strip("╭┌╰└─╮┐╯┘ "), line.startswith(("╭", "┌")), None
            continue
        line = _unboxed(line) if is_boxed else line
        content = line.lstrip()
        indent = len(line) - len(content)
        if row and content and _continues(row, indent, content):
            row.lines.append(content)
        elif (label := re.match(_USAGE, line)) and not layout.usages:
            position = _read_usage(line[label.end() :], lines, position, layout.usages)
            heading, row = "", None
            continue
        elif re.fullmatch(_SUBHEADING if indent else _HEADING, content) and not is_boxed:
            layout.prose.append((content.rstrip(":"), ""))
            heading, row, parent = content.rstrip(":"), None, None
            continue
        elif content and (indent or re.match(FLAG_START, content)):
            parent = row if row and indent > row.indent else parent if parent and indent > parent.indent else None
            row = Row(heading, indent, [content], is_boxed, [])
            layout.rows.append(row)
            if parent:
                parent.children.append(row)
        elif content:
            row = parent = None
        layout.prose.append((heading, line))
    return layout


def _unboxed(line: str) -> str:
    """Returns a line of a rich panel as an indented one. The star of a required row becomes a tag."""
    inner = line.strip("│").rstrip()
    return f"    {inner[2:]} [required]"[1:] if inner.startswith(" * ") else f" {inner}"


def _continues(row: Row, indent: int, content: str) -> bool:
    first, is_flag = row.lines[0], re.match(FLAG_START, content) is not None
    if indent <= row.indent:
        return content.startswith(("[boolean]", "[string]", "[array]", "[number]", "[choices:", "[default:"))
    if re.match(FLAG_START, first):
        # A long flag with no short form is indented to line up with the other long flags.
        is_lined_up = is_flag and not first.startswith("--") and indent <= row.indent + 5 and not row.is_boxed
        return not is_lined_up or (
            not re.search(_GAP, content) and re.search(r"[a-z.] [A-Za-z]+ [a-z]|\w\.$", content) is not None
        )
    gap = re.search(_GAP, first)
    if gap and indent >= row.indent + gap.end():
        return True
    return not (is_flag or re.fullmatch(r"[a-z][\w:.-]*(?: \(.*\))?", content) or re.search(_GAP, content))


def _read_usage(inline: str, lines: list[str], position: int, usages: list[str]) -> int:
    """Adds each pattern of the usage that starts here to `usages`, and returns the position of the line after it."""
    patterns = [[inline.strip()]] if inline.strip() else []
    while position < len(lines):
        line = re.sub(r"^(?: *or:|(?i:usage):) ", " ", lines[position])
        content = line.strip().removeprefix("$ ")
        is_pattern = bool(content) and (not patterns or content.split()[0] == patterns[0][0].split()[0])
        # Go lists flags straight below the usage. A line that continues the usage is indented further.
        is_row = re.match(f" {{1,2}}{FLAG_START}", line) or (re.match(FLAG_START, content) and not patterns)
        if is_row or (content and not line.startswith(" ")):
            break
        if is_pattern:
            patterns.append([content])
        elif re.match(r"[\[<({|.]|[A-Z_]+\b|-\S+( \S+)?( [\[(-].*)?$", content) or (content and line[:8].isspace()):
            patterns[-1].append(content)
            if re.search(r"[\[{][\w|-]*\|[\w-]*$", patterns[-1][-2][-200:]):  # click breaks its choices anywhere
                patterns[-1][-2:] = ["".join(patterns[-1][-2:])]
        elif patterns:
            break
        position += 1
    usages += (" ".join(re.split(_GAP + r"(?![\[<(-])", part)[0] for part in parts)[:MAX_LINE] for parts in patterns)
    return position
