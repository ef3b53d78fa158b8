"""Runs a program as `PROGRAM --help` would, and stops it as soon as its parser is complete."""

from __future__ import annotations

import argparse
import importlib
import os
import re
import sys
from collections.abc import Callable
from importlib.machinery import SourceFileLoader
from types import CoroutineType, FunctionType, ModuleType
from typing import Any, NoReturn

from .imports import Imports
from .parts import USE_COMMAND
from .watch import has_effect

_CLICKS = ("click.core", "typer._click.core", "asyncclick.core")
_REMEDY = f"point `parser` at the parser itself or at a function that returns it, or {USE_COMMAND}"


def capture(
    target: str,
    program: str,
    imports: Imports,
    on_parser: Callable[[Any, dict[str, Any]], NoReturn],
    on_failure: Callable[[str], NoReturn],
) -> NoReturn:
    """Ends by calling `on_parser(parser, click_context_settings)` or `on_failure(cause)`."""
    module, _, attribute = target.partition(":")
    trap = _Trap(module.partition(".")[0], on_parser, on_failure)
    imports.after_import = trap.watch_module
    for imported in sys.modules.keys() & _CLICKS:
        trap.watch_module(sys.modules[imported])
    sys.argv[:] = [program, "--help"]
    try:
        value: Any = importlib.import_module(module)
        for name in attribute.split("."):
            if not hasattr(value, name):
                trap.fail(f'finds no "{name}" in {module}; correct `parser`')
            value = getattr(value, name)
        # A factory may return an application, which is run in its turn.
        for _ in range(4):
            if isinstance(value, tuple):
                value = next((item for item in value if isinstance(item, argparse.ArgumentParser)), None)
            if isinstance(value, argparse.ArgumentParser):
                trap.accept(value)
            if hasattr(value, "make_context"):
                trap.complete = value
            if not callable(value):
                break
            value = _call(value)
    except SystemExit as error:
        if error.code and not trap.complete:
            how = f"with {error.code}" if isinstance(error.code, int) else f'saying "{error.code}"'
            trap.fail(f"exited {how} before it used a parser; {_REMEDY}")
    except BaseException:
        trap.crash()
    trap.settle(f"ended without showing the help of an argparse, click or typer parser; {_REMEDY}")


def _call(function: Any) -> Any:
    code = function.__code__ if isinstance(function, FunctionType) else None
    # main(argv) may or may not skip the first word.
    wants_argv = code and code.co_argcount - len(function.__defaults__ or ()) == 1
    wants_argv = wants_argv and code and code.co_varnames[0].strip("_") in ("argv", "args", "arguments", "raw_args")
    result = function(["--help", "--help"]) if wants_argv else function()
    if isinstance(result, CoroutineType):
        import asyncio

        return asyncio.run(result)
    return result


def _asks_help(args: Any) -> bool:
    return "--help" in (sys.argv if args is None else args)


class _Trap:
    """The first parser to be used may be a mere pre-parser. The one that is asked for its help is the real one."""

    def __init__(
        self, package: str, on_parser: Callable[[Any, dict[str, Any]], NoReturn], on_failure: Callable[[str], NoReturn]
    ) -> None:
        self._package, self._on_parser, self._on_failure = package, on_parser, on_failure
        self.complete: Any = None
        """This parser is taken if no help comes. It is never one that could be a pre-parser."""
        self._parsed = self._done = False
        self._trap_argparse()
        sys.addaudithook(self._guard)

    def accept(self, parser: Any, settings: dict[str, Any] | None = None) -> NoReturn:
        self._done = True
        try:
            self._on_parser(parser, settings or {})
        except BaseException:
            self.crash()

    def settle(self, cause: str) -> NoReturn:
        """Takes the complete parser when no help is coming, and fails if there is none."""
        if self.complete:
            self.accept(self.complete)
        self.fail(cause)

    def fail(self, cause: str) -> NoReturn:
        self._done = True
        self._on_failure(cause)

    def crash(self) -> NoReturn:
        self._done = True
        import traceback

        kind, error, stack = sys.exc_info()
        frames = [f for f in traceback.extract_tb(stack) if not f.filename.startswith((os.path.dirname(__file__), "<"))]
        frames = [frame for frame in frames if frame.filename != importlib.__file__]
        where = f" at {frames[-1].filename}, line {frames[-1].lineno}" if frames else ""
        if isinstance(error, SyntaxError) and error.filename:  # the last frame is only the one that imports it
            where = f" at {error.filename}, line {error.lineno}"
        remedy = "correct that"
        if isinstance(error, ModuleNotFoundError):
            remedy = "correct the name, install it, or set `python` to the interpreter that has it"
        self.fail(f"raised {traceback.format_exception_only(kind, error)[-1].strip()[:500]}{where}; {remedy}")

    def _guard(self, event: str, args: tuple[Any, ...]) -> None:
        # A parser that let --help through may be about to run the command.
        if self._parsed and not self._done and has_effect(event, args):
            if event in ("subprocess.Popen", "os.posix_spawn") and not self.complete and self._awaits_help():
                return
            self.settle(f"went on to act ({event}) instead of showing its help, and was stopped; {_REMEDY}")

    def _awaits_help(self) -> bool:
        """Some programs ask another program what to offer, and add --help last."""
        modules = [module for name, module in sys.modules.items() if name.partition(".")[0] == self._package]
        loaders = [module.__loader__ for module in modules if isinstance(module.__loader__, SourceFileLoader)]
        return any(re.search(rb"add_argument\([^)]*--help", loader.get_data(loader.path)) for loader in loaders)

    def _trap_argparse(self) -> None:
        base: Any = argparse.ArgumentParser
        parse_known_args, parse_args, format_help = base.parse_known_args, base.parse_args, base.format_help

        def parsing_known(parser: Any, args: Any = None, namespace: Any = None) -> Any:
            try:
                return parse_known_args(parser, args, namespace)
            finally:
                self._parsed = True
                is_whole = parser.description or parser._subparsers or "--help" in parser._option_string_actions
                self.complete = parser if is_whole and _asks_help(args) else None

        def parsing(parser: Any, args: Any = None, namespace: Any = None) -> Any:
            # Without --help it may only be collecting defaults from a parser that is half built.
            if _asks_help(args):
                self.accept(parser)
            try:
                return parse_args(parser, args, namespace)
            finally:
                self.complete = parser

        def formatting(parser: Any) -> Any:
            self.complete = parser
            return format_help(parser)

        base.parse_known_args, base.parse_args, base.format_help = parsing_known, parsing, formatting
        base.print_help = lambda parser, *_, **__: self.accept(parser)
        argparse._HelpAction.__call__ = lambda _, parser, *__, **___: self.accept(parser)  # type: ignore[method-assign]

    def watch_module(self, module: ModuleType) -> None:
        """Traps click once it is imported. Every way of running a click or typer command makes its context first."""
        if module.__name__ not in _CLICKS:
            return
        base = next(cls for cls in module.Command.__mro__ if "make_context" in vars(cls))
        make_context = base.make_context

        def making(command: Any, info_name: Any, args: Any, parent: Any = None, **extra: Any) -> Any:
            if not self._done:
                self.accept(command, extra)
            return make_context(command, info_name, args, parent, **extra)

        base.make_context = making
        base.context_class = module.Context  # click 7 lacks it
