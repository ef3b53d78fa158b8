"""Pins a spec to the program's own help: each must name the verbs and flags that the other does."""

import re
import shlex
from collections.abc import Callable, Iterator, Sequence

from generator.config import CliSource
from generator.core import schema
from generator.core.errors import InputError, Message
from generator.runtime.verbs import Command, Option, Program
from generator.sources import running
from generator.sources.cli.free_form import FreeForm
from generator.sources.cli.help_reader import program
from generator.sources.cli.help_reader.options import FLAG
from generator.sources.cli.help_reader.page import Path, spellings
from generator.sources.cli.help_reader.walk import Walk
from generator.sources.workspace import Workspace

_ALWAYS = {"--help", "-h", "--version", "-V", "--"}

Test = Callable[[Sequence[str]], bool]


def check(commands: list[Command], source: CliSource, workspace: Workspace, is_excluded: Test) -> None:
    running.watch(workspace, source.help)
    if faults := _faults(commands, source, workspace, is_excluded)[: schema.MAX_REPORTED]:
        file = workspace.real_root / source.spec if source.spec else workspace.config_file
        remedy = f'make the spec and `{shlex.join(source.help)}` agree, or give it "hidden": true in the spec'
        raise InputError(*(Message(file, f"{fault}; {remedy}") for fault in faults))


def _faults(commands: list[Command], source: CliSource, workspace: Workspace, is_excluded: Test) -> list[str]:
    *start, flag = source.help
    walk = Walk(workspace, start, source.name, flag) if start and flag in ("--help", "-h") else None
    text = walk.texts[()] if walk else running.help_text(workspace, source.help)
    faults = list(against_free_form(commands, FreeForm(commands, [source.name, *source.help], text)))
    # A hand-written script might run a verb that it is asked about. One that says how to ask may need only one page.
    if not walk or not walk.dialect.requests or not (walk.dialect.is_framework or faults):
        return faults
    pages = walk.verbs(is_excluded)
    if not pages.entries and any(command.path for command in commands):  # its verbs are in text of its own
        return faults
    included = [command for command in commands if not is_excluded(command.path)]
    return list(dict.fromkeys(_against_pages(included, pages, walk.texts, is_excluded)))


def _against_pages(
    commands: list[Command], pages: program.Pages, texts: dict[Path, str], is_excluded: Test
) -> Iterator[str]:
    """Yields each difference between the spec and what the help reader finds."""
    read = {tuple(c.path): c for c in Program.from_json("", program.spec(pages)).commands}
    aliases = {(*path[:-1], alias): path for path, entry in pages.entries.items() for alias in entry.aliases}
    aliases |= {(*path[:-1], alias): path for path, command in read.items() for alias in command.aliases}
    groups = {path[:depth] for path in pages.entries for depth in range(len(path))}
    known = pages.entries.keys() | groups
    words = {path: _words(text) for path, text in texts.items()}
    accepted: dict[Path, set[str]] = {}
    for command in commands:
        path: Path = ()
        rest = list(command.path)
        while rest and (longer := aliases.get((*path, rest[0]), (*path, rest[0]))) in known:
            path, rest = longer, rest[1:]
        accepted.setdefault(path, set()).update(_flags(command), rest)
        for alias in command.aliases:
            accepted.setdefault((*path[:-1], alias), set()).update(_flags(command))
        if command.hidden or rest == ["help"]:
            continue
        mentioned = set().union(*(words.get(path[:depth], ()) for depth in range(len(path) + 1)))
        # The spec may take a flag, or the choices of a positional, for further words of the verb.
        if not all(word in words.get(path, ()) and (path not in groups or word[0] == "-") for word in rest):
            yield f'the verb "{" ".join(command.path)}" is in the spec but not in the help'
        elif path in texts:
            shorts = (
                {o.flag: {f"-{o.short}", *o.aliases} for o in read[path].options if o.short} if path in read else {}
            )
            yield from _not_in_help(command, mentioned, shorts)
    anywhere = set().union(*accepted.values())
    for path, command in read.items():
        if is_excluded(path):
            continue
        if path not in accepted:
            if path not in groups and "completion" not in path:
                yield f'the verb "{" ".join(path)}" is in the help but not in the spec'
            continue
        above = (pages.pages[path[:depth]] for depth in range(len(path)) if path[:depth] in pages.pages)
        shared = {flag for page in above for fields in page.options.values() for flag in spellings(fields)}
        for option in command.options:
            # A spec may give a group's flag to only the verbs for which it matters.
            owner, given = ((), anywhere) if option.flag in shared else (path, accepted[path])
            if _names(option).isdisjoint(given) and option.flag not in _ALWAYS:
                yield f"{option.flag}{_of(owner)} is in the help but not in the spec"


def against_free_form(commands: list[Command], page: FreeForm) -> Iterator[str]:
    """Yields each difference between the spec and one page of help."""
    accepted: dict[Path, set[str]] = {(): {word for path in page.known for word in path}}
    for command in commands:
        path = tuple(command.path)
        for depth in range(len(path) + 1):
            accepted.setdefault(path[:depth], set()).update(_flags(command), path, command.aliases)
        if command.hidden:
            continue
        if path and path not in page.named:
            yield f'the verb "{" ".join(path)}" is in the spec but not in the help'
        else:
            yield from _not_in_help(command, page.mentioned(path), page.shorts)
    for path, flags in page.offered.items():
        for flag in sorted(flags - accepted.get(path, set()) - _ALWAYS):
            yield f"{flag}{_of(path)} is in the help but not in the spec"
    for path in sorted(page.unknown_verbs):
        yield f'the verb "{" ".join(path)}" is in the help but not in the spec'


def _not_in_help(command: Command, mentioned: set[str], shorts: dict[str, set[str]]) -> Iterator[str]:
    """`shorts` holds the short forms that the help gives for each long flag."""
    for option in command.options:
        flag, short = option.flag, option.short and f"-{option.short}"
        if not option.hidden and flag != "--" and mentioned.isdisjoint((flag, short)):
            yield f"{flag}{_of(command.path)} is in the spec but not in the help"
        elif short and short not in (listed := shorts.get(flag, {short})):
            yield f"{flag}{_of(command.path)} is {short} in the spec but {max(listed)} in the help"


def _words(text: str) -> set[str]:
    text = re.sub(r"--\[no-\]([\w-]+)", r"--\1 --no-\1", text)
    return {*re.findall(rf"(?<![\w-]){FLAG}", text), *re.findall(r"[\w:-]+", text)}


def _flags(command: Command) -> set[str]:
    return {flag for option in command.options for flag in (*option.spellings, *option.negations)}


def _names(option: Option) -> set[str]:
    """Returns the spellings by which a spec may know the option. A short form alone would hide a renamed flag."""
    return {option.flag, *option.negations, *option.aliases}


def _of(path: Sequence[str]) -> str:
    return f' of "{" ".join(path)}"' if path else ""
