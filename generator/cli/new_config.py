"""Drafts the config that `init` writes."""

import re
from collections.abc import Sequence
from pathlib import Path

from generator import config
from generator.cli import new_effects, new_sources, output
from generator.cli.discovery import python
from generator.cli.discovery.model import Listing
from generator.cli.new_sources import Trial
from generator.config import Plugin
from generator.core import globs, schema
from generator.core.values import Json
from generator.render.templates import Templates, quoted

_ALWAYS_EXCLUDED = ("tests/**", "docs/**", ".github/**", ".githooks/**", "README*", "CHANGELOG*")
_EXCLUDED_IF_THERE = (
    "test/**",
    "doc/**",
    ".ci/**",
    ".circleci/**",
    ".gitlab-ci.yml",
    ".pre-commit-config.yaml",
    ".gitignore",
    ".editorconfig",
    "CONTRIBUTING*",
    "CODE_OF_CONDUCT*",
    "RELEASE[-_]NOTES*",
)
# The other files at the top, such as a Makefile, name the tests and docs for the sake of developers.
_READ_BY_PLUGIN = (
    r".*/.*|SKILL\.md|GEMINI\.md|(?!package\.json|[jt]sconfig|setup\.py|noxfile).*\.(json|py|[cm]?[jt]s|sh)"
)
_MAX_SEARCHED_BYTES = 2**20


def new_folder(root: Path) -> str:
    """Returns the name of a new plugin's folder.

    Without src/, setuptools takes any folder whose name is an identifier for a second package, and refuses to build.
    """
    is_flat = any((root / name).is_file() for name in python.MANIFESTS) and not (root / "src").is_dir()
    return "agent-plugin" if is_flat or (root / "plugin").exists() else "plugin"


def settings(root: Path, folder: str, targets: Sequence[str]) -> Json:
    """Returns the keys at the top of the config."""
    keys = {"plugin": folder, "targets": list(dict.fromkeys(targets or Plugin().targets))}
    return keys | {"exclude": excluded(root)} if folder == "." else keys


def render(file: Path, keys: Json, trials: Sequence[Trial], templates: Templates) -> str:
    """Returns the text to add to the config's file. A source that could not be read is in it as a comment."""
    prefix = "tool.plugin-gen." if file.name == config.PYPROJECT else ""
    tables = [
        {
            "title": prefix + schema.key_path([trial.source.kind, trial.source.name]),
            "values": new_sources.table(trial.source),
            "works": trial.result is not None,
            "effects": new_effects.draft([command["path"] for command in trial.commands]),
        }
        for trial in trials
    ]
    return templates.render("config.toml.j2", prefix=prefix, settings=keys, tables=tables, toml=toml)


def toml(value: object) -> str:
    """Returns a value as TOML, on one line."""
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{toml(key)} = {toml(inner)}" for key, inner in value.items()) + " }"
    return quoted(value)


def excluded(root: Path) -> list[str]:
    """Returns patterns for the tests, docs and CI of a repository that is a plugin, but for those that it reads."""
    listing = Listing(root)
    present = [pattern for pattern in _EXCLUDED_IF_THERE if any(map(globs.matcher([pattern]), listing.paths))]
    patterns = [*_ALWAYS_EXCLUDED, *present]
    is_candidate = globs.matcher(patterns)
    readers: dict[str, str] = {}
    for path in listing.matching(_READ_BY_PLUGIN):
        if not is_candidate(path) and listing.has(path) and (root / path).stat().st_size <= _MAX_SEARCHED_BYTES:
            readers |= dict.fromkeys(_named_paths(listing.text(path)) - readers.keys(), path)
    needed = {path: name for path in listing.paths for name in (path.partition("/")[0], path) if name in readers}
    unread = []
    for pattern in patterns:
        if first := next(filter(globs.matcher([pattern]), needed), None):
            cause = f"{readers[needed[first]]} mentions {needed[first]}, so changes in {pattern} move the version"
            output.notice(f'{cause}; if users never need those files, add "{pattern}" to `exclude`')
        else:
            unread.append(pattern)
    return unread if listing.has(config.PYPROJECT) else [*unread, config.OWN_FILE]


def _named_paths(text: str) -> set[str]:
    """Returns what a text may mean as a path from the plugin's top. A bare README.md or docs/ is the user's own."""
    from_top = re.findall(r"(?:PLUGIN_ROOT\}?\"?|\.\.)/(?:\.\./)*([\w.][\w./-]*\w)", text)
    return {*from_top, *re.findall(r"\b(?:docs?|tests?)/[\w./-]*\w", text)}
