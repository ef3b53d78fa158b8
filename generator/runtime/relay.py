"""Runs a hook that was written for Claude Code on another harness, and answers in that harness's words."""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import sys

from . import claude_form, dispatcher, payload, process, windows
from .placeholders import DATA, PROJECT, ROOT, data_folder

TYPE_CHECKING = False  # importing typing would add a tenth to each dispatch
if TYPE_CHECKING:
    from typing import Any

    Json = dict[str, Any]

_MATCHED_KEYS = ("tool_name", "agent_type", "source", "trigger", "reason")
_UNMATCHED_EVENTS = ("Stop", "UserPromptSubmit")
_TEXT_EVENTS = ("SessionStart", "UserPromptSubmit")  # at which plain stdout is for the model


def main(root: str, state: str, target: str, number: str) -> None:
    with open(os.path.join(root, "runtime", f"hooks-{target}.json"), "rb") as file:
        table = json.load(file)
    _Relay(table, root, target, number, dispatcher.read_payload()).finish(state)
    os._exit(0)


class _Relay(dispatcher.Dispatch):
    def __init__(self, table: Json, root: str, target: str, number: str, raw: Json | None) -> None:
        self.table, self.hook = table, table["hooks"][int(number)]
        route = table["events"][self.hook["event"]]
        super().__init__(
            table["plugin"], root, target, number, {**route, "handlers": [{"gate": "block" in route}]}, raw
        )

    def run(self, stop_hook_active: bool | None) -> str | None:
        """Run the hook for each call that it matches, and return the reason if it blocks one."""
        event = self.hook["event"]
        self.enter_project(PROJECT)
        if reason := self.doubt():
            return reason
        for fields in claude_form.payloads(event, self.raw, self.table):
            if event.endswith("Stop"):
                fields["stop_hook_active"] = bool(stop_hook_active)
            matched = next(filter(self._matches, filter(None, [fields, claude_form.verb_call(fields)])), None)
            if matched and (reason := self._run_hook(matched)):
                if "block" in self.route:
                    return reason
                self.warnings.append(f"{self.plugin}: a {event} hook cannot block here: {reason}")
        return None

    def _matches(self, fields: Json) -> bool:
        matcher, event = self.hook.get("matcher", "*"), self.hook["event"]
        if "if" in self.hook:
            from . import conditions

            if not conditions.is_met(self.hook["if"], fields):
                return False
        if matcher == "*" or event in _UNMATCHED_EVENTS:
            return True
        subject = payload.text(fields, *_MATCHED_KEYS[1 if event.startswith("Subagent") else 0 :])
        names = [subject, f"{self.plugin}:{subject}"] if event.startswith("Subagent") else [subject]
        names += ["Task"] if subject == "Agent" else []
        # A matcher may also name the harness's own tool, and then the hook is told that name.
        for name in (*names, payload.tool(self.raw)):
            if name and (matched := _matched_name(matcher, name)):
                fields.update({} if matched in names else {"tool_name": matched})
                return True
        return False

    def _run_hook(self, fields: Json) -> str | None:
        name, seconds = f"{self.plugin}: a {self.hook['event']} hook", self.hook["timeout"]
        stdin = json.dumps(fields).encode() + b"\n"
        try:
            env = self._variables()
            if self.hook.get("async"):
                _start_detached(self._argv(env), env, stdin)
                return None
            child = process.Child(self._argv(env), env, fed=True)
            stdout, stderr = (process.Output(child, stream, dispatcher.MAX_OUTPUT) for stream in ("stdout", "stderr"))
            child.start_thread(lambda: child.feed([stdin]))
            if in_time := child.wait(seconds):
                child.release()  # Claude Code leaves a hook's background processes running.
            child.end()
            stdout.settle()
            stderr.settle()
            code, complaint = child.process.returncode if in_time else None, stderr.text.strip()
            failure = f"{dispatcher.failure_of(code, complaint, seconds)}\n{complaint}".strip() if code != 0 else ""
        except (OSError, ValueError) as error:
            code, failure = None, f"could not start: {error}"
        if code == 2:
            return stderr.text.strip() or f"{name} blocked, and gave no reason"
        if failure and self.hook.get("onFailure") == "block":
            return f"{name} {failure}"
        self.warnings += [f"{name} {failure}"] if failure else []
        return None if code is None else self._understand(stdout.text.strip(), name, bool(failure))

    def _understand(self, stdout: str, name: str, has_failed: bool) -> str | None:
        """Take in what the hook printed, and return its reason if that is a denial."""
        event, answer = self.hook["event"], payload.json_object(stdout)
        if answer is None:
            self.context += [stdout] if stdout and event in _TEXT_EVENTS and not has_failed else []
            return None
        specific = answer.get("hookSpecificOutput")
        specific = specific if isinstance(specific, dict) else {}
        merged = {**answer, **specific}
        denials = ("deny", "block") if self.table.get("asks") else ("deny", "block", "ask")
        # At the end of a turn, `continue: false` asks for the opposite of a block.
        halts = answer.get("continue") is False and not event.endswith("Stop")
        if halts or any(merged.get(key) in denials for key in ("decision", "permissionDecision")):
            keys = ("permissionDecisionReason", "reason", "stopReason", "systemMessage", "message")
            reason = payload.text(merged, *keys) or f"{name} blocked, and gave no reason"
            if halts and "block" in self.route:
                self.route["block"] = {**self.route["block"], **self.table["halt"]}
            return reason
        if self.table.get("passesAnswers"):
            self.reply.update(answer)
        if isinstance(updated := specific.get("updatedInput"), dict):
            if (inputs := claude_form.native_input(updated, self.raw, self.table)) is None:
                return (
                    f"{name} changed the call, which cannot be done to a patch; make this change: {json.dumps(updated)}"
                )
            specific["updatedInput"] = inputs
            rewrite = dispatcher.fill(self.route.get("rewrite", {}), inputs)
            (specific if self.table.get("passesAnswers") else self.reply).update(rewrite)
        self.context += filter(None, [payload.text(merged, "additionalContext")])
        self.warnings += filter(None, [payload.text(answer, "systemMessage")])
        return None

    def _variables(self) -> dict[str, str]:
        env = {**os.environ, ROOT: self.root, "PLUGIN_ROOT": self.root, PROJECT: os.getcwd()}
        if self.table.get("keepsFolderClean"):  # A new file in the plugin's folder would cost it the user's approval.
            env.setdefault("PYTHONDONTWRITEBYTECODE", "1")
        # The launcher cannot learn the harness's own data folder, and a hook must share one with its server.
        if self.table.get("sharesData") or DATA not in env:
            env[DATA] = data_folder(self.plugin, self.target)
        # Git Bash would take a backslash for an escape, and every Windows program takes a slash.
        env.update({name: env[name].replace(os.sep, "/") for name in (ROOT, DATA, PROJECT)})
        for option, (variable, default) in self.table.get("settings", {}).items():
            if value := env.get(variable) or default:
                env[f"CLAUDE_PLUGIN_OPTION_{option.upper()}"] = value
        return env

    def _argv(self, env: dict[str, str]) -> list[str]:
        values = {f"${{{name}}}": env[name] for name in (ROOT, DATA, PROJECT)}
        if "args" not in self.hook:
            shell = windows.git_bash() if sys.platform == "win32" else shutil.which("bash") or "/bin/sh"
            if not shell:
                return windows.powershell_argv(self.hook["command"])
            # Pasting a value in serves a command that has it in single quotes. The shell expands any other safely.
            plain = {name: value for name, value in values.items() if re.fullmatch(r"[\w/.:@+-]+", value)}
            return [shell, "-c", _pasted(self.hook["command"], plain)]
        for option in self.table.get("settings", ()):
            values[f"${{user_config.{option}}}"] = env.get(f"CLAUDE_PLUGIN_OPTION_{option.upper()}", "")
        return [_pasted(word, values) for word in (self.hook["command"], *self.hook["args"])]


def _matched_name(matcher: str, name: str) -> str:
    """Return the name if the matcher takes it, or nothing. Codex spells an MCP tool's hyphens as underscores."""
    hyphen = "[-_]" if name.startswith("mcp__") else "-"
    if re.fullmatch(r"[\w|, -]+", matcher):
        listed = re.split(r" *[|,] *", matcher)
        return next((one for one in listed if re.fullmatch(one.replace("-", hyphen), name)), "")
    pattern = re.sub(r"(\\?-)|\\.|\[[^\]]*\]|\(\?[\w-]+:", lambda part: hyphen if part[1] else part[0], matcher)
    return name if re.search(pattern, name) else ""


def _start_detached(argv: list[str], env: dict[str, str], stdin: bytes) -> None:
    import tempfile

    with tempfile.TemporaryFile() as file:  # A pipe could fill, and then this process would have to wait.
        file.write(stdin)
        file.seek(0)
        quiet = subprocess.DEVNULL
        subprocess.Popen(argv, env=env, stdin=file, stdout=quiet, stderr=quiet, start_new_session=True)


def _pasted(text: str, values: dict[str, str]) -> str:
    return re.sub(r"\$\{[\w.]+\}", lambda match: values.get(match[0], match[0]), text)
