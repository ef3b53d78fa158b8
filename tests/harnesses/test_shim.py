import json
import shutil
import subprocess

import pytest

from tests.support.carried import carried
from tests.support.wired import Wired, manifest, need

NODE = shutil.which("node")
pytestmark = pytest.mark.skipif(not NODE, reason="the opencode shim needs Node")

# Calls each hook as opencode does, and prints what became of its output.
DRIVER = """
import { pathToFileURL } from "node:url"
const [shim, directory, calls] = process.argv.slice(1)
const hooks = await (await import(pathToFileURL(shim))).Plugin({ directory })
const results = []
for (const [name, ...given] of JSON.parse(calls))
  results.push(await hooks[name](...given).then(() => given.at(-1) ?? null, (error) => error.message))
console.log(JSON.stringify(results))
"""
BEFORE = ["tool.execute.before", {"tool": "bash"}, {"args": {"command": "ls"}}]


def drive(wired, *calls):
    wired.write({"package.json": {"type": "module"}})
    argv = [
        NODE,
        "--input-type=module",
        "-e",
        DRIVER,
        wired.plugin / "hooks/opencode.js",
        wired.work,
        json.dumps(calls),
    ]
    return json.loads(subprocess.run(argv, env=wired.env, stdout=subprocess.PIPE, check=True, timeout=60).stdout)


def bus(kind, **properties):
    return ["event", {"event": {"type": f"session.{kind}", "properties": properties}}]


@pytest.mark.parametrize(
    ("script", "hard", "thrown"),
    [
        ("sleep 600 & echo no >&2; exit 2", False, "no"),
        ("yes | head -c 3000000; exit 2", False, "gave no reason"),
        ("sleep 600", True, "timed out"),
        ("exit 1", True, "exit code 1"),
        ("exit 1", False, None),
    ],
)
def test_a_gate_throws_its_reason(tmp_path, script, hard, thrown):
    [result] = drive(Wired(tmp_path, need("gate", "tool-pre", hard=hard, timeout=1), one=script).gen(), BEFORE)
    assert thrown in result if thrown else result == BEFORE[-1]


@pytest.mark.parametrize("hard", [True, False])
def test_without_python_only_a_hard_gate_throws(tmp_path, hard):
    wired = Wired(tmp_path, need("gate", "tool-pre", hard=hard), need("watch", "tool-post", "two", hard=True)).gen()
    wired.env["PATH"] = str(wired.work)
    before, after = drive(wired, BEFORE, ["tool.execute.after", {"tool": "bash"}, {}])
    assert ("python3" in before, after) == (hard, {})


def test_a_signal_sees_only_its_class_of_tool(tmp_path):
    wired = Wired(tmp_path, need("watch", "file-write")).gen()
    patch = {"tool": "apply_patch", "args": {"patchText": "*** Add File: a b\n"}}
    drive(wired, ["tool.execute.after", patch, {}], ["tool.execute.after", {"tool": "read"}, {}])
    assert [(seen := wired.seen())["paths"], seen["FOLDER"]] == [["a b"], str(wired.work)]


def test_a_subagent_s_session_is_told_from_the_user_s(tmp_path):
    events = ["session-start", "subagent-start", "subagent-stop", "turn-end", "session-end"]
    scripts = dict.fromkeys(events, 'echo "$ADAPTER_EVENT" | tee -a "$RECORDS/order"')
    wired = Wired(tmp_path, *(need("signal", event, event) for event in events), **scripts).gen()
    prompt = ["experimental.chat.system.transform", {"sessionID": "a"}, {"system": []}]
    starts = bus("created", info={"id": "a"}), bus("created", info={"id": "b", "parentID": "a"})
    results = drive(wired, *starts, prompt, bus("idle", sessionID="b"), bus("idle", sessionID="a"), ["dispose"])
    assert (wired.records / "order").read_text().split() == events
    assert results[2] == {"system": ["session-start"]}


def test_skills_and_servers_are_registered_beside_the_user_s(tmp_path):
    servers = {"db": {"command": "${CLAUDE_PLUGIN_ROOT}/db", "args": ["`${NONE:-x}`</script>"]}, "web": {"url": "u"}}
    wired = Wired(tmp_path, files={"plugin/plugin.json": manifest(mcpServers=servers)}).gen()
    config, shell = drive(
        wired, ["config", {"skills": {"paths": ["own"]}, "mcp": {"web": 1}}], ["shell.env", {}, {"env": {}}]
    )
    assert config["skills"]["paths"] == ["own", f"{wired.plugin}/skills"]
    assert (config["mcp"]["db"]["command"], config["mcp"]["web"]) == ([f"{wired.plugin}/db", "`x`</script>"], 1)
    assert shell["env"] == {"PLUGIN_ROOT_ACME": str(wired.plugin)}


def test_a_hand_written_hook_blocks_rewrites_and_adds_text(tmp_path):
    rewrite = json.dumps({"hookSpecificOutput": {"updatedInput": {"file_path": "/safe"}}})
    commands = {
        "PreToolUse": f"if grep -q '\"Bash\"'; then echo no >&2; exit 2; fi; echo '{rewrite}'",
        "PostToolUse": "echo again >&2; exit 2",
        "UserPromptSubmit": "echo more",
    }
    hooks = {event: [{"hooks": [{"type": "command", "command": command}]}] for event, command in commands.items()}
    blocked, rewritten, after, message = drive(
        carried(tmp_path, hooks=hooks),
        BEFORE,
        ["tool.execute.before", {"tool": "read"}, {"args": {"filePath": "/a"}}],
        ["tool.execute.after", {"tool": "read"}, {"output": "text"}],
        ["chat.message", {"sessionID": "a"}, {"parts": [{"type": "text", "text": "hi"}]}],
    )
    assert (blocked, rewritten, after) == ("no", {"args": {"filePath": "/safe"}}, {"output": "text\n\nagain"})
    assert message["parts"][0]["text"] == "hi\n\nmore"


def test_commands_and_agents_leave_the_users_own_names_and_rules_alone(tmp_path):
    files = {"commands/go.md": "Go $1 $0 $5 hi!`x`", "agents/a.md": "---\ntools: Bash, Read\n---\nA."}
    wired = carried(tmp_path, files)
    user = {"command": {"go": 1}, "permission": {"bash": {"rm *": "deny"}, "r*": "ask"}}
    [config] = drive(wired, ["config", user])
    permission = config["agent"]["a"]["permission"]
    assert list(permission.items())[:2] == [("*", "deny"), ("bash", {"*": "allow", "rm *": "deny"})]
    assert (permission["read"], config["command"]["go"]) == ({"*": "ask"}, 1)
    parts = {"parts": [{"text": config["command"]["acme:go"]["template"]}]}
    _, run = drive(
        wired, ["config", user], ["command.execute.before", {"command": "acme:go", "arguments": 'a "b c"'}, parts]
    )
    assert run["parts"][0]["text"] == "Go b c a $5 hi!`x`"
