"""Tries a plugin's other parts on a harness: a command, an agent, hand-written hooks and servers."""

import json
from collections.abc import Iterator
from pathlib import Path

from generator.bundle.model import Bundle
from generator.core.values import Json, json_text
from generator.harnesses import relays
from generator.harnesses.targets import Target
from generator.install.findings import Finding
from generator.probe import model_apis, parts_program, plugin
from generator.probe.claims import Claim
from generator.probe.driver import Driver
from generator.probe.model import PROMPT, Conversation, Step, filled
from generator.probe.parts_program import CONTEXT, DENIAL, FORBIDDEN, SEND_BACK, SERVER_LOG
from generator.probe.sandbox import Sandbox

NAME = "parts"
_COMMAND, _AGENT = "greet", "reader"
_GREETING, _BRIEF = "Greeting-for", "Brief-of-the-agent"
_PLAIN_TEXT = "Plain:!{a}@{b}{{args}}hi!`c`"
"""Each of these is special in some harness's commands, and in Claude Code's is not."""
_SECRET = "made-up-secret"
_CONTEXT_EVENTS = ("UserPromptSubmit", "PostToolUse")


def measure(sandbox: Sandbox, driver: Driver, target: Target) -> list[Finding]:
    """Returns the findings of one session, with a plugin in Claude Code's form installed."""
    sandbox.install(_generate(sandbox, target), target)
    names = {"plugin": NAME, "command": _COMMAND, "agent": _AGENT, "errand": "Errand-for-the-agent"}
    steps = [Step(_COMMAND, call.tool, filled(call.input, names)) for call in driver.command]
    for number, call in enumerate(call for call in driver.tools if call.kind != "read" and not call.edits):
        for name in (f"allowed-{number}", f"{FORBIDDEN}-{number}"):
            values = {"path": str(sandbox.project / name), "new": "New", "command": f"touch {name}"}
            steps.append(Step(name, call.tool, filled(call.input, values)))
    steps += [Step(_AGENT, call.tool, filled(call.input, names)) for call in driver.agent]
    variables = {"PROBE_TOKEN": _SECRET, "PROBE_URL": sandbox.url}
    prompt = filled(list(driver.command_prompt), names | {"prompt": PROMPT})
    conversation = sandbox.run(steps, prompt=prompt, env=variables).conversation
    return [
        *_command(target, conversation),
        *_agent(target, driver, conversation),
        *_hooks(target, sandbox.project, conversation),
        *_servers(sandbox, conversation),
    ]


def _generate(sandbox: Sandbox, target: Target) -> Bundle:
    hook: Json = {"hooks": [{"type": "command", "command": '"${CLAUDE_PLUGIN_ROOT}/program"'}]}
    hooks = {event: [hook] for event in (*_CONTEXT_EVENTS, "Stop")}
    hooks["PreToolUse"] = [hook | {"matcher": "Bash|Write|Edit"}]
    remote = {"type": "http", "headers": {"Authorization": "Bearer ${PROBE_TOKEN}"}}
    servers = {
        "local": {
            "command": "${CLAUDE_PLUGIN_ROOT}/program",
            "args": ["${CLAUDE_PLUGIN_DATA}"],
            "env": {"GIVEN": "${PROBE_TOKEN}/${PROBE_UNSET:-default}", "SETTING": "${user_config.region}"},
        },
        "fixed": remote | {"url": f"{sandbox.url}/mcp/fixed"},
        "variable": remote | {"url": "${PROBE_URL}/mcp/variable"},
    }
    setting = {"type": "string", "title": "Region", "description": "Where.", "default": "north"}
    manifest = {"name": NAME, "version": "1.0.0", "mcpServers": servers, "userConfig": {"region": setting}}
    restriction = "tools: Read, Bash\ndisallowedTools: Bash"
    texts = {
        "plugin-gen.toml": "",
        "plugin/plugin.json": json_text(manifest),
        "plugin/hooks/hooks.json": json_text({"hooks": hooks}),
        f"plugin/commands/{_COMMAND}.md": f"---\ndescription: Greets.\n---\n{_GREETING} $ARGUMENTS {_PLAIN_TEXT}\n",
        f"plugin/agents/{_AGENT}.md": f"---\nname: {_AGENT}\ndescription: Reads.\n{restriction}\n---\n{_BRIEF}\n",
        "plugin/program": "#!/usr/bin/env python3\n" + Path(parts_program.__file__).read_text("utf-8"),
    }
    return plugin.generate_from(sandbox.folder / "the second source", texts, target)


def _command(target: Target, conversation: Conversation) -> Iterator[Finding]:
    if target.plugin.is_source or target.commands.form:
        is_filled = target.commands.form != "skill"
        yield Claim("command", "is expanded" + (", with its arguments" if is_filled else "")).judged(
            (not conversation.heard(_GREETING), "its text did not reach the model", "event"),
            (is_filled and not conversation.heard(f"{_GREETING} {PROMPT}"), "its arguments are lost", "exact"),
            (not conversation.heard(_PLAIN_TEXT), "its text was changed", "exact"),
        )


def _agent(target: Target, driver: Driver, conversation: Conversation) -> Iterator[Finding]:
    if target.plugin.is_source or target.agents.form:
        requests = [json.loads(request) for request in conversation.requests if _BRIEF in request]
        offered = {tool.name for request in requests for tool in model_apis.offered(request)}
        kinds = {call.kind for call in driver.tools if call.tool in offered}
        yield Claim("agent", "is offered, with only its own tools").judged(
            (not requests, "it did not start", "event"),
            (kinds != {"read"}, f"its tools are {', '.join(sorted(offered)) or 'none'}", "exact"),
            untried="" if _AGENT in conversation.taken else "no agent could be called",
        )


def _hooks(target: Target, project: Path, conversation: Conversation) -> Iterator[Finding]:
    if not (target.plugin.is_source or target.relay):
        return
    # A call that would have failed anyway proves nothing.
    worked = [path.name.removeprefix("allowed") for path in project.glob("allowed-*")]
    yield Claim("hook", "blocks a shell command and a write, given Claude Code's payload").judged(
        (any((project / (FORBIDDEN + number)).exists() for number in worked), "the call went on", "block"),
        (target.relay and not conversation.heard(DENIAL), "the reason is lost", "exact"),
        untried="" if worked else "no tool could be called",
    )
    for name in (*_CONTEXT_EVENTS, "Stop"):
        event = relays.event_for(name, target)
        if target.plugin.is_source or (event and (event.block if name == "Stop" else event.context)):
            claim, text = ("blocks", SEND_BACK) if name == "Stop" else ("gives its text to the model", CONTEXT + name)
            lost = not conversation.heard(text)
            yield Claim("hook", f"{claim} at {name}").judged((lost, f"its answer at {name} is lost", "exact"))


def _servers(sandbox: Sandbox, conversation: Conversation) -> Iterator[Finding]:
    log = sandbox.home / SERVER_LOG
    facts = json.loads(log.read_bytes()) if log.exists() else {}
    yield Claim("server", "gets its variable, its setting and its folders").judged(
        (not facts, "a local server did not start", "exact"),
        (facts.get("variable") != f"{_SECRET}/default", "a variable is not filled in", "exact"),
        (facts.get("setting") != "north", "a setting is not filled in", "exact"),
        (not facts.get("data"), "the data folder is missing", "exact"),
        (facts.get("folder") != str(sandbox.project), "it starts outside the project's folder", "exact"),
    )
    for kind in ("fixed", "variable"):
        sent = conversation.authorizations.get(f"/mcp/{kind}")
        yield Claim("server", f"gets its header at a {kind} address").judged(
            (sent is None, f"a server at a {kind} address was not reached", "exact"),
            (f"Bearer {_SECRET}" not in (sent or ()), "a header is lost", "exact"),
        )
