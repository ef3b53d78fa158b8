"""A program, its commands and their options, as typed values.

Each is read from the JSON of spec/cli-spec.schema.json, and written back in the normal form that contract.json holds.
In that form, neither an order that a caller cannot observe nor a spelled-out default makes a difference.
"""

from __future__ import annotations

import re
from typing import Any, NamedTuple

Json = dict[str, Any]

MAX_PROPERTY = 64


class Option(NamedTuple):
    """An option, or a positional, which is the same thing without a flag."""

    name: str
    key: str
    """Its property in a tool call, which is unique in the command and legal on every harness."""
    type: str
    required: bool
    flag: str
    short: str
    """The letter alone, without its dash."""
    aliases: list[str]
    negation: str
    negation_aliases: list[str]
    multiple: bool
    nargs: int | str | None
    """How many values it takes at once. None means one."""
    choices: list[str | float]
    choices_at: list[list[str]]
    ignore_case: bool
    """Whether a choice may be given in any case."""
    minimum: float | None
    maximum: float | None
    default: Any
    env: list[str]
    """The environment variables that give its value when a call does not, in the order that the program tries them."""
    depth: int | None
    """How many words of the command's path come before it. None means all of them."""
    hidden: bool
    metavar: str
    description: str

    @property
    def takes_value(self) -> bool:
        return self.type not in ("boolean", "count")

    @property
    def spellings(self) -> list[str]:
        """Every word that sets the option, apart from its negations."""
        return [*([f"-{self.short}"] if self.short else []), self.flag, *self.aliases]

    @property
    def asks_for_stdin(self) -> bool:
        """Whether it is a switch such as `--stdin` or `--password-stdin`."""
        return self.type == "boolean" and self.flag.endswith("-stdin") and not self.flag.startswith("--no")

    @property
    def negations(self) -> list[str]:
        """Every word that sets a boolean to false."""
        return [self.negation, *self.negation_aliases] if self.negation else []

    def to_json(self) -> Json:
        """An option's name, and whether it is required, are left for its command to write."""
        return without_none(
            name=None if self.flag else self.name,
            type=self.type,
            required=None if self.flag else self.required,
            flag=None if self.flag in ("", f"--{self.name}") else self.flag,
            short=self.short or None,
            aliases=self.aliases or None,
            negation=self.negation or None,
            negationAliases=self.negation_aliases or None,
            multiple=self.multiple or None,
            nargs=self.nargs,
            choices=self.choices or None,
            choicesAt=self.choices_at or None,
            ignoreCase=self.ignore_case or None,
            minimum=self.minimum,
            maximum=self.maximum,
            default=self.default,
            env=self.env or None,
            depth=self.depth,
            hidden=self.hidden or None,
            metavar=self.metavar or None,
            description=self.description or None,
        )


class Group(NamedTuple):
    """Options and positionals of which a call may give only one."""

    required: bool
    names: tuple[str, ...]

    @property
    def rule(self) -> str:
        return "exactly one" if self.required else "at most one"


class Command(NamedTuple):
    path: list[str]
    summary: str
    description: str
    aliases: list[str]
    positionals: list[Option]
    options: list[Option]
    groups: list[Group]
    stdin: bool
    """Whether it can read its standard input."""
    effect: str | None
    tool: bool
    tool_defaults: dict[str, bool]
    requires: list[str]
    hidden: bool
    examples: list[str]

    @classmethod
    def from_json(cls, fields: Json) -> Command:
        """Raises ValueError for a positional that is miswritten."""
        positionals, options = _parameters(fields)
        requires = fields.get("requires", [])
        groups = [Group(False, names) for names in fields.get("exclusive", ())]
        groups += [Group(True, names) for names in fields.get("oneRequired", ())]
        return cls(
            path=fields["path"],
            summary=" ".join(fields["summary"].split()),
            description=_trimmed(fields.get("description", "")),
            aliases=sorted(set(fields.get("aliases", ()))),
            positionals=positionals,
            options=options,
            groups=_normal_groups(groups),
            stdin=bool(fields.get("stdin")),
            effect=fields.get("effect"),
            tool=fields.get("tool", True),
            tool_defaults=dict(sorted(fields.get("toolDefaults", {}).items())),
            requires=[requires] if isinstance(requires, str) else requires,
            hidden=bool(fields.get("hidden")),
            examples=fields.get("examples", []),
        )

    @property
    def parameters(self) -> list[Option]:
        return self.positionals + self.options

    def depth_of(self, option: Option) -> int:
        return len(self.path) if option.depth is None else option.depth

    def keys_of(self, group: Group) -> list[str]:
        keys = {option.name: option.key for option in self.parameters}
        return [keys[name] for name in group.names]

    def without_hidden(self) -> Command:
        names = {option.name for option in self.parameters if not option.hidden}
        return self._replace(
            positionals=[positional for positional in self.positionals if not positional.hidden],
            options=[option for option in self.options if not option.hidden],
            groups=_normal_groups([Group(g.required, tuple(names.intersection(g.names))) for g in self.groups]),
        )

    def to_json(self) -> Json:
        options = sorted(self.options, key=lambda option: option.name)
        requires = sorted(set(self.requires))
        return without_none(
            path=self.path,
            summary=self.summary,
            description=self.description or None,
            aliases=self.aliases or None,
            positionals=[positional.to_json() for positional in self.positionals],
            options={option.name: option.to_json() for option in options},
            required=[option.name for option in options if option.required],
            exclusive=[list(group.names) for group in self.groups if not group.required] or None,
            oneRequired=[list(group.names) for group in self.groups if group.required] or None,
            stdin=self.stdin or None,
            effect=self.effect,
            tool=None if self.tool else False,
            toolDefaults=self.tool_defaults or None,
            requires=requires[0] if len(requires) == 1 else requires or None,
            hidden=self.hidden or None,
            examples=self.examples or None,
        )


class GroupText(NamedTuple):
    """What the help says about a group of verbs, such as `remote` in `git remote add`."""

    summary: str
    description: str

    @classmethod
    def from_json(cls, fields: Json) -> GroupText:
        return cls(" ".join(fields.get("summary", "").split()), _trimmed(fields.get("description", "")))

    def to_json(self) -> Json:
        return without_none(summary=self.summary or None, description=self.description or None)


class Program(NamedTuple):
    name: str
    summary: str
    description: str
    groups: dict[str, GroupText]
    """The text of each group of verbs, under the group's words joined by spaces."""
    syntax: str
    flag_chars: str
    file_chars: str
    run: list[str]
    exit_codes: dict[str, int]
    commands: list[Command]

    @classmethod
    def from_json(cls, name: str, fields: Json) -> Program:
        commands = fields["commands"]
        if shared := fields.get("sharedOptions"):
            # The order is that of the normal form, since it decides the keys of options whose names clash.
            commands = [one | {"options": dict(sorted((shared | one["options"]).items()))} for one in commands]
        return cls(
            name=name,
            summary=fields.get("summary", ""),
            description=_trimmed(fields.get("description", "")),
            groups={words: GroupText.from_json(text) for words, text in fields.get("groups", {}).items()},
            syntax=fields.get("syntax", "plain"),
            flag_chars=fields.get("flagChars", "-"),
            file_chars=fields.get("fileChars", ""),
            run=fields.get("run", []),
            exit_codes=fields.get("exit", {}),
            commands=[Command.from_json(command) for command in commands],
        )

    def verb(self, command: Command) -> str:
        """The words that select a command, starting with the program's name."""
        return " ".join([self.name, *command.path])

    def to_json(self) -> Json:
        """The text of a group is left out when none of the commands is in that group."""
        in_use = {" ".join(c.path[:length]) for c in self.commands for length in range(1, len(c.path) + 1)}
        groups = {words: text.to_json() for words, text in sorted(self.groups.items()) if words in in_use and any(text)}
        return without_none(
            summary=self.summary or None,
            description=self.description or None,
            groups=groups or None,
            syntax=None if self.syntax == "plain" else self.syntax,
            flagChars=None if self.flag_chars == "-" else self.flag_chars,
            fileChars=self.file_chars or None,
            run=self.run or None,
            exit=dict(sorted(self.exit_codes.items(), key=lambda item: item[::-1])),
            commands=[command.to_json() for command in sorted(self.commands, key=lambda command: command.path)],
        )


def with_shared_options(program: Json) -> Json:
    """Returns a program's normal form, with the options that every command has alike written once.

    `Program.from_json` gives them back to each command.
    """
    commands = program["commands"]
    first = commands[0]["options"] if len(commands) > 1 else {}
    shared = {name: one for name, one in first.items() if all(c["options"].get(name) == one for c in commands)}
    if not shared:
        return program
    own = [c | {"options": {name: one for name, one in c["options"].items() if name not in shared}} for c in commands]
    return program | {"commands": own, "sharedOptions": shared}


def _parameters(command: Json) -> tuple[list[Option], list[Option]]:
    """A command's positionals and its options, each with a key that no other has."""
    last = len(command["path"])
    taken: set[str] = set()

    def claim(wanted: str) -> str:
        key, number = wanted[:MAX_PROPERTY], 1
        while key in taken:
            number += 1
            key = f"{wanted[: MAX_PROPERTY - 6]}_{number}"
        taken.add(key)
        return key

    options = []
    for name, fields in command.get("options", {}).items():
        implied = {"name": name, "flag": f"--{name}", "required": name in command.get("required", ())}
        options.append(_option(implied | fields, claim(re.sub(r"[^a-zA-Z0-9_.-]", "_", name)), last))
    # Options keep their names, so it is a positional that gives way.
    reserved = {key.replace("-", "_") for key in taken}
    positionals = []
    for written in command.get("positionals", ()):
        fields = _parse_positional(written) if isinstance(written, str) else written
        key = re.sub(r"[^a-z0-9]+", "_", fields["name"].lower()).strip("_") or "arg"
        positionals.append(_option(fields, claim(f"{key}_arg" if key in reserved else key), last))
    return positionals, options


def _option(fields: Json, key: str, path_length: int) -> Option:
    kind, nargs, default = fields.get("type", "string"), fields.get("nargs"), fields.get("default")
    is_off_anyway = kind in ("boolean", "count") and "negation" not in fields and not default
    return Option(
        name=fields["name"],
        key=key,
        type=kind,
        required=fields.get("required", True),
        flag=fields.get("flag", ""),
        short=fields.get("short", "")[-1:],
        aliases=sorted(set(fields.get("aliases", ()))),
        negation=fields.get("negation", ""),
        negation_aliases=sorted(set(fields.get("negationAliases", ()))),
        multiple=fields.get("multiple", False) or (nargs == "..." and "flag" not in fields),
        nargs=None if nargs == 1 else nargs,
        choices=sorted(set(fields.get("choices", ())), key=lambda choice: (isinstance(choice, str), choice)),
        choices_at=[sorted(set(choices)) for choices in fields.get("choicesAt", ())],
        ignore_case=fields.get("ignoreCase", False),
        minimum=fields.get("minimum"),
        maximum=fields.get("maximum"),
        default=None if default == [] or is_off_anyway else default,
        env=list(dict.fromkeys(fields.get("env", ()))),
        depth=None if fields.get("depth") == path_length else fields.get("depth"),
        hidden=fields.get("hidden", False),
        metavar=fields.get("metavar", ""),
        description=fields.get("description", ""),
    )


def _parse_positional(written: str) -> Json:
    """The object form of `<required>`, `[optional]` or `<many…>`. Raises ValueError for anything else."""
    name, dots = re.subn(r"…|\.\.\.", "", written)
    name = name.strip()
    required = name[:1] + name[-1:] != "[]"
    name = name if required else name[1:-1].strip()
    name = name[1:-1].strip() if re.fullmatch(r"<[^<>]*>", name) else name
    is_unpaired = name.count("[") != name.count("]") or name.find("]") < name.find("[")
    if not re.search(r"\w", name) or re.match(r"[-\[]", name) or re.search(r"[<>\0-\x1f]", name) or is_unpaired:
        raise ValueError(f'"{written}" is not one positional; write <required>, [optional] or <many…>')
    return {"name": name, "required": required, "multiple": bool(dots)}


def _trimmed(text: str) -> str:
    """Returns the text without the space around it. Among several lines, the first keeps its indentation."""
    return re.sub(r"\A\s*\n", "", text.rstrip()) if "\n" in text.strip() else text.strip()


def _normal_groups(groups: list[Group]) -> list[Group]:
    """The groups in order, without those that are too small to rule anything out."""
    distinct = {Group(group.required, tuple(sorted(set(group.names)))) for group in groups}
    return sorted(group for group in distinct if len(group.names) >= (1 if group.required else 2))


def without_none(**fields: object) -> Json:
    return {key: value for key, value in fields.items() if value is not None}
