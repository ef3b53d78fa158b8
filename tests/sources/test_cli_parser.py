import json
import os
import sys
import textwrap
import time

import pytest

from tests.support import corpus, roundtrip

CONFIG = '[cli.acme]\nparser = "acme_cli:main"\n'
RAN = "open('ran', 'w').close()"

ARGPARSE = '''
import argparse, enum

class Colour(enum.Enum):
    RED = "red"
    BLUE = "blue"

def main():
    """Keeps things.

        Indented, as Python 3.13 would not leave it.
    """
    parser = argparse.ArgumentParser(description=main.__doc__, fromfile_prefix_chars="@")
    parser.add_argument("--app", help="the application")
    parser.add_argument("--version", action="version", version="1")
    verbs = parser.add_subparsers()
    add = verbs.add_parser("add", aliases=["a"], help="Add 100%% of it", description=main.__doc__)
    add.add_argument("target")
    add.add_argument("more", nargs="*", metavar="FILE")
    add.add_argument("-v", "--verbose", action="count")
    add.add_argument("-m", "--message", "--msg", default="hello", help="says %(default)s")
    add.add_argument("-x")
    add.add_argument("--files", nargs="*")
    add.add_argument("--pair", nargs=2, action="append", metavar=("KEY", "VALUE"))
    add.add_argument("--when", nargs="?", const="now")
    add.add_argument("--cache", action=argparse.BooleanOptionalAction, default=True, help="keep it")
    add.add_argument("--no-check", action="store_false", dest="check")
    add.add_argument("--sync", action="store_true", default=None)
    add.add_argument("--async", action="store_false", dest="sync")
    add.add_argument("--colour", type=Colour, choices=Colour, default=Colour.RED)
    add.add_argument("--level", type=int, choices=range(1, 1000000))
    add.add_argument("--secret-door", help=argparse.SUPPRESS)
    either = add.add_mutually_exclusive_group()
    either.add_argument("--json", action="store_true")
    either.add_argument("--csv", action="store_true")
    db = verbs.add_parser("db")
    db.add_argument("name")
    run = db.add_subparsers().add_parser("run")
    run.add_argument("--ratio", type=float, required=True)
    run.add_argument("script")
    run.add_argument("rest", nargs=argparse.REMAINDER)
    verbs.add_parser("internal", help=argparse.SUPPRESS)
    parser.parse_args()
    open("ran", "w").close()
'''

CLICK = '''
import enum, click

class Colour(enum.Enum):
    RED = 1

@click.group()
@click.option("--app", callback=lambda *_: open("ran", "w").close())
@click.option("--verbose", is_flag=True)
@click.version_option("1")
def main(**_):
    open("ran", "w").close()

@main.command()
@click.argument("sources", nargs=-1)
@click.argument("target")
@click.option("-e", "env", multiple=True)
@click.option("-v", "--verbose", count=True)
@click.option("--cache/--no-cache", default=True)
@click.option("--upper", "case", flag_value="upper")
@click.option("--lower", "case", flag_value="lower")
@click.option("--column", type=(str, click.Choice(["int", "text"])), multiple=True)
@click.option("--colour", type=click.Choice(Colour), default=Colour.RED)
@click.option("--port", type=click.IntRange(1, 9), default=3)
@click.option("--when", is_flag=False, flag_value="now")
@click.option("--late", default=lambda: open("ran", "w").close())
@click.option("--name", prompt=True)
@click.option("--secret-door", hidden=True)
def copy(**_):
    """Copy things.

    \\b
    acme copy a b
    acme copy c d
    \\f
    :param: for developers
    """

main.add_command(copy, "cp")
main.command("internal", hidden=True)(lambda: None)
main.command("run", context_settings={"allow_extra_args": True})(lambda: None)
'''

TYPER = '''
import enum, pathlib, typing, typer

class Colour(str, enum.Enum):
    RED = "red"
    BLUE = "blue"

app, db = typer.Typer(rich_markup_mode="rich"), typer.Typer()
app.add_typer(db, name="db")

@db.command()
def drop(
    names: list[str] = typer.Argument(help="The [bold]tables[/bold]"),
    colour: Colour = Colour.RED,
    size: tuple[int, int] = (1, 2),
    jobs: int = typer.Option(1, min=1),
    to: typing.Optional[pathlib.Path] = None,
    force: bool = False,
):
    """Drop [red]tables[/red]."""
    open("ran", "w").close()

def main():
    app()
'''


def program(project, code, config=""):
    project.write({"plugin-gen.toml": CONFIG + config, "acme_cli.py": textwrap.dedent(code)}).run("gen")
    assert not (project.root / "ran").exists()
    return project.contract["cli"]["acme"]


def verbs(entry):
    return {" ".join(command["path"]): command for command in entry["commands"]}


def simple(*lines):
    body = "\n".join(f"    {line}" for line in lines)
    return f"import argparse, os\ndef main():\n    p = argparse.ArgumentParser()\n{body}\n    p.parse_args()\n"


def test_a_parser_is_read_where_home_is_not_set(project, monkeypatch, tmp_path):
    monkeypatch.setenv("PLUGIN_GEN_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.delenv("HOME")
    assert list(verbs(program(project, simple("p.add_argument('--all')")))[""]["options"]) == ["all"]


def test_only_an_edited_module_is_compiled_again_and_damaged_bytecode_is_a_miss(project, monkeypatch, tmp_path):
    monkeypatch.setenv("PLUGIN_GEN_CACHE_DIR", str(tmp_path / "cache"))
    # The help tells whether the module `other` had to be compiled.
    code = """\
        import argparse, sys
        compiled = []
        sys.addaudithook(lambda event, args: event == "compile" and compiled.append(str(args[1])))
        import other
        def main():
            p = argparse.ArgumentParser()
            p.add_argument("--%s", help=str(any(name.endswith("other.py") for name in compiled)))
            p.parse_args()
    """
    project.write({"other.py": "VALUE = 1\n"})

    def compiles_other(flag):
        return verbs(program(project, textwrap.dedent(code % flag)))[""]["options"][flag]["description"]

    assert [compiles_other("one"), compiles_other("two")] == ["True", "False"]
    for file in (tmp_path / "cache").glob("checkouts/*/bytecode-*"):
        file.write_bytes(file.read_bytes()[:-9])
    assert compiles_other("six") == "True"


def test_argparse_is_read_from_inside_main(project):
    entry = program(project, ARGPARSE)
    add, run = verbs(entry).values()
    options = add["options"]
    assert (entry["summary"], list(verbs(entry))) == ("Keeps things.", ["add", "db run"])
    assert (add["summary"], add["aliases"]) == ("Add 100% of it", ["a"])
    assert [(p["name"], p["required"]) for p in add["positionals"]] == [("target", True), ("more", False)]
    assert options["message"] == {
        **{"type": "string", "short": "m", "aliases": ["--msg"], "default": "hello", "description": "says hello"}
    }
    assert options["x"] == {"type": "string", "flag": "-x"}
    assert options["cache"] == {"type": "boolean", "negation": "--no-cache", "default": True, "description": "keep it"}
    assert options["no-check"] == {"type": "boolean"}
    assert options["sync"]["negation"] == "--async"
    assert options["colour"] == {"type": "string", "choices": ["blue", "red"], "default": "red"}
    assert options["level"] == {"type": "integer", "minimum": 1, "maximum": 999999}
    assert options["app"]["depth"] == 0
    assert add["exclusive"] == [["async", "sync"], ["csv", "json"]]
    assert not {"help", "version", "secret-door"} & set(options)
    assert (run["required"], run["positionals"][0]["depth"]) == (["ratio"], 1)
    assert "`acme [global options] db <name> run --ratio NUM <script> [rest…]`" in project.reference("cli.md")


def test_click_is_read_without_running_a_callback(project):
    found = verbs(program(project, CLICK))
    copy, options = found["copy"], found["copy"]["options"]
    assert list(found) == ["copy", "run"]
    assert (copy["aliases"], copy["description"]) == (["cp"], "acme copy a b\nacme copy c d")
    assert (copy["required"], copy["exclusive"]) == (["name"], [["lower", "upper"]])
    assert options["verbose"]["type"] == "count"
    assert options["global-verbose"] == {"type": "boolean", "flag": "--verbose", "depth": 0}
    assert options["column"]["choicesAt"] == [[], ["int", "text"]]
    assert options["colour"] == {"type": "string", "choices": ["RED"], "default": "RED"}
    assert options["port"] == {"type": "integer", "minimum": 1, "maximum": 9, "default": 3}
    assert options["late"] == {"type": "string"}
    assert found["run"]["positionals"][0]["multiple"]
    assert "secret-door" not in json.dumps(project.contract) + project.reference("cli.md")


@pytest.mark.parametrize("attribute", ["main", "app"])
def test_typer_is_read_without_its_markup_and_completion_flags(project, attribute):
    project.write({"acme_cli.py": TYPER, "plugin-gen.toml": CONFIG.replace("main", attribute)}).run("gen")
    drop = verbs(project.contract["cli"]["acme"])["db drop"]
    assert (drop["summary"], drop["positionals"][0]["description"]) == ("Drop tables.", "The tables")
    assert drop["options"] == {
        "colour": {"type": "string", "choices": ["blue", "red"], "default": "red"},
        "force": {"type": "boolean", "negation": "--no-force", "default": False},
        "jobs": {"type": "integer", "minimum": 1, "default": 1},
        "size": {"type": "integer", "nargs": 2, "default": [1, 2]},
        "to": {"type": "string", "metavar": "PATH"},
    }


@pytest.mark.parametrize("code", [ARGPARSE, CLICK, TYPER], ids=["argparse", "click", "typer"])
def test_the_real_parser_reads_back_each_call(project, code):
    entry = program(project, code)
    read, refused = roundtrip.check(sys.executable, "acme_cli:main", "acme", entry, project.root, 300)
    assert read > len(refused)


@pytest.mark.parametrize("version", ["3.9", "3.13"])
def test_another_python_without_plugin_gen_gives_the_same_bytes(project, version):
    if not (python := corpus.find_python(version)):
        pytest.skip(f"no Python {version}")
    program(project, ARGPARSE)
    project.write({"plugin-gen.toml": f'python = "{python}"\n{CONFIG}'}).run("check")


BUILD = """import argparse, sys
def build():
    p = argparse.ArgumentParser(%s)
    p.add_argument("--real")
    return p
"""
STYLES = {
    "object": BUILD % "" + "main = build()",
    "factory": BUILD % "" + "main = build",
    "factory of a tuple": BUILD % "" + "def main(): return build(), None",
    "at import": BUILD % "" + f"build().parse_args()\n{RAN}",
    "argv parameter": BUILD % "" + f"def main(argv): build().parse_args(argv[1:]); {RAN}",
    "async": BUILD % "" + f"async def main(): build().parse_args(); {RAN}",
    "swallows everything": BUILD % "" + f"def main():\n    try: build().parse_args()\n    finally: {RAN}",
    "no help flag": BUILD % "add_help=False" + f"def main(): build().parse_args(); {RAN}",
    "lets help through": BUILD % "add_help=False, description='x'" + f"def main(): build().parse_known_args(); {RAN}",
    "ignores argv": BUILD % "" + f"def main(): build().parse_args([]); {RAN}",
    "prints help itself": BUILD % "" + "def main(): print(build().format_help())",
    "pre-parser": BUILD % ""
    + "def main(): argparse.ArgumentParser(add_help=False).parse_known_args(); build().parse_known_args()",
    "collects defaults first": "import argparse\ndef main():\n    p = argparse.ArgumentParser()\n"
    "    p.parse_args([])\n    p.add_argument('--real')\n    p.parse_args()",
    "noisy": BUILD % "" + "def main(): print('{'); sys.stdout = None; build().parse_args()",
}


@pytest.mark.parametrize("code", STYLES.values(), ids=STYLES)
def test_the_complete_parser_is_found_and_the_command_never_runs(project, code):
    assert list(verbs(program(project, code))[""]["options"]) == ["real"]


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("import missing_module", "No module named 'missing_module' at ./acme_cli.py, line 1"),
        ("other = 1", 'finds no "main" in acme_cli'),
        ("def main(): print('usage')", "ended without showing the help of an argparse, click or typer parser"),
        ("def main(): raise SystemExit('no licence')", 'exited saying "no licence"'),
        (BUILD % "add_help=False" + f"def main(): build().parse_known_args(); {RAN}", "was stopped"),
        ("import time\ndef main(): time.sleep(60)", "did not finish"),
    ],
)
def test_a_parser_that_cannot_be_read_is_a_failed_source(project, code, said):
    timeout = "timeout = 1" if "sleep" in code else ""
    before = project.write({"plugin-gen.toml": CONFIG + timeout, "acme_cli.py": code}).tree()
    stderr = project.run("gen", code=3).stderr
    assert said in stderr and "Traceback" not in stderr
    assert project.tree() == before


MACHINE = """
import argparse, datetime, getpass, os, pathlib, platform, pwd, random, shutil, socket, sys, tempfile, time, uuid
sys.path.append('site-packages')
import library
def main():
    if os.path.exists(".env"):
        os.environ.update(line.split("=") for line in open(".env").read().split())
    p = argparse.ArgumentParser(epilog=f"Runs on {socket.gethostname()} in {os.getcwd()}/data.")
    for name, default in dict(
        cwd=os.getcwd(), folder=pathlib.Path.cwd().resolve().name, home=pathlib.Path.home() / "x",
        tmp=tempfile.gettempdir(), jobs=os.cpu_count() + 4, seed=random.randrange(10**6), id=str(uuid.uuid4()),
        user=getpass.getuser(), uid=os.getuid(), host=platform.node(), pid=os.getpid(), exe=sys.executable,
        shell=shutil.which("sh"), year=datetime.datetime.now().year, day=str(datetime.date.today()),
        month=datetime.datetime.now(datetime.timezone.utc).month, hour=datetime.datetime.utcnow().hour,
        account=pwd.getpwuid(os.getuid()).pw_name, gid=pwd.getpwnam(getpass.getuser()).pw_gid,
        port=8000 + os.geteuid() % 100, job="job-%d" % os.getuid(), installed=library.YEAR,
        owner=int(os.environ.get("OWNER", os.getuid())), digits=str(os.getgid()),
        stamp=time.strftime("%Y"), python="%d.%d" % sys.version_info[:2], hashseed=int(os.environ["PYTHONHASHSEED"]),
        width=shutil.get_terminal_size().columns, token=os.environ["TOKEN"], file=open("token.txt").read(),
    ).items():
        name = "api-key" if name == "file" else name
        p.add_argument(f"--{name}", default=default, help="some (default: %(default)s)")
        p.add_argument(f"--{name}-too", default=default, help=f"some (default: {default})")
    p.add_argument("--object", default=object(), help="some (default: %(default)r)")
    p.add_argument("--pin", type=int, default=int(os.environ["PIN"]), help="some (default: %(default)s)")
    p.add_argument("--dotenv", default=os.environ.get("DOTENV"), help="some")
    p.add_argument("--leaked", default=os.environ.get("LEAKED"), help="some")
    p.add_argument("--kept", default="/etc/acme.conf", help="needs Python 3.11 (default: %(default)s)")
    p.parse_args()
"""


def test_nothing_of_the_machine_or_the_environment_reaches_the_output(project, monkeypatch):
    for name, value in {"MY_TOKEN": "hunter2-hunter2", "MY_PIN": "4711", "LEAKED": "hunter3"}.items():
        monkeypatch.setenv(name, value)
    project.write({".env": "DOTENV=hunter4", "token.txt": "hunter5"})
    project.write({"site-packages/library.py": "from datetime import datetime\nYEAR = datetime.now().year"})
    command = verbs(program(project, MACHINE, 'env = {TOKEN = "${MY_TOKEN}", PIN = "${MY_PIN}"}'))[""]
    kept = command["options"].pop("kept")
    assert (kept["default"], kept["description"]) == ("/etc/acme.conf", "needs Python 3.11 (default: /etc/acme.conf)")
    assert command["summary"] == "Runs on … in ./data."
    assert [name for name, option in command["options"].items() if "default" in option] == []
    assert {option["description"] for option in command["options"].values()} <= {
        *("some", "some (default: .)", "some (default: ~/x)", "some (default: ~)")
    }


@pytest.mark.parametrize(
    "check",
    [
        "os.stat('.').st_uid == os.getuid() == os.geteuid()",
        "str(os.getgid()) == subprocess.check_output(['id', '-g'], text=True).strip()",
        "pwd.getpwnam(getpass.getuser()).pw_uid == os.getuid()",
        "pathlib.Path().owner() == getpass.getuser()",
        "type(datetime.datetime.now()) is type(tomllib.loads('at = 2020-01-01T00:00:00')['at']) is datetime.datetime",
    ],
)
def test_a_program_that_checks_its_surroundings_is_read(project, check):
    code = simple(
        "import datetime, getpass, pathlib, pwd, subprocess, tomllib", f"assert {check}", "p.add_argument('--a')"
    )
    assert list(verbs(program(project, code))[""]["options"]) == ["a"]


def test_a_written_number_that_happens_to_be_the_users_id_stays(project):
    uid = os.getuid()
    code = simple(
        "str(os.getuid())",
        f"p.add_argument('--limit', type=int, default={uid}, help='at most %(default)s')",
        f"p.add_argument('--name', default='job-{uid}', help='{uid} is allowed')",
    )
    assert verbs(program(project, code))[""]["options"] == {
        "limit": {"type": "integer", "default": uid, "description": f"at most {uid}"},
        "name": {"type": "string", "default": f"job-{uid}", "description": f"{uid} is allowed"},
    }


def runs(project):
    """Whether check had to read the parser again."""
    time.sleep(0.03)  # a file changed in the same tick as a run is not trusted
    return "cached" not in project.run("check", "--timings", code=None).stderr


def test_the_cache_holds_until_something_that_the_parser_saw_changes(project):
    code = simple(
        "import helper, json",
        "p.add_argument(helper.FLAG, choices=json.load(open('data/choices.json')))",
        "[p.add_argument('--' + name) for name in os.listdir('extras')]",
        "os.path.exists('switch') and p.add_argument('--switched')",
        "try: import optional; p.add_argument('--optional')",
        "except ImportError: pass",
    )
    project.write({"helper.py": "FLAG = '--one'", "data/choices.json": '["a"]', "extras/first": ""})
    project.write({"README.md": "", "unrelated.py": ""})
    program(project, code)
    for edit in (
        {"helper.py": "FLAG = '--two'"},
        {"data/choices.json": '["b"]'},
        {"extras/second": ""},
        {"switch": ""},
        {"optional.py": ""},
        {"helper/__init__.py": "FLAG = '--package'"},
        {"src/helper.py": "FLAG = '--src'"},
    ):
        runs(project)
        assert not runs(project)
        project.write(edit).run("check", code=1)
        project.run("gen")
    runs(project)
    assert not runs(project.write({"README.md": "new", "unrelated.py": "new"}))


def test_a_stale_pyc_is_not_believed(project):
    program(project, simple("p.add_argument('--one')"))
    project.call(sys.executable, "-m", "compileall", "acme_cli.py")
    source = project.root / "acme_cli.py"
    before = source.stat()
    project.edit("acme_cli.py", "--one", "--two")
    os.utime(source, ns=(before.st_atime_ns, before.st_mtime_ns))
    project.run("gen")
    assert "--two" in project.reference("cli.md")


@pytest.mark.parametrize(("inputs", "again"), [("", True), ('inputs = ["acme_cli.py"]', False)])
def test_a_parser_that_starts_a_process_is_cached_only_with_inputs(project, inputs, again):
    program(project, simple("os.system('true')"), inputs)
    runs(project)
    assert runs(project) == again


def clicked(*decorators, head="import click", group=""):
    lines = "\n".join(decorators)
    return f"{head}\n@click.group({group})\ndef main(): pass\n@main.command()\n{lines}\ndef go(**_): 'Go.'\n"


def test_variables_defaults_in_words_and_case_are_read_from_click(project):
    code = clicked(
        "@click.argument('place', envvar='ACME_PLACE')",
        "@click.option('--region', envvar=['ACME_REGION', 'REGION', 'not a name'], allow_from_autoenv=False)",
        "@click.option('--to', default=lambda: 1, show_default='the last one used', help='Where.')",
        "@click.option('--form', type=click.Choice(['json', 'csv'], case_sensitive=False))",
        "@click.option('--pair', type=(str, click.Choice(['int'], case_sensitive=False)))",
        "@click.option('--strict', type=click.Choice(['a']))",
        group="context_settings={'auto_envvar_prefix': 'ACME'}",
    )
    go = verbs(program(project, code))["go"]
    options = go["options"]
    assert go["positionals"][0]["env"] == ["ACME_PLACE"]
    assert (options["region"]["env"], options["to"]["env"]) == (["ACME_REGION", "REGION"], ["ACME_GO_TO"])
    assert options["to"]["description"] == "Where. (default: the last one used)"
    assert [name for name, option in options.items() if option.get("ignoreCase")] == ["form", "pair"]


READERS = {
    "click": """
        import click
        main = click.Group()
        for name, kind in dict(
            reads=click.File(), reads_bytes=click.File("rb"), reads_path=click.Path(allow_dash=True),
            writes=click.File("w"), writes_path=click.Path(allow_dash=True, writable=True), path=click.Path(),
        ).items():
            main.add_command(click.Command(name, params=[click.Argument(["file"], type=kind)]))
        """,
    "typer": """
        import pathlib, typer
        main = typer.Typer()
        @main.command("reads")
        def _(file: typer.FileText): pass
        @main.command("reads_bytes")
        def _(file: typer.FileBinaryRead): pass
        @main.command("reads_path")
        def _(file: pathlib.Path = typer.Argument(allow_dash=True)): pass
        @main.command("writes")
        def _(file: typer.FileTextWrite, other: pathlib.Path): pass
        """,
    "argparse": """
        import argparse, sys
        main = argparse.ArgumentParser()
        verbs = main.add_subparsers()
        verbs.add_parser("reads").add_argument("file", type=argparse.FileType())
        verbs.add_parser("reads_bytes").add_argument("--file", type=argparse.FileType("rb"))
        verbs.add_parser("reads_path").add_argument("--file", type=open, default=sys.stdin)
        verbs.add_parser("writes").add_argument("--file", type=argparse.FileType("w"), default=sys.stdout)
        """,
}


@pytest.mark.parametrize("code", READERS.values(), ids=READERS)
def test_only_a_verb_that_opens_a_dash_for_reading_takes_stdin(project, code):
    commands = verbs(program(project, code))
    assert [name for name, command in commands.items() if command.get("stdin")] == [
        "reads",
        "reads_bytes",
        "reads_path",
    ]


SEED = """Fill it.

    It takes
    a while. For example:

        acme db seed \\\\
            --rows 3    # a few

        acme db seed
    """
GROUPS = {
    "click": f'''
import click
@click.group(epilog="Examples:\\n  acme db seed\\n  acme db  seed")
def main(): "Keeps books."
@main.group(epilog="Back up first.")
def db(): "The ledger."
@db.command()
def seed():
    """{SEED}"""
main.group("debug", hidden=True, help="Private.")(lambda: 0).command("dump")(lambda: 0)
''',
    "argparse": f'''
import argparse
main = argparse.ArgumentParser(description="Keeps books.", epilog="Examples:\\n  acme db seed\\n  acme db  seed")
db = main.add_subparsers().add_parser("db", help="The ledger.", epilog="Back up first.")
db.add_subparsers().add_parser("seed", description="""{SEED}""")
''',
}


@pytest.mark.parametrize("code", GROUPS.values(), ids=GROUPS)
def test_groups_keep_their_text_and_examples_their_layout(project, code):
    entry = program(project, code)
    assert (entry["summary"], entry["description"]) == ("Keeps books.", "Examples:\n  acme db seed\n  acme db  seed")
    assert entry["groups"] == {"db": {"summary": "The ledger.", "description": "Back up first."}}
    assert verbs(entry)["db seed"]["description"] == (
        "It takes a while. For example:\n    acme db seed \\\n        --rows 3    # a few\n\n    acme db seed"
    )


def test_a_groups_text_holds_nothing_of_the_machine(project):
    code = "import click, socket\nmain = click.Group(epilog=f'Top.\\n\\nOn {socket.gethostname()} only')\n"
    entry = program(project, code + "main.group('db', help=main.epilog)(lambda: 0).command('go')(lambda: 0)")
    assert entry["description"] == entry["groups"]["db"]["description"] == "On … only"


def test_option_groups_give_their_rules(project):
    kinds = {"a": "RequiredMutuallyExclusive", "b": "MutuallyExclusive", "c": "RequiredAll", "d": "RequiredAny"}
    decorators = [
        f"@optgroup(cls={kind}OptionGroup)\n@optgroup.option('--{name}1')\n@optgroup.option('--{name}2')"
        for name, kind in kinds.items()
    ]
    go = verbs(program(project, clicked(*decorators, head="import click\nfrom click_option_group import *")))["go"]
    assert list(go["options"]) == [name + number for name in kinds for number in "12"]
    assert (go["oneRequired"], go["exclusive"], go["required"]) == ([["a1", "a2"]], [["b1", "b2"]], ["c1", "c2"])
    assert go["description"] == "Give at least one of --d1, --d2."


@pytest.mark.parametrize(("markup", "shown"), [("rich", "A big one."), ("ansi", "A [bold]big[/] one.")])
def test_rich_clicks_markup_goes_only_where_it_is_markup(project, markup, shown):
    head = f"import rich_click as click\nclick.rich_click.TEXT_MARKUP = '{markup}'"
    go = verbs(program(project, clicked("@click.option('--n', help='A [bold]big[/] one.')", head=head)))["go"]
    assert go["options"]["n"]["description"] == shown


def test_asyncclick_is_read_as_click_is(project):
    expected = program(project, CLICK)
    assert program(project, CLICK.replace("import enum, click", "import enum, asyncclick as click")) == expected


HOSTS = {
    "click": ("import click\nmain = verbs = click.Group()", "verbs.command('{}')(lambda: None)"),
    "argparse": (
        "import argparse\nmain = argparse.ArgumentParser()\nverbs = main.add_subparsers()",
        "verbs.add_parser('{}')",
    ),
}


@pytest.mark.parametrize(("start", "add"), HOSTS.values(), ids=HOSTS)
def test_verbs_that_an_installed_extension_registers_are_left_out(project, start, add):
    def package(folder, name, entry_points):
        return {
            f"{folder}/{name}.py": f"def register(verbs): {add.format(name)}",
            f"{folder}/{name}-1.dist-info/METADATA": f"Name: {name}\nVersion: 1",
            f"{folder}/{name}-1.dist-info/entry_points.txt": f"[{entry_points}]\n{name} = {name}:register",
        }

    project.write(package("site-packages", "extension", "acme") | package("src", "sibling", "acme"))
    project.write(package("site-packages", "library", "console_scripts"))
    code = f"""import importlib.metadata, os, sys
sys.path.append(os.path.abspath("site-packages"))
import library
{start}
{add.format("own")}
library.register(verbs)
for point in importlib.metadata.entry_points(group="acme"): point.load()(verbs)
"""
    done = project.write({"plugin-gen.toml": CONFIG, "acme_cli.py": code}).run("gen")
    assert list(verbs(project.contract["cli"]["acme"])) == ["library", "own", "sibling"]
    assert "the installed package extension adds verbs that are left out: extension" in done.stdout + done.stderr


HELPER = """import argparse
def main():
    p = argparse.ArgumentParser(add_help=False)
    p.add_argument("--help", action="store_true")
    p.add_argument("--quiet", action="store_true")
    p.parse_known_args()
    print(%r)
"""


@pytest.mark.parametrize(
    "code",
    [
        HELPER % "Options:\n  --quiet\n\nAvailable commands:\n  add  Adds it",
        HELPER % "Options:\n  --quiet\n  -a, --all\n  --deep",
        "import click\nmain = click.Group()",
        "def main(): print('usage: acme VERB')",
    ],
    ids=["verbs", "flags", "empty", "another framework"],
)
def test_a_parser_that_is_not_the_programs_own_is_refused_with_a_way_out(project, code):
    stderr = project.write({"plugin-gen.toml": CONFIG, "acme_cli.py": code}).run("gen", code=3).stderr
    assert "set `command` in place of `parser`" in stderr


def test_a_program_that_prints_its_own_help_for_its_parser_is_read(project):
    assert list(verbs(program(project, HELPER % "Options:\n  --help\n  --quiet"))[""]["options"]) == ["quiet"]
