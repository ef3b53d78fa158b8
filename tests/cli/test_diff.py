"""`plugin-gen diff`."""

import json

import pytest

from tests.support.projects import SKILL, Project, spec
from tests.support.sources import API, HANDLER, MCP, SCRIPT, api, gate, script, tools, verb


def listed(repo, *args):
    found = json.loads(repo.run("diff", "--json", *args).stdout)["changes"]
    return [f"{change['impact']} {change['kind']} {change['name']}" for change in found]


def flag(required=(), **keys):
    return verb(options={"f": keys}, required=list(required))


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ({}, {"spec.json": spec("list", "add")}, ["additive verb acme add"]),
        ({}, {"spec.json": spec("add")}, ["breaking verb acme list"]),
        ({}, verb(summary="x"), ["text verb acme list"]),
        ({}, verb(effect="destructive"), ["breaking verb acme list"]),
        ({}, flag(), ["additive flag acme list --f"]),
        ({}, flag(["f"]), ["breaking flag acme list --f"]),
        (flag(["f"]), flag(), ["additive flag acme list --f"]),
        (flag(choices=["a"]), flag(choices=["a", "b"]), ["additive flag acme list --f"]),
        (flag(choices=["a", "b"]), flag(choices=["a"]), ["breaking flag acme list --f"]),
        ({}, verb(positionals=["[x]"]), ["additive argument acme list x"]),
        ({}, {"spec.json": spec("list") | {"exit": {"busy": 4}}}, ["additive exit code acme busy"]),
        (MCP, tools("a", q={"type": "string"}), ["breaking tool k/b", "additive property k/a.q"]),
        (API, api("async def f(a: int): ..."), ["breaking symbol acme.f"]),
        (SCRIPT, script("usage: v"), ["text script u"]),
        ({}, {"plugin/skills/acme/SKILL.md": SKILL + "x"}, ["text file skills/acme/SKILL.md"]),
        (HANDLER, {"plugin/handlers/g.sh": None}, ["text file handlers/g.sh"]),
    ],
)
def test_each_change_is_named_and_classified_without_writing(repo, before, after, expected):
    repo.write(before | {"README.md": "x"}).run("gen")
    repo.commit()
    tree = repo.write(after).tree()
    assert set(expected) <= set(listed(repo))
    assert repo.tree() == tree


def test_requirements_and_an_earlier_ref(repo):
    for keys in (gate(hardRequired=False), gate()):
        repo.write(HANDLER | {"plugin/plugin.json": repo.json("plugin/plugin.json") | keys}).run("gen")
        repo.commit()
    assert listed(repo) == []
    assert "breaking requirement g" in listed(repo, "HEAD~")
    assert "breaking requirement g" in listed(repo, "HEAD~2")
    assert "text file handlers/g.sh" in set(listed(repo, "HEAD~2")) - set(listed(repo, "HEAD~"))


def test_the_forms_for_a_terminal_and_for_markdown(repo):
    assert repo.run("diff").stdout == "no changes since HEAD\n"
    repo.write({"spec.json": spec("add")})
    assert repo.run("diff").stdout.startswith("breaking\n  verb acme list: removed\n")
    assert repo.run("diff", "--markdown").stdout.startswith("### Breaking\n\n- verb `acme list`: removed\n")


def test_an_unknown_ref_and_a_folder_without_git_are_errors(acme):
    assert "git init" in acme.run("diff", code=2).stderr
    acme.git("init")
    assert '"nope" is not a commit' in acme.run("diff", "nope", code=2).stderr


def test_diff_and_gen_agree_on_a_submodule_a_large_file_and_the_marketplace(repo, tmp_path):
    origin = Project(tmp_path / "origin").write({"a.md": "a"})
    origin.git("init")
    origin.commit()
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", origin.root, "plugin/lib")
    market = ".claude-plugin/marketplace.json"
    repo.write({"plugin/big": bytes(34 * 2**20), market: {"plugins": [{"name": "acme"}]}}).run("gen")
    repo.commit()
    assert listed(repo) == []
    repo.write({"plugin/lib/a.md": "b", market: {"plugins": [{"name": "acme", "category": "x"}]}})
    assert listed(repo) == ["text file lib/a.md", "text marketplace entry acme"]
    changes = json.loads(repo.run("gen", "--json").stdout)["changes"]
    assert [change["name"] for change in changes] == ["lib/a.md", "acme"]
