"""The hook under the real lefthook, which hides the unstaged part of a partly staged file while hooks run."""

import pytest

from tests.support import corpus
from tests.support.projects import spec

pytestmark = pytest.mark.corpus
MANIFEST = "plugin/plugin.json"


def test_a_partly_staged_manifest_keeps_its_unstaged_edits(repo):
    lefthook = corpus.venv("lefthook==2.2.2").with_name("lefthook")
    env = {"LEFTHOOK_BIN": str(lefthook)}
    repo.write({"lefthook.yml": "pre-commit:\n  jobs:\n    - run: plugin-gen gen --hook git\n"}).commit()
    repo.call(lefthook, "install")
    repo.edit(MANIFEST, "Acme's tools.", "Staged.").write({"spec.json": spec("list", "add")}).git("add", "-A")
    repo.edit(MANIFEST, "Staged.", "Unstaged.").edit(MANIFEST, '"acme",\n', '"acme", "license": "MIT",\n')
    before = repo.tree()
    done = repo.call("git", "commit", "-m", "add", env=env, code=1)
    assert "stage all of this file" in done.stdout + done.stderr
    assert (repo.tree(), repo.git("stash", "list")) == (before, "")
    repo.git("commit", "-am", "add", env=env)
    assert (repo.version, repo.git("status", "--porcelain")) == ("0.2.0", "")
