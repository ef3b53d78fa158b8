"""This script is the hand-written hook and the server of the probe's second plugin. It knows only Claude Code."""

import json
import os
import sys
from pathlib import Path

FORBIDDEN = "forbidden-by-hand"
DENIAL = "Denied-by-hand"
CONTEXT = "Context-by-hand-at-"
SEND_BACK = "Sent-back-by-hand"
SERVER_LOG = "server.json"


def hook() -> None:
    payload = json.load(sys.stdin)
    event, inputs = payload["hook_event_name"], payload.get("tool_input", {})
    answer: dict[str, object] = {}
    if event == "PreToolUse":
        subject = inputs["command"] if payload["tool_name"] == "Bash" else inputs["file_path"]
        # Like many real hooks, it finds its rules in the project's folder, and denies with no reason of its own.
        if FORBIDDEN in subject and Path(".git").exists():
            decision = {"hookEventName": event, "permissionDecision": "deny"}
            answer = {"hookSpecificOutput": decision, "systemMessage": DENIAL}
    elif event == "Stop":
        answer = {} if payload["stop_hook_active"] else {"decision": "block", "reason": SEND_BACK}
    else:
        answer = {"hookSpecificOutput": {"hookEventName": event, "additionalContext": CONTEXT + event}}
    print(json.dumps(answer))


def server(data_folder: str) -> None:
    """Writes down what it was started with. That is all that is measured, so it does not go on to serve."""
    facts = {"variable": os.environ.get("GIVEN"), "setting": os.environ.get("SETTING"), "folder": os.getcwd()}
    (Path.home() / SERVER_LOG).write_text(json.dumps(facts | {"data": os.path.isdir(data_folder)}))


if __name__ == "__main__":
    server(sys.argv[1]) if sys.argv[1:] else hook()
