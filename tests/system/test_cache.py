"""A cache must never change an answer."""

import json
import os
import random
import shutil
import sys
from pathlib import Path

import pytest

from generator.system import cache, disk
from tests.support.projects import ROOT, Project, spec
from tests.support.sources import SERVER, api, parser, tools

SCRIPT = '[scripts.u]\ncommand = ["bin/u"]\ninputs = ["data"]\n'
USAGE = '#!/bin/sh\necho "usage: $(cat data/*)"\n'


def read_again(project, code=0):
    timings = project.run("check", "--timings", code=code).stderr.splitlines()
    return [line.split()[3] for line in timings if " read " in line]


def overwrite(path, text):
    """The same size and the same mtime."""
    before = path.stat()
    assert len(text) == before.st_size
    path.write_text(text)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.fixture
def warm(project):
    project.call(sys.executable, "-m", "venv", "--without-pip", ".venv")
    project.write({"plugin-gen.toml": SCRIPT, "bin/u": USAGE, "data/a": "one", "data/empty": ""}).run("gen")
    assert read_again(project) == []
    return project


@pytest.mark.parametrize(
    "edit",
    [
        lambda root: overwrite(root / "data/a", "two"),
        lambda root: (root / "data/b").write_text("new"),
        lambda root: (root / "data/a").unlink(),
        lambda root: overwrite(root / "bin/u", USAGE.replace("usage", "Usage")),
    ],
)
def test_a_changed_input_or_program_is_seen(warm, edit):
    edit(warm.root)
    assert read_again(warm, code=1) == ["scripts.u"]


def test_an_upgraded_dependency_or_a_changed_setting_runs_the_source_again(warm):
    (next(warm.root.glob(".venv/lib/*/site-packages")) / "dependency-2.0.dist-info").mkdir()
    assert read_again(warm) == ["scripts.u"]
    assert read_again(warm.write({"plugin-gen.toml": SCRIPT + "env = { A = 'b' }"})) == ["scripts.u"]
    assert read_again(warm.write({"README.md": "x"})) == []


@pytest.mark.parametrize("inputs", ["", 'inputs = ["misspelt/**"]'])
def test_without_known_inputs_a_command_runs_every_time(warm, inputs):
    warm.write({"plugin-gen.toml": SCRIPT.replace('inputs = ["data"]', inputs)}).run("gen")
    assert read_again(warm) == ["scripts.u"]


def test_what_a_source_writes_is_gone_before_the_next_run(warm):
    meddling = USAGE + "printf two > data/a; echo more > data/b; mkdir data/c\n"
    warm.write({"bin/u": meddling}).run("gen")
    warm.write({"bin/u": meddling + "true\n"}).run("check")
    assert warm.read("data/a") == "one"


@pytest.mark.parametrize("damage", [lambda data: data[:-9], lambda data: data.replace(b"one", b"two"), lambda _: b""])
def test_a_corrupt_entry_is_a_miss(warm, damage):
    for entry in Path.home().glob(".cache/plugin-gen/*.entry"):
        entry.write_bytes(damage(entry.read_bytes()))
    warm.run("check")


def test_a_cache_that_cannot_be_written_is_a_miss_and_no_cache_makes_none(warm):
    warm.run("check", env={"PLUGIN_GEN_CACHE_DIR": str(warm.root / "data/a/cache")})
    shutil.rmtree(Path.home() / ".cache")
    warm.run("check", "--no-cache")
    assert not (Path.home() / ".cache").exists()


def test_the_cache_is_bounded_and_holds_json(monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 5000)
    monkeypatch.setattr(cache, "_PRUNE_SECONDS", -1)
    for number in range(20):
        cache.Cache().store(number, "x" * 1000)
    entries = list(Path.home().glob(".cache/plugin-gen/*.entry"))
    assert len(entries) == 4
    assert json.loads(entries[0].read_bytes().splitlines()[1]) == "x" * 1000


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("src", "src/[id].ts src/a.py src/deep/b.py"),
        ("./src/", "src/[id].ts src/a.py src/deep/b.py"),
        ("src/*.py", "src/a.py"),
        ("*/*.py", "node_modules/d.py src/a.py"),
        ("src/**/[ab].py", "src/a.py src/deep/b.py"),
        ("src/[id].ts", "src/[id].ts"),
        ("*/deep", "src/deep/b.py"),
        ("lib", "lib/node_modules/e.py"),
        ("node_modules/*", "node_modules/d.py"),
    ],
)
def test_what_a_pattern_matches(tmp_path, pattern, expected):
    names = ["c.py", "src/a.py", "src/[id].ts", "src/deep/b.py", "src/__pycache__/a.py", "node_modules/d.py"]
    names.append("lib/node_modules/e.py")
    Project(tmp_path).write(dict.fromkeys(names, ""))
    assert disk.expand(tmp_path, pattern) == expected.split()


@pytest.mark.parametrize("seed", range(2))
def test_after_random_edits_and_branch_switches_the_bytes_are_those_of_no_cache(project, tmp_path, seed):
    dice = random.Random(seed)
    config = 'templates = "t"\n[cli.acme]\nspec = "spec.json"\n[cli.app]\nparser = "app:p"\n[api.acme]\n' + SCRIPT
    config += '[mcp.k]\ncommand = ["python", "s.py"]\ninputs = ["tools.json"]\n' * (seed == 0)
    edits = [
        lambda word: {"spec.json": spec(word)},
        lambda word: {"flags.txt": word},
        lambda word: api(f"from ._impl import *\n{word} = 1\n"),
        lambda word: {"src/acme/_impl.py": f"def {word}_(): ...\n"},
        lambda word: {f"src/acme/{word}_module.py": "x: int\n"},
        lambda word: {f"data/{dice.randrange(2)}": word},
        lambda word: tools(word),
        lambda word: {"t/scripts.md.j2": f"{word} {{{{ scripts }}}}"},
        lambda word: {"plugin/note.md": word},
    ]
    project.write({"plugin-gen.toml": config, "bin/u": USAGE, "s.py": SERVER})
    project.write(parser("'--' + open('flags.txt').read()"))
    for edit in edits:
        project.write(edit("aa"))
    project.git("init")
    for step, edit in enumerate([lambda _: {}, *dice.sample(edits, len(edits))]):
        project.write(edit(dice.choice(["bb", "cc"])))
        if step % 4 == 3:
            project.git("switch", "-f", "-c", f"b{step}", "HEAD~")
        for path in project.tree():
            os.utime(project.root / path, (1e9, 1e9))
        twin = Project(shutil.copytree(project.root, tmp_path / str(step)))
        project.run("gen")
        twin.run("gen", "--no-cache")
        assert project.tree() == twin.tree()
        project.write({"step": str(step)}).commit()


def test_a_dependency_that_is_installed_again_at_the_same_version_runs_the_source_again(warm):
    record = next(warm.root.glob(".venv/lib/*/site-packages")) / "dependency-2.0.dist-info"
    record.mkdir()
    read_again(warm)
    record.rmdir()
    record.mkdir()
    assert read_again(warm) == ["scripts.u"]


@pytest.mark.parametrize(
    ("look", "edit"),
    [
        ("os.readlink('link')", lambda root: ((root / "link").unlink(), (root / "link").symlink_to("b"))),
        ("os.access('a', os.X_OK)", lambda root: (root / "a").chmod(0o755)),
        ("os.path.getsize('a')", lambda root: (root / "a").write_text("longer")),
        ("os.path.isdir('b')", lambda root: Project(root).write({"b": None, "b/c": ""})),
    ],
)
def test_a_parser_that_looks_without_opening_is_read_again(project, look, edit):
    code = f"import argparse, os\np = argparse.ArgumentParser()\np.add_argument('--x' + str({look}))\n"
    project.write({"plugin-gen.toml": '[cli.acme]\nparser = "app:p"', "app.py": code, "a": "", "b": ""})
    (project.root / "link").symlink_to("a")
    project.run("gen")
    assert read_again(project) == []
    edit(project.root)
    project.run("check", code=1)


def test_an_edit_of_plugin_gens_own_files_is_a_miss(acme, tmp_path):
    for folder in ("generator", "spec", "templates"):
        shutil.copytree(ROOT / folder, tmp_path / "copy" / folder)
    env = {"PYTHONPATH": str(tmp_path / "copy")}
    acme.run("check", env=env)
    with open(tmp_path / "copy/templates/cli.md.j2", "a") as template:
        template.write("A new line.\n")
    acme.run("check", env=env, code=1)
