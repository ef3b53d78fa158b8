"""gen and check from a git hook: they describe what is being committed, not the working tree."""

import contextlib
import os
import posixpath
from collections.abc import Callable
from pathlib import Path

from generator import config, sources
from generator.bundle import manifest
from generator.bundle.copies import MARKETPLACE
from generator.cli import output
from generator.config import Config
from generator.core.errors import Failure, shown
from generator.pipeline import plan as planning
from generator.pipeline import steps as pipeline
from generator.pipeline.plan import Plan, Reader
from generator.system import files, globs
from generator.system.cache import Cache
from generator.system.files import Edit
from generator.system.git import Repo, require_repo
from generator.versioning import version
from generator.versioning.history import History


def describe(start: Path, cache: Cache, options: pipeline.Options, staged: bool) -> Plan | None:
    """Plan for the index, and stage the result; None if the commit does not concern the plugin.

    Without `staged`, plan for the tracked files and stage nothing: the pre-commit framework has put the unstaged
    edits aside, and could lose them if the index moved.
    """
    repo = require_repo(start, "a hook")._replace(tracked_only=True)
    if not staged:
        settings = config.find(start, cache)
    elif found := config.nearest(start, cache, lambda files: repo.blobs(f":{repo.relative(file)}" for file in files)):
        settings = found
    else:
        output.notice(f"this commit has no config for {start}, so no plugin was regenerated there")
        return None
    prefix = repo.relative(settings.home)
    concerns = _matcher(settings, repo)
    if staged and not _is_due(settings, repo, cache, concerns):
        return None
    with files.locked(settings.home), contextlib.ExitStack() as stack:
        view = repo
        differing = repo.differing()
        if any(map(concerns, differing)):
            from generator.system import snapshot

            edited = [] if staged else [path for path, tag in differing.items() if tag == "C"]
            view = stack.enter_context(snapshot.of_index(repo, edited))
        try:
            plan = pipeline.plan(
                settings._replace(root=view.top / prefix), cache, options, view, _in_index(view, prefix)
            )
        except Failure as failure:
            raise _in_real_paths(failure, view, repo) from None
        if plan.edits and not options.checking:
            _apply(plan, settings.home, repo, prefix, staged)
    return plan


def _matcher(settings: Config, repo: Repo) -> Callable[[str], bool]:
    """Whether a path, from the top of the repository, could change the plugin."""
    patterns = [settings.file.name, settings.plugin, *filter(None, [settings.templates])]
    patterns += [pattern for source in settings.sources for pattern in sources.watched(source)]
    # A source that declares no inputs may read anything, also above the project.
    if sources.ANYTHING in patterns:
        return lambda path: True
    places = {repo.relative(place) for p in patterns for place in (settings.home / p, (settings.home / p).resolve())}
    matchers = [globs.matcher(p) for p in {*places, f"**/{MARKETPLACE}", "**/.gitignore", "**/.gitattributes"}]

    def concerns(path: str) -> bool:
        # A submodule or a link changes as one path, whatever is watched inside it.
        is_folder = any(place.startswith(f"{path}/") for place in places) or os.path.isdir(f"{repo.top}/{path}")
        return is_folder or any(matcher.fullmatch(path) for matcher in matchers)

    return concerns


def _is_due(settings: Config, repo: Repo, cache: Cache, concerns: Callable[[str], bool]) -> bool:
    if repo.head is None or (repo.git_dir / "MERGE_HEAD").exists():
        return True
    if any(map(concerns, repo.paths("diff-index", "--cached", "--name-only", "-z", repo.head))):
        return True
    # A clean merge runs no pre-commit hook, and can bring a number that this branch has used.
    past = History(repo, settings.folder, cache).of_commit(repo.head)
    return past.tip is not None and not settings.base and version.reused(past.tip, past)


def _in_index(repo: Repo, prefix: str) -> Reader:
    return lambda paths: repo.blobs(":" + posixpath.normpath(f"{prefix}/{path}") for path in paths)


def _in_real_paths(failure: Failure, view: Repo, repo: Repo) -> Failure:
    if view is repo:
        return failure
    messages = [
        str(message).replace(shown(view.top), shown(repo.top)).removeprefix("./") for message in failure.messages
    ]
    messages[-1] += "\n  (the hook reads what is being committed, without unstaged edits or untracked files)"
    return type(failure)(*messages)


def _apply(plan: Plan, home: Path, repo: Repo, prefix: str, staged: bool) -> None:
    indexes = [repo] if staged else []
    # `git commit PATH` gives hooks a throwaway index. The real one waits as the lock file.
    if staged and os.path.basename(os.environ.get("GIT_INDEX_FILE", "")).startswith("next-index-"):
        indexes.append(repo._replace(index_file=str(repo.git_dir / "index.lock")))
    changes = [(index, _carried(plan, _in_index(index, prefix))) for index in indexes]
    files.apply(home, _carried(plan, pipeline.on_disk(home)))
    for index, edits in changes:
        index.stage({posixpath.normpath(f"{prefix}/{edit.path}"): edit.after for edit in edits})


def _carried(plan: Plan, read: Reader) -> list[Edit]:
    """The commit's edits, made to another copy of the same files, which keeps the user's work in them."""
    copies = plan.scan.copies
    contents = read([plan.path(copy.path) for copy in copies])
    record = manifest.stored_record(contents[-1])
    raised = record and version.raised_above(record, plan.record.version)
    # A file that is half typed is left as it is.
    copies = [] if raised else [copy for copy, data in zip(copies, contents, strict=True) if manifest.stored(data)]
    stale = set(plan.stale)
    edits = planning.edits(plan._replace(scan=plan.scan._replace(copies=copies)), read)
    return [edit for edit in edits if edit.path in stale]
