"""The git hook: each commit is true to itself, and unstaged work is neither committed nor touched."""

import os
import random
import re
import shutil
import sys
import tempfile
from pathlib import Path

import pytest

from generator.bundle import manifest
from tests.support.projects import Project, spec

MANIFEST = "plugin/plugin.json"
SCRIPT = '[scripts.u]\ncommand = ["bin/u"]\n'


def committed(repo, folder="."):
    """A fresh clone, which must pass check."""
    clone = Path(tempfile.mkdtemp(dir=os.environ["HOME"]))
    repo.git("clone", "-q", ".", clone)
    project = Project(clone / folder)
    project.run("check")
    return project


def status(repo):
    return repo.call("git", "status", "--porcelain").stdout.splitlines()


@pytest.mark.parametrize("how", [["-a"], ["spec.json"], ["-a", "--amend"], ["-i", "spec.json"]])
def test_each_way_to_commit_ends_true_and_clean(hooked, how):
    hooked.write({"spec.json": spec("list", "add")}).git("commit", "-m", "add", *how)
    assert committed(hooked).version == "0.2.0"
    assert status(hooked) == []


def test_commit_path_keeps_what_else_was_staged(hooked):
    hooked.edit(MANIFEST, "Acme's tools.", "Staged.").git("add", MANIFEST)
    hooked.write({"spec.json": spec("list", "add")}).git("commit", "-m", "add", "spec.json")
    assert committed(hooked).json(MANIFEST)["description"] == "Acme's tools."
    assert status(hooked) == [f"M  {MANIFEST}"]
    assert (hooked.version, hooked.json(MANIFEST)["description"]) == ("0.2.0", "Staged.")


@pytest.mark.parametrize("left", [[], ["plugin/draft.md"]])
def test_the_first_commit(project, left):
    project.git("init")
    project.run("install-hook")
    project.git("add", "-A")
    project.write(dict.fromkeys(left, "x")).git("commit", "-m", "start")
    assert committed(project).version == "0.1.0"
    assert status(project) == [f"?? {path}" for path in left]


@pytest.mark.parametrize("linked", [False, True])
@pytest.mark.parametrize("how", ["-a", "sub dir/spec.json"])
def test_a_project_in_a_subfolder_also_in_a_linked_worktree(acme, tmp_path, linked, how):
    top = Project(tmp_path / "top")
    shutil.copytree(acme.root, top.root / "sub dir")
    top.git("init")
    top.run("install-hook", cwd="sub dir")
    top.commit()
    if linked:
        top.git("worktree", "add", tmp_path / "linked")
        top = Project(tmp_path / "linked")
    top.write({"sub dir/spec.json": spec("list", "add")}).git("commit", "-m", "add", how)
    assert committed(top, "sub dir").version == "0.2.0"
    assert status(top) == []


def test_a_partly_staged_source_and_unstaged_edits_stay_out_of_the_commit(hooked):
    hooked.write({"spec.json": spec("list", "add")}).git("add", "spec.json")
    hooked.write({"spec.json": spec("list", "add", "later"), "plugin/draft.md": "draft", "plugin/soon.md": "x"})
    hooked.git("add", "--intent-to-add", "plugin/soon.md")
    hooked.edit(MANIFEST, "Acme's tools.", "Unstaged.").git("commit", "-m", "add")
    clone = committed(hooked)
    assert "acme add" in clone.reference("cli.md")
    assert "later" not in clone.reference("cli.md")
    assert clone.json(MANIFEST)["description"] == "Acme's tools."
    assert hooked.json(MANIFEST) == clone.json(MANIFEST) | {"description": "Unstaged."}
    assert status(hooked) == [f" M {MANIFEST}", " A plugin/soon.md", " M spec.json", "?? plugin/draft.md"]
    assert hooked.git("stash", "list") == ""


@pytest.mark.parametrize("edit", [("0.1.0", "1.0.0"), ('"name"', "half typed")])
def test_an_unstaged_raise_or_a_half_typed_manifest_is_not_touched(hooked, edit):
    before = hooked.edit(MANIFEST, *edit).read(MANIFEST)
    hooked.write({"spec.json": spec("add")}).git("commit", "-m", "add", "spec.json")
    assert committed(hooked).version == "0.2.0"
    assert hooked.read(MANIFEST) == before


def test_an_unstaged_raise_that_gen_has_recorded_is_not_touched(hooked):
    hooked.edit(MANIFEST, "0.1.0", "2.0.0").run("gen")
    hooked.write({"spec.json": spec("add")}).git("commit", "-m", "add", "spec.json")
    assert (committed(hooked).version, hooked.version) == ("0.2.0", "2.0.0")


def test_the_config_is_the_staged_one(hooked):
    hooked.write({"plugin-gen.toml": "[half", "spec.json": spec("add")}).git("commit", "-m", "add", "spec.json")
    assert committed(hooked).version == "0.2.0"
    hooked.git("rm", "-f", "plugin-gen.toml")
    assert "no config" in hooked.call("git", "commit", "-m", "leave").stderr


def test_a_package_beside_the_project_is_read_as_it_is_staged(project, tmp_path):
    top = Project(tmp_path / "top")
    shutil.copytree(project.root, top.root / "app")
    top.call(sys.executable, "-m", "venv", "--without-pip", ".venv")
    (next(top.root.glob(".venv/lib/*/site-packages")) / "editable.pth").write_text(f"{top.root}/lib\n")
    script = '#!/bin/sh\necho "usage: $(python -c "import core") $(cat ../node_modules/@a/b/word)"\n'
    config = f'python = "../.venv/bin/python"\n{SCRIPT}inputs = ["../lib"]'
    top.write({".gitignore": ".venv\nnode_modules\n", "app/plugin-gen.toml": config, "app/bin/u": script})
    (top.root / "node_modules/@a").mkdir(parents=True)
    (top.root / "node_modules/@a/b").symlink_to("../../lib")
    top.write({"lib/core.py": "print('staged')", "lib/word": "staged"}).git("init")
    top.run("install-hook", cwd="app")
    top.git("add", "-A")
    top.write({"lib/core.py": "print('unstaged')", "lib/word": "unstaged"}).run("check", cwd="app", code=1)
    top.git("commit", "-m", "start")
    assert "usage: staged staged" in top.git("show", "HEAD:app/plugin/skills/acme/references/scripts.md")


def test_a_submodule_is_read_at_the_commit_that_is_staged(hooked, tmp_path):
    origin = Project(tmp_path / "origin").write({"spec.json": spec("one")})
    origin.git("init")
    origin.commit()
    for place in ("vendor", "plugin/lib"):
        hooked.git("-c", "protocol.file.allow=always", "submodule", "add", origin.root, place)
    hooked.edit("plugin-gen.toml", "spec.json", "vendor/spec.json").commit()
    vendor = Project(hooked.root / "vendor")
    vendor.write({"spec.json": spec("two")}).commit()
    vendor.write({"spec.json": spec("uncommitted")})
    hooked.commit()
    assert [command["path"] for command in hooked.contract["cli"]["acme"]["commands"]] == [["two"]]
    vendor.git("checkout", ".")
    hooked.run("check")


def test_a_repository_in_the_plugin_is_read_when_the_environment_names_the_outer_one(repo):
    inner = Project(repo.root / "plugin/lib").write({"notes.md": "Notes.\n"})
    inner.git("init")
    inner.commit()
    repo.run("gen", env={"GIT_DIR": str(repo.root / ".git"), "GIT_WORK_TREE": str(repo.root)})
    assert repo.version == "0.1.1"
    repo.run("check")


def test_a_source_behind_a_link_is_watched(hooked):
    hooked.git("mv", "spec.json", "real.json")
    (hooked.root / "spec.json").symlink_to("real.json")
    hooked.commit()
    hooked.write({"real.json": spec("add")}).commit()
    assert committed(hooked).version == "0.2.0"


def test_a_project_that_moved_is_named_and_install_hook_follows_it(acme, tmp_path):
    top = Project(tmp_path / "top")
    shutil.copytree(acme.root, top.root / "old")
    top.git("init")
    top.run("install-hook", cwd="old")
    top.commit()
    top.git("mv", "old", "new")
    assert ".githooks/pre-commit names the project old" in top.call("git", "commit", "-m", "move", code=1).stderr
    top.run("install-hook", cwd="new")
    top.commit()


def test_a_line_that_could_never_run_is_not_taken_for_the_hook(repo):
    repo.write({".git/hooks/pre-commit": "#!/bin/sh\nexec lint\nsh .githooks/pre-commit\n"}).run("install-hook", code=1)


def test_under_husky_the_line_goes_into_the_users_file(repo):
    repo.write({".husky/_/h": "", ".husky/_/pre-commit": "#!/bin/sh\nsh -e .husky/pre-commit\n"})
    repo.git("config", "core.hooksPath", ".husky/_")
    said = repo.run("install-hook", code=1).stderr
    assert "error: .husky/pre-commit" in said
    notices = repo.write({".husky/pre-commit": said.splitlines()[-1]}).run("install-hook").stderr
    wanted = dict(re.findall(r"notice: (\S+): .*\n  (.*)", notices))
    assert list(wanted) == [".husky/pre-merge-commit", ".husky/post-merge"]
    assert not repo.write(wanted).run("install-hook").stderr
    repo.write({"spec.json": spec("add")}).commit()
    assert committed(repo).version == "0.2.0"


def test_running_gen_first_and_staging_only_the_source_gives_one_bump(hooked):
    hooked.write({"spec.json": spec("add")}).run("gen")
    hooked.git("add", "spec.json")
    hooked.git("commit", "-m", "add")
    assert committed(hooked).version == "0.2.0"
    assert status(hooked) == []


def test_deletions_and_renames_count(hooked):
    hooked.write({"plugin/a.md": "a"}).commit()
    hooked.git("mv", "plugin/a.md", "plugin/b.md")
    hooked.commit()
    hooked.write({"plugin/b.md": None}).commit()
    assert hooked.version == "0.1.3"
    hooked.write({"plugin-gen.toml": ""}).commit()
    assert not (committed(hooked).root / "plugin/runtime").exists()
    assert status(hooked) == []


def test_a_commit_that_touches_no_source_runs_none(hooked):
    config = SCRIPT + 'inputs = ["bin/**"]\n'
    hooked.write({"plugin-gen.toml": config, "bin/u": "#!/bin/sh\necho usage: u\n"}).commit()
    hooked.write({"bin/u": "#!/bin/sh\nexit 1\n"}).git("commit", "--no-verify", "-am", "break")
    hooked.write({"README.md": "x"}).commit()
    hooked.write({"bin/more": "x"}).git("add", "-A")
    assert "scripts.u" in hooked.call("git", "commit", "-m", "x", code=1).stderr


def test_sources_see_ignored_files_the_staged_code_and_none_of_gits_variables(hooked):
    script = '#!/bin/sh\necho "usage: $(cat node_modules/x) $(python -c "import app") [$GIT_INDEX_FILE]"\n'
    hooked.call(sys.executable, "-m", "venv", "--without-pip", ".venv")
    (packages,) = hooked.root.glob(".venv/lib/*/site-packages")
    (packages / "editable.pth").write_text(f"{hooked.root}/lib\n")
    hooked.write({".gitignore": "node_modules/\n.venv/\n", "node_modules/x": "installed", "bin/u": script})
    hooked.write({"plugin-gen.toml": SCRIPT, "lib/app.py": "print('staged')"}).git("add", "-A")
    hooked.write({"lib/app.py": "print('unstaged')"}).git("commit", "-m", "add")
    assert "usage: installed staged []" in hooked.git("show", "HEAD:plugin/skills/acme/references/scripts.md")
    assert (hooked.root / "node_modules/x").exists()


@pytest.mark.parametrize("where", ["clone", "shallow", "linked"])
def test_a_source_that_asks_git_for_the_top_gets_the_staged_tree(hooked, tmp_path, where):
    if where != "clone":
        how = {"shallow": ["clone", "--depth=1", hooked.root.as_uri()], "linked": ["worktree", "add"]}[where]
        hooked.git(*how, tmp_path / where)
        hooked = Project(tmp_path / where)
        hooked.run("install-hook")
    script = (
        '#!/bin/sh -e\ncd "$(git rev-parse --show-toplevel)"; git tag made-by-a-source; echo "usage: $(cat word)"\n'
    )
    hooked.write({"plugin-gen.toml": SCRIPT, "bin/u": script, "word": "staged"}).git("add", "-A")
    hooked.write({"word": "unstaged"}).git("commit", "-m", "add")
    assert "usage: staged" in hooked.reference("scripts.md")
    assert hooked.git("tag") == ""


def test_a_failure_refuses_the_commit_with_the_reason_and_changes_nothing(hooked):
    head = hooked.git("rev-parse", "HEAD")
    hooked.write({"spec.json": "{"}).git("add", "-A")
    before = hooked.write({"spec.json": spec("add")}).tree()
    assert "error: spec.json: not valid JSON" in hooked.call("git", "commit", "-m", "x", code=1).stderr
    assert (hooked.git("rev-parse", "HEAD"), hooked.tree()) == (head, before)


def test_a_missing_plugin_gen_refuses_the_commit(hooked):
    hooked.git("config", "--unset", "plugin-gen.python")
    path = {"PATH": os.path.dirname(shutil.which("git"))}
    said = hooked.write({"spec.json": spec("add")}).call("git", "commit", "-am", "x", code=1, env=path).stderr
    assert "plugin-gen cannot be found" in said


def test_a_crlf_checkout_commits_lf(hooked, tmp_path):
    hooked.git("clone", "-c", "core.autocrlf=true", ".", tmp_path / "windows")
    clone = Project(tmp_path / "windows")
    clone.run("install-hook")
    clone.write({"spec.json": spec("add")}).commit()
    assert "\r" not in committed(clone).read(MANIFEST)
    assert "\r\n" in clone.read(MANIFEST)


def test_install_hook_twice_changes_nothing(hooked):
    hooked.run("install-hook")
    assert hooked.git("config", "core.hooksPath") == ".githooks"
    assert status(hooked) == []


@pytest.mark.parametrize("hook", [".git/hooks/pre-commit", ".githooks/pre-commit", ".husky/pre-commit"])
def test_an_existing_hook_is_left_and_the_printed_line_works(repo, hook):
    repo.write({hook: "#!/bin/sh\necho mine\n"})
    if not hook.startswith(".git/"):
        repo.git("config", "core.hooksPath", os.path.dirname(hook))
    before = repo.git("config", "core.hooksPath", code=None)
    line = repo.run("install-hook", code=1).stderr.splitlines()[-1]
    assert (repo.read(hook), repo.git("config", "core.hooksPath", code=None)) == ("#!/bin/sh\necho mine\n", before)
    repo.write({hook: repo.read(hook) + line + "\n"}).run("install-hook")
    repo.write({"spec.json": spec("add")}).commit()
    assert committed(repo).version == "0.2.0"


def test_hooks_of_other_kinds_go_on_running(repo):
    repo.write({".git/hooks/commit-msg": "#!/bin/sh\necho checked >> $1\n"}).run("install-hook")
    repo.write({"spec.json": spec("add")}).commit()
    assert "checked" in repo.git("log", "-1")
    assert committed(repo).version == "0.2.0"


@pytest.mark.parametrize("seed", range(3))
def test_in_a_random_history_each_commit_passes_check_and_no_version_names_two_digests(hooked, seed):
    dice = random.Random(seed)
    hooked.git("branch", "side")
    start = hooked.git("rev-parse", "HEAD")

    def conclude(*operation):
        """Resolve as a user would: take a side of each authored file, and let gen do the rest."""
        if hooked.call("git", *operation, code=None).returncode:
            for path in hooked.git("diff", "--name-only", "--diff-filter=U").splitlines():
                if path == "spec.json" or path.startswith("plugin/note") or dice.random() < 0.3:
                    hooked.git("checkout", dice.choice(["--ours", "--theirs"]), "--", path, code=None)
            hooked.run("gen")

    for step in range(14):
        action = dice.choice(["verb", "verb", "note", "partial", "switch", "switch", "merge", "revert"])
        other = "main" if hooked.git("branch", "--show-current") == "side" else "side"
        if action == "switch":
            hooked.git("switch", other)
        elif action == "merge":
            conclude("merge", "--no-ff", "--no-edit", other)
        elif action == "revert" and (last := hooked.git("rev-list", "-1", "--first-parent", f"{start}..", "plugin")):
            conclude("revert", "--no-edit", "-m1", last)
        elif action == "note":
            hooked.write({f"plugin/note{dice.randrange(2)}.md": str(step)})
        else:
            hooked.write({"spec.json": spec(*dice.sample("abcd", 2))})
        hooked.write({"README.md": str(step)}).git("add", "-A")
        if action == "partial":
            hooked.write({"spec.json": spec("unstaged")})
        hooked.git("commit", "-m", action)
        hooked.git("checkout", "--", "spec.json")
        assert status(hooked) == []
        hooked.run("check")
    for branch in ("main", "side"):
        digests = {}
        for commit in hooked.git("rev-list", "--first-parent", branch).split():
            # A clean merge runs no hook; the commit after it repairs what it brought.
            if not hooked.git("log", "-1", "--format=%s", commit).startswith(("Merge", "Revert")):
                record = manifest.record(manifest.stored(hooked.git("show", f"{commit}:{MANIFEST}").encode()))
                assert digests.setdefault(record.version, record.digest) == record.digest


def two_branches(hooked, side, main):
    hooked.git("switch", "-c", "side")
    hooked.write(side).commit()
    hooked.git("switch", "main")
    hooked.write(main).commit()


def test_markers_over_the_version_are_resolved_even_once_they_are_staged(hooked):
    two_branches(hooked, {"spec.json": spec("list", "add")}, {"plugin/a.md": "a"})
    hooked.git("merge", "side", code=1)
    hooked.git("commit", "-am", "merge")
    assert not any(b"<<<<<<<" in data for data in committed(hooked).tree().values())
    assert (hooked.version, status(hooked)) == ("0.2.1", [])


def test_a_merge_that_takes_our_side_of_the_plugin_still_lands_above_theirs(hooked):
    two_branches(
        hooked, {"plugin/plugin.json": hooked.read(MANIFEST).replace('"0.1.0"', '"2.0.0"')}, {"plugin/a.md": "a"}
    )
    hooked.git("merge", "--no-commit", "-s", "ours", "side")
    hooked.git("commit", "-m", "merge")
    assert committed(hooked).version == "2.0.1"


def test_staged_markers_in_a_skill_refuse_the_commit_and_a_page_about_markers_does_not(hooked):
    hooked.write({"plugin/guide.md": "<<<<<<< ours\n=======\n>>>>>>> theirs\n"}).commit()
    two_branches(hooked, {"plugin/a.md": "side"}, {"plugin/a.md": "main"})
    hooked.git("merge", "side", code=1)
    assert "plugin/a.md: unresolved merge conflict" in hooked.call("git", "commit", "-am", "merge", code=1).stderr


@pytest.mark.parametrize("can_amend", [True, False])
def test_a_clean_merge_is_regenerated(hooked, can_amend):
    hooked.write({"lib.py": "def f(a): ..."}).commit()
    two_branches(hooked, {"lib.py": "def f(a, b): ..."}, {"plugin-gen.toml": "[api.lib]"})
    if not can_amend:
        hooked.write({".githooks/post-merge": "#!/bin/sh\n"}).commit()
    stderr = hooked.call("git", "merge", "side", "-m", "Merge the side", code=int(not can_amend)).stderr
    if not can_amend:
        assert "run `git commit`" in stderr
        hooked.git("commit", "--no-edit")
    assert "f(a, b)" in committed(hooked).reference("lib.api.md")
    assert hooked.git("log", "-1", "--format=%s") == "Merge the side"
    assert (hooked.git("rev-parse", "HEAD^2"), status(hooked)) == (hooked.git("rev-parse", "side"), [])


def test_a_refused_commit_leaves_every_project_as_it_was(acme, tmp_path):
    top = Project(tmp_path / "top")
    for name in "ab":
        shutil.copytree(acme.root, top.root / name)
    top.git("init")
    for name in "ab":
        top.run("install-hook", cwd=name)
    top.commit()
    top.write({"a/spec.json": spec("add"), "b/spec.json": "{"}).git("add", "-A")
    before = top.tree(), top.git("write-tree")
    top.git("commit", "-m", "add", code=1)
    assert (top.tree(), top.git("write-tree")) == before


def test_an_api_in_a_package_beside_the_project_is_followed(project, tmp_path):
    top = Project(tmp_path / "top")
    shutil.copytree(project.root, top.root / "app")
    top.call(sys.executable, "-m", "venv", "--without-pip", ".venv")
    (next(top.root.glob(".venv/lib/*/site-packages")) / "editable.pth").write_text(f"{top.root}/lib\n")
    config = 'python = "../.venv/bin/python"\n[api.core]'
    top.write({".gitignore": ".venv", "app/plugin-gen.toml": config, "lib/core.py": "def f(a): ..."}).git("init")
    top.run("install-hook", cwd="app")
    top.commit()
    top.write({"lib/core.py": "def f(a, b): ..."}).commit()
    assert top.json("app/plugin/plugin.json")["version"] == "0.2.0"


def test_the_pre_commit_framework_can_still_be_installed_and_keeps_our_hook(repo):
    repo.write({".pre-commit-config.yaml": "repos: []\n"}).run("install-hook")
    repo.call("pre-commit", "install")
    repo.run("install-hook")
    repo.write({"spec.json": spec("add")}).commit()
    assert committed(repo).version == "0.2.0"


def test_a_crlf_clone_keeps_the_line_ends_of_scripts(hooked, tmp_path):
    hooked.write({"plugin/bin/a b[1]": "#!/bin/sh\ntrue\n"}).commit()
    hooked.git("clone", "-c", "core.autocrlf=true", ".", tmp_path / "windows")
    clone = Project(tmp_path / "windows")
    assert "\r" in clone.read("plugin/skills/acme/SKILL.md")
    clone.call("plugin/bin/a b[1]")
    clone.run("check")


def test_two_projects_that_share_a_marketplace_file_both_move_in_it_and_the_index_is_clean(acme, tmp_path):
    top, market = Project(tmp_path / "top"), ".claude-plugin/marketplace.json"
    for name in "ab":
        shutil.copytree(acme.root, top.root / name)
    top.write({market: {"plugins": [{"name": n, "source": f"./{n}/plugin", "version": "0.1.0"} for n in "ab"]}})
    top.git("init")
    for name in "ab":
        top.run("install-hook", cwd=name)
    top.commit()
    assert [entry["version"] for entry in top.json(market)["plugins"]] == ["0.1.1", "0.1.1"]
    top.git("diff-index", "--quiet", "HEAD")


def test_lefthook_is_asked_for_a_job_since_it_would_replace_the_hook(repo):
    job = repo.write({"lefthook.yml": ""}).run("install-hook", code=1).stderr.partition("one:\n")[2]
    repo.write({"lefthook.yml": job}).run("install-hook")


def test_a_merge_is_refused_when_one_side_teaches_a_flag_that_the_other_renamed(hooked):
    def with_flag(name):
        return {"spec.json": spec(list={"options": {name: {"type": "boolean"}}})}

    hooked.write(with_flag("elapsed")).commit()
    hooked.git("switch", "-c", "skill")
    hooked.write({"plugin/skills/acme/guide.md": "Pass `--elapsed`.\n"}).commit()
    hooked.git("switch", "main")
    hooked.write(with_flag("spent")).commit()
    hooked.git("merge", "skill", code=1)
    assert '"--elapsed" no longer exists' in hooked.call("git", "commit", "-am", "merge", code=1).stderr


@pytest.mark.parametrize(("path", "code"), [("README.rst", 0), ("docs/a.md", 0), ("lib.sh", 1), ("plugin/a.md", 1)])
def test_without_the_projects_dependencies_only_prose_can_be_committed(hooked, path, code):
    hooked.write({"plugin-gen.toml": SCRIPT, "bin/u": "#!/bin/sh\nexit 127\n"}).git("add", "-A")
    hooked.git("commit", "-nm", "a source that cannot run here")
    hooked.write({path: "text"}).git("add", "-A")
    assert "scripts.u" in hooked.call("git", "commit", "-m", "edit", code=code).stderr


def test_a_linked_worktree_uses_the_main_ones_environment(hooked, tmp_path):
    hooked.call(sys.executable, "-m", "venv", "--without-pip", ".venv")
    (packages,) = hooked.root.glob(".venv/[Ll]ib/**/site-packages")
    (packages / "only_here.py").touch()
    code = "import argparse, only_here\nparser = argparse.ArgumentParser(description='Old.')\n"
    hooked.write({".gitignore": ".venv\n", "tool.py": code, "plugin-gen.toml": '[cli.acme]\nparser = "tool:parser"'})
    hooked.commit()
    hooked.git("worktree", "add", tmp_path / "linked")
    linked = Project(tmp_path / "linked")
    linked.edit("tool.py", "Old.", "New.").commit()
    assert "New." in linked.reference("cli.md")
