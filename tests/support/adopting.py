"""Looks at a project that `init` has set up, wherever it put the config and the plugin."""

import json
import sys
import tomllib

from tests.support.serving import Wire


def config_of(project):
    if (project.root / "plugin-gen.toml").exists():
        return tomllib.loads(project.read("plugin-gen.toml"))
    return tomllib.loads(project.read("pyproject.toml"))["tool"]["plugin-gen"]


def call_tool(project, tool, arguments=None, env=None):
    """Calls a tool of the generated server from the project's root, and returns its result as text."""
    server = project.root / config_of(project)["plugin"] / "runtime" / "serve.py"
    with Wire([sys.executable, server], project.root, env) as wire:
        result = wire.call(tool, **arguments or {})
    assert not result["isError"], result
    return json.dumps(result)
