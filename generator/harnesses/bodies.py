"""Finds what Claude Code acts on in the text of a command or a skill: arguments, shell commands and files."""

import re

from generator.harnesses.parts import left_out

SHELL = re.compile(r"(?m)(?:^|(?<=\s))!`([^`]+)`|^```!\s*\n((?:.*\n)*?)```")
# Claude Code leaves a price, a field in a plain awk program and an escaped placeholder as they are.
_ARGUMENT = re.compile(
    r"""
      (?P<escaped> (?<!\\) \\\$ (?=\d|ARGUMENTS) )
    | awk[ ]'\{ (?:[^'\n$]|\$\d){0,200} \}'
    | \$ARGUMENTS\[ (?P<index>\d+) \]
    | \$ (?P<number>\d+) (?!\w|[.,]\d)
    | (?P<all> \$ARGUMENTS )
    """,
    re.VERBOSE,
)
_FILE = re.compile(r"(?<!\S)@[\w.$~/](?:\S*[\w}])?")


def has_numbered(text: str) -> bool:
    return any(match["index"] or match["number"] for match in _ARGUMENT.finditer(text))


def with_arguments(text: str, whole: str, numbered: str, dollar: str) -> str:
    """Returns the text with another harness's spellings of `$ARGUMENTS`, of `$0` as a format, and of an escaped `$`."""

    def spelling(match: re.Match[str]) -> str:
        if number := match["index"] or match["number"]:
            return numbered.format(number)
        return whole if match["all"] else dollar if match["escaped"] else match[0]

    return _ARGUMENT.sub(spelling, text)


def losses_as_text(text: str) -> list[str]:
    """Returns what is lost where a harness gives the model the text as it stands."""
    has_arguments = has_numbered(text) or any(match["all"] for match in _ARGUMENT.finditer(text))
    return [
        "its arguments are not filled in" if has_arguments else "",
        "its shell commands are not run first" if SHELL.search(text) else "",
    ]


def unattached(text: str) -> str:
    """Returns the loss of the files that Claude Code would attach. In a code block, an @ is not for that."""
    return left_out("attachments", _FILE.findall(re.sub(r"(?ms)^ *```.*?^ *```", "", text)))
