"""Builders and strategies for JSON Schemas."""

from hypothesis import strategies as st

STRING, NUMBER, NULL = {"type": "string"}, {"type": "number"}, {"type": "null"}


def record(required=(), **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


words = st.sampled_from(["a", "description", "title"])
data = st.sampled_from([0, 1, 1.0, True, None, "a", [1, 2], [2, 1], {"title": "a"}, {"title": "b"}])
keywords = {
    "description": words,
    "default": data,
    "minimum": data,
    "enum": st.lists(data, max_size=2),
    "required": st.lists(words, max_size=2),
    "type": st.sampled_from(["string", ["string"], ["string", "null"], "object"]),
    "$ref": st.sampled_from(["#", "#/$defs/a", "#/$defs/title", "#/anyOf/0", "#/nowhere", "other.json"]),
}


def some(options):
    pairs = st.one_of([st.tuples(st.just(key), value) for key, value in options.items()])
    return st.lists(pairs, max_size=3).map(dict)


def holding(inner):
    named = dict.fromkeys(["properties", "$defs"], st.dictionaries(words, inner, max_size=2))
    listed = dict.fromkeys(["anyOf", "oneOf", "allOf"], st.lists(inner, max_size=3))
    return some(keywords | named | listed | dict.fromkeys(["items", "additionalProperties", "not"], inner))


schemas = holding(holding(some(keywords) | st.booleans()))
