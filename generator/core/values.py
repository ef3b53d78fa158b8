"""Helpers for JSON values and their hashes."""

import hashlib
import json
from typing import Any

Json = dict[str, Any]


def table_at(value: Any, *keys: str) -> Json:
    """The object under these keys; an empty one where there is none, or something else."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def sha256(data: bytes) -> str:
    return "sha256:" + hashlib.sha256(data).hexdigest()


def fingerprint(value: object) -> str:
    """The hash of a JSON value, whatever the order of its keys."""
    return sha256(json.dumps(value, sort_keys=True, separators=(",", ":")).encode())


def json_text(value: object) -> str:
    """The layout of every JSON file that we write."""
    return json.dumps(value, indent=2, ensure_ascii=False) + "\n"
