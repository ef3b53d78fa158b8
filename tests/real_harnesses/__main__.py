"""Installs the pinned harnesses, then runs their tests with no network but loopback."""

import shutil
import subprocess
import sys

from tests.real_harnesses import pins
from tests.support.projects import ROOT


def namespace():
    """The words that start a command in a network namespace of its own, if this machine allows one."""
    for flags in ("-n", "-rn") if shutil.which("unshare") else ():
        words = ["unshare", flags, "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
        if subprocess.run([*words, "true"], capture_output=True).returncode == 0:
            return words
    print("No network namespace can be had here: only a proxy setting keeps the harnesses on loopback.", flush=True)
    return []


if not shutil.which("npm"):
    sys.exit("The harnesses are npm packages: install Node 20 or later, then run this again.")
pins.programs()
sys.exit(subprocess.call([*namespace(), sys.executable, "-m", "pytest", "-m", "harness", *sys.argv[1:]], cwd=ROOT))
