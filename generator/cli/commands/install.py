"""`install`: preflight and a freshness check, then install or upgrade. Also what it shares with `uninstall`."""

import argparse
import os
import shlex
from pathlib import Path

from generator.cli import output, preflight_report, selection
from generator.core.errors import Refused, shown
from generator.core.values import Json
from generator.harnesses import targets
from generator.harnesses.verdict import judge
from generator.install import changes, preflight


def run(args: argparse.Namespace) -> int:
    target, project = read_arguments(args)
    return selection.for_each(args, lambda selected: _install(args, selected, target, project))


def _install(
    args: argparse.Namespace, selected: selection.Selected, target: targets.Target, project: Path | None
) -> int:
    plugin = selected.bundle
    report = preflight.report(plugin, target, args.assume_version)
    facts = preflight_report.as_json(report)
    if not report.refusals:  # A refused plugin cannot be generated, so it is stale too, and the refusal says more.
        selection.require_fresh(selected, target.name, preflight.is_wired(plugin, target))
    if not args.json:
        preflight_report.show(report)
    if report.refusals:
        if args.json:
            output.as_json(facts | {"installed": False})
        raise Refused(*report.refusals, f"{plugin.name} was not installed")
    for outcome in report.requirements if args.targets_dir else ():
        if outcome.hooked and not judge(outcome.requirement, targets.load(target.name)).hooked:
            raise Refused(
                f'"{outcome.requirement.id}" has no hook in the plugin, which gen made from the built-in definition '
                f"of {target.name}; leave out --targets-dir to see what it reaches"
            )
    change = changes.plan_install(plugin, target, project, os.environ, ask=not args.dry_run)
    if change.previous in (None, plugin.version):
        did, versions = "would install" if args.dry_run else "installed", plugin.version
    else:
        did, versions = "would upgrade" if args.dry_run else "upgraded", f"{change.previous} to {plugin.version}"
    facts |= {"installed": not args.dry_run, "plugin": plugin.name, "pluginVersion": plugin.version}
    return carry_out(args, change, facts, f"{did} {plugin.name} {versions} in {target.title}")


def read_arguments(args: argparse.Namespace) -> tuple[targets.Target, Path | None]:
    target = targets.load(args.target, Path(args.targets_dir) if args.targets_dir else None)
    return target, Path(args.project) if args.project else None


def carry_out(args: argparse.Namespace, change: changes.Change, facts: Json, outcome: str) -> int:
    if not args.dry_run:
        changes.apply(change)
    for notice in change.notices:
        output.notice(str(notice))
    commands = [command.argv for command in (*change.commands_before, *change.commands_after)]
    written = [shown(change.place.root / edit.path) for edit in change.edits if edit.after is not None]
    removed = [shown(change.place.root / edit.path) for edit in change.edits if edit.after is None]
    if args.json:
        output.as_json(facts | {"dryRun": args.dry_run, "commands": commands, "written": written, "removed": removed})
        return 0
    for verb, paths in (("remove", removed), ("write", written)) if args.dry_run else ():
        for path in paths:
            output.say(f"{verb} {path}")
    for argv in commands:
        output.say(f"$ {shlex.join(argv)}")
    placed = "" if commands or not change.edits else f" ({shown(change.place.root / change.place.folder)})"
    output.say(outcome + placed, "green")
    return 0
