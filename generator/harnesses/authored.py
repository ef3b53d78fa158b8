"""Reads the hooks and servers that a plugin's author wired by hand, which must keep working."""

import posixpath
from typing import Any

from generator.bundle import manifest
from generator.bundle.model import Bundle
from generator.core.errors import InputError, shown
from generator.core.values import Json

DEFAULT_HOOKS = "hooks/hooks.json"
DEFAULT_SERVERS = ".mcp.json"
STANDARD_SERVERS = "mcp.json"
EXTENSION = "gemini-extension.json"
ROOTS = ("${CLAUDE_PLUGIN_ROOT}", "${PLUGIN_ROOT}", "${extensionPath}")


def document(bundle: Bundle, path: str) -> Json | None:
    """A JSON file of the author's, or None if there is none."""
    if path == bundle.manifest_path:
        return bundle.manifest
    return bundle.json(path) if path in bundle.authored else None


def standard(bundle: Bundle) -> str | None:
    """The address of the Agent Plugins schema that the root manifest follows."""
    return manifest.standard(document(bundle, "plugin.json") or {})


def listed(value: object) -> list[Any]:
    """A manifest's component key holds a path, an object, or a list of them."""
    values = value if isinstance(value, list) else [] if value is None else [value]
    return [posixpath.normpath(item) if isinstance(item, str) else item for item in values]


def hooks(bundle: Bundle, sources: list[Any]) -> dict[str, list[Json]]:
    """The groups of each event in `sources`, which are paths and inline objects."""
    found: dict[str, list[Json]] = {}
    for where, table in _tables(bundle, sources, "hooks"):
        for event, groups in table.items():
            if not isinstance(groups, list) or not all(isinstance(group, dict) for group in groups):
                raise InputError(f"{where}: hooks.{event}: must be a list of objects; correct it")
            found.setdefault(event, []).extend(groups)
    return found


def servers(bundle: Bundle, sources: list[Any]) -> dict[str, Json]:
    found: dict[str, Json] = {}
    for where, table in _tables(bundle, sources, "mcpServers"):
        for name, server in table.items():
            if not isinstance(server, dict) or not isinstance(server.get("args", []), list):
                raise InputError(f"{where}: mcpServers.{name}: must be an object, with a list for args; correct it")
            found[name] = server
    return found


def packed_servers(bundle: Bundle) -> list[str]:
    """Servers that come as an archive, which only Claude Code opens."""
    named = bundle.manifest.get("mcpServers")
    return [
        str(item) for item in (named if isinstance(named, list) else [named]) if str(item).endswith((".mcpb", ".dxt"))
    ]


def to_add(bundle: Bundle, path: str, why: str, line: str, place: str = "to it") -> InputError:
    """We never edit more than the version of an authored file."""
    return InputError.at(bundle.folder / path, f"{why}; add this {place}, then run again:\n  {line}")


def _tables(bundle: Bundle, sources: list[Any], key: str) -> list[tuple[str, Json]]:
    found = []
    for index, source in enumerate(sources):
        if source in sources[:index] or (isinstance(source, str) and not _is_json_file(bundle, source)):
            continue
        where = shown(bundle.folder / (source if isinstance(source, str) else bundle.manifest_path))
        table = document(bundle, source) if isinstance(source, str) else source
        if isinstance(table, dict):  # the wrapping key is optional
            table = table.get(key, {k: v for k, v in table.items() if k not in ("$schema", "description", "version")})
        if not isinstance(table, dict):
            raise InputError(f"{where}: {key}: must be an object, or a path to a file of one; correct it")
        found.append((where, table))
    return found


def _is_json_file(bundle: Bundle, path: str) -> bool:
    return path in bundle.authored and path.endswith(".json")
