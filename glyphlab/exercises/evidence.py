"""Finds, for each mistake, the simplest input on which it is the visible cause, and puts that into words."""

from collections.abc import Callable, Iterator
from math import isfinite
from typing import TYPE_CHECKING, Any, NamedTuple

from .calling import Outcome, call
from .counterexample import Probe, shrink, size, written
from .diagnosis import Diagnosis, is_tiny
from .feedback import Finding
from .json_values import first_difference, kind, numbers_in, same
from .mistakes import is_minor
from .steps import Guess

if TYPE_CHECKING:
    from .functions import FunctionExercise

PLAIN_TO_SEE = 1e-3


class Trial(NamedTuple):
    probe: Probe
    expected: Any
    got: Outcome


class Evidence:
    """`function` is the student's. Without it, as in the grader, inputs are chosen but not made smaller."""

    def __init__(self, exercise: "FunctionExercise", trials: list[Trial], function: Callable[..., Any] | None) -> None:
        self.exercise, self.trials, self.function = exercise, trials, function if exercise.shrinks else None

    def of_failure(self, failures: list[Trial]) -> Finding:
        """For a fault with no name. A plainly wrong number teaches more than a NaN or a last digit."""

        def manner(trial: Trial) -> tuple[Any, ...]:
            slight = "value" in trial.got and same(trial.got["value"], trial.expected, PLAIN_TO_SEE)
            return slight, _broke(trial.got), trial.got.get("error", "")

        first = min(failures, key=manner)
        return self._finding(
            None, self._smallest(first, lambda t: not self.exercise.accepts(t) and manner(t) == manner(first))
        )

    def of_mistake(self, mistake: str, guess: Guess, diagnosis: Diagnosis) -> Finding | None:
        """None if no input shows it, and then it is not named."""
        others = frozenset(edit for edit in guess if edit.mistake != mistake)

        def flaws(trial: Trial, full: Outcome | None, without: Outcome | None) -> tuple[bool, ...] | None:
            """What makes a trial a worse witness, or None if it is none."""
            tiny = is_tiny(trial.probe)
            if not (full and without) or self.exercise.accepts(trial):
                return None
            if not diagnosis.alike(trial.got, full, tiny) or diagnosis.alike(trial.got, without, tiny):
                return None
            alone = "value" in without and self.exercise.agree(without["value"], trial.expected)
            slight = "value" in without and "value" in full and same(full["value"], without["value"], PLAIN_TO_SEE)
            return not alone, slight and not is_minor(mistake), _broke(trial.got), size(trial.probe)[0] > 48

        def witnesses() -> Iterator[tuple[tuple[bool, ...], int]]:
            for place, trial in enumerate(self.trials):
                if found := flaws(trial, diagnosis.predicted(guess, place), diagnosis.predicted(others, place)):
                    yield found, place

        if not (best := min(witnesses(), default=None)):
            return None

        def as_good(trial: Trial) -> bool:
            found = flaws(trial, *(diagnosis.model.predict(some, trial.probe) for some in (guess, others)))
            return found is not None and found <= best[0]

        trial = self._smallest(self.trials[best[1]], as_good)
        without = diagnosis.model.predict(others, trial.probe) or {}
        mixed = "value" in without and not self.exercise.agree(without["value"], trial.expected)
        more = f" Without this mistake it would return {self.exercise.describe(without['value'])}." if mixed else ""
        return self._finding(mistake, trial, more)

    def _smallest(self, trial: Trial, will_do: Callable[[Trial], bool]) -> Trial:
        found = [trial]

        def fails(probe: Probe) -> bool:
            assert self.function
            expected = call(self.exercise.reference, probe)
            if "value" in expected and will_do(new := Trial(probe, expected["value"], call(self.function, probe))):
                found.append(new)
                return True
            return False

        if self.function and size(trial.probe)[0] > 8:
            shrink(trial.probe, fails)
        return found[-1]

    def _finding(self, mistake: str | None, trial: Trial, more: str = "") -> Finding:
        (probe, expected, got), describe = trial, self.exercise.describe
        if "error" in got:
            yours = f"raised `{got['error']}`: {got['message'].rstrip('. ')}."
        elif got["value"] is None and expected is not None:
            yours = "returned `None`. Does every path through it end in a `return`?"
        else:
            yours = f"returned {describe(got['value'])}."
            forms = kind(got["value"]), kind(expected)
            # How long a list should be can depend on the input, so that is no rule to state.
            if forms[0] != forms[1] and not all(form.startswith("a sequence") for form in forms):
                yours += f" It should return {forms[1]}, not {forms[0]}."
            elif describe(got["value"]) == describe(expected):
                yours += f" {first_difference(got['value'], expected)}"
        text = f"On the input below the answer is {describe(expected)}, but your function {yours}{more}"
        verbatim = "\n".join(filter(None, [got.get("line") and f"# {got['line']}", self.call_on(probe)]))
        return Finding(text, mistake, self.exercise.draw(*probe), verbatim)

    def call_on(self, probe: Probe) -> str:
        return written(self.exercise.names[0], self.exercise.parameters, probe)


def _broke(outcome: Outcome) -> bool:
    return "error" in outcome or not all(map(isfinite, numbers_in(outcome["value"])))
