"""Wrong formulas for one pair, shared by every exercise that computes an overlap.

Each is a function of i = |A ∩ B|, a = |A| (target), b = |B| (prediction) and n, the pixels in all.
"""

from collections.abc import Callable
from functools import partial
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
    "2.1",
)
UPSIDE_DOWN = Mistake("upside-down", "Your fraction is upside down: it grows past 1 as the masks drift apart.", "2.2")
DISTANCE = Mistake(
    "one-minus-score",
    "That is one minus the score. It measures how far apart the masks are, so a perfect prediction gets 0.",
    "2.2",
)
OVERLAP_SUBTRACTED_TWICE = Mistake(
    "overlap-not-in-union",
    "Your denominator holds only the pixels on which the masks differ, but the shared pixels belong to the "
    "union too. Do you take the overlap away from a total that held it only once? On bools, `+` means or.",
    "2.2",
)
TWICE_OVER_UNION = Mistake(
    "twice-over-union",
    "You double the overlap, as Dice does, but divide by the union, as IoU does. The mixture gives a "
    "perfect prediction 2. On bools `+` means or, so adding the masks before counting gives the union.",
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
    "You add a small constant to the fraction. That avoids 0/0, but it shifts "
    "the score of every pair, and of small objects most.",
    "2.4",
)
OVERFLOW = Mistake(
    "uint8-overflow",
    "Your counts wrap round: they are added up in 8 bits, where 255 + 1 is 0. Small masks hide this, "
    "and large ones get nonsense.",
    "2.4",
)

AGREEMENT_FOR_OVERLAP = Mistake(
    "agreement-for-overlap",
    "On top you count every pixel on which the masks agree, as `==` does. That takes in the shared "
    "background, but the overlap is shared foreground only.",
    "2.1",
)
WRONG_TOP = Mistake(
    "wrong-numerator",
    "The bottom of your fraction is right, but the top is not the overlap: it counts pixels outside it.",
    "2.1",
)
SIZES_FOR_PIXELS = Mistake(
    "sizes-only",
    "Your result depends only on how large the masks are, not on where they lie. `&`, `|`, `min` or `max` of "
    "two totals compares numbers, and no longer pixels.",
    "2.4",
)
ONE_MASK_BELOW = Mistake(
    "one-mask-in-denominator",
    "The bottom of your fraction is the size of just the larger or the smaller mask. Errors on the other side "
    "are then free, but both kinds of error must cost.",
    "2.1",
)
BRACKETS = Mistake(
    "missing-brackets",
    "Only part of your denominator ends up below the line. Python divides from left to right, and before it "
    "adds or subtracts.",
    "2.4",
)
OVERLAP_ADDED = Mistake(
    "overlap-added",
    "You add the overlap to the two sizes, which already hold each shared pixel twice. Even a perfect "
    "prediction cannot reach 1.",
    "2.2",
)
ERRORS_MISWEIGHED = Mistake(
    "errors-misweighed",
    "In the bottom of your fraction, FP and FN do not each count once: one is doubled, halved, or taken away.",
    "2.2",
)
SIZES_MULTIPLIED = Mistake(
    "sizes-multiplied",
    "The two sizes are multiplied somewhere in your formula. Both scores only ever add them.",
    "2.2",
)
PRECISION_AND_RECALL = Mistake(
    "precision-and-recall-averaged",
    "That is the plain average of precision and recall. One safe pixel makes precision 1, and so earns over 1/2.",
    "2.3",
)
BACKGROUND_SCORED = Mistake(
    "background-scored",
    "You score the background, alone or averaged with the foreground. Background is plentiful and easy, "
    "and an overlap score leaves it out.",
    "2.1",
)
ALWAYS_ONE = Mistake(
    "always-one",
    "Every pair gets 1, so the top and the bottom count the same thing. `len` and `size` count the False pixels "
    "too, and on bools `+` and `|` both give the union.",
    "2.4",
)
NOT_A_RATIO = Mistake("count-for-score", "You return a number of pixels. A score divides it by a size.", "2.1")
DOUBLED_TWICE = Mistake(
    "factor-2-twice",
    "You double the overlap and also divide by the masks' average size. Either makes Dice; both give a perfect "
    "prediction 2.",
    "2.3",
)
ONE_ERROR_KIND = Mistake(
    "one-error-kind",
    "The bottom of your fraction holds only one kind of error, FP or FN, so the other kind costs nothing.",
    "2.3",
)
TP_ONCE_BELOW = Mistake(
    "overlap-subtracted",
    "The bottom of your fraction holds only the pixels on which the masks differ. Dice has the shared pixels there too.",
    "2.3",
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
            lambda i, a, b, n: np.where(a, b, a) / np.where(a, a, b),  # `and` and `or` on two totals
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


MORE_IOU = _slips(lambda i, a, b, n: i, lambda i, a, b, n: a + b - i) | {
    BRACKETS: [
        lambda i, a, b, n: i / a + b - i,
        lambda i, a, b, n: i / b + a - i,
        lambda i, a, b, n: i / (a + b) - i,
        lambda i, a, b, n: i / i + a + b - 2 * i,
    ],
}
MORE_DICE = _slips(lambda i, a, b, n: 2 * i, lambda i, a, b, n: a + b) | {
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
}
MORE_DICE[WRONG_TOP].append(lambda i, a, b, n: 2 * (a + b - i) / (a + b))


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
