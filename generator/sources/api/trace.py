"""Skips each step of linking whose inputs are what they were in an earlier run.

A step learns about the package only by asking questions, such as "what is in this module?" or "what is this
definition's public name?". Its result is kept with its questions and their answers. A later run asks those again, in
the same order, and runs the step only if an answer differs. So a question may have a side effect: a step that is
skipped has had the same effects as one that ran.
"""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from generator.core.values import Json

Answer = TypeVar("Answer", str, bool)
Value = TypeVar("Value")
Asked = dict[str, object]
"""Each question, as its kind and its subject with a space between, and its answer."""
Steps = dict[str, tuple[Json, Asked]]
"""Each step's result and questions."""

_UNREPEATABLE = "unrepeatable"


class Trace:
    def __init__(self, earlier: Steps) -> None:
        """`earlier` is the `steps` of any earlier run with the same config."""
        self.steps: Steps = {}
        self.new_steps = 0
        """How many of `steps` are not in `earlier`."""
        self._earlier = earlier
        self._answerers: dict[str, Callable[[str], object]] = {}
        self._asked: Asked = {}  # by the innermost step or shared value that is being computed
        self._shared: dict[Hashable, tuple[Any, Asked]] = {}
        self._unfinished: set[Hashable] = set()

    def question(self, kind: str, answerer: Callable[[str], Answer]) -> Callable[[str], Answer]:
        """Return the function through which steps ask one kind of question."""
        self._answerers[kind] = answerer

        def ask(subject: str) -> Answer:
            self._asked[f"{kind} {subject}"] = answer = answerer(subject)
            return answer

        return ask

    def step(self, compute: Callable[..., Json], *arguments: str) -> Json:
        """Return `compute(*arguments)`, or what it gave earlier if it would be given the same answers again."""
        key = " ".join([compute.__name__, *arguments])
        if key in self._earlier and self._still_holds(self._earlier[key][1]):
            self.steps[key] = self._earlier[key]
            return self._earlier[key][0]
        asked = self._asked = {}
        result = compute(*arguments)
        self._asked = {}
        if _UNREPEATABLE not in asked:
            self.steps[key] = result, asked
            self.new_steps += 1
        return result

    def shared(self, key: Hashable, in_cycle: Value, compute: Callable[..., Value], *arguments: object) -> Value:
        """Return a value that is computed once in a run. Its questions count for every step that uses it.

        Where a value is needed to compute itself, `in_cycle` stands for it.
        """
        outer = self._asked
        if key not in self._shared:
            self._asked = {}
            self._shared[key] = in_cycle, self._asked
            self._unfinished.add(key)
            self._shared[key] = compute(*arguments), self._asked
            self._unfinished.remove(key)
            self._asked = outer
        value: Value
        value, asked = self._shared[key]
        if key not in self._unfinished:
            outer.update(asked)
        elif asked is not outer:  # a cycle of several values, which come out by the one that is needed first
            self.never_skip()
        return value

    def never_skip(self) -> None:
        """Say that what is being computed depends on more than its questions, so every step that uses it must run."""
        self._asked[_UNREPEATABLE] = True

    def _still_holds(self, asked: Asked) -> bool:
        for question, answer in asked.items():
            kind, _, subject = question.partition(" ")
            if self._answerers[kind](subject) != answer:
                return False
        return True
