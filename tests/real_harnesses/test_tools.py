import json

import pytest

from generator.probe import driver, sandbox
from generator.probe.model import Step
from tests.real_harnesses.pins import PACKAGES
from tests.support.projects import Project, spec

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


OPTIONS = {
    f"option-{n}": {"description": "What this option changes, in a sentence of the usual length."} for n in range(2)
}
VARIABLES = {"key": {"env": ["ACME_SECRET_KEY"]}, "other": {"env": ["ACME_UNSET"]}}
SHOW = '#!/bin/sh\necho "ran-$1 with $ACME_SECRET_KEY and ${ACME_UNSET-nothing} on $(cat)"\n'
# The probes have these two harnesses offer every tool at once. This is how they work with their makers' own models.
DEFERRING_ENV = {"claude-code": {"ENABLE_TOOL_SEARCH": "true"}}
DEFERRING_MODEL = {"codex": "gpt-5.5"}


@pytest.mark.parametrize("target", PACKAGES)
def test_tools_add_under_4_kb_to_a_request_and_the_catalogue_runs_a_verb(project, user, monkeypatch, target):
    someone = user(target, "acme")
    scratch, plain_env = someone.scratch, someone.scratch.env
    calls = [
        Step("find", ".*find_verbs", {"query": "show the ledger"}),
        Step("run", ".*run_read_only", {"verb": "acme_show", "arguments": {"stdin": "some-input"}}),
    ]

    def install(count, tools="auto"):
        show = {"summary": "Show the ledger", "options": VARIABLES, "stdin": True}
        verbs = spec(show=show, **{f"some-verb-{n}": {"options": OPTIONS} for n in range(count - 1)})
        config = f'targets = ["{target}"]\ntools = "{tools}"\n[cli.acme]\nspec = "acme.json"\n'
        project.write({"plugin-gen.toml": config, "acme.json": verbs, "plugin/bin/acme": SHOW}).run("gen")
        someone.plugin_gen(project, "install")

    def converse(steps, deferring):
        extra = {"ACME_SECRET_KEY": "made-up"} | (DEFERRING_ENV.get(target, {}) if deferring else {})
        monkeypatch.setattr(scratch, "env", lambda model="": plain_env(model) | extra)
        return scratch.run(steps, DEFERRING_MODEL.get(target, "") if deferring else "").conversation

    def first_request(conversation):
        return next(request for request in conversation.requests if json.loads(request).get("tools"))

    install(48, "none")
    baseline = len(first_request(converse([], deferring=True)).encode())
    for count in (48, 500):
        install(count)
        conversation = converse(calls if count == 500 else [], deferring=True)
        request = first_request(conversation)
        added = len(request.encode()) - baseline
        print(f"{target}: {count} verbs add {added} bytes")
        assert "find_verbs" in request or "These tools run acme" in request
        assert 0 < added < 4000
    if target in DEFERRING_ENV | DEFERRING_MODEL:
        conversation = converse(calls, deferring=False)
    assert conversation.heard("acme_show [read]: Show the ledger")
    assert conversation.heard("ran-show with made-up and nothing on some-input")
