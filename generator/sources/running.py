"""Runs a source's command, and says what its result depends on."""

import contextlib
import os
import shlex
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from generator.cli import output
from generator.config import Config, Source
from generator.core.documents import MAX_BYTES
from generator.core.errors import SourceError, last_lines, shown
from generator.runtime.process import Child
from generator.sources import environment, helptext, interpreter
from generator.sources.scrubbing import scrubber
from generator.system.cache import Trace

# They choose what a version manager's shim starts, or record what npm installed.
_TOOLCHAIN = (".python-version", ".nvmrc", ".node-version", ".tool-versions", "node_modules/.package-lock.json")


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


def watch(source: Source, config: Config, trace: Trace, argv: Sequence[str]) -> None:
    if source.inputs is None:
        trace.unknown()
        return
    for pattern in source.inputs:
        if not trace.glob(config.root, pattern):
            # A misspelt pattern would keep an old result for ever.
            output.notice(f'{shown(config.file)}: {source.label}.inputs: "{pattern}" matches no file')
            trace.unknown()
    watch_installation(config, trace)
    for path in (program(source, config, argv[0]), *_TOOLCHAIN):
        trace.file(path)
    for word in argv[1:]:
        if os.path.isfile(config.root / word):
            trace.file(word)
    trace.listing("node_modules/.pnpm")


def watch_installation(config: Config, trace: Trace) -> None:
    python = interpreter.find(config)
    trace.file(python)
    # The name of each .dist-info folder holds a version.
    for folder in {*interpreter.site_packages(python), *interpreter.site_packages(python.resolve())}:
        trace.listing(folder)


def program(source: Source, config: Config, word: str) -> str:
    """What a command's first word starts. One with a slash is relative to the tree being read."""
    if word == "python":
        return str(interpreter.find(config))
    if "/" in word:
        return word
    return shutil.which(word, path=environment.variables(source, config, "")["PATH"]) or word


@contextlib.contextmanager
def prepared(source: Source, config: Config, argv: Sequence[str]) -> Iterator[Launch]:
    with tempfile.TemporaryDirectory(prefix="plugin_gen_home_", ignore_cleanup_errors=True) as home:
        env = environment.variables(source, config, home)
        started = program(source, config, argv[0])
        python = interpreter.find(config)
        # A plain word, such as no_proxy's "localhost", is more likely the program's own text.
        names = {
            value: f"${name}"
            for name, value in environment.inherited(source, config).items()
            if len(value) > 3 and ("/" in value or any(f"${{{name}}}" in text for text in source.env.values()))
        }
        names[env["PATH"]] = "$PATH"
        if (python.parent.parent / "pyvenv.cfg").exists():
            names[str(python.parent.parent)] = "$VIRTUAL_ENV"
        for path, name in ((os.path.expanduser("~"), "~"), (home, "~"), (config.home, "."), (config.root, ".")):
            names |= dict.fromkeys((str(path), os.path.realpath(path)), name)
        names |= {str(python): "python", started: argv[0]}
        yield Launch([started, *argv[1:]], env, str(config.root), scrubber(names))


def start(source: Source, config: Config, argv: Sequence[str], launch: Launch, fed: bool = False) -> Child:
    try:
        return Child(launch.argv, launch.env, launch.cwd, fed)
    except OSError as error:
        cause = f"cannot start: {error.strerror}; check the path, its execute bit and its #! line"
        raise failure(source, config, argv, cause) from None


def run(source: Source, config: Config, argv: Sequence[str]) -> Ran:
    with prepared(source, config, argv) as launch:
        result = start(source, config, argv, launch).finish(source.timeout, MAX_BYTES, end_on_flood=True)
    if result.stdout.cut or result.stderr.cut:
        raise failure(source, config, argv, f"printed more than the limit of {MAX_BYTES >> 20} MiB; make it print less")
    stdout, stderr = (launch.scrub(stream.text.replace("\r\n", "\n")) for stream in (result.stdout, result.stderr))
    if result.code is None:
        cause = f"did not finish in {source.timeout:g} s; make it exit, or raise `timeout`"
        raise failure(source, config, argv, cause, stderr)
    if result.code < 0:
        raise failure(source, config, argv, f"was killed by signal {-result.code}; run it by hand to see why", stderr)
    return Ran(result.code, stdout, stderr)


def help_text(source: Source, config: Config, trace: Trace, argv: Sequence[str]) -> str:
    watch(source, config, trace, argv)
    ran = run(source, config, argv)
    if text := helptext.chosen(*ran):
        return helptext.normalised(text)
    cause = f"exited {ran.code} without printing its help; run it by hand to see why"
    raise failure(source, config, argv, cause, ran.stderr or ran.stdout)


def failure(source: Source, config: Config, argv: Sequence[str], cause: str, said: str = "") -> SourceError:
    """An error about a source's command, with the end of what it said."""
    tail = last_lines(said[-10_000:])
    return SourceError.at(config.file, f"{source.label}: `{shlex.join(argv)}` {cause}{tail}")
