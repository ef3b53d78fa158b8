"""Decides how the plugin's own server, whose tools follow the verbs, is registered with each target."""

import contextlib
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from generator.bundle.model import Bundle
from generator.core.errors import InputError, Message
from generator.core.values import Json
from generator.harnesses import authored
from generator.harnesses.targets import STANDARD_SERVERS, Target
from generator.runtime import catalogue

SCRIPT = "runtime/serve.py"
PORTABLE: Json = {"command": "python3", "args": ["-I", "-S", f"${{CLAUDE_PLUGIN_ROOT}}/{SCRIPT}"]}
"""Our server with a tool for each verb, as a file that several harnesses read must spell it."""
MAX_LISTED_BYTES = 8000
"""What a tool for each verb may add to every request before `auto` picks the catalogue."""
_CATALOGUE_ARGS = ["--tools", "catalogue"]


class OwnServer(NamedTuple):
    name: str
    variables: Sequence[str]
    """The names in the environment that the verbs read."""
    catalogued: Mapping[str, Target]
    """The targets, by name, that get the catalogue in place of a tool for each verb."""

    def portable(self, target: Target) -> Json:
        """Returns the entry for one target, still in Claude Code's form."""
        entry = _entry(target.name in self.catalogued)
        if target.mcp.withholds_secrets and self.variables:
            entry["env"] = {name: f"${{{name}}}" for name in self.variables}
        return entry

    def shared(self) -> Json:
        """Returns the entry for a file that several targets read. It has to suit the one that can take least."""
        return _entry(any(target.plugin.format == "plugin" for target in self.catalogued.values()))

    def native_keys(self, target: Target) -> Json:
        """Returns the keys to add once the entry is in the target's form."""
        passed_on = sorted({"PWD", "VIRTUAL_ENV", *self.variables})
        return {**({target.mcp.variables: passed_on} if target.mcp.variables else {}), **target.mcp.options}

    def is_among(self, written: dict[str, Json]) -> bool:
        """Returns whether the author has registered it. Another server of the same name is an error."""
        if self.name in written and not is_ours(written[self.name]):
            raise InputError(
                f'the plugin already registers an MCP server called "{self.name}", the name of the one that serves its '
                f"verbs; rename it, or describe it as [mcp.{self.name}] in the config so that ours takes another name"
            )
        return self.name in written

    def missing_from(self, bundle: Bundle, path: str, entry: Json) -> InputError:
        line = f"{json.dumps(self.name)}: {json.dumps(entry)}"
        return authored.missing_line(bundle, path, "the verbs' tools would not be offered", '"mcpServers"', line)


class Registration(NamedTuple):
    server: OwnServer | None
    errors: list[Message]
    notices: list[Message]


def register(
    bundle: Bundle, targets: Sequence[Target], name: str, tools: Sequence[Json], variables: Sequence[str], setting: str
) -> Registration:
    """Returns the server with each target's choice of tools. `setting` is the config's `tools`."""
    if setting == "none":
        stale = [path for target in targets for path, _ in _pasted_entries(bundle, target, name)]
        text = f'mcpServers.{name}: starts a server that tools = "none" leaves out; remove the entry'
        return Registration(None, [Message(bundle.folder / path, text) for path in stale], [])
    if not tools:
        return Registration(None, [], [])
    catalogued = {}
    errors: list[Message] = []
    notices: list[Message] = []
    for target in targets:
        is_long = _bytes_sent(bundle.name, name, tools, target) > MAX_LISTED_BYTES
        wanted = setting == "catalogue" or (setting == "auto" and is_long)
        # A hook that watches one verb's tool would never see that verb run through the catalogue.
        if wanted and (matcher := _matcher_of_a_verb(bundle, target, name, tools)):
            cause = f'on {target.name}, the catalogue would bypass the hook whose matcher is "{matcher}"'
            remedy = f'let that match {catalogue.RUN} and {catalogue.RUN_READ_ONLY} too, or set tools = "verbs"'
            (errors if setting == "catalogue" else notices).append(Message(None, f"{cause}; {remedy}"))
            wanted = False
        use_catalogue = wanted
        # gen does not edit an entry that the author wrote, so that entry decides.
        if pasted := next(_pasted_entries(bundle, target, name), None):
            path, entry = pasted
            use_catalogue = any(str(word).endswith("catalogue") for word in entry["args"])
            if use_catalogue != wanted and (wanted or setting == "verbs"):
                notices.append(Message(bundle.folder / path, _mismatch(name, wanted)))
        if use_catalogue:
            catalogued[target.name] = target
        listed = catalogue.NAMES if use_catalogue else [tool["name"] for tool in tools]
        errors += _overlong_names(bundle.name, name, listed, target)
    return Registration(OwnServer(name, variables, catalogued), errors, notices)


def _entry(use_catalogue: bool) -> Json:
    return PORTABLE | {"args": PORTABLE["args"] + (_CATALOGUE_ARGS if use_catalogue else [])}


def is_ours(entry: Json) -> bool:
    return any(str(word).endswith(SCRIPT) for word in entry.get("args", ()))


def _pasted_entries(bundle: Bundle, target: Target, name: str) -> Iterator[tuple[str, Json]]:
    """Yields the file and the entry wherever the author registered our server in a place that the target reads."""
    if target.plugin.format != "plugin":  # The other formats always get a generated entry.
        return
    manifest = authored.manifest_for(bundle, target)
    if authored.is_under_standard(bundle, target):
        sources = [STANDARD_SERVERS]
    elif manifest or target.plugin.default_servers != "replaced":
        sources = authored.first_file(bundle, target.mcp.files)
        sources += manifest.sources("mcpServers") if manifest else []
    else:
        return
    for source in sources:
        entry = authored.servers(bundle, [source]).get(name, {})
        if is_ours(entry):
            yield source if isinstance(source, str) or not manifest else manifest.path, entry


def _matcher_of_a_verb(bundle: Bundle, target: Target, server: str, tools: Sequence[Json]) -> str:
    """Returns the matcher of an authored hook that sees a verb's own tool but not the catalogue, or nothing."""

    def matches(matcher: str, tool: str) -> bool:
        return bool(re.search(matcher, target.mcp.full_name(bundle.name, server, tool)))

    manifest = authored.manifest_for(bundle, target) or authored.Manifest(bundle.manifest_path, bundle.manifest)
    events = authored.hooks(bundle, [*target.hooks.files, *manifest.sources("hooks")])
    for matcher in (str(group.get("matcher", "")) for groups in events.values() for group in groups):
        with contextlib.suppress(re.error):
            sees_catalogue = matches(matcher, catalogue.RUN) and matches(matcher, catalogue.RUN_READ_ONLY)
            if not sees_catalogue and any(matches(matcher, tool["name"]) for tool in tools):
                return matcher
    return ""


def _mismatch(name: str, wants_catalogue: bool) -> str:
    words = ", ".join(map(json.dumps, _CATALOGUE_ARGS))
    if wants_catalogue:
        return f'mcpServers.{name}: lists a tool for each verb; add {words} to its args, or set tools = "verbs"'
    return f'mcpServers.{name}: lists the catalogue, although tools = "verbs"; remove {words} from its args'


def _bytes_sent(plugin: str, server: str, tools: Sequence[Json], target: Target) -> int:
    """Returns roughly what these tools add to each request that the harness sends to the model."""
    size = sum(len(target.mcp.full_name(plugin, server, tool["name"])) for tool in tools)
    if not target.mcp.defers_tools:
        definitions = [{key: tool.get(key) for key in ("description", "inputSchema")} for tool in tools]
        size += len(json.dumps(definitions, ensure_ascii=False).encode())
    return size


def _overlong_names(plugin: str, server: str, tools: Sequence[str], target: Target) -> Iterator[Message]:
    for tool in tools:
        full_name, limit = target.mcp.full_name(plugin, server, tool), target.mcp.tool_name_limit
        if limit and len(full_name) > limit:
            yield Message(
                None,
                f'tool "{tool}": {target.name} would call it {full_name}, and drops or cuts a name over '
                f"{limit} characters; shorten the verb or the plugin's name, or give the verb tool = false",
            )
