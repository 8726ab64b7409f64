"""Wrong formulas for one pair, shared by every exercise that computes an overlap.

Each is a function of i = |A ∩ B|, a = |A| (target), b = |B| (prediction) and n, the pixels in all.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from .feedback import Mistake

Formula = Callable[[Any, Any, Any, Any], Any]

UNION_DOUBLE = Mistake(
    "overlap-counted-twice",
    "You divide the overlap by the two sizes added up. That sum counts every shared pixel twice, so "
    "it is larger than the union, and even a perfect prediction gets only 1/2.",
    "2.2",
)
MISSING_TWO = Mistake(
    "missing-factor-2",
    "You compare the overlap, counted once, with a total in which it is counted twice. Every score "
    "comes out at half its value, and a perfect prediction gets only 1/2.",
    "2.3",
)
DICE_FOR_IOU = Mistake(
    "dice-for-iou",
    "That is Dice, not IoU. Dice compares the overlap with the masks' average size, which is smaller "
    "than their union, so it comes out higher.",
    "2.3",
)
IOU_FOR_DICE = Mistake(
    "iou-for-dice",
    "That is IoU, not Dice. IoU compares the overlap with the union, which is larger than the masks' "
    "average size, so it comes out lower.",
    "2.3",
)
RECALL = Mistake(
    "recall",
    "That is recall: the share of the target that was found. It never looks at pixels predicted "
    "outside the target, so painting the whole image would score 1.",
    "2.1",
)
PRECISION = Mistake(
    "precision",
    "That is precision: the share of the prediction that is right. It never looks at the target "
    "pixels that were missed, so one safe pixel would score 1.",
    "2.1",
)
ACCURACY = Mistake(
    "accuracy",
    "That is pixel accuracy: the share of all pixels that agree. It rewards empty background, which "
    "an overlap score ignores.",
    "2.1",
)
WHOLE_IMAGE = Mistake(
    "divided-by-image",
    "You divide by the number of pixels in the whole image, so more background lowers the score. An "
    "overlap score depends on the foreground pixels alone.",
    "2.2",
)
UPSIDE_DOWN = Mistake("upside-down", "Your fraction is upside down: it grows past 1 as the masks drift apart.", "2.2")
DISTANCE = Mistake(
    "one-minus-score",
    "That is one minus the score, the form used as a training loss: a perfect prediction gets 0.",
    "2.2",
)
OVERLAP_SUBTRACTED_TWICE = Mistake(
    "overlap-not-in-union",
    "Your denominator holds only the pixels on which the masks differ. The shared pixels belong to the union too.",
    "2.2",
)
TWICE_OVER_UNION = Mistake(
    "twice-over-union",
    "You double the overlap, as Dice does, but divide by the union, as IoU does. The mixture gives a "
    "perfect prediction 2.",
    "2.3",
)
INTEGER_DIVISION = Mistake(
    "integer-division",
    "Your result is cut down to a whole number, as `//`, `int` or an integer array does, so every "
    "imperfect prediction scores 0.",
    "2.4",
)
ROUNDED = Mistake(
    "rounded",
    "Your result is right but rounded. Round when you print a score, not when you compute it.",
    "2.4",
)
PERCENT = Mistake("percentage", "That is a percentage. The score itself lies between 0 and 1.", "2.4")
SMOOTHING = Mistake(
    "smoothing-constant",
    "You add a small constant to the fraction. That keeps a training loss away from 0/0, but it shifts "
    "the score of every pair, and of small objects most.",
    "2.4",
)
OVERFLOW = Mistake(
    "uint8-overflow",
    "Your counts wrap round: they are added up in 8 bits, where 255 + 1 is 0. Small masks hide this, "
    "and large ones get nonsense.",
    "2.4",
)

CONSTANTS = (1, 0.5, 0.1, *(10.0**-k for k in range(2, 13)), 2.0**-23)


def iou(i: Any, a: Any, b: Any, n: Any) -> Any:
    return i / (a + b - i)


def dice(i: Any, a: Any, b: Any, n: Any) -> Any:
    return 2 * i / (a + b)


def areas(pred: np.ndarray, target: np.ndarray, axis: Any = None) -> tuple[Any, Any, Any, Any]:
    """(i, a, b, n), summed along `axis`."""
    i, a, b = (np.count_nonzero(x, axis=axis) + np.int64(0) for x in (np.logical_and(pred, target), target, pred))
    return i, a, b, pred.size // np.size(i)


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


WRONG_IOU: dict[Mistake, list[Formula]] = _common(iou) | {
    UNION_DOUBLE: [lambda i, a, b, n: i / (a + b)],
    DICE_FOR_IOU: [dice],
    OVERLAP_SUBTRACTED_TWICE: [lambda i, a, b, n: i / (a + b - 2 * i)],
    SMOOTHING: _smoothed(lambda i, a, b, n: i, lambda i, a, b, n: a + b - i),
}
WRONG_DICE: dict[Mistake, list[Formula]] = _common(dice) | {
    MISSING_TWO: [lambda i, a, b, n: i / (a + b)],
    IOU_FOR_DICE: [iou],
    SMOOTHING: [
        *_smoothed(lambda i, a, b, n: 2 * i, lambda i, a, b, n: a + b),
        *(lambda i, a, b, n, c=c: 2 * (i + c) / (a + b + c) for c in CONSTANTS),  # type: ignore[list-item, misc]
    ],
}


def wrong_forms(score: Callable[..., Any]) -> dict[Mistake, list[Callable[..., Any]]]:
    """Ways to spoil a function that returns the right number."""
    return {
        ROUNDED: [lambda *args, digits=digits: np.round(score(*args), digits) for digits in range(6)],
        PERCENT: [lambda *args: 100 * score(*args)],
    }


def merged(*catalogues: dict[Mistake, list[Any]]) -> dict[Mistake, list[Any]]:
    """One catalogue with the variants of all."""
    mistakes = dict.fromkeys(mistake for catalogue in catalogues for mistake in catalogue)
    return {mistake: [v for catalogue in catalogues for v in catalogue.get(mistake, [])] for mistake in mistakes}
