"""Finds the code in a Markdown file."""

import re
from collections.abc import Iterator, Sequence

from markdown_it import MarkdownIt
from markdown_it.token import Token

from generator.mentions.model import Snippet

_IGNORE = re.compile(r"<!--\s*plugin-gen:\s*ignore\s*-->")
# What is indented below one of MkDocs' notes or tabs is Markdown, though CommonMark takes it for code.
_CONTAINER = re.compile(r"(!!!|\?\?\?\+?|===) ")
_MAX_CONTAINERS = 8  # inside one another
_FRONT_MATTER = re.compile(r"---[ \t]*\n.*?^---[ \t]*$", re.DOTALL | re.MULTILINE)


def code_in(text: str) -> tuple[list[Snippet], list[int]]:
    """Returns the code spans, code blocks and front matter, and the numbers of the lines that a comment exempts."""
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
    marked = [number for number, line in enumerate(text.split("\n"), 1) if _IGNORE.search(line)]
    exempt = {*marked, *(number + 1 for number in marked)}
    front = match[0] if (match := _FRONT_MATTER.match(text)) else ""
    body = _snippets(text.removeprefix(front), 1 + front.count("\n"), exempt, with_html=True)
    return [Snippet("front matter", 1, front), *body], sorted(exempt)


def _snippets(text: str, first: int, exempt: set[int], with_html: bool, depth: int = 0) -> Iterator[Snippet]:
    """Yields the code of a text that starts at line `first`, and adds the lines of exempt blocks to `exempt`."""
    exempts_next, paragraph = False, ""
    for token in MarkdownIt("commonmark", {"html": with_html}).enable("table").parse(text):
        if not token.map:
            continue
        start, end = (first + number for number in token.map)
        if exempts_next:
            exempt.update(range(start, end))
        exempts_next = token.type == "html_block" and bool(_IGNORE.fullmatch(token.content.strip()))
        if token.type == "fence":
            language = re.match(r"[\s{.]*([\w+-]*)", token.info.lower())
            yield Snippet("block", start + 1, token.content, language[1] if language else "")
        elif token.type == "code_block" and _CONTAINER.match(paragraph) and depth < _MAX_CONTAINERS:
            yield from _snippets(token.content, start, exempt, with_html, depth + 1)
        elif token.type == "code_block":
            yield Snippet("block", start, token.content)
        elif token.type == "inline":
            paragraph = token.content
            yield from _spans(token.content, token.children or (), start)
        elif token.type == "html_block":
            # Prompts are often divided by tags such as <example>, and the model reads Markdown inside them.
            visible = re.sub(r"(?s)<!--.*?(-->|\Z)", lambda comment: "\n" * comment[0].count("\n"), token.content)
            yield from _snippets(visible, start, exempt, with_html=False, depth=depth)


def _spans(source: str, children: Sequence[Token], line: int) -> Iterator[Snippet]:
    """The parser gives no position inside a paragraph, so each span is looked for after the one before it."""
    flat, position = source.replace("\n", " "), 0
    for child in (child for child in children if child.type == "code_inline"):
        spellings = (f"{child.markup}{pad}{child.content}{pad}{child.markup}" for pad in ("", " "))
        places = [(start, len(one)) for one in spellings if (start := flat.find(one, position)) >= 0]
        start, length = min(places, default=(position, 0))
        line += source.count("\n", position, start)
        yield Snippet("span", line, child.content.strip())
        position = start + length
        line += source.count("\n", start, position)
