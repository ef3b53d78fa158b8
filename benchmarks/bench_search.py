"""find_verbs: how often it finds the right verb of seven real programs, and how long it takes among 5,000."""

import itertools
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import Row, Sample, compare
from generator.core.values import Json
from generator.runtime.catalogue import Catalogue
from generator.runtime.search import Index
from generator.runtime.tools import derive
from tests.support import corpus
from tests.support.projects import MANIFEST, Project

REQUIREMENTS = (
    *("pre-commit==4.7.0", "pipx==1.22.0", "sqlite-utils==4.4", "llm==0.36", "click==8.5.1"),
    *("pdm==2.29.4", "hatch==1.18.2", "mkdocs==1.6.1"),
)
PARSERS = {
    "sqlite-utils": "sqlite_utils.cli:cli",
    "pipx": "pipx.__main__:cli",
    "pre-commit": "pre_commit.main:main",
    "llm": "llm.cli:cli",
    "pdm": "pdm.core:main",
    "hatch": "hatch.cli:hatch",
    "mkdocs": "mkdocs.__main__:cli",
}


def _questions(file: str) -> list[list[str]]:
    lines = Path(__file__).with_name(file).read_text("utf-8").splitlines()
    return [line.split(" | ") for line in lines if not line.startswith("#")]


TUNING, HELD_OUT = _questions("questions.txt"), _questions("questions_held_out.txt")
QUESTIONS = TUNING + HELD_OUT


def rows(work: Path) -> Iterator[Row]:
    tables = "".join(f'[cli.{name}]\nparser = "{parser}"\n' for name, parser in PARSERS.items())
    config = f'python = "{corpus.venv(*REQUIREMENTS)}"\n{tables}'
    project = Project(work).write({"plugin-gen.toml": config, "plugin/plugin.json": MANIFEST})
    project.run("gen")
    programs = project.contract["cli"]

    real = itertools.cycle(command for program in programs.values() for command in program["commands"])
    commands = [command | {"path": [f"g{n}", *command["path"]]} for n, command in zip(range(5000), real, strict=False)]
    tools = {one.tool["name"]: one for one in derive("acme", {"acme": {"commands": commands}})}
    start = time.process_time()
    catalogue = Catalogue(tools)
    indexing = time.process_time() - start
    texts = [str(one.tool).lower() for one in tools.values()]
    ours, theirs = (itertools.cycle(question for _, question, _ in QUESTIONS) for _ in range(2))
    times = []

    def searched() -> Sample:
        start = time.process_time()
        catalogue.find({"query": next(ours)})
        times.append(time.process_time() - start)
        return Sample(times[-1])

    def scanned() -> Sample:
        start, words = time.process_time(), next(theirs).lower().split()
        max(texts, key=lambda text: sum(word in text for word in words))
        return Sample(time.process_time() - start)

    row = compare("find_verbs among 5,000", searched, "a scan for substrings", scanned, None, len(QUESTIONS))
    yield row._replace(
        note=f"slowest {max(times) * 1000:.0f} ms, after {indexing:.2f} s to index; in the first five: "
        f"{len(TUNING) - len(missed(programs, TUNING))} of {len(TUNING)} for tuning, "
        f"{len(HELD_OUT) - len(missed(programs, HELD_OUT))} of {len(HELD_OUT)} held out"
    )


def missed(programs: Json, questions: list[list[str]]) -> list[str]:
    """Returns the questions whose answer is not among the first five of its program's verbs."""
    indexes = {name: Index(derive("acme", {name: program})) for name, program in programs.items()}
    return [
        question
        for name, question, answers in questions
        if not any(" ".join(one.command.path) in answers.split(", ") for one in indexes[name].best(question, 5))
    ]
