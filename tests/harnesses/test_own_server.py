import json

import pytest

from generator.harnesses.own_server import PORTABLE
from tests.support.projects import MANIFEST, spec

CONFIG = 'targets = ["claude-code", "codex", "copilot", "gemini", "opencode"]\n{}\n[cli.acme]\nspec = "acme.json"\n'
REGISTRATIONS = {
    "claude-code": ".claude-plugin/plugin.json",
    "codex": ".codex-plugin/plugin.json",
    "copilot": ".plugin/plugin.json",
    "gemini": ".gemini-plugin/gemini-extension.json",
    "opencode": "hooks/opencode.js",
}


def with_verbs(project, count, setting=""):
    verbs = spec(*(f"verb{number}" for number in range(count)))
    return project.write({"plugin-gen.toml": CONFIG.format(setting), "acme.json": verbs})


def catalogued(project):
    return {target for target, path in REGISTRATIONS.items() if '"catalogue"' in project.read(f"plugin/{path}")}


@pytest.mark.parametrize(
    ("count", "setting", "expected"),
    [
        (3, "", set()),
        (100, "", {"copilot", "gemini", "opencode"}),
        (500, "", set(REGISTRATIONS)),
        (3, 'tools = "catalogue"', set(REGISTRATIONS)),
        (500, 'tools = "verbs"', set()),
    ],
)
def test_each_target_gets_the_tools_that_it_can_afford(project, count, setting, expected):
    with_verbs(project, count, setting).run("gen")
    assert catalogued(project) == expected
    assert len(project.contract["mcp"]["acme"]["tools"]) == count


def test_none_leaves_out_the_server_and_its_runtime(project):
    with_verbs(project, 3).run("gen")
    with_verbs(project, 3, 'tools = "none"').run("gen")
    assert [path for path, data in project.tree().items() if b"serve.py" in data or b"acme_verb" in data] == []
    assert not (project.root / "plugin/runtime").exists()


def test_none_refuses_an_entry_that_would_start_the_missing_server(project):
    with_verbs(project, 3, 'tools = "none"').write({"plugin/.mcp.json": {"mcpServers": {"acme": PORTABLE}}})
    assert "remove the entry" in project.run("gen", code=2).stderr


def test_only_listed_names_have_to_fit(project):
    with_verbs(project, 0).write({"acme.json": spec("v" * 70)})
    assert "drops or cuts" in project.run("gen", code=2).stderr
    project.write({"plugin-gen.toml": CONFIG.format('tools = "catalogue"')}).run("gen")


def test_an_entry_that_the_author_pasted_decides_and_is_told_how_to_switch(project):
    with_verbs(project, 100).write({"plugin/.mcp.json": {"mcpServers": {"acme": PORTABLE}}})
    assert 'add "--tools", "catalogue"' in project.run("gen").stderr
    assert catalogued(project) == {"gemini", "opencode"}
    project.edit("plugin/.mcp.json", 'serve.py"', 'serve.py", "--tools", "catalogue"')
    assert "--tools" not in project.run("gen").stderr


def test_a_file_that_two_targets_read_suits_the_one_that_can_take_least(project):
    with_verbs(project, 100).write({"plugin/plugin.json": None, "plugin/.claude-plugin/plugin.json": MANIFEST})
    project.run("gen")
    assert "catalogue" in json.dumps(project.json("plugin/.mcp.json"))
