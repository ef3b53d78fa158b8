"""Runs as each Python of a source starts, and points editable installs at the private checkout.

An editable install names the user's own folder, through which a git-ignored or unstaged module could still be imported.
This file runs in the project's interpreter, so it uses only the standard library of Python 3.9.
"""

from __future__ import annotations

import importlib.util
import os
import sys
from importlib.machinery import BuiltinImporter, FrozenImporter, ModuleSpec, PathFinder
from typing import Any

_REAL_TOPS = [os.path.join(top, "") for top in os.environ.get("PLUGIN_GEN_REAL_TOPS", "").split(os.pathsep) if top]
_COPY = os.path.join(os.environ.get("PLUGIN_GEN_TOP", ""), "")
_HERE = os.path.dirname(__file__)
_INSTALLED = tuple(os.path.realpath(prefix) + os.sep for prefix in (sys.prefix, sys.base_prefix))


def _in_checkout(path: str) -> str:
    real = os.path.realpath(path) + os.sep
    top = next((top for top in _REAL_TOPS if real.startswith(top)), None)
    if top is None or real.startswith(_COPY):
        return path
    copy = os.path.normpath(_COPY + real[len(top) :])
    # An installed library may search upwards from its own file, so it too is loaded through the checkout's link.
    is_installed = real.startswith(_INSTALLED) or "-packages" in real
    return path if is_installed and not os.path.exists(copy) else copy


class _Redirected:
    """Wraps one of the finders with which build tools implement an editable install."""

    def __init__(self, finder: Any) -> None:
        self._finder = finder

    def __getattr__(self, name: str) -> Any:
        return getattr(self._finder, name)

    def find_spec(self, *args: Any, **kwargs: Any) -> ModuleSpec | None:
        spec: ModuleSpec | None = self._finder.find_spec(*args, **kwargs)
        if spec and spec.has_location and spec.origin and (file := _in_checkout(spec.origin)) != spec.origin:
            return importlib.util.spec_from_file_location(spec.name, file) if os.path.exists(file) else None
        if spec and isinstance(spec.submodule_search_locations, list):
            spec.submodule_search_locations = [_in_checkout(path) for path in spec.submodule_search_locations]
        return spec


def _start() -> None:
    sys.path[:] = [path for path in sys.path if path != _HERE]
    if _REAL_TOPS:
        if sys.prefix != sys.base_prefix:
            sys.prefix = sys.exec_prefix = _in_checkout(sys.prefix)
        sys.path[:] = dict.fromkeys(map(_in_checkout, sys.path))
        standard = (BuiltinImporter, FrozenImporter, PathFinder)
        sys.meta_path[:] = [
            f if f in standard or not hasattr(f, "find_spec") else _Redirected(f) for f in sys.meta_path
        ]
    # This module hides any other of its name, and some Pythons need theirs to find their packages.
    if (hidden := PathFinder.find_spec("sitecustomize")) and hidden.loader:
        hidden.loader.exec_module(importlib.util.module_from_spec(hidden))


_start()
