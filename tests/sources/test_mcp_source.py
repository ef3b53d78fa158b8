import contextlib
import http.server
import json
import socket
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from hypothesis import given

from generator.contract.changes.tools import compare
from generator.core.errors import InputError, SourceError
from generator.core.values import json_text
from generator.sources.mcp import client
from generator.sources.mcp.listing import normalised
from tests.support import corpus
from tests.support.processes import eventually, is_running
from tests.support.schemas import schemas
from tests.support.sources import result_of

SCRIPTED = ["python", "-I", "-S", str(Path(__file__).parents[1] / "support/scripted_server.py")]
SDK_SERVER = '''
import socket, sys
import uvicorn
from mcp.server.mcpserver import MCPServer

server = MCPServer("real", instructions="Search first.\\n\\n    # Then add.")

@server.tool()
def add(a: int, b: int | None = None) -> int:
    """Add two numbers.

    Args:
        a: the first
    """

@server.prompt()
def review(path: str, tone: str = "kind") -> str:
    """Review a file."""

@server.resource("notes://index", mime_type="text/markdown")
def index() -> str:
    """Every note."""

@server.resource("notes://note/{name}")
def note(name: str) -> str:
    """One note."""

if sys.argv[1:]:
    app = getattr(server, sys.argv[1])()
    uvicorn.Server(uvicorn.Config(app, log_level="critical")).run([socket.socket(fileno=int(sys.argv[2]))])
else:
    server.run()
'''


def tool(name, description=None, **properties):
    return {"name": name, "description": description, "inputSchema": {"type": "object", "properties": properties}}


def read(project, python=None, **keys):
    return result_of(project.root, "mcp", "search", python=python and str(python), **keys)["tools"]


def scripted(project, timeout=30, env={}, **script):  # noqa: B006
    return read(project.write({"server.json": script}), command=SCRIPTED, timeout=timeout, env=env)


def names(tools):
    return [found["name"] for found in tools]


@pytest.mark.parametrize(
    "script",
    [
        {},
        {"modern": True},
        {"version": "2024-11-05", "unknown": "exit"},
        {"unknown": "ignore", "timeout": 8},
        {"lastCursor": "1"},
        {"lastCursor": ""},
        {"before": "print('Welcome! {\"level\": 1}'); print('{}'); sys.stdout.buffer.write(b'\\xff\\n')"},
        {"before": "print('Starting... ', end='')"},
        {"before": "print('x' * 3_000_000, file=sys.stderr)"},
        {"before": "print(json.dumps({'jsonrpc': '2.0', 'id': 'r', 'method': 'roots/list'}))"},
    ],
    ids=json.dumps,
)
def test_every_page_is_read_and_sorted_whatever_the_era_and_the_noise(project, script):
    assert names(scripted(project, pages=[[tool("c")], [tool("a"), tool("d")], [], [tool("b")]], **script)) == [*"abcd"]


def test_tools_that_only_a_capable_client_is_shown_are_listed(project):
    assert names(scripted(project, gated=[tool("ask")])) == ["ask"]


def test_a_server_with_only_prompts_has_no_tools(project):
    assert scripted(project, pages=[]) == []


@pytest.mark.parametrize("unknown", ["exit", "ignore"])
def test_a_server_that_claims_prompts_and_cannot_list_them_still_gives_its_tools(project, unknown):
    claim = "offered['prompts'] = {}"
    assert names(scripted(project, timeout=4, pages=[[tool("a")]], before=claim, unknown=unknown)) == ["a"]


def test_neither_secrets_nor_this_machines_paths_are_recorded(project, monkeypatch):
    monkeypatch.setenv("TOKEN", "granted-to-the-server")
    monkeypatch.setenv("SECRET", "kept-from-the-server")
    listed = tool("a", "<TOKEN> <SECRET> <HOME>", folder={"default": "<CWD>/data"})
    [found] = scripted(project, pages=[[listed]], env={"TOKEN": "${TOKEN}"})
    assert found["description"] == "$TOKEN unset ~"
    assert found["inputSchema"]["properties"]["folder"] == {"default": "./data"}


def nested(depth):
    return json.loads('{"items":' * depth + "{}" + "}" * depth)


@pytest.mark.parametrize(
    ("script", "said"),
    [
        ({"before": "sys.exit('no database')"}, "exited 1.*\n  no database"),
        ({"before": "os.fork() and os._exit(4); __import__('time').sleep(60)"}, "exited 4"),
        ({"before": "__import__('time').sleep(60)", "timeout": 0.3}, "did not list its tools in 0.3 s"),
        ({"before": "while True: print('x' * 9999, end='')"}, "limit of 32 MiB"),
        ({"before": "while True: print('x' * 9999)"}, "limit of 32 MiB"),
        ({"endless": True}, "limit of 20 pages"),
        ({"version": "1999-01-01"}, "1999-01-01"),
        ({"pages": [[{"name": "a"}]]}, r"tools\[0\].inputSchema"),
        ({"pages": [[tool("a", "one"), tool("a", "two")]]}, 'two different tools called "a"'),
        ({"pages": [[tool("a", x=nested(70))]]}, "limit of 64 levels"),
        ({"pages": [[tool("a", x=nested(300))]]}, "not JSON-RPC"),
        ({"pages": [[tool("a", "\ud800")]]}, "not JSON-RPC"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_server_that_misbehaves_is_named_with_the_cause(project, monkeypatch, capfd, script, said):
    monkeypatch.setattr(client, "MAX_PAGES", 20)
    with pytest.raises(SourceError, match=f"mcp.search: .*{said}"):
        scripted(project, **script)
    assert capfd.readouterr().err == ""


def test_a_missing_program_is_named(project):
    with pytest.raises(SourceError, match="`no-such-server` cannot start"):
        read(project, command=["no-such-server"])


def test_nothing_that_a_server_started_is_left_running(project):
    start = "import subprocess; child = subprocess.Popen(['sleep', '60'])"
    scripted(
        project, before=f"{start}; Path({str(project.root / 'pids')!r}).write_text(f'{{os.getpid()}} {{child.pid}}')"
    )
    eventually(lambda: not any(map(is_running, project.read("pids").split())))


@contextlib.contextmanager
def listening(project, app):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        argv = [sys.executable, "real.py", app, str(listener.fileno())]
        with subprocess.Popen(argv, cwd=project.root, pass_fds=[listener.fileno()]) as server:
            try:
                yield f"http://127.0.0.1:{listener.getsockname()[1]}"
            finally:
                server.kill()


def test_a_server_on_the_sdk_gives_the_same_tools_over_each_transport(project):
    [add] = read(project.write({"real.py": SDK_SERVER}), command=["python", "real.py"])
    assert add["description"] == "Add two numbers.\n\nArgs:\n    a: the first"
    assert add["inputSchema"]["properties"]["b"]["default"] is None
    with listening(project, "streamable_http_app") as address:
        assert read(project, url=f"{address}/mcp") == [add]
        with pytest.raises(SourceError, match="/elsewhere answered HTTP 404"):
            read(project, url=f"{address}/elsewhere")
    with listening(project, "sse_app") as address:
        assert read(project, url=f"{address}/sse") == [add]


@contextlib.contextmanager
def answering(respond, heard=None):
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            if heard is not None:
                heard.append(self.headers)
            status, body = respond(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            with contextlib.suppress(OSError):
                self.wfile.write(json.dumps(body).encode())

        def log_message(self, *_):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def test_an_http_server_without_the_handshake_is_read(project):
    def respond(request):
        results = {
            "server/discover": {"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}},
            "tools/list": {"tools": [{"name": "a", "inputSchema": {"type": "object"}}]},
        }
        if request["method"] not in results:
            return 400, "a header is missing"
        result = results[request["method"]] | {"resultType": "complete", "ttlMs": 0, "cacheScope": "public"}
        return 200, {"jsonrpc": "2.0", "id": request["id"], "result": result}

    with answering(respond) as host:
        assert names(read(project, url=f"http://{host}/mcp")) == ["a"]


@pytest.mark.parametrize(
    ("status", "size", "said"), [(401, 0, "HTTP 401"), (200, 33 << 20, "limit of 32 MiB"), (200, 0, "answered with")]
)
def test_an_http_failure_is_explained_without_the_addresss_secrets(project, status, size, said):
    with answering(lambda _: (status, "x" * size)) as host, pytest.raises(SourceError, match=said) as raised:
        read(project, url=f"http://user:hidden@{host}/mcp?key=hidden")
    assert "hidden" not in str(raised.value)


def test_prompts_resources_and_instructions_reach_the_contract_and_the_page(project):
    project.write({"real.py": SDK_SERVER, "plugin-gen.toml": '[mcp.real]\ncommand = ["python", "real.py"]\n'})
    project.run("gen")
    entry, page = project.contract["mcp"]["real"], project.reference("mcp.md")
    arguments = [{"name": "path", "required": True}, {"name": "tone"}]
    assert entry["prompts"] == [{"name": "review", "description": "Review a file.", "arguments": arguments}]
    assert entry["instructions"] == "Search first.\n\n# Then add."
    assert "```\nSearch first.\n\n# Then add.\n```" in page
    assert "### real (prompts)\n\n- `review` Review a file.\n  - `path`\n  - `tone?`\n" in page
    assert "- `notes://index` (text/markdown) Every note.\n" in page
    assert "- `notes://note/{name}` (text/plain) One note.\n" in page


def offering(results, **hello):
    """Answers as a server that has these results for its methods. A string stands for an error."""
    hello |= {"protocolVersion": "2025-06-18", "serverInfo": {"name": "s", "version": "1"}}
    results = {"initialize": hello | {"capabilities": {"prompts": {}, "resources": {}}}} | results

    def respond(request):
        result = results.get(request["method"])
        error = {"code": -32603 if result else -32601, "message": result or "no such method"}
        answer = {"result": result} if isinstance(result, dict) else {"error": error}
        return (200, {"jsonrpc": "2.0", "id": request["id"], **answer}) if "id" in request else (202, "")

    return respond


def test_a_list_that_fails_is_named_and_the_others_are_kept(project):
    templates = [{"uriTemplate": f"a://{name}/{{id}}", "name": name, "annotations": {"priority": 1}} for name in "zaz"]
    results = {"resources/list": "no database", "resources/templates/list": {"resourceTemplates": templates}}
    with answering(offering(results)) as host:
        done = project.write({"plugin-gen.toml": f'[mcp.kb]\nurl = "http://{host}/mcp"\n'}).run("gen")
    assert project.contract["mcp"]["kb"] == {
        "tools": [],
        "resourceTemplates": [{"uriTemplate": f"a://{name}/{{id}}", "name": name} for name in "az"],
    }
    assert "resources are left out, because it answered with error -32603: no database" in done.stdout + done.stderr


HEADERS = {"Authorization": "Bearer ${KB_TOKEN}", "X-Api-Key": "written-key", "X-Format": "text/plain"}


def test_headers_are_sent_and_no_secret_is_recorded(project, monkeypatch):
    monkeypatch.setenv("KB_TOKEN", "made-up-token\n")
    heard, prompts = [], {"prompts": [{"name": "a", "description": "For made-up-token"}]}
    with answering(offering({"prompts/list": prompts}, instructions="written-key text/plain"), heard) as host:
        entry = result_of(project.root, "mcp", "kb", url=f"http://{host}/mcp", headers=HEADERS)
    assert {(one["Authorization"], one["X-Api-Key"]) for one in heard} == {("Bearer made-up-token", "written-key")}
    assert (entry["instructions"], entry["prompts"][0]["description"]) == ("<X-Api-Key> text/plain", "For $KB_TOKEN")


def test_a_headers_value_in_a_name_that_cannot_be_changed_is_an_error(project, monkeypatch):
    monkeypatch.setenv("KB_TOKEN", "made-up-token")
    respond = offering({"tools/list": {"tools": [tool("made-up-token")]}})
    with answering(respond) as host, pytest.raises(SourceError, match="has a header's value in a tool's"):
        read(project, url=f"http://{host}/mcp", headers=HEADERS)


@pytest.mark.parametrize(
    ("token", "said"),
    [
        ("made-up-token", r"refused \$KB_TOKEN"),
        ("made-up\ntoken", "headers.Authorization: its value is not one line of ASCII"),
        ("made-up-tökén", "headers.Authorization: its value is not one line of ASCII"),
        (None, r"headers.Authorization: \$KB_TOKEN is not set"),
    ],
)
def test_no_error_holds_a_headers_value(project, monkeypatch, token, said):
    if token:
        monkeypatch.setenv("KB_TOKEN", token)
    with (
        answering(offering({"initialize": f"refused {token} " * 100})) as host,
        pytest.raises((InputError, SourceError), match=said) as raised,
    ):
        read(project, url=f"http://{host}/mcp", headers=HEADERS)
    assert "made-" not in str(raised.value)


def test_an_address_where_nothing_listens_is_an_error(project):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        with pytest.raises(SourceError, match="check that it is running"):
            read(project, url=f"http://127.0.0.1:{reserved.getsockname()[1]}/mcp")


def test_docstrings_and_order_give_the_same_bytes_however_they_arrive():
    one = tool(
        "a",
        "Top.\n\n    More.\n      Indented.\n    ",
        x={"enum": [10, 2], "title": "X"},
        y={"type": ["null", "string"]},
    )
    two = tool(
        "a", "Top.\r\n\r\nMore.\r\n  Indented.\r\n", y={"type": ["string", "null"]}, x={"title": "X", "enum": [2, 10]}
    )
    assert json_text(normalised([one], str)) == json_text(normalised([two], str))


def test_order_that_a_caller_can_observe_is_kept():
    listed = tool(
        "a",
        "d",
        default={"default": {"enum": [2, 1], "description": " x "}},
        labelled={"enum": [2, 1], "enumNames": ["two", "one"]},
        pair={"prefixItems": [{"type": "string"}, {"type": "integer"}]},
    )
    assert normalised([listed], str) == [listed]


@given(schemas)
def test_normalising_changes_nothing_that_a_caller_can_observe(schema):
    listed = {"name": "a", "inputSchema": {"properties": {}, **schema}}
    [found] = normalised([listed], str)
    assert not list(compare("a", listed, found))
    assert json_text(normalised([found], str)) == json_text([found])


def test_a_changed_server_moves_the_version_and_a_reordered_one_does_not(project):
    def pages(*tools):
        return {"server.json": {"pages": [list(tools)]}}

    config = f'[mcp.search]\ncommand = {json.dumps(SCRIPTED)}\ninputs = ["server.json"]\n'
    project.write({"plugin-gen.toml": config, **pages(tool("a", "one"), tool("b"))})
    assert project.bump(pages(tool("b"), tool("a", "one"))) == "none"
    assert project.bump(pages(tool("b"), tool("a", "two"))) == "patch"
    assert project.bump(pages(tool("b", description=None, title={"type": "string"}), tool("a", "two"))) == "minor"
    assert "`title?: string`" in project.reference("mcp.md")


@pytest.mark.corpus
def test_mcp_server_git_gives_the_same_tools_on_two_pythons(project):
    pythons = [sys.executable, corpus.find_python("3.13") or sys.executable]
    first, second = (
        read(project, corpus.venv("mcp-server-git==2026.10.19", python=python), command=["mcp-server-git"])
        for python in pythons
    )
    assert {"git_add", "git_commit", "git_log", "git_status"} < set(names(first))
    assert json_text(first) == json_text(second)


@pytest.mark.corpus
def test_the_everything_server_is_read_whole_and_the_same_twice(project):
    program = corpus.npm("@modelcontextprotocol/server-everything@2026.8.31") / ".bin" / "mcp-server-everything"
    project.write({"plugin-gen.toml": f"[mcp.everything]\ncommand = [{json.dumps(str(program))}]\n"}).run("gen")
    listed = names(project.contract["mcp"]["everything"]["tools"])
    assert {"echo", "get-sum", "get-roots-list", "trigger-elicitation-request"} < set(listed)
    assert all(f"### everything {name}\n" in project.reference(f"mcp-everything-{name}.md") for name in listed)
    project.run("check", "--no-cache")
