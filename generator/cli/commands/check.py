"""`plugin-gen check`."""

import os
import sys
from argparse import Namespace

from generator.cli import output, report
from generator.cli.commands.gen import planned, show


def run(args: Namespace) -> int:
    plan = planned(args, checking=True)
    if plan is None:
        return 0
    show(args, plan, report.stale(plan, args.base))
    if os.environ.get("GITHUB_ACTIONS") == "true":
        for line in report.annotations(plan, args.base):
            output.say(line, stream=sys.stderr if args.json else sys.stdout)
    return 1 if plan.stale or plan.faults else 0
