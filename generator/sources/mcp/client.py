"""Lists what a server offers through the official SDK, in either era of the protocol."""

import contextlib
import logging
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AbstractAsyncContextManager
from typing import Any

import anyio
import mcp_types as types
from mcp import ClientSession, MCPError
from mcp.shared.exceptions import ConnectionClosedError
from pydantic import ValidationError

from generator import __version__
from generator.core.schema import key_path
from generator.core.values import Json
from generator.sources.mcp.listing import Answers, Unusable

MAX_PAGES = 2000


def ask(transport: AbstractAsyncContextManager[Any], timeout: float) -> Answers:
    try:
        with _silenced():
            return anyio.run(_ask, transport, timeout)
    except Exception as error:
        raise Unusable(_explain(error, timeout)) from None


@contextlib.contextmanager
def _silenced() -> Iterator[None]:
    """The SDK logs each failure that it also raises, and a logger without a handler would print the traceback."""
    with contextlib.ExitStack() as stack:
        for logger in map(logging.getLogger, ("mcp", "client")):
            logger.addHandler(handler := logging.NullHandler())
            stack.callback(logger.removeHandler, handler)
        yield


async def _ask(transport: AbstractAsyncContextManager[Any], timeout: float) -> Answers:
    with anyio.fail_after(timeout):
        async with transport as (read, write), _session(read, write) as session:
            await _connect(session)
            return await _answers(session, timeout)


async def _answers(session: ClientSession, timeout: float) -> Answers:
    offered = session.server_capabilities or types.ServerCapabilities()
    lists = {"tools": await _pages(session.list_tools, "tools", is_optional=not offered.tools)}
    failures = {}
    for key, list_page, capability in (
        ("prompts", session.list_prompts, offered.prompts),
        ("resources", session.list_resources, offered.resources),
        ("resourceTemplates", session.list_resource_templates, offered.resources),
    ):
        try:
            with anyio.fail_after(timeout / 4):  # some servers never answer a method that they do not know
                lists[key] = await _pages(list_page, key, is_optional=True) if capability else []
        except TimeoutError:
            failures[key] = f"did not list them in {timeout / 4:g} s, a quarter of `timeout`"
        except ConnectionClosedError:
            failures[key] = "closed the connection"
        except (MCPError, ValidationError) as error:
            # Listing resources often takes a database or an account, which the tools can be described without.
            failures[key] = _explain(error, timeout)
    return Answers(lists, session.instructions or "", failures)


def _session(read: Any, write: Any) -> ClientSession:
    """Some tools are listed only for a client that can sample, elicit or give roots, so this one says it can."""

    async def decline(context: Any, params: Any) -> types.ErrorData:
        return types.ErrorData(code=types.INVALID_REQUEST, message="plugin-gen only lists what a server offers")

    async def no_roots(context: Any) -> types.ListRootsResult:
        return types.ListRootsResult(roots=[])

    return ClientSession(
        read,
        write,
        sampling_callback=decline,
        elicitation_callback=decline,
        list_roots_callback=no_roots,
        client_info=types.Implementation(name="plugin-gen", version=__version__),
    )


async def _connect(session: ClientSession) -> None:
    """The handshake goes first: a new server answers it, if only to refuse, while an old one may die of the probe."""
    try:
        await session.initialize()
    except MCPError as refusal:
        try:
            await session.discover()
        except MCPError as error:
            raise (error if error.code == types.UNSUPPORTED_PROTOCOL_VERSION else refusal) from None


async def _pages(list_page: Callable[..., Awaitable[Any]], key: str, is_optional: bool) -> list[Json]:
    """Returns the items under `key` of every page. A server need not know the method of an optional list."""
    items: list[Json] = []
    cursors: list[str | None] = []
    cursor: str | None = None
    while cursor not in cursors:
        if len(cursors) == MAX_PAGES:
            raise Unusable(f"lists more than the limit of {MAX_PAGES} pages; make the last page omit nextCursor")
        cursors.append(cursor)
        try:
            page = await list_page(params=None if cursor is None else types.PaginatedRequestParams(cursor=cursor))
        except MCPError as error:
            # An old server may end its list with an empty cursor.
            has_none = error.code == types.METHOD_NOT_FOUND and is_optional
            if has_none or (cursor == "" and error.code == types.INVALID_PARAMS):
                break
            raise
        items += page.model_dump(mode="json", by_alias=True, exclude_none=True)[key]
        cursor = page.next_cursor
    return items


def _explain(error: BaseException, timeout: float) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = next((inner for inner in error.exceptions if isinstance(inner, Unusable)), error.exceptions[0])
    match error:
        case Unusable():
            return str(error)
        case TimeoutError():
            return f"did not list its tools in {timeout:g} s; check that it is an MCP server, or raise `timeout`"
        case ConnectionClosedError():
            return "closed the connection before it listed its tools; run it by hand to see why"
        case MCPError():
            return f"answered with error {error.code}: {error.message}; correct the server"
        case ValidationError():
            first = error.errors()[0]
            return f"gave an answer that is not valid MCP: {key_path(first['loc'])}: {first['msg']}; correct the server"
    return f"could not be asked: {str(error) or type(error).__name__}; check that it is running, and speaks MCP"
