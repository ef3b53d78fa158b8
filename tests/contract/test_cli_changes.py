import json

import pytest

from generator.contract import changes, document
from generator.runtime.verbs import Program
from tests.support.projects import ROOT

BREAKING, ADDITIVE, TEXT = "breaking", "additive", "text"
BOOLEAN, INTEGER = {"type": "boolean"}, {"type": "integer"}
FLAGS = {"a": BOOLEAN, "b": BOOLEAN, "c": BOOLEAN}

# Each row is the state before, the state after, the impact of that change, and the impact of undoing it.
VALUES = [
    (INTEGER, {"type": "number"}, ADDITIVE, BREAKING),
    ({}, INTEGER, BREAKING, BREAKING),
    ({}, {"multiple": True}, ADDITIVE, BREAKING),
    ({}, {"nargs": 2}, BREAKING, BREAKING),
    ({}, {"choices": ["a"]}, BREAKING, ADDITIVE),
    ({"choices": ["a"]}, {"choices": ["a", "b"]}, ADDITIVE, BREAKING),
    ({"choices": ["a"]}, {"choices": ["b"]}, BREAKING, BREAKING),
    ({"choices": ["a", "b"]}, {"choices": ["b", "a"]}, None, None),
    ({"nargs": 2, "choicesAt": [["a"], []]}, {"nargs": 2, "choicesAt": [["b"], []]}, BREAKING, BREAKING),
    (INTEGER, INTEGER | {"minimum": 0}, BREAKING, ADDITIVE),
    (INTEGER, INTEGER | {"maximum": 0}, BREAKING, ADDITIVE),
    (INTEGER | {"minimum": 1}, INTEGER | {"minimum": 2}, BREAKING, ADDITIVE),
    (INTEGER | {"maximum": 1}, INTEGER | {"maximum": 2}, ADDITIVE, BREAKING),
    ({}, {"default": "a"}, ADDITIVE, BREAKING),
    ({"default": "a"}, {"default": "b"}, BREAKING, BREAKING),
    ({}, {"env": ["A"]}, ADDITIVE, BREAKING),
    ({"env": ["A"]}, {"env": ["A", "B"]}, ADDITIVE, BREAKING),
    ({"nargs": 2, "choicesAt": [[], ["a"]]}, {"nargs": 2, "choicesAt": [[], ["a", "b"]]}, ADDITIVE, BREAKING),
    ({"nargs": 2, "choices": ["a"]}, {"nargs": 2, "choicesAt": [["a"], ["a", "b"]]}, ADDITIVE, BREAKING),
    ({"choices": ["A"], "default": "A"}, {"choices": ["a"], "default": "a", "ignoreCase": True}, ADDITIVE, BREAKING),
    ({}, {"depth": 0}, BREAKING, BREAKING),
    ({}, {"hidden": True}, BREAKING, ADDITIVE),
    ({}, {"metavar": "FILE"}, TEXT, TEXT),
    ({}, {"description": "Words"}, TEXT, TEXT),
    ({}, {"type": "string", "nargs": 1, "multiple": False, "depth": 1, "default": None}, None, None),
]
OPTIONS = [
    *VALUES,
    (BOOLEAN, {"type": "count"}, ADDITIVE, BREAKING),
    ({}, {"short": "x"}, ADDITIVE, BREAKING),
    ({"short": "x"}, {"short": "y"}, BREAKING, BREAKING),
    ({}, {"flag": "-x"}, BREAKING, BREAKING),
    ({}, {"aliases": ["--y"]}, ADDITIVE, BREAKING),
    ({"aliases": ["--y"]}, {"aliases": ["--y", "--z"]}, ADDITIVE, BREAKING),
    (BOOLEAN, BOOLEAN | {"negation": "--no-x"}, ADDITIVE, BREAKING),
    (BOOLEAN | {"negation": "--y"}, BOOLEAN | {"negation": "--y", "negationAliases": ["-Y"]}, ADDITIVE, BREAKING),
    (BOOLEAN | {"negation": "--no-x"}, BOOLEAN | {"negation": "--off"}, BREAKING, BREAKING),
    ({"short": "x"}, {"short": "-x", "flag": "--x"}, None, None),
]
POSITIONALS = [
    *VALUES,
    ({}, {"required": True}, BREAKING, ADDITIVE),
    ({}, {"name": "y"}, BREAKING, BREAKING),
]
COMMANDS = [
    ({}, {"path": ["run"]}, BREAKING, BREAKING),
    ({}, {"summary": "Words"}, TEXT, TEXT),
    ({}, {"description": "Words"}, TEXT, TEXT),
    ({}, {"examples": ["acme go"]}, TEXT, TEXT),
    ({}, {"aliases": ["g"]}, ADDITIVE, BREAKING),
    ({"aliases": ["g"]}, {"aliases": ["g", "run"]}, ADDITIVE, BREAKING),
    ({}, {"positionals": ["[x]"]}, ADDITIVE, BREAKING),
    ({}, {"positionals": ["<x>"]}, BREAKING, BREAKING),
    ({"positionals": ["<x>", "<y>"]}, {"positionals": ["<y>", "<x>"]}, BREAKING, BREAKING),
    ({}, {"options": FLAGS | {"d": {}}}, ADDITIVE, BREAKING),
    ({}, {"options": FLAGS | {"d": {}}, "required": ["d"]}, BREAKING, BREAKING),
    ({}, {"required": ["a"]}, BREAKING, ADDITIVE),
    ({}, {"exclusive": [["a", "b"]]}, BREAKING, ADDITIVE),
    ({"exclusive": [["a", "b"]]}, {"exclusive": [["a", "b", "c"]]}, BREAKING, ADDITIVE),
    ({}, {"oneRequired": [["a", "b"]]}, BREAKING, ADDITIVE),
    ({}, {"options": FLAGS | {"d": {}}, "exclusive": [["a", "d"]]}, ADDITIVE, BREAKING),
    ({"oneRequired": [["a", "b"]]}, {"exclusive": [["a", "b"]]}, ADDITIVE, BREAKING),
    ({"oneRequired": [["a", "b"]]}, {"options": FLAGS | {"d": {}}, "oneRequired": [[*"abd"]]}, ADDITIVE, BREAKING),
    ({}, {"stdin": True}, ADDITIVE, BREAKING),
    ({}, {"effect": "read"}, ADDITIVE, BREAKING),
    ({"effect": "read"}, {"effect": "write"}, BREAKING, ADDITIVE),
    ({"effect": "write"}, {"effect": "spawn"}, BREAKING, ADDITIVE),
    ({"effect": "spawn"}, {"effect": "destructive"}, BREAKING, ADDITIVE),
    ({"effect": "read"}, {"effect": "serve"}, BREAKING, ADDITIVE),
    ({}, {"tool": False}, BREAKING, ADDITIVE),
    ({}, {"toolDefaults": {"a": True}}, BREAKING, BREAKING),
    ({}, {"requires": "tmux"}, BREAKING, ADDITIVE),
    ({"requires": "tmux"}, {"requires": ["tmux", "bin:git"]}, BREAKING, ADDITIVE),
    ({}, {"hidden": True}, BREAKING, ADDITIVE),
    ({"requires": "tmux"}, {"requires": ["tmux"], "tool": True, "impl": "go.py"}, None, None),
]
GO = {"commands": [{"path": ["job", "go"], "summary": "Go"}]}
PROGRAMS = [
    ({}, {"description": "Words"}, TEXT, TEXT),
    (GO, GO | {"groups": {"job": {"summary": "Jobs"}}}, TEXT, TEXT),
    (GO, GO | {"groups": {"job": {}, "gone": {"summary": "Its verbs are left out"}}}, None, None),
    ({}, {"summary": "Words"}, TEXT, TEXT),
    ({}, {"exit": {"usage": 2}}, ADDITIVE, BREAKING),
    ({"exit": {"usage": 2}}, {"exit": {"usage": 64}}, BREAKING, BREAKING),
    ({}, {"syntax": "click"}, ADDITIVE, ADDITIVE),
    ({}, {"flagChars": "-+"}, BREAKING, BREAKING),
    ({}, {"fileChars": "@"}, BREAKING, BREAKING),
    ({}, {"run": ["bin/acme"]}, BREAKING, BREAKING),
    ({}, {"commands": [{"path": ["go"], "summary": "Go"}]}, ADDITIVE, BREAKING),
    ({}, {"program": "other", "$schema": "spec.json", "syntax": "plain", "flagChars": "-"}, None, None),
]


def verbs(*commands):
    return {"commands": [{"summary": "Go"} | command for command in commands]}


SHOW, ALL = {"path": ["show"], "positionals": ["[name]"]}, {"path": ["show", "all"]}
PICK = {"path": ["show"], "positionals": [{"name": "name", "choices": ["one"]}]}
AFTER_NAME = ALL | {"positionals": [{"name": "name", "depth": 1}]}
PROGRAMS += [
    (verbs(SHOW), verbs(SHOW, ALL), BREAKING, BREAKING),
    (verbs(SHOW), verbs(SHOW, {"path": ["show", "all", "now"]}), BREAKING, BREAKING),
    (verbs(SHOW, ALL), verbs(SHOW, ALL | {"aliases": ["every"]}), BREAKING, BREAKING),
    (verbs(SHOW, ALL), verbs(SHOW, ALL, {"path": ["show", "all", "now"]}), ADDITIVE, BREAKING),
    (verbs(PICK), verbs(PICK, ALL), ADDITIVE, BREAKING),
    (verbs(SHOW), verbs(SHOW, AFTER_NAME), ADDITIVE, BREAKING),
    (verbs(SHOW), verbs(SHOW, {"path": ["show", "--all"]}), ADDITIVE, BREAKING),
]
GATE = {"id": "g", "kind": "blocking-gate", "event": "tool-pre", "handler": "g.sh", "hardRequired": True}
REQUIREMENTS = [
    ({}, GATE, BREAKING, BREAKING),
    ({}, GATE | {"hardRequired": False}, ADDITIVE, BREAKING),
    (GATE | {"timeout": 5}, GATE | {"timeout": 6}, ADDITIVE, BREAKING),
    (GATE, GATE | {"timeout": 61}, ADDITIVE, BREAKING),
]


def prompt(**fields):
    return {"prompts": [{"name": "p"} | fields]}


def resource(**fields):
    return {"resources": [{"uri": "a://b", "name": "b"} | fields]}


SERVERS = [
    ({}, {"instructions": "Words"}, TEXT, TEXT),
    ({}, prompt(), ADDITIVE, BREAKING),
    (prompt(), prompt(title="Words", description="Words"), TEXT, TEXT),
    (prompt(), prompt(arguments=[{"name": "a"}]), ADDITIVE, BREAKING),
    (prompt(), prompt(arguments=[{"name": "a", "required": True}]), BREAKING, BREAKING),
    (prompt(arguments=[{"name": "a"}]), prompt(arguments=[{"name": "a", "required": True}]), BREAKING, ADDITIVE),
    ({}, resource(), ADDITIVE, BREAKING),
    (resource(), resource(name="c", description="Words"), TEXT, TEXT),
    (resource(), resource(uri="a://c"), BREAKING, BREAKING),
    (resource(), resource(mimeType="text/plain"), ADDITIVE, BREAKING),
    ({}, {"resourceTemplates": [{"uriTemplate": "a://{b}", "name": "b"}]}, ADDITIVE, BREAKING),
]


def contract(cli=(), mcp=(), requirements=(), listing="auto"):
    entries = {"cli": dict(cli), "mcp": dict(mcp), "api": {}}
    return document.assembled("acme", entries, *document.own_tools("acme", entries, listing), list(requirements))


def listed(before, after):
    return changes.between(*({"contract.json": json.dumps(one).encode()}.get for one in (before, after)))


def with_program(fields):
    program = Program.from_json("acme", {"commands": []} | fields)
    visible = [command.without_hidden() for command in program.commands if not command.hidden]
    return contract(cli={"acme": program._replace(commands=visible).to_json()})


def with_requirement(fields):
    return contract(requirements=[fields] if fields else [])


def with_server(fields):
    return contract(mcp={"kb": {"tools": []} | fields})


def with_command(fields):
    return with_program({"commands": [{"path": ["go"], "summary": "Go", "options": FLAGS} | fields]})


def with_option(fields):
    return with_command({"options": {"x": fields}})


def with_positional(fields):
    return with_command({"positionals": [{"name": "x", "required": False} | fields]})


TABLES = {
    "program": (with_program, PROGRAMS),
    "command": (with_command, COMMANDS),
    "option": (with_option, OPTIONS),
    "positional": (with_positional, POSITIONALS),
}
OTHER_TABLES = {"requirement": (with_requirement, REQUIREMENTS), "server": (with_server, SERVERS)}
CASES = [
    pytest.param(build(before), build(after), impact, id=f"{kind} {before} -> {after}")
    for kind, (build, rows) in (TABLES | OTHER_TABLES).items()
    for one, other, forward, back in rows
    for before, after, impact in ((one, other, forward), (other, one, back))
]


@pytest.mark.parametrize(("before", "after", "impact"), CASES)
def test_a_change_has_its_impact_and_moves_the_structure_unless_it_is_text(before, after, impact):
    assert next((change.impact for change in listed(before, after)), None) == impact
    assert not {change.kind for change in listed(before, after)} & {"tool", "property", "annotation"}
    assert (changes.structure(before) != changes.structure(after)) == (impact in (BREAKING, ADDITIVE))


def test_a_long_list_of_choices_is_shown_by_what_changed():
    [change] = listed(with_option({"choices": [*"abcdef"]}), with_option({"choices": [*"abcdeg"]}))
    assert change.detail == 'choices: ["…", "f"] -> ["…", "g"]'


def test_a_tool_is_listed_where_it_loses_a_name_that_its_verb_keeps():
    before = with_command({"positionals": ["<file>"]})
    renamed = with_command({"positionals": ["<file>"], "options": FLAGS | {"file": {}}})
    assert [change[:3] for change in listed(before, renamed)] == [
        (BREAKING, "property", "acme/acme_go.file"),
        (ADDITIVE, "flag", "acme go --file"),
    ]
    assert listed(before, contract(before["cli"], listing="none")) == [(BREAKING, "tool", "acme/acme_go", "removed")]
    moved = contract(before["cli"], mcp={"acme": {"tools": []}})
    assert [change[::2] for change in listed(before, moved)] == [
        (BREAKING, "acme/acme_go"),
        (ADDITIVE, "acme-cli/acme_go"),
    ]


def test_a_tool_that_is_derived_another_way_from_the_same_verb_is_not_breaking():
    before, after = with_option({}), with_option({})
    after["mcp"]["acme"]["tools"][0]["inputSchema"]["properties"]["x"]["minLength"] = 1
    assert [change[:3] for change in listed(before, after)] == [(ADDITIVE, "property", "acme/acme_go.x")]


@pytest.mark.parametrize("kind", TABLES)
def test_every_key_of_a_spec_has_a_row(kind):
    schema = json.loads((ROOT / "spec/cli-spec.schema.json").read_bytes())
    changed = {key for one, other, *_ in TABLES[kind][1] for key in one | other if one.get(key) != other.get(key)}
    assert set(schema["$defs"].get(kind, schema)["properties"]) <= changed
