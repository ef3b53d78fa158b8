"""Decides how `init` reads each thing that it found, by trying it, so that the config works as written."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from generator import config
from generator.cli import output
from generator.cli.discovery import Findings
from generator.cli.discovery.model import Launcher, Package, Program
from generator.config import ApiSource, CliSource, McpSource, Project, ScriptSource, Source, label
from generator.core import globs, schema
from generator.core.errors import Message
from generator.core.values import Json
from generator.runtime import verbs
from generator.sources import reading
from generator.sources.cli import is_readable
from generator.sources.reading import Failed, Reading
from generator.sources.workspace import Checkouts
from generator.system import disk, files
from generator.system import tree as trees
from generator.system.cache import Cache
from generator.system.checkout import SETTINGS_FILE

_FETCHERS = ("npx", "bunx", "pnpx", "uvx", "pipx", "docker")
# What builds leave beside the code. None of these names is where people keep settings or secrets.
_BUILT_FILE = r"(?:^|/)(?:_*version_*\.py|\w+_pb2\w*\.pyi?|[^/]+\.(?:so|pyd|dylib|dll|node|wasm))$"
_BUILT_FOLDER = r"(?:^|/)(?:dist|build|lib|out|bin)$"
_SECRET = (
    rf"(?i){SETTINGS_FILE}|\.(pem|key|p12|env)$"
    r"|(secret|credential|token|settings|config|local)[^/]*\.(json|ya?ml|toml|ini|txt|py)$"
)
_MAX_NARROWED = 12
_CODE = (".js", ".cjs", ".mjs", ".node", ".wasm", ".so")


class Trial(NamedTuple):
    source: Source
    result: Json | None = None
    """What was read, or None if it could not be."""
    problems: Sequence[Message] = ()
    run: Sequence[str] = ()
    """The command that starts it in a clone, if it is a program that users cannot start by its name."""

    @property
    def commands(self) -> list[Json]:
        if not self.result or self.source.kind != "cli":
            return []
        return [command.to_json() for command in verbs.Program.from_json(self.source.name, self.result).commands]

    @property
    def has_verbs(self) -> bool:
        return any(command["path"] for command in self.commands)


def choose(project: Project, findings: Findings) -> list[Trial]:
    """Returns a trial for each server, program and library, with the best way of reading it that works."""
    with files.locked(project.root), Checkouts(project, trees.working(project.root), Cache()) as checkouts:
        reader = _Reader(checkouts)
        trials = [reader.server(source) for source in findings.servers]
        served = [trial.result for trial in trials if trial.result]
        for package in findings.packages:
            programs = [reader.program(program, package) for program in package.programs]
            trials += [trial for trial in programs if trial.result not in served]
            trials += [reader.attempt(library) for library in package.libraries]
    # Two members of a workspace may use one name, and TOML allows it one table.
    first: dict[str, Trial] = {}
    for trial in trials:
        if first.setdefault(label(trial.source), trial) is not trial:
            output.notice(f"a second {label(trial.source)} is left out; add a table for it under another name")
    return list(first.values())


def read_configured(project: Project) -> list[Trial]:
    """Returns a trial for each source of a config that is already there."""
    with files.locked(project.root), Checkouts(project, trees.working(project.root), Cache()) as checkouts:
        reader, sources = _Reader(checkouts), project.plugin.sources
        return [reader.attempt(one)._replace(run=one.run if isinstance(one, CliSource) else ()) for one in sources]


def is_fetched(server: McpSource) -> bool:
    return bool(server.url) or server.command[0] in _FETCHERS


def table(source: Source) -> Json:
    """Returns the source's table for the config, without the keys that have their default."""
    values = source._asdict() | source.execution._asdict()
    defaults = type(source)(source.name)._asdict() | config.Execution()._asdict() | {"execution": source.execution}
    return {key: value for key, value in values.items() if value and value != defaults[key]}


class _Reader:
    def __init__(self, checkouts: Checkouts) -> None:
        self._checkouts = checkouts
        self._project = checkouts.project

    def server(self, source: McpSource) -> Trial:
        if is_fetched(source):
            cause = "it starts a published or remote server, and not the code that is here"
            return Trial(source, problems=[Message(None, cause)])
        return self.attempt(source)

    def program(self, program: Program, package: Package) -> Trial:
        """Tries the program's parser, then its help. One that has no verbs may also be an MCP server."""
        parsed = self.attempt(CliSource(program.name, parser=program.parser)) if program.parser else None
        if parsed and parsed.has_verbs:
            return parsed
        launcher, trial = self._first_that_starts(program)
        execution, run = trial.source.execution, _run(program, launcher, package)
        trial = trial._replace(run=run)
        if trial.result and is_readable(trial.result["help"], program.name):
            source = CliSource(program.name, execution, command=launcher.command, run=run)
            by_verb = self.attempt(source)._replace(run=run)
            trial = by_verb if by_verb.result else trial._replace(problems=by_verb.problems)
        # A parser without verbs may be only a helper, in front of a framework that we cannot read live.
        if parsed and parsed.result and not trial.has_verbs and (_takes_input(parsed) or not _takes_input(trial)):
            trial = parsed
        if not trial.has_verbs and (package.uses_mcp or "mcp" in program.name):
            server = self.attempt(McpSource(program.name, execution, launcher.command))
            if server.result or not trial.result:
                return server._replace(run=run)
        return parsed if parsed and not trial.result else trial

    def _first_that_starts(self, program: Program) -> tuple[Launcher, Trial]:
        """Returns the first launcher that prints a help, or else the first of all, with its trial as a script."""
        failed = []
        for launcher in program.launchers:
            trial = self.attempt(ScriptSource(program.name, launcher.execution, [*launcher.command, "--help"]))
            if trial.result:
                return launcher, trial
            failed.append((launcher, trial))
        return failed[0]

    def attempt(self, source: Source) -> Trial:
        """Reads the source, and fills in `uses` if it fails for want of something that a build left."""
        if problems := list(schema.problems({source.kind: {source.name: table(source)}}, "config", None)):
            return Trial(source, problems=problems)
        uses = list(source.execution.uses)
        while isinstance(outcome := self._read(_using(source, uses)), Failed):
            more = [path for path in _missing(self._project.root, _using(source, uses), outcome) if path not in uses]
            if not more:
                return Trial(source, problems=outcome.failure.messages)
            uses += more
        # An error names a file only loosely, and a source should see no more than it needs.
        added = uses[len(source.execution.uses) :]
        for pattern in added if 1 < len(added) <= _MAX_NARROWED else ():
            fewer = [other for other in uses if other != pattern]
            narrower = self._read(_using(source, fewer))
            if not isinstance(narrower, Failed) and narrower.digest == outcome.digest:
                uses = fewer
        return Trial(_using(source, uses), outcome.result())

    def _read(self, source: Source) -> Reading | Failed:
        return reading.try_all([(self._project.plugin, source)], self._checkouts, output.progress)[0]


def _using(source: Source, uses: Sequence[str]) -> Source:
    return source._replace(execution=source.execution._replace(uses=sorted(uses)))


def _takes_input(trial: Trial) -> bool:
    return any(command["options"] or command["positionals"] for command in trial.commands)


def _run(program: Program, launcher: Launcher, package: Package) -> Sequence[str]:
    """Returns the key `run`, which is empty for a program that users install and that tools start by its name."""
    is_installed = program.installable and (program.parser or package.published)
    return () if is_installed else launcher.command


def _missing(root: Path, source: Source, failed: Failed) -> list[str]:
    """Returns patterns for the ignored products of a build that a source most likely failed for."""
    command = () if isinstance(source, ApiSource) else source.command
    for file in (word.removeprefix("./") for word in command if word.startswith("./")):
        ignored = next((path for path in failed.unseen if f"{file}/".startswith(f"{path}/")), None)
        if ignored and not globs.matcher(source.execution.uses)(file):
            return [file] if ignored == file or _is_binary(root / file) else _without_secrets(root, ignored, [file])
    # An error holds only the end of a command's output, and Node names the missing file at the start.
    folders = [path for path in (failed.unseen if command else failed.named) if re.search(_BUILT_FOLDER, path)]
    modules = [path for path in failed.unseen if re.search(_BUILT_FILE, path)]
    return [
        *(pattern for folder in folders for pattern in _without_secrets(root, folder, [])),
        # The name of a compiled module holds the platform, and that of a teammate's will differ.
        *(re.sub(r"\.[\w-]+\.(so|pyd)$", r".*.\1", path) for path in modules),
    ]


def _is_binary(file: Path) -> bool:
    """A compiled program needs none of the files around it, which may run to gigabytes."""
    if not file.is_file():
        return False
    with file.open("rb") as handle:
        return b"\0" in handle.read(1024)


def _without_secrets(root: Path, folder: str, started: Sequence[str]) -> list[str]:
    """Returns the folder, or patterns for its code alone if a build has copied settings into it."""
    paths = disk.expand(root, folder)
    if not any(re.search(_SECRET, path) for path in paths):
        return [folder]
    code = [f"{folder}/**/*{ending}" for ending in _CODE if any(path.endswith(ending) for path in paths)]
    return code + [path for path in started if path in paths and not path.endswith(_CODE)]
