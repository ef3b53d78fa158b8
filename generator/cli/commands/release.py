"""`plugin-gen release`."""

from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from generator import config
from generator.cli import change_report, output, report
from generator.cli.change_report import Section
from generator.contract.model import Change
from generator.pipeline import steps
from generator.pipeline.plan import PluginPlan
from generator.system.cache import Cache


def run(args: Namespace) -> int:
    change_report.refuse_two_formats(args)
    cache = Cache(enabled=not args.no_cache)
    options = steps.Options(plugin=args.plugin, releasing=True, progress=output.progress)
    plan = steps.run(config.find(Path.cwd(), cache), cache, options, write=not args.dry_run)
    for notice in [*report.some_notices(plan), *plan.faults]:
        output.notice(notice)
    moved = [plugin for plugin in plan.plugins if plugin.stale]
    if args.json:
        output.as_json({"dryRun": args.dry_run, "plugins": [report.plugin_json(plan, plugin) for plugin in moved]})
        return 0
    sections = []
    for plugin in moved:
        versions = (
            [plugin.decision.record.version] if args.markdown else [plugin.previous, plugin.decision.record.version]
        )
        title = f"{report.title(plugin, plan)} {' -> '.join(dict.fromkeys(versions))}"
        sections.append(Section(title, _changes(plugin)))
    if args.markdown:
        print(change_report.markdown(plan.run, sections, ""), end="")
    elif sections:
        change_report.show(sections)
    else:
        output.say("no plugin has changed since its last release", "green")
    return 0


def _changes(plugin: PluginPlan) -> Sequence[Change]:
    old, new = plugin.decision.before.digest, plugin.decision.record.digest
    if old is None:
        return [Change("additive", "plugin", plugin.name, "first release")]
    if old != new and not plugin.changes:
        return [Change("text", "plugin", plugin.name, "changed, but this clone has no earlier release of that name")]
    return plugin.changes
