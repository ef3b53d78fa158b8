"""Assembles contract.json from the sources' entries."""

import functools
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from generator import __version__
from generator.contract.model import CONTRACT
from generator.core.marks import GENERATOR_LINE, mark
from generator.core.resources import PACKAGE, SPEC, TEMPLATES
from generator.core.values import Json, sha256
from generator.runtime.tools import Derived, derive, variables

_ALWAYS_LISTED = ("cli", "mcp", "api")


def own_tools(name: str, entries: Mapping[str, Json], listing: str = "auto") -> tuple[str, list[Derived]]:
    """The name of the server whose tools follow the verbs, and those tools. Raises ValueError if two share a name."""
    server = name
    while server in entries["mcp"]:
        server += "-cli"
    return server, [] if listing == "none" else derive(name, entries["cli"])


def assembled(
    name: str, entries: Mapping[str, Json], server: str, tools: Sequence[Derived], requirements: list[Json]
) -> Json:
    """`entries` holds each source's entry by its kind and its name."""
    own = {server: {"tools": [one.tool for one in tools]}} if entries["cli"] else {}
    parts = {**entries, "mcp": dict(sorted((entries["mcp"] | own).items())), "requirements": requirements}
    head = {"$comment": mark(CONTRACT), "contractVersion": 1, "generator": this_generator(), "plugin": name}
    return head | {key: part for key, part in parts.items() if part or key in _ALWAYS_LISTED}


def variables_of(tools: Sequence[Derived]) -> list[str]:
    """Returns the environment variables that the verbs read. Some harnesses pass one on only if it is named."""
    return sorted({name for tool in tools for name in variables(tool.command)})


def without_effect(tools: Sequence[Derived]) -> Iterator[str]:
    """Yields one line for each program that has tools whose effect is not declared."""
    counts = Counter(tool.program.name for tool in tools if tool.command.effect is None)
    for name, count in sorted(counts.items()):
        verbs = "1 verb" if count == 1 else f"{count} verbs"
        yield f"no effect is declared for {verbs} of {name}, so harnesses assume the worst; see cli.{name}.verbs"


def without_sums(contract: Json) -> Json:
    """The contract without each package's hash, a line on which any two branches that change its API would conflict."""
    api = {name: {key: entry[key] for key in entry if key != "hash"} for name, entry in contract["api"].items()}
    return contract | {"api": api}


@functools.cache
def this_generator() -> str:
    """Our version, and a hash of the files that we copy or fill in: two installs from git may share a version."""
    files = [*PACKAGE.glob("runtime/*.py"), *TEMPLATES.glob("*.j2"), *SPEC.glob("targets/*.toml")]
    contents = (file.read_bytes().replace(b"\r\n", b"\n") for file in sorted(files, key=lambda file: file.name))
    return f"{__version__}+{sha256(b''.join(contents))[7:15]}"


def generator_of(contract: bytes | None) -> str:
    """The plugin-gen that wrote a contract. The first release did not say."""
    stated = re.search(GENERATOR_LINE.encode(), contract or b"")
    return stated[1].decode(errors="replace") if stated else "0.0.0"
