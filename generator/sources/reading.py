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
    # Servers take the longest to start.
    pending = iter(sorted(range(len(jobs)), key=lambda number: jobs[number][1].kind != "mcp"))

    def work() -> None:
        for number in pending:
            try:
                done[number] = _attempt(*jobs[number], checkouts)
            except Exception as error:  # it is raised again in the caller's thread
                done[number] = error

    def describe() -> str:
        return "reading " + ", ".join(label(job[1]) for number, job in enumerate(jobs) if number not in done)

    with progress(describe) if progress and jobs else contextlib.nullcontext():
        helpers = []
        try:
            with contextlib.suppress(OSError):  # with fewer threads, the work only takes longer
                for _ in jobs[1:_MAX_AT_ONCE]:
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


def _attempt(plugin: Plugin, source: Source, checkouts: Checkouts) -> Reading | Failed:
    workspace = None
    try:
        return _read(workspace := Workspace(source, plugin, checkouts), checkouts)
    except Failure as failure:
        if not workspace:
            return Failed(failure)
        unseen, text = workspace.unseen(), " ".join(message.text for message in failure.messages)
        named = [path for path in unseen if _is_named(path, text)]
        if paths := (named or unseen if isinstance(failure, SourceError) else named)[:_MAX_NAMED]:
            hint = f"a source cannot see what git ignores, nor .env; if it needs that, add `uses = {json.dumps(paths)}`"
            failure = type(failure)(*failure.messages, workspace.message(hint))
        return Failed(failure, named, unseen)


def _is_named(path: str, text: str) -> bool:
    """An error names a file by its path, or a module by its stem."""
    name = os.path.basename(path)
    return re.search(rf"(?<![\w-]){re.escape(name.partition('.')[0] or name)}(?![\w-])", text) is not None


def _read(workspace: Workspace, checkouts: Checkouts) -> Reading:
    start, source, cache = time.perf_counter(), workspace.source, checkouts.cache
    setup = fingerprint([str(workspace.config_file), source, str(workspace.python), environment.key(workspace)])
    stored = cache.load(["source", setup]) or {}
    seen = {Dependency(*dependency): state for dependency, state in stored.get("dependencies", ())}
    if cached := bool(stored) and all(checkouts.states[dependency] == state for dependency, state in seen.items()):
        text = stored["result"]
        workspace.notices += [Message(workspace.config_file, notice) for notice in stored["notices"]]
    else:
        text, seen = json.dumps(kind(source.kind).read(source, workspace), separators=(",", ":")), workspace.seen
        if workspace.cacheable and workspace.is_settled():
            notices = [notice.text for notice in workspace.notices]
            cache.store(["source", setup], {"dependencies": list(seen.items()), "result": text, "notices": notices})
    result, seconds = functools.cache(lambda: json.loads(text)), time.perf_counter() - start
    return Reading(
        source, sha256(text.encode()), result, seen, setup, workspace.cacheable, cached, seconds, workspace.notices
    )
