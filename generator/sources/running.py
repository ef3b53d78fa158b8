"""Runs a source's command in the private checkout, and says what its result depends on."""

import contextlib
import errno
import os
import re
import shlex
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

from generator.core.documents import MAX_BYTES
from generator.core.errors import SourceError, last_lines
from generator.runtime.process import Child
from generator.sources import environment, helptext, interpreter, scrubbing
from generator.sources.dependencies import Dependency
from generator.sources.workspace import Workspace
from generator.system import disk
from generator.system.checkout import LEVELS_ABOVE

T = TypeVar("T")
R = TypeVar("R")

# They choose what a version manager's shim starts.
_TOOLCHAIN = (".python-version", ".nvmrc", ".node-version", ".tool-versions")


class Launch(NamedTuple):
    argv: list[str]
    env: dict[str, str]
    cwd: str
    scrub: Callable[[str], str]
    """Takes this machine's paths and inherited values out of a text."""


class Ran(NamedTuple):
    code: int
    stdout: str
    stderr: str


def watch(workspace: Workspace, argv: Sequence[str]) -> None:
    """Declare what a command's result depends on. Without `inputs` that could be anything, so it is not kept."""
    inputs, root = workspace.source.execution.inputs, workspace.real_root
    workspace.cacheable &= inputs is not None
    for pattern in inputs or ():
        if not workspace.depend_on_files(root, pattern):
            # A misspelt pattern would keep an old result for ever.
            workspace.notices.append(workspace.message(f'"{pattern}" matches no file', "inputs"))
            workspace.cacheable = False
    watch_installation(workspace)
    started = workspace.real(workspace.root() / program(workspace, argv[0]))
    workspace.depend_on_file(started.resolve())
    if workspace.tree.relative(started) not in workspace.tree.modes:
        workspace.depend(Dependency("stamp", str(started)))
    for path in (str(started), *_TOOLCHAIN, *(word for word in argv[1:] if os.path.isfile(workspace.root() / word))):
        workspace.depend_on_file(root / path)


def watch_installation(workspace: Workspace) -> None:
    python, root = workspace.python, workspace.real_root
    workspace.depend(Dependency("stamp", str(python)))
    folders = {*interpreter.site_packages(python), *interpreter.site_packages(python.resolve())}
    above = (folder for folder in (root, *root.parents) if folder.is_relative_to(workspace.tree.top))
    for folder in folders | {folder / "node_modules" for folder in above}:
        workspace.depend(Dependency("installed", str(folder)))


def program(workspace: Workspace, word: str) -> str:
    """What a command's first word starts. One with a slash is relative to the project's root."""
    if word in interpreter.NAMES:
        return str(workspace.python)
    return word if "/" in word else shutil.which(word, path=environment.checkout_path(workspace)) or word


@contextlib.contextmanager
def prepared(workspace: Workspace, argv: Sequence[str]) -> Iterator[Launch]:
    with tempfile.TemporaryDirectory(prefix="plugin_gen_home_", ignore_cleanup_errors=True) as home:
        env, started = environment.variables(workspace, home), program(workspace, argv[0])
        names = _portable_names(workspace, env) | {started: argv[0]}
        first = _in_checkout(workspace, started, home)
        names[first[-1]] = argv[0]
        yield Launch([*first, *argv[1:]], env, str(workspace.root()), scrubbing.scrubber(names))


def _in_checkout(workspace: Workspace, started: str, home: str) -> list[str]:
    """The words that start the checkout's copy of a program, even one that was installed from the user's folder."""
    if not os.path.isabs(started) or not os.path.isfile(started) or started == str(workspace.python):
        return [started]
    with open(started, "rb") as file:
        # pipx's scripts tell Python to disregard PYTHONPATH, and with it our sitecustomize module.
        if isolated := re.match(rb"#!(/.*python[\d.]*) -[EIs]+\n", file.read(1000)):
            return [os.fsdecode(isolated[1]), started]
    real = Path(os.path.realpath(started))
    is_installed = "node_modules" in real.parts or any(map(disk.is_environment, real.parents))
    if real.is_relative_to(workspace.tree.top) and not (is_installed or real.is_relative_to(workspace.base())):
        # As after `npm link`. The program may print its own name, so the new link keeps that.
        link = os.path.join(home, os.path.basename(started))
        os.symlink(workspace.top() / real.relative_to(workspace.tree.top), link)
        return [link]
    return [started]


def _portable_names(workspace: Workspace, env: Mapping[str, str]) -> dict[str, str]:
    """Each of this machine's values that a program might print, and what stands for it on a page."""
    written, python, root = workspace.source.execution.env.values(), workspace.python, workspace.root()
    # A plain word, such as no_proxy's "localhost", is more likely the program's own text.
    names = {
        value: f"${name}"
        for name, value in environment.inherited(workspace).items()
        if len(value) > 3 and ("/" in value or any(f"${{{name}}}" in text for text in written))
    }
    names |= {env[name]: f"${name}" for name in ("PATH", "PYTHONPATH", "CARGO_TARGET_DIR") if os.sep in env[name]}
    if (python.parent.parent / "pyvenv.cfg").exists():
        linked = os.path.normpath(workspace.top() / workspace.tree.relative(python.parent.parent))
        names |= dict.fromkeys([str(python.parent.parent), linked], "$VIRTUAL_ENV")
    places = dict.fromkeys([Path(os.path.expanduser("~")), Path(env["HOME"])], "~")
    places |= {folder: os.path.relpath(folder, root) for folder in workspace.top().parents[: LEVELS_ABOVE + 2]}
    for top, project in ((workspace.tree.top, workspace.real_root), (workspace.top(), root)):
        inside = (folder for folder in (project, *project.parents) if folder.is_relative_to(top))
        places |= {folder: os.path.relpath(folder, project) for folder in inside}
    for path, name in places.items():
        names |= dict.fromkeys((str(path), os.path.realpath(path)), name.replace(os.sep, "/"))
    return names | {str(python): "python"}


def start(workspace: Workspace, argv: Sequence[str], launch: Launch, fed: bool = False) -> Child:
    try:
        return Child(launch.argv, launch.env, launch.cwd, fed)
    except OSError as error:
        cause = f"cannot start: {error.strerror}; check the path, its execute bit and its #! line"
        raise failure(workspace, argv, cause) from None


def run(workspace: Workspace, argv: Sequence[str], variables: Mapping[str, str] = {}) -> Ran:
    timeout = workspace.source.execution.timeout
    with prepared(workspace, argv) as launch:
        child = start(workspace, argv, launch._replace(env={**launch.env, **variables}))
        result = child.finish(timeout, MAX_BYTES, end_on_flood=True)
    if result.stdout.cut or result.stderr.cut:
        raise failure(workspace, argv, f"printed more than the limit of {MAX_BYTES >> 20} MiB; make it print less")
    stdout, stderr = (launch.scrub(stream.text.replace("\r\n", "\n")) for stream in (result.stdout, result.stderr))
    if result.code is None:
        raise failure(workspace, argv, f"did not finish in {timeout:g} s; make it exit, or raise `timeout`", stderr)
    if result.code < 0:
        raise failure(workspace, argv, f"was killed by signal {-result.code}; run it by hand to see why", stderr)
    return Ran(result.code, stdout, stderr)


def help_text(workspace: Workspace, argv: Sequence[str]) -> str:
    ran = run(workspace, argv)
    if text := helptext.chosen(*ran):
        return helptext.normalised(text)
    cause = f"exited {ran.code} without printing its help; run it by hand to see why"
    raise failure(workspace, argv, cause, ran.stderr or ran.stdout)


def side_by_side(function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """The function's result for each item, a few at a time."""
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(4) as pool:
        try:
            futures = [pool.submit(function, item) for item in items]
        except RuntimeError:
            pool.shutdown(cancel_futures=True)
            raise OSError(errno.EAGAIN, "there is no room for another thread") from None
        return [future.result() for future in futures]


def failure(workspace: Workspace, argv: Sequence[str], cause: str, output: str = "") -> SourceError:
    """An error about a source's command, with the end of its output."""
    return SourceError(workspace.message(f"`{shlex.join(argv)}` {cause}{last_lines(output[-10_000:])}"))
