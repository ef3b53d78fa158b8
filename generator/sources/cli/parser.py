"""Reads a program's verbs from its live parser, by running parser_reader in the project's interpreter."""

import difflib
import json
import re
import tempfile
from pathlib import Path
from typing import Any

from generator.config import CliSource
from generator.core.errors import SourceError, last_lines
from generator.core.values import Json, fingerprint
from generator.sources import environment, running
from generator.sources.dependencies import Dependency
from generator.sources.parser_reader.parts import MASK, USE_COMMAND
from generator.sources.workspace import Workspace

_READER = Path(__file__).parent.with_name("parser_reader")
_TEXT = ("summary", "description", "metavar")
_VALUES = ("default", "choices", "choicesAt", "minimum", "maximum")
_TOKEN = r"([\s()\[\]{},;\"'`]+|[.:](?=\s|$))"
_VERBS_HEADING = r"(?im)^\W*(\w+ )?(sub)?commands\W*$"
_LISTED_FLAG = r"(?m)^[^\w\n-]*(?:-\w,? +)?(--\w[\w-]*)"
_NO_DEFAULT = rf"(?i)\s*[(\[]default(?:s to| is|:|=)?\s*['\"`]?{MASK}['\"`]?\.?[)\]]"


def read(source: CliSource, workspace: Workspace) -> Json:
    """Returns the program as a spec."""
    argv = ["python", str(_READER), str(source.parser)]
    if source.execution.inputs is not None:
        running.watch(workspace, argv)
    running.watch_installation(workspace)
    workspace.depend(Dependency("project"))
    here, elsewhere = running.side_by_side(lambda other: _ask(source, workspace, argv, other), (False, True))
    # What another program or a server told the parser is unknown, unless `inputs` declares it.
    for watched in (here["watched"], elsewhere["watched"]):
        workspace.cacheable &= not watched["outside"] or source.execution.inputs is not None
        for path, called in watched["paths"].items():
            workspace.cacheable &= not Path(path).is_relative_to(workspace.top() / ".git")
            if Path(path) != workspace.root():  # every import lists it, and "project" covers its names
                workspace.depend_on_file(workspace.real(path), called)
    for package, verbs in sorted(here["leftOut"].items()):
        text = f"the installed package {package} adds verbs that are left out: {', '.join(verbs)}"
        workspace.notices.append(workspace.message(text))
    program: Json = _common(here["program"], elsewhere["program"])
    return program


def _ask(source: CliSource, workspace: Workspace, argv: list[str], other: bool) -> Json:
    # The answer goes in a file, since the program may print anything.
    with tempfile.TemporaryDirectory(prefix="plugin-gen-parser-") as folder:
        file = Path(folder, "answer.json")
        request = {"program": source.name, "other": other, "inherited": [*environment.inherited(workspace)]}
        bytecode = workspace.base() / f"bytecode-{fingerprint([source.parser, other])[7:23]}"
        request["bytecode"] = [str(bytecode), workspace.cache.installation]
        ran = running.run(workspace, argv, {"PLUGIN_GEN_READER": json.dumps(request | {"answer": str(file)})})
        try:
            answer: Json = json.loads(file.read_bytes()) if file.exists() else {}
        except ValueError:
            cause = f"could not be read, because its answer was cut off; make room{last_lines(ran.stderr, 1)}"
            raise SourceError(workspace.message(f'"{source.parser}" {cause}', "parser")) from None
    if "program" not in answer:
        exited = f"exited {ran.code} before it used a parser; point `parser` at the parser itself, or {USE_COMMAND}"
        cause = ran.stdout.rpartition("\n")[2] if answer else exited
        raise SourceError(workspace.message(f'"{source.parser}" {cause}{last_lines(ran.stderr, 10)}', "parser"))
    if cause := _mismatch(answer["program"], ran.stdout):
        raise SourceError(workspace.message(f'"{source.parser}" {cause}; {USE_COMMAND}', "parser"))
    return answer


def _mismatch(program: Json, printed: str) -> str:
    """Returns why the parser cannot be the program's real one, or "".

    The reader stops a parser before it prints its help. So any help that was printed came from other code, and
    the parser may be only a helper of that code.
    """
    commands = program["commands"]
    if not commands:
        return "has no verbs of its own"
    if any(command["path"] or command["positionals"] for command in commands):
        return ""
    options = commands[0]["options"].values()
    known = {"--help", *(flag for o in options for flag in (o["flag"], o.get("negation"), *o["aliases"]))}
    listed = set(re.findall(_LISTED_FLAG, printed))
    if re.search(_VERBS_HEADING, printed) or len(listed - known) > len(listed & known):
        return "uses argparse only as a helper: its help lists verbs or flags that this parser lacks"
    return ""


def _common(here: Any, elsewhere: Any) -> Any:
    """Returns the structure as it is here, with only the values and words on which both machines agree."""
    if isinstance(here, list):
        others = {json.dumps(_identity(item)): item for item in elsewhere}
        return [_common(item, others.get(json.dumps(_identity(item)), item)) for item in here]
    common = {}
    for key, value in here.items():
        other = elsewhere.get(key)
        if key in ("options", "groups"):
            value = {name: _common(o, other.get(name, o)) for name, o in value.items()}
        elif key in ("commands", "positionals"):
            value = _common(value, other)
        elif key in _TEXT:
            value = re.sub(_NO_DEFAULT, "", _agreed(value, other or "")).rstrip()
            value = value if "\n" in value else value.lstrip()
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
