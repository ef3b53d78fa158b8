"""What the reader makes of one page, in each dialect."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from generator.core import schema
from generator.runtime.verbs import Program
from generator.sources.cli import is_readable
from generator.sources.cli.help_reader import dialects, page, program

DIALECTS = {dialect.name: dialect for dialect in (*dialects.DIALECTS, dialects.UNKNOWN)}


def read(text, dialect):
    root = page.read(text, (), ["acme"], DIALECTS[dialect])
    pages = program.Pages(DIALECTS[dialect], {(): root}, {entry.path: entry for entry in root.entries}, [])
    return Program.from_json("acme", program.spec(pages))


FLAGS = [
    ("cobra", "-o, --out file   Where", {"type": "string", "short": "o", "description": "Where"}),
    ("cobra", "--out strings   Where", {"multiple": True}),
    ("cobra", "--out int   How many (default 30)", {"type": "integer", "default": 30, "description": "How many"}),
    ("cobra", "--out int   Threads to use (default 8)", {"default": None, "description": "Threads to use"}),
    (
        "unknown",
        "--out N  run N jobs [default=6 here]",
        {"default": None, "description": "run N jobs [default=… here]"},
    ),
    ("click", "--out TEXT  Workers  [default: 8; required]", {"default": None, "description": "Workers"}),
    ("cobra", '--out string[="x"]   Where', {"nargs": "?"}),
    ("cobra", "-v, --out count   Louder", {"type": "count"}),
    ("cobra", "--out string   State: {open|shut}", {"choices": ["open", "shut"]}),
    ("clap", "-o, --out...\n          Louder", {"type": "count", "description": "Louder"}),
    ("clap", "--out <A> <B>\n          --in is the opposite", {"nargs": 2, "description": "--in is the opposite"}),
    ("clap", "--out <X>  Where [env: OUT=secret] [possible values: a,\n             b]", {"env": ["OUT"]}),
    ("clap", "--out [<X>...]  Where [aliases: --to]", {"nargs": "*", "aliases": ["--to"]}),
    ("commander", '--out <x>  Where (choices: "a", "b", default: "a")', {"choices": ["a", "b"], "default": "a"}),
    ("commander", "--out <x...>  Where", {"nargs": "+"}),
    ("commander", "--out [x]  Where", {"nargs": "?"}),
    ("yargs", "--out  Where  [string] [required]", {"type": "string", "required": True}),
    ("yargs", "--out  Say\n             [boolean] [default: true]", {"type": "boolean", "negation": "--no-out"}),
    ("optparse", "-o FILE, --out=FILE\n          Where", {"type": "string", "short": "o", "nargs": None}),
    ("optparse", "--out [A]@[B]  Where", {"type": "string", "nargs": None}),
    ("argparse", "--out X [X ...]  Where", {"nargs": "+"}),
    ("argparse", "--out, --no-out  Say", {"type": "boolean", "negation": "--no-out"}),
    ("argparse", "--out {a,b}  Where", {"choices": ["a", "b"]}),
    ("click", "--out [a|b]  Where  [env var: OUT; default: a; required]", {"env": ["OUT"], "required": True}),
    ("click", "--out [a|b]  Where", {"choices": ["a", "b"], "nargs": None}),
    ("cleo", "-o, --out=OUT  Where (multiple values allowed)", {"multiple": True}),
    ("cleo", "-v|vv|vvv, --out  Louder", {"type": "count", "short": "v"}),
    ("unknown", "--out=<x> A place to write", {"type": "string", "description": "A place to write"}),
    (
        "unknown",
        "-o, --out\n      See\n      --in. It is the opposite",
        {"description": "See --in. It is the opposite"},
    ),
    ("unknown", "--[no-]out  Say", {"type": "boolean", "negation": "--no-out"}),
    ("unknown", "-out string\n      Where", {"type": "string", "flag": "-out"}),
    ("cobra", "--out   Say (default true)", {"type": "boolean", "negation": "--out=false"}),
    ("unknown", "--out=2s   How long", {"type": "string", "default": "2s"}),
    ("unknown", "--out[=false]   Say", {"type": "boolean", "nargs": None}),
    ("commander", "--out <rules...>  Which", {"nargs": "+", "metavar": "rules"}),
    ("help flag", "-o, --out=false:\n        Say", {"type": "boolean"}),
]


@pytest.mark.parametrize(("dialect", "row", "expected"), FLAGS)
def test_a_flag_is_read_from_its_row(dialect, row, expected):
    [option] = read(f"Usage:\n  acme [options]\n\nOptions:\n  {row}\n", dialect).commands[0].options
    assert option.name == "out" and "secret" not in str(option)
    assert {key: getattr(option, key) for key in expected} == expected


@pytest.mark.parametrize(
    ("usage", "expected"),
    [
        ("[OPTIONS] <a> [b]...", [("a", True, False), ("b", False, True)]),
        ("[-o FILE] URL [URL...]", [("URL", True, True)]),
        ("[<number> | <url>] [flags]", [("number or url", False, False)]),
        ("<path1> <path2> ... <pathN>", [("path", True, True)]),
        ("<repo> [-- <flags>...]", [("repo", True, False)]),
        ("get <key>\n       acme set <key> <value>", [("action", True, False), ("args", False, True)]),
        ("IMAGE|- TARBALL|-", [("IMAGE", True, False), ("TARBALL", True, False)]),
        ("[spec..]", [("spec", False, True)]),
        ("[options] [--] <name>", [("name", True, False)]),
    ],
)
def test_positionals_are_read_from_the_usage(usage, expected):
    [command] = read(f"Usage: acme {usage}", "click").commands
    assert [(one.name, one.required, one.multiple) for one in command.positionals] == expected


@pytest.mark.parametrize(
    ("dialect", "rows", "aliases"),
    [
        ("cobra", "CORE COMMANDS\n  add:  Add one\n  longest: List them\n\nHELP TOPICS\n  exit:  Codes", []),
        ("cobra", "Format Conversion:\n  add  Add one\n\nVersion control:\n  longest List them", []),
        ("commander", "Commands:\n  add|a [options] <x>  Add one\n  longest  List\n           them", ["a"]),
        ("clap", "Commands:\n  add  Add one [aliases: a]\n\nAdvanced Options:\n  longest  List them", ["a"]),
        ("yargs", "Commands:\n  acme add <x>  Add one  [aliases: a]\n  acme longest  List them", ["a"]),
        ("click", "╭─ Commands ─╮\n│ add       Add one │\n│ longest   List them │\n╰─╯", []),
    ],
)
def test_verbs_are_read_under_any_heading(dialect, rows, aliases):
    commands = read(f"Usage:\n  acme <command>\n\n{rows}", dialect).commands
    assert [(c.path, c.summary, c.aliases) for c in commands] == [
        (["add"], "Add one", aliases),
        (["longest"], "List them", []),
    ]


def test_a_groups_flag_is_kept_beside_a_verbs_of_the_same_name_that_takes_no_value():
    texts = {
        (): "Usage: acme [options] [command]\n\nOptions:\n  --only [path]  Which\n\nCommands:\n  go  Go",
        ("go",): "Usage: acme go [options]\n\nOptions:\n  --only  Just one",
    }
    pages = {path: page.read(text, path, ["acme"], DIALECTS["commander"]) for path, text in texts.items()}
    entries = {entry.path: entry for entry in pages[()].entries}
    (go,) = program.spec(program.Pages(DIALECTS["commander"], pages, entries, []))["commands"]
    assert {name: (one["type"], one.get("metavar")) for name, one in go["options"].items()} == {
        "only": ("boolean", None),
        "global-only": ("string", "path"),
    }


def test_each_usage_line_of_a_docopt_page_is_a_verb():
    text = """Usage:
  acme boat add <name>...
  acme boat <name> steer <x> [--knots=<n>]
  acme buoy (drop|lift) [--lit | --dark]
  acme -h | --help

Options:
  --knots=<n>  How fast [default: 10].
"""
    commands = {" ".join(command.path): command for command in read(text, "unknown").commands}
    assert list(commands) == ["boat add", "boat steer", "buoy drop", "buoy lift"]
    assert [(one.name, one.depth) for one in commands["boat steer"].positionals] == [("name", 1), ("x", None)]
    assert [[o.name for o in c.options] for c in commands.values()] == [[], ["knots"], *[["lit", "dark"]] * 2]


def test_a_cyclopts_parameter_is_given_by_its_flag():
    text = "Usage: acme [OPTIONS] SPEC\n\n╭─ Parameters ─╮\n│ *  SPEC --spec  The file [required] │\n╰─╯"
    [command] = read(text, "cyclopts").commands
    assert (command.positionals, [(o.flag, o.type, o.required) for o in command.options]) == (
        [],
        [("--spec", "string", True)],
    )


def test_wrapped_prose_under_a_heading_of_verbs_lists_none():
    text = "Usage: acme\n\nSubcommands:\n  - get: Print the value that goes\n  with the name\n"
    assert [command.path for command in read(text, "unknown").commands] == [[]]


def test_a_help_that_never_shows_a_value_lets_each_flag_take_one():
    rows = "".join(f"  --flag{number}  Text\n" for number in range(20))
    assert {option.nargs for option in read(f"Options:\n{rows}", "unknown").commands[0].options} == {"?"}


def test_flags_straight_below_the_usage_are_no_part_of_it():
    text = "usage: acme [flags] [path ...]\n  -profile string\n        write it here\n  -d    show diffs"
    [command] = read(text, "unknown").commands
    assert sorted(option.name for option in command.parameters) == ["d", "path", "profile"]


def test_a_row_that_is_not_understood_is_kept_for_a_notice():
    text = "Usage: acme COMMAND\n\nCommands:\n  add   Add one\n  %odd   Do something"
    assert page.read(text, (), ["acme"], dialects.UNKNOWN).unread == ["%odd   Do something"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("usage: acme [-h] {a} ...\n\noptions:\n  -h, --help  show this help message and exit", True),
        ('Use "acme [command] --help" for more information about a command.', True),
        ("Run 'acme help <command>' for more.", True),
        ("usage: acme [-h] deploy|wipe\n\nOptions:\n  -h, --help  Show this text", True),
        ("Usage of acme:\n  -count int\n    \tHow many\n", True),
        ("usage: acme COMMAND\n\nCommands:\n  wipe  Remove all\n\nOptions:\n  --force  Do not ask", False),
        ("acme 1.0", False),
    ],
)
def test_a_first_help_is_readable_if_it_has_no_verbs_or_shows_how_to_ask_them(text, expected):
    assert is_readable(text, "acme") is expected


PIECES = [
    *(
        "Usage:",
        "Options:",
        "Commands:",
        "Arguments:",
        "acme",
        "add",
        "X",
        "--a",
        "-b",
        "--",
        "...",
        "é",
        "{a,b}",
        "{}",
    ),
    *("[default: 1]", "[env: A]", "[choices: ]", "╭─ Parameters", "│", "int", "\n", "\n  ", "\n    ", " ", "  "),
    *"[]<>(){}|,=:*",
]


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join), st.sampled_from(list(DIALECTS)))
def test_any_text_gives_a_program_that_a_spec_could_hold(text, dialect):
    for start in ("", "Usage: acme ", "Usage: acme\n\nOptions:\n  -", "Usage: acme COMMAND\n\nCommands:\n  a"):
        schema.validate(read(start + text, dialect).to_json(), "cli-spec", None)
