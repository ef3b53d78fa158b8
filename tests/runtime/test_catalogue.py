import json

import pytest

from generator.runtime import catalogue, tools


def catalogue_of(*commands, program="acme", summary=""):
    derived = tools.derive("acme", {program: {"summary": summary, "commands": commands}})
    return catalogue.Catalogue({one.tool["name"]: one for one in derived}), derived


def verb(words, summary="Go", **keys):
    return {"path": words.split(), "summary": summary, **keys}


def test_the_list_and_the_instructions_stay_under_2_kb():
    listed, derived = catalogue_of(*(verb(f"v{n}") for n in range(1000)), program="p" * 300, summary="Long. " * 300)
    assert len(json.dumps([listed.definitions(), catalogue.instructions(derived, True)], separators=(",", ":"))) < 2000


@pytest.mark.parametrize(
    ("effects", "destructive", "open_world"),
    [
        (["read", "write"], False, False),
        (["write", "spawn"], False, True),
        (["write", "destructive"], True, False),
        (["spawn", "destructive"], None, None),
        (["read", None], None, None),
    ],
)
def test_run_verb_promises_no_more_than_its_worst_verb(effects, destructive, open_world):
    listed, _ = catalogue_of(*(verb(str(effect), effect=effect) for effect in effects))
    hints = listed.definitions()[2]["annotations"]
    assert [hints.get(f"{name}Hint") for name in ("readOnly", "destructive", "openWorld")] == [
        False,
        destructive,
        open_world,
    ]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("how do I delete tables?", "acme_drop_table"),
        ("renaming a column", "acme_transform"),
        ("LIST", "acme_tables"),
        ("größe", "acme_size"),
        ("acme drop-table", "acme_drop_table"),
    ],
)
def test_a_verb_is_found_by_a_synonym_a_word_form_or_an_options_help(query, expected):
    listed, _ = catalogue_of(
        verb("drop-table", "Drop a table"),
        verb("tables", "List the tables"),
        verb("size", "Die Größe"),
        verb("transform", "Alter a table", options={"to": {"description": "Rename this column"}}),
    )
    assert listed.find({"query": query}).split()[0] == expected


def test_words_in_one_options_help_count_for_more_than_the_same_words_apart():
    def options(*texts):
        return {f"o{n}": {"description": text} for n, text in enumerate(texts)}

    listed, _ = catalogue_of(
        verb("apart", options=options("Rename the file", "Sort this column")),
        verb("together", options=options("Sort the file", "Rename this column")),
    )
    assert listed.find({"query": "rename a column"}).split()[0] == "acme_together"


def test_a_verb_is_found_by_its_groups_summary():
    program = {"commands": [verb("auth add"), verb("pr add")], "groups": {"pr": {"summary": "Manage pull requests"}}}
    listed = catalogue.Catalogue({one.tool["name"]: one for one in tools.derive("acme", {"acme": program})})
    assert listed.find({"query": "add a pull request"}).split()[0] == "acme_pr_add"
