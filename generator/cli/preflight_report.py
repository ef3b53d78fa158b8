"""Prints preflight's reports: for one harness, as a matrix of all, or as JSON."""

from collections import Counter
from collections.abc import Sequence

from generator.cli import output
from generator.core.values import Json
from generator.install.preflight import Report

_STYLES = {"SATISFY": "green", "DEGRADE": "yellow", "ABSENT": "yellow", "REFUSE": "bold red"}
_PART_STYLES = {"native": "green", "converted": "green", "converted*": "yellow", "native*": "yellow", "absent": "red"}
_NO_REQUIREMENTS = "The plugin has no requirements."


def as_json(report: Report) -> Json:
    keys = ("id", "minTier", "tier", "verdict", "mechanism", "lossage")
    rows = [dict(zip(keys, row, strict=True)) for row in _rows(report)]
    parts = [part._asdict() for part in report.parts]
    return report._asdict() | {"target": report.target.name, "requirements": rows, "parts": parts}


def show(report: Report) -> None:
    verified = ", verified on this machine" if report.verified else ""
    output.say(f"{report.target.name} {report.version or '(version unknown)'}{verified}", "bold")
    headers = ["requirement", "wants", "reaches", "verdict", "mechanism"]
    headers += ["lossage"] if any(outcome.lossage for outcome in report.requirements) else []
    if rows := [["-" if cell is None else cell for cell in row[: len(headers)]] for row in _rows(report)]:
        output.table(headers, rows, _STYLES)
    if report.parts:
        columns = 4 if any(part.lossage for part in report.parts) else 3
        cells = [part[:columns] for part in report.parts]
        output.table(["part", "name", "reaches", "lossage"][:columns], cells, _PART_STYLES)
    _show_remarks([report])
    counts = Counter[str](outcome.verdict for outcome in report.requirements)
    output.say(", ".join(f"{counts[verdict]} {verdict.lower()}" for verdict in _STYLES) if rows else _NO_REQUIREMENTS)


def show_matrix(reports: Sequence[Report]) -> None:
    rows = [
        [row[0].requirement.id, row[0].requirement.min_tier, *(f"{o.tier or '--'} {o.verdict}" for o in row)]
        for row in zip(*(report.requirements for report in reports), strict=True)
    ]
    if rows:
        output.table(["requirement", "wants", *(report.target.name for report in reports)], rows, _STYLES)
    else:
        output.say(_NO_REQUIREMENTS)
    for report in reports:
        if report.verified:
            output.say(f"{report.target.name} {report.version}: verified on this machine")
        for outcome in report.requirements:
            if outcome.tier != "T1":
                output.say(f"{outcome.requirement.id} on {report.target.name}: {outcome.lossage or outcome.mechanism}")
    _show_parts(reports)
    _show_remarks(reports)


def _show_parts(reports: Sequence[Report]) -> None:
    """Prints each part on each harness, and then each loss once, with the parts that share it."""
    cells: dict[tuple[str, str], dict[str, str]] = {}
    losses: dict[tuple[str, str, str], list[str]] = {}
    for report in reports:
        for kind, name, reaches, lossage in report.parts:
            star = "*" if lossage and reaches != "absent" else ""
            cells.setdefault((kind, name), {})[report.target.name] = reaches + star
            if lossage:
                losses.setdefault((report.target.name, kind, lossage), []).append(name)
    names = [report.target.name for report in reports]
    if rows := [[*part, *(reach.get(name, "-") for name in names)] for part, reach in cells.items()]:
        output.table(["part", "name", *names], rows, _PART_STYLES)
    for (target, kind, lossage), parts in losses.items():
        output.say(f"* {target}, {kind} {', '.join(parts)}: {lossage}")


def _rows(report: Report) -> list[list[str | None]]:
    return [
        [o.requirement.id, o.requirement.min_tier, o.tier, o.verdict, o.mechanism, o.lossage]
        for o in report.requirements
    ]


def _show_remarks(reports: Sequence[Report]) -> None:
    for warning in dict.fromkeys(warning for report in reports for warning in report.warnings):
        output.say(f"warning: {warning}", "yellow")
    for note in (note for report in reports for note in report.notes):
        output.say(f"note: {note}")
