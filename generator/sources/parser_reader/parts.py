"""Builds the parts of a spec that argparse and click have in common."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

Json = dict[str, Any]

MASK = "…"
"""This stands for words that depend on the machine."""
ESCAPE = r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)"
"""This matches a terminal's code for a colour or a link."""
USE_COMMAND = "set `command` in place of `parser`, to read the program's help"
MAX_CHOICES = 500
MAX_DEPTH = 32
MAX_VERBS = 50_000


def name_and_spellings(flags: Sequence[str]) -> tuple[str, Json]:
    """Returns an option's name and its spellings."""
    flag = next((f for f in flags if f.startswith("--")), None) or max(flags, key=len)
    short = next((f for f in flags if f != flag and re.fullmatch(r"-[^-]", f)), None)
    aliases = [f for f in flags if f not in (flag, short)]
    return flag.lstrip("-+/") or "dash", {"flag": flag, "aliases": aliases, **({"short": short[1]} if short else {})}


def add_option(options: Json, name: str, option: Json) -> str:
    """Adds an option under a name that is still free, and returns that name."""
    wanted = f"global-{name}" if name in options and "depth" in option else name
    numbered = (f"{wanted}-{number}" for number in itertools.count(2))
    free = next(name for name in itertools.chain([wanted], numbered) if name not in options)
    options[free] = option
    return free


def listable(choices: Iterable[Any]) -> list[Any]:
    """Returns the choices, or none when they are too many to list."""
    first = list(itertools.islice(choices, MAX_CHOICES + 1))
    return first if len(first) <= MAX_CHOICES else []


def usable_default(default: Any, parameter: Json) -> Any:
    """Returns the default, if it is a value that a tool call could give."""
    levels = bool(parameter.get("multiple")) + (parameter.get("nargs") not in (None, 1, "?", "..."))

    def fit(value: Any, level: int) -> Any:
        if level:
            items = [fit(item, level - 1) for item in value] if isinstance(value, list) else [None]
            return None if None in items else items
        if value is None or isinstance(value, (bool, list)):
            return None
        if parameter["type"] == "string":
            value = str(value)
            if parameter.get("ignoreCase"):
                value = next((c for c in parameter.get("choices", ()) if c.casefold() == value.casefold()), value)
        elif isinstance(value, str) or (parameter["type"] == "integer" and not isinstance(value, int)):
            return None
        inside = parameter.get("minimum", value) <= value <= parameter.get("maximum", value)
        return value if inside and value != "" and value in parameter.get("choices", [value]) else None

    return fit(default, levels)


def variables(names: Iterable[Any]) -> list[str]:
    """Returns those of the names that a shell and a harness can pass on as environment variables."""
    return [name for name in names if isinstance(name, str) and re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name)]


def prose(*texts: str) -> Json:
    """Returns the first paragraph as the summary, and the others, each once, as the description."""
    distinct: dict[str, str] = {}
    for paragraph in (paragraph for text in texts for paragraph in _paragraphs(text)):
        distinct.setdefault(one_line(paragraph).rstrip(".").lower(), paragraph)
    first, *rest = distinct.values() or [""]
    # An indented example is no part of a summary.
    summary, *example = re.split(r"\n(?= )", first, maxsplit=1)
    description = ""
    for paragraph in (*example, *rest):
        continues_example = paragraph.startswith(" ") and description.rpartition("\n")[2].startswith(" ")
        description += ("\n\n" if continues_example else "\n") + paragraph
    return {"summary": one_line(summary), "description": description.lstrip("\n")}


def _paragraphs(text: str) -> Iterator[str]:
    """Yields each paragraph: sentences on one line, and examples, lists and tables as they were written."""
    for index, paragraph in enumerate(re.split(r"\n\n+", text)):
        lines = [line for line in paragraph.replace("\b", "").split("\n") if line.strip()]
        if not lines:
            continue
        is_indented = any(line.startswith(" ") for line in lines)
        is_sentence = lines[-1].endswith((".", ":")) and not re.search(r"\n(\W|\d+\.)", paragraph)
        if is_sentence and not is_indented and "\b" not in paragraph:
            yield one_line(paragraph)
        elif index == 0 and lines[0].endswith(":") and not is_indented:
            # Dedenting a text takes the indentation from the lines under its first.
            yield "\n  ".join(lines)
        else:
            yield "\n".join(lines)


def one_line(text: str) -> str:
    return " ".join(text.replace("\b", "").split())


def flag_chars(flags: Iterable[str]) -> str:
    return "".join(sorted({"-", *(flag[0] for flag in flags)}))


def check_size(path: Sequence[str], commands: Sequence[Json]) -> None:
    if len(path) > MAX_DEPTH or len(commands) > MAX_VERBS:
        raise ValueError(f"the verbs pass the limit of {MAX_VERBS:,}, or of {MAX_DEPTH} words, at {' '.join(path[:4])}")
