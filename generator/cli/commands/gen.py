"""`plugin-gen gen`, and what it shares with check."""

import sys
from argparse import Namespace
from collections.abc import Iterable, Sequence
from pathlib import Path

from generator import config
from generator.cli import output, report
from generator.config import label
from generator.pipeline import steps
from generator.pipeline.plan import Plan
from generator.sources.reading import Reading
from generator.system.cache import Cache


def run(args: Namespace) -> int:
    plan = planned(args, checking=False)
    if plan is None:
        return 0
    show(args, plan, report.generated(plan))
    if plan.stale and args.hook == "pre-commit":
        output.error("the plugin was regenerated; `git add` these files, new ones too, and commit again")
        return 1
    return 0


def planned(args: Namespace, checking: bool) -> Plan | None:
    """The plan, applied unless `checking`, once its notices are shown. A commit may have none."""
    cache = Cache(enabled=not args.no_cache)
    options = steps.Options(checking, args.base, args.plugin, checking and args.released, output.progress)
    options = options._replace(on_read=_timings if args.timings else None)
    if args.hook:
        from generator.pipeline import commit

        plans, notices = commit.describe([Path.cwd()], cache, options, args.hook)
    else:
        plans = [steps.run(config.find(Path.cwd(), cache), cache, options)]
        notices = report.some_notices(plans[0])
    for notice in notices:
        output.notice(notice)
    return plans[0] if plans else None


def show(args: Namespace, plan: Plan, lines: Iterable[report.Line]) -> None:
    for fault in plan.faults:
        output.error(str(fault))
    if args.json:
        output.as_json(report.as_json(plan))
    elif plan.stale or not (args.hook or plan.faults):  # a hook that has nothing to do says nothing
        for text, style in lines if plan.stale else [report.fresh(plan)]:
            output.say(text, style)


def _timings(readings: Sequence[Reading]) -> None:
    for reading in sorted(readings, key=lambda reading: -reading.seconds):
        how = "cached" if reading.cached else "read"
        could_be_kept = not reading.cacheable and not getattr(reading.source, "url", None)
        hint = "  (on every run, until it declares `inputs`)" if could_be_kept else ""
        output.say(f"{reading.seconds * 1000:7.0f} ms  {how:6}  {label(reading.source)}{hint}", "dim", sys.stderr)
