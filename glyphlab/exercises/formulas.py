"""Wrong formulas for one pair, shared by every exercise that computes an overlap.

Each is a function of i = |A ∩ B|, a = |A| (target), b = |B| (prediction) and n, the pixels in all.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .feedback import Mistake
from .mistakes.pair_texts import (
    ACCURACY,
    AGREEMENT_FOR_OVERLAP,
    ALWAYS_ONE,
    BACKGROUND_SCORED,
    BRACKETS,
    DICE_FOR_IOU,
    DISTANCE,
    DOUBLED_TWICE,
    ERRORS_MISWEIGHED,
    INTEGER_DIVISION,
    IOU_FOR_DICE,
    MISSING_TWO,
    NOT_A_RATIO,
    ONE_ERROR_KIND,
    ONE_MASK_BELOW,
    OVERFLOW,
    OVERLAP_ADDED,
    OVERLAP_SUBTRACTED_TWICE,
    PERCENT,
    PRECISION,
    PRECISION_AND_RECALL,
    RECALL,
    ROUNDED,
    SIZES_FOR_PIXELS,
    SIZES_MULTIPLIED,
    SMOOTHING,
    TP_ONCE_BELOW,
    TWICE_OVER_UNION,
    UNION_DOUBLE,
    UPSIDE_DOWN,
    WHOLE_IMAGE,
    WRONG_TOP,
)

Formula = Callable[[Any, Any, Any, Any], Any]

CONSTANTS = (1, 0.5, 0.1, *(10.0**-k for k in range(2, 13)), 2.0**-23)


def iou(i: Any, a: Any, b: Any, n: Any) -> Any:
    return i / (a + b - i)


def dice(i: Any, a: Any, b: Any, n: Any) -> Any:
    return 2 * i / (a + b)


def areas(pred: np.ndarray, target: np.ndarray, axis: Any = None) -> tuple[Any, Any, Any, Any]:
    """(i, a, b, n), summed along `axis`."""
    pred, target = pred.astype(bool), np.asarray(target, bool)
    i, a, b = (np.add.reduce(x, axis, np.int64) for x in (pred & target, target, pred))
    return i, a, b, pred.size // i.size


def _smoothed(top: Formula, bottom: Formula) -> list[Formula]:
    def smooth(above: float, below: float) -> Formula:
        return lambda *x: (top(*x) + above) / (bottom(*x) + below)

    return [smooth(above, constant) for constant in CONSTANTS for above in (0, constant)]


def _wrapped(score: Formula) -> list[Formula]:
    def byte(count: Any) -> Any:
        return np.asarray(count).astype(np.uint8)

    return [
        lambda i, a, b, n: score(byte(i), byte(a), byte(b), n),
        lambda i, a, b, n: score(i % 256, a % 256, b % 256, n),
        lambda i, a, b, n: score(i % 256, a, b, n),
    ]


def _common(score: Formula) -> dict[Mistake, list[Formula]]:
    """What goes wrong with IoU and Dice alike. A share of nothing may be NaN, 0 or 1."""
    return {
        RECALL: [lambda i, a, b, n: i / a, *(lambda i, a, b, n, e=e: np.where(a, i / a, e) for e in (0, 1))],  # type: ignore[list-item, misc]
        PRECISION: [
            lambda i, a, b, n: i / b,
            *(lambda i, a, b, n, e=e: np.where(b, i / b, e) for e in (0, 1)),
        ],  # type: ignore[list-item, misc]
        ACCURACY: [lambda i, a, b, n: (n - a - b + 2 * i) / n],
        WHOLE_IMAGE: [lambda i, a, b, n: i / n, lambda i, a, b, n: i / (2 * n - i)],
        UPSIDE_DOWN: [lambda *x: 1 / score(*x)],
        DISTANCE: [lambda *x: 1 - score(*x)],
        TWICE_OVER_UNION: [lambda *x: 2 * iou(*x)],
        INTEGER_DIVISION: [lambda *x: np.floor(score(*x))],
        OVERFLOW: _wrapped(score),
    }


def _slips(top: Formula, bottom: Formula) -> dict[Mistake, list[Formula]]:
    """The right fraction is top / bottom, and one of the two is spoiled."""

    def above(*counts: Formula) -> list[Formula]:
        return [partial(_over, lambda *x, count=count: top(count(*x), *x[1:]), bottom) for count in counts]

    def below(*counts: Formula) -> list[Formula]:
        return [partial(_over, top, count) for count in counts]

    def throughout(*overlaps: Formula) -> list[Formula]:
        return [partial(lambda count, *x: _over(top, bottom, count(*x), *x[1:]), count) for count in overlaps]

    def background(i: Any, a: Any, b: Any, n: Any) -> Any:
        return _over(top, bottom, n - a - b + i, n - a, n - b, n)

    def agreeing(i: Any, a: Any, b: Any, n: Any) -> Any:
        return n - a - b + 2 * i

    totals: list[Formula] = [lambda i, a, b, n: np.minimum(a, b), lambda i, a, b, n: a & b]
    return {
        AGREEMENT_FOR_OVERLAP: above(agreeing) + throughout(agreeing),
        ALWAYS_ONE: [lambda i, a, b, n: 1 + 0 * i],
        WRONG_TOP: above(lambda i, a, b, n: a, lambda i, a, b, n: b)
        + above(lambda i, a, b, n: a + b, lambda i, a, b, n: n - a - b + i, lambda i, a, b, n: n + 0 * i),
        SIZES_FOR_PIXELS: [
            *throughout(*totals),
            lambda i, a, b, n: (a & b) / (a | b),
            lambda i, a, b, n: np.divide(np.where(a, b, a), np.where(a, a, b)),  # `and` and `or` on two totals
        ],
        ONE_MASK_BELOW: [lambda i, a, b, n: i / np.maximum(a, b), lambda i, a, b, n: i / np.minimum(a, b)],
        OVERLAP_ADDED: below(lambda i, a, b, n: a + b + i, lambda i, a, b, n: a + b + 2 * i),
        ERRORS_MISWEIGHED: [
            *below(lambda *x: bottom(*x) + x[1] - x[0], lambda *x: bottom(*x) + x[2] - x[0]),
            *below(lambda *x: bottom(*x) - 2 * (x[1] - x[0]), lambda *x: bottom(*x) - 2 * (x[2] - x[0])),
            lambda i, a, b, n: i / (2 * a + 2 * b - 3 * i),
        ],
        SIZES_MULTIPLIED: [
            *below(lambda i, a, b, n: a * b, lambda i, a, b, n: a * b - i, lambda i, a, b, n: a * a + b * b),
            *throughout(lambda i, a, b, n: a * b),
            lambda i, a, b, n: i / np.sqrt(a * b),
            lambda i, a, b, n: i / a * i / b,
        ],
        PRECISION_AND_RECALL: [lambda i, a, b, n: (i / np.maximum(a, 1) + i / np.maximum(b, 1)) / 2],
        BACKGROUND_SCORED: [background, lambda *x: (background(*x) + _over(top, bottom, *x)) / 2],
        NOT_A_RATIO: [lambda i, a, b, n: i, lambda i, a, b, n: a + b - i, lambda i, a, b, n: 2 * i],
    }


def _over(top: Formula, bottom: Formula, *x: Any) -> Any:
    return top(*x) / bottom(*x)


def merged(*catalogues: dict[Mistake, list[Any]]) -> dict[Mistake, list[Any]]:
    """One catalogue with the variants of all."""
    mistakes = dict.fromkeys(mistake for catalogue in catalogues for mistake in catalogue)
    return {mistake: [v for catalogue in catalogues for v in catalogue.get(mistake, [])] for mistake in mistakes}


def _wrong(
    score: Formula, top: Formula, bottom: Formula, own: dict[Mistake, list[Formula]]
) -> dict[Mistake, list[Formula]]:
    """All that goes wrong with `score`, which is top / bottom."""
    return merged(_common(score), _slips(top, bottom), {SMOOTHING: _smoothed(top, bottom)}, own)


WRONG_IOU = _wrong(
    iou,
    lambda i, a, b, n: i,
    lambda i, a, b, n: a + b - i,
    {
        UNION_DOUBLE: [lambda i, a, b, n: i / (a + b)],
        DICE_FOR_IOU: [dice],
        OVERLAP_SUBTRACTED_TWICE: [lambda i, a, b, n: i / (a + b - 2 * i)],
        BRACKETS: [
            lambda i, a, b, n: i / a + b - i,
            lambda i, a, b, n: i / b + a - i,
            lambda i, a, b, n: i / (a + b) - i,
            lambda i, a, b, n: i / i + a + b - 2 * i,
        ],
    },
)
WRONG_DICE = _wrong(
    dice,
    lambda i, a, b, n: 2 * i,
    lambda i, a, b, n: a + b,
    {
        MISSING_TWO: [lambda i, a, b, n: i / (a + b)],
        IOU_FOR_DICE: [iou],
        SMOOTHING: [partial(lambda c, i, a, b, n: 2 * (i + c) / (a + b + c), c) for c in CONSTANTS],
        WRONG_TOP: [lambda i, a, b, n: 2 * (a + b - i) / (a + b)],
        BRACKETS: [
            lambda i, a, b, n: 2 * i / a + b,
            lambda i, a, b, n: 2 * i / b + a,
            lambda i, a, b, n: i / (a + b) / 2,
            lambda i, a, b, n: i / (a + b / 2),
            lambda i, a, b, n: i / (b + a / 2),
            lambda i, a, b, n: i * i + a + b - 2 * i,
            lambda i, a, b, n: i / i + a + b - 2 * i,
        ],
        DOUBLED_TWICE: [lambda i, a, b, n: 4 * i / (a + b)],
        ONE_ERROR_KIND: [
            lambda i, a, b, n: 2 * i / (i + a),
            lambda i, a, b, n: 2 * i / (i + b),
            lambda i, a, b, n: 2 * i / a,
            lambda i, a, b, n: 2 * i / b,
        ],
        TP_ONCE_BELOW: [lambda i, a, b, n: 2 * i / (a + b - 2 * i)],
        WHOLE_IMAGE: [lambda i, a, b, n: 2 * i / n],
    },
)


def wrong_forms(score: Callable[..., Any]) -> dict[Mistake, list[Callable[..., Any]]]:
    """Ways to spoil a function that returns the right number."""
    return {
        ROUNDED: [lambda *args, digits=digits: np.round(score(*args), digits) for digits in range(6)],
        PERCENT: [lambda *args: 100 * score(*args)],
    }
