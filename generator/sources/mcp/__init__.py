"""Asks an MCP server for its tools, prompts and resources, as a client does."""

from collections.abc import Callable, Iterator, Sequence
from urllib.parse import urlsplit

from generator.config import McpSource
from generator.contract.shapes import spelling
from generator.core.errors import SourceError
from generator.core.values import Json
from generator.runtime.process import Output
from generator.sources import running
from generator.sources.kind import Kind, Reference
from generator.sources.mcp import headers
from generator.sources.mcp.listing import Answers, Unusable, recorded
from generator.sources.workspace import Workspace

_KEPT_STDERR = 2**20
_LONGEST_CAUSE = 700


def read(source: McpSource, workspace: Workspace) -> Json:
    if source.url:
        workspace.cacheable = False  # no file of ours says what a running server has loaded
        return _from_url(source, workspace, source.url)
    running.watch(workspace, source.command)
    with running.prepared(workspace, source.command) as launch:
        return _from_command(source, workspace, launch)


def references(results: Sequence[tuple[McpSource, Json]], tools: object) -> Iterator[Reference]:
    def values() -> Json:
        from generator.sources.mcp.reference import page_values

        return page_values({source.name: result for source, result in results})

    yield Reference("mcp", "mcp.md.j2", [source.name for source, _ in results], values)


def _from_url(source: McpSource, workspace: Workspace, url: str) -> Json:
    from generator.sources.mcp import client, transports

    sent = headers.filled(source.headers, workspace)
    try:
        entry = _entry(client.ask(transports.http(url, sent.values), source.execution.timeout), sent.scrub, workspace)
        if any(secret in spelling(entry) for secret in sent.secrets):
            raise Unusable("has a header's value in a tool's or an argument's name; if it is no secret, spell it out")
        return entry
    except Unusable as error:
        # A password or a token may be in any other part.
        parts = urlsplit(url)
        place = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
        raise SourceError(workspace.message(f"{sent.scrub(place)} {_shown(str(error), sent.scrub)}")) from None


def _from_command(source: McpSource, workspace: Workspace, launch: running.Launch) -> Json:
    child = running.start(workspace, source.command, launch, fed=True)

    def end_with_server() -> None:
        """End what a dead server started, which may hold its pipes open."""
        child.wait(None)
        child.end()

    try:
        stderr = Output(child, "stderr", _KEPT_STDERR)
        child.start_thread(end_with_server)
        # Loading the SDK takes as long as starting a server, so the two overlap.
        from generator.sources.mcp import client, transports

        return _entry(client.ask(transports.stdio(child), source.execution.timeout), launch.scrub, workspace)
    except Unusable as error:
        cause = str(error)
    finally:
        child.end()
        child.wait(0.25)
    stderr.settle()
    if child.process.returncode is not None and child.process.returncode >= 0:
        cause = f"exited {child.process.returncode}: it {cause}"
    raise running.failure(workspace, source.command, _shown(cause, launch.scrub), launch.scrub(stderr.text))


def _entry(answers: Answers, scrub: Callable[[str], str], workspace: Workspace) -> Json:
    for key, cause in answers.failures.items():
        workspace.notices.append(workspace.message(f"its {key} are left out, because it {_shown(cause, scrub)}"))
    return recorded(answers, scrub)


def _shown(cause: str, scrub: Callable[[str], str]) -> str:
    """A secret is taken out before the text is cut, since half of one would not be recognised."""
    return scrub(cause)[:_LONGEST_CAUSE]


KIND = Kind(read, references)
