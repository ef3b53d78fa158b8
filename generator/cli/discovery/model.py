"""What the reader of each language's manifests is given, and what it returns."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from generator.config import ApiSource, Execution
from generator.core import globs
from generator.core.errors import Message
from generator.core.values import Json
from generator.system import files, tree

DEVELOPMENT = r"_.*|tests?|testing|testdata|fixtures?|e2e|fuzz|docs?|examples?|demos?|benchmarks?|scripts?|tools|build"
"""The names of folders that serve a project's developers, and hold nothing for its users."""
COMPILING = Execution(timeout=600)
"""The keys for a command that compiles its program first."""


class Launcher(NamedTuple):
    """One way to start a program from the project's root."""

    command: Sequence[str]
    execution: Execution = Execution()


class Program(NamedTuple):
    name: str
    launchers: Sequence[Launcher]
    """They are tried in order."""
    parser: str | None = None
    """The entry point of a Python console script."""
    installable: bool = True
    """Whether installing its package puts its name on PATH."""
    public: bool = True
    """Whether a manifest offers it to users. Otherwise it may be one of the developers' own tools."""


class Package(NamedTuple):
    """What one manifest declares."""

    folder: str
    name: str | None = None
    description: str | None = None
    author: str | None = None
    programs: Sequence[Program] = ()
    libraries: Sequence[ApiSource] = ()
    uses_mcp: bool = False
    """Whether it depends on an MCP library, so that its programs may be servers."""
    install: str | None = None
    """The command that installs it from a clone."""
    published: str | None = None
    """The command with which its README installs it. Without that, its name in a registry may be a stranger's."""
    homepage: str | None = None
    notices: Sequence[Message] = ()
    """What it holds that gets no table, and why."""


class Listing:
    """The files that git holds or would add under a project's root, by their paths from there."""

    def __init__(self, root: Path) -> None:
        working = tree.working(root)
        folder = working.relative(root)
        self.root = root
        self.paths = [path.removeprefix(f"{folder}/") for path in working.under(folder)]

    def matching(self, pattern: str) -> list[str]:
        """Returns the paths that a regular expression matches in full."""
        return list(filter(re.compile(pattern).fullmatch, self.paths))

    def has(self, *parts: str) -> bool:
        return self.root.joinpath(*parts).is_file()

    def text(self, *parts: str) -> str:
        """Returns a file's text for searching, which is empty if there is no such file."""
        return self.root.joinpath(*parts).read_text("utf-8-sig", "replace") if self.has(*parts) else ""

    def document(self, *parts: str) -> Json:
        """Returns the values of a JSON or TOML file, which are none if there is no such file."""
        read = files.read_json if parts[-1].endswith(".json") else files.read_toml
        return read(self.root.joinpath(*parts)) if self.has(*parts) else {}

    def members(self, manifest: str, included: object, excluded: object = ()) -> list[str]:
        """Returns the folders of a workspace's members, given the glob patterns that its manifest lists."""
        is_included = globs.matcher(f"{pattern}/{manifest}" for pattern in strings(included))
        is_excluded = globs.matcher(strings(excluded))
        folders = (posixpath.dirname(path) for path in self.paths if is_included(path) and not is_excluded(path))
        return [folder for folder in folders if folder and not is_for_development(folder)]


def is_for_development(folder: str) -> bool:
    return any(re.fullmatch(f"{DEVELOPMENT}|node_modules|vendor", part) for part in folder.split("/"))


def inside(folder: str, *parts: str) -> str:
    """Returns a path from the project's root, where the root itself is "."."""
    return posixpath.normpath(posixpath.join(folder, *parts))


def strings(value: object) -> list[str]:
    """Returns the texts in a list from a manifest, which may hold anything."""
    return [item for item in value if isinstance(item, str)] if isinstance(value, list | tuple) else []


def stated(key: str, *tables: Json) -> str | None:
    """Returns the first text that any of the tables has under the key."""
    return next((table[key] for table in tables if table.get(key) and isinstance(table[key], str)), None)


def author(*tables: Json) -> str | None:
    """Returns the name of the first author, whom manifests give as a text, a table or a list of either."""
    authors = next((table[key] for table in tables for key in ("authors", "author") if table.get(key)), None)
    first = authors[0] if isinstance(authors, list) else authors
    name = first.get("name") if isinstance(first, dict) else first
    return name.partition(" <")[0] if isinstance(name, str) else None


def distinct(targets: dict[str, str], package: str | None) -> Iterable[tuple[str, str]]:
    """Returns one name for each program's target, since a second name would only repeat its verbs."""
    names: dict[str, str] = {}
    for name in sorted(targets, key=lambda name: (name != package, len(name), name)):
        names.setdefault(targets[name], name)
    return [(name, target) for target, name in names.items()]


def dotted(folder: str) -> str:
    """Returns a folder as an argument. Without the leading dot, installers would take it for a package's name."""
    return folder if folder == "." else f"./{folder}"
