"""Drafts the config that `init` writes, and tries each source in it so that the config works as written."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from generator import config
from generator.cli import output
from generator.cli.discovery import Findings
from generator.config import McpSource, Plugin, Project, Source, label
from generator.core import globs, schema
from generator.core.values import Json
from generator.render.templates import Templates, quoted
from generator.sources import reading
from generator.sources.reading import Failed
from generator.sources.workspace import Checkouts
from generator.system import files
from generator.system import tree as trees
from generator.system.cache import Cache

_FETCHERS = {"npx", "bunx", "pnpx", "uvx", "pipx", "docker"}
# What builds leave beside the code. Nothing here is where people keep settings or secrets.
_BUILT = r"(^|/)(_*version_*\.py|\w+_pb2\w*\.py|[^/]+\.(so|pyd|dylib|dll|node|wasm)|dist|build|lib|out|bin|target)$"
_ALWAYS_EXCLUDED = ("tests/**", "docs/**", ".github/**", ".githooks/**", "README*", "CHANGELOG*")
_EXCLUDED_IF_THERE = (
    "test/**",
    "doc/**",
    ".ci/**",
    ".circleci/**",
    ".gitlab-ci.yml",
    ".pre-commit-config.yaml",
    "CONTRIBUTING*",
)


def draft(file: Path, findings: Findings, targets: Sequence[str], templates: Templates) -> tuple[Project, str]:
    """Returns the project, with the sources that work, and the config's text. The others are in it as comments."""
    root, folder = file.parent, findings.plugin or _new_folder(file.parent)
    settings: Json = {"plugin": folder, "targets": list(dict.fromkeys(targets)) or list(Plugin().targets)}
    settings |= {"exclude": list(excluded(root))} if folder == "." else {}
    prefix = "tool.plugin-gen." if file.name == config.PYPROJECT else ""
    tables, working = [], []
    for source, problem in _tried(Project(file, Plugin(folder)), findings.sources):
        if problem:
            output.notice(f"{label(source)} is in the config as a comment: {problem}")
        else:
            working.append(source)
        title = prefix + schema.key_path([source.kind, source.name])
        tables.append({"title": title, "values": _keys(source), "works": not problem})
    text = templates.render("config.toml.j2", prefix=prefix, settings=settings, tables=tables, toml=_toml)
    return Project(file, Plugin(folder, working)), text


def excluded(root: Path) -> Iterator[str]:
    """Patterns for the tests, docs and CI of a repository that is a plugin, unless the rest names a file of theirs."""
    patterns = [*_ALWAYS_EXCLUDED, *(one for one in _EXCLUDED_IF_THERE if any(root.glob(one.removesuffix("/**"))))]
    tree, is_candidate = trees.working(root), globs.matcher(patterns)
    prefix = tree.relative(root / "x").removesuffix("x")
    names = {path.removeprefix(prefix): path for path in tree.under(tree.relative(root))}
    readers = (path for name, path in names.items() if "/" in name and not is_candidate(name))
    texts = (tree.read(path) for path in readers if path not in tree.absent)
    mentioned = {word.decode() for text in texts for word in re.findall(rb"\b(?:docs?|tests?)/[\w./-]*\w", text)}
    needed = mentioned & names.keys()
    yield from (pattern for pattern in patterns if not any(map(globs.matcher([pattern]), needed)))
    yield from [config.OWN_FILE] if not (root / config.PYPROJECT).is_file() else []


def _new_folder(root: Path) -> str:
    """Without src/, setuptools takes any folder whose name is an identifier for a second package, and stops."""
    is_python = any((root / name).is_file() for name in (config.PYPROJECT, "setup.py", "setup.cfg"))
    return "agent-plugin" if (is_python and not (root / "src").is_dir()) or (root / "plugin").exists() else "plugin"


def _tried(project: Project, sources: Sequence[Source]) -> list[tuple[Source, str | None]]:
    """Each source, with `uses` filled in where that makes it work, and why it does not work if it does not."""
    outcomes = {label(source): (source, _problem_in_advance(source)) for source in sources}
    pending = [source for source, problem in outcomes.values() if not problem]
    with files.locked(project.root), Checkouts(project, trees.working(project.root), Cache()) as checkouts:
        while pending:
            results = reading.try_all([(project.plugin, source) for source in pending], checkouts, output.progress)
            tried, pending = zip(pending, results, strict=True), []
            for source, result in tried:
                if not isinstance(result, Failed):
                    outcomes[label(source)] = source, None
                    continue
                outcomes[label(source)] = (
                    source,
                    "\n".join(one.text.partition(": ")[2] for one in result.failure.messages),
                )
                built = [path for path in result.unseen if re.search(_BUILT, path)]
                # The name of a compiled module holds the platform, and that of a teammate's will differ.
                more = [
                    re.sub(r"\.[\w-]+\.(so|pyd)$", r".*\1", path)
                    for path in built
                    if path in result.named or not result.named
                ]
                if more and not set(more) <= set(source.execution.uses):
                    uses = sorted({*source.execution.uses, *more})
                    pending.append(source._replace(execution=source.execution._replace(uses=uses)))
    return list(outcomes.values())


def _problem_in_advance(source: Source) -> str | None:
    if isinstance(source, McpSource) and (source.url or source.command[0] in _FETCHERS):
        return "it is not this project's code, and reading it needs the network"
    return "\n".join(map(str, schema.problems({source.kind: {source.name: _keys(source)}}, "config", None))) or None


def _keys(source: Source) -> Json:
    """The source's table, without the keys that have their default."""
    values = source._asdict() | source.execution._asdict()
    defaults = type(source)(source.name)._asdict() | config.Execution()._asdict() | {"execution": source.execution}
    return {key: value for key, value in values.items() if value and value != defaults[key]}


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{_toml(key)} = {_toml(inner)}" for key, inner in value.items()) + " }"
    return quoted(value)
