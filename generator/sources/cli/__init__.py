"""The `cli` source: a program's verbs, from a spec file, its parser or its help, with the config's additions."""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from generator.config import CliSource
from generator.core import schema
from generator.core.errors import InputError, Message, suggestion
from generator.core.values import Json
from generator.runtime.tools import Derived
from generator.runtime.verbs import Command, Program, with_shared_options
from generator.sources.cli import spec
from generator.sources.kind import Kind, Reference
from generator.sources.workspace import Workspace


def read(source: CliSource, workspace: Workspace) -> Json:
    if source.spec:
        messages = workspace.real_root / source.messages if source.messages else None
        written = spec.load(workspace.real_root / source.spec, messages, workspace.read)
    elif source.command:
        from generator.sources.cli.command import read as read_help

        written = read_help(source, workspace, lambda path: _excluded(path, source))
    else:
        from generator.sources.cli.parser import read as read_parser

        written = read_parser(source, workspace)
    program = Program.from_json(source.name, written)
    if source.help:
        from generator.sources.cli.pin import check

        check(program.commands, source, workspace, lambda path: _excluded(path, source))
    commands = _annotated([_with_stdin(command) for command in program.commands], source, workspace)
    visible = [c.without_hidden() for c in commands if not c.hidden and not _excluded(c.path, source)]
    codes = {name: code for name, code in program.exit_codes.items() if code not in source.exit.values()}
    result = program._replace(commands=visible, exit_codes=codes | dict(source.exit), run=list(source.run)).to_json()
    if source.command:
        result = with_shared_options(result)
    return result | _unlisted(commands, written.get("openGroups", []), source)


def _with_stdin(command: Command) -> Command:
    return command._replace(stdin=command.stdin or any(option.asks_for_stdin for option in command.options))


def _unlisted(commands: list[Command], open_groups: list[str], source: CliSource) -> Json:
    """Authored text may use what is hidden or excluded, so the result has it, though the contract does not."""
    whole = [c._replace(hidden=c.hidden or _excluded(c.path, source)) for c in commands]
    cut = [c.to_json() for c in whole if c.hidden or any(option.hidden for option in c.parameters)]
    is_partial = bool(source.command)  # help does not show what is hidden
    unlisted = {"commands": cut, "openGroups": open_groups, "partial": is_partial}
    return {"unlisted": unlisted} if any(unlisted.values()) else {}


def entry(name: str, result: Json, references: str = "") -> Json:
    return {key: value for key, value in result.items() if key != "unlisted"}


def published(wanted: Json, bundle: object) -> Json:
    return wanted | {"unlisted": {"partial": True}}


def is_readable(text: str, name: str) -> bool:
    """Whether a program's first help is enough to describe it, or shows how to ask safely for that of its verbs."""
    from generator.sources.cli.help_reader import dialects, page

    dialect = dialects.detect(text)
    first = page.read(text, (), [name], dialect)
    return bool(dialect.requests or (first.options and not first.entries))


def references(results: Sequence[tuple[CliSource, Json]], tools: Sequence[Derived]) -> Iterator[Reference]:
    def values() -> Json:
        from generator.sources.cli.reference import page_values

        return page_values({source.name: entry(source.name, result) for source, result in results}, tools)

    yield Reference("cli", "cli.md.j2", [source.name for source, _ in results], values)


def _annotated(commands: list[Command], source: CliSource, workspace: Workspace) -> list[Command]:
    """Returns the commands with the keys of `verbs`. A longer pattern wins over a shorter, and a name over both."""
    by_verb = {" ".join(command.path): command for command in commands}
    keys = {written: " ".join(written.split()) for written in source.verbs}
    faults = []
    for written, key in sorted(keys.items(), key=lambda item: (item[1] in by_verb, len(item[1]), item[1])):
        at = schema.key_path(["cli", source.name, "verbs", written])
        matches = [key] if key in by_verb else [verb for verb in by_verb if fnmatchcase(verb, key)]
        if not matches:
            hint = 'the program has no verbs, so its key is ""' if list(by_verb) == [""] else suggestion(key, by_verb)
            cause = "the pattern matches no verb" if set(key) & set("*?[") else "no such verb"
            faults.append(f"{at}: {cause}; {hint}")
        for verb in matches:
            try:
                by_verb[verb] = Command.from_json(by_verb[verb].to_json() | source.verbs[written])
            except ValueError as error:
                faults.append(f"{at}.positionals: {error}")
                break
            where = "" if verb == key else f' (in "{verb}")'
            faults += (f"{at}.{fault}{where}" for fault in spec.tool_default_faults(by_verb[verb]))
        if len(faults) >= schema.MAX_REPORTED:
            break
    if faults:
        raise InputError(*(Message(workspace.config_file, fault) for fault in faults[: schema.MAX_REPORTED]))
    return list(by_verb.values())


def _excluded(path: Sequence[str], source: CliSource) -> bool:
    """A pattern that matches a group drops the verbs in it."""
    names = [" ".join(path[: count + 1]) for count in range(len(path) or 1)]
    return any(fnmatchcase(name, pattern) for pattern in source.exclude for name in names)


KIND = Kind(read, references, entry, published=published)
