"""A mistake replaces one step of the right answer, so mistakes compose.

A right answer is a function whose keyword arguments are its steps. Diagnosis looks for the
fewest replaced steps with which that function behaves as the student's does.

>>> def mean(values, *, keep=list, divisor=len):
...     return sum(keep(values)) / divisor(keep(values))
>>> no_zeros = Slip("zero-scores-dropped", keep=[lambda v: [x for x in v if x]])
>>> steps = Steps(mean, no_zeros, Slip("wrong-divisor", divisor=[lambda v: len(v) - 1]))
>>> steps.run(steps.edits, [[0, 2, 4]])
6.0
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, product
from math import comb
from typing import Any

import numpy as np

MOST_MISTAKES = 3  # besides slips in the output
BEAM = 3  # partial explanations that are followed up
FEW = 2_000  # combinations that are quick to try one by one


class Unspecified(Exception):
    """Raised by a step on an input where answers with the same mistake differ, as at a 0/0 that it causes."""


def rounded(values: Any, digits: int) -> Any:
    """Halfway between two results, the last bit of a student's sum decides, so a step cannot say."""
    if np.any(abs(values * 10**digits % 1 - 0.5) < 1e-6):
        raise Unspecified
    return np.round(1.0 * values, digits)


class Slip:
    """The ways to make a mistake: other values for a step, or for several steps in every combination."""

    def __init__(self, mistake: str, **steps: Sequence[Any]) -> None:
        self.edits = [Edit(mistake, dict(zip(steps, values, strict=True))) for values in product(*steps.values())]


@dataclass(frozen=True, eq=False)
class Edit:
    mistake: str
    changes: dict[str, Any]


Guess = frozenset[Edit]


class Steps:
    """A right `function` with its slips, the weightiest first. `right` sets steps that differ from its defaults."""

    def __init__(self, function: Callable[..., Any], *slips: Slip, **right: Any) -> None:
        self.function, self.right = function, right
        self.edits = [edit for slip in slips for edit in slip.edits]

    def run(self, edits: Iterable[Edit], arguments: Sequence[Any]) -> Any:
        steps = dict(self.right)
        for edit in edits:
            steps.update(edit.changes)
        return self.function(*arguments, **steps)


# Whether a guess gives the student's result on a probe. None if it does not say.
Explains = Callable[[Guess, int], bool | None]


def search(edits: Sequence[Edit], starts: list[Guess], probes: Sequence[int], explains: Explains) -> list[Guess]:
    """The smallest guesses that explain every probe, the likeliest first. The probes come simplest first.

    With many edits, all triples would take minutes. But a simple probe seldom shows more than one mistake, so
    a guess grows only by an edit that explains a simple probe which it could not explain before.
    """

    def misses(guess: Guess) -> Iterator[int]:
        return (probe for probe in probes if explains(guess, probe) is False)

    def complete(guess: Guess) -> bool:
        """It is never wrong, and does not get there by saying next to nothing."""
        return next(misses(guess), None) is None and 6 * sum(bool(explains(guess, p)) for p in probes) > len(probes)

    def grown(guess: Guess, clues: Sequence[int], every: bool) -> Iterator[Guess]:
        for edit in edits:
            if _independent([*guess, edit]):
                verdicts = (explains(guess | {edit}, clue) for clue in clues)
                if next((v for v in verdicts if v is not None), False) if every else any(verdicts):
                    yield guess | {edit}

    def pruned(guess: Guess) -> Guess:
        return next((pruned(guess - {e}) for e in sorted(guess, key=edits.index) if complete(guess - {e})), guess)

    level, found = starts, list(filter(complete, starts))
    for depth in range(1, MOST_MISTAKES + 1):
        clues = {guess: list(misses(guess)) for guess in level}
        found += [new for guess in level for new in grown(guess, clues[guess], every=True) if complete(new)]
        if found or depth == MOST_MISTAKES:
            break
        partial = dict.fromkeys(new for guess in level for new in grown(guess, _varied(clues[guess]), every=False))
        level = _best(list(partial), probes, explains)
    for depth in range(2, MOST_MISTAKES + 1):  # mistakes that show together on every probe leave no such clue
        if not found and comb(len(edits), depth) <= FEW:
            found += filter(complete, map(frozenset, filter(_independent, combinations(edits, depth))))
    found = list(dict.fromkeys(map(pruned, found)))
    said = {guess: {p for p in probes if explains(guess, p)} for guess in found if len(guess) == min(map(len, found))}
    best = [guess for guess in said if not any(said[guess] < other for other in said.values())]
    return sorted(best, key=lambda guess: sorted(map(edits.index, guess)))


def _independent(edits: Sequence[Edit]) -> bool:
    """No step is replaced twice."""
    steps = [step for edit in edits for step in edit.changes]
    return len(steps) == len(set(steps))


def _varied(clues: list[int]) -> list[int]:
    """The simplest, and some larger ones: there a tiny constant vanishes, and a slip among classes can show."""
    return list(dict.fromkeys(clues[:3] + clues[len(clues) // 2 :][:1] + clues[3 * len(clues) // 4 :][:1]))


def _best(guesses: list[Guess], probes: Sequence[int], explains: Explains) -> list[Guess]:
    """Those that explain the most probes. The field is halved as it goes, since most fall behind at once."""
    scores, done = dict.fromkeys(guesses, 0.0), 0
    while done < len(probes):
        for guess in scores:
            scores[guess] += sum({True: 1, None: 0.5, False: 0}[explains(guess, p)] for p in probes[done : done + 10])
        leaders = sorted(scores, key=lambda guess: -scores[guess])[: max(3 * BEAM, len(scores) // 2)]
        scores, done = {guess: scores[guess] for guess in leaders}, done + 10
    return list(scores)[:BEAM]
