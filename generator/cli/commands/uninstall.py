"""`uninstall`: remove from a harness just what install placed."""

import argparse
import os

from generator.bundle.model import Bundle
from generator.cli import selection
from generator.cli.commands.install import carry_out, read_arguments
from generator.install import changes


def run(args: argparse.Namespace) -> int:
    return selection.for_each(args, lambda selected: _uninstall(args, selected.bundle))


def _uninstall(args: argparse.Namespace, plugin: Bundle) -> int:
    target, project = read_arguments(args)
    change = changes.plan_uninstall(plugin.name, target, project, os.environ, ask=not args.dry_run)
    outcome = f"{'would remove' if args.dry_run else 'removed'} {plugin.name} {change.previous} from {target.title}"
    if change.previous is None:
        outcome = f"nothing to remove: {plugin.name} was not installed in {target.title} by plugin-gen"
    facts = {"target": target.name, "plugin": plugin.name, "pluginVersion": change.previous}
    return carry_out(args, change, facts, outcome)
