"""The authored manifest, and the record in it of what its version stands for."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from generator.core.values import Json, table_at

CLAUDE = ".claude-plugin/plugin.json"
PATHS = r"(\.[\w-]*plugin/|\.github/plugin/)?plugin\.json|[a-z]+-extension\.json"
"""Where harnesses keep their manifests, those that are not our targets too."""
PREFERRED = ("plugin.json", CLAUDE, ".codex-plugin/plugin.json", ".plugin/plugin.json")
FIRST_VERSION = "0.1.0"


class Record(NamedTuple):
    version: str
    """As the file states it."""
    digest: str | None = None
    recorded: str | None = None
    """The version that the digest was recorded with. It differs from `version` after an edit by hand."""
    structure: str | None = None
    raised: str | None = None
    """The last version that was set by hand."""
    based: bool = False
    """Whether the version came from a base ref, and so stands for a whole branch."""
    entry: str | None = None
    """The hash of the marketplace entry, with which a folder's digest can be checked away from its project."""
    parts: str | None = None
    """A summary of the plugin's parts. There is none where it has no parts."""
    modes: str | None = None
    """The files whose execute bit their content does not suggest, so that a disk without such bits gives the digest."""

    @property
    def by_hand(self) -> bool:
        """Whether a person or a release tool has set the version since the record was made."""
        return self.recorded not in (None, self.version)


def record(manifest: Json) -> Record:
    kept = table_at(manifest, *record_place(manifest))
    words = (word.replace("_", ".").partition("=") for word in str(kept.get("pluginGen", "")).split())
    fields = {key: value for key, _, value in words}
    return Record(
        str(manifest.get("version", FIRST_VERSION)),
        str(kept.get("digest") or "") or None,
        fields.get("version"),
        fields.get("structure"),
        fields.get("raised"),
        "based" in fields,
        fields.get("entry"),
        fields.get("parts"),
        fields.get("modes"),
    )


def in_order(paths: Iterable[str]) -> list[str]:
    """The manifests among a plugin's paths. The first that gen did not write is the authored manifest."""
    manifests = filter(re.compile(PATHS).fullmatch, paths)
    return sorted(manifests, key=lambda path: ((*PREFERRED, path).index(path), not path.startswith("."), path))


def folder_of(path: str) -> str:
    """The folder of the plugin whose manifest this is."""
    return re.sub(f"(?:^|/)(?:{PATHS})$", "", path) or "."


def stored(data: bytes | None) -> Json:
    """Some commit's copy of a manifest, which may be missing or broken."""
    try:
        manifest = json.loads(data or b"")
    except (ValueError, RecursionError):
        return {}
    return manifest if isinstance(manifest, dict) else {}


def standard(manifest: Json) -> str | None:
    """The address of the Agent Plugins schema that it follows."""
    address = str(manifest.get("$schema"))
    return address if address.startswith("https://agent-plugins.org/schemas/") else None


def record_place(manifest: Json) -> Sequence[str]:
    # The Agent Plugins standard has no `metadata`.
    return ("extensions", "dev.plugin-gen") if standard(manifest) else ("metadata",)


def record_values(new: Record) -> dict[str, str]:
    """The keys that store a record at `record_place`."""
    fields = {"version": new.recorded, "structure": new.structure, "entry": new.entry, "raised": new.raised}
    fields |= {"parts": new.parts, "modes": new.modes}
    # Without its dots, the recorded version survives a search and replace of the real one.
    words = [f"{key}={value.replace('.', '_')}" for key, value in fields.items() if value]
    return {"digest": new.digest or "", "pluginGen": " ".join([*words, "based"] if new.based else words)}


def values(manifest: Json) -> Json:
    """What the author wrote, in one order of keys, without the version and the record."""
    found: Json = json.loads(json.dumps(manifest, sort_keys=True))
    found.pop("version", None)
    _drop_record(found, record_place(manifest))
    return found


def _drop_record(owner: Json, place: Sequence[str]) -> None:
    if not place:
        owner.pop("digest", None)
        owner.pop("pluginGen", None)
    elif isinstance(inner := owner.get(place[0]), dict):
        _drop_record(inner, place[1:])
        if not inner:
            del owner[place[0]]
