"""Fills in the placeholders that Claude Code offers to a plugin's servers and hooks."""

from __future__ import annotations

import os
import re

TYPE_CHECKING = False  # importing typing would add a tenth to each dispatch
if TYPE_CHECKING:
    from collections.abc import Mapping

ROOT, DATA, PROJECT = "CLAUDE_PLUGIN_ROOT", "CLAUDE_PLUGIN_DATA", "CLAUDE_PROJECT_DIR"
PLACEHOLDER = re.compile(r"\$\{([A-Za-z_]\w*)(?::-([^}]*))?\}")


def expand(text: str, values: Mapping[str, str]) -> str:
    """Return the text with its placeholders filled in. As in Claude Code, one with no value and no default stays."""
    return PLACEHOLDER.sub(lambda m: values.get(m[1], m[0]) if m[2] is None else values.get(m[1]) or m[2], text)


def data_folder(plugin: str, target: str) -> str:
    """Return a folder that outlives the plugin's versions, after making it."""
    home = os.environ.get("XDG_DATA_HOME") or os.environ.get("LOCALAPPDATA") or os.path.expanduser("~/.local/share")
    folder = os.path.join(home, "plugin-gen", target, plugin)
    os.makedirs(folder, mode=0o700, exist_ok=True)
    return folder
