"""`init` and `gen` on real projects, in the form in which their makers publish them."""

import os
import shutil

import pytest

from tests.support import corpus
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
}
NODE = {
    "sequelize-cli": (
        ["sequelize-cli@6.6.3", "sequelize@6.37.7"],
        "lib",
        20,
        "sequelize_cli_init_seeders",
        {},
        "seeders",
    ),
}
GO_MAIN = "package main\n\nfunc main() {}\n"
# Their sources need a compiler and their registries, so a real binary lies in the outline of its project.
COMPILED = {
    "ruff": ("ruff==0.17.8", "target/release/ruff", 8, "ruff_version", "ruff 0.17.8"),
    "uv": ("uv==0.9.9", "target/release/uv", 45, "uv_self_version", "uv 0.9.9"),
    "lefthook": ("lefthook@1.13.6", "bin/lefthook", 6, "lefthook_version", "1.13.6"),
}


def adopt(project, name, env):
    """Runs init and gen, and returns the number of the program's verbs."""
    project.git("init")
    project.run("init", env=env)
    project.run("gen", env=env)
    project.run("check", env=env)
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


def test_a_program_of_no_known_framework_has_its_help_recorded(tmp_path):
    project = Project(shutil.copytree(corpus.sdist("grip==4.6.2"), tmp_path / "grip"))
    env = {"VIRTUAL_ENV": str(corpus.venv("grip==4.6.2").parents[1])}
    assert "scripts.grip has no tools" in project.run("init", env=env).stderr
    project.run("gen", env=env)
    assert "--export" in project.read("agent-plugin/skills/grip/references/scripts.md")


def test_a_django_site(tmp_path):
    scripts = corpus.venv("django==5.2.8").parent
    project, env = Project(tmp_path), {"VIRTUAL_ENV": str(scripts.parent)}
    project.call(scripts / "django-admin", "startproject", "shop", ".")
    assert adopt(project, "manage.py", env) >= 30
    assert "api" not in config_of(project)
    assert "no issues" in call_tool(project, "manage_py_check", {}, env)


@pytest.mark.parametrize("name", NODE)
def test_a_node_program(tmp_path, name):
    releases, built, verbs, tool, arguments, answer = NODE[name]
    installed = corpus.npm(*releases)
    project = Project(shutil.copytree(installed / name, tmp_path / name))
    shutil.copytree(installed, project.root / "node_modules", symlinks=True, dirs_exist_ok=True)
    project.write({".gitignore": f"node_modules\n/{built}\n"})
    assert adopt(project, name, {}) >= verbs
    assert answer in call_tool(project, tool, arguments)


@pytest.mark.parametrize("name", COMPILED)
def test_a_compiled_program(tmp_path, name):
    release, built, verbs, tool, answer = COMPILED[name]
    rust = {"Cargo.toml": f'[package]\nname = "{name}"\n', "src/main.rs": ""}
    go = {"go.mod": f"module example.com/{name}\n", "main.go": GO_MAIN}
    is_rust = built.startswith("target/")
    if is_rust:
        binary = corpus.venv(release).with_name(name)
    else:
        # lefthook's install script would write git hooks into the repository around the working folder.
        binary = next(corpus.npm("--ignore-scripts", release).glob(f"{name}-*/{built}"))
    project = Project(tmp_path / name).write(rust if is_rust else go)
    project.write({".gitignore": "/target\n/bin\n", built: binary.read_bytes()})
    (project.root / built).chmod(0o755)
    assert adopt(project, name, {}) >= verbs
    assert answer in call_tool(project, tool)
