"""`plugin-gen install-hook`."""

import os
import re
import shlex
import sys
from argparse import Namespace
from pathlib import Path

from generator import config
from generator.cli import output
from generator.core.errors import Refused, shown
from generator.core.marks import MARK
from generator.render.templates import Templates
from generator.system import files
from generator.system.cache import Cache
from generator.system.git import Repo, require_repo

FOLDER = ".githooks"
HOOK = f"{FOLDER}/pre-commit"
_CALLS_US = (b"--hook git", HOOK.encode(), b"--hook=git")


def run(args: Namespace) -> int:
    project = config.find(Path.cwd(), Cache()).home
    repo = require_repo(project, "a hook")
    prefix = repo.relative(project)
    ours = _write_hook(repo, prefix)
    # The committed hook names no machine's paths, so the clone remembers where plugin-gen is.
    repo.run("config", "plugin-gen.python", sys.executable)
    direct = shlex.join(["plugin-gen", "gen", "--hook", "git", *([] if prefix == "." else ["-C", prefix])])
    line = f"sh {HOOK} || exit 1" if ours else f"{direct} || exit 1"
    configured = repo.setting("core.hooksPath", "--path")
    hooks = repo.top / configured if configured else repo.common_dir / "hooks"
    active = [path for path in hooks.glob("*") if path.suffix != ".sample" and path.is_file()]
    hook = hooks / "pre-commit"
    # Husky writes its own folder anew, and runs the user's file above it with sh.
    husky = hooks.name == "_" and (hooks / "h").is_file()
    if husky:
        hook = hooks.parent / "pre-commit"
    elif not (configured or active):
        hook = repo.top / HOOK
        if ours or _calls_us(hook):
            repo.run("config", "core.hooksPath", FOLDER)
    elif not configured and not os.path.lexists(hook):
        # Setting core.hooksPath would switch off the hooks that are here.
        forward = Templates().render("forward-hook.sh.j2", hook=HOOK, line=line)
        files.apply(hooks, [files.Edit(hook.name, None, forward.encode(), executable=True)])
    if not (_calls_us(hook) and (husky or os.access(hook, os.X_OK))):
        raise Refused(_by_hand(hook, line))
    output.say(f"the hook is on: {shown(hook)} regenerates the plugin with each commit", "green")
    return 0


def _write_hook(repo: Repo, prefix: str) -> bool:
    """Write the shared hook, or add this project to it. False when someone else's is in its place."""
    before = files.current(repo.top / HOOK)
    if before is not None and MARK.encode() not in before:
        return False
    after = before or Templates().render("hook.sh.j2", mark=f"{MARK} {HOOK}.").encode()
    lines = [line for line in after.splitlines() if not _names_a_lost_project(line, repo)]
    call = f"regenerate {shlex.quote(prefix)}".encode()
    after = b"\n".join(lines if call in lines else [*lines, call]) + b"\n"
    if after != before or not os.access(repo.top / HOOK, os.X_OK):
        edits = [files.Edit(HOOK, before, after, executable=True)]
        if not (repo.top / FOLDER / ".gitattributes").exists():  # a CRLF checkout could not run the hook
            edits.append(files.Edit(f"{FOLDER}/.gitattributes", None, b"pre-commit text eol=lf\n"))
        files.apply(repo.top, edits)
        output.say(f"wrote {shown(repo.top / HOOK)}; commit {FOLDER}/, and run install-hook once in each clone")
    return True


def _names_a_lost_project(line: bytes, repo: Repo) -> bool:
    return line.startswith(b"regenerate ") and not (repo.top / shlex.split(os.fsdecode(line))[-1]).is_dir()


def _calls_us(hook: Path) -> bool:
    """Before any line that ends the script."""
    ending = rb"(?m)^(?:exit|exec )(?!.*(?:--hook|githooks/)|\d?[<>])"
    lines = re.split(ending, files.current(hook) or b"")[0].splitlines()
    return any(call in line for line in lines if not line.lstrip().startswith(b"#") for call in _CALLS_US)


def _by_hand(hook: Path, line: str) -> str:
    text = files.current(hook)
    if text and b"pre-commit.com" in text:
        return (
            f"{shown(hook)} belongs to the pre-commit framework, so it was left as it is. "
            "Add this line under `repos:` in .pre-commit-config.yaml:\n"
            "  - {repo: local, hooks: [{id: plugin-gen, name: plugin-gen, entry: plugin-gen gen --hook pre-commit, "
            "language: system, always_run: true, pass_filenames: false}]}"
        )
    cause = "is not plugin-gen's" if text is not None else "is yours to write, and to make executable"
    return f"{shown(hook)} {cause}, so it was left as it is. Add this before any exit in it:\n  {line}"
