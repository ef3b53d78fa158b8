"""gen and check from a git hook: they describe what is being committed, not the working tree."""

import contextlib
import functools
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from generator import config
from generator.config import ApiSource, CliSource, Project, Source
from generator.core import globs
from generator.core.errors import Failure, Message, Refused
from generator.pipeline import content, steps
from generator.pipeline.plan import Plan
from generator.sources.dependencies import is_prose
from generator.system import files
from generator.system import tree as trees
from generator.system.cache import Cache
from generator.system.files import Edit
from generator.system.git import Repo, open_repo, require_repo

Hook = Literal["git", "pre-commit"]
"""Git's own hook stages the result. The pre-commit framework has put unstaged edits aside, and could lose them if the
index moved, so under it nothing is staged."""

# Where hook managers keep the unstaged part of a partly staged file while hooks run.
_HIDDEN_EDITS = ("info/lefthook-unstaged.patch", "lint-staged_unstaged.patch")
PENDING_MERGE = "plugin-gen-merge"


class Outcome(NamedTuple):
    plans: Sequence[Plan]
    notices: Sequence[Message]


def describe(starts: Sequence[Path], cache: Cache, options: steps.Options, hook: Hook) -> Outcome:
    """Plan for each of a repository's projects, and then apply all of the plans or none."""
    repo = require_repo(open_repo(starts[0]), "a hook")
    staged = repo.staged_tree()
    tree = trees.committed(repo, staged) if hook == "git" else trees.working(repo.top, untracked=False)
    changed = functools.cache(lambda: repo.changed_paths(repo.head, staged) if repo.head else tree.paths)
    plans: list[Plan] = []
    notices = []
    with contextlib.ExitStack() as locks:
        for start in starts:
            if not (project := config.nearest(start, cache, lambda file: tree.get(tree.relative(file)))):
                notices.append(
                    Message(None, f"this commit has no config for {start}, so no plugin was regenerated there")
                )
            elif project.root not in (other.run.project.root for other in plans):
                locks.enter_context(files.locked(project.root))
                try:
                    plan = steps.make_plan(content.start(project, cache, tree), options, changed)
                    if plan.faults:
                        raise Refused(*plan.faults)
                    plans.append(plan)
                except Failure as failure:
                    # Someone who only writes the docs may not have the project's dependencies.
                    if hook != "git" or repo.incoming or any(map(_concerns(project, tree), changed())):
                        raise
                    first = failure.messages[0]
                    notices.append(
                        first._replace(text=f"{first.text}\n  (this commit cannot change the plugin, so it goes on)")
                    )
        if not options.checking:
            _apply(plans, repo, tree, hook)
    plugins = [plugin for plan in plans for plugin in plan.plugins]
    notices += (notice for plugin in plugins for notice in plugin.content.withheld)
    advice = [notice for plan in plans for notice in plan.notices]
    advice += (notice for plugin in plugins if plugin.stale for notice in plugin.notices)
    # A notice that came with every commit would soon be passed over, so each is given once in a clone.
    for notice in advice:
        if not cache.load(key := ["notice", str(repo.top), str(notice.file), notice.text]):
            cache.store(key, True)
            notices.append(notice)
    return Outcome(plans, notices)


def prepare_merge(repo: Repo, outcome: Outcome) -> bool:
    """Returns whether `finish_merge` must amend the merge, since git commits the tree from before the hook."""
    marker = repo.git_dir / PENDING_MERGE
    marker.unlink(missing_ok=True)
    if any(plan.stale for plan in outcome.plans):
        marker.write_text(f"{repo.head} {repo.staged_tree()}")
    return marker.exists()


def finish_merge(repo: Repo) -> None:
    """Put the files that were staged for a merge into its commit. A fast-forward is never touched."""
    marker = repo.git_dir / PENDING_MERGE
    with contextlib.suppress(FileNotFoundError):
        parent, tree = marker.read_text().split()
        marker.unlink()
        if repo.find_commit("HEAD^2") and (repo.find_commit("HEAD^"), repo.staged_tree()) == (parent, tree):
            repo.amend_head(tree)


def _apply(plans: Sequence[Plan], repo: Repo, tree: trees.Tree, hook: Hook) -> None:
    def edits(read: Callable[[str], bytes | None]) -> list[Edit]:
        """Two projects may both edit one marketplace file, so each starts from what the last has left."""
        merged: dict[str, Edit] = {}
        for plan in plans:
            for edit in plan.edits(lambda path: merged[path].after if path in merged else read(path)):
                merged[edit.path] = merged.pop(edit.path, edit)._replace(after=edit.after)
        return list(merged.values())

    def in_index(index: Repo) -> list[Edit]:
        return edits(lambda path: index.blob(f":{path}"))

    if not any(plan.stale for plan in plans):
        return
    on_disk = edits(lambda path: files.current(repo.top / path))
    indexes = [(index, in_index(index)) for index in (repo, repo.waiting_index()) if index and hook == "git"]
    _refuse_hidden_edits(repo, on_disk)
    files.apply(repo.top, on_disk)
    for index, staged in indexes:
        index.stage({edit.path: edit.after for edit in staged}, tree.modes)


def _refuse_hidden_edits(repo: Repo, edits: Sequence[Edit]) -> None:
    """A manager cannot put unstaged edits back into a file that a hook has changed, and leaves them in a stash."""
    saved = [folder / name for name in _HIDDEN_EDITS for folder in {repo.git_dir, repo.common_dir}]
    # Git quotes a path that is not ASCII, and writes its bytes in octal.
    patches = b"".join(filter(None, map(files.current, saved))).replace(b'+++ "', b"+++ ")
    patches = re.sub(rb"\\([0-3][0-7]{2})", lambda octal: bytes([int(octal[1], 8)]), patches)
    for edit in edits:
        if os.fsencode(f"+++ b/{edit.path}") in patches:
            remedy = "stage all of this file or none of it, and commit again"
            raise Refused.at(repo.top / edit.path, f"gen must edit it, and could lose its unstaged part; {remedy}")


def _concerns(project: Project, tree: trees.Tree) -> Callable[[str], object]:
    """A test of whether a change to a path could change the plugin, which needs no source to be read."""
    plugin = project.plugin
    patterns = [project.file.name, "." if project.marketplace else plugin.folder, *filter(None, [plugin.templates])]
    watched = [_watched(source) for source in plugin.sources]
    patterns += [pattern for known in watched for pattern in known or ()]
    places = [tree.relative(project.root / pattern) for pattern in patterns]
    is_named = globs.matcher(
        [*places, *map(tree.resolve, places), "**/*marketplace.json", *(p for p in patterns if p[:2] == "**")]
    )
    return lambda path: is_named(path) or (None in watched and not is_prose(path))


def _watched(source: Source) -> list[str] | None:
    """The patterns of the files that a source reads, or None if it may read any code."""
    inputs = source.execution.inputs
    if isinstance(source, ApiSource) and not source.command:
        return ["**/*.py", "**/*.pyi"]
    if isinstance(source, CliSource):
        words = [
            *filter(None, [source.spec, source.messages]),
            *source.help,
            *source.command,
            *(["**/*.py"] if source.parser else []),
        ]
        inputs = inputs if source.parser or source.help or source.command else ()
    else:
        words = list(source.command)
    return None if inputs is None else [*inputs, *(word for word in words if word != ".")]
