"""Hooks that were written for Claude Code, run as each other harness runs them."""

import json
import os

import pytest

from generator.runtime import claude_form, conditions
from tests.support.carried import carried, part

RELAYED = ["codex", "copilot", "gemini"]
SHELL = {"codex": "Bash", "copilot": "Bash", "gemini": "run_shell_command"}
RECORD = '{ cat; echo "$PWD"; echo "$CLAUDE_PROJECT_DIR"; } >> "$RECORDS/seen"'
PATCH = "*** Begin Patch\n*** Add File: a\n+new\n*** Update File: /b\n@@\n-old\n+newer\n*** End Patch"


def hooked(folder, command, event="PreToolUse", matcher="", **entry):
    group = {"matcher": matcher, "hooks": [{"type": "command", "command": command, **entry}]}
    return carried(folder, {"hooks/hooks.json": {"hooks": {event: [group]}}})


def call(wired, target, tool=None, inputs=None, **env):
    payload = {"tool_name": tool or SHELL[target], "tool_input": inputs or {"command": "git push -f"}}
    return wired.fire(target, "tool-pre", payload, **env)


def seen(wired):
    """The payloads that the hook got since this was last asked."""
    record = wired.records / "seen"
    lines = record.read_text().splitlines() if record.exists() else []
    record.unlink(missing_ok=True)
    assert set(lines[1::3] + lines[2::3]) <= {str(wired.work)}
    return [json.loads(line) for line in lines[::3]]


def printing(answer):
    return f"echo '{json.dumps(answer)}'"


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ("echo no >&2; exit 2", "no"),
        ("exit 2", "gave no reason"),
        (printing({"hookSpecificOutput": {"permissionDecision": "deny"}, "systemMessage": "no"}), "no"),
        (printing({"decision": "block", "reason": "no"}), "no"),
        (printing({"continue": False, "stopReason": "no"}), "no"),
        (printing({"hookSpecificOutput": {"permissionDecision": "allow"}}), None),
        ("echo oops >&2; exit 1", None),
        ("no-such-program", None),
    ],
)
def test_only_what_blocks_in_claude_code_blocks(tmp_path, command, reason):
    wired = hooked(tmp_path, command)
    for target in RELAYED:
        answer = call(wired, target)
        assert answer.code == 0 and (reason in answer.reason if reason else answer.reason is None)


def test_a_hook_gets_claude_codes_names_in_the_projects_folder(tmp_path):
    wired = hooked(tmp_path, RECORD, matcher="Write|Edit")
    call(wired, "gemini", "write_file", {"file_path": "sub/../a", "content": "new"})
    call(wired, "copilot", "Write", {"path": "./a", "file_text": "new"})
    call(wired, "codex", "apply_patch", {"command": PATCH})
    call(wired, "gemini", "write_todos")
    *writes, edit = seen(wired)
    facts = [
        (one["hook_event_name"], one["tool_name"], *map(one["tool_input"].get, ["file_path", "content"]))
        for one in writes
    ]
    assert facts == [("PreToolUse", "Write", f"{wired.work}/a", "new")] * 3
    assert [edit["tool_name"], *map(edit["tool_input"].get, ["file_path", "new_string"])] == ["Edit", "/b", "newer"]


def test_a_matcher_finds_an_mcp_tool_a_verb_in_the_catalogue_and_the_harnesss_own_name(tmp_path):
    wired = hooked(tmp_path, RECORD, matcher="^(mcp__plugin_acme_acme__drop|mcp__other__.*|apply_patch)$")
    call(wired, "gemini", "mcp_acme_drop")
    call(wired, "copilot", "acme-run_verb", {"verb": "drop", "arguments": {"all": True}})
    call(wired, "copilot", "other-get")
    call(wired, "codex", "apply_patch", {"command": "*** Add File: a"})
    call(wired, "copilot", "acme-run_verb", {"verb": "list"})
    names = [one["tool_name"] for one in seen(wired)]
    assert names == [*["mcp__plugin_acme_acme__drop"] * 2, "mcp__other__get", "apply_patch"]


def test_a_condition_and_a_list_of_arguments_are_honoured(tmp_path):
    wired = hooked(
        tmp_path, "sh", args=["-c", 'echo "$0" >&2; exit 2', "${CLAUDE_PLUGIN_ROOT}"], **{"if": "Bash(git push:*)"}
    )
    assert call(wired, "gemini", inputs={"command": "make &&  git  push"}).reason == str(wired.plugin)
    assert call(wired, "gemini", inputs={"command": "git status"}).reason is None


def test_a_rewritten_call_goes_back_under_the_harnesss_names(tmp_path):
    wired = hooked(tmp_path, printing({"hookSpecificOutput": {"updatedInput": {"file_path": "/safe"}}}))
    assert call(wired, "gemini", "write_file").reply["hookSpecificOutput"]["tool_input"] == {"file_path": "/safe"}
    assert call(wired, "copilot", "Write").reply["hookSpecificOutput"]["updatedInput"] == {"path": "/safe"}
    assert "/safe" in call(wired, "codex", "apply_patch", {"command": PATCH}).reason


def test_where_the_user_cannot_be_asked_a_question_blocks(tmp_path):
    wired = hooked(tmp_path, printing({"hookSpecificOutput": {"permissionDecision": "ask"}}))
    assert [bool(call(wired, target).reason) for target in RELAYED] == [True, False, True]


def test_a_timeout_blocks_only_a_hook_that_asks_for_that(tmp_path):
    assert call(hooked(tmp_path / "open", "sleep 600", timeout=0.5), "gemini").reason is None
    assert "timed out" in call(hooked(tmp_path / "closed", "sleep 600", timeout=1, onFailure="block"), "gemini").reason


def test_a_stop_hook_that_always_blocks_is_told_so_and_is_overruled(tmp_path):
    wired = hooked(tmp_path, f"{RECORD}; exit 2", "Stop")
    assert [bool(wired.fire("gemini", "turn-end").reason) for _ in range(6)] == [True] * 5 + [False]
    assert [one["stop_hook_active"] for one in seen(wired)] == [False] + [True] * 5
    assert "cannot block" in part(wired, "opencode", "hook", "Stop").lossage


def test_text_at_the_start_of_a_session_reaches_the_model(tmp_path):
    wired = hooked(tmp_path, "echo Hello", "SessionStart", "startup|clear")
    assert wired.fire("copilot", "session-start", {"source": "new"}).reply == {"additionalContext": "Hello"}
    assert wired.fire("gemini", "session-start", {"source": "resume"}).reply == {}


@pytest.mark.parametrize("target", ["codex", "copilot"])
def test_without_python_a_hook_runs_as_it_is(tmp_path, target):
    wired = hooked(tmp_path, printing({"decision": "block", "reason": "no"}) + " # a remark")
    assert call(wired, target, PATH=str(wired.work)).reason == "no"


def test_a_hook_that_was_written_for_the_harness_itself_is_left_alone(tmp_path):
    files = {"run": "#!/bin/sh\n", "hooks/hooks.json": {"hooks": {"Stop": [{"hooks": [{"command": "./run"}]}]}}}
    assert carried(tmp_path, files).hooks("copilot", "Stop") == [{"command": "./run"}]


def test_an_async_hook_is_not_waited_for_and_still_gets_its_payload(tmp_path):
    wired = hooked(tmp_path, 'cat > "$RECORDS/pipe"; exit 2', asyncRewake=True)
    os.mkfifo(wired.records / "pipe")  # The hook cannot end until this is read.
    assert call(wired, "gemini").reason is None
    assert json.loads((wired.records / "pipe").read_text())["tool_name"] == "Bash"


def test_a_call_without_arguments_has_none(tmp_path):
    wired = hooked(tmp_path, RECORD)
    wired.fire("gemini", "tool-pre", {"tool_name": "mcp_kb_list", "tool_input": {}})
    assert seen(wired)[0]["tool_input"] == {}


def test_continue_false_ends_the_run_where_a_hook_can_and_is_reported_elsewhere(tmp_path):
    wired = hooked(tmp_path, printing({"continue": False, "stopReason": "no"}))
    assert call(wired, "gemini").reply == {"decision": "block", "reason": "no", "continue": False, "stopReason": "no"}
    losses = [part(wired, target, "hook", "PreToolUse").lossage for target in RELAYED]
    assert ["does not end the run" in loss for loss in losses] == [True, True, False]


@pytest.mark.parametrize(
    ("event", "code", "loss"),
    [
        ("Stop", "jq .transcript_path", "reads the transcript"),
        ("PreToolUse", "echo additionalContext", "does not reach the model"),
        ("PreToolUse", 'permissionDecision: "allow"', "does not spare the user"),
        ("PostToolUse", "echo additionalContext", None),
    ],
)
def test_what_a_hooks_script_relies_on_and_does_not_get_is_named(tmp_path, event, code, loss):
    wired = hooked(tmp_path, 'sh "${CLAUDE_PLUGIN_ROOT}"/hooks/run.sh', event).write({"plugin/hooks/run.sh": code})
    lossage = part(wired.gen(), "gemini", "hook", event).lossage
    assert loss in lossage if loss else not lossage


@pytest.mark.parametrize(
    ("rule", "met", "unmet"),
    [
        ("Bash(rm *)", ["rm a", "ls;rm a", "ls\nrm a", "A=1 sudo -u b rm a", 'echo "$(rm a)"', "(rm)", "rm a>b"], []),
        ("Bash(rm *)", [], ["echo format > f", "rmdir a", "echo rm a", "echo $(date)", "echo 'a; rm b'"]),
        (
            "Bash(git push:*)",
            ['git "push" a', "git \\\n push", "git push 'open", "ls `pwd`"],
            ["git pushed", "echo $A"],
        ),
        ("Write(secrets)", ["secrets/a", "sub/secrets"], ["secrets.txt"]),
        ("Write(vault/)", ["vault/a/b"], ["myvault/a"]),
        ("Write(**/*.pem)", ["B.PEM", "a/b.pem"], ["pem"]),
        ("Write(.env)", [".env", "a/.env"], ["dev.env"]),
        ("Write(keys/**)", ["keys/k"], ["monkeys/k"]),
        ("Write(/src/*.py)", ["src/a.py"], ["lib/src/a.py", "/src/a.py"]),
        ("Write(//etc/**)", ["/etc/hosts"], ["etc/hosts"]),
        ("Edit(*.lock)", [], ["a.lock"]),
    ],
)
def test_a_condition_is_met_as_in_claude_code(rule, met, unmet):
    def is_met(text):
        tool, inputs = (
            ("Bash", {"command": text}) if "Bash" in rule else ("Write", {"file_path": os.path.abspath(text)})
        )
        return conditions.is_met(rule, {"tool_name": tool, "tool_input": inputs})

    assert list(filter(is_met, met + unmet)) == met


@pytest.mark.parametrize("matcher", ["mcp__db__drop-table", "mcp__[a-z]+__drop-t.*"])
def test_a_matcher_with_a_hyphen_finds_the_tool_under_codexs_spelling(tmp_path, matcher):
    wired = hooked(tmp_path, "exit 2", matcher=matcher)
    assert [bool(call(wired, "codex", f"mcp__db__{tool}").reason) for tool in ("drop_table", "list")] == [True, False]


def test_a_search_of_several_places_is_a_call_for_each(tmp_path):
    wired = hooked(tmp_path, RECORD, matcher="Grep")
    call(wired, "copilot", "Grep", {"pattern": "a", "paths": ["sub", "private"]})
    assert [one["tool_input"]["path"] for one in seen(wired)] == ["sub", "private"]


def test_a_prompt_is_the_users_own():
    raw = {"prompt": "<hook_context>Hello\n</hook_context>\n\n*fix it"}
    assert claude_form.payloads("UserPromptSubmit", raw, {})[0]["prompt"] == "*fix it"
