"""Turns the sources' results into every generated file. Nothing here knows the version.

The whole is remembered, and so is each part, so that an edit pays only for the templates and libraries that it needs.
"""

import functools
import posixpath
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from generator.bundle import digest
from generator.bundle.model import Bundle
from generator.config import SOURCE_TYPES, Plugin
from generator.contract.model import CONTRACT, Files
from generator.core.documents import relative
from generator.core.errors import InputError, Message
from generator.core.marks import mark
from generator.core.values import Json, json_text, sha256
from generator.sources.kind import Reference, kind
from generator.sources.reading import Reading
from generator.system.cache import Cache

if TYPE_CHECKING:
    from generator.render.templates import Templates
    from generator.runtime.tools import Derived

_ATTRIBUTES = ".gitattributes"


class Built(NamedTuple):
    """Everything generated, before it has a version. Paths are relative to the plugin's folder."""

    files: dict[str, str]
    manifests: dict[str, Json]
    """JSON files that state the version, which the plan adds."""
    digests: dict[str, str]
    structure: str
    """The hash of what is structure in the contract."""
    server: str
    """The name of the server whose tools follow the verbs."""
    notices: list[tuple[str | None, str]]
    """Each one's file and text."""
    faults: list[tuple[str | None, str]]
    """Where authored text names what the contract lacks. The file is None for a verb's `examples`."""


class Inputs(NamedTuple):
    config_file: Path
    plugin: Plugin
    bundle: Bundle
    readings: Sequence[Reading]
    templates: Mapping[Path, bytes]
    """The user's own, by their paths."""
    owns_attributes: bool
    """Whether gen may write the folder's .gitattributes. At the top of a repository that file is the user's."""


def build(inputs: Inputs, cache: Cache) -> Built:
    builder = _Builder(inputs, cache)
    key = ["build", builder.results_key(inputs.readings), builder.bundle_key, inputs.owns_attributes]
    key.append(inputs.plugin.bump)
    return Built(*builder.remember(key, builder.everything))


def stale_names(
    bundle: Bundle, old: Files, new: Files, readings: Sequence[Reading], cache: Cache
) -> list[tuple[str | None, str]]:
    """Returns the faults of authored text that only an earlier contract shows. `Built.faults` has none of them."""
    paths = [CONTRACT, *(path for path in bundle.generated if path.startswith("contract.d/"))] if readings else []
    contracts = [[sha256(files(path) or b"") for path in paths] for files in (old, new)]
    if contracts[0] == contracts[1]:
        return []

    def compute() -> object:
        from generator import mentions

        return mentions.stale_names(bundle, old, new, _unlisted(readings), cache)

    key = ["stale names", contracts, [reading.digest for reading in readings], bundle.manifest, bundle.authored]
    return [(path, text) for path, text in cache.remember(key, compute)]


def _unlisted(readings: Sequence[Reading]) -> Json:
    unlisted: Json = {}
    for reading in readings:
        if "unlisted" in (result := reading.result()):
            unlisted.setdefault(reading.source.kind, {})[reading.source.name] = result["unlisted"]
    return unlisted


class _Builder:
    def __init__(self, inputs: Inputs, cache: Cache) -> None:
        self.inputs, self.cache = inputs, cache
        self.bundle = bundle = inputs.bundle
        self.bundle_key = [
            bundle.manifest_path,
            bundle.manifest,
            bundle.entry,
            bundle.authored,
            inputs.plugin.targets,
            inputs.plugin.tools,
        ]

    @functools.cached_property
    def templates(self) -> "Templates":
        from generator.render.templates import Templates

        return Templates(self.inputs.templates, self.cache)

    def results_key(self, readings: Sequence[Reading]) -> list[object]:
        return [(reading.source, reading.digest) for reading in readings]

    def remember(self, key: Sequence[object], compute: Callable[[], Any]) -> Any:
        overrides = [(path.parts[-3:], sha256(data)) for path, data in self.inputs.templates.items()]
        return self.cache.remember([*key, self.bundle.name, overrides], compute)

    def everything(self) -> Built:
        from generator.contract import changes, document
        from generator.harnesses import skills
        from generator.pipeline import reachability

        bundle, readings = self.bundle, self.inputs.readings
        folder = skills.references_folder(bundle)
        entries: dict[str, Json] = {name: {} for name in SOURCE_TYPES}
        files: dict[str, str] = {}
        for source, result in ((reading.source, reading.result()) for reading in readings):
            entries[source.kind][source.name] = kind(source.kind).entry(source.name, result, folder)
            files |= kind(source.kind).files(source.name, result)
        try:
            server, tools = document.own_tools(bundle.name, entries, self.inputs.plugin.tools)
        except ValueError as error:
            raise InputError.at(self.inputs.config_file, str(error)) from None
        key: list[object] = ["wiring", self.results_key([one for one in readings if one.source.kind == "cli"]), server]
        wired, manifests, notices, requirements = self.remember(
            [*key, self.bundle_key], lambda: self._wiring(server, tools)
        )
        contract = document.assembled(bundle.name, entries, server, tools, requirements)
        stored = document.without_sums(contract) if self.inputs.plugin.bump == "release" else contract
        files |= {CONTRACT: json_text(stored), **dict(self._pages(folder, tools)), **wired}
        files |= self._index(f"{folder}/{reachability.INDEX}")
        files |= self._attributes([*files, *manifests], requirements)
        digests = {path: digest.of_file(path, text.encode()) for path, text in files.items()}
        digests |= {path: digest.of_values({"name": bundle.name} | values) for path, values in manifests.items()}
        notices = [
            *((None, text) for text in document.without_effect(tools)),
            *notices,
            *reachability.dead_links(bundle, folder, files),
            *reachability.unreachable(bundle, folder, list(self._first_pages()), files),
            *reachability.cut_skills(bundle, self.inputs.plugin.targets, files),
        ]
        return Built(files, manifests, digests, changes.structure(contract), server, notices, self._faults(files))

    def _faults(self, files: Mapping[str, str]) -> list[tuple[str | None, str]]:
        if not self.inputs.readings:
            return []
        from generator import mentions

        unlisted = _unlisted(self.inputs.readings)
        return mentions.faults(self.bundle, lambda path: files[path].encode(), unlisted, self.cache)

    def _wiring(self, server: str, tools: "Sequence[Derived]") -> list[object]:
        from generator.contract.document import variables_of
        from generator.harnesses.compile import wire
        from generator.harnesses.requirements import declared

        plugin, listed = self.inputs.plugin, [one.tool for one in tools]
        wiring = wire(self.bundle, plugin.targets, listed, server, self.templates, variables_of(tools), plugin.tools)
        return [wiring.files, wiring.manifests, [*map(self._stored, wiring.notices)], declared(self.bundle.manifest)]

    def _stored(self, notice: Message) -> tuple[str | None, str]:
        return relative(notice.file, self.bundle.folder) if notice.file else None, notice.text

    def _pages(self, folder: str, tools: "Sequence[Derived]") -> Iterator[tuple[str, str]]:
        def render(reference: Reference) -> dict[str, str]:
            from generator.render import pages

            text = self.templates.render(reference.template, plugin=self.bundle.name, **reference.values())
            return pages.split(reference.stem, text, self.templates, pages.Sizes(*reference.sizes))

        for name in dict.fromkeys(reading.source.kind for reading in self.inputs.readings):
            readings = {one.source.name: one for one in self.inputs.readings if one.source.kind == name}
            for reference in kind(name).references([(one.source, one.result()) for one in readings.values()], tools):
                results = self.results_key([readings[one] for one in reference.sources])
                key = ["pages", reference.stem, results, bool(tools)]
                for file, page in self.remember(key, functools.partial(render, reference)).items():
                    yield f"{folder}/{file}", f"<!-- {mark(f'{folder}/{file}')} -->\n{page}"

    def _first_pages(self) -> dict[str, tuple[str, list[str]]]:
        """Returns the kind and the names of the sources that each reference describes, by its file."""
        pages: dict[str, tuple[str, list[str]]] = {}
        for source in (reading.source for reading in self.inputs.readings):
            file = f"{source.name}.api.md" if source.kind == "api" else f"{source.kind}.md"
            pages.setdefault(file, (source.kind, []))[1].append(source.name)
        return pages

    def _index(self, path: str) -> dict[str, str]:
        """Lists the references, unless the author has written such a list."""
        references = [(file, *described) for file, described in self._first_pages().items()]
        if not references or path.lower() in map(str.lower, (*self.bundle.authored, *self.bundle.excluded)):
            return {}
        text = self.remember(
            ["index", references], lambda: self.templates.render("references.md.j2", references=references)
        )
        return {path: f"<!-- {mark(path)} -->\n{text}"}

    def _attributes(self, generated: Sequence[str], requirements: Sequence[Json]) -> dict[str, str]:
        """Marks the generated files, and keeps a CRLF checkout from breaking the #! line of scripts."""
        bundle = self.bundle

        def render(path: str, marked: Sequence[str], scripts: Sequence[str]) -> str:
            values = {"mark": mark(path), "paths": sorted(marked), "scripts": sorted(scripts)}
            return str(self.remember([values], lambda: self.templates.render("gitattributes.j2", **values)))

        if self.inputs.owns_attributes and _ATTRIBUTES not in bundle.authored:
            return {_ATTRIBUTES: render(_ATTRIBUTES, generated, bundle.scripts)}
        # Beside the user's own file, only the scripts that we have a harness start get one, in their folders.
        started = {posixpath.normpath(one.get("handler") or one.get("path", "")) for one in requirements}
        has_tools = "runtime/serve.py" in generated
        by_file: dict[str, list[str]] = {}
        for script in (path for path in bundle.scripts if path in started or (has_tools and path.startswith("bin/"))):
            by_file.setdefault(posixpath.join(posixpath.dirname(script), _ATTRIBUTES), []).append(script)
        return {
            path: render(path, (), [posixpath.basename(script) for script in scripts])
            for path, scripts in by_file.items()
            if path != _ATTRIBUTES and path not in bundle.authored
        }
