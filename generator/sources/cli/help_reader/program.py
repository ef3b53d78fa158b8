"""Makes a spec from the pages of a program's help."""

import itertools
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from generator.core.values import Json
from generator.sources.cli.help_reader import options
from generator.sources.cli.help_reader.dialects import Dialect
from generator.sources.cli.help_reader.page import Entry, Page, Path, spellings
from generator.sources.cli.help_reader.usage import Usage, is_verb_placeholder
from generator.sources.parser_reader.parts import add_option

_MAX_SPELLED = 100
_PLURAL = r"^[a-z -]*[^siua]s$"
_UNSHOWN_ARGUMENTS = {
    "name": "args",
    "required": False,
    "multiple": True,
    "description": "Any arguments, such as files.",
}
_STDIN = r"(?i)\bstdin\b|standard input"
_COMPLETION_FLAGS = ("--install-completion", "--show-completion")


class Pages(NamedTuple):
    """All that a program's help says."""

    dialect: Dialect
    pages: Mapping[Path, Page]
    entries: Mapping[Path, Entry]
    """Every verb and group. One that has no page is known only by its entry."""
    problems: list[str]
    """What could not be read, in words for the user."""


def spec(read: Pages) -> Json:
    """Returns the program in the form of a spec file."""
    groups = {path[:depth] for path in read.entries for depth in range(len(path))}
    root = read.pages[()]
    commands = [] if read.entries else _spelled_out(root, read.dialect)
    for path in () if commands else ((), *read.entries):
        if path not in groups or (path in read.pages and _runs_alone(read.pages[path], path, read.dialect)):
            commands.append(_command(path, path in groups, read))
    if read.dialect.name == "cobra" and not any(command["positionals"] for command in commands):
        # Cobra takes any arguments unless told otherwise, and shows them only if the authors write them in.
        for command in (command for command in commands if tuple(command["path"]) not in groups):
            command["positionals"] = [_UNSHOWN_ARGUMENTS]
    texts = {" ".join(path): _texts(path, read) for path in groups if path in read.entries}
    about = {} if [command["path"] for command in commands] == [[]] else {"description": root.description}
    return {"summary": root.summary, **about, "groups": texts, "syntax": read.dialect.syntax, "commands": commands}


def _runs_alone(page: Page, path: Path, dialect: Dialect) -> bool:
    """Whether a group, or the program itself, does something without a verb."""
    if dialect.listing:  # its list holds only what can be run
        return bool(path)
    shows_each_use = dialect.name in ("commander", "yargs") or (not dialect.is_framework and len(page.patterns) > 1)
    if shows_each_use and _positionals(page, page.usages(), is_group=True):
        return True
    is_shown = dialect.bare_group and any(re.search(dialect.bare_group, pattern) for pattern in page.patterns)
    return bool(is_shown and (path or _own_options(page, path, dialect) or _positionals(page, page.usages(), True)))


def _texts(path: Path, read: Pages) -> Json:
    """A group's list has the better summary, unless it was cut short. The page's first sentence is then kept too."""
    page, listed = read.pages.get(path), read.entries[path].summary if path else ""
    if not page:
        return {"summary": listed}
    if (
        not listed
        or page.summary.startswith(listed.rstrip(".…"))
        or listed.startswith(page.summary.rstrip(".") or "\0")
    ):
        return {"summary": page.summary, "description": page.description}
    # A banner that every page starts with is not about the verb.
    own = "" if page.summary == read.pages[()].summary else page.summary
    return {"summary": listed, "description": f"{own}\n\n{page.description}"}


def _command(path: Path, is_group: bool, read: Pages) -> Json:
    entry = read.entries.get(path) or Entry(path, [], "", "", True)
    page = read.pages.get(path) or Page("", "", [], [], {}, {}, [], [], [])
    page = page if page.patterns else page._replace(patterns=[entry.pattern])
    usages = page.usages()
    known = _own_options(page, path, read.dialect)
    positionals = _positionals(page, usages, is_group)
    for positional in positionals if read.dialect.name == "click" else ():
        if len(positional.get("words", ())) > 1:
            positional |= {"name": "choice", "choices": positional["words"]}
    for depth in reversed(range(len(path))):
        group = read.pages.get(path[:depth])
        if group and (read.dialect.flags_before_verb or path not in read.pages):
            taken = {flag: fields for fields in known.values() for flag in spellings(fields)}
            for name, fields in _own_options(group, path[:depth], read.dialect).items():
                # A verb's page may repeat a group's flag. One that takes other values is a flag of its own.
                twin = known.get(name) or taken.get(fields["flag"])
                if not twin or (path in read.pages and (twin["type"] == "boolean") != (fields["type"] == "boolean")):
                    # The one page of a hand-written help does not say where its flags go; after the verb is usual.
                    add_option(known, name, fields | ({"depth": depth} if path in read.pages else {"required": False}))
    said = [page.summary, page.description, *(one.get("description", "") for one in (*known.values(), *positionals))]
    return (
        _finished(known)
        | _texts(path, read)
        | {
            "path": list(path),
            "aliases": [alias for alias in (*entry.aliases, *page.aliases) if (*path[:-1], alias) not in read.entries],
            "positionals": positionals,
            "stdin": any(re.search(_STDIN, text) for text in said),
            "examples": page.examples,
        }
    )


def _finished(known: dict[str, Json]) -> Json:
    """Returns the keys of a command that hold its options."""
    return {"options": known, "required": [name for name, fields in known.items() if fields.get("required")]}


def _own_options(page: Page, path: Path, dialect: Dialect, usages: list[Usage] | None = None) -> dict[str, Json]:
    """Returns the options in the page's rows, and those that only its usage names."""
    usages = page.usages() if usages is None else usages
    known = {name: dict(fields) for name, fields in page.options.items()}
    by_flag = {flag: fields for fields in known.values() for flag in spellings(fields)}
    for usage in usages:
        for flag, values in usage.flags.items():
            # `-abc` in a usage line is several short flags, and cobra's usage is free text.
            if flag not in by_flag and re.match(r"--|-.$", flag) and dialect.name != "cobra":
                name, by_flag[flag] = options.named([flag])
                by_flag[flag] |= options.arity(values, dialect)
                known.setdefault(name, by_flag[flag])
        if usage.passed_on:
            name = re.sub(r"\W+", "-", usage.passed_on).strip("-") or "args"
            fields = {"flag": "--", "short": "", "aliases": [], "type": "string", "nargs": "..."}
            known.setdefault(name, fields | {"description": "The words to pass on, after `--`."})
    for flag in usages[0].required if dialect.exact_usage and len(usages) == 1 else ():
        by_flag.get(flag, {})["required"] = True
    return {name: fields for name, fields in known.items() if not _is_about_the_program(fields, path)}


def _is_about_the_program(fields: Json, path: Path) -> bool:
    """Whether the flag only prints the help, the program's version or its completion script."""
    flag, text = fields["flag"], fields.get("description", "").lower()
    if flag in ("--version", "-V" * (not text)) and _is_switch(fields):
        return not path or bool(re.search(r"version number|(?:application|program's) version", text))
    return flag in ("--help", *_COMPLETION_FLAGS) or (flag in ("-h", "-help") and _is_switch(fields))


def _is_switch(fields: Json) -> bool:
    return not fields.get("metavar") and (fields["type"] == "boolean" or fields.get("nargs") == "?")


def _is_aside(usage: Usage) -> bool:
    """Whether the line is one such as `acme -h | --help`, which says nothing about the program's work."""
    only_informs = usage.flags and usage.flags.keys() <= {"-h", "--help", "-V", "--version"}
    return not usage.positionals and not usage.takes_any_flag and bool(only_informs)


def _positionals(page: Page, usages: list[Usage], is_group: bool = False) -> list[Json]:
    """Returns those of the longest usage line. One that another line does without is optional."""
    each = [usage.positionals for usage in usages if not _is_aside(usage)] or [[]]
    if is_group:
        verbs = {entry.path[-1] for entry in page.entries}
        own = [line for line in each if not line or verbs.isdisjoint(line[0].get("words", ()))] or [[]]
        each = [list(itertools.takewhile(lambda one: not is_verb_placeholder(one), line)) for line in own]
    actions = dict.fromkeys(word for line in each if line for word in line[0].get("words", ()))
    if len(actions) > 1 and len(each) > 1:  # each line has its own first word, and its own positionals after that
        action = {"name": "action", "required": all(each), "description": f"Such as {', '.join(actions)}."}
        return [action, {"name": "args", "required": False, "multiple": True}]
    longest: list[Json] = max(each, key=len)
    positionals, names = [], set()
    for place, written in enumerate(longest):
        described = page.arguments.get(written["name"].lower(), {})
        is_required = all(place < len(line) and line[place]["required"] for line in each)
        fields: Json = described | written | {"required": is_required}
        # A placeholder for a command, where no verbs are listed, is another program with its arguments. A usage that
        # was written by hand often shows by a plural alone that there may be several.
        is_open = is_verb_placeholder(written) or re.search(_PLURAL, written["name"])
        fields["multiple"] |= described.get("multiple", bool(is_open) and written is longest[-1])
        fields["name"] += f" {place + 1}" if fields["name"] in names else ""
        names.add(fields["name"])
        if fields["multiple"]:
            fields.pop("default", None)
        positionals.append(fields)
    return positionals


def _spelled_out(page: Page, dialect: Dialect) -> list[Json]:
    """Returns the verbs of a page such as docopt's, which has a usage line for each. It is empty for any other."""
    by_path: dict[Path, list[Usage]] = {}
    for usage in page.usages() if not dialect.requests else ():
        if not _is_aside(usage):
            for path, positionals in _paths(usage.positionals):
                by_path.setdefault(path, []).append(usage._replace(positionals=positionals))
    if len(by_path) < 2:
        return []
    commands = []
    in_a_line = {flag for usages in by_path.values() for usage in usages for flag in usage.flags}
    for path, usages in by_path.items():
        flags = {flag for usage in usages for flag in usage.flags}
        takes_any = any(usage.takes_any_flag for usage in usages)
        known = {
            name: fields
            for name, fields in _own_options(page, (), dialect, usages).items()
            if flags.intersection(spellings(fields)) or (takes_any and in_a_line.isdisjoint(spellings(fields)))
        }
        commands.append(
            {"path": list(path), "summary": "", "positionals": _positionals(page, usages)} | _finished(known)
        )
    return commands


def _paths(positionals: list[Json]) -> Iterator[tuple[Path, list[Json]]]:
    """Yields each verb that a usage line spells with its bare words, and the positionals that are left."""
    words: list[list[str]] = []
    left = []
    for positional in positionals:
        if "words" in positional and positional["required"] and not positional["multiple"]:
            words.append(positional["words"])
        else:
            left.append(positional | {"depth": len(words)})
    for path in itertools.islice(itertools.product(*words), _MAX_SPELLED):
        yield path, left
