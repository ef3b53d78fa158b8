"""Puts our hooks, together with the author's, in the file that a harness reads."""

import json
import math
from typing import Any

from generator.bundle.model import Bundle
from generator.core.errors import InputError, Message, MissingKey
from generator.core.marks import mark
from generator.core.values import Json, json_text, table_at
from generator.harnesses import authored, targets
from generator.harnesses.authored import Manifest
from generator.harnesses.targets import DEFAULT_HOOKS, Target

Groups = dict[str, list[Json]]


def file_at(path: str, inherited: Groups, ours: Groups) -> dict[str, str]:
    merged = {event: [*inherited.get(event, ()), *ours.get(event, ())] for event in inherited | ours}
    return {path: json_text({"description": mark(path), "hooks": merged})}


def inherited(bundle: Bundle, target: Target) -> tuple[Groups, list[Message]]:
    """Returns the author's hooks that a generated file must repeat, and a notice of any that the target cannot run."""
    sources = [*authored.first_file(bundle, target.hooks.files), *authored.as_list(bundle.manifest.get("hooks"))]
    loaded_anyway = [DEFAULT_HOOKS] if target.plugin.default_hooks == "added" else []
    loaded_anyway += standard_table(bundle, target).sources("hooks")
    groups, lost = _converted(bundle, target, [source for source in sources if source not in loaded_anyway])
    notice = f"{target.name} cannot run some hand-written hooks, for {', '.join(lost)}"
    return groups, [Message(None, f"{notice}; declare them as requirements to run them there")] if lost else []


def beside_manifest(bundle: Bundle, target: Target, manifest: Manifest, ours: Groups) -> dict[str, str]:
    """Returns a hooks file that the author's manifest loads as it stands. Failing that, the error asks for a line."""
    named, default = manifest.sources("hooks"), authored.first_file(bundle, target.hooks.files)
    loads_default = target.plugin.default_hooks == "added"
    if manifest.path == authored.ENTRY:
        # Hooks that are inline in an entry replace the default file, and a path there is not followed.
        if sources := named if isinstance(manifest.values.get("hooks"), dict) else default:
            return _require_entries(bundle, target, manifest, sources[0], ours)
    elif target.hooks_file in named and target.hooks_file not in bundle.authored:
        replaced = [] if loads_default or len(named) > 1 else default
        return file_at(target.hooks_file, _converted(bundle, target, replaced)[0], ours)
    if not ours or (target.plugin.standard and authored.standard(bundle)):
        return {}
    # Several harnesses fall back on hooks/hooks.json, so only the one that always loads it gets its hooks there.
    preferred = target.hooks.files[0]
    if (loads_default or (not named and preferred != DEFAULT_HOOKS)) and preferred not in bundle.authored:
        return file_at(preferred, _converted(bundle, target, default)[0], ours)
    _refuse_shared(bundle, manifest)
    if named and target.hooks.one_file:
        return _require_entries(bundle, target, manifest, named[0], ours)
    raise _missing_path(bundle, target, manifest, "top level")


def under_standard(bundle: Bundle, target: Target, ours: Groups) -> dict[str, str]:
    """Returns the hooks file for the Agent Plugins standard, under which a harness passes over its own manifest."""
    places, table = target.plugin.standard or {}, standard_table(bundle, target)
    path = places.get("hooks", target.hooks_file)
    if path in table.sources("hooks") or (ours and "hooks" in places and path not in bundle.authored):
        return file_at(path, inherited(bundle, target)[0], ours)
    if not ours or "hooks" in places:
        return _require_entries(bundle, target, table, path, ours)
    if "hooks" in table.values:
        raise _missing_path(bundle, target, table, f'extensions["{places["extension"]}"]')
    raise MissingKey(["extensions", places["extension"], "hooks"], f"./{path}")


def standard_table(bundle: Bundle, target: Target) -> Manifest:
    """Returns the target's table in the root manifest's `extensions`. It is empty unless the standard is in force."""
    key = authored.standard(bundle) and (target.plugin.standard or {}).get("extension")
    return Manifest(authored.ROOT_MANIFEST, table_at(bundle.manifest, "extensions", key) if key else {})


def _require_entries(bundle: Bundle, target: Target, manifest: Manifest, source: Any, ours: Groups) -> dict[str, str]:
    """Returns no files. The only hooks that the harness reads are the author's, so they must include ours."""
    written = authored.hooks(bundle, [source] if ours else [])
    if missing := {event: each for event, each in ours.items() if any(g not in written.get(event, ()) for g in each)}:
        why = f"{target.title} reads no other hooks, and would not load those of the requirements"
        path = source if isinstance(source, str) else manifest.path
        place = '"hooks" in place of any entries that run dispatch.py'
        raise authored.missing_line(bundle, path, why, place, json.dumps(missing)[1:-1])
    return {}


def _missing_path(bundle: Bundle, target: Target, manifest: Manifest, place: str) -> InputError:
    named, file = manifest.values.get("hooks"), f"./{target.hooks_file}"
    value = [*(named if isinstance(named, list) else [named]), file] if named else file
    why = f"{target.title} would not load the requirements' hooks"
    place += ' in place of "hooks"' if named else ""
    return authored.missing_line(bundle, manifest.path, why, place, f'"hooks": {json.dumps(value)}')


def _refuse_shared(bundle: Bundle, manifest: Manifest) -> None:
    """A line in a manifest that two harnesses share through a link would give one of them the other's hooks."""
    file = bundle.folder / manifest.path
    for other in {target.plugin.manifest for target in targets.built_in()} - {manifest.path}:
        if (bundle.folder / other).resolve() == file.resolve():
            fault = f"is also {other}, through a link, but each harness needs its own hooks; make the link a copy"
            raise InputError.at(file, fault)


def _converted(bundle: Bundle, target: Target, sources: list[Any]) -> tuple[Groups, list[str]]:
    """Returns the author's hooks in the target's form, and the events at which some had to be left out.

    They share a file with ours, and a harness drops a whole file, gates and all, for one entry that it dislikes.
    """
    natives = {native for event in target.events.values() for native in event.native}
    kept: Groups = {}
    lost = set()
    for event, groups in authored.hooks(bundle, sources).items():
        is_known = target.plugin.format == "plugin" or event in natives
        for group in groups:
            # Entries that the author pasted in at our request are for another target.
            entries = [one for one in authored.as_list(group.get("hooks")) if "/runtime/dispatch.py" not in str(one)]
            usable = [_fitted(entry, target) for entry in entries if is_known and _accepts(target, entry)]
            plain = {key: value for key, value in group.items() if (key, value) != ("matcher", "")}
            if usable:
                kept.setdefault(event, []).append(plain | {"hooks": usable})
            if "hooks" not in group and target.hooks.ungrouped:
                kept.setdefault(event, []).append(plain)
            elif "hooks" not in group or len(usable) < len(entries):
                lost.add(event)
    return kept, sorted(lost)


def _accepts(target: Target, entry: object) -> bool:
    return isinstance(entry, dict) and (not target.hooks.types or entry.get("type", "command") in target.hooks.types)


def _fitted(entry: Json, target: Target) -> Json:
    timeout = entry.get("timeout")
    if isinstance(timeout, int | float) and timeout < 1000:  # No one means a few milliseconds.
        entry = entry | {"timeout": math.ceil(timeout * target.hooks.units_per_second)}
    if target.plugin.format == "extension" and "CLAUDE_PLUGIN_ROOT" in str(entry.get("command")):
        entry = entry | {"env": {"CLAUDE_PLUGIN_ROOT": target.hooks.root}}
    return entry
