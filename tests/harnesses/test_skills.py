import re
import shutil
import subprocess

import pytest
import yaml

from generator.bundle import scan
from generator.core.errors import InputError
from generator.harnesses import skills, targets
from generator.harnesses.verdict import BEST_EFFORT
from tests.support.wired import Wired, manifest, need, skill

FILE = "plugin/skills/acme/SKILL.md"
COPY = "plugin/.opencode-plugin/skills/acme/SKILL.md"
GATE = need("gate", "turn-end", "it's $one", hard=True, tier="T3", fallbackSkill="skill")
CLAUSE = " Also use it every time before you end your turn or say that the work is done."


def compiled(tmp_path, text, **handlers):
    return Wired(tmp_path, GATE, skill(), listed=["codex", "opencode"], files={FILE: text}, **handlers).gen()


@pytest.mark.parametrize(
    "front",
    [
        '---\nname: acme\ndescription: "Use: é #1."\n---\n',
        "\ufeff---\r\nname: acme\r\ndescription: 'Use: é #1.'\r\n---\r\n",
        "--- \n# a comment\ndescription: >\n  Use:\n  é #1.\nname: acme # its name\n---\t\n",
        "---\nname: 'acme'\ndescription: |-\n  Use:\n  é #1.\n\n---\n",
        '---\n{name: acme, description: "Use:\n  é #1."}\n---\n',
    ],
)
def test_any_spelling_of_the_front_matter_gives_the_same_skill(tmp_path, front):
    _, head, body = compiled(tmp_path, front + "Body {{ x }}\n\n---\n").read(COPY).split("---\n", 2)
    assert yaml.safe_load(head) == {"name": "acme", "description": "Use: é #1." + CLAUSE}
    assert body.startswith("\n## Before you end") and body.endswith(f"{BEST_EFFORT}.\n\nBody {{{{ x }}}}\n\n---\n")


def test_only_the_target_with_no_hook_gets_a_copy_which_keeps_the_other_keys(tmp_path):
    text = "---\nname: acme\ndescription: Use.\nallowed-tools: Bash(git:*)\nmetadata:\n  v: '1.0'\n---\n"
    wired = compiled(tmp_path, text)
    assert [path for path in wired.tree() if path.endswith("SKILL.md")] == [COPY, FILE]
    assert wired.read(FILE) == text
    assert "allowed-tools: Bash(git:*)\nmetadata:\n  v: '1.0'\n" in wired.read(COPY)
    assert wired.json("plugin/runtime/routes.json")["targets"]["opencode"] == {}


def test_the_compiled_command_runs_as_written(tmp_path):
    script = 'cat; [ "$ADAPTER_STOP_ACTIVE" = true ] || { echo "$ADAPTER_EVENT $ADAPTER_TARGET $PWD" >&2; exit 2; }'
    wired = compiled(tmp_path, "---\nname: acme\ndescription: Use.\n---\n", **{GATE["id"]: script})
    [command] = re.findall(r"```sh\n(.*)\n```", wired.read(COPY))

    def run(command, **env):
        done = subprocess.run(command, shell=True, cwd=wired.work, env=wired.env | env, capture_output=True, text=True)
        return done.returncode, done.stdout, done.stderr

    blocked = (2, "{}\n", f"turn-end opencode {wired.work}\n")
    assert run(command, PLUGIN_ROOT_ACME=str(wired.plugin)) == blocked
    shutil.copytree(wired.plugin, wired.work / targets.load("opencode").plugin.home / "acme")
    assert run(command) == blocked
    assert run(command.replace("ACTIVE=false", "ACTIVE=true")) == (0, "{}\n", "")


def test_a_description_with_no_room_for_the_clause_stops_gen(tmp_path):
    with pytest.raises(InputError, match=f"shorten it by {len(CLAUSE)} characters"):
        compiled(tmp_path, f"---\nname: acme\ndescription: {'x' * 1024}\n---\n")


@pytest.mark.parametrize(
    ("front", "cause"),
    [
        ("name: acme\ndescription: Use when: needed", "line 3: the front matter is not valid YAML"),
        ("name: acme\ndescription: a\nname: acme", "line 4: the key is repeated"),
        ("name: other\ndescription: a", "not the name of its folder"),
        (f"name: {'a' * 65}\ndescription: a", "limit of 64"),
        (f"name: acme\ndescription: {'a' * 1025}", "limit of 1024"),
        (f"name: acme\ndescription: a\ncompatibility: {'a' * 501}", "limit of 500"),
        ("name: acme\ndescription: ' '", "description: is missing"),
        ("name: acme\ndescription: [a]", "not text"),
        ("- a", "not lines of key: value"),
        ("a: " + "[" * 5000, "nested too deep"),
        ("a: \x01", "control character"),
        ("a: b\n" * 10_000, "longer than"),
    ],
    ids=lambda value: value[:30],
)
def test_front_matter_that_a_harness_may_reject_names_its_cause(project, front, cause):
    project.write({FILE: f"---\n{front}\n---\n"})
    [fault] = skills.problems(scan.standalone(project.root / "plugin").bundle, "skills/acme/SKILL.md")
    assert cause in fault.text and fault.file == project.root / FILE


@pytest.mark.parametrize("name", ["Acme", "a--b", "a-", "a_b"])
def test_a_name_is_lower_case_words_joined_by_single_hyphens(project, name):
    project.write({f"plugin/skills/{name}/SKILL.md": f"---\nname: {name}\ndescription: a\n---\n"})
    assert (
        "single hyphens"
        in skills.problems(scan.standalone(project.root / "plugin").bundle, f"skills/{name}/SKILL.md")[0].text
    )


def test_a_faulty_skill_stops_gen_only_if_a_requirement_names_it(tmp_path):
    files = {FILE: "---\nname: acme\ndescription: a: b\n---\n", "plugin/skills/bare/SKILL.md": "Only a body.\n"}
    wired = Wired(tmp_path, listed=["claude-code"], files=files)
    said = wired.run("gen").stderr
    assert "not valid YAML" in said and "bare" not in said
    assert "has no front matter" in wired.write({"plugin-gen.toml": 'targets = ["codex"]'}).run("gen").stderr
    wired.write({"plugin/plugin.json": manifest(skill())}).run("gen", code=2)
