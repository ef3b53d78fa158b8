"""Pins a spec to the program's own help: each must name the verbs and flags that the other does."""

import re
import shlex
from collections.abc import Iterator

from generator.config import CliSource
from generator.core import schema
from generator.core.errors import InputError, Message
from generator.runtime.verbs import Command
from generator.sources import running
from generator.sources.cli.help import Help, Path
from generator.sources.workspace import Workspace

# Only these libraries are trusted with `VERB --help`: a hand-written script might run the verb.
_HELP_PER_VERB = (
    r"(?ms)^usage: [^\n]*\[-h\].*show this help message and exit|--help +Show this message and exit\."
    r"|display help for command|\[command\] --help\" for more information|the help of the given subcommand"
)
_ALWAYS = {"--help", "-h", "--version", "-V"}


def check(commands: list[Command], source: CliSource, workspace: Workspace) -> None:
    running.watch(workspace, source.help)
    top = running.help_text(workspace, source.help)
    pages = Help(commands, [source.name, *source.help])
    pages.add(top, ())
    *program, ask = source.help
    if ask in ("--help", "-h") and re.search(_HELP_PER_VERB, top):
        for depth in range(1, max((len(path) for path in pages.known), default=0) + 1):
            paths = [path for path in pages.known if len(path) == depth and path in pages.named]
            texts = running.side_by_side(lambda path: running.help_text(workspace, [*program, *path, ask]), paths)
            for path, text in zip(paths, texts, strict=True):
                if path == ("help",) and text == top:  # it has no page of its own to hold its flags
                    commands = [command for command in commands if command.path != ["help"]]
                else:
                    pages.add(text, path)
    if faults := list(disagreements(commands, pages))[: schema.MAX_REPORTED]:
        file = workspace.real_root / source.spec if source.spec else workspace.config_file
        remedy = f'make the spec and `{shlex.join(source.help)}` agree, or give it "hidden": true in the spec'
        raise InputError(*(Message(file, f"{fault}; {remedy}") for fault in faults))


def disagreements(commands: list[Command], pages: Help) -> Iterator[str]:
    accepted: dict[Path, set[str]] = {(): {word for path in pages.known for word in path}}
    for command in commands:
        path = tuple(command.path)
        flags = {flag for option in command.options for flag in (*option.spellings, option.negation)}
        for depth in range(len(path) + 1):
            accepted.setdefault(path[:depth], set()).update(flags, path, command.aliases)
        if command.hidden:
            continue
        if path and path not in pages.named:
            yield f'the verb "{" ".join(path)}" is in the spec but not in the help'
            continue
        for option in command.options:
            flag, short = option.flag, option.short and f"-{option.short}"
            if not option.hidden and not any(pages.mentions(path, word) for word in (flag, short) if word):
                yield f"{flag}{_of(path)} is in the spec but not in the help"
            elif short and short not in (listed := pages.shorts.get(flag, {short})):
                yield f"{flag}{_of(path)} is {short} in the spec but {min(listed)} in the help"
    for path, flags in pages.offered.items():
        for flag in sorted(flags - accepted.get(path, set()) - _ALWAYS):
            yield f"{flag}{_of(path)} is in the help but not in the spec"
    for path in sorted(pages.unknown_verbs):
        yield f'the verb "{" ".join(path)}" is in the help but not in the spec'


def _of(path: Path) -> str:
    return f' of "{" ".join(path)}"' if path else ""
