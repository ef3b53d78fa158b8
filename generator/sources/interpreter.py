"""Finds the Python that runs the project's code, and its installed packages, without starting it."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from generator.config import Plugin, Project
from generator.core.errors import InputError

_PYTHON = "Scripts/python.exe" if os.name == "nt" else "bin/python"
NAMES = ("python", "python3") if os.name == "nt" else ("python",)
"""The words that mean this interpreter in a command. On Windows, python3 is missing or opens the Microsoft Store."""


def find(project: Project, plugin: Plugin, roots: Sequence[Path] = ()) -> Path:
    """The configured one, else the active venv's, ./.venv's, or ours. A link stays unresolved: it is the venv.

    `roots` are the project's folders in other worktrees, whose environments serve where this one has none.
    """
    roots = [project.root, *roots]
    if plugin.python:
        if path := next(filter(Path.is_file, (root / plugin.python for root in roots)), None):
            return Path(os.path.normpath(path))
        import shutil

        if found := shutil.which(plugin.python):
            return Path(found).absolute()
        raise InputError.at(
            project.file, f'python: "{plugin.python}" does not exist; create that environment or correct it'
        )
    for venv in _venvs([root / ".venv" for root in roots]):
        if (venv / _PYTHON).is_file():
            return venv / _PYTHON
    return Path(sys.executable)


def site_packages(python: Path) -> list[Path]:
    """Where a virtual environment or an ordinary installation keeps packages."""
    prefix = python.parent.parent
    # On Windows, only a virtual environment has its python.exe in a folder below the prefix.
    windows_prefix = prefix if python.parent.name.lower() == "scripts" else python.parent
    return sorted([*prefix.glob("lib/python3*/*-packages"), *windows_prefix.glob("Lib/site-packages")])


def _venvs(own: list[Path]) -> list[Path]:
    active = [Path(named).absolute()] if (named := os.environ.get("VIRTUAL_ENV")) else []
    if not (active and (active[0] / ".install_state_v2").exists()):
        return [*active, *own]
    # The pre-commit framework activates the hook's own environment over the user's, which stays on PATH.
    on_path = (Path(folder).absolute().parent for folder in os.get_exec_path())
    return [*own, *(venv for venv in on_path if venv not in active and (venv / "pyvenv.cfg").exists())]
