"""Turns a harness's hook payload into Claude Code's, for hooks that were written for Claude Code."""

from __future__ import annotations

import os
import re

from . import payload

TYPE_CHECKING = False  # importing typing would add a tenth to each dispatch
if TYPE_CHECKING:
    from typing import Any

    Json = dict[str, Any]


def payloads(event: str, raw: Json, table: Json) -> list[Json]:
    """Return Claude Code's payloads for the event: one, or one for each file of a patch or place of a search.

    The harness's own keys stay beside Claude Code's, so a hook that knows the harness still finds them.
    """
    common = {"transcript_path": "", **raw, "hook_event_name": event}
    common["session_id"] = payload.text(raw, "session_id", "sessionId", "sessionID")
    arguments = payload.tool_arguments(raw) or {}
    if event == "SessionStart" and raw.get("source") in (None, "new"):
        common["source"] = "startup"
    elif event == "UserPromptSubmit":  # Gemini puts the text of the session's start in front.
        common["prompt"] = re.sub(r"(?s)\A<hook_context>.*?</hook_context>\s*", "", payload.text(raw, "prompt"))
    elif event.endswith("Compact"):
        common.setdefault("trigger", "auto")
    elif event.startswith("Subagent"):
        common["agent_type"] = payload.text({**arguments, **raw}, "agent_type", "agentName", "agent_name")
    elif event == "Stop" and "prompt_response" in raw:
        common["last_assistant_message"] = raw["prompt_response"]
    if "ToolUse" not in event:
        return [common]
    native = payload.tool(raw)
    tool = table["tools"].get(native, {})
    patch = payload.text(arguments, *payload.PATCH_KEYS) if tool.get("patches") else ""
    renamed = {name: arguments[key] for key, name in tool.get("arguments", {}).items() if key in arguments}
    calls = _patched_files(patch) or [(tool.get("name") or _mcp_name(native, raw, table), renamed)]
    if isinstance(renamed.get("path"), list):  # Copilot searches several places in one call.
        calls = [(calls[0][0], {**renamed, "path": path}) for path in renamed["path"] or ["."]]
    if calls[0][0] == "Bash":
        common["cwd"] = payload.shell_folder(raw, arguments)
    for _, inputs in calls:
        # Claude Code's is always absolute and has no `..` in it, which a guard that compares prefixes relies on.
        if isinstance(inputs.get("file_path"), str):
            inputs["file_path"] = os.path.abspath(os.path.join(payload.text(raw, "cwd"), inputs["file_path"]))
    if event != "PreToolUse":
        response: object = next((raw[key] for key in ("tool_response", "tool_result", "output") if key in raw), {})
        common["tool_response"] = _shell_response(response) if calls[0][0] == "Bash" else response
    return [{**common, "tool_name": name, "tool_input": {**arguments, **inputs}} for name, inputs in calls]


def verb_call(fields: Json) -> Json | None:
    """Return a call through the catalogue of verbs as a call of that verb's own tool, or None for any other call."""
    server, _, tool = payload.text(fields, "tool_name").rpartition("__")
    inputs = fields.get("tool_input", {})
    if tool not in ("run_verb", "run_read_only"):
        return None
    return {**fields, "tool_name": f"{server}__{inputs.get('verb')}", "tool_input": inputs.get("arguments", {})}


def native_input(updated: Json, raw: Json, table: Json) -> Json | None:
    """Return a hook's `updatedInput` under the harness's names, or None for a patch, which cannot be rebuilt."""
    tool = table["tools"].get(payload.tool(raw), {})
    if tool.get("patches") and payload.text(payload.tool_arguments(raw) or {}, *payload.PATCH_KEYS):
        return None
    names = {name: key for key, name in tool.get("arguments", {}).items()}
    kept = {key: value for key, value in updated.items() if key not in names}
    return {**kept, **{names[key]: value for key, value in updated.items() if key in names}}


def _shell_response(response: object) -> Json:
    """Return a shell's result with Claude Code's keys. There too, `stdout` holds both streams."""
    fields = response if isinstance(response, dict) else {"output": response}
    printed = payload.text(fields, "returnDisplay", "llmContent", "text_result_for_llm", "output")
    return {"stdout": printed.rstrip("\n"), "stderr": "", "interrupted": False, **fields}


def _mcp_name(native: str, raw: Json, table: Json) -> str:
    """Return Claude Code's name for an MCP tool. Any other name comes back as it is."""
    for prefix in sorted(table["servers"], key=len, reverse=True):
        if native.startswith(prefix):
            return str(table["servers"][prefix]) + native[len(prefix) :]
    context = raw.get("mcp_context")
    if isinstance(context, dict) and "server_name" in context:
        return f"mcp__{context['server_name']}__{context.get('tool_name')}"
    match = re.fullmatch(table["mcpPattern"], native)
    return f"mcp__{match[1]}__{match[2]}" if match else native


def _patched_files(patch: str) -> list[tuple[str, Json]]:
    """Return a call of Write or Edit for each file that a patch touches."""
    calls: list[tuple[str, Json]] = []
    pieces = re.split(payload.PATCH_HEAD, patch)[1:]
    for start in range(0, len(pieces), 3):
        action, path, body = pieces[start : start + 3]
        old, new = ("\n".join(line[1:] for line in body.split("\n") if line.startswith(sign)) for sign in "-+")
        if action == "Add File":
            calls.append(("Write", {"file_path": path.strip(), "content": new}))
        else:
            calls.append(("Edit", {"file_path": path.strip(), "old_string": old, "new_string": new}))
    return calls
