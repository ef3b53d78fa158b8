"""Runs one tool call, and builds its result."""

from __future__ import annotations

import errno
import json
import os
import re
import time
from collections.abc import Callable
from typing import Any

from . import argv, places
from .process import FILTER_SECONDS, Child, Output
from .strictjson import too_deep, unique
from .tools import Derived
from .verbs import Json
from .warden import GRACE

KEPT_BYTES = 256 * 2**10
MAX_BYTES = 2**30
_PROGRESS_SECONDS = 2


class Call:
    """A started program. A refusal raises ValueError with the reason, and a lack of resources raises OSError."""

    def __init__(self, tool: Derived, arguments: object, plugin: str, project: str) -> None:
        words = argv.build(tool, arguments)
        for need in tool.command.requires:
            _require(need, plugin, project)
        start = places.command(tool.program.run or [tool.program.name], plugin, project)
        if start[0].lower().endswith((".cmd", ".bat")) and re.search(r'["%^&|<>!()\r\n]', "".join(words)):
            raise ValueError('Windows runs this program through a shell, so a value cannot hold any of "%^&|<>!()')
        self.cancelled = False
        self._exit_names = tool.program.exit_codes
        self._spawns = tool.command.effect == "spawn"
        try:
            self.child = Child([*start, *words], {**os.environ, "PWD": project}, project)
        except OSError as error:
            if error.errno == errno.EAGAIN:
                raise
            raise ValueError(f"{start[0]} cannot start in {project}: {error.strerror}") from None

    def finish(self, timeout: float, progress: Callable[[int], None]) -> Json:
        """Wait for the program, and return the tool's result. `progress` is given the seconds gone, every few."""
        child = self.child
        streams = {name: Output(child, name, KEPT_BYTES) for name in ("stdout", "stderr")}
        began, reports, stopped = time.monotonic(), 0, ""
        while not stopped and not child.wait(0.05):
            elapsed = time.monotonic() - began
            if self.cancelled:
                stopped = "cancelled"
            elif elapsed > timeout:
                stopped = f"timed out: ended at the limit of {timeout:g} s"
            elif sum(stream.size for stream in streams.values()) > MAX_BYTES:
                stopped = f"ended for printing more than the limit of {MAX_BYTES >> 30} GiB"
            elif elapsed // _PROGRESS_SECONDS > reports:
                reports += 1
                progress(int(elapsed))
        if stopped:
            child.end(GRACE)
        elif self._spawns:  # what it leaves running is its purpose
            child.release()
        else:
            streams["stdout"].reader.join(FILTER_SECONDS)
            child.end()
        for stream in streams.values():
            stream.settle()
        return self._result(stopped, streams)

    def _result(self, stopped: str, streams: dict[str, Output]) -> Json:
        code = None if stopped else self.child.process.returncode
        if code is not None and code < 0:
            stopped, code = f"killed by signal {-code}", None
        report: Json = {"exitCode": code}
        if names := sorted(name for name, value in self._exit_names.items() if value == code):
            report["exitName"] = " or ".join(names)
        if stopped:
            report["error"] = stopped
        cut = {name: stream.size for name, stream in streams.items() if stream.cut}
        if cut:
            report["truncated"] = "; ".join(f"{name} cut to {KEPT_BYTES} of {size} bytes" for name, size in cut.items())
        stdout, stderr = (stream.text for stream in streams.values())
        report |= {"stdout": stdout if "stdout" in cut else _structured(stdout), "stderr": stderr}
        text = json.dumps(report, ensure_ascii=False, separators=(",", ":"))
        return {"content": [{"type": "text", "text": text}], "structuredContent": report, "isError": code != 0}


def _require(need: str, plugin: str, project: str) -> None:
    kind, _, name = need.partition(":")
    if kind == "bin":
        if not places.program(name, plugin, project):
            raise ValueError(f'this requires the program "{name}", which is not installed')
    elif not os.environ.get(name or "TMUX"):
        wanted = f"${name}, which is not set" if name else "tmux, and $TMUX is not set"
        raise ValueError(f"this requires {wanted}; it must be set where the agent is started")


def _structured(text: str) -> Any:
    """Return a JSON object or array as a value if a client can read that without loss, and otherwise the text."""

    def exact(digits: str) -> int:
        if abs(number := int(digits)) > 2**53:  # a client in JavaScript would round it
            raise ValueError
        return number

    try:
        value = json.loads(text.lstrip("\ufeff"), object_pairs_hook=unique, parse_int=exact)
        json.dumps(value, ensure_ascii=False, allow_nan=False).encode()
    except (ValueError, RecursionError):
        return text
    return value if isinstance(value, (dict, list)) and not too_deep(value) else text
