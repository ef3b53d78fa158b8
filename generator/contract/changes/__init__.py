"""What is structure in a contract, and how two contracts differ."""

import functools
import json
from collections.abc import Iterator
from typing import get_args

from generator.contract.changes import entries, servers, tools
from generator.contract.model import CONTRACT, Change, Files, Impact
from generator.core.values import Json, fingerprint, sha256

MALFORMED = (ValueError, LookupError, TypeError, AttributeError, RecursionError)
"""What reading a contract may raise after it was edited by hand."""


def structure(contract: Json) -> str:
    """Returns a hash that differs exactly when `between` finds a change that is not text. Manifests store it."""
    return fingerprint(
        {
            "entries": entries.structure(entries.entries(contract)),
            "tools": {name: tools.structure(tool) for name, tool in servers.tools_of(contract).items()},
            "api": {package: entry["hash"] for package, entry in contract["api"].items()},
        }
    )[7:23]


def signatures(symbols: Json) -> str:
    return sha256("\0".join([f"{name}\0{symbols[name][0]}" for name in sorted(symbols)]).encode())


@functools.lru_cache(4)
def symbols_in(data: bytes | None) -> Json:
    """Returns the symbols in a file of contract.d. It may be large, so all that ask share one copy."""
    symbols: Json = json.loads(data or b"")["symbols"]
    return symbols


def contract_in(files: Files) -> Json:
    data = files(CONTRACT)
    contract = {"cli": {}, "mcp": {}, "api": {}} if data is None else dict(json.loads(data))
    for entry in (entry for entry in contract["api"].values() if "hash" not in entry):  # as with `bump = "release"`
        entry["hash"] = signatures(symbols_in(files(entry["symbols"])))
    return contract


def between(old: Files, new: Files) -> list[Change]:
    """Returns the changes between two states of a plugin, the worst first."""
    return sorted(_between(old, new), key=lambda change: get_args(Impact).index(change.impact))


def _between(old: Files, new: Files) -> Iterator[Change]:
    was, now = contract_in(old), contract_in(new)
    captured = entries.captured_words(was, now)
    for change in entries.compare(entries.entries(was), entries.entries(now)):
        if change.kind == "verb" and change.name in captured and change.detail.startswith(("added", "aliases")):
            change = change._replace(impact="breaking", detail=f"{change.detail}, but {captured[change.name]}")
        yield change
    yield from servers.compare(was, now)
    for kind, before, after in (
        ("package", was["api"], now["api"]),
        ("script", was.get("scripts", {}), now.get("scripts", {})),
    ):
        for name in sorted({*before, *after}):
            if name not in after:
                yield Change("text" if kind == "script" else "breaking", kind, name, "removed")
            elif name not in before:
                yield Change("text" if kind == "script" else "additive", kind, name, "added")
            elif kind == "package":
                yield from _symbols(old(before[name]["symbols"]), new(after[name]["symbols"]), before[name]["hash"])
            elif before[name] != after[name]:
                yield Change("text", kind, name, "help changed")


def _symbols(old: bytes | None, new: bytes | None, old_hash: str) -> Iterator[Change]:
    from generator.contract.changes.api import compare

    was, now = symbols_in(old), symbols_in(new)
    if signatures(was) != old_hash:
        raise ValueError("the list of symbols is not the contract's")
    yield from compare(was, now)
