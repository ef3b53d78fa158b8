"""The values that describe a contract and its changes."""

from collections.abc import Callable
from typing import Literal, NamedTuple

Files = Callable[[str], bytes | None]
"""One state of a plugin's folder."""
Impact = Literal["breaking", "additive", "text"]
CONTRACT = "contract.json"


class Change(NamedTuple):
    impact: Impact
    kind: str
    """What changed: verb, flag, exit code, tool, property, symbol, requirement, …"""
    name: str
    detail: str
