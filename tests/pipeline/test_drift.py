"""Teammates whose machines differ do not move the version back and forth."""

import shutil
import sys

import pytest

from generator import __version__
from tests.support.projects import ROOT, spec
from tests.support.sources import SERVER

SOURCES = {
    "script": {
        "plugin-gen.toml": '[scripts.u]\ncommand = ["python", "u.py"]',
        "u.py": "import dep; print('usage:', dep.WORD)",
    },
    "parser": {
        "plugin-gen.toml": '[cli.app]\nparser = "u:p"',
        "u.py": "import argparse, dep\np = argparse.ArgumentParser()\np.add_argument('--' + dep.WORD)\n",
    },
    "server": {
        "plugin-gen.toml": '[mcp.k]\ncommand = ["python", "u.py"]',
        "u.py": "import dep\n"
        + SERVER.replace('json.load(open("tools.json"))', "[{'name': dep.WORD, 'inputSchema': {'type': 'object'}}]"),
    },
    "API": {"plugin-gen.toml": "[api.dep]"},
}


def install(project, word):
    (site,) = project.root.glob(".venv/lib/*/site-packages")
    (site / "dep.py").write_text(f"WORD = {word!r}\ndef {word}(): ...\n")


def commit(project, tree):
    project.write(tree).git("add", "-A")
    return project.call("git", "commit", "-m", "change").stderr


@pytest.mark.parametrize("tree", SOURCES.values(), ids=SOURCES)
def test_a_result_that_only_the_environment_changed_is_not_published(hooked, tree):
    hooked.call(sys.executable, "-m", "venv", "--without-pip", ".venv")
    install(hooked, "first")
    commit(
        hooked,
        tree | {"plugin-gen.toml": hooked.read("plugin-gen.toml") + tree["plugin-gen.toml"], ".gitignore": ".venv"},
    )
    version = hooked.version
    install(hooked, "zwei")
    assert "the environment differs" in commit(hooked, {"README.md": "x"})
    commit(hooked, {"plugin/a.md": "a"})
    assert hooked.version == version[:-1] + str(int(version[-1]) + 1)
    assert "zwei" not in hooked.git("log", "-p", "plugin")
    hooked.run("gen")
    hooked.commit()
    assert "zwei" in hooked.git("show", "plugin")


def test_a_change_to_one_source_is_published_while_another_is_held(hooked):
    hooked.call(sys.executable, "-m", "venv", "--without-pip", ".venv")
    install(hooked, "first")
    tree = SOURCES["parser"]
    commit(
        hooked,
        tree | {"plugin-gen.toml": hooked.read("plugin-gen.toml") + tree["plugin-gen.toml"], ".gitignore": ".venv"},
    )
    install(hooked, "zwei")
    commit(hooked, {"spec.json": spec("list", "add")})
    assert "acme add" in hooked.reference("cli.md")
    assert "--first" in hooked.reference("cli.md")


def test_a_commit_that_a_rebase_made_stale_is_healed_by_the_next(hooked):
    code = "import argparse\np = argparse.ArgumentParser()\np.add_argument('--one')\n"
    commit(hooked, {"u.py": code})
    hooked.git("switch", "-c", "side")
    commit(hooked, {"u.py": code.replace("one", "two")})
    hooked.git("switch", "main")
    commit(hooked, {"plugin-gen.toml": '[cli.app]\nparser = "u:p"'})
    hooked.git("rebase", "side")
    commit(hooked, {"README.md": "x"})
    hooked.run("check")


@pytest.mark.parametrize(
    ("printed", "cause"),
    [("$(grep '\"version' plugin/plugin.json)", "plugin's version"), ("$(git rev-parse HEAD)", "commit")],
)
def test_a_help_that_can_never_settle_is_named_and_does_not_move_each_commit(hooked, printed, cause):
    tree = {"plugin-gen.toml": '[scripts.u]\ncommand = ["bin/u"]', "bin/u": f"#!/bin/sh\necho usage: {printed}\n"}
    stderr = commit(hooked, tree)
    assert "never settle" in stderr and cause in stderr
    version = hooked.version
    commit(hooked, {"README.md": "x"})
    assert hooked.version == version


@pytest.mark.parametrize("number", ["99.0.0", __version__])
def test_another_plugin_gens_files_are_left_alone(hooked, tmp_path, number):
    other = tmp_path / "other"
    for folder in ("generator", "spec", "templates"):
        shutil.copytree(ROOT / folder, other / folder)
    (other / "generator/__init__.py").write_text(f"__version__ = {number!r}\n")
    with open(other / "generator/runtime/serve.py", "a") as file:
        file.write("# A later change.\n")
    hooked.run("gen", env={"PYTHONPATH": str(other)})
    hooked.git("commit", "--no-verify", "-am", "upgrade")
    before = hooked.tree()
    assert "the environment differs" in commit(hooked, {"README.md": "x"})
    assert hooked.tree() == before | {"README.md": b"x"}
    if number != __version__:
        assert "upgrade plugin-gen" in hooked.run("gen", code=2).stderr
        hooked.write({"spec.json": spec("add")}).call("git", "commit", "-am", "add", code=1)
