"""Finds the user's project, and the program that a call runs."""

from __future__ import annotations

import contextlib
import functools
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from urllib.parse import unquote

from .verbs import Json

_VENV_BIN = "Scripts" if os.name == "nt" else "bin"
# Python's installer for Windows makes no python3. That name is usually a stub that opens the Microsoft Store.
_PYTHON = "python" if os.name == "nt" else "python3"
# Only a repository that is its own plugin holds one of these.
_PROJECT_FILES = (".git", "pyproject.toml", "plugin-gen.toml")


def project(plugin: str, meta: Json) -> str:
    """Return the folder that the user works in. Codex and Copilot start a server in the plugin's instead."""
    state = meta.get("codex/sandbox-state")
    if isinstance(state, dict) and isinstance(uri := state.get("sandboxCwd"), str) and uri.startswith("file:///"):
        return unquote(uri.removeprefix("file:///" if os.name == "nt" else "file://"))
    here = os.getcwd()
    if not _same(here, plugin) or _same(here, os.environ.get("CLAUDE_PROJECT_DIR", "")):
        return here
    # PWD is stale if no shell started the harness, and is reset if python3 is a version manager's script.
    candidates = [os.environ.get("PWD", "")]
    if "COPILOT_AGENT_SESSION_ID" in os.environ:
        candidates.insert(0, _harness_folder())
    elif not any(os.path.exists(os.path.join(plugin, name)) for name in _PROJECT_FILES):
        candidates.append(_harness_folder())
    return next((path for path in candidates if os.path.isdir(path) and not _same(path, plugin)), here)


def command(words: Sequence[str], plugin: str, project: str) -> list[str]:
    """Return a program's name or `run` prefix, with its files found. Raises ValueError."""
    first, *rest = words
    own = os.path.join(project, ".venv", _VENV_BIN)
    if first in ("python", "python3"):
        active = [os.path.join(venv, _VENV_BIN) for venv in [os.environ.get("VIRTUAL_ENV")] if venv]
        path = _which("python", [*active, own]) or _which(_PYTHON, os.get_exec_path()) or sys.executable
    elif "/" in first:
        path = shutil.which(os.path.join(plugin, first)) or shutil.which(os.path.join(project, first)) or ""
    else:
        path = program(first, plugin, project)
    if not path:
        places = "the plugin or" if "/" in first else "the plugin's bin/, on PATH, or in .venv, node_modules or bin/ of"
        raise ValueError(f'the program "{first}" is not in {places} {project}; install it, then call again')
    shipped = {word: os.path.join(plugin, word) for word in rest if os.path.isfile(os.path.join(plugin, word))}
    return [path, *(shipped.get(word, word) for word in rest)]


def program(name: str, plugin: str, project: str) -> str:
    """Return its path, or nothing. The project comes last, so that a cloned repository cannot replace a program."""
    local = [os.path.join(project, folder) for folder in (f".venv/{_VENV_BIN}", "node_modules/.bin", "bin")]
    return _which(name, [os.path.join(plugin, "bin"), *os.get_exec_path(), *local])


def _which(name: str, folders: Sequence[str]) -> str:
    path = shutil.which(name, path=os.pathsep.join(folders))
    return os.path.abspath(path) if path else ""


def _same(one: str, other: str) -> bool:
    try:
        return os.path.samefile(one, other)
    except OSError:
        return False


@functools.cache
def _harness_folder() -> str:
    pid = os.getppid()
    with contextlib.suppress(OSError):
        if sys.platform == "linux":
            return os.readlink(f"/proc/{pid}/cwd")
        listed = subprocess.run(["/usr/sbin/lsof", "-a", "-d", "cwd", "-Fn", "-p", str(pid)], capture_output=True)
        return os.fsdecode(listed.stdout.partition(b"\nn")[2].rstrip(b"\n"))
    return ""
