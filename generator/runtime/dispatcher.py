"""Runs an event's handlers, and answers in the harness's own words.

The answer is always JSON on stdout with exit 0. Any other exit means that the dispatcher itself failed, and the
hook's command then decides: it blocks for a hard gate, and for nothing else.
"""

from __future__ import annotations

import contextlib
import json
import os
import signal
import sys

from . import denials, payload, process

TYPE_CHECKING = False  # importing typing would add a tenth to each dispatch
if TYPE_CHECKING:
    from typing import Any

MAX_OUTPUT = 32 * 2**20
MAX_TEXT = 9000  # harnesses cut what they give the model at about 10,000 characters
MAX_VARIABLE = 4096


def main(root: str, state: str, target: str, event: str) -> None:
    with open(os.path.join(root, "runtime", "routes.json"), "rb") as file:
        table = json.load(file)
    route = table["targets"][target].get(event)
    raw = read_payload()
    if route:
        Dispatch(table["plugin"], root, target, event, route, raw).finish(state)
    os._exit(0)  # tidying up would take a tenth of the whole run


def read_payload() -> dict[str, Any] | None:
    """Return the harness's payload, or None if it cannot be read. From here on, a signal ends the handlers too."""
    raw = payload.json_object(sys.stdin.buffer.read().decode("utf-8", "replace"))
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, _stop)
    return raw


def fill(reply: Any, text: object) -> Any:
    """Return a target definition's reply, with the text in place of "$text"."""
    if isinstance(reply, dict):
        return {key: fill(value, text) for key, value in reply.items()}
    return text if reply == "$text" else reply


class Dispatch:
    """One firing of an event. `raw` is the harness's payload, or None if that could not be read."""

    def __init__(
        self, plugin: str, root: str, target: str, event: str, route: dict[str, Any], raw: dict[str, Any] | None
    ) -> None:
        self.plugin, self.root, self.target, self.event, self.route = plugin, root, target, event, route
        self.raw = raw or {}
        # A handler that is not told which tool is called has nothing to judge.
        lacks_tool = (event == "tool-pre" or "tools" in route) and not payload.tool(self.raw)
        self.readable = bool(raw) and not lacks_tool and payload.tool_arguments(self.raw) is not None
        self.handlers = [handler for handler in route["handlers"] if self._applies(handler)]
        self.context: list[str] = []
        self.warnings: list[str] = []
        self.log: list[str] = []
        self.reply: dict[str, Any] = {}
        """What else the harness is told, if nothing blocks."""

    def finish(self, state: str) -> None:
        """Run the handlers, and print the answer."""
        if self.handlers:
            self.answer(self.run_counted(state) if "loopGuard" in self.route else self.run(None))

    def run_counted(self, state: str) -> str | None:
        """Do as `run` does, for an event that comes again after each block, and overrule a gate that never yields."""
        from . import loops

        active = self.raw.get("stop_hook_active", self.raw.get("stopHookActive")) in (True, "true")
        if not any(handler.get("gate") for handler in self.handlers):
            return self.run(active)
        session = payload.text(self.raw, "session_id", "sessionId"), payload.text(self.raw, "agent_id", "agentId")
        count = loops.Count(state, self.root, self.target, self.event, *session)
        # An unreadable payload has no flag. To take each one for the start of a turn would loop for ever.
        flagged = self.route["loopGuard"] == "flag" and self.readable
        if flagged and not active:
            count.clear()
        reason = self.run(active or count.blocks > 0)
        counted = bool(reason) and count.add()
        # With nowhere to count, only a block that the harness says is the turn's first is safe.
        if reason and (count.blocks < loops.MAX_BLOCKS if counted else flagged and not active):
            return reason
        if reason:
            self.warnings.append(f"{self.plugin}: a gate still blocks, and was overruled to end the loop: {reason}")
        # Without a flag, a turn is over when nothing blocks. Two gates that start again in turn would never yield.
        if not flagged and not (counted and count.others_block()):
            count.clear()
        return None

    def run(self, stop_hook_active: bool | None) -> str | None:
        """Run the handlers in order until one blocks, and return its reason."""
        shared = payload.normalise(self.event, self.raw, self.route.get("classes", {}))
        if stop_hook_active is not None:
            shared["stopHookActive"] = stop_hook_active
        self.enter_project(self.route.get("project", ""))
        if any(map(_is_hard_gate, self.handlers)) and (reason := self.doubt()):
            return reason
        for handler in self.handlers:
            fields: dict[str, Any] = {**shared, "raw": self.raw}
            if handler["event"] != self.event:
                fields.update(alias=handler["event"], toolClass=payload.ALIASES[handler["event"]])
            if handler.get("fromCommand"):
                from . import reads

                fields["paths"] = reads.paths(fields.get("command", ""))
                if not fields["paths"]:
                    continue
            if reason := self._run_handler(handler, fields):
                return reason
        return None

    def enter_project(self, variable: str) -> None:
        """Go to the project's folder. A harness may start a hook in the plugin's, or where a shell command will run."""
        folders = [os.environ.get(variable), payload.text(self.raw, "cwd"), os.environ.get("PWD")]
        if "projectRecord" in self.route and payload.tool(self.raw):
            from . import transcripts

            transcript = payload.text(self.raw, "transcript_path")
            folders.insert(0, transcripts.project(transcript, self.route["projectRecord"]))
        for folder in filter(None, folders):
            with contextlib.suppress(OSError, ValueError):
                os.chdir(folder)
                os.environ["PWD"] = os.getcwd()
                return

    def doubt(self) -> str | None:
        """Return why the call cannot be judged by its path, or None. The model can then make it again."""
        may_guess = payload.tool(self.raw) in self.route.get("guessingTools", ())
        if may_guess and payload.is_guessed(payload.tool_arguments(self.raw) or {}):
            return f"{self.plugin}: a hook cannot tell which file is meant; give its absolute path, with no % escape"
        return None

    def answer(self, reason: str | None) -> None:
        reply = fill(self.route["block"], _shortened(reason)) if reason else self.reply
        for key, text in (("context", "\n\n".join(self.context)), ("warning", "\n".join(self.warnings))):
            if text and key in self.route and not reason:
                reply.update(fill(self.route[key], _shortened(text)))
        log = "".join(_shortened(line) + "\n" for line in self.log + self.warnings)
        if reply or log:  # with nothing on stdout, Gemini takes stderr for the answer
            print(json.dumps(reply), flush=True)
            sys.stderr.buffer.write(log.encode("utf-8", "replace"))
            sys.stderr.flush()

    def _applies(self, handler: dict[str, Any]) -> bool:
        """Return whether the handler is to run: a harness may fire the same hook for other events and tools."""
        if self.raw.get(self.route.get("unless", "")) or self.raw.get(self.route.get("unlessEmpty", "")) == "":
            return False
        tool = payload.tool(self.raw)
        watched = all(tool in holder["tools"] for holder in (self.route, handler) if "tools" in holder)
        return watched or (not tool and _is_hard_gate(handler))

    def _run_handler(self, handler: dict[str, Any], fields: dict[str, Any]) -> str | None:
        """Return why the handler blocks, or None if it does not."""
        name, hard = f"{self.plugin}: {handler['id']}", _is_hard_gate(handler)
        # Windows starts a batch file through cmd, which may take a slash for the start of an option.
        program = os.path.join(self.root, *handler.get(os.name, handler["posix"]).split("/"))
        code, stdout, stderr = None, "", ""
        try:
            # Half a surrogate pair comes out as its JSON escape.
            stdin = json.dumps(fields, ensure_ascii=False, separators=(",", ":")).encode("utf-8", "backslashreplace")
            child = process.Child([program], self._environment(handler, fields), fed=True)
            result = child.finish(handler["timeout"], MAX_OUTPUT, stdin + b"\n")
            code, stdout, stderr = result.code, result.stdout.text.strip(), result.stderr.text.strip()
            failure = failure_of(code, stderr, handler["timeout"])
            if hard and not failure and result.stdout.cut:
                failure = f"printed more than the limit of {MAX_OUTPUT >> 20} MiB, so a denial could be missed"
        except (OSError, ValueError, RecursionError, MemoryError) as error:
            failure = f"could not start: {error}"
        denial = denials.reason(stdout, stderr) if hard else None
        if denial is not None or (handler.get("gate") and code == 2):
            return (code == 2 and stderr) or denial or stderr or f"{name}: blocked, and gave no reason"
        if failure:
            report = f"{name}: the handler {failure}\n{stderr}".strip()
            if hard:
                return report
            self.warnings.append(report)
            return None
        if hard and not self.readable:
            return f"{name}: blocked, because the harness's payload could not be read"
        self.context += filter(None, [_context(stdout)])
        self.log += filter(None, [stderr])
        return None

    def _environment(self, handler: dict[str, Any], fields: dict[str, Any]) -> dict[str, str]:
        adapter = {
            "ADAPTER_EVENT": handler["event"],
            "ADAPTER_PRIMITIVE": self.event,
            "ADAPTER_TARGET": self.target,
            "ADAPTER_STOP_ACTIVE": str(fields.get("stopHookActive", "")).lower(),
            "ADAPTER_CWD": fields.get("cwd", ""),
            "ADAPTER_PATH": fields.get("paths", [""])[0],
        }
        # Half a path would name another file; stdin still has all of it.
        fitted = {key: value if _fits_in_variable(value) else "" for key, value in adapter.items()}
        return {**os.environ, **fitted, "PLUGIN_ROOT": self.root, "CLAUDE_PLUGIN_ROOT": self.root}


def _is_hard_gate(handler: dict[str, Any]) -> bool:
    return bool(handler.get("gate") and handler.get("hard"))


def failure_of(code: int | None, stderr: str, timeout: int) -> str:
    """Return how a handler failed, or nothing if it exited 0."""
    if code is None:
        return f"timed out after {timeout} s"
    if code in (126, 127) and stderr.startswith(("env: ", "/usr/bin/env: ")):  # its #! names a missing program
        return "could not start"
    return f"was killed by signal {-code}" if code < 0 else f"failed with exit code {code}" if code else ""


def _context(stdout: str) -> str:
    """Return the text for the model. A handler written for one harness may wrap it in that harness's JSON."""
    answer = payload.json_object(stdout) or {}
    inner = answer.get("hookSpecificOutput", answer)
    return (isinstance(inner, dict) and payload.text(inner, "additionalContext")) or stdout


def _fits_in_variable(value: str) -> bool:
    try:
        return "\0" not in value and len(os.fsencode(value)) <= MAX_VARIABLE
    except UnicodeError:
        return False


def _shortened(text: str) -> str:
    """Return both ends of a long text: a test run says most in its last lines."""
    return text if len(text) <= MAX_TEXT else f"{text[: MAX_TEXT // 2]}\n[…]\n{text[-MAX_TEXT // 2 :]}"


def _stop(*_: object) -> None:
    """End the handler and exit. It is in a group of its own, which the harness's signal does not reach."""
    process.end_all()
    os._exit(1)
