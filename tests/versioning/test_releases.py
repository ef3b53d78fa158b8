"""`bump = "release"`: branches never conflict on a version, and a release makes one bump."""

import json
import random

import pytest

from tests.support.marketplaces import CLAUDE, Marketplace, listing, plugin, skill
from tests.support.projects import ROOT, Project, spec

RELEASE = 'bump = "release"\n'
MANIFESTS = ["plugin/plugin.json", "plugin/.claude-plugin/plugin.json"]


@pytest.fixture
def team(hooked):
    hooked.write({"plugin-gen.toml": RELEASE + hooked.read("plugin-gen.toml")}).commit()
    return hooked


def test_commits_keep_the_files_true_and_a_release_makes_one_bump_of_the_highest_level(team):
    before = team.read(MANIFESTS[0])
    team.run("check", "--released")
    for tree in ({"spec.json": spec("list", "add")}, {"plugin/a.md": "a"}):
        team.write(tree).commit()
        team.run("check")
    assert "acme add" in team.reference("cli.md")
    assert "plugin-gen release" in team.run("check", "--released", code=1).stdout
    assert "0.1.0 -> 0.2.0" in team.run("release", "--dry-run").stdout
    assert team.read(MANIFESTS[0]) == before
    notes = team.run("release", "--markdown").stdout
    assert notes.startswith("## acme 0.2.0\n\n### Additive\n") and "`acme add`" in notes
    assert [team.json(path)["version"] for path in MANIFESTS] == ["0.2.0"] * 2
    team.commit()
    team.run("check", "--released")
    assert json.loads(team.run("release", "--json").stdout)["plugins"] == []


@pytest.mark.parametrize("mode", ["", RELEASE])
def test_a_version_that_a_release_tool_raised_is_a_release(repo, mode):
    repo.write({"plugin-gen.toml": mode + repo.read("plugin-gen.toml"), "README.md": ""}).commit()
    for path in MANIFESTS:
        repo.edit(path, '"0.1.0"', '"1.4.0"')
    repo.write({"plugin/CHANGELOG.md": "1.4.0"}).run("check", "--released")
    repo.commit()
    repo.write({"README.md": "x"}).commit()
    repo.run("check", "--released")
    repo.run("release")
    assert repo.git("status", "--porcelain") == ""
    repo.write({"plugin/a.md": "a"}).run("check", "--released", code=1)
    repo.run("release")
    assert repo.version == "1.4.1"


def test_release_carries_a_number_that_changesets_raised_to_every_other_place(repo):
    config = f'{RELEASE}versions = ["package.json"]\n{repo.read("plugin-gen.toml")}'
    repo.write({"plugin-gen.toml": config, "package.json": {"version": "0.1.0"}, "plugin/a.md": "a"}).commit()
    repo.write({"package.json": {"version": "0.5.0"}}).run("check")
    repo.run("check", "--released", code=1)
    repo.run("release")
    assert [repo.json(path)["version"] for path in (*MANIFESTS, "package.json")] == ["0.5.0"] * 3


@pytest.mark.parametrize("sign", ["release-please-config.json", ".changeset/config.json"])
def test_init_picks_release_beside_a_release_tool_and_only_changed_plugins_are_released(tmp_path, sign):
    shop = Marketplace(tmp_path).adopt({CLAUDE: listing("one", "two"), **plugin("one"), **plugin("two"), sign: {}})
    assert RELEASE in shop.read("plugin-gen.toml")
    shop.write({"plugins/two/a.md": "a"}).run("gen")
    assert shop.changed() == ["plugins/two/a.md"]
    assert [one["plugin"] for one in json.loads(shop.run("release", "--json").stdout)["plugins"]] == ["two"]
    assert (shop.version_of("one"), shop.version_of("two")) == ("1.0.0", "1.0.1")


@pytest.mark.parametrize("seed", range(3))
def test_random_branches_that_change_different_things_merge_cleanly_into_one_bump(team, seed):
    dice, names = random.Random(seed), [f"n{number:02}" for number in range(12)]

    def verbs(changed):
        document = spec(**{name: changed.get(name, {}) for name in names} | changed)
        return {"spec.json": document | {"commands": sorted(document["commands"], key=lambda verb: verb["path"])}}

    def symbols(changed):
        return {"lib.py": "".join(f"{changed.get(name, f'def {name}(a): ...')}\n\n\n" for name in names)}

    edits = [
        lambda name: verbs({name: {"options": {f"flag-{name}": {"description": "Some text."}}}}),
        lambda name: verbs({name: {"summary": "Reworded"}}),
        lambda name: verbs({f"{name}-more": {}}),
        lambda name: symbols({name: f"def {name}(a, b=1): ..."}),
        lambda name: symbols({name: f"def {name}(a): ...\ndef {name}_more(): ..."}),
        lambda name: {f"plugin/skills/{name}/SKILL.md": skill(name)},
    ]
    team.write({"plugin-gen.toml": team.read("plugin-gen.toml") + "[api.lib]\n"} | verbs({}) | symbols({}))
    team.run("release")
    team.commit()
    assert team.version == "0.2.0"
    # No two branches get neighbours.
    branches = dice.sample(names[1::3], 4)
    for name in branches:
        team.git("switch", "-c", name, "main")
        team.write(dice.choice(edits[:3])(name) | dice.choice(edits[3:5])(name) | edits[5](name)).commit()
    team.git("switch", "main")
    for name in branches:
        team.git("merge", "--no-verify", "--no-edit", name)  # as a forge merges: without the hook
        team.run("check")
    assert team.version == "0.2.0"
    team.run("release")
    assert team.version == "0.3.0"


@pytest.mark.parametrize("stale", [False, True])
def test_the_action_checks_a_shallow_pull_request_and_writes_its_summary(team, tmp_path, stale):
    team.git("switch", "-c", "side")
    team.write({"spec.json": spec("list", "add")}).git("commit", "-am", "add", *["--no-verify"] * stale)
    team.git("clone", "--depth=1", "--branch=side", team.root.as_uri(), tmp_path / "runner")
    env = {"GITHUB_BASE_REF": "main", "GITHUB_STEP_SUMMARY": str(tmp_path / "summary")}
    Project(tmp_path / "runner").call(
        "bash", ROOT / ".github/actions/check/check.sh", "plugin-gen", env=env, code=int(stale)
    )
    assert "- verb `acme add`: added" in (tmp_path / "summary").read_text()


def test_a_release_of_one_manifest_passes_check_and_gen_carries_it_to_the_rest(repo):
    repo.edit(MANIFESTS[0], '"0.1.0"', '"1.4.0"').commit()
    assert MANIFESTS[1] in repo.run("check").stderr
    repo.run("check", "--released", code=1)
    repo.run("gen")
    assert [repo.json(path)["version"] for path in MANIFESTS] == ["1.4.0"] * 2


def test_a_number_that_a_tagged_release_holds_is_not_used_again(repo):
    repo.edit(MANIFESTS[0], '"0.1.0"', '"0.1.1"').commit()
    repo.git("tag", "v0.1.1")
    repo.git("reset", "--hard", "HEAD~")
    repo.write({"plugin/a.md": "a"}).run("gen")
    assert repo.version == "0.1.2"


@pytest.mark.parametrize(("theirs", "expected"), [("one", ["1.1.1", "1.0.0"]), ("two", ["1.0.1", "1.1.0"])])
def test_conflict_markers_between_two_releases_are_resolved(tmp_path, theirs, expected):
    entries = [json.dumps({"name": name, "source": f"./plugins/{name}", "version": "1.0.0"}) for name in ("one", "two")]
    market = '{"name": "shop", "plugins": [\n' + ",\n".join(entries) + "\n]}\n"
    shop = Marketplace(tmp_path).adopt({CLAUDE: market, **plugin("one"), **plugin("two")}, RELEASE)
    shop.git("switch", "-c", "hotfix")
    shop.write({f"plugins/{theirs}/commands/new.md": "New."}).run("release")
    shop.commit()
    shop.git("switch", "main")
    shop.write({"plugins/one/a.md": "a"}).run("release")
    shop.commit()
    shop.git("merge", "hotfix", code=1)
    shop.run("check", code=1)
    shop.run("gen")
    shop.commit()
    shop.run("check", "--released")
    assert [shop.version_of(name) for name in ("one", "two")] == expected
    assert [shop.entry(name)["version"] for name in ("one", "two")] == expected


def test_the_notes_do_not_call_a_renamed_plugin_unchanged(tmp_path):
    shop = Marketplace(tmp_path).adopt({CLAUDE: listing("one", "two"), **plugin("one"), **plugin("two")}, RELEASE)
    shop.git("mv", "plugins/two", "plugins/new")
    shop.write({CLAUDE: listing("one", "new")}).edit("plugins/new/.claude-plugin/plugin.json", '"two"', '"new"')
    assert "no earlier release of that name" in shop.run("release", "--markdown").stdout
