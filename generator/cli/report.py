"""Words a plan, for gen and for check."""

import os
import shlex
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from generator.contract.model import Change
from generator.core.documents import relative
from generator.core.errors import Message, shown
from generator.core.values import Json
from generator.pipeline.plan import Plan, PluginPlan
from generator.system.files import Edit
from generator.versioning import version

MAX_FILES = 20
MAX_REASONS = 5
MAX_NOTICES = 12
MAX_DIFFS = 5
MAX_DIFF_LINES = 12
STYLES = {"breaking": "red", "additive": "green", "text": "dim", "+": "green", "-": "red"}

Line = tuple[str, str]
"""A text and its style."""


def described(change: Change) -> str:
    return f"{change.kind} {change.name}: {change.detail}"


def notices(plan: Plan) -> list[Message]:
    """Those about the project come first, then those of the plugins that move."""
    plugins = sorted(plan.plugins, key=lambda plugin: not plugin.stale)
    return list(dict.fromkeys([*plan.notices, *(notice for plugin in plugins for notice in plugin.notices)]))


def some_notices(plan: Plan) -> list[Message]:
    """A large marketplace may have a hundred, which would bury what has moved."""
    every = notices(plan)
    more = [Message(None, f"… and {len(every) - MAX_NOTICES} more; `plugin-check --json` lists all")]
    return every[:MAX_NOTICES] + more if len(every) > MAX_NOTICES else every


def title(plugin: PluginPlan, plan: Plan) -> str:
    """The plugin's name, with its folder if another has that name too."""
    return plugin.name + (f" ({plugin.content.scan.location.folder})" if plugin.name in plan.repeated_names else "")


def as_json(plan: Plan) -> Json:
    if not plan.run.project.marketplace and plan.plugins:
        return plugin_json(plan, plan.plugins[0])
    plugins = [plugin_json(plan, plugin) for plugin in plan.plugins if plugin.stale or plugin.faults]
    return {"fresh": not plugins, "plugins": plugins, "notices": list(map(str, notices(plan)))}


def plugin_json(plan: Plan, plugin: PluginPlan) -> Json:
    root = plan.run.project.root
    return {
        "plugin": plugin.name,
        "folder": relative(plugin.content.scan.bundle.folder, root),
        "fresh": not (plugin.stale or plugin.faults),
        "version": plugin.decision.record.version,
        "previousVersion": plugin.previous,
        "digest": plugin.decision.record.digest,
        "files": [{"path": relative(file, root), "state": state} for file, state in _files(plan, plugin)],
        "changes": [change._asdict() for change in plugin.changes],
        "faults": list(map(str, plugin.faults)),
        "notices": list(map(str, plugin.notices)),
    }


def fresh(plan: Plan) -> Line:
    if len(plan.plugins) != 1:
        return f"{len(plan.plugins)} plugins are up to date", "green"
    return f"{plan.plugins[0].name} {plan.plugins[0].decision.record.version} is up to date", "green"


def generated(plan: Plan) -> Iterator[Line]:
    for plugin in (plugin for plugin in plan.plugins if plugin.stale):
        yield from _move(plugin, plan)
        done = [
            f"  {'removed' if state == 'obsolete' else 'wrote'} {shown(file)}" for file, state in _files(plan, plugin)
        ]
        yield from ((line, "dim") for line in _some(done, MAX_FILES))


def stale(plan: Plan, base: str | None) -> Iterator[Line]:
    for plugin in (plugin for plugin in plan.plugins if plugin.stale):
        yield f"{title(plugin, plan)} is stale:", "bold red"
        listed = [f"  {state} {shown(file)}" for file, state in _files(plan, plugin)]
        yield from ((line, "") for line in _some(listed, MAX_FILES))
        yield from _move(plugin, plan)
    changed = [edit for edit in plan.edits(plan.run.tree.get) if edit.before and edit.after]
    changed.sort(key=lambda edit: not edit.path.endswith(".md"))  # pages read better than JSON
    for edit in changed[:MAX_DIFFS]:
        yield f"\n--- {shown(plan.run.tree.top / edit.path)}", "bold"
        yield from ((line, STYLES.get(line[0], "")) for line in _some(_diff(edit), MAX_DIFF_LINES))
    yield f"\nRun `{_repair(plan, base)}` to repair it.", "bold"


def annotations(plan: Plan, base: str | None) -> Iterator[str]:
    """Workflow commands, which GitHub Actions shows on the files."""
    for file, state in [file for plugin in plan.plugins for file in _files(plan, plugin)][:MAX_FILES]:
        path = relative(file, os.environ.get("GITHUB_WORKSPACE", "."))
        message = f"This file is {state}. Run `{_repair(plan, base)}` and commit the result."
        yield f"::error file={_escaped(path, ':,')},title=Stale plugin file::{_escaped(message)}"


def _files(plan: Plan, plugin: PluginPlan) -> Iterator[tuple[Path, str]]:
    """Each stale file, and whether it is missing, obsolete or changed."""
    tree = plan.run.tree
    for path in plugin.stale:
        is_obsolete = plugin.writes.get(path, b"") is None
        yield tree.top / path, "missing" if path not in tree.modes else "obsolete" if is_obsolete else "changed"


def _repair(plan: Plan, base: str | None) -> str:
    root = plan.run.project.root
    elsewhere = [] if Path.cwd().is_relative_to(root) else ["-C", shown(root)]
    awaited = any(plugin.content.plugin.bump == "release" and plugin.settings for plugin in plan.plugins)
    return shlex.join(
        ["plugin-gen", "release" if awaited else "gen", *(["--base", base] if base and not awaited else []), *elsewhere]
    )


def _move(plugin: PluginPlan, plan: Plan) -> Iterator[Line]:
    old, new = plugin.decision.before, plugin.decision.record
    if plugin.decision.waits:
        why = "regenerated; the version waits for a release"
    elif old.digest is None:
        why = "digest recorded"
    elif new.raised == new.version != old.recorded:
        why = "raised by hand in " + next(
            (p.file for p, n in plugin.decision.stated.items() if n == new.version), "git"
        )
    elif old.digest == new.digest:
        cause = "numbered from the base" if new.based else "but its number is taken or too low"
        why = "same content" if old.version == new.version else f"same content, {cause}"
    else:
        is_same = old.structure == new.structure and old.parts in (None, new.parts)
        is_text = is_same and all(change.impact == "text" for change in plugin.changes)
        why = "text changed" if is_text else "structure changed"
    if not (new.based or new.version in plugin.decision.stated.values()) and version.skips(
        plugin.previous, new.version
    ):
        why += "; it has had higher numbers before"
    yield f"{title(plugin, plan)} {' -> '.join(dict.fromkeys([plugin.previous, new.version]))} ({why})", "bold"
    # The tools that follow the verbs would say each thing again.
    own = [change for change in plugin.changes if not change.name.startswith(f"{plugin.content.built.server}/")]
    reasons = _some([f"  {change.impact}: {described(change)}" for change in own or plugin.changes], MAX_REASONS)
    yield from ((line, STYLES.get(line.split(":")[0].strip(), "")) for line in reasons)


def _escaped(text: str, more: str = "") -> str:
    return "".join(f"%{ord(c):02X}" if c in "%\r\n" + more else c for c in text)


def _some(lines: Sequence[str], most: int) -> list[str]:
    return [*lines[:most], *([f"  … and {len(lines) - most} more"] if len(lines) > most else [])]


def _diff(edit: Edit) -> list[str]:
    """The first differences only: difflib's cost grows faster than the file."""
    import difflib

    old, new = ((data or b"").decode(errors="replace").splitlines() for data in (edit.before, edit.after))
    same = next((n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))
    window = [line[:2000] for line in old[same : same + 200]], [line[:2000] for line in new[same : same + 200]]
    lines = [line[:160] for line in islice(difflib.unified_diff(*window, n=0, lineterm=""), 2, None) if line[0] != "@"]
    if max(len(old), len(new)) > same + 200:
        # Lines that slid out of the window did not change.
        kept = {"-": set(new), "+": set(old)}
        return [line for line in lines if line[1:] not in kept[line[0]]] or lines
    return lines
