"""The manual and this repository's own plugins are true."""

import json
import re
import shutil
import sys
import tomllib

import pytest
import yaml

import generator
from generator.core import schema
from tests.support.projects import EXAMPLE, ROOT, Project

PAGES = [ROOT / "README.md", EXAMPLE / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(language):
    found = [(p, text) for p in PAGES for text in re.findall(rf"(?ms)^```{language}\n(.*?)^```$", p.read_text())]
    return pytest.mark.parametrize("block", [text for _, text in found], ids=[page.name for page, _ in found])


@pytest.fixture
def example(tmp_path):
    """A committed copy of the example at 0.1.0, where the manual's sessions start."""
    project = Project(shutil.copytree(EXAMPLE, tmp_path / "notes"))
    project.write({"plugin/plugin.json": project.json("plugin/plugin.json") | {"version": "0.1.0", "metadata": {}}})
    project.run("gen")
    project.git("init")
    project.commit()
    return project


@pytest.mark.parametrize("folder", [ROOT, EXAMPLE], ids=["ours", "example"])
def test_the_committed_plugin_is_fresh(folder):
    generator.assert_fresh(folder)


def test_the_generated_tables_are_fresh():
    Project(ROOT).call(sys.executable, "-m", "cogapp", "--check", "--diff", "-I", ".", *ROOT.glob("docs/*.md"))


@blocks("console")
def test_a_session_prints_what_it_shows(example, block):
    for command, shown in re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", block):
        printed = example.call("sh", "-c", command, code=None).stdout
        assert re.fullmatch(re.escape(shown).replace("…", ".*"), printed, re.DOTALL), printed


@blocks("python")
def test_python_examples_run(example, block):
    (spec,) = re.findall(r"(?ms)^```json\n(.*?)^```$", (ROOT / "docs/cli.md").read_text())
    example.write({"test_it.py": block, "spec/cli/acme.json": spec})
    example.call(sys.executable, *(["-m", "pytest"] if "def test_" in block else []), "test_it.py")


@blocks("toml")
def test_config_examples_are_valid(block):
    document = tomllib.loads(block)
    schema.validate(document.get("tool", {}).get("plugin-gen", document), "config", "the example")


@blocks("(?:json|yaml)")
def test_data_examples_parse(block):
    assert json.loads(block) if block.startswith("{") else yaml.safe_load(block)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            assert re.search(rf"(?im)^#+ {anchor.replace('-', '.')}$", target.read_text()), anchor


def test_every_verbs_help_has_an_example(project):
    for command in json.loads((ROOT / "spec/cli/plugin-gen.json").read_bytes())["commands"]:
        assert command["examples"][0] in project.run(*command["path"], "--help").stdout


def test_the_schemas_can_be_printed_for_an_editor(project):
    assert "targets" in json.loads(project.run("schema", "config").stdout)["properties"]
