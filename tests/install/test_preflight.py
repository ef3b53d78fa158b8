import json
import os
import shutil
from types import SimpleNamespace

import pytest

from generator.bundle import scan
from generator.harnesses import shells, targets
from generator.harnesses.verdict import BEST_EFFORT
from generator.install import preflight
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


@pytest.fixture
def on_windows(monkeypatch):
    """Gives each target's report on a plugin, as on Windows with Git Bash."""
    monkeypatch.setattr("generator.install.preflight.sys", SimpleNamespace(platform="win32"))
    monkeypatch.setenv("CLAUDE_CODE_GIT_BASH_PATH", __file__)
    return lambda wired, name: preflight.report(scan.standalone(wired.plugin).bundle, targets.load(name), "1.0.0")


def portable(folder, **more):
    gate = need("gate", "tool-pre", hard=True, handlerWindows="./one.cmd")
    return Wired(folder, gate, **more).write({"plugin/one.cmd": "exit 0"})


def test_on_windows_a_hard_gate_holds_only_with_a_handler_that_can_start(tmp_path, on_windows):
    with_script, with_batch_file = Wired(tmp_path / "a", need("gate", "tool-pre", hard=True)), portable(tmp_path / "b")
    with_script.gen(), with_batch_file.gen()
    for name in targets.names():
        assert "handlerWindows" in on_windows(with_script, name).refusals[0]
        assert not on_windows(with_batch_file, name).refusals


def test_on_windows_git_bash_and_python_are_named_where_they_are_needed(tmp_path, monkeypatch, on_windows):
    hooks = {"hooks": {"Stop": [{"hooks": [{"command": "true"}]}]}}
    servers = {"db": {"command": "db", "args": ["${CLAUDE_PLUGIN_DATA}"]}}
    wired = portable(tmp_path, files={"plugin/hooks/hooks.json": hooks, "plugin/.mcp.json": servers}).gen()
    wired.write({"Git/cmd/git.exe": ""})
    monkeypatch.delenv("CLAUDE_CODE_GIT_BASH_PATH")
    monkeypatch.setenv("PATH", str(wired.root / "Git/cmd"))
    assert "needs Git Bash" in on_windows(wired, "claude-code").refusals[0]
    report = on_windows(wired, "gemini")
    assert not report.refusals and any("runs in PowerShell" in part.lossage for part in report.parts)
    assert [warning.split()[0] for warning in report.warnings[-2:]] == ["python", "python3"]
    wired.write({"Git/bin/bash.exe": "", "Git/cmd/python": "#!/bin/sh\necho Python 3.9.2\n"})
    assert not on_windows(wired, "claude-code").refusals
    assert "copy python.exe to python3.exe" in on_windows(wired, "gemini").warnings[-1]
    assert not any("python" in warning for warning in on_windows(wired, "opencode").warnings)


@pytest.mark.parametrize(
    ("name", "manifest_path", "path"),
    [("copilot", ".plugin/plugin.json", "mine.json"), ("gemini", "gemini-extension.json", "hooks/hooks.json")],
)
def test_a_pasted_hook_without_its_powershell_form_holds_but_not_on_windows(
    tmp_path, on_windows, name, manifest_path, path
):
    wired, target = portable(tmp_path, listed=[name]).gen(), targets.load(name)
    [(event, [group])] = wired.json(f"plugin/hooks/{name}.json")["hooks"].items()
    for entry, holds in ((shells.posix_only(group["hooks"][0], target), False), (group["hooks"][0], True)):
        written = {
            manifest_path: {"name": "acme", "hooks": f"./{path}"},
            path: {"hooks": {event: [{"hooks": [entry]}]}},
        }
        wired.write({f"plugin/{file}": value for file, value in written.items()}).gen()
        assert wired.fire(name, "tool-pre", {"tool_name": "Bash"}, f"plugin/{path}").code == 0 and wired.seen()
        [outcome] = on_windows(wired, name).requirements
        assert outcome.verdict == "SATISFY" if holds else "no PowerShell form" in outcome.refusal


def test_on_windows_a_refusal_offers_no_fallback_that_would_not_be_generated(wired, on_windows):
    assert "fallbackSkill" not in on_windows(wired.gen(), "gemini").refusals[0]
