"""Says how the tools and instructions of MCP servers changed, without repeating what a verb's own change says."""

from collections.abc import Iterator
from typing import get_args

from generator.contract.changes import entries, tools
from generator.contract.model import Change, Impact
from generator.core.values import Json
from generator.runtime.tools import Derived, derive
from generator.runtime.verbs import Command

_WORST_FIRST = get_args(Impact)


def tools_of(contract: Json) -> dict[str, Json]:
    return {f"{server}/{tool['name']}": tool for server, entry in contract["mcp"].items() for tool in entry["tools"]}


def compare(old: Json, new: Json) -> Iterator[Change]:
    for server in sorted(old["mcp"].keys() & new["mcp"].keys()):
        if old["mcp"][server].get("instructions") != new["mcp"][server].get("instructions"):
            yield Change("text", "server", server, "instructions changed")
    before, after = tools_of(old), tools_of(new)
    differing = sorted(name for name in {*before, *after} if before.get(name) != after.get(name))
    if not differing:
        return
    was, now = _derived(old), _derived(new)
    verbs = entries.verbs(old), entries.verbs(new)
    for name in differing:
        if name not in after:
            changes = [Change("breaking", "tool", name, "removed")]
        elif name not in before:
            changes = [Change("additive", "tool", name, "added")]
        else:
            changes = list(tools.compare(name, before[name], after[name]))
        if tool := now.get(name) or was.get(name):
            key = tool.program.verb(tool.command)
            of_verb = entries.compare(*({key: side[key]} if key in side else {} for side in verbs))
            renamed = _renamed(name, was[name].command, tool.command) if name in was else []
            changes = _worse_than(list(of_verb), [*renamed, *map(_for_derived, changes)])
        yield from changes


def _derived(contract: Json) -> dict[str, Derived]:
    """Returns the tools that follow the verbs, under the names that `tools_of` gives them."""
    if not (server := contract.get("plugin")):
        return {}
    while f"{server}-cli" in contract["mcp"]:  # the plugin's own server gives way to any other of its name
        server += "-cli"
    if not contract["mcp"].get(server, {}).get("tools"):
        return {}
    return {f"{server}/{one.tool['name']}": one for one in derive(contract["plugin"], contract["cli"])}


def _for_derived(change: Change) -> Change:
    """Returns the change as it counts for a derived tool: its verb decides which calls work, not its schema."""
    only_schema = change.impact == "breaking" and change.kind != "tool"
    return change._replace(impact="additive") if only_schema else change


def _renamed(tool: str, old: Command, new: Command) -> list[Change]:
    """Returns a change for each positional whose property had to give its name to a new option."""
    return [
        Change("breaking", "property", f"{tool}.{was.key}", f"renamed to {now.key}")
        for was, now in zip(old.positionals, new.positionals, strict=False)
        if was.key != now.key
    ]


def _worse_than(listed: list[Change], changes: list[Change]) -> list[Change]:
    worst = min((_WORST_FIRST.index(change.impact) for change in listed), default=len(_WORST_FIRST))
    return [change for change in changes if _WORST_FIRST.index(change.impact) < worst]
