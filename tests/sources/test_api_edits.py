"""After an edit, the API is what a run without a cache gives, and only what the edit can affect is worked out again."""

import random
import sys

import pytest

from generator.config import source_from
from generator.core.errors import InputError
from generator.render.templates import Templates
from generator.sources import api
from generator.sources.api import facts, link, workers
from generator.sources.api import package as packages
from generator.system.cache import Cache
from tests.support.apis import package, read

MODULES = ["acme", "acme.a", "acme.b", "acme._c", "acme._d", "acme.sub", "acme.sub.e", "acme.sub._f", "beside"]
PACKAGES = ("acme", "acme.sub")
NAMES = ["A", "B", "C", "_D", "_E", "f", "a"]
# Each {m} becomes a module, each {n} a name and each {i} a number. So few names make cycles and clashes common.
STATEMENTS = [
    "from {m} import {n}",
    "from {m} import {n} as {n}",
    "from {m} import A as A, B as B, _D, _E",
    "from {m} import *",
    "import {m} as {n}",
    "from . import a, _c as b",
    "__all__ = ['{n}', '{n}', '{n}']",
    "import {m} as other\n__all__ = ['{n}'] + other.__all__",
    "class {n}:\n 'Doc {i}.'\n def m{i}(self, x: {n}): return {i}",
    "class {n}({n}):\n def m{i}(self, x={i}): ...\n class Inner({n}): ...",
    "class {n}({n}, {n}):\n def __init__(self): self.v{i} = 1",
    "import dataclasses\n@dataclasses.dataclass\nclass {n}({n}):\n x{i}: {n} = {n}",
    "from {m} import _D\ndef f(x: _D, y: {n} = {n}): return {i}",
    "from {m} import _E\nclass {n}(_E): ...",
    "def {n}(x: {n}.Inner) -> {n}: 'Doc {i}.'",
    "class _D: ...",
    "_D = list[_E] | int\n_E = dict[str, _D]",
    "{n} = {n}",
    "{n} = {i}",
    "{n} = list[{n}]",
    "def __getattr__(name):\n if name == '{n}':\n  from {m} import {n}\n  return {n}",
    "__all__ = ['A', 'f']\ndef __getattr__(name): return find(name)",
    "# comment {i}",
]


def _statement(chance):
    text = chance.choice(STATEMENTS)
    for gap, fillings in (("{m}", MODULES), ("{n}", NAMES), ("{i}", "012")):
        while gap in text:
            text = text.replace(gap, chance.choice(fillings), 1)
    return text


def _edit(chance, files):
    """Changes one file, which is a list of statements."""
    module = chance.choice(MODULES)
    stem = "src/" + module.replace(".", "/") + ("/__init__" if module in PACKAGES else "")
    path = stem + (".pyi" if chance.random() < 0.1 else ".py")
    statements, action = files.setdefault(path, []), chance.random()
    if action < 0.1 and path != "src/acme/__init__.py":
        del files[path]
    elif action < 0.35 and statements:
        statements.pop(chance.randrange(len(statements)))
    else:
        statements.insert(chance.randint(0, len(statements)), _statement(chance))


@pytest.mark.parametrize("seed", range(12))
def test_a_run_after_any_edit_gives_what_a_cold_one_does(tmp_path, monkeypatch, seed):
    chance, cache, files = random.Random(seed), Cache(), {"src/acme/__init__.py": []}
    exclude = chance.choice([[], ["acme.b"], ["*.m1", "acme.sub.*"]])
    for _ in range(60):
        _edit(chance, files)
    tree = {}
    for _ in range(25):
        removed = dict.fromkeys(path for path in tree if tree[path] is not None)
        tree = removed | {path: "\n".join(statements) for path, statements in files.items()}
        # In a large package the stored steps may be from several edits ago.
        monkeypatch.setattr(packages, "_FEW_STEPS", chance.choice([0, 0, 1]))
        assert read(tmp_path, tree, cache=cache, exclude=exclude) == read(tmp_path, {}, exclude=exclude)
        for _ in range(chance.choice([1, 1, 3])):
            _edit(chance, files)


START = {
    "__init__.py": "from ._impl import f",
    "_impl.py": "def f(a):\n 'Doc.'\n return 1\nclass _Base:\n def m(self): return 1",
    "sub.py": "from ._impl import _Base\nclass Sub(_Base): ...",
    "user.py": "from .shapes import Box\ndef use(box: Box): ...",
    "shapes.py": "class Box: ...",
    "apart.py": "x = 1",
}


@pytest.mark.parametrize(
    ("edit", "extracted", "described"),
    [
        ({"_impl.py": "# Note.\n" + START["_impl.py"].replace("return 1", "print()\n\n")}, [], []),
        ({"apart.py": "x = y = 1"}, ["acme.apart"], ["acme.apart"]),
        ({"new.py": "x = 1"}, ["acme.new"], ["acme.new"]),
        ({"_impl.py": START["_impl.py"].replace("m(self", "m(self, b")}, ["acme._impl"], ["acme", "acme.sub"]),
        (
            {"__init__.py": "from ._impl import f\nfrom .shapes import Box"},
            ["acme"],
            ["acme", "acme.shapes", "acme.user"],
        ),
    ],
)
def test_only_what_an_edit_can_affect_is_worked_out_again(tmp_path, monkeypatch, edit, extracted, described):
    read(tmp_path, package(START), cache=Cache())
    seen, extract, section = {"extracted": [], "described": []}, facts.extract, link.section
    monkeypatch.setattr(facts, "extract", lambda name, *rest: seen["extracted"].append(name) or extract(name, *rest))
    monkeypatch.setattr(link, "section", lambda name, *rest: seen["described"].append(name) or section(name, *rest))
    result = read(tmp_path, package(edit), cache=Cache())
    assert seen == {"extracted": extracted, "described": [*described, "acme._"]}
    assert result == read(tmp_path, {})


LAZY = "def __getattr__(name):\n if name == 'f':\n  from beside import f\n  return f"
# Each edit changes `z.f`, though no import leads from there to the edited module.
BY_ORDER = {
    "aliases that name each other": (
        {"_t.py": "_D = list['_E']\n_E = set['_D']", "z.py": "from ._t import _E\ndef f(x: _E): ..."},
        {"a.py": "from ._t import _D\ndef f(x: _D): ..."},
    ),
    "a lazy name from a package beside ours": (
        {"../beside.py": "def f(x): ...\ng = 1", "z.py": LAZY},
        {"a.py": "from beside import g as g"},
    ),
    "a lazy name whose origin is guessed": (
        {"z/__init__.py": "__all__ = ['f']\ndef __getattr__(name): ..."},
        {"z/_a.py": "def f(x): ..."},
    ),
}


@pytest.mark.parametrize(("start", "edit"), BY_ORDER.values(), ids=BY_ORDER)
def test_what_depends_on_the_order_of_linking_or_on_every_module_is_never_skipped(tmp_path, start, edit):
    before = read(tmp_path, package({"__init__.py": "", **start}), cache=Cache())
    after = read(tmp_path, package(edit), cache=Cache())
    assert after["symbols"]["acme.z.f"] != before["symbols"]["acme.z.f"]
    assert after == read(tmp_path, {})


def test_facts_that_the_cache_has_lost_are_extracted_again(tmp_path):
    cache = Cache()
    read(tmp_path, package(START), cache=cache)
    lost = [entry for entry in cache.folder.glob("*.entry") if b'"stars":' in entry.read_bytes()]
    assert len(lost) == len(START)
    for entry in lost:
        entry.unlink()
    edit = package({"sub.py": START["sub.py"] + "\ny = 1"})
    assert read(tmp_path, edit, cache=cache) == read(tmp_path, {})


@pytest.fixture
def read_here(monkeypatch):
    """Makes any package large enough for three processes, and lists the modules that this one then reads itself."""
    monkeypatch.setattr(workers, "_BYTES_IN_SHARE", 1)
    monkeypatch.setattr(workers.os, "cpu_count", lambda: 3)
    modules, extract = [], facts.extract
    monkeypatch.setattr(facts, "extract", lambda name, *rest: modules.append(name) or extract(name, *rest))
    return modules


MANY = START | {f"m{n}.py": f"from .sub import Sub\ndef f(a: Sub = {n}): 'Doc.'" for n in range(6)}


@pytest.mark.parametrize("is_cached", [False, True])
def test_several_processes_read_what_one_does(tmp_path, monkeypatch, read_here, is_cached):
    shared = read(tmp_path, package(MANY), cache=Cache(is_cached))
    assert len(read_here) == len(MANY) // 3
    monkeypatch.setattr(sys, "executable", str(tmp_path / "missing"))
    assert shared == read(tmp_path, {})
    assert len(read_here) == len(MANY) // 3 + len(MANY)


@pytest.mark.parametrize("first", range(3))
def test_the_first_error_is_reported_whichever_process_meets_it(tmp_path, read_here, first):
    with pytest.raises(InputError, match=f"m{first}.py: line 1"):
        read(tmp_path, package(MANY | {f"m{first}.py": "(", f"m{first + 1}.py": "("}))


def test_only_a_changed_section_is_rendered_again(tmp_path, monkeypatch):
    def page(tree, cache):
        (reference,) = api.references([(source_from("api", "acme", {}), read(tmp_path, package(tree)))], ())
        return Templates(cache=cache).render(reference.template, plugin="acme", **reference.values())

    page(START, Cache())
    rendered, render = [], Templates.render

    def recording(self, template, **values):
        rendered.extend([values["section"]["name"]] if "section" in values else [])
        return render(self, template, **values)

    monkeypatch.setattr(Templates, "render", recording)
    text = page({"apart.py": "x = y = 1"}, Cache())
    assert rendered == ["acme.apart"]
    assert text == page({}, None)


def test_a_users_templates_see_every_section_and_take_effect_at_once(project):
    project.write({"plugin-gen.toml": 'templates = "own"\n[api.acme]', "own/unused": "", **package(START)}).run("gen")
    for word in ("one", "two"):
        project.write({"own/api-section.md.j2": word + " {{ section.name }}"}).run("gen")
        assert f"\n{word} acme.apart\n" in project.reference("acme.api.md")
    whole = "{{ report.sections | length }} {{ report.sections[1].name }} {{ report.symbols['acme.f'][0] }}"
    project.write({"own/api.md.j2": whole}).run("gen")
    assert project.reference("acme.api.md").endswith("\n5 acme.apart def f(a)\n")


def test_an_edit_to_a_body_imports_neither_griffe_nor_jinja_and_must_still_parse(project):
    project.write({"plugin-gen.toml": "[api.acme]", **package("def f(a):\n return 1")}).run("gen")
    project.write(package("def f(a):\n return 2  # note"))
    imports = project.call(sys.executable, "-X", "importtime", "-m", "generator", "check").stderr
    assert "generator.sources.api.outline" in imports
    assert "griffe" not in imports
    assert "jinja2" not in imports
    assert "line 2" in project.write(package("def f(a):\n return (")).run("check", code=2).stderr
