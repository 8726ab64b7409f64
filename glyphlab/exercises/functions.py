"""Exercises whose answer is a function, judged only by what it does on probes."""

import copy
import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np

from ..viz import Picture
from .calling import Outcome, borrowed, call, does_nothing, quiet
from .counterexample import Probe, draw_pair, shrink, size, written
from .exercise import Exercise
from .feedback import Feedback, Mistake, wrong
from .plain import has_blank, kind, plain, same, show

Function = Callable[..., Any]

CHANGES_INPUT = Mistake(
    "changes-input",
    "Your function writes into an array that it was given, so the caller's data is different "
    "afterwards and the next score would be computed on altered masks.",
    "1.3",
)
NOTHING_RETURNED = Mistake(
    "nothing-returned",
    "Your function hands nothing back. It may print its result, lack a `return`, or return what `.append` or "
    "`.sort` gives back, which is `None`.",
    "1.1",
)
ERROR_RETURNED = Mistake(
    "error-returned", "`return` passes an error on like any other value, and stops nothing. Only `raise` does.", "10.3"
)
NO_INPUT_CHECK = Mistake(
    "no-input-check",
    "Your scores are right, but your function also answers when the input makes no sense. NumPy "
    "stretches and sums such arrays without complaint, and the result looks like a score.",
    "2.4",
)


@dataclass(frozen=True, eq=False, kw_only=True)
class FunctionExercise(Exercise):
    """A function to write.

    Attributes
    ----------
    reference
        A right answer. Its parameter names are shown. It raises on input outside the task.
    probes
        Makes tuples of arguments from a random generator.
    mistakes
        For each known mistake, one or more functions that make it.
    forbids
        Package functions or properties that would do the work for the student.
    refuses
        Arguments on which the function must raise, under a description of what is wrong.
    draw
        Draws a probe, or returns None.
    agree
        Compares two plain results, where they need not be equal: random ones, for example.
    describe
        Puts a plain result into words.
    ordinary
        Tests for probes away from the edges of the task. Two answers with one mistake often differ
        at the edges, so an answer that matches none on all probes is compared again on these.
    shrinks
        False if a probe with a row or a pixel removed might be outside the task.
    """

    reference: Function
    probes: Callable[[np.random.Generator], Iterable[Probe]]
    mistakes: Mapping[Mistake, Sequence[Function]] = field(default_factory=dict)
    forbids: Sequence[Any] = ()
    refuses: Mapping[str, Probe] = field(default_factory=dict)
    draw: Callable[..., Picture | None] = draw_pair
    agree: Callable[[Any, Any], bool] = same
    describe: Callable[[Any], str] = show
    ordinary: Sequence[Callable[..., bool]] = ()
    shrinks: bool = True

    def observe(self, answer: Sequence[Any], seed: int) -> dict[str, Any]:
        (function,) = answer
        if function is ... or does_nothing(function):
            return {"blank": True}
        if not callable(function):
            return {"problem": f"Pass the function itself, without calling it: `{self.call}`."}
        probes = [probe for probe, _ in cases(self, seed)]
        with quiet():
            outcomes = [call(function, probe) for probe in probes]
            for probe in (probes[0], probes[len(probes) // 2]):
                if name := borrowed(function, probe, [self.reference, *self.forbids]):
                    return {
                        "problem": f"Your answer calls the package's `{name}`, which does the very job that "
                        "this exercise asks of you. Write the calculation yourself."
                    }
            return {
                "outcomes": outcomes,
                "refusals": [call(function, probe) for probe in self.refuses.values()],
            }

    def judge(self, seen: dict[str, Any], seed: int, answer: Sequence[Any] = ()) -> Feedback:
        if "problem" in seen:
            return wrong(self.id, str(seen["problem"]))
        if "blank" in seen or all(map(_unwritten, seen["outcomes"])):
            return self.blank(f"Replace the `...` in `{self.names[0]}` with your code")
        runs = [(*case, got) for case, got in zip(cases(self, seed), seen["outcomes"], strict=True)]
        failures = [run for run in runs if not self._right(*run)]
        if failures:
            failures.sort(key=lambda run: _broke(run[2]))  # a wrong number teaches more than a NaN
            changed = any("changed" in got for *_, got in runs)
            with quiet():
                # `pred &= target` turns IoU into recall, and then the overwriting is the cause.
                mistake = CHANGES_INPUT if changed else self._diagnose(runs) or self._diagnose_ordinary(runs)
                failure = self._shrunk(failures[0], answer[0]) if answer and self.shrinks else failures[0]
            return self._explain(mistake, *failure)
        for probe, _, got in runs:
            if "changed" in got:
                return wrong(self.id, "It changed this input:", mistake=CHANGES_INPUT, verbatim=self._written(probe))
        for problem, got in zip(self.refuses, seen["refusals"], strict=True):
            if "Error" in kind(got.get("value")):
                return wrong(self.id, f"For {problem} it hands back an error as its result.", mistake=ERROR_RETURNED)
            if "error" not in got:
                return wrong(self.id, f"It should raise a `ValueError` for {problem}.", mistake=NO_INPUT_CHECK)
        return Feedback(self.id, "right", (f"`{self.names[0]}` is right on all {len(runs)} test inputs.",))

    def _right(self, probe: Probe, expected: Any, got: Outcome) -> bool:
        if "error" in got:
            return False
        if self.agree is same and _exact(probe, expected):
            return same(got["value"], expected, 1e-13)
        return self.agree(got["value"], expected)

    def _diagnose(self, runs: list[tuple[Probe, Any, Outcome]]) -> Mistake | None:
        """The one known mistake that behaves like the answer on every probe."""

        def alike(variant: Function, probe: Probe, expected: Any, got: Outcome) -> bool:
            made = call(variant, probe)
            if "error" in got or "error" in made:
                return got.get("error") == made.get("error")
            if _exact(probe, expected) and self._right(probe, expected, got) != self._right(probe, expected, made):
                return False
            return self.agree(got["value"], made["value"])

        # Wrong results first: they rule most variants out at once.
        runs = sorted(runs, key=lambda run: self._right(*run))
        matches = [
            mistake
            for mistake, variants in self.mistakes.items()
            if any(all(alike(variant, *run) for run in runs) for variant in variants)
        ]
        return matches[0] if len(matches) == 1 else None

    def _diagnose_ordinary(self, runs: list[tuple[Probe, Any, Outcome]]) -> Mistake | None:
        for test in self.ordinary:
            chosen = [run for run in runs if test(*run[0])]
            telling = not any("error" in got for *_, got in chosen) and not all(self._right(*run) for run in chosen)
            if telling and (mistake := self._diagnose(chosen)):
                return mistake
        return None

    def _shrunk(self, failure: tuple[Probe, Any, Outcome], function: Function) -> tuple[Probe, Any, Outcome]:
        def run(probe: Probe) -> tuple[Probe, Any, Outcome] | None:
            expected = call(self.reference, probe)
            if "error" in expected:
                return None
            attempt = (probe, expected["value"], call(function, probe))
            same_way = attempt[2].get("error") == failure[2].get("error") and _broke(attempt[2]) == _broke(failure[2])
            return attempt if same_way and not self._right(*attempt) else None

        return run(shrink(failure[0], lambda probe: run(probe) is not None)) or failure

    def _explain(self, mistake: Mistake | None, probe: Probe, expected: Any, got: Outcome) -> Feedback:
        shape = ""
        if "error" in got:
            yours = f"your function raised `{got['error']}`: {got['message']}"
        elif got["value"] is None and expected is not None:
            yours = "your function returned `None`. Does every path through it end in a `return`?"
        else:
            yours = f"your function returned {self.describe(got['value'])}."
            forms = kind(got["value"]), kind(expected)
            # How long a list should be can depend on the input, so that is no rule to state.
            if forms[0] != forms[1] and not all(form.startswith("a sequence") for form in forms):
                shape = f"It should return {forms[1]}, not {forms[0]}."
        result = f"On the input below the answer is {self.describe(expected)}, but {yours}"
        verbatim = "\n\n".join(filter(None, [got.get("line"), self._written(probe)]))
        return wrong(self.id, shape, result, mistake=mistake, picture=self.draw(*probe), verbatim=verbatim)

    def _written(self, probe: Probe) -> str:
        return written(list(inspect.signature(self.reference).parameters), probe)


@lru_cache(maxsize=256)
def cases(exercise: FunctionExercise, seed: int) -> list[tuple[Probe, Any]]:
    """The exercise's probes, simplest first, each with its right result."""
    probes = sorted(exercise.probes(np.random.default_rng(seed)), key=size)
    with quiet():
        return [(probe, plain(exercise.reference(*copy.deepcopy(probe)))) for probe in probes]


def _exact(probe: Probe, expected: Any) -> bool:
    """Whether even float32 must be exact here, so that the smallest smoothing constant shows."""
    tiny = all(isinstance(arg, np.ndarray) and arg.ndim >= 2 and arg.size <= 2 for arg in probe)
    return tiny and _zero_or_one(expected)


def _zero_or_one(value: Any) -> bool:
    return all(map(_zero_or_one, value)) if isinstance(value, list) else value in (0, 1)


def _broke(outcome: Outcome) -> bool:
    value = outcome.get("value")
    return "error" in outcome or (isinstance(value, float) and not np.isfinite(value))


def _unwritten(outcome: Outcome) -> bool:
    return outcome.get("error") == "NotImplementedError" or has_blank(outcome.get("value"))
