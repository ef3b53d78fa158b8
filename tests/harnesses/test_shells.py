"""Our hooks' commands in the shells that harnesses use on Windows. PowerShell is the real one, on this system."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from generator.runtime import windows
from tests.support import corpus
from tests.support.carried import carried
from tests.support.wired import Wired, need

IN_POWERSHELL = ["codex", "copilot", "gemini"]
CALL = {"tool_name": "Bash", "tool_input": {"command": "ls"}}


@pytest.fixture(scope="module")
def powershell():
    return shutil.which("pwsh") or corpus.conda("powershell") / "pwsh"


def as_on_windows(wired, powershell=None):
    """Leaves the hooks a python, and a python3 like the Microsoft Store's stub."""
    wired.write({"bin/python3": "#!/bin/sh\nexit 49\n", "bin/python": f'#!/bin/sh\nexec "{sys.executable}" "$@"\n'})
    wired.env |= {"PATH": f"{wired.root / 'bin'}:{wired.root / 'tools'}", "OS": "Windows_NT"}
    wired.env |= {"POWERSHELL_TELEMETRY_OPTOUT": "1", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1"}
    (wired.root / "tools").mkdir()
    for name in ("cat", "env", "grep", "basename", "dirname", "sh"):
        (wired.root / "tools" / name).symlink_to(shutil.which(name))
    wired.powershell = powershell
    return wired


def test_in_git_bash_a_hook_starts_python(tmp_path):
    wired = as_on_windows(Wired(tmp_path, need("gate", "tool-pre"), one="echo no >&2; exit 2").gen())
    assert wired.fire("claude-code", "tool-pre", CALL).reason == "no"
    assert wired.fire("claude-code", "tool-pre", CALL, OS="").reason is None


@pytest.mark.corpus
@pytest.mark.parametrize("target", IN_POWERSHELL)
def test_the_payload_and_the_answer_pass_through_powershell_whole(tmp_path, powershell, target):
    gates = need("gate", "tool-pre", hard=True), need("gate", "turn-end", "two", hard=True)
    wired = Wired(tmp_path / "\u2019s [1]", *gates, listed=[target], two="""echo 'é "日本" $x' >&2; exit 2""").gen()
    call = {"tool_name": "any", "tool_input": {"text": 'é 日本 😀 "$x" `n\r\n' * 20_000}}
    answer = as_on_windows(wired, powershell).fire(target, "tool-pre", json.dumps(call, ensure_ascii=False).encode())
    assert answer == (0, {}, "")
    assert wired.seen()["raw"] == call
    assert wired.fire(target, "turn-end").reason == 'é "日本" $x'


@pytest.mark.corpus
@pytest.mark.parametrize("target", IN_POWERSHELL)
@pytest.mark.parametrize("broken", ["bin/python", "plugin/runtime/dispatch.py", "plugin/runtime/routes.json"])
def test_in_powershell_a_dispatcher_that_cannot_run_blocks_for_a_hard_gate(tmp_path, powershell, target, broken):
    wanted = [need("gate", event, event, hard=True) for event in ("tool-pre", "turn-end")]
    wired = as_on_windows(Wired(tmp_path, *wanted, need("watch", "tool-post"), listed=[target]).gen(), powershell)
    (wired.root / broken).unlink()
    for answer in (wired.fire(target, "tool-pre", CALL), wired.fire(target, "turn-end", GEMINI_SESSION_ID="a")):
        assert answer.code == 0 and "needs python 3.9+" in answer.reason
    assert wired.fire(target, "turn-end", GEMINI_SESSION_ID="another").reason
    again = {"stop_hook_active": target != "gemini"}
    assert wired.fire(target, "turn-end", again, GEMINI_SESSION_ID="a")[:2] == (1, {})
    assert wired.fire(target, "tool-post", CALL)[:2] == (1, {})


@pytest.mark.corpus
@pytest.mark.parametrize("target", IN_POWERSHELL)
@pytest.mark.parametrize("hard", [True, False])
def test_in_powershell_only_a_hard_gate_blocks_without_its_handler(tmp_path, powershell, target, hard):
    wired = as_on_windows(Wired(tmp_path, need("gate", "tool-pre", hard=hard), listed=[target]).gen(), powershell)
    for path in ("plugin/handlers/one", "bin/python"):
        (wired.root / path).unlink()
        answer = wired.fire(target, "tool-pre", CALL)
        assert bool(answer.reason) == hard
        assert answer.code in ([0] if hard or target == "copilot" else [0, 1])


def relayed(folder, command, powershell):
    hooks = {"PreToolUse": [{"hooks": [{"type": "command", "command": command}]}]}
    return as_on_windows(carried(folder, {"hooks/hooks.json": {"hooks": hooks}}), powershell)


@pytest.mark.corpus
@pytest.mark.parametrize("target", IN_POWERSHELL)
@pytest.mark.parametrize("more", ["", "\n: '\n'@ #>"])
def test_a_hand_written_hook_that_is_no_powershell_is_relayed_from_there(tmp_path, powershell, target, more):
    wired = relayed(tmp_path, f"if grep -q ls; then echo 'no é' >&2; exit 2; fi{more}", powershell)
    assert wired.fire(target, "tool-pre", CALL).reason == "no é"


@pytest.mark.corpus
def test_in_powershell_without_python_a_hand_written_hook_runs_as_it_is(tmp_path, powershell):
    for code in (0, 2):
        wired = relayed(tmp_path / str(code), f"sh -c 'grep -q ls && exit {code}'", powershell)
        wired.write({"bin/python": "#!/bin/sh\nexit 49\n"})
        assert wired.fire("codex", "tool-pre", CALL).code == code


@pytest.mark.corpus
def test_without_git_bash_the_relay_s_powershell_has_the_variables_and_the_exit_code(tmp_path, powershell):
    env = {"CLAUDE_PLUGIN_ROOT": "it's $x é", "HOME": str(tmp_path), "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1"}
    env |= {"PATH": os.defpath, "POWERSHELL_TELEMETRY_OPTOUT": "1"}

    def run(command):
        done = subprocess.run([powershell, *windows.powershell_argv(command)[1:]], env=env, capture_output=True)
        return done.returncode, done.stdout.decode().strip()

    assert run("""/bin/sh -c 'echo $0; exit 2' "${CLAUDE_PLUGIN_ROOT}/a" # why""") == (2, "it's $x é/a")
    assert [run(command)[0] for command in ("/bin/sh -c :", "no-such-program")] == [0, 1]
