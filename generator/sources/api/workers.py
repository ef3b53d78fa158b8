"""Shares the reading of much new code among processes, each of which runs this module."""

import contextlib
import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from subprocess import DEVNULL

from generator.core.errors import InputError
from generator.sources.api.modules import ModuleFile, Read, Source
from generator.system.cache import Cache

# Starting a process costs about as much as reading a third of this.
_BYTES_IN_SHARE = 2**20
_MAX_SHARES = 4


def read_ahead(files: Sequence[ModuleFile], cache: Cache) -> None:
    """Read these files side by side. Any that this misses is read when it is needed, and any error is raised then."""
    with contextlib.suppress(OSError, InputError), contextlib.ExitStack() as stack:
        count = min(sum(len(file.source.data) for file in files) // _BYTES_IN_SHARE, os.cpu_count() or 1, _MAX_SHARES)
        if count > 1:
            own, *others = (files[start::count] for start in range(count))
            waits = [_start([file.source for file in share], cache, stack) for share in others]
            for file in own:
                file.adopt(file.source.read(cache))
            for share, wait in zip(others, waits, strict=True):
                for file, read in zip(share, wait(), strict=False):
                    file.adopt(read)


def _start(sources: list[Source], cache: Cache, stack: contextlib.ExitStack) -> Callable[[], list[Read]]:
    """Start a process, and return the function that waits for what it has read."""
    # `multiprocessing` would run our caller's main module again, or fork while other threads run.
    file = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="plugin-gen-")), "share")
    file.write_bytes(pickle.dumps((sources, cache)))
    argv, env = [sys.executable, "-P", "-m", __name__, str(file)], {"PYTHONPATH": os.pathsep.join(sys.path)}
    process = subprocess.Popen(argv, env=os.environ | env, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL)
    stack.enter_context(process)
    stack.callback(process.kill)
    return lambda: [] if process.wait() else pickle.loads(file.read_bytes())


def _work(file: Path) -> None:
    """Replace the sources in a file with what is read from them."""
    sources, cache = pickle.loads(file.read_bytes())
    file.write_bytes(pickle.dumps([source.read(cache) for source in sources]))


if __name__ == "__main__":
    _work(Path(sys.argv[1]))
