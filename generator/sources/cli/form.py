"""The normal form of a program, in which unobservable order and spelled-out defaults make no difference."""

from generator.core.values import Json
from generator.runtime import verbs

_PROGRAM = {"summary": "", "syntax": "plain", "flagChars": "-", "fileChars": "", "run": []}
# Each key in its place, with the value that goes without saying.
_COMMAND: Json = {
    **dict.fromkeys(["path", "summary"]),
    "description": "",
    "aliases": [],
    **dict.fromkeys(["positionals", "options", "required"]),
    "exclusive": [],
    "oneRequired": [],
    "effect": None,
    "tool": True,
    "toolDefaults": {},
    "requires": [],
    "hidden": False,
    "examples": [],
}
_PARAMETER: Json = {
    **dict.fromkeys(["name", "type", "required", "flag", "short"]),
    "aliases": [],
    "negation": None,
    "multiple": False,
    "nargs": 1,
    **dict.fromkeys(["choices", "choicesAt", "minimum", "maximum"]),
    "default": [],
    "depth": None,
    "hidden": False,
    "metavar": "",
    "description": "",
}


def normal_program(program: Json) -> Json:
    """A contract's entry, from a program whose commands are in normal form. What is hidden is left out."""
    commands = (_visible(command) for command in program["commands"] if not command.get("hidden"))
    return {
        **_said(program, _PROGRAM),
        "exit": dict(sorted(program.get("exit", {}).items(), key=lambda item: item[::-1])),
        "commands": sorted(commands, key=lambda command: command["path"]),
    }


def normal_command(command: Json) -> Json:
    """Raises ValueError for a positional that is miswritten."""
    last = len(command["path"])
    needs = sorted(set(verbs.needs(command)))
    options = sorted(command.get("options", {}).items())
    changes = {
        "summary": " ".join(command["summary"].split()),
        "description": command.get("description", "").strip(),
        "aliases": sorted(set(command.get("aliases", ()))),
        "positionals": [_positional(verbs.positional(p), last) for p in command.get("positionals", ())],
        "options": {name: _option(name, option, last) for name, option in options},
        "required": sorted(set(command.get("required", ()))),
        "exclusive": _groups(command.get("exclusive", []), 2),
        "oneRequired": _groups(command.get("oneRequired", []), 1),
        "toolDefaults": dict(sorted(command.get("toolDefaults", {}).items())),
        "requires": needs[0] if len(needs) == 1 else needs,
    }
    return _said(command | changes, _COMMAND)


def _positional(positional: Json, last: int) -> Json:
    rest = {"multiple": True} if positional.get("nargs") == "..." else {}
    return _parameter(positional | rest, last)


def _option(name: str, option: Json, last: int) -> Json:
    changes = {
        "flag": None if option.get("flag") == f"--{name}" else option.get("flag"),
        "short": option.get("short", "")[-1:] or None,
        "aliases": sorted(set(option.get("aliases", ()))),
    }
    if option.get("type") in ("boolean", "count") and "negation" not in option and not option.get("default"):
        changes["default"] = None
    return _parameter(option | changes, last)


def _parameter(parameter: Json, last: int) -> Json:
    changes = {"type": parameter.get("type", "string")}
    if parameter.get("depth") == last:
        changes["depth"] = None
    if "choices" in parameter:
        changes["choices"] = sorted(set(parameter["choices"]), key=lambda choice: (isinstance(choice, str), choice))
    if "choicesAt" in parameter:
        changes["choicesAt"] = [sorted(set(choices)) for choices in parameter["choicesAt"]]
    return _said(parameter | changes, _PARAMETER)


def _visible(command: Json) -> Json:
    options = {name: option for name, option in command["options"].items() if not option.get("hidden")}
    positionals = [positional for positional in command["positionals"] if not positional.get("hidden")]
    names = {*options, *(positional["name"] for positional in positionals)}
    changes: Json = {"options": options, "positionals": positionals}
    for key, least in (("exclusive", 2), ("oneRequired", 1)):
        changes[key] = _groups([[name for name in group if name in names] for group in command.get(key, ())], least)
    return _said(command | changes, _COMMAND)


def _groups(groups: list[list[str]], least: int) -> list[list[str]]:
    return [list(group) for group in sorted({tuple(sorted(set(group))) for group in groups}) if len(group) >= least]


def _said(values: Json, unsaid: Json) -> Json:
    return {key: values[key] for key, default in unsaid.items() if values.get(key) not in (None, default)}
