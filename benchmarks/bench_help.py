"""Reading a program from its help, beside running the same helps in turn.

`python -m benchmarks.bench_help [PROGRAM…]` prints the reader's scores instead, against the oracles.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import BIN, Command, Row, Sample, compare
from benchmarks.oracles import asking
from generator.runtime.verbs import Program
from tests.support import programs, projects

ORACLES = {
    **dict.fromkeys(("gh", "rclone", "helm", "restic", "hugo", "yq"), asking.cobra),
    **dict.fromkeys(("uv", "ruff"), asking.fish("generate-shell-completion", "fish")),
    "just": asking.just,
    "pixi": asking.fish("completion", "--shell", "fish"),
    "fd": asking.fish("--gen-completions", "fish"),
    "typst": asking.fish("completions", "fish"),
    "rg": asking.fish("--generate", "complete-fish"),
    **dict.fromkeys(("rulesync", "svgo"), asking.commander),
    "sequelize-cli": asking.sequelize,
    **dict.fromkeys(("poetry", "fastmcp", "coverage", "yt-dlp", "pip", "pipx", "sqlite-utils", "typer"), asking.python),
}
LEFT_OUT = ("--help", "--version")


def adopt(work: Path, name: str) -> Program:
    """Generates a plugin for the program in `work`, and returns what its contract holds."""
    tree = {"plugin/plugin.json": projects.MANIFEST, "plugin/skills/acme/SKILL.md": projects.SKILL}
    project = projects.Project(work).write(tree | {"plugin-gen.toml": programs.config(name)})
    print(project.run("gen", env=programs.environment()).stderr, end="", file=sys.stderr)
    return Program.from_json(name, project.contract["cli"][name])


def truth_of(work: Path, name: str) -> asking.Truth:
    env = {**programs.environment(), "HOME": str(work), "COLUMNS": "200", "DO_NOT_TRACK": "1"}

    def run(*argv: str) -> str:
        done = subprocess.run(argv, cwd=work, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        return done.stdout + done.stderr

    return ORACLES[name](name, run)


def score(program: Program, truth: asking.Truth) -> str:
    """Returns a row of the table, and prints each miss. A flag is right if it is there, with the right arity."""
    commands = {" ".join([*c.path[:-1], *last]): c for c in program.commands for last in (c.path[-1:], *zip(c.aliases))}
    truth = {verb: flags for verb, flags in truth.items() if verb != "help"}
    misses = [f"no verb {verb}" for verb in truth if verb not in commands]
    verbs_right, right, total, with_arity, extra = len(truth) - len(misses), 0, 0, 0, 0
    for verb, flags in truth.items():
        options = commands[verb].options if verb in commands else []
        by_flag = {flag: option for option in options for flag in (*option.spellings, option.negation)}
        for flag, takes_value in flags.items():
            if flag not in LEFT_OUT:
                option = by_flag.get(flag)
                is_right = option and (takes_value in (None, option.takes_value) or option.nargs == "?")
                right, total, with_arity = right + bool(is_right), total + 1, with_arity + (takes_value is not None)
                misses += [] if is_right else [f"{'wrong arity' if option else 'no flag'} {verb} {flag}"]
        own = [o for o in options if o.depth is None and o.flag not in ("--", *LEFT_OUT)]
        unknown = [o.flag for o in own if flags.keys().isdisjoint(o.spellings)]
        extra += len(unknown)
        misses += (f"not in the oracle: {verb} {flag}" for flag in unknown)
    print(f"{program.name}: {json.dumps(misses[:12])}", file=sys.stderr)
    return f"| {program.name} | {verbs_right} of {len(truth)} | {right} of {total} | {with_arity} | {extra} |"


def rows(work: Path) -> Iterator[Row]:
    env = programs.environment()
    for name in ("gh", "poetry"):
        program = adopt(work / name, name)
        paths = {tuple(c.path[:n]) for c in program.commands for n in range(1, len(c.path) + 1)}
        # Poetry takes a verb's words as one argument, and its groups have no help.
        words = [[" ".join(c.path)] for c in program.commands] if name == "poetry" else [list(p) for p in paths]
        helps = [Command([name, "help", *verb], work, env) for verb in ([], *words)]

        def in_turn(helps: list[Command] = helps) -> Sample:
            return Sample(sum(one().seconds for one in helps))

        cold = Command([BIN / "plugin-gen", "check", "--no-cache"], work / name, env)
        yield compare(f"read {name} from its help, cold", cold, "its helps in turn", in_turn, 0.6, 2)


def main() -> None:
    print("| program | verbs | flags | with arity | not in the oracle |\n|---|--:|--:|--:|--:|")
    for name in sys.argv[1:] or ORACLES:
        with tempfile.TemporaryDirectory() as work, tempfile.TemporaryDirectory() as cache:
            os.environ["PLUGIN_GEN_CACHE_DIR"] = cache
            print(score(adopt(Path(work), name), truth_of(Path(work), name)), flush=True)


if __name__ == "__main__":
    main()
