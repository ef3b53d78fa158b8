"""Describes an argparse parser as a spec."""

from __future__ import annotations

import argparse
import contextlib
import enum
import io
import re
from typing import Any, NamedTuple

from . import parts
from .extensions import Extensions
from .parts import MASK, Json
from .portable import Portable, plain


class _Level(NamedTuple):
    """One parser on the way to a verb."""

    parser: argparse.ArgumentParser
    parameters: list[tuple[argparse.Action, str, Json]]


def describe(root: argparse.ArgumentParser, program: str, portable: Portable, extensions: Extensions) -> Json:
    commands: list[Json] = []
    groups: Json = {}
    parsers = []

    def prose(parser: argparse.ArgumentParser, listed: Any, prog: str) -> Json:
        # argparse formats a description only when it names the program.
        texts = [str(text) for text in (parser.description, parser.epilog) if text and text != argparse.SUPPRESS]
        texts = [_expand(text, {"prog": prog}) if "%(prog)" in text else text for text in texts]
        return parts.prose(*map(portable.text, [_expand(listed or "", {"prog": program}), *texts]))

    def walk(parser: argparse.ArgumentParser, path: list[str], above: list[_Level], listed: Any, more: Json) -> None:
        parts.check_size(path, commands)
        parsers.append(parser)
        prog = " ".join([program, *path])
        verbs = next((a for a in parser._actions if isinstance(a, argparse._SubParsersAction) and a.choices), None)
        actions = [action for action in parser._actions if _is_parameter(action, bool(verbs))]
        levels = [*above, _Level(parser, [(a, *_parameter(a, parser, prog, portable)) for a in actions])]
        if not verbs:
            commands.append({"path": path, **prose(parser, listed, prog), **_merged(levels), **more})
            return
        groups[" ".join(path)] = prose(parser, listed, prog)
        helps = {choice.dest: choice.help for choice in verbs._choices_actions}
        names: dict[int, list[str]] = {}
        for name, child in verbs.choices.items():
            names.setdefault(id(child), []).append(name)
        for name, *aliases in names.values():
            if extensions.leaves_out(verbs.choices[name], [*path, name]):
                continue
            hidden = more.get("hidden") or helps.get(name) == argparse.SUPPRESS
            walk(verbs.choices[name], [*path, name], levels, helps.get(name), {"aliases": aliases, "hidden": hidden})

    walk(root, [], [], None, {})
    return {
        **groups.pop("", {}),
        "groups": groups,
        "openGroups": extensions.open_groups(),
        "syntax": "argparse",
        "flagChars": parts.flag_chars(char for parser in parsers for char in parser.prefix_chars),
        "fileChars": "".join(sorted({char for parser in parsers for char in parser.fromfile_prefix_chars or ""})),
        "commands": commands,
    }


def _is_parameter(action: argparse.Action, in_group: bool) -> bool:
    if isinstance(action, (argparse._SubParsersAction, argparse._HelpAction)) or action.nargs == argparse.SUPPRESS:
        return False
    if "--" in action.option_strings:  # only there to appear in the help
        return False
    # A group's --version ends the program before any verb.
    return action.nargs != 0 or {"--help", "--version" if in_group else ""}.isdisjoint(action.option_strings)


def _reads_stdin(action: Any) -> bool:
    opens_for_reading = isinstance(action.type, argparse.FileType) and "r" in action.type._mode
    return opens_for_reading or (
        isinstance(action.default, io.IOBase) and getattr(action.default, "name", "") == "<stdin>"
    )


def _merged(levels: list[_Level]) -> Json:
    """Returns a verb's own parameters, and those of the groups above it."""
    verb: Json = {"positionals": [], "options": {}, "required": [], "exclusive": [], "oneRequired": []}
    actions = [action for level in levels for action, _, _ in level.parameters]
    verb["stdin"] = any(_reads_stdin(action) or "-" in action.option_strings for action in actions)
    taken: set[tuple[str, str]] = set()
    for depth, (parser, parameters) in reversed(list(enumerate(levels))):
        place = {"depth": depth} if depth < len(levels) - 1 else {}
        names: dict[int, str] = {}
        positionals = []
        stores: dict[str, list[str]] = {}
        for action, name, parameter in parameters:
            if not action.option_strings:
                positionals.append({"name": name, **parameter, **place})
            elif (action.dest, name) in taken and not action.required:
                continue  # the verb's own copy would overwrite it
            else:
                taken.add((action.dest, name))
                name = parts.add_option(verb["options"], name, {**parameter, **place})
                verb["required"] += [name] if action.required else []
                if isinstance(action, (argparse._StoreAction, argparse._StoreConstAction)):
                    stores.setdefault(action.dest, []).append(name)
            names[id(action)] = name
        verb["positionals"][:0] = positionals
        groups = [
            (group.required, [names[id(a)] for a in group._group_actions if id(a) in names])
            for group in parser._mutually_exclusive_groups
        ]
        for required, members in groups:
            verb["oneRequired" if required else "exclusive"].append(members)
        # Of two flags that set one value, the later would silently win.
        verb["exclusive"] += [s for s in stores.values() if not any({*s} <= {*members} for _, members in groups)]
    return verb


def _parameter(action: Any, parser: argparse.ArgumentParser, prog: str, portable: Portable) -> tuple[str, Json]:
    parameter = _switch(action, parser) if action.nargs == 0 else _valued(action)
    if action.option_strings:
        name, spelled = parts.name_and_spellings(
            [flag for flag in action.option_strings if flag != parameter.get("negation")]
        )
        parameter.update(spelled)
        if action.metavar and action.nargs != 0:
            parameter["metavar"] = " ".join(action.metavar) if isinstance(action.metavar, tuple) else action.metavar
    else:
        name = action.dest if action.dest.replace("-", "_").isidentifier() else str(action.metavar or action.dest)
        name = re.sub(r"[<>\[\]]|\.\.\.", "", name).strip() or "arg"
        parameter["required"] = action.nargs not in ("?", "*", "...")
        parameter["multiple"] = action.nargs in ("*", "+", "...", argparse.PARSER)
        parameter["nargs"] = action.nargs if isinstance(action.nargs, int) else None
        if action.nargs in ("...", argparse.PARSER):
            parameter["nargs"] = "..."
    default = None if action.default is argparse.SUPPRESS else portable.default(name, action.default)
    if action.nargs != 0:
        parameter["default"] = parts.usable_default(default, parameter)
    elif "negation" in parameter and isinstance(default, bool):
        parameter["default"] = default
    parameter["env"] = parts.variables([getattr(action, "env_var", None)])  # ConfigArgParse has these
    text = str(action.help or "")
    if isinstance(action, argparse.BooleanOptionalAction):
        text = text.removesuffix(" (default: %(default)s)")  # older Pythons add this
    values = {key: value for key, value in vars(action).items() if plain(value) is not None}
    values.update(prog=prog, choices=", ".join(sorted(map(str, parameter.get("choices", [MASK])))))
    values.update(default=MASK if default is None else default, type=getattr(action.type, "__name__", MASK))
    parameter["description"] = parts.one_line(portable.text(_expand(text, values), name, action.default))
    # Leaving out one that is required would make the verb impossible to call.
    parameter["hidden"] = action.help == argparse.SUPPRESS and not parameter.get("required", action.required)
    if action.help == argparse.SUPPRESS:
        del parameter["description"]
    return name, parameter


def _switch(action: Any, parser: argparse.ArgumentParser) -> Json:
    if isinstance(action, argparse._CountAction):
        return {"type": "count"}
    flags = action.option_strings
    negations = [flag for flag in flags if flag.startswith("--no-") and f"--{flag[5:]}" in flags]
    if isinstance(action, argparse._StoreTrueAction):
        # Where leaving it out does not mean false, its opposite has to be sent.
        twins = [a for a in parser._actions if a.dest == action.dest]
        if len(twins) > 1 and parser.get_default(action.dest) is not False:
            opposites = (a for a in twins if isinstance(a, argparse._StoreFalseAction) and a.help != argparse.SUPPRESS)
            negations = [parts.name_and_spellings(a.option_strings)[1]["flag"] for a in opposites]
    return {"type": "boolean", **({"negation": negations[0]} if negations else {})}


def _valued(action: Any) -> Json:
    kind = "integer" if action.type is int else "number" if action.type is float else "string"
    extends = isinstance(action, argparse._ExtendAction) and action.nargs in ("*", "+")
    parameter: Json = {
        "type": kind,
        "nargs": "..." if action.nargs == argparse.PARSER else action.nargs,
        "multiple": isinstance(action, argparse._AppendAction) and not extends,
    }
    choices = action.choices
    if isinstance(choices, range) and kind == "integer" and choices.step == 1 and choices:
        parameter.update(minimum=choices.start, maximum=choices.stop - 1)
    elif hasattr(choices, "__iter__"):
        words = [_choice(choice, action.type) for choice in parts.listable(choices) if choice not in ([], None)]
        if words and None not in words:
            parameter["choices"] = sorted(map(str, words)) if kind == "string" else sorted(words)
            parameter["ignoreCase"] = action.type in (str.lower, str.upper, str.casefold)
    return parameter


def _choice(choice: Any, convert: Any) -> Any:
    """Returns the word that a user types for a choice."""
    if isinstance(choice, enum.Enum) and callable(convert) and convert not in (int, float):
        for word in (str(choice.value), choice.name, choice.name.lower(), str(choice)):
            with contextlib.suppress(Exception):
                if convert(word) == choice:
                    return word
    return plain(choice)


def _expand(text: str, values: Json) -> str:
    """Formats help as argparse does, except that a stray % is no error."""

    def value(match: re.Match[str]) -> str:
        if not match[1]:
            return "%"
        with contextlib.suppress(KeyError, TypeError, ValueError):
            if values[match[1]] != MASK:
                return match[0] % values
        return MASK

    return re.sub(r"%%|%\((\w+)\)[-#0 +]*\d*(?:\.\d+)?[a-z]", value, text)
