"""Exercises whose answer is a function, judged only by what it does on probes."""

import copy
import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from ..viz import Picture
from .calling import Outcome, borrowings, call, does_nothing, quiet
from .counterexample import Probe, draw_pair, size
from .diagnosis import WHOLE, Diagnosis, Model, is_tiny
from .evidence import Evidence, Trial
from .exercise import Exercise
from .feedback import Feedback, Finding, wrong
from .json_values import has_blank, kind, numbers_in, plain, same, show
from .mistakes import is_minor
from .steps import Edit, Steps

Function = Callable[..., Any]
MOST_WATCHED = 1_000  # elements of a probe: watching for borrowed functions slows a student's loops


@dataclass(frozen=True, eq=False, kw_only=True)
class FunctionExercise(Exercise):
    """A function to write.

    Attributes
    ----------
    reference
        A right answer. Its parameter names are shown. It raises on input outside the task.
    probes
        Makes tuples of arguments from a random generator.
    steps
        The right answer as steps, with the slips that replace them. Any two or three are found together.
    mistakes
        For each mistake that is no such slip, one or more whole functions that make it.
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
        Tests for probes away from the edges of the task. If no mistakes explain all probes, those
        that explain these are named, and the rest is shown without a name.
    shrinks
        False if a probe with a row or a pixel removed might be outside the task.
    """

    reference: Function
    probes: Callable[[np.random.Generator], Iterable[Probe]]
    steps: Steps | None = None
    mistakes: Mapping[str, Sequence[Function]] = field(default_factory=dict)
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
        small = [probe for probe in probes if size(probe)[0] <= MOST_WATCHED]  # these come first
        with quiet():
            with borrowings([self.reference, *self.forbids]) as names:
                outcomes = [call(function, probe) for probe in small]
            if names:
                return {
                    "problem": f"Your answer calls the package's `{names[0]}`, which does the very job that "
                    "this exercise asks of you. Write the calculation yourself."
                }
            outcomes += [call(function, probe) for probe in probes[len(small) :]]
            return {"outcomes": outcomes, "refusals": [call(function, probe) for probe in self.refuses.values()]}

    def judge(self, seen: dict[str, Any], seed: int, answer: Sequence[Any] = ()) -> Feedback:
        if "problem" in seen:
            return wrong(self.id, str(seen["problem"]))
        if "blank" in seen or all(map(_unwritten, seen["outcomes"])):
            return self.blank(f"Replace the `...` in `{self.names[0]}` with your code")
        trials = [Trial(*case, got) for case, got in zip(cases(self, seed), seen["outcomes"], strict=True)]
        evidence = Evidence(self, trials, answer[0] if answer else None)
        with quiet():
            findings = [
                *self._changed_input(evidence),
                *self._wrong_results(evidence, seed),
                *self._not_refused(seen["refusals"]),
            ]
        if findings:
            findings.sort(key=lambda finding: is_minor(finding.mistake))
            explained = all(finding.mistake for finding in findings)
            return Feedback(self.id, "wrong", tuple(_without_repeats(findings)), explained=explained)
        return Feedback(self.id, "right", (Finding(f"`{self.names[0]}` is right on all {len(trials)} test inputs."),))

    def accepts(self, trial: Trial) -> bool:
        if "error" in trial.got:
            return False
        # Even float32 must be exact at 0 and 1, so there the smallest smoothing constant shows.
        if self.agree is same and is_tiny(trial.probe) and set(numbers_in(trial.expected)) <= {0, 1}:
            return same(trial.got["value"], trial.expected, 1e-13)
        return self.agree(trial.got["value"], trial.expected)

    @cached_property
    def parameters(self) -> list[str]:
        return list(inspect.signature(self.reference).parameters)

    @cached_property
    def edits(self) -> list[Edit]:
        whole = [Edit(mistake, {WHOLE: function}) for mistake, some in self.mistakes.items() for function in some]
        return (self.steps.edits if self.steps else []) + whole

    def _wrong_results(self, evidence: Evidence, seed: int) -> list[Finding]:
        trials = evidence.trials
        failing = [place for place, trial in enumerate(trials) if not self.accepts(trial)]
        if not failing:
            return []
        returns_none = {place for place, trial in enumerate(trials) if trial.got.get("value", 0) is None}
        if len(returns_none) == len(trials):
            return [Finding(mistake="nothing-returned")]
        diagnosis = Diagnosis(model(self, seed), [t.probe for t in trials], [t.got for t in trials], self.agree)
        everywhere = [list(range(len(trials)))]
        for among in everywhere + [[k for k, t in enumerate(trials) if test(*t.probe)] for test in self.ordinary]:
            guess, named = diagnosis.find(among) if set(among) & set(failing) else (frozenset(), [])
            if findings := list(filter(None, (evidence.of_mistake(mistake, guess, diagnosis) for mistake in named))):
                told = frozenset(edit for edit in guess if edit.mistake in {one.mistake for one in findings})
                left = [trials[place] for place in failing if diagnosis.explains(told, place) is False]
                return findings + ([evidence.of_failure(left)] if left else [])
        finding = evidence.of_failure([trials[place] for place in failing])
        return [replace(finding, mistake="nothing-returned") if returns_none >= set(failing) else finding]

    def _changed_input(self, evidence: Evidence) -> list[Finding]:
        changed = [trial.probe for trial in evidence.trials if "changed" in trial.got][:1]
        return [Finding("It changed this input:", "changes-input", None, evidence.call_on(probe)) for probe in changed]

    def _not_refused(self, refusals: list[Outcome]) -> Iterator[Finding]:
        for problem, got in zip(self.refuses, refusals, strict=True):
            if "Error" in kind(got.get("value")):
                yield Finding(f"For {problem} it hands back an error as its result.", "error-returned")
            elif "error" not in got:
                yield Finding(f"It should raise a `ValueError` for {problem}.", "no-input-check")
            if "error" not in got:
                return


@lru_cache(maxsize=64)
def model(exercise: FunctionExercise, seed: int) -> Model:
    """One for each seed, since it keeps its results on that seed's probes."""
    return Model(exercise.steps or Steps(exercise.reference), exercise.edits)


@lru_cache(maxsize=256)
def cases(exercise: FunctionExercise, seed: int) -> list[tuple[Probe, Any]]:
    """The exercise's probes, simplest first, each with its right result."""
    probes = sorted(exercise.probes(np.random.default_rng(seed)), key=size)
    with quiet():
        return [(probe, plain(exercise.reference(*copy.deepcopy(probe)))) for probe in probes]


def _without_repeats(findings: list[Finding]) -> Iterator[Finding]:
    """Two mistakes in a row may show on one input, which is then written and drawn once."""
    for before, finding in zip([None, *findings], findings, strict=False):
        if before and finding.verbatim and finding.verbatim == before.verbatim:
            finding = Finding(finding.text.replace("the input below", "the same input"), finding.mistake)
        yield finding


def _unwritten(outcome: Outcome) -> bool:
    return outcome.get("error") == "NotImplementedError" or has_blank(outcome.get("value"))
