import contextlib
import json
import os
import re
import shutil
import signal
import stat
import sys
from pathlib import Path

import anyio
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import corpus
from tests.support.processes import eventually, is_running
from tests.support.projects import ROOT
from tests.support.serving import MODERN, Wire

ACME = """#!/bin/sh
verb=$1; shift
case $verb in
sh | launch) eval "$1" ;;
*) printf '%s\\n' "$@" ;;
esac
"""
UNSET = dict.fromkeys(["TMUX", "COPILOT_AGENT_SESSION_ID", "CLAUDE_PROJECT_DIR"])
SCRIPT = [{"name": "script", "required": True}]
COMMANDS = [
    {"path": ["sh"], "summary": "Run a script", "effect": "write", "positionals": SCRIPT},
    {"path": ["launch"], "summary": "Run a script", "effect": "spawn", "positionals": SCRIPT},
    {"path": ["echo"], "summary": "Print", "positionals": ["[words…]"], "options": {"count": {"type": "integer"}}},
    {"path": ["pane"], "summary": "Print", "requires": "tmux"},
    {"path": ["token"], "summary": "Print", "requires": ["env:ACME_TOKEN", "bin:acme-helper"]},
    {"path": ["daemon"], "summary": "Serve", "effect": "serve"},
]
READS_STDIN = [COMMANDS[0] | {"stdin": True, "positionals": [*SCRIPT, {"name": "file", "required": False}]}]
# A child, one whose parent has gone, and one that ignores SIGTERM in an empty environment.
FAMILY = """
echo $$ > started
sleep 60 & echo $! >> started
(sleep 60 & echo $! >> started)
(trap '' TERM; exec env -i sleep 60) & echo $! >> started
mv started pids
"""


@pytest.fixture(scope="module", params=["current", "3.9"])
def python(request):
    return sys.executable if request.param == "current" else corpus.find_python("3.9") or pytest.skip("no Python 3.9")


@pytest.fixture
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("scratch")


@pytest.fixture
def serve(project, python, scratch):
    """Starts the server from a plugin's folder, as a harness does."""
    shutil.copytree(
        ROOT / "generator/runtime", project.root / "plugin/runtime", ignore=shutil.ignore_patterns("*cache*")
    )
    project.write({"plugin/bin/acme": ACME})
    with contextlib.ExitStack() as stack:

        def start(cwd=".", env=None, flags=(), **entry):
            entry = {"exit": {"ok": 0, "usage": 2}, "commands": COMMANDS, **entry}
            project.write({"plugin/contract.json": {"contractVersion": 1, "plugin": "acme", "cli": {"acme": entry}}})
            argv = [python, "-I", "-S", project.root / "plugin/runtime/serve.py", *flags]
            return stack.enter_context(Wire(argv, project.root / cwd, UNSET | {"TMPDIR": scratch} | (env or {})))

        yield start


def report(server, script):
    return server.call("acme_sh", script=script)["structuredContent"]


def refusal(server, tool, **arguments):
    result = server.call(tool, **arguments)
    assert result["isError"]
    assert "structuredContent" not in result
    return result["content"][0]["text"]


def family(project):
    eventually((project.root / "pids").exists)
    pids = project.read("pids").split()
    assert len(pids) == 4
    return pids


def test_both_eras_are_answered_in_their_own_form_and_nothing_is_written(project, serve):
    server = serve()
    before = project.tree()
    assert server.ask("server/discover", _meta=MODERN)["result"]["supportedVersions"] == ["2026-07-28"]
    modern = server.ask("tools/list", _meta=MODERN)["result"]
    assert (modern["resultType"], modern["ttlMs"], modern["cacheScope"]) == ("complete", 0, "public")
    assert [tool["name"] for tool in modern["tools"]] == [
        f"acme_{v}" for v in ("echo", "launch", "pane", "sh", "token")
    ]
    for asked, agreed in [("2024-11-05", "2024-11-05"), ("2099-01-01", "2025-11-25")]:
        result = server.ask("initialize", protocolVersion=asked)["result"]
        assert (result["protocolVersion"], result["serverInfo"]) == (agreed, {"name": "acme", "version": "0.1.0"})
    assert server.ask("tools/list")["result"] == {"tools": modern["tools"]}
    error = server.ask("tools/list", _meta=MODERN | {"io.modelcontextprotocol/protocolVersion": "2099"})["error"]
    assert (error["code"], error["data"]) == (-32022, {"supported": ["2026-07-28"], "requested": "2099"})
    assert [server.ask(method, _meta=MODERN)["error"]["code"] for method in ("ping", "initialize")] == [-32601] * 2
    server.call("acme_echo")
    assert project.tree() == before


def test_a_result_has_the_exit_code_with_its_name_and_both_streams(serve):
    server = serve()
    result = server.call("acme_sh", script=r"printf 'é\377'; echo wrong >&2; exit 2")
    assert result["structuredContent"] == {"exitCode": 2, "exitName": "usage", "stdout": "é�", "stderr": "wrong\n"}
    assert json.loads(result["content"][0]["text"]) == result["structuredContent"]
    assert result["isError"]
    assert not server.call("acme_sh", script="cat")["isError"]
    assert report(server, "kill -9 $$")["error"] == "killed by signal 9"


def test_json_is_structured_unless_that_would_lose_something(serve):
    server = serve()
    assert report(server, """echo '[{"a": 1.5}]'""")["stdout"] == [{"a": 1.5}]
    for text in [
        "7",
        "[NaN]",
        "[1e999]",
        f"[{2**60}]",
        '{"a":1,"a":2}',
        r'["\ud800"]',
        "[" * 99 + "]" * 99,
        "[" * 9999,
    ]:
        assert report(server, f"printf %s '{text}'")["stdout"] == text


def test_values_reach_the_program_as_words_and_never_as_flags_or_shell(serve):
    server = serve()
    words = ["$(touch x); *", "a b", "'é\""]
    assert server.call("acme_echo", words=words)["structuredContent"]["stdout"].splitlines() == words
    assert "flag" in refusal(server, "acme_echo", words=["--force"])
    assert "count" in refusal(server, "acme_echo", count="many")
    assert "colour" in refusal(server, "acme_echo", colour=True)
    assert "was not run" in refusal(server, "acme_echo", words=["a\0b"])
    assert "was not run" in refusal(server, "acme_echo", words=["x" * 3_000_000])
    assert not server.call("acme_echo", wait_for_previous=True)["isError"]


def test_an_unmet_requirement_or_a_missing_program_is_refused_with_the_reason(project, serve):
    bare = serve()
    assert "$TMUX is not set" in refusal(bare, "acme_pane")
    assert "$ACME_TOKEN" in refusal(bare, "acme_token")
    server = serve(env={"TMUX": "x", "ACME_TOKEN": "x"})
    assert "acme-helper" in refusal(server, "acme_token")
    project.write({"plugin/bin/acme-helper": ACME})
    assert not server.call("acme_token")["isError"]
    assert not server.call("acme_pane")["isError"]
    project.write({"plugin/bin/acme": "#!/no/such/interpreter\n"})
    assert "cannot start" in refusal(server, "acme_pane")
    project.write({"plugin/bin/acme": None})
    assert '"acme" is not in' in refusal(server, "acme_pane")


def test_the_program_is_looked_for_in_the_plugin_then_on_path_then_in_the_project(project, serve):
    server = serve(env={"PATH": project.root / "on-path"})
    folders = ["plugin/bin", "on-path", ".venv/bin", "node_modules/.bin", "bin"]
    project.write({f"{folder}/acme": f"#!/bin/sh\nprintf {folder}" for folder in folders})
    for folder in folders:
        assert report(server, "x")["stdout"] == folder
        project.write({f"{folder}/acme": None})


def test_a_run_prefix_finds_the_plugins_script_and_a_python(project, serve):
    server = serve(env={"PATH": project.root}, run=["python", "scripts/acme.py"])
    project.write({"plugin/scripts/acme.py": "import sys; print(*sys.argv[1:])"})
    assert report(server, "x")["stdout"] == "sh x\n"
    project.write({".venv/bin/python": "#!/bin/sh\nprintf venv"})
    assert report(server, "x")["stdout"] == "venv"


@pytest.mark.parametrize(
    ("cwd", "env", "expected"),
    [
        pytest.param("app", {"PWD": "."}, "app", id="started in the project, with a stale PWD"),
        pytest.param("plugin", {"PWD": "app"}, "app", id="started in the plugin"),
        pytest.param(
            "plugin", {"PWD": "app", "CLAUDE_PROJECT_DIR": "plugin"}, "plugin", id="the project is the plugin"
        ),
        pytest.param("plugin", {"PWD": "app", "CLAUDE_PROJECT_DIR": "."}, "app", id="started from inside Claude Code"),
        pytest.param("plugin", {"PWD": "plugin"}, "harness", id="a shim has reset PWD"),
        pytest.param("plugin", {"PWD": "app", "COPILOT_AGENT_SESSION_ID": "1"}, "harness", id="Copilot's is stale"),
        pytest.param("plugin", {"PWD": "gone"}, "harness", id="PWD has been deleted"),
    ],
)
def test_a_call_runs_in_the_users_project(project, serve, monkeypatch, cwd, env, expected):
    project.write({"app/file": "", "harness/file": ""})
    monkeypatch.chdir(project.root / "harness")
    server = serve(cwd, {name: project.root / folder for name, folder in env.items()})
    assert report(server, "pwd -P")["stdout"] == f"{(project.root / expected).resolve()}\n"


def test_a_call_runs_in_the_folder_that_codex_names(project, serve):
    meta = {"codex/sandbox-state": {"sandboxCwd": project.root.as_uri()}}
    serve("plugin", {"PWD": project.root.parent}).ask(
        "tools/call", name="acme_sh", arguments={"script": "pwd > here"}, _meta=meta
    )
    assert project.read("here") == f"{project.root}\n"


def test_a_repository_that_is_its_own_plugin_is_the_project_and_cannot_shadow_python(project, serve):
    project.write({"plugin/plugin-gen.toml": "", "plugin/subprocess.py": "raise SystemExit(9)"})
    folder = (project.root / "plugin").resolve()
    assert report(serve("plugin", {"PWD": folder}), "pwd -P")["stdout"] == f"{folder}\n"


def test_a_call_is_answered_while_another_is_running(serve):
    server = serve()
    server.start("tools/call", "slow", name="acme_sh", arguments={"script": "until [ -f go ]; do sleep 0.02; done"})
    assert server.ask("tools/call", id="slow", name="acme_echo")["error"]["code"] == -32600
    assert server.ask("tools/call", id="quick", name="acme_echo")["id"] == "quick"
    server.start("tools/call", "go", name="acme_sh", arguments={"script": "touch go"})
    assert {server.receive()["id"], server.receive()["id"]} == {"slow", "go"}


def test_a_long_call_reports_progress_and_calls_past_the_limit_are_refused(project, serve):
    project.edit("plugin/runtime/server.py", "MAX_CALLS = 256", "MAX_CALLS = 1")
    server = serve()
    server.start("tools/call", "slow", name="acme_sh", arguments={"script": "sleep 60"}, _meta={"progressToken": 0})
    assert server.receive()["params"]["progressToken"] == 0
    assert "wait for one to finish" in refusal(server, "acme_echo")


@pytest.mark.parametrize("lines", [9000, 400_000])
def test_long_output_keeps_both_ends_and_is_saved_whole_and_privately(serve, lines):
    result = serve().call("acme_sh", script=f"seq {lines}; echo failed >&2; exit 1")
    text, cut = result["content"][0]["text"], result["structuredContent"]
    assert 12_000 < len(text.encode()) <= 16_000
    assert '"exitCode":1' in text[:500] and "failed" in text[:500]
    assert re.fullmatch(rf"1\n2\n[\d\n]*\n\[.*left out.*\]\n[\d\n]*\n{lines}\n", cut["stdout"])
    saved = Path(cut["truncated"].partition("all are in ")[2])
    assert saved.read_text() == "".join(f"{number + 1}\n" for number in range(lines))
    assert stat.S_IMODE(saved.stat().st_mode) == 0o600


def test_saved_output_is_bounded_and_endless_output_ends_the_call(serve, scratch):
    server = serve()
    endless = report(server, "cat /dev/zero")
    assert "limit of 1 GiB" in endless["error"]
    assert "the first 32 MiB" in endless["truncated"]
    assert [file.stat().st_size for file in scratch.iterdir()] == [32 * 2**20]
    (scratch / "other.txt").touch()
    for _ in range(22):
        report(server, "seq 9000")
    assert len(list(scratch.iterdir())) == 21
    assert (scratch / "other.txt").exists()


def test_output_that_cannot_be_saved_is_still_returned(serve, scratch):
    server = serve()
    report(server, "seq 9000")
    shutil.rmtree(scratch)
    cut = report(server, "seq 9000")
    assert "could not be saved" in cut["truncated"]
    assert cut["stdout"].endswith("9000\n")


def test_colours_and_links_are_removed(serve):
    script = r"printf '\033[1;32m[1]\033[0m'; printf '\033]8;;http://a\007see\033]8;;\007\033(B' >&2"
    assert report(serve(), script) == {"exitCode": 0, "exitName": "ok", "stderr": "see", "stdout": [1]}


def test_a_python_program_speaks_utf_8_whatever_the_system_does(serve):
    server = serve(env={"PYTHONIOENCODING": "cp1252"}, commands=READS_STDIN)
    result = server.call("acme_sh", script=f"{sys.executable} -c 'print(input()[::-1])'", stdin="é→")
    assert result["structuredContent"]["stdout"] == "→é\n"


def test_stdin_is_fed_to_a_verb_that_reads_it_and_a_dash_needs_it(serve):
    server = serve(commands=READS_STDIN)
    for text in ["", "a\0b", "x" * 1_000_000]:
        result = server.call("acme_sh", script="wc -c", file="-", stdin=text)
        assert int(result["structuredContent"]["stdout"]) == len(text)
    assert not server.call("acme_sh", script="true", stdin="x" * 1_000_000)["isError"]
    assert not server.call("acme_sh", script="cat")["isError"]
    assert 'give "stdin" too' in refusal(server, "acme_sh", script="cat", file="-")
    by_default = READS_STDIN[0] | {"positionals": [*SCRIPT, {"name": "file", "required": False, "default": "-"}]}
    assert 'give "stdin" too' in refusal(serve(commands=[by_default]), "acme_sh", script="cat")


def test_a_dash_for_the_output_needs_no_stdin_and_reading_one_fails(serve):
    server = serve(commands=[READS_STDIN[0] | {"positionals": [*SCRIPT, "[output]"]}])
    assert not server.call("acme_sh", script="true", output="-")["isError"]
    assert server.call("acme_sh", script="cat", output="-")["isError"]


def test_a_switch_that_reads_stdin_needs_the_text(serve):
    server = serve(commands=[READS_STDIN[0] | {"options": {"stdin": {"type": "boolean"}}}])
    assert 'give "stdin_text" too' in refusal(server, "acme_sh", script="cat", stdin=True)
    assert server.call("acme_sh", script="cat", stdin_text="hi")["structuredContent"]["stdout"] == "hi"


def test_a_dash_for_a_verb_without_stdin_fails_only_if_the_program_reads_it(serve):
    server = serve(commands=[READS_STDIN[0] | {"stdin": False}])
    assert not server.call("acme_sh", script="echo $2", file="-")["isError"]
    result = server.call("acme_sh", script="cat $2", file="-")
    assert result["isError"]
    assert "no standard input" in result["structuredContent"]["note"]
    assert server.call("acme_sh", script="cat /dev/stdin", file="-")["isError"]


def test_a_flag_that_is_a_dash_does_not_succeed_on_empty_input(serve):
    command = READS_STDIN[0] | {"stdin": False, "options": {"dash": {"type": "boolean", "flag": "-"}}}
    assert serve(commands=[command]).call("acme_sh", script="cat", dash=True)["isError"]


def test_a_variable_stands_in_for_a_required_option_and_may_keep_a_flag_on(serve):
    options = {"token": {"env": ["ACME_TOKEN"]}, "force": {"type": "boolean", "env": ["ACME_FORCE"]}}
    commands = [{"path": ["go"], "summary": "Go", "options": options, "required": ["token"]}]
    server = serve(env={"ACME_TOKEN": "x", "ACME_FORCE": "1"}, commands=commands)
    assert not server.call("acme_go")["isError"]
    assert "$ACME_FORCE turns it on" in refusal(server, "acme_go", force=False)
    for unset in (None, "", "${ACME_TOKEN}"):
        server = serve(env={"ACME_TOKEN": unset, "ACME_FORCE": "0"}, commands=commands)
        assert "$ACME_TOKEN is not set" in refusal(server, "acme_go")
        assert not server.call("acme_go", token="x", force=False)["isError"]


CATALOGUE = ["--tools", "catalogue"]


def text_of(result):
    return result["content"][0]["text"]


def test_the_catalogue_finds_describes_and_runs_a_verb(serve):
    server = serve(flags=CATALOGUE)
    assert "find_verbs" in server.ask("initialize")["result"]["instructions"]
    listed = server.ask("tools/list")["result"]["tools"]
    assert [tool["name"] for tool in listed] == ["find_verbs", "run_read_only", "run_verb"]
    assert "acme_sh [write]: Run a script" in text_of(server.call("find_verbs", query="execute scripts"))
    assert "acme_token" in text_of(server.call("find_verbs", query="zebra"))
    schema = json.loads(text_of(server.call("find_verbs", query="acme_echo")).partition("arguments: ")[2])
    direct = server.call("acme_echo", words=["hi"])
    assert direct["structuredContent"]["stdout"] == "hi\n"
    for arguments in ({"words": ["hi"]}, '{"words": ["hi"]}'):
        assert server.call("run_verb", verb="acme_echo", arguments=arguments, wait_for_previous=True) == direct
    wrong = refusal(server, "run_verb", verb="acme_echo", arguments={"count": "many"})
    assert json.loads(wrong.partition("arguments: ")[2]) == schema
    assert "acme_echo" in refusal(server, "run_verb", verb="echo")
    assert "no verb is called" in refusal(server, "run_verb", verb="acme_daemon")
    assert "must be of type object" in refusal(server, "run_verb", verb="acme_echo", arguments="{")
    assert "required" in refusal(server, "find_verbs")


def test_run_read_only_runs_nothing_but_a_verb_that_is_declared_read(project, serve):
    effects = ["read", "write", "spawn", "destructive", "serve", None]
    commands = [{"path": [str(effect)], "summary": "Go", "effect": effect} for effect in effects]
    project.write({"plugin/bin/acme": '#!/bin/sh\necho "$@" >> ran\n'})
    server = serve(flags=CATALOGUE, commands=commands)
    for verb in [*(f"acme_{effect}" for effect in effects), "run_verb", "acme write"]:
        assert server.call("run_read_only", verb=verb)["isError"] == (verb != "acme_read")
    assert project.read("ran") == "read\n"


def test_a_call_past_its_time_limit_may_tidy_up_and_keeps_what_it_printed(serve):
    script = "trap 'echo tidied; exit' TERM; echo begun; sleep 60 & wait"
    result = serve(env={"PLUGIN_GEN_TIMEOUT": 0.5}).call("acme_sh", script=script)
    assert result["isError"]
    found = result["structuredContent"]
    assert (found["exitCode"], found["stdout"]) == (None, "begun\ntidied\n")
    assert "timed out" in found["error"]


@pytest.mark.parametrize("ending", ["timeout", "cancel", "close", "SIGTERM", "SIGINT", "SIGHUP", "SIGKILL"])
def test_nothing_that_a_call_started_is_left_running(project, serve, ending):
    server = serve(env={"PLUGIN_GEN_TIMEOUT": 2} if ending == "timeout" else {})
    server.start("tools/call", 7, name="acme_launch", arguments={"script": FAMILY + "wait"})
    pids = family(project)
    if ending == "cancel":
        server.send({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 7}})
    elif ending == "close":
        server.stdin.close()
    elif ending != "timeout":
        os.killpg(server.pid, getattr(signal, ending))
    eventually(lambda: not any(map(is_running, pids)))
    if ending == "cancel":
        server.stdin.close()
        assert server.stdout.read() == b""


@pytest.mark.parametrize(("tool", "survivors"), [("acme_sh", 0), ("acme_launch", 3)])
def test_only_a_spawn_verb_that_finished_may_leave_processes_behind(project, serve, tool, survivors):
    server = serve()
    assert not server.call(tool, script=FAMILY)["isError"]
    server.stdin.close()
    assert server.wait() == 0
    pids = family(project)
    eventually(lambda: sum(map(is_running, pids)) == survivors)
    for pid in filter(is_running, pids):
        os.kill(int(pid), signal.SIGKILL)


@pytest.mark.parametrize("threads", range(4))
def test_a_call_is_answered_and_ended_when_a_thread_cannot_start(project, serve, threads):
    failing = f"""
def start(thread, real=threading.Thread.start, count=iter(range(99))):
    if next(count) == {threads}:
        open("pids", "w").write(str(*groups()))
        raise RuntimeError("can't start new thread")
    real(thread)
threading.Thread.start = start
"""
    project.write({"plugin/runtime/process.py": project.read("plugin/runtime/process.py") + failing})
    server = serve()
    answer = server.ask("tools/call", name="acme_sh", arguments={"script": "sleep 60"})
    assert "no room for another thread" in answer["error"]["message"]
    assert not is_running(project.read("pids"))
    assert report(server, "echo next")["stdout"] == "next\n"


@pytest.mark.parametrize(("module", "line"), [("output", "    def exact("), ("protocol", "    return compact(message")])
def test_a_call_is_answered_when_memory_runs_out(project, serve, module, line):
    failing = "    if 'huge' in str(locals()): raise MemoryError\n"
    project.edit(f"plugin/runtime/{module}.py", line, failing + line)
    server = serve()
    assert (
        "MemoryError" in server.ask("tools/call", name="acme_sh", arguments={"script": "echo huge"})["error"]["message"]
    )
    assert report(server, "echo next")["stdout"] == "next\n"


def test_a_request_that_is_piped_in_gets_its_answer(serve):
    server = serve()
    server.start("tools/call", name="acme_echo", arguments={"words": ["hi"]})
    server.stdin.close()
    assert server.receive()["result"]["structuredContent"]["stdout"] == "hi\n"


def test_a_malformed_request_gets_its_error_and_the_server_goes_on(serve):
    server = serve()
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
    for message, code in [
        (b"{", -32700),
        (b"\xff\xfe", -32700),
        (b"[" * 100_000, -32700),
        (b"1" * 9_000_000, -32600),
        ([], -32600),
        ({"id": 1, "method": "ping"}, -32600),
        (call | {"id": None}, -32600),
        (call | {"id": True}, -32600),
        (call | {"method": "\ud800"}, -32601),
        (call | {"method": "server/discover"}, -32602),
        (call | {"params": []}, -32602),
        (call | {"params": {"name": "acme_daemon"}}, -32602),
        (call | {"params": {"name": "acme_echo", "arguments": []}}, -32602),
        (call | {"method": "tools/list", "params": {"cursor": "x"}}, -32602),
    ]:
        server.send(message)
        assert server.receive()["error"]["code"] == code
    server.send(b'\r\n{"jsonrpc": "2.0", "id": 5, "result": {}}\n{"jsonrpc": "2.0", "method": "tools/call"}')
    server.send([call | {"params": {"name": "acme_echo"}}, {"jsonrpc": "2.0", "method": "x"}, call | {"id": 2}])
    assert sorted(answer["id"] for answer in server.receive()) == [1, 2]


values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner, max_size=2),
    max_leaves=4,
)


def mostly(*usual):
    return st.integers(0, 4).flatmap(lambda chance: st.one_of(usual) if chance < 4 else values)


def holding(**keys):
    return mostly(st.fixed_dictionaries({}, optional=keys))


requests = st.fixed_dictionaries(
    {
        "jsonrpc": mostly(st.just("2.0")),
        "id": mostly(st.uuids().map(str)),
        "method": mostly(st.sampled_from(["tools/call", "tools/list", "initialize", "server/discover"])),
        "params": holding(
            name=mostly(st.just("acme_echo")),
            arguments=holding(words=mostly(st.lists(values)), count=values),
            protocolVersion=values,
            cursor=values,
            _meta=holding(**{key: mostly(st.just(value)) for key, value in MODERN.items()}),
        ),
    }
)


def test_any_request_gets_exactly_one_answer_that_is_not_an_internal_error(serve):
    server = serve()

    @settings(max_examples=200)
    @given(requests | st.binary(min_size=1).map(lambda noise: b"{" + noise.replace(b"\n", b"")))
    def check(message):
        server.send(message)
        answer = server.receive()
        assert ("result" in answer) != ("error" in answer)
        assert answer.get("error", {}).get("code") != -32603
        assert answer["id"] is None or answer["id"] == message["id"]
        assert server.ask("ping", id="after") == {"jsonrpc": "2.0", "id": "after", "result": {}}

    check()


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_the_sdks_client_creates_and_queries_a_database_through_sqlite_utils(project, mode):
    from mcp import Client, StdioServerParameters

    rows = [{"id": 1, "name": "-é"}]
    project.write({"plugin-gen.toml": '[cli.sqlite-utils]\nparser = "sqlite_utils.cli:cli"\n', "rows.json": rows})
    project.run("gen")
    entry = ["-I", "-S", "plugin/runtime/serve.py"]
    args = entry if mode == "auto" else ["-m", "generator", "serve", "--contract", "plugin/contract.json"]

    async def use():
        async with Client(
            StdioServerParameters(command=sys.executable, args=args, cwd=project.root), mode=mode
        ) as client:
            assert (client.protocol_version == "2026-07-28") == (mode == "auto")
            assert [tool.name for tool in (await client.list_tools()).tools] == [
                tool["name"] for tool in project.contract["mcp"]["acme"]["tools"]
            ]
            made = await client.call_tool("sqlite_utils_insert", {"path": "a.db", "table": "t", "file": "rows.json"})
            assert not made.is_error, made
            return await client.call_tool("sqlite_utils_query", {"path": "a.db", "sql": "select * from t"})

    assert anyio.run(use).structured_content["stdout"] == rows
    assert (project.root / "a.db").exists()


@pytest.mark.parametrize(
    ("contract", "flags", "said"),
    [
        ("{", [], "not valid JSON"),
        ({"contractVersion": 2}, [], "contractVersion"),
        ({"contractVersion": 1, "cli": {"acme": {}}}, [], "'commands' is missing"),
        ({"contractVersion": 1}, ["--timeout", "0"], "above 0"),
    ],
)
def test_serve_explains_what_it_cannot_serve(project, contract, flags, said):
    assert said in project.write({"c.json": contract}).run("serve", "--contract", "c.json", *flags, code=2).stderr
