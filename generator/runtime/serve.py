"""Starts the plugin's MCP server: `python3 -I -S runtime/serve.py [--tools verbs|catalogue]`."""

import json
import os
import sys


def main() -> None:
    runtime = os.path.dirname(os.path.realpath(__file__))
    plugin = os.path.dirname(runtime)
    # A file written into the plugin's folder would cost it the harness's trust.
    sys.dont_write_bytecode = True
    # With the plugin's folder on sys.path, a repository's own modules could stand in for Python's.
    package = sys.modules["runtime"] = type(sys)("runtime")
    package.__path__ = [runtime]
    globals().update(__package__="runtime")
    from .server import Server, time_limit

    # Importing argparse for one flag would slow every session's start.
    listing = " ".join(sys.argv[1:]).replace("=", " ") or "--tools verbs"
    if listing not in ("--tools verbs", "--tools catalogue"):
        sys.exit("usage: serve.py [--tools verbs|catalogue]")
    path = os.path.join(plugin, "contract.json")
    try:
        timeout = time_limit(None)
    except ValueError as error:
        sys.exit(f"error: {error}")
    try:
        with open(path, "rb") as file:
            server = Server(json.load(file), plugin, timeout, is_catalogue=listing == "--tools catalogue")
    except (OSError, ValueError) as error:
        sys.exit(f"error: {path}: {error}; run plugin-gen, or install the plugin again")
    server.run()


if __name__ == "__main__":
    main()
