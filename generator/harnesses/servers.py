"""Registers MCP servers, ours and the author's, in each harness's own form."""

from collections.abc import Sequence
from typing import Any

from generator.bundle.model import Bundle
from generator.core.errors import Message
from generator.core.marks import mark
from generator.core.values import Json, json_text
from generator.harnesses import authored, server_forms, targets
from generator.harnesses.authored import Manifest
from generator.harnesses.own_server import OwnServer, is_ours
from generator.harnesses.parts import Carried, Part, joined
from generator.harnesses.server_forms import in_form, in_standard_form
from generator.harnesses.targets import DEFAULT_SERVERS, STANDARD_SERVERS, Target

_STANDARD_MCP: Json = {"root": "${PLUGIN_ROOT}", "placeholders": ["${PLUGIN_DATA}"], "expands": False, "headers": {}}


def table_path(target: Target) -> str:
    return f"runtime/servers-{target.name}.json"


def written(bundle: Bundle) -> dict[str, Json]:
    """Returns the author's servers, in Claude Code's form."""
    return authored.servers(bundle, _sources(bundle, [DEFAULT_SERVERS]))


def inline(bundle: Bundle, target: Target, own: OwnServer | None, native: Sequence[Any] = ()) -> Carried:
    """Returns the author's servers and ours for a generated manifest, without those that the target loads anyway.

    `native` are sources of servers that the author wrote in the target's own form.
    """
    sources = _sources(bundle, [] if target.plugin.default_servers == "added" else [DEFAULT_SERVERS])
    as_they_are = authored.servers(bundle, list(native))
    converted = {
        name: server_forms.convert(bundle, name, server, target)
        for name, server in authored.servers(bundle, sources).items()
        if name not in as_they_are and not is_ours(server)
    }
    listed = {name: one.entry for name, one in converted.items() if one.entry is not None}
    listed |= {name: in_form(server, target) for name, server in as_they_are.items()}
    if own:
        own.is_among(authored.servers(bundle, [DEFAULT_SERVERS, *sources, *native]))
        listed[own.name] = _own_entry(own, target)
    files = {}
    launched = {name: one.launched for name, one in converted.items() if one.launched}
    if launched and not authored.is_under_standard(bundle, target):
        path = table_path(target)
        files[path] = json_text({"description": mark(path), "plugin": bundle.name, "servers": launched})
    return Carried(files, listed, [one.part for one in converted.values()])


def parts(bundle: Bundle, target: Target) -> list[Part]:
    """Returns what becomes of each of the author's servers."""
    if target.plugin.is_source:
        listed = written(bundle).items()
        return [server_forms.as_written(bundle, name, one, target) for name, one in listed if not is_ours(one)]
    if (sources := _sources_as_written(bundle, target)) is None:
        return inline(bundle, target, None).parts
    if not (losses := _losses_to_default_file(bundle, target)):
        return _as_written(bundle, target, sources)
    cause = f"holds after `plugin-gen install` or `pack`, but if {target.title} installs this folder itself, it reads"
    remedy = (
        "move the servers to the manifest's mcpServers"
        if DEFAULT_SERVERS in bundle.authored
        else "publish what `pack` writes"
    )
    notes = {name: f"{cause} {DEFAULT_SERVERS} as it is ({loss}); {remedy}" for name, loss in losses.items()}
    converted = inline(bundle, target, None).parts
    return [part._replace(lossage=joined([part.lossage, notes.get(part.name, "")])) for part in converted]


def hiding_files(bundle: Bundle, target: Target) -> Sequence[str]:
    """Returns the files that the target's copy must leave out, for it to read the converted servers in its manifest."""
    if not _losses_to_default_file(bundle, target):
        return ()
    # A plugin that an earlier release generated may lack the launcher's table.
    return target.mcp.files if inline(bundle, target, None).files.keys() <= bundle.generated.keys() else ()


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
        by_hand = authored.servers(bundle, [*_hidden_by_default_file(bundle), *named])
        listed = {name: in_form(server, target) for name, server in by_hand.items()}
        listed[own.name] = _marked(in_form(own.shared(), target) | own.native_keys(target), DEFAULT_SERVERS)
        return {DEFAULT_SERVERS: json_text({"mcpServers": listed})}
    if hides_named or (loads_default and not named):
        raise own.missing_from(bundle, default[0], own.shared())
    files = [source for source in named if isinstance(source, str) and source in bundle.authored]
    raise own.missing_from(bundle, files[0] if files else manifest.path, _own_entry(own, target))


def under_standard(bundle: Bundle, own: OwnServer | None, address: str) -> tuple[dict[str, str], list[Message]]:
    """Returns the Agent Plugins standard's file of servers, and a notice of any that we cannot write there."""
    if STANDARD_SERVERS in bundle.authored:
        if own and not own.is_among(authored.servers(bundle, [STANDARD_SERVERS])):
            raise own.missing_from(bundle, STANDARD_SERVERS, in_standard_form(own.shared()))
        return {}, []
    by_hand = authored.servers(bundle, [DEFAULT_SERVERS, *authored.as_list(bundle.manifest.get("mcpServers"))])
    by_hand |= {own.name: own.shared()} if own else {}
    local = {name: _marked(in_standard_form(s), STANDARD_SERVERS) for name, s in by_hand.items() if "command" in s}
    text = json_text({"$schema": address.replace("plugin.schema", "mcp.schema"), "mcpServers": local})
    remote = ", ".join(name for name in by_hand if name not in local)
    notice = f"the Agent Plugins standard takes servers from this file alone; write it yourself to offer {remote}"
    notices = [Message(bundle.folder / STANDARD_SERVERS, notice)] if remote else []
    return {STANDARD_SERVERS: text} if local else {}, notices


def _as_written(bundle: Bundle, target: Target, sources: list[Any]) -> list[Part]:
    """Returns what becomes of each of the author's servers, on a target that reads only these sources."""
    servers = {name: server for name, server in written(bundle).items() if not is_ours(server)}
    read = {name: server for name, server in authored.servers(bundle, sources).items() if not is_ours(server)}
    if authored.is_under_standard(bundle, target):
        # The standard has placeholders for the plugin's two folders, and none for variables.
        target = target._replace(mcp=target.mcp._replace(**_STANDARD_MCP))
        if STANDARD_SERVERS not in bundle.authored:
            read = {name: in_standard_form(server) for name, server in servers.items() if "command" in server}
    judged = {name: server_forms.as_written(bundle, name, server, target) for name, server in read.items()}
    if stopper := next((part for part in judged.values() if part.lossage.endswith(server_forms.STOPS_ALL)), None):
        judged = {name: stopper._replace(name=name) for name in judged}
    why = f"{target.title} takes the plugin's servers from another place, which does not list it"
    return [judged.get(name, Part("server", name, "absent", why)) for name in servers | read]


def _losses_to_default_file(bundle: Bundle, target: Target) -> dict[str, str]:
    """Returns what each server loses only because .mcp.json hides its converted form in a generated manifest."""
    is_hiding = target.plugin.default_servers == "wins" and DEFAULT_SERVERS in {*bundle.authored, *bundle.generated}
    if not is_hiding or authored.manifest_for(bundle, target) or authored.is_under_standard(bundle, target):
        return {}
    if DEFAULT_SERVERS not in bundle.authored and authored.first_file(bundle, target.mcp.files):
        return {}  # The author wrote servers for this harness, which are not converted.
    converted = {part.name: part.lossage for part in inline(bundle, target, None).parts}
    read = _as_written(bundle, target, [bundle.json(DEFAULT_SERVERS)])
    return {part.name: part.lossage for part in read if part.lossage not in converted.get(part.name, part.lossage)}


def _own_entry(own: OwnServer, target: Target) -> Json:
    return in_form(own.portable(target), target) | own.native_keys(target)


def _hidden_by_default_file(bundle: Bundle) -> list[Any]:
    """Returns the sources that a generated .mcp.json must repeat, because Copilot then reads nothing else."""
    sources: list[Any] = []
    for target in targets.built_in():
        if target.plugin.default_servers == "wins":
            manifest = authored.manifest_for(bundle, target)
            named = manifest.sources("mcpServers") if manifest else []
            sources += authored.first_file(bundle, target.mcp.files) or named
    return sources


def _sources(bundle: Bundle, default_files: list[str]) -> list[Any]:
    standard_files = [STANDARD_SERVERS] if authored.standard(bundle) else []
    return [*standard_files, *default_files, *authored.as_list(bundle.manifest.get("mcpServers"))]


def _sources_as_written(bundle: Bundle, target: Target) -> list[Any] | None:
    """Returns the sources that the target reads as the author wrote them, or None if it gets converted servers."""
    manifest, default = authored.manifest_for(bundle, target), authored.first_file(bundle, target.mcp.files)
    if authored.is_under_standard(bundle, target):
        return [STANDARD_SERVERS]
    if target.plugin.default_servers == "wins" and default:
        return default
    if target.plugin.default_servers == "wins" and DEFAULT_SERVERS in bundle.generated:
        return [bundle.json(DEFAULT_SERVERS)]
    if manifest:
        return manifest.sources("mcpServers") or (default if target.plugin.format == "plugin" else [])
    return None


def _marked(server: Json, path: str) -> Json:
    """Puts the mark in the server's environment, because a file of servers has no other place for a remark."""
    return server | {"env": server.get("env", {}) | {"PLUGIN_GEN": mark(path)}}
