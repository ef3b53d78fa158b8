"""Carries hand-written hooks to another harness through runtime/relay.py, which gives them Claude Code's payload."""

import json
import math
import posixpath
import re

from generator.bundle.model import Bundle
from generator.core.marks import mark
from generator.core.values import Json, json_text
from generator.harnesses import server_forms, servers, shells, targets
from generator.harnesses.parts import left_out
from generator.harnesses.routes import MARGIN_SECONDS, Route
from generator.harnesses.targets import Event, Target
from generator.render.templates import Templates

_DEFAULT_SECONDS = 600
_RELAYED_KEYS = ("command", "args", "if", "async", "onFailure")
_CAN_BLOCK = ("PreToolUse", "UserPromptSubmit", "Stop", "SubagentStop", "PreCompact", "PostToolUse")


def table_path(target: Target) -> str:
    return f"runtime/hooks-{target.name}.json"


def event_for(name: str, target: Target) -> Event | None:
    """Returns the target's mechanism for one of Claude Code's events, or None if the relay has none."""
    if not target.relay:
        return None
    ours = next((key for key, event in targets.source().events.items() if event.native[0] == name), "")
    base, changes = target.events.get(ours), target.relay.events.get(name, {})
    if base:
        return base._replace(**{"native": base.native[:1], **changes})
    return Event(**changes) if changes else None


def can_relay(bundle: Bundle, target: Target, group: Json, entry: object) -> bool:
    """Returns whether the entry is a command in Claude Code's form that the relay can run."""
    if not isinstance(entry, dict) or not isinstance(entry.get("command"), str) or entry.get("shell") == "powershell":
        return False
    matcher, args = group.get("matcher") or "", entry.get("args", [])
    is_text = isinstance(args, list) and all(isinstance(text, str) for text in (matcher, entry.get("if", ""), *args))
    if entry.get("type", "command") != "command" or not is_text:
        return False
    try:
        re.compile("" if matcher == "*" else matcher)
    except re.error:
        return False
    # A hook with one of these, or with a path from the plugin's folder, was written for the harness itself.
    is_relative = any(posixpath.normpath(word.strip("\"'")) in bundle.authored for word in entry["command"].split())
    is_native = entry.keys() & {"bash", "cwd", "env"} or (is_relative and target.hooks.starts_in_plugin)
    return not (is_native and target.plugin.format != "shim")


def hook(name: str, group: Json, entry: Json) -> Json:
    """Returns the hook as the relay's table holds it."""
    timeout = entry.get("timeout")
    seconds = math.ceil(timeout) if isinstance(timeout, int | float) and timeout > 0 else _DEFAULT_SECONDS
    values = {key: entry[key] for key in _RELAYED_KEYS if key in entry}
    values |= {"matcher": group["matcher"]} if group.get("matcher") else {}
    values |= {"async": True} if entry.get("asyncRewake") else {}
    return {"event": name, "timeout": min(seconds, 86_400), **values}


def seconds(relayed: Json) -> int:
    """Returns how long the harness must wait, so that the relay's own time limit comes first."""
    return int(relayed["timeout"]) + MARGIN_SECONDS


def native_group(number: int, relayed: Json, entry: Json, target: Target, templates: Templates) -> Json:
    """Returns the harness's own group of hooks that starts the relay for one hook."""
    event = event_for(relayed["event"], target)
    assert event and target.relay, "only a relayed event is asked for"
    passes = target.relay.passes_answers
    as_written = entry["command"] if passes and "args" not in entry else ""
    commands = shells.commands(templates, target, event, ["relay", target.name, str(number)], otherwise=as_written)
    timeout = min(seconds(relayed), event.seconds or math.inf) * target.hooks.units_per_second
    native = {key: entry[key] for key in entry if passes and key not in ("args", "async", "asyncRewake", "if", "shell")}
    if target.hooks.windows_key in native:  # The author has a command of their own for Windows.
        commands.pop(target.hooks.windows_key, None)
    matcher = {"matcher": target.hooks.matcher.replace("{}", "|".join(event.tools))} if event.tools else {}
    return matcher | {"hooks": [native | {"type": "command", **commands, "timeout": timeout}]}


def losses(bundle: Bundle, name: str, entry: Json, target: Target) -> list[str]:
    event = event_for(name, target)
    assert event and target.relay, "only a relayed event is asked for"
    is_async = entry.get("async") or entry.get("asyncRewake")
    known = ("type", "timeout", "shell", "statusMessage", *_RELAYED_KEYS)
    code, relay = _code_of(bundle, entry), target.relay
    halts = re.search(r"""stopReason|continue\W{1,6}[Ff]alse""", code) and not name.endswith("Stop")
    allows = re.search(r"permissionDecision\W{1,6}allow", code)
    drops_context = "additionalContext" in code and name == "PreToolUse" and not relay.passes_answers
    return [
        event.loss,
        "reads the transcript, which is not in Claude Code's format" if "transcript_path" in code else "",
        "`continue: false` blocks one step, and does not end the run" if halts and not relay.halt else "",
        "its `allow` does not spare the user a question" if allows and not relay.asks else "",
        "its `additionalContext` does not reach the model" if drops_context else "",
        left_out("inputs", (word for word in relay.lacks if word in code)),
        f"runs, but cannot block on {target.title}" if name in _CAN_BLOCK and not event.block else "",
        "runs in the background, and its answer is lost" if is_async else "",
        left_out("keys", (key for key in entry if key not in (*known, target.hooks.windows_key))),
    ]


def _code_of(bundle: Bundle, entry: Json) -> str:
    """Returns a hook's command, and the text of the plugin's files that it names."""
    command = " ".join([entry["command"], *entry.get("args", ())])
    named = map(posixpath.normpath, re.findall(r"""PLUGIN_ROOT\}?["']?/([^\s"';|&]+)""", command))
    return "\n".join(
        [command, *(bundle.read(path).decode(errors="replace") for path in named if path in bundle.authored)]
    )


def table(bundle: Bundle, target: Target, hooks: list[Json]) -> dict[str, str]:
    """Returns the file that tells the relay all that it knows."""
    assert target.relay, "only a target with a relay has relayed hooks"
    events = {}
    for name in dict.fromkeys(one["event"] for one in hooks):
        event = event_for(name, target)
        assert event, "the hook was relayed"
        route = Route(name, target._replace(events={name: event}), ()).as_json()
        events[name] = route | ({"rewrite": event.rewrite} if event.rewrite else {})
    written = servers.written(bundle)
    prefixes = {
        target.mcp.full_name(bundle.name, name, ""): targets.source().mcp.full_name(bundle.name, name, "")
        for name in (*written, bundle.name)
    }
    settings = {}
    for key, setting in server_forms.settings(bundle).items():
        default = setting.get("default", "")
        text = default if isinstance(default, str) else json.dumps(default)
        settings[key] = [server_forms.setting_variable(bundle.name, key), text]
    values = {
        "description": mark(table_path(target)),
        "plugin": bundle.name,
        "hooks": hooks,
        "events": events,
        "tools": target.relay.tools,
        "servers": prefixes,
        "mcpPattern": target.mcp.full_name("", "(.+?)", "(.+)"),
        "settings": settings,
        "sharesData": any(map(server_forms.uses_data_folder, written.values())),
        "passesAnswers": target.relay.passes_answers,
        "keepsFolderClean": bool(target.hooks.approval),
        "asks": target.relay.asks,
        "halt": target.relay.halt or {},
    }
    return {table_path(target): json_text(values)}
