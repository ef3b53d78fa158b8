"""Judges a plugin's requirements against an installed harness, and prints the report."""

import codecs
import os
import re
import shutil
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from packaging.specifiers import SpecifierSet
from packaging.version import InvalidVersion, Version

from generator.bundle.model import Bundle
from generator.cli import output
from generator.core.values import Json
from generator.harnesses import requirements, servers, skills
from generator.harnesses.targets import Target
from generator.harnesses.verdict import Outcome, judge, refusal
from generator.install import memory
from generator.runtime.process import Child
from generator.system.files import read_bytes

_SECONDS = 15
_STYLES = {"SATISFY": "green", "DEGRADE": "yellow", "ABSENT": "yellow", "REFUSE": "bold red"}


class Report(NamedTuple):
    target: Target
    version: str | None
    verified: bool
    """A probe of this version passed on this machine."""
    warnings: list[str]
    notes: list[str]
    outcomes: list[Outcome]

    @property
    def refusals(self) -> list[str]:
        return [refusal(outcome, self.target) for outcome in self.outcomes if outcome.verdict == "REFUSE"]

    def as_json(self) -> Json:
        return {
            "target": self.target.name,
            "version": self.version,
            "verified": self.verified,
            "warnings": self.warnings,
            "notes": self.notes,
            "requirements": [
                {
                    "id": outcome.requirement["id"],
                    "minTier": outcome.requirement["minTier"],
                    "tier": outcome.tier,
                    "verdict": outcome.verdict,
                    "mechanism": outcome.mechanism,
                    "lossage": outcome.lossage,
                }
                for outcome in self.outcomes
            ],
        }


def installed_version(target: Target, env: Mapping[str, str] = os.environ) -> str | None:
    """What the harness on `env`'s PATH says that it is; None if it is missing or cannot be understood."""
    return _version_in(_said(target.version, env))


def report(bundle: Bundle, target: Target, version: str | None) -> Report:
    """Raises InputError for a bad requirement. No doubt about the version ever refuses."""
    wanted = requirements.checked(bundle)
    version = _version_in(version or "") or version
    outcomes = [judge(requirement, target) for requirement in wanted]
    probed = memory.recall(target, version) if version else None
    if probed:
        warnings = list(probed.disagreements)
        # A hook that the probe saw fail was not compiled to instructions, so nothing stands in for it.
        outcomes = [judge(claim.requirement, probed.target, may_compile=claim.tier == "T3") for claim in outcomes]
    else:
        warnings = _doubts(target, version)
    hooked = any(outcome.hooked for outcome in outcomes)
    if hooked or servers.ENTRY in bundle.generated:
        warnings += _python_problems()
    warnings += [
        f"{path} starts with a byte order mark, so {target.title} will not load it; save it as plain UTF-8"
        for path in skills.paths(bundle)
        if target.plugin.skips_bom and read_bytes(bundle.folder / path).startswith(codecs.BOM_UTF8)
    ]
    notes = [target.hooks.approval] if hooked and target.hooks.approval else []
    if not {target.plugin.manifest, target.hooks_file} & {bundle.manifest_path, *bundle.authored, *bundle.generated}:
        notes.append(f"the plugin is not generated for {target.name} yet; list it in `targets`, and run plugin-gen")
    return Report(target, version, bool(probed and probed.passed), warnings, notes, outcomes)


def show(found: Report) -> None:
    verified = ", verified on this machine" if found.verified else ""
    output.say(f"{found.target.name} {found.version or '(version unknown)'}{verified}", "bold")
    if found.outcomes:
        rows = [
            [o.requirement["id"], o.requirement["minTier"], o.tier or "-", o.verdict, o.mechanism, o.lossage]
            for o in found.outcomes
        ]
        headers = ["requirement", "wants", "reaches", "verdict", "mechanism"]
        if any(outcome.lossage for outcome in found.outcomes):
            headers.append("lossage")
        output.table(headers, [row[: len(headers)] for row in rows], _STYLES)
    _remarks([found])
    output.say(_totals(found))


def show_matrix(reports: Sequence[Report]) -> None:
    rows = [
        [row[0].requirement["id"], row[0].requirement["minTier"], *(f"{o.tier or '--'} {o.verdict}" for o in row)]
        for row in zip(*(found.outcomes for found in reports), strict=True)
    ]
    if not rows:
        output.say("The plugin has no requirements.")
        return
    output.table(["requirement", "wants", *(found.target.name for found in reports)], rows, _STYLES)
    for found in reports:
        if found.verified:
            output.say(f"{found.target.name} {found.version}: verified on this machine")
        for outcome in found.outcomes:
            if outcome.tier != "T1":
                why = outcome.lossage or outcome.mechanism
                output.say(f"{outcome.requirement['id']} on {found.target.name}: {why}")
    _remarks(reports)


def _remarks(reports: Sequence[Report]) -> None:
    for warning in dict.fromkeys(warning for found in reports for warning in found.warnings):
        output.say(f"warning: {warning}", "yellow")
    for note in (note for found in reports for note in found.notes):
        output.say(f"note: {note}")


def _totals(found: Report) -> str:
    counts = Counter[str](outcome.verdict for outcome in found.outcomes)
    totals = ", ".join(f"{counts[verdict]} {verdict.lower()}" for verdict in _STYLES)
    return totals if counts else "The plugin has no requirements."


def _doubts(target: Target, version: str | None) -> list[str]:
    if not version:
        return [f"`{' '.join(target.version)}` gave no version, so the verdicts are unverified; is it installed?"]
    try:
        if SpecifierSet(target.tested).contains(Version(version), prereleases=True):
            return []
    except InvalidVersion:
        pass
    return [
        f"{target.title} {version} is outside the tested range ({target.tested}), so the verdicts are unverified; "
        f"`plugin-gen probe --target {target.name}` measures it"
    ]


def _python_problems() -> list[str]:
    version = _version_in(_said(["python3", "-I", "-S", "-V"], os.environ))
    if version and tuple(map(int, version.split(".")[:2])) >= (3, 9):
        return []
    found = f"is {version}" if version else "is missing from PATH, or does not run"
    return [f"python3 {found}; the plugin's hooks and tools need 3.9 or later, and hard gates block without it"]


def _said(argv: Sequence[str], env: Mapping[str, str]) -> str:
    if not (program := shutil.which(argv[0], path=env.get("PATH", ""))):
        return ""
    try:
        result = Child([program, *argv[1:]], env).finish(_SECONDS, 2**16, end_on_flood=True)
    except OSError:
        return ""
    return result.stdout.text.strip() or result.stderr.text if result.code == 0 else ""


def _version_in(text: str) -> str | None:
    """A warning or an offer to update may name other versions."""
    lines = (line for line in text.splitlines() if not re.search(r"(?i)warn|update|deprecat", line))
    found = re.search(r"(?<![\d.])\d{1,9}\.\d{1,9}\.\d{1,9}([-+][0-9A-Za-z]+([.+-][0-9A-Za-z]+)*)?", "\n".join(lines))
    return found[0] if found else None
