"""Turns a tool call into the words of a command line, such that no value can be read as a flag."""

from __future__ import annotations

from typing import Any, NamedTuple

from .arguments import as_declared, check
from .tools import Derived, stdin_key
from .verbs import Command, Json, Option, Program


class _Syntax(NamedTuple):
    """How a program reads its words."""

    parser: str
    flag_chars: tuple[str, ...]
    file_chars: tuple[str, ...]

    def is_flag(self, word: str) -> bool:
        return len(word) > 1 and word.startswith(self.flag_chars)

    def is_file(self, word: str) -> bool:
        return word.startswith(self.file_chars)

    def is_lost(self, word: str) -> bool:
        """Before 3.13, argparse drops this word even where it is a value."""
        return word == "--" and self.parser == "argparse"


class _Use(NamedTuple):
    """One occurrence of an option, or a positional's values."""

    option: Option
    words: list[str]
    open_ended: bool = False
    """Whether it would take the next word for one more value."""

    @property
    def is_rest(self) -> bool:
        return self.option.nargs == "..."


def build(derived: Derived, arguments: object) -> list[str]:
    """Returns the words after the program's name. Raises ValueError with the reason when the call cannot be made."""
    tool, program, command = derived
    path, defaults = command.path, command.tool_defaults
    given: Json = {option.key: defaults[option.name] for option in command.options if option.name in defaults}
    if command.stdin and isinstance(arguments, dict) and isinstance(arguments.get(stdin_key(command)), str):
        arguments = arguments | {stdin_key(command): None}  # It is no word, so it may hold any character.
    if isinstance(arguments, dict):
        any_case = (option for option in command.parameters if option.ignore_case and option.key in arguments)
        arguments = arguments | {one.key: as_declared(one, arguments[one.key], one.choices) for one in any_case}
    checked = check(tool["inputSchema"], arguments)
    for option in command.options:
        if checked.get(option.key) is False and option.default is True and not option.negation:
            raise ValueError(f'"{option.key}" cannot be false: it is on by default, and no flag turns it off')
    given |= checked
    syntax = _Syntax(program.syntax, tuple(program.flag_chars), tuple(program.file_chars))
    options = [use for o in command.options if o.key in given for use in _uses(o, given[o.key], syntax)]
    positionals = [_Use(p, _words(p, given.get(p.key, []))) for p in command.positionals]
    _check_groups(command, {use.option.key for use in options + positionals if use.words})
    words: list[str] = []
    for depth in range(len(path) + 1):
        flags = [use for use in options if command.depth_of(use.option) == depth]
        values = _placed([use for use in positionals if command.depth_of(use.option) == depth])
        if values and depth == len(path):
            _check_no_verb(values[0], values[0].words[:1], path, program)
        # A group's positional with room to spare takes the verb's own word, and a later word then selects the verb.
        if depth < len(path) and _has_room([use for use in positionals if command.depth_of(use.option) == depth]):
            for use in options + positionals:
                if command.depth_of(use.option) > depth:
                    _check_no_verb(use, use.words, path[:depth], program)
        words += _level(flags, values, depth < len(path), syntax) + path[depth : depth + 1]
    return words


def _check_groups(command: Command, used: set[str]) -> None:
    for group in command.groups:
        keys = command.keys_of(group)
        count = len(used.intersection(keys))
        if count > 1 or (group.required and not count):
            raise ValueError(f"give {group.rule} of: {', '.join(keys)}")


def _check_no_verb(use: _Use, words: list[str], path: list[str], program: Program) -> None:
    """Refuses a word that selects a verb when it follows `path`."""
    below = [other for other in program.commands if other.path[: len(path)] == path and other.path != path]
    verbs = {other.path[len(path)] for other in below}
    verbs.update(alias for other in below if len(other.path) == len(path) + 1 for alias in other.aliases)
    if word := next((word for word in words if word in verbs), None):
        raise ValueError(f'"{use.option.key}" cannot be "{word}": the program would run that verb instead')


def _has_room(positionals: list[_Use]) -> bool:
    """Returns whether these could take one more word."""
    return any(use.option.multiple or not use.words for use in positionals)


def _uses(option: Option, value: Any, syntax: _Syntax) -> list[_Use]:
    if option.type == "count":
        return [_Use(option, [option.flag])] * int(value)
    if option.type == "boolean":
        word = option.flag if value else option.negation
        return [_Use(option, [word])] if word else []
    each = value if option.multiple else [value]
    return [_valued(option, _words(option, one), syntax) for one in each if one is not False]


def _valued(option: Option, values: list[str], syntax: _Syntax) -> _Use:
    flag, nargs = option.flag, option.nargs
    open_ended = nargs in ("*", "+") or (nargs == "?" and not values)
    risky = [v for v in values if syntax.is_file(v) or syntax.is_lost(v) or (syntax.is_flag(v) and nargs != "...")]
    # Click reads -e=x as "=x". It takes the words after a flag whatever they are, unless the value is optional.
    is_click = syntax.parser == "click"
    can_attach = len(values) == 1 and nargs != "..." and (flag.startswith("--") or syntax.parser == "argparse")
    if can_attach and not syntax.is_lost(values[0]) and not (is_click and nargs == "?"):
        if risky or (open_ended and syntax.parser == "argparse" and values[0]):
            return _Use(option, [f"{flag}={values[0]}"])
    elif risky and (not is_click or nargs == "?"):
        raise _misread(option, risky[0], syntax)
    return _Use(option, [flag, *values], open_ended)


def _placed(positionals: list[_Use]) -> list[_Use]:
    """Returns those that were given. A program knows them only by their place, so none may slide into another's."""
    skipped = endless = None
    for use in positionals:
        key, multiple = use.option.key, use.option.multiple
        spare = not use.option.required or (multiple and len(use.words) > 1)
        if not use.words:
            skipped = skipped or key
        elif spare and skipped:
            raise ValueError(f'"{key}" would be read as "{skipped}"; give "{skipped}" too')
        elif spare and endless:
            raise ValueError(f'"{key}" would be read as part of "{endless}"; give it there')
        elif multiple:
            endless = key
    return [use for use in positionals if use.words]


def _level(options: list[_Use], values: list[_Use], verb_follows: bool, syntax: _Syntax) -> list[str]:
    """Returns the words that go before one word of the verb's path, or after the last."""
    final = [use for use in options if use.is_rest]
    # An open-ended option is harmless while another option follows it.
    go_first = {use.option.key for use in options if use.open_ended}
    options = sorted((use for use in options if not use.is_rest), key=lambda use: use.option.key not in go_first)
    left_open = options[-1:] if options and options[-1].open_ended and not final else []
    verbatim = any(use.is_rest for use in values)
    if greedy := (left_open + final if verb_follows or verbatim else final[1:]):
        key = greedy[0].option.key
        raise ValueError(f'"{key}" would take the words after it as its own; give it one value, or leave it out')
    can_separate = syntax.parser != "plain" and not (verb_follows or final or verbatim)
    separate = bool(left_open and values)
    for place, use in enumerate(values):
        for index, word in enumerate(use.words):
            is_passed_on = use.is_rest and (index or (place and word != "--"))
            if syntax.is_file(word) or (
                syntax.is_flag(word) and not is_passed_on and (syntax.is_lost(word) or not can_separate)
            ):
                raise _misread(use.option, word, syntax)
            separate = separate or syntax.is_flag(word)
    flags, plain, last = ([word for use in uses for word in use.words] for uses in (options, values, final))
    if can_separate:
        return flags + ["--"] * separate + plain
    return plain + flags + last if left_open or final else flags + plain


def _words(option: Option, value: Any) -> list[str]:
    if isinstance(value, list):
        return [word for item in value for word in _words(option, item)]
    if value is True:
        return []
    return [str(int(value) if option.type == "integer" else value)]


def _misread(option: Option, word: str, syntax: _Syntax) -> ValueError:
    taken = "a file of arguments" if syntax.is_file(word) else "a flag"
    return ValueError(
        f'"{option.key}" cannot start with "{word[0]}": the program would take it for {taken}; '
        f"if it is a path, write ./{word[:80]}"
    )
