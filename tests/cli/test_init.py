"""`plugin-gen init`."""

import os
import shutil
import sysconfig
import tomllib
from fnmatch import fnmatchcase

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from generator.cli import discovery, new_config, new_effects
from tests.support.adopting import call_tool, config_of
from tests.support.projects import MANIFEST, SKILL, Project
from tests.support.sources import SERVER, tools

PYPROJECT = """\
[project]  # keep me
name   = "Acme_Tools"
description = 'Tools: "sharp" ones'
authors = [{name = "Acme Inc."}]
scripts = {acme = "acme.cli:main", acme-again = "acme.cli:main", broken = "acme.gone:main"}"""
CODE = {
    "src/acme/__init__.py": "def cut(): ...\n",
    "src/acme/cli.py": "import argparse\ndef main():\n    argparse.ArgumentParser().parse_args()\n",
    "tests/__init__.py": "",
}

NAMED = '[project]\nname = "acme"\n'
WITH_SCRIPT = NAMED + 'scripts = {acme = "acme.cli:main"}\n'
VERBS = """\
import argparse
def main():
    parser = argparse.ArgumentParser(prog="acme")
    verbs = parser.add_subparsers(dest="verb")
    for name in ("list", "drop-table", "drop-view", "frob", "a", "b", "c"):
        verbs.add_parser(name, help=f"Does {name}. And more.").add_argument("--all", action="store_true")
    print(parser.parse_args())
"""
# The help of a program that is written with commander.
COMMANDER = """\
const words = process.argv.slice(2);
const options = "Options:\\n  -h, --help      display help for command\\n";
const verbs = "Commands:\\n  list            List things\\n  help [command]  display help for command";
if (!words.includes("--help")) console.log("ran " + words);
else if (words[0] == "list") console.log("Usage: web list [options]\\n\\nList things\\n\\n" + options);
else console.log("Usage: web [options] [command]\\n\\n" + options + "\\n" + verbs);
"""
needs_node = pytest.mark.skipif(not shutil.which("node"), reason="needs Node")


@pytest.fixture
def empty(tmp_path):
    return Project(tmp_path / "Café app").write({"README.md": ""})


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_python_project_gets_a_working_plugin_and_keeps_its_layout(empty, newline):
    original = PYPROJECT.replace("\n", newline)
    said = empty.write({"pyproject.toml": original, **CODE}).run("init").stderr
    text = empty.read("pyproject.toml")
    assert text.startswith(original)
    assert text.count("\n") == text.count(newline)
    table = tomllib.loads(text)["tool"]["plugin-gen"]
    assert table["cli"] == {"acme": {"parser": "acme.cli:main"}}
    assert table["api"] == {"acme": {"exclude": ["acme.cli"]}}
    assert "cli.broken" in said
    assert "# [tool.plugin-gen.cli.broken]" in text
    empty.run("gen")
    assert empty.json("plugin/plugin.json")["author"] == {"name": "Acme Inc."}
    assert empty.json(".claude-plugin/marketplace.json")["plugins"] == [{"name": "acme-tools", "source": "./plugin"}]
    _, front, body = empty.read("plugin/skills/acme-tools/SKILL.md").split("---\n")
    assert 'Tools: "sharp" ones' in yaml.safe_load(front)["description"]
    assert "(references/index.md)" in body


def test_a_second_init_changes_nothing(empty):
    empty.run("init", "--requirement", "blocking-gate")
    empty.run("gen")
    before = empty.edit("plugin/handlers/clean-diff.sh", "Put your own", "Mine").tree()
    empty.run("init", "--requirement", "blocking-gate")
    assert empty.tree() == before


@pytest.mark.parametrize(
    "tree",
    [
        {"setup.cfg": "[options.entry_points]\nconsole_scripts =\n    acme = acme.cli:main\n"},
        {"setup.py": "setup(entry_points={'console_scripts': ['acme=acme.cli:main']})"},
        {"pyproject.toml": '[tool.poetry.scripts]\nacme = "acme.cli:main"\n'},
    ],
)
def test_console_scripts_are_found_however_they_are_declared(empty, tree):
    empty.write(tree | CODE).run("init")
    empty.run("gen")
    assert list(empty.contract["cli"]) == ["acme"]


def test_a_repo_that_is_a_plugin_keeps_its_manifest_and_has_its_servers_read(empty):
    server = {"command": "python3", "args": ["${CLAUDE_PLUGIN_ROOT}/s.py"]}
    servers = {"k": server, "theirs": {"command": "npx", "args": ["--version"]}}
    tree = {".claude-plugin/plugin.json": MANIFEST, ".mcp.json": {"mcpServers": servers}, "s.py": SERVER}
    before = empty.write(tree | tools("find")).tree()
    assert "mcp.theirs is in the config as a comment: it starts a published" in empty.run("init").stderr
    assert before.items() <= empty.tree().items()
    empty.run("gen")
    assert [tool["name"] for tool in empty.json("contract.json")["mcp"]["k"]["tools"]] == ["find"]
    assert "/contract.json linguist-generated" in empty.read(".gitattributes")


def test_requirements_stay_out_of_claudes_own_manifest(empty):
    empty.write({".claude-plugin/plugin.json": MANIFEST}).run("init", "--requirement", "blocking-gate")
    empty.run("gen")
    assert empty.json(".claude-plugin/plugin.json") == MANIFEST
    assert "Stop" in empty.json("hooks/hooks.json")["hooks"]
    assert "add codex to its `targets`" in empty.run("init", "--target", "codex").stderr


def test_a_node_project_has_its_programs_read_and_its_formatter_told(empty):
    package = {"name": "@acme/web", "bin": "bin/web", "author": "Acme <a@example.com>", "prettier": {}}
    empty.write({"package.json": package, "bin/web": "#!/bin/sh\necho usage: web\n"}).run("init")
    empty.run("gen")
    assert "usage: web" in empty.read("plugin/skills/web/references/scripts.md")
    assert "/plugin/contract.json\n" in empty.read(".prettierignore")


def test_every_kind_of_requirement_is_scaffolded_for_every_target(empty):
    kinds = ["blocking-gate", "lifecycle-signal", "observation-signal", "executable-path", "skill"]
    targets = ["claude-code", "codex", "copilot", "gemini", "opencode"]
    empty.git("init")
    empty.run("init", *(f"--requirement={kind}" for kind in kinds), *(f"--target={target}" for target in targets))
    empty.run("gen")
    assert [requirement["kind"] for requirement in empty.contract["requirements"]] == kinds


def test_a_bad_name_writes_nothing(empty):
    assert "not a usable name" in empty.run("init", "--name", "../x", code=2).stderr
    assert list(empty.tree()) == ["README.md"]


def test_preflight_stops_where_gen_could_not_wire_a_gate(empty):
    empty.write({".claude-plugin/plugin.json": MANIFEST, "hooks/hooks.json": {"hooks": {}}})
    empty.run("init", "--requirement", "blocking-gate")
    said = empty.run("preflight", "--target", "claude-code", "--assume-version", "1.0.0", code=2).stderr
    assert said == empty.run("gen", code=2).stderr


# Files that git ignores


def test_a_version_file_and_a_compiled_module_are_used_and_settings_are_not(empty):
    compiled = f"src/acme/_fast{sysconfig.get_config_var('EXT_SUFFIX')}"
    needs = f"from acme import _version\nopen({compiled!r})\n"
    ignored = {"src/acme/_version.py": "", compiled: b"\0", "src/acme/unused.so": b"\0", "src/acme/local.py": ""}
    empty.git("init")
    empty.write({"pyproject.toml": WITH_SCRIPT, **CODE, "src/acme/cli.py": needs + VERBS, **ignored})
    empty.write({".gitignore": "_version.py\n*.so\nlocal.py\n.env\n", ".env": "A=1"}).run("init")
    assert config_of(empty)["cli"]["acme"]["uses"] == ["src/acme/_fast.*.so", "src/acme/_version.py"]
    empty.run("gen")


@pytest.mark.parametrize("needs", ["from acme import local_settings", "open('.env')"])
def test_a_program_that_needs_ignored_settings_is_left_to_the_user(empty, needs):
    ignored = {"src/acme/local_settings.py": "", ".env": "", ".gitignore": "local_settings.py\n.env\n"}
    empty.write({"pyproject.toml": WITH_SCRIPT, **CODE, "src/acme/cli.py": f"{needs}\n{VERBS}", **ignored})
    assert "cli.acme is in the config as a comment" in empty.run("init").stderr
    assert "uses" not in empty.read("pyproject.toml")


@needs_node
@pytest.mark.parametrize(
    ("files", "uses"),
    [
        ({"package.json": {"name": "web", "bin": "dist/web.js"}}, ["dist"]),
        ({"package.json": {"name": "web", "bin": "start.js"}, "start.js": "require('./dist/web')"}, ["dist"]),
        ({"package.json": {"name": "web", "bin": "dist/web.js"}, "dist/.env": "A=1"}, ["dist/**/*.js"]),
    ],
)
def test_a_built_folder_is_used_without_its_secrets(empty, files, uses):
    empty.write({".gitignore": "dist\n", "dist/web.js": COMMANDER, "other/dist/x.js": "", **files}).run("init")
    assert config_of(empty)["cli"]["web"]["uses"] == uses


# The plugin's folder and its skill


def test_a_flat_layout_gets_a_folder_that_cannot_be_a_package(empty):
    empty.write({"pyproject.toml": NAMED, "acme/__init__.py": "def f(): ...\n"}).run("init")
    folder = config_of(empty)["plugin"]
    assert not folder.isidentifier()
    assert empty.json(".claude-plugin/marketplace.json")["plugins"][0]["source"] == f"./{folder}"
    empty.run("gen")


def test_where_the_repository_is_the_plugin_its_tests_and_docs_do_not_bump(empty):
    tree = {".claude-plugin/plugin.json": MANIFEST, "commands/go.md": "Go.", "docs/a.md": "", "tests/t.py": ""}
    empty.write(tree).run("init")
    empty.run("gen")
    empty.write({"docs/a.md": "new", "tests/t.py": "new", "README.md": "new"}).run("check")
    empty.write({"commands/go.md": "Stop."}).run("check", code=1)


@pytest.mark.parametrize(
    ("reader", "text", "counted"),
    [
        ("skills/a/SKILL.md", "Read docs/guide.md.", "docs/**"),
        ("SKILL.md", "Read docs/guide.md.", "docs/**"),
        ("commands/a.md", "Search ${CLAUDE_PLUGIN_ROOT}/docs/ first.", "docs/**"),
        ("skills/a/SKILL.md", "See [this](../../README.md).", "README*"),
        ("skills/a/SKILL.md", "Update the user's README.md and docs/ folder.", None),
        ("Makefile", "cat docs/guide.md", None),
    ],
)
def test_docs_that_the_plugin_reads_are_not_excluded(empty, reader, text, counted, capsys):
    patterns = new_config.excluded(empty.write({reader: text, "docs/guide.md": ""}).root)
    assert {"docs/**", "README*"} - set(patterns) == {counted} - {None}
    assert (f"{reader} mentions" in capsys.readouterr().err) == bool(counted)


def test_an_empty_plugin_is_called_empty_and_gets_its_skill_once_it_has_a_source(empty):
    assert "the plugin is empty, because no program" in empty.run("init", "--name", "acme").stderr
    assert list((empty.root / "plugin/skills/acme").iterdir()) == []
    assert "has no source" in empty.run("init").stderr
    empty.write(CODE | {"plugin-gen.toml": "[api.acme]\n"}).run("init")
    assert "imports acme" in empty.read("plugin/skills/acme/SKILL.md")


@pytest.mark.parametrize(
    ("authored", "added"),
    [("SKILL.md", []), ("commands/acme.md", ["skills/acme-reference/SKILL.md"]), ("skills/acme/SKILL.md", [])],
)
def test_no_skill_hides_what_the_plugin_has(empty, authored, added):
    empty.write({".claude-plugin/plugin.json": MANIFEST, authored: SKILL, "pyproject.toml": NAMED, **CODE}).run("init")
    assert [path for path in empty.tree() if path.endswith("SKILL.md") and path != authored] == added
    assert empty.read(authored) == SKILL
    empty.run("gen")


def test_a_required_skill_is_the_one_that_init_writes(empty):
    empty.write({".claude-plugin/plugin.json": MANIFEST, "commands/acme.md": "Go."})
    empty.run("init", "--requirement", "skill")
    empty.run("gen")
    assert empty.json("contract.json")["requirements"][0]["path"] == "./skills/acme-reference"


def test_the_skill_is_short_and_leads_with_what_the_readme_shows(empty):
    readme = "    pipx install acme\n    acme frob\n    acme frob --all\n    acme list\n"
    empty.write({"pyproject.toml": WITH_SCRIPT, **CODE, "src/acme/cli.py": VERBS, "README.md": readme}).run("init")
    skill = empty.read("plugin/skills/acme/SKILL.md")
    assert "`pipx install acme`" in skill
    assert "\n\n- `acme frob`: Does frob\n- `acme list`: Does list\n" in skill
    assert skill.count("\n- ") == 5
    assert len(skill) < 900
    assert "SKILL.md" not in empty.run("gen").stderr
    empty.run("check")


@pytest.mark.parametrize(
    ("readme", "published"),
    [
        ("$ python -m pip install -U acme_tools", "pip install -U acme_tools"),
        ("Run `uvx acme-tools`.", "uv tool install acme-tools"),
        ('"command": "uvx",\n"args": ["acme-tools"]', "uv tool install acme-tools"),
        ("brew install acme.", "brew install acme"),
        ('pip install acme-tools\npip install "acme-tools[cli]"', 'pip install "acme-tools[cli]"'),
        ("pip install acme-tools-extra", None),
        ("pip install acme", None),
        ("pip install -e .", None),
    ],
)
def test_a_registry_is_named_only_if_the_readme_installs_the_package_from_it(empty, readme, published):
    empty.write({"pyproject.toml": WITH_SCRIPT.replace('"acme"', '"acme-tools"'), "README.md": readme})
    assert discovery.look(empty.root).packages[0].published == published


# Effects


def test_effects_are_drafted_as_comments_that_work_when_uncommented(empty):
    empty.write({"pyproject.toml": WITH_SCRIPT, **CODE, "src/acme/cli.py": VERBS}).run("init")
    assert config_of(empty)["cli"]["acme"]["verbs"] == {}
    assert '# "drop-*" = { effect = "destructive" }' in empty.read("pyproject.toml")
    empty.edit("pyproject.toml", '\n# "', '\n"').run("gen")
    effects = {c["path"][0]: c["effect"] for c in empty.contract["cli"]["acme"]["commands"] if "effect" in c}
    assert effects == {"list": "read", "drop-table": "destructive", "drop-view": "destructive"}


WORDS = st.sampled_from(["list", "list-all", "db:drop", "db:list", "drop-list", "drop-x", "repo", "add", "x"])


@given(st.lists(st.lists(WORDS, max_size=3).map(tuple), unique=True))
def test_each_drafted_key_matches_a_verb_and_no_verb_is_matched_twice(paths):
    verbs = [" ".join(path) for path in paths]
    matched = [[verb for verb in verbs if fnmatchcase(verb, key)] for key, _ in new_effects.draft(paths)]
    assert all(matched)
    assert sum(map(len, matched)) == len({verb for group in matched for verb in group})


# What is found


def programs(project):
    packages = discovery.look(project.root).packages
    return {one.name: [list(way.command) for way in one.launchers] for each in packages for one in each.programs}


@pytest.mark.parametrize(
    "code",
    ["setup(name='real', description='Cuts.')", "N = 'real'\nargs = dict(name=N, description='Cuts.')\nsetup(**args)"],
)
def test_the_name_in_setup_py_is_read_without_running_it(empty, code):
    findings = discovery.look(empty.write({"setup.py": f"raise SystemExit\n{code}"}).root)
    assert (findings.name, findings.description) == ("real", "Cuts.")


@pytest.mark.parametrize(
    ("tree", "libraries"),
    [
        ({"pyproject.toml": NAMED, "acme/__init__.py": ""}, ["acme"]),
        ({"pyproject.toml": NAMED, "acme.py": ""}, ["acme"]),
        ({"pyproject.toml": '[project]\nname = "acme-core"', "src/acme/core/__init__.py": ""}, ["acme.core"]),
        ({"pyproject.toml": WITH_SCRIPT, "acme/__init__.py": "from .db import Database"}, ["acme"]),
        ({"pyproject.toml": WITH_SCRIPT, "acme/__init__.py": "import os\nfrom .cli import main"}, []),
        ({"pyproject.toml": WITH_SCRIPT, "acme/__init__.py": "def f(): ...\n__all__ = ['__version__']"}, []),
        ({"pyproject.toml": NAMED + "[tool.uv]\npackage = false", "acme/__init__.py": "def f(): ..."}, []),
        ({"manage.py": "import django", "shop/__init__.py": "def f(): ..."}, []),
    ],
)
def test_only_a_library_gets_an_api_table(empty, tree, libraries):
    packages = discovery.look(empty.write(tree).root).packages
    assert [library.name for package in packages for library in package.libraries] == libraries


def test_the_cli_module_is_not_api_though_the_program_starts_elsewhere(empty):
    pyproject = WITH_SCRIPT.replace("acme.cli:", "acme.__main__:")
    assert pyproject != WITH_SCRIPT
    findings = discovery.look(empty.write({"pyproject.toml": pyproject, **CODE}).root)
    assert findings.packages[0].libraries[0].exclude == ["acme.cli"]


def test_a_programs_back_ends_are_not_part_of_its_api(empty):
    sites = {f"src/acme/sites/site{number}.py": "" for number in range(101)}
    findings = discovery.look(
        empty.write({"pyproject.toml": WITH_SCRIPT, **CODE, **sites, "src/acme/db/a.py": ""}).root
    )
    assert findings.packages[0].libraries[0].exclude == ["acme.cli", "acme.sites"]


def test_the_members_of_a_uv_workspace_are_read_even_if_one_is_broken(empty):
    workspace = '[tool.uv.workspace]\nmembers = ["packages/*"]\nexclude = ["packages/old"]\n'
    tree = {
        "packages/cli/pyproject.toml": WITH_SCRIPT,
        "packages/cli/src/acme/__init__.py": "",
        "packages/cli/src/acme/cli.py": VERBS,
        "packages/core/pyproject.toml": '[project]\nname = "core"',
        "packages/core/src/core/__init__.py": "def f(): ...",
        "packages/old/pyproject.toml": '[project]\nname = "old"',
        "packages/old/old.py": "",
        "packages/bad/pyproject.toml": "[",
    }
    done = empty.write({"pyproject.toml": workspace, **tree}).run("init")
    assert "found cli.acme: 7 verbs" in done.stdout
    assert "packages/bad/pyproject.toml" in done.stderr
    assert "no workspace lists the projects in packages/old" in done.stderr
    assert config_of(empty)["api"] == {"core": {"path": "packages/core/src"}}
    empty.run("gen")


@pytest.mark.parametrize(
    "root",
    [
        {"package.json": {"workspaces": ["packages/*", "examples/*"]}},
        {"package.json": {"workspaces": {"packages": ["packages/**"]}}},
        {"pnpm-workspace.yaml": "packages:\n  - ./packages/*\n"},
    ],
)
def test_the_programs_of_a_node_workspace_are_found_without_its_own_tools(empty, root):
    members = {
        "packages/cli/package.json": {"name": "@acme/web", "bin": {"web": "web.js", "web-again": "./web.js"}},
        "packages/lint/package.json": {"name": "lint", "bin": "lint.js", "private": True},
        "examples/one/package.json": {"name": "one", "bin": "one.js"},
    }
    assert programs(empty.write(root | members)) == {"web": [["node", "./packages/cli/web.js"]]}


def test_go_programs_are_found_without_generators(empty):
    main = "package main\n\nfunc main() {}\n"
    tree = {"cmd/acme/main.go": main, "cmd/gen-docs/main.go": main, "lib.go": "package acme", "bin/acme": ""}
    empty.write({"go.mod": "module example.com/acme/v2\n", "gen.go": f"//go:build ignore\n{main}", **tree})
    assert programs(empty) == {"acme": [["go", "run", "./cmd/acme"], ["./bin/acme"]]}


def test_rust_programs_are_found_in_a_workspace(empty):
    crate = '[package]\nname = "acme-cli"\ndescription.workspace = true\n[[bin]]\nname = "acme"\npath = "src/main.rs"'
    workspace = '[workspace]\nmembers = ["crates/*"]\npackage.description = "Cuts."'
    empty.write({"Cargo.toml": workspace, "crates/cli/Cargo.toml": crate, "crates/cli/src/main.rs": ""})
    assert programs(empty) == {"acme": [["cargo", "run", "--quiet", "--package", "acme-cli", "--bin", "acme", "--"]]}
    assert discovery.look(empty.root)[:2] == ("acme", "Cuts.")


@pytest.mark.parametrize(
    "tree",
    [
        {"package.json": {"name": 1, "bin": {"a": 1}, "workspaces": 3, "author": [], "description": {}}},
        {"pyproject.toml": "project = 1\n[tool.uv.workspace]\nmembers = [1]", "setup.py": "print 'old'"},
        {"Cargo.toml": "bin = [1]\n[package]\nname = 'a'", "go.mod": b"\xff", "pnpm-workspace.yaml": "["},
        {".claude-plugin/marketplace.json": {"plugins": 1}, "plugin": "a file"},
    ],
)
def test_odd_manifests_offer_nothing(empty, tree):
    assert programs(empty.write(tree)) == {}


# How a program is read


@needs_node
@pytest.mark.parametrize("readme", ["", "npm install -g web"])
def test_a_program_of_a_known_framework_is_read_by_verb_and_can_be_called(empty, readme, tmp_path):
    tree = {"package.json": {"name": "web", "bin": "web.js"}, "web.js": COMMANDER, "README.md": readme}
    done = empty.write(tree).run("init")
    assert ("install it before you try them" if readme else "work only in a clone") in done.stderr
    if readme:
        Project(tmp_path).write({"installed/web": f"#!/usr/bin/env node\n{COMMANDER}"})
    empty.run("gen")
    assert "ran list" in call_tool(empty, "web_list", env={"PATH": f"{tmp_path}/installed:{os.environ['PATH']}"})


def test_a_program_of_no_known_framework_that_has_no_verbs_gets_a_tool(empty):
    text = "Usage of web:\\n  -port int\\n    \\tWhere to listen\\n"
    script = f'#!/bin/sh\nif [ "$1" = --help ]; then printf "{text}" >&2; else echo "ran $*"; fi\n'
    empty.write({"package.json": {"name": "web", "bin": "web"}, "web": script}).run("init")
    empty.run("gen")
    assert "ran -port 80" in call_tool(empty, "web", {"port": 80})


def test_a_program_of_no_known_framework_is_never_asked_for_a_verb(empty, tmp_path):
    script = f"#!/bin/sh\necho \"$@\" >> {tmp_path}/calls\nprintf 'usage: web VERB\\n\\nverbs:\\n  wipe  Wipe all\\n'\n"
    done = empty.write({"package.json": {"name": "web", "bin": "web"}, "web": script}).run("init")
    assert "scripts.web has no tools" in done.stderr
    empty.run("gen")
    assert set((tmp_path / "calls").read_text().splitlines()) == {"--help"}


@needs_node
def test_a_helper_parser_does_not_stand_for_the_program(empty):
    code = """\
import argparse, os, sys
def main():
    helper = argparse.ArgumentParser(add_help=False, description="The global flags.")
    helper.add_argument("--quiet", action="store_true")
    helper.parse_known_args()
    os.execvp("node", ["node", "web.js", *sys.argv[1:]])
"""
    empty.write({"pyproject.toml": WITH_SCRIPT, **CODE, "src/acme/cli.py": code, "web.js": COMMANDER}).run("init")
    empty.run("gen")
    assert ["list"] in [command["path"] for command in empty.contract["cli"]["acme"]["commands"]]


def test_a_server_is_not_taken_for_a_command_line_program(empty):
    code = "import argparse\ndef main():\n    argparse.ArgumentParser().parse_args()\n    import s\n"
    tree = {"acme/__init__.py": "", "acme/cli.py": code, "s.py": SERVER, **tools("find")}
    empty.write({"pyproject.toml": WITH_SCRIPT + 'dependencies = ["mcp>=1"]', **tree}).run("init")
    assert config_of(empty).keys() == {"plugin", "targets", "mcp"}
    assert empty.json("agent-plugin/.mcp.json") == {"mcpServers": {"acme": {"command": "acme", "args": []}}}
    assert "- `find`: Finds" in empty.read("agent-plugin/skills/acme/SKILL.md")
    empty.run("gen")


def test_a_program_with_verbs_is_never_started_as_a_server(empty):
    tree = {"pyproject.toml": WITH_SCRIPT + 'dependencies = ["mcp"]', **CODE, "src/acme/cli.py": VERBS}
    empty.write(tree).run("init")
    assert config_of(empty).keys() == {"plugin", "targets", "cli", "api"}
