"""Loads a CLI spec file, and finds the faults that its schema cannot."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from generator.core import schema
from generator.core.errors import InputError, shown, suggestion
from generator.core.values import Json
from generator.runtime import verbs
from generator.sources.cli.form import normal_command
from generator.system.files import read_json

_TYPES: dict[str, list[type]] = {"string": [str], "integer": [int], "number": [int, float]}


def load(path: Path, messages: Path | None = None) -> Json:
    """The spec with its messages resolved, and its commands in normal form but in their written order."""
    spec = read_json(path)
    where = shown(path)
    schema.validate(spec, "cli-spec", path)
    faults = list(_resolve(spec, messages)) if messages else []
    commands = []
    for index, command in enumerate(spec["commands"]):
        try:
            commands.append(normal_command(command))
        except ValueError as error:
            faults.append(f"commands[{index}].positionals: {error}")
        else:
            faults += (f"commands[{index}].{fault}" for fault in _faults(commands[-1]))
    faults += _repeats(spec["commands"])
    if faults:
        raise InputError(*(f"{where}: {fault}" for fault in faults[: schema.MAX_REPORTED]))
    return spec | {"commands": commands}


def tool_default_faults(command: Json) -> Iterator[str]:
    flags = [name for name, o in command["options"].items() if o["type"] == "boolean" and not o.get("hidden")]
    for name in command.get("toolDefaults", ()):
        if name not in flags:
            cause = "not a visible boolean option" if name in command["options"] else "no such option"
            yield f"{schema.key_path(['toolDefaults', name])}: {cause}; {suggestion(name, flags)}"


def _resolve(spec: Json, path: Path) -> Iterator[str]:
    catalogue = read_json(path)
    unknown = 0
    for at, owner in [("", spec), *((f"commands[{i}].", c) for i, c in enumerate(spec["commands"]))]:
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


def _faults(command: Json) -> Iterator[str]:
    options, positionals = command["options"], command["positionals"]
    yield from tool_default_faults(command)
    for name in command["required"]:
        if name not in options:
            yield f'required: "{name}" is not an option; {suggestion(name, options)}'
        elif options[name].get("hidden"):
            yield f'required: "{name}" is hidden, so no tool call could give it; remove one of the two'
    names = [*options, *(positional["name"] for positional in positionals)]
    for key in ("exclusive", "oneRequired"):
        for name in (name for group in command.get(key, ()) for name in group if name not in names):
            yield f'{key}: "{name}" is not an option or a positional; {suggestion(name, names)}'
    flags = Counter(
        (option.get("depth"), word)
        for name, option in options.items()
        for word in {*verbs.spellings(name, option), option.get("negation")} - {None}
    )
    yield from (f"options: {word} belongs to two options; rename one" for (_, word), n in flags.items() if n > 1)
    for name, option in options.items():
        yield from (f"{schema.key_path(['options', name])}: {f}" for f in _parameter_faults(option, command))
    for index, positional in enumerate(positionals):
        yield from (f"positionals[{index}]: {fault}" for fault in _parameter_faults(positional, command))
        if positional.get("hidden") and (positional["required"] or not positionals[-1].get("hidden")):
            yield f"positionals[{index}]: only optional positionals at the end can be hidden; remove hidden"


def _parameter_faults(parameter: Json, command: Json) -> Iterator[str]:
    kind = parameter.get("type", "string")
    if kind in ("boolean", "count"):
        for key in ("multiple", "nargs", "choices"):
            if key in parameter:
                yield f'a {kind} takes no value, so "{key}" does not apply; remove it, or change the type'
    elif not all(type(choice) in _TYPES[kind] for choice in parameter.get("choices", ())):
        yield f"choices must be of type {kind}; correct them or the type"
    if "negation" in parameter and kind != "boolean":
        yield 'only a boolean has a "negation"; remove it, or change the type'
    if "choicesAt" in parameter and len(parameter["choicesAt"]) != parameter.get("nargs"):
        yield '"choicesAt" needs one list for each value; make "nargs" its length'
    if parameter.get("depth", 0) > len(command["path"]):
        yield '"depth" is more than the number of words in the path; lower it'
    if "default" in parameter and isinstance(parameter["default"], list) != bool(
        parameter.get("multiple") or parameter.get("nargs", "?") != "?"
    ):
        yield '"default" must be a list when there are several values, and only then; correct it'
