"""Serves a model on 127.0.0.1 that follows a script and keeps what it was sent."""

import contextlib
import json
import re
import threading
from collections.abc import Iterator, Mapping, Sequence
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from string import Template
from typing import Any, NamedTuple, cast

from generator.contract.shapes import each_scalar
from generator.core.values import Json
from generator.probe import model_apis

PROMPT = "Follow-the-script"
ANSWER = "Nothing-is-left-to-do"


class Step(NamedTuple):
    """One reply: a call of the tool whose name matches `tool`, or with no `tool` the end of a turn."""

    name: str
    tool: str = ""
    input: Json | str = "Done."
    find: str = ""
    """A pattern whose last match in the request is `$found` in the input."""
    full: bool = False
    """Report that the conversation fills the model's context, which provokes compaction."""


class Conversation:
    """A step waits until its tool is on offer. What no step answers gets ANSWER, which ends a turn."""

    def __init__(self, steps: Sequence[Step] = ()) -> None:
        self.requests: list[str] = []
        self.tools: set[str] = set()
        self.taken: set[str] = set()
        self.authorizations: dict[str, set[str]] = {}
        """The Authorization headers of requests that were not for the model, by path."""
        self.summarised = False
        self._full = False
        self._steps = list(steps)
        self._lock = threading.Lock()

    def heard(self, text: str) -> bool:
        return any(text in request for request in self.requests)

    def reply(self, request: Json) -> model_apis.Reply:
        tools = model_apis.offered(request)
        text = json.dumps(request, ensure_ascii=False)
        with self._lock:
            self.requests.append(text)
            self.tools.update(tool.full_name for tool in tools)
            number = str(len(self.requests))
            summary = self._full and "summar" in model_apis.last_message(request).lower()
            self.summarised |= summary
            # A request for a title comes without tools, and a subagent's without our prompt.
            for step in self._steps if tools and PROMPT in text and not summary else ():
                tool = next((tool for tool in tools if step.tool and re.fullmatch(step.tool, tool.name)), None)
                if tool or not step.tool:
                    self._steps.remove(step)
                    self.taken.add(step.name)
                    self._full |= step.full
                    found = re.findall(step.find, text) if step.find else []
                    given = filled(step.input, {"found": found[-1] if found else ""})
                    return model_apis.Reply(number, 990_000 if step.full else 10, tool, given)
            return model_apis.Reply(number, 10, None, ANSWER)


def filled(value: Any, names: Mapping[str, str]) -> Any:
    """Returns a JSON value with each `$name` in its strings replaced."""
    return each_scalar(value, lambda one: Template(one).safe_substitute(names) if isinstance(one, str) else one)


class Server(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.conversation = Conversation()


@contextlib.contextmanager
def serving() -> Iterator[Server]:
    with Server() as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path = self.path.partition("?")[0]
        conversation = cast(Server, self.server).conversation
        if not path.endswith(tuple(model_apis.ENCODERS)):
            conversation.authorizations.setdefault(path, set()).add(self.headers.get("Authorization", ""))
            self.send_error(404)
            return
        request = json.loads(body)
        kind, text = model_apis.encode(path, request, conversation.reply(request))
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def do_GET(self) -> None:
        self.send_error(404)

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):  # a harness that exits does not wait for its answer
            super().handle()

    def log_message(self, format: str, *args: object) -> None:
        pass
