"""Says what `init` found, and what it could not read."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from generator.cli import output
from generator.cli.discovery import Findings
from generator.cli.new_sources import Trial
from generator.config import CliSource, McpSource, label
from generator.core.errors import shortened
from generator.render.templates import quoted
from generator.runtime import places


def show(root: Path, folder: str, findings: Findings, trials: Sequence[Trial]) -> None:
    for trial in trials:
        if trial.result:
            output.say(f"found {label(trial.source)}: {_extent(trial)}")
    for trial in trials:
        if caveat := _caveat(trial, root, folder, findings):
            output.notice(f"{label(trial.source)} {caveat}")
    for package in findings.packages:
        for notice in package.notices:
            output.notice(notice)
    if findings.unread:
        folders = shortened(", ".join(findings.unread))
        output.notice(f"no workspace lists the projects in {folders}, so they were not read; run init in one to use it")


def _extent(trial: Trial) -> str:
    source, result = trial.source, trial.result or {}
    if isinstance(source, CliSource):
        origin = "its parser" if source.parser else f"the help of `{shlex.join(source.command)}`"
        if trial.has_verbs:
            return f"{_counted(len(trial.commands), 'verb')}, from {origin}"
        return f"no verbs and {_counted(sum(len(c['options']) for c in trial.commands), 'option')}, from {origin}"
    if isinstance(source, McpSource):
        return _counted(len(result["tools"]), "tool")
    return _counted(len(result["symbols"]), "public name") if source.kind == "api" else "its help, as text"


def _caveat(trial: Trial, root: Path, folder: str, findings: Findings) -> str | None:
    source = trial.source
    causes = "\n".join(
        problem.text.removeprefix(label(source)).removeprefix(".").removeprefix(": ") for problem in trial.problems
    )
    if not trial.result:
        return f"is in the config as a comment: {causes}"
    if source.kind == "scripts":
        if causes:
            return f"has no tools: {causes}"
        cause = "its help has no flags that could be read, or lists verbs that might run if asked for their help"
        remedy = f"make it a `cli` table with `command = {quoted(source.command[:-1])}`"
        return f"has no tools: {cause}; for tools that know only that page, {remedy}"
    installable = {program.name for package in findings.packages for program in package.programs if program.installable}
    if source.kind == "api" or source.name not in installable or (source.kind == "mcp" and findings.plugin):
        return None
    if trial.run:
        place = "remove `run`" if source.kind == "cli" else "give its name in .mcp.json"
        return f"has tools that work only in a clone, as the README installs no package; {place} once users install it"
    if not places.program(source.name, str(root / folder), str(root)):
        return f"has tools that start `{source.name}` by its name, so install it before you try them here"
    return None


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
