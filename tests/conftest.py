import os
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.support.projects import MANIFEST, SKILL, Project, spec

settings.register_profile(
    "quick", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def isolated(tmp_path_factory, monkeypatch):
    """No test sees the developer's home, git settings or cache."""
    home = tmp_path_factory.mktemp("home")
    (home / ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n")
    for name in list(os.environ):
        if name.startswith(("GIT_", "GITHUB_", "XDG_", "PLUGIN_GEN_", "PRE_COMMIT")) and name != "GIT_SSL_CAINFO":
            monkeypatch.delenv(name)
    for name in ("VIRTUAL_ENV", "PYTHONDONTWRITEBYTECODE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GIT_EDITOR", "true")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")


@pytest.fixture
def project(tmp_path):
    """The smallest project: a plugin called acme, no sources and no git, in a folder with an awkward name."""
    tree = {"plugin-gen.toml": "", "plugin/plugin.json": MANIFEST, "plugin/skills/acme/SKILL.md": SKILL}
    return Project(tmp_path / "my prøject").write(tree)


@pytest.fixture
def acme(project):
    """The same with one program, read from spec.json, and generated."""
    project.write({"plugin-gen.toml": '[cli.acme]\nspec = "spec.json"\n', "spec.json": spec("list")}).run("gen")
    return project


@pytest.fixture
def repo(acme):
    """The same, committed."""
    acme.git("init")
    acme.commit("start")
    return acme


@pytest.fixture
def hooked(repo):
    """The same, with the git hook on."""
    repo.run("install-hook")
    repo.commit("hook")
    return repo


def pytest_terminal_summary(terminalreporter):
    for mark, needs in (("harness", "Node: ./dev harnesses"), ("corpus", "PyPI and npm: ./dev corpus")):
        if f"not {mark}" in terminalreporter.config.option.markexpr:
            terminalreporter.write_line(f"left out: the {mark} tests, which need {needs}")
