"""The MCP server whose tools are a contract's verbs."""

from __future__ import annotations

import contextlib
import json
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from typing import Any, NoReturn

from . import catalogue, places, protocol
from .calls import Call
from .output import RESULT_BYTES, shortened
from .protocol import Fault, Request
from .tools import derive
from .verbs import Json
from .warden import Warden

TIMEOUT = 300
MAX_CALLS = 256
# Asked this way, Codex names the session's folder in each call.
_CAPABILITIES: Json = {"tools": {}, "experimental": {"codex/sandbox-state-meta": {}}}
_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGINT", "SIGHUP", "SIGQUIT") if hasattr(signal, name)]

_Reply = Callable[["Json | None"], None]
"""Called once for each message: with its answer, or None where it has none."""


class Server:
    """One thread reads requests and starts programs; each call then waits in a thread of its own."""

    def __init__(self, contract: Json, plugin: str, timeout: float, is_catalogue: bool = False) -> None:
        self._tools = {one.tool["name"]: one for one in derive(contract.get("plugin", ""), contract.get("cli", {}))}
        self._catalogue = catalogue.Catalogue(self._tools) if is_catalogue else None
        instructions = catalogue.instructions(list(self._tools.values()), is_catalogue)
        self._about = {"capabilities": _CAPABILITIES, "instructions": instructions}
        self._plugin, self._timeout = plugin, timeout
        self._info = {"name": contract.get("plugin", "plugin"), "version": _version(plugin)}
        self._calls: dict[object, Call] = {}
        self._threads: list[threading.Thread] = []
        self._writing = threading.Lock()

    def run(self) -> None:
        """Serve until stdin closes or a signal arrives."""
        self._warden = Warden()
        for number in _SIGNALS:
            signal.signal(number, _leave)
        if sys.platform != "win32":  # a parent's event loop may hand us pipes that do not wait
            os.set_blocking(0, True)
            os.set_blocking(1, True)
        try:
            for line in protocol.lines(sys.stdin.buffer):
                self._receive(line)
            self._await_answers(1)  # for a request that was piped in
        finally:
            for number in _SIGNALS:
                signal.signal(number, signal.SIG_IGN)
            for call in list(self._calls.values()):
                call.cancelled = True
            self._await_answers(2)

    def _await_answers(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        for thread in self._threads:
            thread.join(max(deadline - time.monotonic(), 0))

    def _send(self, message: object) -> None:
        if not message:
            return
        try:
            data = memoryview(protocol.encode(message))
        except MemoryError as error:
            parts = message if isinstance(message, list) else [message]
            failures = [protocol.failure(protocol.id_of(part), error) for part in parts]
            data = memoryview(protocol.encode(failures if isinstance(message, list) else failures[0]))
        with self._writing, contextlib.suppress(OSError):  # a client that has gone closes stdin too
            while data:
                data = data[os.write(1, data) :]

    def _receive(self, line: bytes) -> None:
        try:
            message = protocol.parse(line)
        except Fault as fault:
            self._send(protocol.failure(None, fault))
            return
        if not isinstance(message, list) or not 0 < len(message) <= MAX_CALLS:
            self._handle(message, self._send)
            return
        # Version 2025-03-26 alone has batches, and requires them.
        answers: list[Json | None] = []
        counting = threading.Lock()

        def gather(answer: Json | None) -> None:
            with counting:
                answers.append(answer)
                if len(answers) == len(message):
                    self._send(list(filter(None, answers)))

        for part in message:
            self._handle(part, gather)

    def _handle(self, message: Any, reply: _Reply) -> None:
        try:
            request = protocol.request(message)
            if request is None or request.id is None:
                if request and request.method == "notifications/cancelled":
                    self._cancel(protocol.id_of(request.params, "requestId"))
                reply(None)
                return
            if request.stateless:
                protocol.check_version(request.meta)
            if request.method == "tools/call":
                self._call(request, reply)
            else:
                reply(self._answer(request, self._describe(request)))
        except Exception as error:
            reply(protocol.failure(protocol.id_of(message), error))

    def _answer(self, request: Request, result: Json) -> Json:
        if request.stateless:
            result = {**result, "resultType": "complete", "_meta": {protocol.META + "serverInfo": self._info}}
        return {"jsonrpc": "2.0", "id": request.id, "result": result}

    def _describe(self, request: Request) -> Json:
        # An upgraded plugin must not be met with the old list.
        caching = {"ttlMs": 0, "cacheScope": "public"} if request.stateless else {}
        if request.method == "initialize" and not request.stateless:
            wanted = request.params.get("protocolVersion")
            version = wanted if wanted in protocol.HANDSHAKE else protocol.HANDSHAKE[0]
            return {"protocolVersion": version, **self._about, "serverInfo": self._info}
        if request.method == "server/discover":
            return {"supportedVersions": protocol.STATELESS, **self._about, **caching}
        if request.method == "tools/list":
            if request.params.get("cursor"):
                raise Fault(protocol.INVALID_PARAMS, "unknown cursor: the list has one page")
            listed = self._catalogue.definitions() if self._catalogue else [one.tool for one in self._tools.values()]
            return {"tools": listed, **caching}
        if request.method == "ping" and not request.stateless:
            return {}
        raise Fault(protocol.NO_METHOD, f"Method not found: {request.method[:100]}")

    def _cancel(self, request_id: object) -> None:
        if call := self._calls.get(request_id):
            call.cancelled = True

    def _call(self, request: Request, reply: _Reply) -> None:
        name, arguments = request.params.get("name"), protocol.member(request.params, "arguments")
        if not isinstance(name, str) or not isinstance(arguments, dict):
            raise Fault(protocol.INVALID_PARAMS, '"name" must be a string, and "arguments" an object')
        # A verb whose tool has one of the catalogue's names is reached through run_verb.
        finder = self._catalogue if name in catalogue.NAMES else None
        if not finder and name not in self._tools:
            raise Fault(protocol.INVALID_PARAMS, f"Unknown tool: {name[:100]}")
        if request.id in self._calls:
            raise Fault(protocol.INVALID_REQUEST, "a call with this id is still running")
        try:
            if finder and name == catalogue.FIND:
                reply(self._answer(request, _text_result(finder.find(arguments), is_error=False)))
                return
            tool, arguments = finder.resolve(name, arguments) if finder else (self._tools[name], arguments)
            name = tool.tool["name"]
            if len(self._calls) >= MAX_CALLS:
                raise ValueError(f"the limit of {MAX_CALLS} calls are running; wait for one to finish")
            call = Call(tool, arguments, self._plugin, places.project(self._plugin, request.meta))
        except ValueError as refusal:
            reply(self._answer(request, _text_result(f"{name} was not run: {refusal}", is_error=True)))
            return
        self._follow(call, request, reply)

    def _follow(self, call: Call, request: Request, reply: _Reply) -> None:
        """Waits for a started call in a thread, which then answers."""

        def progress(seconds: int) -> None:
            """Tell the client that the call goes on, so that it does not give up."""
            if (token := protocol.id_of(request.meta, "progressToken")) is not None:
                params = {"progressToken": token, "progress": seconds}
                self._send({"jsonrpc": "2.0", "method": "notifications/progress", "params": params})

        def finish() -> None:
            try:
                self._warden.update()
                answer = self._answer(request, call.finish(self._timeout, progress))
            except Exception as error:
                call.child.end()
                answer = protocol.failure(request.id, error)
            del self._calls[request.id]  # once answered, a client may use the id again
            reply(None if call.cancelled else answer)
            self._warden.update()

        self._calls[request.id] = call
        try:
            self._threads = [*filter(threading.Thread.is_alive, self._threads), call.child.start_thread(finish)]
        except OSError:
            del self._calls[request.id]
            raise


def _text_result(text: str, is_error: bool) -> Json:
    # With no structured copy beside it, the text may take the room of both.
    return {"content": [{"type": "text", "text": shortened(text, 2 * RESULT_BYTES)}], "isError": is_error}


def time_limit(given: float | None) -> float:
    """Return the seconds that a call may take. Raises ValueError."""
    wanted = os.environ.get("PLUGIN_GEN_TIMEOUT") or TIMEOUT if given is None else given
    with contextlib.suppress(ValueError):
        if float(wanted) > 0:
            return float(wanted)
    raise ValueError(f'{"PLUGIN_GEN_TIMEOUT" if given is None else "--timeout"}: "{wanted}" is not a number above 0')


def _leave(number: int, frame: object) -> NoReturn:
    raise SystemExit(128 + number)


def _version(plugin: str) -> str:
    for manifest in ("plugin.json", ".claude-plugin/plugin.json"):
        with (
            contextlib.suppress(OSError, ValueError, LookupError, TypeError),
            open(f"{plugin}/{manifest}", "rb") as file,
        ):
            return str(json.load(file)["version"])
    return "0.0.0"
