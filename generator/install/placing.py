"""Plans which files an installation writes and deletes, without losing any of the user's."""

import itertools
import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from generator.bundle.model import Bundle
from generator.bundle.scan import file_digest
from generator.core.errors import InputError, Refused, shown
from generator.install.record import Place
from generator.system.files import Edit

MAX_BYTES = 2**30


class File(NamedTuple):
    data: bytes
    executable: bool = False


def shipped(bundle: Bundle, overlay: str = "") -> dict[str, File]:
    """The bundle's files, with links replaced by what they name, and the overlay's files in place of their twins."""
    own = [bundle.manifest_path, *bundle.authored, *bundle.generated]
    # No reading of a script can find all that it loads. A copy that was installed into the repository is not one.
    others = (path for path in bundle.rest or () if not path.startswith(".opencode/"))
    origins = {
        path: path for path in others if not (bundle.folder / path).is_symlink() and (bundle.folder / path).is_file()
    }
    for path in own:
        real = os.path.relpath((bundle.folder / path).resolve(), bundle.folder)
        inside = [other for other in own if other.startswith(f"{real}/")] if (bundle.folder / path).is_dir() else [real]
        origins |= {path + other.removeprefix(real): other for other in inside if (bundle.folder / other).is_file()}
    for path in [path for path in origins if overlay and path.startswith(f"{overlay}/")]:
        origins[path.removeprefix(f"{overlay}/")] = origins.pop(path)
    if sum((bundle.folder / origin).stat().st_size for origin in origins.values()) > MAX_BYTES:
        raise InputError.at(bundle.folder, f"ships more than the limit of {MAX_BYTES >> 30} GiB; ship less")
    return {
        path: File(
            (bundle.folder / origin).read_bytes(),
            bundle.authored[origin].executable
            if origin in bundle.authored
            else os.access(bundle.folder / origin, os.X_OK),
        )
        for path, origin in sorted(origins.items())
    }


def edits(at: Place, placed: Mapping[str, str], wanted: Mapping[str, File]) -> tuple[list[Edit], list[str]]:
    """The edits that turn what was `placed` into what is `wanted`, and a notice for each file that the user edited."""
    found, notices, foreign = [], [], []
    for path in sorted({*placed, *wanted}):
        file, new = at.root / path, wanted.get(path)
        _refuse_links(at, file)
        now, executable = file.read_bytes() if file.is_file() else None, os.access(file, os.X_OK)
        ours = now is None or file_digest(path, now) == placed.get(path) or (new and new.data == now)
        if not ours and path not in placed:
            foreign.append(f"{shown(file)}: is in the way, and install did not place it; move it, then run again")
        elif not ours and not new:
            notices.append(f"{shown(file)} was edited after it was installed, so it is kept")
        elif new and (new.data != now or (new.executable and not executable)):
            if not ours:
                names = (f"{path}.edited{number or ''}" for number in itertools.count())
                aside = next(name for name in names if not os.path.lexists(at.root / name))
                found.append(Edit(aside, None, now))
                notices.append(f"{shown(file)} was edited, and is replaced; your copy is {shown(at.root / aside)}")
            found.append(Edit(path, now, *new))
        elif not new and now is not None:
            found.append(Edit(path, now, None, executable))
    if foreign:
        raise Refused(*foreign)
    # A handler's bytecode would keep the folder, of which Gemini then complains at every start.
    for file in () if wanted else (at.root / at.folder).glob("**/__pycache__/*.pyc"):
        _refuse_links(at, file)
        found.append(Edit(file.relative_to(at.root).as_posix(), file.read_bytes(), None))
    return found, notices


def _refuse_links(at: Place, file: Path) -> None:
    """Folders above the plugin's own may be links: people keep their settings in other places."""
    for path in (file, *(folder for folder in file.parents if folder.is_relative_to(at.root / at.folder))):
        if path.is_symlink():
            raise Refused.at(path, "is a link, and what it names is not ours to change; remove the link")
