"""Each function returns a program's verbs with their flags, and whether each takes a value, or None if unknown."""

import json
import re
import shlex
from collections.abc import Callable
from pathlib import Path

Truth = dict[str, dict[str, bool | None]]
Run = Callable[..., str]
"""Runs a command, and returns what it printed."""

HERE = Path(__file__).parent
_ARITY_SAMPLE = 80


def cobra(program: str, run: Run) -> Truth:
    """Arity costs a process for each flag, so it is asked for an evenly spaced sample of the distinct ones."""

    def completed(*words: str) -> dict[str, str]:
        lines = run(program, "__complete", *words).splitlines()
        return dict(line.split("\t", 1) for line in lines if "\t" in line)

    truth: Truth = {}
    uses: dict[tuple[str, str], list[str]] = {}
    # A verb's own completion may ask a server; that of `help` lists only verbs. rclone has no such `help`.
    prefix = [] if program == "rclone" else ["help"]
    pending: list[list[str]] = [[]]
    while pending:
        path = pending.pop()
        children = [word for word in completed(*prefix, *path, "") if word != "help" and word[0] != "-"]
        pending += ([*path, word] for word in children)
        if not children:
            flags = completed(*path, "--")
            if program == "rclone":  # its thousand global flags are in no verb's help
                flags = {flag: flags[flag] for flag in _printed(run(program, *path, "--help")) & flags.keys()}
            truth[" ".join(path)] = dict.fromkeys(flags)
            for use in flags.items():
                uses.setdefault(use, []).append(" ".join(path))
    for flag, text in sorted(uses)[:: len(uses) // _ARITY_SAMPLE + 1]:
        answer = run(program, "__complete", *uses[flag, text][0].split(), flag, "--")
        for verb in uses[flag, text]:
            truth[verb][flag] = "\t" not in answer  # a flag that lacks its value is an error, with no completions
    return truth


def fish(*arguments: str) -> Callable[[str, Run], Truth]:
    """Clap's script holds hidden verbs and flags too, so only those whose names the help prints count."""

    def ask(program: str, run: Run) -> Truth:
        truth: Truth = {}
        for line in re.findall(r"(?m)^complete -c \S+ (.*)", run(program, *arguments)):
            condition = "".join(re.findall(r'^-n "([^"]*)"', line))
            first = re.findall(r"using_subcommand (\S+?)(?:;|$)", condition)
            second = re.findall(r"; and __fish_seen_subcommand_from (\S+?)(?:;|$)", condition)
            bare = re.sub(r"""^-n "[^"]*"|-d '(?:\\.|[^'])*'?|-a ".*""", "", line)
            flags = truth.setdefault(" ".join(first + second), {})
            flags |= {f"--{name}": " -r" in bare for name in re.findall(r"-l (\S+)", bare)[:1]}
        helps = {verb: run(program, *shlex.split(verb), "--help") for verb in truth if "help" not in verb.split()}
        shown: Truth = {}
        for verb, text in helps.items():
            words = verb.split()
            is_listed = all(
                re.search(rf"(?m)^  {re.escape(words[n])}( |$)", helps.get(" ".join(words[:n]), ""))
                for n in range(len(words))
            )
            if is_listed and not re.search(r"(?m)^Commands:\n +\w", text):
                shown[verb] = {flag: truth[verb][flag] for flag in _printed(text) & truth[verb].keys()}
        return shown

    return ask


def just(program: str, run: Run) -> Truth:
    """It completes on demand, which does not tell arity."""
    lines = run("env", "JUST_COMPLETE=fish", program, "--", program, "--").splitlines()
    return {"": dict.fromkeys(line.split()[0] for line in lines if line.startswith("--"))}


def python(program: str, run: Run) -> Truth:
    truth: Truth = json.loads(run("python", HERE / "live.py", program).splitlines()[0])
    return truth


def commander(program: str, run: Run) -> Truth:
    truth: Truth = json.loads(run("env", f"NODE_OPTIONS=--require={HERE / 'commander.cjs'}", program, "--help"))
    return truth


def sequelize(program: str, run: Run) -> Truth:
    truth: Truth = json.loads(run("node", HERE / "sequelize.cjs").splitlines()[-1])
    return truth


def _printed(text: str) -> set[str]:
    return set(re.findall(r"(?m)^ {2,6}(?:-\w(?: \S+)?, )?(--[\w-]+)", text))
