"""The manual and this repository's own plugins are true."""

import json
import re
import shutil
import sys
import tomllib
from typing import NamedTuple

import pytest
import yaml

import generator
from generator.core import schema
from tests.support.marketplaces import CLAUDE, listing, plugin
from tests.support.projects import EXAMPLE, ROOT, Project

PAGES = [ROOT / "README.md", EXAMPLE / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(language):
    found = [(p, text) for p in PAGES for text in re.findall(rf"(?ms)^```{language}\n(.*?)^```$", p.read_text())]
    return pytest.mark.parametrize("block", [text for _, text in found], ids=[page.name for page, _ in found])


class Step(NamedTuple):
    """A block that a reader acts on: commands with their output, or a file's text."""

    marks: dict
    text: str


def sessions():
    """Each page's steps, in runs that share a project.

    Words after a fence's language say what to do with its block. `start=NAME` begins a new run in that fixture, and a
    page's first run is in `notes` unless it says otherwise. `file=PATH` and `append=PATH` write the block to a file.
    """
    runs = []
    for page in PAGES:
        steps = None
        for language, words, text in re.findall(r"(?ms)^```(\w+)([^\n]*)\n(.*?)^```$", page.read_text()):
            marks = dict(word.split("=") for word in words.split())
            if language != "console" and not marks:
                continue
            if steps is None or "start" in marks:
                steps, start = [], marks.get("start", "notes")
                runs.append(pytest.param(start, steps, id=f"{page.name}-{start}"))
            steps.append(Step(marks, text))
    return runs


@pytest.fixture
def notes(tmp_path, tmp_path_factory):
    """A committed copy of the example at 0.1.0. It is generated once, and copied for each test."""
    original = tmp_path_factory.getbasetemp() / "manual" / "notes"
    if not original.exists():
        commit_example(original)
    return Project(shutil.copytree(original, tmp_path / "notes"))


def commit_example(folder):
    project = Project(shutil.copytree(EXAMPLE, folder))
    for manifest in project.root.glob("plugin/.*plugin/*.json"):
        manifest.unlink()
    project.write({"plugin/plugin.json": project.json("plugin/plugin.json") | {"version": "0.1.0", "metadata": {}}})
    project.run("gen")
    project.git("init")
    project.commit()


@pytest.fixture
def empty(tmp_path):
    """The tutorial's folder, with only the script that `pip install -e .` would put there."""
    script = f"#!/bin/sh\nexec '{sys.executable}' -c 'import todo; todo.main()' \"$@\"\n"
    return Project(tmp_path / "todo").write({".venv/bin/todo": script})


@pytest.fixture
def todo(empty):
    """The three files that the tutorial starts from, committed."""
    files = re.findall(r"(?ms)^```[^\n]* file=(\S+)\n(.*?)^```$", (ROOT / "docs/tutorial.md").read_text())
    empty.write(dict(files[:3])).git("init")
    empty.commit()
    return empty


@pytest.fixture
def marketplace(tmp_path):
    """Two plugins that have not met plugin-gen."""
    project = Project(tmp_path / "shop")
    project.write({CLAUDE: listing("review", "deploy")} | plugin("review") | plugin("deploy")).git("init")
    project.commit()
    return project


@pytest.mark.parametrize("folder", [ROOT, EXAMPLE], ids=["ours", "example"])
def test_the_committed_plugin_is_fresh(folder):
    generator.assert_fresh(folder)


def test_the_generated_tables_are_fresh():
    Project(ROOT).call(sys.executable, "-m", "cogapp", "--check", "--diff", "-I", ".", *ROOT.glob("docs/*.md"))


@pytest.mark.parametrize(("start", "steps"), sessions())
def test_a_session_prints_what_it_shows(request, start, steps):
    project = request.getfixturevalue(start)
    for marks, text in steps:
        if "file" in marks:
            project.write({marks["file"]: text})
        elif "append" in marks:
            project.write({marks["append"]: project.read(marks["append"]) + text})
        else:
            for command, shown in re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", text):
                code = 1 if command.endswith("# exits 1") else 0
                printed = project.call("sh", "-c", f"exec 2>&1; {command}", code=code).stdout
                pattern = re.escape(shown).replace("…", ".*")
                assert re.fullmatch(pattern, printed, re.DOTALL), f"$ {command}\n{printed}"


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"(?m)^\| \[.*\]\(docs/(.*)\)", (ROOT / "README.md").read_text()))
    assert listed == {page.name for page in ROOT.glob("docs/*.md")}


def test_the_contracts_page_names_every_key():
    contract = json.loads((EXAMPLE / "plugin/contract.json").read_bytes())
    keys = {*contract, *(key for kind in ("mcp", "api") for entry in contract[kind].values() for key in entry)}
    assert keys <= set(re.findall(r"(?m)^\| `(.*?)` ", (ROOT / "docs/contract.md").read_text()))


@blocks("python")
def test_python_examples_run(notes, block):
    (spec,) = re.findall(r"(?ms)^```json\n(.*?)^```$", (ROOT / "docs/cli.md").read_text())
    notes.write({"test_it.py": block, "spec/cli/acme.json": spec})
    notes.call(sys.executable, *(["-m", "pytest"] if "def test_" in block else []), "test_it.py")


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
