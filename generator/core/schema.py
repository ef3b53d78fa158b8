"""Checks a value against one of our JSON Schemas, and words the errors."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from generator.core.errors import InputError, Message, shortened, suggestion
from generator.core.resources import SPEC

if TYPE_CHECKING:
    from jsonschema import ValidationError

MAX_REPORTED = 50


def validate(value: object, name: str, file: Path | None, at: Iterable[str | int] = ()) -> None:
    """Raise every error at once. `at` is the key path of `value` in `file`."""
    if found := problems(value, name, file, at):
        raise InputError(*found)


def problems(value: Any, name: str, file: Path | None, at: Iterable[str | int] = ()) -> list[Message]:
    from jsonschema import Draft202012Validator

    prefix = list(at)
    found: dict[Message, None] = {}
    for error in Draft202012Validator(json.loads((SPEC / f"{name}.schema.json").read_bytes())).iter_errors(value):
        for path, cause in _explain(error):
            found[Message(file, ": ".join(filter(None, [key_path([*prefix, *path]), cause])))] = None
        if len(found) >= MAX_REPORTED:
            break
    return list(found)


def key_path(keys: Iterable[str | int]) -> str:
    return "".join(
        f"[{key}]" if isinstance(key, int) else "." + (key if re.fullmatch(r"[\w$-]+", key) else quoted(key))
        for key in keys
    ).removeprefix(".")


def quoted(value: object) -> str:
    return shortened(json.dumps(value, ensure_ascii=False, default=str))


def _explain(error: "ValidationError") -> Iterator[tuple[list[str | int], str]]:
    """A schema's own `errorMessage` says what was wanted where the keyword cannot."""
    path: list[str | int] = list(error.absolute_path)
    schema: Any = error.schema
    wanted: Any = error.validator_value
    value: Any = error.instance
    if error.validator == "additionalProperties":
        known = schema.get("properties", {})
        for key in value:
            if key not in known and not any(re.search(p, key) for p in schema.get("patternProperties", ())):
                yield [*path, key], f"unknown key; {suggestion(key, known)}"
    elif error.validator == "required":
        yield from ((path, f'"{key}" is missing; add it') for key in wanted if key not in value)
    elif error.validator == "enum":
        yield path, f"{quoted(value)} is not one of {', '.join(map(str, wanted))}"
    elif error.validator == "type":
        yield path, f"{quoted(value)} is not of type {wanted if isinstance(wanted, str) else ' or '.join(wanted)}"
    elif isinstance(schema, dict) and "errorMessage" in schema:
        yield path, ("" if isinstance(value, dict) else quoted(value) + " ") + schema["errorMessage"]
    else:
        yield path, error.message.replace(repr(value), quoted(value))
