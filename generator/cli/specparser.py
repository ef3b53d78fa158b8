"""Makes an argparse parser from a CLI spec, so that a program and its contract read the same file."""

import argparse
import os
import sys
from collections.abc import Callable, Iterable
from typing import Any

from generator.runtime.verbs import Command, GroupText, Json, Option, Program


def parser_from(spec: Json) -> argparse.ArgumentParser:
    """Returns the parser for a spec that is known to be valid."""
    program = Program.from_json(spec.get("program", ""), spec)
    root = _Parser(
        prog=program.name or None, description=_prose(program.summary, program.description), **_syntax(program)
    )
    _fill(root, program, program.commands, 0)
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


def _fill(parser: _Parser, program: Program, commands: list[Command], depth: int) -> None:
    """Gives `parser` the commands whose paths share their first `depth` words."""
    below: dict[str, list[Command]] = {}
    for command in commands:
        if len(command.path) > depth:
            below.setdefault(command.path[depth], []).append(command)
    if own := next((command for command in commands if len(command.path) == depth), None):
        if below:
            parser.itself = _Parser(prog=parser.prog, **_syntax(program))
        _describe(parser.itself or parser, own)
    if not below:
        return
    shared = {option.key: option for command in commands for option in command.parameters if option.depth == depth}
    parser.has_parameters = bool(shared)
    for option in shared.values():
        _add(parser, parser, option)
    verbs = parser.add_subparsers(title="verbs", metavar="VERB", required=True, prog=parser.prog)
    for word, group in below.items():
        head = next((command for command in group if len(command.path) == depth + 1), None)
        summary, aliases = (head.summary, head.aliases) if head else ("", [])
        text = program.groups.get(" ".join(group[0].path[: depth + 1]), GroupText("", ""))
        summary = (
            summary
            or text.summary
            or ", ".join(dict.fromkeys(c.path[depth + 1] for c in group if c is not head and not c.hidden))
        )
        listed: Json = {} if all(command.hidden for command in group) else {"help": summary.replace("%", "%%")}
        parser.words.update([word, *aliases])
        child = verbs.add_parser(word, aliases=aliases, description=_prose(*text), **listed, **_syntax(program))
        _fill(child, program, group, depth + 1)


def _describe(parser: _Parser, command: Command) -> None:
    parser.description = _prose(command.summary, command.description)
    if command.examples:
        parser.epilog = _literal("\n  ".join(["examples:", *command.examples]))
    groups: dict[str, Any] = {}
    for group in command.groups:
        groups |= dict.fromkeys(group.names, parser.add_mutually_exclusive_group(required=group.required))
    for option in command.parameters:
        if option.depth is None:
            _add(parser, groups.get(option.name, parser), option)
    parser.set_defaults(verb=" ".join(command.path))


def _add(parser: _Parser, group: Any, option: Option) -> None:
    dest = option.name.replace("-", "_") if option.flag else option.key
    dest = "verb_" if dest == "verb" else dest
    settings: Json = {"help": argparse.SUPPRESS if option.hidden else _help(option)}
    option = _with_environment(option)
    if option.type == "boolean":
        settings |= {"action": "store_true", "default": option.default or False}
    elif option.type == "count":
        settings |= {"action": "count", "default": option.default or 0}
    else:
        settings |= {"type": _converter(option), "choices": option.choices or None}
        settings |= {"nargs": option.nargs, "metavar": option.metavar or None}
        if option.multiple:
            parser.lists[dest] = option.default or ()
        else:
            settings["default"] = option.default
    if not option.flag:
        required, optional = ("+", "*") if option.multiple else (None, "?")
        settings["nargs"] = option.nargs or (required if option.required else optional)
        group.add_argument(dest, **settings | {"metavar": option.metavar or option.name})
        return
    if dest in parser.lists:
        settings["action"] = "append"
    if option.negation and group is parser:
        group = parser.add_mutually_exclusive_group(required=option.required)
    settings["required"] = option.required and group is parser
    group.add_argument(*option.spellings, dest=dest, **settings)
    if option.negation:
        text = argparse.SUPPRESS if option.hidden else f"the opposite of {option.flag}"
        group.add_argument(*option.negations, dest=dest, action="store_false", help=text)


def _with_environment(option: Option) -> Option:
    """Returns the option with its variable's value as its default, if one is set and it takes at most one value."""
    value = next(filter(None, map(os.environ.get, option.env)), None)
    if value is None or option.multiple or option.nargs not in (None, "?") or option.type == "count":
        return option
    # argparse converts a default that is a string, as it does a word of the command line.
    default = value if option.takes_value else value.lower() not in ("0", "false", "no", "off")
    return option._replace(default=default, required=False)


def _converter(option: Option) -> Callable[[str], object] | None:
    """Returns what turns a word into the option's value. It checks the choices, since argparse checks no default's."""
    convert: Callable[[str], object] | None = {"integer": int, "number": float}.get(option.type)
    if not (option.choices and (option.env or option.ignore_case)):
        return convert
    fold = str.casefold if option.ignore_case else str
    by_word = {fold(str(choice)): choice for choice in option.choices}

    def choose(word: str) -> object:
        if (choice := by_word.get(fold(word))) is None:
            raise argparse.ArgumentTypeError(f"invalid choice: {word!r} (choose from {', '.join(by_word)})")
        return choice

    return choose


def _help(option: Option) -> str:
    default = f"(default: {option.default})" if option.default not in (None, False) else ""
    return f"{option.description} {default}".strip().replace("%", "%%")


def _prose(summary: str, description: str) -> str:
    return _literal("\n\n".join(filter(None, [summary, description])))


def _literal(text: str) -> str:
    """Escapes a description, which argparse formats only when it holds `%(prog)`."""
    return text.replace("%", "%%") if "%(prog)" in text else text


def _syntax(program: Program) -> Json:
    return {"prefix_chars": program.flag_chars, "fromfile_prefix_chars": program.file_chars or None}
