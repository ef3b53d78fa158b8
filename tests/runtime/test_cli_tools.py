import re

import jsonschema
import pytest

from generator.runtime import argv, tools


def derived(*commands, program="acme", **entry):
    entry["commands"] = [{"path": ["go"], "summary": "Go", **command} for command in commands]
    return tools.derive("acme", {program: entry})


def words(command, arguments, **entry):
    (tool,) = derived(command, **entry)
    return argv.build(tool, arguments)


@pytest.mark.parametrize(
    ("program", "path", "name"),
    [
        ("acme-core", ["db", "drop-all"], "core_db_drop_all"),
        ("acme", ["--profile-for"], "acme_profile_for"),
        ("acme", [], "acme"),
        ("run.sh", ["db:seed"], "run_sh_db_seed"),
    ],
)
def test_a_tool_is_named_after_its_program_and_path(program, path, name):
    assert derived({"path": path}, program=program)[0].tool["name"] == name


def test_serving_and_opted_out_verbs_have_no_tool():
    assert derived({"effect": "serve"}, {"tool": False}) == []


def test_two_verbs_with_one_name_are_refused():
    with pytest.raises(ValueError, match='"acme a-b" and "acme a b" would both be the tool "acme_a_b"'):
        derived({"path": ["a-b"]}, {"path": ["a", "b"]})


@pytest.mark.parametrize(
    ("effect", "hints"),
    [
        ("read", (True, None, False)),
        ("write", (False, False, False)),
        ("spawn", (False, False, True)),
        ("destructive", (False, True, False)),
        (None, (False, None, None)),
    ],
)
def test_effects_become_annotations(effect, hints):
    annotations = derived({"effect": effect})[0].tool["annotations"]
    assert tuple(annotations.get(f"{name}Hint") for name in ("readOnly", "destructive", "openWorld")) == hints


def test_property_names_are_distinct_and_suit_every_harness():
    options = {name: {} for name in ("dry-run", "größe", "grüße", "x" * 70, "x" * 71)}
    schema = derived({"options": options, "positionals": ["<DRY RUN>", "<File>", "<FILE>"]})[0].tool["inputSchema"]
    jsonschema.Draft202012Validator.check_schema(schema)
    assert list(schema["properties"])[:4] == ["dry_run_arg", "file", "file_2", "dry-run"]
    assert sum(bool(re.fullmatch(r"[a-zA-Z0-9_.-]{1,64}", name)) for name in schema["properties"]) == 8


def test_a_tool_default_is_stated_and_applied_until_the_call_says_otherwise():
    command = {"options": {"detach": {"type": "boolean"}}, "toolDefaults": {"detach": True}}
    detach = derived(command)[0].tool["inputSchema"]["properties"]["detach"]
    assert detach == {"type": "boolean", "default": True, "description": "(default: true)"}
    assert [words(command, call) for call in ({}, {"detach": False})] == [["go", "--detach"], ["go"]]


VERB = {
    "positionals": ["[first]", "[rest…]"],
    "options": {
        "m": {},
        "e": {"flag": "-e"},
        "n": {"type": "integer", "minimum": -5},
        "f": {"type": "number"},
        "color": {"type": "boolean", "negation": "--no-color"},
        "quiet": {"type": "boolean"},
        "files": {"nargs": "*"},
        "pair": {"nargs": 2},
        "mode": {"choices": ["a"]},
        "app": {"depth": 0},
        "all": {"depth": 0, "nargs": "+"},
    },
    "exclusive": [["color", "quiet"]],
}


@pytest.mark.parametrize(
    ("syntax", "arguments", "expected"),
    [
        ("argparse", {"m": "-x"}, "go --m=-x"),
        ("argparse", {"m": "@x"}, "go --m=@x"),
        ("argparse", {"e": "-x"}, "go -e=-x"),
        ("click", {"e": "-x"}, "go -e -x"),
        ("plain", {"m": "-x", "first": "-"}, "go --m=-x -"),
        ("argparse", {"files": ["a", "b"], "first": "p"}, "go --files a b -- p"),
        ("plain", {"files": ["a", "b"], "first": "p"}, "go p --files a b"),
        ("click", {"first": "--help"}, "go -- --help"),
        ("click", {"app": "x", "color": False}, "--app x go --no-color"),
        ("argparse", {"all": ["a", "b"], "app": "x"}, "--all a b --app x go"),
        ("plain", {"n": 3.0, "m": None, "quiet": False, "wait_for_previous": True}, "go --n 3"),
    ],
)
def test_each_parser_gets_the_words_that_it_needs(syntax, arguments, expected):
    assert words(VERB, arguments, syntax=syntax, fileChars="@") == expected.split()


@pytest.mark.parametrize(
    ("syntax", "arguments", "reason"),
    [
        ("plain", {"first": "-x"}, "take it for a flag"),
        ("plain", {"e": "-x"}, "take it for a flag"),
        ("argparse", {"pair": ["a", "-x"]}, "take it for a flag"),
        ("argparse", {"first": "@x"}, "take it for a file of arguments"),
        ("argparse", {"all": ["a", "b"]}, '"all" would take the words after it'),
        ("click", {"rest": ["a"]}, 'give "first" too'),
        ("click", {"quiet": "false"}, '"quiet" must be of type boolean, not "false"'),
        ("click", {"n": True}, "must be of type integer"),
        ("click", {"f": float("nan")}, "must be of type number"),
        ("click", {"n": -6}, "must be at least -5"),
        ("click", {"m": "a\0"}, "cannot carry"),
        ("click", {"pair": ["a"]}, "give exactly 2"),
        ("click", {"mode": "b"}, 'must be one of "a"'),
        ("click", {"color": True, "quiet": True}, "at most one of: color, quiet"),
        ("click", {"nope": 1}, '"nope" is not an argument'),
        ("click", [], "must be an object"),
    ],
)
def test_a_call_that_would_be_misread_is_refused_with_the_reason(syntax, arguments, reason):
    with pytest.raises(ValueError, match=re.escape(reason)):
        words(VERB, arguments, syntax=syntax, fileChars="@")


def test_a_missing_required_argument_is_refused():
    with pytest.raises(ValueError, match='"name" is required\n"to" is required'):
        words({"positionals": ["<name>"], "options": {"to": {}}, "required": ["to"]}, {})


def test_a_value_cannot_become_a_verb():
    (tool,) = derived({"positionals": ["[name]"]}, {"path": ["go", "purge"], "tool": False})
    with pytest.raises(ValueError, match="would run that verb"):
        argv.build(tool, {"name": "purge"})


def test_a_verb_may_have_its_own_wait_for_previous():
    command = {"options": {"wait_for_previous": {"type": "boolean"}}}
    assert words(command, {"wait_for_previous": True}) == ["go", "--wait_for_previous"]


def test_an_alias_or_a_word_after_a_groups_spare_positional_cannot_become_a_verb():
    purge = {"path": ["go", "purge"], "aliases": ["p"], "tool": False}
    with pytest.raises(ValueError, match="would run that verb"):
        argv.build(derived({"positionals": ["[name]"]}, purge)[0], {"name": "p"})
    positionals = [{"name": "profile", "required": False, "depth": 0}, "[name]"]
    (tool,) = derived({"positionals": positionals}, {"path": ["purge"], "tool": False})
    assert argv.build(tool, {"profile": "a", "name": "purge"}) == ["a", "go", "purge"]
    with pytest.raises(ValueError, match="would run that verb"):
        argv.build(tool, {"name": "purge"})


def test_a_flag_that_cannot_be_turned_off_refuses_false():
    command = {"options": {"check": {"type": "boolean", "default": True}}}
    assert words(command, {}) == ["go"]
    with pytest.raises(ValueError, match="no flag turns it off"):
        words(command, {"check": False})


def test_stdin_gives_way_to_an_option_of_that_name_and_is_no_word():
    command = {"stdin": True, "options": {"stdin": {"type": "boolean"}}}
    assert words(command, {"stdin": True, "stdin_text": "x"}) == ["go", "--stdin"]


def test_rules_come_before_the_long_description():
    (tool,) = derived({"description": "Long.", "options": {"a": {}, "b": {}}, "exclusive": [["a", "b"]]})
    assert tool.tool["description"] == "Go\nGive at most one of: a, b.\nLong."


@pytest.mark.parametrize(
    ("keys", "value", "expected"),
    [
        ({"choices": ["Text", "int"]}, "TEXT", "--as Text"),
        ({"choices": ["Text", "int"], "multiple": True}, ["INT", "text"], "--as int --as Text"),
        ({"choicesAt": [[], ["INT"]], "nargs": 2}, ["int", "int"], "--as int INT"),
        ({"choicesAt": [[], ["INT"]], "nargs": 2, "multiple": True}, [["int", "int"]] * 2, "--as int INT --as int INT"),
    ],
)
def test_a_choice_may_be_in_another_case_only_where_the_program_allows_it(keys, value, expected):
    def call(ignore_case):
        option = {"type": "string", "ignoreCase": ignore_case, **keys}
        (tool,) = tools.derive("acme", {"acme": {"commands": [{"path": [], "summary": "", "options": {"as": option}}]}})
        return " ".join(argv.build(tool, {"as": value}))

    assert call(True) == expected
    with pytest.raises(ValueError, match="must be one of"):
        call(False)
