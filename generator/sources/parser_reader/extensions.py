"""Recognises the verbs that another installed distribution adds to the program through an entry point.

They differ from one machine to the next, and are not the project's to describe.
"""

from __future__ import annotations

import argparse
import configparser
import functools
import inspect
import os
import re
import sys
from collections.abc import Iterable
from typing import Any

from .machine import real_path
from .watch import Watch

_SCRIPTS = ("console_scripts", "gui_scripts")


class Extensions:
    def __init__(self, target: str, watch: Watch) -> None:
        self._own_package, self._watch = _package(target), watch
        self._root = real_path(os.getcwd()) + os.sep
        self._creators: dict[int, str] = {}
        self.left_out: dict[str, list[str]] = {}
        """The verbs that were left out, under the package that added them."""
        base: Any = argparse._SubParsersAction
        add_parser = base.add_parser

        # Nothing in an argparse parser says which module made it.
        def adding(*args: Any, **settings: Any) -> Any:
            parser, frame = add_parser(*args, **settings), inspect.currentframe()
            self._creators[id(parser)] = frame.f_back.f_globals.get("__name__", "") if frame and frame.f_back else ""
            return parser

        base.add_parser = adding

    def leaves_out(self, command: Any, path: list[str]) -> bool:
        """Returns whether a click command or an argparse parser is an extension's, and notes it if it is."""
        for package in sorted(set(map(_package, self._modules_of(command))) - {self._own_package}):
            if self._is_installed(package) and self._is_entry_point(package):
                self.left_out.setdefault(package, []).append(" ".join(path))
                return True
        return False

    def open_groups(self) -> list[str]:
        """Returns the groups that have further verbs where an extension is installed, whether or not one is here."""
        extended = {verb.rpartition(" ")[0] for verbs in self.left_out.values() for verb in verbs}
        return sorted(extended | {""} if self._own_package in self._watch.plugin_hosts else extended)

    def _modules_of(self, command: Any) -> Iterable[str]:
        if isinstance(command, argparse.ArgumentParser):
            return [self._creators.get(id(command), "")]
        return [getattr(inspect.unwrap(command.callback), "__module__", None) or ""] if command.callback else []

    def _is_installed(self, package: str) -> bool:
        """A project may itself be an extension of the program that it describes."""
        module = sys.modules.get(package)
        place = getattr(module, "__file__", None) or next(iter(getattr(module, "__path__", ())), "")
        return bool(place) and ("-packages" in place or not real_path(place).startswith(self._root))

    def _is_entry_point(self, package: str) -> bool:
        """Returns whether the program looked at entry points, and loaded one from this package."""
        files = [path for path in self._watch.opened if os.path.basename(path) == "entry_points.txt"]
        return any(_package(name) == package and name in sys.modules for file in files for name in _modules_in(file))


def _package(name: str) -> str:
    return re.split(r"[.:]", name)[0]


@functools.cache
def _modules_in(file: str) -> list[str]:
    """Returns the modules that a distribution offers to other programs."""
    groups = configparser.ConfigParser(delimiters="=", interpolation=None, strict=False)
    try:
        groups.read(file, encoding="utf-8")
    except (configparser.Error, UnicodeError):
        return []
    targets = (target for group in groups.sections() if group not in _SCRIPTS for target in groups[group].values())
    return [re.split(r"[\s:\[]", target)[0] for target in targets]
