import copy
import re
import shutil
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from generator import build_parser
from generator.core.errors import InputError
from generator.runtime.verbs import Command
from tests.support.projects import ROOT, Project

CASE = ROOT / "tests/cases/nineteen-tools"
CONFIG = '[cli.acme]\nspec = "acme.json"\n'
LIST = {
    "path": ["db", "list"],
    "summary": "List tables",
    "positionals": ["[pattern]"],
    "options": {"json": {"type": "boolean"}, "sort": {"type": "string", "choices": ["name", "size"]}},
    "effect": "read",
}
DROP = {"path": ["db", "drop"], "summary": "Drop tables", "positionals": ["<name…>"]}


def spec(*commands, config="", **more):
    return {"plugin-gen.toml": CONFIG + config, "acme.json": {"commands": list(commands), **more}}


def test_thirty_five_verbs_give_exactly_the_nineteen_tools(tmp_path):
    project = Project(shutil.copytree(CASE, tmp_path / "case"))
    project.run("gen")
    names = [tool["name"] for tool in project.contract["mcp"]["tagents"]["tools"]]
    assert names == project.read("expected-tools.txt").split()
    assert sum(len(program["commands"]) for program in project.contract["cli"].values()) == 35
    page = project.read("plugin/skills/tagents/references/cli.md")
    assert "`tagents --window [--detach] <DIR> <COMMAND>`" in page
    assert "`tagents-core session list [--label TEXT] [--state TEXT]…`\nlist sessions, by label or state\n" in page


def test_order_and_spelled_out_defaults_change_nothing(project):
    spelled = {
        **LIST,
        "positionals": [{"name": "pattern", "required": False, "type": "string", "multiple": False}],
        "options": {
            "sort": {"choices": ["size", "name"], "flag": "--sort"},
            "json": {"type": "boolean", "default": False},
        },
        "required": [],
        "tool": True,
        "impl": "node",
    }
    project.write(spec(LIST, DROP))
    assert project.bump(spec({**DROP, "positionals": ["<name>..."]}, spelled, syntax="plain")) == "none"


def test_the_config_annotates_and_excludes_verbs(project):
    debug = [{"path": path, "summary": "x"} for path in (["debug", "dump"], ["old", "a", "b"])]
    config = 'exclude = ["debug *", "old"]\nexit = {failed = 1}\n[cli.acme.verbs]\n"db drop" = {effect = "destructive"}'
    project.write(spec(LIST, DROP, *debug, config=config, exit={"ok": 0, "error": 1})).run("gen")
    entry = project.contract["cli"]["acme"]
    assert [(c["path"][1], c["effect"]) for c in entry["commands"]] == [("drop", "destructive"), ("list", "read")]
    assert entry["exit"] == {"ok": 0, "failed": 1}


@pytest.mark.parametrize(
    ("config", "said"),
    [
        ('"db dorp" = {tool = false}', 'verbs."db dorp": no such verb; did you mean "db drop"?'),
        ('"* dorp" = {tool = false}', 'verbs."* dorp": the pattern matches no verb'),
        ('"db *" = {toolDefaults = {sort = true}}', '(in "db drop")'),
        ('"db list" = {toolDefaults = {sort = true}}', "toolDefaults.sort: not a visible boolean option"),
    ],
)
def test_a_wrong_verbs_table_stops_gen(project, config, said):
    assert said in project.write(spec(LIST, DROP, config=f"[cli.acme.verbs]\n{config}")).run("gen", code=2).stderr


def test_a_name_wins_over_a_pattern_and_a_longer_pattern_over_a_shorter_key_by_key(project):
    table = '"db drop" = {effect = "write"}\n"db *" = {effect = "spawn"}\n"*" = {effect = "read", requires = "tmux"}'
    project.write(spec(LIST, DROP, config=f"[cli.acme.verbs]\n{table}")).run("gen")
    commands = project.contract["cli"]["acme"]["commands"]
    assert [(c["effect"], c["requires"]) for c in commands] == [("write", "tmux"), ("spawn", "tmux")]


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"effect": "delete"}, 'commands[1].effect: "delete" is not one of read, write, spawn, destructive, serve'),
        ({"sumary": "x"}, 'commands[1].sumary: unknown key; did you mean "summary"?'),
        ({"summary": "two\nlines"}, "must be one line"),
        ({"path": ["db list"]}, "is not one word"),
        ({"path": ["db", "drop"]}, '"db drop" repeats commands[0]'),
        ({"positionals": ["<a> <b>"]}, "is not one positional"),
        ({"required": ["jsno"]}, 'required: "jsno" is not an option; did you mean "json"?'),
        ({"toolDefaults": {"nope": True}}, "toolDefaults.nope: no such option"),
        ({"requires": "screen"}, "is not tmux, env:NAME or bin:NAME"),
        ({"exclusive": [["json", "csv"]]}, '"csv" is not an option or a positional'),
        ({"options": {"--json": {}}}, "without the leading dashes"),
        ({"options": {"a": {"short": "x"}, "b": {"short": "x"}}}, "-x belongs to two options"),
        ({"options": {"a": {"type": "boolean", "multiple": True}}}, "a boolean takes no value"),
        ({"options": {"a": {"type": "integer", "choices": ["1"]}}}, "choices must be of type integer"),
        ({"options": {"a": {"depth": 3}}}, "more than the number of words"),
    ],
)
def test_a_bad_spec_names_the_file_the_place_and_the_cause(project, change, said):
    project.write(spec(DROP, LIST | change))
    with pytest.raises(InputError) as raised:
        build_parser(project.root / "acme.json")
    assert "acme.json: commands[1]" in str(raised.value)
    assert said in str(raised.value)


def test_a_summary_missing_from_the_catalogue_stops_gen(project):
    project.write(spec(DROP | {"summary": "dropSumary"}, config='messages = "m.json"'))
    stderr = project.write({"m.json": {"dropSummary": "Drop"}}).run("gen", code=2).stderr
    assert '"dropSumary" is not a key in m.json; did you mean "dropSummary"?' in stderr


def test_text_in_a_spec_stays_text(project):
    option = {"description": "a\n## injected\n```", "default": "`x`"}
    command = {"path": ["a"], "summary": "# {{ 7 * 7 }}", "description": "```\n# inside", "options": {"o": option}}
    project.write(spec(command)).run("gen")
    page = project.reference("cli.md")
    assert "\n\\# {{ 7 * 7 }}\n````text\n```\n# inside\n````\n" in page
    assert "- `--o TEXT` a ## injected ``` (default `` `x` ``)\n" in page


def test_an_option_that_all_verbs_share_is_described_once(project):
    shared = {"options": {"db": {"description": "the database"}}}
    project.write(spec(LIST | shared, DROP | shared)).run("gen")
    assert project.reference("cli.md").count("--db") == 1


@pytest.mark.parametrize(
    ("written", "name", "required", "multiple"),
    [
        ("<id[#heading]>", "id[#heading]", True, False),
        ("[<file>...]", "file", False, True),
        ("[FILE ...]", "FILE", False, True),
        ("[dir]…", "dir", False, True),
        ("NAME", "NAME", True, False),
    ],
)
def test_positionals_are_written_as_usage_prints_them(written, name, required, multiple):
    (positional,) = Command.from_json({"path": [], "summary": "", "positionals": [written]}).positionals
    assert (positional.name, positional.required, positional.multiple) == (name, required, multiple)


@given(st.lists(st.text("<>[].… a-É#|\n", max_size=9), max_size=4))
def test_any_positional_is_refused_or_gives_a_legal_property_of_its_own(written):
    try:
        command = Command.from_json({"path": [], "summary": "", "positionals": written, "options": {"a": {}}})
    except ValueError as error:
        assert "is not one positional" in str(error)
    else:
        keys = [option.key for option in command.parameters]
        assert len(set(keys)) == len(keys)
        assert all(key.isascii() and key.isidentifier() for key in keys)


@pytest.mark.parametrize(
    ("program", "words", "expected"),
    [
        ("tagents", "--window --detach a b", {"verb": "--window", "dir": "a", "command": "b", "detach": True}),
        ("tagents", "--new", {"verb": "--new", "dir": None, "profile": None, "detach": False}),
        (
            "tagents-core",
            "session list --state a --state b",
            {"verb": "session list", "state": ["a", "b"], "label": None},
        ),
        ("tagents-notify", "send a b", {"verb": "send", "message": ["a", "b"], "title": None}),
        ("tagents-knowledge", "show x", {"verb": "show", "id_heading": "x", "dir": None, "db": None}),
    ],
)
def test_build_parser_reads_what_the_spec_describes(program, words, expected):
    assert vars(build_parser(CASE / f"spec/{program}.json").parse_args(words.split())) == expected


@pytest.mark.parametrize("words", ["", "session", "session open", "session list --lab x", "doctor extra"])
def test_build_parser_refuses_what_the_spec_does_not_describe(words):
    with pytest.raises(SystemExit, match="2"):
        build_parser(CASE / "spec/tagents-core.json").parse_args(words.split())


def test_build_parser_handles_a_verb_that_is_also_a_group(project):
    options = {
        "color": {"type": "boolean", "negation": "--no-color", "default": True},
        "v": {"type": "count", "flag": "-v"},
    }
    root = {
        "path": [],
        "summary": "100% of %(prog)s",
        "positionals": ["[x]"],
        "options": options,
        "examples": ["acme x"],
    }
    drop = copy.deepcopy(DROP) | {"options": {"app": {"depth": 1}}, "aliases": ["rm"]}
    parser = build_parser(project.write(spec(root, drop)).root / "acme.json")
    assert vars(parser.parse_args(["-vv", "y", "--no-color"])) == {"verb": "", "x": "y", "color": False, "v": 2}
    assert vars(parser.parse_args(["db", "--app", "a", "rm", "t"])) == {"verb": "db drop", "app": "a", "name": ["t"]}
    assert all(text in parser.format_help() for text in ("100% of %(prog)s", "acme x", "db"))


def test_our_own_command_line_loads_no_schema_validator(project):
    code = "import sys, generator.cli.specparser; print({'jsonschema', 'shutil'} & set(sys.modules))"
    assert project.call(sys.executable, "-c", code).stdout == "set()\n"


def test_the_manuals_spec_and_parser_work_as_shown(project):
    blocks = dict(re.findall(r"(?s)```(json|python)\n(.*?)```", (ROOT / "docs/cli.md").read_text("utf-8")))
    project.write({"spec/cli/acme.json": blocks["json"]}).call(sys.executable, "-c", blocks["python"])


def test_a_built_parser_honours_variables_case_and_the_text_of_groups(project, monkeypatch, capsys):
    options = {
        "form": {"choices": ["JSON"], "ignoreCase": True, "env": ["ACME_FORM"]},
        "port": {"type": "integer", "env": ["ACME_UNSET", "ACME_PORT"]},
        "fast": {"type": "boolean", "env": ["ACME_FAST"]},
    }
    command = {"path": ["db", "go"], "summary": "Go", "options": options, "required": ["port"]}
    project.write({"spec.json": {"groups": {"db": {"summary": "The ledger"}}, "commands": [command]}})
    for name, value in {"ACME_PORT": "81", "ACME_FAST": "1", "ACME_FORM": "xml"}.items():
        monkeypatch.setenv(name, value)
    parser = build_parser(project.root / "spec.json")
    args = parser.parse_args(["db", "go", "--form", "json"])
    assert (args.form, args.port, args.fast) == ("JSON", 81, True)
    assert "The ledger" in parser.format_help()
    with pytest.raises(SystemExit):
        parser.parse_args(["db", "go"])
    assert "invalid choice: 'xml'" in capsys.readouterr().err


def test_the_text_of_a_group_that_has_no_verbs_is_refused(project):
    project.write({"spec.json": {"groups": {"bd": {}}, "commands": [{"path": ["db", "go"], "summary": "Go"}]}})
    with pytest.raises(InputError, match=r"groups\.bd: no verb starts with these words"):
        build_parser(project.root / "spec.json")
