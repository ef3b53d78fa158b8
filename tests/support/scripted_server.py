"""An MCP server on stdio that behaves as ./server.json says, well or badly."""

import json
import os
import sys
from pathlib import Path

script = json.loads(Path("server.json").read_text(encoding="utf-8"))
pages = script.get("pages", [[]])
capabilities = {}


def answer(method, params):
    if method == "initialize" and not script.get("modern"):
        capabilities.update(params["capabilities"])
        info = {"name": "scripted", "version": "1"}
        return {"protocolVersion": script.get("version", "2025-06-18"), "capabilities": offered, "serverInfo": info}
    if method == "server/discover" and script.get("modern"):
        return {"supportedVersions": ["2026-07-28"], "capabilities": offered}
    if method == "tools/list" and pages:
        if script.get("modern"):
            assert params["_meta"]["io.modelcontextprotocol/protocolVersion"] == "2026-07-28"
        page = int(params.get("cursor") or 0)
        tools = pages[page % len(pages)] + (script.get("gated", []) if "elicitation" in capabilities else [])
        cursor = str(page + 1) if page + 1 < len(pages) or script.get("endless") else script.get("lastCursor")
        return {"tools": tools} if cursor is None else {"tools": tools, "nextCursor": cursor}


offered = {"tools": {}} if pages else {"prompts": {}}
exec(script.get("before", ""))
for line in sys.stdin:
    request = json.loads(line)
    if "id" not in request or "method" not in request:
        continue
    result = answer(request["method"], request.get("params", {}))
    if result is None and script.get("unknown") == "exit":
        sys.exit(1)
    if result is None and script.get("unknown") == "ignore":
        continue
    if result is not None and script.get("modern"):
        result |= {"resultType": "complete", "ttlMs": 0, "cacheScope": "public"}
    body = {"error": {"code": -32601, "message": "Method not found"}} if result is None else {"result": result}
    text = json.dumps({"jsonrpc": "2.0", "id": request["id"], **body})
    for name in ("HOME", "TOKEN", "SECRET"):
        text = text.replace(f"<{name}>", os.environ.get(name, "unset"))
    print(text.replace("<CWD>", os.getcwd()), flush=True)
