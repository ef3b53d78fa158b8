"""An import hook through which the reader loads the program's modules, so that it can compile and watch them."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec, SourceFileLoader
from types import CodeType, ModuleType
from typing import Any

from . import clock
from .bytecode import Bytecode
from .watch import Watch, is_stdlib


class Imports:
    """Asks Python's other finders for each module, and gives those that are source files our own loader."""

    def __init__(self, watch: Watch, bytecode: Bytecode, moves_clock: bool) -> None:
        self.after_import: Callable[[ModuleType], None] = lambda module: None
        self._asking: set[str] = set()
        imports = self

        class Loader(SourceFileLoader):
            def get_code(self, fullname: str) -> CodeType | None:
                with watch.importing(self.path):
                    if moves_clock and not is_stdlib(self.path) and clock.is_read(source := self.get_data(self.path)):
                        # Such a module must neither come from a .pyc nor leave one behind.
                        return bytecode.code(source, self.path, clock.postponed)
                    return super().get_code(fullname)

            def source_to_code(self, data: Any, path: Any, *_: Any, **__: Any) -> CodeType:  # type: ignore[override]
                return bytecode.code(data, path) if isinstance(data, bytes) else super().source_to_code(data, path)

            def exec_module(self, module: ModuleType) -> None:
                # The standard library runs none of the program's code as it loads, and loads faster unwatched.
                with watch.calls.paused() if is_stdlib(self.path) else contextlib.nullcontext():
                    super().exec_module(module)
                imports.after_import(module)

        self._loader = Loader
        sys.meta_path.insert(0, self)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name in self._asking:  # another hook of this kind is asking its own others
            return None
        self._asking.add(name)
        try:
            specs = (finder.find_spec(name, path, target) for finder in sys.meta_path if hasattr(finder, "find_spec"))
            spec = next(filter(None, specs), None)
        finally:
            self._asking.discard(name)
        if spec and type(spec.loader) is SourceFileLoader:
            spec.loader = self._loader(spec.loader.name, spec.loader.path)
        return spec
