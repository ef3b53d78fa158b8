"""Lists the files that a plugin ships, and hashes them."""

import json
import os
import posixpath
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from generator.bundle import digest, marketplaces, parts
from generator.bundle.model import Shipped
from generator.core import globs
from generator.core.documents import CONFLICT
from generator.core.errors import InputError
from generator.core.marks import is_generated, marked_as
from generator.core.values import Json
from generator.system.cache import Cache
from generator.system.checkout import SETTINGS_FILE
from generator.system.files import TEMPORARY
from generator.system.tree import EXECUTABLE, LINK, Tree

_LITTER = (
    r"(?:^|/)(?:\.DS_Store|\._[^/]*|Icon\r|Thumbs\.db|desktop\.ini|__pycache__/.*|\.[^/]+\.sw[op]|\.#[^/]*)$"
    r"|(?:~|\.pyc|\.orig)$"
)
# Until they are committed, these are the author's own: secrets, and the copy that `install` puts into a project.
_LOCAL = rf"{SETTINGS_FILE}|^\.opencode/"
# A script, an ELF program, and a Mach-O program.
_PROGRAM_STARTS = (b"#!", b"\x7fELF", b"\xcf\xfa\xed\xfe")


class File(NamedTuple):
    digest: str
    executable: bool
    program: bool
    """It starts as an executable file does."""
    generated: bool
    script: bool
    """It starts with #! and has plain line ends."""
    conflicted: bool
    """It has a line like a conflict marker."""

    @property
    def shipped(self) -> Shipped:
        return Shipped(self.digest, self.executable and not self.generated)


def listing(tree: Tree, folder: str, boundary: str, inner: Sequence[str]) -> dict[str, str]:
    """Each shipped path, with its path in the tree. A link to a folder is listed too, beside what it leads to.

    Links may lead anywhere within `boundary`, the folder that a harness fetches. The `inner` folders are left out.
    """
    prefix = f"{folder}/".removeprefix("./")
    others = tuple(f"{other}/" for other in inner)
    for path in tree.absent:
        if path.startswith(prefix) and not f"{path}/".startswith(others):
            remedy = "widen the sparse checkout or update the submodule"
            raise InputError.at(tree.top / path, f"ships, but is not checked out; {remedy}")
    origins = {path: path for path in tree.under(folder) if not path.startswith(others)}
    for link in [path for path in origins if tree.modes[path] == LINK]:
        target = tree.resolve(link)
        if os.path.isabs(target) or ".." in target.split("/") or not PurePosixPath(target).is_relative_to(boundary):
            raise InputError.at(
                tree.top / link,
                f"links to {os.fsdecode(tree.read(link))}, which is not installed with the plugin; "
                "put a copy here, or link within the plugin by a relative path",
            )
        origins |= dict(tree.follow(link))
    is_left_out = re.compile(f"{_LITTER}|^{marketplaces.PATHS}$").search
    names = ((path.removeprefix(prefix), origin) for path, origin in origins.items())
    return {
        name: origin
        for name, origin in names
        if not is_left_out(name) and (tree.is_tracked(origin) or not re.search(_LOCAL, name))
    }


def named_by(entry: Json, listed: Mapping[str, str], tree: Tree) -> dict[str, str]:
    """In a shared folder, the files that an entry lists, and the folders that its hooks and servers start from."""
    values = [entry[key] for key in parts.KEYS if key in entry]
    paths = [
        item for value in values for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)
    ]
    if not values:
        return dict(listed)
    configs = (tree.read(listed[name]) for name in map(posixpath.normpath, paths) if name in listed)
    text = b" ".join([json.dumps(entry).encode(), *configs]).decode(errors="replace")
    is_named = globs.matcher([*paths, *re.findall(r'PLUGIN_ROOT\}?(?:\\?")?/([\w.@-]+)', text)])
    return {name: origin for name, origin in listed.items() if is_named(name)}


def hashed(tree: Tree, folder: str, origins: Mapping[str, str], cache: Cache) -> dict[str, File]:
    def describe(name: str, origin: str) -> File:
        if not name.isprintable() and re.search("[\0-\x1f\ud800-\udfff]", name):
            raise InputError.at(tree.top / folder, f"the name {name!a} is not plain UTF-8 text; rename the file")
        data, own_name = tree.read(origin), posixpath.relpath(origin, folder)
        is_ours = name.endswith(TEMPORARY) or is_generated(own_name, data)
        return File(
            digest.of_file(name, data),
            tree.modes[origin] == EXECUTABLE,
            data.startswith(_PROGRAM_STARTS),
            is_ours or _was_moved(name, data, lambda place: bool(tree.under(posixpath.normpath(f"{folder}/{place}")))),
            data.startswith(b"#!") and b"\r\n" not in data,
            b"<<<<<<< " in data and re.search(CONFLICT.encode(), data) is not None,
        )

    key = ["files", folder, [(*named, tree.modes[named[1]], tree.identity(named[1])) for named in origins.items()]]
    files = cache.remember(key, lambda: [describe(*named) for named in origins.items()])
    return {name: File(*file) for name, file in zip(origins, files, strict=True)}


def unusual_modes(files: Mapping[str, File]) -> str:
    """A few digits for each file whose execute bit its content does not suggest, for the record to keep."""
    return "".join(sorted(digest.of_path(name) for name, file in files.items() if file.executable != file.program))


def with_recorded_modes(files: Mapping[str, File], recorded: str) -> dict[str, File]:
    """The files with the execute bits that they had when `unusual_modes` was recorded, for a tree that has none."""
    unusual = set(re.findall(f".{{{digest.PATH_DIGITS}}}", recorded))
    return {
        name: file._replace(executable=file.program != (digest.of_path(name) in unusual))
        for name, file in files.items()
    }


def refuse_conflict(tree: Tree, path: str) -> None:
    """Stop at markers that git wrote, even if they have been staged since. A page may well show some on purpose."""
    repo = tree.repo
    if repo and path in repo.conflicts() and not re.search(CONFLICT.encode(), repo.blob(f"HEAD:{path}") or b""):
        raise InputError.at(tree.top / path, "unresolved merge conflict; resolve it, then run again")


def _was_moved(name: str, data: bytes, has_folder: Callable[[str], bool]) -> bool:
    """Whether a generated page moved here with its renamed skill. If its old folder remains, it is the user's copy."""
    origin = data.startswith(b"<!-- Generated") and "references/" in name and marked_as(name, data[:1000])
    return bool(origin and not has_folder(posixpath.dirname(origin)))
