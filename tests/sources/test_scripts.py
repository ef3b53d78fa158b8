"""Running a source, and telling its help from its failure."""

import os
import re
import shutil
import time

import pytest

from tests.support import corpus
from tests.support.projects import Project


def helped(project, body, settings="", env=None, code=0):
    config = f'[scripts.u]\ncommand = ["bin/u", "--help"]\n{settings}'
    done = project.write({"plugin-gen.toml": config, "bin/u": f"#!/bin/sh\n{body}\n"}).run("gen", env=env, code=code)
    return done.stderr if code else project.reference("scripts.md")


def test_the_environment_is_fixed_and_holds_no_secret(project):
    mine = {"API_TOKEN": "hunter2", "GIT_AUTHOR_NAME": "hunter2", "GITHUB_ACTIONS": "true", "COLUMNS": "200"}
    mine |= {"HTTPS_PROXY": "http://me:hunter2@localhost", "PASSED": "hunter2-passed"}
    page = helped(project, "env; cat", 'env = { MODE = "docs", KEY = "${PASSED}" }', mine)
    assert {"COLUMNS=80", "NO_COLOR=1", "TERM=dumb", "HOME=~", "MODE=docs", "KEY=$PASSED"} <= set(page.splitlines())
    for leak in ("hunter2", "GITHUB", str(project.root), os.environ["HOME"]):
        assert leak not in page


WRAPPING = {
    "argparse": "p = argparse.ArgumentParser(formatter_class=argparse.ArgumentDefaultsHelpFormatter)\n"
    "for n, value in enumerate(values): p.add_argument(f'--o{n}', default=value, help='the place ' * n + 'of it')\n"
    "p.parse_args()",
    "click": "click.Command('u', params=[click.Option([f'--o{n}'], default=value, show_default=True, "
    "help='the place ' * n + 'of it') for n, value in enumerate(values)])()",
}


@pytest.mark.parametrize("program", WRAPPING.values(), ids=WRAPPING)
def test_paths_and_secrets_are_removed_even_where_the_help_wrapped_them(project, tmp_path, program):
    values = "[os.path.expanduser('~/.config/u.toml'), os.getcwd() + '/out', os.environ['T'], os.environ['PIN']] * 2"
    config = '[scripts.u]\ncommand = ["python", "u.py", "--help"]\nenv = { T = "${T}", PIN = "${PIN}" }'
    project.write({"plugin-gen.toml": config, "u.py": f"import argparse, click, os\nvalues = {values}\n{program}"})
    other = Project(shutil.copytree(project.root, tmp_path / "a-much-longer-name-for-the-very-same-project"))
    project.run("gen", env={"T": "sk-live-" + "SECRET" * 14, "PIN": "48213"})
    other.run("gen", env={"T": "sk-test-other", "PIN": "7777"})
    assert project.tree() == other.tree()
    assert not re.search("SECRET|48213|tmp", project.reference("scripts.md"))


def test_help_with_a_flood_of_blank_lines_is_read(project):
    helped(project, "echo start; yes '' | head -n 200000; echo the end")
    assert any(b"the end" in data for path, data in project.tree().items() if "references" in path)


def test_a_variable_that_is_not_set_is_named(project):
    assert "$NOT_SET is not set" in helped(project, "env", 'env = { KEY = "${NOT_SET}" }', code=2)


def test_a_version_managers_shim_still_finds_its_folder(project):
    shims = os.path.expanduser("~/.pyenv")
    os.makedirs(shims)
    open(f"{shims}/found", "w").close()
    assert "found" in helped(project, 'ls "$PYENV_ROOT"', env={"PYENV_ROOT": shims})


def test_help_on_stderr_with_a_failing_exit_is_help(project):
    project.git("init")
    assert "usage: git commit" in helped(project, "git commit -h")


def test_a_warning_beside_the_help_is_not_recorded(project):
    assert "deprecated" not in helped(project, "echo 'usage: u'; echo deprecated >&2")


@pytest.mark.parametrize(
    "body",
    [
        "python -c 'import usage_missing'",
        "echo 'usage: u'; no-such-program; true",
        "echo 'cannot reach the database' >&2; exit 1",
        "true",
        "cat usage.txt | cat",
        "kill -9 $$",
        "yes",
    ],
)
def test_a_failure_is_never_recorded_as_help(project, body):
    assert "scripts.u: `bin/u --help`" in helped(project, body, code=3)
    assert not (project.root / "plugin/contract.json").exists()


def test_a_missing_program_and_every_other_failing_source_are_reported_together(project):
    project.write({"plugin-gen.toml": '[scripts.a]\ncommand = ["nope"]\n[scripts.b]\ncommand = ["bin/nope"]'})
    assert project.run("gen", code=3).stderr.count("cannot start") == 2


def test_a_source_that_hangs_is_ended_with_its_children(project):
    said = helped(project, "(sleep 1; touch late) & sleep 60", "timeout = 0.3", code=3)
    assert "did not finish in 0.3 s" in said
    time.sleep(1.2)
    assert not (project.root / "late").exists()


def test_sources_run_side_by_side(project):
    meet = '#!/bin/sh\ntouch "$1"; until [ -e "$2" ]; do sleep 0.05; done; echo usage\n'
    config = '[scripts.a]\ncommand = ["./meet", "a", "b"]\n[scripts.b]\ncommand = ["./meet", "b", "a"]'
    timings = project.write({"plugin-gen.toml": config, "meet": meet}).run("gen", "--timings").stderr
    assert {line.split()[3] for line in timings.splitlines()} == {"scripts.a", "scripts.b"}


def test_help_stays_text(project):
    page = helped(project, r"printf '\033[1musage\033[0m: {{ 7 * 7 }}  \r\n```\n# no\n'")
    assert page.endswith("````text\nusage: {{ 7 * 7 }}\n```\n# no\n````\n")


ARGPARSE = """\
import argparse
p = argparse.ArgumentParser(description="Does a thing.")
p.add_argument("-o", "--output-directory", metavar="DIR", help="a well-known and often-used place " * 5)
p.add_argument("-n", "--names", nargs="+", help="who")
p.add_argument("-k", "--kind", choices=["a", "b"])
p.add_argument("-v", "--verbose", action="store_true", help="say more")
group = p.add_mutually_exclusive_group()
for n in range(6):
    group.add_argument(f"--choice-{n}", metavar="LONG_VALUE")
p.add_argument("files", nargs="*", help="what")
p.parse_args()
"""


@pytest.mark.parametrize("version", ["3.9", "3.13"])
def test_argparses_help_is_the_same_on_every_python(project, version):
    if not (python := corpus.find_python(version)):
        pytest.skip(f"Python {version} is not installed")
    config = '[scripts.u]\ncommand = ["python", "u.py", "--help"]'
    project.write({"plugin-gen.toml": config, "u.py": ARGPARSE}).run("gen")
    assert "  -o, --output-directory DIR  " + "a well-known and often-used place " * 4 in project.reference(
        "scripts.md"
    )
    project.write({"plugin-gen.toml": f'python = "{python}"\n{config}'}).run("check")
