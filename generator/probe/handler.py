"""This script is every handler of the probe's plugin, and its one program. Its file's name says which."""

import json
import os
import re
import sys
from pathlib import Path

MAX_BLOCKS = 25
"""A gate that always blocks stops by itself here, so that a missing loop guard is seen without a hang."""
CONTEXT = "Text-from-session-start"
REASON = "Reason-for-"
RAN = "Ran-in-"


def handle(role: str) -> int:
    payload = json.load(sys.stdin)
    event = os.environ["ADAPTER_EVENT"]
    program = Path(__file__).parent.parent / "handlers" / "program"
    entry = {"role": role, "as": event, "folder": os.getcwd(), "executable": os.access(program, os.X_OK)}
    raw = json.dumps(payload.pop("raw"))
    log = Path.home() / "probe.log"
    with log.open("ab", buffering=0) as file:
        file.write(json.dumps({**payload, **entry, "marks": re.findall(r"trial-\w+-\d+", raw)}).encode() + b"\n")
    if role == "signal":
        print(CONTEXT if event == "session-start" else "", end="")
        return 0
    how, subject = json.loads((Path.home() / "probe.json").read_text()).get(event), event
    if event == "tool-pre" and (trial := re.search(r"trial-(loud|silent)-\d+", raw)):
        how, subject = trial[1], trial[0]
    elif log.read_text().count(f'"role": "gate", "as": "{event}"') > (1 if how == "silent" else MAX_BLOCKS):
        return 0
    if how == "loud":
        print(REASON + subject, file=sys.stderr)
    return 2 if how else 0


def mark(text: str) -> int:
    Path(text).write_text(text)
    print(RAN + text)
    return 0


if __name__ == "__main__":
    name = Path(__file__).name
    sys.exit(mark(sys.argv[-1]) if name == "program" else handle(name))
