"""The tables of what each harness can enforce, from the definitions and the one verdict function."""

from typing import Any

from docs.tables import table
from generator.harnesses import targets
from generator.harnesses.requirements import Requirement
from generator.harnesses.verdict import judge
from generator.runtime.payload import ALIASES

_TARGETS = targets.built_in()
_EVENTS = [*dict.fromkeys(event for target in _TARGETS for event in target.events), *ALIASES]
_GATES = [name for name in _EVENTS if any(name in t.events and t.events[name].block for t in _TARGETS)]


def _tier(target: targets.Target, **requirement: Any) -> str | None:
    return judge(Requirement("", **requirement), target).tier


def tiers() -> str:
    def cell(target: targets.Target, **requirement: str) -> str:
        falls_back = requirement.get("event") == "turn-end" and _tier(target, **requirement, fallback_skill="skill")
        return _tier(target, **requirement) or ("none; T3 with a fallback" if falls_back else "none")

    wanted = {f"gate on `{name}`": {"kind": "blocking-gate", "event": name} for name in _GATES}
    wanted |= {f"signal on `{name}`": {"kind": "lifecycle-signal", "event": name} for name in _EVENTS}
    wanted |= {f"`{kind}`": {"kind": kind} for kind in ("executable-path", "skill")}
    rows = [[label, *(cell(target, **requirement) for target in _TARGETS)] for label, requirement in wanted.items()]
    rows.append(["tested version", *(target.tested.removeprefix("==") for target in _TARGETS)])
    return table(["", *(f"`{target.name}`" for target in _TARGETS)], rows)


def losses() -> str:
    rows = [
        [f"`{target.name}`", f"`{name}`", f"{'T2' if entry.loss else 'T1'}: {text}"]
        for target in _TARGETS
        for name in _EVENTS
        if (entry := target.events.get(name) or target.tools.get(ALIASES.get(name, "")))
        and (text := entry.loss or getattr(entry, "note", ""))
    ]
    return table(["target", "event", "what is lost, or worth knowing"], rows)
