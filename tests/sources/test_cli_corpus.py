import re

import pytest

from tests.support import corpus, roundtrip

pytestmark = pytest.mark.corpus

REQUIREMENTS = (
    *("pre-commit==4.7.0", "pipx==1.22.0", "tox==4.71.1", "mypy==2.5.0", "httpie==3.2.4", "flask==3.1.3"),
    *("black==26.12.0", "sqlite-utils==4.4", "mkdocs==1.6.1", "llm==0.36", "fastapi-cli==0.0.35"),
    *("click==8.5.1", "typer==0.35.0"),
)
# The entry point, the number of verbs, and a verb whose own help is compared.
PROGRAMS = {
    "pre-commit": ("pre_commit.main:main", 18, "run"),
    "pipx": ("pipx.__main__:cli", 33, "install"),
    "tox": ("tox.run:run", 11, "run"),
    "mypy": ("mypy.__main__:console_entry", 1, ""),
    "http": ("httpie.__main__:main", 1, ""),
    "flask": ("flask.cli:main", 3, "run"),
    "black": ("black:patched_main", 1, ""),
    "sqlite-utils": ("sqlite_utils.cli:cli", 49, "insert"),
    "mkdocs": ("mkdocs.__main__:cli", 5, "build"),
    "llm": ("llm.cli:cli", 49, "prompt"),
    "fastapi": ("fastapi_cli.cli:main", 2, "dev"),
}


def generate(project, name, python):
    project.write({"plugin-gen.toml": f'python = "{python}"\n[cli.{name}]\nparser = "{PROGRAMS[name][0]}"'})
    project.run("gen", "--no-cache")
    return project.contract["cli"][name]


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_real_program_is_read_whole_and_its_parser_reads_back_each_call(project, name):
    target, count, verb = PROGRAMS[name]
    python = corpus.venv(*REQUIREMENTS)
    entry = generate(project, name, python)
    assert len(entry["commands"]) == count
    project.run("check", "--no-cache")

    module, attribute = target.split(":")
    code = f"import {module}; {module}.{attribute}()"
    shown = project.call(python, "-c", code, *verb.split(), "--help", env={"COLUMNS": "200"}).stdout
    listed = set(re.findall(r"(?m)^[│ *]{2,5}(?:-\w(?: \S+)?, )?(--[\w-]+)", shown)) - {"--help"}
    options = next(c["options"] for c in entry["commands"] if c["path"] == verb.split())
    known = {flag for key, o in options.items() for flag in (f"--{key}", o.get("negation"), *o.get("aliases", ()))}
    assert listed and listed <= known

    read, refused = roundtrip.check(python, target, name, entry, project.root, 60)
    assert read > 4 * len(refused)


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_real_program_gives_the_same_bytes_on_two_pythons(project, name):
    if not all(pythons := [corpus.find_python(version) for version in ("3.11", "3.13")]):
        pytest.skip("needs Python 3.11 and 3.13")
    generate(project, name, corpus.venv(*REQUIREMENTS, python=pythons[0]))
    before = project.read("plugin/contract.json"), project.version
    generate(project, name, corpus.venv(*REQUIREMENTS, python=pythons[1]))
    assert (project.read("plugin/contract.json"), project.version) == before
