"""Writes the command that starts the dispatcher, for a POSIX shell and for the harness's shell on Windows."""

import json
import re
import shlex
from collections.abc import Sequence

from generator.core.values import Json
from generator.harnesses.targets import Event, Target
from generator.render.templates import Templates
from generator.runtime.dispatcher import fill

# Python's installer for Windows makes no python3. That name is usually a stub that opens the Microsoft Store.
_IN_GIT_BASH = '[ "$OS" = Windows_NT ] && python3() { python "$@"; }\n'
# One text for two shells. A POSIX shell finds `<#` in quotes, and reads no further than `exit`. PowerShell has no
# backslash escape, so for it the quotes close early, and all from `<#` to `#>` is a comment.
_BEFORE_POSIX, _AFTER_POSIX = "echo \\'' <#' >/dev/null\n", "\nexit\n#> >$null\n"
_POWERSHELL_QUOTE = "['\u2018-\u201b]"


def commands(
    templates: Templates,
    target: Target,
    event: Event,
    words: Sequence[str],
    plugin: str = "",
    gates: Sequence[str] = (),
    otherwise: str = "",
) -> Json:
    """Returns the keys of a hook's entry that run dispatch.py with these words.

    If that cannot run, the hook blocks for the hard `gates`, or runs the command `otherwise`, or does nothing.
    """
    hooks, marker = target.hooks, f"plugin-gen-{plugin}"

    def reply(python: str) -> str:
        return json.dumps(fill(event.block, failure(plugin, gates, python))).replace("$", "\\u0024")

    values = {"root": hooks.root, "target": shlex.join(words[:-1]), "name": words[-1], "event": event}
    posix = templates.render(
        "hook-command.sh.j2",
        **values,
        refusal=gates and shlex.quote(reply("python3")),
        otherwise=otherwise,
        marker=shlex.quote(marker),
    ).strip()
    if not hooks.powershell:
        return {"command": _IN_GIT_BASH + posix if hooks.on_windows else posix}
    powershell = templates.render(
        "hook-command.ps1.j2",
        **values,
        refusal=gates and _quoted(reply("python")),
        otherwise="" if re.search(f"(?m)^{_POWERSHELL_QUOTE}@", otherwise) else otherwise,  # It would end its quotes.
        marker=_quoted(f"{marker}-"),
        session=hooks.session,
    ).strip()
    if hooks.windows_key:
        return {"command": posix, hooks.windows_key: powershell}
    return {"command": _BEFORE_POSIX + posix + _AFTER_POSIX + powershell}


def failure(plugin: str, gates: Sequence[str], python: str = "python3") -> str | None:
    """Returns why these hard gates block when the dispatcher cannot run, or None if there are none."""
    # Claude Code quotes the whole command with each block, so this must be short and true then too.
    return f"{plugin}: the hard gate {', '.join(gates)} needs {python} 3.9+ and dispatch.py" if gates else None


def posix_only(entry: Json, target: Target) -> Json:
    """Returns one of our entries without what only Windows needs."""
    command = str(entry.get("command")).removeprefix(_IN_GIT_BASH).removeprefix(_BEFORE_POSIX)
    kept = {key: value for key, value in entry.items() if key != target.hooks.windows_key}
    return kept | {"command": command.partition(_AFTER_POSIX)[0]}


def is_among(group: Json, written: Sequence[Json], target: Target) -> bool:
    """Returns whether the author has pasted in one of our groups. A copy without the Windows form counts too."""
    entries = [posix_only(entry, target) for entry in group.get("hooks", ()) if isinstance(entry, dict)]
    return group in written or group | {"hooks": entries} in written


def _quoted(text: str) -> str:
    return "'" + re.sub(_POWERSHELL_QUOTE, r"\g<0>\g<0>", text) + "'"
