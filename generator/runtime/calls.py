"""Runs one tool call, and words its result."""

from __future__ import annotations

import json
import os
import re
import time
from collections.abc import Callable
from typing import Any

from . import argv, places, strays
from .process import Child, Output
from .strictjson import too_deep, unique
from .tools import Derived
from .verbs import Json
from .warden import GRACE, Warden

KEPT_BYTES = 256 * 2**10
MAX_BYTES = 2**30
_PULSE = 2


class Call:
    """A started program. Raises ValueError, with the reason, when the call is refused."""

    def __init__(self, tool: Derived, arguments: object, plugin: str, project: str, warden: Warden):
        words = argv.build(tool, arguments)
        for need in tool.command.requires:
            _require(need, plugin, project)
        start = places.command(tool.program.run or [tool.program.name], plugin, project)
        if start[0].lower().endswith((".cmd", ".bat")) and re.search(r'["%^&|<>!()\r\n]', "".join(words)):
            raise ValueError('Windows runs this program through a shell, so a value cannot hold any of "%^&|<>!()')
        self.cancelled = False
        self._names = tool.program.exit_codes
        self._spawns = tool.command.effect == "spawn"
        self._warden = warden
        self._mark = os.urandom(8).hex()
        warden.watch(self._mark)
        env = {
            **os.environ,
            "PWD": project,
            strays.MARK: ":".join(filter(None, [os.environ.get(strays.MARK), self._mark])),
        }
        try:
            self._child = Child([*start, *words], env, project)
        except OSError as error:
            raise ValueError(f"{start[0]} cannot start in {project}: {error.strerror}") from None

    def finish(self, timeout: float, pulse: Callable[[int], None]) -> Json:
        """Wait for its result. `pulse` is given the seconds gone, every few."""
        child = self._child
        streams = {"stdout": Output(child.stdout, KEPT_BYTES), "stderr": Output(child.stderr, KEPT_BYTES)}
        began, pulses, stopped = time.monotonic(), 0, ""
        while not stopped and not child.exited.join(0.05):
            gone = time.monotonic() - began
            if self.cancelled:
                stopped = "cancelled"
            elif gone > timeout:
                stopped = f"timed out: ended at the limit of {timeout:g} s"
            elif sum(stream.size for stream in streams.values()) > MAX_BYTES:
                stopped = f"ended for printing more than the limit of {MAX_BYTES >> 30} GiB"
            elif gone // _PULSE > pulses:
                pulses += 1
                pulse(int(gone))
        if self._spawns and not stopped:  # what it leaves running is its purpose
            child.release()
            self._warden.spare(self._mark)
        else:
            # A filter, as in `exec > >(tee log)`, may still be passing the last of the output on.
            streams["stdout"].task.join(0 if stopped else 0.1)
            child.end(self._mark, GRACE)
        for stream in streams.values():
            stream.settle()
        return self._result(stopped, streams)

    def _result(self, stopped: str, streams: dict[str, Output]) -> Json:
        code = None if stopped else self._child.code
        if code is not None and code < 0:
            stopped, code = f"killed by signal {-code}", None
        report: Json = {"exitCode": code}
        if names := sorted(name for name, value in self._names.items() if value == code):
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
    """A JSON object or array as a value, if that loses nothing and a client can read it. Else the text."""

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
