"""plugin-gen as it is installed: from a wheel, an sdist or a git URL, and by the pre-commit framework."""

import shutil
import sys

import pytest

from tests.support import corpus
from tests.support.projects import EXAMPLE, ROOT, Project, spec

pytestmark = pytest.mark.corpus


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A repository of this checkout's files as they stand, with a wheel and an sdist in dist/."""
    copy = Project(tmp_path_factory.mktemp("source"))
    for name in ("generator", "spec", "templates"):
        shutil.copytree(ROOT / name, copy.root / name)
    for name in ("pyproject.toml", "README.md", ".gitignore", ".pre-commit-hooks.yaml"):
        shutil.copy(ROOT / name, copy.root)
    for words in (["init"], ["add", "-A"], ["-c", "user.name=T", "-c", "user.email=t@example.com", "commit", "-m."]):
        copy.git(*words)
    copy.call(sys.executable, "-m", "build")
    return copy


@pytest.mark.parametrize(("installer", "kind"), [("pip", "*.whl"), ("pip", "git"), ("pipx", "*.tar.gz")])
def test_an_installed_copy_agrees_with_the_committed_example(source, tmp_path, installer, kind):
    package = f"git+{source.root.as_uri()}" if kind == "git" else next(source.root.glob(f"dist/{kind}"))
    example = Project(shutil.copytree(EXAMPLE, tmp_path / "example"))
    if installer == "pip":
        example.call(corpus.find_python("3.13") or sys.executable, "-m", "venv", tmp_path)
        example.call(tmp_path / "bin/pip", "install", "--quiet", package)
    else:
        places = {"PIPX_HOME": str(tmp_path / "pipx"), "PIPX_BIN_DIR": str(tmp_path / "bin")}
        example.call(corpus.venv("pipx"), "-m", "pipx", "install", package, env=places)
    example.call(tmp_path / "bin/plugin-check")
    example.edit("src/notes/cli.py", "Delete notes", "Remove notes").call(tmp_path / "bin/plugin-check", code=1)
    example.call(tmp_path / "bin/plugin-gen")
    example.call(tmp_path / "bin/plugin-check")
    assert "Remove notes" in example.read("plugin/contract.json")


def test_under_the_pre_commit_framework_a_commit_fails_until_all_that_was_generated_is_in_it(source, repo):
    repo.call(sys.executable, "-m", "venv", "--without-pip", ".venv")
    (next(repo.root.glob(".venv/lib/*/site-packages")) / "only_here.py").write_text("print('usage: only here')")
    hooks = [{"id": "plugin-gen"}, {"id": "plugin-check"}]
    settings = {"repos": [{"repo": str(source.root), "rev": source.git("rev-parse", "HEAD"), "hooks": hooks}]}
    repo.write({".pre-commit-config.yaml": settings, ".gitignore": ".venv/\n", "plugin/a.md": "a"}).run("gen")
    repo.call(sys.executable, "-m", "pre_commit", "install")
    repo.commit()
    assert "repos:" in repo.run("install-hook", code=1).stderr

    config = repo.read("plugin-gen.toml") + '[scripts.s]\ncommand = ["python", "-m", "only_here"]\n'
    repo.write({"plugin-gen.toml": config}).git("add", "-u")
    repo.write({"spec.json": spec("unstaged"), "plugin/draft.md": "untracked"}).git("commit", "-m.", code=1)
    assert repo.git("diff", "--cached", "--name-only") == "plugin-gen.toml"
    repo.git("add", "-u", "plugin")
    repo.git("commit", "-m.", code=1)  # the new reference is still untracked
    repo.git("add", "plugin/skills")
    repo.git("commit", "-m.")
    assert repo.version == "0.1.2"
    assert "unstaged" in repo.read("spec.json")
    repo.git("checkout", "spec.json")
    repo.write({"plugin/draft.md": None}).run("check")

    repo.git("rm", "plugin/a.md")
    repo.git("commit", "-m.", code=1)
