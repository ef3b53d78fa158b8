"""The author's servers, started as each harness starts them."""

import json
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from generator.core.errors import InputError
from generator.runtime.placeholders import expand
from tests.support.carried import carried, part
from tests.support.projects import MANIFEST

MANIFESTS = {
    "codex": "plugin/.codex-plugin/plugin.json",
    "copilot": "plugin/.plugin/plugin.json",
    "gemini": "plugin/.gemini-plugin/gemini-extension.json",
}
REPORT = '#!/bin/sh\nprintf "%s\\n" "$(pwd)" "$KEY" "$@"\n'
STANDARD = "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json"


def entry(wired, target):
    return wired.json(MANIFESTS[target])["mcpServers"]["kb"]


def start(wired, target, stdin="", **variables):
    """Runs the server's entry, with only the variables that the harness would pass on."""
    server = entry(wired, target)
    roots = {"PLUGIN_ROOT": str(wired.plugin), "extensionPath": str(wired.plugin)}
    if target == "codex":
        env = {name: value for name, value in variables.items() if name in server["env_vars"]}
    else:
        env = {name: expand(value, variables) for name, value in server.get("env", {}).items()}
        env |= variables if target == "copilot" else {}
    return subprocess.run(
        [expand(word, roots) for word in (server["command"], *server["args"])],
        cwd=wired.plugin if target == "codex" else wired.work,
        env=wired.env | env | {"PWD": str(wired.work)},
        input=stdin,
        capture_output=True,
        text=True,
        timeout=60,
    )


@pytest.mark.parametrize("target", MANIFESTS)
def test_a_local_server_gets_its_variables_its_settings_and_its_folders(tmp_path, monkeypatch, target):
    monkeypatch.setenv("KB_KEY", "known-at-gen")
    args = [
        "${CLAUDE_PLUGIN_DATA}",
        "${CLAUDE_PROJECT_DIR}/a",
        "${NONE:-b}",
        "${user_config.zone}",
        "${user_config.id}",
    ]
    server = {"command": "${CLAUDE_PLUGIN_ROOT}/kb", "args": args, "env": {"KEY": "<${KB_KEY}>"}}
    settings = {"zone": {"default": "north"}, "id": {"sensitive": True}}
    wired = carried(tmp_path, {"kb": REPORT}, [target], mcpServers={"kb": server}, userConfig=settings)
    folder, key, data, *rest = start(wired, target, KB_KEY="a $b `c`", ACME_ID="7").stdout.splitlines()
    assert [folder, key, *rest] == [str(wired.work), "<a $b `c`>", f"{wired.work}/a", "b", "north", "7"]
    assert (tmp_path / data).is_dir() and not data.startswith(str(wired.plugin))
    assert not any(b"known-at-gen" in content for content in wired.tree().values())


def test_what_a_harness_can_say_itself_needs_no_launcher(tmp_path):
    headers = {"Authorization": "Bearer ${TOKEN}", "X-Key": "${KEY}", "X-App": "acme"}
    remote = {"type": "http", "url": "http://127.0.0.1:9/mcp", "headers": headers}
    local = {"command": "kb", "env": {"KEY": "${KEY}", "MODE": "fast"}}
    wired = carried(tmp_path, mcpServers={"kb": local, "web": remote})
    assert wired.json(MANIFESTS["codex"])["mcpServers"] == {
        "kb": {"command": "kb", "env": {"MODE": "fast"}, "env_vars": ["KEY"]},
        "web": {
            "type": "http",
            "url": remote["url"],
            "bearer_token_env_var": "TOKEN",
            "env_http_headers": {"X-Key": "KEY"},
            "http_headers": {"X-App": "acme"},
        },
    }
    assert (entry(wired, "gemini"), entry(wired, "copilot")) == (local, local | {"cwd": "."})
    assert not (wired.plugin / "runtime").exists()


def test_a_server_with_paths_from_the_plugins_folder_starts_there(tmp_path):
    wired = carried(tmp_path, {"kb.js": ""}, mcpServers={"kb": {"command": "node", "args": ["./kb.js"], "cwd": "."}})
    assert [entry(wired, target)["cwd"] for target in MANIFESTS] == [".", "${PLUGIN_ROOT}", "${extensionPath}"]


def test_a_failure_to_start_shows_no_variables_value(tmp_path):
    wired = carried(tmp_path, listed=["codex"], mcpServers={"kb": {"command": "${KEY}"}})
    done = start(wired, "codex", KEY="hush")
    assert done.returncode == 1 and "kb cannot start" in done.stderr and "hush" not in done.stderr


@pytest.fixture
def remote():
    """The address of a server, and the path and headers of each request to it."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            seen.append((self.path, self.headers))
            answer = json.dumps({"jsonrpc": "2.0", "id": message.get("id"), "result": {"protocolVersion": "v"}})
            is_first = message["method"] == "initialize"
            self.send_response(302 if self.path == "/moved" else 200 if "id" in message else 202)
            self.send_header("Location", "/elsewhere")
            self.send_header("Mcp-Session-Id", "one")
            self.send_header("Content-Type", "application/json" if is_first else "text/event-stream")
            self.end_headers()
            if self.path != "/moved" and "id" in message:
                self.wfile.write((answer if is_first else f": hi\r\n\r\ndata: {answer}\r\n\r\n").encode())

        def do_GET(self):
            seen.append((self.path, self.headers))

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        yield f"http://127.0.0.1:{server.server_port}", seen
        server.shutdown()


@pytest.mark.parametrize("target", ["codex", "copilot"])
def test_a_server_whose_address_is_a_variable_is_reached_through_the_bridge(tmp_path, remote, target):
    url, seen = remote
    server = {"type": "http", "url": f"${{KB_URL:-{url}/default}}", "headers": {"X-Key": "key ${KEY}"}}
    wired = carried(tmp_path, listed=[target], mcpServers={"kb": server})
    messages = [{"id": 1, "method": "initialize"}, {"method": "notifications/initialized"}, {"id": 2, "method": "ping"}]
    lines = [json.dumps(message) + "\n" for message in messages]
    answers = [json.loads(line) for line in start(wired, target, "".join(lines), KEY="hush").stdout.splitlines()]
    assert [(answer["id"], "result" in answer) for answer in answers] == [(1, True), (2, True)]
    path, headers = seen[-1]
    assert [path, *map(headers.get, ["X-Key", "Mcp-Session-Id", "MCP-Protocol-Version"])] == [
        "/default",
        "key hush",
        "one",
        "v",
    ]
    assert "302" in json.loads(start(wired, target, lines[0], KB_URL=f"{url}/moved").stdout)["error"]["message"]
    assert seen[-1][0] == "/moved"
    assert "hush" not in start(wired, target, lines[0], KB_URL="hush").stdout


def test_copilot_s_copy_lacks_the_file_that_would_break_its_servers_and_the_other_way_is_reported(tmp_path):
    listed = {"kb": {"command": "${CLAUDE_PLUGIN_ROOT}/kb", "args": ["${CLAUDE_PLUGIN_DATA}"]}}
    listed["web"] = {"type": "http", "url": "${KB_URL}/mcp"}
    wired = carried(tmp_path, {"kb": REPORT, ".mcp.json": {"mcpServers": listed}})
    assert part(wired, "copilot", "server", "kb").reaches == "converted"
    assert any("${KB_URL}" in notice.text and "move" in notice.text for notice in wired.plan.plugins[0].content.notices)
    assert start(wired, "copilot").stdout.strip().endswith("plugin-gen/copilot/acme")

    def is_packed(target):
        wired.run("pack", "--target", target, target)
        return (wired.root / target / "plugins/acme/.mcp.json").exists()

    assert [is_packed("copilot"), is_packed("claude-code")] == [False, True]
    wired.write({"plugin/.mcp.json": {"mcpServers": {"kb": {"command": "kb", "args": ["${KB_KEY}"]}}}}).gen()
    assert (
        not is_packed("copilot") and "starts in the plugin's folder" in part(wired, "copilot", "server", "kb").lossage
    )
    wired.write({"plugin/.mcp.json": {"mcpServers": {"kb": {"type": "http", "url": "http://kb/${KB_KEY}"}}}}).gen()
    assert is_packed("copilot") and part(wired, "copilot", "server", "kb")[2:] == ("native", "")


@pytest.mark.parametrize("in_file", [True, False])
def test_a_variable_that_copilot_keeps_from_servers_is_named(tmp_path, in_file):
    listed = {"mcpServers": {"kb": {"type": "http", "url": "http://kb", "headers": {"X-Key": "${GITHUB_TOKEN}"}}}}
    wired = carried(tmp_path, {".mcp.json": listed}) if in_file else carried(tmp_path, **listed)
    assert [name for name in MANIFESTS if "GITHUB_TOKEN" in part(wired, name, "server", "kb").lossage] == ["copilot"]


def test_gemini_asks_for_the_settings_and_its_ban_on_some_variables_is_kept(tmp_path):
    server = {"command": "kb", "env": {"NODE_PATH": "${CLAUDE_PLUGIN_DATA}", "KEY": "${user_config.key}"}}
    setting = {"title": "Key", "description": "Yours.", "sensitive": True, "required": True}
    wired = carried(tmp_path, mcpServers={"kb": server}, userConfig={"key": setting})
    asked = {"name": "Key", "description": "Yours.", "envVar": "ACME_KEY", "sensitive": True}
    assert wired.json(MANIFESTS["gemini"])["settings"] == [asked]
    assert entry(wired, "gemini")["env"] == {"KEY": "${ACME_KEY}"}
    assert "NODE_PATH" in part(wired, "gemini", "server", "kb").lossage


def test_a_language_server_is_converted_for_copilot_and_each_loss_names_the_plugin(tmp_path):
    go = {"command": "gopls", "extensionToLanguage": {".go": "go"}}
    wired = carried(tmp_path, {".lsp.json": {"go": go}}, lspServers={f"more{n}": go for n in range(6)})
    assert wired.json(MANIFESTS["copilot"])["lspServers"]["go"]["fileExtensions"] == {".go": "go"}
    assert [part(wired, name, "lsp-server", "go").reaches for name in MANIFESTS] == ["absent", "converted", "absent"]
    notice = wired.plan.plugins[0].content.notices[0]
    assert notice.file == wired.plugin / "plugin.json" and "more3 and 2 more" in notice.text
    wired.write({"plugin/lsp.json": {"lspServers": {"own": {"command": "own", "fileExtensions": {".a": "a"}}}}}).gen()
    assert [part(wired, "copilot", "lsp-server", name).reaches for name in ("go", "own")] == ["absent", "native"]
    wired.write({"plugin/lsp.json": None, "plugin/.lsp.json": "{"}).gen()
    assert part(wired, "copilot", "lsp-server", ".lsp.json").reaches == "absent"


def test_manifest_keys_go_to_the_harness_that_knows_them(tmp_path):
    keys = {"workflows": "./flows", "settings": {"agent": "a"}, "themes": [{"name": "dark"}], "metadata": {"team": "x"}}
    wired = carried(tmp_path, **keys)
    claude, gemini = wired.json("plugin/.claude-plugin/plugin.json"), wired.json(MANIFESTS["gemini"])
    assert (claude.keys() & keys.keys(), claude["metadata"]["team"]) == ({"workflows", "settings", "metadata"}, "x")
    assert gemini.keys() & keys.keys() == {"themes", "metadata"}
    assert part(wired, "gemini", "workflow", "workflows").reaches == "absent"


@pytest.mark.parametrize(
    ("keys", "fault"),
    [({"skills": ["./skills/acme/SKILL.md"]}, "is a file"), ({"$schema": STANDARD, "name": "My_Plugin"}, "forbids")],
)
def test_a_manifest_that_would_load_nothing_is_an_error_unless_gen_writes_nothing(tmp_path, keys, fault):
    with pytest.raises(InputError, match=fault):
        carried(tmp_path / "written", **keys)
    wired = carried(tmp_path / "complete", {".claude-plugin/plugin.json": MANIFEST}, ["claude-code"], **keys)
    assert any(fault in notice.text for notice in wired.plan.plugins[0].content.notices)


def test_a_server_with_nothing_to_start_is_absent(tmp_path):
    wired = carried(tmp_path, {".mcp.json": {"mcpServers": {"kb": {"args": ["x"]}}}})
    assert {part(wired, target, "server", "kb").reaches for target in ("claude-code", "codex", "gemini")} == {"absent"}


@pytest.mark.parametrize("text", ["\n---\ntools: Read\n---\nB\n", "---\ntools: Read\nB\n"])
def test_an_agent_whose_front_matter_is_not_read_is_not_converted_without_its_restrictions(tmp_path, text):
    agent = part(carried(tmp_path, {"agents/a.md": text}), "gemini", "agent", "a")
    assert (agent.reaches, "front matter is not read" in agent.lossage) == ("absent", True)
