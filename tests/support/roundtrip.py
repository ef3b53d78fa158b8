"""Draws tool calls from schemas, and checks that a program's real parser reads each back as it was meant.

Run as a script, in the program's interpreter, it is the parser's half.
"""

import argparse
import json
import os
import subprocess
import sys
import types
from pathlib import Path

AWKWARD = [
    "x",
    "two words",
    "-x",
    "--help",
    "--",
    "-",
    "",
    "=a",
    "a=b",
    "@file",
    "false",
    "é✓",
    "$(x); '\"",
    "-1",
    "+x",
]


def draw(schema, rng):
    kinds = schema["type"]
    kind = rng.choice(kinds) if isinstance(kinds, list) else kinds
    if "enum" in schema:
        return rng.choice(schema["enum"])
    if kind == "object":
        share = min(0.5, 4 / (len(schema["properties"]) or 1))
        names = [name for name in schema["properties"] if name in schema.get("required", ()) or rng.random() < share]
        return {name: draw(schema["properties"][name], rng) for name in names}
    if kind == "array":
        count = rng.randint(schema.get("minItems", 0), schema.get("maxItems", 3))
        return [draw(item, rng) for item in schema.get("prefixItems", [schema["items"]] * count)]
    if kind == "boolean":
        return rng.random() < 0.5
    if kind == "string":
        return rng.choice(AWKWARD) if rng.random() < 0.3 else f"v{rng.randrange(100)}"
    number = rng.randint(-2, 4) + (0.5 if kind == "number" else 0)
    return max(min(number, schema.get("maximum", 4)), schema.get("minimum", -2))


def meant(derived, arguments):
    """Each flag with the words of each use, and each positional's words. Written from the schema's point of view."""
    flags, positionals = {}, []
    for parameter in derived.command.parameters:
        if (value := arguments.get(parameter.key)) is None:
            continue
        flag = parameter.flag
        if not flag:
            positionals += [[parameter.name, flat(value)]] if flat(value) else []
            continue
        if parameter.type == "count":
            uses = [[]] * value
        elif value is False and parameter.negation:
            flag, uses = parameter.negation, [[]]
        else:
            uses = [flat(one) for one in (value if parameter.multiple else [value]) if one is not False]
        if uses:
            flags[f"{derived.command.depth_of(parameter)} {flag}"] = uses
    return {"path": derived.command.path, "flags": flags, "positionals": positionals}


def flat(value):
    if isinstance(value, (list, tuple)):
        return [word for item in value for word in flat(item)]
    return [] if value is True else [str(value)]


def check(python, target, name, entry, cwd, calls):
    """Returns how many calls were read back, and the reasons for which the others were refused."""
    import random

    from generator.runtime import argv, tools

    rng = random.Random(0)
    built, refused = [], []
    for derived in tools.derive("acme", {name: entry}):
        before = len(built)
        for _ in range(calls):
            arguments = draw(derived.tool["inputSchema"], rng)
            try:
                built.append((argv.build(derived, arguments), meant(derived, arguments)))
            except ValueError as error:
                refused.append(str(error))
        assert len(built) > before, f"no call of {derived.tool['name']} was accepted"
    done = subprocess.run(
        [python, "-B", __file__, target, name],
        input=json.dumps([words for words, _ in built]),
        cwd=cwd,
        env={"PATH": os.environ["PATH"], "HOME": os.environ["HOME"], "PYTHONPATH": str(cwd), "PYTHONUTF8": "1"},
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stderr
    for (words, expected), read in zip(built, json.loads(done.stdout.splitlines()[-1]), strict=True):
        # An alias is the same flag.
        read["flags"] = {
            next((key for key in keys.split("|") if key in expected["flags"]), keys): uses
            for keys, uses in read.get("flags", {}).items()
        }
        assert read == expected, f"{words} was read as {read}, not {expected}"
    return len(built), refused


def read_argparse(root, words):
    """Actions record their words in place of acting on them."""
    seen = {"path": [], "flags": {}, "positionals": []}

    def get_values(parser, action, strings):
        action.type, choices, action.choices = None, action.choices, None
        values = real(parser, action, strings)
        action.choices = choices
        if isinstance(action, argparse._SubParsersAction):
            seen["path"].append(values[0])
            return values
        given = flat(values) if [word for word in strings if word != "--"] else []
        if action.option_strings:
            # A boolean's two spellings share an action, so look at which was typed.
            typed = [flag for flag in action.option_strings if flag in words and action.nargs == 0]
            keys = "|".join(f"{len(seen['path'])} {flag}" for flag in typed or action.option_strings)
            seen["flags"].setdefault(keys, []).append(given)
        elif given:
            seen["positionals"].append([action.dest.rpartition(":")[2], given])
        return argparse.SUPPRESS

    real, argparse.ArgumentParser._get_values = argparse.ArgumentParser._get_values, get_values
    try:
        _, seen["extra"] = argparse.ArgumentParser.parse_known_args(root, words, argparse.Namespace())
    finally:
        argparse.ArgumentParser._get_values = real
    return {key: value for key, value in seen.items() if key != "extra" or value}


def read_click(command, words):
    """The option parser's own results, before any type or callback sees them."""
    seen = {"path": [], "flags": {}, "positionals": []}
    context = None
    while True:
        context = command.context_class(command, parent=context, **command.context_settings)
        values, words, order = command.make_parser(context).parse_args(list(words))
        for param in dict.fromkeys(order):
            value = values.get(param.name)
            if param.param_type_name == "argument":
                if isinstance(value, (str, tuple)) and value != ():
                    seen["positionals"].append([param.name, flat(value)])
                continue
            flags = param.secondary_opts if param.secondary_opts and value is False else param.opts
            if param.count or param.is_flag:
                uses = [[]] * order.count(param)
            else:
                uses = [flat(v) if isinstance(v, (str, tuple)) else [] for v in (value if param.multiple else [value])]
            seen["flags"]["|".join(f"{len(seen['path'])} {flag}" for flag in flags)] = uses
        if not words:
            return seen
        if not hasattr(command, "list_commands"):
            return {**seen, "positionals": [*seen["positionals"], ["args", words]]}
        seen["path"].append(words[0])
        with context.scope():
            command, words = command.get_command(context, words[0]), words[1:]


def main():
    package = sys.modules["reader"] = types.ModuleType("reader")
    package.__path__ = [str(Path(__file__).parents[2] / "generator/sources/parser_reader")]
    del sys.path[0]
    from reader.bytecode import Bytecode
    from reader.capture import capture
    from reader.imports import Imports
    from reader.watch import Watch

    def attempt(parser, words):
        try:
            return (read_argparse if isinstance(parser, argparse.ArgumentParser) else read_click)(parser, words)
        except BaseException as error:
            return {"error": repr(error)}

    def found(parser, _):
        print("\n" + json.dumps([attempt(parser, words) for words in calls]), file=sys.__stdout__, flush=True)
        os._exit(0)

    calls = json.load(sys.stdin)
    capture(sys.argv[1], sys.argv[2], Imports(Watch(os.getcwd()), Bytecode(os.devnull, ""), False), found, sys.exit)


if __name__ == "__main__":
    main()
