"""The git hook in three real projects, each with a parser and an API."""

import importlib.resources
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.bench_commit import NOTHING, committed, project
from benchmarks.bench_marketplace import after_edit
from benchmarks.measure import BIN, Command, Row, Sample, compare

# Each package's parser; a place in a function that does the program's work; and the start of an option's help.
PROJECTS = {
    "sqlite_utils": (
        "sqlite_utils.cli:cli",
        ("db.py", 'self.execute("VACUUM;")', "\n        self.execute('SELECT {}')"),
        ("cli.py", 'help="Output CSV', " {}"),
    ),
    "pre_commit": (
        "pre_commit.main:main",
        ("git.py", "def get_root() -> str:", "\n    logger.debug('{}')"),
        ("main.py", "help='A single hook-id", " {}"),
    ),
    "build": (
        "build.__main__:main_parser",
        ("env.py", "def __exit__(self, *args: object) -> None:", "\n        _ctx.log('{}')"),
        ("__main__.py", "help='source directory,", " {}"),
    ),
}


def rows(work: Path) -> Iterator[Row]:
    for package, (parser, *edits) in PROJECTS.items():
        root = project(work / package, f'[cli.app]\nparser = "{parser}"\n[api.{package}]\n')
        shutil.copytree(str(importlib.resources.files(package)), root / package)
        (root / ".gitignore").write_text("__pycache__\n")
        (root / "README.md").touch()
        Command([BIN / "plugin-gen", "install-hook"], committed(root))()
        hook: list[str | Path] = [root / ".githooks/pre-commit"]

        def by_hand(package: str = package, root: Path = root) -> Sample:
            commands = [sys.executable, "-m", package, "--help"], [BIN / "griffe", "dump", package]
            return Sample(sum(Command(argv, root)().seconds for argv in commands))

        for case, (module, place, addition) in zip(["a function", "the parser"], edits, strict=True):
            ours = after_edit(root, hook, f"{package}/{module}", change=(place, addition))
            title = f"{package}: the hook after an edit to {case}"
            yield compare(title, ours, "`--help` and `griffe dump`", by_hand, 0.75, 5)
        text = after_edit(root, hook, "README.md")
        yield compare(f"{package}: the hook, no source touched", text, "python -c pass", NOTHING, 8, 11)
