"""One hook, from the harness's payload to a handler that does nothing, against starting Python."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import Command, Row, compare

CASES = {
    "tool-pre": ("blocking-gate", "claude-code", "tool-pre"),
    "turn-end": ("blocking-gate", "claude-code", "turn-end"),
    "file-read": ("observation-signal", "codex", "tool-post"),
}


def rows(work: Path) -> Iterator[Row]:
    plugin = work / "dispatch" / "plugin"
    plugin.mkdir(parents=True)
    (plugin / "nothing").write_text("#!/bin/sh\n")
    (plugin / "nothing").chmod(0o755)
    requires = [
        {"id": event, "kind": kind, "event": event, "minTier": "T2", "hardRequired": True, "handler": "./nothing"}
        for event, (kind, _, _) in CASES.items()
    ]
    extensions = {"dev.whippletree.v1": {"contractVersion": "1.0.0", "requires": requires}}
    (plugin / "plugin.json").write_text(json.dumps({"name": "bench", "version": "0.1.0", "extensions": extensions}))
    (plugin.parent / "plugin-gen.toml").write_text('targets = ["claude-code", "codex"]\n')
    env = {"XDG_CACHE_HOME": str(work / "cache")}
    Command([sys.executable, "-m", "generator", "gen"], plugin.parent, env)()
    python = [sys.executable, "-I", "-S"]
    payload = json.dumps({"cwd": str(work), "tool_name": "Bash", "tool_input": {"command": "sed -n 1,80p 'a b.py'"}})
    for event, (_, target, primitive) in CASES.items():
        ours = Command([*python, plugin / "runtime/dispatch.py", target, primitive], work, env, payload.encode())
        bare = Command([*python, "-c", "pass"], work, env)
        yield compare(f"dispatch {event} on {target}", ours, "python3 -I -S -c pass", bare, 2.5, 60)
