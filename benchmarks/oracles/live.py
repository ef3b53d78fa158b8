"""Run in a Python program's interpreter, prints each verb's flags and whether they take a value, from its parser."""

import argparse
import json
import optparse
import sys
from collections.abc import Iterator
from typing import Any

Verbs = Iterator[tuple[str, dict[str, bool]]]


def from_optparse(parser: Any) -> dict[str, bool]:
    options = [*parser.option_list, *(option for group in parser.option_groups for option in group.option_list)]
    return {o.get_opt_string(): o.takes_value() for o in options if o.help != optparse.SUPPRESS_HELP}


def from_argparse(parser: Any, verb: str = "") -> Verbs:
    actions = [action for action in parser._actions if action.help != argparse.SUPPRESS]
    children = [item for a in actions if isinstance(a, argparse._SubParsersAction) for item in a.choices.items()]
    for name, child in children:
        if child.prog.endswith(f" {name}"):
            yield from from_argparse(child, f"{verb} {name}".strip())
    if not children:
        yield verb, {max(a.option_strings, key=len): a.nargs != 0 for a in actions if a.option_strings}


def from_click(command: Any, verb: str = "") -> Verbs:
    for name, child in getattr(command, "commands", {}).items():
        yield from () if child.hidden else from_click(child, f"{verb} {name}".strip())
    if not hasattr(command, "commands"):
        options = [option for option in command.params if option.opts[0].startswith("-") and not option.hidden]
        yield verb, {max(option.opts, key=len): not (option.is_flag or option.count) for option in options}


def from_cyclopts(app: Any, verb: str = "") -> Verbs:
    children = [name for name in app if not name.startswith("-") and app[name].show]
    for name in children:
        yield from from_cyclopts(app[name], f"{verb} {name}".strip())
    if not children:
        arguments = [one for one in app.assemble_argument_collection() if one.show and one.name.startswith("--")]
        yield verb, {argument.name: argument.token_count()[0] > 0 for argument in arguments}


def verbs(program: str) -> Verbs:
    def load(module: str) -> Any:
        return __import__(module, fromlist=["_"])

    if program == "poetry":
        app = load("poetry.console.application").Application()
        for name, command in app.all().items():
            options = [*command.definition.options, *app.definition.options]
            yield from [] if command.hidden else [(name, {f"--{o.name}": not o.is_flag() for o in options})]
    elif program == "coverage":
        yield from ((name, from_optparse(parser)) for name, parser in load("coverage.cmdline").COMMANDS.items())
    elif program == "yt-dlp":
        yield "", from_optparse(load("yt_dlp.options").create_parser())
    elif program == "pip":
        commands = load("pip._internal.commands")
        yield from ((name, from_optparse(commands.create_command(name).parser)) for name in commands.commands_dict)
    elif program == "fastmcp":
        yield from from_cyclopts(load("fastmcp.cli.cli").app)
    elif program == "sqlite-utils":
        yield from from_click(load("sqlite_utils.cli").cli)
    elif program == "typer":
        yield from from_click(load("typer.main").get_command(load("typer.cli").app))
    elif program == "pipx":
        parser = load("pipx.main").get_command_parser()
        yield from from_argparse(parser[0] if isinstance(parser, tuple) else parser)


if __name__ == "__main__":
    print(json.dumps(dict(verbs(sys.argv[1]))))
