"""Finds the plugins that a command line means."""

from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from generator import config
from generator.bundle import scan
from generator.bundle.model import Bundle
from generator.config import Plugin
from generator.core.errors import Refused
from generator.pipeline import content, steps
from generator.system.cache import Cache


class Selected(NamedTuple):
    bundle: Bundle
    settings: Plugin | None
    """What its project's config says, if it was found through one."""


def for_each(args: Namespace, act: Callable[[Selected], int]) -> int:
    """Returns the worst exit code."""
    return max(map(act, plugins(args)))


def plugins(args: Namespace) -> list[Selected]:
    """The folder that BUNDLE names, or else the configured plugins."""
    if args.bundle:
        return [Selected(scan.standalone(Path(args.bundle)).bundle, None)]
    project = config.find(Path.cwd(), Cache())
    return [Selected(scan.standalone(content.folder(project)).bundle, project.plugin)]


def require_fresh(bundle: Bundle, target: str, is_wired: bool) -> None:
    """A plugin that comes with its project is checked against the code; any other against its own digest."""
    cache = Cache()
    project = config.nearest(bundle.folder, cache)
    if project and content.folder(project) == bundle.folder:
        # A hand-written manifest is there whether or not its target is listed.
        is_wired &= target in project.plugin.targets
        stale = ", ".join(steps.run(project, cache, steps.Options(checking=True)).stale[:5])
    else:
        stale = "" if scan.is_intact(scan.standalone(bundle.folder)) else "its files do not match a recorded digest"
    if stale:
        raise Refused.at(bundle.folder, f"stale ({stale}), so it was not installed; run `plugin-gen gen` first")
    if not is_wired:
        raise Refused.at(bundle.folder, f"not generated for {target}; add that to `targets`, and run gen")
