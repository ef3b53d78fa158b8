"""The references as gen writes them, and the notices about what a model would not get to read."""

import copy

from tests.support.projects import SKILL, spec

REFERENCES = "plugin/skills/acme/references"
SKILL_FILE = "plugin/skills/acme/SKILL.md"
MANY = spec(*(f"verb{n:03}" for n in range(120)))
WITH_API = {"plugin-gen.toml": '[cli.acme]\nspec = "spec.json"\n[api.acme]', "acme.py": "def f(): ..."}


def output(project):
    done = project.run("gen")
    return done.stdout + done.stderr


def test_a_long_reference_is_split_and_joined_again(acme):
    acme.write({"spec.json": MANY}).run("gen")
    assert "- verb119: verb119 things\n" in acme.reference("cli.md")
    assert "`acme verb119`" in acme.reference("cli-acme-verb119.md")
    acme.write({"spec.json": spec("list")}).run("gen")
    assert sorted(path.name for path in acme.root.glob(f"{REFERENCES}/*")) == ["cli.md", "index.md"]


def test_the_pages_of_two_branches_merge_into_what_gen_would_write(acme):
    def commit(*edits):
        changed = copy.deepcopy(MANY)
        for index in edits:
            changed["commands"][index] |= {"summary": "Reworded", "options": {"fast": {"type": "boolean"}}}
            changed["commands"].append({"path": [f"verb{index:03}b"], "summary": "New"})
        acme.write({"spec.json": changed}).run("gen")
        acme.git("add", REFERENCES)
        acme.git("commit", "-qm", "pages")

    acme.git("init", "-q")
    commit()
    acme.git("branch", "other")
    commit(10)
    acme.git("switch", "-q", "other")
    commit(90)
    acme.git("merge", "-q", "--no-edit", "-")
    merged = {name: data for name, data in acme.tree().items() if name.startswith(REFERENCES)}
    acme.git("rm", "-qr", REFERENCES)
    acme.git("commit", "-qm", "none")
    commit(10, 90)
    assert merged == {name: data for name, data in acme.tree().items() if name.startswith(REFERENCES)}


def test_a_source_that_the_skill_does_not_lead_to_gets_a_notice(acme):
    acme.edit(SKILL_FILE, ", then references/", "")
    assert "leads to references/acme.api.md; link to references/index.md" in output(acme.write(WITH_API))
    assert "(acme.api.md)" in acme.reference("index.md")
    assert "leads to" not in output(acme.edit(SKILL_FILE, "cli.md", "index.md"))


def test_references_beside_no_skill_get_a_notice(acme):
    assert "write skills/acme/SKILL.md" in output(acme.write({SKILL_FILE: None}))


def test_an_authored_index_is_kept(acme):
    acme.write({f"{REFERENCES}/index.md": "Mine.\n"}).run("gen")
    assert acme.reference("index.md") == "Mine.\n"


def test_a_long_skill_gets_a_notice_only_for_a_target_that_cuts_it(acme):
    assert "8,000" not in output(acme.write({SKILL_FILE: SKILL + "word " * 1700}))
    assert "8,000" in output(acme.write({"plugin-gen.toml": 'targets = ["codex"]\n' + acme.read("plugin-gen.toml")}))


def test_without_tools_the_pages_name_none(acme):
    acme.run("gen")
    assert "acme_list" in acme.reference("cli.md")
    acme.write({"plugin-gen.toml": 'tools = "none"\n' + acme.read("plugin-gen.toml")}).run("gen")
    assert "tool" not in acme.reference("cli.md").lower()
