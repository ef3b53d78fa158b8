"""Arranges definitions under headings, so that a long reference can be split into pages."""

import json
from collections.abc import Sequence
from typing import Any

from generator.core.values import Json

Row = tuple[int, str, str]
"""The depth, one line of a signature, and its summary. A further line of the docstring has no signature."""

_ROWS_IN_PART = 300
_LONG_ENTRY = 25


def section(module: str, summary: str, elsewhere: list[tuple[str, str]], entries: list[tuple[str, list[Row]]]) -> str:
    """Return a module's section as JSON, or "" if it would be empty. Only one that has changed is ever decoded.

    `elsewhere` has the home and the name of each export that another section describes.
    """
    if not (summary or elsewhere or any(rows for _, rows in entries)):
        return ""
    imports: dict[str, list[str]] = {}
    for home, name in sorted(elsewhere):
        origin, _, real = home.rpartition(".")
        imports.setdefault(origin, []).append(name if real == name else f"{real} as {name}")
    summaries = {f"{module}.{name}": rows[0][2] for name, rows in entries if rows}
    titled = [part | {"summary": summaries.get(part["title"], "")} for part in parts(module, entries)]
    return json.dumps({"name": module, "summary": summary, "imports": imports, "parts": titled}, separators=(",", ":"))


def parts(holder: str, entries: Sequence[tuple[str, Sequence[Any]]]) -> list[Json]:
    """Return the rows under titles, the first of which is the holder's own.

    Where there are many rows, a long entry goes under its own name. If the rest are still many, each goes under its
    first letter. So a title does not depend on which other entries there are.
    """
    is_long = sum(len(rows) for _, rows in entries) > _ROWS_IN_PART
    by_letter = sum(len(rows) for _, rows in entries if len(rows) <= _LONG_ENTRY) > _ROWS_IN_PART
    titled: dict[str, list[Any]] = {holder: []}
    for name, rows in entries:
        title = holder
        if name and is_long and len(rows) > _LONG_ENTRY:
            title = f"{holder}.{name}"
        elif name and by_letter:
            title = f"{holder}.{name.rpartition(':')[2][0].upper()}…"
        titled.setdefault(title, []).extend(rows)
    return [{"title": title, "rows": rows} for title, rows in sorted(titled.items())]
