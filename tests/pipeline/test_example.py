import tarfile

import pytest

from tests.support.projects import installed
from tests.support.serving import MODERN, Wire


@pytest.fixture
def example(tmp_path):
    return installed(tmp_path / "notes")


def test_the_examples_tools_keep_notes_and_a_new_flag_reaches_them(example):
    example.run("gen")
    major, minor, _ = example.version.split(".")
    example.edit(
        "src/notes/cli.py",
        "    listing = verbs",
        '    add.add_argument("--pin", action="store_true")\n    listing = verbs',
    )
    example.run("gen")
    assert example.version == f"{major}.{int(minor) + 1}.0"
    assert "--pin" in example.read("plugin/skills/notes/references/cli.md")
    with Wire(["python3", "-I", "-S", "plugin/runtime/serve.py"], example.root) as server:
        assert not server.call("notes_add", name="retry", text="-3 is wrong: [[limits]]", tag=["net"], pin=True)[
            "isError"
        ]
        listed = server.call("notes_list")["structuredContent"]["stdout"]
        assert listed == [{"name": "retry", "tags": ["net"], "links": ["limits"]}]
        assert not server.call("notes_remove", names=["retry"])["isError"]
        assert server.call("notes_show", name="retry")["structuredContent"]["exitName"] == "refused"


def test_the_examples_own_server_searches_and_its_script_backs_up(example):
    example.write({".notes/a.md": "See [[b]].", ".notes/b.md": "Retry twice. #net"})
    with Wire([example.root / ".venv/bin/notes", "serve"], example.root) as server:

        def call(name, /, **arguments):
            answer = server.ask("tools/call", name=name, arguments={"project": ".", **arguments}, _meta=MODERN)
            return answer["result"]["structuredContent"]["result"]

        assert call("search", words="RETRY") == [{"name": "b", "tags": ["net"], "opening": "Retry twice. #net"}]
        assert call("backlinks", name="b") == ["a"]
    example.call("scripts/backup", "saved.tar.gz")
    with tarfile.open(example.root / "saved.tar.gz") as archive:
        assert ".notes/a.md" in archive.getnames()


def test_the_examples_gate_blocks_once_on_a_broken_link_and_its_signal_logs_a_read(example):
    gate = "plugin/handlers/links-resolve.sh"
    example.call(gate)
    example.write({".notes/a.md": "See [[a]] and [[b]]."})
    assert example.call(gate, code=2).stderr.endswith(":\n.notes/a.md: [[b]]\n")
    example.call(gate, env={"ADAPTER_STOP_ACTIVE": "true"})
    for path in ("README.md", ".notes/a.md"):
        example.call("plugin/handlers/log-read.sh", env={"ADAPTER_PATH": str(example.root / path)})
    assert example.read(".notes/read.log") == "a\n"
