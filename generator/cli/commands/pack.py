"""`pack`: write a folder that a harness's own installer takes."""

import argparse
from pathlib import Path

from generator.cli import output, selection
from generator.core.errors import Refused, shown
from generator.harnesses import inventory, requirements, targets
from generator.harnesses.verdict import judge
from generator.install import packing, preflight

_MAX_NAMED = 5


def run(args: argparse.Namespace) -> int:
    target = targets.load(args.target)
    chosen = selection.plugins_meant(args)
    bundles = [selected.bundle for selected in chosen]
    for selected, bundle in zip(chosen, bundles, strict=True):
        # The folder is for other machines, so the harness and the system on this one have no say.
        outcomes = [judge(requirement, target) for requirement in requirements.checked(bundle)]
        if refusals := [outcome.refusal for outcome in outcomes if outcome.verdict == "REFUSE"]:
            raise Refused(*refusals, f"{bundle.name} was not packed")
        selection.require_fresh(selected, target.name, preflight.is_wired(bundle, target))
    folder = Path(args.dir)
    pack = packing.pack(bundles, target, folder)
    for notice in pack.notices:
        output.notice(notice)
    for bundle in bundles:
        for part in (part for part in inventory.parts(bundle, target) if part.reaches == "absent"):
            output.notice(f"{bundle.name}: the {part.kind} {part.name} is absent: {part.lossage}")
    if args.json:
        plugins = [{"plugin": bundle.name, "pluginVersion": bundle.version} for bundle in bundles]
        written = [edit.path for edit in pack.edits if edit.after is not None]
        removed = [edit.path for edit in pack.edits if edit.after is None]
        facts = {"target": target.name, "folder": shown(folder), "plugins": plugins}
        output.as_json(facts | {"written": written, "removed": removed})
    else:
        names = ", ".join(f"{bundle.name} {bundle.version}" for bundle in bundles)
        names = f"{len(bundles)} plugins" if len(bundles) > _MAX_NAMED else names
        output.say(f"packed {names} for {target.title} ({shown(folder)})", "green")
    return 0
