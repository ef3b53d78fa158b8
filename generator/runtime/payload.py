"""Turns each harness's hook payload into the one that handlers get."""

from __future__ import annotations

import json
import os
import re

TYPE_CHECKING = False  # importing typing would add a tenth to each dispatch
if TYPE_CHECKING:
    from typing import Any

ALIASES = {"file-read": "read", "file-write": "write", "shell-exec": "shell"}
_PATH_KEYS = ("file_path", "filePath", "path", "notebook_path", "dir_path", "paths")
PATCH_KEYS = ("command", "patchText", "patch", "input")
# The harnesses take a head that is indented, too.
PATCH_HEAD = r"(?m)^[^\S\n]*\*\*\* (Add File|Update File|Delete File|Move to):(.*)$"


def primitive(event: str) -> str:
    """Return the harness's event that `event` is carried by."""
    return "tool-post" if event in ALIASES else event


def json_object(source: str) -> dict[str, Any] | None:
    """Return the one JSON object that the text holds, or None if it holds anything else."""
    try:
        value = json.loads(source.lstrip("\ufeff"), strict=False)
    except (ValueError, RecursionError, MemoryError):
        return None
    return value if isinstance(value, dict) else None


def text(table: dict[str, Any], *keys: str) -> str:
    """Return the value of the first key that holds any text."""
    return next((table[key] for key in keys if table.get(key) and isinstance(table[key], str)), "")


def tool(raw: dict[str, Any]) -> str:
    return text(raw, "tool_name", "toolName", "tool")


def normalise(event: str, raw: dict[str, Any], classes: dict[str, list[str]]) -> dict[str, Any]:
    """Return the fields that mean the same on every harness, without the empty ones."""
    fields: dict[str, Any] = {"event": event, "cwd": text(raw, "cwd")}
    if event.startswith("tool-"):
        kind = next((kind for kind, names in classes.items() if tool(raw) in names), "")
        arguments = tool_arguments(raw) or {}
        fields["toolClass"] = kind
        if kind == "shell":
            fields.update(command=_command(arguments.get("command")), cwd=shell_folder(raw, arguments))
        else:
            fields["paths"] = _paths(arguments, kind)
    fields["transcriptPath"] = text(raw, "transcript_path", "transcriptPath")
    return {key: value for key, value in fields.items() if value}


def tool_arguments(raw: dict[str, Any]) -> dict[str, Any] | None:
    """Return the tool's arguments, or None if they came as JSON text that cannot be read."""
    given: object = next((raw[key] for key in ("tool_input", "toolArgs", "args") if raw.get(key)), {})
    if isinstance(given, str) and re.match(r'\s*\{\s*["}]', given):  # a shell command may start with a brace too
        return json_object(given)
    return given if isinstance(given, dict) else {"command": given}


def shell_folder(raw: dict[str, Any], arguments: dict[str, Any]) -> str:
    """Return the folder in which a shell command runs. Some harnesses let each call name its own."""
    named = text(arguments, "workdir", "dir_path")
    return _plain(os.path.join(text(raw, "cwd"), named)) if named else text(raw, "cwd")


def is_guessed(arguments: dict[str, Any]) -> bool:
    """Return whether Gemini CLI would act on another file than the call names, from the working folder.

    It decodes an address, drops an @ in front, and searches the project for a file to edit that is not where it says.
    """
    path = text(arguments, "file_path")
    if re.search(r"^file://|%[0-9A-Fa-f]{2}|\0", path):
        return True
    is_edit = bool(arguments.get("old_string")) and not os.path.isabs(path)
    return (is_edit or path.startswith("@")) and not os.path.exists(path)


def _command(given: object) -> str:
    if isinstance(given, list):
        import shlex

        return shlex.join(map(str, given))
    return given if isinstance(given, str) else ""


def _paths(arguments: dict[str, Any], kind: str) -> list[str]:
    several = arguments["paths"] if isinstance(arguments.get("paths"), list) else ()
    paths = [text(arguments, *_PATH_KEYS), *(path for path in several if isinstance(path, str))]
    for key in PATCH_KEYS if kind == "write" else ():
        patch = arguments.get(key)
        for part in patch if isinstance(patch, list) else [patch]:
            paths += [path.strip() for _, path in re.findall(PATCH_HEAD, part)] if isinstance(part, str) else []
    # Another kind of tool may mean an address by "path".
    return list(dict.fromkeys(_plain(path) if kind else path for path in paths if path))


def _plain(path: str) -> str:
    """Return the path without `.` and `..`, so that a gate on locked/ also sees sub/../locked/a. Its slashes stay."""
    return os.path.normpath(path).replace(os.sep, "/") if "/" in path else os.path.normpath(path)
