import ast
import json
import os
import signal
import subprocess
import sys

import pytest

from generator.core.resources import PACKAGE
from generator.runtime import denials
from generator.runtime.loops import MAX_BLOCKS
from tests.support.processes import eventually, is_running
from tests.support.wired import HOOKED, Wired, need

TOOLS = {
    "claude-code": {"read": ("Read", "file_path"), "write": ("Edit", "file_path"), "shell": "Bash"},
    "copilot": {"read": ("Read", "path"), "write": ("Write", "path"), "shell": "Bash"},
    "gemini": {"read": ("read_file", "file_path"), "write": ("replace", "file_path"), "shell": "run_shell_command"},
}
CALL = {"tool_name": "Bash", "tool_input": {"command": "ls"}}


def assert_ended(pid_file):
    eventually(lambda: not is_running(int(pid_file.read_text())))


@pytest.mark.parametrize("target", HOOKED)
def test_a_block_is_spoken_in_each_harness_s_own_words(tmp_path, target):
    gates = need("gate", "tool-pre", "loud"), need("gate", "turn-end", "silent")
    wired = Wired(tmp_path, *gates, loud="echo '{}'; echo 'no \"rm\" é' >&2; exit 2", silent="exit 2").gen()
    denied = {"permissionDecision": "deny", "permissionDecisionReason": 'no "rm" é'}
    blocked = {"decision": "block", "reason": 'no "rm" é'}
    assert wired.fire(target, "tool-pre", CALL)[:2] == (0, denied if target == "copilot" else blocked)
    assert wired.fire(target, "turn-end").reply == {
        "decision": "block",
        "reason": "acme: silent: blocked, and gave no reason",
    }


def test_handlers_get_the_same_payload_on_every_harness(tmp_path):
    wanted = [need("watch", event, event) for event in ("file-read", "file-write", "shell-exec")]
    wired = Wired(tmp_path, *wanted, need("gate", "tool-pre", "before")).gen()
    for target, tools in TOOLS.items():
        for kind in ("read", "write"):
            call = {"tool_name": tools[kind][0], "tool_input": {tools[kind][1]: "a b.txt"}, "transcript_path": "/t"}
            assert wired.fire(target, "tool-post", call) == (0, {}, "")
            assert wired.seen(f"file-{kind}") == {
                "event": "tool-post",
                "alias": f"file-{kind}",
                "toolClass": kind,
                "paths": ["a b.txt"],
                "transcriptPath": "/t",
                "cwd": str(wired.work),
                "raw": {"session_id": "s", "cwd": str(wired.work), **call},
                "ADAPTER_EVENT": f"file-{kind}",
                "ADAPTER_PRIMITIVE": "tool-post",
                "ADAPTER_TARGET": target,
                "ADAPTER_STOP_ACTIVE": "",
                "ADAPTER_CWD": str(wired.work),
                "ADAPTER_PATH": "a b.txt",
                "FOLDER": str(wired.work),
            }
            assert not any(wired.records.iterdir())
            wired.fire(target, "tool-pre", call)
            assert wired.seen("before")["paths"] == ["a b.txt"]
        for event, name in (("tool-pre", "before"), ("tool-post", "shell-exec")):
            wired.fire(target, event, {"tool_name": tools["shell"], "tool_input": {"command": "ls -l"}})
            assert wired.seen(name)["command"] == "ls -l"


def test_on_codex_a_read_is_inferred_from_the_command(tmp_path):
    wired = Wired(tmp_path, need("watch", "file-read")).gen()
    wired.fire("codex", "tool-post", {"tool_name": "Bash", "tool_input": {"command": "sed -n 1,9p 'a b.txt'"}})
    assert [(seen := wired.seen())["toolClass"], seen["paths"]] == ["read", ["a b.txt"]]
    wired.fire("codex", "tool-post", CALL)
    assert wired.seen() is None


def test_the_dispatcher_is_not_started_for_a_tool_that_no_one_watches(tmp_path):
    wired = Wired(tmp_path, need("watch", "file-write")).gen()
    assert wired.hooks("gemini", "AfterTool", "replace")
    assert not wired.hooks("gemini", "AfterTool", "mcp_editor_replace_all")
    assert wired.hooks("claude-code", "PostToolUse", "NotebookEdit")
    assert not wired.hooks("claude-code", "PostToolUse", "Bash")


def test_handlers_run_in_order_and_the_first_block_wins(tmp_path):
    wanted = [need("signal", "turn-end", "z"), *(need("gate", "turn-end", name) for name in "yxw")]
    scripts = {
        name: f'printf {name} >> "$RECORDS/order"; echo {name} >&2; exit {code}'
        for name, code in zip("zyxw", "2122", strict=True)
    }
    wired = Wired(tmp_path, *wanted, **scripts).gen()
    answer = wired.fire("claude-code", "turn-end")
    assert (answer.reason, (wired.records / "order").read_text()) == ("x", "zyx")
    assert "y: the handler failed with exit code 1" in answer.stderr


FAULTS = {
    "crashes": ("echo oops >&2; exit 1", "exit code 1"),
    "is killed": ("kill -9 $$", "killed by signal 9"),
    "hangs": ("sleep 60", "timed out after 1 s"),
    "lacks a command": ("no-such-command", "exit code 127"),
    "lacks its interpreter": ("", "could not start"),
    "is missing": ("", "could not start"),
}


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("hard", [True, False])
def test_a_handler_that_fails_blocks_only_for_a_hard_gate(tmp_path, fault, hard):
    script, cause = FAULTS[fault]
    wired = Wired(tmp_path, need("gate", "tool-pre", hard=hard, timeout=1), one=script).gen()
    if fault == "lacks its interpreter":
        wired.write({"plugin/handlers/one": "#!/usr/bin/env no-such-program\n"})
    if fault == "is missing":
        (wired.plugin / "handlers/one").unlink()
    for target in ["codex"] if fault == "hangs" else HOOKED:
        answer = wired.fire(target, "tool-pre", CALL)
        assert (answer.code, bool(answer.reason)) == (0, hard)
        assert cause in (answer.reason or answer.stderr)


DENIALS = [
    '{"decision": "block", "reason": "why"}',
    '{"reason":"why","decision":"deny"}',
    '{"permissionDecision": "ask", "permissionDecisionReason": "why"}',
    '{"hookSpecificOutput": {"permissionDecision": "deny", "permissionDecisionReason": "why"}}',
    '{"hookSpecificOutput": {"decision": {"behavior": "deny", "message": "why"}}}',
    '{\n  "continue": false,\n  "stopReason": "why"\n}',
]


@pytest.mark.parametrize("around", ["%s", "\ufeff%s", 'checking {"a": 1} {\n%s\ndone', '{"decision": "approve"}%s'])
@pytest.mark.parametrize("denial", DENIALS)
def test_a_denial_is_found_in_any_harness_s_form(denial, around):
    assert denials.reason(around % denial, "") == "why"
    assert denials.reason(denial[:-2], "") is not None
    assert denials.reason("", denial) == denials.reason("\0".join(denial), "") == "why"
    assert denials.reason("checking", "log\n" + denial.replace("\n", "")) == "why"


def test_an_allowing_answer_or_a_mention_is_no_denial():
    nested = {"hookSpecificOutput": {"permissionDecision": "allow", "updatedInput": {"decision": "deny"}}}
    for text in ["", "nothing to deny", '{"continue": true}', json.dumps(nested), "log " + json.dumps(DENIALS)]:
        assert denials.reason(text, f"+ unused='{DENIALS[0]}'") is None


@pytest.mark.parametrize("hard", [True, False])
@pytest.mark.parametrize(
    ("before", "reason"),
    [("", "why"), ("yes | head -c 3000000", "why"), ("yes | head -c 34000000", "a denial could be missed")],
)
def test_a_printed_denial_blocks_only_for_a_hard_gate(tmp_path, hard, before, reason):
    script = f"{before}\necho '{DENIALS[3]}'"
    wired = Wired(tmp_path, need("gate", "tool-pre", hard=hard), one=script).gen()
    for target in ["codex"] if before else HOOKED:
        answer = wired.fire(target, "tool-pre", CALL)
        assert reason in answer.reason if hard else answer == (0, {}, "")


@pytest.mark.parametrize("hard", [True, False])
def test_an_unreadable_payload_blocks_only_for_a_hard_gate(tmp_path, hard):
    wired = Wired(tmp_path, need("gate", "tool-pre", hard=hard)).gen()
    deep = b'{"a":' * 100_000 + b"1" + b"}" * 100_000
    cut = [json.dumps(CALL).encode()[:-1], {**CALL, "tool_input": '{"command": "ls'}]
    for payload in [b"", b"[]", b"{}", {"tool_input": {"command": "ls"}}, deep, *cut]:
        reason = wired.fire("claude-code", "tool-pre", payload).reason
        assert "could not be read" in reason if hard else reason is None
    assert wired.fire("claude-code", "tool-pre", {**CALL, "tool_input": "{ ls; }"}).reason is None
    routes = wired.json("plugin/runtime/routes.json")
    routes["targets"]["codex"]["tool-pre"]["tools"] = ["Edit"]
    wired.write({"plugin/runtime/routes.json": routes})
    reasons = [wired.fire("codex", "tool-pre", payload).reason for payload in (b"{", {}, CALL)]
    assert list(map(bool, reasons)) == [hard, hard, False]


@pytest.mark.parametrize("target", ["codex", "gemini"])
@pytest.mark.parametrize("payload", [b"{", b"{}"])
def test_a_turn_ends_although_no_payload_can_be_read(tmp_path, target, payload):
    wired = Wired(tmp_path, need("gate", "turn-end", hard=True), listed=HOOKED).gen()
    reasons = [wired.fire(target, "turn-end", payload).reason for _ in range(MAX_BLOCKS + 1)]
    assert list(map(bool, reasons)) == [True] * MAX_BLOCKS + [False]


def test_claude_s_powershell_is_a_shell(tmp_path):
    wired = Wired(tmp_path, need("gate", "tool-pre"), need("watch", "shell-exec", "after")).gen()
    for event, name in (("tool-pre", "one"), ("tool-post", "after")):
        wired.fire("claude-code", event, {**CALL, "tool_name": "PowerShell"})
        assert [(seen := wired.seen(name))["toolClass"], seen["command"]] == ["shell", "ls"]


def test_a_signal_never_blocks_whatever_it_says(tmp_path):
    script = """echo '{"decision":"block","reason":"x"}' | tee /dev/stderr; exit 2"""
    wanted = need("signal", "turn-end", hard=True), need("watch", "tool-post", "two", hard=True)
    wired = Wired(tmp_path, *wanted, one=script, two=script).gen()
    for target in HOOKED:
        for answer in (wired.fire(target, "turn-end"), wired.fire(target, "tool-post", CALL)):
            assert (answer.code, answer.reason) == (0, None)
            assert "exit code 2" in answer.stderr


def test_a_flood_is_cut_and_still_blocks(tmp_path):
    flood = "yes | head -c 5000000; { echo first; yes | head -c 5000000; } >&2; exit 2"
    reason = Wired(tmp_path, need("gate", "turn-end"), one=flood).gen().fire("codex", "turn-end").reason
    assert reason.startswith("first") and len(reason) < 10_000


def test_a_child_left_behind_delays_nothing_and_is_ended(tmp_path):
    wired = Wired(tmp_path, need("gate", "turn-end"), one='sleep 600 & echo $! > "$RECORDS/pid"; exit 2').gen()
    assert wired.fire("claude-code", "turn-end").reason
    assert_ended(wired.records / "pid")


def test_a_handler_ends_with_the_dispatcher(tmp_path):
    wired = Wired(
        tmp_path, need("signal", "session-end"), one='echo $$ > "$RECORDS/pid"; echo > "$RECORDS/up"; sleep 600'
    ).gen()
    argv = [sys.executable, "-I", "-S", wired.plugin / "runtime/dispatch.py", "codex", "session-end"]
    with subprocess.Popen(argv, env=wired.env, stdin=subprocess.DEVNULL) as dispatcher:
        eventually((wired.records / "up").exists)
        dispatcher.send_signal(signal.SIGTERM)
    assert_ended(wired.records / "pid")


def test_session_start_text_from_several_handlers_reaches_the_model_as_one_answer(tmp_path):
    native = json.dumps({"hookSpecificOutput": {"additionalContext": "third"}})
    scripts = {"a": "echo first", "b": """echo '{"continue": false}'""", "c": f"echo '{native}'"}
    wired = Wired(tmp_path, *(need("signal", "session-start", name) for name in scripts), **scripts).gen()
    context = {"additionalContext": 'first\n\n{"continue": false}\n\nthird'}
    for target in HOOKED:
        nested = {"hookSpecificOutput": {"hookEventName": "SessionStart", **context}}
        assert wired.fire(target, "session-start").reply == (context if target == "copilot" else nested)


@pytest.mark.parametrize("target", ["codex", "gemini"])
def test_a_gate_that_always_blocks_cannot_loop_without_end(tmp_path, target):
    wired = Wired(tmp_path, need("gate", "turn-end"), one='echo "$ADAPTER_STOP_ACTIVE" >&2; exit 2').gen()
    flags = [False, *[target == "codex"] * MAX_BLOCKS, False]  # a tool call resets Gemini's
    answers = [wired.fire(target, "turn-end", {"stop_hook_active": flag}) for flag in flags]
    assert [answer.reason for answer in answers] == ["false", *["true"] * (MAX_BLOCKS - 1), None, "false"]
    assert "overruled" in answers[-2].reply["systemMessage"]
    assert wired.fire(target, "turn-end", {"session_id": "another"}).reason == "false"


@pytest.mark.parametrize("target", ["codex", "gemini"])
@pytest.mark.parametrize("order", [1, -1])
def test_the_gates_of_two_plugins_that_are_out_of_step_both_yield(tmp_path, target, order):
    late = "[ -e once ] && exit 2; touch once"
    plugins = [
        Wired(tmp_path / name, need("gate", "turn-end"), one=body).gen()
        for name, body in (("a", "exit 2"), ("b", late))
    ]
    cache = {"XDG_CACHE_HOME": str(tmp_path / "cache")}
    rounds = [
        [
            wired.fire(target, "turn-end", {"stop_hook_active": n > 0 and target == "codex"}, **cache).reason
            for wired in plugins[::order]
        ]
        for n in range(MAX_BLOCKS + 2)
    ]
    assert [any(reasons) for reasons in rounds] == [True] * (MAX_BLOCKS + 1) + [False]


def test_with_no_cache_folder_blocks_are_counted_in_the_temporary_one(tmp_path):
    wired = Wired(tmp_path, need("gate", "turn-end"), one="exit 2").gen()
    answers = [wired.fire("gemini", "turn-end", HOME=os.devnull, TMPDIR=str(tmp_path)) for _ in range(MAX_BLOCKS + 1)]
    assert [bool(answer.reason) for answer in answers] == [True] * MAX_BLOCKS + [False]


def test_with_nowhere_to_count_a_gate_still_blocks_once_in_a_turn(tmp_path):
    nowhere = dict.fromkeys(["HOME", "TMPDIR"], os.devnull)
    wired = Wired(tmp_path, need("gate", "turn-end"), one="exit 2").gen()
    answers = [wired.fire("codex", "turn-end", {"stop_hook_active": flag}, **nowhere) for flag in (False, True)]
    assert [bool(answer.reason) for answer in answers] == [True, False]


def test_claude_s_summariser_is_not_a_subagent(tmp_path):
    wired = Wired(tmp_path, need("gate", "subagent-stop"), one="exit 2").gen()
    answers = [wired.fire("claude-code", "subagent-stop", {"agent_type": kind}) for kind in ("", "general-purpose")]
    assert [bool(answer.reason) for answer in answers] == [False, True]


def test_a_subagent_s_stop_is_not_the_end_of_copilot_s_turn(tmp_path):
    wired = Wired(tmp_path, need("gate", "turn-end"), one="exit 2").gen()
    assert wired.fire("copilot", "turn-end", {"agent_id": "a"}).reason is None


@pytest.mark.parametrize("broken", ["python3", "runtime/dispatch.py", "runtime/routes.json"])
@pytest.mark.parametrize("hard", [True, False])
def test_a_dispatcher_that_cannot_run_blocks_for_a_hard_gate_and_nothing_else(tmp_path, broken, hard):
    wanted = [need("gate", event, event, hard) for event in ("tool-pre", "turn-end")]
    wired = Wired(tmp_path, *wanted, need("watch", "tool-post", hard=True), listed=HOOKED).gen()
    if broken == "python3":
        wired.env["PATH"] = str(wired.work)
    else:
        (wired.plugin / broken).unlink()
    for target in HOOKED:
        before, ending = wired.fire(target, "tool-pre", CALL), wired.fire(target, "turn-end")
        assert bool(before.reason) == bool(ending.reason) == hard
        assert not hard or "python3" in before.reason
        assert before.code in ([0] if target == "copilot" else [0, 1])  # there any failure denies
        assert wired.fire(target, "tool-post", CALL)[:2] == (1, {})
        assert wired.fire(target, "turn-end", {"stop_hook_active": target != "gemini"})[:2] == (1, {})


def test_the_gate_runs_whatever_the_payload(tmp_path):
    wired = Wired(tmp_path, need("gate", "tool-pre", hard=True), one='echo "[$ADAPTER_PATH]" >&2; exit 2').gen()

    def read(path):
        return json.dumps({"tool_name": "Read", "tool_input": {"file_path": path}}).encode()

    assert wired.fire("claude-code", "tool-pre", b"\xef\xbb\xbf" + read("a")).reason == "[a]"
    odd = [b"", b"null", b"[]", b"{", b"\xff\xfe", b'{"cwd": "/no/such\\u0000"}', b'{"a":' * 100_000]
    for payload in [*odd, read("x" * 300_000), read("a\0b"), read("\ud800")]:
        assert wired.fire("claude-code", "tool-pre", payload).reason == "[]", payload[:40]


def test_handlers_run_in_the_project_s_folder_after_claude_has_left_it(tmp_path):
    wired = Wired(tmp_path, need("signal", "turn-end")).gen()
    wired.fire("claude-code", "turn-end", {"cwd": str(tmp_path)}, CLAUDE_PROJECT_DIR=str(wired.work))
    assert [(seen := wired.seen())["FOLDER"], seen["ADAPTER_CWD"]] == [str(wired.work), str(tmp_path)]


def test_the_bundle_is_found_from_the_dispatcher_and_never_written_to(tmp_path):
    shadows = {f"plugin/{name}.py": "raise SystemExit(3)\n" for name in ("shlex", "json", "__future__")}
    wired = Wired(tmp_path, need("gate", "turn-end"), files=shadows, one='echo "$PLUGIN_ROOT" >&2; exit 2').gen()
    before = sorted(wired.root.rglob("*"))
    assert wired.fire("gemini", "turn-end", PLUGIN_ROOT="/another").reason == str(wired.plugin)
    assert sorted(wired.root.rglob("*")) == before


def test_a_dispatch_loads_no_slow_module(tmp_path):
    wired = Wired(tmp_path, need("gate", "tool-pre")).gen()
    argv = [sys.executable, "-I", "-S", "-X", "importtime", wired.plugin / "runtime/dispatch.py", "codex", "tool-pre"]
    done = subprocess.run(argv, env=wired.env, input=json.dumps(CALL), capture_output=True, text=True, check=True)
    loaded = {line.split()[-1] for line in done.stderr.splitlines()}
    assert wired.seen() and "runtime.dispatcher" in loaded
    assert not loaded & {"typing", "hashlib", "shlex"}


def test_the_runtime_imports_no_private_module():
    nodes = [node for path in (PACKAGE / "runtime").glob("*.py") for node in ast.walk(ast.parse(path.read_bytes()))]
    names = {alias.name for node in nodes if isinstance(node, ast.Import | ast.ImportFrom) for alias in node.names}
    names |= {node.module for node in nodes if isinstance(node, ast.ImportFrom) and node.module}
    assert {name for name in names if name.startswith("_") or "._" in name} == {"__future__"}


@pytest.mark.parametrize("has_record", [True, False])
def test_on_codex_a_handler_runs_in_the_folder_of_the_transcripts_last_turn(tmp_path, has_record):
    wired = Wired(tmp_path, need("gate", "tool-pre"), listed=["codex"], one="pwd >&2; exit 2").gen()
    turns = [{"type": "turn_context", "payload": {"cwd": str(folder)}} for folder in (tmp_path, wired.work)]
    said = {"type": "message", "text": json.dumps(turns[0], separators=(",", ":"))}
    lines = [*(turns if has_record else []), said]
    (tmp_path / "log").write_text("".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines))
    call = {"tool_name": "Bash", "cwd": str(wired.records), "transcript_path": str(tmp_path / "log")}
    assert wired.fire("codex", "tool-pre", call).reason == str(wired.work if has_record else wired.records)


@pytest.mark.parametrize("hard", [True, False])
def test_a_hard_gate_refuses_a_path_that_gemini_would_correct(tmp_path, hard):
    wired = Wired(tmp_path, need("gate", "tool-pre", hard=hard), listed=["gemini"], one="exit 0").gen()
    for name in ("here.txt", "@here.txt"):
        (wired.work / name).touch()

    def is_refused(path, **more):
        call = {"tool_name": "replace" if more else "write_file", "tool_input": {"file_path": path, **more}}
        return bool(wired.fire("gemini", "tool-pre", call).reason)

    assert [is_refused("a%45"), is_refused("@new"), is_refused("elsewhere.txt", old_string="a")] == [hard] * 3
    assert not any(map(is_refused, ["new", "100%.txt", "@here.txt", f"{wired.work}/@new"]))
    assert not is_refused("here.txt", old_string="a") and not is_refused("new", old_string="")
