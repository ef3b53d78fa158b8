"""`plugin-gen init`."""

import tomllib

import pytest
import yaml

from tests.support.projects import MANIFEST, Project
from tests.support.sources import SERVER, tools

PYPROJECT = """\
[project]  # keep me
name   = "Acme_Tools"
description = 'Tools: "sharp" ones'
authors = [{name = "Acme Inc."}]
scripts = {acme = "acme.cli:main", acme-again = "acme.cli:main", broken = "acme.gone:main"}"""
CODE = {
    "src/acme/__init__.py": "def cut(): ...\n",
    "src/acme/cli.py": "import argparse\ndef main():\n    argparse.ArgumentParser().parse_args()\n",
    "tests/__init__.py": "",
}


@pytest.fixture
def empty(tmp_path):
    return Project(tmp_path / "Café app").write({"README.md": ""})


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_python_project_gets_a_working_plugin_and_keeps_its_layout(empty, newline):
    original = PYPROJECT.replace("\n", newline)
    said = empty.write({"pyproject.toml": original, **CODE}).run("init").stderr
    text = empty.read("pyproject.toml")
    assert text.startswith(original)
    assert text.count("\n") == text.count(newline)
    table = tomllib.loads(text)["tool"]["plugin-gen"]
    assert (table["cli"], table["api"]) == ({"acme": {"parser": "acme.cli:main"}}, {"acme": {}})
    assert "cli.broken" in said
    assert "# [tool.plugin-gen.cli.broken]" in text
    empty.run("gen")
    assert empty.json("plugin/plugin.json")["author"] == {"name": "Acme Inc."}
    assert empty.json(".claude-plugin/marketplace.json")["plugins"] == [{"name": "acme-tools", "source": "./plugin"}]
    _, front, body = empty.read("plugin/skills/acme-tools/SKILL.md").split("---\n")
    assert 'Tools: "sharp" ones' in yaml.safe_load(front)["description"]
    for reference in empty.root.glob("plugin/skills/acme-tools/references/*"):
        assert f"(references/{reference.name})" in body


def test_a_second_init_changes_nothing(empty):
    empty.run("init", "--requirement", "blocking-gate")
    empty.run("gen")
    before = empty.edit("plugin/handlers/clean-diff.sh", "Put your own", "Mine").tree()
    empty.run("init", "--requirement", "blocking-gate")
    assert empty.tree() == before


@pytest.mark.parametrize(
    "tree",
    [
        {"setup.cfg": "[options.entry_points]\nconsole_scripts =\n    acme = acme.cli:main\n"},
        {"setup.py": "setup(entry_points={'console_scripts': ['acme=acme.cli:main']})"},
        {"pyproject.toml": '[tool.poetry.scripts]\nacme = "acme.cli:main"\n'},
    ],
)
def test_console_scripts_are_found_however_they_are_declared(empty, tree):
    empty.write(tree | CODE).run("init")
    empty.run("gen")
    assert list(empty.contract["cli"]) == ["acme"]


def test_a_repo_that_is_a_plugin_keeps_its_manifest_and_has_its_servers_read(empty):
    server = {"command": "python3", "args": ["${CLAUDE_PLUGIN_ROOT}/s.py"]}
    servers = {"k": server, "theirs": {"command": "npx", "args": ["--version"]}}
    tree = {".claude-plugin/plugin.json": MANIFEST, ".mcp.json": {"mcpServers": servers}, "s.py": SERVER}
    before = empty.write(tree | tools("find")).tree()
    assert "mcp.theirs is in the config as a comment: it is not this project's" in empty.run("init").stderr
    assert before.items() <= empty.tree().items()
    empty.run("gen")
    assert [tool["name"] for tool in empty.json("contract.json")["mcp"]["k"]["tools"]] == ["find"]
    assert "/contract.json linguist-generated" in empty.read(".gitattributes")


def test_requirements_stay_out_of_claudes_own_manifest(empty):
    empty.write({".claude-plugin/plugin.json": MANIFEST}).run("init", "--requirement", "blocking-gate")
    empty.run("gen")
    assert empty.json(".claude-plugin/plugin.json") == MANIFEST
    assert "Stop" in empty.json("hooks/hooks.json")["hooks"]
    assert "add codex to its `targets`" in empty.run("init", "--target", "codex").stderr


def test_a_node_project_has_its_programs_read_and_its_formatter_told(empty):
    package = {"name": "@acme/web", "bin": "bin/web", "author": "Acme <a@example.com>", "prettier": {}}
    empty.write({"package.json": package, "bin/web": "#!/bin/sh\necho usage: web\n"}).run("init")
    empty.run("gen")
    assert "usage: web" in empty.read("plugin/skills/web/references/scripts.md")
    assert "/plugin/contract.json\n" in empty.read(".prettierignore")


def test_every_kind_of_requirement_is_scaffolded_for_every_target(empty):
    kinds = ["blocking-gate", "lifecycle-signal", "observation-signal", "executable-path", "skill"]
    targets = ["claude-code", "codex", "copilot", "gemini", "opencode"]
    empty.git("init")
    empty.run("init", *(f"--requirement={kind}" for kind in kinds), *(f"--target={target}" for target in targets))
    empty.run("gen")
    assert [requirement["kind"] for requirement in empty.contract["requirements"]] == kinds


def test_a_bad_name_writes_nothing(empty):
    assert "not a usable name" in empty.run("init", "--name", "../x", code=2).stderr
    assert list(empty.tree()) == ["README.md"]


def test_preflight_stops_where_gen_could_not_wire_a_gate(empty):
    empty.write({".claude-plugin/plugin.json": MANIFEST, "hooks/hooks.json": {"hooks": {}}})
    empty.run("init", "--requirement", "blocking-gate")
    said = empty.run("preflight", "--target", "claude-code", "--assume-version", "1.0.0", code=2).stderr
    assert said == empty.run("gen", code=2).stderr
