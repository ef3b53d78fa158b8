"""A small source of each kind, as files to write into a project."""

import json

from generator import config
from generator.sources.kind import kind
from generator.sources.workspace import Checkouts, Workspace
from generator.system import tree
from generator.system.cache import Cache
from tests.support.projects import spec

SERVER = """\
import json, sys
for line in sys.stdin:
    request = json.loads(line)
    results = {
        "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}},
                       "serverInfo": {"name": "s", "version": "1"}},
        "tools/list": {"tools": json.load(open("tools.json"))},
    }
    if "id" in request:
        known = request["method"] in results
        answer = {"result": results[request["method"]]} if known else {"error": {"code": -32601, "message": "no"}}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)
"""


def result_of(root, source_kind, name, cache=None, python=None, **keys):
    """Reads one source in this process."""
    source = config.source_from(source_kind, name, keys)
    project = config.Project(root.resolve() / "plugin-gen.toml", config.Plugin(sources=[source], python=python))
    with Checkouts(project, tree.working(project.root), cache or Cache(enabled=False)) as checkouts:
        result = kind(source_kind).read(source, Workspace(source, project.plugin, checkouts))
    return json.loads(json.dumps(result))


def tools(*names, text="Finds.", **properties):
    schema = {"type": "object", "properties": properties}
    return {"tools.json": [{"name": name, "description": text, "inputSchema": schema} for name in names]}


def verb(**keys):
    return {"spec.json": spec(list=keys)}


def api(code):
    return {"src/acme/__init__.py": code}


def script(text):
    return {"bin/u": f"#!/bin/sh\necho '{text}'\n"}


def parser(arguments):
    return {"app.py": f"import argparse\np = argparse.ArgumentParser()\np.add_argument({arguments})\n"}


def gate(**keys):
    requirement = {"id": "g", "kind": "blocking-gate", "event": "turn-end", "minTier": "T1", "hardRequired": True}
    requires = [requirement | {"handler": "./handlers/g.sh"} | keys]
    return {"extensions": {"dev.whippletree.v1": {"contractVersion": "1.0.0", "requires": requires}}}


CLI = {"plugin-gen.toml": '[cli.acme]\nspec = "spec.json"', **verb()}
PARSER = {"plugin-gen.toml": '[cli.acme]\nparser = "app:p"', **parser("'--a', help='x'")}
MCP = {"plugin-gen.toml": '[mcp.k]\ncommand = ["python", "s.py"]', "s.py": SERVER, **tools("a", "b")}
API = {"plugin-gen.toml": "[api.acme]", **api('def f(a: int):\n    """Doc."""\n')}
REPORT = {"plugin-gen.toml": '[api.web]\ncommand = ["bin/u"]', **script("export function f(): void;")}
SCRIPT = {"plugin-gen.toml": '[scripts.u]\ncommand = ["bin/u"]', **script("usage: u")}
HANDLER = {"plugin/handlers/g.sh": "#!/bin/sh\n"}
MARKET = ".claude-plugin/marketplace.json"
