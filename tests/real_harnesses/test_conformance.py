"""Every claim of every definition, on the real harness; and that a false one is caught."""

import json

import pytest

from generator.core.resources import SPEC
from generator.harnesses import targets
from tests.real_harnesses import pins
from tests.support.wired import manifest, need

pytestmark = pytest.mark.harness


def probe(project, name, *more, code):
    done = project.run("probe", "--target", name, "--json", *more, code=None)
    assert done.stdout, done.stderr
    report = json.loads(done.stdout)
    others = [claim for claim in report["claims"] if claim["result"] != "passed"]
    assert done.returncode == code, others
    return report, others


def preflight(project, name, *more, code):
    return json.loads(project.run("preflight", "--target", name, "--json", *more, code=code).stdout)


def lying(project, name, *lies):
    text = (SPEC / f"targets/{name}.toml").read_text()
    for truth, lie in lies:
        assert truth in text
        text = text.replace(truth, lie)
    project.write({f"lies/{name}.toml": text})
    return "--targets-dir", "lies"


@pytest.mark.parametrize("name", targets.names())
def test_the_harness_does_all_that_its_definition_claims(project, name):
    report, others = probe(project, name, code=0)
    assert [claim["claim"] for claim in others] == (["sees PowerShell"] if name == "claude-code" else [])
    assert report["version"] == pins.PINS[pins.PACKAGES[name]]
    assert {claim["subject"] for claim in report["claims"]} >= {
        *targets.load(name).events,
        "file-write",
        "mcp",
        "command",
        "hook",
        "server",
    }
    assert preflight(project, name, code=0)["verified"]


def test_a_definition_that_says_opencode_can_block_a_turn_end_is_caught(project):
    lies = lying(project, "opencode", ("[events.turn-end]\n", '[events.turn-end]\nblock = { block = "$text" }\n'))
    project.write({"plugin/plugin.json": manifest(need("gate", "turn-end", hard=True)), "plugin/handlers/one": "#!"})
    assert preflight(project, "opencode", *lies, code=0)["requirements"][0]["tier"] == "T1"
    _, others = probe(project, "opencode", *lies, code=1)
    assert [(claim["subject"], claim["result"]) for claim in others] == [("turn-end", "failed")] * 2 + [
        ("hook", "failed")
    ]
    assert preflight(project, "opencode", *lies, code=1)["requirements"][0]["verdict"] == "REFUSE"


def test_a_wrong_write_tool_a_wrong_event_and_a_wrong_way_to_block_are_each_caught(project):
    block = '[events.tool-pre]\nnative = ["PreToolUse"]\nblock = { '
    lies = lying(
        project,
        "claude-code",
        ('["Write", ', '["WriteFile", '),
        ('["PostToolUse", "PostToolUseFailure"]', '["PostToolUse"]'),
        ('["SessionEnd"]', '["PreToolUse"]'),
        (block + "decision", block + "verdict"),
    )
    _, others = probe(project, "claude-code", *lies, code=1)
    assert {(claim["subject"], claim["claim"], claim["result"]) for claim in others} >= {
        ("file-write", "sees Write with its path", "failed"),
        ("file-write", "sees WriteFile", "untried"),
        ("shell-exec", "sees Bash with its command, when that fails", "failed"),
        ("session-end", "fires, as PreToolUse", "failed"),
        ("tool-pre", "blocks Bash, silently", "failed"),
    }
    project.write({"plugin/plugin.json": manifest(need("watch", "file-write")), "plugin/handlers/one": "#!"})
    [observed] = preflight(project, "claude-code", *lies, code=0)["requirements"]
    assert observed["tier"] == "T2"
    assert "Write was not seen" in observed["lossage"]
