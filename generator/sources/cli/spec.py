"""Loads a CLI spec file, and finds the faults that its schema cannot."""

from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from generator.core import schema
from generator.core.documents import parse_json, text_of
from generator.core.errors import InputError, Message, shown, suggestion
from generator.core.values import Json
from generator.runtime.verbs import Command, Option
from generator.system.files import read_bytes

_TYPES: dict[str, list[type]] = {"string": [str], "integer": [int], "number": [int, float]}


def load(path: Path, messages: Path | None = None, read: Callable[[Path], bytes] = read_bytes) -> Json:
    """Returns the spec with its messages resolved, and its commands in normal form but in their written order."""
    spec = parse_json(text_of(read(path), path), path)
    schema.validate(spec, "cli-spec", path)
    faults = list(_resolve(spec, parse_json(text_of(read(messages), messages), messages), messages)) if messages else []
    commands = []
    for index, written in enumerate(spec["commands"]):
        try:
            commands.append(Command.from_json(written))
        except ValueError as error:
            faults.append(f"commands[{index}].positionals: {error}")
        else:
            faults += (f"commands[{index}].{fault}" for fault in _faults(commands[-1], written.get("required", [])))
    faults += _repeats(spec["commands"])
    faults += _unknown_groups(spec)
    if faults:
        raise InputError(*(Message(path, fault) for fault in faults[: schema.MAX_REPORTED]))
    return spec | {"commands": [command.to_json() for command in commands]}


def tool_default_faults(command: Command) -> Iterator[str]:
    flags = [option.name for option in command.options if option.type == "boolean" and not option.hidden]
    for name in command.tool_defaults:
        if name not in flags:
            exists = any(option.name == name for option in command.options)
            cause = "not a visible boolean option" if exists else "no such option"
            yield f"{schema.key_path(['toolDefaults', name])}: {cause}; {suggestion(name, flags)}"


def _resolve(spec: Json, catalogue: Json, path: Path) -> Iterator[str]:
    unknown = 0
    owners = [("", spec), *((f"commands[{index}].", command) for index, command in enumerate(spec["commands"]))]
    owners += [(schema.key_path(["groups", words]) + ".", text) for words, text in spec.get("groups", {}).items()]
    for at, owner in owners:
        for key in ("summary", "description"):
            text = owner.get(key, "")
            if isinstance(catalogue.get(text), str):
                owner[key] = catalogue[text]
            elif text in catalogue:
                yield f'{at}{key}: the message "{text}" in {shown(path)} is not a string; keep the catalogue flat'
            elif len(text.split()) == 1 and (unknown := unknown + 1) <= 10:  # several words are the text itself
                yield f'{at}{key}: "{text}" is not a key in {shown(path)}; {suggestion(text, catalogue)}'


def _repeats(commands: list[Json]) -> Iterator[str]:
    first: dict[tuple[str, ...], int] = {}
    for index, command in enumerate(commands):
        path = command["path"]
        for spelled in (tuple(path), *((*path[:-1], alias) for alias in command.get("aliases", ()))):
            if first.setdefault(spelled, index) != index:
                yield f'commands[{index}].path: "{" ".join(spelled)}" repeats commands[{first[spelled]}]; remove one'


def _unknown_groups(spec: Json) -> Iterator[str]:
    paths = [command["path"] for command in spec["commands"]]
    known = {" ".join(path[:length]) for path in paths for length in range(1, len(path) + 1)}
    for words in spec.get("groups", {}):
        if words not in known:
            yield f"{schema.key_path(['groups', words])}: no verb starts with these words; {suggestion(words, known)}"


def _faults(command: Command, required: list[str]) -> Iterator[str]:
    options = {option.name: option for option in command.options}
    yield from tool_default_faults(command)
    for name in required:
        if name not in options:
            yield f'required: "{name}" is not an option; {suggestion(name, options)}'
        elif options[name].hidden:
            yield f'required: "{name}" is hidden, so no tool call could give it; remove one of the two'
    names = [option.name for option in command.parameters]
    for group in command.groups:
        key = "oneRequired" if group.required else "exclusive"
        for name in (name for name in group.names if name not in names):
            yield f'{key}: "{name}" is not an option or a positional; {suggestion(name, names)}'
    flags = Counter((o.depth, word) for o in command.options for word in {*o.spellings, *o.negations})
    yield from (f"options: {word} belongs to two options; rename one" for (_, word), n in flags.items() if n > 1)
    for name, option in options.items():
        yield from (f"{schema.key_path(['options', name])}: {fault}" for fault in _option_faults(option, command))
    for index, positional in enumerate(command.positionals):
        yield from (f"positionals[{index}]: {fault}" for fault in _option_faults(positional, command))
        if positional.hidden and (positional.required or not command.positionals[-1].hidden):
            yield f"positionals[{index}]: only optional positionals at the end can be hidden; remove hidden"


def _option_faults(option: Option, command: Command) -> Iterator[str]:
    if not option.takes_value:
        for key in (key for key in ("multiple", "nargs", "choices") if getattr(option, key)):
            yield f'a {option.type} takes no value, so "{key}" does not apply; remove it, or change the type'
    elif not all(type(choice) in _TYPES[option.type] for choice in option.choices):
        yield f"choices must be of type {option.type}; correct them or the type"
    if option.negation and option.type != "boolean":
        yield 'only a boolean has a "negation"; remove it, or change the type'
    if option.negation_aliases and not option.negation:
        yield '"negationAliases" needs a "negation"; make one of them that'
    if option.choices_at and len(option.choices_at) != option.nargs:
        yield '"choicesAt" needs one list for each value; make "nargs" its length'
    if command.depth_of(option) > len(command.path):
        yield '"depth" is more than the number of words in the path; lower it'
    takes_several = option.multiple or option.nargs not in (None, "?")
    if option.default is not None and isinstance(option.default, list) != takes_several:
        yield '"default" must be a list when there are several values, and only then; correct it'
