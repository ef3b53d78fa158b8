"""install and uninstall, with no real harness: files are placed, and a stand-in answers the plugin commands."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from generator.core.resources import SPEC
from tests.support.projects import MANIFEST, ROOT, SKILL, Project
from tests.support.wired import TARGETS, generated, manifest, need, skill

MARKET = {"name": "shop", "owner": {"name": "Acme"}, "plugins": [{"name": "acme", "source": "./plugin"}]}
COPY = ".opencode/plugin-gen/acme"
EXTENSION = ".gemini/extensions/acme"
CLAUDE = """#!{python} -IS
import json, os, sys
words, path = " ".join(sys.argv[1:]), os.environ["STATE"]
state = json.load(open(path))
markets, plugins = state["markets"], state["plugins"]
match sys.argv[1:]:
    case ["--version"]: print("2.1.358 (Claude Code)")
    case [_, "marketplace", "list", _]: print(json.dumps([dict(name=n, path=p) for n, p in markets.items()]))
    case [_, "list", _]: print(json.dumps([dict(id=name) for name in plugins]))
    case [_, "marketplace", "add", folder]:
        markets[json.load(open(folder + "/.claude-plugin/marketplace.json"))["name"]] = folder
    case [_, "marketplace", "remove", name]: del markets[name]
    case [_, "install", name]: plugins.setdefault(name, "installed")
    case [_, "update", name]: plugins[name] = "updated"
    case [_, "uninstall", name, "--keep-data"]: del plugins[name]
json.dump(state, open(path, "w"))
sys.exit("the disk is full" if os.environ.get("FAIL", "?") in words else 0)
"""


def gen(project):
    generated(project)
    return project


@pytest.fixture
def plugin(project):
    gate = need("gate", "turn-end", "gate", hard=True, tier="T3", fallbackSkill="skill")
    return gen(
        project.write(
            {
                "plugin-gen.toml": f"targets = {json.dumps(TARGETS)}\n",
                "plugin/plugin.json": manifest(gate, skill()),
                "plugin/handlers/gate": "#!/bin/sh\n",
                "plugin/notes/old.md": "Old.\n",
                ".claude-plugin/marketplace.json": MARKET,
            }
        )
    )


@pytest.fixture(autouse=True)
def harness(isolated, tmp_path, monkeypatch):
    """The only harness on PATH is a stand-in for Claude Code, whose state is a file."""
    stand_in = Project(tmp_path / "harness")
    stand_in.write({"claude": CLAUDE.format(python=sys.executable), "state": {"markets": {}, "plugins": {}}})
    (stand_in.root / "git").symlink_to(shutil.which("git"))
    (stand_in.root / "python3").symlink_to(os.path.realpath(sys.executable))
    for name, value in {"PATH": stand_in.root, "STATE": stand_in.root / "state"}.items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.setenv("PLUGIN_GEN_CACHE_DIR", str(tmp_path / "cache"))
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "COPILOT_HOME", "GEMINI_CLI_HOME"):
        monkeypatch.delenv(name, raising=False)
    return stand_in


@pytest.fixture
def app(tmp_path):
    return Project(tmp_path / "it's an äpp").write({"README.md": "An app.\n"})


@pytest.fixture
def home():
    return Project(Path.home())


def opencode(plugin, app, verb="install", *more, code=0):
    return plugin.run(verb, "--target", "opencode", "--project", app.root, *more, code=code)


def everything(project):
    return sorted(project.root.rglob("*")), project.tree()


def test_opencode_gets_a_copy_with_the_compiled_skill_and_uninstall_leaves_no_trace(plugin, app):
    before = everything(app)
    assert "installed acme 0.1.0 in opencode" in opencode(plugin, app).stdout
    assert '"../plugin-gen/acme/hooks/opencode.js"' in app.read(".opencode/plugin/acme.js")
    assert "best-effort" in app.read(f"{COPY}/skills/acme/SKILL.md")
    assert [path for path in app.tree() if path.endswith("SKILL.md")] == [f"{COPY}/skills/acme/SKILL.md"]
    assert os.access(app.root / COPY / "handlers/gate", os.X_OK)
    assert not any(str(app.root.parent).encode() in data for data in app.tree().values())
    app.write({f"{COPY}/handlers/__pycache__/shared.pyc": b"\0"})
    opencode(plugin, app, "uninstall")
    assert everything(app) == before
    assert "nothing to remove" in opencode(plugin, app, "uninstall").stdout


def test_gemini_gets_an_extension_under_the_home_that_it_is_told_of(plugin, app, home):
    plugin.run("install", "--target", "gemini", env={"GEMINI_CLI_HOME": str(app.root)})
    assert app.json(f"{EXTENSION}/gemini-extension.json")["version"] == "0.1.0"
    assert "AfterAgent" in app.json(f"{EXTENSION}/hooks/hooks.json")["hooks"]
    assert not (home.root / ".gemini").exists()
    assert "leave it out" in plugin.run("install", "--target", "gemini", "--project", app.root, code=2).stderr


def test_an_upgrade_removes_what_is_obsolete_and_loses_nothing_of_the_users(plugin, app):
    opencode(plugin, app)
    app.write({f"{COPY}/notes/mine.md": "Mine.", f"{COPY}/handlers/gate": "#!/bin/sh\nmy edit\n"})
    plugin.write({"plugin/notes/old.md": None}).write({"plugin/notes/old.md/now-a-folder": "New."})
    done = opencode(gen(plugin), app)
    assert "upgraded acme 0.1.0 to 0.1.1" in done.stdout
    assert "handlers/gate.edited" in done.stderr
    assert app.read(f"{COPY}/notes/old.md/now-a-folder") == "New."
    assert app.read(f"{COPY}/handlers/gate") == "#!/bin/sh\n"
    app.write({f"{COPY}/contract.json": "edited"})
    assert "so it is kept" in opencode(plugin, app, "uninstall").stderr
    assert app.tree() == {
        "README.md": b"An app.\n",
        f"{COPY}/contract.json": b"edited",
        f"{COPY}/handlers/gate.edited": b"#!/bin/sh\nmy edit\n",
        f"{COPY}/notes/mine.md": b"Mine.",
    }


def test_installing_again_changes_nothing_and_a_crlf_checkout_of_the_copy_is_not_an_edit(plugin, app):
    opencode(plugin, app)
    again = json.loads(opencode(plugin, app, "install", "--json").stdout)
    assert (again["installed"], again["written"], again["removed"]) == (True, [], [])
    app.write({path: data.replace(b"\n", b"\r\n") for path, data in app.tree().items()})
    opencode(plugin, app, "uninstall")
    assert list(app.tree()) == ["README.md"]


def test_a_record_of_the_first_release_still_tells_placed_files_from_edited_ones(plugin, app):
    record = (ROOT / "tests/fixtures/v1/install/record.json").read_bytes()
    placed = json.loads((ROOT / "tests/fixtures/v1/install/files.json").read_bytes())
    app.write(placed | {f"{COPY}/.plugin-gen-install.json": record, f"{COPY}/notes/plain.txt": "Edited.\n"})
    opencode(plugin, app, "uninstall")
    assert list(app.tree()) == [f"{COPY}/notes/plain.txt", "README.md"]


def test_a_root_skill_is_put_where_a_harness_with_its_own_copy_looks(project, app):
    tree = {"plugin/SKILL.md": SKILL, "plugin/notes/a.md": "A.\n", "plugin-gen.toml": 'targets = ["opencode"]'}
    opencode(gen(project.write(tree | {"plugin/skills/acme/SKILL.md": None})), app)
    assert (app.read(f"{COPY}/skills/acme/SKILL.md"), app.read(f"{COPY}/skills/acme/notes/a.md")) == (SKILL, "A.\n")


def test_a_hand_written_extension_is_installed_with_its_hooks(project, home):
    hooks = {"hooks": {"AfterAgent": [{"hooks": [{"type": "command", "command": "true"}]}]}}
    tree = {"plugin/gemini-extension.json": MANIFEST, "plugin/hooks/hooks.json": hooks}
    gen(project.write(tree | {"plugin-gen.toml": 'targets = ["gemini"]'})).run("install", "--target", "gemini")
    assert home.json(f"{EXTENSION}/hooks/hooks.json") == hooks


def test_a_file_in_the_way_stops_the_whole_install(plugin, app):
    before = everything(app.write({".opencode/plugin/acme.js": "// the user's own\n"}))
    assert "acme.js: is in the way" in opencode(plugin, app, code=1).stderr
    assert everything(app) == before


def test_a_link_to_the_source_is_never_written_through(plugin, home):
    (home.root / EXTENSION).parent.mkdir(parents=True)
    (home.root / EXTENSION).symlink_to(plugin.root / "plugin")
    before = plugin.tree()
    plugin.run("install", "--target", "gemini", code=1)
    plugin.run("uninstall", "--target", "gemini")
    assert plugin.tree() == before


def test_links_are_copied_as_files_and_ignored_files_stay_behind(plugin, app):
    plugin.write({".gitignore": ".env\n", "plugin/.env": "KEY=secret"})
    (plugin.root / "plugin/alias").symlink_to("notes")
    (plugin.root / "plugin/run").symlink_to("handlers/gate")
    opencode(gen(plugin), app)
    assert app.read(f"{COPY}/alias/old.md") == "Old.\n"
    assert os.access(app.root / COPY / "run", os.X_OK)
    assert f"{COPY}/.env" not in app.tree()


def test_a_refusal_installs_nothing(plugin, app):
    plugin.write({"plugin/plugin.json": manifest(need("gate", "turn-end", "gate", hard=True, tier="T1"))})
    plugin.write({"plugin-gen.toml": ""})
    done = opencode(gen(plugin), app, "install", "--json", code=1)
    assert json.loads(done.stdout)["requirements"][0]["verdict"] == "REFUSE"
    assert list(app.tree()) == ["README.md"]


def test_a_definition_cannot_promise_a_hook_that_was_not_compiled(plugin, app, tmp_path):
    text = (SPEC / "targets/opencode.toml").read_text()
    lie = text.replace("[events.turn-end]\n", '[events.turn-end]\nblock = { block = "$text" }\n')
    folder = Project(tmp_path / "targets").write({"opencode.toml": lie}).root
    assert '"gate" has no hook' in opencode(plugin, app, "install", "--targets-dir", folder, code=1).stderr


@pytest.mark.parametrize("with_config", [True, False])
def test_a_stale_plugin_is_not_installed(plugin, app, with_config):
    plugin.write({"plugin/notes/old.md": "Edited.\n"} | ({} if with_config else {"plugin-gen.toml": None}))
    done = opencode(plugin, app, "install", "plugin", code=1)
    assert "stale" in done.stderr and not done.stdout
    assert list(app.tree()) == ["README.md"]


def test_a_plugins_folder_is_installed_apart_from_its_project(plugin, app, tmp_path):
    opencode(plugin, app, "install", shutil.copytree(plugin.root / "plugin", tmp_path / "download"))
    assert app.read(f"{COPY}/notes/old.md") == "Old.\n"


def test_a_plugin_is_installed_in_its_own_folder_only_if_that_is_the_project(plugin):
    assert "--project" in plugin.run("install", "--target", "opencode", cwd="plugin", code=1).stderr
    whole = Project(plugin.root / "plugin").write({"plugin-gen.toml": 'plugin = "."\ntargets = ["opencode"]'})
    gen(whole).run("install", "--target", "opencode")
    whole.run("check")


def test_a_plugin_is_not_installed_in_a_harness_that_it_was_not_generated_for(plugin, app):
    gen(plugin.write({"plugin-gen.toml": ""}))
    assert "not generated for opencode" in opencode(plugin, app, code=1).stderr


def test_a_dry_run_prints_the_commands_and_files_and_changes_nothing(plugin, app, home, harness):
    before = everything(app), everything(home), harness.json("state")
    assert ".opencode/plugin/acme.js" in opencode(plugin, app, "install", "--dry-run").stdout
    said = plugin.run("install", "--target", "claude-code", "--dry-run").stdout
    assert f"$ claude plugin marketplace add '{plugin.root}'\n$ claude plugin install acme@shop\n" in said
    said = plugin.run("install", "--target", "codex", "--dry-run").stdout
    assert "$ codex plugin add acme@shop\n" in said
    assert "approval" in said
    assert (everything(app), everything(home), harness.json("state")) == before


def test_the_projects_marketplace_is_added_upgraded_from_and_removed(plugin, home, harness):
    plugin.run("install", "--target", "claude-code")
    assert harness.json("state") == {"markets": {"shop": str(plugin.root)}, "plugins": {"acme@shop": "installed"}}
    gen(plugin.write({"plugin/notes/old.md": "Edited.\n"})).run("install", "--target", "claude-code")
    assert harness.json("state")["plugins"] == {"acme@shop": "updated"}
    plugin.run("uninstall", "--target", "claude-code")
    assert harness.json("state") == {"markets": {}, "plugins": {}}
    assert not list(home.root.glob(".claude/*"))


def test_a_marketplace_stays_if_the_user_added_it_or_has_other_plugins_from_it(plugin, harness):
    theirs = {"markets": {"shop": str(plugin.root)}, "plugins": {}}
    harness.write({"state": theirs})
    plugin.run("install", "--target", "claude-code")
    plugin.run("uninstall", "--target", "claude-code")
    assert harness.json("state") == theirs
    harness.write({"state": {"markets": {}, "plugins": {}}})
    plugin.run("install", "--target", "claude-code")
    harness.write({"state": theirs | {"plugins": {"acme@shop": "installed", "other@shop": "installed"}}})
    plugin.run("uninstall", "--target", "claude-code")
    assert harness.json("state") == theirs | {"plugins": {"other@shop": "installed"}}


def test_the_users_marketplace_of_the_same_name_is_not_repointed(plugin, harness):
    theirs = {"markets": {"shop": f"/other{plugin.root}"}, "plugins": {"acme@shop": "installed"}}
    harness.write({"state": theirs})
    assert "already added from another place" in plugin.run("install", "--target", "claude-code", code=1).stderr
    assert harness.json("state") == theirs


def test_a_project_that_moved_is_installed_from_its_new_place(plugin, harness):
    plugin.run("install", "--target", "claude-code")
    moved = Project(plugin.root.rename(plugin.root.with_name("moved")))
    moved.run("install", "--target", "claude-code")
    assert harness.json("state") == {"markets": {"shop": str(moved.root)}, "plugins": {"acme@shop": "installed"}}


@pytest.mark.parametrize("failing", ["marketplace add", "plugin install"])
def test_a_command_that_fails_half_way_leaves_nothing_behind(plugin, home, harness, failing):
    gen(plugin.write({".claude-plugin/marketplace.json": None}))
    before = everything(home), harness.json("state")
    done = plugin.run("install", "--target", "claude-code", env={"FAIL": failing}, code=3)
    assert "the disk is full" in done.stderr
    assert (everything(home), harness.json("state")) == before


def test_a_failed_upgrade_leaves_the_old_version_installed(plugin, home, harness):
    gen(plugin.write({".claude-plugin/marketplace.json": None})).run("install", "--target", "claude-code")
    before = everything(home)
    gen(plugin.write({"plugin/notes/old.md": None, "plugin/new.md": "New."}))
    plugin.run("install", "--target", "claude-code", env={"FAIL": "update"}, code=3)
    assert everything(home) == before
    assert list(harness.json("state")["plugins"]) == ["acme@acme-local"]


def test_a_missing_harness_is_named(plugin, home):
    assert "`codex` cannot start" in plugin.run("install", "--target", "codex", code=3).stderr
    assert not (home.root / ".codex").exists()


def test_a_record_in_the_first_format_is_still_read(plugin, app):
    digest = "sha256:87428fc522803d31065e7bce3cf03fe475096631e5e07bbd7a0fde60c4cf25c7"
    record = {"format": 1, "version": "0.0.1", "files": {f"{COPY}/a": digest}, "addedLater": True}
    app.write({f"{COPY}/a": "a\n", f"{COPY}/.plugin-gen-install.json": record})
    assert "removed acme 0.0.1" in opencode(plugin, app, "uninstall").stdout
    assert list(app.tree()) == ["README.md"]


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ({"format": 2}, "upgrade plugin-gen"),
        ({"format": 1, "version": "1.0.0", "files": {f"{COPY}/../../../README.md": ""}}, "not a file of this plugin"),
        ("{", "not valid JSON"),
    ],
)
def test_a_record_that_cannot_be_trusted_removes_nothing(plugin, app, record, cause):
    before = everything(app.write({f"{COPY}/.plugin-gen-install.json": record}))
    assert cause in opencode(plugin, app, "uninstall", code=2).stderr
    assert everything(app) == before


def test_a_repository_that_is_the_plugin_is_copied_with_its_tracked_files_alone(tmp_path):
    tree = {"plugin-gen.toml": 'plugin = "."\ntargets = ["opencode"]', "plugin.json": MANIFEST, "lib/late.js": ""}
    source, app = Project(tmp_path / "source").write(tree), Project(tmp_path / "app").write({"a": ""})
    source.run("gen")
    source.git("init")
    source.commit()
    source.write({".env": "TOKEN=1"}).run("install", "--target=opencode", "--assume-version=1", "--project", app.root)
    names = {path.rpartition("/")[2] for path in app.tree()}
    assert "late.js" in names
    assert ".env" not in names
