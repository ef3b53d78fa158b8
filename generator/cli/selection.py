"""Finds the plugins that a command line means."""

import contextlib
import functools
import io
import json
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from generator import config
from generator.bundle import scan
from generator.bundle.model import Bundle
from generator.cli import output
from generator.config import Plugin
from generator.core.errors import Refused, shown
from generator.pipeline import content, plugins, steps
from generator.pipeline.plan import PluginPlan
from generator.system.cache import Cache


class Selected(NamedTuple):
    bundle: Bundle
    settings: Plugin | None
    """What its project's config says, if it was found through one."""
    checked: Callable[[], PluginPlan | None]
    """Gives what check finds for it, if a config covers it."""


def for_each(args: Namespace, act: Callable[[Selected], int]) -> int:
    """Act on the folder that BUNDLE names, or else on each configured plugin. Returns the worst exit code.

    Among several, a refusal of one does not stop the rest, and their JSON reports are printed as one list.
    """
    chosen = plugins_meant(args)
    if len(chosen) == 1:
        return act(chosen[0])
    codes, reports = [0], []
    for selected in chosen:
        if not args.json:
            output.say(f"{selected.bundle.name} ({shown(selected.bundle.folder)})", "bold")
        with contextlib.redirect_stdout(io.StringIO()) if args.json else contextlib.nullcontext() as captured:
            try:
                codes.append(act(selected))
            except Refused as refusal:
                for message in refusal.messages:
                    output.error(f"plugin {selected.bundle.name}: {message}")
                codes.append(refusal.code)
        if captured and captured.getvalue():
            reports.append({"plugin": selected.bundle.name} | json.loads(captured.getvalue()))
    if args.json:
        output.as_json({"plugins": reports})
    return max(codes)


def plugins_meant(args: Namespace) -> list[Selected]:
    if args.bundle:
        bundle = scan.standalone(Path(args.bundle)).bundle
        return [Selected(bundle, None, lambda: _in_its_project(bundle))]
    cache = Cache()
    run = content.start(config.find(Path.cwd(), cache), cache)
    scanned, _ = content.scans(run, args.plugin)
    plan = functools.cache(lambda: steps.run(run.project, cache, steps.Options(checking=True, plugin=args.plugin)))

    def selected(number: int, found: plugins.Found) -> Selected:
        # What `exclude` names is installed too.
        whole = scan.scan(run.documents, found.location._replace(exclude=()), cache)
        return Selected(whole.bundle, found.settings, lambda: plan().plugins[number])

    chosen = [selected(number, found) for number, (found, _) in enumerate(scanned)]
    # Where each harness has a folder of its own, the one that is made for the target is meant.
    suited = {one.bundle.name for one in chosen if one.settings and args.target in one.settings.targets}
    return [
        one for one in chosen if one.bundle.name not in suited or (one.settings and args.target in one.settings.targets)
    ]


def require_fresh(selected: Selected, target: str, is_wired: bool) -> None:
    """A plugin that comes with its project is checked against the code; any other against its own digest."""
    bundle = selected.bundle
    if planned := selected.checked():
        # A hand-written manifest is there whether or not its target is listed.
        is_wired &= target in planned.content.plugin.targets
        stale = ", ".join(planned.stale[:5])
    else:
        stale = "" if scan.is_intact(scan.standalone(bundle.folder)) else "its files do not match a recorded digest"
    if stale:
        raise Refused.at(bundle.folder, f"stale ({stale}), so it was not installed; run `plugin-gen gen` first")
    if not is_wired:
        raise Refused.at(bundle.folder, f"not generated for {target}; add that to `targets`, and run gen")


def _in_its_project(bundle: Bundle) -> PluginPlan | None:
    """What check finds for a plugin, if the nearest config covers it."""
    cache = Cache()
    project = config.nearest(bundle.folder, cache)
    if not project:
        return None
    listed = plugins.survey(project, (run := content.start(project, cache)).documents).plugins
    here = [found for found in listed if run.tree.top / found.location.folder == bundle.folder]
    for found in (found for found in here if len(here) == 1 or found.name == bundle.name):
        plan = steps.run(project, cache, steps.Options(checking=True, plugin=found.name))
        return next(plugin for plugin in plan.plugins if plugin.content.scan.bundle.folder == bundle.folder)
    return None
