"""The digest: one hash of everything that ships. Manifests store it, so the same plugin must always give the same."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from generator.bundle import manifest
from generator.bundle.model import Shipped
from generator.core.errors import InputError
from generator.core.marks import GENERATOR_LINE, is_generated
from generator.core.values import Json, fingerprint, sha256

PATH_DIGITS = 6
_HASHED_TWICE_ABOVE = 32 * 2**20
_BOM = b"\xef\xbb\xbf"


class Inventory(NamedTuple):
    """What the digest covers. Two states of a plugin differ exactly when their inventories do."""

    manifest: Json
    marketplace: str | None
    """The hash of the plugin's own marketplace entries."""
    files: Mapping[str, Shipped]

    @property
    def digest(self) -> str:
        # JSON frames each path and content, so that moving bytes between files changes the hash.
        files = {_portable(path): file for path, file in self.files.items()}
        return fingerprint({"manifest": self.manifest, "marketplace": self.marketplace, "files": files})


def of_file(path: str, data: bytes) -> str:
    """The hash of a file's bytes, leaving out what only says which version it is."""
    if re.fullmatch(manifest.PATHS, path) or (path.endswith("-extension.json") and is_generated(path, data)):
        if values := manifest.stored(data):
            return of_values(values, data)
    elif path == "contract.json":
        data = re.sub(GENERATOR_LINE.encode(), b"", data, count=1)
    return sha256(hashlib.sha256(data).digest() if len(data) > _HASHED_TWICE_ABOVE else data)


def of_values(values: Json, data: bytes = b"") -> str:
    """The hash of a manifest, whatever its layout and version. A byte order mark counts: it stops some harnesses."""
    kept = {key: value for key, value in values.items() if key != "version"}
    return fingerprint([kept, "BOM"] if data.startswith(_BOM) else kept)


def of_path(path: str) -> str:
    return sha256(_portable(path).encode())[-PATH_DIGITS:]


def refuse_collisions(folder: Path, paths: Iterable[str]) -> None:
    seen: dict[str, str] = {}
    for path in sorted(paths):
        if (other := seen.setdefault(_portable(path).casefold(), path)) != path:
            raise InputError.at(folder / path, f"is the same file as {other} on a disk that ignores case; rename one")


def _portable(path: str) -> str:
    return unicodedata.normalize("NFC", path)  # macOS spells accents in file names another way
