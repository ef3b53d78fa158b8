"""Judges a plugin's requirements against an installed harness."""

import codecs
import contextlib
import os
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from packaging.specifiers import SpecifierSet
from packaging.version import InvalidVersion, Version

from generator.bundle.model import Bundle
from generator.core.errors import SourceError
from generator.harnesses import authored, hooks, inventory, own_server, relays, requirements, servers, skills
from generator.harnesses.compile import ROUTES
from generator.harnesses.parts import Part, joined
from generator.harnesses.targets import Target
from generator.harnesses.verdict import Outcome, judge, on_windows, with_bypass
from generator.install import findings, programs
from generator.runtime import windows


class Report(NamedTuple):
    """The fields are the keys of `preflight --json`."""

    target: Target
    version: str | None
    verified: bool
    """A probe of this version passed on this machine."""
    warnings: list[str]
    notes: list[str]
    requirements: list[Outcome]
    parts: list[Part]

    @property
    def refusals(self) -> list[str]:
        return [outcome.refusal for outcome in self.requirements if outcome.verdict == "REFUSE"]


def program_version(argv: Sequence[str], env: Mapping[str, str] = os.environ) -> str | None:
    """Returns the version that a command prints, or None if it is missing, fails or cannot be understood."""
    try:
        result = programs.run(argv, env)
    except SourceError:
        return None
    return _version_in(result.stdout.text.strip() or result.stderr.text) if result.code == 0 else None


def report(bundle: Bundle, target: Target, assumed_version: str | None) -> Report:
    """Returns the verdicts, or raises InputError for a bad requirement. Doubt about the version is only a warning."""
    outcomes = [judge(requirement, target) for requirement in requirements.checked(bundle)]
    version = _version_in(assumed_version or "") or assumed_version or program_version(target.version)
    probed = findings.load(target, version) if version else None
    warnings = list(probed.warnings if probed else _version_warnings(target, version))
    if probed:
        # A hook that the probe saw fail was not compiled to instructions, so nothing stands in for it.
        outcomes = [judge(claim.requirement, probed.target, may_compile=claim.tier == "T3") for claim in outcomes]
    if outcomes and hooks.has_bypass(bundle, target):
        outcomes = [*map(with_bypass, outcomes)]
    parts = [probed.judged(part) if probed else part for part in inventory.parts(bundle, target)]
    if sys.platform == "win32":
        obstacle = _obstacle_on_windows(bundle, target)
        outcomes = [on_windows(outcome, obstacle) for outcome in outcomes]
        parts = [_part_on_windows(part, obstacle) for part in parts]
    hooked = any(outcome.hooked for outcome in outcomes)
    has_servers = any(path in bundle.generated for path in (own_server.SCRIPT, servers.table_path(target)))
    warnings += _python_warnings(target, hooked or relays.table_path(target) in bundle.generated, has_servers)
    warnings += [
        f"{path} starts with a byte order mark, so {target.title} will not load it; save it as plain UTF-8"
        for path in skills.paths(bundle)
        if target.plugin.skips_bom and bundle.read(path).startswith(codecs.BOM_UTF8)
    ]
    hooked |= any(part.kind == "hook" and part.reaches != "absent" for part in parts)
    notes = [target.hooks.approval] if hooked and target.hooks.approval else []
    if not is_wired(bundle, target):
        notes.append(f"the plugin is not generated for {target.name} yet; list it in `targets`, and run plugin-gen")
    return Report(target, version, bool(probed and probed.passed), warnings, notes, outcomes, parts)


def is_wired(bundle: Bundle, target: Target) -> bool:
    """Returns whether gen has run for the target, or the author's manifest for it needs nothing from gen."""
    if ROUTES in bundle.generated:
        return target.name in bundle.json(ROUTES).get("targets", ())
    is_generated = (target.plugin.manifest or target.hooks_file) in bundle.generated
    return is_generated or authored.manifest_for(bundle, target) is not None


def _obstacle_on_windows(bundle: Bundle, target: Target) -> str:
    """Returns why the target cannot start our hooks on this Windows machine, or nothing if it can."""
    if target.hooks.powershell:
        remedy = "remove any hand-written entries that run dispatch.py, and run gen"
        return f"its command has no PowerShell form ({remedy})" if hooks.lacks_powershell(bundle, target) else ""
    if not target.hooks.on_windows:
        return f"on Windows, {target.title} has no POSIX shell for the hook's command"
    if target.plugin.format != "shim" and not windows.git_bash():  # A shim starts Python itself, with no shell.
        return f"on Windows, {target.title} needs Git Bash for the hook's command, and it is not installed"
    return ""


def _part_on_windows(part: Part, obstacle: str) -> Part:
    if (part.kind, part.reaches) != ("hook", "converted"):
        return part
    if obstacle:
        return part._replace(reaches="absent", lossage=obstacle)
    loss = "" if windows.git_bash() else "a shell command runs in PowerShell, because Git Bash is not installed"
    return part._replace(lossage=joined([part.lossage, loss]))


def _version_warnings(target: Target, version: str | None) -> Iterator[str]:
    if not version:
        yield f"`{' '.join(target.version)}` gave no version, so the verdicts are unverified; is it installed?"
        return
    with contextlib.suppress(InvalidVersion):
        if SpecifierSet(target.tested).contains(Version(version), prereleases=True):
            return
    yield (
        f"{target.title} {version} is outside the tested range ({target.tested}), so the verdicts are unverified; "
        f"`plugin-gen probe --target {target.name}` measures it"
    )


def _python_warnings(target: Target, has_hooks: bool, has_servers: bool) -> Iterator[str]:
    for_hooks = "python" if sys.platform == "win32" else "python3"
    # A manifest gives a server one command for every system. Only a shim can choose.
    for_servers = for_hooks if target.plugin.format == "shim" else "python3"
    for python in dict.fromkeys([for_hooks] * has_hooks + [for_servers] * has_servers):
        version = program_version([python, "-I", "-S", "-V"])
        if version and tuple(map(int, version.split(".")[:2])) >= (3, 9):
            continue
        fault = f"is {version}" if version else "is missing from PATH, or does not run"
        if python == for_hooks:
            yield f"{python} {fault}; the plugin's hooks and tools need 3.9 or later, and hard gates block without it"
        else:
            yield f"{python} {fault}, and the plugin's servers need it; copy python.exe to python3.exe beside it"


def _version_in(text: str) -> str | None:
    """Returns the first version outside any warning or offer to update, which may name other versions."""
    lines = (line for line in text.splitlines() if not re.search(r"(?i)warn|update|deprecat", line))
    match = re.search(r"(?<![\d.])\d{1,9}\.\d{1,9}\.\d{1,9}([-+][0-9A-Za-z]+([.+-][0-9A-Za-z]+)*)?", "\n".join(lines))
    return match[0] if match else None
