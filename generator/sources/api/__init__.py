"""The `api` source: a Python package's public API through griffe, or the report that a command prints."""

import json
import re
from collections.abc import Iterator, Sequence

from generator.bundle.model import Bundle
from generator.config import ApiSource
from generator.core.errors import InputError
from generator.core.marks import mark
from generator.core.values import Json
from generator.sources.kind import Kind, Reference
from generator.sources.workspace import Workspace


def read(source: ApiSource, workspace: Workspace) -> Json:
    """`symbols` maps each public name to its signature and the hash of its text; the rest is for the page."""
    if source.command:
        from generator.sources.api import report

        return report.read(source, workspace)

    from generator.sources.api import link
    from generator.sources.api.package import Package

    package = Package(source, workspace)
    try:
        linked = link.link(package)
    except RecursionError:
        cause = "a chain of imports, aliases or base classes is longer than Python's recursion limit; shorten it"
        raise InputError(workspace.message(cause)) from None
    package.save()
    return linked


class _Report(Json):
    """A result as templates see it. A user's own may ask for the `sections`, which ours never needs all at once."""

    def __missing__(self, key: str) -> object:
        if key != "sections" or "encoded_sections" not in self:
            raise KeyError(key)
        return self.setdefault(key, [json.loads(section) for section in self["encoded_sections"]])


def references(results: Sequence[tuple[ApiSource, Json]], tools: object) -> Iterator[Reference]:
    for source, result in results:
        if "files" not in result:
            values = {"package": source.name, "report": _Report(result)}
            yield Reference(f"{source.name}.api", "api.md.j2", [source.name], values.copy, (32_000, 16_000))


def entry(name: str, result: Json, references: str) -> Json:
    from generator.contract import changes

    signatures = result.get("hash") or changes.signatures(result["symbols"])
    return {"report": f"{references}/{name}.api.md", "hash": signatures, "symbols": _symbols_path(name)}


def files(name: str, result: Json) -> dict[str, str]:
    """The list of symbols has one to a line, so that a diff of the file reads as the API's changes."""
    if "files" in result:
        return dict(result["files"])
    path = _symbols_path(name)
    lines = json.dumps(result["symbols"], ensure_ascii=False, separators=(",\n", ":")).replace('",\n"', '","')
    return {path: f'{{"$comment":{json.dumps(mark(path), ensure_ascii=False)},"symbols":{{\n{lines[1:-1]}\n}}}}\n'}


def published(wanted: Json, bundle: Bundle) -> Json:
    """A result cannot be read back from its pages, so this one carries the files themselves."""
    from generator.contract import changes

    is_page = re.compile(re.escape(wanted["report"].removesuffix(".md")) + r"(-.*|\.\d+)?\.md").fullmatch
    paths = [path for path in bundle.generated if path == wanted["symbols"] or is_page(path)]
    signatures = wanted.get("hash") or changes.signatures(changes.symbols_in(bundle.read(wanted["symbols"])))
    return {"hash": signatures, "files": {path: bundle.text(path) for path in paths}}


def _symbols_path(name: str) -> str:
    return f"contract.d/{name}.api.json"


KIND = Kind(read, references, entry, files, published)
