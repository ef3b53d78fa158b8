"""Puts our hooks, together with the author's, in the file that a harness reads."""

import json
import math
import re
from collections.abc import Collection
from typing import Any, NamedTuple

from generator.bundle.model import Bundle
from generator.core.errors import InputError, MissingKey
from generator.core.marks import mark
from generator.core.values import Json, json_text, table_at
from generator.harnesses import authored, relays, shells, targets
from generator.harnesses.authored import Manifest
from generator.harnesses.parts import Part, Reach, joined
from generator.harnesses.targets import DEFAULT_HOOKS, Target
from generator.render.templates import Templates

Groups = dict[str, list[Json]]
_BESIDE_MANIFEST = "gen converts nothing beside a hand-written manifest"


class Inherited(NamedTuple):
    """The author's hooks, in a target's form."""

    groups: Groups
    relayed: list[Json]
    """Those that run through the relay, in the order of their numbers."""
    files: dict[str, str]
    parts: list[Part]


def file_at(path: str, inherited: Groups, ours: Groups) -> dict[str, str]:
    merged = {event: [*inherited.get(event, ()), *ours.get(event, ())] for event in inherited | ours}
    return {path: json_text({"description": mark(path), "hooks": merged})}


def inherited(bundle: Bundle, target: Target, templates: Templates) -> Inherited:
    """Returns the author's hooks that a generated file must repeat."""
    loaded_anyway = [DEFAULT_HOOKS] if target.plugin.default_hooks == "added" else []
    loaded_anyway += standard_table(bundle, target).sources("hooks")
    sources = [source for source in _sources(bundle, target) if source not in loaded_anyway]
    # A default file that only this harness reads is in its own form.
    is_native = any(path != DEFAULT_HOOKS for path in authored.first_file(bundle, target.hooks.files))
    return _converted(bundle, target, sources, None if is_native else templates)


def parts(bundle: Bundle, target: Target) -> list[Part]:
    """Returns what becomes of the author's hooks, as one part for each event."""
    if target.plugin.is_source:
        return [Part("hook", event, "native") for event in authored.hooks(bundle, _sources(bundle, target))]
    if authored.is_under_standard(bundle, target):
        own_file = (target.plugin.standard or {}).get("hooks", "")
        named = [*standard_table(bundle, target).sources("hooks"), *authored.first_file(bundle, [own_file])]
        read = named if named and target.hooks_file not in named else None
    elif manifest := authored.manifest_for(bundle, target):
        named = [one for one in manifest.sources("hooks") if one != target.hooks_file or one in bundle.authored]
        read = named or authored.first_file(bundle, target.hooks.files)
    else:
        read = None
    if read is None:
        return inherited(bundle, target, Templates()).parts
    as_written = {part.name: part for part in _converted(bundle, target, read).parts}
    unread = f"{target.title} takes the plugin's hooks from another place, which does not list it"
    events = dict.fromkeys([*authored.hooks(bundle, _sources(bundle, target)), *as_written])
    return [as_written.get(event, Part("hook", event, "absent", unread)) for event in events]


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
        return file_at(target.hooks_file, _converted(bundle, target, replaced).groups, ours)
    if not ours or authored.is_under_standard(bundle, target):
        return {}
    # Several harnesses fall back on hooks/hooks.json, so only the one that always loads it gets its hooks there.
    preferred = target.hooks.files[0]
    if (loads_default or (not named and preferred != DEFAULT_HOOKS)) and preferred not in bundle.authored:
        return file_at(preferred, _converted(bundle, target, default).groups, ours)
    _refuse_shared(bundle, manifest)
    if named and target.hooks.one_file:
        return _require_entries(bundle, target, manifest, named[0], ours)
    raise _missing_path(bundle, target, manifest, "top level")


def under_standard(bundle: Bundle, target: Target, ours: Groups, templates: Templates) -> dict[str, str]:
    """Returns the hooks file for the Agent Plugins standard, under which a harness passes over its own manifest."""
    places, table = target.plugin.standard or {}, standard_table(bundle, target)
    path, carried = places.get("hooks", target.hooks_file), inherited(bundle, target, templates)
    is_needed = ours or carried.groups
    if path in table.sources("hooks") or (is_needed and "hooks" in places and path not in bundle.authored):
        return file_at(path, carried.groups, ours) | carried.files
    if is_needed and "hooks" not in places and "hooks" not in table.values:
        raise MissingKey(["extensions", places["extension"], "hooks"], f"./{path}")
    if not ours or "hooks" in places:
        return _require_entries(bundle, target, table, path, ours)
    raise _missing_path(bundle, target, table, f'extensions["{places["extension"]}"]')


def has_bypass(bundle: Bundle, target: Target) -> bool:
    """Returns whether the harness's own installer takes the plugin's folder as it is, without our hooks."""
    if target.plugin.format != "extension" or not authored.manifest_for(bundle, target):
        return False
    if DEFAULT_HOOKS not in bundle.generated and DEFAULT_HOOKS not in bundle.authored:
        return True
    if target.hooks_file not in bundle.generated:  # gen has not run yet
        return True
    loaded, needed = (authored.hooks(bundle, [bundle.json(path)]) for path in (DEFAULT_HOOKS, target.hooks_file))
    return bool(missing(needed, loaded, target))


def missing(ours: Groups, written: Groups, target: Target) -> Groups:
    """Returns those of our groups that are not among the written ones."""
    absent = {e: [group for group in ours[e] if not shells.is_among(group, written.get(e, ()), target)] for e in ours}
    return {event: groups for event, groups in absent.items() if groups}


def lacks_powershell(bundle: Bundle, target: Target) -> bool:
    """Returns whether the harness loads a hook of ours, pasted in or generated earlier, that has no PowerShell form."""
    manifests = filter(None, [authored.manifest_for(bundle, target), standard_table(bundle, target)])
    sources: list[Any] = [target.hooks_file, *target.hooks.files, (target.plugin.standard or {}).get("hooks", "")]
    sources += [source for manifest in manifests for source in manifest.sources("hooks")]
    sources += [bundle.json(path) for path in bundle.generated if path in sources and path.endswith(".json")]
    groups = (group for each in authored.hooks(bundle, sources).values() for group in each)
    entries = (entry for group in groups for entry in authored.as_list(group.get("hooks")) if isinstance(entry, dict))
    is_ours = re.compile(f'/runtime/dispatch.py" (relay )?{re.escape(target.name)} ').search
    return any(is_ours(str(entry.get("command"))) and shells.posix_only(entry, target) == entry for entry in entries)


def is_default_file_free(bundle: Bundle, generated: Collection[str]) -> bool:
    """Returns whether hooks/hooks.json can hold an extension's hooks, because Claude Code will not load it."""
    source = targets.source()
    signs = {source.plugin.manifest, source.hooks_file, DEFAULT_HOOKS}
    return bundle.entry is None and signs.isdisjoint([bundle.manifest_path, *bundle.authored, *generated])


def standard_table(bundle: Bundle, target: Target) -> Manifest:
    """Returns the target's table in the root manifest's `extensions`. It is empty unless the standard is in force."""
    key = authored.standard(bundle) and (target.plugin.standard or {}).get("extension")
    return Manifest(authored.ROOT_MANIFEST, table_at(bundle.manifest, "extensions", key) if key else {})


def _require_entries(bundle: Bundle, target: Target, manifest: Manifest, source: Any, ours: Groups) -> dict[str, str]:
    """Returns no files. The only hooks that the harness reads are the author's, so they must include ours."""
    written = authored.hooks(bundle, [source] if ours else [])
    if wanted := {event: ours[event] for event in missing(ours, written, target)}:
        why = f"{target.title} reads no other hooks, and would not load those of the requirements"
        path = source if isinstance(source, str) else manifest.path
        place = '"hooks" in place of any entries that run dispatch.py'
        raise authored.missing_line(bundle, path, why, place, json.dumps(wanted)[1:-1])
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


def _sources(bundle: Bundle, target: Target) -> list[Any]:
    return [*authored.first_file(bundle, target.hooks.files), *authored.as_list(bundle.manifest.get("hooks"))]


def _converted(bundle: Bundle, target: Target, sources: list[Any], templates: Templates | None = None) -> Inherited:
    """Returns the author's hooks in the target's form. Without `templates`, none goes through the relay.

    They share a file with ours, and a harness drops a whole file, gates and all, for one entry that it dislikes.
    """
    result = Inherited({}, [], {}, [])
    for event, groups in authored.hooks(bundle, sources).items():
        outcomes = [part for group in groups for part in _add_group(bundle, target, event, group, result, templates)]
        reached = {part.reaches for part in outcomes}
        if outcomes:
            best: Reach = "converted" if "converted" in reached else "native" if "native" in reached else "absent"
            result.parts.append(Part("hook", event, best, joined(part.lossage for part in outcomes)))
    return result._replace(files=relays.table(bundle, target, result.relayed) if result.relayed else {})


def _add_group(
    bundle: Bundle, target: Target, event: str, group: Json, result: Inherited, templates: Templates | None
) -> list[Part]:
    """Adds one group of hooks to `result`, and returns what becomes of each."""
    plain = {key: value for key, value in group.items() if (key, value) != ("matcher", "")}
    if "hooks" not in group:
        if not target.hooks.ungrouped:
            return [Part("hook", event, "absent", "a hook outside a group with `hooks` is left out")]
        result.groups.setdefault(event, []).append(plain)
        return [Part("hook", event, "native")]
    mechanism, natives = relays.event_for(event, target), {one for e in target.events.values() for one in e.native}
    is_known = event in natives or event in target.hooks.events
    is_kept = is_known or target.plugin.format == "plugin"  # These pass over an event that they do not know.
    outcomes, kept = [], []
    # Entries that the author pasted in at our request are for another target.
    for entry in (one for one in authored.as_list(group["hooks"]) if "/runtime/dispatch.py" not in str(one)):
        if templates and mechanism and relays.can_relay(bundle, target, group, entry):
            relayed = relays.hook(event, group, entry)
            native = relays.native_group(len(result.relayed), relayed, entry, target, templates)
            result.groups.setdefault(mechanism.native[0], []).append(native)
            result.relayed.append(relayed)
            outcomes.append(Part("hook", event, "converted", joined(relays.losses(bundle, event, entry, target))))
            continue
        if is_usable := is_kept and _accepts(target, entry):
            kept.append(_fitted(entry, target))
        if not templates and target.plugin.format == "extension" and "CLAUDE_PLUGIN_ROOT" in str(entry):
            why = f"it needs CLAUDE_PLUGIN_ROOT, and {_BESIDE_MANIFEST}"
            outcomes.append(Part("hook", event, "absent", why))
        elif is_usable and is_known:
            is_foreign = mechanism and "ToolUse" in event and DEFAULT_HOOKS in bundle.authored
            loss = f"gets {target.title}'s own payload, and must answer in its form" if is_foreign else ""
            outcomes.append(Part("hook", event, "native", loss))
        elif is_known or (mechanism and templates):
            kind = entry.get("type", "command") if isinstance(entry, dict) else "malformed"
            outcomes.append(Part("hook", event, "absent", f"a {kind} hook that {target.title} cannot run is left out"))
        else:
            why = f", and {_BESIDE_MANIFEST}" if mechanism else ""
            outcomes.append(Part("hook", event, "absent", f"{target.title} has no {event} event{why}"))
    if kept:
        result.groups.setdefault(event, []).append(plain | {"hooks": kept})
    return outcomes


def _accepts(target: Target, entry: object) -> bool:
    return isinstance(entry, dict) and (not target.hooks.types or entry.get("type", "command") in target.hooks.types)


def _fitted(entry: Json, target: Target) -> Json:
    timeout = entry.get("timeout")
    if isinstance(timeout, int | float) and timeout < 1000:  # No one means a few milliseconds.
        entry = entry | {"timeout": math.ceil(timeout * target.hooks.units_per_second)}
    if target.plugin.format == "extension" and "CLAUDE_PLUGIN_ROOT" in str(entry.get("command")):
        entry = entry | {"env": {"CLAUDE_PLUGIN_ROOT": target.hooks.root}}
    return entry
