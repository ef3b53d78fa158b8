"""Finds and reads the configuration: a project, and the settings and sources of its plugins."""

import json
import posixpath
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from generator.core import schema
from generator.core.documents import decode, parse_toml
from generator.core.errors import InputError
from generator.core.values import Json
from generator.system.cache import Cache
from generator.system.files import read_bytes

OWN_FILE = "plugin-gen.toml"
PYPROJECT = "pyproject.toml"


class Execution(NamedTuple):
    """The keys that every kind of source has."""

    inputs: Sequence[str] | None = None
    uses: Sequence[str] = ()
    timeout: float = 30
    env: Mapping[str, str] = {}


class CliSource(NamedTuple):
    name: str
    execution: Execution = Execution()
    spec: str | None = None
    messages: str | None = None
    help: Sequence[str] = ()
    parser: str | None = None
    command: Sequence[str] = ()
    run: Sequence[str] = ()
    exit: Mapping[str, int] = {}
    exclude: Sequence[str] = ()
    verbs: Mapping[str, Json] = {}
    kind: Literal["cli"] = "cli"


class McpSource(NamedTuple):
    name: str
    execution: Execution = Execution()
    command: Sequence[str] = ()
    url: str | None = None
    headers: Mapping[str, str] = {}
    kind: Literal["mcp"] = "mcp"


class ApiSource(NamedTuple):
    name: str
    execution: Execution = Execution()
    path: str | None = None
    exclude: Sequence[str] = ()
    command: Sequence[str] = ()
    kind: Literal["api"] = "api"


class ScriptSource(NamedTuple):
    name: str
    execution: Execution = Execution()
    command: Sequence[str] = ()
    kind: Literal["scripts"] = "scripts"


Source = CliSource | McpSource | ApiSource | ScriptSource
"""One table of the config, such as `[cli.acme]`."""
SOURCE_TYPES: dict[str, type[Source]] = {"cli": CliSource, "mcp": McpSource, "api": ApiSource, "scripts": ScriptSource}


def label(source: Source) -> str:
    return f"{source.kind}.{source.name}"


class Plugin(NamedTuple):
    """What the config says about one plugin. Paths are relative to the project's root."""

    folder: str = "plugin"
    sources: Sequence[Source] = ()
    targets: Sequence[str] = ("claude-code",)
    """In a marketplace, none stands for the harnesses that the plugin is already made for."""
    python: str | None = None
    templates: str | None = None
    base: str | None = None
    breaking: Literal["minor", "major"] = "minor"
    tools: Literal["auto", "verbs", "catalogue", "none"] = "auto"
    bump: Literal["commit", "release"] = "commit"
    exclude: Sequence[str] = ()
    """Patterns that are relative to the plugin's folder."""
    versions: Sequence[str] = ()


class Project(NamedTuple):
    file: Path
    plugin: Plugin = Plugin()
    """The project's one plugin, or in a marketplace the settings of each that has no table of its own."""
    marketplace: bool = False
    plugins: Mapping[str, Plugin] = {}

    @property
    def root(self) -> Path:
        return self.file.parent


def find(start: Path, cache: Cache) -> Project:
    if project := nearest(start, cache):
        return project
    raise InputError(
        f"no {OWN_FILE}, and no [tool.plugin-gen] in {PYPROJECT}, in {start} or above it; run `plugin-gen init`"
    )


def _on_disk(file: Path) -> bytes | None:
    return read_bytes(file) if file.is_file() else None


def nearest(start: Path, cache: Cache, read: Callable[[Path], bytes | None] = _on_disk) -> Project | None:
    """The nearest configuration at or above `start`, within its repository."""
    start = start.resolve()
    for folder in (start, *start.parents):
        files = [folder / OWN_FILE, folder / PYPROJECT]
        projects = [project for file in files if (project := _parse(file, read(file), cache))]
        if len(projects) > 1:
            raise InputError.at(files[0], f"{PYPROJECT} beside it also configures plugin-gen; keep one of them")
        if projects or (folder / ".git").exists():
            return projects[0] if projects else None
    return None


def _parse(file: Path, data: bytes | None, cache: Cache) -> Project | None:
    # Another project's pyproject.toml need not even be valid.
    if data is None or (file.name == PYPROJECT and b"plugin-gen" not in data.replace(b"\0", b"")):
        return None
    text = decode(data, file)
    table = cache.remember(["config", file.name, text], lambda: _validated_table(file, text))
    if table is None:
        return None
    shared = {"targets": [], **table} if table.get("marketplace") else table
    own = {name: _plugin(_over(inner, shared)) for name, inner in table.get("plugins", {}).items()}
    return Project(file, _plugin(shared), table.get("marketplace", False), own)


def _over(own: Json, shared: Json) -> Json:
    """A plugin's own keys replace the shared ones, and its sources join them."""
    return shared | own | {kind: shared.get(kind, {}) | own.get(kind, {}) for kind in SOURCE_TYPES}


def _plugin(table: Json) -> Plugin:
    sources = [source_from(kind, *named) for kind in SOURCE_TYPES for named in sorted(table.get(kind, {}).items())]
    settings = {key: value for key, value in table.items() if key in Plugin._fields}
    plugin = Plugin(posixpath.normpath(table.get("plugin", "plugin")), sources, **settings)
    return plugin._replace(targets=sorted(plugin.targets))


def source_from(kind: str, name: str, table: Json) -> Source:
    shared = {key: value for key, value in table.items() if key in Execution._fields}
    return SOURCE_TYPES[kind](name, Execution(**shared), **{key: table[key] for key in table.keys() - shared.keys()})


def _validated_table(file: Path, text: str) -> Any:
    table: Any = parse_toml(text, file)
    if file.name == OWN_FILE and "tool" in table:
        raise InputError.at(file, "tool: keys go at the top of this file; write [cli.NAME], without the prefix")
    keys = [] if file.name == OWN_FILE else ["tool", "plugin-gen"]
    for key in keys:
        if not isinstance(table, dict) or (table := table.get(key)) is None:
            return None
    schema.validate(table, "config", file, keys)
    if re.search(r"(?<!\\)\\u0000", json.dumps(table)):
        raise InputError.at(file, "a value holds a NUL character, which no path or command can; remove it")
    return table
