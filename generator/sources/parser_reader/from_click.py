"""Describes a click or typer command as a spec. Typer carries its own click, so nothing here tests for a class."""

from __future__ import annotations

import contextlib
import enum
from typing import Any

from . import parts
from .parts import Json
from .portable import Portable, plain

_Parameters = list[tuple[Any, str, Json]]

_COMPLETION = ("install_completion", "show_completion")


def describe(root: Any, settings: Json, program: str, portable: Portable) -> Json:
    commands: list[Json] = []
    flags: set[str] = set()
    markup = getattr(root, "rich_markup_mode", None) == "rich"

    def text(written: Any, name: str = "", default: Any = None) -> str:
        return portable.text(_without_markup(written) if markup and written else written, name, default)

    def prose(command: Any) -> Json:
        texts = (command.short_help, str(command.help or "").partition("\f")[0], command.epilog)
        return parts.prose(*map(text, texts))

    def walk(command: Any, path: list[str], parent: Any, above: list[_Parameters], more: Json) -> None:
        parts.check_size(path, commands)
        # A context that is made directly parses nothing, so no callback runs.
        options = {**command.context_settings, **({} if parent else settings)}
        context = command.context_class(command, info_name=[program, *path][-1], parent=parent, **options)
        with context.scope(cleanup=False):
            params = [p for p in command.get_params(context) if _is_parameter(p, context)]
            flags.update(f for p in params if p.param_type_name == "option" for f in (*p.opts, *p.secondary_opts))
            own = [(param, *_parameter(param, context, portable, text)) for param in params]
            is_group = hasattr(command, "list_commands")
            if not is_group or command.invoke_without_command:
                verb = _merged([*above, own])
                if not is_group and context.allow_extra_args and not any(p["multiple"] for p in verb["positionals"]):
                    verb["positionals"].append({"name": "args", "required": False, "multiple": True})
                commands.append({"path": path, **prose(command), **verb, **more})
            # A group's --version ends the program before any verb.
            shared = [entry for entry in own if entry[1] != "version" or entry[2]["type"] != "boolean"]
            for child, (name, *aliases) in _children(command, context) if is_group else ():
                hidden = more.get("hidden") or child.hidden
                walk(child, [*path, name], context, [*above, shared], {"aliases": aliases, "hidden": hidden})

    walk(root, [], None, [], {})
    summary = prose(root)["summary"] if all(command["path"] for command in commands) else ""
    return {"summary": summary, "syntax": "click", "flagChars": parts.flag_chars(flags), "commands": commands}


def _children(group: Any, context: Any) -> list[tuple[Any, list[str]]]:
    """Returns each command of a group once, with its own name first."""
    by_identity: dict[int, tuple[Any, list[str]]] = {}
    for name in group.list_commands(context):
        if (child := group.get_command(context, name)) is not None:
            by_identity.setdefault(id(child), (child, []))[1].append(name)
    return [
        (child, sorted(names, key=lambda name: (name != child.name, name))) for child, names in by_identity.values()
    ]


def _is_parameter(param: Any, context: Any) -> bool:
    if param.param_type_name != "option":
        return True
    asks_help = param.is_flag and ("--help" in param.opts or {*param.opts} <= {*context.help_option_names, ""})
    return not ((asks_help and param.opts) or (param.name in _COMPLETION and not param.expose_value))


def _merged(levels: list[_Parameters]) -> Json:
    """Returns a verb's own parameters, and those of the groups above it."""
    verb: Json = {"positionals": [], "options": {}, "required": [], "exclusive": [], "oneRequired": []}
    for depth, parameters in reversed(list(enumerate(levels))):
        place = {"depth": depth} if depth < len(levels) - 1 else {}
        verb["positionals"][:0] = [{"name": n, **p, **place} for _, n, p in parameters if "flag" not in p]
        setters: dict[str, Json] = {}
        for param, name, parameter in parameters:
            if "flag" in parameter:
                setters.setdefault(param.name, {})[parts.add_option(verb["options"], name, {**parameter, **place})] = (
                    param
                )
        for names in setters.values():
            required = any(map(_is_required, names.values()))
            if len(names) == 1:
                verb["required"] += names if required else []
            elif not any(param.multiple for param in names.values()):
                # Of two flags that set one value, the later would silently win.
                verb["oneRequired" if required else "exclusive"].append(list(names))
    return verb


def _is_required(param: Any) -> bool:
    """A tool has no terminal, so what would be prompted for has to be given."""
    prompted = getattr(param, "prompt", None) and getattr(param, "prompt_required", True) and not param.is_flag
    return bool(prompted or (param.required and plain(param.default) is None))


def _parameter(param: Any, context: Any, portable: Portable, text: Any) -> tuple[str, Json]:
    is_option = param.param_type_name == "option"
    name, parameter = parts.name_and_spellings(param.opts or param.secondary_opts) if is_option else (param.name, {})
    given = (context.default_map or {}).get(param.name, param.default)
    default = portable.default(name, given)
    if is_option and (param.count or param.is_flag):
        parameter["type"] = "count" if param.count or param.multiple else "boolean"
        if param.opts and param.secondary_opts and parameter["type"] == "boolean":
            parameter["negation"] = parts.name_and_spellings(param.secondary_opts)[1]["flag"]
            parameter["default"] = default if isinstance(default, bool) else None
    else:
        parameter.update(_values(param))
        parameter["multiple"] = bool(param.multiple) or param.nargs < 0
        parameter["nargs"] = "?" if getattr(param, "_flag_needs_value", False) else max(param.nargs, 1)
        if isinstance(given, enum.Enum) and "choices" in parameter and default not in parameter["choices"]:
            default = given.name
        parameter["default"] = parts.usable_default(default, parameter)
        if not is_option:
            parameter.update(required=_is_required(param), metavar="")
        elif param.metavar:
            parameter["metavar"] = param.metavar
    parameter["description"] = parts.one_line(text(getattr(param, "help", None), name, given))
    parameter["hidden"] = bool(getattr(param, "hidden", False)) and not _is_required(param)
    return name, parameter


def _values(param: Any) -> Json:
    if descriptor := getattr(param, "type_descriptor", None):
        slots = [_annotated(item) for item in descriptor.tuple_types]
        single = _annotated(descriptor.item_type) | _range(descriptor.parameter_info)
    else:
        slots = [_typed(item) for item in getattr(param.type, "types", ())]
        single = _typed(param.type) | _range(param.type)
    if not slots:
        return single if single["type"] != "string" else {k: v for k, v in single.items() if not k.endswith("imum")}
    if all(slot == slots[0] for slot in slots):
        return slots[0]
    names = (
        "CHOICE" if "choices" in s else s.get("metavar", s["type"].upper().replace("STRING", "TEXT")) for s in slots
    )
    choices = [slot.get("choices", []) for slot in slots]
    return {"type": "string", "metavar": " ".join(names), **({"choicesAt": choices} if any(choices) else {})}


def _typed(kind: Any) -> Json:
    """Returns the type and the choices that one of click's types allows."""
    names = {cls.__name__ for cls in type(kind).__mro__}
    if getattr(kind, "choices", None):
        # Click takes an enum's member by its name, and typer by its value.
        by_name = not type(kind).__module__.startswith("typer")
        return _choices(c.name if by_name and isinstance(c, enum.Enum) else c for c in kind.choices)
    if "IntParamType" in names or "FloatParamType" in names:
        return {"type": "integer" if "IntParamType" in names else "number"}
    if "BoolParamType" in names:
        return _choices(["true", "false"])
    name = "|".join(kind.formats) if "DateTime" in names else str(getattr(kind, "name", "text")).upper()
    return {"type": "string", **({} if name in ("TEXT", "STR", "STRING", "<LAMBDA>") else {"metavar": name})}


def _annotated(annotation: Any) -> Json:
    """Returns the same from an annotation, which newer typer keeps in place of a type."""
    if isinstance(annotation, enum.EnumMeta):
        return _choices(annotation)
    if str(getattr(annotation, "__origin__", "")).endswith("Literal"):
        return _choices(annotation.__args__)
    if annotation in (int, float):
        return {"type": "integer" if annotation is int else "number"}
    if annotation is bool:
        return _choices(["true", "false"])
    name = annotation.__name__.upper() if isinstance(annotation, type) else "STR"
    return {"type": "string", **({} if name == "STR" else {"metavar": name})}


def _choices(choices: Any) -> Json:
    words = [plain(choice) for choice in parts.listable(choices)]
    return {"type": "string", **({"choices": sorted(map(str, words))} if words and None not in words else {})}


def _range(kind: Any) -> Json:
    """Returns only the bounds that are themselves allowed."""
    bounds = {f"{end}imum": plain(getattr(kind, end, None)) for end in ("min", "max")}
    closed = not getattr(kind, "clamp", False)
    return {k: v for k, v in bounds.items() if closed and v is not None and not getattr(kind, f"{k[:3]}_open", False)}


def _without_markup(text: str) -> str:
    with contextlib.suppress(Exception):  # typer too prints it as it stands when rich is missing
        from rich.markup import render

        # rich would drop click's mark of a paragraph that is not rewrapped.
        return "\b".join(render(part, emoji=False).plain for part in text.split("\b"))
    return text
