"""What differs between the frameworks that print help, as data."""

import re
from typing import NamedTuple

# In a request for a verb's help, these stand for its words: as one argument each, or as one in all.
VERB = "VERB"
PHRASE = "PHRASE"

HELP_FLAG = (VERB, "--help")
HELP_VERB = ("help", VERB)


class Dialect(NamedTuple):
    name: str
    marker: str
    """A pattern that the program's first help matches."""
    syntax: str = "plain"
    """The spec's `syntax` whose rules for `--` and `--flag=value` hold for this framework too."""
    requests: tuple[tuple[str, ...], ...] = (HELP_FLAG,)
    """The ways to ask for a verb's help, the safest first. There are none for a program that might run the verb."""
    listing: tuple[str, ...] = ()
    """The arguments that list all verbs at once, where `--help` does not."""
    flags_before_verb: bool = False
    """Whether a group's flags may come before its verbs. Other frameworks repeat those that apply on each page."""
    exact_usage: bool = False
    """Whether the framework writes the usage line, so that a flag outside brackets is a required one."""
    bare_group: str = ""
    """A pattern for the usage of a group that also runs without a verb."""
    is_framework: bool = True


_OPTIONAL_VERB = r"\[COMMAND\]"

# A verb that hands its arguments on, such as `poetry run`, takes --help for one of them. `help VERB` never runs it.
DIALECTS = (
    Dialect(
        "cobra",
        r'\[command\] --help" for more information|-h, --help +help for \S|--help +Show help for command',
        "argparse",
        (HELP_VERB, HELP_FLAG),
        bare_group=r"(?i)^(?!.*command[\]>])",
    ),
    Dialect(
        "cleo", r"(?i)--help +Display help for the given command", "argparse", (("help", PHRASE),), listing=("list",)
    ),
    Dialect("django", r"help <subcommand>' for help on a specific", "argparse", (HELP_VERB,), exact_usage=True),
    Dialect("cyclopts", r"--help\W+-h\W+Display this message and exit", "argparse"),
    Dialect(
        "click",
        r"--help\b[^\n]{0,200}\s+Show this message and\s+exit\.",
        "click",
        flags_before_verb=True,
        bare_group=_OPTIONAL_VERB,
    ),
    Dialect(
        "argparse",
        r"(?m)\A(?:.*\n){0,20}?usage: (?=.{0,2000}\[-h\b)(?s:.*?)"
        r"^(?:positional arguments:|optional arguments:|  -h.* show this help message and exit)$",
        "argparse",
        flags_before_verb=True,
        exact_usage=True,
    ),
    Dialect("commander", r"(?i)display help for command|output usage information", "click", flags_before_verb=True),
    Dialect("yargs", r"--help\b[^\n]{0,200}\s+\[boolean\]"),
    Dialect(
        "clap",
        r"(?m)--help\s+Prints? help(?: information| \(see .{0,40})?$|the help of the given\s+subcommand"
        r"|^Usage: \S+ \[OPTIONS\] (?:<COMMAND>|\[COMMAND\])$",
        "argparse",
        flags_before_verb=True,
        exact_usage=True,
        bare_group=_OPTIONAL_VERB,
    ),
    Dialect("urfave", r"(?m)^ +--help, -h +show help", flags_before_verb=True),
    Dialect("oclif", r"(?m)^USAGE\n +\$ \S+ \[?COMMAND"),
    Dialect("pip", r"(?m)^General Options:\n +-h, --help +Show help\.$", flags_before_verb=True),
    # These two are any program that says how to ask.
    Dialect("help flag", r"(?i)(?:command|cmd|verb)[>\]]? (?:--help|-h)\b", flags_before_verb=True, is_framework=False),
    Dialect(
        "help verb",
        r"\bhelp (?i:[<\[]+(?:sub)?command|COMMAND\b)",
        requests=(HELP_VERB,),
        flags_before_verb=True,
        is_framework=False,
    ),
    Dialect("optparse", r"(?m)^Options:\n(?:.*\n){0,3} +-h, --help +show this help message and exit", "click", ()),
)
UNKNOWN = Dialect("unknown", "", requests=(), flags_before_verb=True, is_framework=False)
"""Covers docopt, whose one page holds every verb, and help that was written by hand."""


def detect(text: str) -> Dialect:
    """Returns the dialect of a program's first help."""
    return next((dialect for dialect in DIALECTS if re.search(dialect.marker, text)), UNKNOWN)
