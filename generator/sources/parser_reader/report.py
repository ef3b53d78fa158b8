"""Finds the parser, describes it, and writes the answer to a file."""

from __future__ import annotations

import argparse
import contextlib
import json
import os
import sys
from typing import Any, NoReturn

from . import from_argparse, from_click, machine
from .bytecode import Bytecode
from .capture import capture
from .extensions import Extensions
from .imports import Imports
from .portable import Portable
from .vocabulary import Vocabulary
from .watch import Watch


def main() -> None:
    request = json.loads(os.environ.pop("PLUGIN_GEN_READER"))
    machine.pretend(request["other"])
    inherited = [os.environ[name] for name in request["inherited"]]
    bytecode = Bytecode(*request["bytecode"])
    watch = Watch(os.environ["PLUGIN_GEN_TOP"])
    imports = Imports(watch, bytecode, moves_clock=request["other"])
    extensions = Extensions(sys.argv[1], watch)

    def finish(answer: dict[str, Any]) -> NoReturn:
        try:
            with watch.calls.paused(), open(request["answer"], "w", encoding="utf-8") as file:
                file.write(json.dumps({**answer, "watched": watch.report()}))
        except OSError as error:
            os.write(2, f"cannot write to {os.path.dirname(request['answer'])}: {error.strerror}".encode())
        bytecode.save()
        os._exit(0)  # nothing more of the program runs, not even a `finally`

    def failed(cause: str) -> NoReturn:
        # The last line of stdout, which is scrubbed of this machine's paths and secrets.
        os.write(1, f"\n{' '.join(cause.splitlines())}".encode(errors="replace"))
        finish({})

    def found(parser: Any, settings: dict[str, Any]) -> NoReturn:
        with contextlib.suppress(Exception):  # the program may have closed or replaced it
            sys.stdout.flush()

        def describe(vocabulary: Vocabulary) -> dict[str, Any]:
            portable = Portable(vocabulary, inherited)
            extensions.left_out.clear()
            if isinstance(parser, argparse.ArgumentParser):
                return from_argparse.describe(parser, request["program"], portable, extensions)
            return from_click.describe(parser, settings, request["program"], portable, extensions)

        program = describe(before := Vocabulary(watch))
        # A lazy group builds its verbs only when it is asked for them, so their words were not known at first.
        if (after := Vocabulary(watch)).origin != before.origin:
            program = describe(after)
        finish({"program": program, "leftOut": extensions.left_out})

    capture(sys.argv[1], request["program"], imports, found, failed)
