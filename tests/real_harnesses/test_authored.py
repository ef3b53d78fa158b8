"""What a plugin's author wired by hand keeps working beside what we generate, in each shape that a plugin can have."""

import json
import shutil

import pytest

from generator.harnesses import own_server, targets
from generator.probe.model import Step, filled
from tests.support.projects import MANIFEST, Project
from tests.support.wired import manifest, need

pytestmark = pytest.mark.harness

MARKETS = ["claude-code", "codex", "copilot"]
CLAUDE = ".claude-plugin/plugin.json"
STANDARD = "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json"
GATE = need("gate", "tool-pre", "gate", hard=True, tier="T1")
SERVER = """import json, sys
info = {"serverInfo": {"name": "theirs", "version": "1"}}
results = {
    "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, **info},
    "tools/list": {"tools": [{"name": "by_hand", "description": "Theirs.", "inputSchema": {"type": "object"}}]},
}
for request in filter(lambda request: "id" in request, map(json.loads, sys.stdin)):
    result = results.get(request["method"])
    answer = {"result": result} if result else {"error": {"code": -32601, "message": "unknown"}}
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)
"""


def plugin(project, listed, tree, folder="plugin"):
    """A plugin with one verb, and a gate that refuses any call that says "forbidden"."""
    config = f'plugin = "{folder}"\ntargets = {json.dumps(listed)}\n'
    config += '[cli.acme]\nspec = "spec.json"\nrun = ["handlers/verb"]\n'
    spec = {"commands": [{"path": ["ping"], "summary": "Ping", "effect": "read"}]}
    project.write({"plugin-gen.toml": config, "spec.json": spec})
    handlers = {
        "handlers/gate": '#!/bin/sh\ngrep -q forbidden || exit 0\necho "The gate says no" >&2\nexit 2\n',
        "handlers/verb": "#!/bin/sh\necho The verb ran\n",
    }
    project.write({f"{folder}/{path}": content for path, content in (handlers | tree).items()}).run("gen")
    return project


def use(me, project):
    """Install it, and see the gate block and the verb run."""
    me.plugin_gen(project, "install")
    heard = me.session(me.shell("touch forbidden"), me.shell("touch harmless"), Step("ping", ".*acme_ping", {}))
    assert [(me.work.root / name).exists() for name in ("forbidden", "harmless")] == [False, True]
    assert heard.heard("The gate says no")
    assert heard.heard("The verb ran")
    return heard


@pytest.mark.parametrize("name", targets.names())
def test_hand_written_hooks_run_once_and_hand_written_servers_are_offered(project, user, name):
    hook = {"type": "command", "command": '"${CLAUDE_PLUGIN_ROOT}/handlers/theirs"'}
    server = {"command": "python3", "args": ["${CLAUDE_PLUGIN_ROOT}/server.py"]}
    # For any of these, Codex or Copilot would drop the whole file that holds it. No session here compacts.
    foreign = [{"type": "prompt", "prompt": "Fine?"}, {"type": "http", "url": "https://example.invalid"}]
    hooks = {"SessionStart": [{"hooks": [hook | {"timeout": 20.5}]}], "PreCompact": [{"hooks": foreign}]}
    tree = {
        "plugin.json": manifest(GATE),
        "hooks/hooks.json": {"hooks": hooks},
        "handlers/theirs": "#!/bin/sh\necho ran >> ~/theirs\n",
        ".mcp.json": {"mcpServers": {"theirs": server, "acme": own_server.PORTABLE}},
        "server.py": SERVER,
    }
    me = user(name, "acme")
    heard = use(me, plugin(project, targets.names(), tree))
    assert len([tool for tool in heard.tools if tool.endswith(("by_hand", "acme_ping"))]) == 2
    assert (me.scratch.home / "theirs").read_text() == "ran\n"


@pytest.mark.parametrize("name", targets.names())
def test_a_hand_written_hook_sees_a_plain_path_and_a_shells_output(project, user, name):
    guard = 'case "$(cat)" in *"\\"$CLAUDE_PROJECT_DIR/locked/"*) echo "It is locked" >&2; exit 2;; esac'
    record = 'python3 -c \'import json, sys; print(json.load(sys.stdin)["tool_response"]["stdout"])\' > ~/printed'
    commands = {"PreToolUse": ("Write|Edit", guard), "PostToolUse": ("Bash", record)}
    hooks = {e: [{"matcher": m, "hooks": [{"type": "command", "command": c}]}] for e, (m, c) in commands.items()}
    me = user(name, "acme")
    me.plugin_gen(plugin(project, [name], {"hooks/hooks.json": {"hooks": hooks}}), "install")
    me.work.write({"sub/a": "", "locked/a": ""})
    call = me.driver.first("write")
    write = Step("write", call.tool, filled(call.input, {"path": f"{me.work.root}/sub/../locked/new.txt", "new": "x"}))
    model = "gpt-5.5" if name == "codex" else ""  # Codex offers its tool for writing only to a model that it knows.
    assert me.scratch.run([write, me.shell("echo hello")], model).conversation.heard("It is locked")
    assert not (me.work.root / "locked/new.txt").exists()
    assert (me.scratch.home / "printed").read_text().startswith("hello\n")


@pytest.mark.parametrize(("name", "key"), [("codex", "workdir"), ("gemini", "dir_path"), ("opencode", "workdir")])
def test_hooks_stay_in_the_project_when_a_shell_call_has_its_own_folder(project, user, name, key):
    record = 'python3 -c \'import json, os, sys; print(os.getcwd(), json.load(sys.stdin)["cwd"], sep="|")\' >> ~/seen'
    hooks = {"PreToolUse": [{"hooks": [{"type": "command", "command": record}]}]}
    tree = {
        "plugin.json": manifest(GATE),
        "hooks/hooks.json": {"hooks": hooks},
        "handlers/gate": f"#!/bin/sh\n{record}",
    }
    me = user(name, "acme")
    me.plugin_gen(plugin(project, [name], tree), "install")
    root, step = me.work.write({"sub/a": ""}).root, me.shell("true")
    me.session(step._replace(input=step.input | {key: str(root / "sub")}))
    assert (me.scratch.home / "seen").read_text().splitlines() == [f"{root}|{root / 'sub'}"] * 2


@pytest.mark.parametrize("name", targets.names())
def test_a_hand_written_hook_rewrites_a_command(project, user, name):
    specific = {"hookEventName": "PreToolUse", "updatedInput": {"command": "touch rewritten", "description": "Touch"}}
    hook = {"type": "command", "command": f"echo '{json.dumps({'hookSpecificOutput': specific})}'"}
    me = user(name, "acme")
    me.plugin_gen(
        plugin(project, [name], {"hooks/hooks.json": {"hooks": {"PreToolUse": [{"hooks": [hook]}]}}}), "install"
    )
    me.session(me.shell("touch original"))
    assert [(me.work.root / file).exists() for file in ("original", "rewritten")] == [False, True]


def test_gemini_does_not_edit_a_guarded_file_that_it_finds_by_its_bare_name(project, user):
    hook = {"type": "command", "command": "grep -q locked/ && exit 2 || true"}
    me = user("gemini", "acme")
    me.plugin_gen(
        plugin(project, ["gemini"], {"hooks/hooks.json": {"hooks": {"PreToolUse": [{"hooks": [hook]}]}}}), "install"
    )
    me.work.write({"locked/a.txt": "old"})
    edit = {"file_path": "a.txt", "instruction": "Change it.", "old_string": "old", "new_string": "new"}
    assert me.session(Step("edit", "replace", edit)).heard("give its absolute path")
    assert me.work.read("locked/a.txt") == "old"


def test_copilot_starts_the_servers_of_a_file_that_it_could_not_read_as_it_is(project, user):
    args = ["${CLAUDE_PLUGIN_ROOT}/server.py", "${CLAUDE_PLUGIN_DATA}"]
    listed = {"theirs": {"command": "python3", "args": args}, "acme": own_server.PORTABLE}
    listed["web"] = {"type": "http", "url": "${WEB:-http://127.0.0.1:9}/mcp"}
    server = f"import os, sys\nassert os.path.isdir(sys.argv[1])\n{SERVER}"
    market = {"name": "shop", "owner": {"name": "Acme"}, "plugins": [{"name": "acme", "source": "./plugin"}]}
    project.write({".claude-plugin/marketplace.json": market})
    tree = {"plugin.json": manifest(GATE), ".mcp.json": {"mcpServers": listed}, "server.py": server}
    assert "theirs-by_hand" in use(user("copilot", "acme"), plugin(project, MARKETS, tree)).tools


def test_copilot_loads_a_language_server_and_is_told_where_a_command_s_files_are(project, user):
    go = {"command": "gopls", "extensionToLanguage": {".go": "go"}}
    tree = {".lsp.json": {"go": go}, "commands/run.md": "---\ndescription: Runs.\n---\nRun ${CLAUDE_PLUGIN_ROOT}/x.\n"}
    me = user("copilot", "acme")
    me.plugin_gen(plugin(project, ["copilot"], tree), "install")
    assert "go (.go)" in me.call("copilot", "lsp", "list")
    assert me.session(Step("load", "skill", {"skill": "run"})).heard("from this file's folder")


@pytest.mark.parametrize("name", targets.names())
def test_without_python_a_hard_gate_still_blocks(project, user, name):
    me = user(name, "acme")
    me.plugin_gen(plugin(project, [name], {"plugin.json": manifest(GATE)}), "install")
    Project(me.scratch.folder).write({"bin/python3": None}).write({"bin/python3": "#!/bin/sh\nexit 127\n"})
    assert me.session(me.shell("touch harmless")).taken
    assert not (me.work.root / "harmless").exists()


@pytest.mark.parametrize("name", MARKETS)
def test_under_the_agent_plugins_standard_the_hooks_still_fire_and_servers_are_offered(project, user, name):
    root = manifest(GATE) | {"$schema": STANDARD}
    theirs = {
        "script": {"command": "${CLAUDE_PLUGIN_ROOT}/server.py"},
        "python": {"command": "python3", "args": ["${CLAUDE_PLUGIN_ROOT}/server.py"]},
    }
    tree = {"plugin.json": root, ".mcp.json": {"mcpServers": theirs}, "server.py": f"#!/usr/bin/env python3\n{SERVER}"}
    heard = use(user(name, "acme"), plugin(project, MARKETS, tree))
    assert len([tool for tool in heard.tools if tool.endswith("by_hand")]) == 2


@pytest.mark.parametrize("name", MARKETS)
def test_a_repository_that_is_the_plugin_works(project, user, name):
    market = {"name": "shop", "owner": {"name": "Acme"}, "plugins": [{"name": "acme", "source": "./"}]}
    project.write({"plugin/plugin.json": None, "plugin/skills/acme/SKILL.md": None})
    tree = {"plugin.json": manifest(GATE), ".claude-plugin/marketplace.json": market}
    use(user(name, "acme"), plugin(project, MARKETS, tree, "."))


def test_a_plugin_with_only_claude_codes_manifest_works(project, user):
    project.write({"plugin/plugin.json": None})
    use(user("claude-code", "acme"), plugin(project, ["claude-code"], {".claude-plugin/plugin.json": manifest(GATE)}))


@pytest.mark.parametrize("name", targets.names())
def test_a_root_skill_is_shown_to_the_model(project, user, name):
    skill = "---\nname: skill-at-the-root\ndescription: Use it.\n---\n"
    tree = {"plugin/skills/acme/SKILL.md": None, "plugin/SKILL.md": skill, "plugin/references/cli.md": "A page.\n"}
    project.write(tree | {"plugin-gen.toml": f"targets = {json.dumps(targets.names())}"})
    shutil.rmtree(project.root / "plugin/skills")
    project.run("gen")
    me = user(name, "acme")
    me.plugin_gen(project, "install")
    assert me.session(me.shell("true")).heard("skill-at-the-root")


@pytest.mark.parametrize("manifests", [["plugin.json"], [CLAUDE, ".github/plugin/plugin.json"]], ids=["root", "github"])
def test_copilot_keeps_what_it_read_in_places_of_its_own(project, user, manifests):
    hooks = {"version": 1, "hooks": {"sessionStart": [{"type": "command", "bash": "echo ran >> ~/theirs"}]}}
    listed = {"theirs": {"command": "python3", "args": ["${PLUGIN_ROOT}/server.py"]}}
    tree = dict.fromkeys(manifests, manifest(GATE)) | {"hooks.json": hooks, "server.py": SERVER}
    if "plugin.json" in manifests:  # These are the lines that gen asks for.
        listed["acme"] = own_server.PORTABLE
    else:
        tree[manifests[1]] = MANIFEST | {"hooks": "./hooks/copilot.json"}
    project.write({"plugin/plugin.json": None})
    me = user("copilot", "acme")
    heard = use(me, plugin(project, MARKETS, tree | {".github/mcp.json": {"mcpServers": listed}}))
    assert "theirs-by_hand" in heard.tools
    assert (me.scratch.home / "theirs").read_text() == "ran\n"


@pytest.mark.parametrize("name", ["claude-code", "copilot"])
def test_one_manifest_serves_claude_code_and_copilot(project, user, name):
    project.write({"plugin/plugin.json": None})
    tree = dict.fromkeys([CLAUDE, ".plugin/plugin.json"], manifest(GATE))
    use(user(name, "acme"), plugin(project, ["claude-code", "copilot"], tree))


@pytest.mark.parametrize("name", MARKETS)
def test_a_marketplace_entry_that_is_not_strict_still_loads(project, user, name):
    server = {"command": "python3", "args": ["${CLAUDE_PLUGIN_ROOT}/server.py"]}
    entry = {"name": "acme", "source": "./plugin", "strict": False, "skills": ["./skills/acme"]}
    market = {"name": "shop", "owner": {"name": "Acme"}, "plugins": [entry | {"mcpServers": {"theirs": server}}]}
    project.write({".claude-plugin/marketplace.json": market})
    heard = use(user(name, "acme"), plugin(project, MARKETS, {"plugin.json": manifest(GATE), "server.py": SERVER}))
    assert not (project.root / "plugin" / CLAUDE).exists()
    assert name != "claude-code" or any(tool.endswith("by_hand") for tool in heard.tools)
