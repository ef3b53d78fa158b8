"""Commands and agents, in each target's form."""

import json
import random
import re
import tomllib

import pytest

from generator.harnesses import bodies, prompts
from tests.support.carried import carried, front_matter, part, shim_table
from tests.support.projects import MANIFEST

CODEX, COPILOT = "plugin/.codex-plugin/plugin.json", "plugin/.plugin/plugin.json"


def agent(*lines, name="helper"):
    return {f"agents/{name}.md": "\n".join(["---", f"name: {name}", "description: Helps.", *lines, "---", "Help."])}


def gemini_prompt(wired, name):
    return tomllib.loads(wired.read(f"plugin/.gemini-plugin/commands/{name}.toml"))["prompt"]


def test_a_command_reaches_every_target_with_its_arguments_and_its_shell_commands(tmp_path):
    body = "Fix @$ARGUMENTS after !`git status` and ${CLAUDE_PLUGIN_ROOT}/notes."
    wired = carried(tmp_path, {"commands/fix.md": f"---\ndescription: Fix it: now\nmodel: opus\n---\n{body}\n"})
    home = "${GEMINI_CLI_HOME:-$HOME}/.gemini/extensions/acme"
    assert gemini_prompt(wired, "fix") == f"Fix @!{{}}{{{{args}}}} after !{{git status}} and {home}/notes."
    assert shim_table(wired, "commands") == {"fix": {"description": "Fix it: now", "template": body}}
    front, text = front_matter(wired.read("plugin/.codex-plugin/commands/fix/SKILL.md"))
    assert front == {"name": "fix", "description": "Fix it: now"} and text.endswith(body) and "`../../..`" in text
    assert (wired.json(CODEX)["skills"], wired.json(CODEX)["commands"]) == (
        ["./skills", "./.codex-plugin/commands"],
        [],
    )
    loss = "attachments left out: @$ARGUMENTS; keys left out: model"
    assert part(wired, "gemini", "command", "fix")[2:] == ("converted", loss)
    assert part(wired, "opencode", "command", "fix")[2:] == ("converted", "keys left out: model")


def test_text_that_is_special_only_elsewhere_is_not_run(tmp_path):
    wired = carried(tmp_path, {"commands/a.md": "Say hi!`rm x`, !{rm y}, @{z}, {{args}} and !`git log @{u}` to $1."})
    prompt = gemini_prompt(wired, "a")
    assert "!{rm" not in prompt and "@{" not in prompt and prompt.count("{{args}}") == 1
    assert prompt.replace("!{}", "").endswith("Say hi!`rm x`, !{rm y}, @{z}, {{args}} and !`git log @{u}` to $1.")
    template = shim_table(wired, "commands")["a"]["template"]
    assert "!`rm" not in template and "!`git log @{u}`" in template and "$1" not in template


def test_opencode_runs_nothing_but_the_authors_own_shell_commands(tmp_path):
    pieces = ["!", "`", " ", "\n", "> README", "$0", "$ARGUMENTS", " !`date`", " !`echo $0`", "\n```!\nls `pwd`\n```"]
    chance = random.Random(16)
    texts = ["a" + "".join(chance.choices(pieces, k=8)) + "z" for _ in range(100)]
    wired = carried(tmp_path, {f"commands/c{n}.md": text for n, text in enumerate(texts)}, ["opencode"])
    table = shim_table(wired, "commands")
    for number, text in enumerate(texts):
        written = {(line or block).strip() for line, block in bodies.SHELL.findall(text)}
        assert set(re.findall(r"!`([^`]+)`", table[f"c{number}"]["template"])) <= written


def test_a_dollar_that_claude_code_leaves_alone_is_no_argument(tmp_path):
    literal = "awk '{print $1}' costs $1.50 or $1,000,"
    wired = carried(tmp_path, {"commands/a.md": literal + r" not \$1 or \$ARGUMENTS."})
    assert gemini_prompt(wired, "a") == f"{literal} not $1 or $ARGUMENTS."
    template = shim_table(wired, "commands")["a"]["template"]
    assert not re.search(r"\$(\d|ARG|\u200b\[)", template)
    assert template.replace("\u200b", "") == gemini_prompt(wired, "a")


@pytest.mark.parametrize(
    ("line", "prompt"),
    [('go "$ARGUMENTS"', "!{go {{args}}}"), ("go $ARGUMENTS", None), ('go "in $ARGUMENTS"', None)],
)
def test_gemini_runs_a_shell_command_only_where_its_quoting_of_the_arguments_is_right(tmp_path, line, prompt):
    wired = carried(tmp_path, {"commands/a.md": f"!`{line}`"}, ["gemini"])
    assert gemini_prompt(wired, "a").endswith(prompt or f"!`{line.replace('$ARGUMENTS', '{{args}}')}`")
    assert ("asked to run" in part(wired, "gemini", "command", "a").lossage) == (not prompt)


def test_what_a_skill_loses_is_named(tmp_path):
    def skill(name, *lines):
        front = "\n".join([f"name: {name}", "description: Use it.", *lines])
        return {f"skills/{name}/SKILL.md": f"---\n{front}\n---\nGo."}

    files = skill("careful", "hooks:", "  PreToolUse: []", "context: fork") | {"skills/b/agents/openai.yaml": ""}
    wired = carried(
        tmp_path, files | skill("a", "disable-model-invocation: true") | skill("b", "disable-model-invocation: true")
    )
    others = ["codex", "copilot", "gemini", "opencode"]
    assert ["unasked" in part(wired, name, "skill", "a").lossage for name in others] == [True, False, True, True]
    assert not part(wired, "codex", "skill", "b").lossage and not part(wired, "claude-code", "skill", "careful").lossage
    loss = "the hooks in its front matter do not run; keys left out: context"
    assert f'gemini: the skill "careful": {loss}' in [notice.text for notice in wired.plan.plugins[0].notices]


def test_any_text_survives_toml_yaml_and_javascript(tmp_path):
    pieces = ['"""', "'''", "\\", "\n---\n", "\x7f", "\x1b", "\u2028", "\x85", "</script>", "é😀", ": ", "#", '"', "`"]
    chance = random.Random(16)
    texts = ["a" + "".join(chance.choices(pieces, k=8)) + "z" for _ in range(20)]
    files = {
        f"commands/c{n}.md": f"---\ndescription: {json.dumps(text, ensure_ascii=False)}\n---\n{text}"
        for n, text in enumerate(texts)
    }
    escapes = {ord(one): f"\\u{ord(one):04x}" for one in "\x7f\u2028\x85"}
    for path, text in files.items():
        front, _, body = text.removeprefix("---\n").partition("\n")
        files[path] = f"---\n{front.translate(escapes)}\n{body}"
    wired = carried(tmp_path, files)
    for number, text in enumerate(texts):
        values = tomllib.loads(wired.read(f"plugin/.gemini-plugin/commands/c{number}.toml"))
        assert values == {"description": text, "prompt": text}
        assert shim_table(wired, "commands")[f"c{number}"] == {"description": text, "template": text}
        front, rest = wired.read(f"plugin/.codex-plugin/commands/c{number}/SKILL.md")[4:].split("\n---\n", 1)
        assert front_matter(f"---\n{front}\n---\n")[0]["description"] == text == rest.strip()


def test_copilot_gets_a_skill_only_for_a_command_that_it_would_miss(tmp_path):
    files = dict.fromkeys(["commands/plain.md", "commands/acme.md", "commands/db/seed.md"], "Go.")
    wired = carried(tmp_path, files | {"commands/run.md": "Run ${CLAUDE_PLUGIN_ROOT}/x."})
    made = sorted(path.name for path in (wired.plugin / ".plugin/commands").iterdir())
    assert made == ["acme-command", "db-seed", "run"]
    assert part(wired, "copilot", "command", "plain").reaches == "native"
    assert gemini_prompt(wired, "db/seed") == "Go."


def test_a_command_that_only_the_user_may_start_stays_so(tmp_path):
    wired = carried(tmp_path, {"commands/ship.md": "---\ndisable-model-invocation: true\n---\nShip."})
    assert "allow_implicit_invocation: false" in wired.read("plugin/.codex-plugin/commands/ship/agents/openai.yaml")
    assert (
        front_matter(wired.read("plugin/.codex-plugin/commands/ship/SKILL.md"))[0]["disable-model-invocation"] is True
    )


def test_the_manifest_says_where_commands_are_and_a_bad_one_stops_nothing(tmp_path):
    files = {"more/a b.md": "A.", "more/a-b.md": "B.", "more/bad.md": b"\xff", "commands/unused.md": "No."}
    wired = carried(tmp_path, files, commands=["./more"])
    assert shim_table(wired, "commands").keys() == {"a b", "a-b"}
    assert [part(wired, "codex", "command", name).reaches for name in ("a-b", "bad")] == ["absent", "absent"]
    wired = carried(tmp_path / "table", commands={"hi": {"content": "Hello.", "description": "Greets."}})
    assert shim_table(wired, "commands") == {"hi": {"description": "Greets.", "template": "Hello."}}


@pytest.mark.parametrize(
    ("lines", "gemini", "opencode"),
    [
        ([], None, None),
        (["tools: Read, Grep"], ["read_file", "grep_search"], ["read", "grep"]),
        (["tools: []"], [], []),
        (["tools: Bash(git log:*), Unknown"], [], []),
        (["tools:", "  - Read", "  - mcp__plugin_acme_db__get"], ["read_file", "mcp_db_get"], ["read", "db_get"]),
        (["tools: Edit, Write, Bash", "disallowedTools: Write, Bash(rm *)"], ["replace"], []),
        (["tools: Read, mcp__db", "disallowedTools: mcp__db__drop"], ["read_file"], ["read"]),
        (["tools: Read, Write, Bash", "permissionMode: plan"], ["read_file"], ["read"]),
        (["Examples: a: b: c", "tools: Read"], ["read_file"], ["read"]),
    ],
)
def test_an_agent_never_gets_a_tool_that_it_was_denied(tmp_path, lines, gemini, opencode):
    wired = carried(tmp_path, agent(*lines), ["gemini", "opencode"])
    assert front_matter(wired.read("plugin/.gemini-plugin/agents/helper.md"))[0].get("tools") == gemini
    assert shim_table(wired, "agents")["helper"].get("tools") == opencode


def test_what_an_agent_loses_or_gains_is_named(tmp_path):
    files = agent("tools: Edit, LS", "model: opus", "maxTurns: 3") | agent("isolation: worktree", name="apart")
    wired = carried(tmp_path, files | agent("disallowedTools: Bash", name="safe"))
    front, _ = front_matter(wired.read("plugin/.gemini-plugin/agents/helper.md"))
    assert front == {"name": "helper", "description": "Helps.", "tools": ["replace"], "max_turns": 3}
    assert part(wired, "gemini", "agent", "helper").lossage == "tools left out: LS; keys left out: model"
    assert "also gets Write" in part(wired, "opencode", "agent", "helper").lossage
    assert "ignores maxTurns" in part(wired, "copilot", "agent", "helper").lossage
    assert {part(wired, name, "agent", "apart").reaches for name in ("codex", "copilot", "gemini")} == {"absent"}
    # Copilot would read the other two and ignore their restrictions.
    assert wired.json(COPILOT)["agents"] == ["./agents/helper.md", "./.plugin/agents/safe.md"]
    tools = front_matter(wired.read("plugin/.plugin/agents/safe.md"))[0]["tools"]
    assert "view" in tools and "Bash" not in tools


def test_beside_a_hand_written_manifest_nothing_is_converted_and_the_loss_is_reported(tmp_path):
    manifests = dict.fromkeys(["gemini-extension.json", ".plugin/plugin.json"], MANIFEST)
    files = {"commands/a.md": "A.", "commands/b.md": "B.", "commands/b.toml": 'prompt = "B."'}
    wired = carried(tmp_path, manifests | files | agent("disallowedTools: Bash"), ["copilot", "gemini"])
    assert not (wired.plugin / ".gemini-plugin").exists() and not (wired.plugin / ".plugin/agents").exists()
    assert [part(wired, "gemini", "command", name).reaches for name in "ab"] == ["absent", "native"]
    assert "ignores disallowedTools" in part(wired, "copilot", "agent", "helper").lossage


def test_only_claude_codes_placeholders_count_as_lost():
    assert prompts.unfilled("${HOME} ${CLAUDE_SESSION_ID}") == "not filled in: ${CLAUDE_SESSION_ID}"
