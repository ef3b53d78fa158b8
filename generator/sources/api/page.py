"""Arranges definitions under headings, so that a long reference can be split into pages."""

from collections.abc import Sequence

from generator.core.values import Json

Row = tuple[int, str, str]
"""The depth, one line of a signature, and its summary."""

_PART = 300


def section(module: str, summary: str, elsewhere: list[tuple[str, str]], entries: list[tuple[str, list[Row]]]) -> Json:
    """`elsewhere` pairs the place where a name is described with the name."""
    imports: dict[str, list[str]] = {}
    for home, name in sorted(elsewhere):
        origin, _, real = home.rpartition(".")
        imports.setdefault(origin, []).append(name if real == name else f"{real} as {name}")
    return {"name": module, "summary": summary, "imports": imports, "parts": parts(module, entries)}


def parts(holder: str, entries: Sequence[tuple[str, Sequence[object]]]) -> list[Json]:
    """Runs of whole entries, each titled by its first and last name."""
    runs: list[tuple[list[str], list[object]]] = [([], [])]
    for name, rows in entries:
        if runs[-1][1] and len(runs[-1][1]) + len(rows) > _PART:
            runs.append(([], []))
        runs[-1][0].append(name)
        runs[-1][1].extend(rows)
    found = []
    for names, rows in runs:
        named = [name for name in names if name]
        found.append(
            {"title": f"{holder}.{' to '.join(dict.fromkeys(named[:1] + named[-1:]))}".rstrip("."), "rows": rows}
        )
    return found
