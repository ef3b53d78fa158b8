"""Judges how well a harness carries a requirement. gen, check, preflight and install all ask here."""

from typing import Literal, NamedTuple

from generator.harnesses.parts import joined
from generator.harnesses.requirements import MAY_FALL_BACK, Requirement
from generator.harnesses.targets import Target
from generator.runtime.payload import ALIASES, primitive

BEST_EFFORT = (
    "best-effort: this harness does not enforce the step; "
    "the model is told to run it, usually does, and may skip it under pressure"
)


class Outcome(NamedTuple):
    requirement: Requirement
    target: Target
    tier: str | None
    mechanism: str
    """How the requirement is carried, or why it cannot be."""
    lossage: str
    has_bypass: bool = False
    """The harness's own installer takes the plugin's folder as it is, and then has no hook for the requirement."""

    @property
    def verdict(self) -> Literal["SATISFY", "DEGRADE", "ABSENT", "REFUSE"]:
        if self.tier and self.tier <= self.requirement.min_tier:
            return "DEGRADE" if self.has_bypass else "SATISFY"
        return "REFUSE" if self.requirement.hard else "DEGRADE" if self.tier else "ABSENT"

    @property
    def hooked(self) -> bool:
        return bool(self.requirement.handler) and self.tier in ("T1", "T2")

    @property
    def shortfall(self) -> str:
        """This is the sentence for any verdict but SATISFY."""
        reached = f"reaches only {self.tier}: {self.lossage}" if self.tier else f"is not wired: {self.mechanism}"
        if self.has_bypass and self.verdict == "DEGRADE":
            reached = f"reaches {self.tier}: {self.lossage}"
        return f'{self.verdict} on {self.target.name}: "{self.requirement.id}" {reached}'

    @property
    def refusal(self) -> str:
        """This is the shortfall of a REFUSE, with the ways out."""
        remedy = f'set "minTier": "{self.tier}", ' if self.tier else ""
        # A hook that only Windows cannot run is still generated, so no instructions would stand in for it.
        is_wired = self.tier or _reach(self.requirement, self.target)[0]
        if not is_wired and _can_fall_back(self.requirement, self.target):
            remedy = 'add a "fallbackSkill" with "minTier": "T3", '
        remedy += 'set "hardRequired": false, or drop the target'
        return f"{self.shortfall}; it is hard-required at {self.requirement.min_tier}, so {remedy}"


def judge(requirement: Requirement, target: Target, may_compile: bool = True) -> Outcome:
    """Returns the best that the target can do. Without `may_compile`, a fallback skill does not count."""
    tier, mechanism, lossage = _reach(requirement, target)
    if not tier and may_compile and requirement.fallback_skill and _can_fall_back(requirement, target):
        tier, mechanism, lossage = "T3", f"instructions in the skill, as {mechanism}", BEST_EFFORT
    return Outcome(requirement, target, tier, mechanism, lossage)


def with_bypass(outcome: Outcome) -> Outcome:
    """Returns the outcome for a plugin whose own manifest lets the harness install it without our hooks."""
    target = outcome.target
    loss = (
        f"holds after `plugin-gen install` or `pack`, but not if {target.title} installs this folder itself, as its "
        f"{target.plugin.read_order[0]} invites; publish what `pack` writes, and remove that file"
    )
    return outcome._replace(lossage=joined([outcome.lossage, loss]), has_bypass=True) if outcome.hooked else outcome


def on_windows(outcome: Outcome, obstacle: str) -> Outcome:
    """Returns the outcome on Windows. `obstacle` is why no hook of ours starts there, if none does."""
    handler = outcome.requirement.handler_windows or outcome.requirement.handler
    if outcome.hooked and not obstacle and not handler.lower().endswith((".exe", ".com", ".bat", ".cmd")):
        obstacle = f'Windows cannot start {handler}, and there is no "handlerWindows"'
    return outcome._replace(tier=None, mechanism=obstacle, lossage="") if outcome.hooked and obstacle else outcome


def _can_fall_back(requirement: Requirement, target: Target) -> bool:
    return (requirement.kind, requirement.event) in MAY_FALL_BACK and bool(target.skills and target.plugin.overlay)


def _reach(requirement: Requirement, target: Target) -> tuple[str | None, str, str]:
    def absent(lack: str) -> tuple[None, str, str]:
        return None, f"{target.title} {lack}", ""

    if requirement.kind == "executable-path":
        return "T1", "installed with the plugin's folder", ""
    if requirement.kind == "skill":
        return ("T1", target.skills, "") if target.skills else absent("loads no skills")
    name = requirement.event
    event = target.events.get(primitive(name))
    tools = target.tools.get(ALIASES.get(name, ""))
    if not event or (name in ALIASES and not tools):
        return absent(f"has no {name} event")
    if requirement.is_gate and not event.block:
        return absent(f"cannot block at {name}")
    if requirement.needs_loop_guard and not event.loop_guard:
        return absent(f"has no loop guard at {name}")
    watched = tools.names if tools else event.tools
    mechanism = "hook " + " and ".join(event.native) + (" on " + ", ".join(watched) if watched else "")
    lossage = "; ".join(filter(None, [event.loss, tools and tools.loss]))
    return "T2" if lossage else "T1", mechanism + (f" ({event.note})" if event.note else ""), lossage
