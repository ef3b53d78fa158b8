"""Keeps a coding-agent plugin true to the code it describes."""

import argparse
import os

__all__ = ["assert_fresh", "build_parser"]
__version__ = "0.2.0"


def build_parser(
    spec_path: str | os.PathLike[str], messages: str | os.PathLike[str] | None = None
) -> argparse.ArgumentParser:
    """A parser for the verbs of a spec file, whose summaries may be keys into the catalogue `messages`.

    Its namespace has `verb`, the path joined by spaces, and each parameter under its underscored name.
    """
    from pathlib import Path

    from generator.cli.specparser import parser_from
    from generator.sources.cli.spec import load

    path = Path(spec_path)
    return parser_from({"program": path.stem} | load(path, None if messages is None else Path(messages)))


def assert_fresh(start: str | os.PathLike[str] = ".", *, base: str | None = None) -> None:
    """Raise AssertionError, with check's report, if the plugin configured at or above `start` is stale."""
    from pathlib import Path

    from generator import config
    from generator.cli import report
    from generator.pipeline import steps
    from generator.system.cache import Cache

    __tracebackhide__ = True  # for pytest
    cache = Cache()
    plan = steps.run(config.find(Path(start), cache), cache, steps.Options(checking=True, base=base))
    if plan.stale or plan.faults:
        lines = [text for text, _ in report.stale(plan, base)] if plan.stale else []
        raise AssertionError("\n".join([*lines, *map(str, plan.faults)]))
