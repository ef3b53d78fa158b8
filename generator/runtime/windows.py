"""Finds the shell in which Claude Code runs a hook's command on Windows."""

from __future__ import annotations

import os
import re


def git_bash() -> str:
    """Return the path of Git for Windows' shell, or nothing. A bash on PATH may only be the one that starts WSL."""
    # shutil.which would look in the working folder first, and so let a cloned repository supply the shell.
    gits = [folder for folder in os.get_exec_path() if os.path.isabs(folder) and os.path.isfile(f"{folder}/git.exe")]
    homes = [os.path.join(folder, above) for folder in gits for above in ("..", "../..")]
    homes.append(os.path.join(os.environ.get("PROGRAMFILES", "C:/Program Files"), "Git"))
    paths = [os.environ.get("CLAUDE_CODE_GIT_BASH_PATH", ""), *(f"{home}/bin/bash.exe" for home in homes)]
    return next((os.path.normpath(path) for path in paths if os.path.isfile(path)), "")


def powershell_argv(command: str) -> list[str]:
    """Return the words that run a hook's command in Windows PowerShell, with its exit code passed on."""
    program = os.path.join(os.environ.get("SYSTEMROOT", "C:/Windows"), "System32/WindowsPowerShell/v1.0/powershell.exe")
    script = re.sub(r"\$\{(CLAUDE_\w+)\}", r"${env:\1}", command)
    ending = "if (-not $?) { if ($LASTEXITCODE) { exit $LASTEXITCODE }; exit 1 }"
    return [os.path.normpath(program), "-NoProfile", "-NonInteractive", "-Command", f"{script}\n{ending}"]
