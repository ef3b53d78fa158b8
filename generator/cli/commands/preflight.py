"""`preflight`: the tier and verdict of each requirement on one harness, or on all of them."""

import argparse
import contextlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from generator.cli import output, preflight_report, selection
from generator.core.errors import InputError, MissingKey, Refused
from generator.harnesses import targets
from generator.harnesses.compile import wire
from generator.install import preflight
from generator.render.templates import Templates


def run(args: argparse.Namespace) -> int:
    if args.assume_version and not args.target:
        raise InputError("--assume-version is the version of one harness; name it with --target")
    folder = Path(args.targets_dir) if args.targets_dir else None
    chosen = [targets.load(name, folder) for name in ([args.target] if args.target else targets.names(folder))]
    return selection.for_each(args, lambda selected: _report(args, selected, chosen))


def _report(args: argparse.Namespace, selected: selection.Selected, chosen: list[targets.Target]) -> int:
    plugin, settings = selected.bundle, selected.settings
    for target in chosen:
        if args.target or (settings and target.name in settings.targets):
            # What stops gen from wiring a requirement must not pass here. A refusal is reported below.
            with contextlib.suppress(Refused, MissingKey):
                wire(plugin, [target], [], plugin.name, Templates())

    with ThreadPoolExecutor() as pool:
        reports = list(pool.map(lambda target: preflight.report(plugin, target, args.assume_version), chosen))
    if args.json:
        values = [preflight_report.as_json(report) for report in reports]
        output.as_json(values[0] if args.target else {"targets": values})
    elif args.target:
        preflight_report.show(reports[0])
    else:
        preflight_report.show_matrix(reports)
    # The matrix shows every harness, and fails only for those that the plugin is meant for.
    meant = [report for report in reports if args.target or not settings or report.target.name in settings.targets]
    if refusals := [refusal for report in meant for refusal in report.refusals]:
        raise Refused(*refusals)
    return 0
