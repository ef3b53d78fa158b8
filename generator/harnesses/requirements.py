"""Reads the manifest's requirements, and checks them and the files that they name."""

import codecs
import os
import posixpath
import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from generator.bundle.model import Bundle
from generator.core import schema
from generator.core.errors import InputError, Message, shown, suggestion
from generator.core.values import Json
from generator.harnesses import skills

NAMESPACE = "dev.whippletree.v1"
MAY_FALL_BACK = (("blocking-gate", "turn-end"), ("lifecycle-signal", "session-start"))
_AT = ("extensions", NAMESPACE)
_PATH_KEYS = ("handler", "handlerWindows", "path")
_FIELDS = {
    "minTier": "min_tier",
    "hardRequired": "hard",
    "handlerWindows": "handler_windows",
    "loopGuardRequired": "needs_loop_guard",
    "fallbackSkill": "fallback_skill",
}


class Requirement(NamedTuple):
    """spec/requirements.schema.json describes every field. Paths are spelt as in `Bundle.authored`."""

    id: str
    kind: str
    min_tier: str = "T4"
    hard: bool = False
    event: str = ""
    handler: str = ""
    handler_windows: str = ""
    timeout: int = 60
    needs_loop_guard: bool = False
    fallback_skill: str = ""
    path: str = ""

    @property
    def is_gate(self) -> bool:
        return self.kind == "blocking-gate"


def parsed(entry: Json) -> Requirement:
    """Returns the requirement that a valid entry of the manifest describes."""
    values = entry | {key: posixpath.normpath(entry[key]) for key in _PATH_KEYS if key in entry}
    return Requirement(**{_FIELDS.get(key, key): value for key, value in values.items() if key != "description"})


def declared(manifest: Json) -> list[Json]:
    """Returns the requirements as written, without a look at their files."""
    return _read(manifest, Path("plugin.json"), None)


def checked(bundle: Bundle) -> list[Requirement]:
    """Returns the requirements. Every fault in them or in their files is raised at once."""
    return [parsed(entry) for entry in _read(bundle.manifest, bundle.folder / bundle.manifest_path, bundle)]


def _read(manifest: Json, file: Path, bundle: Bundle | None) -> list[Json]:
    extensions = manifest.get("extensions", {})
    if not isinstance(extensions, dict):
        raise InputError.at(file, "extensions: must be an object, {…}")
    # Passing over a misspelt or newer namespace would drop every gate in silence.
    if other := next((key for key in extensions if key != NAMESPACE and "whippletree" in key.lower()), None):
        raise InputError.at(file, f'{schema.key_path(["extensions", other])}: unknown format; use "{NAMESPACE}"')
    if NAMESPACE not in extensions:
        return []
    contract = extensions[NAMESPACE]
    errors = schema.problems(contract, "requirements", file, _AT)
    listed: Any = contract.get("requires") if isinstance(contract, dict) else None
    # What the schema has faulted is left out, so that the remaining checks can still run.
    usable = [
        {key: value for key, value in entry.items() if isinstance(value, str)} if isinstance(entry, dict) else {}
        for entry in (listed[:200] if isinstance(listed, list) else ())
    ]
    for index, entry in enumerate(usable):
        faults = list(_reference_faults(index, usable, contract.get("contractVersion")))
        faults += _file_faults(entry, bundle) if bundle else ()
        errors += [Message(file, f"{schema.key_path([*_AT, 'requires', index, key])}: {why}") for key, why in faults]
    if errors:
        raise InputError(*errors)
    return list(listed)


def _reference_faults(index: int, entries: list[Json], version: object) -> Iterator[tuple[str, str]]:
    entry = entries[index]
    if "id" in entry and any(entry["id"] == earlier.get("id") for earlier in entries[:index]):
        yield "id", f'"{entry["id"]}" is repeated; give each requirement a unique id'
    if "handlerWindows" in entry and str(version).startswith("1.0."):
        yield "handlerWindows", 'needs "contractVersion": "1.1.0"; raise the version'
    if "fallbackSkill" in entry:
        known = [other["id"] for other in entries if other.get("kind") == "skill" and "id" in other]
        if (entry.get("kind"), entry.get("event")) not in MAY_FALL_BACK:
            yield "fallbackSkill", "is legal only on a turn-end gate or a session-start signal; remove it"
        elif entry["fallbackSkill"] not in known:
            remedy = suggestion(entry["fallbackSkill"], known) if known else "add one"
            yield "fallbackSkill", f'"{entry["fallbackSkill"]}" is not the id of a skill requirement; {remedy}'


def _file_faults(entry: Json, bundle: Bundle) -> Iterator[tuple[str, str]]:
    for key in _PATH_KEYS:
        if not (written := entry.get(key)):
            continue
        path, skill = posixpath.normpath(written), key == "path" and entry.get("kind") == "skill"
        file = f"{path}/SKILL.md" if skill else path
        if re.search(r"^(/|\.\.(/|$)|[A-Za-z]:)|[\\\0-\x1f]", path):
            yield key, f'"{written}" is not a path inside the plugin; write it from there, with forward slashes'
        elif skill and posixpath.dirname(path) != "skills":
            yield key, f'"{written}" is not where harnesses look for a skill; use ./skills/DIR'
        elif os.path.realpath(bundle.folder / file) != str(bundle.folder.resolve() / file):
            yield key, f'"{written}" goes through a symbolic link, which installing may drop; use the file itself'
        elif file not in bundle.authored:
            yield key, f"{file} is not a file that ships; create it, correct the path, or stop git ignoring it"
        elif skill:
            yield from ((key, f"{file}: {fault.text}") for fault in skills.problems(bundle, file))
        elif key != "handlerWindows":
            yield from ((key, f"{file} {cause}") for cause in _start_faults(bundle, file))


def _start_faults(bundle: Bundle, path: str) -> Iterator[str]:
    """Yields each reason why the system would refuse to start the file, which would make a hard gate block for ever."""
    if not bundle.authored[path].executable:
        # With core.fileMode=false, git takes no notice of chmod.
        word = shlex.quote(shown(bundle.folder / path))
        yield f"is not executable; run chmod +x {word} && git add --chmod=+x {word}"
    try:
        first_line = bundle.read(path).partition(b"\n")[0]
    except InputError:  # A compiled program may be larger than the limit on what we read.
        return
    if first_line.startswith(codecs.BOM_UTF8 + b"#!"):
        yield "has a byte order mark before its #! line, so it cannot start; save it as UTF-8 without one"
    if first_line.removeprefix(codecs.BOM_UTF8).startswith(b"#!") and b"\r" in first_line:
        yield "has CRLF at the end of its #! line, so it cannot start; save it with LF line endings"
