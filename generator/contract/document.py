"""Assembles contract.json, and the lists of symbols beside it."""

import json
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from generator.config import Config, Kind
from generator.contract import changes
from generator.contract.model import CONTRACT
from generator.core.errors import InputError
from generator.core.marks import mark
from generator.core.values import Json, json_text, sha256
from generator.runtime.tools import Derived, derive

_MAX_NAMED = 100


class OwnTools(NamedTuple):
    """The tools that are derived from the verbs, and the name of the server that offers them."""

    server: str
    derived: list[Derived]

    @property
    def variables(self) -> list[str]:
        """Returns the variables that `requires` asks about, which some harnesses pass to a server only by name."""
        wanted = {need for one in self.derived for need in one.command.requires if not need.startswith("bin:")}
        return sorted("TMUX" if need == "tmux" else need.removeprefix("env:") for need in wanted)


def own_tools(config: Config, name: str, read: Mapping[Kind, Json]) -> OwnTools:
    server = name
    while server in read["mcp"]:
        server += "-cli"
    try:
        return OwnTools(server, derive(name, read["cli"]))
    except ValueError as error:
        raise InputError.at(config.file, f"{error}") from None


def reference(plugin: str, name: str) -> str:
    return f"skills/{plugin}/references/{name}"


def files(
    name: str, read: Mapping[Kind, Json], tools: OwnTools, requirements: list[Json]
) -> tuple[dict[str, str], str]:
    """Returns the text of each of the contract's files by its path, and the hash of the contract's structure."""
    own = {tools.server: {"tools": [one.tool for one in tools.derived]}} if read["cli"] else {}
    scripts = {script: {"hash": sha256(result["help"].encode())} for script, result in read["scripts"].items()}
    api = {
        package: {
            "report": reference(name, f"{package}.api.md"),
            "hash": changes.signatures(report["symbols"]),
            "symbols": f"contract.d/{package}.api.json",
        }
        for package, report in read["api"].items()
    }
    contract = {
        "$comment": mark(CONTRACT),
        "contractVersion": 1,
        "plugin": name,
        "cli": read["cli"],
        "mcp": dict(sorted((read["mcp"] | own).items())),
        "api": api,
        **({"scripts": scripts} if scripts else {}),
        **({"requirements": requirements} if requirements else {}),
    }
    symbols = {at["symbols"]: _symbols(at["symbols"], read["api"][package]["symbols"]) for package, at in api.items()}
    return {CONTRACT: json_text(contract), **symbols}, changes.structure(contract)


def without_effect(programs: Json) -> Iterator[str]:
    for name, program in programs.items():
        verbs = [" ".join([name, *command["path"]]) for command in program["commands"] if "effect" not in command]
        if verbs:
            more = f" and {len(verbs) - _MAX_NAMED} more" if len(verbs) > _MAX_NAMED else ""
            yield (
                f"no effect is declared for {', '.join(verbs[:_MAX_NAMED])}{more}; harnesses assume the worst "
                f"until `effect` is set, in the spec or in the config's table cli.{name}.verbs"
            )


def _symbols(path: str, symbols: Json) -> str:
    """Returns the file with one symbol to a line, so that a diff of the file reads as the API's changes."""
    lines = json.dumps(symbols, ensure_ascii=False, separators=(",\n", ":")).replace('",\n"', '","')
    return f'{{"$comment":{json.dumps(mark(path), ensure_ascii=False)},"symbols":{{\n{lines[1:-1]}\n}}}}\n'
