"""Converts a plugin's agents from Claude Code's form to a target's.

Where a harness cannot draw the same line around an agent, the agent gets less, or is left out.
"""

import re
from typing import NamedTuple

from generator.bundle.model import Bundle
from generator.core.values import Json
from generator.harnesses import authored, prompts
from generator.harnesses.parts import Carried, Part, joined, left_out, slug
from generator.harnesses.prompts import ROOT, Prompt
from generator.harnesses.targets import Target

_RESTRICTIONS = ("disallowedTools", "permissionMode", "isolation")
_WRITING_TOOLS = ("Bash", "Edit", "Write")
_ALIASES = {"Task": "Agent", "MultiEdit": "Edit"}


class _Tools(NamedTuple):
    allowed: list[str] | None
    """The harness's names for the tools that the agent keeps, or None if it keeps them all."""
    losses: list[str]


def carry(bundle: Bundle, target: Target) -> Carried:
    """Returns the converted agents, and what becomes of each agent."""
    carried = Carried({}, {}, [])
    for agent in read_all(bundle):
        settled = prompts.settled(bundle, "agent", agent, target, target.agents.form)
        carried.parts.append(settled or _carry_one(bundle, agent, target, carried))
    return carried


def read_all(bundle: Bundle) -> list[Prompt]:
    listed = prompts.read_all(bundle, "agents", bundle.manifest)
    return [agent._replace(name=agent.text("name") or agent.name) for agent in listed]


def loads_as_written(agent: Prompt, target: Target) -> bool:
    """Returns whether a harness with a form of its own, which it checks strictly, takes the file all the same."""
    names = {name for names in target.agents.tools.values() for name in names}
    tools = agent.front.get("tools", [])
    has_own_tools = isinstance(tools, list) and not any(str(tool)[:1].isupper() and tool not in names for tool in tools)
    has_own_keys = {"name", "description"} <= agent.front.keys() <= {"name", "description", *target.agents.keys}
    has_own_model = agent.text("model") not in ("sonnet", "opus", "haiku")
    return agent.is_valid_yaml and has_own_keys and has_own_tools and has_own_model


def _carry_one(bundle: Bundle, agent: Prompt, target: Target, carried: Carried) -> Part:
    if authored.manifest_for(bundle, target) or (target.agents.reads_markdown and not _needs_conversion(agent)):
        return _as_written(agent, target)
    if agent.text("isolation"):
        return _absent(agent, f"{target.title} cannot give it the isolation that it asks for")
    return _converted(bundle, agent, target, carried)


def _needs_conversion(agent: Prompt) -> bool:
    """Returns whether a harness that reads Claude Code's file would pass over a restriction in it, or the file."""
    return not (agent.is_valid_yaml and agent.text("description")) or any(map(agent.front.get, _RESTRICTIONS))


def _as_written(agent: Prompt, target: Target) -> Part:
    if not target.agents.reads_markdown:
        if loads_as_written(agent, target):
            return Part("agent", agent.name, "native")
        return _absent(agent, f"{target.title} refuses it, and gen converts nothing beside a hand-written manifest")
    ignored = [key for key in (*_RESTRICTIONS, "maxTurns") if agent.front.get(key)]
    unknown = (key for key in agent.front if key not in ("name", "description", *ignored, *target.agents.keys))
    losses = [
        f"is less restricted, as {target.title} ignores {', '.join(ignored)}" if ignored else "",
        left_out("tools", (tool for tool in _listed(agent, "tools") or () if "(" in tool or tool.startswith("mcp__"))),
        prompts.unfilled(agent.body),
        left_out("keys", unknown),
    ]
    return Part("agent", agent.name, "native", joined(losses))


def _converted(bundle: Bundle, agent: Prompt, target: Target, carried: Carried) -> Part:
    form, tools = target.agents, _tools(bundle, agent, target)
    name = slug(agent.name)
    name = f"{slug(bundle.name)}-{name}" if name in form.reserved else name
    path = f"{form.folder}/{name}.md"
    if path in carried.files or name in carried.values:
        return _absent(agent, f"another agent is also called {name} here; rename one")
    values: Json = {"description": agent.description}
    if tools.allowed is not None:
        values["tools"] = tools.allowed
    losses = [f"is called {name}" if name != agent.name else "", *tools.losses]
    if form.turns and re.fullmatch("[1-9][0-9]{0,5}", agent.text("maxTurns")):
        values[form.turns] = int(agent.text("maxTurns"))
    elif "maxTurns" in agent.front:
        losses.append(f"is less restricted, as {target.title} ignores maxTurns")
    if form.form == "config":
        carried.values[name] = values | {"prompt": agent.body.strip()}
        losses.append(prompts.unfilled(agent.body, ROOT))
    else:
        body = agent.body.replace(ROOT, target.installed_folder(bundle.name) or ROOT)
        losses.append(prompts.unfilled(body))
        # The agent would fail for want of an input of that name.
        if form.is_template and re.search(r"\$\{\w+\}", body):
            body = re.sub(r"\$(?=\{\w+\})", r"$\\", body)
            losses.append("each ${NAME} in its text is written $\\{NAME}")
        carried.files[path] = prompts.markdown(path, {"name": name} | values, body)
    honoured = ("name", "description", "tools", "maxTurns", "disallowedTools")
    same = {"model": "inherit", "permissionMode": "plan"}
    losses.append(left_out("keys", (k for k in agent.front if k not in honoured and agent.text(k) != same.get(k))))
    return Part("agent", agent.name, "converted", joined(losses))


def _tools(bundle: Bundle, agent: Prompt, target: Target) -> _Tools:
    table, granted = target.agents.tools, _listed(agent, "tools")
    # A denial of part of a tool, as in Bash(rm *), can only be kept by denying all of it.
    denied = [tool.partition("(")[0] for tool in _listed(agent, "disallowedTools") or ()]
    denied += _WRITING_TOOLS if agent.text("permissionMode") == "plan" else ()
    if granted is None or "*" in granted:
        if not denied:
            return _Tools(None, [])
        # An agent that it started would have the denied tools again.
        granted = [tool for tool in table if tool != "Agent"]
        losses = ["gets only the built-in tools that are not denied, with no MCP tool and no agents of its own"]
    else:
        losses = []

    def native(tool: str) -> list[str]:
        if not tool.startswith("mcp__"):
            return list(table.get(_ALIASES.get(tool, tool), ()))
        server, _, name = tool.removeprefix("mcp__").removeprefix(f"plugin_{bundle.name}_").partition("__")
        is_plain = re.fullmatch(r"[A-Za-z0-9][\w-]*", server) and re.fullmatch(r"[\w-]*|\*", name)
        # A wildcard would let a denied tool back in.
        is_safe = name not in ("", "*") or not any(other.startswith("mcp__") for other in denied)
        is_denied = any(tool.startswith(other.rstrip("*")) for other in denied if other.startswith("mcp__"))
        full_name = target.agents.mcp_tool.replace("{server}", server).replace("{tool}", name or "*")
        return [full_name] if is_plain and is_safe and not is_denied else []

    closed = {name for tool in denied for name in native(tool)}
    kept = {tool: [name for name in native(tool) if name not in closed] for tool in granted if tool not in denied}
    allowed = list(dict.fromkeys(name for names in kept.values() for name in names))
    also = [tool for tool, names in table.items() if tool not in kept and set(names) & set(allowed)]
    losses.append(left_out("tools", (tool for tool, names in kept.items() if not names)))
    losses.append(f"also gets {', '.join(also)}, which {target.title} does not tell apart" if also else "")
    return _Tools(allowed, losses)


def _listed(agent: Prompt, key: str) -> list[str] | None:
    """Returns the tools under a key, which holds a list or text with commas, or None if it holds nothing."""
    value = agent.front.get(key)
    if value in (None, ""):
        return None
    text = ",".join(one for one in (value if isinstance(value, list) else [value]) if isinstance(one, str))
    return re.findall(r"[\w*.:/-]+(?:\([^)]*\)?)?", text)


def _absent(agent: Prompt, why: str) -> Part:
    return Part("agent", agent.name, "absent", why)
