"""Finds the plugin that a project already has, and the MCP servers that it starts."""

import posixpath
import re
from collections.abc import Iterator
from pathlib import Path

from generator.bundle import manifest, marketplaces
from generator.cli.discovery.model import strings
from generator.config import Execution, McpSource
from generator.core.values import Json, table_at
from generator.system.files import current


def folder(root: Path) -> str | None:
    """Returns the plugin's folder, from the project's root."""
    listed = manifest.stored(current(root / marketplaces.CLAUDE)).get("plugins")
    named = strings([table_at(entry).get("source") for entry in listed] if isinstance(listed, list) else None)
    for candidate in ("plugin", "agent-plugin", ".", *named):
        files = (root / candidate / place for place in manifest.PREFERRED)
        if any(file.is_file() and "name" in manifest.stored(current(file)) for file in files):
            return posixpath.normpath(candidate)
    nearby = (path for pattern in ("*/", "plugins/*/") for path in sorted(root.glob(pattern)))
    return next((path.relative_to(root).as_posix() for path in nearby if (path / manifest.CLAUDE).is_file()), None)


def servers(root: Path, plugin: str) -> Iterator[McpSource]:
    """Yields a source for each of the plugin's servers but the one that gen writes."""
    declared: Json = {}
    for place in (".mcp.json", "mcp.json", *manifest.PREFERRED):
        document = manifest.stored(current(root / plugin / place))
        if isinstance(document.get("mcpServers"), str):
            document, place = manifest.stored(current(root / plugin / document["mcpServers"])), ".mcp.json"
        declared |= table_at(document.get("mcpServers", document if place == ".mcp.json" else None))

    def from_root(word: object) -> str:
        return re.sub(r"\$\{\w*PLUGIN_ROOT\}", plugin, str(word))

    for name, server in declared.items():
        if "command" in table_at(server) and "runtime/serve.py" not in str(server):
            command = [from_root(word) for word in (server["command"], *strings(server.get("args")))]
            env = {variable: from_root(value) for variable, value in table_at(server, "env").items()}
            yield McpSource(name, Execution(env=env), command)
        elif "url" in table_at(server):
            yield McpSource(name, url=server["url"])
