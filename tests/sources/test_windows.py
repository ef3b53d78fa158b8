"""Windows' layouts and paths, as far as they can be made on any system."""

from pathlib import PureWindowsPath
from types import SimpleNamespace

import pytest

from generator.sources import interpreter
from generator.sources.parser_reader.portable import Portable
from generator.sources.parser_reader.vocabulary import Vocabulary


@pytest.mark.parametrize("python", ["python.exe", "Scripts/python.exe"])
def test_the_packages_of_an_installation_and_of_a_venv_are_found(tmp_path, python):
    for folder in ("Lib/site-packages", "prefix/Lib/site-packages"):
        (tmp_path / folder).mkdir(parents=True)
    assert interpreter.site_packages(tmp_path / "prefix" / python) == [tmp_path / "prefix/Lib/site-packages"]


@pytest.mark.parametrize("written", ["data/notes.db", "/etc/acme/notes.db"])
def test_a_path_default_has_forward_slashes(written):
    watch = SimpleNamespace(code=[compile(f"x = {written!r}", "cli.py", "exec")], opened=set(), called=dict)
    portable = Portable(Vocabulary(watch), [])
    default = PureWindowsPath(written)
    assert portable.default("db", default) == written
    assert portable.text(f"Kept in {default}.", "db", default) == f"Kept in {written}."
