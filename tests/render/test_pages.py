import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from generator.render import pages
from generator.render.templates import Templates, fence

TEMPLATES = Templates()


def split(text):
    return pages.split("cli", text, TEMPLATES, pages.Sizes(800, 200))


def verbs(**sizes):
    sections = (f"### acme {verb.replace('_', ' ')}\nDoes {verb}.\n{'x' * size}\n\n" for verb, size in sizes.items())
    return "# Title\n\n## acme\n\n" + "".join(sections)


@settings(max_examples=40)
@given(
    st.lists(st.tuples(st.sampled_from(["##", "###"]), st.text("aA.-/ ", max_size=5), st.integers(0, 1200)), max_size=8)
)
def test_a_split_reference_loses_no_line_and_has_short_pages_with_distinct_names(sections):
    text = "# Title\n" + "".join(
        f"{level} {title}\n" + fence("\n".join(f"## line {n} {i}" for i in range(size))) + "\n"
        for n, (level, title, size) in enumerate(sections)
    )
    result = split(text)
    assert sorted(re.findall("## line .*", text)) == sorted(re.findall("## line .*", "".join(result.values())))
    assert len({name.lower() for name in result}) == len(result)
    for name, page in result.items():
        assert re.fullmatch(r"cli[\w.-]*\.md", name)
        assert page.count("\n") <= pages.MAX_LINES
        assert page.count("```") % 2 == 0


def test_a_page_keeps_its_name_and_text_when_others_grow():
    before = split(verbs(add=900, db_drop=10, db_seed=10, list=10))
    after = split(verbs(add=900, copy=5000, db_drop=900, db_seed=10, list=10))
    assert set(before) == {"cli.md", "cli-acme-add.md", "cli-acme-db.md", "cli-acme-list.md"}
    assert set(after) - set(before) == {"cli-acme-copy.md", "cli-acme-db-drop.md", "cli-acme-db-seed.md"}
    assert [name for name in before if before[name] == after[name]] == ["cli-acme-add.md", "cli-acme-list.md"]


def test_the_index_says_what_each_verb_does_and_where_its_page_is():
    index = split(verbs(add=900, db_seed=10, Add=10))["cli.md"]
    assert "`cli-acme-NAME.md`:\n- add: Does add\n- db\n  - seed: Does db_seed\n- [Add](cli-acme-Add-" in index


@pytest.mark.parametrize(
    ("summary", "entry"),
    [
        ("Add a column to the specified table.", ": Add column to table"),
        ("Compare a and b with `x the y`", ": Compare a and b with `x the y`"),
        (
            "Insert records from FILE into a table, creating the table if needed",
            ": Insert records from FILE into table…",
        ),
        ("Drop the specified table", ""),
    ],
)
def test_a_line_of_the_index_leaves_out_words_that_say_nothing(summary, entry):
    assert split(f"{verbs(add=900)}### acme drop-table\n{summary}\n")["cli.md"].endswith(f"- drop-table{entry}\n")
