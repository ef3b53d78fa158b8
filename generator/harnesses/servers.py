"""Registers MCP servers, ours and the author's, in each harness's own form."""

import json
import re
from collections.abc import Sequence
from typing import Any

from generator.bundle.model import Bundle
from generator.core.errors import Message
from generator.core.marks import mark
from generator.core.values import Json, json_text
from generator.harnesses import authored, targets
from generator.harnesses.authored import Manifest
from generator.harnesses.own_server import OwnServer
from generator.harnesses.targets import DEFAULT_SERVERS, STANDARD_SERVERS, Target

_ROOT = re.compile(r"\$\{(CLAUDE_PLUGIN_ROOT|PLUGIN_ROOT|extensionPath)\}")


def inline(bundle: Bundle, target: Target, own: OwnServer | None, extra: Sequence[Any] = ()) -> dict[str, Json]:
    """Returns the author's servers and ours for a generated manifest, without those that the target loads anyway."""
    sources = [STANDARD_SERVERS] if authored.standard(bundle) else []
    sources += [] if target.plugin.default_servers == "added" else [DEFAULT_SERVERS]
    sources += [*authored.as_list(bundle.manifest.get("mcpServers")), *extra]
    listed = {name: _translated(server, target) for name, server in authored.servers(bundle, sources).items()}
    if own:
        own.is_among(authored.servers(bundle, [DEFAULT_SERVERS, *sources]))
        listed[own.name] = _own_entry(own, target)
    return listed


def beside_manifest(bundle: Bundle, target: Target, manifest: Manifest, own: OwnServer) -> dict[str, str]:
    """Returns a file that the author's manifest loads as it stands. Failing that, the error asks for a line."""
    named, default = manifest.sources("mcpServers"), authored.first_file(bundle, target.mcp.files)
    loads_default = target.plugin.default_servers == "added"
    # The default file hides the servers of a marketplace entry too.
    hides_named = bool(default) and (target.plugin.default_servers == "wins" or manifest.path == authored.ENTRY)
    loaded = default if hides_named else default + named if loads_default else named or default
    if own.is_among(authored.servers(bundle, loaded)):
        return {}
    if loads_default and not default:
        written = authored.servers(bundle, [*_hidden_by_default_file(bundle), *named])
        listed = {name: _translated(server, target) for name, server in written.items()}
        listed[own.name] = _marked(_translated(own.shared(), target) | own.native_keys(target), DEFAULT_SERVERS)
        return {DEFAULT_SERVERS: json_text({"mcpServers": listed})}
    if hides_named or (loads_default and not named):
        raise own.missing_from(bundle, default[0], own.shared())
    files = [source for source in named if isinstance(source, str) and source in bundle.authored]
    raise own.missing_from(bundle, files[0] if files else manifest.path, _own_entry(own, target))


def under_standard(bundle: Bundle, own: OwnServer | None, address: str) -> tuple[dict[str, str], list[Message]]:
    """Returns the Agent Plugins standard's file of servers, and a notice of any that we cannot write there."""
    if STANDARD_SERVERS in bundle.authored:
        if own and not own.is_among(authored.servers(bundle, [STANDARD_SERVERS])):
            raise own.missing_from(bundle, STANDARD_SERVERS, _in_standard_form(own.shared()))
        return {}, []
    written = authored.servers(bundle, [DEFAULT_SERVERS, *authored.as_list(bundle.manifest.get("mcpServers"))])
    written |= {own.name: own.shared()} if own else {}
    local = {name: _marked(_in_standard_form(s), STANDARD_SERVERS) for name, s in written.items() if "command" in s}
    text = json_text({"$schema": address.replace("plugin.schema", "mcp.schema"), "mcpServers": local})
    remote = ", ".join(name for name in written if name not in local)
    notice = f"the Agent Plugins standard takes servers from this file alone; write it yourself to offer {remote}"
    notices = [Message(bundle.folder / STANDARD_SERVERS, notice)] if remote else []
    return {STANDARD_SERVERS: text} if local else {}, notices


def _own_entry(own: OwnServer, target: Target) -> Json:
    return _translated(own.portable(target), target) | own.native_keys(target)


def _hidden_by_default_file(bundle: Bundle) -> list[Any]:
    """Returns the sources that a generated .mcp.json must repeat, because Copilot then reads nothing else."""
    sources: list[Any] = []
    for target in targets.built_in():
        if target.plugin.default_servers == "wins":
            manifest = authored.manifest_for(bundle, target)
            named = manifest.sources("mcpServers") if manifest else []
            sources += authored.first_file(bundle, target.mcp.files) or named
    return sources


def _translated(server: Json, target: Target) -> Json:
    rooted = _rooted(server, target.mcp.root)
    if rooted != server and target.mcp.root == ".":
        rooted.setdefault("cwd", ".")
    if target.plugin.format != "shim":
        return rooted
    if "url" in rooted:
        return {"type": "remote", "url": rooted["url"], "headers": rooted.get("headers", {})}
    command = [rooted.get("command", ""), *rooted.get("args", ())]
    return {"type": "local", "command": command, "environment": rooted.get("env", {})}


def _in_standard_form(server: Json) -> Json:
    kept = _rooted({key: server[key] for key in ("command", "args", "env", "cwd") if key in server}, "${PLUGIN_ROOT}")
    return {"type": "stdio", **kept, "command": _ROOT.sub(".", str(kept["command"]))}


def _rooted(server: Json, root: str) -> Json:
    """Returns a copy in which every harness's name for the plugin's folder is `root`."""
    return dict(json.loads(_ROOT.sub(lambda _: root, json.dumps(server))))


def _marked(server: Json, path: str) -> Json:
    """Puts the mark in the server's environment, because a file of servers has no other place for a remark."""
    return server | {"env": server.get("env", {}) | {"PLUGIN_GEN": mark(path)}}
