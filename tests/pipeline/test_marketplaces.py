"""Whole marketplaces: every layout is taken as it is, and only the plugins that changed move."""

import json

import pytest

from tests.support.marketplaces import CLAUDE, CODEX, Marketplace, listing, plugin, skill
from tests.support.projects import spec

TWO = {
    CLAUDE: listing("one", {"name": "two", "source": "./plugins/two", "version": "1.0.0"}),
    **plugin("one"),
    **plugin("two"),
}
ONE = "plugins/one/.claude-plugin/plugin.json"


@pytest.fixture
def shop(tmp_path):
    return Marketplace(tmp_path / "a shøp")


def test_adopting_adds_the_config_and_a_record_in_each_manifest(shop):
    remote = {"name": "far", "source": {"source": "git-subdir", "url": "acme/far", "path": "plugins/one"}}
    shop.write(TWO | {CLAUDE: listing("one", "two", remote)} | plugin("stray")).git("init")
    shop.commit()
    notices = shop.run("init").stderr
    assert "far" in notices and "plugins/stray" in notices
    shop.run("gen")
    assert shop.changed() == ["plugin-gen.toml", ONE, ONE.replace("one", "two")]
    assert (shop.version_of("one"), shop.run("check").stdout) == ("1.0.0", "2 plugins are up to date\n")


def test_only_the_plugin_that_changed_moves_and_is_named(shop):
    shop.adopt(TWO).write({"plugins/two/skills/two/SKILL.md": skill("two", "New.")})
    shop.run("check", "--plugin", "one")
    report = json.loads(shop.run("check", "--json", code=1).stdout)
    assert [(one["plugin"], one["version"]) for one in report["plugins"]] == [("two", "1.0.1")]
    assert "one" not in shop.run("gen").stdout
    assert (shop.version_of("one"), shop.version_of("two"), shop.entry("two")["version"]) == ("1.0.0", "1.0.1", "1.0.1")
    assert "version" not in shop.entry("one")
    assert 'did you mean "one"' in shop.run("gen", "--plugin", "onee", code=2).stderr


def test_a_manifest_that_is_kept_beside_a_marketplace_file_moves_too(shop):
    beside, other = ".cursor-plugin/plugins/two.json", ".cursor-plugin/two.json"
    files = {beside: {"name": "two", "version": "1.0.0"}, other: {"name": "settings", "version": "7.0.0"}}
    shop.adopt(TWO | {".cursor-plugin/marketplace.json": listing("two")} | files)
    shop.write({"plugins/two/a.md": "a"}).run("gen")
    assert [shop.json(path)["version"] for path in files] == ["1.0.1", "7.0.0"]


HOOK = {"type": "command", "command": "true"}
PARTS = {
    "skill": ({"skills/new/SKILL.md": skill("new")}, {"skills/new/SKILL.md": skill("new", "Edited.")}),
    "command": ({"commands/git/go.md": "Go."}, {"commands/git/go.md": "Run."}),
    "agent": ({"agents/new.md": "Act."}, {"agents/new.md": "Do."}),
    "output style": ({"output-styles/new.md": "Terse."}, {"output-styles/new.md": "Brief."}),
    "server": ({".mcp.json": {"mcpServers": {"db": {"command": "a"}}}}, {".mcp.json": {"db": {"command": "b"}}}),
    "hook": (
        {"hooks/hooks.json": {"hooks": {"Stop": [{"hooks": [HOOK]}]}}},
        {"hooks/hooks.json": {"hooks": {"Stop": [{"matcher": "x", "hooks": [HOOK | {"command": "false"}]}]}}},
    ),
}


@pytest.mark.parametrize("kind", PARTS)
def test_a_new_part_is_additive_an_edit_is_text_and_a_removal_is_breaking(shop, kind):
    shop.adopt(TWO, 'breaking = "major"')
    added, edited = ({f"plugins/one/{path}": content for path, content in tree.items()} for tree in PARTS[kind])
    steps = [(added, "additive", "1.1.0"), (edited, None, "1.1.1"), (dict.fromkeys(added), "breaking", "2.0.0")]
    for tree, impact, version in steps:
        changes = json.loads(shop.write(tree).run("diff", "--json").stdout)["changes"]
        structural = [(c["plugin"], c["impact"], c["kind"]) for c in changes if c["impact"] != "text"]
        assert structural == ([("one", impact, kind)] if impact else [])
        shop.run("gen")
        shop.commit()
        assert shop.version_of("one") == version


def test_a_renamed_skill_is_breaking_even_without_git(project):
    project.write({"plugin-gen.toml": 'breaking = "major"'})
    assert project.bump({"plugin/skills/b/SKILL.md": skill("b")}) == "minor"
    assert project.bump({"plugin/skills/b/SKILL.md": skill("c")}) == "major"


def test_diff_names_plugins_that_came_and_went(shop):
    shop.adopt(TWO).write({CLAUDE: listing("one", "three"), **plugin("three")})
    assert shop.run("diff", "--markdown").stdout == (
        "## three\n\n### Additive\n\n- plugin `three`: added\n\n## two\n\n### Breaking\n\n- plugin `two`: removed\n"
    )
    shop.run("gen")
    assert "metadata" in shop.json("plugins/three/.claude-plugin/plugin.json")


def test_entries_that_share_a_root_hold_their_own_versions_and_ship_what_they_list(shop):
    hooks = {"Stop": [{"hooks": [{"type": "command", "command": "${CLAUDE_PLUGIN_ROOT}/scripts/stop.sh"}]}]}
    entries = [{"name": name, "source": "./", "strict": False, "skills": [f"./skills/{name}"]} for name in "ab"]
    entries[1]["hooks"] = hooks
    shop.adopt({CLAUDE: listing(*entries), "scripts/stop.sh": "", **{f"skills/{n}/SKILL.md": skill(n) for n in "abc"}})
    shop.write({"README.md": "x", "skills/c/SKILL.md": skill("c", "Unlisted.")}).run("check")
    shop.write({"skills/a/notes.md": "x"}).run("gen")
    assert [shop.entry(name)["version"] for name in "ab"] == ["0.1.1", "0.1.0"]
    shop.write({"scripts/stop.sh": "true"}).run("gen")
    assert [shop.entry(name)["version"] for name in "ab"] == ["0.1.1", "0.1.1"]
    assert not list(shop.root.rglob("plugin.json"))


def test_each_harness_may_have_a_folder_of_its_own_under_one_name(shop):
    codex = {"name": "one", "source": {"source": "local", "path": "./codex/one"}}
    shop.adopt(
        {
            CLAUDE: listing("one"),
            CODEX: listing(codex),
            **plugin("one"),
            **plugin("one", "codex/one", ".codex-plugin/plugin.json"),
        }
    )
    assert "one (codex/one) 1.0.0 -> 1.0.1" in shop.write({"codex/one/a.md": "a"}).run("gen").stdout
    assert shop.changed() == ["codex/one/.codex-plugin/plugin.json", "codex/one/a.md"]


def test_every_place_moves_together_from_the_highest(shop):
    entry = {"name": "one", "source": "./", "version": "2.3.0"}
    others = [".cursor-plugin/plugin.json", "gemini-extension.json", "package.json", "server.json"]
    tree = {CLAUDE: listing(entry), ".github/plugin/marketplace.json": listing(entry | {"version": "2.0.0"})}
    tree |= plugin("one", ".", version=None) | {path: {"name": "one", "version": "2.3.0"} for path in others}
    tree["server.json"]["packages"] = [{"version": "2.3.0"}]
    shop.adopt(tree)
    assert shop.json(".claude-plugin/plugin.json")["version"] == "2.3.0"
    shop.write({"tests/a.py": "", "README.md": "x"}).run("check")
    shop.write({"lib/a.js": ""}).run("gen")
    shop.run("check")
    assert not [path for path, data in shop.tree().items() if b'"2.3.0"' in data or b'"2.0.0"' in data]
    assert shop.json("server.json")["packages"] == [{"version": "2.3.1"}]


def test_a_link_to_a_shared_folder_counts_for_each_plugin_that_has_it(shop):
    shop.write(TWO | {"shared/lint/SKILL.md": skill("lint")})
    (shop.root / "plugins/one/skills/lint").symlink_to("../../../shared/lint")
    shop.adopt({}).write({"shared/lint/SKILL.md": skill("lint", "New.")}).run("gen")
    assert (shop.version_of("one"), shop.version_of("two")) == ("1.0.1", "1.0.0")


def test_a_plugin_at_the_root_does_not_move_with_those_inside_it(shop):
    shop.adopt({CLAUDE: listing("one", {"name": "all", "source": "./"}), **plugin("one"), **plugin("all", ".")})
    shop.write({"plugins/one/a.md": "a"}).run("gen")
    assert shop.changed() == [ONE, "plugins/one/a.md"]


def test_one_plugin_has_its_own_keys_and_sources(shop):
    config = '[plugins.one]\ntargets = ["claude-code", "codex"]\n[plugins.one.cli.one]\nspec = "spec.json"\n'
    shop.adopt(TWO | {"spec.json": spec("list")}, config)
    assert "one_list" in shop.read("plugins/one/contract.json")
    assert shop.json("plugins/one/.codex-plugin/plugin.json")["version"] == "1.0.0"
    assert [path for path in shop.tree() if path.startswith("plugins/two")] == sorted(plugin("two"))


def test_a_faulty_skill_is_a_notice(shop):
    done = shop.adopt(TWO).write({"plugins/one/skills/one/SKILL.md": "---\nname: a: b\n---\n"}).run("gen")
    assert "notice: plugins/one/skills/one/SKILL.md" in done.stderr


@pytest.mark.parametrize(
    ("tree", "words"),
    [
        ({CLAUDE: listing("one", "two", {"name": "twin", "source": "./plugins/one"})}, [CLAUDE, "one and twin"]),
        ({CLAUDE: listing("one", "two", "two")}, [CLAUDE, "two is listed twice"]),
        ({CLAUDE: listing("one", "two", "gone")}, [CLAUDE, "plugin gone"]),
        ({CLAUDE: listing("two", {"name": "up", "source": "../up"})}, [CLAUDE, "plugin up"]),
        ({CLAUDE: listing("two", {"source": "./plugins/one"})}, [CLAUDE, "plugins[1]"]),
        ({CLAUDE: listing("two", {"name": "one", "source": {"source": "local"}})}, [CLAUDE, "plugin one"]),
        ({ONE: "{"}, [ONE, "plugin one", "not valid JSON"]),
        ({ONE: {"name": "one", "version": "1"}}, [ONE, "plugin one", "SemVer"]),
        ({"plugin-gen.toml": "marketplace = true\n[plugins.on]\nbump = 'release'"}, ['did you mean "one"']),
        ({"plugin-gen.toml": "marketplace = true\nplugin = 'x'"}, ["either plugin or marketplace"]),
        ({"plugin-gen.toml": "marketplace = true\n[plugins.one]\nversions = ['no.json']"}, ["no.json"]),
    ],
)
def test_bad_input_names_the_plugin_and_the_file_and_nothing_is_written(shop, tree, words):
    before = shop.write(TWO | {"plugin-gen.toml": "marketplace = true"} | tree).tree()
    stderr = shop.run("gen", code=2).stderr
    assert all(word in stderr for word in words), stderr
    assert shop.tree() == before


def test_the_hook_and_the_other_verbs_cover_every_plugin(shop):
    shop.adopt(TWO).run("install-hook")
    shop.write({"plugins/one/a.md": "a", "plugins/two/commands/go.md": "Go."}).commit()
    assert (shop.version_of("one"), shop.version_of("two"), shop.changed()) == ("1.0.1", "1.1.0", [])
    ask = ["--target=claude-code", "--assume-version=2.1.358", "--json"]
    assert [one["plugin"] for one in json.loads(shop.run("preflight", *ask).stdout)["plugins"]] == ["one", "two"]
    assert json.loads(shop.run("install", "--dry-run", "--plugin=two", *ask).stdout)["pluginVersion"] == "1.1.0"


def test_gen_repairs_a_conflict_over_the_entries_of_a_marketplace(shop):
    shop.adopt(TWO).git("branch", "side")
    for branch, path in (("side", "commands/go.md"), ("main", "a.md")):
        shop.git("switch", branch)
        shop.write({f"plugins/two/{path}": "x"}).run("gen")
        shop.commit()
    shop.git("merge", "side", code=1)
    shop.run("gen")
    assert shop.entry("two")["version"] == shop.version_of("two") == "1.1.1"
    assert shop.version_of("one") == "1.0.0"


def test_init_again_adds_nothing_and_gives_a_requirement_to_the_plugin_that_is_named(shop):
    shop.adopt(TWO).run("init")
    assert shop.changed() == []
    assert "--plugin" in shop.run("init", "--requirement=blocking-gate", code=2).stderr
    shop.run("init", "--requirement=blocking-gate", "--plugin=two")
    shop.run("gen")
    assert "Stop" in shop.json("plugins/two/hooks/hooks.json")["hooks"]
    assert (shop.version_of("one"), shop.version_of("two")) == ("1.0.0", "1.1.0")


def test_former_names_foreign_entries_and_other_extensions_are_taken_as_they_are(shop):
    old = {"name": "uno", "source": "./plugins/one", "description": "Deprecated: use one.", "version": "1.0.0"}
    foreign = {"plugins": [{"id": "far", "source": "https://example.com/far"}]}
    copilot = plugin("three", manifest="plugin.json", extensions={"com.example": {}})
    tree = {CLAUDE: listing(old, "one"), ".kimi-plugin/marketplace.json": foreign, **plugin("one"), **copilot}
    shop.adopt(tree | {".github/plugin/marketplace.json": listing("three")})
    assert shop.git("show", "--diff-filter=A", "--name-only", "--format=") == "plugin-gen.toml"
    assert "one 1.0.0 -> 1.0.1" in shop.write({"plugins/one/a.md": "a"}).run("gen").stdout
    assert shop.entry("uno")["version"] == "1.0.1"


def test_a_plugin_that_lost_its_version_starts_above_those_it_had(shop):
    shop.write(TWO).git("init")
    shop.commit()
    shop.write(plugin("one", version=None)).run("init")
    assert "it has had higher numbers before" in shop.run("gen").stdout
    assert shop.version_of("one") == "1.0.1"


def test_an_agent_is_renamed_by_its_front_matter(project):
    project.write({"plugin-gen.toml": 'breaking = "major"'})
    assert project.bump({"plugin/agents/b.md": skill("b")}) == "minor"
    assert project.bump({"plugin/agents/b.md": skill("b", "Other words.")}) == "patch"
    assert project.bump({"plugin/agents/b.md": skill("c")}) == "major"


def test_a_first_plugin_that_starts_a_published_server_is_still_one_of_a_marketplace(shop):
    server = {"plugins/one/.mcp.json": {"mcpServers": {"x": {"command": "npx", "args": ["some-server"]}}}}
    shop.adopt({CLAUDE: listing("one"), **plugin("one"), **server})
    assert "marketplace = true" in shop.read("plugin-gen.toml")


def test_a_plugin_that_the_config_leaves_out_is_named_by_the_hook(shop):
    shop.write({CLAUDE: listing("one"), **plugin("one"), "plugin-gen.toml": 'plugin = "plugins/one"'}).git("init")
    assert "not kept" not in shop.run("gen").stderr
    shop.run("install-hook")
    shop.write(TWO).git("add", "-A")
    assert "the version of the plugin two is not kept" in shop.call("git", "commit", "-m", "two").stderr


def test_a_plugin_with_the_number_of_its_python_package_waits_for_a_release(shop):
    server = {"version": "1.0.0", "packages": [{"version": "1.0.0"}]}
    package = {"pyproject.toml": '[project]\nname = "one"\nversion = "1.0.0"\n', "server.json": server}
    shop.adopt({CLAUDE: listing("one"), **plugin("one"), **package})
    assert 'bump = "release"' in shop.read("plugin-gen.toml")
    assert "versions" not in shop.read("plugin-gen.toml")
