"""Lays out one target's files. There is a function for each `format` of a target's definition."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from generator.bundle.model import Bundle
from generator.core.errors import Message
from generator.core.marks import mark
from generator.core.values import Json, table_at
from generator.harnesses import (
    agents,
    authored,
    commands,
    hooks,
    language_servers,
    relays,
    server_forms,
    servers,
    shells,
    skills,
)
from generator.harnesses.own_server import OwnServer
from generator.harnesses.routes import Route, hook_groups
from generator.harnesses.targets import DEFAULT_HOOKS, DEFAULT_SERVERS, Target
from generator.render.templates import Templates

_IDENTITY = ("name", "description", "author", "homepage", "repository", "license", "keywords")


class Wiring(NamedTuple):
    """What connects a plugin to its harnesses. Every file holds its own `mark`."""

    files: dict[str, str]
    manifests: dict[str, Json]
    """JSON files that state the version, which the plan adds."""
    notices: list[Message]


class Job(NamedTuple):
    bundle: Bundle
    target: Target
    routes: Sequence[Route]
    server: OwnServer | None
    templates: Templates
    earlier_files: Collection[str]
    """The paths that other targets have generated, which this one may read by default."""


def plugin(job: Job) -> Wiring:
    """Returns a manifest in the folder that the targets share, or the files that go beside the author's own."""
    bundle, target, layout = job.bundle, job.target, job.target.plugin
    ours, written = hook_groups(bundle.name, job.routes, job.templates), authored.manifest_for(bundle, target)
    files: dict[str, str] = {}
    notices: list[Message] = []
    if address := layout.standard and authored.standard(bundle):
        files, notices = servers.under_standard(bundle, job.server, address)
        files |= hooks.under_standard(bundle, target, ours, job.templates)
    if written:
        files |= hooks.beside_manifest(bundle, target, written, ours)
    # A target for which the default file wins reads it in place of any manifest's servers, even generated ones.
    default_wins = layout.default_servers == "wins"
    is_hidden = default_wins and authored.first_file(bundle, target.mcp.files)
    is_served = address or (default_wins and DEFAULT_SERVERS in job.earlier_files)
    if job.server and not is_served and (written or is_hidden):
        files |= servers.beside_manifest(bundle, target, written or authored.Manifest(layout.manifest, {}), job.server)
    if written:
        return Wiring(files, {}, notices)

    manifest = _manifest(bundle, target)
    inherited = hooks.inherited(bundle, target, job.templates)
    # An empty file still keeps the harness from falling back on another target's hooks.
    if ours or inherited.groups or DEFAULT_HOOKS in job.earlier_files or _has_foreign_default(bundle, target):
        files |= hooks.file_at(target.hooks_file, inherited.groups, ours) | inherited.files
        manifest["hooks"] = f"./{target.hooks_file}"
    carried = servers.inline(bundle, target, job.server)
    if listed := carried.values:
        manifest["mcpServers"] = listed
    if languages := language_servers.converted(bundle, target):
        manifest[language_servers.KEY] = languages
    # Only Claude Code opens a server that comes as an archive.
    named = bundle.manifest.get("mcpServers")
    archives = [one for one in (named if isinstance(named, list) else [named]) if str(one).endswith((".mcpb", ".dxt"))]
    if archives and layout.default_servers == "added":
        manifest["mcpServers"] = [*archives, listed]
    files |= carried.files | _add_commands(bundle, target, manifest) | _add_agents(bundle, target, manifest)
    return Wiring(files, {layout.manifest: manifest}, notices)


def extension(job: Job) -> Wiring:
    """Returns a manifest and a hooks file that install moves to where the harness reads them."""
    bundle, target = job.bundle, job.target
    written = authored.manifest_for(bundle, target)
    values = {key: value for key, value in written.values.items() if key not in ("name", "version")} if written else {}
    manifest = _manifest(bundle, target)
    if asked := target.mcp.settings and [_setting(bundle, *one) for one in server_forms.settings(bundle).items()]:
        manifest["settings"] = [*manifest.get("settings", ()), *asked]
    manifest |= values
    carried = servers.inline(bundle, target, job.server, [values.get("mcpServers", {})])
    if carried.values:
        manifest["mcpServers"] = carried.values
    files = carried.files | commands.carry(bundle, target).files | agents.carry(bundle, target).files
    if written:  # Beside a hand-written manifest for this harness, the default hooks file is already in its form.
        groups = authored.hooks(bundle, [DEFAULT_HOOKS])
    else:
        groups, _, relay_files, _ = hooks.inherited(bundle, target, job.templates)
        files |= relay_files
    # The author may have pasted ours into the default file.
    ours = hooks.missing(hook_groups(bundle.name, job.routes, job.templates), groups, target)
    if ours or groups or DEFAULT_HOOKS in bundle.authored:
        files |= hooks.file_at(target.hooks_file, groups, ours)
    if ours and written and hooks.is_default_file_free(bundle, job.earlier_files):
        files |= hooks.file_at(DEFAULT_HOOKS, {}, ours)  # The harness's own installer reads no other.
    return Wiring(files, {target.plugin.manifest: manifest}, [])


def shim(job: Job) -> Wiring:
    """Returns a script that registers the plugin's parts, and calls the dispatcher."""
    bundle, target = job.bundle, job.target
    calls: dict[str, list[Json]] = {}
    for route in job.routes:
        call = {"argv": [target.name, route.name], "tools": route.watched_tools, "seconds": route.seconds}
        for native in route.event.native:
            calls.setdefault(native, []).append(call | {"failure": shells.failure(bundle.name, route.hard_gates)})
    inherited = hooks.inherited(bundle, target, job.templates)
    for number, relayed in enumerate(inherited.relayed):
        event = relays.event_for(relayed["event"], target)
        assert event, "the hook was relayed"
        call = {"argv": ["relay", target.name, str(number)], "tools": [], "seconds": relays.seconds(relayed)}
        # Hand-written hooks go first, so that a gate judges a call as they have rewritten it.
        earlier = sum(one["argv"][0] == "relay" for one in calls.setdefault(event.native[0], []))
        calls[event.native[0]].insert(earlier, call)
    carried = servers.inline(bundle, target, job.server)
    script = job.templates.render(
        "opencode.js.j2",
        mark=mark(target.hooks_file),
        plugin=bundle.name,
        calls=calls,
        servers=carried.values,
        commands=commands.carry(bundle, target).values,
        agents=agents.carry(bundle, target).values,
        variable=root_variable(bundle.name),
    )
    return Wiring({target.hooks_file: script} | inherited.files | carried.files, {}, [])


def root_variable(name: str) -> str:
    """Returns the variable in which the shim gives the model's shell the plugin's folder."""
    return "PLUGIN_ROOT_" + re.sub("[^A-Z0-9]", "_", name.upper())


def _has_foreign_default(bundle: Bundle, target: Target) -> bool:
    """Returns whether the harness would fall back on a hand-written hooks file that it may not be able to load."""
    return target.plugin.default_hooks == "replaced" and DEFAULT_HOOKS in bundle.authored


def _add_commands(bundle: Bundle, target: Target, manifest: Json) -> dict[str, str]:
    """Returns the skills that stand in for commands, after naming their folder in the manifest."""
    files = commands.carry(bundle, target).files
    if files:
        default = ["./skills"] if skills.has_skills_folder(bundle) else []
        named = manifest.get("skills", default)
        manifest["skills"] = [*(named if isinstance(named, list) else [named]), f"./{target.commands.folder}"]
        if target.commands.migrates:  # or the harness would make skills of its own from some of them
            manifest["commands"] = []
    return files


def _add_agents(bundle: Bundle, target: Target, manifest: Json) -> dict[str, str]:
    """Returns the converted agents, after naming them in the manifest in place of the files that they come from."""
    carried = agents.carry(bundle, target)
    if target.agents.reads_markdown and any(part.reaches != "native" for part in carried.parts):
        listed = zip(agents.read_all(bundle), carried.parts, strict=True)
        paths = [*(agent.path for agent, part in listed if part.reaches == "native"), *carried.files]
        # An empty list would bring the default folder back, so a folder with no agent in it stands in.
        manifest["agents"] = [f"./{path}" for path in paths or [target.agents.folder]]
    return carried.files


def _setting(bundle: Bundle, key: str, setting: Json) -> Json:
    name = str(setting.get("title") or key)
    values = {"name": name, "description": str(setting.get("description") or name)}
    return values | {
        "envVar": server_forms.setting_variable(bundle.name, key),
        "sensitive": bool(setting.get("sensitive")),
    }


def _manifest(bundle: Bundle, target: Target) -> Json:
    """Returns only the keys that the harness knows, since a strict one refuses the rest."""
    values = {"description": f"The {bundle.name} plugin.", "author": f"The {bundle.name} authors"} | bundle.manifest
    manifest = {key: values[key] for key in (*_IDENTITY, *target.plugin.keys) if key in values}
    for key in ("settings", "themes"):  # Gemini CLI has lists of objects under these, and Claude Code other things.
        is_listed = isinstance(value := manifest.get(key), list) and all(isinstance(one, dict) for one in value)
        if key in manifest and is_listed != (target.plugin.format == "extension"):
            del manifest[key]
    if isinstance(manifest["author"], str):
        manifest["author"] = {"name": manifest["author"]}
    folders = authored.as_list(manifest.get("skills"))
    # The key may replace the default folder. A marketplace entry, though, ships only the skills that it lists.
    if folders and "skills" not in folders and bundle.entry is None and skills.has_skills_folder(bundle):
        manifest["skills"] = [f"./{folder}" for folder in ["skills", *folders]]
    if target.plugin.root_skill and not folders and skills.has_root_skill(bundle):
        manifest["skills"] = [target.plugin.root_skill]
    return manifest | {"metadata": table_at(values, "metadata") | {"generated": mark(target.plugin.manifest)}}
