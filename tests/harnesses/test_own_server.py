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


def test_the_catalogue_never_bypasses_a_hook_on_one_verb(project):
    group = {"matcher": "mcp__plugin_acme_acme__acme_verb7$", "hooks": [{"type": "command", "command": "false"}]}
    with_verbs(project, 500).write({"plugin/hooks/hooks.json": {"hooks": {"PreToolUse": [group]}}})
    assert "would bypass the hook" in project.run("gen").stderr
    assert "claude-code" not in catalogued(project)
    assert "would bypass the hook" in with_verbs(project, 500, 'tools = "catalogue"').run("gen", code=2).stderr
    project.edit("plugin/hooks/hooks.json", "acme_verb7$", "(acme_verb7|run_verb|run_read_only)$").run("gen")
    assert "claude-code" in catalogued(project)


def test_an_options_variable_is_named_for_the_targets_that_would_withhold_it(project):
    with_verbs(project, 0).write({"acme.json": spec(go={"options": {"key": {"env": ["ACME_KEY"]}}})}).run("gen")
    codex, gemini = (project.json(f"plugin/{REGISTRATIONS[one]}")["mcpServers"]["acme"] for one in ("codex", "gemini"))
    assert "ACME_KEY" in codex["env_vars"]
    assert gemini["env"] == {"ACME_KEY": "${ACME_KEY}"}


def test_undeclared_effects_are_one_short_line(project):
    with_verbs(project, 0).write({"acme.json": {"commands": [{"path": [f"v{n}"], "summary": "Go"} for n in range(99)]}})
    (line,) = project.run("gen").stderr.splitlines()
    assert "99 verbs of acme" in line and len(line) < 120
