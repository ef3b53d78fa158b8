"""The API of real packages, against what they export when they are imported."""

import json
import re
import subprocess
import sys
import tomllib

import pytest

from tests.support import corpus
from tests.support.projects import ROOT

pytestmark = pytest.mark.corpus

PINNED = {
    "attrs": "attrs==26.2.0",
    "click": "click==8.5.1",
    "django": "django==5.2.20",
    "httpx": "httpx==0.29.0",
    "pydantic": "pydantic==2.14.4",
    "rich": "rich==15.0.0",
}
# Prints each module's `__all__`, or else its functions and classes that it or its own submodules define.
EXPORTS = """
import importlib, inspect, json, pkgutil, sys, warnings
warnings.simplefilter("ignore")
if sys.argv[1] == "django":
    import django, django.conf
    apps = "admin auth contenttypes flatpages redirects sessions sites".split()
    django.conf.settings.configure(INSTALLED_APPS=["django.contrib." + app for app in apps])
    django.setup()
found, pending = {}, [sys.argv[1]]
for path in pending:
    try:
        module = importlib.import_module(path)
    except Exception:
        continue  # it needs a database driver, or another platform
    inner = [one.name for one in pkgutil.iter_modules(getattr(module, "__path__", []))]
    pending += [f"{path}.{name}" for name in inner if name.isidentifier() and name[0] != "_"]
    for name in getattr(module, "__all__", None) or ():
        found[f"{path}.{name}"] = False
    for name, value in vars(module).items():
        if issubclass(type(value), type) or type(value) is type(lambda: 0):
            own = f"{value.__module__}.".startswith(path + ".") and value.__name__ == name and name[0] != "_"
            if name in module.__all__ if hasattr(module, "__all__") else own:
                found[f"{path}.{name}"] = type(value) is type(lambda: 0) and value.__name__ == name
print(json.dumps(found))
"""


def configured(project, *packages):
    python = corpus.venv(*PINNED.values())
    tables = "".join(f"[api.{package}]\n" for package in packages)
    project.write({"plugin-gen.toml": f"python = {json.dumps(str(python))}\n{tables}"})
    return python


@pytest.mark.parametrize("package", PINNED)
def test_every_name_exported_at_run_time_is_in_the_report(project, package):
    python = configured(project, package)
    project.run("gen")
    exported = json.loads(subprocess.run([python, "-c", EXPORTS, package], capture_output=True, check=True).stdout)
    symbols = project.json(f"plugin/{project.contract['api'][package]['symbols']}")["symbols"]
    assert len(exported) > 30
    assert sorted(exported.keys() - symbols.keys()) == []
    pages = "".join(
        data.decode() for name, data in project.tree().items() if f"/{package}.api" in name and name.endswith(".md")
    )
    assert [name for name in exported if name.rpartition(".")[2] not in pages] == []
    functions = [name for name, is_function in exported.items() if is_function]
    bare = [name for name in functions if " " not in symbols[name][0]]
    assert len(bare) <= len(functions) // 50, bare


def test_the_bytes_are_the_same_on_another_python_and_hash_seed(project):
    version = "3.11" if sys.version_info[:2] != (3, 11) else "3.13"
    if not (other := corpus.find_python(version)):
        pytest.skip(f"needs Python {version}")
    needs = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    configured(project, *PINNED)
    project.run("gen", env={"PYTHONHASHSEED": "1"})
    env = {"PYTHONHASHSEED": "2", "PYTHONPATH": str(ROOT)}
    project.call(corpus.venv(*needs, python=other), "-m", "generator", "check", "--no-cache", env=env)


def test_the_manuals_api_extractor_recipe_names_the_change_and_leaves_nothing_behind(project):
    modules = corpus.npm("@microsoft/api-extractor@7.61.0", "typescript@5.9.3")
    (recipe,) = re.findall(r"(?s)```toml\n(\[api\.web\].*?)```", (ROOT / "docs/api.md").read_text())
    options = {"outDir": "lib", "rootDir": "src", "composite": True, "types": []}
    project.write(
        {
            "plugin-gen.toml": recipe,
            "package.json": {"name": "@acme/web", "version": "1.0.0"},
            "tsconfig.json": {"compilerOptions": options, "include": ["src"]},
            "src/index.ts": "type Url = string;\nexport function connect(url: Url): number { return 1; }\n",
        }
    )
    (project.root / "node_modules").symlink_to(modules)
    project.git("init", "-q")
    before = sorted(project.root.glob("*"))
    project.run("gen")
    assert sorted(project.root.glob("*")) == before
    project.commit()
    assert "export function connect(url: Url): number;" in project.reference("web.api.md")
    project.edit("src/index.ts", "return 1", "return 2").run("check")
    project.edit("src/index.ts", "url: Url", "url: Url, port = 80").run("gen")
    assert project.version == "0.2.0"
    assert re.search(r"(?s)additive.*web\.connect", project.run("diff").stdout)
