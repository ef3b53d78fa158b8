"""The example, installed, used, upgraded and removed on each real harness."""

import json
import re
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import yaml

from generator.harnesses import targets
from generator.probe.model import Step
from tests.support.projects import ROOT, Project
from tests.support.wired import manifest, need

pytestmark = pytest.mark.harness
BROKEN = "Add the missing notes"


def add_verb(example):
    verb = '    verbs.add_parser("count", help="Count the notes")\n'
    example.edit("src/notes/cli.py", "    listing = verbs", verb + "    listing = verbs")


@pytest.mark.parametrize("name", targets.names())
def test_the_example_is_installed_works_is_upgraded_and_is_removed(example, user, name):
    me = user(name, "notes")
    me.work.write({".notes/old.md": "Nothing yet.\n"})
    me.plugin_gen(example, "install")
    heard = me.session(
        Step("add", ".*notes_add", {"name": "retry", "text": "See [[limits]]."}),
        me.read(".notes/old.md") or me.shell("cat .notes/old.md"),
    )
    assert "[[limits]]" in me.work.read(".notes/retry.md")
    assert me.work.read(".notes/read.log") == "old\n"
    assert heard.heard(BROKEN) == (name != "opencode")

    add_verb(example)
    example.run("gen")
    assert "upgraded" in me.plugin_gen(example, "install").stdout
    assert me.offered("notes_add", "notes_count") == ["notes_add", "notes_count"]

    me.plugin_gen(example, "uninstall")
    assert me.offered("notes_add") == []
    assert not list(me.scratch.folder.rglob(".plugin-gen-install.json"))
    if commands := targets.load(name).install.get("commands"):
        assert "notes" not in me.call(*commands["marketplaces"])


@pytest.mark.parametrize("name", ["claude-code", "codex", "copilot"])
def test_a_plugin_can_move_and_can_do_without_a_marketplace(project, user, name):
    me = user(name, "acme")
    market = {"name": "shop", "owner": {"name": "Acme"}, "plugins": [{"name": "acme", "source": "./plugin"}]}
    project.write({"plugin-gen.toml": f'targets = ["{name}"]', ".claude-plugin/marketplace.json": market}).run("gen")
    me.plugin_gen(project, "install")
    moved = Project(project.root.rename(project.root.with_name("moved")))
    me.plugin_gen(moved, "install")
    moved.write({".claude-plugin/marketplace.json": None}).edit("plugin/skills/acme/SKILL.md", "running", "copying")
    moved.run("gen")
    me.plugin_gen(moved, "install")
    listed = me.call(*targets.load(name).install["commands"]["marketplaces"])
    assert "acme-local" in listed
    assert "shop" not in listed
    assert me.session().heard("acme")


def test_on_opencode_the_compiled_step_runs_from_the_models_shell(example, user):
    me = user("opencode", "notes")
    me.work.write({".notes/retry.md": "See [[limits]].\n"})
    me.plugin_gen(example, "install")
    skill = me.work.read(".opencode/plugin-gen/notes/skills/notes/SKILL.md")
    command = re.search(r"```sh\n(.*?)\n *```", skill, re.S)[1]
    assert me.session(me.shell(command)).heard(BROKEN)


@pytest.fixture
def git_server(tmp_path):
    """The address of a folder whose repositories are served over HTTP."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            path, _, query = self.path.partition("?")
            env = {"GIT_PROJECT_ROOT": tmp_path, "GIT_HTTP_EXPORT_ALL": "1", "REQUEST_METHOD": self.command}
            env |= {"PATH_INFO": path, "QUERY_STRING": query, "CONTENT_TYPE": self.headers.get("Content-Type", "")}
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            answer = subprocess.run(["git", "http-backend"], input=body, env=env, capture_output=True, check=True)
            self.wfile.write(b"HTTP/1.0 200 OK\r\n" + answer.stdout)

        do_GET = do_POST

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_verb_committed_through_the_hook_reaches_the_model_of_someone_who_installed_from_git(
    example, user, git_server, tmp_path
):
    example.write({".gitignore": ".venv/\n__pycache__/\n"}).git("init")
    example.run("install-hook")
    example.commit("Start")
    example.git("clone", "--bare", ".", tmp_path / "notes.git")
    me = user("claude-code", "notes")
    me.call("claude", "plugin", "marketplace", "add", f"{git_server}/notes.git")
    me.call("claude", "plugin", "install", "notes@notes")
    assert me.offered("notes_add", "notes_count") == ["notes_add"]

    before = example.version
    add_verb(example)
    example.git("commit", "-m", "Count the notes", "-a")
    example.git("push", tmp_path / "notes.git", "main")
    assert example.version != before
    assert me.offered("notes_count") == []

    me.call("claude", "plugin", "marketplace", "update", "notes")
    me.call("claude", "plugin", "update", "notes@notes")
    assert me.offered("notes_count") == ["notes_count"]
    versions = {entry["id"]: entry["version"] for entry in json.loads(me.call("claude", "plugin", "list", "--json"))}
    assert versions["notes@notes"] == example.version


@pytest.mark.parametrize("name", ["gemini", "opencode"])
def test_what_the_manuals_recipe_publishes_is_installed_by_the_harness_with_its_gate(
    project, user, git_server, tmp_path, name
):
    gate = {
        "plugin/plugin.json": manifest(need("gate", "tool-pre", hard=True)),
        "plugin/handlers/one": "#!/bin/sh\nexit 2\n",
    }
    project.write(gate | {"plugin-gen.toml": f'targets = ["{name}"]'}).run("gen")
    project.git("init")
    project.commit()
    project.git("clone", "--bare", ".", tmp_path / "acme.git")
    project.git("remote", "add", "origin", tmp_path / "acme.git")
    workflow = yaml.safe_load(re.search(r"(?s)```yaml\n(.*?)```", (ROOT / "docs/publishing.md").read_text())[1])
    variables = {"TARGET": name, "RUNNER_TEMP": str(tmp_path), "GITHUB_SHA": "1"}
    project.call("bash", "-ec", workflow["jobs"]["publish"]["steps"][-1]["run"], env=variables)
    me, url = user(name, "acme"), f"{git_server}/acme.git"
    if name == "gemini":
        me.call("sh", "-c", f"echo y | gemini extensions install {url} --ref gemini --consent")
    else:
        me.call(
            "env",
            "npm_config_offline=false",
            f"npm_config_registry={git_server}",
            "opencode",
            "plugin",
            f"acme@git+{url}#opencode",
        )
    assert me.session(me.shell("touch harmless")).heard("blocked, and gave no reason")
    assert not (me.work.root / "harmless").exists()
