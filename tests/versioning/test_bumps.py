"""How far the version moves, for every kind of source and of shipped file."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from generator import config
from generator.contract import changes
from generator.pipeline import steps as pipeline
from generator.system.cache import Cache
from tests.support.projects import MANIFEST, SKILL, Project, spec
from tests.support.sources import (
    API,
    CLI,
    HANDLER,
    MARKET,
    MCP,
    PARSER,
    REPORT,
    SCRIPT,
    api,
    gate,
    parser,
    script,
    tools,
    verb,
)
from tests.support.wired import generated

TABLE = {
    "a new verb": (CLI, {"spec.json": spec("list", "add")}, "minor"),
    "a new flag": (CLI, verb(options={"all": {"type": "boolean"}}), "minor"),
    "an effect": (CLI, verb(effect="write"), "minor"),
    "a tool opt-out": (CLI, verb(tool=False), "minor"),
    "an exit code": (CLI, {"spec.json": spec("list") | {"exit": {"ok": 0}}}, "minor"),
    "a summary": (CLI, verb(summary="other"), "patch"),
    "a flag's text": (CLI | verb(options={"a": {}}), verb(options={"a": {"description": "x"}}), "patch"),
    "a flag called description": (CLI, verb(options={"description": {}}), "minor"),
    "impl": (CLI, verb(impl="node"), "none"),
    "the order of verbs": (CLI | {"spec.json": spec("a", "b")}, {"spec.json": spec("b", "a")}, "none"),
    "a parser's flag": (PARSER, parser("'--b', help='x'"), "minor"),
    "a parser's help": (PARSER, parser("'--a', help='y'"), "patch"),
    "a new tool": (MCP, tools("a", "b", "c"), "minor"),
    "a property called description": (MCP, tools("a", "b", description={"type": "string"}), "minor"),
    "a tool's description": (MCP, tools("a", "b", text="Seeks."), "patch"),
    "the order of tools": (MCP, tools("b", "a"), "none"),
    "an annotation": (API, api('def f(a: str):\n    """Doc."""\n'), "minor"),
    "a docstring": (API, api('def f(a: int):\n    """Other."""\n'), "patch"),
    "a body": (API, api('__version__ = "2"\n\ndef f(a : int):\n    """Doc."""\n    return 1  # one\n'), "none"),
    "a report": (REPORT, script("export function f(): string;"), "minor"),
    "a script's help": (SCRIPT, script("usage: u [--all]"), "patch"),
    "the skill": ({}, {"plugin/skills/acme/SKILL.md": SKILL + "More.\n"}, "patch"),
    "a hand-written reference": ({}, {"plugin/skills/acme/references/tips.md": "Tip.\n"}, "patch"),
    "a handler": (HANDLER, {"plugin/handlers/g.sh": "#!/bin/sh\ntrue\n"}, "patch"),
    "a renamed file": ({"plugin/a": "x"}, {"plugin/a": None, "plugin/b": "x"}, "patch"),
    "bytes moved between files": ({"plugin/a": "xy", "plugin/b": "z"}, {"plugin/a": "x", "plugin/b": "yz"}, "patch"),
    "CRLF in text": ({}, {"plugin/skills/acme/SKILL.md": SKILL.replace("\n", "\r\n")}, "patch"),
    "a BOM": ({"plugin/a.md": "\ufeffa"}, {"plugin/a.md": "a"}, "patch"),
    "an excluded file": ({"plugin-gen.toml": 'exclude = ["tests/**"]'}, {"plugin/tests/a": "a"}, "none"),
    "CRLF in a binary": ({"plugin/a": b"\0\n"}, {"plugin/a": b"\0\r\n"}, "patch"),
    "litter": ({}, {"plugin/.DS_Store": "x", "plugin/._a": "x", "plugin/h/__pycache__/a.pyc": "x"}, "none"),
    "an ignored file, without git": ({".gitignore": "*.log\n"}, {"plugin/a.log": "x"}, "none"),
    "a file outside the plugin": ({}, {"README.md": "x"}, "none"),
    "our marketplace entry": (
        {MARKET: {"plugins": [{"name": "acme"}]}},
        {MARKET: {"plugins": [{"name": "acme", "category": "x"}]}},
        "patch",
    ),
    "another marketplace entry": (
        {MARKET: {"plugins": [{"name": "acme"}]}},
        {MARKET: {"plugins": [{"name": "other"}, {"name": "acme"}]}},
        "none",
    ),
}


@pytest.mark.parametrize(("before", "after", "expected"), TABLE.values(), ids=TABLE)
def test_the_bump_for(project, before, after, expected):
    assert project.write(before).bump(after) == expected
    project.run("check")


@pytest.mark.parametrize(
    ("keys", "expected"),
    [({"description": "Other."}, "patch"), ({"metadata": {"mine": 1}}, "patch"), (gate(), "minor"), ({}, "none")],
)
def test_the_manifests_values_count_and_its_layout_does_not(project, keys, expected):
    project.write(HANDLER).run("gen")
    values = project.json("plugin/plugin.json")
    values |= {key: values[key] | value if key == "metadata" else value for key, value in keys.items()}
    assert project.bump({"plugin/plugin.json": json.dumps(dict(reversed(values.items())))}) == expected


def test_the_execute_bit_counts_and_comes_from_git_where_the_disk_has_none(repo):
    repo.write(HANDLER).run("gen")
    repo.commit()
    (repo.root / "plugin/handlers/g.sh").chmod(0o644)
    repo.run("check", code=1)
    repo.git("config", "core.fileMode", "false")
    repo.run("check")


def test_without_git_or_execute_bits_the_digest_is_the_same_as_with_them(project, monkeypatch):
    files = {"run": "#!/bin/sh\n", "sourced": "#!/bin/sh\n", "odd.md": "Odd.\n", "plain.md": "Plain.\n"}
    project.write({f"plugin/{name}": text for name, text in files.items()})

    def plan(executable, has_bits):
        for name in files:
            (project.root / "plugin" / name).chmod(0o755 if name in executable else 0o644)
        monkeypatch.setattr("generator.system.tree._HAS_EXECUTE_BITS", has_bits)
        return generated(project).plugins[0]

    real, made_up = ["run", "odd.md"], ["plain.md"]
    assert plan(real, True).stale
    assert not plan(made_up, False).stale
    project.write({"plugin/sourced": "#!/bin/sh\n# Edited.\n"})
    assert plan(made_up, False).stale
    assert not plan(real, True).stale
    assert plan([*real, "sourced"], True).stale
    assert not plan(made_up, False).stale


def test_git_ignored_files_do_not_count_unless_they_are_tracked(repo):
    assert repo.bump({".git/info/exclude": "*.log\n", "plugin/a.log": "x"}) == "none"
    repo.git("add", "-f", "plugin/a.log")
    repo.run("check", code=1)


def test_a_crlf_checkout_passes_check(repo, tmp_path):
    repo.git("clone", "-c", "core.autocrlf=true", ".", tmp_path / "windows")
    clone = Project(tmp_path / "windows")
    assert "\r\n" in clone.reference("cli.md")
    clone.run("check")


@pytest.mark.parametrize(
    ("path", "counts"),
    [("SKILL.md", True), ("src/a/server.py", True), ("uv.lock", True), ("docs/a.md", False), (".env", False)],
)
def test_where_the_repo_is_the_plugin_every_file_counts_but_the_excluded(tmp_path, path, counts):
    project = Project(tmp_path).write({"plugin-gen.toml": 'plugin = "."\nexclude = ["docs"]', "plugin.json": MANIFEST})
    project.git("init")
    project.run("gen")
    project.commit()
    project.write({path: "changed"}).run("check", code=int(counts))


@pytest.mark.parametrize("contract", [None, "{}", "<<<<<<< ours\n", '{"cli": 3}'])
def test_the_bump_does_not_depend_on_the_old_contract(acme, contract):
    assert acme.bump({"plugin/contract.json": contract, **verb(summary="new")}) == "patch"
    assert acme.bump({"plugin/contract.json": contract, **verb(effect="write")}) == "minor"


def test_a_version_raised_by_hand_is_kept_for_the_change_that_it_arrives_with(acme):
    acme.edit("plugin/plugin.json", "0.1.0", "1.0.0").write({"spec.json": spec("add")}).run("gen")
    assert acme.version == acme.json("plugin/.claude-plugin/plugin.json")["version"] == "1.0.0"
    assert acme.bump({"spec.json": spec("list")}) == "minor"


def test_a_version_raised_with_no_change_does_not_excuse_the_next_one(acme):
    acme.edit("plugin/plugin.json", "0.1.0", "1.0.0").run("check", code=1)
    assert acme.bump({"plugin/a.md": "a"}) == "patch"
    assert acme.version == "1.0.1"


@pytest.mark.parametrize("base", [[], ["--base", "main"]])
def test_numbers_from_before_the_first_record_are_skipped_but_set_no_floor(project, base):
    project.git("init")
    for number in ("0.0.5", "2.0.11", "0.0.1", "0.0.4"):
        project.write({"plugin/plugin.json": MANIFEST | {"version": number}}).commit(number)
    project.run("gen")
    project.commit()
    project.write({"plugin/a.md": "a"}).run("gen", *base)
    assert project.version == "0.0.6"


@pytest.mark.parametrize(("typed", "expected"), [("0.3.0", "0.3.0"), ("2.0.0", "2.0.1")])
def test_after_such_a_restart_a_number_raised_by_hand_is_kept_if_it_is_unused(project, typed, expected):
    project.git("init")
    for number in ("2.0.0", "0.1.0"):
        project.write({"plugin/plugin.json": MANIFEST | {"version": number}}).commit(number)
    project.run("gen")
    project.commit()
    project.edit("plugin/plugin.json", "0.1.0", typed).write({"plugin/a.md": "a"}).run("gen")
    assert project.version == expected


def test_a_version_lowered_by_hand_goes_back_up(acme):
    acme.edit("plugin/plugin.json", "0.1.0", "0.0.1").write({"plugin/a.md": "a"}).run("gen")
    assert acme.version == "0.1.1"


@pytest.mark.parametrize(
    ("start", "edit", "expected"),
    [
        ("1.0.0-rc.1", verb(effect="write"), "1.0.0-rc.2"),
        ("1.0.0-beta", verb(summary="x"), "1.0.0-beta.1"),
        ("1.0.1-rc.1", verb(effect="write"), "1.1.0-rc.2"),
        ("1.2.9+build.5", verb(summary="x"), "1.2.10"),
    ],
)
def test_versions_stay_semver(project, start, edit, expected):
    project.write(CLI | {"plugin/plugin.json": MANIFEST | {"version": start}}).run("gen")
    assert project.version == start
    project.write(edit).run("gen")
    assert project.version == expected


def test_with_breaking_major_only_a_breaking_change_is_major(repo):
    repo.write({"plugin-gen.toml": 'breaking = "major"\n' + repo.read("plugin-gen.toml")})
    assert repo.bump({"spec.json": spec("list", "add"), "plugin/contract.json": None}) == "minor"
    assert repo.bump({"spec.json": spec("add")}) == "major"


def test_the_stored_hashes_are_the_same_in_every_release(tmp_path):
    """A change here would bump every user's plugin."""
    project = Project(tmp_path).write(
        CLI | verb(options={"a": {"choices": ["x"]}}, tool=False) | {"plugin/plugin.json": MANIFEST}
    )
    project.run("gen")
    assert project.json("plugin/plugin.json")["metadata"]["pluginGen"] == "version=0_1_0 structure=f1bfcdad53fbb09f"


NAMES = st.sampled_from(["a", "b", "c", "description", "summary"])
OPTIONS = st.fixed_dictionaries(
    {},
    optional={
        "type": st.sampled_from(["string", "integer"]),
        "description": NAMES,
        "multiple": st.booleans(),
    },
)
COMMANDS = st.fixed_dictionaries(
    {"summary": NAMES},
    optional={
        "options": st.dictionaries(NAMES, OPTIONS, max_size=3),
        "effect": st.sampled_from(["read", "write", "serve"]),
        "positionals": st.sampled_from([["<x>"], ["[x]"], ["<x>", "<y…>"]]),
    },
)
SPECS = st.dictionaries(NAMES, COMMANDS, min_size=1, max_size=3).map(lambda commands: spec(**commands))


def shuffled(value, random, key=None):
    if isinstance(value, dict):
        return {k: shuffled(value[k], random, k) for k in random.sample(list(value), len(value))}
    if key == "commands":
        return [shuffled(item, random) for item in random.sample(value, len(value))]
    return value


@settings(max_examples=25)
@given(first=SPECS, second=SPECS, random=st.randoms(use_true_random=False))
def test_gen_settles_check_agrees_and_order_is_never_a_change(tmp_path_factory, first, second, random):
    project = Project(tmp_path_factory.mktemp("p")).write(CLI | {"plugin/plugin.json": MANIFEST})

    def run(document, checking=False):
        project.write({"spec.json": document})
        cache = Cache(enabled=False)
        return pipeline.run(config.find(project.root, cache), cache, pipeline.Options(checking)).plugins[0]

    run(first)
    before = project.contract
    plan = run(second)
    structural = any(change.impact != "text" for change in plan.decision.changes())
    assert structural == (changes.structure(before) != changes.structure(project.contract))
    assert project.version == ("0.2.0" if structural else "0.1.1" if plan.stale else "0.1.0")
    assert not run(second, checking=True).stale
    assert not run(shuffled(second, random)).stale
