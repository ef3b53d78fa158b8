"""Loads how to start a harness and call its tools. spec/probe.schema.json describes every field.

It is kept apart from the target's definition, which it must be able to contradict.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from generator.core import schema
from generator.core.errors import InputError, shown
from generator.core.resources import SPEC
from generator.core.values import Json
from generator.system.files import read_toml


class Call(NamedTuple):
    tool: str
    input: Json | str
    kind: str = ""
    hooked: str = ""
    edits: str = ""
    suffix: str = ".txt"
    find: str = ""


class Driver(NamedTuple):
    run: Sequence[str]
    tools: Sequence[Call]
    subagent: Sequence[Call] = ()
    skill: Sequence[Call] = ()
    command: Sequence[Call] = ()
    command_prompt: Sequence[str] = ()
    agent: Sequence[Call] = ()
    models: Sequence[str] = ("scripted",)
    env: Mapping[str, str] = {}
    files: Mapping[str, str] = {}

    @property
    def shell(self) -> Call:
        """The schema asks for one."""
        return next(call for call in self.tools if call.kind == "shell")

    def first(self, kind: str) -> Call | None:
        return next((call for call in self.tools if call.kind == kind), None)


def load(name: str, targets_dir: Path | None = None) -> Driver:
    places = [folder / "probes" / f"{name}.toml" for folder in (targets_dir, SPEC) if folder]
    path = next((place for place in places if place.is_file()), None)
    if not path:
        example = shown(SPEC / "probes" / "codex.toml")
        raise InputError.at(places[0], f"no such file; say there how to start the harness, as {example} does")
    data = read_toml(path)
    schema.validate(data, "probe", path)
    for key in ("tools", "subagent", "skill", "command", "agent"):
        data[key] = [Call(**call) for call in data.get(key, ())]
    return Driver(**data)
