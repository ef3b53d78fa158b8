"""Gives the SDK its pair of streams, over a running process or over HTTP, with a cap on what is read."""

import asyncio
import contextlib
import io
import queue
import re
from collections.abc import AsyncIterator, Iterator, Mapping
from typing import Any

import anyio
import httpx2
import mcp_types as types
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.message import SessionMessage
from pydantic import ValidationError

from generator.core.documents import MAX_BYTES
from generator.runtime.process import Child
from generator.sources.mcp.listing import Unusable

_FLOOD = f"sent more than the limit of {MAX_BYTES >> 20} MiB; make it send less"


@contextlib.asynccontextmanager
async def stdio(child: Child) -> AsyncIterator[Any]:
    """The SDK's own stdio transport would start the server only after the SDK has loaded, and reads without limit."""
    deliver, incoming = anyio.create_memory_object_stream[SessionMessage | Exception]()
    outgoing, queued = anyio.create_memory_object_stream[SessionMessage]()
    arrivals: asyncio.Queue[SessionMessage | Unusable | None] = asyncio.Queue()
    departures: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    loop = asyncio.get_running_loop()

    def read() -> None:
        with contextlib.suppress(RuntimeError, ValueError):  # the loop has ended, or the pipe was closed
            for arrival in _messages(child.process.stdout):
                loop.call_soon_threadsafe(arrivals.put_nowait, arrival)
            loop.call_soon_threadsafe(arrivals.put_nowait, None)

    async def receive() -> None:
        while arrival := await arrivals.get():
            if isinstance(arrival, Unusable):
                raise arrival
            await deliver.send(arrival)
        deliver.close()

    async def send() -> None:
        async for item in queued:
            departures.put(item.message.model_dump_json(by_alias=True, exclude_unset=True).encode() + b"\n")

    child.start_thread(read)
    child.start_thread(lambda: child.feed(iter(departures.get, b"")))
    try:
        with deliver, incoming, outgoing, queued:
            async with anyio.create_task_group() as group:
                group.start_soon(receive)
                group.start_soon(send)
                yield incoming, outgoing
                group.cancel_scope.cancel()
    finally:
        departures.put(b"")


def _messages(pipe: Any) -> Iterator[SessionMessage | Unusable]:
    """Yield the server's messages, and skip banners and logs, even a banner that lacks its newline."""
    room = MAX_BYTES
    with io.BufferedReader(pipe) as stream:
        while line := stream.readline(room + 1):
            if (room := room - len(line)) < 0:
                yield Unusable(_FLOOD)
                return
            if b'"jsonrpc"' not in line:
                continue
            banner, brace, rest = line.decode("utf-8-sig", "replace").partition("{")
            try:
                message = types.jsonrpc_message_adapter.validate_json(brace + rest)
            except ValidationError as error:
                if re.match(rb'\{"(jsonrpc|id|result)"', line) and b'"result"' in line:
                    yield Unusable(
                        f"gave an answer that is not JSON-RPC: {error.errors()[0]['msg']}; correct the server"
                    )
                continue
            # After other text, a request is the server's log of ours.
            if not banner.strip() or isinstance(message, types.JSONRPCResponse | types.JSONRPCError):
                yield SessionMessage(message)


@contextlib.asynccontextmanager
async def http(url: str, headers: Mapping[str, str]) -> AsyncIterator[Any]:
    """Connect by Streamable HTTP, or by the older HTTP+SSE where that is what the address serves."""
    meter = _Meter()

    def connect(*_: object, **__: object) -> httpx2.AsyncClient:
        sent = httpx2.Headers(headers)
        sent["Accept-Encoding"] = "identity"  # so that the cap counts what is kept
        return httpx2.AsyncClient(headers=sent, timeout=None, event_hooks={"response": [meter.watch]})

    try:
        async with connect() as client:
            old = await _is_event_stream(client, url)
            chosen = (
                sse_client(url, httpx_client_factory=connect)
                if old
                else streamable_http_client(url, http_client=client)
            )
            async with chosen as streams:
                yield streams
    except Exception:
        # The SDK turns both of these into an error that does not say what happened.
        if meter.size > MAX_BYTES:
            raise Unusable(_FLOOD) from None
        if meter.status > 400:
            raise Unusable(f"answered HTTP {meter.status}; check the address, and any `headers` it needs") from None
        raise


async def _is_event_stream(client: httpx2.AsyncClient, url: str) -> bool:
    if not httpx2.URL(url).path.rstrip("/").endswith("/sse"):
        return False
    async with client.stream("POST", url, json={}) as response:
        return response.status_code in (404, 405)


class _Meter:
    """Notes how a server answered, and how much."""

    size = 0
    status = 0

    async def watch(self, response: httpx2.Response) -> None:
        if response.request.method == "POST":
            self.status = response.status_code
        assert isinstance(response.stream, httpx2.AsyncByteStream)
        response.stream = _Metered(response.stream, self)


class _Metered(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream, meter: _Meter) -> None:
        self._stream, self._meter = stream, meter

    async def __aiter__(self) -> AsyncIterator[bytes]:
        async for chunk in self._stream:
            self._meter.size += len(chunk)
            if self._meter.size > MAX_BYTES:
                raise Unusable(_FLOOD)
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()
