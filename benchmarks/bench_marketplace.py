"""A marketplace of many plugins, and a commit in a large repository."""

import itertools
import json
import shutil
from collections.abc import Iterator
from pathlib import Path

from benchmarks.bench_commit import committed, git, project
from benchmarks.measure import BIN, Command, Row, compare
from tests.support import corpus

PEER = "agent-marketplace-versioner"


def marketplace(root: Path, count: int) -> Path:
    """Each plugin has ten files."""
    names = [f"plugin-{number}" for number in range(count)]
    entries = [{"name": name, "source": f"./plugins/{name}", "version": "1.0.0"} for name in names]
    files = {
        ".claude-plugin/marketplace.json": json.dumps(
            {"name": "m", "owner": {"name": "m"}, "plugins": entries}, indent=2
        )
    }
    for name in names:
        manifest = {"name": name, "version": "1.0.0", "description": "A sample."}
        files[f"plugins/{name}/.claude-plugin/plugin.json"] = json.dumps(manifest, indent=2)
        for part in ("a", "b", "c"):
            text = f"---\nname: {part}\ndescription: Use for {name}.\n---\n" + f"A line about {name}.\n" * 100
            for path in (f"skills/{part}/SKILL.md", f"skills/{part}/notes.md", f"commands/{part}.md"):
                files[f"plugins/{name}/{path}"] = text
    for path, text in (files | {"plugin-gen.toml": "marketplace = true\n"}).items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)
    return committed(root)


def after_edit(
    root: Path, argv: list[str | Path], path: str, unstaged: str | None = None, change: tuple[str, str] | None = None
) -> Command:
    """A command that runs with a new edit staged, as a hook does.

    The edit adds a last line, unless `change` gives a text of the file and what to put after it, with {} for a number.
    """
    count = itertools.count()

    def before() -> None:
        git(root, "add", "-A")
        git(root, "commit", "--no-verify", "--allow-empty", "-m", "previous")
        for file in (root / name for name in (path, unstaged) if name):
            text = file.read_text()
            place, addition = change or (text, "\n# {}\n")
            assert place in text
            file.write_text(text.replace(place, place + addition.format(next(count)), 1))
        git(root, "add", path)

    return Command(argv, root, before=before)


def rows(work: Path) -> Iterator[Row]:
    ours, large = marketplace(work / "ours", 100), marketplace(work / "large", 1000)
    theirs = shutil.copytree(ours, work / "theirs")
    edited, gen = "plugins/plugin-7/skills/a/SKILL.md", [BIN / "plugin-gen", "hook", "pre-commit", "."]
    sync = after_edit(theirs, [corpus.venv(f"{PEER}==1.2.0").with_name(PEER), "sync"], edited)
    hook, check = after_edit(ours, gen, edited), Command([BIN / "plugin-check"], ours)
    yield compare("100 plugins: the hook after one edit", hook, f"{PEER} sync", sync, 0.25, 5)
    yield compare("100 plugins: check, nothing changed", check, f"{PEER} sync", sync, 0.1, 5)
    for case, small, big in [
        ("the hook", hook, after_edit(large, gen, edited)),
        ("check", check, check._replace(cwd=large)),
    ]:
        row = compare(f"1,000 plugins: {case}", big, "100 plugins", small, 12, 3)
        yield row._replace(note=f"{row.ours.megabytes:.0f} MB")
    yield large_repository(work / "files", gen)


def large_repository(root: Path, gen: list[str | Path]) -> Row:
    project(root, '[cli.app]\nparser = "app:parser"\n')
    (root / "app.py").write_text("import argparse\nparser = argparse.ArgumentParser()\n")
    for folder, number in itertools.product(range(500), range(100)):
        (root / f"data/{folder}").mkdir(parents=True, exist_ok=True)
        (root / f"data/{folder}/{number}.txt").write_text(f"{number}\n" * 200)
    (root / "notes.md").touch()
    committed(root)
    clean, dirty = after_edit(root, gen, "app.py"), after_edit(root, gen, "app.py", unstaged="notes.md")
    return compare("50,000 files: a code edit beside an unstaged edit", dirty, "the same with none", clean, 1.5, 5)
