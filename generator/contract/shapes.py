"""Puts a JSON Schema in a form where only what a caller can observe is left."""

import json
from collections.abc import Callable
from typing import Any, NamedTuple
from urllib.parse import unquote

from generator.core.values import Json

TEXT = frozenset({"description", "title", "examples", "example", "$comment", "markdownDescription", "enumDescriptions"})
# The keywords whose value is a schema, a list of schemas, or schemas by name. Any other value is data.
NESTED = frozenset(
    {"items", "prefixItems", "additionalItems", "unevaluatedItems", "contains", "contentSchema"}
    | {"additionalProperties", "unevaluatedProperties", "propertyNames"}
    | {"anyOf", "oneOf", "allOf", "not", "if", "then", "else"}
)
NAMED = frozenset({"properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions"})
SETS = frozenset({"required", "enum", "type", "anyOf", "oneOf", "allOf"})


class Shape(NamedTuple):
    root: Any
    refs: Json
    """The target of each local `$ref` in use."""

    def resolve(self, schema: Any) -> Json:
        """A schema's keywords, with those that it takes from a `$ref`."""
        keywords = _keywords(schema)
        followed = set()
        while isinstance(ref := keywords.get("$ref"), str) and ref in self.refs and ref not in followed:
            followed.add(ref)
            keywords = _keywords(self.refs[ref]) | {k: v for k, v in keywords.items() if k != "$ref"}
        return keywords


def rewrite(schema: Any, edit: Callable[[Json], Json]) -> Any:
    """A copy in which `edit` has had each schema, innermost first. Data that only looks like a schema is left alone."""
    if isinstance(schema, list):
        return [rewrite(item, edit) for item in schema]
    if not isinstance(schema, dict):
        return schema
    found: Json = {}
    for key, value in schema.items():
        if key in NAMED and isinstance(value, dict):
            found[key] = {name: rewrite(child, edit) for name, child in value.items()}
        else:
            found[key] = rewrite(value, edit) if key in NESTED else value
    return edit(found)


def shape(schema: Any, text: bool) -> Shape:
    pending: list[str] = []
    dropped = {"$defs", "definitions", *(() if text else TEXT)}

    def edit(keywords: Json) -> Json:
        if isinstance(ref := keywords.get("$ref"), str):
            pending.append(ref)
        return {
            key: sorted(value if isinstance(value, list) else [value], key=spelling) if key in SETS else value
            for key, value in keywords.items()
            if key not in dropped and (key, value) not in (("required", []), ("properties", {}))
        }

    schema = plain(schema)
    found = Shape(rewrite(schema, edit), {})
    while pending:
        if (ref := pending.pop()) not in found.refs and (pointed := _target(schema, ref)) is not None:
            found.refs[ref] = rewrite(pointed, edit)
    return found


def _target(schema: Any, ref: str) -> Any:
    """What a `$ref` points at, or None when that is not in this schema."""
    start, *steps = unquote(ref).split("/")
    try:
        for step in steps:
            schema = schema[int(step) if isinstance(schema, list) else step.replace("~1", "/").replace("~0", "~")]
    except (LookupError, TypeError, ValueError):
        return None
    return schema if start == "#" else None


def each_scalar(value: Any, edit: Callable[[Any], Any]) -> Any:
    """A copy of a JSON value in which `edit` has had all that is not an object or a list."""
    if isinstance(value, dict):
        return {key: each_scalar(item, edit) for key, item in value.items()}
    return [each_scalar(item, edit) for item in value] if isinstance(value, list) else edit(value)


def plain(value: Any) -> Any:
    """JSON does not tell 1.0 from 1."""
    return each_scalar(value, lambda one: int(one) if isinstance(one, float) and one.is_integer() else one)


def spelling(value: Any) -> str:
    """Equal for equal values. Python's own `==` takes true for 1."""
    return json.dumps(value, sort_keys=True, ensure_ascii=False)


def _keywords(schema: Any) -> Json:
    return schema if isinstance(schema, dict) else {"type": []} if schema is False else {}
