"""The script that a harness starts for hooks and for the author's servers.

python3 -I -S dispatch.py TARGET EVENT          runs the handlers of the requirements
python3 -I -S dispatch.py relay TARGET NUMBER   runs a hand-written hook
python3 -I -S dispatch.py launch TARGET NAME    starts a server
"""

# Python's larger modules load first, so that they use their own bytecode and not the cache that is set below.
import json  # noqa: F401
import os
import subprocess  # noqa: F401
import sys

if __name__ == "__main__":
    # Compiling the runtime takes as long as starting Python, and the plugin's folder must not be written to.
    cache = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or os.path.expanduser("~/.cache")
    state = os.path.join(cache, "plugin-gen-hooks")
    sys.pycache_prefix = os.path.join(state, "bytecode")
    sys.dont_write_bytecode = not os.path.isabs(state)
    runtime = os.path.dirname(os.path.abspath(__file__))
    # With the plugin's folder on sys.path, a repository's own modules could stand in for Python's.
    package = sys.modules["runtime"] = type(sys)("runtime")
    package.__path__ = [runtime]
    # A plugin ships only the modules that it uses, so this one is imported by its name.
    module, *words = sys.argv[1:] if sys.argv[1] in ("relay", "launch") else ["dispatcher", *sys.argv[1:]]
    __import__(f"runtime.{module}", fromlist=["main"]).main(os.path.dirname(runtime), state, *words)
