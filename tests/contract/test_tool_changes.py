import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from generator.contract.changes.tools import compare, structure
from generator.core.values import fingerprint
from tests.support.schemas import NULL, NUMBER, STRING, data, record, schemas, some, words


def changes(old, new, key="inputSchema"):
    return [(change.impact, change.name) for change in compare("t", {key: old}, {key: new})]


@pytest.mark.parametrize(
    ("old", "new", "as_input", "as_output"),
    [
        (record(), record(a=STRING), "additive", "additive"),
        (record(), record(["a"], a=STRING), "breaking", "additive"),
        (record(a=STRING), record(), "breaking", "breaking"),
        (record(a=STRING), record(["a"], a=STRING), "breaking", "additive"),
        (record(["a"], a=STRING), record(a=STRING), "additive", "breaking"),
        (record(a=STRING), record(a=NUMBER), "breaking", "breaking"),
        (record(a={"type": "integer"}), record(a=NUMBER), "additive", "breaking"),
        (record(a={"enum": [1]}), record(a={"enum": [2, 1]}), "additive", "breaking"),
        (record(a={"enum": [1]}), record(a={"enum": [True]}), "breaking", "breaking"),
        (record(a={"maximum": 5}), record(a={"maximum": 4}), "breaking", "additive"),
        (record(a={"minLength": 5}), record(a={"minLength": 4}), "additive", "breaking"),
        (record(a=STRING), record(a=STRING | {"pattern": "x"}), "breaking", "additive"),
        (record(a=STRING), record(a={"anyOf": [STRING, NULL]}), "additive", "breaking"),
        (record(a={"anyOf": [STRING, NULL]}), record(a=STRING), "breaking", "additive"),
        (record(a={"default": {"title": "x"}}), record(a={"default": {"title": "y"}}), "breaking", "additive"),
        (record(a={"description": "x"}), record(a={"description": "y"}), "text", "text"),
        (record(a={"examples": [1]}), record(a={"examples": [2]}), "text", "text"),
    ],
)
def test_a_change_is_judged_by_which_way_the_value_flows(old, new, as_input, as_output):
    assert changes(old, new) == [(as_input, "t.a")]
    assert changes(old, new, "outputSchema") == [(as_output, "t.a")]


def test_a_tuple_is_compared_place_by_place():
    old, new = (record(a={"prefixItems": [STRING, {"enum": values}]}) for values in ([1], [1, 2]))
    assert (changes(old, new), changes(new, old)) == ([("additive", "t.a")], [("breaking", "t.a")])


@pytest.mark.parametrize(
    ("second", "forward", "back"),
    [
        (record(b=STRING), [("additive", "t")], [("additive", "t")]),
        (record(b=STRING, c=STRING), [("additive", "t.c")], [("breaking", "t.c")]),
        (record(["b"], b=STRING), [("breaking", "t.b")], [("additive", "t.b")]),
    ],
)
def test_a_schema_that_is_split_with_all_of_is_compared_as_a_whole(second, forward, back):
    whole = record(a=STRING, b=STRING)
    split = {"allOf": [record(a=STRING), {"$ref": "#/$defs/B"}], "$defs": {"B": second}}
    assert (changes(whole, split), changes(split, whole)) == (forward, back)


def test_a_split_that_shuts_out_the_other_half_is_breaking():
    closed = {"additionalProperties": False}
    split = {"allOf": [record(a=STRING) | closed, record(b=STRING)]}
    assert "breaking" in dict(changes(record(a=STRING, b=STRING) | closed, split))


def test_a_property_called_description_is_structure():
    assert changes(record(description=STRING), record(description=NUMBER)) == [("breaking", "t.description")]


def test_a_nested_property_is_named_through_references_unions_and_recursion():
    def schema(**fields):
        node = record(children={"type": "array", "items": {"$ref": "#/$defs/Node"}}, **fields)
        nodes = {"type": "array", "items": {"$ref": "#/$defs/Node"}}
        return record(nodes={"anyOf": [NULL, nodes]}) | {"$defs": {"Node": node}}

    assert changes(schema(size=NUMBER), schema()) == [
        ("breaking", "t.nodes[].size"),
        ("breaking", "t.nodes[].children[].size"),
    ]


def test_definitions_that_double_at_each_level_are_compared_once_each():
    def schema(leaf):
        levels = {str(n): record(a={"$ref": f"#/$defs/{n + 1}"}, b={"$ref": f"#/$defs/{n + 1}"}) for n in range(1500)}
        return {"$ref": "#/$defs/0", "$defs": levels | {"1500": leaf}}

    assert {impact for impact, _ in changes(schema(STRING), schema(NUMBER))} == {"breaking"}


@pytest.mark.parametrize(
    ("old", "new", "impact"),
    [
        ({"readOnlyHint": True}, {}, "breaking"),
        ({"destructiveHint": False}, {"destructiveHint": True}, "breaking"),
        ({}, {"readOnlyHint": True}, "additive"),
        ({"readOnlyHint": True, "destructiveHint": False}, {"readOnlyHint": True}, "additive"),
        ({"readOnlyHint": True, "idempotentHint": True}, {"readOnlyHint": True, "idempotentHint": False}, "additive"),
        ({"readOnlyHint": True, "openWorldHint": False}, {"readOnlyHint": True}, "breaking"),
        ({"title": "a"}, {"title": "b"}, "text"),
    ],
)
def test_withdrawing_an_annotation_that_clients_rely_on_is_breaking(old, new, impact):
    assert changes(old, new, "annotations") == [(impact, "t")]


tools = st.fixed_dictionaries(
    {"inputSchema": schemas},
    optional={
        "description": words,
        "outputSchema": schemas,
        "annotations": some({"title": words, "readOnlyHint": data}),
    },
)


def disturbed(value, chance, key=""):
    """A near copy, since two unrelated tools always differ."""
    if isinstance(value, dict):
        kept = [name for name in value if name == "inputSchema" or chance.random() > 0.1]
        return {name: disturbed(value[name], chance, name) for name in chance.sample(kept, len(kept))}
    if isinstance(value, list):
        return [disturbed(item, chance) for item in chance.sample(value, len(value))]
    return chance.choice(["a", "b"]) if key == "description" and isinstance(value, str) else value


@settings(max_examples=200)
@given(tools, tools, st.integers())
def test_the_structure_differs_exactly_when_a_change_is_not_text(old, other, seed):
    for new in (other, disturbed(old, random.Random(seed))):
        differs = fingerprint(structure(old)) != fingerprint(structure(new))
        assert differs == any(change.impact != "text" for change in compare("t", old, new))
    assert not list(compare("t", old, old))


def test_order_that_no_caller_can_observe_is_no_change():
    old = record("ab", a={"enum": [1, 2], "type": ["null", "number"]}, b={"anyOf": [STRING, NULL]})
    new = record("ba", b={"anyOf": [NULL, STRING]}, a={"type": ["number", "null"], "enum": [2.0, 1]})
    assert fingerprint(structure({"inputSchema": old})) == fingerprint(structure({"inputSchema": new}))
    assert changes(old, new) == []
