"""Real programs that are read by a `command` written by hand. Those that `init` adopts are in its own corpus."""

import os
import sys

import pytest

from generator.runtime.verbs import Program
from tests.support import corpus, programs
from tests.support.serving import Wire

pytestmark = pytest.mark.corpus

# The number of verbs, a tool with its arguments, and what the answer holds.
CALLS = {
    "gh": (200, "gh_config_get", {"key": "git_protocol"}, "https"),
    "yq": (4, "yq_eval", {"expression": "1 + 2", "null-input": True}, "3"),
    "just": (1, "just", {"evaluate": True, "set": ["who", "you"], "arguments": ["who"]}, "you"),
    "rg": (1, "rg", {"regexp": ["--needle"], "pattern": "notes.txt"}, "a --needle"),
    "svgo": (1, "svgo", {"string": "<svg><!-- x --></svg>", "output": ["-"]}, "<svg/>"),
    "rulesync": (9, "rulesync_gitignore", {}, ".gitignore"),
}


def environment(name):
    """Returns the variables under which the program starts by its name, and installs only what that takes."""
    folder = corpus.npm(*programs.NPM) / ".bin" if name in ("svgo", "rulesync") else corpus.conda(*programs.CONDA)
    return {"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}", "NODE_PATH": "", "DO_NOT_TRACK": "1"}


@pytest.mark.parametrize("name", CALLS)
def test_a_real_program_is_read_from_its_help_and_its_tool_runs(project, name):
    count, tool, arguments, expected = CALLS[name]
    env = environment(name)
    project.write({"plugin-gen.toml": programs.config(name), "justfile": "who := 'me'\n", "notes.txt": "a --needle\n"})
    assert ".command:" not in project.run("gen", env=env).stderr
    assert len(project.contract["cli"][name]["commands"]) == count
    with Wire([sys.executable, "plugin/runtime/serve.py"], project.root, env) as server:
        assert expected in server.call(tool, **arguments)["content"][0]["text"]


@pytest.mark.parametrize(("name", "old"), [("ruff", "watch"), ("restic", "read-data")])
def test_the_pin_finds_just_the_edits_that_were_made_to_a_true_spec(project, name, old):
    env = environment(name)
    project.write({"plugin-gen.toml": programs.config(name)}).run("gen", env=env)
    spec = Program.from_json(name, project.contract["cli"][name]).to_json()
    config = f'[cli.{name}]\nspec = "spec.json"\nhelp = ["{name}", "--help"]'
    removed, renamed = spec["commands"].pop(), next(c for c in spec["commands"] if old in c["options"])
    renamed["options"]["renamed"] = renamed["options"].pop(old)
    renamed["options"]["renamed"].pop("short", None)
    stderr = project.write({"plugin-gen.toml": config, "spec.json": spec}).run("gen", env=env, code=2).stderr
    verb = " ".join(renamed["path"])
    assert {line.partition(";")[0].split(": ")[-1] for line in stderr.splitlines()} == {
        f'--{old} of "{verb}" is in the help but not in the spec',
        f'--renamed of "{verb}" is in the spec but not in the help',
        f'the verb "{" ".join(removed["path"])}" is in the help but not in the spec',
    }
