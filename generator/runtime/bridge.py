"""Passes MCP messages between stdio and a server that speaks streamable HTTP."""

from __future__ import annotations

import contextlib
import functools
import http.client
import json
import sys
import threading
import time
import urllib.request
from collections.abc import Iterator
from typing import Any

from .payload import json_object
from .process import start_thread

_VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
_LAST_SECONDS = 10  # for the answers that are still due when stdin closes


class Bridge:
    def __init__(self, url: str, headers: dict[str, str]) -> None:
        self._url = url
        self._headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
        self._headers.update({name: value for name, value in headers.items() if value})
        self._lock = threading.Lock()
        # This opener follows no redirect, which would take the headers and their secrets to another address.
        self._opener = urllib.request.OpenerDirector()
        for handler in (urllib.request.ProxyHandler, urllib.request.HTTPHandler, urllib.request.HTTPSHandler):
            self._opener.add_handler(handler())

    def run(self) -> None:
        """Serve until stdin closes. Requests run side by side; other messages keep their order."""
        running: list[threading.Thread] = []
        for line in sys.stdin.buffer:
            message = json_object(line.decode("utf-8", "replace")) or {}
            if "id" in message and message.get("method") not in (None, "initialize"):
                running = [thread for thread in running if thread.is_alive()]
                running.append(start_thread(functools.partial(self._exchange, message)))
            elif message:
                self._exchange(message)
        deadline = time.monotonic() + _LAST_SECONDS
        for thread in running:
            thread.join(max(deadline - time.monotonic(), 0))

    def _exchange(self, message: dict[str, Any]) -> None:
        """Send a message and print what comes back. A request always gets an answer."""
        is_waiting, failure = "id" in message and "method" in message, "the server sent no answer"
        try:
            with self._post(message) as response:
                if session := response.headers.get("Mcp-Session-Id"):
                    self._headers["Mcp-Session-Id"] = session
                if response.status >= 300:
                    failure = f"the server answered with HTTP status {response.status}"
                for reply in _messages(response):
                    is_answer = is_waiting and "method" not in reply and reply.get("id") == message["id"]
                    if is_answer and message["method"] == "initialize" and "result" in reply:
                        self._headers["MCP-Protocol-Version"] = str(reply["result"].get("protocolVersion"))
                    if is_answer or "method" in reply:
                        self._print(reply)
                    if is_answer:
                        return
        except (OSError, ValueError, http.client.HTTPException) as error:
            # An error's own text may quote the address or a header, and so a secret.
            failure = f"the server could not be reached ({type(error).__name__}); check its address and variables"
        if is_waiting:
            # A server from before `server/discover` refuses it, and clients fall back only on "method not found".
            code = -32601 if message["method"] == "server/discover" else -32603
            self._print({"jsonrpc": "2.0", "id": message["id"], "error": {"code": code, "message": failure}})

    def _post(self, message: dict[str, Any]) -> Any:
        if not self._url.startswith(("http://", "https://")):
            raise ValueError
        headers, params = dict(self._headers), message.get("params") or {}
        if version := params.get("_meta", {}).get(_VERSION_KEY):  # The newer protocol repeats these in headers.
            headers.update({"MCP-Protocol-Version": version, "Mcp-Method": message["method"]})
            if name := params.get("name") or params.get("uri"):
                headers["Mcp-Name"] = name
        return self._opener.open(urllib.request.Request(self._url, json.dumps(message).encode(), headers))

    def _print(self, message: dict[str, Any]) -> None:
        with self._lock, contextlib.suppress(OSError):
            print(json.dumps(message), flush=True)


def _messages(response: Any) -> Iterator[dict[str, Any]]:
    """Yield each message of a response, which is one JSON object or a stream of events."""
    if response.headers.get_content_type() != "text/event-stream":
        yield json_object(response.read().decode("utf-8", "replace")) or {}
        return
    data: list[str] = []
    for raw in response:
        line = raw.decode("utf-8", "replace").rstrip("\r\n")
        if line.startswith("data:"):
            data.append(line[5:])
        elif not line:
            yield json_object("\n".join(data)) or {}
            data = []
