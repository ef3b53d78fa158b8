import fnmatch
import json
import shutil
import subprocess

import pytest

from generator.bundle import scan as bundle
from generator.core.errors import InputError
from generator.core.marks import mark
from generator.core.resources import PACKAGE
from generator.harnesses import scaffold, skills, targets
from generator.harnesses.compile import wire
from generator.render.templates import Templates
from tests.support import corpus
from tests.support.projects import MANIFEST, SKILL
from tests.support.wired import HOOKED, TARGETS, Wired, manifest, need

GATE = need("gate", "tool-pre", hard=True)
CALL = {"tool_name": "Bash"}
TOOLS = [{"name": "go"}]
CLAUDE, CODEX, COPILOT = ".claude-plugin/plugin.json", ".codex-plugin/plugin.json", ".plugin/plugin.json"
GEMINI, GITHUB = ".gemini-plugin/gemini-extension.json", ".github/plugin/plugin.json"
STANDARD = {"$schema": "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json"}
SERVER = {"command": "node", "args": ["${CLAUDE_PLUGIN_ROOT}/db.js"]}


def hook(command, event="SessionStart", **group):
    return {"hooks": {event: [{**group, "hooks": [{"type": "command", "command": command, "timeout": 1.5}]}]}}


def wiring(wired, listed=TARGETS, tools=TOOLS):
    return wire(bundle.standalone(wired.plugin).bundle, listed, tools, "acme", Templates(), ["TMUX"])


def asked(wired, listed):
    """The file that gen stops at, and the line that it asks for."""
    with pytest.raises(InputError) as stopped:
        wiring(wired, listed)
    [message] = [*map(str, stopped.value.messages)]
    return message.partition(": ")[0].rpartition("plugin/")[2], json.loads("{" + message.splitlines()[-1] + "}")


def test_a_plugin_that_needs_nothing_gets_only_manifests_and_the_shim(tmp_path):
    made = wiring(Wired(tmp_path), tools=[])
    assert (set(made.files), set(made.manifests)) == ({"hooks/opencode.js"}, {CLAUDE, CODEX, COPILOT, GEMINI})
    assert made.manifests[CLAUDE].keys() == {"name", "description", "author", "metadata"}


def test_the_wiring_is_marked_and_does_not_depend_on_the_order_of_targets(tmp_path):
    wired = Wired(tmp_path, GATE)
    made = wiring(wired)
    assert made == wiring(wired, TARGETS[::-1])
    for path, text in (made.files | {path: json.dumps(value) for path, value in made.manifests.items()}).items():
        assert mark(path) in text and str(tmp_path) not in text
    assert {"runtime/reads.py", "runtime/server.py"} <= made.files.keys()
    assert "runtime/server.py" not in wiring(wired, tools=[]).files


def test_the_runtime_is_the_same_where_a_path_opens_in_any_case(tmp_path, monkeypatch):
    wired = Wired(tmp_path, GATE)
    expected = wiring(wired).files
    package = tmp_path / "package"
    shutil.copytree(PACKAGE / "runtime", package / "runtime")
    for module in list(package.glob("runtime/*.py")):  # Each now opens under the name of a class too.
        if not (twin := module.with_name(module.name.capitalize())).exists():
            twin.symlink_to(module.name)
    listing = type(package).iterdir
    monkeypatch.setattr(type(package), "iterdir", lambda self: (p for p in listing(self) if not p.is_symlink()))
    monkeypatch.setattr("generator.harnesses.compile.PACKAGE", package)
    assert wiring(wired).files == expected


def test_each_harness_is_told_of_the_server_in_its_own_words(tmp_path):
    made = wiring(Wired(tmp_path)).manifests
    roots = {CLAUDE: "${CLAUDE_PLUGIN_ROOT}", CODEX: ".", COPILOT: "${PLUGIN_ROOT}", GEMINI: "${extensionPath}"}
    for path, root in roots.items():
        assert made[path]["mcpServers"]["acme"]["args"] == ["-I", "-S", f"{root}/runtime/serve.py"]
    codex = made[CODEX]["mcpServers"]["acme"]
    assert (codex["cwd"], codex["env_vars"]) == (".", ["PWD", "TMUX", "VIRTUAL_ENV"])


def test_a_tool_name_that_a_listed_target_would_cut_stops_gen(tmp_path):
    wired, tools = Wired(tmp_path), [{"name": "x" * 55}, {"name": "y" * 54}]
    assert wiring(wired, ["claude-code", "copilot"], tools)
    with pytest.raises(InputError, match="gemini would call it mcp_acme_x") as stopped:
        wiring(wired, TARGETS, tools)
    assert len([*map(str, stopped.value.messages)]) == 1


def test_a_refusal_writes_nothing_and_gives_the_ways_out(tmp_path):
    wired = Wired(tmp_path, need("gate", "turn-end", hard=True, tier="T1"))
    before = wired.tree()
    said = wired.run("gen", code=1).stderr
    assert "REFUSE on opencode" in said and "fallbackSkill" in said
    assert wired.tree() == before


def test_an_absent_requirement_is_reported_and_not_wired(tmp_path):
    wired = Wired(tmp_path, need("gate", "compact-pre", "gate"), need("signal", "compact-pre"), gate="exit 2")
    assert 'ABSENT on codex: "gate"' in wired.run("gen").stderr
    assert wired.fire("codex", "compact-pre") == (0, {}, "") and wired.seen()
    assert wired.fire("claude-code", "compact-pre").reason


def test_requirements_are_structure_and_their_files_go_when_they_do(tmp_path):
    wired = Wired(tmp_path, GATE, listed=HOOKED).gen()
    wired.write({"plugin/handlers/one": "#!/bin/sh\n"}).gen()
    assert wired.version == "0.1.1"
    wired.write({"plugin/plugin.json": wired.json("plugin/plugin.json") | {"extensions": {}}}).gen()
    assert wired.version == "0.2.0"
    assert not [path for path in wired.tree() if "hooks" in path or "runtime" in path]


def test_hand_written_hooks_keep_working_and_run_once(tmp_path):
    default = hook("${CLAUDE_PLUGIN_ROOT}/a", matcher="")
    files = {"plugin/hooks/hooks.json": default, "plugin/plugin.json": manifest(GATE, hooks=hook("b"))}
    wired = Wired(tmp_path, GATE, files=files).gen()
    assert [entry["command"] for entry in wired.hooks("claude-code", "SessionStart")] == ["b"]
    for target in ("codex", "copilot", "gemini"):
        relayed = wired.json(f"plugin/runtime/hooks-{target}.json")["hooks"]
        assert [entry["command"] for entry in relayed] == ["${CLAUDE_PLUGIN_ROOT}/a", "b"]
        # A fraction makes Codex drop the file, and so does an empty matcher with Copilot.
        assert [entry["timeout"] for entry in wired.hooks(target, "SessionStart")] == [
            7000 if target == "gemini" else 7
        ] * 2
        assert '"matcher": ""' not in wired.read(f"plugin/hooks/{target}.json")


def test_a_hook_at_one_of_geminis_own_events_is_kept(tmp_path):
    wired = Wired(tmp_path, files={"plugin/hooks/hooks.json": hook("${CLAUDE_PLUGIN_ROOT}/a", "BeforeTool")}).gen()
    [kept] = wired.hooks("gemini", "BeforeTool")
    assert (kept["timeout"], kept["env"]) == (1500, {"CLAUDE_PLUGIN_ROOT": "${extensionPath}"})


def test_a_hand_written_hook_that_would_cost_a_harness_the_whole_file_is_left_out(tmp_path):
    odd = {"hooks": {"Stop": [{"hooks": [{"type": "prompt", "prompt": "Done?"}]}]}}
    made = wiring(Wired(tmp_path, GATE, files={"plugin/hooks/hooks.json": odd}))
    assert list(json.loads(made.files["hooks/copilot.json"])["hooks"]) == ["PreToolUse"]
    assert [notice.text.split()[0] for notice in made.notices] == ["codex", "copilot", "gemini", "opencode"]


def test_hand_written_servers_reach_every_target(tmp_path):
    wired = Wired(tmp_path, files={"plugin/.mcp.json": {"mcpServers": {"db": SERVER}}})
    made = wiring(wired, ["claude-code", "codex", "gemini", "opencode"])
    assert list(made.manifests[CLAUDE]["mcpServers"]) == ["acme"]  # it reads the file as well
    assert json.loads(made.files["runtime/servers-codex.json"])["servers"] == {"db": SERVER}
    assert made.manifests[GEMINI]["mcpServers"]["db"]["args"] == ["${extensionPath}/db.js"]
    assert "${PLUGIN_ROOT}/db.js" in made.files["hooks/opencode.js"]
    path, line = asked(wired, ["copilot"])  # there the file hides all else
    assert wiring(wired.write({f"plugin/{path}": {"mcpServers": {"db": SERVER, **line}}}))


def test_a_hand_written_server_is_never_replaced_by_ours(tmp_path):
    wired = Wired(tmp_path, files={"plugin/plugin.json": MANIFEST | {"mcpServers": {"acme": SERVER}}})
    with pytest.raises(InputError, match='already registers an MCP server called "acme"'):
        wiring(wired)


def test_a_claude_manifest_of_the_author_s_is_reached_through_the_default_files(tmp_path):
    wired = Wired(tmp_path, GATE, one="exit 2")
    wired.write({"plugin/plugin.json": None, f"plugin/{CLAUDE}": manifest(GATE, mcpServers={"db": SERVER})})
    made = wiring(wired)
    assert CLAUDE not in made.manifests and made.manifests[CODEX]["hooks"] == "./hooks/codex.json"
    assert list(json.loads(made.files[".mcp.json"])["mcpServers"]) == ["db", "acme"]
    assert wired.gen().fire("claude-code", "tool-pre", CALL, "plugin/hooks/hooks.json").reason
    wired.run("check")


def test_where_the_default_file_is_taken_too_gen_asks_for_the_line_that_wires_the_gate(tmp_path):
    written = manifest(GATE, hooks="./more.json")
    wired = Wired(tmp_path, GATE, files={"plugin/hooks/hooks.json": hook("a"), "plugin/more.json": hook("b")})
    wired.write({"plugin/plugin.json": None, f"plugin/{CLAUDE}": written})
    _, line = asked(wired, ["claude-code"])
    assert line == {"hooks": ["./more.json", "./hooks/claude-code.json"]}
    wired.write({f"plugin/{CLAUDE}": written | line}).gen()
    assert list(wired.json("plugin/hooks/claude-code.json")["hooks"]) == ["PreToolUse"]
    assert len(wired.hooks("codex", "SessionStart")) == 2 and len(wired.hooks("codex", "PreToolUse")) == 1


def test_under_the_agent_plugins_standard_hooks_and_servers_go_where_it_looks(tmp_path):
    files = {"plugin/plugin.json": manifest(GATE, **STANDARD), "plugin/hooks/hooks.json": hook("a")}
    wired = Wired(tmp_path, GATE, files=files, one="exit 2")
    wired.write({"plugin-gen.toml": f"targets = {list(TARGETS)}"}).run("gen")
    assert wired.json("plugin/plugin.json")["extensions"]["com.openai"] == {"hooks": "./hooks/codex.json"}
    servers = json.loads(wiring(wired).files["mcp.json"])
    assert servers.keys() == {"$schema", "mcpServers"} and servers["mcpServers"]["acme"]["type"] == "stdio"
    assert wired.gen().fire("copilot", "tool-pre", CALL, "plugin/com.github.copilot/hooks/hooks.json").reason
    assert wired.fire("codex", "tool-pre", CALL).reason and len(wired.hooks("codex", "SessionStart")) == 1
    assert "metadata" not in wired.json("plugin/plugin.json")


def test_where_the_only_hooks_file_is_the_author_s_gen_asks_for_the_entries(tmp_path):
    files = {f"plugin/{COPILOT}": MANIFEST | {"hooks": "./own.json"}, "plugin/own.json": hook("a")}
    wired = Wired(tmp_path, GATE, listed=["copilot"], files=files, one="exit 2")
    path, line = asked(wired, ["copilot"])
    wired.write({f"plugin/{path}": {"hooks": hook("a")["hooks"] | line}}).gen()
    assert wired.fire("copilot", "tool-pre", CALL, f"plugin/{path}").reason


def test_the_patterns_for_generated_paths_cover_what_each_target_gets(tmp_path):
    made = wiring(Wired(tmp_path, GATE))
    patterns = ["runtime/**", *targets.generated_paths(owns_folder=True)]
    assert all(any(fnmatch.fnmatch(path, pattern) for pattern in patterns) for path in made.files | made.manifests)
    assert CLAUDE not in targets.generated_paths(owns_folder=False)


def test_pages_go_beside_a_root_skill_only_while_there_is_no_skills_folder(tmp_path):
    wired = Wired(tmp_path, files={"plugin/SKILL.md": SKILL})
    assert skills.references_folder(bundle.standalone(wired.plugin).bundle) == "skills/acme/references"
    assert "skills" not in wiring(wired).manifests[CODEX]
    wired.write({"plugin/skills/acme/SKILL.md": None})
    assert skills.references_folder(bundle.standalone(wired.plugin).bundle) == "references"
    assert [path for path, values in wiring(wired).manifests.items() if "skills" in values] == [CODEX]


def test_copilot_keeps_the_hooks_of_its_own_default_file(tmp_path):
    native = {"sessionStart": [{"type": "command", "bash": "mine"}]}
    files = {"plugin/hooks.json": {"version": 1, "hooks": native}, "plugin/hooks/hooks.json": hook("for the others")}
    wired = Wired(tmp_path, GATE, files=files).gen()
    carried = wired.json("plugin/hooks/copilot.json")["hooks"]
    assert carried.keys() == {"sessionStart", "PreToolUse"} and carried["sessionStart"] == native["sessionStart"]
    assert wired.json("plugin/hooks/codex.json")["hooks"].keys() == {"SessionStart", "PreToolUse"}


def test_copilots_other_file_of_servers_neither_hides_ours_nor_is_hidden(tmp_path):
    wired = Wired(tmp_path, files={"plugin/.github/mcp.json": {"mcpServers": {"db": SERVER}}})
    assert asked(wired, ["copilot"])[0] == ".github/mcp.json"
    wired.write({"plugin/plugin.json": None, f"plugin/{CLAUDE}": MANIFEST})
    assert list(json.loads(wiring(wired).files[".mcp.json"])["mcpServers"]) == ["db", "acme"]


def test_a_manifest_in_copilots_other_place_is_not_hidden(tmp_path):
    tree = {"plugin/plugin.json": None, f"plugin/{CLAUDE}": manifest(GATE), f"plugin/{GITHUB}": MANIFEST}
    wired = Wired(tmp_path, GATE, one="exit 2").write(tree)
    assert COPILOT not in wiring(wired).manifests
    assert wired.gen().fire("copilot", "tool-pre", CALL, "plugin/hooks.json").reason


def as_entry(wired, entry, **changes):
    plugin = bundle.standalone(wired.plugin).bundle._replace(
        entry={"name": "acme", "strict": False, **entry}, **changes
    )
    return wire(plugin, TARGETS, TOOLS, "acme", Templates())


@pytest.mark.parametrize("manifest_path", ["plugin.json", ""])
def test_a_marketplace_entry_stands_in_for_claudes_manifest(tmp_path, manifest_path):
    made = as_entry(Wired(tmp_path, GATE), {"mcpServers": {"db": SERVER}}, manifest_path=manifest_path)
    assert made.manifests.keys() == {CODEX, COPILOT, GEMINI}
    assert list(json.loads(made.files["hooks/hooks.json"])["hooks"]) == ["PreToolUse"]
    assert list(json.loads(made.files[".mcp.json"])["mcpServers"]) == ["db", "acme"]


def test_hooks_in_a_marketplace_entry_must_include_ours_since_they_replace_the_default_file(tmp_path):
    wired = Wired(tmp_path, GATE)
    with pytest.raises(InputError, match="its marketplace entry") as stopped:
        as_entry(wired, hook("a"))
    entry = {"hooks": hook("a")["hooks"] | json.loads("{" + str(stopped.value).splitlines()[-1] + "}")}
    made = as_entry(wired, entry, manifest_path="", manifest=manifest(GATE) | entry)
    assert "hooks/hooks.json" not in made.files
    assert "claude-code" not in made.files["hooks/codex.json"]


@pytest.mark.parametrize("path", [CODEX, COPILOT, ".cursor-plugin/plugin.json"])
def test_any_harnesss_manifest_can_be_the_only_one(tmp_path, path):
    plugin = bundle.standalone(Wired(tmp_path).plugin).bundle._replace(manifest_path=path)
    made = wire(plugin, TARGETS, [], "acme", Templates())
    assert made.manifests.keys() == {CLAUDE, CODEX, COPILOT, GEMINI} - {path}


def test_one_manifest_can_serve_claude_and_copilot(tmp_path):
    tree = {"plugin/plugin.json": None, f"plugin/{CLAUDE}": manifest(GATE), f"plugin/{COPILOT}": manifest(GATE)}
    wired = Wired(tmp_path, GATE, listed=["claude-code", "copilot"], one="exit 2").write(tree)
    assert "acme" in json.loads(wiring(wired, ["claude-code", "copilot"]).files[".mcp.json"])["mcpServers"]
    assert wired.gen().fire("claude-code", "tool-pre", CALL, "plugin/hooks/hooks.json").reply["decision"] == "block"
    assert wired.fire("copilot", "tool-pre", CALL, "plugin/hooks.json").reply["permissionDecision"] == "deny"


def test_no_line_is_asked_for_in_a_manifest_that_two_harnesses_share_through_a_link(tmp_path):
    wired = Wired(tmp_path, GATE, files={"plugin/hooks/hooks.json": hook("a"), f"plugin/{COPILOT}": manifest(GATE)})
    (wired.write({"plugin/plugin.json": None}).plugin / ".claude-plugin").symlink_to(".plugin")
    with pytest.raises(InputError, match="make the link a copy"):
        wiring(wired, ["claude-code"])


def test_a_plugin_with_every_manifest_and_no_needs_gets_no_file_and_its_faults_are_notices(tmp_path):
    faulty = {"hooks/hooks.json": "{", ".mcp.json": {"mcpServers": {"db": 7}}, "skills/acme/SKILL.md": "---\n[\n---\n"}
    tree = dict.fromkeys([CLAUDE, CODEX, GITHUB, "gemini-extension.json"], MANIFEST) | faulty | {"plugin.json": None}
    wired = Wired(tmp_path).write({f"plugin/{path}": content for path, content in tree.items()})
    made = wiring(wired, HOOKED, tools=[])
    assert (made.files, made.manifests) == ({}, {})
    assert sorted(notice.file for notice in made.notices) == sorted(wired.plugin / path for path in faulty)


def test_a_hooks_file_that_the_manifest_names_outlives_the_last_requirement(tmp_path):
    tree = {"plugin/plugin.json": None, f"plugin/{CLAUDE}": MANIFEST | {"hooks": "./hooks/claude-code.json"}}
    assert list(wiring(Wired(tmp_path).write(tree), ["claude-code"], tools=[]).files) == ["hooks/claude-code.json"]


def test_scaffolded_requirements_pass_on_every_target_and_their_handlers_work(tmp_path):
    kinds = ["blocking-gate", "lifecycle-signal", "observation-signal", "executable-path", "skill"]
    made = [scaffold.requirement(kind, "acme", Templates()) for kind in kinds]
    files = {f"plugin/{path}": text for _, parts in made for path, text in parts.items()}
    wired = Wired(tmp_path, files=files | {"plugin/plugin.json": manifest(*(entry for entry, _ in made))}).gen()
    assert wired.fire("codex", "turn-end") == (0, {}, "")
    (wired.work / "a").write_text("<<<<<<< ours\n")
    subprocess.run(
        "git init -q && git commit -q --allow-empty -m a && git add a", shell=True, cwd=wired.work, check=True
    )
    assert "conflict marker" in wired.fire("codex", "turn-end").reason
    assert wired.fire("codex", "turn-end", {"stop_hook_active": True}).reason is None
    assert "branch main" in wired.fire("copilot", "session-start").reply["additionalContext"]
    call = {"tool_name": "Write", "tool_input": {"file_path": "a"}}
    wired.fire("claude-code", "tool-post", call, XDG_STATE_HOME=str(tmp_path))
    assert (tmp_path / "acme/writes.log").read_text() == "a\n"
    assert "2 arguments" in wired.call(wired.plugin / made[3][0]["path"], "a", "b").stdout


@pytest.mark.parametrize("version", ["3.9", "3.13"])
def test_the_dispatcher_runs_on_other_pythons(tmp_path, version):
    wired = Wired(tmp_path, need("gate", "turn-end"), one="cat >&2; exit 2").gen()
    (tmp_path / "python3").symlink_to(corpus.find_python(version))
    for payload, raw in ((b'{"a": ["\\u00e9", 1.5]}', {"a": ["é", 1.5]}), (b'{"a": }', {})):
        reason = wired.fire("codex", "turn-end", payload, PATH=f"{tmp_path}:{wired.env['PATH']}").reason
        assert json.loads(reason)["raw"] == raw
