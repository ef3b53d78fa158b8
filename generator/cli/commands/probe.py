"""`probe`: run the installed harness against a scripted model, and compare what it does with its definition."""

import argparse
import shlex
import sys
from collections import Counter
from pathlib import Path

from generator.cli import output
from generator.core.errors import InputError, SourceError
from generator.harnesses import targets
from generator.install import findings, preflight
from generator.probe import claims, driver, parts, plugin, sandbox, scenario

_STYLES = {"passed": "green", "untried": "yellow", "failed": "bold red"}


def run(args: argparse.Namespace) -> int:
    if sys.platform == "win32":
        raise InputError("probe needs Linux or macOS; run it under WSL")
    folder = Path(args.targets_dir) if args.targets_dir else None
    target = targets.load(args.target, folder)
    version, results = _measure(target, driver.load(target.name, folder))
    counts = Counter[str](finding.result for finding in results)
    if args.json:
        rows = [{key: value for key, value in one._asdict().items() if key != "disproved"} for one in results]
        output.as_json({"target": target.name, "version": version, "passed": not counts["failed"], "claims": rows})
    else:
        output.say(f"{target.name} {version}", "bold")
        output.table(["subject", "claimed", "result", "observed"], [finding[:4] for finding in results], _STYLES)
        output.say(", ".join(f"{counts[result]} {result}" for result in _STYLES))
    findings.save(target, version, results)
    return 1 if counts["failed"] else 0


def _measure(target: targets.Target, launch: driver.Driver) -> tuple[str, list[findings.Finding]]:
    def announce(text: str) -> None:
        output.say(f"probing {target.name}: {text}", "dim", sys.stderr)

    with sandbox.prepared(launch, plugin.NAME) as scratch:
        if not (version := preflight.program_version(target.version, scratch.env())):
            raise SourceError(f"`{shlex.join(target.version)}` gave no version; install {target.title} on PATH")
        announce("installing a plugin in a scratch HOME")
        scratch.install(plugin.generate(scratch.folder / "the source", target), target)
        results = claims.compare(target, scenario.play(scratch, launch, target, announce))
    if launch.command or launch.command_prompt:
        announce("a command, an agent, hand-written hooks and servers")
        # The first plugin's session-start text would keep headless Gemini CLI from seeing a command in the prompt.
        with sandbox.prepared(launch, parts.NAME) as scratch:
            results += parts.measure(scratch, launch, target)
    return version, results
