"""Reads a program's verbs from its live parser, by running parser_reader in the project's interpreter."""

import difflib
import json
import os
import re
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from generator.config import Config, Source
from generator.core.errors import SourceError, last_lines, shown
from generator.core.values import Json
from generator.sources import environment, interpreter, running
from generator.sources.parser_reader.parts import MASK
from generator.system.cache import Trace

_READER = Path(__file__).parent.with_name("parser_reader")
_TEXT = ("summary", "description", "metavar")
_VALUES = ("default", "choices", "choicesAt", "minimum", "maximum")
_TOKEN = r"([\s()\[\]{},;\"'`]+|[.:](?=\s|$))"
_NO_DEFAULT = rf"(?i)\s*[(\[]default(?:s to| is|:|=)?\s*['\"`]?{MASK}['\"`]?\.?[)\]]"


def read(source: Source, config: Config, trace: Trace) -> Json:
    """Returns the program as a spec."""
    argv = ["python", str(_READER), str(source.parser)]
    if source.inputs is not None:
        running.watch(source, config, trace, argv)
    running.watch_installation(config, trace)
    with ThreadPoolExecutor() as pool:
        here, elsewhere = pool.map(lambda other: _ask(source, config, argv, other), (False, True))
    _declare(here["watched"], source, config, trace)
    program: Json = _common(here["program"], elsewhere["program"])
    return program


def _ask(source: Source, config: Config, argv: list[str], other: bool) -> Json:
    # In a file, since the program may print anything.
    with tempfile.TemporaryDirectory(prefix="plugin-gen-parser-") as folder:
        file = Path(folder, "answer.json")
        inherited = list(environment.inherited(source, config))
        request = json.dumps({"program": source.name, "other": other, "inherited": inherited, "answer": str(file)})
        ran = running.run(source._replace(env={**source.env, "PLUGIN_GEN_READER": request}), config, argv)
        answer: Json = json.loads(file.read_bytes()) if file.exists() else {}
    if "program" not in answer:
        exited = f"exited {ran.code} before it used a parser; point `parser` at the parser itself"
        cause = ran.stdout.rpartition("\n")[2] if answer else exited
        said = last_lines(ran.stderr, 10)
        raise SourceError(f'{shown(config.file)}: {source.label}.parser: "{source.parser}" {cause}{said}')
    return answer


def _declare(watched: Json, source: Source, config: Config, trace: Trace) -> None:
    if watched["outside"] and source.inputs is None:
        trace.unknown()
        return
    real = os.path.join(os.path.realpath(config.root), "")

    def relative(path: str) -> str:
        return os.path.join(path, "").removeprefix(real)

    packages = interpreter.site_packages(interpreter.find(config))
    # These decide the import path.
    for path in ("src", *(str(pointer) for folder in packages for pointer in folder.glob("*.pth"))):
        trace.file(path)
    for path in watched["files"]:
        if not real.startswith(os.path.join(path, "")):  # resolving a path tests each folder above the project
            trace.file(relative(path))
    for folder in watched["listed"]:
        trace.listing(relative(folder))
    for folder, names in watched["sought"].items():
        if Path(folder) not in packages:
            trace.listing(relative(folder), names)
    # All this is declared after the fact, and a deletion leaves no time stamp by which the cache could tell.
    if not all(map(os.path.exists, watched["present"])):
        trace.unknown()


def _common(here: Any, elsewhere: Any) -> Any:
    """Returns the structure as it is here, with only the values and words on which both machines agree."""
    if isinstance(here, list):
        others = {json.dumps(_identity(item)): item for item in elsewhere}
        return [_common(item, others.get(json.dumps(_identity(item)), item)) for item in here]
    common = {}
    for key, value in here.items():
        other = elsewhere.get(key)
        if key == "options":
            value = {name: _common(o, other.get(name, o)) for name, o in value.items()}
        elif key in ("commands", "positionals"):
            value = _common(value, other)
        elif key in _TEXT:
            value = re.sub(_NO_DEFAULT, "", _agreed(value, other or "")).strip()
        elif key in _VALUES and value != other:
            continue
        common[key] = value
    return common


def _identity(item: Json) -> object:
    return item.get("path", item.get("name"))


def _agreed(here: str, elsewhere: str) -> str:
    if here.split() == elsewhere.split():
        return here
    words, other_words = re.split(_TOKEN, here), re.split(_TOKEN, elsewhere)
    edits = difflib.SequenceMatcher(None, words, other_words).get_opcodes()
    text = "".join("".join(words[start:end]) if tag == "equal" else MASK for tag, start, end, _, _ in edits)
    return re.sub(rf"{MASK}(?:[ ,]*{MASK})+", MASK, text)
