"""Decides whether a call meets a hook's `if`, which is one of Claude Code's permission rules."""

from __future__ import annotations

import os
import re
import shlex
from fnmatch import fnmatchcase

from . import payload

TYPE_CHECKING = False  # importing typing would add a tenth to each dispatch
if TYPE_CHECKING:
    from typing import Any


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
    """The match may start at any word, since a wrapper such as sudo or xargs may come first."""
    if "$" in command or "`" in command:  # what these stand for is known only when the command runs
        return True
    lexer = shlex.shlex(command.replace("\\\n", ""), posix=True, punctuation_chars=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    try:
        words = " ".join(lexer)
    except ValueError:
        return True
    wanted = re.sub(r"""["']|[: ]\*$""", "", pattern).replace("[", "[[]")
    return fnmatchcase(f" {words} ", f"* {wanted} *")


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
