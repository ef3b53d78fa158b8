"""Drafts the skill that `init` writes. The model pays for it on each use, so it is short and points to the index."""

import shlex
import textwrap
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from generator.cli.discovery import Findings, mentions
from generator.cli.discovery.model import Package
from generator.cli.new_sources import Trial
from generator.render.templates import Templates

_MAX_FEATURES = 5
_MAX_NAMED = 3
_SUMMARY_WIDTH = 60
_ABOUT_WIDTH = 300


class Feature(NamedTuple):
    """A verb, a tool or a name in an API, which the skill may list."""

    name: str
    summary: str
    weight: tuple[int, int]
    """How much the README says of it, and then how much the code does."""


def render(name: str, about: str, findings: Findings, trials: Sequence[Trial], templates: Templates) -> str:
    """Returns a SKILL.md for the sources of these trials."""
    names = {
        kind: [t.source.name for t in trials if t.source.kind == kind] for kind in ("cli", "scripts", "mcp", "api")
    }
    started = {trial.source.name: trial.run for trial in trials if trial.run and trial.source.kind != "mcp"}
    by_name = {trial.source.name for trial in trials if not trial.run}
    packages = [package for package in findings.packages if _needs_installing(package, by_name)]
    # A program's verbs matter more than its library's names.
    kinds = (list(features(trials, findings.readme)) for features in (_verbs, _tools, _symbols))
    ranked = sorted(next(filter(None, kinds), []), key=lambda feature: feature.weight, reverse=True)
    return templates.render(
        "skill.md.j2",
        name=name,
        about=textwrap.shorten(about, _ABOUT_WIDTH, placeholder="…"),
        programs=[*names["cli"], *names["scripts"]][:_MAX_NAMED],
        servers=names["mcp"][:_MAX_NAMED],
        libraries=names["api"][:_MAX_NAMED],
        started={program: shlex.join(run) for program, run in list(started.items())[:_MAX_NAMED]},
        packages=packages[:_MAX_NAMED],
        features=ranked[:_MAX_FEATURES],
    )


def _needs_installing(package: Package, names: set[str]) -> bool:
    offered = [program.name for program in package.programs if program.installable]
    offered += [library.name for library in package.libraries]
    return bool(package.published or package.install) and not names.isdisjoint(offered)


def _verbs(trials: Sequence[Trial], readme: str) -> Iterator[Feature]:
    for trial in trials:
        for command in trial.commands:
            if command["path"] and "deprecated" not in command["summary"].lower():
                verb = " ".join([trial.source.name, *command["path"]])
                size = len(command["options"]) + len(command["positionals"])
                yield Feature(verb, _brief(command["summary"]), (mentions(readme, verb), size))


def _tools(trials: Sequence[Trial], readme: str) -> Iterator[Feature]:
    for tool in (tool for trial in trials if trial.result for tool in trial.result.get("tools", ())):
        yield Feature(tool["name"], _brief(tool.get("description", "")), (mentions(readme, tool["name"]), 0))


def _symbols(trials: Sequence[Trial], readme: str) -> Iterator[Feature]:
    """Yields the names at the top of each package that its README shows."""
    for trial in trials:
        for symbol, (signature, *_) in (trial.result or {}).get("symbols", {}).items():
            package, _, name = symbol.rpartition(".")
            count = mentions(readme, symbol) + readme.count(f"{name}(")
            if package == trial.source.name and count and signature != "module" and not name.startswith("_"):
                yield Feature(symbol, "", (count, 0))


def _brief(text: str) -> str:
    sentence = " ".join(text.split()).partition(". ")[0].removesuffix(".")
    return textwrap.shorten(sentence, _SUMMARY_WIDTH, placeholder="…")
