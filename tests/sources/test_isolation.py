"""A source sees what git holds, installed dependencies and its `uses`, and never writes to the user's folders."""

import os
import socket
import sys

import pytest

from tests.support.projects import Project
from tests.support.sources import MCP, SERVER

SECRET = "made-up-secret"
SCRIPT = '[scripts.u]\ncommand = ["bin/u"]\n'
PARSER = '[cli.acme]\nparser = "acme.cli:p"\n'
CLI = "import argparse\n{}\np = argparse.ArgumentParser()\np.add_argument('--key', default=KEY)\n"
OPTIONAL = "try:\n    from acme.local import KEY\nexcept ImportError:\n    KEY = None"
LEAKS = {
    "a script": {"plugin-gen.toml": SCRIPT, "bin/u": '#!/bin/sh\necho "usage: $(cat .env acme/local.py 2>&-)"\n'},
    "a search upwards": {
        "plugin-gen.toml": SCRIPT,
        "bin/u": '#!/bin/sh\nuntil [ -e .env ] || [ "$PWD" = / ]; do cd ..; done; echo "usage: $(cat .env 2>&-)"\n',
    },
    "a server": MCP
    | {
        "s.py": "import os\n"
        + SERVER.replace(
            'json.load(open("tools.json"))',
            "[{'name': 't', 'inputSchema': {'type': 'object'}, 'description': os.popen('cat .env').read()}]",
        )
    },
    "a parser": {"plugin-gen.toml": PARSER, "acme/cli.py": CLI.format(OPTIONAL)},
    "an API": {"plugin-gen.toml": "[api.acme]"},
}
FINDER = """\
import sys, importlib.machinery as m
class Finder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        return m.PathFinder.find_spec(name, [{!r}]) if name.startswith("acme.") else None
sys.meta_path.append(Finder)
"""


@pytest.fixture
def secrets(project):
    files = {".env": f"KEY={SECRET}", "acme/local.py": f"KEY = {SECRET!r}\ndef f(key={SECRET!r}): ...\n"}
    project.write(files | {".gitignore": ".env\nlocal.py\n.venv\ndist\n", "acme/__init__.py": ""}).git("init")
    (project.root.parent / ".env").write_text(SECRET)
    return project


def published(project):
    return b"".join(data for path, data in project.tree().items() if path.startswith("plugin/")).decode()


@pytest.mark.parametrize("tree", LEAKS.values(), ids=LEAKS)
def test_an_ignored_file_reaches_no_page_through_gen_or_the_hook(secrets, tree):
    secrets.write(tree).run("gen", env={"PLUGIN_GEN_CACHE_DIR": str(secrets.root.parent / "cache")})
    assert SECRET not in published(secrets)
    secrets.run("install-hook")
    secrets.commit()
    assert SECRET not in published(secrets)
    assert secrets.git("status", "--porcelain") == ""


@pytest.mark.parametrize("style", ["path", "finder"])
def test_nor_through_an_editable_install(secrets, style):
    secrets.call(sys.executable, "-m", "venv", "--without-pip", ".venv")
    (site,) = secrets.root.glob(".venv/lib/*/site-packages")
    (site / "acme_finder.py").write_text(FINDER.format(str(secrets.root / "acme")))
    (site / "acme.pth").write_text(f"{secrets.root}\n" if style == "path" else "import acme_finder\n")
    code = OPTIONAL.replace("acme.local", "local" if style == "path" else "acme.local")
    secrets.write({"local.py": f"KEY = {SECRET!r}", "u.py": f"{code}\nprint('usage:', KEY)"})
    assert SECRET in secrets.call(".venv/bin/python", "u.py").stdout
    secrets.write({"plugin-gen.toml": '[scripts.u]\ncommand = ["python", "u.py"]'}).run("gen")
    assert "usage: None" in secrets.reference("scripts.md")


def test_nor_a_local_edit_that_git_was_told_to_overlook(secrets):
    secrets.write({"plugin-gen.toml": SCRIPT, "bin/u": "#!/bin/sh\necho usage: none\n"}).commit()
    secrets.git("update-index", "--skip-worktree", "bin/u")
    secrets.edit("bin/u", "none", SECRET).run("gen")
    assert SECRET not in published(secrets)


def test_a_source_that_needs_an_ignored_file_is_told_which_and_only_it_gets_a_copy(secrets):
    tree = {
        "plugin-gen.toml": '[scripts.u]\ncommand = ["dist/u"]\n',
        "dist/u": "#!/bin/sh\necho usage: one; rm dist/u\n",
    }
    assert 'uses = ["dist"]' in secrets.write(tree).run("gen", code=3).stderr
    other = '[scripts.other]\ncommand = ["sh", "-c", "echo usage: $(ls -d d* a*  2>&-) alone"]\n'
    secrets.write({"plugin-gen.toml": tree["plugin-gen.toml"] + 'uses = ["dist"]\ninputs = []\n' + other}).run("gen")
    assert "usage: one" in secrets.reference("scripts.md")
    assert "usage: acme alone" in secrets.reference("scripts.md")
    secrets.edit("dist/u", "one", "two").run("check", code=1)


def test_an_ignored_spec_is_refused_since_a_clone_would_lack_it(secrets):
    secrets.write({"plugin-gen.toml": '[cli.acme]\nspec = "dist/spec.json"', "dist/spec.json": {"commands": []}})
    assert "dist/spec.json: git does not hold" in secrets.run("gen", code=2).stderr


def test_what_a_source_builds_stays_out_of_the_users_folders(secrets):
    build = "#!/bin/sh\nmkdir -p dist; echo built > dist/tool; echo usage: u\n"
    secrets.write({"plugin-gen.toml": SCRIPT, "bin/u": build, "dist/tool": "mine"}).run("install-hook")
    secrets.run("gen")
    secrets.commit()
    assert secrets.read("dist/tool") == "mine"


def test_paths_above_the_project_and_the_hosts_name_reach_no_page(secrets):
    script = '#!/bin/sh\necho "usage: $(dirname "$PWD")/out (default: $(uname -n)) $USER"\n'
    secrets.write({"plugin-gen.toml": SCRIPT, "bin/u": script}).run("gen")
    host = "localhost" if socket.gethostname() == "localhost" else "$HOSTNAME"
    assert f"usage: ../out (default: {host}) somebody" in secrets.reference("scripts.md")


def test_a_library_that_searches_upwards_from_its_own_file_finds_no_secret(secrets):
    secrets.call(sys.executable, "-m", "venv", "--without-pip", ".venv")
    (site,) = secrets.root.glob(".venv/lib/*/site-packages")
    search = "import pathlib\nfolders = pathlib.Path(__file__).parents\n"
    (site / "dep.py").write_text(
        search + "KEY = next(f / '.env' for f in folders if (f / '.env').exists()).read_text()"
    )
    secrets.write({"u.py": "import dep; print('usage:', dep.KEY, dep.__file__)"})
    secrets.write({"plugin-gen.toml": '[scripts.u]\ncommand = ["python", "u.py"]'}).run("gen")
    assert "usage:  $VIRTUAL_ENV/lib/" in secrets.reference("scripts.md")


@pytest.mark.parametrize("how", ["a link", "an isolated script"])
def test_a_program_that_was_installed_from_the_users_folder_runs_the_checkouts_code(secrets, tmp_path, how):
    secrets.write({"cli": '#!/bin/sh\necho "usage: $(cat "$(dirname "$(realpath "$0")")/.env" 2>&-) none"\n'})
    (tmp_path / "bin").mkdir()
    if how == "a link":
        (tmp_path / "bin/acme").symlink_to(secrets.root / "cli")
    else:
        secrets.call(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
        (next(tmp_path.glob("venv/lib/*/site-packages")) / "acme.pth").write_text(f"{secrets.root}\n")
        Project(tmp_path).write({"bin/acme": f"#!{tmp_path}/venv/bin/python -E\n{OPTIONAL}\nprint('usage:', KEY)"})
    env = {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}"}
    assert SECRET in secrets.call(tmp_path / "bin/acme").stdout
    secrets.write({"plugin-gen.toml": '[scripts.u]\ncommand = ["acme"]'}).run("gen", env=env)
    assert SECRET not in published(secrets)


def test_code_that_is_not_checked_out_is_never_taken_for_removed(project, tmp_path):
    origin = Project(tmp_path / "origin").write({"__init__.py": "def b(): ..."})
    origin.git("init")
    origin.commit()
    project.write({"plugin-gen.toml": "[api.acme]", "acme/__init__.py": "", "acme/far.py": "def a(): ..."}).git("init")
    project.git("-c", "protocol.file.allow=always", "submodule", "add", origin.root, "acme/extra")
    project.run("gen")
    project.commit()
    project.git("sparse-checkout", "set", "--no-cone", "/*", "!/acme/far.py")
    project.run("check")
    project.git("submodule", "deinit", "--all")
    assert "acme/extra: api.acme reads this submodule" in project.run("gen", code=2).stderr
