import contextlib
import os
import shutil
import sys
from pathlib import Path

import pytest

from generator.probe import driver, sandbox
from generator.probe.model import Step, filled
from tests.real_harnesses import pins
from tests.support.projects import Project, installed


@pytest.fixture(scope="session")
def pinned_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pinned")
    for name, path in {**pins.programs(), "node": shutil.which("node"), "git": shutil.which("git")}.items():
        (folder / name).symlink_to(path)
    return folder


@pytest.fixture(autouse=True)
def pinned(isolated, pinned_folder, monkeypatch):
    """A test finds only the pinned harnesses, and has none of the developer's keys or settings to hand them."""
    for name in set(os.environ) - {"HOME", "GIT_CONFIG_NOSYSTEM", "PYTEST_CURRENT_TEST"}:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PATH", os.pathsep.join([str(pinned_folder), str(Path(sys.executable).parent), os.defpath]))
    monkeypatch.setenv("LANG", "C.UTF-8")


class User:
    """Someone with one harness, a scratch HOME, a project to work in, and the scripted model."""

    def __init__(self, name, scratch):
        self.name, self.scratch = name, scratch
        self.driver = driver.load(name)
        self.work = Project(scratch.project)

    def plugin_gen(self, project, verb, **how):
        place = ["--project", self.work.root] if self.name == "opencode" else []
        return project.run(verb, "--target", self.name, *place, env=self.scratch.env(), **how)

    def call(self, *argv):
        return self.work.call(*argv, env=self.scratch.env()).stdout

    def shell(self, command):
        call = self.driver.shell
        return Step(command, call.tool, filled(call.input, {"command": command}))

    def read(self, path):
        call = self.driver.first("read")
        return Step(path, call.tool, filled(call.input, {"path": str(self.work.root / path)})) if call else None

    def session(self, *steps):
        session = self.scratch.run(steps)
        assert session.ended
        return session.conversation

    def offered(self, *tools):
        """Which of the tools a new session is offered. Its first request may come before a server has started."""
        names = self.session(self.shell("true")).tools
        return [tool for tool in tools if any(name.endswith(tool) for name in names)]


@pytest.fixture
def user():
    """Makes a User, given the harness and the name of the plugin whose tools may be called."""
    with contextlib.ExitStack() as stack:
        yield lambda name, plugin: User(name, stack.enter_context(sandbox.prepared(driver.load(name), plugin)))


@pytest.fixture
def example(tmp_path, monkeypatch):
    """The example, generated in a copy, with its program on PATH."""
    project = installed(tmp_path / "my nøtes")
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}{os.pathsep}{project.root / '.venv/bin'}")
    project.run("gen")
    return project
