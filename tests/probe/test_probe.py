"""The probe, with no real harness: the scripted model, and a stand-in that talks to it but runs no hook."""

import json
import os
import sys
import urllib.request
from pathlib import Path

import pytest
from packaging.specifiers import SpecifierSet

from generator.core.resources import SPEC
from generator.harnesses import targets
from generator.harnesses.requirements import parsed
from generator.harnesses.verdict import judge
from generator.install import findings
from generator.install.findings import Finding
from generator.probe import driver
from generator.probe.model import ANSWER, PROMPT, Conversation, Step, serving
from tests.real_harnesses import pins
from tests.support.projects import Project
from tests.support.wired import manifest, need, skill

DEAF = """#!{python} -IS
import json, os, sys, urllib.request
if sys.argv[1:] == ["--version"]:
    sys.exit(print("9.0.0"))
open({record!r}, "w").write(json.dumps(dict(os.environ, FOLDER=os.getcwd(), STDIN=sys.stdin.read())))
request = dict(contents=[dict(parts=[dict(text=sys.argv[2])])], tools=[dict(functionDeclarations=[dict(name="x")])])
urllib.request.urlopen(os.environ["GOOGLE_GEMINI_BASE_URL"] + "/m:generateContent", json.dumps(request).encode())
"""


def post(url, request):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, json.dumps(request).encode()) as reply:
        return reply.read().decode()


@pytest.fixture
def stand_in(isolated, tmp_path, monkeypatch):
    folder = Project(tmp_path / "bin")
    folder.write({"gemini": DEAF.format(python=sys.executable, record=str(folder.root / "seen"))})
    monkeypatch.setenv("PATH", str(folder.root))
    return folder


@pytest.mark.parametrize(
    ("path", "tools"),
    [
        ("/v1/messages?beta=true", [{"name": "run"}]),
        ("/v1/responses", [{"type": "web_search"}, {"type": "namespace", "name": "n", "tools": [{"name": "run"}]}]),
        ("/v1/chat/completions", [{"type": "function", "function": {"name": "run"}}]),
        ("/v1beta/models/m:streamGenerateContent?alt=sse", [{"functionDeclarations": [{"name": "run"}]}]),
    ],
)
def test_the_script_is_followed_in_every_format_and_only_by_the_main_conversation(path, tools):
    with serving() as server:
        server.conversation = Conversation([Step("absent", "other"), Step("call", "run", {"id": "$found"}, r"id-\d")])
        url, main = server.url + path, {"messages": [PROMPT, "id-7"], "tools": tools, "stream": True}
        assert ANSWER in post(url, main | {"tools": []})
        assert ANSWER in post(url, main | {"messages": ["an errand"]})
        called = post(url, main)
        assert all(json.loads(line[6:]) for line in called.splitlines() if line.startswith("data: {"))
        assert '"name": "run"' in called
        assert "id-7" in called
        assert ANSWER in post(url, main)
        assert server.conversation.taken == {"call"}


@pytest.mark.parametrize("name", targets.names())
def test_every_target_has_a_driver_that_calls_each_tool_and_a_pin_in_its_tested_range(name):
    target, how = targets.load(name), driver.load(name)
    # Claude Code offers PowerShell only where that is installed.
    names = {name for kind in target.tools.values() for name in kind.names} - {"PowerShell"}
    assert {call.hooked or call.tool for call in how.tools} == names
    assert pins.PINS[pins.PACKAGES[name]] in SpecifierSet(target.tested)


def test_a_harness_that_runs_no_hook_fails_and_preflight_then_reports_what_was_observed(project, stand_in):
    project.write({"plugin/plugin.json": manifest(need("gate", "turn-end", hard=True)), "plugin/handlers/one": "#!"})
    assert "outside the tested range" in project.run("preflight", "--target", "gemini").stdout
    report = json.loads(project.run("probe", "--target", "gemini", "--json", code=1).stdout)
    results = {(claim["subject"], claim["result"]) for claim in report["claims"]}
    assert (report["version"], report["passed"]) == ("9.0.0", False)
    assert {("session-start", "failed"), ("file-write", "untried"), ("subagent-start", "untried")} <= results
    assert "passed" not in {result for _, result in results}
    after = json.loads(project.run("preflight", "--target", "gemini", "--json", code=1).stdout)
    assert (after["verified"], after["requirements"][0]["tier"]) == (False, None)
    project.run("preflight", "--target", "gemini", "--assume-version", "9.0.1")


def test_the_harness_gets_none_of_the_users_environment_or_folders(project, stand_in):
    home = Project(Path.home()).write({".gemini/settings.json": "mine", "tmp/.keep": ""})
    secrets = {"GEMINI_API_KEY": "real-key", "GEMINI_CLI_HOME": str(home.root), "TMPDIR": str(home.root / "tmp")}
    before = home.tree()
    project.run("probe", "--target", "gemini", env=secrets, code=1)
    seen = stand_in.json("seen")
    assert not [value for value in seen.values() if "real-key" in value or str(home.root) in value]
    assert seen["STDIN"] == ""
    assert not os.path.exists(seen["FOLDER"])
    assert {path: data for path, data in home.tree().items() if "plugin-gen" not in path} == before


def test_a_harness_that_is_missing_or_never_asks_the_model_measures_nothing(project, stand_in):
    assert "install Codex" in project.run("probe", "--target", "codex", code=3).stderr
    stand_in.write({"gemini": '#!/bin/sh\n[ "$1" = --version ] && echo 9.0.0 || echo "unknown flag $1"\n'})
    said = project.run("probe", "--target", "gemini", code=3).stderr
    assert "nothing was measured" in said
    assert "unknown flag -p" in said
    assert findings.load(targets.load("gemini"), "9.0.0") is None


def test_a_new_target_is_probed_with_a_driver_beside_its_definition(project, stand_in):
    project.write({"mine/fork.toml": (SPEC / "targets/gemini.toml").read_text()})
    probe = ["probe", "--target", "fork", "--targets-dir", "mine"]
    assert "mine/probes/fork.toml: no such file" in project.run(*probe, code=2).stderr
    project.write({"mine/probes/fork.toml": "run = []\ntools = []\n"})
    assert "no tool of the kind shell" in project.run(*probe, code=2).stderr
    project.write({"mine/probes/fork.toml": (SPEC / "probes/gemini.toml").read_text()})
    assert "never fired" in project.run(*probe, code=1).stdout


@pytest.mark.parametrize(
    ("subject", "disproved", "requirement", "tier"),
    [
        ("turn-end", "event", need("signal", "turn-end"), None),
        ("turn-end", "block", need("gate", "turn-end"), None),
        ("turn-end", "block", need("signal", "turn-end"), "T1"),
        ("turn-end", "guard", need("gate", "turn-end", loopGuardRequired=True), None),
        ("turn-end", "exact", need("gate", "turn-end"), "T2"),
        ("file-write", "exact", need("watch", "file-write"), "T2"),
        ("file-write", "event", need("watch", "file-write"), None),
        ("file-write", "event", need("watch", "file-read"), "T1"),
        ("skill", "event", skill(), None),
        ("mcp", None, need("gate", "turn-end"), "T1"),
    ],
)
def test_a_failed_claim_lowers_just_the_tier_that_rested_on_it(subject, disproved, requirement, tier):
    target = targets.load("claude-code")
    findings.save(target, "1.0.0", [Finding(subject, "works", "failed", "it did not", disproved)])
    probed = findings.load(target, "1.0.0")
    assert not probed.passed
    assert judge(parsed(requirement), probed.target).tier == tier


def test_a_pass_holds_for_one_version_and_one_definition_and_names_what_was_untried(project):
    target = targets.load("codex")
    findings.save(target, "9.0.0", [Finding("compact-pre", "fires", "untried", "it could not be provoked")])
    preflight = ["preflight", "--target", "codex", "--assume-version"]
    said = project.run(*preflight, "9.0.0").stdout
    assert "verified on this machine" in said
    assert "outside the tested range" not in said
    assert "could not try whether compact-pre fires" in said
    assert findings.load(target, "9.0.1") is None
    project.write({"mine/codex.toml": (SPEC / "targets/codex.toml").read_text().replace('"Stop"', '"Halt"')})
    assert findings.load(targets.load("codex", project.root / "mine"), "9.0.0") is None
    [stored] = Path.home().glob(".local/state/plugin-gen/probes/*")
    stored.write_text("[]")
    assert findings.load(target, "9.0.0") is None
