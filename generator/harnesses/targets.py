"""Loads the definitions of what each harness does. spec/target.schema.json describes every field."""

import functools
import posixpath
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from generator.core import schema
from generator.core.errors import InputError, suggestion
from generator.core.resources import SPEC
from generator.core.values import Json, fingerprint
from generator.system.files import read_toml

BUILT_IN = SPEC / "targets"
DEFAULT_HOOKS = "hooks/hooks.json"
DEFAULT_SERVERS = ".mcp.json"
STANDARD_SERVERS = "mcp.json"


class Event(NamedTuple):
    native: Sequence[str]
    tools: Sequence[str] = ()
    guessing_tools: Sequence[str] = ()
    unless: str = ""
    unless_empty: str = ""
    block: Json | None = None
    context: Json | None = None
    rewrite: Json | None = None
    loop_guard: Literal["flag", "count"] | None = None
    failure_blocks: bool = False
    hard_options: Mapping[str, object] = {}
    seconds: int | None = None
    loss: str = ""
    note: str = ""


class Tools(NamedTuple):
    names: Sequence[str]
    from_command: bool = False
    loss: str = ""


class Plugin(NamedTuple):
    format: Literal["plugin", "extension", "shim"]
    manifest: str = ""
    read_order: Sequence[str] = ()
    is_source: bool = False
    reads_entry: bool = False
    keys: Sequence[str] = ()
    overlay: str = ""
    home: str = ""
    root_skill: str = ""
    lenient_skills: bool = False
    skips_bom: bool = False
    skill_bytes: int = 0
    skill_keys: Sequence[str] = ()
    default_hooks: Literal["added", "replaced"] = "replaced"
    default_servers: Literal["added", "replaced", "wins"] = "replaced"
    standard: Mapping[str, str] | None = None


class Hooks(NamedTuple):
    root: str = "PLUGIN_ROOT"
    project: str = ""
    project_record: str = ""
    matcher: str = "{}"
    types: Sequence[str] = ()
    files: Sequence[str] = (DEFAULT_HOOKS,)
    ungrouped: bool = False
    one_file: bool = False
    units_per_second: int = 1
    warning: Json | None = None
    approval: str = ""
    events: Sequence[str] = ()
    starts_in_plugin: bool = False
    windows_key: str = ""
    on_windows: bool = False
    powershell: bool = False
    session: str = ""


class Relay(NamedTuple):
    events: Mapping[str, Json] = {}
    tools: Mapping[str, Json] = {}
    passes_answers: bool = False
    asks: bool = False
    halt: Json | None = None
    lacks: Sequence[str] = ()


class Commands(NamedTuple):
    form: Literal["skill", "toml", "config", ""] = ""
    folder: str = ""
    reads_markdown: bool = False
    migrates: bool = False
    attaches_files: bool = False
    policy_file: str = ""
    keys: Sequence[str] = ()
    reserved: Sequence[str] = ()


class Agents(NamedTuple):
    form: Literal["markdown", "config", ""] = ""
    folder: str = ""
    reads_markdown: bool = False
    is_template: bool = False
    keys: Sequence[str] = ()
    reserved: Sequence[str] = ()
    turns: str = ""
    tools: Mapping[str, Sequence[str]] = {}
    mcp_tool: str = "{server}_{tool}"


class Lsp(NamedTuple):
    extensions: str = ""
    files: Sequence[str] = ()


class Mcp(NamedTuple):
    root: str = "${PLUGIN_ROOT}"
    files: Sequence[str] = (DEFAULT_SERVERS,)
    options: Mapping[str, object] = {}
    variables: str = ""
    tool_name: str = "{tool}"
    tool_name_limit: int | None = None
    defers_tools: bool = False
    withholds_secrets: bool = False
    expands: bool = False
    placeholders: Sequence[str] = ()
    project: str = ""
    project_cwd: str = ""
    literal_host: bool = False
    sse: bool = True
    headers: Mapping[str, str] = {}
    keys: Sequence[str] = ()
    settings: bool = False
    refused_variables: Sequence[str] = ()
    hidden_variables: Sequence[str] = ()

    def full_name(self, plugin: str, server: str, tool: str) -> str:
        return self.tool_name.replace("{plugin}", plugin).replace("{server}", server).replace("{tool}", tool)


class Target(NamedTuple):
    name: str
    title: str
    version: Sequence[str]
    tested: str
    skills: str
    plugin: Plugin
    hooks: Hooks
    mcp: Mcp
    events: Mapping[str, Event]
    tools: Mapping[str, Tools]
    install: Json
    digest: str
    commands: Commands = Commands()
    agents: Agents = Agents()
    relay: Relay | None = None
    lsp: Lsp = Lsp()

    def installed_folder(self, plugin: str) -> str:
        """Returns a plugin's folder as a shell spells it, or nothing if the harness has no fixed place for it."""
        if self.plugin.format != "extension" or "root" not in self.install:
            return ""
        home = posixpath.normpath(f"$HOME/{self.install['root']}")
        root = f"${{{self.install['root_variable']}:-{home}}}" if "root_variable" in self.install else home
        return f"{root}/{self.install['folder']}/{plugin}"

    @property
    def hooks_file(self) -> str:
        return f"hooks/{self.name}.{'js' if self.plugin.format == 'shim' else 'json'}"


def names(folder: Path | None = None) -> list[str]:
    return sorted(_files(folder))


@functools.cache
def built_in() -> list[Target]:
    return [load(name) for name in names()]


def source() -> Target:
    """Returns the harness in whose formats a plugin's parts are written."""
    return next(target for target in built_in() if target.plugin.is_source)


def generated_paths(owns_folder: bool) -> list[str]:
    """Returns patterns for the files that gen writes for any target, for tools that should skip generated files.

    Without `owns_folder` the repository is the plugin, and Claude Code's manifest is usually written by hand.
    """
    patterns = []
    for target in built_in():
        layout = target.plugin
        if not layout.reads_entry:
            patterns.append(f"{layout.overlay or posixpath.dirname(layout.manifest)}/**")
        elif owns_folder:  # The marketplace file may be in the same folder.
            patterns.append(layout.manifest)
    return patterns + [f"hooks/{name}.*" for name in names()]


def load(name: str | Target, folder: Path | None = None) -> Target:
    """Returns the definition. One in `folder` replaces ours of the same name.

    The probe configures a plugin with a definition in place of a name, and that comes back as it is.
    """
    if isinstance(name, Target):
        return name
    files = _files(folder)
    if name not in files:
        raise InputError(f'no target is called "{name}"; {suggestion(name, files)}')
    data = read_toml(files[name])
    if files[name].parent != BUILT_IN:  # ours are checked by the tests
        _validate(data, files[name])
    return Target(
        name,
        data["title"],
        data["version"],
        data["tested"],
        data.get("skills", ""),
        Plugin(**data["plugin"]),
        Hooks(**data.get("hooks", {})),
        Mcp(**data.get("mcp", {})),
        {event: Event(**table) for event, table in data["events"].items()},
        {kind: Tools(**table) for kind, table in data.get("tools", {}).items()},
        data.get("install", {}),
        fingerprint(data),
        Commands(**data.get("commands", {})),
        Agents(**data.get("agents", {})),
        Relay(**data["relay"]) if "relay" in data else None,
        Lsp(**data.get("lsp", {})),
    )


def _files(folder: Path | None) -> dict[str, Path]:
    others = list(folder.glob("*.toml")) if folder else []
    if folder and not others:
        raise InputError.at(folder, "holds no TARGET.toml; correct --targets-dir")
    return {path.stem: path for path in [*BUILT_IN.glob("*.toml"), *others]}


def _validate(data: Json, file: Path) -> None:
    from packaging.specifiers import InvalidSpecifier, SpecifierSet

    schema.validate(data, "target", file)
    try:
        SpecifierSet(data["tested"])
    except InvalidSpecifier:
        raise InputError.at(file, f'tested: "{data["tested"]}" is no range; write one like ">=1.2,<=1.4"') from None
