"""Judges a plugin's requirements against an installed harness."""

import codecs
import contextlib
import os
import re
import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from packaging.specifiers import SpecifierSet
from packaging.version import InvalidVersion, Version

from generator.bundle.model import Bundle
from generator.core.errors import SourceError
from generator.harnesses import authored, hooks, inventory, own_server, relays, requirements, servers, skills
from generator.harnesses.compile import ROUTES
from generator.harnesses.parts import Part
from generator.harnesses.targets import Target
from generator.harnesses.verdict import Outcome, judge, on_windows, with_bypass
from generator.install import findings, programs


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
        outcomes = [on_windows(outcome, _has_git_bash()) for outcome in outcomes]
        parts = [_part_on_windows(part, target) for part in parts]
    hooked = any(outcome.hooked for outcome in outcomes)
    needs_python = (own_server.SCRIPT, relays.table_path(target), servers.table_path(target))
    if hooked or any(path in bundle.generated for path in needs_python):
        warnings += _python_warnings(target)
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


def _has_git_bash() -> bool:
    """Returns whether Git for Windows' shell is there. A bash on PATH may only be the one that starts WSL."""
    if named := os.environ.get("CLAUDE_CODE_GIT_BASH_PATH"):
        return os.path.isfile(named)
    folders = [*Path(git).parents[1:3]] if (git := shutil.which("git")) else []
    folders.append(Path(os.environ.get("PROGRAMFILES", "C:/Program Files"), "Git"))
    return any((folder / "bin/bash.exe").is_file() for folder in folders)


def _part_on_windows(part: Part, target: Target) -> Part:
    if (part.kind, part.reaches) != ("hook", "converted") or target.hooks.on_windows:
        return part
    if target.hooks.windows_key:
        return part._replace(reaches="native", lossage=f"on Windows, it gets {target.title}'s own payload")
    return part._replace(reaches="absent", lossage=f"on Windows, {target.title} has no POSIX shell for its command")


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


def _python_warnings(target: Target) -> Iterator[str]:
    python = "python" if sys.platform == "win32" and target.plugin.format == "shim" else "python3"
    version = program_version([python, "-I", "-S", "-V"])
    if not version or tuple(map(int, version.split(".")[:2])) < (3, 9):
        fault = f"is {version}" if version else "is missing from PATH, or does not run"
        yield f"{python} {fault}; the plugin's hooks and tools need 3.9 or later, and hard gates block without it"
        if (sys.platform, python) == ("win32", "python3"):
            yield "Python's installer for Windows may make no python3; copy python.exe to python3.exe beside it"


def _version_in(text: str) -> str | None:
    """Returns the first version outside any warning or offer to update, which may name other versions."""
    lines = (line for line in text.splitlines() if not re.search(r"(?i)warn|update|deprecat", line))
    match = re.search(r"(?<![\d.])\d{1,9}\.\d{1,9}\.\d{1,9}([-+][0-9A-Za-z]+([.+-][0-9A-Za-z]+)*)?", "\n".join(lines))
    return match[0] if match else None
