"""Words a plan, for gen and for check."""

import os
import shlex
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from generator.contract.model import Change
from generator.core.documents import relative
from generator.core.errors import shown
from generator.core.values import Json
from generator.pipeline.plan import Plan
from generator.system.files import Edit

MAX_FILES = 20
MAX_REASONS = 5
MAX_DIFFS = 5
MAX_DIFF_LINES = 12
STYLES = {"breaking": "red", "additive": "green", "text": "dim", "+": "green", "-": "red"}

Line = tuple[str, str]
"""A text and its style."""


def described(change: Change) -> str:
    return f"{change.kind} {change.name}: {change.detail}"


def as_json(plan: Plan) -> Json:
    return {
        "plugin": plan.scan.bundle.name,
        "fresh": not plan.edits,
        "version": plan.record.version,
        "previousVersion": plan.scan.record.version,
        "digest": plan.record.digest,
        "files": [{"path": edit.path, "state": state(edit)} for edit in plan.edits],
        "changes": [change._asdict() for change in plan.changes()] if plan.edits else [],
        "notices": list(plan.notices),
    }


def state(edit: Edit) -> str:
    return "missing" if edit.before is None else "obsolete" if edit.after is None else "changed"


def fresh(plan: Plan) -> Line:
    return f"{plan.scan.bundle.name} {plan.record.version} is up to date", "green"


def generated(plan: Plan) -> Iterator[Line]:
    yield from _move(plan)
    done = [f"  {'removed' if edit.after is None else 'wrote'} {shown(plan.home / edit.path)}" for edit in plan.edits]
    yield from ((line, "dim") for line in _some(done, MAX_FILES))


def stale(plan: Plan, base: str | None) -> Iterator[Line]:
    yield f"{plan.scan.bundle.name} is stale:", "bold red"
    listed = [f"  {state(edit)} {shown(plan.home / edit.path)}" for edit in plan.edits]
    yield from ((line, "") for line in _some(listed, MAX_FILES))
    changed = [edit for edit in plan.edits if edit.before and edit.after]
    changed.sort(key=lambda edit: not edit.path.endswith(".md"))  # pages read better than JSON
    for edit in changed[:MAX_DIFFS]:
        yield f"\n--- {shown(plan.home / edit.path)}", "bold"
        yield from ((line, STYLES.get(line[0], "")) for line in _some(_diff(edit), MAX_DIFF_LINES))
    yield "", ""
    yield from _move(plan)
    yield f"Run `{repair(plan.home, base)}` to repair it.", "bold"


def repair(home: Path, base: str | None) -> str:
    elsewhere = [] if Path.cwd().is_relative_to(home) else ["-C", shown(home)]
    return shlex.join(["plugin-gen", "gen", *(["--base", base] if base else []), *elsewhere])


def annotations(plan: Plan, base: str | None) -> Iterator[str]:
    """Workflow commands, which GitHub Actions shows on the files."""
    for edit in plan.edits[:MAX_FILES]:
        path = relative(plan.home / edit.path, os.environ.get("GITHUB_WORKSPACE", "."))
        message = f"This file is {state(edit)}. Run `{repair(plan.home, base)}` and commit the result."
        yield f"::error file={_escaped(path, ':,')},title=Stale plugin file::{_escaped(message)}"


def _escaped(text: str, more: str = "") -> str:
    return "".join(f"%{ord(c):02X}" if c in "%\r\n" + more else c for c in text)


def _move(plan: Plan) -> Iterator[Line]:
    name, old, new = plan.scan.bundle.name, plan.scan.record, plan.record
    if old.digest is None:
        why = "digest recorded"
    elif old.by_hand and old.version == new.version:
        why = "raised by hand"
    elif old.digest == new.digest:
        why = "same content" if old.version == new.version else "the content is the same, but that number cannot stand"
    else:
        why = "text changed" if old.structure == new.structure else "structure changed"
    yield f"{name} {' -> '.join(dict.fromkeys([old.version, new.version]))} ({why})", "bold"
    # The tools that follow the verbs would say each thing again.
    own = [change for change in plan.changes() if not change.name.startswith(f"{plan.built.server}/")]
    reasons = _some([f"  {change.impact}: {described(change)}" for change in own or plan.changes()], MAX_REASONS)
    yield from ((line, STYLES.get(line.split(":")[0].strip(), "")) for line in reasons)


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
