"""Lays out one target's manifest, hooks and servers, around whatever the author wrote by hand."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from generator.bundle.model import Bundle
from generator.core.errors import InputError, Message, MissingKey
from generator.core.marks import mark
from generator.core.values import Json, json_text, table_at
from generator.harnesses import authored, hooks, servers
from generator.harnesses.authored import DEFAULT_HOOKS, DEFAULT_SERVERS, STANDARD_SERVERS
from generator.harnesses.targets import Target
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
    routes: dict[str, Json]
    server: str | None
    """The name of our server, if there are tools."""
    variables: Sequence[str]
    templates: Templates
    out: Wiring
    """What the targets have made so far."""


def plugin(job: Job) -> None:
    """A manifest of the target's own, in the folder that it shares with the others."""
    bundle, target = job.bundle, job.target
    ours = hooks.groups(bundle.name, job.routes, target, job.templates)
    if target.plugin.standard and (address := authored.standard(bundle)):
        _standard_hooks(job, ours, target.plugin.standard)
        _standard_server(job, address)
    if (written := authored.document(bundle, target.plugin.manifest)) is not None:
        _hooks_beside(job, ours, written)
        _server_beside(job, written)
        return
    manifest = _manifest(job)
    theirs = _their_hooks(job)
    # An empty file still keeps the harness from falling back on another target's hooks.
    if ours or theirs or DEFAULT_HOOKS in job.out.files:
        job.out.files[target.hooks_file] = hooks.text(target.hooks_file, theirs, ours)
        manifest["hooks"] = f"./{target.hooks_file}"
    if target.plugin.default_servers == "wins" and DEFAULT_SERVERS in bundle.authored:
        _server_beside(job, {})
    default = [] if target.plugin.default_servers == "added" else [DEFAULT_SERVERS]
    if listed := _servers(job, default):
        manifest["mcpServers"] = listed
    if not default and (packed := authored.packed_servers(bundle)):
        manifest["mcpServers"] = [*packed, listed]
    job.out.manifests[target.plugin.manifest] = manifest


def extension(job: Job) -> None:
    """A manifest and a hooks file that install moves to where the harness reads them."""
    bundle, target = job.bundle, job.target
    written = authored.document(bundle, authored.EXTENSION) or {}
    manifest = _manifest(job) | {key: value for key, value in written.items() if key not in ("name", "version")}
    if listed := _servers(job, [DEFAULT_SERVERS], [written.get("mcpServers", {})]):
        manifest["mcpServers"] = listed
    job.out.manifests[target.plugin.manifest] = manifest
    # Beside a hand-written manifest for this harness, the default hooks file is already in its words.
    theirs = authored.hooks(bundle, [DEFAULT_HOOKS]) if written else _their_hooks(job)
    if job.routes or theirs or DEFAULT_HOOKS in bundle.authored:
        ours = hooks.groups(bundle.name, job.routes, target, job.templates)
        job.out.files[target.hooks_file] = hooks.text(target.hooks_file, theirs, ours)


def shim(job: Job) -> None:
    """A script that registers the skills and servers, and calls the dispatcher."""
    bundle, target = job.bundle, job.target
    _their_hooks(job)  # for the notice
    calls = {
        native: {
            "event": name,
            "tools": hooks.watched(route),
            "seconds": hooks.seconds(route),
            "failure": hooks.failure(bundle.name, route),
        }
        for name, route in job.routes.items()
        for native in target.events[name].native
    }
    job.out.files[target.hooks_file] = job.templates.render(
        "opencode.js.j2",
        mark=mark(target.hooks_file),
        target=target.name,
        calls=calls,
        servers=_servers(job, [DEFAULT_SERVERS]),
        variable=root_variable(bundle.name),
    )


def root_variable(name: str) -> str:
    """The variable in which the shim gives the model's shell the plugin's folder."""
    return "PLUGIN_ROOT_" + re.sub("[^A-Z0-9]", "_", name.upper())


def _manifest(job: Job) -> Json:
    """Only keys that the harness knows, since a strict one refuses the rest."""
    name, layout = job.bundle.name, job.target.plugin
    values = {"description": f"The {name} plugin.", "author": f"The {name} authors"} | job.bundle.manifest
    manifest = {key: values[key] for key in (*_IDENTITY, *layout.keys) if key in values}
    if isinstance(manifest["author"], str):
        manifest["author"] = {"name": manifest["author"]}
    folders = authored.listed(manifest.get("skills"))
    if folders and "skills" not in folders and any(path.startswith("skills/") for path in job.bundle.authored):
        manifest["skills"] = [f"./{folder}" for folder in ["skills", *folders]]  # the key may replace the default
    return manifest | {"metadata": {"generated": mark(layout.manifest)}}


def _their_hooks(job: Job) -> hooks.Groups:
    """The author's hooks that our file must hold: all but those which the harness loads anyway."""
    sources = [DEFAULT_HOOKS, *authored.listed(job.bundle.manifest.get("hooks"))]
    loaded = [DEFAULT_HOOKS] if job.target.plugin.default_hooks == "added" else []
    loaded += authored.listed(_standard_table(job).get("hooks"))
    kept, lost = hooks.carried(authored.hooks(job.bundle, [s for s in sources if s not in loaded]), job.target)
    if lost:
        job.out.notices.append(
            Message(
                None,
                f"{job.target.name} cannot run some hand-written hooks, for {', '.join(lost)}; "
                "declare them as requirements to run them there",
            )
        )
    return kept


def _servers(job: Job, before: list[Any], after: Sequence[Any] = ()) -> dict[str, Json]:
    """The author's servers and ours."""
    portable = [STANDARD_SERVERS] if authored.standard(job.bundle) else []
    sources = [*portable, *before, *authored.listed(job.bundle.manifest.get("mcpServers")), *after]
    theirs = authored.servers(job.bundle, sources)
    found = {name: servers.translated(server, job.target) for name, server in theirs.items()}
    if job.server:
        _registered(job, authored.servers(job.bundle, [DEFAULT_SERVERS, *sources]))
        found[job.server] = servers.ours(job.target, job.variables)
    return found


def _registered(job: Job, theirs: dict[str, Json]) -> bool:
    """Whether the author has registered our server."""
    if job.server in theirs and not servers.is_ours(theirs[job.server]):
        raise InputError(
            f'the plugin already registers an MCP server called "{job.server}", the name of the one that serves its '
            f"verbs; rename it, or describe it as [mcp.{job.server}] in the config so that ours takes another name"
        )
    return job.server in theirs


def _hooks_beside(job: Job, ours: hooks.Groups, written: Json) -> None:
    """The target's manifest is the author's: use the file that it names, else the default, else ask for a line."""
    bundle, target = job.bundle, job.target
    named = authored.listed(written.get("hooks"))
    adds = target.plugin.default_hooks == "added"
    if target.hooks_file in named:
        default = authored.hooks(bundle, [] if adds or len(named) > 1 else [DEFAULT_HOOKS])
        job.out.files[target.hooks_file] = hooks.text(target.hooks_file, hooks.carried(default, target)[0], ours)
    elif not ours or (target.plugin.standard and authored.standard(bundle)):
        return
    elif adds and DEFAULT_HOOKS not in bundle.authored:
        job.out.files[DEFAULT_HOOKS] = hooks.text(DEFAULT_HOOKS, {}, ours)
    elif named and target.hooks.one_file:
        _find_hooks(job, named[0], ours)
    else:
        raise _name_hooks(job, target.plugin.manifest, written, "to it")


def _find_hooks(job: Job, source: str | Json, ours: hooks.Groups) -> None:
    """The only file that the harness reads is the author's, so it must hold our entries."""
    theirs = authored.hooks(job.bundle, [source])
    if missing := {event: each for event, each in ours.items() if any(g not in theirs.get(event, ()) for g in each)}:
        why = f"{job.target.title} reads no other hooks file, and would not load the requirements' hooks"
        path = source if isinstance(source, str) else job.target.plugin.manifest
        place = 'to its "hooks" in place of any entries that run dispatch.py'
        raise authored.to_add(job.bundle, path, why, json.dumps(missing)[1:-1], place)


def _name_hooks(job: Job, path: str, holder: Json, place: str) -> InputError:
    named, file = holder.get("hooks"), f"./{job.target.hooks_file}"
    value = [*(named if isinstance(named, list) else [named]), file] if named else file
    why = f"{job.target.title} would not load the requirements' hooks"
    place = f'{place} in place of its "hooks"' if named else place
    return authored.to_add(job.bundle, path, why, f'"hooks": {json.dumps(value)}', place)


def _server_beside(job: Job, written: Json) -> None:
    """The file that lists the target's servers may be the author's: use the default one, else ask for a line."""
    bundle, layout = job.bundle, job.target.plugin
    if not job.server or (layout.standard and authored.standard(bundle)):
        return
    named = authored.listed(written.get("mcpServers"))
    hidden = layout.default_servers == "wins" and DEFAULT_SERVERS in bundle.authored
    default = [DEFAULT_SERVERS] if hidden or not named or layout.default_servers == "added" else []
    if _registered(job, authored.servers(bundle, default + ([] if hidden else named))):
        return
    server = servers.ours(job.target, job.variables)
    if layout.default_servers == "added" and DEFAULT_SERVERS not in bundle.authored:
        # With the author's too, because on Copilot this file hides those in a manifest.
        listed = authored.servers(bundle, named) | {job.server: _marked(server, DEFAULT_SERVERS)}
        job.out.files[DEFAULT_SERVERS] = json_text({"mcpServers": listed})
    elif hidden or (layout.default_servers == "added" and not named):
        raise _name_server(job, DEFAULT_SERVERS, servers.PLAIN)
    else:
        files = [source for source in named if source in list(bundle.authored)]
        raise _name_server(job, files[0] if files else layout.manifest, server)


def _name_server(job: Job, path: str, server: Json) -> InputError:
    line = f"{json.dumps(job.server)}: {json.dumps(server)}"
    return authored.to_add(job.bundle, path, "the verbs' tools would not be offered", line, 'to its "mcpServers"')


def _standard_hooks(job: Job, ours: hooks.Groups, where: Mapping[str, str]) -> None:
    """Under the Agent Plugins standard, the harness passes over its own manifest."""
    bundle, target, table = job.bundle, job.target, _standard_table(job)
    path = where.get("hooks", target.hooks_file)
    if path in authored.listed(table.get("hooks")) or (ours and "hooks" in where and path not in bundle.authored):
        job.out.files[path] = hooks.text(path, _their_hooks(job), ours)
    elif ours and "hooks" in where:
        _find_hooks(job, path, ours)
    elif ours and "hooks" in table:
        raise _name_hooks(job, "plugin.json", table, f'to extensions["{where["extension"]}"]')
    elif ours:
        raise MissingKey(["extensions", where["extension"], "hooks"], f"./{path}")


def _standard_table(job: Job) -> Json:
    """The target's own table in the manifest's `extensions`, where the standard is in force."""
    key = (job.target.plugin.standard or {}).get("extension")
    return table_at(job.bundle.manifest, "extensions", key) if key and authored.standard(job.bundle) else {}


def _standard_server(job: Job, address: str) -> None:
    bundle = job.bundle
    if STANDARD_SERVERS in bundle.authored:
        if job.server and not _registered(job, authored.servers(bundle, [STANDARD_SERVERS])):
            raise _name_server(job, STANDARD_SERVERS, servers.standard(servers.PLAIN))
        return
    found = authored.servers(bundle, [DEFAULT_SERVERS, *authored.listed(bundle.manifest.get("mcpServers"))])
    found |= {job.server: servers.PLAIN} if job.server else {}
    if remote := [name for name, server in found.items() if "command" not in server]:
        job.out.notices.append(
            Message(
                None,
                f"under the Agent Plugins standard, {job.target.name} reads servers from {STANDARD_SERVERS} alone; "
                f"write that file yourself to offer {', '.join(remote)} there",
            )
        )
    listed = {name: _marked(servers.standard(s), STANDARD_SERVERS) for name, s in found.items() if name not in remote}
    if listed:
        schema = address.replace("plugin.schema", "mcp.schema")
        job.out.files[STANDARD_SERVERS] = json_text({"$schema": schema, "mcpServers": listed})


def _marked(server: Json, path: str) -> Json:
    """A file of servers has no other place for a remark."""
    return server | {"env": server.get("env", {}) | {"PLUGIN_GEN": mark(path)}}
