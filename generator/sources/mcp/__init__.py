"""Asks an MCP server for its tools, as a client does."""

from urllib.parse import urlsplit

from generator.config import Config, Source
from generator.core.errors import SourceError
from generator.core.values import Json
from generator.runtime.process import Output, Task
from generator.sources import running
from generator.sources.mcp.listing import Unusable, normalised
from generator.system.cache import Trace

_KEPT_STDERR = 2**20


def read(source: Source, config: Config, trace: Trace) -> Json:
    if source.url:
        trace.unknown()  # no file of ours says what a running server has loaded
        return {"tools": _from_url(source, config, source.url)}
    running.watch(source, config, trace, source.command)
    with running.prepared(source, config, source.command) as launch:
        return {"tools": _from_command(source, config, launch)}


def _from_url(source: Source, config: Config, url: str) -> list[Json]:
    from generator.sources.mcp import client, transports

    try:
        return normalised(client.list_tools(transports.http(url), source.timeout), str)
    except Unusable as error:
        # A password or a token may be in any other part.
        parts = urlsplit(url)
        place = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
        raise SourceError.at(config.file, f"{source.label}: {place} {error}") from None


def _from_command(source: Source, config: Config, launch: running.Launch) -> list[Json]:
    child = running.start(source, config, source.command, launch, fed=True)
    stderr = Output(child.stderr, _KEPT_STDERR)

    def outlive() -> None:
        """What a dead server started may hold its pipes open."""
        child.exited.join(-1)
        child.end()

    Task(outlive)
    try:
        # Loading the SDK takes as long as starting a server, so the two overlap.
        from generator.sources.mcp import client, transports

        return normalised(client.list_tools(transports.stdio(child), source.timeout), launch.scrub)
    except Unusable as error:
        cause = str(error)
    finally:
        child.end()
    child.exited.join(0.25)
    stderr.task.join(0.25)
    if child.code is not None and child.code >= 0:
        cause = f"exited {child.code}: it {cause}"
    raise running.failure(source, config, source.command, launch.scrub(cause), launch.scrub(stderr.text))
