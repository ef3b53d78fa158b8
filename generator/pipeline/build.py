"""Turns what the sources said into every generated file.

The whole is remembered, and so is each part, so that an edit pays only for the templates and libraries that it needs.
"""

import functools
import re
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, get_args

from generator.bundle.model import Bundle
from generator.config import Config, Kind
from generator.core.errors import shown
from generator.core.marks import mark
from generator.core.values import Json
from generator.harnesses.layouts import Wiring
from generator.sources import Reading
from generator.system.cache import Cache, Trace

if TYPE_CHECKING:
    from generator.contract.document import OwnTools
    from generator.render.templates import Templates

_ATTRIBUTES = ".gitattributes"


class Built(NamedTuple):
    """Everything generated, before it has a version."""

    files: dict[str, str]
    manifests: dict[str, Json]
    structure: str
    server: str
    """The name of the server whose tools follow the verbs."""
    notices: list[str]


def build(config: Config, bundle: Bundle, readings: Sequence[Reading], cache: Cache) -> Built:
    builder = _Builder(config, bundle, readings, cache)
    key = ["build", builder.said(*get_args(Kind)), config.is_plugin]
    return Built(*builder.remember(key, builder.everything, reads_bundle=True))


class _Builder:
    def __init__(self, config: Config, bundle: Bundle, readings: Sequence[Reading], cache: Cache) -> None:
        self.config, self.bundle, self.readings, self.cache = config, bundle, readings, cache

    @functools.cached_property
    def templates(self) -> "Templates":
        from generator.render.templates import Templates

        return Templates(self.config.overrides)

    def said(self, *kinds: Kind, name: str | None = None) -> list[object]:
        """What stands in a key for the results of these sources."""
        chosen = (one for one in self.readings if one.source.kind in kinds and name in (None, one.source.name))
        return [(one.source, one.data.digest) for one in chosen]

    def remember(self, key: Sequence[object], compute: Callable[[], Any], reads_bundle: bool = False) -> Any:
        config, bundle = self.config, self.bundle

        def traced(trace: Trace) -> Any:
            if config.overrides:
                trace.glob(config.overrides, "**")
                trace.file(config.overrides)
            value = compute()
            if reads_bundle and any(self.cache.changed_in_this_run(f"{bundle.folder}/{p}") for p in bundle.authored):
                trace.unknown()
            return value

        state = (
            [bundle.manifest_path, bundle.manifest, bundle.entry, bundle.authored, config.targets]
            if reads_bundle
            else []
        )
        return self.cache.remember([*key, bundle.name, config.templates, *state], config.root, traced).value()

    def everything(self) -> Built:
        from generator.contract import document as contract

        read: dict[Kind, Json] = {kind: {} for kind in get_args(Kind)}
        for one in self.readings:
            read[one.source.kind][one.source.name] = one.data.value()
        tools = contract.own_tools(self.config, self.bundle.name, read)
        key: list[object] = ["wiring", self.said("cli"), tools.server]
        (wired, manifests, notices), requirements = self.remember(key, lambda: self._wiring(tools), reads_bundle=True)
        files, structure = contract.files(self.bundle.name, read, tools, requirements)
        for key, stem, values in self._references(read, tools):
            files |= self.remember([stem, key], functools.partial(self._pages, stem, values))
        files |= wired
        # At the top of a repository that file is the user's, and `init` adds to it.
        if not self.config.is_plugin and _ATTRIBUTES not in self.bundle.authored:
            values = {"mark": mark(_ATTRIBUTES), "paths": sorted({*files, *manifests})}
            files[_ATTRIBUTES] = self.remember([values], lambda: self.templates.render("gitattributes.j2", **values))
        notices += self._dead_links(files)
        return Built(files, manifests, structure, tools.server, [*contract.without_effect(read["cli"]), *notices])

    def _dead_links(self, files: Mapping[str, str]) -> list[str]:
        folder = f"skills/{self.bundle.name}"
        skill = self.bundle.folder / folder / "SKILL.md"
        text = skill.read_text("utf-8", "replace") if f"{folder}/SKILL.md" in self.bundle.authored else ""
        linked = {f"{folder}/{path}" for path in re.findall(r"\]\((references/[\w.-]+\.md)\)", text)}
        dead = sorted(linked - {*files, *self.bundle.authored})
        return [f"{folder}/SKILL.md links to {path}, which is not in the plugin; correct the link" for path in dead]

    def _wiring(self, tools: "OwnTools") -> tuple[Wiring, list[Json]]:
        from generator.harnesses.compile import wire
        from generator.harnesses.requirements import declared

        listed = [one.tool for one in tools.derived]
        wiring = wire(self.bundle, self.config.targets, listed, tools.server, self.templates, tools.variables)
        # These are remembered, so they cannot be relative to this run's working folder.
        notices = [
            str(notice).replace(shown(self.bundle.folder) + "/", f"{self.config.plugin}/") for notice in wiring.notices
        ]
        return wiring._replace(notices=notices), declared(self.bundle.manifest)

    def _references(self, read: Mapping[Kind, Json], tools: "OwnTools") -> Iterator[tuple[list[object], str, Json]]:
        """Each one's key, the stem of its name, and its template's values."""
        from generator.sources.cli import reference as cli_reference
        from generator.sources.mcp import reference as mcp_reference

        if read["cli"]:
            yield self.said("cli"), "cli", cli_reference.page_values(read["cli"], tools.derived)
        if read["mcp"]:
            yield self.said("mcp"), "mcp", mcp_reference.page_values(read["mcp"])
        for package, report in read["api"].items():
            yield self.said("api", name=package), f"{package}.api", {"package": package, "report": report}
        if sources := [source for source in self.config.sources if source.kind == "scripts"]:
            scripts = {one.name: read["scripts"][one.name] | {"command": shlex.join(one.command)} for one in sources}
            yield self.said("scripts"), "scripts", {"scripts": scripts}

    def _pages(self, stem: str, values: Json) -> dict[str, str]:
        from generator.contract import document as contract
        from generator.render import pages

        text = self.templates.render(f"{stem.rpartition('.')[2]}.md.j2", plugin=self.bundle.name, **values)
        split = pages.split(stem, text, self.templates)
        paths = {contract.reference(self.bundle.name, name): page for name, page in split.items()}
        return {path: f"<!-- {mark(path)} -->\n{page}" for path, page in paths.items()}
