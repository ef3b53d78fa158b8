"""How well a harness carries a requirement. Pure: gen, check, preflight and install all ask here."""

from typing import Literal, NamedTuple

from generator.core.values import Json
from generator.harnesses.targets import Target
from generator.runtime.payload import ALIASES, primitive

Verdict = Literal["SATISFY", "DEGRADE", "ABSENT", "REFUSE"]

BEST_EFFORT = (
    "best-effort: this harness does not enforce the step; "
    "the model is told to run it, usually does, and may skip it under pressure"
)


class Outcome(NamedTuple):
    requirement: Json
    tier: str | None
    verdict: Verdict
    mechanism: str
    """How it is carried, or why it cannot be."""
    lossage: str

    @property
    def hooked(self) -> bool:
        return "handler" in self.requirement and self.tier in ("T1", "T2")


def judge(requirement: Json, target: Target, may_compile: bool = True) -> Outcome:
    tier, mechanism, lossage = _reach(requirement, target)
    if not tier and may_compile and "fallbackSkill" in requirement and target.skills and target.plugin.overlay:
        tier, mechanism, lossage = "T3", f"instructions in the skill, as {mechanism}", BEST_EFFORT
    verdict: Verdict
    if tier and tier <= requirement["minTier"]:
        verdict = "SATISFY"
    elif requirement["hardRequired"]:
        verdict = "REFUSE"
    else:
        verdict = "DEGRADE" if tier else "ABSENT"
    return Outcome(requirement, tier, verdict, mechanism, lossage)


def refusal(outcome: Outcome, target: Target) -> str:
    """The cause of a REFUSE, and the ways out."""
    wanted = outcome.requirement
    if outcome.tier:
        cause, remedy = f"reaches only {outcome.tier} ({outcome.lossage})", f'set "minTier": "{outcome.tier}", '
    else:
        falls_back = judge(wanted | {"fallbackSkill": ""}, target).tier and may_fall_back(wanted)
        cause, remedy = outcome.mechanism, 'add a "fallbackSkill" with "minTier": "T3", ' if falls_back else ""
    return (
        f'REFUSE on {target.name}: "{wanted["id"]}" is hard-required at {wanted["minTier"]}, but '
        f'{"it " if outcome.tier else ""}{cause}; {remedy}set "hardRequired": false, or drop the target'
    )


def may_fall_back(requirement: Json) -> bool:
    pair = requirement.get("kind"), requirement.get("event")
    return pair in (("blocking-gate", "turn-end"), ("lifecycle-signal", "session-start"))


def _reach(requirement: Json, target: Target) -> tuple[str | None, str, str]:
    def absent(lack: str) -> tuple[None, str, str]:
        return None, f"{target.title} {lack}", ""

    if requirement["kind"] == "executable-path":
        return "T1", "installed with the plugin's folder", ""
    if requirement["kind"] == "skill":
        return ("T1", target.skills, "") if target.skills else absent("loads no skills")
    name = requirement["event"]
    event = target.events.get(primitive(name))
    tools = target.tools.get(ALIASES.get(name, ""))
    if not event or (name in ALIASES and not tools):
        return absent(f"has no {name} event")
    if requirement["kind"] == "blocking-gate" and not event.block:
        return absent(f"cannot block at {name}")
    if requirement.get("loopGuardRequired") and not event.loop_guard:
        return absent(f"has no loop guard at {name}")
    watched = tools.names if tools else event.tools
    mechanism = "hook " + " and ".join(event.native) + (" on " + ", ".join(watched) if watched else "")
    lossage = "; ".join(filter(None, [event.loss, tools and tools.loss]))
    return "T2" if lossage else "T1", mechanism + (f" ({event.note})" if event.note else ""), lossage
