"""Tells a program's help from its failure, and removes what differs between machines."""

import re

from generator.sources.parser_reader.parts import ESCAPE

_STYLING = ESCAPE + r"|.\x08"  # a manual page is made bold by overstriking
_CRASH = (
    r"(?m)^Traceback \(most recent call last\):"
    r"|^\S+: (?:line )?\d+: .*not found$|^\S+: .*: (?:command not found|No such file or directory|Permission denied)$"
    r"|^[ \t]+at .*:\d+:\d+\)?$|^goroutine \d+ \[|^thread '.*' panicked at|^Exception in thread "
)
_HELP = r"(?im)^[^\w\n]*(?:usage\b|synopsis$|(?:options|commands|flags):)|^ +--?\w[^\n]*\n(?:.*\n)?? +--?\w"


def chosen(code: int, stdout: str, stderr: str) -> str | None:
    """The stream that holds the help, if either does. Many programs print it on stderr and exit non-zero."""
    streams = [re.sub(_STYLING, "", text) for text in (stdout, stderr) if text.strip()]
    if code in (126, 127) or any(map(is_crash, streams)):
        return None
    recognised = [text for text in streams if re.search(_HELP, text)]
    return next(iter(recognised if code else recognised + streams), None)


def is_crash(output: str) -> bool:
    return re.search(_CRASH, output) is not None


def normalised(text: str) -> str:
    lines = [line.rstrip() for line in text.removeprefix("\ufeff").expandtabs().splitlines()]
    text = "\n".join(lines).strip("\n")
    if argparse := re.search(r"(?m)^(  -h, --help +)show this help message and exit$", text):
        text = _argparse(text, len(argparse[1]))
    return text


def _argparse(text: str, column: int) -> str:
    """Each Python words, wraps and aligns argparse's help in its own way; one line per entry is the same on all."""
    text = re.sub(r"(?m)^optional arguments:$", "options:", text)
    text = re.sub(r"\Ausage: (\S+).*(?:\n +(?! |\1 ).*)+", lambda usage: " ".join(usage[0].split()), text)
    lines: list[str] = []
    described = False
    for line in text.split("\n"):
        if lines and re.match(rf" {{{column}}}\S", line):
            hyphenated = re.search(r"\w-$", lines[-1][-2:])
            lines[-1] += ("  " if not described else "" if hyphenated else " ") + line.lstrip()
            described = True
            continue
        described = len(line) > column and line.startswith("  ") and line[column - 2 : column] == "  "
        entry = line[:column].rstrip() if described else line
        if entry.startswith("  -"):
            entry = re.sub(r"(?<= )(-\S+) [^-].{0,200}?, (?=-)", r"\1, ", entry)  # `-f FILE, --file FILE` before 3.13
        lines.append(f"{entry}  {line[column:]}" if described else entry)
    return "\n".join(lines)
