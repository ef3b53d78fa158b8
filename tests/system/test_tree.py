"""The modes of files where neither the system nor git has them."""

from generator.system import tree


def test_without_execute_bits_or_git_the_content_says_what_is_a_program(tmp_path, monkeypatch):
    files = {"script": b"#!/bin/sh\n", "compiled": b"\x7fELF\2", "page.md": b"# Title", "empty": b"", "a.cmd": b"exit"}
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    (tmp_path / "a.cmd").chmod(0o755)  # as Windows reports it

    def programs():
        return {path for path, mode in tree.working(tmp_path).modes.items() if mode == tree.EXECUTABLE}

    assert programs() == {"a.cmd"}
    monkeypatch.setattr(tree, "_HAS_EXECUTE_BITS", False)
    assert programs() == {"script", "compiled"}
