"""`init` and `gen` on real projects, in the form in which their makers publish them."""

import os
import shutil

import pytest

from tests.support import corpus, programs
from tests.support.adopting import call_tool, config_of
from tests.support.projects import Project

pytestmark = pytest.mark.corpus

# The release, the least number of verbs, and a harmless call with a text from its answer.
PYTHON = {
    "poetry": ("poetry==2.4.1", 40, "poetry_about", {}, "Poetry"),
    "fastmcp": ("fastmcp==2.14.5", 8, "fastmcp_version", {}, "FastMCP version"),
    "coverage": ("coverage==7.11.3", 9, "coverage_erase", {}, "exitCode"),
    "sqlite-utils": ("sqlite-utils==4.4", 45, "sqlite_utils_memory", {"sql": "select 6 * 7"}, "42"),
    "llm": ("llm==0.36", 45, "llm_logs_path", {}, "logs.db"),
    "grip": ("grip==4.6.2", 1, "grip", {"clear": True}, "Cache cleared"),
    "yt-dlp": ("yt-dlp==2026.8.19", 1, "yt_dlp", {"url": ["x"], "list-impersonate-targets": True}, "impersonate"),
}


def adopt(project, name, env):
    """Runs init and gen, and returns the number of the program's verbs."""
    project.git("init")
    project.run("init", env=env)
    project.run("gen", env=env)
    assert " ms  read " not in project.run("check", "--timings", env=env).stderr
    folder = config_of(project)["plugin"]
    (skill,) = project.root.glob(f"{folder}/skills/*/SKILL.md")
    assert len(skill.read_text()) < 1100
    return len(project.json(f"{folder}/contract.json")["cli"][name]["commands"])


@pytest.mark.parametrize("name", PYTHON)
def test_a_python_program(tmp_path, name):
    release, verbs, tool, arguments, answer = PYTHON[name]
    project = Project(shutil.copytree(corpus.sdist(release), tmp_path / name))
    scripts = corpus.venv(release).parent
    env = {"VIRTUAL_ENV": str(scripts.parent), "PATH": f"{scripts}{os.pathsep}{os.environ['PATH']}"}
    assert adopt(project, name, env) >= verbs
    assert answer in call_tool(project, tool, arguments, env)


def test_a_django_site(tmp_path):
    scripts = corpus.venv("django==5.2.20").parent
    project, env = Project(tmp_path), {"VIRTUAL_ENV": str(scripts.parent)}
    project.call(scripts / "django-admin", "startproject", "shop", ".")
    assert adopt(project, "manage.py", env) >= 30
    assert "api" not in config_of(project)
    assert "no issues" in call_tool(project, "manage_py_check", {}, env)


def test_a_node_program(tmp_path):
    installed = corpus.npm(*programs.NPM)
    project = Project(shutil.copytree(installed / "sequelize-cli", tmp_path / "sequelize-cli"))
    (project.root / "node_modules").symlink_to(installed)
    project.write({".gitignore": "node_modules\n/lib\n"})
    assert adopt(project, "sequelize-cli", {}) >= 20
    assert "seeders" in call_tool(project, "sequelize_cli_init_seeders")


# The sources of these two need a compiler and its registry, so a real binary lies in the outline of its project.


def test_a_rust_program(tmp_path):
    project = Project(tmp_path / "uv").write({"Cargo.toml": '[package]\nname = "uv"\n', ".gitignore": "/target\n"})
    project.write({"src/main.rs": "", "target/release/.keep": ""})
    shutil.copy(corpus.venv("uv==0.14.0").with_name("uv"), project.root / "target/release")
    assert adopt(project, "uv", {}) >= 50
    assert "--offline" in call_tool(project, "uv_cache_dir", {"cache-dir": "--offline"})


def test_a_go_program(tmp_path):
    project = Project(tmp_path / "restic").write({"go.mod": "module example.com/restic\n", ".gitignore": "/bin\n"})
    # This does not compile, so that the binary is used whether or not Go is installed.
    project.write({"main.go": "package main\n\nfunc main() { unknown() }\n", "bin/.keep": ""})
    shutil.copy(corpus.conda(*programs.CONDA) / "restic", project.root / "bin")
    assert adopt(project, "restic", {}) >= 30
    assert "message_type" in call_tool(project, "restic_version", {"json": True})
