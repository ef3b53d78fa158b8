"""The steps of gen and check, in order: content, version, edits. gen applies the plan, and check reports it."""

import functools
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from generator.bundle.scan import Scan
from generator.config import Project
from generator.contract.model import CONTRACT, Files
from generator.core.errors import InputError, Message
from generator.pipeline import content as planning
from generator.pipeline import decision, drift, plan, plugins
from generator.pipeline.build import stale_names
from generator.pipeline.comparison import Archive, files_of
from generator.pipeline.content import Content, Run
from generator.pipeline.plan import Plan, PluginPlan
from generator.sources.reading import Progress, Reading
from generator.system import files
from generator.system.cache import Cache
from generator.system.git import Repo


class Options(NamedTuple):
    checking: bool = False
    """Write nothing, and accept a version that is higher than the base asks for."""
    base: str | None = None
    """Replaces the config's."""
    plugin: str | None = None
    """The name of the only plugin to plan for."""
    releasing: bool = False
    """Move the versions that otherwise wait for a release."""
    progress: Progress | None = None
    on_read: Callable[[Sequence[Reading]], None] | None = None


_GEN = Options()


def run(project: Project, cache: Cache, options: Options = _GEN, write: bool = True) -> Plan:
    """Plan for the working tree, and apply the plan unless this is a check or a dry run."""
    with files.locked(project.root):
        made = make_plan(planning.start(project, cache), options)
        if write and not options.checking:
            files.apply(made.run.tree.top, made.on_disk())
    return made


def make_plan(run: Run, options: Options, committing: Callable[[], Sequence[str]] | None = None) -> Plan:
    """From a hook, `committing` gives the paths that the commit changes."""
    scanned, notices = planning.scans(run, options.plugin)
    contents = planning.contents(run, scanned, options.progress)
    if options.on_read:
        options.on_read([reading for content in contents for reading in content.readings])
    archive = Archive(run, run.tree.repo, contents) if run.tree.repo else None
    plans = []
    for (found, _), content in zip(scanned, contents, strict=True):
        with plugins.naming(found.name):
            drift.remember(run, content)
            if committing and archive and archive.repo.head and content.regenerated:
                content = drift.without_drift(run, content, archive, committing())
            plans.append(_plan_plugin(run, content, archive, options, bool(committing)))
    names = Counter(planned.name for planned in plans)
    return Plan(run, plans, notices, {name for name, count in names.items() if count > 1})


def _plan_plugin(run: Run, content: Content, archive: Archive | None, options: Options, is_commit: bool) -> PluginPlan:
    _refuse_newer_files(content)
    base = options.base or content.plugin.base
    if content.plugin.bump == "commit":
        decided = decision.decide(run, content, archive, base, options.checking)
        if options.checking and not options.releasing and decision.is_foreign_release(run, decided):
            decided = decision.until_release(run, content)
    # A plugin's first record is written at once: a release needs something to compare with.
    # When two releases are merged, neither's number stands for the result.
    elif (
        options.releasing or not (content.scan.record.digest or options.checking) or decision.in_conflict(run, content)
    ):
        decided = decision.decide(run, content, archive, None, options.checking)
    else:
        decided = decision.until_release(run, content)
    planned = plan.for_plugin(run, content, decided, is_commit, options.checking)
    planned = planned._replace(faults=_faults(run, content, base))
    if not planned.stale:
        return planned
    notices = [*content.notices, *(() if content.withheld else drift.unsettled(run, content))]
    return planned._replace(content=content._replace(notices=notices), changes=decided.changes())


def _faults(run: Run, content: Content, base: str | None) -> list[Message]:
    """Where authored text names what the code lacks. A name that was just removed shows only by an earlier contract."""
    bundle, faults = content.scan.bundle, list(content.built.faults)
    for old in _earlier_files(run.tree.repo, content.scan, base) if content.readings else ():
        faults += stale_names(bundle, old, content.file, content.readings, run.cache)
    messages = (Message(bundle.folder / path if path else run.project.file, text) for path, text in faults)
    return list(dict.fromkeys(messages))


def _earlier_files(repo: Repo | None, scanned: Scan, base: str | None) -> list[Files]:
    """The plugin's files at the base or HEAD, and in what is being merged. Without a commit, the files here."""
    if not (repo and (commit := (base and repo.find_commit(base)) or repo.head)):
        return [files_of(scanned)]

    def read(commit: str, path: str) -> bytes | None:
        return repo.blob(f"{commit}:{scanned.path(path)}")

    return [functools.partial(read, one) for one in (commit, *(theirs for _, theirs in repo.incoming))]


def _refuse_newer_files(content: Content) -> None:
    if content.regenerated and (newer := drift.newer_generator(content)):
        raise InputError.at(
            content.scan.bundle.folder / CONTRACT,
            f"plugin-gen {newer} wrote these files, and this older one would undo that; upgrade plugin-gen",
        )
