"""Reads the signature report that a command prints, in any language. All of its text is structure."""

import re
from collections.abc import Iterator

from generator.config import ApiSource
from generator.core.values import Json
from generator.sources import running
from generator.sources.api.form import short_hash
from generator.sources.api.page import parts
from generator.sources.workspace import Workspace

_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
# API Extractor wraps its report in a heading, a do-not-edit line and a fence, as our page does.
_WRAPPED = re.compile(r"## (?:\w+ )?API Report File .*\n\n> .*\n\n```\w+\n((?s:.*))\n```")
_NAME = r"[\w$]+(?:(?:::|\.)[\w$]+)*"
_KEYWORD = "class|const|def|enum|fn|fun|func|function|interface|let|mod|module|namespace|static|struct|trait|type|var"
_DECLARED = re.compile(rf"\b(?:(?:{_KEYWORD})\*? +)+(?:\((?:\w+ )?\*?(\w+)[^)]*\) +)?({_NAME})")
_CALLED = re.compile(rf"({_NAME})(?:<.*?>)? ?[(:=]")
_PREAMBLE = ("//", "/*", "*", "#", "@")
_CONTINUATION = (" ", "\t", "{", "}", ")", "]", "|", "where")


def read(source: ApiSource, workspace: Workspace) -> Json:
    running.watch(workspace, source.command)
    ran = running.run(workspace, source.command)
    lines = _COLOUR.sub("", ran.stdout).removeprefix("\ufeff").split("\n")
    text = "\n".join(line.rstrip() for line in lines).strip("\n")
    if ran.code or not text:
        cause = f"exited {ran.code}" if ran.code else "printed no report on stdout"
        output = ran.stderr or ran.stdout
        raise running.failure(workspace, source.command, f"{cause}; run it by hand to see why", output)
    wrapped = _WRAPPED.fullmatch(text)
    blocks = [(_name(block), block) for block in _blocks((wrapped[1] if wrapped else text).split("\n"))]
    # The package's own symbol holds what has no name. Its hash sees the rest: a line that moved, or a blank one.
    signatures = {source.name: [f"report {short_hash(text)}"]}
    for name, block in blocks:
        signatures.setdefault(f"{source.name}.{name}" if name else source.name, ["report "]).extend(block)
    return {
        "symbols": {name: ["\n".join(lines), ""] for name, lines in sorted(signatures.items())},
        "parts": parts(source.name, blocks),
    }


def _blocks(lines: list[str]) -> Iterator[list[str]]:
    """Yield each line at the margin, with the comments above it and whatever is indented below it."""
    block: list[str] = []
    complete = False
    for line in filter(None, lines):
        if complete and not line.startswith(_CONTINUATION):
            yield block
            block, complete = [], False
        block.append(line)
        complete = complete or not line.lstrip().startswith(_PREAMBLE)
    if block:
        yield block


def _name(block: list[str]) -> str:
    """Return the name that a block declares, or "" if that cannot be told."""
    line = next((line for line in block if not line.lstrip().startswith(_PREAMBLE)), "")[:300]
    declared = _DECLARED.search(re.split(r"[=:{] ", line)[0]) or _CALLED.search(line)
    return ".".join(filter(None, declared.groups())) if declared and not line.startswith("import ") else ""
