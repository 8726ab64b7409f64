"""Compares a student's results with those of the known mistakes, alone and together."""

import copy
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from math import isnan
from typing import Any

import numpy as np

from .calling import Outcome, call
from .counterexample import Probe
from .json_values import numbers_in, plain, with_numbers
from .steps import Edit, Guess, Steps, Unspecified, rounded, search

WHOLE = "the whole function"  # the step that a mistake replaces if it is given as a function

# Slips in what a function hands back. They can follow any other mistake, in any exercise, and apply in this order.
_PERCENT = Edit("percentage", {"scale of the output": partial(with_numbers, lambda x: 100 * x)})
_ROUNDED = [
    Edit("rounded", {"digits of the output": partial(with_numbers, partial(rounded, digits=d))}) for d in range(1, 7)
]
_WRAPPED = [
    Edit("array-for-number", {"shape of the output": lambda value, axes=axes: np.full((1,) * axes, value).tolist()})
    for axes in (1, 2, 3, 4)
]
_OUTPUT_SLIPS = [_PERCENT, *_ROUNDED, *_WRAPPED]


@dataclass
class Model:
    """What a guess at the mistakes gives on a probe. Results on the exercise's own probes are kept."""

    steps: Steps
    edits: list[Edit]
    known: dict[tuple[Guess, int], Outcome | None] = field(default_factory=dict)

    def predict(self, guess: Guess, probe: Probe) -> Outcome | None:
        """None where the guess does not say."""
        try:
            return self._outcome(guess, probe)
        except Unspecified:
            return None

    def _outcome(self, guess: Guess, probe: Probe) -> Outcome:
        inner = [edit for edit in guess if edit not in _OUTPUT_SLIPS]
        if whole := [edit.changes[WHOLE] for edit in inner if WHOLE in edit.changes]:
            outcome = call(whole[0], probe) if len(inner) == 1 else {"error": "no such answer"}
        else:
            arguments = [arg if isinstance(arg, np.ndarray) else copy.deepcopy(arg) for arg in probe]
            try:
                outcome = {"value": plain(self.steps.run(inner, arguments))}
            except Unspecified:
                raise
            except Exception as error:  # a mistake may well make the function fail
                outcome = {"error": type(error).__name__}
        for slip in _OUTPUT_SLIPS if len(inner) < len(guess) and "value" in outcome else ():
            if slip in guess and (slip not in _WRAPPED or isinstance(outcome["value"], int | float)):
                outcome = {"value": plain(next(iter(slip.changes.values()))(outcome["value"]))}
        return outcome


class Diagnosis:
    """Of one answer: `outcomes` are its results on `probes`."""

    def __init__(
        self, model: Model, probes: Sequence[Probe], outcomes: Sequence[Outcome], agree: Callable[[Any, Any], bool]
    ) -> None:
        self.model, self.probes, self.outcomes, self.agree = model, probes, outcomes, agree
        self._tiny = list(map(is_tiny, probes))
        self._verdicts: dict[tuple[Guess, int], bool | None] = {}

    def find(self, among: Sequence[int]) -> tuple[Guess, list[str]]:
        """A guess that explains these probes, and the mistakes that every guess as good agrees on."""
        forms = list(self._output_slips())
        edits = self.model.edits + forms
        starts = list(dict.fromkeys([frozenset(forms), frozenset[Edit]()]))
        guesses = search(edits, starts, among, self.explains)
        if not guesses:
            return frozenset(), []

        def agreed(edit: Edit) -> bool:
            """Two slips in one step may come to the same beside another mistake. Then either message is true."""
            return all(
                any(e.mistake == edit.mistake or e.changes.keys() == edit.changes.keys() for e in g) for g in guesses
            )

        return guesses[0], list(dict.fromkeys(e.mistake for e in sorted(guesses[0], key=edits.index) if agreed(e)))

    def predicted(self, guess: Guess, place: int) -> Outcome | None:
        known = self.model.known
        if (guess, place) not in known:
            if len(known) > 50_000:
                known.clear()
            known[guess, place] = self.model.predict(guess, self.probes[place])
        return known[guess, place]

    def explains(self, guess: Guess, place: int) -> bool | None:
        if (guess, place) not in self._verdicts:
            made = self.predicted(guess, place)
            self._verdicts[guess, place] = self.alike(self.outcomes[place], made, self._tiny[place]) if made else None
        return self._verdicts[guess, place]

    def alike(self, got: Outcome, made: Outcome, tiny: bool) -> bool:
        if "error" in got or "error" in made:
            return _failure(got) == _failure(made)
        if not self.agree(got["value"], made["value"]):
            return False
        # In eighths even float32 is exact, so there the smallest smoothing constant shows.
        pairs = zip(numbers_in(got["value"]), numbers_in(made["value"]), strict=False) if tiny else ()
        return all((_off_eighths(x) < 1e-12) == (_off_eighths(y) < 1e-12) for x, y in pairs if _off_eighths(y) < 1e-3)

    def _output_slips(self) -> Iterator[Edit]:
        """Those that the results make likely, whatever else is wrong."""
        values = [outcome["value"] for outcome in self.outcomes if "value" in outcome]
        numbers = [x for x in numbers_in(values) if np.isfinite(x)]
        if any(abs(x) > 20 for x in numbers):
            yield _PERCENT
        if any(x % 1 for x in numbers):
            yield from [
                slip for d, slip in enumerate(_ROUNDED, 1) if all(abs(round(x, d) - x) < 1e-12 for x in numbers)
            ][:1]
        depth = 0
        while values and all(isinstance(value, list) and len(value) == 1 for value in values):
            values, depth = [value[0] for value in values], depth + 1
        yield from _WRAPPED[depth - 1 : depth] if depth else ()


def is_tiny(probe: Probe) -> bool:
    """Whether it holds masks of a pixel or two."""
    arrays = [arg for arg in probe if isinstance(arg, np.ndarray)]
    return bool(arrays) and all(array.ndim >= 2 and array.size <= 2 for array in arrays)


def _off_eighths(number: float) -> float:
    return abs((8 * number + 0.5) % 1 - 0.5)


def _failure(outcome: Outcome) -> str | None:
    """Python raises at 0/0 where NumPy gives NaN, and that is one mistake."""
    if "error" in outcome:
        return str(outcome["error"])
    return "ZeroDivisionError" if any(map(isnan, numbers_in(outcome["value"]))) else None
