"""Registers MCP servers, ours and the author's, in each harness's own words."""

import json
import re
from collections.abc import Iterator, Sequence

from generator.core.values import Json
from generator.harnesses.authored import ROOTS
from generator.harnesses.targets import Target

ENTRY = "runtime/serve.py"
PLAIN = {"command": "python3", "args": ["-I", "-S", f"{ROOTS[0]}/{ENTRY}"]}


def ours(target: Target, variables: Sequence[str]) -> Json:
    server = translated(PLAIN, target)
    if target.mcp.variables:
        server[target.mcp.variables] = sorted({"PWD", "VIRTUAL_ENV", *variables})
    return {**server, **target.mcp.options}


def is_ours(server: Json) -> bool:
    return any(str(word).endswith(ENTRY) for word in server.get("args", ()))


def translated(server: Json, target: Target) -> Json:
    """The server with the plugin's folder spelt as the target spells it."""
    server, found = _rooted(server, target.mcp.root)
    if found and target.mcp.root == ".":
        server.setdefault("cwd", ".")
    if target.plugin.format != "shim":
        return server
    if "url" in server:
        return {"type": "remote", "url": server["url"], "headers": server.get("headers", {})}
    command = [server.get("command", ""), *server.get("args", ())]
    return {"type": "local", "command": command, "environment": server.get("env", {})}


def standard(server: Json) -> Json:
    """A stdio server as the Agent Plugins standard writes it."""
    kept, _ = _rooted(
        {key: server[key] for key in ("command", "args", "env", "cwd") if key in server}, "${PLUGIN_ROOT}"
    )
    return {"type": "stdio", **kept, "command": str(kept["command"]).replace("${PLUGIN_ROOT}", ".")}


def _rooted(server: Json, root: str) -> tuple[Json, int]:
    text, count = re.subn("|".join(map(re.escape, ROOTS)), lambda _: root, json.dumps(server))
    return json.loads(text), count


def name_problems(plugin: str, server: str, tools: Sequence[Json], target: Target) -> Iterator[str]:
    """The tools that the target would drop, or cut to another name."""
    limit = target.mcp.tool_name_limit
    for tool in tools:
        full = target.mcp.full_name(plugin, server, tool["name"])
        if limit and len(full) > limit:
            yield (
                f'tool "{tool["name"]}": {target.name} would call it {full}, which is {len(full)} characters, and '
                f"drops or cuts a name over {limit}; shorten the verb or the plugin's name, or give the verb "
                "tool = false"
            )
