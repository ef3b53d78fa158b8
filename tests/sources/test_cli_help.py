"""Reading a program by its `command`, with real processes."""

import json
import sys

import pytest

from tests.support.serving import Wire

# Each run leaves a line in $LOG. A page is looked up by the arguments, and anything else "runs".
SCRIPT = """#!/bin/sh
echo "$*" >> "$LOG"
page="pages/$(echo "$*" | tr ' ' '_').txt"
if [ -f "$page" ]; then cat "$page"; else echo "done"; fi
"""
COBRA = """Usage:
  acme [command]

Available Commands:
  exec        Run another program
  list        List things

Use "acme [command] --help" for more information about a command.
"""
BY_HAND = "usage: acme COMMAND\n\nCommands:\n  deploy <site>   Put it live\n  list   Show them\n  wipe   Remove all\n"
ARGPARSE = """
import argparse, json
parser = argparse.ArgumentParser(prog="acme")
parser.add_argument("--root")
verbs = parser.add_subparsers(dest="verb", required=True)
add = verbs.add_parser("add", aliases=["a"], help="Add one.")
add.add_argument("text")
add.add_argument("--tag", "-t", nargs="+")
add.add_argument("--label", required=True)
add.add_argument("--force", action="store_true")
verbs.add_parser("quiet")
print(json.dumps(vars(parser.parse_args())))
"""


def page(verb, *flags):
    return f"Usage:\n  acme {verb} [flags]\n\nFlags:\n" + "".join(f"      {flag}   Text\n" for flag in flags)


@pytest.fixture
def scripted(project, tmp_path):
    """Writes a program that prints these pages, and returns a function that takes the runs since the last call."""
    log = tmp_path / "log"

    def write(pages, config=""):
        table = f'[cli.acme]\ncommand = ["./acme"]\nenv = {{ LOG = "{log}" }}\n{config}'
        files = {f"pages/{arguments.replace(' ', '_')}.txt": text for arguments, text in pages.items()}
        project.write({"plugin-gen.toml": table, "acme": SCRIPT, **files})
        return runs

    def runs():
        lines = log.read_text().splitlines() if log.exists() else []
        log.unlink(missing_ok=True)
        return sorted(lines)

    return write


def verbs(project):
    return {" ".join(command["path"]): command for command in project.contract["cli"]["acme"]["commands"]}


def test_a_tool_reaches_the_program_with_no_value_read_as_a_flag(project):
    config = f'[cli.acme]\ncommand = ["python", "acme.py"]\nrun = ["{sys.executable}", "acme.py"]'
    project.write({"plugin-gen.toml": config, "acme.py": ARGPARSE}).run("gen")
    assert list(verbs(project)) == ["add", "quiet"]
    assert (verbs(project)["add"]["aliases"], verbs(project)["add"]["required"]) == (["a"], ["label"])
    with Wire([sys.executable, "plugin/runtime/serve.py"], project.root) as server:
        answer = server.call("acme_add", text="--force", label="--force", root="-r", tag=["x", "y"])
    expected = {"root": "-r", "verb": "add", "text": "--force", "tag": ["x", "y"], "label": "--force", "force": False}
    assert json.loads(answer["content"][0]["text"])["stdout"] == expected


def test_a_verb_is_asked_through_the_help_verb_and_an_excluded_one_not_at_all(project, scripted):
    runs = scripted({"--help": COBRA, "help exec": page("exec", "--shell string")}, 'exclude = ["list"]')
    project.run("gen")
    assert runs() == ["--help", "help exec"]
    assert list(verbs(project)["exec"]["options"]) == ["shell"]


def test_a_cleo_program_is_listed_and_a_verb_may_also_be_a_group(project, scripted):
    first = "Options:\n  -h, --help  Display help for the given command.\n"
    listing = "Available commands:\n self\n  self show        Show\n  self show all    Show all\n"
    scripted(
        {
            "--help": first,
            "list": listing,
            "help self show": page("self show"),
            "help self show all": page("self show all"),
        }
    )
    project.run("gen")
    assert list(verbs(project)) == ["self show", "self show all"]


def test_verbs_that_appear_in_a_script_that_might_run_them_are_reported_and_never_asked(project, scripted):
    scripted({"--help": page("<site>", "--now")})
    project.run("gen")
    runs = scripted({"--help": BY_HAND})
    assert 'no help of their own was read for "deploy", "list", "wipe"' in project.run("gen").stderr
    assert runs() == ["--help", "--help"]
    assert [positional["name"] for positional in verbs(project)["deploy"]["positionals"]] == ["site"]


def test_a_script_that_says_how_to_ask_is_read_whole_and_its_shared_flags_are_stored_once(project, scripted):
    pages = {f"{verb} --help": page(verb, "--now", f"--{verb}-all") for verb in ("deploy", "list", "wipe")}
    scripted(pages | {"--help": BY_HAND + "\nRun `acme COMMAND --help` for more\n"}, 'run = ["echo"]')
    assert "no help" not in project.run("gen").stderr
    assert list(project.contract["cli"]["acme"]["sharedOptions"]) == ["now"]
    assert [list(one["options"]) for one in verbs(project).values()] == [["deploy-all"], ["list-all"], ["wipe-all"]]
    assert "--now" in project.reference("cli.md")
    with Wire([sys.executable, "plugin/runtime/serve.py"], project.root) as server:
        assert "wipe --now" in server.call("acme_wipe", now=True)["content"][0]["text"]
    # A verb without the flag ends the sharing, which changes nothing for the other verbs.
    first = project.read("pages/--help.txt").replace("  list", "  new   Make one\n  list")
    assert project.bump({"pages/--help.txt": first, "pages/new_--help.txt": page("new")}) == "minor"
    assert "sharedOptions" not in project.contract["cli"]["acme"]


def test_a_program_is_run_again_only_when_the_project_changes(project, scripted):
    runs = scripted({"--help": COBRA, "help exec": page("exec"), "help list": page("list")})
    project.write({"helper.py": "", "README.md": ""}).run("gen")
    runs()
    project.run("check")
    project.run("gen")
    assert runs() == []
    for name in ("helper.py", "README.md"):
        project.write({name: "# edited"}).run("check")
        assert runs()
    assert project.bump({"pages/help_list.txt": page("list", "--all")}) == "minor"


def test_an_installed_binary_is_not_run_again_when_the_project_changes(project):
    project.write({"plugin-gen.toml": '[cli.wc]\ncommand = ["wc"]', "notes.txt": ""})
    if project.call("wc", "--help", code=None).returncode:
        pytest.skip("needs GNU wc")
    project.run("gen")
    assert "lines" in project.contract["cli"]["wc"]["commands"][0]["options"]
    assert "cached" in project.write({"notes.txt": "edited"}).run("check", "--timings").stderr


def test_a_verb_whose_help_crashes_is_an_error_and_not_a_removal(project, scripted):
    scripted({"--help": COBRA, "help exec": "Traceback (most recent call last):\n", "help list": page("list")})
    assert 'add "exec" to `exclude`' in project.run("gen", code=3).stderr


def test_output_that_is_no_help_is_an_error(project, scripted):
    scripted({})
    assert "printed no usage line, flags or verbs" in project.run("gen", code=3).stderr


def test_verbs_without_end_stop_at_the_limit(project):
    script = '#!/bin/sh\necho "Usage: acme <command> [--level$#]\n\nCommands:\n  deeper  More\n\n<command> -h"\n'
    project.write({"plugin-gen.toml": '[cli.acme]\ncommand = ["./acme"]', "acme": script})
    assert "lists more than the limit" in project.run("gen", code=3).stderr


def test_a_cobra_program_that_shows_no_positional_takes_any_or_those_that_the_config_names(project, scripted):
    pages = {"--help": COBRA, "help exec": page("exec"), "help list": page("list")}
    scripted(pages, '[cli.acme.verbs]\nexec = { positionals = ["<program>"] }')
    project.run("gen")
    assert [[one["name"] for one in verb["positionals"]] for verb in verbs(project).values()] == [["program"], ["args"]]
    scripted(pages | {"help exec": page("exec <program>")})
    project.run("gen")
    assert verbs(project)["list"]["positionals"] == []
    scripted(pages, '[cli.acme.verbs]\n"*" = { positionals = ["<a> <b>"] }')
    assert "positionals" in project.run("gen", code=2).stderr


@pytest.mark.parametrize(
    ("flag", "reads"), [("--stdin", True), ("--file path   - for standard input;", True), ("--no-stdin", None)]
)
def test_a_verb_reads_stdin_if_a_flag_or_its_help_says_so(project, scripted, flag, reads):
    scripted({"--help": COBRA, "help exec": page("exec"), "help list": page("list", flag)})
    project.run("gen")
    assert [verb.get("stdin") for verb in verbs(project).values()] == [None, reads]
