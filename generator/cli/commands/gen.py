"""`plugin-gen gen`, and what it shares with check."""

import sys
from argparse import Namespace
from collections.abc import Iterable, Sequence
from pathlib import Path

from generator import config
from generator.cli import output, report
from generator.pipeline import steps as pipeline
from generator.pipeline.plan import Plan
from generator.sources import Reading
from generator.system.cache import Cache


def run(args: Namespace) -> int:
    plan = planned(args, checking=False)
    if plan is None:
        return 0
    show(args, plan, report.generated(plan))
    if plan.edits and args.hook == "pre-commit":
        output.error("the plugin was regenerated; `git add` these files, new ones too, and commit again")
        return 1
    return 0


def planned(args: Namespace, checking: bool) -> Plan | None:
    """The plan, applied unless `checking`; None for a commit that does not concern the plugin."""
    cache = Cache(enabled=not args.no_cache)
    options = pipeline.Options(checking, args.base, _timings if args.timings else None)
    if args.hook:
        from generator.pipeline import commit

        return commit.describe(Path.cwd(), cache, options, staged=args.hook == "git")
    return pipeline.run(config.find(Path.cwd(), cache), cache, options)


def show(args: Namespace, plan: Plan, lines: Iterable[report.Line]) -> None:
    # A hook that has nothing to do says nothing.
    silent = args.hook and not plan.edits
    for notice in () if silent else plan.notices:
        output.notice(notice)
    if args.json:
        output.as_json(report.as_json(plan))
    elif not silent:
        for text, style in lines if plan.edits else [report.fresh(plan)]:
            output.say(text, style)


def _timings(readings: Sequence[Reading]) -> None:
    for reading in sorted(readings, key=lambda reading: -reading.seconds):
        how = "cached" if reading.cached else "read"
        hint = "" if reading.cacheable or reading.source.url else "  (on every run, until it declares `inputs`)"
        output.say(f"{reading.seconds * 1000:7.0f} ms  {how:6}  {reading.source.label}{hint}", "dim", sys.stderr)
