"""Properties of the code that edits and splits text."""

import copy
import json
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from generator.bundle.statements import Documents, sides_of
from generator.core import jsonedit
from generator.core.errors import InputError
from generator.render import templates as render
from generator.system import tree

KEYS = st.sampled_from(["version", "a", 'é"\\', "}", ""])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text('"\\{}[],: é\n', max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)


@settings(max_examples=300)
@given(st.dictionaries(KEYS, VALUES), VALUES, st.data())
def test_put_sets_the_value_and_changes_one_run_of_bytes(document, value, data):
    pick = lambda *options: data.draw(st.sampled_from(options))  # noqa: E731
    layout = {"indent": pick(None, 2, "\t"), "separators": pick((",", ":"), (" , ", " : "))}
    text = json.dumps(document, ensure_ascii=pick(True, False), **layout) + pick("", "\n")
    text = pick("", "\ufeff") + text.replace("\n", pick("\n", "\r\n"))
    expected = owner = copy.deepcopy(document)
    keys = []
    while True:
        key = data.draw(KEYS if isinstance(owner, dict) else st.integers(0, len(owner)))
        keys.append(key)
        exists = key in (owner if isinstance(owner, dict) else range(len(owner)))
        if not (exists and isinstance(owner[key], dict | list) and pick(True, False)):
            break
        owner = owner[key]
    old = owner[key] if exists else None
    if isinstance(owner, list):
        owner[key : key + 1] = [value]
    else:
        owner[key] = value
    edited = jsonedit.put(text, keys, value)
    assert json.dumps(json.loads(edited.encode())) == json.dumps(expected)
    if exists and isinstance(old, int):
        assert jsonedit.put(edited, keys, old) == text


LINES = st.lists(st.sampled_from(["a\n", "b\r\n", '"version": "1",\n', "=======x\n", "\n"]), max_size=3).map("".join)


@given(st.lists(st.tuples(LINES, LINES, LINES, LINES), max_size=3))
def test_each_side_of_a_conflict_is_recovered(hunks):
    text = "".join(f"{s}<<<<<<< a\n{a}||||||| o\n{o}=======\n{b}>>>>>>> b\n" for s, a, o, b in hunks)
    assert sides_of(text) == ("".join(s + a for s, a, _, _ in hunks), "".join(s + b for s, _, _, b in hunks))


PIECES = ["<<<<<<< a", "=======", ">>>>>>> b", "{", "}", '"version": "1.0.0",', '"version": 2,', '"metadata": 1,']


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*PIECES, '"a": 1', '"a": 2']), max_size=6), st.booleans())
def test_any_mess_of_markers_is_resolved_or_named(tmp_path_factory, lines, framed):
    path = Path(tmp_path_factory.getbasetemp(), "plugin.json")
    frame = ["{", "<<<<<<< a", *lines[:3], '"a": 1', "=======", *lines[3:], '"a": 1', ">>>>>>> b", "}"]
    path.write_text("\n".join(frame if framed else lines))
    try:
        assert isinstance(Documents(tree.Tree(path.parent, None)).parse(path.name, path.read_bytes()).values, dict)
    except InputError as error:
        assert "plugin.json" in str(error)


@settings(max_examples=300)
@given(
    st.lists(st.sampled_from(["`", "```", "~~~", "\n", "\r", "# ", "|", "<!--", "<p>", "- ", "a", " ", "---"])).map(
        "".join
    )
)
def test_text_cannot_leave_its_place_on_the_page(text):
    page = f"x\n\n{render.line(text) or 'x'}\n\n{render.code(text + 'x')}\n\n{render.fence(text)}\n\n# end\n"
    blocks = [token.type for token in MarkdownIt().parse(page) if token.nesting >= 0 and token.type != "inline"]
    assert blocks == ["paragraph_open"] * 3 + ["fence", "heading_open"]
