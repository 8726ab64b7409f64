"""The `properties` exercise: scores with known faults, and the wrong ways to test them."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import permutations, product
from operator import eq, ge, le
from typing import Any

import numpy as np

from ...counts import count_pixels
from .. import probes
from ..counterexample import Probe
from ..feedback import Mistake
from ..formulas import Formula, dice, iou
from ..plain import same

Function = Callable[..., Any]
Compare = Callable[[float, float], Any]
PERFECT, SYMMETRY, MARGIN = range(3)


class ShapeError(ValueError):
    """Has a name of its own, so that it is not diagnosed together with other ValueErrors."""


@dataclass(frozen=True)
class _Suspect:
    """A score to be tested. In a counterexample it reads as a comment."""

    words: str
    formula: Formula
    first_pixel_matters: bool = False

    def __call__(self, pred: Any, target: Any) -> float:
        if np.shape(pred) != np.shape(target):
            raise ShapeError(f"the masks have shapes {np.shape(pred)} and {np.shape(target)}")
        c = count_pixels(pred, target)
        value = float(self.formula(c.tp, c.tp + c.fn, c.tp + c.fp, c.tp + c.fp + c.fn + c.tn))
        if self.first_pixel_matters and np.not_equal(pred, target).flat[np.logical_or(pred, target).argmax()]:
            return value / 2
        return value

    def __repr__(self) -> str:
        return f"...  # {self.words}"


_SUSPECTS = [
    _Suspect("IoU", iou),
    _Suspect("recall", lambda i, a, b, n: i / a),
    _Suspect("precision", lambda i, a, b, n: i / b),
    _Suspect("accuracy", lambda i, a, b, n: (n - a - b + 2 * i) / n),
    _Suspect("i / (a + b)", lambda i, a, b, n: i / (a + b)),
    _Suspect("2i / union", lambda i, a, b, n: 2 * i / (a + b - i)),
    _Suspect("i / all pixels", lambda i, a, b, n: i / n),
    _Suspect("TN / (TN + FP)", lambda i, a, b, n: (n - a - b + i) / (n - a)),
    _Suspect("IoU, but 0 if the target is one pixel", lambda i, a, b, n: (a > 1) * iou(i, a, b, n)),
    _Suspect("IoU, but i / all pixels if b > a", lambda i, a, b, n: i / (n if b > a else a + b - i)),
    _Suspect("IoU, halved if the first foreground pixel is an FP or FN", iou, first_pixel_matters=True),
]
# For a pair of four pixels, so that any margin shows. The first stands for rounding, alike on every machine.
_NEARLY_DICE = [
    _Suspect(words, lambda i, a, b, n, step=step: dice(i, a, b, n) - step * (1 + (a > b) + (n > 4)))  # type: ignore[misc]
    for words, step in [("Dice, off in the last digits", 1e-15), ("Dice, off by 0.00004 or 0.00008", 4e-5)]
]


def suspects(rng: np.random.Generator) -> Iterator[Probe]:
    """Scores that break each property in each direction, on pairs that show it."""
    pairs = [probes.strip(1, 1, 0, 1), probes.strip(1, 0, 1, 1), probes.strip(2, 0, 0, 1)]
    pairs.append((np.array([[0, 1], [1, 0]], bool), np.array([[0, 1], [0, 1]], bool)))
    for shape in [(4, 7), (24, 24)]:
        pred, target = probes.random_pair(rng, *shape)
        pred[0, :2] = target[0, :2] = True, False
        pairs.append((pred, target))
    yield _SUSPECTS[0], *probes.strip(1, 0, 0)
    for pair, suspect in product(pairs, _SUSPECTS):
        yield suspect, *pair
    for suspect in [
        *_NEARLY_DICE,
        _Suspect("IoU, but 1 on more than 4 pixels", lambda i, a, b, n: n > 4 or iou(i, a, b, n)),
    ]:
        yield suspect, *probes.strip(1, 2, 0, 1)


def _pad(mask: np.ndarray, **how: Any) -> np.ndarray:
    return np.pad(mask, 20, **how)


def _sides(s: Function, p: np.ndarray, t: np.ndarray) -> list[tuple[float, float]]:
    """The two values that each property says are equal."""
    value = s(p, t)
    return [(s(t, t), 1), (s(t, p), value), (s(_pad(p), _pad(t)), value)]


def _close(x: float, y: float) -> bool:
    return math.isclose(x, y, abs_tol=1e-9)


def properties(score: Function, pred: np.ndarray, target: np.ndarray) -> list[bool]:
    """The right answer."""
    return [_close(*sides) for sides in _sides(score, pred, target)]


def same_verdicts(got: Any, expected: Any) -> bool:
    """Like `same`, but two dicts agree whatever their keys, which a student chooses freely."""
    if all(isinstance(value, dict) and "dict" in value for value in (got, expected)):
        return same(list(got["dict"].values()), list(expected["dict"].values()))
    return same(got, expected)


def _comparing(*tests: Compare) -> Function:
    """The right values, with these three comparisons."""
    return lambda *probe: [test(*sides) for test, sides in zip(tests, _sides(*probe), strict=True)]


def _anywhere(*tests: Compare) -> list[Function]:
    """Every way to use these comparisons for at least one of the properties."""
    return [_comparing(*three) for three in product([_close, *tests], repeat=3) if set(three) != {_close}]


def _instead(position: int, *others: Function) -> list[Function]:
    """For one property, the two values that each of `others` gives are compared."""

    def variant(other: Function) -> Function:
        return lambda *x: [_close(*(other(*x) if k == position else pair)) for k, pair in enumerate(_sides(*x))]

    return [variant(other) for other in others]


def _returning(*forms: Function) -> list[Function]:
    """The three right verdicts, passed through each form."""
    return [lambda *probe, form=form: form([_close(*sides) for sides in _sides(*probe)]) for form in forms]


def _within(limit: float) -> Compare:
    return lambda x, y: abs(x - y) < limit


def _rounded(digits: int) -> Compare:
    return lambda x, y: round(x, digits) == round(y, digits)


def _both(change: Function) -> Function:
    return lambda s, p, t: (s(change(p), change(t)), s(p, t))


def _asserted(verdicts: list[bool]) -> list[bool]:
    if not all(verdicts):
        raise AssertionError
    return verdicts


def _mistake(name: str, message: str) -> Mistake:
    return Mistake(name, message, "8.7")


_COARSE = [*map(_rounded, range(5)), *map(_within, (0.1, 0.05, 0.01, 0.001))]

WRONG_PROPERTIES: dict[Mistake, list[Function]] = {
    _mistake(
        "floats-compared-exactly",
        "You ask two floats to be exactly equal. A sound score can differ in its last digit when the arithmetic "
        "takes another route, and your test calls that a fault.",
    ): _anywhere(eq),
    _mistake(
        "tolerance-too-wide",
        "You call two scores equal when they agree to a few decimals. Float rounding is far smaller than that, "
        "so your test lets real faults through.",
    ): [
        *(_comparing(test, test, test) for test in _COARSE),
        *_anywhere(_within(1e-4)),
        *(_comparing(_rounded(digits), _close, _close) for digits in (0, 2)),
        _comparing(*[lambda x, y: np.isclose(x, y, rtol=0.01)] * 3),
    ],
    _mistake(
        "difference-with-its-sign",
        "At least one of your comparisons looks in one direction only, as a difference without its absolute value "
        "does. A score that is far off in the other direction passes.",
    ): [
        *_anywhere(lambda x, y: x - y < 1e-9, lambda x, y: y - x < 1e-9),
        *(_comparing(test, _close, _close) for test in (ge, le, lambda x, y: x > 0.99, lambda x, y: x > 0.999)),
        *(_comparing(_close, _close, test) for test in (ge, le)),
    ],
    _mistake(
        "verdict-inverted", "At least one of your results is True when the property fails, and False when it holds."
    ): _anywhere(lambda x, y: not _close(x, y)),
    _mistake(
        "property-cannot-fail",
        "At least one of your three tests passes for every score, as when a value is compared with itself, the masks "
        "are padded too early or the padded ones go unused, or `score` is never called. "
        "A test that cannot fail finds no faults.",
    ): _anywhere(lambda x, y: True),
    _mistake(
        "property-cannot-pass",
        "At least one of your three tests fails for every score, even IoU, as when `is` compares two floats, or "
        "masks are compared instead of their scores.",
    ): _anywhere(lambda x, y: False),
    _mistake(
        "perfect-match-on-the-pair",
        "Your first result depends on how good this prediction is. Perfect match is a claim about the score: what "
        "it gives when the two masks are the same.",
    ): _instead(
        PERFECT,
        lambda s, p, t: (s(p, t), 1),
        lambda s, p, t: (s(t, p), 1),
        lambda s, p, t: (s(t, t), s(p, t)),
        lambda s, p, t: (np.array_equal(p, t), 1),
    ),
    _mistake(
        "perfect-match-on-the-prediction",
        "Your first test scores the prediction against itself. The property is about the target, and a faulty "
        "score can pass on one mask and fail on another.",
    ): _instead(
        PERFECT,
        lambda s, p, t: (s(p, p), 1),
        lambda s, p, t: (s(p, p), s(t, t)),
        lambda s, p, t: (_close(s(p, p), 1) and _close(s(t, t), 1), 1),
        lambda s, p, t: (_close(s(p, p), 1) or _close(s(t, t), 1), 1),
    ),
    _mistake(
        "perfect-match-not-one",
        "You score the target against itself, but do not ask whether that gives 1. A score is best at 1, unlike "
        "a distance, and a perfect match must reach it.",
    ): _instead(PERFECT, *(lambda s, p, t, f=f: (f(s(t, t)), 1) for f in (bool, lambda x: x + 1))),
    _mistake(
        "masks-changed-not-swapped",
        "Your second test mirrors, turns or inverts the masks. Symmetry here is about their roles: which one is "
        "the prediction, and which the target.",
    ): _instead(
        SYMMETRY,
        *(_both(getattr(np, name)) for name in ("flipud", "fliplr", "flip", "transpose", "rot90", "logical_not")),
        lambda s, p, t: (s(~t, ~p), s(p, t)),
    ),
    _mistake(
        "symmetry-of-other-things",
        "Your second test does not compare this pair's score with that of the swapped pair. One of its two sides is "
        "something else, such as a fixed number or a mask against itself.",
    ): _instead(
        SYMMETRY,
        lambda s, p, t: (s(t, p), 1),
        lambda s, p, t: (s(p, t), 1),
        lambda s, p, t: (s(t, p), s(t, t)),
        lambda s, p, t: (s(p, t), s(t, t)),
        lambda s, p, t: (s(p, t), s(p, p)),
        lambda s, p, t: (s(p, p), s(t, t)),
        lambda s, p, t: (s(t, p), 1 - s(p, t)),
        lambda s, p, t: (np.array_equal(p, t), 1),
    ),
    _mistake(
        "margin-not-background",
        "Your margin contains foreground, so it adds to the object. Even a sound score changes then.",
    ): _instead(
        MARGIN,
        _both(lambda m: _pad(m, constant_values=1)),
        *(_both(lambda m, mode=mode: _pad(m, mode=mode)) for mode in ("edge", "reflect", "symmetric", "wrap")),
        lambda s, p, t: (s(_pad(p, constant_values=1), _pad(t)), s(p, t)),
        lambda s, p, t: (s(_pad(p), _pad(t, constant_values=1)), s(p, t)),
    ),
    _mistake(
        "margin-on-another-pair",
        "Your third test pads a different pair: one mask twice, or the two in swapped roles. The property is about "
        "this prediction against this target.",
    ): _instead(
        MARGIN,
        lambda s, p, t: (s(_pad(t), _pad(t)), s(t, t)),
        lambda s, p, t: (s(_pad(t), _pad(t)), s(p, t)),
        lambda s, p, t: (s(_pad(t), _pad(t)), 1),
        lambda s, p, t: (s(_pad(p), _pad(p)), s(p, p)),
        lambda s, p, t: (s(_pad(p), _pad(p)), s(p, t)),
        lambda s, p, t: (s(_pad(t), _pad(p)), s(p, t)),
        lambda s, p, t: (s(_pad(t), _pad(p)), s(t, p)),
    ),
    _mistake(
        "margin-against-another-value",
        "You score the padded pair, but do not compare that with the same pair's score before padding. The "
        "property says that the score stays as it was, however good or bad that is.",
    ): _instead(
        MARGIN,
        lambda s, p, t: (s(_pad(p), _pad(t)), 1),
        lambda s, p, t: (s(_pad(p), _pad(t)), 0),
        lambda s, p, t: (s(_pad(p), _pad(t)), s(t, t)),
        lambda s, p, t: (s(_pad(p), _pad(t)), s(t, p)),
        lambda s, p, t: (s(_pad(p), _pad(t)), s(_pad(t), _pad(p))),
        lambda s, p, t: (s(_pad(p), _pad(t)) > 0, 1),
    ),
    _mistake(
        "one-mask-padded",
        "You give `score` two masks of different shapes, as when only one of them gets the margin. Their pixels "
        "no longer line up.",
    ): _instead(MARGIN, lambda s, p, t: (s(_pad(p), t), s(p, t))),
    _mistake(
        "stops-at-first-failure",
        "Your function gives up at the first property that fails, so it never reports on the others.",
    ): _returning(
        _asserted,
        lambda v: all(_asserted(v)),
        lambda v: _asserted(v) and None,
        lambda v: all(v) and v,
        lambda v: [all(v[: k + 1]) for k in range(3)],
        lambda v: [all(v[:k]) <= v[k] for k in range(3)],
    ),
    _mistake(
        "verdicts-merged", "You merge the three results into one, so nobody can tell which property failed."
    ): _returning(all, any, sum, np.mean, lambda v: [all(v)] * 3, lambda v: [all(v)]),
    _mistake(
        "verdicts-out-of-order", "Your three results are right, but not in the order of the task's list."
    ): _returning(*(lambda v, o=o: [v[k] for k in o] for o in list(permutations(range(3)))[1:])),
    _mistake("verdicts-missing", "You report on only one or two of the three properties."): _returning(
        *(lambda v, k=k: v[k] for k in range(3)),
        *(lambda v, k=k: [v[k]] for k in range(3)),
        *(lambda v, k=k: v[:k] + v[k + 1 :] for k in range(3)),
    ),
    _mistake("scores-for-verdicts", "You return a score or a difference where a verdict belongs: True or False."): [
        _comparing(*[lambda x, y: x] * 3),
        _comparing(lambda x, y: x, _close, _close),
        _comparing(*[lambda x, y: abs(x - y)] * 3),
        _comparing(*[lambda x, y: x - y] * 3),
        _comparing(lambda x, y: x - y, *[lambda x, y: y - x] * 2),
        _comparing(lambda x, y: x, lambda x, y: y, lambda x, y: x),
    ],
    _mistake(
        "verdicts-wrapped",
        "Your tests are right, but the results come as a dict, a set, text or a nested list, not as three plain bools.",
    ): _returning(lambda v: dict(enumerate(v)), set, lambda v: list(map(str, v)), lambda v: [v], np.vstack),
    _mistake(
        "verdicts-not-returned", "Your function returns nothing. What it prints or works out never reaches the caller."
    ): _returning(lambda v: None),
}
