"""A careless user gets a clear message, and loses nothing."""

import contextlib
import os
import signal
import subprocess
import sys
import time

import pytest

from generator.core.errors import InputError
from generator.system import files
from tests.support.projects import MANIFEST, spec
from tests.support.sources import parser

CONFIG, PLUGIN = "plugin-gen.toml", "plugin/plugin.json"
GEN = [sys.executable, "-m", "generator", "gen"]


@pytest.mark.parametrize(
    ("tree", "message"),
    [
        ({CONFIG: None}, "run `plugin-gen init`"),
        ({CONFIG: "plugn = 'x'"}, 'plugin-gen.toml: plugn: unknown key; did you mean "plugin"?'),
        ({CONFIG: "[cli.a]\nspec = 3"}, "cli.a.spec: 3 is not of type string"),
        ({CONFIG: "[cli.a]"}, "cli.a: give either spec or parser"),
        ({CONFIG: "[scripts.a]\ncommand = 'a --help'"}, "is not of type array"),
        ({CONFIG: "[scripts.a]\ncommand = ['a']\ntimeout = nan"}, "nan is not a number"),
        ({CONFIG: "targets = ['cursor']"}, '"cursor" is not one of claude-code'),
        ({CONFIG: "a = 1\na = 2"}, "line 2"),
        ({CONFIG: "plugin = 2027-01-01"}, "is not of type string"),
        ({CONFIG: "[tool.plugin-gen]"}, "without the prefix"),
        ({CONFIG: "[api.'../../x']"}, "is not a usable name"),
        ({CONFIG: "plugin = '/etc'"}, "must be a relative path"),
        ({CONFIG: "python = 'nowhere/python'\n[scripts.a]\ncommand = ['a']"}, "does not exist"),
        ({CONFIG: "plugin = 'x'".encode("utf-16")}, "save the file as UTF-8"),
        ({"pyproject.toml": "[tool.plugin-gen]"}, "keep one of them"),
        ({CONFIG: None, "pyproject.toml": "[tool.plugin-gen]\nx = 1"}, "pyproject.toml: tool.plugin-gen.x: unknown"),
        ({PLUGIN: None}, "plugin/plugin.json: no such file"),
        ({PLUGIN: '{"name": "a",\n}'}, "comma"),
        (
            {PLUGIN: "// mine\n{}"},
            "plugin/plugin.json: not valid JSON: Expecting value: line 1 column 1 (char 0); remove",
        ),
        ({CONFIG: "plugin =\xa0'x'"}, "correct the text at \"\\xa0'x'\""),
        ({PLUGIN: '{"name": "a", "name": "b"}'}, 'the key "name" is repeated'),
        ({PLUGIN: '{"name": "a", "x": "\\ud800"}'}, "not valid JSON"),
        ({PLUGIN: '{"name": "a", "x": ' + "[" * 100_000}, "nested deeper than the limit"),
        ({PLUGIN: b" " * 33 * 2**20}, "larger than the limit"),
        ({PLUGIN: "[]"}, "must be an object"),
        ({PLUGIN: {}}, '"name" is missing'),
        ({PLUGIN: MANIFEST | {"name": "../../x"}}, "is not a usable name"),
        ({PLUGIN: MANIFEST | {"version": "1.0"}}, '"1.0" is not SemVer'),
        ({PLUGIN: MANIFEST | {"metadata": []}}, "metadata: [] is not of type object"),
        ({"plugin/caf\udce9": "x"}, "is not plain UTF-8 text"),
        ({"plugin/a\nb": "x"}, "rename the file"),
        ({CONFIG: '[scripts.a]\ncommand = ["\\U00000000"]'}, "NUL character"),
        ({"plugin/Contract.json": "x"}, "ignores case"),
        ({"plugin/contract.json/x": "x"}, "contract.json"),
        ({".claude-plugin/marketplace.json": "{"}, "marketplace.json: not valid JSON"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_named_and_nothing_is_written(project, tree, message):
    before = project.write(tree).tree()
    assert message in project.run("gen", code=2).stderr
    assert project.tree() == before


def test_a_config_as_windows_saves_it_gives_the_same_plugin(acme):
    acme.write({CONFIG: "\ufeff" + acme.read(CONFIG).replace("\n", "\r\n").replace(" = ", "\t=\t")}).run("check")


def test_a_link_out_of_the_plugin_is_refused_and_one_within_it_counts(acme, tmp_path):
    (acme.root / "plugin/inner").symlink_to("skills")
    acme.run("check", code=1)
    (tmp_path / "outside").mkdir()
    (acme.root / "plugin/outer").symlink_to(tmp_path / "outside")
    assert "plugin/outer: links to" in acme.run("gen", code=2).stderr


def test_nothing_is_written_through_an_ignored_link(project, tmp_path):
    (tmp_path / "outside").mkdir()
    (project.root / "plugin/.claude-plugin").symlink_to(tmp_path / "outside")
    assert "leads out" in project.write({".gitignore": ".claude-plugin\n"}).run("gen", code=2).stderr
    assert not any((tmp_path / "outside").iterdir())


def test_a_sparse_checkout_is_not_taken_for_a_deletion(repo):
    repo.write({"plugin/extra/a.md": "a"}).run("gen")
    repo.commit()
    repo.git("sparse-checkout", "set", "--no-cone", "/*", "!/plugin/extra")
    assert "not checked out" in repo.run("gen", code=2).stderr


def test_a_full_disk_leaves_every_file_as_it_was(acme):
    before = acme.write({"spec.json": spec(*(f"verb{n}" for n in range(300)))}).tree()
    said = acme.call("sh", "-c", 'ulimit -f 64; exec "$@" --no-cache', "-", *GEN, code=2).stderr
    assert "cannot write" in said
    assert acme.tree() == before


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_ends_the_sources_and_changes_nothing(project, tmp_path, stop):
    script = f"#!/bin/sh\necho $$ > {tmp_path}/tmp; mv {tmp_path}/tmp {tmp_path}/pid; exec sleep 60\n"
    before = project.write({CONFIG: "[scripts.s]\ncommand = ['./s']", "s": script}).tree()
    restore = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731 (a background job ignores it)
    with subprocess.Popen(GEN, cwd=project.root, stderr=subprocess.PIPE, text=True, preexec_fn=restore) as gen:
        while not (tmp_path / "pid").exists():
            assert gen.poll() is None
            time.sleep(0.02)
        gen.send_signal(stop)
        assert (gen.communicate(timeout=20)[1], gen.returncode) == ("error: interrupted\n", 130)
    time.sleep(0.2)
    state = project.call("ps", "-o", "stat=", "-p", (tmp_path / "pid").read_text().strip(), code=None).stdout
    assert state.strip()[:1] in ("", "Z")
    assert project.tree() == before


STOPPED = """\
import os, sys
from generator.cli import main
left = int(sys.argv[1])
def stop(event, args):
    global left
    if event == "os.rename" and (left := left - 1) == -1:
        {how}
sys.addaudithook(stop)
sys.exit(main(["gen"]))
"""


@pytest.mark.parametrize("landed", range(5))
def test_a_kill_between_two_writes_is_repaired_with_one_bump(acme, landed):
    market = ".claude-plugin/marketplace.json"
    acme.write({"spec.json": spec("list", "add"), market: {"plugins": [{"name": "acme", "version": "0.1.0"}]}})
    before = acme.tree()
    acme.call(sys.executable, "-c", STOPPED.format(how="raise KeyboardInterrupt"), landed, code=130)
    assert acme.tree() == before
    acme.call(sys.executable, "-c", STOPPED.format(how="os.kill(os.getpid(), 9)"), landed, code=-9)
    acme.run("gen")
    acme.run("check")
    assert acme.version == acme.json(market)["plugins"][0]["version"] == "0.2.0"
    assert acme.tree().keys() == before.keys()


def test_runs_at_once_make_one_bump(acme):
    acme.write({"spec.json": spec("list", "add")})
    with contextlib.ExitStack() as stack:
        runs = [stack.enter_context(subprocess.Popen(GEN, cwd=acme.root, stdout=subprocess.DEVNULL)) for _ in range(4)]
    assert [run.returncode for run in runs] == [0] * 4
    assert acme.version == "0.2.0"
    acme.run("check")


def test_an_edit_made_while_the_sources_run_is_kept(project):
    script = f"#!/bin/sh\ncd '{project.root}'; sed s/tools/gear/ {PLUGIN} > t; mv t {PLUGIN}; echo usage\n"
    project.write({CONFIG: "[scripts.s]\ncommand = ['./s']", "s": script}).run("gen")
    assert project.json(PLUGIN)["description"] == "Acme's gear."


def test_an_edit_made_after_planning_stops_the_write(tmp_path):
    (tmp_path / "a").write_text("mine")
    with pytest.raises(InputError, match="edited during this run"):
        files.apply(tmp_path, [files.Edit("new/b", None, b"b"), files.Edit("a", b"old", b"new")])
    assert os.listdir(tmp_path) == ["a"]
    assert (tmp_path / "a").read_text() == "mine"


@pytest.mark.parametrize("limit", ["-v 600000", "-f 1"])
def test_a_system_that_runs_short_gives_a_message_and_no_traceback(project, limit):
    scripts = "".join(f"[scripts.s{n}]\ncommand = ['sh', '-c', 'sleep .2; echo usage: x']\n" for n in range(8))
    before = project.write({CONFIG: '[cli.a]\nparser = "app:p"\n' + scripts, **parser("'--a'")}).tree()
    done = project.call("sh", "-c", f'trap "" XFSZ; ulimit {limit}; exec "$@" --no-cache', "-", *GEN, code=None)
    assert "Traceback" not in done.stderr
    assert done.returncode == 0 or (done.returncode in (2, 3) and project.tree() == before)
