"""Reads a plugin's folder as it stands, and computes its digest."""

import functools
import hashlib
import os
import re
import stat
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from generator.bundle import copies, manifest, shipping
from generator.bundle.copies import Copy
from generator.bundle.manifest import Record
from generator.bundle.model import Bundle, Shipped
from generator.core import schema
from generator.core.documents import MAX_BYTES
from generator.core.errors import InputError, shown
from generator.core.marks import is_generated, marked_as
from generator.core.values import Json, fingerprint, sha256
from generator.system.cache import Cache
from generator.system.files import TEMPORARY, current
from generator.system.git import Repo, open_repo
from generator.versioning.version import parsed

_OTHER_MANIFESTS = (manifest.CLAUDE, ".codex-plugin/plugin.json", ".plugin/plugin.json", "gemini-extension.json")


class Scan(NamedTuple):
    bundle: Bundle
    record: Record
    copies: list[Copy]
    """The authored manifest comes last."""
    entry: str | None
    """The hash of the plugin's own marketplace entry, without its version."""
    unmerged: bool
    """Whether git holds a conflict in the authored manifest."""


def load(folder: Path) -> Bundle:
    found = _standalone(folder).bundle
    validate(found)
    return found


def marketplace(folder: Path, name: str) -> Path | None:
    folder = folder.resolve()
    repo = open_repo(folder)
    copy = copies.marketplace(folder, name, repo.top if repo else folder.parent, repo)
    return copy.path if copy else None


def is_intact(bundle: Bundle) -> bool:
    """Whether the recorded digest is that of the files, which needs no source to be read."""
    found = _standalone(bundle.folder)
    generated = {path: file_digest(path, (bundle.folder / path).read_bytes()) for path in found.bundle.generated}
    found = found._replace(entry=found.entry or found.record.entry)
    return found.record.digest == digest(found, generated) and not found.record.by_hand


def manifest_path(folder: Path) -> str:
    for place in manifest.PLACES:
        if (folder / place).is_file() and not is_generated(place, current(folder / place)):
            return place
    raise InputError.at(folder / "plugin.json", "no such file; run `plugin-gen init`, or correct the plugin's folder")


def scan(folder: Path, root: Path, repo: Repo | None, whole: bool, cache: Cache) -> Scan:
    """`whole` says that the folder is the whole project, of which only the plugin's parts count."""
    place = manifest_path(folder)
    main = Copy(folder / place, holds_record=True).read(repo)
    document = main.document()
    listed = shipping.listing(folder, root, repo)
    paths = set(listed)
    if whole:
        from generator.bundle.naming import own_parts

        paths = set(cache.remember(["parts", list(listed)], folder, lambda t: own_parts(folder, listed, t)).value())
    authored, generated, others = {}, [], []
    modes_lie = functools.cache(lambda: repo is not None and repo.setting("core.fileMode", "--bool") == "false")
    for path in sorted(paths - {place}):
        file, entry = f"{folder}/{path}", listed[path]
        if not path.isprintable() and re.search("[\0-\x1f\ud800-\udfff]", path):
            raise InputError.at(folder, f"the name {path!a} is not plain UTF-8 text; rename the file")
        if entry.tag == "S" and not os.path.isfile(file):
            raise InputError.at(
                Path(file), "ships, but is not checked out; widen the sparse checkout or update the submodule"
            )
        if (found := _read(folder, path)) is None:
            continue
        data, executable = found
        if path.endswith(TEMPORARY) or is_generated(path, data) or _was_moved(folder, path, data):
            generated.append(path)
        elif path in _OTHER_MANIFESTS and not os.path.islink(file):
            others.append(Copy(Path(file)).read(repo))
            authored[path] = Shipped(manifest_digest(others[-1].document()), False)
        else:
            if entry.tag == "M":
                shipping.refuse_conflict(Path(file), data)
            if executable != (entry.mode == "100755") and modes_lie():
                executable = not executable
            authored[path] = Shipped(file_digest(path, data), executable)
    market = copies.marketplace(folder, str(document.get("name")), repo.top if repo else root, repo)
    status = listed.get(place, shipping.WALKED)
    is_ignored = market and repo and status is not shipping.WALKED and not repo.files(repo.relative(market.path))
    own = None if is_ignored or not market else market.own_entry()
    record = manifest.record(document)
    rest = [path for path, entry in listed.items() if path not in paths and entry.tag != "?"] if whole else None
    bundle = Bundle(folder, place, manifest.values(document), record.version, authored, generated, rest)
    if own and own[1].get("strict") is False:
        bundle = bundle._replace(entry=manifest.values(own[1]))
    stated = [*others, *filter(None, [market]), main]
    return Scan(bundle, record, stated, manifest_digest(own[1])[7:15] if own else None, status.tag == "M")


def with_key(found: Scan, keys: Sequence[str], value: str) -> Scan:
    """As if the authored manifest had this key, which the plan will add."""
    *others, main = found.copies
    main = main._replace(additions=(*main.additions, (keys, value)))
    values = manifest.values(manifest.stored(main.stamped(found.record).encode()))
    return found._replace(bundle=found.bundle._replace(manifest=values), copies=[*others, main])


def validate(bundle: Bundle) -> None:
    schema.validate(bundle.manifest, "manifest", bundle.folder / bundle.manifest_path)


def require_semver(path: Path, record: Record) -> None:
    # One that gen recorded has been checked, which saves an import.
    if record.version != record.recorded and not parsed(record.version):
        raise InputError(f'{shown(path)}: version: "{record.version}" is not SemVer; write it as 1.2.3 or 1.2.3-rc.1')


def digest(found: Scan, generated: Mapping[str, str]) -> str:
    """Of all that ships, given the digests of the generated files. JSON frames each path and content."""
    files = {**found.bundle.authored, **{path: Shipped(value, False) for path, value in generated.items()}}
    return fingerprint(
        {
            "manifest": found.bundle.manifest,
            "marketplace": found.entry,
            "files": {_portable(p): f for p, f in files.items()},
        }
    )


def file_digest(path: str, data: bytes) -> str:
    is_manifest = path in _OTHER_MANIFESTS or (
        path.endswith(("plugin.json", "-extension.json")) and is_generated(path, data)
    )
    if is_manifest and (values := manifest.stored(data)):
        return manifest_digest(values)
    if b"\0" not in data:
        data = data.replace(b"\r\n", b"\n")
    return sha256(data.removeprefix(b"\xef\xbb\xbf") if path.endswith((".md", ".json")) else data)


def manifest_digest(values: Json) -> str:
    return fingerprint({key: value for key, value in values.items() if key != "version"})


def _was_moved(folder: Path, path: str, data: bytes) -> bool:
    """A copy leaves the original where it was."""
    origin = data.startswith(b"<!-- Generated") and "/references/" in path and marked_as(path, data[:1000])
    return bool(origin and not (folder / origin).parent.exists())


def refuse_collisions(folder: Path, paths: Iterable[str]) -> None:
    seen: dict[str, str] = {}
    for path in sorted(paths):
        if (other := seen.setdefault(_portable(path).casefold(), path)) != path:
            raise InputError.at(folder / path, f"is the same file as {other} on a disk that ignores case; rename one")


def _portable(path: str) -> str:
    return unicodedata.normalize("NFC", path)  # macOS spells accents in file names another way


def _standalone(folder: Path) -> Scan:
    folder = folder.resolve()
    manifest_path(folder)
    repo = open_repo(folder)
    whole = any((folder / name).exists() for name in (".git", "plugin-gen.toml"))
    whole |= b"tool.plugin-gen" in (current(folder / "pyproject.toml") or b"")
    return scan(folder, folder if whole else folder.parent, repo, whole, Cache())


def _read(folder: Path, path: str) -> tuple[bytes, bool] | None:
    """What stands for a file's content, and its execute bit; None if it is not there."""
    file = f"{folder}/{path}"
    try:
        status = os.lstat(file)
    except (FileNotFoundError, NotADirectoryError):
        return None
    if stat.S_ISLNK(status.st_mode):
        target = os.readlink(file)
        if os.path.isabs(target) or not Path(os.path.realpath(file)).is_relative_to(folder):
            raise InputError.at(
                Path(file),
                f"links to {target}, but only the plugin's folder is installed; "
                "put a copy here, or link within it by a relative path",
            )
        return os.fsencode(target), False
    if not stat.S_ISREG(status.st_mode):
        return None
    with open(file, "rb", buffering=0) as handle:
        data = handle.readall() if status.st_size <= MAX_BYTES else hashlib.file_digest(handle, "sha256").digest()
    return data, bool(status.st_mode & 0o100)
