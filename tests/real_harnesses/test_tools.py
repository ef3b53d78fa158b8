import pytest

from generator.probe import driver, sandbox
from generator.probe.model import Step
from tests.real_harnesses.pins import PACKAGES
from tests.support.projects import Project

pytestmark = pytest.mark.harness

SPEC = {"commands": [{"path": ["mark"], "summary": "Leave a mark", "effect": "write", "positionals": ["<text>"]}]}
PROGRAM = '#!/bin/sh\nprintf %s "$2" > marked\necho "made-the-$1"\n'


@pytest.mark.parametrize("target", PACKAGES)
def test_a_verb_is_called_in_the_users_project_even_when_pwd_is_stale(project, monkeypatch, target):
    config = f'targets = ["{target}"]\n[cli.acme]\nspec = "acme.json"\n'
    project.write({"plugin-gen.toml": config, "acme.json": SPEC, "plugin/bin/acme": PROGRAM}).run("gen")
    with sandbox.prepared(driver.load(target), "acme") as scratch:
        env = scratch.env()
        Project(scratch.project).run("install", project.root / "plugin", "--target", target, env=env)
        # opencode itself takes PWD for the project.
        stale = {} if target == "opencode" else {"PWD": str(scratch.home)}
        monkeypatch.setattr(scratch, "env", lambda model="": env | stale)
        session = scratch.run([Step("call", ".*acme_mark", {"text": "it's $HOME"})])
        assert (scratch.project / "marked").read_text() == "it's $HOME"
        assert session.conversation.requests[-1].count("made-the-mark") == 1
