"""Lays out one target's files. There is a function for each `format` of a target's definition."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from generator.bundle.model import Bundle
from generator.core.errors import Message
from generator.core.marks import mark
from generator.core.values import Json
from generator.harnesses import authored, hooks, servers, skills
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
        files |= hooks.under_standard(bundle, target, ours)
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
    inherited, lost = hooks.inherited(bundle, target)
    # An empty file still keeps the harness from falling back on another target's hooks.
    if ours or inherited or DEFAULT_HOOKS in job.earlier_files:
        files |= hooks.file_at(target.hooks_file, inherited, ours)
        manifest["hooks"] = f"./{target.hooks_file}"
    if listed := servers.inline(bundle, target, job.server):
        manifest["mcpServers"] = listed
    # Only Claude Code opens a server that comes as an archive.
    named = bundle.manifest.get("mcpServers")
    archives = [one for one in (named if isinstance(named, list) else [named]) if str(one).endswith((".mcpb", ".dxt"))]
    if archives and layout.default_servers == "added":
        manifest["mcpServers"] = [*archives, listed]
    return Wiring(files, {layout.manifest: manifest}, notices + lost)


def extension(job: Job) -> Wiring:
    """Returns a manifest and a hooks file that install moves to where the harness reads them."""
    bundle, target = job.bundle, job.target
    written = authored.manifest_for(bundle, target)
    values = {key: value for key, value in written.values.items() if key not in ("name", "version")} if written else {}
    manifest = _manifest(bundle, target) | values
    if listed := servers.inline(bundle, target, job.server, [values.get("mcpServers", {})]):
        manifest["mcpServers"] = listed
    # Beside a hand-written manifest for this harness, the default hooks file is already in its form.
    inherited, lost = (authored.hooks(bundle, [DEFAULT_HOOKS]), []) if written else hooks.inherited(bundle, target)
    files = hooks.file_at(target.hooks_file, inherited, hook_groups(bundle.name, job.routes, job.templates))
    has_hooks = job.routes or inherited or DEFAULT_HOOKS in bundle.authored
    return Wiring(files if has_hooks else {}, {target.plugin.manifest: manifest}, lost)


def shim(job: Job) -> Wiring:
    """Returns a script that registers the skills and servers, and calls the dispatcher."""
    bundle, target = job.bundle, job.target
    calls = {
        native: {"event": r.name, "tools": r.watched_tools, "seconds": r.seconds, "failure": r.failure(bundle.name)}
        for r in job.routes
        for native in r.event.native
    }
    script = job.templates.render(
        "opencode.js.j2",
        mark=mark(target.hooks_file),
        target=target.name,
        calls=calls,
        servers=servers.inline(bundle, target, job.server),
        variable=root_variable(bundle.name),
    )
    return Wiring({target.hooks_file: script}, {}, hooks.inherited(bundle, target)[1])


def root_variable(name: str) -> str:
    """Returns the variable in which the shim gives the model's shell the plugin's folder."""
    return "PLUGIN_ROOT_" + re.sub("[^A-Z0-9]", "_", name.upper())


def _manifest(bundle: Bundle, target: Target) -> Json:
    """Returns only the keys that the harness knows, since a strict one refuses the rest."""
    values = {"description": f"The {bundle.name} plugin.", "author": f"The {bundle.name} authors"} | bundle.manifest
    manifest = {key: values[key] for key in (*_IDENTITY, *target.plugin.keys) if key in values}
    if isinstance(manifest["author"], str):
        manifest["author"] = {"name": manifest["author"]}
    folders = authored.as_list(manifest.get("skills"))
    # The key may replace the default folder. A marketplace entry, though, ships only the skills that it lists.
    if folders and "skills" not in folders and bundle.entry is None and skills.has_skills_folder(bundle):
        manifest["skills"] = [f"./{folder}" for folder in ["skills", *folders]]
    if target.plugin.root_skill and not folders and skills.has_root_skill(bundle):
        manifest["skills"] = [target.plugin.root_skill]
    return manifest | {"metadata": {"generated": mark(target.plugin.manifest)}}
