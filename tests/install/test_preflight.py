import json
import os
import shutil
from types import SimpleNamespace

import pytest

from generator.bundle import scan
from generator.harnesses import targets
from generator.harnesses.verdict import BEST_EFFORT, on_windows
from generator.install import preflight
from generator.install import preflight as preflight_module
from tests.support.carried import carried
from tests.support.wired import Wired, manifest, need, skill

GATE = need("gate", "turn-end", "tests-pass", hard=True, tier="T1")
TESTED = targets.load("codex").tested.split(",")[0].lstrip("=>")


@pytest.fixture
def wired(tmp_path, monkeypatch):
    """No real harness is on PATH."""
    made = Wired(tmp_path, GATE, need("watch", "file-read", "reads", tier="T1"), listed=["codex"])
    made.write({"bin/python3": "#!/bin/sh\necho Python 3.9.2\n"})
    (made.root / "bin/git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(made.root / "bin"))
    return made


def reported(wired, *words, code=0):
    return json.loads(wired.run("preflight", "--json", "--target", *words, code=code).stdout)


def test_the_report_gives_tiers_verdicts_losses_and_totals(wired):
    wired.write({"bin/codex": f"#!/bin/sh\necho codex-cli {TESTED}\n", "plugin-gen.toml": None})
    report = reported(wired, "codex", "plugin")
    assert (report["target"], report["version"], report["warnings"]) == ("codex", TESTED, [])
    gate, reads = report["requirements"]
    assert gate == {
        "id": "tests-pass",
        "minTier": "T1",
        "tier": "T1",
        "verdict": "SATISFY",
        "mechanism": "hook Stop",
        "lossage": "",
    }
    assert (reads["tier"], reads["verdict"]) == ("T2", "DEGRADE")
    text = wired.run("preflight", "plugin", "--target", "codex").stdout
    for part in (reads["lossage"], "approval", "not generated for codex", "1 satisfy, 1 degrade, 0 absent, 0 refuse"):
        assert part in text


def test_a_refusal_exits_1_after_the_report(wired):
    gate = reported(wired, "opencode", code=1)["requirements"][0]
    assert (gate["tier"], gate["verdict"]) == (None, "REFUSE")


@pytest.mark.parametrize("words", [["--assume-version", "0.100.0"], ["--assume-version", "nightly"], []])
def test_a_version_that_was_not_tested_warns_and_refuses_nothing(wired, words):
    [warning] = reported(wired, "codex", *words)["warnings"]
    assert "unverified" in warning


@pytest.mark.parametrize(
    ("script", "version"),
    [
        ("echo '2.1.358 (Claude Code)'", "2.1.358"),
        ("echo 'WARNING: needs node 20.1.0'; echo codex-cli 0.177.4", "0.177.4"),
        ("echo 'GitHub Copilot CLI 1.0.102.'; echo 'Run copilot update for 1.1.0'", "1.0.102"),
        ("echo v0.72.0-preview.1 >&2", "0.72.0-preview.1"),
        ("echo 'Node.js v18.0.0'; exit 1", None),
        ("echo unknown", None),
    ],
)
def test_the_version_is_read_from_what_the_harness_prints(wired, script, version):
    wired.write({"bin/codex": f"#!/bin/sh\n{script}\n"})
    assert preflight.program_version(targets.load("codex").version, os.environ) == version


@pytest.mark.parametrize(("python", "cause"), [(None, "is missing"), ("#!/bin/sh\necho Python 3.8.1\n", "is 3.8.1")])
def test_a_missing_or_old_python_is_reported(wired, python, cause):
    [warning] = reported(wired.write({"bin/python3": python}), "codex", "--assume-version", TESTED)["warnings"]
    assert f"python3 {cause}" in warning


def test_a_skill_that_codex_would_skip_for_its_byte_order_mark_is_reported(wired):
    wired.edit("plugin/skills/acme/SKILL.md", "---\nname", "\ufeff---\nname")
    [warning] = reported(wired, "codex", "--assume-version", TESTED)["warnings"]
    assert "byte order mark" in warning


def test_the_matrix_shows_every_harness_and_fails_only_for_a_listed_one(wired):
    header, gate, *_ = wired.run("preflight").stdout.splitlines()
    assert header.split()[2:] == targets.names() and gate.split()[2:] == ["T1", "SATISFY"] * 4 + ["--", "REFUSE"]
    wired.write({"plugin-gen.toml": 'targets = ["opencode"]'}).run("preflight", code=1)


def test_a_fallback_is_reported_as_best_effort(wired):
    wired.write({"plugin/plugin.json": manifest(GATE | {"minTier": "T3", "fallbackSkill": "skill"}, skill())})
    assert BEST_EFFORT in wired.run("preflight", "--target", "opencode").stdout


def test_preflight_and_gen_fault_the_same_files(wired):
    (wired.plugin / "handlers/reads").chmod(0o644)
    assert wired.run("preflight", "--target", "codex", code=2).stderr == wired.run("gen", code=2).stderr


def test_other_definitions_are_loaded_and_checked(wired):
    text = (targets.BUILT_IN / "codex.toml").read_text()
    wired.write({"defs/mine.toml": text.replace("[events.turn-end]", '[events.turn-end]\nloss = "late"')})
    assert reported(wired, "mine", "--targets-dir", "defs", code=1)["requirements"][0]["lossage"] == "late"
    wired.write({"defs/mine.toml": text.replace("loop_guard", "loopguard")})
    assert "loop_guard" in wired.run("preflight", "--target", "mine", "--targets-dir", "defs", code=2).stderr
    assert 'did you mean "codex"' in wired.run("preflight", "--target", "codx", code=2).stderr


def test_every_part_is_listed_for_a_plugin_without_requirements(tmp_path):
    hooks = {"hooks": {"Stop": [{"hooks": [{"type": "prompt", "prompt": "Done?"}]}]}}
    files = {"commands/go.md": "Go.", "agents/a.md": "A.", "hooks/hooks.json": hooks, "output-styles/terse.md": "."}
    wired = carried(tmp_path, files, mcpServers={"kb": {"command": "kb"}})
    argv = ["preflight", "--target", "codex", "--assume-version", "0.177.4"]
    parts = json.loads(wired.run(*argv, "--json").stdout)["parts"]
    assert [(part["kind"], part["name"], part["reaches"], bool(part["lossage"])) for part in parts] == [
        ("skill", "acme", "native", False),
        ("command", "go", "converted", True),
        ("agent", "a", "absent", True),
        ("hook", "Stop", "absent", True),
        ("server", "kb", "native", False),
        ("output-style", "terse", "absent", True),
    ]
    assert ["agent", "a", "absent"] in [line.split()[:3] for line in wired.run(*argv).stdout.splitlines()]


@pytest.mark.parametrize(
    ("windows", "holds"), [({}, []), ({"handlerWindows": "./one.cmd"}, ["claude-code", "opencode"])]
)
def test_on_windows_a_hard_gate_that_cannot_hold_is_refused(tmp_path, monkeypatch, windows, holds):
    wired = Wired(tmp_path, need("gate", "tool-pre", hard=True, **windows), files={"plugin/one.cmd": "exit 0"}).gen()
    bundle = scan.standalone(wired.plugin).bundle
    monkeypatch.setattr("generator.install.preflight.sys", SimpleNamespace(platform="win32"))
    monkeypatch.setenv("CLAUDE_CODE_GIT_BASH_PATH", __file__)
    reports = {name: preflight_module.report(bundle, targets.load(name), "1.0.0") for name in targets.names()}
    assert [name for name, report in reports.items() if not report.refusals] == holds
    assert "Windows" in reports["gemini"].refusals[0]


def test_on_windows_a_gate_needs_git_bash_and_a_missing_python3_is_named(tmp_path, monkeypatch):
    gate = need("gate", "tool-pre", hard=True, handlerWindows="./one.cmd")
    wired = Wired(tmp_path, gate, files={"plugin/one.cmd": "exit 0"}).gen()
    bundle = scan.standalone(wired.plugin).bundle
    wired.write({"Git/cmd/git": "#!/bin/sh\n"})
    monkeypatch.setattr("generator.install.preflight.sys", SimpleNamespace(platform="win32"))
    monkeypatch.delenv("CLAUDE_CODE_GIT_BASH_PATH", raising=False)
    monkeypatch.setenv("PATH", str(wired.root / "Git/cmd"))
    report = preflight.report(bundle, targets.load("claude-code"), "1.0.0")
    assert "needs Git Bash" in report.refusals[0]
    assert not preflight.report(bundle, targets.load("opencode"), "1.0.0").refusals
    wired.write({"Git/bin/bash.exe": ""})
    report = preflight.report(bundle, targets.load("claude-code"), "1.0.0")
    assert not report.refusals
    assert "copy python.exe to python3.exe" in report.warnings[-1]


def test_on_windows_a_refusal_offers_no_fallback_that_would_not_be_generated(wired):
    bundle = scan.standalone(wired.gen().plugin).bundle
    gate = preflight.report(bundle, targets.load("gemini"), "1.0.0").requirements[0]
    assert "fallbackSkill" not in on_windows(gate, has_git_bash=True).refusal
