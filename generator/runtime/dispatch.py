"""The hooks' entry script: `python3 -I -S dispatch.py TARGET EVENT`, with the harness's payload on stdin."""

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
    globals().update(__package__="runtime")
    from .dispatcher import main

    main(os.path.dirname(runtime), state, *sys.argv[1:])
