import json

from tests.support.carried import carried
from tests.support.projects import MANIFEST, SKILL, Project
from tests.support.wired import Wired, need

GATE = need("gate", "tool-pre", hard=True, tier="T1")
PARTS = {"commands/go.md": "Go.", "agents/a.md": "---\nname: a\ncolor: red\n---\nA.", "more/extra/SKILL.md": SKILL}


def packed(wired, target, folder="dist", **how):
    wired.run("pack", "--target", target, folder, **how)
    return Project(wired.root / folder)


def test_each_folder_has_what_its_installer_looks_for(tmp_path):
    package = {"name": "other", "files": ["lib"], "scripts": {"prepare": "make"}, "type": "commonjs"}
    wired = carried(
        tmp_path, PARTS | {"package.json": package, "agents/b.md": "---\nisolation: worktree\n---\n"}, skills="./more"
    )
    gemini = packed(wired, "gemini", "g")
    assert gemini.json("gemini-extension.json")["version"] == wired.version
    assert {"commands/go.toml", "skills/extra/SKILL.md"} <= gemini.tree().keys()
    assert "color" not in gemini.read("agents/a.md") and "agents/b.md" not in gemini.tree()
    identity = {"name": "acme", "version": wired.version, "description": MANIFEST["description"]}
    assert packed(wired, "opencode", "o").json("package.json") == identity | {
        "main": "./hooks/opencode.js",
        "type": "commonjs",
    }
    codex = packed(wired, "codex", "c")
    [entry] = codex.json(".claude-plugin/marketplace.json")["plugins"]
    assert codex.json(f"{entry['source']}/.codex-plugin/plugin.json")["name"] == entry["name"]


def test_packing_again_removes_only_what_it_wrote_before(tmp_path):
    wired = carried(tmp_path, PARTS, ["gemini"])
    dist = packed(wired, "gemini").write({".git/HEAD": "kept", "NOTES": "kept"})
    wired.write({"plugin/commands/go.md": None})
    assert "stale" in wired.run("pack", "--target", "gemini", "dist", code=1).stderr
    report = json.loads(wired.gen().run("pack", "--target", "gemini", "dist", "--json").stdout)
    assert report["removed"] == ["commands/go.md", "commands/go.toml"]
    assert dist.read(".git/HEAD") == dist.read("NOTES") == "kept"
    record = dist.json(".plugin-gen-pack.json")
    dist.write({".plugin-gen-pack.json": record | {"files": {"../plugin-gen.toml": ""}}})
    assert "not a file of this plugin" in wired.run("pack", "--target", "gemini", "dist", code=2).stderr


def test_a_folder_that_would_lose_a_file_or_ship_with_the_plugin_is_refused(tmp_path):
    wired = carried(tmp_path, {".gitignore": "built/\n"}, ["gemini"]).write({"taken/plugin.json": "mine"})
    wired.git("init")
    before = wired.tree()
    for folder, why in (("taken", "in the way"), (".", "holds the plugin"), ("plugin/dist", "would ship")):
        assert why in wired.run("pack", "--target", "gemini", folder, code=1).stderr
    assert wired.tree() == before
    assert packed(wired, "gemini", "plugin/built").tree()


def verdict(wired):
    done = wired.run("preflight", "--target", "gemini", "--assume-version", "0.72.0", "--json")
    return json.loads(done.stdout)["requirements"][0]


def test_with_a_manifest_for_gemini_at_the_root_the_gate_is_where_its_installer_looks(tmp_path):
    wired = Wired(
        tmp_path, GATE, listed=["codex", "gemini"], files={"plugin/gemini-extension.json": MANIFEST}, one="exit 2"
    ).gen()
    assert wired.fire("gemini", "tool-pre", {"tool_name": "glob"}, "plugin/hooks/hooks.json").reason
    assert verdict(wired)["verdict"] == "SATISFY"


def test_where_claude_code_would_load_that_file_too_the_verdict_says_that_the_gate_can_be_missed(tmp_path):
    wired = Wired(tmp_path, GATE, files={"plugin/gemini-extension.json": MANIFEST})
    assert "DEGRADE on gemini" in wired.run("gen").stderr
    assert (verdict(wired)["verdict"], (wired.plugin / "hooks/hooks.json").exists()) == ("DEGRADE", False)
    assert "BeforeTool" in packed(wired, "gemini").json("hooks/hooks.json")["hooks"]
