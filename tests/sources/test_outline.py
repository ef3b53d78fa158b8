"""A parser is not read again after an edit inside functions that it never calls, and is after any other."""

import re
import time

import pytest

from tests.support import corpus

CONFIG = '[cli.acme]\nparser = "acme_cli:main"\n'
CLI = """
import argparse, inspect, threading
import work

def main():
    p = argparse.ArgumentParser(description=work.run.__doc__)
    p.add_argument("--size", type=int, default=work.size())
    p.add_argument("--shout", default="loud".upper().lower() + "er")
    p.add_argument("--kind", choices=sorted(work.KINDS), help=work.Settings().help)
    for name, parameter in inspect.signature(work.run).parameters.items():
        p.add_argument("--" + name, default=parameter.default, help=str(inspect.isgeneratorfunction(work.run)))
    # more
    work.run(p.parse_args())
"""
WORK = '''
def run(first=1):
    """Runs."""
    print("working")

KINDS = {kind for kind in {"a", "b"}}

def size():
    return 10

class Settings:
    def save(self):
        print("saving")

    @property
    def help(self):
        return "Which kind."

def later():
    return 7
'''


def start(project, more="# more", config=""):
    project.write({"plugin-gen.toml": config + CONFIG, "acme_cli.py": CLI.replace("# more", more), "work.py": WORK})
    project.run("gen")
    project.git("init")
    project.commit()
    time.sleep(0.03)  # a file changed in the same tick as a run is not trusted
    project.run("check")


def is_read_again(project, old, new):
    """Makes an edit. Whether or not gen reads the parser again, its result must be that of a run with no cache."""
    project.edit("work.py", old, new)
    timings = project.run("gen", "--timings").stderr
    project.run("check", "--no-cache")
    return "cached" not in timings


def test_edits_to_functions_that_are_not_called_cost_no_reading(project):
    start(project)
    for old, new in [
        ('print("working")', 'total = 1\n\n    print("working", total)'),
        ('print("saving")', 'print("louder")'),  # the words of a default that is computed
        ("def size():", "# A comment.\ndef size():"),
    ]:
        assert not is_read_again(project, old, new), new
    assert project.version == "0.1.0"


def test_any_edit_that_the_parser_can_see_is_read(project):
    start(project)
    for old, new in [
        ("return 10", "return 11"),
        ("Which kind.", "What kind."),
        ("Runs.", "Works."),
        ("first=1", "first=2"),
        ("first=2", "second=2"),
        ('print("working")', "yield"),
        ('"b"', '"c"'),
        ("return 11", "return later()"),
        ("return 7", "return 8"),
    ]:
        before = project.read("plugin/contract.json")
        assert is_read_again(project, old, new), new
        assert project.read("plugin/contract.json") != before, new


@pytest.mark.parametrize(
    "use",
    [
        "p.add_argument('--lines', type=int, default=len(inspect.getsource(work.later)))",
        "t = threading.Thread(target=lambda: p.add_argument('--n', default=work.later())); t.start(); t.join()",
        "p.add_argument('--n', type=int, default=work.later.__code__.co_consts[-1])",
        "import os; p.add_argument('--n', type=int, default=os.path.getsize(work.__file__))",
        "import os; p.add_argument('--n', default=sum(e.stat().st_size for e in os.scandir() if e.name == 'work.py'))",
        "import sys; sys.setprofile(None); p.add_argument('--n', type=int, default=work.later())",
    ],
)
def test_a_function_that_is_used_out_of_sight_counts(project, use):
    start(project, use)
    before = project.read("plugin/contract.json")
    assert is_read_again(project, "return 7", "return 77")
    assert project.read("plugin/contract.json") != before


def test_a_syntax_error_in_a_function_that_is_not_called_is_reported(project):
    start(project)
    project.edit("work.py", "return 7", "break")
    assert re.search(r"SyntaxError: .* at \S*work.py, line 20;", project.run("gen", code=None).stderr)


def test_syntax_that_only_the_projects_python_lacks_is_reported(project):
    if not (python := corpus.find_python("3.9")):
        pytest.skip("needs Python 3.9")
    start(project, config=f'python = "{python}"\n')
    assert not is_read_again(project, "return 7", "return 8")
    project.edit("work.py", "return 8", "match 1:\n        case 1: pass")
    assert "SyntaxError" in project.run("gen", code=None).stderr


def test_a_thread_does_not_make_other_functions_count(project):
    start(project, "t = threading.Thread(target=lambda: __import__('colorsys')); t.start(); t.join()")
    assert not is_read_again(project, 'print("saving")', 'print("louder")')


def test_a_kept_result_does_not_undo_a_repair(project, tmp_path):
    (tmp_path / "flag").write_text("--one")
    source = f'[scripts.x]\ncommand = ["sh", "-c", "echo usage: x $(cat {tmp_path}/flag)"]\ninputs = ["work.py"]\n'
    project.write({"plugin-gen.toml": source, "work.py": ""})
    time.sleep(0.03)
    project.run("gen")
    (tmp_path / "flag").write_text("--two")
    project.run("check")  # `inputs` leaves that file out
    project.run("gen", "--no-cache")
    project.run("gen")
    assert "--two" in project.reference("scripts.md")


def test_a_lazy_groups_defaults_are_kept_and_watched(project):
    code = """
import click
class Lazy(click.Group):
    def list_commands(self, context):
        return ["go"]
    def get_command(self, context, name):
        return click.Command("go", params=[click.Option(["--to"], default="yonder")])
main = Lazy()
"""
    project.write({"plugin-gen.toml": CONFIG, "acme_cli.py": "from work import main", "work.py": code})
    project.run("gen")
    project.git("init")
    project.commit()
    assert "yonder" in project.reference("cli.md")
    assert is_read_again(project, "yonder", "hither")
    assert "hither" in project.reference("cli.md")
