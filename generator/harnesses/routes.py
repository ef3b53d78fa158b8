"""Compiles requirements to the dispatcher's routes, and to the hooks that start it."""

from collections.abc import Sequence
from typing import NamedTuple

from generator.core.values import Json
from generator.harnesses import shells
from generator.harnesses.requirements import Requirement
from generator.harnesses.targets import Event, Target, Tools
from generator.render.templates import Templates
from generator.runtime.payload import ALIASES, primitive

# A harness lets a call through when its own timeout comes first.
MARGIN_SECONDS = 5


class Route(NamedTuple):
    """One event on one target, with the requirements whose handlers it runs in order."""

    name: str
    target: Target
    requirements: Sequence[Requirement]

    @property
    def event(self) -> Event:
        return self.target.events[self.name]

    @property
    def watched_tools(self) -> list[str]:
        """The list is empty when some handler watches every tool."""
        lists = [self._tools(requirement).names or self.event.tools for requirement in self.requirements]
        return sorted({name for names in lists for name in names}) if all(lists) else []

    @property
    def seconds(self) -> int:
        return MARGIN_SECONDS + sum(requirement.timeout + 1 for requirement in self.requirements)

    @property
    def hard_gates(self) -> list[str]:
        return [requirement.id for requirement in self.requirements if requirement.is_gate and requirement.hard]

    def as_json(self) -> Json:
        """Returns the route as routes.json holds it, which is all that the dispatcher knows."""
        classes = {kind: tools.names for kind, tools in self.target.tools.items() if not tools.from_command}
        return _without_empty(
            block=self.event.block,
            context=self.event.context,
            loopGuard=self.event.loop_guard,
            unless=self.event.unless,
            unlessEmpty=self.event.unless_empty,
            tools=self.event.tools,
            guessingTools=self.event.guessing_tools,
            warning=self.target.hooks.warning,
            project=self.target.hooks.project,
            projectRecord=self.target.hooks.project_record,
            classes=self.name.startswith("tool-") and classes,
            handlers=[self._handler(requirement) for requirement in self.requirements],
        )

    def _handler(self, requirement: Requirement) -> Json:
        return _without_empty(
            id=requirement.id,
            event=requirement.event,
            gate=requirement.is_gate,
            hard=requirement.hard,
            posix=requirement.handler,
            nt=requirement.handler_windows,
            timeout=requirement.timeout,
            tools=self._tools(requirement).names,
            fromCommand=self._tools(requirement).from_command,
        )

    def _tools(self, requirement: Requirement) -> Tools:
        return self.target.tools.get(ALIASES.get(requirement.event, ""), Tools(()))


def routes_for(hooked: Sequence[Requirement], target: Target) -> list[Route]:
    names = sorted({primitive(requirement.event) for requirement in hooked})
    return [Route(name, target, [one for one in hooked if primitive(one.event) == name]) for name in names]


def hook_groups(plugin: str, routes: Sequence[Route], templates: Templates) -> dict[str, list[Json]]:
    """Returns the harness's hooks by its own event names. A route gets one hook, so that its handlers run in order."""
    groups: dict[str, list[Json]] = {}
    for route in routes:
        event, hooks, gates = route.event, route.target.hooks, route.hard_gates
        commands = shells.commands(templates, route.target, event, [route.target.name, route.name], plugin, gates)
        timeout = min(route.seconds, event.seconds or route.seconds) * hooks.units_per_second
        hook = {"type": "command", **commands, "timeout": timeout}
        hook.update(event.hard_options if gates else {})
        matcher = route.watched_tools and hooks.matcher.replace("{}", "|".join(route.watched_tools))
        for native in event.native:
            groups.setdefault(native, []).append(_without_empty(matcher=matcher, hooks=[hook]))
    return groups


def _without_empty(**values: object) -> Json:
    return {key: value for key, value in values.items() if value}
