"""Computes what cli.md.j2 lays out."""

import itertools
import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from generator.core.values import Json
from generator.render.templates import code, line
from generator.runtime.tools import Derived
from generator.runtime.verbs import Command, GroupText, Option, Program


class Verb(NamedTuple):
    command: Command
    usage: str
    facts: str
    entries: list[str]
    """One line of Markdown for each parameter that needs more than its place in the usage."""


class Section(NamedTuple):
    program: Program
    shared: dict[str, list[str]]
    """The entries of the options that are described only once, under their titles."""
    verbs: list[Verb]


_LONG_CHOICES = 120  # characters


def page_values(programs: Mapping[str, Json], tools: Sequence[Derived]) -> Json:
    """Returns the template's variables. `programs` and `tools` are also promised to users' own templates."""
    names = {(one.program.name, *one.command.path): one.tool["name"] for one in tools}
    sections, choices, groups = [], {}, {}
    for name, entry in programs.items():
        program, choices[name] = _with_named_choices(Program.from_json(name, entry))
        sections.append(_section(program, names))
        groups[name] = _groups(program)
    return {"programs": programs, "tools": names, "sections": sections, "choices": choices, "groups": groups}


def _with_named_choices(program: Program) -> tuple[Program, dict[str, str]]:
    """Returns the program with a name in place of each long list of choices that repeats, and the lists by name."""
    options = [option for command in program.commands for option in command.parameters]
    long = [option for option in options if len(_choices(option.choices)) > _LONG_CHOICES]
    names: dict[str, str] = {}
    for text, count in Counter(_choices(option.choices) for option in long).items():
        if count > 1:
            name = min(option.name for option in long if _choices(option.choices) == text).upper()
            numbered = (f"{name}{number if number > 1 else ''}" for number in itertools.count(1))
            names[text] = next(one for one in numbered if one not in names.values())

    def named(option: Option) -> Option:
        if not (name := names.get(_choices(option.choices))):
            return option
        return option._replace(choices=[], metavar=name, description=f"{option.description} (see Choices: {name})")

    commands = [
        command._replace(positionals=[*map(named, command.positionals)], options=[*map(named, command.options)])
        for command in program.commands
    ]
    return program._replace(commands=commands), dict(sorted((name, text) for text, name in names.items()))


def _groups(program: Program) -> dict[str, list[tuple[str, GroupText]]]:
    """Returns the titles and texts of the groups that open before each verb. A verb has its own text."""
    seen = {" ".join(command.path) for command in program.commands}
    before = {}
    for command in program.commands:
        above = [" ".join(command.path[:depth]) for depth in range(1, len(command.path))]
        new = [words for words in above if words not in seen and words in program.groups]
        before[program.verb(command)] = [(f"{program.name} {words}", program.groups[words]) for words in new]
        seen.update(new)
    return before


def _section(program: Program, tools: Mapping[tuple[str, ...], str]) -> Section:
    """An option that more than half of the verbs have is described once, above them."""
    described = [o for command in program.commands for o in command.options if o.depth is not None or _notes(o)]
    uses = Counter(map(_identity, described))
    shared = {o.name: o for o in described if uses[_identity(o)] > max(1, len(program.commands) / 2)}
    everywhere = {name for name, option in shared.items() if uses[_identity(option)] == len(program.commands)}
    lists: dict[str, list[str]] = {"Global options of every verb": [], "Options of every verb": []}
    for name, option in sorted(shared.items()):
        title = "Options of every verb" if option.depth is None else "Global options of every verb"
        title = title if name in everywhere else "Options of the verbs that list them"
        lists.setdefault(title, []).append(_entry(option._replace(depth=None) if name in everywhere else option))
    above = set(map(_identity, shared.values()))
    verbs = []
    for command in program.commands:
        own = [option for option in command.parameters if _identity(option) not in above and _notes(option)]
        usage = " ".join([program.name, *_usage(command, everywhere | {option.name for option in own if option.flag})])
        facts = "; ".join(_facts(command, tools.get((program.name, *command.path))))
        verbs.append(Verb(command, usage, facts[:1].upper() + facts[1:], [_entry(option) for option in own]))
    return Section(program, lists, verbs)


def _identity(option: Option) -> str:
    return f"{option.name} {option.to_json()}"


def _usage(command: Command, listed: set[str]) -> Iterator[str]:
    """Yields the words of the usage. An option in `listed` is left to "[options]", unless it is required."""
    for depth in range(len(command.path) + 1):
        options = [option for option in command.options if command.depth_of(option) == depth]
        for option in options:
            if option.required:
                yield f"({_typed(option)})…" if _dots(option) else _typed(option)
            elif option.name not in listed:
                yield f"[{_typed(option)}]{_dots(option)}"
        if any(option.name in listed and not option.required for option in options):
            yield "[options]" if depth == len(command.path) else "[global options]"
        for positional in (p for p in command.positionals if command.depth_of(p) == depth):
            names = _repeated(positional.name, positional) + _dots(positional)
            yield f"<{names}>" if positional.required else f"[{names}]"
        yield from command.path[depth : depth + 1]


def _typed(option: Option) -> str:
    """Returns an option as it is typed, with placeholders for its values."""
    flag = f"{option.flag}|{option.negation}" if option.negation else option.flag
    value = _choices(option.choices) or option.metavar or {"integer": "INT", "number": "NUM"}.get(option.type, "TEXT")
    if isinstance(option.nargs, str):
        value = {"?": f"[{value}]", "+": f"{value}…"}.get(option.nargs, f"[{value}…]")
    elif " " not in value:  # a metavar of several words names each value already
        value = _repeated(value, option)
    return f"{flag} {value}" if option.takes_value else flag


def _entry(option: Option) -> str:
    if not option.flag:
        return f"{code(option.name)} {_notes(option)}"
    spelled = code(f"-{option.short}, {_typed(option)}" if option.short else _typed(option))
    marks = (" (repeatable)" if _dots(option) else "") + ("" if option.depth is None else " (global)")
    return f"{spelled}{marks} {_notes(option)}"


def _notes(option: Option) -> str:
    """Returns what a usage line cannot say about a parameter."""
    facts = []
    if not option.flag and (option.choices or option.type != "string"):
        facts.append(f"one of {code(_choices(option.choices))}" if option.choices else option.type)
    facts += (f"value {n}: {code(_choices(choices))}" for n, choices in enumerate(option.choices_at, 1) if choices)
    facts += (
        f"{end} {bound}" for end, bound in (("min", option.minimum), ("max", option.maximum)) if bound is not None
    )
    if (default := option.default) is not None:
        text = " ".join(map(str, default)) if isinstance(default, list) else str(default)
        text = json.dumps(default) if isinstance(default, bool) or default == "" else text
        if text.lower() not in option.description.lower().partition("default")[2]:
            facts.append(f"default {code(text)}")
    if variables := [name for name in option.env if name not in option.description]:
        facts.append(f"env {', '.join(map(code, variables))}")
    return (line(option.description) + (f" ({'; '.join(facts)})" if facts else "")).strip()


def _facts(command: Command, tool: str | None) -> Iterator[str]:
    if command.effect:
        yield f"effect: {command.effect}"
    if command.stdin:
        yield "reads stdin"
    if tool:
        defaults = (f"({code(name)} defaults to {json.dumps(value)})" for name, value in command.tool_defaults.items())
        yield " ".join(["tool:", code(tool), *defaults])
    for label, words in (("needs", command.requires), ("alias", command.aliases)):
        if words:
            yield f"{label} {', '.join(map(code, words))}"
    yield from (f"{group.rule} of {code(', '.join(group.names))}" for group in command.groups)


def _choices(choices: Sequence[object]) -> str:
    return "|".join(map(str, choices))


def _repeated(word: str, option: Option) -> str:
    return " ".join([word] * option.nargs) if isinstance(option.nargs, int) else word


def _dots(option: Option) -> str:
    return "…" if option.multiple or option.type == "count" else ""
