import json
import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from generator.runtime import payload, reads

CLASSES = {"read": ["Read"], "write": ["Edit"], "shell": ["Bash"]}
PATCH = "*** Begin Patch\r\n*** Update File: a b.py\r\n*** Move to: c.py\n+*** Add File: no\n \t*** Delete File: d:e\n"
KEYS = ["tool_name", "tool_input", "args", "toolArgs", "command", "path", "file_path", "patchText", "cwd"]
TEXT = st.text(st.characters(exclude_categories=())) | st.sampled_from(["Read", "Edit", "Bash", PATCH, '{"path": 1}'])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS) | TEXT, inner, max_size=5),
    max_leaves=12,
)


def normalised(tool, arguments):
    return payload.normalise("tool-pre", {"tool_name": tool, "tool_input": arguments}, CLASSES)


@pytest.mark.parametrize(
    "arguments", [PATCH, {"command": PATCH}, {"patchText": PATCH}, {"command": ["apply_patch", PATCH]}]
)
def test_a_patch_gives_every_file_that_it_touches_and_no_command(arguments):
    assert normalised("Edit", arguments) == {
        "event": "tool-pre",
        "toolClass": "write",
        "paths": ["a b.py", "c.py", "d:e"],
    }


@pytest.mark.parametrize("arguments", [{"path": "a"}, {"dir_path": "a"}, {"paths": "a"}, {"paths": ["a", 1]}])
def test_a_search_names_its_places(arguments):
    assert normalised("search", arguments)["paths"] == ["a"]


@pytest.mark.parametrize("path", ["locked/a", "./locked/a", "sub/../locked//a"])
def test_a_files_path_has_one_spelling(path):
    assert normalised("Edit", {"path": path})["paths"] == ["locked/a"]
    assert normalised("fetch", {"path": path})["paths"] == [path]


@pytest.mark.parametrize("arguments", ["ls 'a b'", {"command": ["ls", "a b"]}, json.dumps({"command": "ls 'a b'"})])
def test_a_command_is_one_string_however_it_came(arguments):
    assert normalised("Bash", arguments)["command"] == "ls 'a b'"


@given(st.sampled_from(["Read", "Edit", "Bash", None]), VALUES, VALUES)
def test_any_payload_gives_fields_of_the_promised_types(tool, arguments, other):
    raw = {"tool_name": tool or other, "tool_input": arguments, "cwd": other}
    fields = payload.normalise("tool-post", raw, CLASSES)
    assert all(isinstance(text, str) and text for text in [*fields.pop("paths", ()), *fields.values()])


@pytest.mark.parametrize(
    ("command", "paths"),
    [
        ("cat a.txt 'b c.txt' d\\ e", ["a.txt", "b c.txt", "d e"]),
        ("rg --files -g 'a.txt' && sed -n '1,120p' a.txt", ["a.txt"]),
        ("head -n 5 a | tail -2 >out 2>&1; wc -l <b", ["a", "b"]),
        ('grep -rn -A 2 "x|y" -- a .', ["a"]),
        ("sed -e s/x/y/ a # b\nLANG=C sudo /bin/cat c", ["a", "c"]),
        ("bash -lc 'nl -ba a'", ["a"]),
        ("echo $(cat a) 2>/dev/null", ["a"]),
        ("cat > a <<END\ncat b\nEND", []),
        ("echo 'cat a'; ls category", []),
        ("cat a 'open", ["a"]),
        ("grep '>' a|cut -d ';' b;head -n 1 >out c \\\n d", ["a", "b", "c", "d"]),
    ],
)
def test_the_files_that_a_command_reads_are_inferred(command, paths):
    assert reads.paths(command) == paths


@given(st.lists(st.text(min_size=1).filter(lambda name: "\\\n" not in name).map(lambda name: "f" + name), unique=True))
def test_a_quoted_name_comes_back_whole(names):
    assert reads.paths(shlex.join(["cat", *names])) == names


@given(st.text("cat sh-\\'\"<>|&;#2\n\0"))
def test_any_command_gives_a_list_of_names(command):
    assert all(reads.paths("cat " + command))
