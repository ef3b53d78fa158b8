"""Writes JSON without padding, and finds what readers mishandle in it: deep nesting and repeated keys."""

from __future__ import annotations

import json
from typing import Any

MAX_DEPTH = 64


def too_deep(value: object) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH):
        level = [
            child
            for parent in level
            if isinstance(parent, (dict, list))
            for child in (parent.values() if isinstance(parent, dict) else parent)
        ]
    return bool(level)


def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Return an object's members, as an `object_pairs_hook`. Raises ValueError for a repeated key."""
    members: dict[str, Any] = {}
    for key, value in pairs:
        if key in members:
            raise ValueError(f'the key "{key}" is repeated')
        members[key] = value
    return members


def compact(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
