import shutil
import sys

import pytest

from tests.support import programs
from tests.support.serving import Wire

pytestmark = [pytest.mark.corpus, pytest.mark.skipif(not shutil.which("micromamba"), reason="needs micromamba")]

# The number of verbs, a tool with its arguments, and what the answer holds.
CALLS = {
    "coverage": (10, "coverage_debug", {"topic": "sys"}, "coverage_version"),
    "grip": (1, "grip", {"path": "missing.md", "export": True}, "missing.md"),
    "yt-dlp": (1, "yt_dlp", {"url": ["--version"], "ignore-config": True}, "the program would take it for a flag"),
    "gh": (200, "gh_config_get", {"key": "git_protocol"}, "https"),
    "restic": (34, "restic_version", {"json": True}, '"message_type":"version"'),
    "yq": (4, "yq_eval", {"expression": "1 + 2", "null-input": True}, "3"),
    "uv": (53, "uv_cache_dir", {"cache-dir": "--offline"}, "--offline"),
    "just": (1, "just", {"evaluate": True, "set": ["who", "you"], "arguments": ["who"]}, "you"),
    "rg": (1, "rg", {"regexp": ["--needle"], "pattern": "notes.txt"}, "a --needle"),
    "svgo": (1, "svgo", {"string": "<svg><!-- x --></svg>", "output": ["-"]}, "<svg/>"),
    "rulesync": (9, "rulesync_gitignore", {}, ".gitignore"),
}


@pytest.mark.parametrize("name", CALLS)
def test_a_real_program_is_read_from_its_help_and_its_tool_runs(project, name):
    count, tool, arguments, expected = CALLS[name]
    env = programs.environment() | {"DO_NOT_TRACK": "1"}
    project.write({"plugin-gen.toml": programs.config(name), "justfile": "who := 'me'\n", "notes.txt": "a --needle\n"})
    assert ".command:" not in project.run("gen", env=env).stderr
    assert len(project.contract["cli"][name]["commands"]) == count
    with Wire([sys.executable, "plugin/runtime/serve.py"], project.root, env) as server:
        assert expected in server.call(tool, **arguments)["content"][0]["text"]


@pytest.mark.parametrize("name", ["uv", "gh"])
def test_the_pin_finds_just_the_edits_that_were_made_to_a_true_spec(project, name):
    env = programs.environment()
    project.write({"plugin-gen.toml": programs.config(name)}).run("gen", env=env)
    spec = project.contract["cli"][name]
    config = f'[cli.{name}]\nspec = "spec.json"\nhelp = ["{name}", "--help"]'
    removed, renamed = (
        spec["commands"].pop(),
        next(c for c in spec["commands"] if "frozen" in c["options"] or "draft" in c["options"]),
    )
    old = "frozen" if name == "uv" else "draft"
    renamed["options"]["renamed"] = renamed["options"].pop(old)
    renamed["options"]["renamed"].pop("short", None)
    stderr = project.write({"plugin-gen.toml": config, "spec.json": spec}).run("gen", env=env, code=2).stderr
    verb = " ".join(renamed["path"])
    assert sorted(line.partition(";")[0].split(": ")[-1] for line in stderr.splitlines()) == [
        f'--{old} of "{verb}" is in the help but not in the spec',
        f'--renamed of "{verb}" is in the spec but not in the help',
        f'the verb "{" ".join(removed["path"])}" is in the help but not in the spec',
    ]
