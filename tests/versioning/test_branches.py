"""No version is used twice: merges, rebases, reverts and base refs."""

import subprocess

import pytest

from tests.support.projects import Project, spec

MANIFEST = "plugin/plugin.json"
MARKET = ".claude-plugin/marketplace.json"


def change(repo, tree, *flags):
    repo.write(tree).run("gen", *flags)
    repo.commit()


@pytest.fixture
def diverged(repo):
    """main and side each added a verb, and are both at 0.3.0. side is checked out."""
    config = repo.read("plugin-gen.toml") + '[cli.two]\nspec = "two.json"\n'
    change(
        repo,
        {"plugin-gen.toml": config, "two.json": spec("a"), MARKET: {"plugins": [{"name": "acme", "version": "0"}]}},
    )
    repo.git("branch", "side")
    change(repo, {"spec.json": spec("list", "add")})
    repo.git("switch", "side")
    change(repo, {"two.json": spec("a", "b")})
    assert repo.version == "0.3.0"
    return repo


@pytest.mark.parametrize("resolution", ["markers", "diff3", "--ours", "--theirs"])
@pytest.mark.parametrize("operation", ["merge", "rebase", "cherry-pick"])
def test_gen_alone_repairs_two_branches_that_both_moved(diverged, operation, resolution):
    style = "diff3" if resolution == "diff3" else "merge"
    diverged.git("-c", f"merge.conflictStyle={style}", operation, "main", code=1)
    if resolution.startswith("--"):
        diverged.git("checkout", resolution, "--", "plugin")
    diverged.run("gen")
    assert diverged.version == diverged.json(MARKET)["plugins"][0]["version"] == "0.4.0"
    assert not any(b"<<<<<<<" in data for data in diverged.tree().values())
    assert "acme add" in diverged.reference("cli.md")
    assert "two b" in diverged.reference("cli.md")
    diverged.git("add", "-A")
    diverged.git(operation, "--continue")
    diverged.run("check")


@pytest.mark.parametrize("how", [["merge"], ["merge", "--squash"], ["cherry-pick"]])
def test_the_result_is_above_a_side_that_is_far_ahead(diverged, how):
    diverged.edit(MANIFEST, "0.3.0", "2.0.0")
    change(diverged, {})
    diverged.git("switch", "main")
    diverged.git(*how, "side", code=1)
    diverged.git("checkout", "--ours", "--", "plugin", MARKET)
    diverged.git("add", "-A")
    diverged.run("gen")
    assert diverged.version.startswith("2.")
    assert diverged.version != "2.0.0"


def test_a_text_edit_after_the_repair_is_a_patch_while_the_merge_is_still_open(diverged):
    diverged.git("merge", "main", code=1)
    assert diverged.bump({"plugin/a.md": "a"}) == "patch"


def test_an_edit_on_the_line_next_to_the_version_is_no_conflict(diverged):
    diverged.edit(MANIFEST, "Acme's tools.", "Better tools.")
    change(diverged, {})
    diverged.git("merge", "main", code=1)
    diverged.run("gen")
    assert diverged.json(MANIFEST)["description"] == "Better tools."
    assert diverged.version == "0.4.0"


@pytest.mark.parametrize(("path", "old"), [(MANIFEST, "Acme's tools."), ("plugin/skills/acme/SKILL.md", "first")])
def test_a_conflict_in_authored_content_is_left_and_named(diverged, path, old):
    for branch in ("side", "main"):
        diverged.git("switch", branch)
        change(diverged.edit(path, old, branch), {})
    diverged.git("merge", "side", code=1)
    before = diverged.tree()
    assert f"{path}: " in (said := diverged.run("gen", code=2).stderr)
    assert "merge conflict" in said
    assert diverged.tree() == before


def test_a_merge_or_pick_in_which_one_side_moved_keeps_that_version(repo):
    repo.git("switch", "-c", "side")
    change(repo, {"spec.json": spec("list", "add")})
    change(repo, {"README.md": "side"})
    repo.git("switch", "main")
    change(repo, {"README.md": "main"})
    repo.git("cherry-pick", "side", code=1)
    repo.run("check")
    repo.git("cherry-pick", "--abort")
    repo.git("merge", "side", code=1)
    repo.run("check")
    assert repo.version == "0.2.0"


def test_a_bump_after_a_revert_skips_the_numbers_already_used(repo, tmp_path):
    change(repo, {"spec.json": spec("list", "add")})
    repo.git("revert", "--no-edit", "HEAD")
    repo.run("check")
    repo.git("clone", "--depth=2", repo.root.as_uri(), tmp_path / "shallow")
    for project in (repo, Project(tmp_path / "shallow")):
        project.write({"spec.json": spec("list", "drop")}).run("gen")
        assert project.version == "0.3.0"


@pytest.mark.parametrize("committed", [False, True])
def test_the_history_follows_the_plugins_folder(repo, committed):
    change(repo, {"spec.json": spec("list", "add")})
    repo.git("revert", "--no-edit", "HEAD")
    repo.git("switch", "-c", "side")
    repo.git("mv", "plugin", "agent")
    repo.write({"plugin-gen.toml": 'plugin = "agent"\n' + repo.read("plugin-gen.toml")})
    if committed:
        change(repo, {})
    repo.write({"spec.json": spec("drop")}).run("gen")
    assert repo.json("agent/plugin.json")["version"] == "0.3.0"
    assert "verb acme list: removed" in repo.run("diff", "main").stdout
    repo.write({"spec.json": spec("more")}).run("gen", "--base", "main")
    assert repo.json("agent/plugin.json")["version"] == "0.3.0"


def test_a_branch_that_adopts_plugin_gen_keeps_the_version_then_bumps_it_once(project):
    project.git("init")
    project.commit()
    for tree, version in [({}, "0.1.0"), ({"plugin/a.md": "a"}, "0.1.1"), ({"plugin/a.md": "b"}, "0.1.1")]:
        project.write(tree).run("gen", "--base", "main")
        assert project.version == version


def test_a_pick_without_a_commit_also_ends_above_both_sides(diverged):
    change(diverged.edit(MANIFEST, "0.3.0", "2.0.0"), {})
    diverged.git("switch", "main")
    diverged.git("cherry-pick", "-n", "side", code=1)
    diverged.git("checkout", "--ours", "--", "plugin", MARKET)
    diverged.run("gen")
    assert diverged.version == "2.1.0"


def test_a_number_that_was_used_cannot_be_taken_by_hand_or_by_deleting_the_record(repo):
    change(repo, {"plugin/a.md": "a"})
    repo.git("revert", "--no-edit", "HEAD")
    repo.edit(MANIFEST, "0.1.0", "0.1.1").write({"plugin/b.md": "b"}).run("gen")
    assert repo.version == "0.1.2"
    repo.commit()
    values = repo.json(MANIFEST)
    repo.write({MANIFEST: {**values, "metadata": {}}, "plugin/c.md": "c"}).run("gen")
    assert repo.version == "0.1.3"


def test_check_sees_a_clean_merge_that_brings_a_used_number(repo):
    repo.git("switch", "-c", "side")
    change(repo, {"spec.json": spec("list", "add")})
    repo.git("switch", "main")
    change(repo, {"spec.json": spec("list", "drop")})
    repo.git("revert", "--no-edit", "HEAD")
    repo.git("merge", "--no-edit", "side")
    repo.run("check", code=1)
    repo.run("gen")
    assert repo.version == "0.2.1"


def test_a_number_used_fifty_thousand_commits_ago_is_found(repo):
    change(repo, {"spec.json": spec("list", "add")})
    repo.git("revert", "--no-edit", "HEAD")
    commit = "commit refs/heads/main\ncommitter T <t@example.com> 0 +0000\ndata 0\n"
    stream = f"{commit}from refs/heads/main^0\n\n" + f"{commit}\n" * 50_000
    subprocess.run(["git", "fast-import", "--quiet"], cwd=repo.root, input=stream.encode(), check=True)
    repo.write({"plugin/a.md": "a"}).run("gen")
    assert repo.version == "0.2.1"


def test_with_a_base_a_branch_gets_one_bump_and_none_after_an_undo(repo):
    start = repo.tree()
    repo.git("switch", "-c", "side")
    steps = [({"plugin/a.md": "a"}, "0.1.1"), ({"spec.json": spec("a")}, "0.2.0"), ({"spec.json": spec("b")}, "0.2.0")]
    for tree, version in [*steps, ({"spec.json": spec("list")}, "0.1.1"), ({"plugin/a.md": None}, "0.1.0")]:
        change(repo, tree, "--base", "main")
        assert repo.version == version
        repo.run("check", "--base", "main")
        repo.run("check")
    assert repo.tree() == start


def test_check_with_a_base_fails_until_the_version_is_far_enough_above_it(diverged):
    diverged.run("check")
    assert "--base main" in diverged.run("check", "--base", "main", code=1).stdout
    change(diverged, {"two.json": spec("c")})
    change(diverged, {"two.json": spec("d")})
    diverged.run("check", "--base", "main")
    diverged.run("gen", "--base", "main")
    assert diverged.version == "0.4.0"


def test_a_version_raised_by_hand_stands_for_the_whole_branch(repo):
    repo.git("switch", "-c", "side")
    repo.write({"plugin-gen.toml": 'base = "main"\n' + repo.read("plugin-gen.toml")}).edit(MANIFEST, "0.1.0", "1.0.0")
    for verb in "ab":
        change(repo, {"spec.json": spec(verb)})
        assert repo.version == "1.0.0"


@pytest.mark.parametrize("verb", ["gen", "check"])
def test_a_base_that_was_not_fetched_says_how_to_fetch_it(repo, verb):
    repo.git("remote", "add", "origin", "../nowhere")
    assert "git fetch origin main" in repo.run(verb, "--base", "origin/main", code=2).stderr


@pytest.mark.parametrize("holder", ["tag", "upstream"])
def test_a_number_that_a_tag_or_the_upstream_holds_is_not_used_again(repo, tmp_path, holder):
    change(repo, {"plugin/a.md": "a"})
    if holder == "tag":
        repo.git("tag", "-a", "-m", "published", "anything")
    else:
        repo.git("init", "--bare", tmp_path / "origin")
        repo.git("remote", "add", "elsewhere", tmp_path / "origin")
        repo.git("push", "-u", "elsewhere", "main:trunk")
    repo.git("reset", "--hard", "HEAD~")
    change(repo, {"plugin/a.md": "b"})
    assert repo.version == "0.1.2"


def test_a_tag_on_a_later_line_of_releases_does_not_pull_this_one_up(repo):
    repo.git("switch", "-c", "next")
    change(repo.edit(MANIFEST, "0.1.0", "2.0.0"), {})
    repo.git("tag", "v2")
    repo.git("switch", "main")
    change(repo, {"plugin/a.md": "a"})
    assert repo.version == "0.1.1"


@pytest.mark.parametrize(("path", "broken"), [("bin/x", "#!/bin/sh\r\ntrue\r\n"), ("a.md", "\ufeff#!/bin/sh\ntrue\n")])
def test_the_repair_of_committed_line_ends_or_a_bom_is_a_change(repo, path, broken):
    change(repo, {f"plugin/{path}": broken})
    change(repo, {f"plugin/{path}": "#!/bin/sh\ntrue\n"})
    assert repo.version == "0.1.2"


def test_what_git_converts_is_hashed_as_git_stores_it(repo):
    tree = {".gitattributes": "*.md ident text", "plugin/a.md": "$Id: stale $\r\n"}
    change(repo, tree)
    repo.write({"plugin/a.md": None}).git("checkout", ".")
    repo.run("check")
