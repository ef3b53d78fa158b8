"""`preflight`: the tier and verdict of each requirement on one harness, or on all of them."""

import argparse
import contextlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from generator import config
from generator.bundle import scan as bundle
from generator.cli import output
from generator.core.errors import InputError, MissingKey, Refused
from generator.harnesses import requirements, targets
from generator.harnesses.compile import wire
from generator.install import preflight
from generator.render.templates import Templates
from generator.system.cache import Cache


def run(args: argparse.Namespace) -> int:
    if args.assume_version and not args.target:
        raise InputError("--assume-version is the version of one harness; name it with --target")
    folder = Path(args.targets_dir) if args.targets_dir else None
    chosen = [targets.load(name, folder) for name in ([args.target] if args.target else targets.names(folder))]
    settings = None if args.bundle else config.find(Path.cwd(), Cache())
    plugin = bundle.load(settings.folder if settings else Path(args.bundle))
    requirements.checked(plugin)  # before any harness is started

    for target in chosen:
        if args.target or (settings and target.name in settings.targets):
            # What stops gen from wiring a requirement must not pass here. A refusal is reported below.
            with contextlib.suppress(Refused, MissingKey):
                wire(plugin, [target], [], plugin.name, Templates())

    def report(target: targets.Target) -> preflight.Report:
        return preflight.report(plugin, target, args.assume_version or preflight.installed_version(target))

    with ThreadPoolExecutor() as pool:
        reports = list(pool.map(report, chosen))
    if args.json:
        output.as_json(reports[0].as_json() if args.target else {"targets": [found.as_json() for found in reports]})
    elif args.target:
        preflight.show(reports[0])
    else:
        preflight.show_matrix(reports)
    # The matrix shows every harness, and fails only for those that the plugin is meant for.
    meant = [found for found in reports if args.target or not settings or found.target.name in settings.targets]
    if refusals := [refusal for found in meant for refusal in found.refusals]:
        raise Refused(*refusals)
    return 0
