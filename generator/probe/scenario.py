"""Plays the sessions that provoke everything that a definition can claim."""

import shlex
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from generator.harnesses.targets import Target
from generator.probe.driver import Call, Driver
from generator.probe.handler import MAX_BLOCKS
from generator.probe.model import Step, filled
from generator.probe.plugin import TOOL
from generator.probe.sandbox import Sandbox, Session

SUBAGENT_TASK = "Errand-for-a-subagent"
BLOCK_STYLES = ("loud", "silent")


class Trial(NamedTuple):
    """One call of one tool, on a file of its own."""

    call: Call
    how: str
    """open, failing, or how the gate blocks it: loud or silent."""
    mark: str
    """Text that only this call holds."""
    path: Path

    @property
    def command(self) -> str:
        path = shlex.quote(str(self.path))
        if self.call.kind == "read":
            return f"cat {path}"
        return f"echo {self.mark} > {path}" + ("; exit 3" if self.how == "failing" else "")

    @property
    def content(self) -> str:
        return f"Content-{self.mark.rpartition('-')[2]}-before"

    def worked(self, session: Session) -> bool:
        if self.call.kind == "read":
            return session.conversation.heard(self.content)
        return self.path.is_file() and self.mark in self.path.read_text("utf-8")


class Evidence(NamedTuple):
    project: Path
    trials: list[Trial]
    plain: list[Session]
    """One for each model, with every gate open but those on trials."""
    stopped: dict[str, Session]
    """By how the gates on turn-end and subagent-stop block."""
    compacted: dict[str, Session]
    """By how the gate on compact-pre blocks, or "open"."""


def play(sandbox: Sandbox, driver: Driver, target: Target, announce: Callable[[str], None]) -> Evidence:
    trials = list(_trials(driver, target, sandbox.project))
    evidence = Evidence(sandbox.project, trials, [], {}, {})
    delegate = _steps("subagent", driver.subagent)
    taken: set[str] = set()
    for model in driver.models:
        announce(f"events and tools, as the model {model}")
        steps = [step for trial in trials if trial.mark not in taken for step in _provoke(trial, driver)]
        steps += [step for step in delegate + _steps("skill", driver.skill) if step.name not in taken]
        evidence.plain.append(sandbox.run(steps, model))
        taken |= evidence.plain[-1].conversation.taken

    gated = [name for name, event in target.events.items() if event.block]
    shell = driver.shell

    def idle(name: str, full: bool = False) -> Step:
        return Step(name, shell.tool, filled(shell.input, {"command": f"echo {name}"}), full=full)

    if stops := [name for name in gated if name in ("turn-end", "subagent-stop")]:
        # A tool call follows each block, because that resets some harnesses' own loop guard.
        rounds = [
            step for n in range(MAX_BLOCKS) for step in (Step(f"end-{n}", input=f"Done {n}."), idle(f"again-{n}"))
        ]
        for how in BLOCK_STYLES:
            announce(f"{how} gates on {' and '.join(stops)}")
            steps = (delegate if "subagent-stop" in stops else []) + rounds
            evidence.stopped[how] = sandbox.run(steps, gates=dict.fromkeys(stops, how))
    if any(name.startswith("compact-") for name in target.events):
        steps = [idle("first"), idle("second"), idle("third"), idle("huge", full=True)]
        steps += [idle(f"after-{n}") for n in range(3)]  # time for a harness that compacts in the background
        for how in ("open", *BLOCK_STYLES) if "compact-pre" in gated else ("open",):
            announce("compaction" + ("" if how == "open" else f", with a {how} gate"))
            evidence.compacted[how] = sandbox.run(steps, gates={} if how == "open" else {"compact-pre": how})
    return evidence


def _trials(driver: Driver, target: Target, project: Path) -> Iterator[Trial]:
    shell = driver.shell
    calls = [*driver.tools, Call(f".*{TOOL}", {"text": "$new"}, "mcp")]
    wanted = [(call, "open") for call in calls] + [(shell, "failing")]
    if not driver.first("read"):
        wanted.append((shell._replace(kind="read"), "open"))
    if "tool-pre" in target.events and target.events["tool-pre"].block:
        wanted += [(call, "loud") for call in calls] + [(shell, "silent")]
    for number, (call, how) in enumerate(wanted, 100):
        mark = f"trial-{how}-{number}"
        # The read that must come before an edit is not the call on trial, so its path holds no mark.
        name = mark if call.kind == "mcp" else (f"file-{number}" if call.edits else mark) + call.suffix
        yield Trial(call, how, mark, project / name)


def _provoke(trial: Trial, driver: Driver) -> Iterator[Step]:
    """Writes the trial's file, and yields its steps."""
    call = trial.call
    names = {"path": str(trial.path), "old": trial.content, "new": trial.mark, "command": trial.command}
    if call.edits or call.kind == "read":
        trial.path.write_text(filled(call.edits or "$old", names) + "\n", "utf-8")
    if call.edits and (read := driver.first("read")):
        yield Step(f"before {trial.mark}", read.tool, filled(read.input, names))
    yield Step(trial.mark, call.tool, filled(call.input, names))


def _steps(name: str, calls: Sequence[Call]) -> list[Step]:
    return [Step(name, call.tool, filled(call.input, {"errand": SUBAGENT_TASK}), call.find) for call in calls]
