"""Finds a project's plugins: the one that the config names, or all that its marketplace files list."""

import contextlib
import posixpath
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from generator import config
from generator.bundle import manifest, marketplaces, parts, scan
from generator.bundle.marketplaces import Entry
from generator.bundle.scan import Location
from generator.bundle.statements import Documents, Place, local_source, value_at
from generator.config import Plugin, Project
from generator.core.errors import Failure, InputError, Message, suggestion
from generator.core.values import table_at
from generator.system.tree import Tree

# A manifest or a marketplace file under one of these is a sample, not something that is published.
_SAMPLES = r"(?:^|/)(?:tests?|__tests__|testdata|fixtures?|evals?|examples?|templates?|node_modules)/"

_FORMER_NAME = r"(?i)\b(deprecated|renamed|alias|legacy name)\b"


class Found(NamedTuple):
    name: str | None
    """The name in its marketplace entry. The config's one plugin is named only by its manifest."""
    settings: Plugin
    location: Location
    entries: Sequence[Entry] = ()


class Survey(NamedTuple):
    plugins: list[Found]
    notices: list[Message]
    """What looks like a plugin, and is not covered."""
    remote: Sequence[str] = ()
    """The names of the entries whose plugins are kept in other repositories."""


def folder(project: Project) -> Path:
    """That of the config's one plugin."""
    return (project.root / project.plugin.folder).resolve()


def survey(project: Project, documents: Documents) -> Survey:
    tree = documents.tree
    if project.marketplace:
        listed = _in_marketplaces(project, documents)
    else:
        only = tree.relative(folder(project))
        listed = Survey([Found(None, project.plugin, Location(only))], list(_left_out(project, documents, only)))
    plugins = []
    inner: dict[str, list[str]] = {found.location.folder: [] for found in listed.plugins}
    for one in inner:
        for outer in Path(one).parents:
            inner.get(outer.as_posix(), []).append(one)
    for found in listed.plugins:
        own = found.location.folder
        if tree.is_in_submodule(own):
            listed.notices.append(Message(tree.top / own, "is in another repository, so run plugin-gen there"))
            continue
        versions = list(_version_places(project, documents, found, len(listed.plugins) == 1))
        location = found.location._replace(exclude=found.settings.exclude, inner=inner[own], versions=versions)
        plugins.append(found._replace(location=location))
    _check_versions(project, plugins)
    return listed._replace(plugins=plugins)


@contextlib.contextmanager
def naming(name: str | None) -> Iterator[None]:
    """In a marketplace, each error says which plugin it is about."""
    try:
        yield
    except Failure as failure:
        if name is None:
            raise
        raise type(failure)(*(Message(one.file, f"plugin {name}: {one.text}") for one in failure.messages)) from None


def _left_out(project: Project, documents: Documents, only: str) -> Iterator[Message]:
    """A marketplace may have gained plugins since a config was written for its first."""
    tree = documents.tree
    for entry in marketplaces.entries(documents, tree.relative(project.root)):
        if entry.folder and entry.folder != only and tree.under(entry.folder):
            has_config = any(f"{entry.folder}/{name}" in tree.modes for name in (config.OWN_FILE, config.PYPROJECT))
            if not has_config and not tree.is_in_submodule(entry.folder):
                remedy = "set `marketplace = true` in place of `plugin`, and move any sources under [plugins.NAME]"
                yield Message(project.file, f"the version of the plugin {entry.name} is not kept; {remedy}")


def _in_marketplaces(project: Project, documents: Documents) -> Survey:
    tree, top = documents.tree, documents.tree.relative(project.root)
    by_folder: dict[str, list[Entry]] = {}
    remote, notices = [], []
    for root in marketplaces.roots(tree, top):
        is_within_plugin = root not in by_folder and _is_within(root, by_folder.keys() - {top})
        has_config = root != top and f"{root}/{config.OWN_FILE}" in tree.modes
        if is_within_plugin or has_config or re.search(_SAMPLES, f"{posixpath.relpath(root, top)}/"):
            continue
        for file in marketplaces.files(tree, root):
            _check_names(documents, file)
        for entry in marketplaces.entries(documents, root):
            if entry.folder is None:
                remote.append(entry.name)
            elif tree.under(entry.folder) or entry.folder in tree.absent:
                by_folder.setdefault(entry.folder, []).append(entry)
            else:
                cause = f"its source, {entry.folder}, is no folder that git holds; add it, or correct the entry"
                raise InputError.at(tree.top / entry.place.file, f"plugin {entry.name}: {cause}")
    if not by_folder and not remote:
        remedy = "add a marketplace file that lists the plugins, or set `plugin` instead"
        raise InputError.at(project.file, f"marketplace: no marketplace file here has any entry; {remedy}")
    plugins = [found for one, entries in by_folder.items() for found in _in_folder(project, tree, one, entries)]
    for name in project.plugins.keys() - {entry.name for found in plugins for entry in found.entries}:
        remedy = suggestion(name, {str(found.name) for found in plugins})
        raise InputError.at(
            project.file, f"plugins.{name}: no marketplace file lists a local plugin of that name; {remedy}"
        )
    for unlisted in _unlisted(tree, top, by_folder.keys() - {top}):
        notices.append(Message(tree.top / unlisted, "is not covered, because no marketplace file lists this plugin"))
    local = {entry.name for entries in by_folder.values() for entry in entries}
    return Survey(plugins, notices, [name for name in dict.fromkeys(remote) if name not in local])


def _in_folder(project: Project, tree: Tree, own: str, entries: list[Entry]) -> Iterator[Found]:
    """A folder is one plugin, unless one marketplace file offers it under several names that each list their parts."""
    first_in_file: dict[str, Entry] = {}
    has_manifest = bool(scan.manifests(tree, own))
    # An entry that calls itself a former name is kept only for those who installed the plugin under it.
    former = [
        entry for entry in entries if has_manifest and re.search(_FORMER_NAME, str(entry.values.get("description")))
    ]
    entries = sorted(entries, key=former.__contains__)
    rivals = [one for one in entries if first_in_file.setdefault(one.place.file, one) is not one and one not in former]
    for entry in entries if rivals else ():
        if not entry.values.keys() & parts.KEYS or (has_manifest and entry.values.get("strict") is not False):
            other = first_in_file[rivals[0].place.file].name
            raise InputError.at(
                tree.top / rivals[0].place.file,
                f"plugins {other} and {rivals[0].name} have the same source, {own}, and one version cannot serve both; "
                'remove one, or give each "strict": false and a list of its own parts',
            )
    groups = [[one for one in entries if one.name == name] for name in dict.fromkeys(one.name for one in entries)]
    for group in groups if rivals else [entries]:
        settings = next((project.plugins[one.name] for one in group if one.name in project.plugins), project.plugin)
        location = Location(own, entry=group[0].place if rivals or not has_manifest else None)
        yield Found(group[0].name, settings, location, group)


def _check_names(documents: Documents, file: str) -> None:
    document = documents[file]
    listed = document.values.get("plugins")
    if not isinstance(listed, list):
        raise InputError.at(document.file, "plugins: must be a list of entries; correct it")
    for number, entry in enumerate(map(table_at, listed)):
        name, source = entry.get("name"), entry.get("source")
        if source and isinstance(source, str | dict) and local_source(entry) is None:
            continue  # it is in another repository, and may be written for a harness with other keys
        if not isinstance(name, str):
            raise InputError.at(document.file, f'plugins[{number}]: an entry needs a "name"; add it')
        if document.entries[name][0] != number:
            raise InputError.at(document.file, f"plugins[{number}]: plugin {name} is listed twice; remove one entry")
        if not local_source(entry):
            cause = f'plugin {name} needs a "source" that names its folder, such as "./plugins/{name}"'
            raise InputError.at(document.file, f"plugins[{number}]: {cause}; add it")


def _unlisted(tree: Tree, top: str, covered: set[str]) -> list[str]:
    paths = (path for path in tree.under(top) if f"/{path}".endswith("/plugin.json") and not re.search(_SAMPLES, path))
    folders = {manifest.folder_of(path) for path in paths} - {top}
    return sorted(one for one in folders if one not in covered and not _is_within(one, covered))


def _version_places(project: Project, documents: Documents, found: Found, is_alone: bool) -> Iterator[Place]:
    """The values that `versions` names. A file is sought beside the config, and in the plugin's folder."""
    tree, is_shared = documents.tree, project.marketplace and found.settings.versions is project.plugin.versions
    starts = [tree.relative(project.root), found.location.folder]
    # Where the key serves many plugins, it can only mean a file of each one's own.
    starts = starts[1:] if is_shared and not is_alone else starts[::-1] if project.marketplace else starts
    for written in found.settings.versions:
        name, _, dotted = written.partition(":")
        files = [file for start in starts if (file := tree.resolve(f"{start}/{name}")) in tree.modes]
        if not files:
            if is_shared and not is_alone:
                continue
            raise InputError.at(project.file, f'versions: "{name}" is no file that git holds; correct it')
        keys: list[str | int] = []
        for word in (dotted or "version").split("."):
            is_index = word.isdigit() and isinstance(value_at(documents[files[0]].values, keys), list)
            keys.append(int(word) if is_index else word)
        if not isinstance(value_at(documents[files[0]].values, keys), str):
            remedy = "add it, or correct `versions` in the config"
            raise InputError.at(tree.top / files[0], f"{dotted or 'version'}: there is no version here; {remedy}")
        yield Place(files[0], keys=tuple(keys))


def _check_versions(project: Project, plugins: Sequence[Found]) -> None:
    owners: dict[Place, Found] = {}
    for found in plugins:
        for place in found.location.versions:
            if (other := owners.setdefault(place, found)) is not found:
                cause = f"{place.file} cannot follow both {other.name} and {found.name}; name it for one of them"
                raise InputError.at(project.file, f"versions: {cause}")
    if project.plugin.versions and not owners and plugins:
        remedy = "name the file under [plugins.NAME], for the plugin that it follows"
        raise InputError.at(project.file, f"versions: no plugin's folder has such a file; {remedy}")


def _is_within(path: str, folders: set[str]) -> bool:
    return not folders.isdisjoint(parent.as_posix() for parent in Path(path).parents)
