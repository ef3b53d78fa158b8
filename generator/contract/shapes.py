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
# What these mean depends on the keywords beside them.
_CONTEXTUAL = frozenset(
    {"additionalProperties", "unevaluatedProperties", "additionalItems", "unevaluatedItems", "prefixItems"}
    | {"if", "then", "else"}
)


class Shape(NamedTuple):
    root: Any
    refs: Json
    """The target of each local `$ref` in use."""

    def resolve(self, schema: Any) -> Json:
        """Returns a schema's keywords, with those that it takes from a `$ref`."""
        keywords = _keywords(schema)
        followed = set()
        while isinstance(ref := keywords.get("$ref"), str) and ref in self.refs and ref not in followed:
            followed.add(ref)
            keywords = _keywords(self.refs[ref]) | {k: v for k, v in keywords.items() if k != "$ref"}
        return keywords

    def merged(self, schema: Any) -> Json | None:
        """Returns a schema's keywords with those of its `allOf`, or None if one set of keywords cannot say the same."""
        parts, pending, seen = [], [schema], set()
        while pending:
            if id(part := pending.pop()) not in seen:
                seen.add(id(part))
                keywords = dict(self.resolve(part))
                pending += keywords.pop("allOf", [])
                parts.append(keywords)
        rules = [part for part in parts if part.keys() - TEXT - {"default", "type", "required"}]
        if len(rules) > 1 and any(part.keys() & _CONTEXTUAL for part in rules):
            return None
        whole: Json = {}
        for key, value in (item for part in parts for item in part.items()):
            held = whole.setdefault(key, value)
            if held is value or key in TEXT:
                continue
            if key == "required":
                whole[key] = held + value
            elif key == "properties" and _agree(held, value):
                whole[key] = held | value
            elif spelling(held) != spelling(value):
                return None
        return whole


def _agree(one: Any, other: Any) -> bool:
    """Returns whether two objects give the same value for each key that both have."""
    are_objects = isinstance(one, dict) and isinstance(other, dict)
    return are_objects and all(spelling(one[key]) == spelling(other[key]) for key in one.keys() & other.keys())


def rewrite(schema: Any, edit: Callable[[Json], Json]) -> Any:
    """Returns a copy with `edit` applied to each schema, innermost first, but not to data that looks like one."""
    if isinstance(schema, list):
        return [rewrite(item, edit) for item in schema]
    if not isinstance(schema, dict):
        return schema
    keywords: Json = {}
    for key, value in schema.items():
        if key in NAMED and isinstance(value, dict):
            keywords[key] = {name: rewrite(child, edit) for name, child in value.items()}
        else:
            keywords[key] = rewrite(value, edit) if key in NESTED else value
    return edit(keywords)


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
    result = Shape(rewrite(schema, edit), {})
    while pending:
        if (ref := pending.pop()) not in result.refs and (pointed := _target(schema, ref)) is not None:
            result.refs[ref] = rewrite(pointed, edit)
    return result


def _target(schema: Any, ref: str) -> Any:
    """Returns what a `$ref` points at, or None when that is not in this schema."""
    start, *steps = unquote(ref).split("/")
    try:
        for step in steps:
            schema = schema[int(step) if isinstance(schema, list) else step.replace("~1", "/").replace("~0", "~")]
    except (LookupError, TypeError, ValueError):
        return None
    return schema if start == "#" else None


def each_scalar(value: Any, edit: Callable[[Any], Any]) -> Any:
    """Returns a copy of a JSON value with `edit` applied to everything but its objects and lists."""
    if isinstance(value, dict):
        return {key: each_scalar(item, edit) for key, item in value.items()}
    return [each_scalar(item, edit) for item in value] if isinstance(value, list) else edit(value)


def plain(value: Any) -> Any:
    """Returns the value with 1 in place of 1.0, since JSON does not tell them apart."""
    return each_scalar(value, lambda one: int(one) if isinstance(one, float) and one.is_integer() else one)


def spelling(value: Any) -> str:
    """Returns a text that is equal for equal JSON values. Python's own `==` takes true for 1."""
    return json.dumps(value, sort_keys=True, ensure_ascii=False)


def _keywords(schema: Any) -> Json:
    return schema if isinstance(schema, dict) else {"type": []} if schema is False else {}
