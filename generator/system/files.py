"""The one place that changes a user's files: all of a set of edits, or none."""

import contextlib
import os
import stat
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from generator.core import documents
from generator.core.errors import InputError
from generator.core.values import Json

MAX_BYTES = 2**29
TEMPORARY = ".plugin-gen-tmp"


class Edit(NamedTuple):
    path: str
    before: bytes | None
    """What the edit was planned against; None for no file."""
    after: bytes | None
    executable: bool = False


def read_bytes(path: Path) -> bytes:
    if not path.is_file():
        raise InputError.at(path, "no such file; create it, or correct the path that names it")
    if path.stat().st_size > documents.MAX_BYTES:
        raise InputError.at(path, f"larger than the limit of {documents.MAX_BYTES >> 20} MiB; split it")
    return path.read_bytes()


def read_text(path: Path) -> str:
    return documents.text_of(read_bytes(path), path)


def read_json(path: Path) -> Json:
    return documents.parse_json(read_text(path), path)


def read_toml(path: Path) -> Json:
    return documents.parse_toml(read_text(path), path)


def current(path: Path) -> bytes | None:
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_BYTES:
        raise InputError.at(path, f"is not an ordinary file of up to {MAX_BYTES >> 20} MiB; move it away")
    return path.read_bytes()


def apply(root: Path, edits: Sequence[Edit]) -> None:
    """Edits land in order, so after a kill the last one says whether all did. Folders left empty are removed."""
    targets = [(Path(os.path.realpath(root / edit.path)), edit) for edit in edits]
    # What a killed run left behind may be both deleted and needed again.
    needed = {_temporary(path) for path, edit in targets if edit.after is not None}
    targets = [(path, edit) for path, edit in targets if path not in needed]
    made: list[Path] = []
    landed: list[tuple[Path, Edit, int]] = []
    path = root
    try:
        # All that needs space or permission happens before anything is replaced.
        for path, edit in targets:
            if edit.after is not None:
                made += reversed([folder for folder in path.parents if not folder.exists()])
                _prepare(path, edit.after, _mode(path), edit.executable)
        for path, edit in targets:
            if current(path) != edit.before:
                raise InputError.at(path, "it was edited during this run, so nothing was written; run again")
        for path, edit in targets:
            landed.append((path, edit, _mode(path)))
            _land(path, edit.after)
    except BaseException as error:
        _undo(landed, [path for path, _ in targets], made)
        if isinstance(error, OSError):
            cause = f"cannot write: {error.strerror}, so nothing was changed; make room or allow writing, and run again"
            raise InputError.at(path, f"{cause}") from None
        raise
    top = Path(os.path.realpath(root))
    for path, edit in targets:
        if edit.after is None:
            with contextlib.suppress(OSError):
                for folder in path.parents[: len(path.parents) - len(top.parents) - 1]:
                    folder.rmdir()


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Make runs in one project take turns. Where there is no such lock, `apply` still refuses to lose an edit."""
    if sys.platform == "win32":
        yield
        return
    import fcntl

    handle = os.open(folder, os.O_RDONLY)
    try:
        with contextlib.suppress(OSError):
            fcntl.flock(handle, fcntl.LOCK_EX)
        yield
    finally:
        os.close(handle)


def _temporary(path: Path) -> Path:
    return path.with_name(f".{path.name}{TEMPORARY}")


def _mode(path: Path) -> int:
    return path.stat().st_mode & 0o7777 if path.exists() else 0


def _prepare(path: Path, data: bytes, mode: int, executable: bool = False) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = _temporary(path)
    temporary.unlink(missing_ok=True)
    temporary.write_bytes(data)
    mode = mode or _mode(temporary)
    temporary.chmod(mode | (mode & 0o444) >> 2 if executable else mode)


def _land(path: Path, data: bytes | None) -> None:
    if data is None:
        path.unlink(missing_ok=True)
    else:
        _temporary(path).replace(path)


def _undo(landed: list[tuple[Path, Edit, int]], paths: list[Path], made: list[Path]) -> None:
    for path, edit, mode in reversed(landed):
        with contextlib.suppress(OSError):
            if edit.before is not None:
                _prepare(path, edit.before, mode)
            _land(path, edit.before)
    for remove in [_temporary(path).unlink for path in paths] + [folder.rmdir for folder in reversed(made)]:
        with contextlib.suppress(OSError):
            remove()
