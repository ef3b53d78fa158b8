"""Reads the configured sources side by side. Each kind is a module here with `read(source, config, trace)`."""

import importlib
import os
import threading
import time
from collections.abc import Sequence
from typing import NamedTuple

from generator.cli import output
from generator.config import Config, Source
from generator.core.errors import Failure
from generator.core.values import Json
from generator.runtime.process import end_all
from generator.sources import environment, interpreter
from generator.system.cache import Cache, Kept, Trace

_MAX_AT_ONCE = 8
ANYTHING = "**/*"


class Reading(NamedTuple):
    source: Source
    data: Kept[Json]
    seconds: float
    cached: bool
    cacheable: bool


def read_all(config: Config, cache: Cache) -> list[Reading]:
    """One reading per source, in the config's order. Every source's failure is reported."""
    results = try_all(config, cache)
    if failures := [result for result in results if isinstance(result, Failure)]:
        raise type(failures[0])(*(message for failure in failures for message in failure.messages))
    return [result for result in results if isinstance(result, Reading)]


def try_all(config: Config, cache: Cache) -> list[Reading | Failure]:
    """Each source's reading or failure, in the config's order."""
    done: dict[str, Reading | Exception] = {}
    # Servers take the longest to start.
    pending = iter(sorted(config.sources, key=lambda source: source.kind != "mcp"))

    def work() -> None:
        for source in pending:
            try:
                done[source.label] = _read(source, config, cache)
            except Exception as error:
                done[source.label] = error

    # Daemon threads, unlike an executor's, let an interrupt end the run at once.
    workers = [threading.Thread(target=work, daemon=True) for _ in config.sources[:_MAX_AT_ONCE]]
    with output.progress(lambda: "reading " + ", ".join(s.label for s in config.sources if s.label not in done)):
        try:
            for worker in workers:
                worker.start()
            for worker in workers:
                worker.join()
        except BaseException:
            list(pending)
            end_all()
            raise
    results: list[Reading | Failure] = []
    for source in config.sources:
        result = done[source.label]
        if not isinstance(result, Reading | Failure):
            raise result
        results.append(result)
    return results


def watched(source: Source) -> Sequence[str]:
    """Patterns for every file of the project that the source could depend on."""
    files = [path for path in (source.spec, source.messages) if path]
    argv = [*source.command, *source.help]
    if source.url or ((argv or source.parser) and source.inputs is None):
        return [ANYTHING]
    if source.parser or (source.kind == "api" and not argv):
        files += ["**/*.py", "**/*.pyi", *([source.path] if source.path else [])]
    return [*files, *(source.inputs or ()), *(word for word in argv if word != ".")]


def _read(source: Source, config: Config, cache: Cache) -> Reading:
    start = time.perf_counter()
    traces: list[Trace] = []

    def read(trace: Trace) -> Json:
        traces.append(trace)
        data: Json = importlib.import_module(f"{__name__}.{source.kind}").read(source, config, trace)
        return data

    key = [
        os.fspath(config.file),
        source,
        os.fspath(interpreter.find(config)),
        environment.search_path(config),
        environment.inherited(source, config),
    ]
    data = cache.remember(key, config.root, read)
    return Reading(source, data, time.perf_counter() - start, not traces, all(trace.complete for trace in traces))
