import itertools
import json
import re

import pytest

from generator.core import schema
from generator.core.resources import SPEC
from generator.harnesses import targets
from generator.harnesses.requirements import parsed
from generator.harnesses.verdict import BEST_EFFORT, judge
from generator.system.files import read_toml
from tests.support.wired import need, skill

ORDER = ["claude-code", "codex", "copilot", "gemini", "opencode"]
# The tier that each harness reaches, in that order.
REACHED = {
    ("gate", "turn-end"): "1111-",
    ("gate", "tool-pre"): "11111",
    ("gate", "subagent-stop"): "111--",
    ("gate", "compact-pre"): "1----",
    ("signal", "session-start"): "11111",
    ("signal", "session-end"): "11112",
    ("signal", "turn-end"): "11111",
    ("signal", "tool-pre"): "11111",
    ("signal", "subagent-start"): "11121",
    ("signal", "subagent-stop"): "11121",
    ("signal", "compact-pre"): "11121",
    ("signal", "compact-post"): "11--1",
    ("watch", "tool-pre"): "11111",
    ("watch", "tool-post"): "11111",
    ("watch", "file-read"): "12111",
    ("watch", "file-write"): "11111",
    ("watch", "shell-exec"): "11111",
}
# By the tier reached: the verdicts for minTier T1 to T4, when hard and when soft.
VERDICTS = {
    "1": ("SATISFY SATISFY SATISFY SATISFY", "SATISFY SATISFY SATISFY SATISFY"),
    "2": ("REFUSE SATISFY SATISFY SATISFY", "DEGRADE SATISFY SATISFY SATISFY"),
    "3": ("REFUSE REFUSE SATISFY SATISFY", "DEGRADE DEGRADE SATISFY SATISFY"),
    "-": ("REFUSE REFUSE REFUSE REFUSE", "ABSENT ABSENT ABSENT ABSENT"),
}
ROWS = [
    *((need(kind, event), tiers) for (kind, event), tiers in REACHED.items()),
    (need("gate", "turn-end", loopGuardRequired=True), "1111-"),
    (need("gate", "tool-pre", loopGuardRequired=True), "-----"),
    (need("gate", "turn-end", fallbackSkill="skill", loopGuardRequired=True), "11113"),
    (need("signal", "session-start", fallbackSkill="skill"), "11111"),
    (skill(), "11111"),
    ({"id": "tool", "kind": "executable-path", "path": "./bin/tool"}, "11111"),
]


@pytest.mark.parametrize("name", ORDER)
def test_every_kind_event_tier_and_hardness_gets_its_verdict(name):
    target = targets.load(name)
    for (requirement, tiers), hard, least in itertools.product(ROWS, (True, False), range(4)):
        reached = tiers[ORDER.index(name)]
        outcome = judge(parsed(requirement | {"minTier": f"T{least + 1}", "hardRequired": hard}), target)
        assert outcome.tier == (None if reached == "-" else f"T{reached}"), requirement
        assert outcome.verdict == VERDICTS[reached][not hard].split()[least], outcome
        assert outcome.mechanism
        assert bool(outcome.lossage) == (reached in "23")
        assert (outcome.lossage == BEST_EFFORT) == (reached == "3")


def test_a_harness_with_no_loop_guard_cannot_carry_a_gate_that_needs_one():
    codex = targets.load("codex")
    unguarded = codex._replace(events={"turn-end": codex.events["turn-end"]._replace(loop_guard=None)})
    assert judge(parsed(need("gate", "turn-end", hard=True, loopGuardRequired=True)), unguarded).verdict == "REFUSE"
    assert judge(parsed(need("gate", "turn-end", hard=True)), unguarded).verdict == "SATISFY"


def test_our_own_definitions_follow_their_schema():
    assert targets.names() == ORDER
    for name in ORDER:
        schema.validate(read_toml(targets.BUILT_IN / f"{name}.toml"), "target", name)


@pytest.mark.parametrize("file", ["config.schema.json", "cli/plugin-gen.json"])
def test_every_list_of_targets_in_our_specs_is_complete(file):
    text = json.dumps(json.loads((SPEC / file).read_bytes()))
    lists = re.findall(r"claude-code(?:\W+(?:the default|or|and)?\W*(?:" + "|".join(ORDER[1:]) + "))+", text)
    assert lists
    assert all(re.findall("|".join(targets.names()), listed) == targets.names() for listed in lists)
