"""Remembers JSON values between runs. Whatever goes wrong with an entry is only a miss."""

import contextlib
import json
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from generator.core.resources import PACKAGE, SPEC, TEMPLATES
from generator.core.values import fingerprint, sha256
from generator.system import disk

MAX_BYTES = 256 * 2**20
MAX_ENTRIES = 20_000
CHECKOUT_DAYS = 30
_PRUNE_SECONDS = 600


class Cache:
    def __init__(self, enabled: bool = True) -> None:
        self.enabled = enabled
        shared = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or os.path.expanduser("~/.cache")
        self.folder = Path(os.environ.get("PLUGIN_GEN_CACHE_DIR") or Path(shared, "plugin-gen")).resolve()
        self.installation = _installation() if enabled else ""
        """Changes when plugin-gen or one of its libraries does."""

    def remember(self, key: object, compute: Callable[[], Any]) -> Any:
        """The value that `compute` gave for this key, which must name everything that the value depends on."""
        if (value := self.load(key)) is None:
            self.store(key, value := compute())
        return value

    def load(self, key: object) -> Any:
        if self.enabled:
            with contextlib.suppress(OSError), open(self._entry(key), "rb") as file:
                checksum, _, body = file.read().partition(b"\n")
                if checksum == sha256(body).encode():
                    return json.loads(body)
        return None

    def store(self, key: object, value: object) -> None:
        if self.enabled:
            body = json.dumps(value, separators=(",", ":")).encode()
            with contextlib.suppress(OSError):
                self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                # Two runs may write at once: the checksum turns a torn entry into a miss.
                Path(self._entry(key)).write_bytes(sha256(body).encode() + b"\n" + body)
                self._prune()

    def checkout_folder(self, key: object) -> Path | None:
        """A folder that is kept between runs, or None if the cache is off or cannot be written."""
        folder = self.folder / "checkouts" / fingerprint(key)[7:23]
        with contextlib.suppress(OSError):
            if self.enabled:
                self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                folder.mkdir(parents=True, exist_ok=True)
                os.utime(folder)
                return folder if os.access(folder, os.W_OK) else None
        return None

    def _entry(self, key: object) -> str:
        return f"{self.folder}/{fingerprint([self.installation, key])[7:47]}.entry"

    def _prune(self) -> None:
        """Drop the oldest entries past the limits, and unused checkouts. Looking costs too much to do on each write."""
        marker = self.folder / "pruned"
        if marker.exists() and time.time() - marker.stat().st_mtime < _PRUNE_SECONDS:
            return
        marker.touch()
        entries = sorted(((path.stat(), path) for path in self.folder.glob("*.entry")), key=lambda e: -e[0].st_mtime_ns)
        total = 0
        for count, (status, path) in enumerate(entries):
            total += status.st_size
            if total > MAX_BYTES or count >= MAX_ENTRIES:
                path.unlink()
        for checkout in self.folder.glob("checkouts/*"):
            if time.time() - checkout.stat().st_mtime > CHECKOUT_DAYS * 86400:
                import shutil

                shutil.rmtree(checkout)


def _installation() -> str:
    """Stands for our own code, data and libraries. A version number alone would miss an install from git."""
    own = []
    for top in (PACKAGE, SPEC, TEMPLATES):
        for folder, inner, names in os.walk(top):
            inner[:] = [name for name in inner if name != "__pycache__"]
            own += [disk.stamp(f"{folder}/{name}") for name in names]
    return fingerprint(
        [sys.version, sorted(own), [disk.installed(path) for path in sys.path if path.endswith("-packages")]]
    )
