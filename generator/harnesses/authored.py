"""Reads the manifests, hooks and servers that a plugin's author wrote by hand, which must keep working."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from generator.bundle import manifest
from generator.bundle.model import Bundle
from generator.core.errors import InputError, Message
from generator.core.values import Json
from generator.harnesses.targets import Target

ROOT_MANIFEST = "plugin.json"
ENTRY = ""
"""The path of a marketplace entry that stands in for a manifest. Messages then name the plugin's folder."""


class Manifest(NamedTuple):
    path: str
    values: Json

    def sources(self, key: str) -> list[Any]:
        return as_list(self.values.get(key))


def manifest_for(bundle: Bundle, target: Target) -> Manifest | None:
    """Returns the hand-written manifest that the target reads, or None if gen has to write one."""
    for path in target.plugin.read_order or [target.plugin.manifest]:
        if path and (values := _document(bundle, path)) is not None:
            # All targets share the root manifest, so it has no room for one target's hooks and servers.
            return None if path == ROOT_MANIFEST else Manifest(path, values)
    if target.plugin.reads_entry and (bundle.entry is not None or not bundle.manifest_path):
        return Manifest(ENTRY, bundle.entry or bundle.manifest)
    return None


def standard(bundle: Bundle) -> str | None:
    """Returns the address of the Agent Plugins schema that the root manifest follows, if it does."""
    return manifest.standard(_document(bundle, ROOT_MANIFEST) or {})


def is_under_standard(bundle: Bundle, target: Target) -> bool:
    """Returns whether the target goes by the Agent Plugins standard for this plugin, and not by its own manifest."""
    return bool(target.plugin.standard and standard(bundle))


def manifest_faults(bundle: Bundle) -> Iterator[Message]:
    """Yields what would keep a harness from loading the plugin or its skills."""
    file = bundle.folder / bundle.manifest_path
    for path in as_list(bundle.manifest.get("skills")):
        if isinstance(path, str) and path in bundle.authored:
            folder = posixpath.dirname(path) or "."
            yield Message(file, f'skills: "./{path}" is a file, so no skill is loaded; name its folder, "./{folder}"')
    if standard(bundle) and not re.fullmatch(r"(?!.*(--|\.\.))[a-z0-9]([a-z0-9.-]*[a-z0-9])?", bundle.name):
        rule = "lower-case letters and digits, with single hyphens or dots between them"
        yield Message(file, f'name: the Agent Plugins standard forbids "{bundle.name}"; use {rule}')


def first_file(bundle: Bundle, paths: Sequence[str]) -> list[str]:
    """Returns a list with the first of these files that the author wrote, since a harness reads only that one."""
    return [path for path in paths if path in bundle.authored][:1]


def as_list(value: object) -> list[Any]:
    """Returns the sources under a manifest's key, which holds a path, an object, or a list of them."""
    values = value if isinstance(value, list) else [] if value is None else [value]
    return [posixpath.normpath(item) if isinstance(item, str) else item for item in values]


def hooks(bundle: Bundle, sources: list[Any]) -> dict[str, list[Json]]:
    """Returns the groups of hooks for each event in `sources`, which are paths and inline objects."""
    events: dict[str, list[Json]] = {}
    for path, event, groups in _items(bundle, sources, "hooks"):
        if not isinstance(groups, list) or not all(isinstance(group, dict) for group in groups):
            raise InputError.at(bundle.folder / path, f"hooks.{event}: must be a list of objects; correct it")
        events.setdefault(event, []).extend(groups)
    return events


def servers(bundle: Bundle, sources: list[Any], key: str = "mcpServers") -> dict[str, Json]:
    """Returns the servers in `sources` by name. A later one replaces an earlier one."""
    by_name = {}
    for path, name, server in _items(bundle, sources, key):
        if not isinstance(server, dict) or not isinstance(server.get("args", []), list):
            fault = f"{key}.{name}: must be an object, with a list for args; correct it"
            raise InputError.at(bundle.folder / path, fault)
        by_name[name] = server
    return by_name


def missing_line(bundle: Bundle, path: str, why: str, place: str, line: str) -> InputError:
    """Returns the error that asks the author for a line, because gen edits no more of a file than its version."""
    owner = "its marketplace entry's" if path == ENTRY else "its"
    return InputError.at(bundle.folder / path, f"{why}; add this to {owner} {place}, then run again:\n  {line}")


def _document(bundle: Bundle, path: str) -> Json | None:
    if path == bundle.manifest_path:
        return bundle.manifest
    return bundle.json(path) if path in bundle.authored else None


def _items(bundle: Bundle, sources: list[Any], key: str) -> Iterator[tuple[str, str, Any]]:
    """Yields the file, name and value of each item. A path that is not a hand-written JSON file is passed over."""
    for index, source in enumerate(sources):
        is_path = isinstance(source, str)
        if source in sources[:index] or (is_path and not (source in bundle.authored and source.endswith(".json"))):
            continue
        path, table = (source, bundle.json(source)) if is_path else (bundle.manifest_path, source)
        if isinstance(table, dict):  # The wrapping key is optional.
            table = table.get(key, {k: v for k, v in table.items() if k not in ("$schema", "description", "version")})
        if not isinstance(table, dict):
            raise InputError.at(bundle.folder / path, f"{key}: must be an object, or a path to a file of one; fix it")
        yield from ((path, name, value) for name, value in table.items())
