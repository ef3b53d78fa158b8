"""Authored text names only what the contract has, and nothing else is ever a fault."""

import json
import random
import re

import pytest

from generator import config
from generator.pipeline import build, content
from generator.system.cache import Cache
from tests.support.projects import MANIFEST, SKILL, Project, spec

FILE = "skills/acme/guide.md"
SPEC = {
    "syntax": "click",
    "commands": [
        {
            "path": ["add"],
            "summary": "Add.",
            "aliases": ["new"],
            "positionals": ["[title]"],
            "options": {
                "depth": {"type": "integer", "short": "-d"},
                "quiet": {"type": "boolean", "short": "-q", "negation": "--no-quiet"},
                "secret": {"type": "boolean", "hidden": True},
            },
        },
        {"path": ["db", "seed"], "summary": "Seed.", "options": {"url": {"type": "string", "depth": 0}}},
        {"path": ["exec"], "summary": "Run.", "positionals": [{"name": "what", "nargs": "..."}]},
        {"path": ["test"], "summary": "Test.", "positionals": ["[args…]"]},
        {"path": ["debug"], "summary": "Debug.", "hidden": True},
        {"path": ["admin", "wipe"], "summary": "Wipe."},
    ],
}
CODE = """\
import os
from collections import UserDict
class Base:
    def close(self): ...
class Client(Base):
    def send_all(self): ...
    def internal(self): ...
class Table(UserDict): ...
def connect(): ...
retries = 3
"""
CONFIG = """\
[cli.acme]
spec = "spec.json"
exclude = ["admin"]
[api.acme]
exclude = ["acme.legacy", "acme.Client.internal"]
"""
TREE = {
    "plugin/plugin.json": MANIFEST,
    "plugin/skills/acme/SKILL.md": SKILL,
    "plugin-gen.toml": CONFIG,
    "spec.json": SPEC,
    "acme/__init__.py": CODE,
    "acme/legacy.py": "def old(): ...",
}


@pytest.fixture
def acme(tmp_path):
    return Project(tmp_path / "acme").write(TREE)


def planned(project):
    cache = Cache(enabled=False)
    run = content.start(config.find(project.root, cache), cache)
    scanned, _ = content.scans(run, None)
    return content.contents(run, scanned)[0]


def names(faults):
    return [(int(re.match(r"line (\d+)", text)[1]), re.search(r'"(.*?)"', text)[1]) for _, text in faults]


def faults(project, text):
    return names(planned(project.write({f"plugin/{FILE}": text})).built.faults)


def stale(project, text, edit):
    old = planned(project.write({f"plugin/{FILE}": text}))
    assert not old.built.faults
    new = planned(project.write(edit))
    return names(build.stale_names(new.scan.bundle, old.file, new.file, new.readings, Cache(enabled=False)))


def test_a_fault_has_the_file_the_line_and_the_nearest_name(acme):
    acme.write({f"plugin/{FILE}": "---\nname: x\n---\nOne `a\nb` and\nthen `acme add --deep 2`.\n"})
    ((path, text),) = planned(acme).built.faults
    assert path == FILE
    assert text.startswith('line 6: acme add has no flag "--deep"; the nearest is "--depth"')


@pytest.mark.parametrize(
    ("text", "line", "name"),
    [
        ("`acme remove x`", 1, "remove"),
        ("`acme --url x db sow`", 1, "sow"),
        ("`acme new [--dep=1]`", 1, "--dep"),
        ("`acme add -qz`", 1, "-qz"),
        ("`uv run python -m acme add --bad`", 1, "--bad"),
        ("```sh\ncat x | A=1 uv run acme add 'a\nb' \\\n  <a title> --bad > out\n```", 4, "--bad"),
        ("```console\n$ ls\nit's here\n$ x=$(acme nope)\n```", 4, "nope"),
        ("- item\r\n\r\n      acme add --bad\r\n", 3, "--bad"),
        ("a | b\n-|-\nx | `acme nope`", 3, "nope"),
        ("!!! note\n\n    acme keeps going until\n    `acme nope` ends.", 4, "nope"),
        ('=== "Linux"\n\n    ```sh\n    acme nope\n    ```', 4, "nope"),
        ("<example>\nRun `acme nope`.\n</example>", 2, "nope"),
        ('`"${CLAUDE_PLUGIN_ROOT}/bin/acme" nope`', 1, "nope"),
        ("---\nallowed-tools: Read, mcp__plugin_acme_acme__acme_ad\n---\n", 2, "acme_ad"),
        ("`acme.Client.send()`", 1, "send"),
        ("```python\nfrom acme import (\n  Client,\n  Server as S,\n)\n```", 4, "Server"),
        ("<!-- plugin-gen: ignore -->\n```\nacme one\n```\n`acme two`", 5, "two"),
    ],
)
def test_a_name_that_does_not_exist_is_a_fault(acme, text, line, name):
    assert faults(acme, text) == [(line, name)]


def test_what_is_true_or_could_mean_something_else_is_no_fault(acme):
    spans = """\
        acme debug; acme admin wipe; acme add --secret --no-quiet -qd2 --help; acme new; acme ex; acme help add
        acme <verb> --any; acme VERB --any; acme [options] x; acme $VERB; acme ...; acme {add,exec}; acme add --<flag>
        acme exec ls -la; acme test -k x; acme add -- --any; acme add -d -1; acme add "--any" # --any
        acme add | grep --any; acme add $(ls --any); acme is a tool; acme version 1.2; acme: no; pip install acme x
        acme-other x; acme.toml; acme.timeout; x.acme.No(); acme.os.Any(); acme.legacy.old(); acme._private()
        acme.Client.close(); acme.Client.internal(); acme.Table.get(); acme.retries.bit_length(); https://acme.io/A
        mcp__plugin_acme_acme__acme_add; mcp__acme__run_verb; mcp__acme__acme_*; mcp__other__x; mcp__acme__<tool>"""
    text = "".join(f"`{span.strip()}`\n" for span in re.split(r"[;\n]", spans))
    text += """
acme nope --any, in prose.
<!-- `acme nope` -->

```console
$ acme add
acme wrote nothing
```
```sh
cat <<EOF
acme nope
EOF
```
```yaml
acme nope
```
```python
acme = []
acme.append("acme.No()")
```
<!-- plugin-gen: ignore -->

- `acme nope`
- `acme nope`
- `acme nope`
"""
    acme.write({"plugin/skills/acme/CHANGELOG.md": "`acme nope`", "plugin/docs/plan.md": "`acme nope`"})
    assert faults(acme, text) == []


def test_every_spelling_of_a_click_flags_negation_is_true(acme):
    code = "import click\n@click.command()\n@click.option('-g/-G', '--pager/--no-pager')\ndef main(pager): ..."
    acme.write({"tool.py": code, "plugin-gen.toml": '[cli.acme]\nparser = "tool:main"'})
    assert faults(acme, "`acme -G`\n`acme --no-pager`\n`acme -X`") == [(3, "-X")]


def test_an_instance_may_be_named_like_its_package(acme):
    acme.write({"acme/__init__.py": CODE + "class Acme(Client): ..."})
    text = "`acme.send_all()`\n`acme.close()`\n`acme.nope()`\n`from acme import close`"
    assert faults(acme, text) == [(3, "nope"), (4, "close")]


def test_argparse_takes_an_abbreviated_flag(acme):
    assert faults(acme.write({"spec.json": SPEC | {"syntax": "argparse"}}), "`acme add --dep 1`") == []


def test_a_click_group_that_looks_its_verbs_up_may_have_aliases(acme):
    code = """\
import click
class Aliased(click.Group):
    def get_command(self, context, name):
        return super().get_command(context, {"ls": "list"}.get(name, name))
main = click.Group(commands=[Aliased("db", commands=[click.Command("list")])])
"""
    acme.write({"plugin-gen.toml": '[cli.acme]\nparser = "app:main"', "app.py": code})
    assert faults(acme, "`acme db ls`\n`acme nope`\n`acme db list --bad`") == [(2, "nope"), (3, "--bad")]


@pytest.mark.parametrize(("host", "expected"), [("app.py", []), ("library.py", [(1, "hello")])])
def test_a_program_that_loads_extensions_may_have_further_verbs(acme, host, expected):
    code = """\
import argparse, library
main = argparse.ArgumentParser()
verbs = main.add_subparsers()
verbs.add_parser("add")
verbs.add_parser("sync")
"""
    tree = {"plugin-gen.toml": '[cli.acme]\nparser = "app:main"', "app.py": code, "library.py": ""}
    tree[host] += "import importlib.metadata\nimportlib.metadata.entry_points(group='acme')\n"
    assert faults(acme.write(tree), "`acme hello`\n`acme add --bad`") == [*expected, (2, "--bad")]
    if not expected:
        assert stale(acme, "`acme hello`\n`acme sync`", {"app.py": tree[host].replace("sync", "pull")}) == [(2, "sync")]


def test_examples_are_checked(acme):
    acme.write({"spec.json": spec(go={"examples": ["acme go", "acme go --fast"]})})
    ((path, text),) = planned(acme).built.faults
    assert path is None
    assert text.startswith('examples[1] of "acme go": acme go has no flag "--fast"')


def test_the_previous_contract_shows_stale_bare_and_doubtful_names(acme):
    text = "`--depth 2`\n`db seed`\n`acme_db_seed`\n`send_all`\n`acme.retries`\n`retries` `--other` `add`\n"
    renamed = json.dumps(SPEC).replace('"depth": {', '"levels": {').replace("seed", "sow")
    edit = {"spec.json": renamed, "acme/__init__.py": CODE.replace("send_all", "post").replace("retries", "tries")}
    assert stale(acme, text, edit) == [
        (1, "--depth"),
        (2, "db seed"),
        (3, "acme_db_seed"),
        (4, "send_all"),
        (5, "retries"),
    ]


def test_a_verbs_own_flag_is_stale_though_frameworks_have_one_like_it_and_so_is_a_tools_argument(acme):
    def with_options(short, name):
        return {"spec.json": spec(go={"options": {"host": {"short": short}, name: {}}})}

    acme.write(with_options("h", "max_count"))
    text = "`acme go -h x`\n`max_count`\n`acme go --help`"
    assert stale(acme, text, with_options("H", "limit")) == [(1, "-h"), (2, "max_count")]


def test_a_name_that_became_hidden_is_not_stale(acme):
    hidden = json.dumps(SPEC).replace('"short": "-d"', '"hidden": true').replace('"Seed."', '"Seed.", "hidden": true')
    assert stale(acme, "`--depth` `acme add --depth 1` `db seed` `acme db seed`", {"spec.json": hidden}) == []


def test_notes_inside_notes_are_read_at_any_depth_without_error(acme):
    text = "".join("\t" * depth + "!!! note\n\n" for depth in range(1100))
    assert faults(acme, text + "`acme nope`") == [(2201, "nope")]


def test_any_text_is_read_without_error_and_faults_are_on_their_lines(acme):
    pieces = ["acme ", "add ", "db ", "--bad ", "-q", "`", "```\n", "\n", "\n\n", "'", '"', "\\", "$(", ")", "<", ">"]
    pieces += ["<<E", "| ", "$ ", "<!--", "-->", "- ", "    ", "acme.No(", "from acme import ", "\0", "---\n", "[", "="]
    chance = random.Random(1)
    texts = {f"skills/acme/{n}.md": "".join(chance.choices(pieces, k=150)) for n in range(200)}
    reported = planned(acme.write({f"plugin/{path}": text for path, text in texts.items()})).built.faults
    assert len(reported) > 20
    for (path, _), (line, name) in zip(reported, names(reported), strict=True):
        assert name in texts[path].split("\n", line - 1)[-1].partition("\n\n")[0]  # a span may be wrapped
