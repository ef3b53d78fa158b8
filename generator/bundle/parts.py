"""A plugin's parts: the skills, commands, agents, hooks, servers and the like that its users know by name.

They are structure. A new one is additive, one that is removed or renamed is breaking, and an edit inside one is text.
"""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from generator.bundle import manifest
from generator.bundle.model import Bundle
from generator.core.values import Json, sha256, table_at

# Each kind that is a file: the manifest's key for further places, the usual folder, and the files that count there.
_FILES = {
    "skill": ("skills", "skills", r"((?:[^/]+/){0,2})SKILL\.md"),
    "command": ("commands", "commands", r"(.*)\.(?:md|toml)"),
    "agent": ("agents", "agents", r"(.*?)(?:\.agent)?\.md"),
    "output style": ("outputStyles", "output-styles", r"(.*)\.md"),
    "workflow": ("workflows", "workflows", r"([^/]*)\.\w+"),
}
# Each kind that is a key in a JSON object: the manifest's key, and the usual files.
_TABLES = {
    "hook": ("hooks", ["hooks/hooks.json", "hooks.json"]),
    "server": ("mcpServers", [".mcp.json", "mcp.json"]),
    "language server": ("lspServers", [".lsp.json", "lsp.json"]),
    "app": ("apps", [".app.json"]),
    "setting": ("userConfig", []),
}
KEYS = [key for key, *_ in (*_FILES.values(), *_TABLES.values())]
"""The keys under which a manifest or a marketplace entry lists parts."""
_DIGITS = 4


class Part(NamedTuple):
    kind: str
    name: str


def of(bundle: Bundle) -> set[Part]:
    """Those that the author wrote. What gen writes is in the contract."""
    parts: set[Part] = set()
    for kind, (key, folder, _) in _FILES.items():
        for place in [folder, *(item for item in _listed(bundle, key) if isinstance(item, str))]:
            parts |= {Part(kind, name) for name in _files_in(bundle, kind, posixpath.normpath(place))}
        parts |= {Part(kind, name) for item in _listed(bundle, key) for name in table_at(item)}
    if "SKILL.md" in bundle.authored:
        parts.add(Part("skill", _both_names(bundle, "SKILL.md", bundle.name)))
    for kind, (key, files) in _TABLES.items():
        listed = _listed(bundle, key)
        paths = dict.fromkeys(posixpath.normpath(item) for item in (*files, *listed) if isinstance(item, str))
        documents = [manifest.stored(bundle.read(path)) for path in paths if path in bundle.authored]
        # The key that wraps a file's table is optional.
        tables = [table_at(one, key) if key in one else one for one in (*documents, *map(table_at, listed))]
        names = _hooks(tables) if kind == "hook" else (name for t in tables for name in t if isinstance(t[name], dict))
        parts |= {Part(kind, name) for name in names}
    return parts


def summary(parts: set[Part]) -> str:
    """A few digits for each part. The record keeps them, so that a bump needs no history to tell what was removed."""
    return "".join(sorted(sha256("\0".join(part).encode(errors="replace"))[-_DIGITS:] for part in parts))


def any_removed(old_summary: str, new_summary: str) -> bool:
    old, new = (Counter(re.findall(f"\\w{{{_DIGITS}}}", text)) for text in (old_summary, new_summary))
    return bool(old - new)


def _listed(bundle: Bundle, key: str) -> list[Any]:
    """A key holds a path, an object, or a list of them."""
    values = [holder[key] for holder in (bundle.manifest, bundle.entry or {}) if key in holder]
    items = [item for value in values for item in (value if isinstance(value, list) else [value])]
    return [item for number, item in enumerate(items) if item not in items[:number]]


def _files_in(bundle: Bundle, kind: str, place: str) -> Iterator[str]:
    """The names of the parts in a folder, or the name of the one that `place` is."""
    prefix, pattern = f"{place}/".removeprefix("./"), _FILES[kind][2]
    for path in (path for path in bundle.authored if path.startswith(prefix) or path == place):
        match = re.fullmatch(pattern, posixpath.basename(path) if path == place else path.removeprefix(prefix))
        if match and not path.endswith("SKILL.md"):
            name = match[1].replace("/", ":")
            yield _both_names(bundle, path, name) if kind == "agent" else name
        # A SKILL.md inside another skill is only one of its files.
        elif match and "/" in path and f"{posixpath.dirname(posixpath.dirname(path))}/SKILL.md" not in bundle.authored:
            yield _both_names(bundle, path, posixpath.basename(posixpath.dirname(path)))


def _both_names(bundle: Bundle, path: str, place: str) -> str:
    """Some harnesses know a skill or an agent by its place, some by its front matter. A change to either renames it."""
    front = bundle.read(path)[:8000].decode("utf-8-sig", "replace").partition("\n---")[0]
    stated = re.search(r"""(?m)^name:[ \t]*["']?([^"'#\r\n]*[^"'#\s])""", front) if front.startswith("---") else None
    return f"{place} ({stated[1]})" if stated and stated[1] != place else place


def _hooks(tables: list[Json]) -> Iterator[str]:
    """A hook has no name, so it is known by its event and its number there. Editing its command renames nothing."""
    counts = Counter[str]()
    for event, groups in (item for table in tables for item in table.items() if isinstance(item[1], list)):
        for handlers in (table_at(group).get("hooks") for group in groups):
            counts[event] += len(handlers) if isinstance(handlers, list) else 1
    return (event if n == 1 else f"{event} {n}" for event, count in counts.items() for n in range(1, count + 1))
