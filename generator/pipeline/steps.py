"""The steps of gen and check, in order: content, version, edits. gen applies the plan, and check reports it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from generator.config import Project
from generator.contract.model import CONTRACT
from generator.core.errors import InputError
from generator.pipeline import content as planning
from generator.pipeline import decision, drift, plan
from generator.pipeline.comparison import Archive
from generator.pipeline.content import Content, Run
from generator.pipeline.plan import Plan
from generator.sources.reading import Progress, Reading
from generator.system import files
from generator.system.cache import Cache


class Options(NamedTuple):
    checking: bool = False
    """Write nothing, and accept a version that is higher than the base asks for."""
    base: str | None = None
    """Replaces the config's."""
    progress: Progress | None = None
    on_read: Callable[[Sequence[Reading]], None] | None = None


_GEN = Options()


def run(project: Project, cache: Cache, options: Options = _GEN) -> Plan:
    """Plan for the working tree, and apply the plan unless `options.checking`."""
    with files.locked(project.root):
        made = make_plan(planning.start(project, cache), options)
        if not options.checking:
            files.apply(made.run.tree.top, made.on_disk())
    return made


def make_plan(run: Run, options: Options, committing: Callable[[], Sequence[str]] | None = None) -> Plan:
    """From a hook, `committing` gives the paths that the commit changes."""
    contents = planning.contents(run, options.progress)
    if options.on_read:
        options.on_read([reading for content in contents for reading in content.readings])
    archive = Archive(run, run.tree.repo, contents) if run.tree.repo else None
    plans = []
    for content in contents:
        drift.remember(run, content)
        if committing and archive and archive.repo.head and content.regenerated:
            content = drift.without_drift(run, content, archive, committing())
        _refuse_newer_files(content)
        decided = decision.decide(run, content, archive, options.base, options.checking)
        planned = plan.for_plugin(run, content, decided, bool(committing))
        if planned.stale:
            decided.changes()  # while the old contract is still there
            notices = [*content.notices, *(() if content.withheld else drift.unsettled(run, content))]
            planned = planned._replace(content=content._replace(notices=notices))
        plans.append(planned)
    return Plan(run, plans)


def _refuse_newer_files(content: Content) -> None:
    if content.regenerated and (newer := drift.newer_generator(content)):
        raise InputError.at(
            content.scan.bundle.folder / CONTRACT,
            f"plugin-gen {newer} wrote these files, and this older one would undo that; upgrade plugin-gen",
        )
