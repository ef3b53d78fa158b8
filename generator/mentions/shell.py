"""Splits shell text, as documentation writes it, into commands. `shlex` knows no placeholders, prompts or positions."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from generator.mentions.model import Snippet

_LANGUAGES = {"", "text", "txt", "plaintext", "console", "terminal", "shell-session", "sh-session", "shellsession"}
_LANGUAGES |= {"sh", "bash", "zsh", "fish", "shell", "shellscript", "powershell", "pwsh", "ps1", "cmd", "bat"}
_PROMPT = re.compile(r"(?m)^[ \t]*(?:\([\w.-]+\) ?)?(?:[\w.-]+@[\w.:~/-]+ ?)?[$%\u276f] ")
_SUBSTITUTION = r"\$\((?:[^()\n]|\([^()\n]*\))*+\)"
_TOKEN = re.compile(
    rf"""
      (?P<blank> [ \t]+ | [\\`^][ \t]*\n(?:>[ ])? | \#[^\n]* )
    | (?P<heredoc> <<-?[ \t]*["']?(?P<delimiter>\w+)["']? )
    | (?P<word> (?: <[A-Za-z](?:[^<>\n]*[^<>\s])?> | {_SUBSTITUTION} | `[^`\n]+` | \\.
        | "(?:[^"\\]|\\[\s\S])*+" | '[^']*+' | (?<=\S)\|(?=\S) | [^\s|&;()<>\\] )++ )
    | (?P<redirect> (?:&?>>?|<+)&?[ \t]*[^\s|&;()<>"']* )
    | (?P<end> [\s\S] )
    """,
    re.VERBOSE,
)


class Word(NamedTuple):
    text: str
    """As it is written, with its quotes."""
    line: int


def commands(snippet: Snippet) -> Iterator[list[Word]]:
    """Yields the words of each simple command. Where a block has prompts, its other lines are output."""
    if snippet.kind == "front matter" or snippet.language not in _LANGUAGES:
        return
    position, text = 0, snippet.text
    has_prompts = bool(_PROMPT.search(text))
    line = snippet.line
    while position < len(text):
        prompt = _PROMPT.search(text, position) if has_prompts else None
        if has_prompts and not prompt:
            return
        start = prompt.end() if prompt else position
        line += text.count("\n", position, start)
        pipeline, position = _logical_line(text, start, line)
        line += text.count("\n", start, position)
        for words in filter(None, pipeline):
            yield words
            for word in (word for word in words if not word.text.startswith("'")):
                for inner in re.findall(_SUBSTITUTION, word.text):
                    yield from commands(Snippet("span", word.line, inner[2:-1]))


def _logical_line(text: str, position: int, line: int) -> tuple[list[list[Word]], int]:
    """Returns the commands of one line with its continuations, and where the next starts, after any here-document."""
    pipeline: list[list[Word]] = [[]]
    delimiter = None
    for token in _TOKEN.finditer(text, position):
        position = token.end()
        if token[0] == "\n":
            break
        if token["heredoc"]:
            delimiter = token["delimiter"]
        elif token["word"]:
            pipeline[-1].append(Word(token[0], line))
        elif token["end"]:
            pipeline.append([])
        line += token[0].count("\n")
    if delimiter:
        closing = re.compile(rf"(?m)^[> \t]*{delimiter}\b").search(text, position)
        position = closing.end() if closing else len(text)
    return pipeline, position
