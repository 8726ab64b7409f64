"""Stacks of masks to try a function on, and the wrong ways to make one IoU of a stack.

A stack has the shape (N, C, H, W). Each wrong way holds one mistake and does all else rightly.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from . import formulas
from .counterexample import Probe
from .feedback import Mistake
from .formulas import CONSTANTS, Formula, areas, iou, merged, wrong_forms
from .functions import Function
from .mistakes.stack_texts import (
    ANY_FOR_COUNT,
    ARRAY_FOR_NUMBER,
    BYTES_AS_BOOLS,
    EITHER_EMPTY_ONE,
    EMPTY_ADDS,
    EMPTY_ENDS,
    EMPTY_PREDICTION_ONE,
    EMPTY_PREDICTIONS_DROPPED,
    EMPTY_SKIPPED,
    EMPTY_TARGET_ONE,
    EMPTY_TARGETS_DROPPED,
    EMPTY_UNHANDLED,
    EMPTY_ZERO,
    EQUAL_SCORES_MERGED,
    EXTRA_AVERAGE,
    EXTREME,
    GLOBAL_FOR_MEAN,
    IMAGE_LEFT_OUT,
    LEVELS_MIXED,
    MEAN_CONVERTED,
    MEAN_FOR_GLOBAL,
    MEDIAN,
    MISPAIRED,
    NO_OVERLAP_ONE,
    NOT_DIVIDED,
    NOT_REDUCED,
    NOT_RESET,
    ONE_IMAGE,
    SQUEEZED,
    WRONG_AXES,
    WRONG_DIVISOR,
    WRONG_WEIGHTS,
    ZEROS_DROPPED,
)
from .probes import random_pair, strip

Catalogue = dict[Mistake, list[Function]]

IMAGE = (2, 3)
POOLED = (0, 2, 3)
PARTS_OF_IMAGES = ((3,), (2,), (0,), (0, 2), (0, 3))

# A stack of uint8 offers new routes to old mistakes.
_REWORDED = {
    mistake: replace(mistake, message=f"{mistake.message} {more}")
    for mistake, more in {
        formulas.UNION_DOUBLE: "On uint8 masks `pred + target` does the same: a shared pixel holds 2.",
        formulas.ACCURACY: "Scoring each pixel as if it were an image comes to the same.",
        formulas.OVERFLOW: "Python's own `sum`, `+=` and `@` all stay in uint8.",
        formulas.OVERLAP_ADDED: "On uint8 masks `logical_and` with `~` does the same: `~0` and `~1` are both true.",
        formulas.ERRORS_MISWEIGHED: "On uint8 masks `pred - target > 0` finds both kinds, because `0 - 1` is 255.",
    }.items()
}


def _every_class_overlaps(pred: np.ndarray, target: np.ndarray) -> bool:
    return bool(np.logical_and(pred > 0.5, target).any(axis=POOLED).all())


def _every_pair_partly_overlaps(pred: np.ndarray, target: np.ndarray) -> bool:
    i, a, b, _ = areas(pred > 0.5, target, IMAGE)
    return len(pred) > 1 and bool(((i > 0) & (a + b > 2 * i)).all())


# For `FunctionExercise.ordinary`: with nothing left to average, one answer returns 0 and another raises.
ORDINARY = (_every_class_overlaps, _every_pair_partly_overlaps)


def stack(*images: tuple[int, int, int], classes: int = 1) -> Probe:
    """The uint8 stack of one-row pairs that have these (TP, FP, FN), class by class within each image."""
    width = max(1, *map(sum, images))
    pairs = np.array([strip(*counts, tn=width - sum(counts)) for counts in images], np.uint8)
    return tuple(pairs[:, side].reshape(-1, classes, 1, width) for side in (0, 1))


def overlapping(rng: np.random.Generator, *shape: int) -> Probe:
    """A random stack in which every pair has a TP and a wrong pixel."""
    pred, target = random_pair(rng, *shape, dtype=np.uint8)
    pred[..., 0, 0] = target[..., 0, 0] = 1
    pred[..., -1, -1] = 1 - target[..., -1, -1]
    return pred, target


HIT, ALARM, MISS, EMPTY = (1, 0, 0), (0, 1, 0), (0, 0, 1), (0, 0, 0)


def stacks(rng: np.random.Generator) -> Iterator[Probe]:
    """(N, 1, H, W) uint8 stacks, with every kind of empty mask alone and among others."""
    for counts in (HIT, ALARM, MISS, EMPTY, (1, 1, 0), (1, 0, 1), (0, 1, 1), (1, 1, 1)):
        yield stack(counts)
    for other in (EMPTY, ALARM, MISS, HIT, (1, 1, 1)):
        yield stack(HIT, other)
    yield stack(EMPTY, EMPTY)
    yield stack(EMPTY, (1, 1, 0))
    yield stack((1, 1, 1), (2, 1, 4), (5, 1, 0))
    yield stack((3, 1, 3), EMPTY, (0, 2, 0), (0, 0, 3), (0, 1, 1), (2, 0, 0), EMPTY, (2, 1, 0))
    for shape in [(2, 1, 2, 2), (2, 1, 3, 1), (3, 1, 3, 3), (4, 1, 2, 5), (5, 1, 7, 4)]:
        yield overlapping(rng, *shape)
    pred, target = overlapping(rng, 7, 1, 4, 5)
    pred[[1, 2, 5]] = target[[1, 3, 5]] = 0
    yield pred, target
    # Enough overlap to wrap a byte: in one image, and in one column.
    for shape, rows in [((3, 1, 24, 27), 11), ((1, 1, 280, 2), 260)]:
        pred, target = overlapping(rng, *shape)
        pred[0, :, :rows] = target[0, :, :rows] = 1
        yield pred, target


def stacks_to_pool(rng: np.random.Generator) -> Iterator[Probe]:
    """Those that have a global score, and one with more images than a byte can count."""
    yield from (probe for probe in stacks(rng) if np.any(probe))
    yield overlapping(rng, 260, 1, 1, 3)


def scores(pred: np.ndarray, target: np.ndarray, formula: Formula = iou, empty: float = 1, axis: Any = IMAGE) -> Any:
    """Each pair's score by `formula`, and `empty` for an empty pair."""
    i, a, b, n = areas(pred, target, axis)
    return np.where(a + b, formula(i, a, b, n), empty)


def wrong_means() -> Catalogue:
    """Wrong ways to each class's per-image mean IoU with empty pairs as 1. Each returns shape (C,)."""

    def mean(formula: Formula, empty: float = 1) -> Function:
        return lambda pred, target: scores(pred, target, formula, empty).mean(axis=0)

    def of_scores(reduce: Function) -> Function:
        return lambda pred, target: reduce(scores(pred, target))

    def one_if(case: Formula) -> list[Function]:
        return [mean(lambda *x: np.where(case(*x), 1, iou(*x)))]

    def pooled(empty: float) -> Function:
        return partial(scores, empty=empty, axis=POOLED)

    def raising(pred: np.ndarray, target: np.ndarray) -> Any:
        if np.isnan(each := scores(pred, target, empty=np.nan)).any():
            raise ZeroDivisionError
        return each.mean(axis=0)

    def by_part(axis: tuple[int, ...], empty: float) -> Function:
        def score(pred: np.ndarray, target: np.ndarray) -> Any:
            parts = np.expand_dims(scores(pred, target, empty=empty, axis=axis), axis)
            return np.nanmean(parts, axis=POOLED)

        return score

    def miscounted(count: Function) -> Function:
        def score(pred: np.ndarray, target: np.ndarray) -> Any:
            top, bottom = count(pred, target, IMAGE)
            return np.where(bottom, top / bottom, 1).mean(axis=0)

        return score

    def squeezed(pred: np.ndarray, target: np.ndarray) -> Any:
        pairs = [(pred[:, c].squeeze(), target[:, c].squeeze()) for c in range(pred.shape[1])]
        return np.array([scores(*pair, axis=(1, 2)).mean() for pair in pairs])

    def of_counts(terms: Function) -> Function:
        """`terms` spoils the (N, C) overlaps and unions."""

        def score(pred: np.ndarray, target: np.ndarray) -> Any:
            i, a, b, _ = areas(pred, target, IMAGE)
            top, bottom = terms(i, a + b - i)
            return np.where(bottom, top / bottom, 1).reshape(-1, pred.shape[1]).mean(axis=0)

        return score

    def one_total(which: int) -> Function:
        def score(pred: np.ndarray, target: np.ndarray) -> Any:
            counts = list(areas(pred, target, IMAGE))
            counts[which] = counts[which].sum(axis=0)
            return np.where(counts[1] + counts[2], iou(*counts), 1).mean(axis=0)

        return score

    def every_pairing(pred: np.ndarray, target: np.ndarray) -> Any:
        return np.mean([mean(iou)(pred, np.roll(target, k, axis=0)) for k in range(len(pred))], axis=0)

    def with_empties(finish: Function) -> Function:
        return lambda pred, target: finish(scores(pred, target), ~(pred | target).any(axis=IMAGE))

    def until_empty(each: np.ndarray, empty: np.ndarray) -> Any:
        reached = empty.cumsum(axis=0) - empty == 0
        return (each * reached).sum(axis=0) / reached.sum(axis=0)

    def running(each: np.ndarray) -> Any:
        halvings = np.minimum(np.arange(len(each), 0, -1), len(each) - 1)
        return 0.5**halvings @ each

    def dice_to_iou(pred: np.ndarray, target: np.ndarray) -> Any:
        dice = mean(formulas.dice)(pred, target)
        return dice / (2 - dice)

    per_pair = {mistake: list(map(mean, variants)) for mistake, variants in formulas.WRONG_IOU.items()}
    per_image_forms = {
        mistake: [partial(_mean_of, variant) for variant in variants]
        for mistake, variants in wrong_forms(scores).items()
    }
    averaging: Catalogue = {
        # Without a rule of their own for empty pairs. With the constant on top as well, they score 1 already.
        formulas.SMOOTHING: [mean(partial(_smoothed, constant), 0) for constant in CONSTANTS],
        formulas.OVERLAP_SUBTRACTED_TWICE: list(map(mean, _GUARDED_XOR)),
        formulas.DISTANCE: [of_scores(lambda each: 1 - each.mean(axis=0))],
        formulas.INTEGER_DIVISION: [of_scores(lambda each: np.floor(each.mean(axis=0)))],
        formulas.OVERFLOW: list(map(miscounted, _WRAPPED)),
        BYTES_AS_BOOLS: list(map(miscounted, _NEGATED)),
        WRONG_AXES: [by_part(axis, empty) for axis in PARTS_OF_IMAGES for empty in (1, 0, np.nan)],
        SQUEEZED: [squeezed],
        ONE_IMAGE: [of_scores(pick) for pick in _ONE_IMAGE],
        IMAGE_LEFT_OUT: [of_scores(pick) for pick in _ALL_BUT_ONE],
        NOT_DIVIDED: [of_scores(lambda each: each.sum(axis=0))],
        WRONG_DIVISOR: [
            *(partial(_divided, divisor) for divisor in _DIVISORS),
            with_empties(lambda each, empty: each.sum(axis=0) / (~empty).sum(axis=0)),
            of_scores(lambda each: float(len(each)) ** np.arange(-len(each), 0) @ each),  # divided in the loop
        ],
        NOT_RESET: [
            of_counts(lambda i, u: (i.cumsum(axis=0), u.cumsum(axis=0))),
            of_counts(lambda i, u: (i.cumsum(axis=0), u)),
            of_counts(lambda i, u: (i, u.cumsum(axis=0))),
        ],
        LEVELS_MIXED: [
            of_counts(lambda i, u: (i, u.sum(axis=0))),
            of_counts(lambda i, u: (i.sum(axis=0), u)),
            *map(one_total, range(3)),
        ],
        MISPAIRED: [
            lambda pred, target: mean(iou)(pred, np.broadcast_to(target[0], pred.shape)),
            lambda pred, target: mean(iou)(np.broadcast_to(pred[0], pred.shape), target),
            every_pairing,
            of_counts(lambda i, u: (i[:, None], u)),
        ],
        EMPTY_ENDS: [
            with_empties(lambda each, empty: np.where(empty.any(axis=0), 1, each.mean(axis=0))),
            with_empties(until_empty),
        ],
        EQUAL_SCORES_MERGED: [of_scores(lambda each: np.array([np.unique(column).mean() for column in each.T]))],
        ANY_FOR_COUNT: [mean(lambda i, a, b, n: i > 0), mean(lambda i, a, b, n: (i > 0) / (a + b - i))],
        MEDIAN: [of_scores(partial(np.median, axis=0))],
        EXTREME: [of_scores(partial(pick, axis=0)) for pick in (np.max, np.min)],
        GLOBAL_FOR_MEAN: [pooled(empty) for empty in (1, np.nan)],
        WRONG_WEIGHTS: [*map(_weighted, _SIZES), of_scores(running)],
        MEAN_CONVERTED: [dice_to_iou, of_scores(lambda each: 2 / (1 + 1 / each.mean(axis=0)))],
        EMPTY_UNHANDLED: [mean(iou, np.nan), raising],
        EMPTY_ZERO: [mean(iou, 0)],
        EMPTY_SKIPPED: [_weighted(lambda i, a, b, n: a + b > 0)],
        EMPTY_TARGETS_DROPPED: [_weighted(lambda i, a, b, n: a > 0)],
        EMPTY_PREDICTIONS_DROPPED: [_weighted(lambda i, a, b, n: b > 0)],
        ZEROS_DROPPED: [_weighted(lambda i, a, b, n: i > 0), _weighted(lambda i, a, b, n: (i > 0) | (a + b == 0))],
        EMPTY_TARGET_ONE: one_if(lambda i, a, b, n: a == 0),
        EMPTY_PREDICTION_ONE: one_if(lambda i, a, b, n: b == 0),
        EITHER_EMPTY_ONE: one_if(lambda i, a, b, n: a * b == 0),
        NO_OVERLAP_ONE: one_if(lambda i, a, b, n: i == 0),
    }
    return _reworded(merged(per_pair, per_image_forms, wrong_forms(mean(iou)), averaging))


def wrong_single_means() -> Catalogue:
    """The same for (N, 1, H, W), where the result is one number."""
    shapes: Catalogue = {
        NOT_REDUCED: [scores, lambda *pair: scores(*pair).ravel()],
        ARRAY_FOR_NUMBER: [lambda *pair: scores(*pair).mean(axis=0), lambda *pair: scores(*pair).mean(keepdims=True)],
    }
    return merged(followed_by(lambda means: means[0], wrong_means()), shapes)


def wrong_globals() -> Catalogue:
    """Wrong ways to the global IoU of an (N, 1, H, W) stack."""

    def pooled(formula: Formula) -> Function:
        return lambda pred, target: formula(*areas(pred, target))

    def of_totals(terms: Formula) -> Function:
        """`terms` gives what each image adds to the top and to the bottom."""

        def score(pred: np.ndarray, target: np.ndarray) -> Any:
            top, bottom = terms(*areas(pred, target, IMAGE))
            return top.sum() / bottom.sum()

        return score

    def only(keep: Formula) -> list[Function]:
        return [of_totals(lambda i, a, b, n: (i * keep(i, a, b, n), (a + b - i) * keep(i, a, b, n)))]

    def padded(above: float, below: float) -> Function:
        return of_totals(lambda i, a, b, n: (i + above, a + b - i + below))

    def sliced(images: slice) -> Function:
        return lambda pred, target: right(pred[images], target[images])

    def of_scores(reduce: Function, empty: float = 1, axis: Any = IMAGE) -> Function:
        return lambda pred, target: reduce(scores(pred, target, empty=empty, axis=axis))

    def miscounted(count: Function, axis: Any) -> Function:
        return lambda pred, target: np.divide(*map(np.sum, count(pred, target, axis)))

    def dice_to_iou(pred: np.ndarray, target: np.ndarray) -> Any:
        dice = scores(pred, target, formulas.dice).mean()
        return dice / (2 - dice)

    def raising(pred: np.ndarray, target: np.ndarray) -> Any:
        if not (pred | target).any(axis=IMAGE).all():
            raise ZeroDivisionError
        return right(pred, target)

    def of_counts(finish: Function) -> Function:
        """`finish` takes each image's overlap and union."""
        return lambda pred, target: finish((pred & target).sum(IMAGE, int), (pred | target).sum(IMAGE, int))

    right, rules = pooled(iou), (1, 0, np.nan)
    per_pair = {mistake: list(map(pooled, variants)) for mistake, variants in formulas.WRONG_IOU.items()}
    pooling: Catalogue = {
        formulas.SMOOTHING: [padded(above, c) for c in CONSTANTS if c > 1e-8 for above in (0, c)],
        formulas.OVERFLOW: [miscounted(count, axis) for count in _WRAPPED[:-1] for axis in (IMAGE, None)]
        + [miscounted(_WRAPPED[0], axis) for axis in (0, 2)],
        formulas.OVERLAP_SUBTRACTED_TWICE: list(map(pooled, _GUARDED_XOR)),
        BYTES_AS_BOOLS: [miscounted(count, None) for count in _NEGATED],
        MEAN_FOR_GLOBAL: [of_scores(np.nanmean, empty) for empty in rules],
        WRONG_AXES: [
            *(of_scores(np.nanmean, empty, axis) for axis in PARTS_OF_IMAGES for empty in rules),
            *(of_scores(np.mean, np.nan, axis) for axis in PARTS_OF_IMAGES),
            *(of_scores(np.asarray, np.nan, axis) for axis in (0, (0, 1), 3, 2, (1, 2))),
            lambda pred, target: right(pred.any(axis=0), target.any(axis=0)),
        ],
        NOT_REDUCED: [of_scores(shape, np.nan) for shape in (np.asarray, np.ravel)],
        ARRAY_FOR_NUMBER: [lambda *pair: [right(*pair)]],
        ONE_IMAGE: [sliced(slice(1)), sliced(slice(-1, None))],
        IMAGE_LEFT_OUT: [sliced(slice(1, None)), sliced(slice(-1))],
        NOT_DIVIDED: [of_scores(np.sum)],
        LEVELS_MIXED: [
            of_counts(lambda i, u: i[-1, 0] / u.sum()),
            of_counts(lambda i, u: i.sum() / u[-1, 0]),
            of_counts(lambda i, u: i / u.sum()),
            of_counts(lambda i, u: i.sum() / u),
            of_counts(lambda i, u: i.ravel() / u.sum()),
            of_counts(lambda i, u: i.sum() / u.ravel()),
        ],
        NOT_RESET: [
            of_counts(lambda i, u: i.sum() / (u + i - i.cumsum(axis=0)).sum()),
            of_counts(lambda i, u: i.cumsum().sum() / u.cumsum().sum()),
        ],
        MISPAIRED: [
            lambda pred, target: right(pred, np.broadcast_to(target[0], pred.shape)),
            lambda pred, target: right(np.broadcast_to(pred[0], pred.shape), target),
            lambda pred, target: right(*np.broadcast_arrays(pred, target[:, 0])),
        ],
        EMPTY_ENDS: [
            of_counts(lambda i, u: i.sum() / u.sum() if u.all() else 1),
            of_counts(lambda i, u: i.sum() / u.sum() if u.all() else 0),
            only(lambda i, a, b, n: np.cumprod(a + b > 0, axis=0))[0],
        ],
        ANY_FOR_COUNT: [
            pooled(lambda i, a, b, n: i > 0),
            of_counts(lambda i, u: np.count_nonzero(i) / np.count_nonzero(u)),
        ],
        EXTRA_AVERAGE: [of_counts(lambda i, u: i.mean() / u.sum()), of_counts(lambda i, u: i.sum() / u.mean())],
        EXTREME: [of_scores(np.max), of_scores(np.min)],
        MEDIAN: [of_scores(np.median)],
        WRONG_WEIGHTS: [partial(_item, _weighted(size)) for size in _SIZES],
        MEAN_CONVERTED: [dice_to_iou],
        EMPTY_UNHANDLED: [of_totals(lambda i, a, b, n: (iou(i, a, b, n) * (a + b - i), a + b - i)), raising],
        EMPTY_ADDS: [
            of_totals(lambda i, a, b, n: (i + (a + b == 0), np.maximum(a + b - i, 1))),
            of_totals(lambda i, a, b, n: (i, np.maximum(a + b - i, 1))),
            of_totals(lambda i, a, b, n: (i + (a + b == 0), a + b - i)),
        ],
        EMPTY_TARGETS_DROPPED: only(lambda i, a, b, n: a > 0) + only(lambda i, a, b, n: a * b > 0),
        EMPTY_TARGET_ONE: [of_totals(lambda i, a, b, n: (np.where(a, i, b), a + b - i))],
        EMPTY_PREDICTIONS_DROPPED: only(lambda i, a, b, n: b > 0),
        ZEROS_DROPPED: only(lambda i, a, b, n: i > 0),
    }
    return _reworded(merged(per_pair, wrong_forms(right), pooling))


def followed_by(finish: Function, catalogue: Catalogue) -> Catalogue:
    """The catalogue with `finish` applied to every variant's result."""

    def chained(variant: Function) -> Function:
        return lambda *args: finish(variant(*args))

    return {mistake: list(map(chained, variants)) for mistake, variants in catalogue.items()}


def _reworded(catalogue: Catalogue) -> Catalogue:
    return {_REWORDED.get(mistake, mistake): variants for mistake, variants in catalogue.items()}


def _mean_of(each: Function, *pair: np.ndarray) -> Any:
    return each(*pair).mean(axis=0)


def _item(means: Function, *pair: np.ndarray) -> Any:
    return means(*pair)[0]


def _smoothed(constant: float, i: Any, a: Any, b: Any, n: Any) -> Any:
    return i / (a + b - i + constant)


def _divided(divisor: Function, pred: np.ndarray, target: np.ndarray) -> Any:
    return scores(pred, target).sum(axis=0) / divisor(*pred.shape)


def _weighted(weight: Formula) -> Function:
    def mean(pred: np.ndarray, target: np.ndarray) -> Any:
        weights = weight(*areas(pred, target, IMAGE))
        return (scores(pred, target) * weights).sum(axis=0) / weights.sum(axis=0)

    return mean


def _byte(mask: np.ndarray, axis: Any) -> Any:
    return mask.sum(axis=axis, dtype=np.uint8).astype(int)


def _with_errors(errors: Function) -> Function:
    """TP, and TP plus the wrong pixels as `errors` finds them."""
    return lambda p, t, axis: ((p & t).sum(axis), (p & t).sum(axis) + errors(p, t).sum(axis))


_SIZES: Sequence[Formula] = (lambda i, a, b, n: a, lambda i, a, b, n: b, lambda i, a, b, n: a + b, lambda i, a, b, n: i)
# A "union" of the wrong pixels alone is 0 for equal masks too, so the empty rule catches those.
_GUARDED_XOR: Sequence[Formula] = (
    lambda i, a, b, n: np.where(a + b - 2 * i, i / (a + b - 2 * i), 1),
    lambda i, a, b, n: i / np.maximum(a + b - 2 * i, 1),
)
_ONE_IMAGE: Sequence[Function] = (
    lambda each: each[0],
    lambda each: each[-1],
    lambda each: each[0] / len(each),
    lambda each: each[-1] / len(each),
)
_ALL_BUT_ONE: Sequence[Function] = (
    lambda each: each[1:].mean(axis=0),
    lambda each: each[:-1].mean(axis=0),
    lambda each: each[1:].sum(axis=0) / len(each),
    lambda each: each[:-1].sum(axis=0) / len(each),
)
_DIVISORS: Sequence[Function] = (
    lambda n, c, h, w: n - 1,
    lambda n, c, h, w: n + 1,
    lambda n, c, h, w: n * n,
    lambda n, c, h, w: h,
    lambda n, c, h, w: w,
    lambda n, c, h, w: n * c * h * w,
)
# Each gives a top and a bottom from (pred, target, axis).
_WRAPPED: Sequence[Function] = (
    lambda p, t, axis: (_byte(p & t, axis), _byte(p | t, axis)),
    lambda p, t, axis: (_byte(p & t, axis), (p | t).sum(axis)),
    lambda p, t, axis: (_byte(p & t, axis), (p + t).sum(axis) - _byte(p & t, axis)),
    lambda p, t, axis: (_byte(p & t, axis), _byte(p & t, axis) + _byte(p > t, axis) + _byte(p < t, axis)),
    lambda p, t, axis: (_byte(p & t, 2).sum(2), _byte(p | t, 2).sum(2)),  # Python's sum over the rows
)
_NEGATED: Sequence[Function] = (
    _with_errors(lambda p, t: p - t),
    _with_errors(lambda p, t: t - p),
    _with_errors(lambda p, t: 256 * (p != t)),
    _with_errors(lambda p, t: (p * ~t).astype(int) + ~p * t),
    lambda p, t, axis: ((p & t).sum(axis), (1 - (~p & ~t).astype(int)).sum(axis)),
)
