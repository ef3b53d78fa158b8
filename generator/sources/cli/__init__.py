"""The `cli` source: a program's verbs, from a spec file or from its parser, with the config's additions."""

from fnmatch import fnmatchcase

from generator.config import Config, Source
from generator.core import schema
from generator.core.errors import InputError, shown, suggestion
from generator.core.values import Json
from generator.runtime.verbs import Command, Program
from generator.sources.cli import spec
from generator.system.cache import Trace


def read(source: Source, config: Config, trace: Trace) -> Json:
    if source.spec:
        for name in filter(None, [source.spec, source.messages]):
            trace.file(config.root / name)
        written = spec.load(config.root / source.spec, config.root / source.messages if source.messages else None)
    else:
        from generator.sources.cli.parser import read as read_parser

        written = read_parser(source, config, trace)
    program = Program.from_json(source.name, written)
    if source.help:
        from generator.sources.cli.pin import check

        check(program.commands, source, config, trace)
    commands = _annotated(program.commands, source, config)
    visible = [c.without_hidden() for c in commands if not c.hidden and not _excluded(c.path, source)]
    codes = {name: code for name, code in program.exit_codes.items() if code not in source.exit.values()}
    return program._replace(commands=visible, exit_codes=codes | dict(source.exit), run=list(source.run)).to_json()


def _annotated(commands: list[Command], source: Source, config: Config) -> list[Command]:
    by_verb = {" ".join(command.path): command for command in commands}
    faults = []
    for written, additions in source.verbs.items():
        verb = " ".join(written.split())
        at = f"{shown(config.file)}: {schema.key_path(['cli', source.name, 'verbs', written])}"
        if verb not in by_verb:
            hint = 'the program has no verbs, so its key is ""' if list(by_verb) == [""] else suggestion(verb, by_verb)
            faults.append(f"{at}: no such verb; {hint}")
        else:
            by_verb[verb] = Command.from_json(by_verb[verb].to_json() | additions)
            faults += (f"{at}.{fault}" for fault in spec.tool_default_faults(by_verb[verb]))
        if len(faults) >= 10:
            break
    if faults:
        raise InputError(*faults)
    return list(by_verb.values())


def _excluded(path: list[str], source: Source) -> bool:
    """A pattern that matches a group drops the verbs in it."""
    names = [" ".join(path[: count + 1]) for count in range(len(path) or 1)]
    return any(fnmatchcase(name, pattern) for pattern in source.exclude for name in names)
