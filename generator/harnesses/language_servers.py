"""Converts a plugin's language servers from Claude Code's form to a target's."""

import contextlib

from generator.bundle.model import Bundle
from generator.core.errors import InputError
from generator.core.values import Json
from generator.harnesses import authored
from generator.harnesses.parts import Part
from generator.harnesses.targets import Target

KEY = "lspServers"
_DEFAULT_FILE, _EXTENSIONS = ".lsp.json", "extensionToLanguage"


def converted(bundle: Bundle, target: Target) -> Json:
    """Returns the servers for a generated manifest, each with its file endings under the target's key for them."""
    key = target.lsp.extensions
    with contextlib.suppress(InputError):  # `parts` reports a file that cannot be read, which stops nothing else.
        servers = _written(bundle) if key else {}
        return {name: {key: server.get(_EXTENSIONS, {})} | server for name, server in servers.items()}
    return {}


def parts(bundle: Bundle, target: Target) -> list[Part]:
    """Returns what becomes of each of the author's language servers."""
    servers, key = _written(bundle), target.lsp.extensions
    if target.plugin.is_source:
        return [Part("lsp-server", name, "native") for name in servers]
    if not key or authored.is_under_standard(bundle, target):
        return [Part("lsp-server", name, "absent", f"{target.title} does not load it") for name in servers]
    own_file, manifest = authored.first_file(bundle, target.lsp.files), authored.manifest_for(bundle, target)
    if not own_file and not manifest:
        return [Part("lsp-server", name, "native" if key in servers[name] else "converted") for name in servers]
    sources = own_file or [_DEFAULT_FILE, *(manifest.sources(KEY) if manifest else [])]
    loaded = [name for name, server in authored.servers(bundle, sources, KEY).items() if key in server]
    why = f"{target.title} reads only what you wrote for it, where it must be listed with {key}"
    return [
        Part("lsp-server", name, "native") if name in loaded else Part("lsp-server", name, "absent", why)
        for name in dict.fromkeys([*servers, *loaded])
    ]


def _written(bundle: Bundle) -> dict[str, Json]:
    return authored.servers(bundle, [_DEFAULT_FILE, *authored.as_list(bundle.manifest.get(KEY))], KEY)
