"""Derives MCP tools from verbs: for gen, and again for the server when it starts."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from typing import NamedTuple

from .verbs import Command, Json, Option, Program, without_none

MAX_COUNT = 100

ANNOTATIONS: dict[str | None, Json] = {
    "read": {"readOnlyHint": True, "openWorldHint": False},
    "write": {"readOnlyHint": False, "destructiveHint": False, "openWorldHint": False},
    "spawn": {"readOnlyHint": False, "destructiveHint": False, "openWorldHint": True},
    "destructive": {"readOnlyHint": False, "destructiveHint": True, "openWorldHint": False},
    None: {"readOnlyHint": False},
}


class Derived(NamedTuple):
    """A tool as MCP lists it, and the command that it runs."""

    tool: Json
    program: Program
    command: Command


def derive(plugin_name: str, programs: Mapping[str, Json]) -> list[Derived]:
    """Returns the tools of a contract's `cli`, sorted by name. Raises ValueError when two verbs have one name."""
    by_name: dict[str, Derived] = {}
    for program in (Program.from_json(name, entry) for name, entry in programs.items()):
        for command in program.commands:
            if command.effect == "serve" or not command.tool:
                continue
            words = [program.name.removeprefix(f"{plugin_name}-") or program.name, *command.path]
            name = "_".join(re.sub(r"[^a-zA-Z0-9_]", "_", word.lstrip("-")) for word in words)
            if other := by_name.get(name):
                raise ValueError(
                    f'"{other.program.verb(other.command)}" and "{program.verb(command)}" would both be the tool '
                    f'"{name}"; rename one of them, or set tool = false on it'
                )
            by_name[name] = Derived(_tool(name, program, command), program, command)
    return [by_name[name] for name in sorted(by_name)]


def stdin_key(command: Command) -> str:
    """Returns the property that holds a verb's standard input, or nothing for a verb that reads none."""
    if not command.stdin:
        return ""
    key = "stdin"
    while any(key == option.key for option in command.parameters):
        key += "_text"
    return key


def variables(command: Command) -> set[str]:
    """Returns the names in the environment that a verb requires, or takes a value from."""
    needs = [need for need in command.requires if not need.startswith("bin:")]
    required = {"TMUX" if need == "tmux" else need.removeprefix("env:") for need in needs}
    return required.union(*(option.env for option in command.parameters))


def _tool(name: str, program: Program, command: Command) -> Json:
    defaults = command.tool_defaults
    schema: Json = {"type": "object", "properties": {p.key: _property(p, defaults) for p in command.parameters}}
    if key := stdin_key(command):
        schema["properties"][key] = {"type": "string", "description": "text for standard input; the file - reads it"}
    without_value = [p for p in command.parameters if not p.env and not (p.flag and p.name in defaults)]
    if required := [p.key for p in without_value if p.required]:
        schema["required"] = required
    # A schema cannot say these and stay flat. They come early, because harnesses cut a long description.
    rules = [f"Give {group.rule} of: {', '.join(command.keys_of(group))}." for group in command.groups]
    text = [command.summary or f"Run {program.verb(command)}", *rules, command.description]
    return {
        "name": name,
        "description": "\n".join(filter(None, text)),
        "inputSchema": {**schema, "additionalProperties": False},
        "annotations": dict(ANNOTATIONS[command.effect]),
    }


def _property(option: Option, tool_defaults: dict[str, bool]) -> Json:
    schema = _value_schema(option)
    notes = []
    if option.type == "count":
        notes.append("how many times to give the flag")
    if option.nargs == "?":
        notes.append("true gives the flag with no value")
    if isinstance(option.nargs, int) and option.metavar:
        notes.append(f"values: {option.metavar}")
    if option.env:
        variables = " or ".join(f"${name}" for name in option.env)
        notes.append(f"required unless {variables} is set" if option.required else f"or set {variables}")
    default = tool_defaults.get(option.name, option.default) if option.flag else option.default
    if default is not None:
        schema["default"] = default
        # Codex strips `default`.
        stated = option.description.lower().partition("default")[2]
        if not stated or str(default).lower() not in stated or option.name in tool_defaults:
            notes.append(f"default: {json.dumps(default, ensure_ascii=False)}")
    if text := " ".join(filter(None, [option.description, f"({'; '.join(notes)})" if notes else ""])):
        schema["description"] = text
    return schema


def _value_schema(option: Option) -> Json:
    kind, nargs = option.type, option.nargs
    if kind == "count":
        return {"type": "integer", "minimum": 0, "maximum": MAX_COUNT}
    if kind == "boolean":
        return {"type": kind}
    schema = without_none(type=kind, minimum=option.minimum, maximum=option.maximum)
    if option.choices:
        schema["enum"] = [*option.choices, *([True] if nargs == "?" else [])]
    if nargs == "?":
        schema["type"] = [kind, "boolean"]
    elif isinstance(nargs, int):
        schema = {"type": "array", "items": schema, "minItems": nargs, "maxItems": nargs}
        if option.choices_at:
            schema["prefixItems"] = [without_none(type=kind, enum=choices or None) for choices in option.choices_at]
    elif nargs and option.flag:
        schema = without_none(type="array", items=schema, minItems=1 if nargs == "+" else None)
    if option.multiple:
        schema = without_none(type="array", items=schema, minItems=1 if option.required else None)
    return schema
