"""Holds every name that one contract has, and finds the names in a snippet that it lacks."""

import builtins
import functools
import json
import re
from collections.abc import Iterator

from generator.contract.changes import contract_in, symbols_in
from generator.contract.changes.servers import tools_of
from generator.contract.model import Files
from generator.core.values import Json, table_at
from generator.mentions import commands, shell, symbols
from generator.mentions.model import Snippet, Unknown
from generator.runtime.verbs import Command, Program

_CATALOGUE = ("find_verbs", "run_read_only", "run_verb")
_FULL_TOOL_NAME = re.compile(r"(?<![\w-])mcp__([\w-]+?)__([\w-]++)(?![*<{$\[…]|\.\.|\.\*)")
_BARE = re.compile(r"(--[\w-]+)(?:[ =]\S+)?|([\w.-]+)\(.*\)|([\w.: -]+)")


class Vocabulary:
    def __init__(self, files: Files, unlisted: Json) -> None:
        """`unlisted` has what each source knows of and the contract leaves out, by the source's kind and name."""
        self._files, self._contract = files, contract_in(files)
        self._programs: list[Program] = []
        self._commands: list[commands.Checker] = []
        for name, entry in self._contract["cli"].items():
            extra = unlisted.get("cli", {}).get(name, {})
            program = Program.from_json(name, entry)
            by_path = {
                tuple(c.path): c for c in (*program.commands, *map(Command.from_json, extra.get("commands", ())))
            }
            self._programs.append(program._replace(commands=list(by_path.values())))
            self._commands.append(
                commands.Checker(self._programs[-1], not extra.get("partial"), extra.get("openGroups", ()))
            )
        self._unlisted_symbols: Json = unlisted.get("api", {})
        plugin = self._contract.get("plugin", "")
        self._tools = {
            _plain(prefix + server): [tool["name"] for tool in entry["tools"]]
            for server, entry in self._contract["mcp"].items()
            for prefix in ("", f"plugin_{plugin}_")
        }

    def unknown(self, snippet: Snippet) -> Iterator[Unknown]:
        for words in shell.commands(snippet) if self._commands else ():
            for checker in self._commands:
                yield from checker.unknown(words)
        for package in self._contract["api"]:
            if f"{package}." in snippet.text or f"from {package} " in snippet.text:
                yield from self._packages[package].unknown(snippet)
        for match in _FULL_TOOL_NAME.finditer(snippet.text):
            server, tool = match.groups()
            tools = self._tools.get(_plain(server))
            if tools is not None and _plain(tool) not in map(_plain, (*tools, *_CATALOGUE)):
                is_placeholder = tool.isupper() or tool in ("tool", "tool_name", "toolname", "name", "verb")
                cause = f'the server has no tool "{tool}"'
                yield Unknown(snippet.line_at(match.start()), tool, cause, tools, not is_placeholder)

    def removed(self, snippet: Snippet, old: "Vocabulary") -> Iterator[Unknown]:
        """Yields the name that a span holds alone, if the old contract has it and this one has no use of it."""
        match = _BARE.fullmatch(snippet.text) if snippet.kind == "span" else None
        if not match:
            return
        name = match[1] or match[2] or match[3]
        for kind, names in old.names.items():
            # `timeout` or `get` is as likely to be a word as a part of the API.
            is_word = kind in ("name", "argument") and (
                hasattr(builtins, name) or (name.isalpha() and name.islower() and not match[2])
            )
            if name in names and not is_word and not self._could_mean(name):
                yield Unknown(snippet.line, name, f'the {kind} "{name}" no longer exists', self.names[kind], True)
                return

    @functools.cached_property
    def names(self) -> dict[str, set[str]]:
        """The names that text may give alone, by what they are."""
        every = [command for program in self._programs for command in program.commands]
        options = [option for command in every for option in command.options]
        paths = [path for c in every for path in (c.path, *([*c.path[:-1], alias] for alias in c.aliases))]
        parts = [name.rsplit(".", 2) for table in self._symbols.values() for name in table]
        listed = tools_of(self._contract).values()
        return {
            "flag": {word for option in options for word in (*option.spellings, *option.negations)},
            "verb": {" ".join(words) for path in paths for words in (path, path[:1], path[-1:])},
            "tool": {tool for tools in self._tools.values() for tool in tools},
            "argument": {key for tool in listed for key in table_at(tool, "inputSchema", "properties")},
            "name": {words[-1] for words in parts if words[1:]} | {".".join(words[1:]) for words in parts if words[2:]},
        }

    def _could_mean(self, name: str) -> bool:
        """A word may also be a parameter, a choice or a term of the descriptions, and a member may have moved."""
        if any(name in names for names in self.names.values()):
            return True
        return not name.startswith("-") and name.rpartition(".")[2] in self._words

    @functools.cached_property
    def _words(self) -> set[str]:
        text = json.dumps([self._contract["cli"], self._contract["mcp"], self._symbols, self._unlisted_symbols])
        return set(re.findall(r"\w[\w-]*", text.replace("\\n", " ")))

    @functools.cached_property
    def _symbols(self) -> Json:
        return {package: symbols_in(self._files(entry["symbols"])) for package, entry in self._contract["api"].items()}

    @functools.cached_property
    def _packages(self) -> dict[str, symbols.Checker]:
        unlisted = self._unlisted_symbols
        return {name: symbols.Checker(name, table, unlisted.get(name)) for name, table in self._symbols.items()}


def _plain(name: str) -> str:
    """Harnesses differ in which characters of a name they replace."""
    return re.sub(r"\W", "_", name)
