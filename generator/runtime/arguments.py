"""Checks a tool call's arguments against the schema that tools.py made."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from .verbs import Json, Option

_TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "boolean": (bool,),
    "array": (list,),
    "object": (dict,),
    "integer": (int,),
    "number": (int, float),
}


def check(schema: Json, arguments: object) -> Json:
    """Returns the arguments that were given; null counts as left out. Raises ValueError with every fault."""
    if not isinstance(arguments, dict):
        raise ValueError("the arguments must be an object")
    known = schema["properties"]
    # Gemini adds wait_for_previous to every call.
    given = {k: v for k, v in arguments.items() if v is not None and (k in known or k != "wait_for_previous")}
    faults = [f'"{key}" is required' for key in schema.get("required", ()) if key not in given]
    for key, value in given.items():
        if key in known:
            faults += _faults(f'"{key}"', known[key], value)
        else:
            faults.append(f"{_shown(key)} is not an argument; the tool takes {', '.join(known) or 'none'}")
    if faults:
        raise ValueError("\n".join(faults[:20]))
    return given


def as_declared(option: Option, value: Any, choices: Sequence[object]) -> Any:
    """Returns the value with each word spelt as its choice is, for an option that takes its choices in any case."""
    if isinstance(value, list):
        is_one_use = option.choices_at and len(value) == len(option.choices_at) and not isinstance(value[0], list)
        at_each_place = option.choices_at if is_one_use else [choices] * len(value)
        return [as_declared(option, item, at_each_place[place]) for place, item in enumerate(value)]
    if not isinstance(value, str) or value in choices:
        return value
    return next((choice for choice in choices if str(choice).casefold() == value.casefold()), value)


def _faults(where: str, schema: Json, value: Any) -> Iterator[str]:
    kinds = [schema["type"]] if isinstance(schema["type"], str) else schema["type"]
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if not any(type(value) in _TYPES[kind] for kind in kinds) or (isinstance(value, float) and value - value != 0):
        yield f"{where} must be of type {' or '.join(kinds)}, not {_shown(value)}"
    elif isinstance(value, list):
        if not schema.get("minItems", 0) <= len(value) <= schema.get("maxItems", len(value)):
            how = "exactly" if "maxItems" in schema else "at least"
            yield f"{where} has {len(value)} values; give {how} {schema['minItems']}"
            return
        for index, item in enumerate(value):
            yield from _faults(
                f"{where}[{index}]", schema["prefixItems"][index] if "prefixItems" in schema else schema["items"], item
            )
    elif isinstance(value, (bool, dict)):
        return
    elif value not in schema.get("enum", [value]):
        yield f"{where} must be one of {', '.join(map(_shown, schema['enum']))}, not {_shown(value)}"
    elif isinstance(value, str):
        if re.search("[\0\ud800-\udfff]", value):
            yield f"{where} holds a character that a command line cannot carry"
    elif value < schema.get("minimum", value):
        yield f"{where} must be at least {schema['minimum']}"
    elif value > schema.get("maximum", value):
        yield f"{where} must be at most {schema['maximum']}"


def _shown(value: object) -> str:
    text = json.dumps(value)
    return text if len(text) <= 80 else text[:79] + "…"
