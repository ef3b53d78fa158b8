"""Compiles requirements to the dispatcher's routes, and to the hooks that start it."""

import json
import math
import shlex
from collections.abc import Sequence

from generator.core.marks import mark
from generator.core.values import Json, json_text
from generator.harnesses import authored
from generator.harnesses.requirements import relative
from generator.harnesses.targets import Target
from generator.render.templates import Templates
from generator.runtime.dispatcher import fill
from generator.runtime.payload import ALIASES, primitive

DEFAULT_TIMEOUT = 60
# A harness lets a call through when its own timeout comes first.
_MARGIN = 5

Groups = dict[str, list[Json]]


def routes(wired: Sequence[Json], target: Target) -> dict[str, Json]:
    """For each event, all that the dispatcher needs to know."""
    found: dict[str, Json] = {}
    for requirement in wired:
        name = primitive(requirement["event"])
        event = target.events[name]
        known = {
            "block": event.block,
            "context": event.context,
            "loopGuard": event.loop_guard,
            "unless": event.unless,
            "unlessEmpty": event.unless_empty,
            "tools": event.tools,
            "warning": target.hooks.warning,
            "project": target.hooks.project,
            "classes": name.startswith("tool-") and {k: v.names for k, v in target.tools.items() if not v.from_command},
        }
        tools = target.tools.get(ALIASES.get(requirement["event"], ""))
        handler = {
            "id": requirement["id"],
            "event": requirement["event"],
            "gate": requirement["kind"] == "blocking-gate",
            "hard": requirement["hardRequired"],
            "posix": relative(requirement["handler"]),
            "nt": "handlerWindows" in requirement and relative(requirement["handlerWindows"]),
            "timeout": requirement.get("timeout", DEFAULT_TIMEOUT),
            "tools": tools and tools.names,
            "fromCommand": tools and tools.from_command,
        }
        found.setdefault(name, _given(known) | {"handlers": []})["handlers"].append(_given(handler))
    return dict(sorted(found.items()))


def watched(route: Json) -> list[str]:
    """The tools that someone watches; none stands for all."""
    lists = [handler.get("tools") or route.get("tools", ()) for handler in route["handlers"]]
    return sorted({name for names in lists for name in names}) if all(lists) else []


def seconds(route: Json) -> int:
    return _MARGIN + sum(handler["timeout"] + 1 for handler in route["handlers"])


def failure(plugin: str, route: Json) -> str | None:
    """Why a hard gate blocks when the dispatcher cannot run; None where there is no such gate."""
    if hard := [handler["id"] for handler in route["handlers"] if handler.get("gate") and handler.get("hard")]:
        # Claude Code quotes the whole command with each block, so this must be short and true then too.
        return f"{plugin}: the hard gate {', '.join(hard)} needs python3 3.9+ and dispatch.py"
    return None


def groups(plugin: str, table: dict[str, Json], target: Target, templates: Templates) -> Groups:
    """One hook for each event, so that its handlers run in order."""
    found: Groups = {}
    for name, route in table.items():
        event, reason = target.events[name], failure(plugin, route)
        command = templates.render(
            "hook-command.sh.j2",
            root=target.hooks.root,
            target=shlex.quote(target.name),
            name=name,
            event=event,
            refusal=reason and shlex.quote(json.dumps(fill(event.block, reason)).replace("$", "\\u0024")),
            marker=shlex.quote(f"plugin-gen-{plugin}"),
        )
        timeout = min(seconds(route), event.seconds or seconds(route)) * target.hooks.units_per_second
        hook = {"type": "command", "command": command.strip(), "timeout": timeout}
        matcher = {"matcher": target.hooks.matcher.replace("{}", "|".join(watched(route)))} if watched(route) else {}
        for native in event.native:
            found.setdefault(native, []).append(
                matcher | {"hooks": [{**hook, **(event.hard_options if reason else {})}]}
            )
    return found


def text(path: str, theirs: Groups, ours: Groups) -> str:
    merged = {event: [*theirs.get(event, ()), *ours.get(event, ())] for event in theirs | ours}
    return json_text({"description": mark(path), "hooks": merged})


def carried(theirs: Groups, target: Target) -> tuple[Groups, list[str]]:
    """The author's hooks as the target takes them, and the events of those that it cannot.

    They share a file with ours, and a harness drops a whole file, gates and all, for one entry that it dislikes.
    """
    natives = {native for event in target.events.values() for native in event.native}
    kept: Groups = {}
    lost = set()
    for event, each in theirs.items():
        known = target.plugin.format == "plugin" or event in natives
        for group in each:
            entries = authored.listed(group.get("hooks"))
            taken = [_fitted(entry, target) for entry in entries if known and _takes(entry, target)]
            if not known or len(taken) < len(entries):
                lost.add(event)
            if taken or (known and not entries):
                plain = {key: value for key, value in group.items() if (key, value) != ("matcher", "")}
                kept.setdefault(event, []).append(plain | ({"hooks": taken} if taken else {}))
    return kept, sorted(lost)


def _takes(entry: object, target: Target) -> bool:
    return isinstance(entry, dict) and (not target.hooks.types or entry.get("type", "command") in target.hooks.types)


def _fitted(entry: Json, target: Target) -> Json:
    timeout = entry.get("timeout")
    if isinstance(timeout, int | float) and timeout < 1000:  # no one means a few milliseconds
        entry = entry | {"timeout": math.ceil(timeout * target.hooks.units_per_second)}
    if target.plugin.format == "extension" and "CLAUDE_PLUGIN_ROOT" in str(entry.get("command")):
        entry = entry | {"env": {"CLAUDE_PLUGIN_ROOT": target.hooks.root}}
    return entry


def _given(values: Json) -> Json:
    return {key: value for key, value in values.items() if value}
