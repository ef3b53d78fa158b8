import pytest

from generator.render.templates import Templates
from generator.runtime.tools import derive
from generator.sources.cli.reference import page_values

TEMPLATES = Templates()


def page(*commands, templates=TEMPLATES, **fields):
    programs = {"acme": {"commands": [{"path": ["go"], "summary": "Go"} | command for command in commands], **fields}}
    return templates.render("cli.md.j2", plugin="acme", **page_values(programs, derive("acme", programs)))


@pytest.mark.parametrize(
    ("option", "expected"),
    [
        ({"type": "count"}, "`acme go [--x]…`"),
        ({"type": "boolean", "negation": "--no-x"}, "`acme go [--x|--no-x]`"),
        ({"type": "integer", "nargs": 2}, "`acme go [--x INT INT]`"),
        ({"nargs": 2, "metavar": "KEY VALUE"}, "`acme go [--x KEY VALUE]`"),
        ({"nargs": "?", "choices": ["b", "a"]}, "`acme go [--x [a|b]]`"),
        ({"depth": 0}, "`acme [--x TEXT] go`"),
        ({"type": "number", "short": "x", "minimum": 0, "default": 0}, "- `-x, --x NUM` (min 0; default `0`)"),
        ({"default": "a", "description": "Default: a"}, "- `--x TEXT` Default: a"),
        ({"env": ["ACME_X"]}, "- `--x TEXT` (env `ACME_X`)"),
        ({"multiple": True, "default": ["a", "b"]}, "- `--x TEXT` (repeatable) (default `a b`)"),
    ],
)
def test_an_option_is_written_in_the_usage_or_in_an_entry(option, expected):
    assert expected in page({"options": {"x": option}}).splitlines()


def test_an_option_that_most_verbs_have_is_described_once():
    everywhere, most = {"app": {"depth": 0}}, {"db": {"description": "The database"}}
    verbs = {"a": everywhere | most, "b": everywhere | most, "c": everywhere}
    text = page(*({"path": [word], "options": options} for word, options in verbs.items()))
    assert "Global options of every verb:\n- `--app TEXT`\n" in text
    assert "Options of the verbs that list them:\n- `--db TEXT` The database\n" in text
    assert "`acme [global options] a [--db TEXT]`" in text and "`acme [global options] c`" in text


def test_a_long_list_of_choices_is_given_once():
    region = {"region": {"choices": [f"region-{n}" for n in range(30)]}}
    text = page(*({"path": [word], "options": region if word in "ab" else {}} for word in "abcde"))
    assert text.count("region-29") == 1
    assert text.count("- `--region REGION` (see Choices: REGION)") == 2


def test_the_texts_of_the_program_and_its_groups_are_shown():
    verbs = {"path": ["db", "a"], "stdin": True}, {"path": ["db", "b"]}
    text = page(*verbs, description="Begin with db.", groups={"db": {"summary": "The ledger", "description": "Live."}})
    assert "Begin with db." in text and "Reads stdin" in text
    assert text.count("### acme db\nThe ledger\nLive.\n") == 1


def test_a_users_template_gets_the_contracts_json_and_the_tools_names(tmp_path):
    template = (
        "{% for c in programs.acme['commands'] %}{{ c['summary'] }} {{ tools['acme', c['path'][0]] }}{% endfor %}"
    )
    assert page({}, templates=Templates({tmp_path / "cli.md.j2": template.encode()})) == "Go acme_go\n"
