"""The `scripts` source: a script's own help."""

import re
import shlex
from collections.abc import Iterator, Sequence

from generator.bundle.model import Bundle
from generator.config import ScriptSource
from generator.core.values import Json, sha256
from generator.sources import running
from generator.sources.kind import Kind, Reference
from generator.sources.workspace import Workspace


def read(source: ScriptSource, workspace: Workspace) -> Json:
    running.watch(workspace, source.command)
    return {"help": running.help_text(workspace, source.command)}


def references(results: Sequence[tuple[ScriptSource, Json]], tools: object) -> Iterator[Reference]:
    scripts = {source.name: result | {"command": shlex.join(source.command)} for source, result in results}
    yield Reference("scripts", "scripts.md.j2", list(scripts), lambda: {"scripts": scripts})


def entry(name: str, result: Json, references: str = "") -> Json:
    return {"hash": sha256(result["help"].encode())}


def published(wanted: Json, bundle: Bundle) -> Json | None:
    """The contract holds only the help's hash, and a page holds the help in a fenced block."""
    pages = (bundle.text(path) for path in bundle.generated if re.search(r"references/scripts[^/]*$", path))
    blocks = ({"help": block[1]} for page in pages for block in re.findall(r"(?ms)^(`{3,})\w*\n(.*?)\n\1$", page))
    return next((result for result in blocks if entry("", result) == wanted), None)


KIND = Kind(read, references, entry, published=published)
