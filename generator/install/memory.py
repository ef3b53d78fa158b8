"""Remembers, on this machine, what a probe showed of one version of a harness and one definition."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from generator.core.values import fingerprint, json_text
from generator.harnesses.targets import Target
from generator.runtime.payload import ALIASES
from generator.system import files

Strike = Literal["event", "block", "guard", "exact"]
"""What a failed claim disproves: the whole mechanism, its block, its loop guard, or that nothing is lost."""


class Finding(NamedTuple):
    subject: str
    """An event, an alias, or skill, executable-path or mcp."""
    claim: str
    result: Literal["passed", "failed", "untried"]
    observed: str
    strike: Strike | None = None


class Probed(NamedTuple):
    passed: bool
    disagreements: list[str]
    """What failed and what was left untried, as sentences."""
    target: Target
    """The definition, less what the probe disproved."""


def remember(target: Target, version: str, findings: Sequence[Finding]) -> None:
    path = _path(target, version)
    text = json_text({"findings": [finding._asdict() for finding in findings]})
    files.apply(path.parent, [files.Edit(path.name, files.current(path), text.encode())])


def recall(target: Target, version: str) -> Probed | None:
    try:
        findings = [Finding(**finding) for finding in json.loads(_path(target, version).read_bytes())["findings"]]
    except (OSError, ValueError, LookupError, TypeError):
        return None
    failed = [finding for finding in findings if finding.result == "failed"]
    warnings = [f"the probe on this machine disproved that {one.subject} {one.claim}: {one.observed}" for one in failed]
    warnings += [
        f"the probe could not try whether {one.subject} {one.claim}" for one in findings if one.result == "untried"
    ]
    for finding in failed:
        target = _struck(target, finding)
    return Probed(not failed, warnings, target)


def _struck(target: Target, finding: Finding) -> Target:
    subject, strike = finding.subject, finding.strike
    if subject == "skill":
        uncompiled = target.plugin._replace(overlay="")
        return target._replace(skills="") if strike == "event" else target._replace(plugin=uncompiled)
    events, tools = dict(target.events), dict(target.tools)

    def worse(loss: str) -> str:
        return loss if finding.observed in loss else "; ".join(filter(None, [loss, f"observed: {finding.observed}"]))

    if (kind := ALIASES.get(subject)) in tools:
        lost = tools.pop(kind)
        tools |= {} if strike == "event" else {kind: lost._replace(loss=worse(lost.loss))}
    elif (event := events.pop(subject, None)) and strike != "event":
        events[subject] = event._replace(
            block=None if strike == "block" else event.block,
            loop_guard=None if strike == "guard" else event.loop_guard,
            loss=worse(event.loss) if strike == "exact" else event.loss,
        )
    return target._replace(events=events, tools=tools)


def _path(target: Target, version: str) -> Path:
    state = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")
    return Path(state, "plugin-gen", "probes", f"{target.name}-{fingerprint([version, target.digest])[7:39]}.json")
