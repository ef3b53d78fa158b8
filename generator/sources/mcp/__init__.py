"""Asks an MCP server for its tools, as a client does."""

from urllib.parse import urlsplit

from generator.config import Config, Source
from generator.core.errors import SourceError
from generator.core.values import Json
from generator.runtime.process import Output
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

    def end_with_server() -> None:
        """End what a dead server started, which may hold its pipes open."""
        child.wait(None)
        child.end()

    try:
        stderr = Output(child, "stderr", _KEPT_STDERR)
        child.start_thread(end_with_server)
        # Loading the SDK takes as long as starting a server, so the two overlap.
        from generator.sources.mcp import client, transports

        return normalised(client.list_tools(transports.stdio(child), source.timeout), launch.scrub)
    except Unusable as error:
        cause = str(error)
    finally:
        child.end()
        child.wait(0.25)
    stderr.settle()
    if child.process.returncode is not None and child.process.returncode >= 0:
        cause = f"exited {child.process.returncode}: it {cause}"
    raise running.failure(source, config, source.command, launch.scrub(cause), launch.scrub(stderr.text))
