"""Decides whether a call meets a hook's `if`, which is one of Claude Code's permission rules."""

from __future__ import annotations

import itertools
import os
import re
import shlex
from collections.abc import Iterator
from fnmatch import fnmatchcase, translate

from . import payload

TYPE_CHECKING = False  # importing typing would add a tenth to each dispatch
if TYPE_CHECKING:
    from typing import Any

_SEPARATORS = ";&|()\n"
_WRAPPER = (
    r"(?s)\w+=.*|\d*[<>].*|[!{]|if|then|elif|else|while|until|do|command|builtin|exec|noglob"
    r"|(.*/)?(sudo|doas|env|time|timeout|nice|nohup|stdbuf|xargs|watch|setsid)"
)


def is_met(rule: str, fields: dict[str, Any]) -> bool:
    """Return whether a call may meet a rule such as `Bash(git push:*)` or `Write(*.pem)`. In doubt the hook runs."""
    tool, _, pattern = rule.removesuffix(")").partition("(")
    inputs = fields.get("tool_input", {})
    if fields.get("tool_name") != tool:
        return False
    if pattern and tool == "Bash" and (command := payload.text(inputs, "command")):
        return _runs(command, pattern)
    path = payload.text(inputs, "file_path")
    return not (pattern and path) or _covers(pattern, path)


def _runs(command: str, pattern: str) -> bool:
    wanted = re.sub(r"""["']|[: ]\*$""", "", pattern).replace("[", "[[]")
    try:
        matches = re.compile(translate(f"{wanted} *")).match
        return any(matches(text, start) for text, start in _commands(command))
    except ValueError:  # Claude Code too runs the hook then, unless the rule is a program that the text does not name.
        return " " in wanted or fnmatchcase(re.sub(r"[^\w./-]", " ", f" {command} "), f"* {wanted} *")


def _commands(line: str) -> Iterator[tuple[str, int]]:
    """Yield each command's text with each place where a program may start. Raises ValueError if that is unknown."""
    if "$(" in line or "`" in line:
        raise ValueError("a command's output is put into the line")
    lexer = shlex.shlex(line.replace("\\\n", ""), posix=True, punctuation_chars=_SEPARATORS)
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    for _, group in itertools.groupby(lexer, lambda token: bool(token) and not token.strip(_SEPARATORS)):
        words = list(group)
        text, start = f"{' '.join(words)} ", 0
        # Where a wrapper's own options end cannot be told, so the program may be any word after it.
        for word in words if re.fullmatch(_WRAPPER, words[0]) else words[:1]:
            yield text, start
            start += len(word) + 1


def _covers(pattern: str, path: str) -> bool:
    """As in .gitignore, but in any case. `//` starts at the root, `~/` at home and `/` in the project, where we are."""
    path, start = _plain(path), "/"
    anchors = {"//": "", "~/": os.path.expanduser("~"), "/": os.getcwd()}
    if prefix := next(filter(pattern.startswith, anchors), ""):
        folder = _plain(anchors[prefix]).rstrip("/")
        if not path.startswith(f"{folder}/"):
            return False
        path, pattern = path[len(folder) :], pattern[len(prefix) :]
    else:
        start = "*/"
    wanted = start + pattern.lower().removeprefix("./").replace("**/", "*").rstrip("/")
    return fnmatchcase(path, wanted) or fnmatchcase(path, f"{wanted}/*")


def _plain(path: str) -> str:
    return path.replace(os.sep, "/").lower()
