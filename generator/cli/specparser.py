"""Makes an argparse parser from a CLI spec, so that a program and its contract read the same file."""

import argparse
import os
import sys
from collections.abc import Iterable
from typing import Any

from generator.runtime.verbs import Json, Parameter, parameters, spellings


def parser_from(spec: Json) -> argparse.ArgumentParser:
    """The parser for a spec that is known to be valid."""
    root = _Parser(prog=spec.get("program"), description=_literal(spec.get("summary")), **_syntax(spec))
    _fill(root, spec, spec["commands"], 0)
    return root


class _Formatter(argparse.RawDescriptionHelpFormatter):
    def __init__(self, prog: str) -> None:
        # argparse makes one for each argument, and would import shutil to ask the width.
        columns = os.get_terminal_size(1).columns if os.isatty(1) else 0
        super().__init__(prog, max_help_position=30, width=(columns or 80) - 2)


class _Parser(argparse.ArgumentParser):
    """Adds what argparse lacks: a verb spelled like a flag, and a group that is a verb too."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(formatter_class=_Formatter, allow_abbrev=False, conflict_handler="resolve", **settings)
        self.words: set[str] = set()
        self.has_parameters = False
        self.itself: _Parser | None = None
        self.lists: Json = {}

    def parse_known_args(self, args: Iterable[str] | None = None, namespace: Any = None) -> Any:
        args = list(sys.argv[1:] if args is None else args)
        verbs = self.words | {"-h", "--help"}
        if self.itself and verbs.isdisjoint(args if self.has_parameters else args[:1]):
            return self.itself.parse_known_args(args, namespace)
        namespace, rest = super().parse_known_args(args, namespace)
        for name, default in self.lists.items():  # as argparse's default, it would be appended to
            setattr(namespace, name, getattr(namespace, name) or list(default))
        return namespace, rest

    def format_help(self) -> str:
        return (self.itself.format_help() + "\n" if self.itself else "") + super().format_help()

    def _parse_optional(self, arg_string: str) -> Any:
        return None if arg_string in self.words else super()._parse_optional(arg_string)


def _fill(parser: _Parser, spec: Json, commands: list[Json], depth: int) -> None:
    """Give `parser` the commands whose paths share their first `depth` words."""
    own = next((command for command in commands if len(command["path"]) == depth), None)
    below: dict[str, list[Json]] = {}
    for command in commands:
        if command is not own:
            below.setdefault(command["path"][depth], []).append(command)
    if own:
        if below:
            parser.itself = _Parser(prog=parser.prog, **_syntax(spec))
        _describe(parser.itself or parser, own, depth)
    if not below:
        return
    shared = {p.key: p for c in commands if c is not own for p in _grouped(c) if p.depth == depth}
    parser.has_parameters = bool(shared)
    for parameter in shared.values():
        _add(parser, parser, parameter)
    verbs = parser.add_subparsers(title="verbs", metavar="VERB", required=True, prog=parser.prog)
    for word, group in below.items():
        head = next((command for command in group if len(command["path"]) == depth + 1), {})
        inner = dict.fromkeys(c["path"][depth + 1] for c in group if c is not head and not c.get("hidden"))
        summary = head.get("summary") or ", ".join(inner)
        listed: Json = {} if all(c.get("hidden") for c in group) else {"help": summary.replace("%", "%%")}
        parser.words.update([word, *head.get("aliases", ())])
        child = verbs.add_parser(word, aliases=head.get("aliases", ()), **listed, **_syntax(spec))
        _fill(child, spec, group, depth + 1)


def _grouped(command: Json) -> list[Parameter]:
    written = [*command.get("options", {}).values(), *command.get("positionals", ())]
    return parameters(command) if any(isinstance(one, dict) and "depth" in one for one in written) else []


def _describe(parser: _Parser, command: Json, depth: int) -> None:
    parser.description = _literal("\n\n".join(filter(None, [command["summary"], command.get("description")])))
    if examples := command.get("examples"):
        parser.epilog = _literal("\n  ".join(["examples:", *examples]))
    groups: dict[str, Any] = {}
    for key in ("exclusive", "oneRequired"):
        for names in command.get(key, ()):
            groups |= dict.fromkeys(names, parser.add_mutually_exclusive_group(required=key == "oneRequired"))
    for parameter in parameters(command):
        if parameter.depth == depth:
            _add(parser, groups.get(parameter.name, parser), parameter)
    parser.set_defaults(verb=" ".join(command["path"]))


def _add(parser: _Parser, group: Any, parameter: Parameter) -> None:
    spec = parameter.spec
    kind = spec.get("type", "string")
    dest = parameter.name.replace("-", "_") if parameter.flag else parameter.key
    dest = "verb_" if dest == "verb" else dest
    settings: Json = {"help": argparse.SUPPRESS if spec.get("hidden") else _help(spec)}
    if kind == "boolean":
        settings |= {"action": "store_true", "default": spec.get("default", False)}
    elif kind == "count":
        settings |= {"action": "count", "default": spec.get("default", 0)}
    else:
        settings |= {"type": {"integer": int, "number": float}.get(kind), "choices": spec.get("choices")}
        settings |= {"nargs": spec.get("nargs"), "metavar": spec.get("metavar")}
        if spec.get("multiple"):
            parser.lists[dest] = spec.get("default", ())
        else:
            settings["default"] = spec.get("default")
    if not parameter.flag:
        required, optional = ("+", "*") if spec.get("multiple") else (None, "?")
        settings["nargs"] = settings["nargs"] or (required if parameter.required else optional)
        group.add_argument(dest, **settings | {"metavar": settings["metavar"] or parameter.name})
        return
    if dest in parser.lists:
        settings["action"] = "append"
    if negation := spec.get("negation"):
        group = group if group is not parser else parser.add_mutually_exclusive_group(required=parameter.required)
    settings["required"] = parameter.required and group is parser
    group.add_argument(*spellings(parameter.name, spec), dest=dest, **settings)
    if negation:
        text = argparse.SUPPRESS if spec.get("hidden") else f"the opposite of {parameter.flag}"
        group.add_argument(negation, dest=dest, action="store_false", help=text)


def _help(spec: Json) -> str:
    default = f"(default: {spec['default']})" if spec.get("default") not in (None, False) else ""
    return f"{spec.get('description', '')} {default}".strip().replace("%", "%%")


def _literal(text: str | None) -> str | None:
    """argparse formats a description only when it holds this."""
    return text.replace("%", "%%") if text and "%(prog)" in text else text


def _syntax(spec: Json) -> Json:
    return {"prefix_chars": spec.get("flagChars", "-"), "fromfile_prefix_chars": spec.get("fileChars") or None}
