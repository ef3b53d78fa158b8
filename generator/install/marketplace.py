"""Plans and runs a harness's own plugin commands."""

import fnmatch
import json
import shlex
from collections.abc import Mapping, Sequence
from string import Template
from typing import NamedTuple

from generator.bundle.marketplaces import CLAUDE
from generator.bundle.model import Bundle
from generator.bundle.statements import Document, local_source
from generator.core.errors import InputError, Refused, SourceError
from generator.core.values import Json
from generator.install import programs
from generator.install.record import Marketplace
from generator.system.files import read_text


class Command(NamedTuple):
    argv: Sequence[str]
    undo: Sequence[str] = ()


class State(NamedTuple):
    """What the harness knows of one marketplace and one plugin."""

    known: bool = False
    elsewhere: bool = False
    """Its marketplace of that name comes from another place."""
    installed: bool = False
    shared: bool = False
    """Other plugins are installed from it."""


def of_project(bundle: Bundle) -> Marketplace | None:
    """Returns the project's own marketplace, if its entry installs this very folder."""
    root = next((folder for folder in (bundle.folder, *bundle.folder.parents) if (folder / CLAUDE).is_file()), None)
    if root is None:
        return None
    path = root / CLAUDE
    document = Document(path, read_text(path))
    data, source = document.values, local_source(document.object(bundle.name))
    if source is None or (root / source).resolve() != bundle.folder:
        return None
    if not isinstance(data.get("name"), str) or not data["name"][:1].isalnum():
        raise InputError.at(path, f'name: a marketplace needs one, such as "{bundle.name}"; add it')
    return Marketplace(data["name"], str(root))


class Harness:
    def __init__(self, commands: Json, plugin: str, env: Mapping[str, str]) -> None:
        self._commands = commands
        self._plugin = plugin
        self._env = env

    def state(self, market: Marketplace) -> State:
        entries = [entry for entry in self._listed("marketplaces", market) if entry.get("name") == market.name]
        if not entries:
            return State()
        # Copilot writes "Local: FOLDER".
        here = any(f" {value}".endswith(f" {market.folder}") for value in entries[0].values())
        plugins = self._listed("plugins", market)
        own, total = (self._count(plugins, plugin, market) for plugin in (self._plugin, "*"))
        return State(True, not here, own > 0, total > own)

    def install_commands(self, market: Marketplace, state: State) -> list[Command]:
        if state.elsewhere:
            raise Refused(
                f'a marketplace called "{market.name}" is already added from another place than {market.folder}; '
                f"update the plugin from there, or run `{shlex.join(self._argv('remove', market))}` first"
            )
        commands = [] if state.known else [self._command("add", "remove", market)]
        commands.append(self._command("install", "" if state.installed else "uninstall", market))
        if state.installed and "upgrade" in self._commands:
            commands.append(self._command("upgrade", "", market))
        return commands

    def uninstall_commands(self, market: Marketplace, state: State) -> list[Command]:
        if state.elsewhere:  # the user has since taken the plugin from another place
            return []
        commands = [self._command("uninstall", "install", market)] if state.installed else []
        if state.known and market.added and not state.shared:
            commands.append(self._command("remove", "add", market))
        return commands

    def run(self, argv: Sequence[str]) -> str:
        result = programs.run(argv, self._env)
        if result.code != 0:
            how = f"did not finish in {programs.SECONDS} s" if result.code is None else f"exited {result.code}"
            raise SourceError(f"`{shlex.join(argv)}` {how}; fix what it reports, then run again{programs.said(result)}")
        return result.stdout.text

    def _command(self, name: str, undo: str, market: Marketplace) -> Command:
        return Command(self._argv(name, market), self._argv(undo, market) if undo else ())

    def _argv(self, name: str, market: Marketplace) -> list[str]:
        names = {"plugin": self._plugin, "marketplace": market.name, "folder": market.folder}
        return [Template(word).safe_substitute(names) for word in self._commands[name]]

    def _listed(self, name: str, market: Marketplace) -> list[Json]:
        """Returns every object, at any depth, of a list that mentions the marketplace."""
        argv = self._argv(name, market)
        text = self.run(argv)
        objects: list[Json] = []
        try:
            if f'{market.name}"' in text:
                json.loads(text, object_hook=objects.append)
        except ValueError:
            raise SourceError(f"`{shlex.join(argv)}` did not print JSON; run it by hand to see why") from None
        return objects

    def _count(self, entries: list[Json], plugin: str, market: Marketplace) -> int:
        wanted = {
            key: Template(str(value)).safe_substitute(plugin=plugin, marketplace=market.name)
            for key, value in self._commands["installed"].items()
        }
        return sum(all(fnmatch.fnmatchcase(str(entry.get(key)), wanted[key]) for key in wanted) for entry in entries)
