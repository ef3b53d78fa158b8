"""Finds the project's folder in a session's transcript, for a harness that does not tell its hooks."""

from __future__ import annotations

import mmap

from . import payload


def project(file: str, record: str) -> str:
    """Return the `cwd` of the last line of this type, or nothing. A session may be resumed in another folder."""
    try:
        with open(file, "rb") as opened, mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ) as text:
            # Inside a message the quotes would be escaped, so the model cannot write such a line.
            found = text.rfind(f'"type":"{record}"'.encode())
            text.seek(text.rfind(b"\n", 0, max(found, 0)) + 1)
            line = payload.json_object(text.readline().decode("utf-8", "replace")) or {}
    except (OSError, ValueError):  # there is no transcript, or it is empty
        return ""
    fields = line.get("payload")
    return payload.text(fields, "cwd") if line.get("type") == record and isinstance(fields, dict) else ""
