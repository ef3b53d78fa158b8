"""Writes the git hooks and switches them on, without disabling or overwriting anyone else's."""

import os
import re
import shlex
import sys
from pathlib import Path

from generator import __version__
from generator.core.documents import relative
from generator.core.errors import Message, Refused
from generator.core.marks import MARK
from generator.pipeline.commit import PENDING_MERGE
from generator.system import files
from generator.system.files import Edit
from generator.system.git import Repo

FOLDER = ".githooks"
SHARED = f"{FOLDER}/pre-commit"
_MERGE_HOOKS = ("pre-merge-commit", "post-merge")
# These managers refuse to install their own hooks while core.hooksPath is set.
_LEFTHOOK = ("lefthook.*", ".lefthook.*")
_MANAGERS = (".pre-commit-config.y*ml", *_LEFTHOOK)
_CALLS_US = rb"--hook[ =]git|\.githooks/%b|PLUGIN_GEN_HOOK"
_OUR_PART = r"(?ms)^regenerate\(\) \{\n.*?^\}\n+(?:# (?:One line for each|Every) project[^\n]*\n)?"
_CALL = r"(?m)^regenerate (.*)\n?"


def write_shared(repo: Repo, root: Path) -> bool:
    """Write the hooks that are committed, or add this project to them. Returns whether anything changed."""
    from generator.render.templates import Templates

    templates, before = Templates(), files.current(repo.top / SHARED)
    if not _is_ours(before):
        return False
    purpose = "It adds the regenerated plugin to each commit that changes it."
    text = os.fsdecode(before or b"") or f"#!/bin/sh\n# {MARK} {SHARED}. {purpose}\n\n"
    listed = [folder for line in re.findall(_CALL, text) for folder in shlex.split(line, comments=True)]
    projects = [folder for folder in dict.fromkeys([*listed, relative(root, repo.top)]) if (repo.top / folder).is_dir()]
    part = templates.render("hook.sh.j2", version=".".join(__version__.split(".")[:2]), projects=shlex.join(projects))
    # Whatever lines the user has added stay around our part.
    head, *tail = re.split(_OUR_PART, re.sub(_CALL, "", text))
    wanted = {SHARED: head + part + "".join(tail)}
    for name in _MERGE_HOOKS:
        values = {"name": name, "mark": f"{MARK} {FOLDER}/{name}.", "marker": PENDING_MERGE, "hook": SHARED}
        wanted[f"{FOLDER}/{name}"] = templates.render("merge-hook.sh.j2", **values)
    edits = [Edit(path, files.current(repo.top / path), os.fsencode(text), True) for path, text in wanted.items()]
    edits = [edit for edit in edits if edit.path == SHARED or edit.before is None]
    edits = [edit for edit in edits if edit.before != edit.after or not os.access(repo.top / edit.path, os.X_OK)]
    # A CRLF checkout could not run the hooks.
    attributes = files.current(repo.top / FOLDER / ".gitattributes") or b""
    pins = [f"{name} text eol=lf\n".encode() for name in ("pre-commit", *_MERGE_HOOKS)]
    if missing := b"".join(pin for pin in pins if pin.strip() not in attributes):
        edits.append(Edit(f"{FOLDER}/.gitattributes", attributes or None, missing + attributes))
    files.apply(repo.top, edits)
    return bool(edits)


def switch_on(repo: Repo, root: Path) -> Path:
    """Returns the file that runs us before each commit. Raises Refused, with the line to add, if there can be none."""
    from generator.render.templates import Templates

    # The committed hook names no machine's paths, so the clone remembers where plugin-gen is.
    repo.configure("plugin-gen.python", sys.executable)
    is_ours, folder = _is_ours(files.current(repo.top / SHARED)), relative(root, repo.top)
    direct = shlex.join(["plugin-gen", "gen", "--hook", "git", *([] if folder == "." else ["-C", folder])])
    lines = {name: _line(name) for name in ("pre-commit", *_MERGE_HOOKS)}
    lines = lines if is_ours else {"pre-commit": f"{direct} || exit 1"}
    if not repo.setting("core.hooksPath"):
        own = repo.common_dir / "hooks"
        has_others = any(path.suffix != ".sample" and path.is_file() for path in own.glob("*"))
        if has_others or any(any(repo.top.glob(pattern)) for pattern in _MANAGERS):
            # Setting core.hooksPath would switch off the hooks that are here, or that a manager will put here.
            texts = {n: Templates().render("forward-hook.sh.j2", hook=f"{FOLDER}/{n}", line=lines[n]) for n in lines}
            files.apply(own, [Edit(n, None, texts[n].encode(), True) for n in texts if not os.path.lexists(own / n)])
        elif is_ours or _calls_us(repo.top / SHARED):
            repo.configure("core.hooksPath", FOLDER)
        else:
            raise _by_hand(repo.top / SHARED, lines["pre-commit"])
    # Lefthook replaces any hook that it finds whenever it installs its own, so only a job in its config lasts.
    for config in [file for pattern in _LEFTHOOK for file in repo.top.glob(pattern)][:1]:
        if not re.search(_CALLS_US % b"pre-commit", files.current(config) or b""):
            job = f"  pre-commit:\n    jobs:\n      - run: {lines['pre-commit'].partition(' ||')[0]}"
            raise Refused.at(config, f"lefthook runs only the jobs in this file; add this one:\n{job}")
        return config
    if not is_on(repo, "pre-commit"):
        raise _by_hand(_active(repo, "pre-commit"), lines["pre-commit"])
    return _active(repo, "pre-commit")


def uncovered_merges(repo: Repo) -> list[Message]:
    """Returns a notice for each hook of a clean merge that is the user's own to write."""
    names = [name for name in _MERGE_HOOKS if (repo.top / FOLDER / name).exists() and not is_on(repo, name)]
    cause = "a clean merge does not regenerate the plugin until this hook runs"
    return [Message(_active(repo, name), f"{cause}:\n  {_line(name)}") for name in names]


def is_on(repo: Repo, name: str) -> bool:
    hook = _active(repo, name)
    # The pre-commit framework moves the hook that it finds to NAME.legacy, and goes on running it.
    return any(
        _calls_us(file) and (os.access(file, os.X_OK) or (hook.parent / "_" / "h").is_file())
        for file in (hook, hook.with_name(f"{name}.legacy"))
    )


def _line(name: str) -> str:
    return f"sh {FOLDER}/{name} || exit 1"


def _active(repo: Repo, name: str) -> Path:
    """The file in which the user would add a line to a hook."""
    configured = repo.setting("core.hooksPath", "--path")
    folder = repo.top / configured if configured else repo.common_dir / "hooks"
    # Husky writes its own folder anew, and runs the user's file above it with sh.
    return (folder.parent if folder.name == "_" and (folder / "h").is_file() else folder) / name


def _is_ours(hook: bytes | None) -> bool:
    return hook is None or MARK.encode() in hook


def _calls_us(hook: Path) -> bool:
    """Whether the script runs us before any line that ends it."""
    ending = rb"(?m)^(?:exit|exec )(?!.*(?:--hook|githooks/)|\d?[<>])"
    script = re.split(ending, files.current(hook) or b"")[0]
    call = _CALLS_US % hook.stem.encode()
    return any(re.search(call, line) for line in script.splitlines() if not line.lstrip().startswith(b"#"))


def _by_hand(hook: Path, line: str) -> Refused:
    text = files.current(hook)
    if text and b"pre-commit.com" in text:
        return Refused.at(
            hook,
            "belongs to the pre-commit framework, so it was left as it is. "
            "Add this line under `repos:` in .pre-commit-config.yaml:\n"
            "  - {repo: local, hooks: [{id: plugin-gen, name: plugin-gen, entry: plugin-gen gen --hook pre-commit, "
            "language: system, always_run: true, pass_filenames: false}]}",
        )
    cause = "is not plugin-gen's" if text is not None else "is yours to write, and to make executable"
    return Refused.at(hook, f"{cause}, so it was left as it is. Add this before any exit in it:\n  {line}")
