"""Stacks of masks to try a function on, and the wrong ways to make one IoU of a stack.

A stack has the shape (N, C, H, W). Each wrong way holds one mistake and does all else rightly.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from . import formulas
from .calling import Outcome
from .counterexample import Probe
from .feedback import Mistake
from .formulas import CONSTANTS, Formula, areas, iou, merged, wrong_forms
from .functions import Function, FunctionExercise
from .probes import random_pair, strip

Catalogue = dict[Mistake, list[Function]]

IMAGE = (2, 3)
POOLED = (0, 2, 3)
PARTS_OF_IMAGES = ((3,), (2,), (0,), (0, 2), (0, 3))

WRONG_AXES = Mistake(
    "wrong-axes",
    "You count along the wrong axes, so what you score is a row, a column, or one position in every "
    "image. An image is one set of pixels, and it spans both the H and the W axis of (N, C, H, W).",
    "5.1",
)
SQUEEZED = Mistake(
    "squeezed",
    "Your function loses every axis of length 1, as a bare `squeeze()` does. With one image, or one row, "
    "the axes that are left no longer mean what you take them for.",
    "5.1",
)
ONE_IMAGE = Mistake(
    "one-image-only",
    "Only the first or the last image reaches your result. An index can do that, and so can a `return` "
    "inside a loop, or a total that is overwritten each time round.",
    "5.1",
)
IMAGE_LEFT_OUT = Mistake("image-left-out", "The first or the last image never reaches your result.", "5.1")
NOT_DIVIDED = Mistake(
    "sum-not-divided",
    "You add scores up and stop there. The total grows with every one, and soon passes 1.",
    "5.1",
)
WRONG_DIVISOR = Mistake(
    "wrong-divisor",
    "You divide a total of scores by something other than the number of scores in it.",
    "5.1",
)
NOT_REDUCED = Mistake(
    "not-averaged",
    "You return a score for each image. The task asks for the stack as a whole.",
    "5.1",
)
ARRAY_FOR_NUMBER = Mistake(
    "array-for-number",
    "The value is right, but it is still inside an array: an axis of length 1 is left over.",
    "5.1",
)
MEDIAN = Mistake(
    "median",
    "That is a median: the middle score. It does not move however bad the worst scores become.",
    "5.1",
)
EXTREME = Mistake("best-or-worst", "That is the score of the best or the worst image alone.", "5.1")
GLOBAL_FOR_MEAN = Mistake(
    "global-for-mean",
    "That is the global IoU: you pool the pixels of all the images and divide once, so large objects "
    "outweigh small ones. In a per-image mean every image has the same say.",
    "5.2",
)
MEAN_FOR_GLOBAL = Mistake(
    "mean-for-global",
    "That is a per-image mean: you divide for each image and then average, so every image has the same "
    "say. In a global score every pixel of the union has.",
    "5.2",
)
WRONG_WEIGHTS = Mistake(
    "wrong-weights",
    "You average the images' scores with the wrong weights. The per-image mean weighs all images alike, "
    "and only weighing each by its union gives the global score.",
    "5.3",
)
MEAN_CONVERTED = Mistake(
    "mean-converted",
    "You put a mean through the identity between Dice and IoU. The identity holds for one set of counts. "
    "It is a curve, so it does not carry a mean to a mean.",
    "5.4",
)
EMPTY_UNHANDLED = Mistake(
    "empty-nan",
    "An empty pair makes your function divide 0 by 0. NumPy answers NaN, which spreads to the whole "
    "result, and plain Python raises an error.",
    "4.2",
)
EMPTY_ZERO = Mistake(
    "empty-as-zero",
    "You score an empty pair 0, so a model that rightly predicts nothing is marked as wholly wrong. That "
    "is a rule in use, but this task states another.",
    "4.2",
)
EMPTY_SKIPPED = Mistake(
    "empty-skipped",
    "You leave empty pairs out of the mean. That is a rule in use, but this task states another.",
    "4.2",
)
EMPTY_TARGETS_DROPPED = Mistake(
    "empty-targets-dropped",
    "You leave out every image whose target is empty. Its prediction may not be, and then a false alarm costs nothing.",
    "4.3",
)
EMPTY_PREDICTIONS_DROPPED = Mistake(
    "empty-predictions-dropped",
    "You leave out every image whose prediction is empty. Its target may not be, and then a missed "
    "object costs nothing.",
    "4.1",
)
ZEROS_DROPPED = Mistake(
    "zero-scores-dropped",
    "You leave out images whose masks share no pixel. Those are the model's worst failures, so the score is too high.",
    "4.1",
)
EMPTY_TARGET_ONE = Mistake(
    "empty-target-as-one",
    "You give 1 whenever the target is empty, whatever was predicted, so a false alarm earns full marks. "
    "In an empty pair both masks are empty.",
    "4.1",
)
EMPTY_PREDICTION_ONE = Mistake(
    "empty-prediction-as-one",
    "You give 1 whenever the prediction is empty, whatever the target holds, so a model that is always "
    "blank would be perfect. In an empty pair both masks are empty.",
    "4.1",
)
EITHER_EMPTY_ONE = Mistake(
    "either-empty-as-one",
    "You give 1 when either mask is empty, so misses and false alarms earn full marks. In an empty pair both are.",
    "4.1",
)
NO_OVERLAP_ONE = Mistake(
    "no-overlap-as-one",
    "You give 1 whenever the intersection is empty. That is also true of two masks that miss each other "
    "altogether, which is the worst case and not the best.",
    "4.1",
)
EMPTY_ADDS = Mistake(
    "empty-pairs-counted",
    "Each empty pair adds a pixel that does not exist to your totals. A global score needs no empty rule: "
    "such a pair has no TP, FP or FN to add.",
    "5.2",
)
BYTES_AS_BOOLS = Mistake(
    "uint8-as-bool",
    "You use `~` or `-` on masks stored as uint8. There `~1` is 254, `~0` is 255 and `0 - 1` is 255, so "
    "the wrong pixels are miscounted.",
    "5.1",
)

# A stack of uint8 offers new routes to two old mistakes.
_REWORDED = {
    mistake: replace(mistake, message=f"{mistake.message} {more}")
    for mistake, more in {
        formulas.UNION_DOUBLE: "On uint8 masks `pred + target` does the same: a shared pixel holds 2.",
        formulas.ACCURACY: "Scoring each pixel as if it were an image comes to the same.",
        formulas.OVERFLOW: "Python's own `sum`, `+=` and `@` all stay in uint8.",
    }.items()
}


class StackExercise(FunctionExercise):
    """A function of two stacks.

    Two answers with the same mistake often differ at the edges: with nothing left to average, one
    returns 0 and the other raises. So an answer that matches no mistake on all the probes is
    compared again on those where every class has some overlap, and then on those where every pair has.
    """

    def _diagnose(self, runs: list[tuple[Probe, Any, Outcome]]) -> Mistake | None:
        if any("changed" in got for *_, got in runs):
            return None  # `pred &= target` turns IoU into recall, and the overwriting is the cause
        runs = runs[::-1]  # a large probe rules out nearly every variant in one call
        if mistake := super()._diagnose(runs):
            return mistake
        overlaps = [np.logical_and(probe[0] > 0.5, probe[1]).any(axis=IMAGE) for probe, *_ in runs]
        for tame in (lambda found: found.any(axis=0).all(), lambda found: found.all() and len(found) > 1):
            chosen = [run for run, found in zip(runs, overlaps, strict=True) if tame(found)]
            telling = not any("error" in got for *_, got in chosen) and not all(self._right(*run) for run in chosen)
            if telling and (mistake := super()._diagnose(chosen)):
                return mistake
        return None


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
        WRONG_DIVISOR: [partial(_divided, divisor) for divisor in _DIVISORS],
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
        WRONG_DIVISOR: [lambda pred, target: right(pred, target) / len(pred)],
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
    _with_errors(lambda p, t: 2 * (p != t)),
    _with_errors(lambda p, t: (p * ~t).astype(int) + ~p * t),
    _with_errors(lambda p, t: p + t),
    lambda p, t, axis: ((p & t).sum(axis), (1 - (~p & ~t).astype(int)).sum(axis)),
)
