"""A plugin with requirements, whose hooks are run as a harness runs them."""

import json
import os
import re
import shutil
import subprocess
import sys
from typing import NamedTuple

from generator import config
from generator.harnesses import targets
from generator.pipeline import steps as pipeline
from generator.system.cache import Cache
from tests.support.projects import MANIFEST, SKILL, Project

TARGETS = targets.names()
HOOKED = [name for name in TARGETS if name != "opencode"]
AWKWARD = 'it\'s a "plugin" $HOME `x` é'
RECORD = """#!/bin/sh
{ cat; env | grep '^ADAPTER_'; echo "FOLDER=$PWD"; } > "$RECORDS/$(basename "$0")"
"""


def need(kind, event, name="one", hard=False, tier="T4", **more):
    kind = {"gate": "blocking-gate", "signal": "lifecycle-signal", "watch": "observation-signal"}[kind]
    handler = f"./handlers/{name}"
    return {"id": name, "kind": kind, "event": event, "minTier": tier, "hardRequired": hard, "handler": handler, **more}


def skill(name="acme"):
    return {"id": "skill", "kind": "skill", "path": f"./skills/{name}", "minTier": "T1", "hardRequired": True}


def manifest(*requires, version="1.1.0", **more):
    extensions = {"dev.whippletree.v1": {"contractVersion": version, "requires": list(requires)}}
    return {**MANIFEST, **more, "extensions": extensions | more.get("extensions", {})}


def generated(project):
    """Run gen in this process, which is quicker than the command, and give its plan."""
    cache = Cache(enabled=False)
    return pipeline.run(config.find(project.root, cache), cache)


class Answer(NamedTuple):
    code: int
    reply: dict
    stderr: str

    @property
    def reason(self):
        """Why it blocks, in any harness's words."""
        if self.reply.get("decision") == "block":
            return self.reply["reason"]
        return self.reply["permissionDecisionReason"] if self.reply.get("permissionDecision") == "deny" else None


class Wired(Project):
    def __init__(self, folder, *requires, listed=TARGETS, files=(), **handlers):
        """Each handler is a line of shell; one that is left out records what it was given."""
        super().__init__(folder / AWKWARD)
        self.plugin, self.work, self.records = self.root / "plugin", folder / "the project", folder / "records"
        self.work.mkdir(parents=True)
        self.records.mkdir()
        tree = {"plugin-gen.toml": f"targets = {json.dumps(listed)}\n", "plugin/skills/acme/SKILL.md": SKILL}
        for name in (entry["id"] for entry in requires if "handler" in entry):
            tree[f"plugin/handlers/{name}"] = f"#!/bin/sh\n{handlers[name]}\n" if name in handlers else RECORD
        self.write(tree | {"plugin/plugin.json": manifest(*requires)} | dict(files))
        self.env = {"PATH": f"{os.path.dirname(sys.executable)}:{os.defpath}", "HOME": os.environ["HOME"]}
        self.env |= {"RECORDS": str(self.records), "TMPDIR": str(folder), "TEMP": str(folder)}
        self.powershell = None
        """The program in which hooks run, in place of sh."""

    def gen(self):
        self.plan = generated(self)
        return self

    def hooks(self, target, native, tool="", path=None):
        groups = self.json(path or f"plugin/hooks/{target}.json")["hooks"].get(native, [])
        matches = re.search if target == "gemini" else re.fullmatch
        return [hook for group in groups if matches(group.get("matcher", ".*"), tool) for hook in group["hooks"]]

    def fire(self, target, event, payload=None, path=None, **env):
        """Run the one hook for `event`. A payload of bytes is sent as it is."""
        tool = payload.get("tool_name", "") if isinstance(payload, dict) else ""
        [hook] = self.hooks(target, targets.load(target).events[event].native[0], tool, path)
        if not isinstance(payload, bytes):
            payload = json.dumps({"session_id": "s", "cwd": str(self.work), **(payload or {})}).encode()
        roots = {} if target == "gemini" else dict.fromkeys(["PLUGIN_ROOT", "CLAUDE_PLUGIN_ROOT"], str(self.plugin))
        shell, command = [shutil.which("sh"), "-c"], hook["command"]
        if self.powershell:
            shell = [self.powershell, "-NoProfile", "-NonInteractive", "-Command"]
            command = hook[targets.load(target).hooks.windows_key or "command"]
            command += "; if ($LASTEXITCODE -ne 0) { exit $LASTEXITCODE }" if target == "gemini" else ""
        done = subprocess.run(
            [*shell, command.replace("${extensionPath}", str(self.plugin))],
            input=payload,
            cwd=self.plugin if target == "copilot" else self.work,
            env=self.env | roots | env,
            capture_output=True,
            timeout=hook["timeout"] / targets.load(target).hooks.units_per_second,
        )
        return Answer(done.returncode, json.loads(done.stdout or "{}"), done.stderr.decode())

    def seen(self, name="one"):
        """The payload and variables that a recording handler got since this was last asked, or None."""
        if not (record := self.records / name).exists():
            return None
        payload, *variables = record.read_text().split("\n")
        record.unlink()
        return json.loads(payload) | dict(line.split("=", 1) for line in variables if "=" in line)
