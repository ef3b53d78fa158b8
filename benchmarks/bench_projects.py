"""The git hook in three real projects, each with a parser and an API."""

import importlib.resources
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.bench_commit import NOTHING, committed, project
from benchmarks.bench_marketplace import after_edit
from benchmarks.measure import BIN, Command, Row, Sample, compare

# Each package's parser, and a module that the parser imports.
PROJECTS = {
    "sqlite_utils": ("sqlite_utils.cli:cli", "db.py"),
    "pre_commit": ("pre_commit.main:main", "git.py"),
    "build": ("build.__main__:main_parser", "env.py"),
}


def rows(work: Path) -> Iterator[Row]:
    for package, (parser, module) in PROJECTS.items():
        root = project(work / package, f'[cli.app]\nparser = "{parser}"\n[api.{package}]\n')
        shutil.copytree(str(importlib.resources.files(package)), root / package)
        (root / ".gitignore").write_text("__pycache__\n")
        (root / "README.md").touch()
        Command([BIN / "plugin-gen", "install-hook"], committed(root))()
        hook: list[str | Path] = [root / ".githooks/pre-commit"]

        def by_hand(package: str = package, root: Path = root) -> Sample:
            commands = [sys.executable, "-m", package, "--help"], [BIN / "griffe", "dump", package]
            return Sample(sum(Command(argv, root)().seconds for argv in commands))

        code, text = after_edit(root, hook, f"{package}/{module}"), after_edit(root, hook, "README.md")
        yield compare(f"{package}: the hook after a code edit", code, "`--help` and `griffe dump`", by_hand, 0.75, 5)
        yield compare(f"{package}: the hook, no source touched", text, "python -c pass", NOTHING, 8, 11)
