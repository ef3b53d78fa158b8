"""Speaks to the user: coloured on a terminal, plain in a pipe or under NO_COLOR."""

import contextlib
import os
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TextIO

from generator.core.values import json_text
from generator.runtime.process import start_thread


def say(text: str, style: str = "", stream: TextIO | None = None) -> None:
    """Print a line; `style` is one of rich's."""
    stream = stream or sys.stdout
    if style and _coloured(stream):
        from rich.style import Style

        text = Style.parse(style).render(text)
    print(text, file=stream)


def notice(text: object) -> None:
    say(f"notice: {text}", "yellow", sys.stderr)


def error(text: str) -> None:
    say(f"error: {text}", "red", sys.stderr)


def as_json(value: object) -> None:
    sys.stdout.write(json_text(value))


def table(headers: Sequence[str], rows: Sequence[Sequence[str]], styles: Mapping[str, str] = {}) -> None:
    """Aligned columns, wrapped only on a terminal. `styles` colours a cell by a word that it holds."""
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    grid = Table(*(Column(header, overflow="fold") for header in headers), box=None, pad_edge=False)
    for row in rows:
        grid.add_row(*(Text(cell, next((styles[w] for w in cell.split() if w in styles), "")) for cell in row))
    console = Console(
        width=None if sys.stdout.isatty() else 10_000, color_system="standard" if _coloured(sys.stdout) else None
    )
    with console.capture() as captured:
        console.print(grid)
    for line in captured.get().splitlines():
        print(line.rstrip())


@contextlib.contextmanager
def progress(describe: Callable[[], str]) -> Iterator[None]:
    """On a terminal, show what `describe` says once the work has taken a second."""
    if not sys.stderr.isatty():
        yield
        return
    done = threading.Event()

    def show() -> None:
        if done.wait(1):
            return
        from rich.console import Console
        from rich.text import Text

        with Console(stderr=True).status(Text(describe())) as status:
            while not done.wait(0.2):
                status.update(Text(describe()))

    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError):  # the work goes on without its display
            stack.callback(start_thread(show).join)
        stack.callback(done.set)
        yield


def _coloured(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
