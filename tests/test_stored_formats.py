"""What the first release wrote must open in every later one. Each fixture holds a project's files by their paths."""

import json

import pytest

from tests.support.projects import ROOT, Project


def restored(tmp_path, name):
    project = Project(tmp_path / name).write(json.loads((ROOT / f"tests/fixtures/v1/{name}.json").read_bytes()))
    project.git("init")
    project.commit()
    return project


def test_a_plugin_of_skills_alone_is_still_fresh_and_its_first_edit_is_a_patch(tmp_path):
    project = restored(tmp_path, "skills-only")
    project.run("check")
    project.write({"plugin/notes.md": "x"}).run("gen")
    assert project.json("plugin/.claude-plugin/plugin.json")["version"] == "1.2.4"


def test_an_upgrade_costs_one_bump_that_is_not_major_and_breaks_nothing(tmp_path):
    project = restored(tmp_path, "program")
    assert "breaking" not in {
        change["impact"] for change in json.loads(project.run("diff", "--json").stdout)["changes"]
    }
    project.run("gen")
    assert project.version in ("1.2.4", "1.3.0")
    project.commit()
    project.run("check", "--no-cache")


def test_the_old_digest_and_contract_are_still_read_away_from_their_project(tmp_path):
    project = restored(tmp_path, "program").write({"plugin-gen.toml": None})
    project.run("install", "plugin", "--target=claude-code", "--assume-version=2.1.358", "--dry-run")
    project.run("serve", "--contract", "plugin/contract.json")


@pytest.mark.parametrize("rewritten", [False, True])
def test_the_old_hook_file_works_and_install_hook_keeps_the_users_lines_in_it(tmp_path, rewritten):
    project = restored(tmp_path, "program")
    project.write({".githooks/pre-commit": project.read(".githooks/pre-commit") + "echo mine >&2\n"})
    project.git("config", "core.hooksPath", ".githooks")
    if rewritten:
        project.run("install-hook")
    project.edit("spec.json", '"all"', '"every"').git("add", "-A")
    assert project.call("git", "commit", "-m", "rename").stderr.count("mine") == 1
    assert project.version == "2.0.0"
    project.run("check")
