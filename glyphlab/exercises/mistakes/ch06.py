"""Wrong answers to the function exercises of chapter 6."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
from numpy import exp, log

from .. import formulas
from ..feedback import Mistake
from ..formulas import merged, wrong_forms
from ..shared_mistakes import NOTHING_RETURNED

Function = Callable[..., Any]
Catalogue = dict[Mistake, list[Function]]

NOISE = 7

UNCONVERTED = Mistake(
    "probability-as-logit",
    "You use the probability itself as the cut. Logits are on another scale, so the same number picks other pixels.",
    "6.3",
)
FORWARDS = Mistake(
    "sigmoid-for-its-inverse",
    "That is the sigmoid, which turns a logit into a probability. You were given the probability.",
    "6.3",
)
ALWAYS_ZERO = Mistake("cut-always-zero", "A cut at logit 0 matches one threshold only, which is 0.5.", "6.3")
SIGN = Mistake("logit-sign", "Your cut has the wrong sign: it falls as the threshold rises.", "6.3")
BASE = Mistake("logarithm-base", "Your logarithm has base 2 or 10, but the sigmoid is built on e.", "6.3")
RAW_BYTES = Mistake(
    "mask-0-255",
    "You do arithmetic on the stored bytes. A foreground pixel then weighs about 255 in a sum, and "
    "products of uint8 values wrap round.",
    "6.6",
)
NONZERO = Mistake(
    "noise-as-foreground",
    "You take every value above 0 as foreground, as a cast to bool or a threshold of 0.5 does on this "
    "scale. The faint noise in the background becomes part of the mask.",
    "6.6",
)
ONLY_255 = Mistake(
    "only-255-as-foreground",
    "You take only the exact value 255 as foreground, so object pixels that were stored a little darker are lost.",
    "6.6",
)
RESCALED = Mistake(
    "rescaled-not-thresholded",
    "You bring the values into the range 0 to 1 but never make them a mask, so the noise stays in "
    "and the result is a soft score.",
    "6.6",
)
ODDS = Mistake(
    "odds-for-logit",
    "You stop one step short. Apart perhaps from its sign, that is the exponential of a logit, not the logit itself.",
    "6.3",
)
PLAIN_LOG = Mistake(
    "log-of-probability",
    "You take the logarithm of the threshold alone, or of 1 minus it, so your cut never changes sign. The sigmoid "
    "is more than an exponential, and a logarithm alone does not undo it.",
    "6.3",
)
LINEAR = Mistake(
    "straight-line-cut",
    "Your cut is a straight-line function of the threshold. The sigmoid is a curve that flattens towards 0 and 1, "
    "so no shift or stretch can undo it.",
    "6.3",
)
EXPONENTIAL = Mistake(
    "exp-for-log",
    "You apply an exponential, as the sigmoid itself does. A second exponential does not undo the first.",
    "6.3",
)
FALSE_INVERSE = Mistake(
    "false-inverse",
    "You turn the sigmoid's formula upside down, or put a logarithm in the place of its exponential. Neither undoes "
    "it: your cut, fed into the sigmoid, does not give the threshold back.",
    "6.3",
)
LOG_RULE = Mistake(
    "logarithm-split",
    "Your logarithm covers only part of the expression, or is split over its parts by a rule that does not hold. "
    "Check your brackets: ln(a/b) is not ln(a)/ln(b) or ln(a)/b, and ln(a − b) is not ln(a) − b.",
    "6.3",
)
REARRANGED = Mistake(
    "equation-rearranged",
    "You take a logarithm, but of the wrong quantity: a sign, a factor or the 1 went astray as you rearranged the "
    "equation. Put each line of your working to the test with z = 0.",
    "6.3",
)
NOT_FINITE = Mistake(
    "logarithm-undefined",
    "Your cut is NaN or infinite for every threshold, which is what `np.log` makes of a negative number or of 0. "
    "Check the order of each subtraction, and your brackets: `a / 1 - a` is 0.",
    "6.3",
)
SCALED = Mistake(
    "logit-scaled",
    "Your cut is a fixed multiple of the right one, or a fixed step away from it. The sigmoid has no such extra "
    "constant.",
    "6.3",
)
CONFINED = Mistake(
    "logit-confined",
    "You force the cut, or the threshold, into a narrower range. A logit may have any size and either sign.",
    "6.3",
)
NUDGED = Mistake(
    "logit-nudged",
    "You add a small constant for safety, and it moves the cut. The threshold is strictly between 0 and 1, so there "
    "is nothing to guard against.",
    "6.3",
)
DECISION = Mistake(
    "decision-for-cut",
    "You return the result of a comparison, True or False. The task asks for the number that logits will be "
    "compared with.",
    "6.3",
)
CUT_DOWN = Mistake(
    "cut-to-whole-number",
    "A step of yours drops the decimals, as `int` or `//` does. A cut can be any real number.",
    "6.3",
)
LOW_CUT = Mistake(
    "cut-in-dark-noise",
    "Your threshold lies inside the background's range, 0 to 7, so its brighter pixels become foreground. Mind the "
    "ends: 7 itself is background.",
    "6.6",
)
HIGH_CUT = Mistake(
    "cut-in-light-noise",
    "Your threshold lies inside the foreground's range, 248 to 255, so its darker pixels are lost. Mind the ends: "
    "248 itself is foreground.",
    "6.6",
)
ONE_SIDED = Mistake(
    "one-array-thresholded",
    "Only one of the two arrays becomes the mask that it stands for. The prediction and the target are stored on "
    "the same scale, and both carry noise.",
    "6.6",
)
INVERTED = Mistake(
    "mask-inverted",
    "In one array or both, you take the dark pixels as foreground. In these files the object is the light part.",
    "6.6",
)
OWN_THRESHOLD = Mistake(
    "threshold-from-image",
    "Your threshold depends on the image's own values, such as their mean or maximum. An image that is all "
    "background, or all foreground, then gets the wrong mask.",
    "6.6",
)
EQUAL_BYTES = Mistake(
    "bytes-compared",
    "You ask whether the two stored values are equal. With noise, 250 and 255 differ although both mean foreground.",
    "6.6",
)
LATE_THRESHOLD = Mistake(
    "thresholded-too-late",
    "Part of your fraction is worked out on the stored bytes, before they are masks. Their sums are not counts of "
    "pixels, and adding or multiplying uint8 arrays wraps round.",
    "6.6",
)
SAME_ANSWER = Mistake(
    "same-score-always",
    "Your function gives the same result whatever the masks are. That happens when every pixel or none passes a "
    "threshold, or when one array is used in the place of both.",
    "6.6",
)
BY_LINE = Mistake(
    "rows-scored-apart",
    "You score single rows or columns. IoU counts the overlap and the union over the whole image, and divides once.",
    "2.2",
)
WRAPPED = Mistake(
    "number-wrapped",
    "The right number is there, but inside a list, a tuple or an array. The task asks for the number alone.",
    "2.4",
)


def then(first: Function, *steps: Function) -> list[Function]:
    """`first`, followed by each of `steps` in turn."""
    return [partial(_composed, first, step) for step in steps]


def _composed(first: Function, step: Function, *args: Any) -> Any:
    return step(first(*args))


def wrong_returns(right: Function) -> Catalogue:
    """Ways to lose a right number on its way out."""
    return {WRAPPED: then(right, lambda x: [x]), NOTHING_RETURNED: then(right, lambda x: None)}


def _either_sign(*cuts: Function) -> list[Function]:
    return [variant for cut in cuts for variant in then(cut, np.positive, np.negative)]


def _odds(t: float) -> float:
    return t / (1 - t)


def _logit(t: float) -> float:
    return log(_odds(t))


def _line(slope: float, zero: float) -> Function:
    return lambda t: slope * (t - zero)


def _nudged(c: float) -> list[Function]:
    return [
        lambda t: log(t / (1 - t + c)),
        lambda t: log((t + c) / (1 - t + c)),
        lambda t: log(_odds(t) + c),
        lambda t: -log(1 / t - 1 + c),
    ]


LOGIT_CUT: Catalogue = {
    UNCONVERTED: [lambda t: t],
    FORWARDS: [lambda t: 1 / (1 + exp(-t)), lambda t: 1 / (1 + exp(t))],
    ALWAYS_ZERO: [lambda t: 0],
    ODDS: _either_sign(_odds, lambda t: 1 / _odds(t)),
    PLAIN_LOG: _either_sign(log, np.log2, np.log10, lambda t: log(1 - t)),
    SIGN: [lambda t: -_logit(t)],
    BASE: _either_sign(*then(_odds, np.log2, np.log10)),
    LINEAR: [
        *(_line(slope, 0.5) for slope in (1, -1, 2, 4, 5, 6, 8, 10, 12, 20)),
        *(_line(slope, 0) for slope in (-1, 0.5, 2, 100, 255)),
        *_either_sign(_line(1, 1)),
    ],
    EXPONENTIAL: _either_sign(
        exp,
        lambda t: exp(-t),
        lambda t: exp(t) - 1,
        lambda t: exp(_odds(t)),
        lambda t: exp(-_odds(t)),
        lambda t: exp(1 / t - 1),
        lambda t: exp(1 - 1 / t),
        lambda t: exp(t) / (1 - exp(t)),
        lambda t: exp(t) / exp(1 - t),
        lambda t: 1 / (1 - exp(-t)),
    ),
    FALSE_INVERSE: [
        lambda t: 1 + exp(-t),
        lambda t: 1 + exp(t),
        lambda t: log(1 + exp(-t)),
        lambda t: -log(1 + exp(-t)),
        lambda t: 1 / (1 + log(t)),
        lambda t: 1 / (1 - log(t)),
    ],
    LOG_RULE: _either_sign(
        lambda t: log(t) / log(1 - t),
        lambda t: log(1 - t) / log(t),
        lambda t: log(t) * log(1 - t),
        lambda t: log(t) / (1 - t),
        lambda t: log(1 - t) / t,
        lambda t: t / log(1 - t),
        lambda t: log(t) / (1 - log(t)),
        lambda t: log(t) + 1,
        lambda t: log(t) - 1,
        lambda t: log(t) - t,
        lambda t: log(t) - (1 - t),
        lambda t: log(t) - 1 - t,
        lambda t: log(t) - (1 - log(t)),
        lambda t: 1 / log(t) - 1,
        lambda t: 1 / _logit(t),
    ),
    REARRANGED: _either_sign(
        lambda t: log(t / (1 + t)),
        lambda t: log(t * (1 - t)),
        lambda t: log(1 + t),
        lambda t: log((1 + t) / (1 - t)),
        lambda t: log(2 * t),
        lambda t: log(t / (2 - t)),
        lambda t: log(t / (100 - t)),
        lambda t: log(t / (255 - t)),
    ),
    NOT_FINITE: [lambda t: log(t - 1), *_either_sign(lambda t: log(t - t))],
    SCALED: then(
        _logit,
        lambda z: z / 2,
        lambda z: 2 * z,
        lambda z: 100 * z,
        lambda z: z + 0.5,
        lambda z: z - 0.5,
        lambda z: z + 1,
        lambda z: z - 1,
        lambda z: 1 - z,
    ),
    CONFINED: [
        *then(
            _logit,
            abs,
            lambda z: -abs(z),
            lambda z: max(z, 0),
            *(partial(np.clip, a_min=low, a_max=high) for low, high in [(0, 1), (-1, 1), (-5, 5), (-6, 6)]),
        ),
        *(partial(lambda c, t: _logit(np.clip(t, c, 1 - c)), c) for c in (0.01, 0.05, 0.1)),
    ],
    NUDGED: [
        *(variant for c in (1e-2, 1e-3, 1e-4) for variant in _nudged(c)),
        *_nudged(1e-5)[:3],
        *_nudged(1e-6)[:3],
        *_nudged(1e-7)[1:3],
    ],
    DECISION: [lambda t: t > 0.5, lambda t: t >= 0.5, lambda t: _logit(t) > t],
    CUT_DOWN: [
        *then(_logit, int, np.floor),
        lambda t: log(t // (1 - t)),
        lambda t: -log((1 - t) // t),
        lambda t: -log(1 // t - 1),
    ],
    formulas.ROUNDED: then(_logit, *(partial(round, ndigits=digits) for digits in range(5))),
    **wrong_returns(_logit),
}


def _mask(stored: np.ndarray) -> np.ndarray:
    return stored > NOISE


def _above(cut: int) -> Function:
    return lambda stored: stored > cut


def _logical(p: np.ndarray, t: np.ndarray, axis: int | None = None) -> Any:
    return np.logical_and(p, t).sum(axis) / np.logical_or(p, t).sum(axis)


def _bitwise(p: np.ndarray, t: np.ndarray) -> Any:
    return (p & t).sum() / (p | t).sum()


def _product(p: np.ndarray, t: np.ndarray) -> Any:
    return (p * t).sum() / (float(p.sum()) + t.sum() - (p * t).sum())


def _extremes(p: np.ndarray, t: np.ndarray) -> Any:
    return np.minimum(p, t).sum() / np.maximum(p, t).sum()


def _guarded(empty: float) -> Function:
    return lambda p, t: _logical(p, t) if np.logical_or(p, t).any() else empty


# A wrong reading can empty both masks, and 0/0 then comes out in any of these ways.
_COUNTING = (_logical, _guarded(0), _guarded(1), lambda p, t: int((p & t).sum()) / int((p | t).sum()))


def _read(first: Function, second: Function, score: Function, pred: np.ndarray, target: np.ndarray) -> Any:
    return score(first(pred), second(target))


def _both(readings: Iterable[Function], *scores: Function) -> list[Function]:
    """Each score of two arrays that are read in the same way."""
    return [partial(_read, read, read, score) for read in readings for score in scores]


def _one(readings: Iterable[Function], *scores: Function) -> list[Function]:
    """Each score of one array that is read rightly and one that is not."""
    return [
        partial(_read, *pair, score) for read in readings for pair in [(read, _mask), (_mask, read)] for score in scores
    ]


def _by_formula(formula: formulas.Formula, pred: np.ndarray, target: np.ndarray) -> Any:
    return formula(*formulas.areas(_mask(pred), _mask(target)))


def _overlap(p: np.ndarray, t: np.ndarray) -> Any:
    return (_mask(p) & _mask(t)).sum()


def _union(p: np.ndarray, t: np.ndarray) -> Any:
    return (_mask(p) | _mask(t)).sum()


_stored_iou = partial(_by_formula, formulas.iou)

IOU_SLIPS = (
    formulas.DICE_FOR_IOU,
    formulas.UNION_DOUBLE,
    formulas.OVERLAP_SUBTRACTED_TWICE,
    formulas.TWICE_OVER_UNION,
    formulas.RECALL,
    formulas.PRECISION,
    formulas.ACCURACY,
    formulas.WHOLE_IMAGE,
    formulas.UPSIDE_DOWN,
    formulas.DISTANCE,
    formulas.INTEGER_DIVISION,
    formulas.OVERFLOW,
    formulas.SMOOTHING,
)

STORED_MASKS: Catalogue = merged(
    {
        RAW_BYTES: [
            *_both([np.asarray], _product, _bitwise, _extremes),
            *_both([np.float64], _product),
            lambda p, t: (p * t).sum() / (p + t - p * t).sum(),
            lambda p, t: (p & t).sum() / (p.sum() + t.sum() - (p & t).sum()),
        ],
        NONZERO: [*_both([_above(0)], _logical), lambda p, t: np.count_nonzero(p & t) / np.count_nonzero(p | t)],
        ONLY_255: _both([_above(254)], *_COUNTING),
        RESCALED: [*_both([lambda x: x / 255], _product), *_both([lambda x: x / 256, lambda x: x / x.max()], _product)],
        LOW_CUT: _both(map(_above, range(1, NOISE)), _logical),
        HIGH_CUT: _both(map(_above, range(255 - NOISE, 254)), *_COUNTING),
        ONE_SIDED: [
            *_one(map(_above, (0, 1, NOISE - 1, 255 - NOISE, 254)), _logical),
            *_one([np.asarray], _bitwise, _product, _extremes),
            *_one([lambda x: x / 255], _product, _extremes),
        ],
        INVERTED: [
            *_both([lambda x: x <= NOISE], *_COUNTING),
            *_one([lambda x: x <= NOISE], _logical),
            *_both([lambda x: x.astype(np.int8) > 0], _logical),
        ],
        OWN_THRESHOLD: _both(
            [
                lambda x: x > x.mean(),
                lambda x: x >= x.mean(),
                lambda x: x > np.median(x),
                lambda x: x > x.max() / 2,
                lambda x: x >= x.max() / 2,
                lambda x: x / x.max() >= 0.5,
                lambda x: x == x.max(),
                lambda x: x > x.min(),
                lambda x: x > x.min() / 2 + x.max() / 2,
            ],
            *_COUNTING,
        ),
        EQUAL_BYTES: [
            lambda p, t: (p == t).mean(),
            lambda p, t: (p == t).sum() / _union(p, t),
            lambda p, t: ((p == t) & _mask(t)).sum() / _union(p, t),
        ],
        LATE_THRESHOLD: [
            lambda p, t: (p * t > 127).sum() / (p + t > 127).sum(),
            lambda p, t: (p * t > 127).sum() / _union(p, t),
            lambda p, t: _overlap(p, t) / (p + t > 127).sum(),
            lambda p, t: _overlap(p, t) / (p.sum() + t.sum() - _overlap(p, t)),
            lambda p, t: _overlap(p, t) / (p | t).sum(),
            lambda p, t: _overlap(p, t) / np.logical_or(p, t).sum(),
            lambda p, t: (p & t).sum() / _union(p, t),
            lambda p, t: np.logical_and(p, t).sum() / _union(p, t),
        ],
        SAME_ANSWER: [*_both([_above(255)], _logical, _guarded(0), _guarded(1))],
        BY_LINE: _both(
            [_mask],
            lambda p, t: _logical(p[0], t[0]),
            lambda p, t: _logical(p[-1], t[-1]),
            *(step for axis in (0, 1) for step in then(partial(_logical, axis=axis), np.asarray, np.mean, np.nanmean)),
        ),
    },
    {slip: [partial(_by_formula, formula) for formula in formulas.WRONG_IOU[slip]] for slip in IOU_SLIPS},
    wrong_forms(_stored_iou),
    wrong_returns(_stored_iou),
)
