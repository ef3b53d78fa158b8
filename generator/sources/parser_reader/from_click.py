"""Describes a click or typer command as a spec. Typer carries its own click, so nothing here tests for a class."""

from __future__ import annotations

import contextlib
import enum
from typing import Any

from . import parts
from .extensions import Extensions
from .parts import Json
from .portable import Portable, plain

_Parameters = list[tuple[Any, str, Json]]

_COMPLETION = ("install_completion", "show_completion")


def describe(root: Any, settings: Json, program: str, portable: Portable, extensions: Extensions) -> Json:
    commands: list[Json] = []
    groups: Json = {}
    open_groups: list[str] = []
    flags: set[str] = set()

    def walk(command: Any, path: list[str], parent: Any, above: list[_Parameters], more: Json) -> None:
        parts.check_size(path, commands)
        # A context that is made directly parses nothing, so no callback runs.
        options = {**command.context_settings, **({} if parent else settings)}
        context = command.context_class(command, info_name=[program, *path][-1], parent=parent, **options)
        has_markup = _has_markup(context)

        def text(written: Any, name: str = "", default: Any = None) -> str:
            return portable.text(_without_markup(written) if has_markup and written else written, name, default)

        with _scope(context):
            params = [p for p in command.get_params(context) if _is_parameter(p, context)]
            flags.update(f for p in params if p.param_type_name == "option" for f in (*p.opts, *p.secondary_opts))
            own = [(param, *_parameter(param, context, portable, text)) for param in params]
            texts = [*map(text, (command.short_help, str(command.help or "").partition("\f")[0], command.epilog))]
            is_group = hasattr(command, "list_commands")
            if not is_group or command.invoke_without_command:
                verb, rules = _merged([*above, own])
                if not is_group and context.allow_extra_args and not any(p["multiple"] for p in verb["positionals"]):
                    verb["positionals"].append({"name": "args", "required": False, "multiple": True})
                commands.append({"path": path, **parts.prose(*texts, *rules), **verb, **more})
            else:
                groups[" ".join(path)] = parts.prose(*texts)
            if is_group and _finds_own_verbs(command):
                open_groups.append(" ".join(path))
            # A group's --version ends the program before any verb.
            shared = [entry for entry in own if entry[1] != "version" or entry[2]["type"] != "boolean"]
            for child, (name, *aliases) in _children(command, context) if is_group else ():
                if not extensions.leaves_out(child, [*path, name]):
                    hidden = more.get("hidden") or child.hidden
                    walk(child, [*path, name], context, [*above, shared], {"aliases": aliases, "hidden": hidden})

    walk(root, [], None, [], {})
    return {
        **groups.pop("", {}),
        "groups": groups,
        "openGroups": open_groups + extensions.open_groups(),
        "syntax": "click",
        "flagChars": parts.flag_chars(flags),
        "commands": commands,
    }


def _finds_own_verbs(group: Any) -> bool:
    """Returns whether a group may take words that it does not list, such as an alias or a default verb's argument."""
    modules = (getattr(group, method).__module__.partition(".")[0] for method in ("get_command", "resolve_command"))
    return any(module not in ("click", "typer", "asyncclick", "rich_click") for module in modules)


def _scope(context: Any) -> Any:
    """Makes a context the current one. asyncclick's can be entered only by a coroutine, so it goes without."""
    return contextlib.nullcontext() if hasattr(context, "__aenter__") else context.scope(cleanup=False)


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
    if not (param.opts or param.secondary_opts):  # click-option-group shows a group's title with such an option
        return False
    asks_help = param.is_flag and ("--help" in param.opts or {*param.opts} <= {*context.help_option_names, ""})
    return not ((asks_help and param.opts) or (param.name in _COMPLETION and not param.expose_value))


def _merged(levels: list[_Parameters]) -> tuple[Json, list[str]]:
    """Returns a verb's own parameters with those of the groups above it, and the rules that only words can give."""
    verb: Json = {"positionals": [], "options": {}, "required": [], "exclusive": [], "oneRequired": []}
    verb["stdin"] = any(_reads_stdin(param) for parameters in levels for param, _, _ in parameters)
    option_groups: dict[Any, list[str]] = {}
    for depth, parameters in reversed(list(enumerate(levels))):
        place = {"depth": depth} if depth < len(levels) - 1 else {}
        verb["positionals"][:0] = [{"name": n, **p, **place} for _, n, p in parameters if "flag" not in p]
        setters: dict[str, Json] = {}
        for param, name, parameter in parameters:
            if "flag" in parameter:
                name = parts.add_option(verb["options"], name, {**parameter, **place})
                setters.setdefault(param.name, {})[name] = param
                if "GroupedOption" in _class_names(param):
                    option_groups.setdefault(param.group, []).append(name)
        for names in setters.values():
            required = any(map(_is_required, names.values()))
            if len(names) == 1:
                verb["required"] += names if required else []
            elif not any(param.multiple for param in names.values()):
                # Of two flags that set one value, the later would silently win.
                verb["oneRequired" if required else "exclusive"].append(list(names))
    rules = [_apply_option_group(verb, group, names) for group, names in option_groups.items()]
    return verb, rules


def _apply_option_group(verb: Json, group: Any, names: list[str]) -> str:
    """Adds the rule of a click-option-group to the verb. Returns it as a sentence if a spec has no key for it."""
    kinds, flags = _class_names(group), ", ".join(verb["options"][name]["flag"] for name in names)
    if "MutuallyExclusiveOptionGroup" in kinds:
        verb["oneRequired" if "RequiredMutuallyExclusiveOptionGroup" in kinds else "exclusive"].append(names)
    elif "RequiredAllOptionGroup" in kinds:
        verb["required"] += names
    elif "RequiredAnyOptionGroup" in kinds:
        return f"Give at least one of {flags}."
    elif "AllOptionGroup" in kinds:
        return f"Give all or none of {flags}."
    return ""


def _class_names(value: Any) -> set[str]:
    return {cls.__name__ for cls in type(value).__mro__}


def _reads_stdin(param: Any) -> bool:
    """Returns whether the value `-` stands for the standard input."""
    if descriptor := getattr(param, "type_descriptor", None):
        settings, name = descriptor.parameter_info, getattr(descriptor.item_type, "__name__", "")
        mode = (settings.mode or "r") if name in ("FileText", "FileBinaryRead") else ""
    else:
        settings = param.type
        mode = settings.mode if "File" in _class_names(settings) else ""
    return "r" in mode or (getattr(settings, "allow_dash", False) and not getattr(settings, "writable", False))


def _variables(param: Any, context: Any) -> list[str]:
    names = list(param.envvar) if isinstance(param.envvar, (list, tuple)) else [param.envvar]
    if context.auto_envvar_prefix and getattr(param, "allow_from_autoenv", False) and param.expose_value:
        names.append(f"{context.auto_envvar_prefix}_{param.name.upper()}")
    return parts.variables(names)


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
            parameter["negationAliases"] = [flag for flag in param.secondary_opts if flag != parameter["negation"]]
            parameter["default"] = default if isinstance(default, bool) else None
    else:
        parameter.update(_values(param))
        parameter["ignoreCase"] = ("choices" in parameter or "choicesAt" in parameter) and _ignores_case(param)
        parameter["multiple"] = bool(param.multiple) or param.nargs < 0
        parameter["nargs"] = "?" if getattr(param, "_flag_needs_value", False) else max(param.nargs, 1)
        if isinstance(given, enum.Enum) and "choices" in parameter and default not in parameter["choices"]:
            default = given.name
        parameter["default"] = parts.usable_default(default, parameter)
        if not is_option:
            parameter.update(required=_is_required(param), metavar="")
        elif param.metavar:
            parameter["metavar"] = param.metavar
    description = text(getattr(param, "help", None), name, given)
    if isinstance(in_words := getattr(param, "show_default", None), str) and in_words:
        description += f" (default: {text(in_words, name, given)})"
    parameter["description"] = parts.one_line(description)
    parameter["env"] = _variables(param, context)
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


def _ignores_case(param: Any) -> bool:
    descriptor = getattr(param, "type_descriptor", None)
    kinds = [descriptor.parameter_info] if descriptor else getattr(param.type, "types", [param.type])
    return {kind.case_sensitive for kind in kinds if hasattr(kind, "case_sensitive")} == {False}


def _typed(kind: Any) -> Json:
    """Returns the type and the choices that one of click's types allows."""
    names = _class_names(kind)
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


def _has_markup(context: Any) -> bool:
    """Returns whether typer or rich-click reads the help as rich's markup."""
    config = getattr(context, "help_config", None)
    modes = getattr(context.find_root().command, "rich_markup_mode", None), getattr(config, "text_markup", None)
    return "rich" in modes or bool(getattr(config, "use_rich_markup", False))


def _without_markup(text: str) -> str:
    with contextlib.suppress(Exception):  # typer too prints it as it stands when rich is missing
        from rich.markup import render

        # rich would drop click's mark of a paragraph that is not rewrapped.
        return "\b".join(render(part, emoji=False).plain for part in text.split("\b"))
    return text
