"""The command line: picks the verb, and is the one place where an error becomes a message and an exit code."""

import contextlib
import importlib
import io
import json
import os
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

from generator import __version__
from generator.cli import output
from generator.cli.specparser import parser_from
from generator.core.errors import Failure, InputError
from generator.core.resources import SPEC
from generator.runtime.process import end_all


def main(argv: Sequence[str] | None = None) -> NoReturn:
    """Runs the command, and ends the process."""
    sys.exit(_guarded(list(sys.argv[1:] if argv is None else argv)))


def check() -> NoReturn:
    """`plugin-check`."""
    main(["check", *sys.argv[1:]])


def _guarded(words: list[str]) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Each system call of a thread that is starting a program waits this long for one that is reading an API.
    sys.setswitchinterval(0.0002)
    try:
        code = _run(words)
        sys.stdout.flush()
        return code
    except Failure as failure:
        for message in failure.messages:
            output.error(str(message))
        return failure.code
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        output.error(f"{error.filename or 'the system'}: {error.strerror}; put that right, and run again")
        return InputError.code
    except (MemoryError, ImportError) as error:  # a compiled module that does not fit in memory fails to import
        output.error(f"the system: {str(error) or 'out of memory'}; free some memory, or install plugin-gen again")
        return InputError.code
    except KeyboardInterrupt:
        output.error("interrupted")
        return 130
    finally:
        end_all()
        with contextlib.suppress(OSError):
            sys.stdout.flush()


def _run(words: list[str]) -> int:
    if "--version" in words[:2]:
        output.say(f"plugin-gen {__version__}")
        return 0
    spec = json.loads((SPEC / "cli" / "plugin-gen.json").read_bytes())
    verbs = {command["path"][0]: command for command in spec["commands"]}
    if words[:1] == ["-C"] and words[2:3] and words[2] in verbs:  # as git takes it
        words = [words[2], *words[:2], *words[3:]]
    if not words or (words[0].startswith("-") and words[0] not in ("-h", "--help")):
        words.insert(0, "gen")
    if words[0] in verbs:  # building the others is a tenth of a warm run
        spec["commands"] = [verbs[words[0]]]
    parser = parser_from(spec)
    parser.add_argument("--version", action="store_true", help="print the version and exit")
    args = parser.parse_args(words)
    if directory := getattr(args, "directory", None):
        for name in {"GIT_DIR", "GIT_WORK_TREE"} & os.environ.keys():
            os.environ[name] = os.path.abspath(os.environ[name])
        os.chdir(directory)
    code: int = importlib.import_module(f"generator.cli.commands.{args.verb.replace('-', '_')}").run(args)
    return code
