"""Reads a program by its `command`, from its help, and says when that has to be done again."""

import re
from collections.abc import Callable, Sequence

from generator.config import CliSource
from generator.core.values import Json
from generator.sources import environment, running
from generator.sources.cli.help_reader import program
from generator.sources.cli.help_reader.walk import Walk
from generator.sources.dependencies import Dependency
from generator.sources.workspace import Workspace

_MAX_NOTICES = 5
# What a version manager's shim starts can change while the shim stays as it is.
_SHIM = r"[/\\](?:shims|\.volta)[/\\]"


def read(source: CliSource, workspace: Workspace, is_excluded: Callable[[Sequence[str]], bool]) -> Json:
    """Returns the program as a spec."""
    _watch(workspace, source.command)
    pages = Walk(workspace, source.command, source.name).verbs(is_excluded)
    root = pages.pages[()]
    if not (root.patterns or root.options or pages.entries):
        cause = "printed no usage line, flags or verbs that could be read; describe the program in a `spec`"
        raise running.failure(workspace, [*source.command, "--help"], cause)
    problems = pages.problems[:_MAX_NOTICES]
    if more := len(pages.problems) - len(problems):
        problems.append(f"{more} more parts of the help were not read")
    workspace.notices += (workspace.message(problem, "command") for problem in problems)
    return program.spec(pages)


def _watch(workspace: Workspace, command: Sequence[str]) -> None:
    """Without `inputs`, an installed binary depends on itself alone, and anything else on the whole project."""
    was_cacheable = workspace.cacheable
    running.watch(workspace, command)
    if workspace.source.execution.inputs is not None:
        return
    started = workspace.real(workspace.root() / running.program(workspace, command[0]))
    workspace.cacheable = was_cacheable and not re.search(_SHIM, str(started))
    if len(command) == 1 and started.is_file():
        with started.open("rb") as file:
            if file.read(2) != b"#!" and started.suffix.lower() not in (".exe", ".bat", ".cmd"):
                return
    workspace.depend(Dependency("project"))
    # That leaves out the text which Python reports when it opens it, and no other program does.
    # The references, which gen writes, are under skills/.
    for path in workspace.tree.paths:
        if path.endswith((".py", ".pyi", ".rst")) or (path.endswith(".md") and "/skills/" not in f"/{path}"):
            workspace.depend(Dependency("file", path))
    # A script may start any installed program, and installing one changes its folder.
    for folder in environment.search_path(workspace):
        if workspace.tree.relative(workspace.real_root / folder).startswith("../"):
            workspace.depend(Dependency("stamp", folder))
