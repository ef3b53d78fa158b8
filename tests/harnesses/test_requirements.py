import subprocess

import pytest

from generator.bundle import scan as bundle
from generator.core.documents import MAX_BYTES
from generator.core.errors import InputError
from generator.harnesses import requirements
from tests.support.projects import MANIFEST
from tests.support.wired import manifest, need, skill

GATE = need("gate", "turn-end")


def faults(project, document):
    project.write({"plugin/plugin.json": document, "plugin/handlers/one": "#!/bin/sh\n", "plugin/plain.cmd": "rem\n"})
    try:
        requirements.checked(bundle.standalone(project.root / "plugin").bundle)
    except InputError as error:
        return [*map(str, error.messages)]
    return ()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"hardRequired": None}, '"hardRequired" is missing'),
        ({"hardRequired": "false"}, "not of type boolean"),
        ({"hardRequierd": True}, 'did you mean "hardRequired"'),
        ({"minTier": "T5"}, "not one of T1"),
        ({"kind": "gate"}, "not one of blocking-gate"),
        ({"id": "a\n"}, "on one line"),
        ({"id": ["a"]}, "not of type string"),
        ({"event": "turn-ends"}, "not one of session-start"),
        ({"event": "file-read"}, "does not suit the kind blocking-gate"),
        ({"kind": "observation-signal"}, "does not suit"),
        ({"kind": "lifecycle-signal", "loopGuardRequired": True}, "only on a blocking-gate"),
        ({"path": "./handlers/one"}, "has no meaning"),
        ({"handler": None}, '"handler" is missing'),
        ({"handler": "../plugin-gen.toml"}, "not a path inside"),
        ({"handler": "./handlers/../../x"}, "not a path inside"),
        ({"handler": "/bin/sh"}, "not a path inside"),
        ({"handler": "handlers\\one"}, "forward slashes"),
        ({"handler": "./handlers"}, "not a file"),
        ({"handler": "./" + "x" * 5000}, "not a file"),
        ({"handler": "./plain.cmd"}, "chmod +x"),
        ({"handlerWindows": "./handlers/one"}, ".exe, .com, .bat or .cmd"),
        ({"handlerWindows": "./gone.cmd"}, "not a file"),
        ({"fallbackSkill": "skil"}, 'did you mean "skill"'),
        ({"fallbackSkill": "skill", "event": "tool-pre"}, "legal only on"),
        ({"timeout": 0}, "less than the minimum"),
    ],
)
def test_a_bad_requirement_is_named_with_its_cause(project, change, cause):
    entry = {key: value for key, value in (GATE | change).items() if value is not None}
    [fault] = faults(project, manifest(entry, skill()))
    assert 'plugin.json: extensions."dev.whippletree.v1".requires[0]' in fault and cause in fault


def test_every_fault_is_reported_at_once(project):
    found = faults(project, manifest(GATE | {"minTier": 1}, GATE | {"handler": "./gone"}, 7, version="1.2.0"))
    for cause in ("contractVersion", "[0].minTier", "[1].id", "[1].handler", "[2]: 7"):
        assert sum(cause in fault for fault in found) == 1


def test_a_windows_handler_needs_the_newer_contract_version(project):
    entry = GATE | {"handlerWindows": "./plain.cmd", "description": "Why."}
    assert not faults(project, manifest(entry))
    assert "1.1.0" in faults(project, manifest(entry, version="1.0.0"))[0]


def test_a_misspelt_namespace_does_not_drop_the_gates_in_silence(project):
    assert "unknown format" in faults(project, MANIFEST | {"extensions": {"dev.whippletree.v2": {}}})[0]


def test_a_handler_that_installing_would_lose_is_an_error(project):
    project.write({".gitignore": "hidden\n", "plugin/hidden": "#!/bin/sh\n"}).git("init", "-q")
    (project.root / "plugin/link").symlink_to("handlers/one")
    ignored, linked = faults(project, manifest(GATE | {"handler": "hidden"}, GATE | {"id": "b", "handler": "link"}))
    assert "stop git ignoring it" in ignored and "symbolic link" in linked


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        (b"#!/bin/sh\r\nexit 0\r\n", "CRLF"),
        (b"\xef\xbb\xbf#!/bin/sh\n", "byte order mark"),
        (b"#!/bin/sh\necho '\r\n'\n", None),
        (b"\x7fELF\r\n", None),
        (b"\x7fELF" + bytes(MAX_BYTES), None),
    ],
    ids=["crlf", "bom", "crlf in the body", "binary", "large binary"],
)
def test_a_script_whose_first_line_cannot_start_is_an_error(project, script, cause):
    project.write({"plugin/script": script}).root.joinpath("plugin/script").chmod(0o755)
    program = {"id": "program", "kind": "executable-path", "path": "script", "minTier": "T1", "hardRequired": True}
    found = faults(project, manifest(GATE | {"handler": "script"}, program))
    assert [cause in fault for fault in found] == ([True, True] if cause else [])


@pytest.mark.parametrize("file_mode", ["true", "false"])
def test_the_remedy_for_a_handler_that_is_not_executable_works(project, monkeypatch, file_mode):
    monkeypatch.chdir(project.root)
    project.write({"plugin/it's mine": "exit 0\n"}).git("init", "-q")
    project.git("config", "core.fileMode", file_mode)
    project.git("add", ".")
    document = manifest(GATE | {"handler": "it's mine"})
    [fault] = faults(project, document)
    subprocess.run(fault.partition("; run ")[2], shell=True, check=True)
    assert not faults(project, document)


def test_a_skill_must_be_where_harnesses_look(project):
    assert "./skills/DIR" in faults(project, manifest(skill() | {"path": "./handlers"}))[0]
    assert "skills/other/SKILL.md is not a file" in faults(project, manifest(skill("other")))[0]
