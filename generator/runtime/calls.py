"""Runs one tool call, and builds its result."""

from __future__ import annotations

import errno
import os
import re
import socket
import sys
import time
from collections.abc import Callable, Mapping
from typing import BinaryIO

from . import argv, places
from .output import Transcript, fitted
from .process import FILTER_SECONDS, Child, Output
from .strictjson import compact
from .tools import Derived, stdin_key, variables
from .verbs import Command, Json, Option
from .warden import GRACE

MAX_BYTES = 2**30
_OUTPUT = r"(?i)^out|stdout|standard output"
_PROGRESS_SECONDS = 2
_FALSE = ("0", "false", "f", "no", "n", "off")


class Call:
    """A started program. A refusal raises ValueError with the reason, and a lack of resources raises OSError."""

    def __init__(self, tool: Derived, arguments: Json, plugin: str, project: str) -> None:
        env = _environment(tool.command, project)
        try:
            words = argv.build(tool, arguments)
            _check_variables(tool.command, arguments, env)
            text = _standard_input(tool.command, arguments)
        except ValueError as refusal:  # The model may never have been shown the schema.
            raise ValueError(f"{refusal}\nThe schema of its arguments: {compact(tool.tool['inputSchema'])}") from None
        for need in tool.command.requires:
            _require(need, env, plugin, project)
        start = places.command(tool.program.run or [tool.program.name], plugin, project)
        if start[0].lower().endswith((".cmd", ".bat")) and re.search(r'["%^&|<>!()\r\n]', "".join(words)):
            raise ValueError('Windows runs this program through a shell, so a value cannot hold any of "%^&|<>!()')
        self.cancelled = False
        self._exit_names = tool.program.exit_codes
        self._spawns = tool.command.effect == "spawn"
        # Here a dash may mean stdin, or stdout, or the previous branch. With a stdin that cannot be read, a program
        # that does read it fails, where it would otherwise go on with empty input.
        self._is_unreadable = text is None and bool("-" in words or _dashes(tool.command, arguments))
        try:
            with _unreadable() if self._is_unreadable else open(os.devnull, "rb") as null:
                self.child = Child([*start, *words], env, project, fed=text is not None, stdin=null.fileno())
        except OSError as error:
            if error.errno == errno.EAGAIN:
                raise
            raise ValueError(f"{start[0]} cannot start in {project}: {error.strerror}") from None
        if text is not None:
            self.child.start_thread(lambda: self.child.feed([text.encode("utf-8", "replace")]))

    def finish(self, timeout: float, progress: Callable[[int], None]) -> Json:
        """Wait for the program, and return the tool's result. `progress` is given the seconds gone, every few."""
        child = self.child
        stderr, stdout = Transcript("stderr"), Transcript("stdout")
        streams = {one.name: Output(child, one.name, 0, copy_to=one.add) for one in (stdout, stderr)}
        began, reports, stopped = time.monotonic(), 0, ""
        while not stopped and not child.wait(0.05):
            elapsed = time.monotonic() - began
            if self.cancelled:
                stopped = "cancelled"
            elif elapsed > timeout:
                stopped = f"timed out: ended at the limit of {timeout:g} s"
            elif stdout.size + stderr.size > MAX_BYTES:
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
        stderr.close()
        stdout.close()
        return self._result(stopped, stderr, stdout)

    def _result(self, stopped: str, stderr: Transcript, stdout: Transcript) -> Json:
        code = None if stopped else self.child.process.returncode
        if code is not None and code < 0:
            stopped, code = f"killed by signal {-code}", None
        report: Json = {"exitCode": code}
        if names := sorted(name for name, value in self._exit_names.items() if value == code):
            report["exitName"] = " or ".join(names)
        if stopped:
            report["error"] = stopped
        if code and self._is_unreadable:
            report["note"] = "this call had no standard input; if - stands for that, name a file instead"
        report |= fitted(stderr, stdout)
        text = compact(report)
        return {"content": [{"type": "text", "text": text}], "structuredContent": report, "isError": code != 0}


def _unreadable() -> BinaryIO | socket.socket:
    """Return a stdin whose every read fails. Rust takes a write-only file for an empty one, and so does /dev/stdin."""
    return open(os.devnull, "wb") if sys.platform == "win32" else socket.socket(socket.AF_UNIX)


def _environment(command: Command, project: str) -> dict[str, str]:
    # Python would otherwise write to a pipe in the system's own encoding, which on Windows is not UTF-8.
    env = {**os.environ, "PWD": project, "PYTHONIOENCODING": "utf-8:surrogateescape"}
    for name in variables(command):
        # Gemini is asked for each of these by name, and gives one that is not set as empty or as the placeholder.
        if env.get(name) in ("", f"${{{name}}}"):
            del env[name]
    return env


def _check_variables(command: Command, arguments: Json, env: Mapping[str, str]) -> None:
    """Refuses what only the environment shows to be wrong."""
    for option in (option for option in command.parameters if option.env):
        value = arguments.get(option.key, command.tool_defaults.get(option.name))
        variable = next((name for name in option.env if name in env), None)
        if option.required and value is None and not variable:
            raise ValueError(f'"{option.key}" is required, because ${option.env[0]} is not set')
        is_on = variable and env[variable].strip().lower() not in _FALSE
        if arguments.get(option.key) is False and is_on and not option.negation:
            raise ValueError(f'"{option.key}" cannot be false: ${variable} turns it on, and no flag turns it off')


def _standard_input(command: Command, arguments: Json) -> str | None:
    """Returns the text that the call gives for stdin. Raises ValueError if it gives none for a dash to read."""
    if not (key := stdin_key(command)):
        return None
    text: str | None = arguments.get(key)
    if text is not None:
        return text
    remedy = f'give "{key}" too, even if it is ""'
    for option in command.options:
        if option.asks_for_stdin and arguments.get(option.key):
            raise ValueError(f'"{option.key}" reads standard input; {remedy}')
    for option in _dashes(command, arguments):
        # An option whose default is a dash usually names the output too. If it does not, its read will fail.
        names_output = re.search(_OUTPUT, f"{option.name} {option.description}") or (
            option.flag and arguments.get(option.key) is None
        )
        if not names_output:
            raise ValueError(f'"{option.key}" is "-", which means standard input; {remedy}')
    return None


def _dashes(command: Command, arguments: Json) -> list[Option]:
    """Returns the parameters whose value is a dash, or holds one."""

    def has_dash(value: object) -> bool:
        return any(map(has_dash, value)) if isinstance(value, list) else value == "-"

    values = {option.key: option.default for option in command.parameters if command.stdin}
    values |= {key: value for key, value in arguments.items() if value is not None}
    return [option for option in command.parameters if has_dash(values.get(option.key))]


def _require(need: str, env: Mapping[str, str], plugin: str, project: str) -> None:
    kind, _, name = need.partition(":")
    if kind == "bin":
        if not places.program(name, plugin, project):
            raise ValueError(f'this requires the program "{name}", which is not installed')
    elif not env.get(name or "TMUX"):
        wanted = f"${name}, which is not set" if name else "tmux, and $TMUX is not set"
        raise ValueError(f"this requires {wanted}; it must be set where the agent is started")
