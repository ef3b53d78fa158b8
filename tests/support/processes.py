"""Watches the processes that a test's own programs started."""

import subprocess
import sys
import time
from pathlib import Path


def is_running(pid):
    """A process that has ended, and that no one has waited for, is not."""
    if sys.platform != "linux":
        state = subprocess.run(["ps", "-o", "state=", "-p", str(pid)], capture_output=True, text=True).stdout
        return state.strip()[:1] not in ("", "Z")
    try:
        return ") Z " not in Path(f"/proc/{pid}/stat").read_text()
    except OSError:
        return False


def eventually(condition):
    deadline = time.monotonic() + 15
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
