"""MCP's messages on stdio, in both eras: with a handshake, and with a version in each request."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import IO, Any, NamedTuple

from .strictjson import compact
from .verbs import Json

MAX_BYTES = 4 * 2**20
STATELESS = ["2026-07-28"]
HANDSHAKE = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"]
PARSE_ERROR, INVALID_REQUEST, NO_METHOD, INVALID_PARAMS, INTERNAL_ERROR = -32700, -32600, -32601, -32602, -32603
_UNSUPPORTED_VERSION = -32022
META = "io.modelcontextprotocol/"


class Fault(Exception):
    """A JSON-RPC error."""

    def __init__(self, code: int, message: str, **data: object) -> None:
        self.error = {"code": code, "message": message, **({"data": data} if data else {})}


class Request(NamedTuple):
    id: str | int | None
    """None for a notification."""
    method: str
    params: Json
    meta: Json

    @property
    def stateless(self) -> bool:
        version = self.meta.get(META + "protocolVersion")
        if self.method == "initialize":  # A client that falls back on the handshake may still name its older version.
            return version in STATELESS
        return self.method == "server/discover" or META + "protocolVersion" in self.meta


def lines(stream: IO[bytes]) -> Iterator[bytes]:
    """Yield each line that is not blank. Of one past the limit, only enough is kept to tell that it is."""
    while line := stream.readline(MAX_BYTES + 1):
        rest = line
        while len(rest) > MAX_BYTES and not rest.endswith(b"\n"):
            rest = stream.readline(MAX_BYTES + 1)
        if line.strip():
            yield line


def parse(line: bytes) -> Any:
    if len(line) > MAX_BYTES:
        raise Fault(INVALID_REQUEST, f"the message is longer than the limit of {MAX_BYTES >> 20} MiB")
    try:
        return json.loads(line.decode("utf-8-sig"))
    except (ValueError, RecursionError, MemoryError) as error:
        raise Fault(PARSE_ERROR, f"not JSON: {error}") from None


def id_of(message: Any, key: str = "id") -> str | int | None:
    value = message.get(key) if isinstance(message, dict) else None
    return value if type(value) in (str, int) else None


def request(message: Any) -> Request | None:
    """Return the request, or None for what gets no answer and no action: a response, or a malformed notification."""
    if not isinstance(message, dict):
        raise Fault(INVALID_REQUEST, "a message must be one JSON object")
    if "method" not in message and ("result" in message or "error" in message):
        return None
    if message.get("jsonrpc") != "2.0" or not isinstance(message.get("method"), str):
        raise Fault(INVALID_REQUEST, 'a request needs "jsonrpc": "2.0" and a "method"')
    if "id" in message and id_of(message) is None:
        raise Fault(INVALID_REQUEST, '"id" must be a string or an integer')
    params = member(message, "params")
    meta = member(params, "_meta") if isinstance(params, dict) else None
    if not isinstance(meta, dict):
        if "id" not in message:
            return None
        raise Fault(INVALID_PARAMS, '"params" and its "_meta" must be objects')
    return Request(id_of(message), message["method"], params, meta)


def member(holder: Json, key: str) -> Any:
    """Return an optional object, which some clients send as null."""
    return {} if holder.get(key) is None else holder[key]


def check_version(meta: Json) -> None:
    version = meta.get(META + "protocolVersion")
    if isinstance(version, str) and version not in STATELESS:
        raise Fault(_UNSUPPORTED_VERSION, "Unsupported protocol version", supported=STATELESS, requested=version)
    if not isinstance(version, str) or not isinstance(meta.get(META + "clientCapabilities"), dict):
        raise Fault(INVALID_PARAMS, f'"_meta" needs "{META}protocolVersion" and "{META}clientCapabilities"')


def failure(request_id: str | int | None, error: Exception) -> Json:
    """Return the answer to a request that raised `error`."""
    cause = f"the request failed, and may have run in part: {str(error) or type(error).__name__}"
    fault = error if isinstance(error, Fault) else Fault(INTERNAL_ERROR, cause)
    return {"jsonrpc": "2.0", "id": request_id, "error": fault.error}


def encode(message: object) -> bytes:
    return compact(message).encode("utf-8", "replace") + b"\n"
