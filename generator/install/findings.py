"""Keeps, on this machine, what a probe showed of one version of a harness and one definition."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from generator.core.values import fingerprint, json_text
from generator.harnesses.parts import Part, joined
from generator.harnesses.targets import Target
from generator.runtime.payload import ALIASES
from generator.system import files

Disproved = Literal["event", "block", "guard", "exact"]
"""What a failed claim disproves: the whole mechanism, its block, its loop guard, or that nothing is lost."""


class Finding(NamedTuple):
    subject: str
    """An event, an alias, a kind of part, executable-path or mcp."""
    claim: str
    result: Literal["passed", "failed", "untried"]
    observed: str
    disproved: Disproved | None = None


class Probed(NamedTuple):
    passed: bool
    warnings: list[str]
    """What failed and what was left untried, as sentences."""
    target: Target
    """The definition, less what the probe disproved."""
    failed: list[Finding]

    def judged(self, part: Part) -> Part:
        """Returns the part, less what the probe disproved of its kind."""
        faults = [finding for finding in self.failed if finding.subject == part.kind and part.reaches != "absent"]
        reaches = "absent" if any(finding.disproved == "event" for finding in faults) else part.reaches
        lossage = joined([part.lossage, *(f"observed: {finding.observed}" for finding in faults)])
        return part._replace(reaches=reaches, lossage=lossage)


def save(target: Target, version: str, findings: Sequence[Finding]) -> None:
    path = _path(target, version)
    text = json_text({"findings": [finding._asdict() for finding in findings]})
    files.apply(path.parent, [files.Edit(path.name, files.current(path), text.encode())])


def load(target: Target, version: str) -> Probed | None:
    """Returns what the last probe of this version and this definition showed, or None."""
    try:
        findings = [Finding(*row.values()) for row in json.loads(_path(target, version).read_bytes())["findings"]]
    except (OSError, ValueError, LookupError, TypeError):
        return None
    failed = [finding for finding in findings if finding.result == "failed"]
    warnings = [f"the probe on this machine disproved that {one.subject} {one.claim}: {one.observed}" for one in failed]
    warnings += [
        f"the probe could not try whether {one.subject} {one.claim}" for one in findings if one.result == "untried"
    ]
    for finding in failed:
        target = _without_disproved(target, finding)
    return Probed(not failed, warnings, target, failed)


def _without_disproved(target: Target, finding: Finding) -> Target:
    subject, disproved = finding.subject, finding.disproved
    if subject == "skill":
        uncompiled = target.plugin._replace(overlay="")
        return target._replace(skills="") if disproved == "event" else target._replace(plugin=uncompiled)
    events, tools = dict(target.events), dict(target.tools)

    def extended(loss: str) -> str:
        return loss if finding.observed in loss else "; ".join(filter(None, [loss, f"observed: {finding.observed}"]))

    if (kind := ALIASES.get(subject)) in tools:
        previous = tools.pop(kind)
        tools |= {} if disproved == "event" else {kind: previous._replace(loss=extended(previous.loss))}
    elif (event := events.pop(subject, None)) and disproved != "event":
        events[subject] = event._replace(
            block=None if disproved == "block" else event.block,
            loop_guard=None if disproved == "guard" else event.loop_guard,
            loss=extended(event.loss) if disproved == "exact" else event.loss,
        )
    return target._replace(events=events, tools=tools)


def _path(target: Target, version: str) -> Path:
    state = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")
    return Path(state, "plugin-gen", "probes", f"{target.name}-{fingerprint([version, target.digest])[7:39]}.json")
