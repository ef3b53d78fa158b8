"""What `init` finds out about existing plugins: their marketplace, where they state a version, how they release."""

import contextlib
import posixpath
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from generator import config
from generator.bundle import marketplaces, parts, scan
from generator.bundle.scan import Scan
from generator.bundle.statements import Documents, version_keys
from generator.cli import new_config, output
from generator.config import Plugin, Project
from generator.core import schema
from generator.core.documents import relative
from generator.core.errors import InputError, shown
from generator.core.values import Json
from generator.pipeline import content, plugins
from generator.render.templates import quoted
from generator.system import files
from generator.system import tree as trees
from generator.system.cache import Cache

_RELEASE_TOOLS = (
    "release-please-config.json",
    ".release-please-manifest.json",
    ".changeset",
    ".releaserc*",
    "release.config.*",
)
_PACKAGE_MANIFESTS = ("pyproject.toml", "setup.cfg", "setup.py", "Cargo.toml")
_MAX_NAMED = 10


def adopt(root: Path, targets: list[str], has_code: Callable[[], bool]) -> bool:
    """Write the config of a marketplace, and say whether this is one. `has_code` decides where it has one plugin."""
    count = _local_plugins(root)
    if is_marketplace := count > 1 or (count == 1 and not has_code()):
        _write_config(root, targets)
    return is_marketplace


def one_plugin(root: Path, project: Project | None, name: str | None) -> tuple[Project | None, str]:
    """The project as if a marketplace's plugin were its only one, and that plugin's folder."""
    if project and not project.marketplace:
        return project, project.plugin.folder
    run = content.start(project or _project(root), Cache())
    scanned, _ = content.scans(run, name)
    if len(scanned) != 1:
        raise InputError("this marketplace has several plugins; say which one with --plugin NAME")
    ((found, one),) = scanned
    if one.holder.entry:
        raise InputError.at(one.bundle.folder, f"plugin {found.name} has no manifest to add to; write its plugin.json")
    folder = relative(one.bundle.folder, root)
    return project and Project(project.file, found.settings._replace(folder=folder)), folder


def single_settings(root: Path, folder: str) -> Json:
    """The keys on versions and releases, for a project with one plugin."""
    documents = Documents(trees.working(root))
    location = scan.Location(documents.tree.relative((root / folder).resolve()))
    exists = scan.manifests(documents.tree, location.folder)
    own = _version_settings(documents, scan.scan(documents, location, Cache()), root, True) if exists else {}
    return _release_settings(root) | own


def _local_plugins(root: Path) -> int:
    """How many plugins the project's marketplace files list in the repository itself."""
    documents = Documents(trees.working(root))
    top = documents.tree.relative(root)
    try:
        return len(plugins.survey(_project(root), documents).plugins)
    except InputError:
        if any(entry.folder for entry in marketplaces.entries(documents, top)):
            raise
        return 0


def _write_config(root: Path, targets: list[str]) -> None:
    project, documents, cache = _project(root), Documents(trees.working(root)), Cache()
    survey = plugins.survey(project, documents)
    shared: Json = {"marketplace": True, **({"targets": targets} if targets else {}), **_release_settings(root)}
    tables: dict[str, Json] = {}
    for found in survey.plugins:
        with plugins.naming(found.name):
            scanned = scan.scan(documents, found.location, cache)
        is_alone = len(survey.plugins) == 1
        own = _version_settings(documents, scanned, root, is_alone)
        if scanned.bundle.folder == root and not (scanned.holder.entry and scanned.bundle.manifest.keys() & parts.KEYS):
            own["exclude"] = list(dict.fromkeys([*new_config.excluded(root), config.OWN_FILE]))
        # Plugins of one name share a table, so a file that only one of them has cannot go into it.
        if sum(other.name == found.name for other in survey.plugins) == 1:
            (shared if is_alone else tables.setdefault(str(found.name), {})).update({k: v for k, v in own.items() if v})
    lines = [f"{key} = {quoted(value)}" for key, value in shared.items()]
    for name, table in ((name, table) for name, table in tables.items() if table):
        lines += ["", f"[{schema.key_path(['plugins', name])}]", *(f"{k} = {quoted(v)}" for k, v in table.items())]
    files.apply(root, [files.Edit(config.OWN_FILE, None, "".join(f"{line}\n" for line in lines).encode())])
    for notice in survey.notices:
        output.notice(notice)
    if survey.remote:
        names = ", ".join(survey.remote[:_MAX_NAMED]) + (", …" if survey.remote[_MAX_NAMED:] else "")
        output.notice(f"skipped the plugins that are kept in other repositories ({len(survey.remote)}): {names}")
    count = len(survey.plugins)
    output.say(f"wrote {shown(project.file)}, which covers {count} local plugin{'s' if count != 1 else ''}")


def _release_settings(root: Path) -> Json:
    """Where another tool makes the releases, commits should not move the version."""
    has_tool = any(any(root.glob(pattern)) for pattern in _RELEASE_TOOLS)
    workflows = (path.read_bytes() for path in root.glob(".github/workflows/*.y*ml"))
    return {"bump": "release"} if has_tool or any(b"release-please" in text for text in workflows) else {}


def _version_settings(documents: Documents, scanned: Scan, root: Path, is_alone: bool) -> Json:
    """The keys for a plugin whose number other files state too, beside it or beside the config."""
    tree = documents.tree
    stated = (documents.version_at(place) for place in (scanned.holder, *scanned.others))
    number = next(filter(None, stated), None)
    folders = {scanned.location.folder} if not scanned.shares_folder else set()
    folders |= {tree.relative(root)} if is_alone else set()
    paths = {path for folder in folders for path in tree.under(folder) if (posixpath.dirname(path) or ".") == folder}
    # These cannot follow the plugin, so a commit must not move it away from the package that it is released with.
    packages = (tree.read(path) for path in paths if posixpath.basename(path) in _PACKAGE_MANIFESTS)
    if number and any(
        re.search(rf"""(?m)^\s*version\s*=\s*["']?{re.escape(number)}\b""".encode(), t) for t in packages
    ):
        return {"bump": "release"}
    others = sorted(path for path in paths - set(scanned.written) if path.endswith(".json"))
    versions = list(_version_keys(documents, others, number, root)) if number else []
    return {"versions": versions} if versions else {}


def _version_keys(documents: Documents, paths: list[str], number: str, root: Path) -> Iterator[str]:
    for path in paths:
        with contextlib.suppress(InputError):  # not every .json file is strict JSON
            values = documents[path].values
            for keys in version_keys(values, number) if values.get("version") == number else ():
                # In a lock file, a dependency may have the same number by chance.
                if len(keys) == 1 or ("lockfileVersion" not in values or keys == ("packages", "", "version")):
                    dotted = "" if len(keys) == 1 else ":" + ".".join(map(str, keys))
                    yield relative(documents.tree.top / path, root) + dotted


def _project(root: Path) -> Project:
    return Project(root / config.OWN_FILE, Plugin(targets=()), marketplace=True)
