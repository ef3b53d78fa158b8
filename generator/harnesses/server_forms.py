"""Converts one of the author's MCP servers from Claude Code's form to a target's.

A server is written in the harness's own form where that can say all of it. Any other is started through
runtime/launch.py, which fills in the placeholders on the user's machine. No variable is ever read here.
"""

import json
import posixpath
import re
from collections.abc import Mapping
from typing import NamedTuple

from generator.bundle.model import Bundle
from generator.contract.shapes import each_scalar
from generator.core.values import Json, table_at
from generator.harnesses.parts import Part, joined, left_out
from generator.harnesses.targets import Target
from generator.runtime.placeholders import DATA, PLACEHOLDER, PROJECT, ROOT

_SPELLINGS = {"PLUGIN_ROOT": ROOT, "extensionPath": ROOT, "PLUGIN_DATA": DATA, "workspacePath": PROJECT}
_SETTING = re.compile(r"\$\{user_config\.(\w+)\}")
_LAUNCHED_KEYS = ("type", "command", "args", "env", "cwd", "url", "headers")
_CLAUDE_KEYS = ("headersHelper", "oauth")
STOPS_ALL = "stops all of the plugin's servers"
_NOTHING_TO_START = 'it has neither "command" nor "url"; add one'


class Converted(NamedTuple):
    part: Part
    entry: Json | None = None
    """What the harness is given, unless the server is absent."""
    launched: Json | None = None
    """What the launcher is given, if the entry starts that."""


def convert(bundle: Bundle, name: str, written: Json, target: Target) -> Converted:
    if _starts_nothing(written):
        return Converted(Part("server", name, "absent", _NOTHING_TO_START))
    if target.plugin.is_source:
        return Converted(Part("server", name, "native"), in_form(written, target))
    server, is_remote = _portable(bundle, written), "url" in written
    if is_remote and server.get("type") == "ws":
        return Converted(Part("server", name, "absent", f"{target.title} has no WebSocket transport"))
    losses = [left_out("keys", (key for key in _CLAUDE_KEYS if key in server and key not in target.mcp.keys))]
    losses.append(_hidden(server, target))
    if not target.mcp.settings:
        losses += [
            f"the user is not asked for {key}, which is read from {setting_variable(bundle.name, key)}"
            for key in _SETTING.findall(json.dumps(written))
        ]
    # The harness forbids these on purpose, so the launcher does not set them behind its back either.
    if refused := [key for key in table_at(server, "env") if key.upper() in target.mcp.refused_variables]:
        losses.append(f"{target.title} lets no plugin set {', '.join(refused)}")
        server["env"] = {key: value for key, value in server["env"].items() if key not in refused}
    native = _remote(server, target) if is_remote else _local(bundle, server, target)
    if native is not None:
        if server.get("type") == "sse" and not target.mcp.sse:
            losses.append(f"{target.title} has no SSE transport, so the address must also take streamable HTTP")
        entry = in_form(native, target)
        is_same = entry == _respelt(written, target.mcp.root) and not any(losses)
        return Converted(Part("server", name, "native" if is_same else "converted", joined(losses)), entry)
    if server.get("type") == "sse":
        why = f"{target.title} cannot fill in the placeholders of an SSE server: {', '.join(_variables(server))}"
        return Converted(Part("server", name, "absent", why))
    if is_remote:
        losses.append(f"is reached through a local bridge that fills in {', '.join(_variables(server))}, with no OAuth")
    launched = {key: server[key] for key in _LAUNCHED_KEYS if key in server}
    if _is_relative_to_plugin(bundle, server):
        launched["cwd"] = posixpath.join(f"${{{ROOT}}}", str(server.get("cwd", ".")))
    entry = in_form(_launcher(name, server, target), target)
    return Converted(Part("server", name, "converted", joined(losses)), entry, launched)


def as_written(bundle: Bundle, name: str, server: Json, target: Target) -> Part:
    """Returns what the harness makes of a server in a file that it reads as the author wrote it."""
    if _starts_nothing(server):
        return Part("server", name, "absent", _NOTHING_TO_START)
    if target.plugin.is_source:
        return Part("server", name, "native")
    if target.mcp.literal_host and _has_variable_host(server):
        why = f"the placeholder at the start of {server['url']} {STOPS_ALL}"
        return Part("server", name, "absent", why)
    text = json.dumps(server)
    understood = {target.mcp.root, target.mcp.project, *target.mcp.placeholders}
    unfilled = [match[0] for match in _SETTING.finditer(text)]
    for match in PLACEHOLDER.finditer(text):
        is_folder = _SPELLINGS.get(match[1], match[1]) in (ROOT, DATA, PROJECT)
        if match[0] not in understood and (is_folder or not target.mcp.expands):
            unfilled.append(match[0])
    dropped = [key for key in _CLAUDE_KEYS if key not in target.mcp.keys] + (["headers"] if target.mcp.headers else [])
    losses = [f"not filled in: {', '.join(dict.fromkeys(unfilled))}" if unfilled else ""]
    if (
        target.mcp.project_cwd
        and "command" in server
        and not ("cwd" in server or _is_relative_to_plugin(bundle, server))
    ):
        losses.append("starts in the plugin's folder, not the project's")
    losses += [left_out("keys", filter(server.get, dropped)), _hidden(server, target)]
    return Part("server", name, "native", joined(losses))


def _hidden(server: Json, target: Target) -> str:
    """Returns the loss of the variables that the harness keeps from servers. The launcher would not get them either."""
    names = ", ".join(name for name in _variables(server) if name in target.mcp.hidden_variables)
    return names and f"{target.title} gives no server the value of {names}; take it from a variable of another name"


def in_form(server: Json, target: Target) -> Json:
    """Returns the server with the target's names for the folders, in the shape that the target takes."""
    rooted = _respelt(server, target.mcp.root)
    if rooted != server and target.mcp.root == ".":
        rooted.setdefault("cwd", ".")
    if target.mcp.project:
        rooted = _replaced(rooted, {PROJECT: target.mcp.project})
    if target.plugin.format != "shim":
        return rooted
    if "url" in rooted:
        oauth = {"oauth": {"clientId": client}} if (client := table_at(rooted, "oauth").get("clientId")) else {}
        return {"type": "remote", "url": rooted["url"], "headers": rooted.get("headers", {}), **oauth}
    command = [rooted.get("command", ""), *rooted.get("args", ())]
    return {"type": "local", "command": command, "environment": rooted.get("env", {})}


def _starts_nothing(server: Json) -> bool:
    """Other harnesses spell an address httpUrl or serverUrl."""
    return not any(key == "command" or key.lower().endswith("url") for key in server)


def in_standard_form(server: Json) -> Json:
    """Returns a local server as the Agent Plugins standard has it, which takes no placeholder in `command`."""
    kept = _respelt({key: server[key] for key in ("args", "env", "cwd") if key in server}, "${PLUGIN_ROOT}")
    command = _respelt({"command": str(server["command"])}, ".")
    return {"type": "stdio", **command, **_replaced(kept, {DATA: "${PLUGIN_DATA}"})}


def uses_data_folder(server: Json) -> bool:
    return any(_SPELLINGS.get(name, name) == DATA for name in _names(server))


def setting_variable(plugin: str, key: str) -> str:
    """Returns the variable that holds a user's setting. With the plugin's name in it, no other plugin shares it."""
    return re.sub(r"^(?=\d)|[^A-Z0-9]", "_", f"{plugin}_{key}".upper())


def settings(bundle: Bundle) -> dict[str, Json]:
    """Returns what the plugin asks its user for, by key."""
    return {key: table_at(value) for key, value in table_at(bundle.manifest, "userConfig").items()}


def _portable(bundle: Bundle, server: Json) -> Json:
    """Returns the server with one name for each folder, and with a variable for each of the user's settings."""

    def variable(match: re.Match[str]) -> str:
        name, setting = setting_variable(bundle.name, match[1]), settings(bundle).get(match[1], {})
        default = setting.get("default", "")
        text = default if isinstance(default, str) else json.dumps(default)
        is_needed = "}" in text or (setting.get("required") and not text)
        return f"${{{name}}}" if is_needed else f"${{{name}:-{text}}}"

    respelt = _replaced(server, {spelling: f"${{{name}}}" for spelling, name in _SPELLINGS.items()})
    return dict(each_scalar(respelt, lambda one: _SETTING.sub(variable, one) if isinstance(one, str) else one))


def _local(bundle: Bundle, server: Json, target: Target) -> Json | None:
    """Returns a stdio server as the harness can start it by itself, or None if it cannot."""
    mcp, names, env = target.mcp, _names(server), table_at(server, "env")
    if DATA in names or (PROJECT in names and not mcp.project):
        return None
    is_relative = _is_relative_to_plugin(bundle, server)
    if mcp.root == ".":
        # This harness can name the plugin's folder only by starting there, and Claude Code starts in the project's.
        cwd = posixpath.normpath(str(server.get("cwd", "")))
        if ROOT in names and cwd != f"${{{ROOT}}}" and not (is_relative and cwd == "."):
            return None
        server = server | {"cwd": "."} if is_relative and "cwd" not in server else server
    elif is_relative:
        server = server | {"cwd": posixpath.normpath(f"${{{ROOT}}}/{server.get('cwd', '.')}")}
    elif mcp.project_cwd:
        server = {**server, "cwd": server.get("cwd", mcp.project_cwd)}
    if "cwd" in server and target.plugin.format == "shim":
        return None
    if mcp.expands:
        return server
    passed_on = [key for key, value in env.items() if _whole_variable(value) == key]
    if passed_on and mcp.variables:
        server = server | {"env": {key: value for key, value in env.items() if key not in passed_on}}
        server[mcp.variables] = [*server.get(mcp.variables, ()), *passed_on]
    return None if _variables(server) else server


def _remote(server: Json, target: Target) -> Json | None:
    """Returns a remote server as the harness can reach it by itself, or None if it cannot."""
    mcp = target.mcp
    if {DATA, PROJECT} & set(_names(server)) or (mcp.literal_host and _has_variable_host(server)):
        return None
    if mcp.headers:
        headers, server = table_at(server, "headers"), {key: value for key, value in server.items() if key != "headers"}
        for header, value in headers.items():
            # With its variable unset, a bearer token stops the server, so one that is optional cannot go there.
            bearer = header.lower() == "authorization" and re.fullmatch(r"Bearer \$\{(\w+)\}", str(value))
            if bearer:
                server[mcp.headers["bearer"]] = bearer[1]
            else:
                variable = _whole_variable(value)
                key = mcp.headers["variable" if variable else "plain"]
                server[key] = table_at(server, key) | {header: variable or value}
    return server if mcp.expands or not _names(server) else None


def _launcher(name: str, server: Json, target: Target) -> Json:
    """Returns the entry that starts the launcher, and passes it the variables that the server names."""
    kept = {key: value for key, value in server.items() if key not in (*_LAUNCHED_KEYS, *_CLAUDE_KEYS)}
    args = ["-I", "-S", f"${{{ROOT}}}/runtime/dispatch.py", "launch", target.name, name]
    entry: Json = kept | {"command": "python3", "args": args}
    if key := target.mcp.variables:
        entry[key] = sorted({"PWD", "XDG_DATA_HOME", *_variables(server), *kept.get(key, ())})
    elif target.mcp.withholds_secrets and _variables(server):
        entry["env"] = {variable: f"${{{variable}:-}}" for variable in _variables(server)}
    return entry | ({"cwd": target.mcp.project_cwd} if target.mcp.project_cwd else {})


def _is_relative_to_plugin(bundle: Bundle, server: Json) -> bool:
    """Returns whether it names a file of the plugin by a relative path, as servers written for Codex do."""
    words = [str(word) for word in (server.get("command"), *server.get("args", ()))]
    paths = (posixpath.join(str(server.get("cwd", ".")), word) for word in words if "." in word or "/" in word)
    return ROOT not in _names(server) and any(posixpath.normpath(path) in bundle.authored for path in paths)


def _has_variable_host(server: Json) -> bool:
    return bool(re.match(r"([^/]*//)?[^/]*\$\{", str(server.get("url", ""))))


def _whole_variable(value: object) -> str:
    """Returns the name of the variable, if the value is nothing but one with no default."""
    match = PLACEHOLDER.fullmatch(str(value))
    return match[1] if match and not match[2] and match[1] not in (ROOT, DATA, PROJECT) else ""


def _names(server: Json) -> list[str]:
    used = {key: value for key, value in server.items() if key in _LAUNCHED_KEYS}
    return list(dict.fromkeys(match[1] for match in PLACEHOLDER.finditer(json.dumps(used))))


def _variables(server: Json) -> list[str]:
    return [name for name in _names(server) if name not in (ROOT, DATA, PROJECT)]


def _respelt(server: Json, root: str) -> Json:
    """Returns a copy in which every harness's name for the plugin's folder is `root`."""
    return _replaced(server, dict.fromkeys([ROOT, "PLUGIN_ROOT", "extensionPath"], root))


def _replaced(server: Json, texts: Mapping[str, str]) -> Json:
    def replace(value: object) -> object:
        return PLACEHOLDER.sub(lambda m: texts.get(m[1], m[0]), value) if isinstance(value, str) else value

    return dict(each_scalar(server, replace))
