"""Django's API, from nothing and after an edit; and a package ten times its size."""

import functools
import itertools
import re
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import BIN, Command, Row, compare
from tests.support import corpus
from tests.support.projects import MANIFEST, SKILL, Project

DJANGO = "django==5.2.20"
COPIES = 10


def rows(work: Path) -> Iterator[Row]:
    (django,) = corpus.venv(DJANGO).parent.parent.glob("lib/*/site-packages/django")
    usual, large = _project(work / "django", "django"), _project(work / "large", "large")
    shutil.copytree(django, usual / "django")
    for number in range(COPIES):
        _renamed(django, large / "large" / f"copy{number}", f"large.copy{number}")
    env = {"PLUGIN_GEN_CACHE_DIR": str(work / "cache")}
    dump = Command([BIN / "griffe", "dump", "django"], usual)
    cold = Command([BIN / "plugin-gen", "gen", "--no-cache"], usual, env)
    row = compare("Django's API with `--no-cache`", cold, "`griffe dump django`", dump, 0.5, 5)
    yield row._replace(note=f"{row.ours.megabytes:.0f} MB")

    edited = usual / "django/utils/text.py"
    original, numbers = edited.read_text(encoding="utf-8"), itertools.count()

    def edit(old: str, new: str) -> None:
        assert old in original
        edited.write_text(original.replace(old, new.format(next(numbers))), encoding="utf-8")
        time.sleep(0.05)  # or the run would not keep its result, which is part of the cost

    for what, old, new, goal in (
        ("signature", "def slugify(value, ", "def slugify(value, limit={}, ", 0.1),
        ("function's body", "    value = str(value)\n", "    value = str(value) * {}\n", None),
    ):
        warm = Command([BIN / "plugin-gen", "gen"], usual, env, before=functools.partial(edit, old, new))
        yield compare(f"gen after one {what} changed in Django", warm, "`griffe dump django`", dump, goal, 5)

    modules = sum(1 for _ in large.rglob("*.py"))
    row = compare(f"{modules:,} modules with `--no-cache`", cold._replace(cwd=large), "Django's API", cold, 12, 2)
    yield row._replace(note=f"{row.ours.megabytes / row.theirs.megabytes:.1f}× the memory")


def _project(root: Path, package: str) -> Path:
    tree = {"plugin/plugin.json": MANIFEST, "plugin/skills/acme/SKILL.md": SKILL}
    Project(root).write(tree | {"plugin-gen.toml": f"[api.{package}]"})
    return root


def _renamed(django: Path, folder: Path, name: str) -> None:
    """A copy whose imports lead into itself."""
    for path in django.rglob("*.py"):
        copy = folder / path.relative_to(django)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(re.sub(rb"\bfrom django\b", f"from {name}".encode(), path.read_bytes()))
