"""Takes from a docstring what a caller needs: the summary, the caveats, and what goes in and comes out."""

import re
from collections.abc import Iterator
from typing import Any

import griffe

_SUMMARY_LENGTH = 200
_DETAIL_LENGTH = 300
_PARAGRAPH = re.compile(r"\n\s*\n|\n\s*(?::\w|(?:Args|Arguments|Parameters|Returns|Raises):|[-=~]{3})")
_ROLE = re.compile(r":(?:\w+:)?([\w-]+):`([^`]+)`")
_SENTENCE = re.compile(r" (?<=[\w`)]{2}\. )(?=[A-Z])")
# What follows one of these is code, a list, a table or a directive, which makes no sense on one line.
_NOT_PROSE = re.compile(r"(?m)^(?:\s+\S|>>>|```|\.\. |!!!|[-*+|:#]|[=~]{3}|\d+\. )")
_STYLES: list[tuple[re.Pattern[str], Any]] = [
    (re.compile(r"\n:(?:param|arg|key|return|raise|except|[ic]?var)\w*[ :]"), griffe.parse_sphinx),
    (re.compile(r"(?m)\n[A-Z][A-Za-z ]+\n-{3,}$"), griffe.parse_numpy),
    (re.compile(r"\n[A-Z][A-Za-z ]+:\n +\S"), griffe.parse_google),
]
_LABELS = {"parameters": "", "other parameters": "", "attributes": "", "returns": "Returns", "yields": "Yields"}


def described(text: str) -> list[str]:
    """Return the first sentence of a dedented docstring, and then one line for each further thing that it says."""
    text = _ROLE.sub(_role_text, text)  # or a role at the start of a line would pass for a `:param x:` field
    paragraph = next((part for part in _PARAGRAPH.split(text, maxsplit=2) if not part.startswith("!!!")), "")
    summary = _SENTENCE.split(" ".join(paragraph.split()), maxsplit=1)[0]
    parse = next((parse for pattern, parse in _STYLES if pattern.search(f"\n{text}")), None)
    # The parsers dedent again, and take the first line for a summary.
    sections = parse(griffe.Docstring(f".\n\n{text}"), warnings=False) if parse else []
    prose = sections[0].value.removeprefix(".").strip() if sections else text
    if sections and not prose:
        summary = ""
    details = [_prose(prose, summary), *(row for section in sections for row in _rows(section))]
    return [_shortened(summary, _SUMMARY_LENGTH), *(_shortened(row, _DETAIL_LENGTH) for row in details if row)]


def _prose(text: str, summary: str) -> str:
    """Return the sentences that follow the summary, without one that only leads into an example."""
    plain = " ".join(_NOT_PROSE.split(text, maxsplit=1)[0].split())
    sentences = _SENTENCE.split(plain.removeprefix(summary).strip()) if plain.startswith(summary) else []
    return " ".join(sentences if plain.endswith((".", "!", ".)")) else [one for one in sentences if one.endswith(".")])


def _rows(section: griffe.DocstringSection) -> Iterator[str]:
    kind = section.kind.value
    if kind in _LABELS:
        yield from (f"{_LABELS[kind] or one.name}: {one.description}" for one in section.value if one.description)
    elif kind == "raises":
        yield from (f"Raises {one.annotation or ''}: {one.description}".rstrip(": ") for one in section.value)
    elif kind == "deprecated" or (kind == "admonition" and section.value.kind in ("warning", "note", "deprecated")):
        yield f"{section.title or 'Deprecated'}: {section.value.description}"


def _shortened(text: str, length: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= length else text[:length].rsplit(" ", 1)[0] + " …"


def _role_text(role: re.Match[str]) -> str:
    """Return what Sphinx shows for a role."""
    kind, text = role.groups()
    if kind in ("code", "file", "math", "samp"):
        return text
    if text.endswith(">") and (title := text.rpartition("<")[0].rstrip()):
        return title
    return f"{kind.upper()} {text}" if kind in ("pep", "rfc") else re.sub(r"^(~[\w.]*\.|[~!.])", "", text)
