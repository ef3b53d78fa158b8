"""Finds and reads the project's configuration."""

import json
import posixpath
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

from generator.core import schema
from generator.core.documents import decode, parse_toml
from generator.core.errors import InputError
from generator.core.values import Json
from generator.system.cache import Cache
from generator.system.files import read_bytes

OWN_FILE = "plugin-gen.toml"
PYPROJECT = "pyproject.toml"

Kind = Literal["cli", "mcp", "api", "scripts"]


class Source(NamedTuple):
    """One table of the config, such as `[cli.acme]`."""

    kind: Kind
    name: str
    command: Sequence[str] = ()
    inputs: Sequence[str] | None = None
    timeout: float = 30
    env: Mapping[str, str] = {}
    exclude: Sequence[str] = ()
    spec: str | None = None
    messages: str | None = None
    help: Sequence[str] = ()
    parser: str | None = None
    run: Sequence[str] = ()
    exit: Mapping[str, int] = {}
    verbs: Mapping[str, Json] = {}
    url: str | None = None
    path: str | None = None

    @property
    def label(self) -> str:
        return f"{self.kind}.{self.name}"


class Config(NamedTuple):
    file: Path
    root: Path
    """The tree being read: `file`'s folder, or the hook's copy of what is being committed."""
    sources: Sequence[Source]
    plugin: str = "plugin"
    targets: Sequence[str] = ("claude-code",)
    python: str | None = None
    templates: str | None = None
    base: str | None = None
    breaking: Literal["minor", "major"] = "minor"

    @property
    def home(self) -> Path:
        """The project's real folder, even while a copy is being read."""
        return self.file.parent

    @property
    def folder(self) -> Path:
        """The plugin's."""
        return (self.root / self.plugin).resolve()

    @property
    def is_plugin(self) -> bool:
        """Whether the whole project lies in the plugin's folder."""
        return self.root.is_relative_to(self.folder)

    @property
    def overrides(self) -> Path | None:
        return self.root / self.templates if self.templates else None


def find(start: Path, cache: Cache) -> Config:
    if found := nearest(start, cache):
        return found
    raise InputError(
        f"no {OWN_FILE}, and no [tool.plugin-gen] in {PYPROJECT}, in {start} or above it; run `plugin-gen init`"
    )


def _on_disk(files: Sequence[Path]) -> Iterable[bytes | None]:
    return (read_bytes(file) if file.is_file() else None for file in files)


def nearest(
    start: Path, cache: Cache, read: Callable[[Sequence[Path]], Iterable[bytes | None]] = _on_disk
) -> Config | None:
    """The nearest configuration at or above `start`, within its repository."""
    start = start.resolve()
    for folder in (start, *start.parents):
        files = [folder / OWN_FILE, folder / PYPROJECT]
        found = [one for file, data in zip(files, read(files), strict=True) if (one := _parse(file, data, cache))]
        if len(found) > 1:
            raise InputError.at(files[0], f"{PYPROJECT} beside it also configures plugin-gen; keep one of them")
        if found or (folder / ".git").exists():
            return found[0] if found else None
    return None


def _parse(file: Path, data: bytes | None, cache: Cache) -> Config | None:
    # Another project's pyproject.toml need not even be valid.
    if data is None or (file.name == PYPROJECT and b"plugin-gen" not in data.replace(b"\0", b"")):
        return None
    text = decode(data, file)
    if (table := cache.derived(["config", file.name, text], lambda: _table(file, text))) is None:
        return None
    sources = [
        Source(kind, name, **settings)
        for kind in get_args(Kind)
        for name, settings in sorted(table.pop(kind, {}).items())
    ]
    config = Config(file, file.parent, sources, **table)
    return config._replace(plugin=posixpath.normpath(config.plugin), targets=sorted(config.targets))


def _table(file: Path, text: str) -> Any:
    table: Any = parse_toml(text, file)
    if file.name == OWN_FILE and "tool" in table:
        raise InputError.at(file, "tool: keys go at the top of this file; write [cli.NAME], without the prefix")
    keys = [] if file.name == OWN_FILE else ["tool", "plugin-gen"]
    for key in keys:
        if not isinstance(table, dict) or (table := table.get(key)) is None:
            return None
    schema.validate(table, "config", file, keys)
    if re.search(r"(?<!\\)\\u0000", json.dumps(table)):
        raise InputError.at(file, "a value holds a NUL character, which no path or command can; remove it")
    return table
