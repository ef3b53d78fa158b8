"""Computes what mcp.md.j2 lays out. A server's schemas may be malformed, so nothing here trusts their shape."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from generator.core.values import Json, table_at
from generator.render.templates import code, line, quoted

_UNIONS = ("anyOf", "oneOf", "allOf")
_DEFINITIONS = ("$defs", "definitions")
# These keywords have a wording of their own, or tell a caller nothing. Any other is printed as it is.
_WORDED = {*_UNIONS, *_DEFINITIONS, "type", "enum", "const", "$ref", "items", "prefixItems", "properties", "required"}
_WORDED |= {"description", "title", "$schema", "$id", "$comment", "discriminator"}


class Tool(NamedTuple):
    name: str
    block: str
    """The description, when it has a list or an example that needs its lines."""
    prose: str
    arguments: list[str]
    """The lines of a Markdown list, as are `returns` and `types`."""
    returns: list[str]
    types: list[str]


def page_values(servers: Mapping[str, Json]) -> Json:
    """Returns the template's variables. `servers` is also promised to users' own templates."""
    return {
        "servers": servers,
        "sections": {name: list(map(_tool, entry["tools"])) for name, entry in servers.items()},
        "offerings": {name: _offerings(entry) for name, entry in servers.items()},
    }


def _offerings(server: Json) -> dict[str, list[str]]:
    """Returns the lines of a Markdown list for each other kind of thing that a server has, under its title."""
    lists = {
        "prompts": [row for prompt in server.get("prompts", ()) for row in _prompt(prompt)],
        "resources": [_offering(one["uri"], one) for one in server.get("resources", ())],
        "templates": [_offering(one["uriTemplate"], one) for one in server.get("resourceTemplates", ())],
    }
    return {title: rows for title, rows in lists.items() if rows}


def _prompt(prompt: Json) -> Iterator[str]:
    yield _offering(prompt["name"], prompt)
    for argument in prompt.get("arguments", ()):
        yield "  " + _offering(argument["name"] + ("" if argument.get("required") else "?"), argument)


def _offering(label: str, item: Json) -> str:
    name = item.get("name", "")
    text = item.get("description") or item.get("title") or ("" if name in label else name)
    media = f"({line(item['mimeType'])})" if "mimeType" in item else ""
    return " ".join(filter(None, ["-", code(label), media, line(text)]))


def _tool(tool: Json) -> Tool:
    hints = tool.get("annotations", {})
    writes = not hints.get("readOnlyHint")
    effects = {
        "Read-only.": not writes,
        "Destructive.": writes and hints.get("destructiveHint"),
        "Safe to repeat.": writes and hints.get("idempotentHint"),
        "Reaches outside systems.": hints.get("openWorldHint"),
    }
    text = tool.get("description") or tool.get("title") or hints.get("title") or ""
    block = text if re.search(r"\n[-*1|#`> ]", text) else ""
    # The description comes first, because the index shows the first sentence.
    sentences = [text.strip()] if text.strip() and not block else []
    if notes := [sentence for sentence, applies in effects.items() if applies]:
        sentences = [*(one if one[-1] in ".!?" else f"{one}." for one in sentences), *notes]
    prose = " ".join(sentences)
    given, returned = (tool.get(key, {"type": "object"}) for key in ("inputSchema", "outputSchema"))
    defined = [item for schema in (given, returned) for key in _DEFINITIONS for item in table_at(schema, key).items()]
    types = dict.fromkeys("\n".join(_entry(f"{name} = ", schema)) for name, schema in defined)
    return Tool(tool["name"], block, prose, _whole(given), _whole(returned), list(types))


def _whole(schema: Json) -> list[str]:
    """Returns the list for a tool's input or output. A plain object needs no entry above its fields."""
    schema = schema | {"description": ""}
    is_plain = schema.get("type") == "object" and not isinstance(schema.get("additionalProperties"), dict)
    return list(_fields(schema)) if is_plain and "$ref" not in schema and not _notes(schema) else _entry("", schema)


def _entry(label: str, schema: Any) -> list[str]:
    return _item(code(label + _type(schema)), schema)


def _item(head: str, schema: Any) -> list[str]:
    return [" ".join(["-", head, *_notes(schema)]), *(f"  {row}" for row in _fields(schema))]


def _fields(schema: Any) -> Iterator[str]:
    """Yields the lines for the properties of a schema and of its parts, the required ones first."""
    if not isinstance(schema, dict):
        return
    required, properties = _list_at(schema, "required"), table_at(schema, "properties")
    for name in sorted(properties, key=lambda name: name not in required):
        yield from _entry(f"{name}: " if name in required else f"{name}?: ", properties[name])
    for key in _UNIONS if "properties" not in schema else ():
        objects = [branch for branch in _list_at(schema, key) if isinstance(branch, dict) and "properties" in branch]
        for branch in _list_at(schema, key):
            if branch in objects and len(objects) > 1:
                yield from _item("and" if key == "allOf" else "either" if branch is objects[0] else "or", branch)
            else:
                yield from _fields(branch)
    for key in ("items", "prefixItems", "additionalProperties"):
        for part in _list_at(schema, key) or [schema.get(key)]:
            yield from _fields(part)


def _type(schema: Any, bracketed: bool = False) -> str:
    """Returns the type, written much as TypeScript would."""
    if not isinstance(schema, dict):
        return "never" if schema is False else "any"
    union = next((key for key in _UNIONS if key in schema), "")
    if "$ref" in schema:
        parts = [_referred(str(schema["$ref"]))]
    elif "const" in schema or isinstance(schema.get("enum"), list):
        parts = [quoted(value) for value in ([schema["const"]] if "const" in schema else schema["enum"])]
    elif "properties" not in schema and isinstance(schema.get(union), list):
        parts = [_type(branch) for branch in schema[union]]
    else:
        implied = "object" if "properties" in schema else "array" if "items" in schema else "any"
        parts = [_kind(kind, schema) for kind in _list_at(schema, "type") or [schema.get("type") or implied]]
    text = (" & " if union == "allOf" else " | ").join(dict.fromkeys(parts))
    return f"({text})" if bracketed and len(set(parts)) > 1 else text


def _kind(kind: object, schema: Json) -> str:
    places, values = schema.get("prefixItems", schema.get("items")), schema.get("additionalProperties")
    if kind == "array" and isinstance(places, list):
        return f"[{', '.join(map(_type, places))}]"
    if kind == "array":
        return _type(schema.get("items"), bracketed=True) + "[]"
    is_mapping = kind == "object" and isinstance(values, dict) and not schema.get("properties")
    return f"{{ [key]: {_type(values)} }}" if is_mapping else str(kind)


def _referred(ref: str) -> str:
    start, *steps = ref.split("/")
    if start != "#" or not steps:
        return "the whole object" if ref == "#" else ref
    if len(steps) == 2 and steps[0] in _DEFINITIONS:
        return steps[1]
    return "same as " + ".".join(step for step in steps if step != "properties")


def _notes(schema: Any, prefix: str = "") -> list[str]:
    """Returns a sentence for each thing that the type leaves out, about a schema and about its parts."""
    if not isinstance(schema, dict):
        return []
    has_fields, values = schema.get("properties"), schema.get("additionalProperties")
    other = {key: value for key, value in schema.items() if key not in _WORDED and (key, value) != ("default", None)}
    if not (has_fields and values and isinstance(values, dict)):
        other.pop("additionalProperties", None)
    notes = [f"{prefix}{line(key)} {code(quoted(value))}." for key, value in other.items()]
    if isinstance(text := schema.get("description"), str) and text:
        notes.append(prefix + line(text) + ("" if text[-1] in ".!?:" else "."))
    for key in (key for key in _UNIONS if isinstance(schema.get(key), list)):
        if "properties" in schema:
            notes.append(f"{key} {code(quoted(schema[key]))}.")
        else:
            notes += (note for b in schema[key] if not table_at(b, "properties") for note in _notes(b, prefix))
    return notes + _notes(schema.get("items"), "Each: ") + _notes(None if has_fields else values, "Each: ")


def _list_at(schema: Json, key: str) -> list[Any]:
    return value if isinstance(value := schema.get(key), list) else []
