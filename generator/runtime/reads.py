"""Infers the files that a shell command reads, for a harness with no read tool."""

from __future__ import annotations

import contextlib
import io
import os
import shlex

MAX_COMMAND = 100_000
# Each program, with its options that take a value.
_PLAIN = {"head": "-n -c", "tail": "-n -c", "nl": "-b -w -s -v", "cut": "-d -f -c -b", "bat": "-l -r"}
_PLAIN.update(dict.fromkeys(["cat", "tac", "less", "more", "wc", "diff", "strings"], ""))
_SEARCH = "-e -f -A -B -C -m -g -t -T --glob --type --include --exclude"
# These take a pattern or a script first, unless -e or -f gave it.
_SCRIPTED = {"sed": "-e -f", "awk": "-F -v -f", "jq": "-f", "grep": _SEARCH, "egrep": _SEARCH, "rg": _SEARCH}
_PREFIXES = ("sudo", "env", "command", "time", "then", "do", "else", "if", "!", "{")
_OPERATORS = "();|&`<>\n"


def paths(command: str) -> list[str]:
    operands = [path for words in _commands(command[:MAX_COMMAND]) for path in _operands(words)]
    return [path for path in dict.fromkeys(operands) if path.strip("-") and not os.path.isdir(path)]


def _commands(line: str) -> list[list[str]]:
    """Return the words of each simple command before any here-document, without its output redirections."""
    line = line.replace("\\\n", "") + " "
    source = io.StringIO(line)
    lexer = shlex.shlex(source, posix=True, punctuation_chars=_OPERATORS)
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    commands: list[list[str]] = [[]]
    with contextlib.suppress(ValueError):  # an unclosed quote
        for token in lexer:
            # shlex drops quotes, so only the source tells `|` from `'|'`. It has read one character past the token.
            end = source.tell() - 1
            if not token or token.strip(_OPERATORS) or not line.endswith(token, 0, end):
                commands[-1].append(token)
            elif "<<" in token:
                break
            elif ">" in token:
                if commands[-1][-1:] in (["1"], ["2"]) and line[end - len(token) - 1].isdigit():
                    commands[-1].pop()
                lexer.get_token()
            elif token != "<":
                commands.append([])
    return commands


def _operands(words: list[str], nested: bool = False) -> list[str]:
    rest = iter(words)
    program = os.path.basename(next((word for word in rest if word not in _PREFIXES and "=" not in word), ""))
    if program in ("sh", "bash", "zsh"):
        scripted = not nested and words[-2:-1] in (["-c"], ["-lc"])
        return [path for inner in _commands(words[-1]) for path in _operands(inner, True)] if scripted else []
    valued = _PLAIN.get(program, _SCRIPTED.get(program))
    if valued is None or "--files" in words:
        return []
    files: list[str] = []
    scripted = program in _SCRIPTED
    for word in rest:
        if word == "--":
            files += rest
        elif word.startswith("#"):
            break
        elif word in valued.split():
            next(rest, None)
            scripted = scripted and word not in ("-e", "-f")
        elif not word.startswith("-"):
            files.append(word)
    return files[1:] if scripted else files
