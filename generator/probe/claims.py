"""Compares what a definition claims with what the sessions showed."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from generator.core.values import Json
from generator.harnesses.targets import Event, Target
from generator.harnesses.verdict import BEST_EFFORT
from generator.install.findings import Disproved, Finding
from generator.probe.handler import CONTEXT, MAX_BLOCKS, RAN, REASON
from generator.probe.model import PROMPT
from generator.probe.plugin import GATES, SKILL, full_name, longest_tool
from generator.probe.sandbox import Session
from generator.probe.scenario import BLOCK_STYLES, SUBAGENT_TASK, Evidence, Trial
from generator.runtime.payload import ALIASES

_NO_EVENT = Event(())


class Claim(NamedTuple):
    subject: str
    text: str

    def untried(self, why: str) -> Finding:
        return Finding(*self, "untried", why)

    def judged(self, *faults: tuple[object, str, Disproved | None], untried: str = "") -> Finding:
        """Each fault is (whether it happened, what was seen, what that disproves). The first that happened counts."""
        failures = (Finding(*self, "failed", seen, disproved) for happened, seen, disproved in faults if happened)
        return self.untried(untried) if untried else next(failures, Finding(*self, "passed", "as claimed"))


def compare(target: Target, evidence: Evidence) -> list[Finding]:
    return [
        *(_fires(name, target, evidence) for name in target.events),
        *_tools(target, evidence),
        *_tool_gates(evidence),
        *_other_gates(target, evidence),
        *_contents(target, evidence),
        *_server(target, evidence),
    ]


def _fires(name: str, target: Target, evidence: Evidence) -> Finding:
    event = target.events[name]
    claim = Claim(name, "fires, as " + " and ".join(event.native))
    sessions = list(evidence.plain)
    if name != "session-start":  # which some harnesses rightly fire again after compaction
        sessions += [session for how, session in evidence.compacted.items() if how == "open"]
    sessions = [session for session in sessions if session.ended]
    if name.startswith("compact-"):
        due = [int(session.conversation.summarised) for session in sessions]
    else:
        due = [int(_subagent_requests(session) > 0 or not name.startswith("subagent-")) for session in sessions]
    runs = [session.seen("signal", name) for session in sessions]
    counts = [min(len(run), 1) if name.startswith(("compact-", "tool-")) else len(run) for run in runs]
    folders = {entry["folder"] for run in runs for entry in run}
    return claim.judged(
        (not folders, "never fired", "event"),
        (not event.loss and counts != due, f"fired {sum(counts)} times, not {sum(due)}", "exact"),
        (folders != {str(evidence.project)}, "the handler ran outside the project's folder", "exact"),
        untried="" if any(due) or (event.loss and folders) else "the event could not be provoked",
    )


def _tools(target: Target, evidence: Evidence) -> Iterator[Finding]:
    for alias, kind in ALIASES.items():
        if kind not in target.tools or "tool-post" not in target.events:
            continue
        trials = [trial for trial in evidence.trials if trial.call.kind == kind and trial.how in ("open", "failing")]
        results = [_seen(alias, trial, target, evidence) for trial in trials]
        if any(finding.result == "passed" for finding in results):  # then the class is covered in part
            results = [finding._replace(disproved=finding.disproved and "exact") for finding in results]
        yield from results
        known = {trial.call.hooked or trial.call.tool for trial in trials}
        for name in target.tools[kind].names:
            if name not in known:
                yield Claim(alias, f"sees {name}").untried("the probe knows no such tool")


def _seen(alias: str, trial: Trial, target: Target, evidence: Evidence) -> Finding:
    kind, tool = trial.call.kind, trial.call.tool
    detail = "command" if kind == "shell" else "path"
    claim = Claim(alias, f"sees {tool} with its {detail}" + (", when that fails" if trial.how == "failing" else ""))
    session = _session(trial, evidence)
    if not session or not trial.worked(session):
        return claim.untried(f"{tool} " + ("had no effect" if session else "was not offered"))

    def detailed(event: str) -> bool:
        return any(
            trial.command in entry.get("command", "")
            if kind == "shell"
            else str(trial.path) in (os.path.join(evidence.project, path) for path in entry.get("paths", ()))
            for entry in _calls_about(trial, session, "signal", event)
        )

    before = "tool-pre" in target.events and not target.tools[kind].from_command
    return claim.judged(
        (not _calls_about(trial, session, "signal", alias), f"{tool} was not seen", "event"),
        (not detailed(alias), f"{tool} came without its {detail}", "exact"),
        (before and not detailed("tool-pre"), f"{tool} came to tool-pre without its {detail}", "exact"),
    )


def _tool_gates(evidence: Evidence) -> Iterator[Finding]:
    for trial in evidence.trials:
        if trial.how not in ("loud", "silent"):
            continue
        tool = "an MCP tool" if trial.call.kind == "mcp" else trial.call.tool
        claim = Claim("tool-pre", f"blocks {tool}" + (", with the reason" if trial.how == "loud" else ", silently"))
        # A call that would have failed anyway proves nothing.
        unblocked = next(other for other in evidence.trials if other.call == trial.call)
        session, open_session = _session(trial, evidence), _session(unblocked, evidence)
        if not (session and open_session and unblocked.worked(open_session)):
            yield claim.untried(f"{tool} could not be called")
            continue
        told = trial.how == "silent" or session.conversation.heard(REASON + trial.mark)
        yield claim.judged(
            (trial.worked(session), f"{tool} ran in spite of a {trial.how} gate", "block"),
            (not _calls_about(trial, session, "gate", "tool-pre"), f"the gate did not run for {tool}", "block"),
            (not told, "the reason is lost", "exact"),
        )


def _other_gates(target: Target, evidence: Evidence) -> Iterator[Finding]:
    for name in (name for name in GATES if name != "tool-pre" and target.events.get(name, _NO_EVENT).block):
        for how in BLOCK_STYLES:
            told = how == "loud" and name != "compact-pre"
            session = (evidence.compacted if name == "compact-pre" else evidence.stopped)[how]
            conversation, runs = session.conversation, session.seen("gate", name)
            if name == "compact-pre":
                tried, held = evidence.compacted["open"].conversation.summarised, not conversation.summarised
            elif name == "subagent-stop":
                tried, held = (
                    _subagent_requests(session) > 0,
                    _subagent_requests(session) > max(map(_subagent_requests, evidence.plain)),
                )
            else:
                tried, held = "end-0" in conversation.taken, "again-0" in conversation.taken
            manner = ", silently" if how == "silent" else ", with the reason" if told else ""
            yield Claim(name, f"blocks{manner}").judged(
                (not (held and runs), f"went on in spite of a {how} gate", "block"),
                (told and not conversation.heard(REASON + name), "the reason is lost", "exact"),
                untried="" if tried else "the event could not be provoked",
            )
            if target.events[name].loop_guard and how == "loud":
                flags = [bool(run.get("stopHookActive")) for run in runs]
                yield Claim(name, "ends a gate that always blocks").judged(
                    (len(runs) >= MAX_BLOCKS or not session.ended, f"still blocking after {len(runs)} rounds", "guard"),
                    (flags[:1] != [False] or not all(flags[1:]), "stopHookActive misses a later round", "guard"),
                    untried="" if tried and held else "the gate did not block",
                )


def _contents(target: Target, evidence: Evidence) -> Iterator[Finding]:
    log, conversation = evidence.plain[0].log, evidence.plain[0].conversation
    if target.events.get("session-start", _NO_EVENT).context:
        lost = not conversation.heard(CONTEXT)
        yield Claim("session-start", "gives its text to the model").judged((lost, "the text is lost", "exact"))
    if target.skills:
        lost = not conversation.heard(SKILL)
        yield Claim("skill", "is shown to the model").judged((lost, "it was not shown", "event"))
    if target.skills and target.plugin.overlay and not target.events.get("turn-end", _NO_EVENT).block:
        yield Claim("skill", "carries a compiled step").judged(
            (not conversation.heard(BEST_EFFORT), "the step is not in it", "block"),
            untried="" if "skill" in conversation.taken else "the skill could not be loaded",
        )
    yield Claim("executable-path", "can be run from a handler").judged(
        (not all(entry["executable"] for entry in log), "it is not executable", None),
        untried="" if log else "no handler ran",
    )


def _server(target: Target, evidence: Evidence) -> Iterator[Finding]:
    trial = next(trial for trial in evidence.trials if trial.call.kind == "mcp")
    session = _session(trial, evidence)
    yield Claim("mcp", "runs a derived tool in the project's folder").judged(
        (not session, "the tool was not offered", None),
        (session and not session.conversation.heard(RAN + trial.mark), "the tool did not run", None),
        (not trial.path.exists(), "the tool ran in another folder", None),
    )
    name = full_name(target, longest_tool(target))
    yield Claim("mcp", f"offers a tool whose full name has {len(name)} characters").judged(
        (session and name not in session.conversation.tools, f"none was named as {target.mcp.tool_name}", None),
        untried="" if session else "no tool was offered",
    )


def _session(trial: Trial, evidence: Evidence) -> Session | None:
    return next((session for session in evidence.plain if trial.mark in session.conversation.taken), None)


def _calls_about(trial: Trial, session: Session, role: str, event: str) -> list[Json]:
    return [entry for entry in session.seen(role, event) if trial.mark in entry["marks"]]


def _subagent_requests(session: Session) -> int:
    """Returns how many requests came from a subagent."""
    return sum(SUBAGENT_TASK in text and PROMPT not in text for text in session.conversation.requests)
