import pytest
from hypothesis import given
from hypothesis import strategies as st

from generator.runtime.verbs import Command
from generator.sources.cli.free_form import FreeForm
from generator.sources.cli.pin import against_free_form

JSON = {"json": {"type": "boolean"}}
COMMANDS = [
    {"path": ["db", "list"], "summary": "List", "options": JSON},
    {"path": ["db", "drop"], "summary": "Drop", "positionals": ["<name>"], "options": {"force": {"type": "boolean"}}},
    {"path": ["status"], "summary": "Show", "options": {**JSON, "since": {}, "door": {"hidden": True}}},
]
LAYOUTS = {
    "synopsis": """usage: acme db list [--json]
       acme db drop <name> [--force]
       acme status [--json] [--since WHEN]
       acme --help | --version
""",
    "table": """acme manages things

Usage: bin/acme <command> [options]

Commands:
  db list [--json]                  list them, like ls --all
  db drop <name> [--force]          drop one
  status [--json] [--since=WHEN]    show the state
""",
    "nested": """Usage: acme COMMAND

  db
    list      list them
      --json        as JSON
    drop NAME
      -f, --force   do not ask, as with rm
                    --recursive
  status*   show the state
            --json
            --since WHEN
""",
    "shared options": """usage: acme db list|drop [options]
       acme status [options]

options:
  -h, --help
  --json      as JSON
  --force     do not ask
  --since WHEN
""",
}


def faults(page, commands=COMMANDS):
    commands = [Command.from_json(command) for command in commands]
    return "\n".join(against_free_form(commands, FreeForm(commands, ["acme", "bin/acme", "--help"], page)))


@pytest.mark.parametrize("page", LAYOUTS.values(), ids=LAYOUTS)
def test_a_help_agrees_until_either_side_changes(page):
    assert faults(page) == ""
    renamed = faults(page.replace("--force", "--forced"))
    assert '--force of "db drop" is in the spec but not in the help' in renamed
    assert "--forced" in renamed
    assert "--force" in faults(page, [COMMANDS[0], COMMANDS[1] | {"options": {}}, COMMANDS[2]])
    assert '"status" is in the help but not in the spec' in faults(page, COMMANDS[:2])
    assert '"db copy" is in the spec' in faults(page, [*COMMANDS, {"path": ["db", "copy"], "summary": ""}])


@pytest.mark.parametrize("layout", ["synopsis", "table", "nested"])
def test_a_flag_is_pinned_to_its_own_verb(layout):
    assert '--json of "db list" is in the spec' in faults(LAYOUTS[layout].replace("--json", "", 1))
    assert '--json of "db list" is in the help' in faults(
        LAYOUTS[layout], [COMMANDS[0] | {"options": {}}, *COMMANDS[1:]]
    )
    assert '"db drop" is in the help' in faults(LAYOUTS[layout], COMMANDS[::2])


def test_a_renamed_short_flag_is_found():
    drop = COMMANDS[1] | {"options": {"force": {"type": "boolean", "short": "F"}}}
    assert "is -F in the spec but -f in the help" in faults(LAYOUTS["nested"], [drop, *COMMANDS[::2]])


def test_verbs_may_be_flags():
    commands = [{"path": ["--new"], "summary": "", "options": JSON}, {"path": ["--check"], "summary": ""}]
    page = "usage:\n  acme --new [DIR] [--json]   start one\n  acme --check\n"
    assert faults(page, commands) == ""
    assert "--verify is in the help" in faults(page.replace("--check", "--verify"), commands)


VALUES = """Usage: n [options] [COMMAND]

Commands:

  n latest       Install the latest release
  n lts          Install the latest LTS release

Aliases:

  latest: current
  lts: stable

Versions:

  A version is a number or a label.

    lts               Newest supported release
    latest, current   Newest release
    auto              Read it from a file
    engine            Read it from package.json
"""
RELEASES = [{"path": [verb], "summary": ""} for verb in ("latest", "lts")]


def test_rows_of_aliases_and_values_are_not_verbs():
    assert faults(VALUES, RELEASES) == ""
    assert faults(VALUES.replace("  n lts ", "  n old "), RELEASES).splitlines() == [
        'the verb "lts" is in the spec but not in the help',
        'the verb "old" is in the help but not in the spec',
    ]


@pytest.mark.parametrize("heading", ["Housekeeping:", "OTHER COMMANDS"])
def test_verbs_may_be_listed_under_several_headings(heading):
    page = f"{VALUES}\n{heading}\n  prune   Remove some\n  purge   Remove all\n"
    found = faults(page, [*RELEASES, {"path": ["prune"], "summary": ""}])
    assert found == 'the verb "purge" is in the help but not in the spec'


def test_a_flag_may_be_a_bare_dash():
    commands = [{"path": [], "summary": "", "options": {"dash": {"type": "boolean", "flag": "-"}}}]
    assert faults("usage: acme [-h] [-]", commands) == faults("options:\n  -   read stdin", commands) == ""
    assert faults("usage: acme [-h] some-file", commands) == "- is in the spec but not in the help"


PIECES = [
    "usage:",
    "acme",
    "db",
    "list",
    "--json",
    "[",
    "]",
    "{a,b} ...",
    "|",
    ",",
    "-",
    " ",
    "  ",
    "\n",
    ":",
    "$",
    "é",
]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_any_text_gives_a_verdict(page):
    assert '"status" is in the spec but not in the help' in faults(page)


def pinned(project, script):
    config = '[cli.acme]\nspec = "acme.json"\nhelp = ["python", "acme.py", "--help"]'
    return project.write({"plugin-gen.toml": config, "acme.json": {"commands": COMMANDS}, "acme.py": script})


def test_each_verb_of_an_argparse_program_is_asked_for_its_help(project):
    pinned(project, "import generator\ngenerator.build_parser('real.json').parse_args()")
    project.write({"real.json": {"program": "acme", "commands": COMMANDS}}).run("gen")
    stderr = project.edit("real.json", '"force"', '"hard"').run("check", code=2).stderr
    assert 'acme.json: --hard of "db drop" is in the help but not in the spec' in stderr
    assert '"hidden": true' in stderr


def test_a_help_verb_that_prints_the_programs_help_need_not_list_its_flags(project):
    parse = "generator.build_parser('acme.json').parse_args([word for word in sys.argv[1:] if word != 'help'])"
    pinned(project, f"import generator, sys\n{parse}")
    verb = {"path": ["help"], "summary": "Help", "options": {"quiet": {"type": "boolean"}}}
    project.write({"acme.json": {"program": "acme", "commands": [*COMMANDS, verb]}}).run("gen")


def test_a_hand_written_script_is_never_given_a_verb(project):
    page = "usage: acme db list|drop\n       acme status"
    pinned(project, f"import sys\nsys.argv[1] != '--help' and open('ran', 'w')\nprint({page!r})")
    assert "--force" in project.run("gen", code=2).stderr
    assert not (project.root / "ran").exists()
