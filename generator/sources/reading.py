"""Reads the configured sources side by side, or takes their results from the cache."""

import contextlib
import functools
import json
import os
import re
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from generator.config import Plugin, Source, label
from generator.core.errors import Failure, Message, SourceError
from generator.core.values import Json, fingerprint, sha256
from generator.runtime.process import end_all, start_thread
from generator.sources import environment
from generator.sources.dependencies import Dependency
from generator.sources.kind import kind
from generator.sources.workspace import Checkouts, Workspace
from generator.system.cache import Cache
from generator.system.checkout import SETTINGS_FILE

_MAX_AT_ONCE = 8
_MAX_NAMED = 5

Progress = Callable[[Callable[[], str]], contextlib.AbstractContextManager[object]]
"""Shows, while its block runs, what the function that it is given says."""


class Reading(NamedTuple):
    source: Source
    digest: str
    """Stands for the result in a cache key, so that a large one need not be decoded."""
    result: Callable[[], Json]
    dependencies: dict[Dependency, str]
    setup: str
    """The hash of the source's table and of the environment that it ran in."""
    cacheable: bool = True
    cached: bool = False
    seconds: float = 0
    notices: Sequence[Message] = ()


class Failed(NamedTuple):
    failure: Failure
    named: Sequence[str] = ()
    """The files that were kept from the source, and that its error seems to be about."""
    unseen: Sequence[str] = ()
    """All that were kept from it."""


def read_all(jobs: Sequence[tuple[Plugin, Source]], checkouts: Checkouts, progress: Progress | None) -> list[Reading]:
    """One reading for each source, in order. Every source's failure is reported."""
    results = try_all(jobs, checkouts, progress)
    if failures := [result.failure for result in results if isinstance(result, Failed)]:
        raise type(failures[0])(*(message for failure in failures for message in failure.messages))
    return [result for result in results if isinstance(result, Reading)]


def try_all(
    jobs: Sequence[tuple[Plugin, Source]], checkouts: Checkouts, progress: Progress | None = None
) -> list[Reading | Failed]:
    """Each source's reading or failure, in order."""
    done: dict[int, Reading | Failed | Exception] = {}
    workspaces = {}
    for number, (plugin, source) in enumerate(jobs):
        try:
            workspace = Workspace(source, plugin, checkouts)
            if cached := _from_cache(workspace, checkouts):
                done[number] = cached
            else:
                workspaces[number] = workspace
        except Failure as failure:
            done[number] = Failed(failure)
    # Servers take the longest to start.
    pending = iter(sorted(workspaces, key=lambda number: jobs[number][1].kind != "mcp"))

    def work() -> None:
        for number in pending:
            try:
                done[number] = _attempt(workspaces[number])
            except Exception as error:  # it is raised again in the caller's thread
                done[number] = error

    def describe() -> str:
        return "reading " + ", ".join(label(job[1]) for number, job in enumerate(jobs) if number not in done)

    with progress(describe) if progress and workspaces else contextlib.nullcontext():
        helpers = []
        try:
            with contextlib.suppress(OSError):  # with fewer threads, the work only takes longer
                for _ in range(min(len(workspaces), _MAX_AT_ONCE) - 1):
                    helpers.append(start_thread(work))
            work()
            for helper in helpers:
                helper.join()
        except BaseException:
            list(pending)
            end_all()
            raise
    results = []
    for _, result in sorted(done.items()):
        if isinstance(result, Exception):
            raise result
        results.append(result)
    return results


def _attempt(workspace: Workspace) -> Reading | Failed:
    try:
        return _read(workspace)
    except Failure as failure:
        unseen, text = workspace.unseen(), " ".join(message.text for message in failure.messages)
        named = [path for path in unseen if _is_named(path, text)]
        # Where the error names nothing, any of them may be missed, but a file of secrets is not suggested unasked.
        guesses = [path for path in unseen if isinstance(failure, SourceError) and not re.search(SETTINGS_FILE, path)]
        if paths := (named or guesses)[:_MAX_NAMED]:
            hint = f"a source cannot see what git ignores, nor .env; if it needs that, add `uses = {json.dumps(paths)}`"
            failure = type(failure)(*failure.messages, workspace.message(hint))
        return Failed(failure, named, unseen)


def _is_named(path: str, text: str) -> bool:
    """An error names a file by its path, or a module by its stem."""
    name = os.path.basename(path)
    return re.search(rf"(?<![\w-]){re.escape(name.partition('.')[0] or name)}(?![\w-])", text) is not None


def _from_cache(workspace: Workspace, checkouts: Checkouts) -> Reading | None:
    start, stored = time.perf_counter(), workspace.cache.load(["source", _setup(workspace)])
    if not stored:
        return None
    seen = {Dependency(*dependency): state for dependency, state in stored["dependencies"]}
    changed = {}
    for dependency, state in seen.items():
        if checkouts.states[dependency] != state:
            if dependency.kind != "file" or dependency.path not in stored["called"]:
                return None
            changed[dependency] = checkouts.states[dependency]
    if changed:
        from generator.sources import outline

        if not all(outline.is_same(workspace, one.path, seen[one], stored["called"][one.path]) for one in changed):
            return None
    workspace.seen, workspace.called = seen | changed, stored["called"]
    workspace.notices = [Message(workspace.config_file, text) for text in stored["notices"]]
    if changed:
        _store(workspace, stored["result"])
    return _reading(workspace, stored["result"], start)._replace(cached=True)


def _read(workspace: Workspace) -> Reading:
    start, source = time.perf_counter(), workspace.source
    text = json.dumps(kind(source.kind).read(source, workspace), separators=(",", ":"))
    if not workspace.cache.enabled:
        # A kept result that this one contradicts would otherwise come back with the next run, and undo a repair.
        kept, key = Cache(), ["source", _setup(workspace)]
        if (kept.load(key) or {}).get("result", text) != text:
            kept.store(key, {})
    elif workspace.cacheable and workspace.is_settled():
        _store(workspace, text)
    return _reading(workspace, text, start)


def _store(workspace: Workspace, text: str) -> None:
    stored = {"dependencies": list(workspace.seen.items()), "called": workspace.called, "result": text}
    workspace.cache.store(["source", _setup(workspace)], stored | {"notices": [one.text for one in workspace.notices]})


def _reading(workspace: Workspace, text: str, start: float) -> Reading:
    result = functools.cache(lambda: json.loads(text))
    reading = Reading(workspace.source, sha256(text.encode()), result, workspace.seen, _setup(workspace))
    return reading._replace(
        cacheable=workspace.cacheable, seconds=time.perf_counter() - start, notices=workspace.notices
    )


def _setup(workspace: Workspace) -> str:
    return fingerprint(
        [str(workspace.config_file), workspace.source, str(workspace.python), environment.key(workspace)]
    )
