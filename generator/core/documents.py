"""Parses the text, JSON and TOML files that people write, within limits."""

import json
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from generator.core.errors import InputError
from generator.core.values import Json
from generator.runtime.strictjson import MAX_DEPTH, too_deep, unique

MAX_BYTES = 32 * 2**20
CONFLICT = r"(?m)^<{7} "


def relative(path: Path, start: Path | str) -> str:
    """A path as git and our stored formats spell it: with forward slashes."""
    return Path(os.path.relpath(path, start)).as_posix()


def decode(data: bytes, file: Path) -> str:
    if len(data) > MAX_BYTES:
        raise InputError.at(file, f"larger than the limit of {MAX_BYTES >> 20} MiB; split it")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError.at(file, f"line {line}: the text is not UTF-8; save the file as UTF-8") from None


def text_of(data: bytes, file: Path) -> str:
    """The text with plain line ends, for a file that is read and not written back."""
    return decode(data, file).replace("\r\n", "\n")


def parse_toml(text: str, file: Path) -> Json:
    import tomllib

    def number(word: str) -> float:
        return float(word) if word[-1].isdigit() else _not_a_number(word)

    # With the newline, an error on the last line has a line number.
    return _parse(lambda text: tomllib.loads(text + "\n", parse_float=number), "TOML", text, file)


def parse_json(text: str, file: Path) -> Json:
    def load(text: str) -> Any:
        value = json.loads(text, object_pairs_hook=unique, parse_constant=_not_a_number)
        if "\\ud" in text or "\\uD" in text:
            json.dumps(value, ensure_ascii=False).encode()  # half a surrogate pair could never be written out
        return value

    return _parse(load, "JSON", text, file)


def _parse(load: Callable[[str], Any], language: str, text: str, file: Path) -> Json:
    deep = InputError.at(file, f"nested deeper than the limit of {MAX_DEPTH} levels; flatten it")
    try:
        value = load(text)
    except RecursionError:
        raise deep from None
    except ValueError as error:
        if conflict := re.search(CONFLICT, text):
            line = text.count("\n", 0, conflict.start()) + 1
            raise InputError.at(file, f"line {line}: unresolved merge conflict; resolve it, then run again") from None
        if "\0" in text:
            raise InputError.at(file, "holds NUL bytes, as UTF-16 does; save the file as UTF-8") from None
        raise InputError.at(file, f"not valid {language}: {error}; {_remedy(text, str(error))}") from None
    if not isinstance(value, dict):
        raise InputError.at(file, "the top level must be an object, {…}")
    if too_deep(value):
        raise deep
    return value


def _remedy(text: str, error: str) -> str:
    """A parser says what it expected; the writer needs to see what it found."""
    if not text.strip():
        return "the file is empty"
    if not (place := re.search(r"line (\d+),? column (\d+)", error)):
        return "correct the file"
    position = sum(len(line) + 1 for line in text.split("\n")[: int(place[1]) - 1]) + int(place[2]) - 1
    found = text[position : position + 20].partition("\n")[0]
    if found.startswith(("}", "]")) and text[:position].rstrip().endswith(","):
        return "remove the comma before it"
    return "remove the comment" if found.startswith(("//", "/*")) else f"correct the text at {found!a}"


def _not_a_number(word: str) -> NoReturn:
    raise ValueError(f"{word} is not a number")
