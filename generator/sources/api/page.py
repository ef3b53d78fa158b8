"""Arranges definitions under headings, so that a long reference can be split into pages."""

from collections.abc import Sequence

from generator.core.values import Json

Row = tuple[int, str, str]
"""The depth, one line of a signature, and its summary."""

_ROWS_IN_PART = 300


def section(module: str, summary: str, elsewhere: list[tuple[str, str]], entries: list[tuple[str, list[Row]]]) -> Json:
    """Return a module's section. `elsewhere` has the home and the name of each export that another describes."""
    imports: dict[str, list[str]] = {}
    for home, name in sorted(elsewhere):
        origin, _, real = home.rpartition(".")
        imports.setdefault(origin, []).append(name if real == name else f"{real} as {name}")
    return {"name": module, "summary": summary, "imports": imports, "parts": parts(module, entries)}


def parts(holder: str, entries: Sequence[tuple[str, Sequence[object]]]) -> list[Json]:
    """Return runs of whole entries, each titled by its first and last name."""
    runs: list[tuple[list[str], list[object]]] = [([], [])]
    for name, rows in entries:
        if runs[-1][1] and len(runs[-1][1]) + len(rows) > _ROWS_IN_PART:
            runs.append(([], []))
        runs[-1][0].extend([name] if name else [])
        runs[-1][1].extend(rows)
    titles = [" to ".join(dict.fromkeys(names[:1] + names[-1:])) for names, _ in runs]
    return [{"title": f"{holder}.{title}".rstrip("."), "rows": run[1]} for title, run in zip(titles, runs, strict=True)]
