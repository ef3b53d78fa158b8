"""Runs a harness's own program."""

import shutil
from collections.abc import Mapping, Sequence

from generator.core.errors import SourceError, last_lines
from generator.runtime.process import Child, Result

SECONDS = 120


def run(argv: Sequence[str], env: Mapping[str, str], cwd: str | None = None) -> Result:
    try:
        child = Child([shutil.which(argv[0], path=env.get("PATH")) or argv[0], *argv[1:]], env, cwd)
    except OSError as error:
        raise SourceError(f"`{argv[0]}` cannot start: {error.strerror}; install it, or put it on PATH") from None
    return child.finish(SECONDS, 2**24)


def said(result: Result) -> str:
    return last_lines(result.stdout.text + result.stderr.text)
