import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from generator.render.templates import Templates
from generator.sources.mcp.reference import page_values
from tests.support.schemas import NULL, NUMBER, STRING, record, schemas

TEMPLATES = Templates()


def page(schema, **keys):
    tool = {"name": "find", "inputSchema": schema, **keys}
    return TEMPLATES.render("mcp.md.j2", plugin="acme", **page_values({"search": {"tools": [tool]}}))


@pytest.mark.parametrize(
    ("schema", "expected"),
    [
        ({"anyOf": [STRING | {"format": "uri"}, NULL], "default": None}, '`a?: string | null` format `"uri"`.'),
        ({"type": "array", "items": {"enum": ["x", "<é>"]}}, '`a?: ("x" | "<é>")[]`'),
        ({"type": "array", "items": NUMBER | {"minimum": 0}}, "`a?: number[]` Each: minimum `0`."),
        ({"type": "array", "prefixItems": [STRING, NUMBER]}, "`a?: [string, number]`"),
        ({"type": "object", "additionalProperties": NUMBER}, "`a?: { [key]: number }`"),
        (
            {"type": "array", "items": record("z", b=STRING, z=NUMBER)},
            "`a?: object[]`\n  - `z: number`\n  - `b?: string`",
        ),
        (
            {"oneOf": [record("b", b={"const": 1}), record(c=STRING)]},
            "`a?: object`\n  - either\n    - `b: 1`\n  - or\n    - `c?: string`",
        ),
        ({"$ref": "#/properties/from"}, "`a?: same as from`"),
        (record(items=STRING, keys=STRING), "`a?: object`\n  - `items?: string`\n  - `keys?: string`"),
        (True, "`a?: any`"),
    ],
)
def test_an_argument_is_written_as_its_type_and_what_that_leaves_unsaid(schema, expected):
    assert page(record(a=schema)).endswith(f"### search find\n\n- {expected}\n")


def test_a_recursive_type_that_input_and_output_share_is_written_once():
    schema = record(top={"$ref": "#/$defs/Node"}) | {"$defs": {"Node": record(next={"$ref": "#/$defs/Node"})}}
    assert page(schema, outputSchema=schema).endswith(
        "- `top?: Node`\n\nReturns:\n- `top?: Node`\n\nTypes:\n- `Node = object`\n  - `next?: Node`\n"
    )


def test_a_rule_over_several_arguments_is_not_lost():
    assert '[{"required": ["a"]}]' in page(record(a=STRING) | {"anyOf": [{"required": ["a"]}]})


def test_the_deepest_schema_that_is_accepted_can_be_written():
    schema = STRING
    for _ in range(60):
        schema = {"type": "array", "items": schema}
    assert "string" + "[]" * 60 in page(record(a=schema))


markup = st.lists(st.sampled_from(["\n", "\n\n", "# ", "```", "`", "---", "===", "{{ 7*7 }}", "<!--", "x", " ", "- "]))


@given(schemas, markup.map("".join))
def test_no_schema_or_description_can_change_the_pages_outline(schema, text):
    written = page(
        record(**{text: STRING | {"description": text}}, other=schema), description=text, outputSchema=schema
    )
    tokens = MarkdownIt().parse(written + "\n# end\n")
    assert [token.tag for token in tokens if token.type == "heading_open"] == ["h1", "h2", "h3", "h1"]
    assert "49" not in written
