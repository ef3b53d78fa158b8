"""Makes the probe's plugin with the ordinary generator: a signal on every event, and a gate wherever one is claimed."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, cast

from generator import config
from generator.bundle import scan
from generator.bundle.model import Bundle
from generator.core.values import Json, json_text
from generator.harnesses.requirements import NAMESPACE, parsed
from generator.harnesses.targets import Target
from generator.harnesses.verdict import judge
from generator.pipeline import steps as pipeline
from generator.probe import handler
from generator.runtime.payload import ALIASES
from generator.system.cache import Cache
from generator.system.files import Edit, apply

NAME = "probe"
TOOL = "probe_mark"
SKILL = "skill-of-the-probe"
GATES = ("tool-pre", "turn-end", "subagent-stop", "compact-pre")


def generate(folder: Path, target: Target) -> Bundle:
    program = "#!/usr/bin/env python3\n" + Path(handler.__file__).read_text("utf-8")
    verbs = [{"path": ["mark"], "positionals": ["<text>"]}, {"path": [longest_tool(target).removeprefix(f"{NAME}_")]}]
    manifest = {"name": NAME, "version": "1.0.0", "description": "Measures a harness.", "author": {"name": NAME}}
    contract = {"contractVersion": "1.0.0", "requires": _requirements(target)}
    texts = {
        "plugin-gen.toml": f'[cli.{NAME}]\nspec = "spec.json"\nrun = ["handlers/program"]\n',
        "spec.json": json_text({"commands": [verb | {"summary": "Leave a mark", "effect": "write"} for verb in verbs]}),
        "plugin/plugin.json": json_text(manifest | {"extensions": {NAMESPACE: contract}}),
        f"plugin/skills/{SKILL}/SKILL.md": f"---\nname: {SKILL}\ndescription: Use when probing.\n---\n\nCarry on.\n",
    }
    texts |= {f"plugin/handlers/{role}": program for role in ("signal", "gate", "program")}
    return generate_from(folder, texts, target)


def generate_from(folder: Path, texts: Mapping[str, str], target: Target) -> Bundle:
    """Returns the plugin of a project with these files, after gen has run for the target."""
    apply(folder, [Edit(path, None, text.encode(), text.startswith("#!")) for path, text in texts.items()])
    cache = Cache(enabled=False)
    project = config.find(folder, cache)
    pipeline.run(project._replace(plugin=project.plugin._replace(targets=cast(Any, [target]))), cache)
    return scan.standalone(folder / "plugin").bundle


def full_name(target: Target, tool: str) -> str:
    return target.mcp.full_name(NAME, NAME, tool)


def longest_tool(target: Target) -> str:
    """Returns a tool whose full name is as long as the definition allows."""
    return f"{NAME}_long".ljust((target.mcp.tool_name_limit or 0) - len(full_name(target, "")), "x")


def _requirements(target: Target) -> list[Json]:
    entries: list[Json] = [
        {"id": "skill", "kind": "skill", "path": f"./skills/{SKILL}"},
        {"id": "program", "kind": "executable-path", "path": "./handlers/program"},
    ]
    for event in [*target.events, *ALIASES]:
        kind = "observation-signal" if event in ("tool-post", *ALIASES) else "lifecycle-signal"
        entries.append({"id": f"{event}-signal", "kind": kind, "event": event, "handler": "./handlers/signal"})
    for event in GATES:
        gate = {"id": f"{event}-gate", "kind": "blocking-gate", "event": event, "handler": "./handlers/gate"}
        entries.append(gate | {"fallbackSkill": "skill"} if event == "turn-end" else gate)
    # Hard wherever that is not refused, since a hard gate's hook has more in it to go wrong.
    soft = [one | {"minTier": "T4", "hardRequired": False} for one in entries]
    return [one | {"hardRequired": judge(parsed(one), target).tier is not None} for one in soft]
