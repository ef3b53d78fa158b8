"""What we generate passes Claude Code's own strict validation."""

import pytest

from generator.harnesses import targets
from tests.support.projects import MANIFEST, ROOT, Project

pytestmark = pytest.mark.harness


def validate(project):
    for folder in (".", "plugin"):  # the marketplace, then the plugin
        project.call("claude", "plugin", "validate", "--strict", folder, env={"DISABLE_TELEMETRY": "1"})


def test_our_own_plugin_is_valid():
    validate(Project(ROOT))


def test_the_example_is_valid(example):
    validate(example)


@pytest.mark.parametrize("everything", [False, True])
def test_what_init_makes_is_valid(tmp_path, everything):
    project = Project(tmp_path / "New_App").write({"README.md": "An app.\n"})
    kinds = ["blocking-gate", "lifecycle-signal", "observation-signal", "executable-path", "skill"]
    flags = [f"--target={name}" for name in targets.names()] + [f"--requirement={kind}" for kind in kinds]
    project.run("init", *flags * everything)
    project.run()
    validate(project)


def test_a_plugin_with_only_claudes_manifest_stays_valid_with_a_requirement(project):
    project.write({"plugin/plugin.json": None, "plugin/.claude-plugin/plugin.json": MANIFEST})
    project.run("init", "--requirement", "blocking-gate")
    project.run()
    validate(project)
