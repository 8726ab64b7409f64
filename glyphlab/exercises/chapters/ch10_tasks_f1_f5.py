"""Exercises of chapter 10: the graded tasks F1 to F5."""

from collections.abc import Iterator
from functools import cache, partial
from math import comb
from typing import Any

import numpy as np

from ... import viz
from ...bootstrap import scene_bootstrap
from ...counts import count_pixels
from ...masks import binarize
from ...metrics import binary_mask_metrics, dice_iou_multi, global_binary_metrics
from .. import averaging, formulas
from ..averaging import ALARM, EMPTY, HIT, IMAGE, MISS, Catalogue, scores
from ..counterexample import Probe, draw_stack
from ..exercise import WrittenExercise
from ..feedback import Mistake
from ..formulas import merged
from ..functions import Function, FunctionExercise
from ..plain import TOLERANCE, kind, show
from ..probes import strip
from ..values import ValueExercise, expect, masks, number, require

# F1 and F2

EMPTY_AS_A_CASE = Mistake(
    "empty-pair-as-a-case",
    "For two empty masks both scores are 0/0. Giving them one value is a convention, and the formulas do not say so.",
    "4.1",
)
SAME_WAY_TWICE = Mistake(
    "same-way-twice", "Both of your pairs make the scores meet at the same value. They meet at one other too.", "2.5"
)
IDENTITY_BACKWARDS = Mistake(
    "identity-backwards", "You put Dice into the formula that takes IoU, or used the inverse formula.", "3.3"
)
OVERLAP_TOO_LARGE = Mistake(
    "overlap-too-large", "No masks have these sizes: a shared pixel lies in both, so neither can have fewer.", "2.1"
)


def _verify_f1(iou: Any, dice: Any, converted: Any, first: Any, second: Any) -> viz.Picture:
    usual = {formulas.RECALL: 6 / 10, formulas.PRECISION: 6 / 8, formulas.ACCURACY: 94 / 100}
    wrong_iou = {formulas.DICE_FOR_IOU: 2 / 3, formulas.UNION_DOUBLE: 1 / 3, formulas.WHOLE_IMAGE: 6 / 100}
    expect("f1_iou", iou, 1 / 2, usual | wrong_iou | {formulas.PERCENT: 50})
    wrong_dice = {formulas.IOU_FOR_DICE: 1 / 2, formulas.MISSING_TWO: 1 / 3, formulas.TWICE_OVER_UNION: 1}
    expect("f1_dice", dice, 2 / 3, usual | wrong_dice)
    expect("f1_converted", converted, 2 / 3, {IDENTITY_BACKWARDS: (4 / 5, 1 / 3, 1 / 2)})
    (one, left), (other, right) = _meeting("f1_first_pair", first), _meeting("f1_second_pair", second)
    picture = viz.column(viz.row(left, right), viz.legend())
    require(one != other, f"Both have D = J = {one:g}.", SAME_WAY_TWICE, picture)
    return picture


def _meeting(name: str, pair: Any) -> tuple[float, viz.Picture]:
    """The value that a pair's two scores share, and the pair drawn."""
    two = isinstance(pair, list) and len(pair) == 2
    require(two, f"`{name}` should be two masks, `(pred, target)`, but it is {kind(pair)}.")
    pred, target = masks((None, None), **{f"{name}[0]": pair[0], f"{name}[1]": pair[1]})
    require(pred.any() or target.any(), f"`{name}` is an empty pair.", EMPTY_AS_A_CASE)
    counts = count_pixels(pred, target)
    found = f"`{name}` has J = {viz.fraction(counts.iou)} and D = {viz.fraction(counts.dice)}, which differ."
    require(counts.iou == counts.dice, found, picture=viz.compare(pred, target, side=132))
    return counts.iou, viz.overlay(pred, target, f"D = J = {counts.iou:g}", side=132)


def _verify_f2(*sizes: Any) -> viz.Picture:
    for name, size in zip(("f2_a", "f2_b", "f2_i"), sizes, strict=True):
        whole = 0 <= number(name, size) < 2**53 and size % 1 == 0
        require(whole, f"`{name}` counts pixels, so it is a whole number, 0 or more. Yours is {show(size)}.")
    a, b, i = map(int, sizes)
    require(i <= min(a, b), f"You have a = {a}, b = {b} and i = {i}.", OVERLAP_TOO_LARGE)
    require(a + b, "You have a = b = 0.", EMPTY_AS_A_CASE)
    iou, dice = i / (a + b - i), 2 * i / (a + b)
    require(0 < i < a + b - i, f"Your sizes give J = {iou:g}. The task asks for 0 < J < 1.")
    words = viz.text(f"J = {viz.fraction(iou)}", f"D = {viz.fraction(dice)}", f"D − J = {viz.fraction(dice - iou)}")
    if a + b - i > 30:
        return words
    return viz.column(viz.overlay(*strip(i, b - i, a - i), side=22 * (a + b - i)), viz.legend(), words)


# F3

AXES_SWAPPED = Mistake(
    "classes-for-images",
    "You average over each image's classes, which leaves one value for each image. The task asks for one "
    "value for each class, and the axes are (N, C, H, W).",
    "7.2",
)
CLASSES_POOLED = Mistake(
    "classes-pooled",
    "You add up the pixels of different classes before you divide, so a large class drowns a small one. "
    "Each class is a binary problem of its own.",
    "7.2",
)
BACKGROUND_DROPPED = Mistake(
    "class-0-dropped",
    "You leave class 0 out, as if it were the background. Some protocols do, but this one scores every class.",
    "7.3",
)
ONE_CLASS = Mistake("one-class-only", "Only the first or the last class reaches your result.", "7.1")
CLASS_LEFT_OUT = Mistake(
    "class-left-out",
    "Some class never reaches your result: the last one, or one that is absent or scores 0. This task scores them all.",
    "7.3",
)
CLASSES_WEIGHTED = Mistake(
    "classes-weighted",
    "Your mean weighs the classes by their size, so a large class drowns a small one. Here each has the same say.",
    "7.2",
)
CLASSES_MISPAIRED = Mistake(
    "classes-mispaired", "You compare every class with class 0 of the other stack, and not with its own mask.", "7.1"
)
RETURN_ORDER = Mistake("return-order", "Both values are right, but they come back in the wrong order.", "10.3")
HALF_RETURNED = Mistake("half-returned", "That is right, but it is only one of the two values asked for.", "10.3")
IOU_AND_DICE = Mistake(
    "iou-and-dice", "You return IoU and Dice. In spite of the function's name, both of its values are IoUs.", "10.3"
)


def _class_means(pred: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, float]:
    return dice_iou_multi(pred, target)


def _class_stacks(rng: np.random.Generator) -> Iterator[Probe]:
    yield from averaging.stacks(rng)
    for cells in [(HIT, MISS), (ALARM, HIT), (HIT, EMPTY), (HIT, (1, 1, 1)), (HIT, MISS, HIT, (1, 1, 0))]:
        yield averaging.stack(*cells, classes=2)
    yield averaging.stack(HIT, EMPTY, (1, 2, 0), (2, 1, 0), EMPTY, ALARM, classes=3)
    yield averaging.stack((1, 1, 1), EMPTY, EMPTY, (3, 0, 1), ALARM, MISS, (0, 1, 1), (1, 4, 0), classes=2)
    for shape in [(2, 2, 2, 2), (2, 3, 4, 5), (3, 3, 3, 3), (5, 2, 3, 4), (3, 5, 6, 2)]:
        yield averaging.overlapping(rng, *shape)


def _wrong_class_means() -> Catalogue:
    def both(means: Any) -> tuple[Any, Any]:
        return means, np.mean(means)

    def of_means(finish: Function) -> Function:
        return lambda *pair: finish(scores(*pair).mean(axis=0))

    def of_scores(finish: Function, axis: Any = IMAGE) -> Function:
        return lambda pred, target: finish(scores(pred, target, axis=axis))

    def with_mean(mean: Function) -> Function:
        return lambda *pair: (scores(*pair).mean(axis=0), mean(*pair))

    def rounded(digits: int) -> list[Function]:
        return [
            of_means(lambda means: (means.round(digits), means.mean().round(digits))),
            of_means(lambda means: (means, means.mean().round(digits))),
        ]

    def pooled_for_each(axis: Any) -> Function:
        return lambda pred, target: both(np.full(pred.shape[1], scores(pred, target, axis=axis).mean()))

    def iou_and_dice(axis: int | None, step: int) -> Function:
        return lambda *pair: [each.mean(axis) for each in binary_mask_metrics(*pair)][::step]

    def first_axis(each: np.ndarray) -> tuple[Any, Any]:
        return both(each.mean(axis=0))

    def weighted(weight: Function) -> Function:
        def mean(pred: np.ndarray, target: np.ndarray) -> Any:
            weights = weight(pred, target)
            return scores(pred, target).mean(axis=0) @ weights / weights.sum()

        return with_mean(mean)

    def class_0(stack: np.ndarray) -> np.ndarray:
        return np.broadcast_to(stack[:, :1], stack.shape)

    whole_images = (1, 2, 3)
    of_classes: Catalogue = {
        formulas.ROUNDED: [variant for digits in range(1, 6) for variant in rounded(digits)],
        formulas.PERCENT: [of_means(lambda means: (means, 100 * means.mean()))],
        averaging.WRONG_AXES: [
            of_scores(first_axis, axis) for axis in (3, 2, 1, 0, (1, 2), (1, 3), (0, 1), (0, 2), (0, 1, 2))
        ],
        averaging.NOT_REDUCED: [of_scores(both)],
        averaging.ARRAY_FOR_NUMBER: [
            of_means(lambda means: both(means[None])),
            of_means(lambda means: both(means[:, None])),
            of_means(lambda means: (means, means.mean(keepdims=True))),
        ],
        averaging.NOT_DIVIDED: [of_means(lambda means: (means, means.sum()))],
        averaging.WRONG_DIVISOR: [
            of_scores(lambda each: both(each.sum(axis=0) / each.shape[1])),
            of_scores(lambda each: both(each.sum(axis=0) / each.size)),
            of_scores(lambda each: (each.mean(axis=0), each.mean(axis=0).sum() / len(each))),
        ],
        averaging.MEDIAN: [of_means(lambda means: (means, np.median(means)))],
        averaging.GLOBAL_FOR_MEAN: [
            of_scores(first_axis, averaging.POOLED),
            with_mean(of_scores(np.mean, averaging.POOLED)),
        ],
        AXES_SWAPPED: [of_scores(lambda each: both(each.mean(axis=1)))],
        CLASSES_POOLED: [
            *(of_scores(finish, whole_images) for finish in (both, first_axis, lambda each: both([each.mean()]))),
            of_scores(both, None),
            *(pooled_for_each(axis) for axis in (whole_images, None)),
            *(with_mean(of_scores(np.mean, axis)) for axis in (whole_images, None)),
            lambda pred, target: first_axis(scores(pred.any(1, keepdims=True), target.any(1, keepdims=True))),
        ],
        BACKGROUND_DROPPED: [
            of_means(lambda means: both(means[1:])),
            lambda pred, target: first_axis(binary_mask_metrics(pred[:, 1:], target[:, 1:])[0]),
            of_means(lambda means: both(means[len(means) > 1 :])),
            of_means(lambda means: both(np.r_[0, means[1:]])),
            of_means(lambda means: (means, means[1:].mean())),
            of_means(lambda means: (means, means[len(means) > 1 :].mean())),
        ],
        ONE_CLASS: [
            of_means(lambda means: both(means[:1])),
            of_means(lambda means: both(means[-1:])),
            of_means(lambda means: both(np.full_like(means, means[0]))),
            of_means(lambda means: both(np.r_[means[0], 0 * means[1:]])),
            of_means(lambda means: (means, means[0])),
            of_means(lambda means: (means, means[-1])),
        ],
        CLASS_LEFT_OUT: [
            of_means(lambda means: both(means[:-1])),
            of_means(lambda means: both(np.r_[means[:-1], 0])),
            of_means(lambda means: (means, means[:-1].mean())),
            of_means(lambda means: (means, means[means > 0].mean())),
            weighted(lambda pred, target: target.any(averaging.POOLED)),
            weighted(lambda pred, target: (pred | target).any(averaging.POOLED)),
        ],
        CLASSES_WEIGHTED: [
            weighted(lambda pred, target: target.sum(averaging.POOLED)),
            weighted(lambda pred, target: (pred | target).sum(averaging.POOLED)),
        ],
        CLASSES_MISPAIRED: [
            lambda pred, target: first_axis(scores(pred, class_0(target))),
            lambda pred, target: first_axis(scores(class_0(pred), target)),
        ],
        averaging.NOT_RESET: [
            of_means(lambda means: both(means.cumsum())),
            of_means(lambda means: both(means.cumsum() / np.arange(1, len(means) + 1))),
        ],
        averaging.EXTREME: [of_means(lambda means: (means, means.max())), of_means(lambda means: (means, means.min()))],
        RETURN_ORDER: [of_means(lambda means: both(means)[::-1])],
        HALF_RETURNED: [of_means(np.asarray), of_means(np.mean)],
        IOU_AND_DICE: [
            *(iou_and_dice(axis, step) for axis in (0, None) for step in (1, -1)),
            with_mean(lambda pred, target: scores(pred, target, formulas.dice).mean()),
            lambda pred, target: (scores(pred, target, formulas.dice).mean(axis=0), scores(pred, target).mean()),
            binary_mask_metrics,
        ],
    }
    return merged(averaging.followed_by(both, averaging.wrong_means()), of_classes)


def _ones(*shapes: tuple[int, ...]) -> Probe:
    return tuple(np.ones(shape, np.uint8) for shape in shapes)


# F4

SOFT = Mistake(
    "soft-iou",
    "Probabilities still enter your counts, so a pixel counts as a fraction of a pixel. That is a soft "
    "score: fair for training, but not the IoU of any mask.",
    "6.1",
)
CAST_TO_BOOL = Mistake(
    "cast-to-bool",
    "Every probability above 0 becomes foreground, however small. A cast to bool does that, and so does "
    "treating probabilities as logits: comparing them with 0, or applying the sigmoid again first.",
    "6.2",
)
CAST_TO_INT = Mistake(
    "cast-to-int",
    "Only a probability of exactly 1 becomes foreground. A cast to integers does that: it cuts 0.99 down to 0.",
    "6.2",
)
NOT_STRICT = Mistake(
    "threshold-not-strict",
    "A probability of exactly 0.5 becomes foreground. The task's foreground lies strictly above the threshold.",
    "6.2",
)
OTHER_THRESHOLD = Mistake(
    "other-threshold", "You cut the probabilities at a threshold other than 0.5, so you score other masks.", "6.2"
)
THRESHOLD_REVERSED = Mistake(
    "threshold-reversed", "Your comparison is the wrong way round: the low probabilities become foreground.", "6.2"
)
ALL_FOREGROUND = Mistake(
    "all-foreground",
    "Every pixel becomes foreground, even at probability 0. `>= 0` does that, and so does a second sigmoid, "
    "which lifts all probabilities to 0.5 or more.",
    "6.2",
)
ALL_BACKGROUND = Mistake(
    "all-background",
    "No pixel becomes foreground, even at probability 1. A threshold of 1 or more does that, and so does "
    "`argmax` along an axis of length 1.",
    "6.2",
)
MOVING_THRESHOLD = Mistake(
    "threshold-from-data",
    "Your threshold depends on the probabilities themselves, such as their mean or their largest value. "
    "The task fixes it in advance.",
    "6.2",
)
BOTH_METRICS = Mistake(
    "both-metrics-returned", "You return Dice as well as IoU. `binary_mask_metrics` gives both.", "10.4"
)
METRICS_MIXED = Mistake(
    "iou-and-dice-averaged",
    "You average the IoUs and the Dice scores together. `binary_mask_metrics` returns both.",
    "4.2",
)
EXPECTED_FOR_ACTUAL = Mistake(
    "thresholded-value", "That is the IoU after thresholding. The task asks what the faulty function returns.", "6.1"
)

# With so few levels, any threshold at all makes the same masks as one of them.
LOW = np.array([0, 0.004, 0.2, 0.4, 0.499, 0.5], np.float32)
HIGH = np.array([0.50001, 0.501, 0.6, 0.8, 0.996, 1], np.float32)


def _thresholded_mean(pred: np.ndarray, target: np.ndarray) -> float:
    return binary_mask_metrics(binarize(pred, 0.5), target)[0].mean()


def _probabilities(rng: np.random.Generator) -> Iterator[Probe]:
    def pixels(*values: float) -> np.ndarray:
        return np.array(values, np.float32).reshape(1, 1, 1, -1)

    # Levels that are easy to read come first, because the first failure is the one shown.
    for level in (0.6, 0.4, 0.5, 0.8, 0.2, 1, 0, 0.501, 0.499, 0.996, 0.004, 0.50001):
        yield pixels(level), np.ones((1, 1, 1, 1), np.uint8)
    yield pixels(0), np.zeros((1, 1, 1, 1), np.uint8)
    for pred, target in averaging.stacks(rng):
        low, high = (LOW[2:4], HIGH[2:4]) if pred.size < 8 else (LOW, HIGH)
        yield np.where(pred, rng.choice(high, pred.shape), rng.choice(low, pred.shape)), target
    levels = pixels(*LOW, *HIGH).repeat(2, axis=0)
    yield levels, np.array([levels[0] >= 0, levels[0] > 0.7], np.uint8)


def _wrong_fixes() -> Catalogue:
    def after(cut: Function, variant: Function = lambda *pair: scores(*pair).mean()) -> Function:
        return lambda pred, target: variant(cut(pred).astype(np.uint8), target)

    def above(threshold: float) -> Function:
        return lambda pred: pred > threshold

    def soft(top: Function, size: Function, empty: float = 1, constant: float = 0) -> Function:
        def score(pred: np.ndarray, target: np.ndarray) -> float:
            shared = (top(pred) * target).sum(IMAGE) + constant
            union = size(pred).sum(IMAGE) + target.sum(IMAGE) - shared + 2 * constant
            return np.where(union, shared / union, empty).mean()

        return score

    def faint_removed(pred: np.ndarray) -> np.ndarray:
        return pred * hard(pred)

    def sure_raised(pred: np.ndarray) -> np.ndarray:
        return np.maximum(pred, hard(pred))

    def sigmoid(pred: np.ndarray) -> np.ndarray:
        return 1 / (1 + np.exp(-pred))

    hard, raw = above(0.5), np.asarray
    thresholding: Catalogue = {
        SOFT: [
            *(soft(raw, raw, empty) for empty in (1, 0, np.nan)),
            *(soft(raw, raw, constant=constant) for constant in (1, 1e-3, 1e-4, 1e-5)),
            lambda pred, target: (pred * target).sum() / (pred + target - pred * target).sum(),
            soft(hard, raw),
            soft(raw, hard),
            lambda pred, target: ((hard(pred) * target).sum(IMAGE) / np.maximum(pred, target).sum(IMAGE)).mean(),
            *(soft(kept, kept) for kept in (faint_removed, sure_raised, sigmoid)),
        ],
        CAST_TO_BOOL: [after(above(0))],
        CAST_TO_INT: [after(np.floor)],
        NOT_STRICT: [after(lambda pred: pred >= 0.5)],
        OTHER_THRESHOLD: [after(above(level)) for level in (*LOW[1:-2], *HIGH[:-2])],
        ALL_BACKGROUND: [after(np.zeros_like)],
        MOVING_THRESHOLD: [
            after(lambda pred: pred > pred.mean()),
            after(lambda pred: pred > np.median(pred)),
            after(lambda pred: pred > pred.max() / 2),
        ],
        BOTH_METRICS: [
            after(hard, binary_mask_metrics),
            after(hard, lambda *pair: [each.mean() for each in binary_mask_metrics(*pair)]),
        ],
        THRESHOLD_REVERSED: [after(lambda pred: pred < 0.5), after(lambda pred: pred <= 0.5)],
        ALL_FOREGROUND: [after(np.ones_like)],
        METRICS_MIXED: [after(hard, lambda *pair: np.mean(binary_mask_metrics(*pair)))],
    }
    means = averaging.wrong_single_means()
    return merged(thresholding, {mistake: [after(hard, v) for v in variants] for mistake, variants in means.items()})


def _draw_probabilities(pred: np.ndarray, target: np.ndarray) -> viz.Picture:
    return draw_stack(pred > 0.5, target, lambda index: viz.grey(pred[index], "Probabilities", side=96))


def _verify_f4_value(value: Any) -> None:
    usual = {EXPECTED_FOR_ACTUAL: 1, formulas.UNION_DOUBLE: 3 / 10, CAST_TO_BOOL: 1 / 2}
    expect("f4_value", value, 3 / 7, usual)


# F5

IMAGES_RESAMPLED = Mistake(
    "images-resampled",
    "You resample images in place of scenes, which parts the two views of a scene. They share a glyph and "
    "its lighting, so they are one piece of evidence, not two.",
    "9.1",
)
STRATA_IGNORED = Mistake(
    "strata-ignored",
    "You draw from all the scenes together, so the mix of strata changes from replicate to replicate. In "
    "the test set that mix was fixed by design.",
    "9.3",
)
STRATA_RESAMPLED = Mistake(
    "strata-resampled", "You draw whole strata. The strata are fixed, and it is their scenes that are a sample.", "9.3"
)
STRATA_ALIKE = Mistake(
    "strata-weighed-alike",
    "You average the strata's means, so a scene in a small stratum counts for more than one in a large "
    "stratum. A replicate is the mean of all the scenes drawn.",
    "9.3",
)
NO_REPLACEMENT = Mistake(
    "no-replacement",
    "Every replicate equals the plain mean. Drawing without replacement does that, since it only shuffles the scenes.",
    "9.2",
)
ONE_VIEW = Mistake(
    "one-view-only", "You use one view of each scene and throw the other away, and with it half of the data.", "9.2"
)
REPEATS_LOST = Mistake(
    "repeats-lost",
    "A scene that is drawn twice counts only once in your replicate, as happens with `np.isin` or a set. "
    "The repeats are what makes it a bootstrap.",
    "9.2",
)
WRONG_DRAW_COUNT = Mistake(
    "wrong-draw-count",
    "You do not draw as many scenes from a stratum as it holds, so your replicates imitate a test set of another size.",
    "9.3",
)
ORDER_ASSUMED = Mistake(
    "order-assumed",
    "You take neighbouring images to be the views of one scene. Only `scenes` says which belong together.",
    "9.1",
)
SAME_DRAW = Mistake(
    "same-draw-every-time",
    "Every replicate holds the same scenes. Drawing once before the loop does that, and so does making a new "
    "generator with the same seed inside it.",
    "9.2",
)
DRAWS_PILE_UP = Mistake(
    "draws-pile-up",
    "Each replicate still holds the scenes of all the earlier ones, so your means settle down when they should vary.",
    "9.2",
)
VIEWS_SUMMED = Mistake(
    "twice-the-mean",
    "Your means are twice too large: both views of each scene are added up, but you divide by the number of scenes.",
    "9.2",
)
NOT_THE_MEAN = Mistake(
    "replicate-total-misdivided",
    "You add up the scores drawn, but do not divide by how many there are. A replicate's value is their mean.",
    "9.2",
)
REPLICATE_MEDIAN = Mistake("median", "You take the median of each replicate, and the task asks for its mean.", "9.2")
ONE_STRATUM = Mistake(
    "one-stratum-only",
    "Only the first or the last stratum reaches a replicate, as when a list is overwritten each time round a loop.",
    "9.3",
)
NEVER_DRAWN = Mistake(
    "scene-never-drawn",
    "The first or the last scene of each stratum is never drawn. Positions start at 0, and `rng.integers` "
    "already leaves out its upper end.",
    "9.2",
)
LABELS_AVERAGED = Mistake(
    "labels-averaged", "You average the labels of the scenes drawn. A label names a scene, and is not its score.", "9.2"
)
STRATA_APART = Mistake(
    "strata-not-joined",
    "You return a mean for each stratum of each replicate. A replicate imitates a whole test set, with all its strata.",
    "9.3",
)
DRAWS_RETURNED = Mistake(
    "not-averaged",
    "You return a table with an entry for every scene drawn, and not one mean for each replicate.",
    "9.2",
)
WRONG_MEAN_AXIS = Mistake(
    "wrong-axes", "You average across the replicates, which leaves one value for each scene drawn.", "9.2"
)
SUMMARISED = Mistake(
    "replicates-summarised",
    "You return one number or an interval. That step comes later, and needs the means of all the replicates.",
    "10.5",
)
REPLICATE_COUNT = Mistake(
    "wrong-replicate-count", "The number of means that you return is not the `replicates` asked for.", "10.5"
)

# Each of the two tests in `_alike` wrongly parts two samples of one distribution with a chance below
# 2e-8 on these probes. Over all eight, a right answer fails less than once in a million checks.
CHANCE = 1e-8
COMMON = 30
INTERVAL_TOLERANCE = 0.012  # over five standard errors of either quantile at 2,000 replicates


def _by_stratum(values: np.ndarray, scenes: np.ndarray, strata: np.ndarray) -> list[np.ndarray]:
    """For each stratum, a table with a row for each scene and a column for each view."""
    order = np.argsort(scenes, kind="stable")
    views, stratum = values[order].reshape(-1, 2), strata[order][::2]
    return [views[stratum == name] for name in np.unique(stratum)]


def _drawn(pool: np.ndarray, replicates: int, rng: np.random.Generator, size: int | None = None) -> np.ndarray:
    return pool[rng.integers(len(pool), size=(replicates, size or len(pool)))].reshape(replicates, -1)


def _bootstrap(draw: Function, *probe: Any) -> np.ndarray:
    """Replicate means, where ``draw(table, replicates, rng)`` gives one stratum's share of each."""
    *data, replicates, rng = probe
    return np.nanmean(np.hstack([draw(table, replicates, rng) for table in _by_stratum(*data)]), axis=1)


def _replicate_means(
    values: np.ndarray, scenes: np.ndarray, strata: np.ndarray, replicates: int, rng: np.random.Generator
) -> np.ndarray:
    # A stream of its own: the chances above hold for independent samples.
    return _bootstrap(_drawn, values, scenes, strata, replicates, np.random.default_rng(rng.integers(2**63)))


def _test_sets(rng: np.random.Generator) -> Iterator[Probe]:
    """Sets so small that a right answer gives few distinct means, and most of them often."""

    def probe(replicates: int, *strata: Any, shuffled: bool = False) -> Probe:
        values = np.concatenate(strata).ravel()
        scenes = np.arange(len(values)) // 2
        names = np.repeat(np.arange(len(strata)), [2 * len(stratum) for stratum in strata])
        order = rng.permutation(len(values)) if shuffled else np.arange(len(values))
        if shuffled:
            scenes = 100 + 3 * rng.permutation(len(values) // 2)[scenes]
        return values[order], scenes[order], names[order], replicates, np.random.default_rng(rng.integers(2**63))

    yield probe(160, [(0.2, 0.6), (0.2, 0.6)])
    yield probe(200, [(0.2, 0.2), (0.8, 0.8)])
    yield probe(240, [(0.1, 0.1), (0.3, 0.3), (0.95, 0.95)])
    yield probe(60, [(0.2, 0.2)] * 2, [(0.8, 0.8)] * 2)
    yield probe(200, [(0.1, 0.1), (0.3, 0.3)], [(0.6, 0.6), (0.8, 0.8)])
    uneven = [(0.1, 0.3), (0.15, 0.25)], [(0.4, 0.6), (0.3, 0.7), (0.5, 0.5)], [(0.8, 1), (0.85, 0.95)] * 2
    yield probe(40, *uneven, shuffled=True)
    # Here no draw has the plain mean by luck, which parts one draw repeated from no draw at all.
    yield probe(5, *np.sqrt(np.arange(1, 25) / 25).reshape(2, 6, 2))
    # The test split's layout: ten scenes a stratum, with the strata taking turns.
    levels = np.repeat(np.tile(rng.permutation([0.3, 0.5, 0.7]), 10), 2)
    apart = np.outer(rng.uniform(0.05, 0.25, 30), [1, -1]).ravel()
    scenes = np.arange(60) // 2
    yield levels + apart, scenes + 1000, scenes % 3, 20, np.random.default_rng(rng.integers(2**63))


def _sample(value: Any) -> np.ndarray | None:
    numeric = isinstance(value, list) and value and all(isinstance(item, int | float) for item in value)
    return np.array(value, float) if numeric and np.isfinite(value).all() else None


def _tallies(*samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct values, rounding error aside, and how often each sample holds each."""
    pooled = np.sort(np.concatenate(samples))
    values = pooled[np.diff(pooled, prepend=-np.inf) > TOLERANCE]
    found = [np.bincount(values.searchsorted(sample, "right") - 1, minlength=len(values)) for sample in samples]
    return values, np.array(found)


def _alike(got: Any, expected: Any) -> bool:
    """Whether two lists of replicate means could come from one distribution."""
    if isinstance(got, list) and isinstance(expected, list) and len(got) != len(expected):
        return False
    first, second = _sample(got), _sample(expected)
    if second is None:  # only a known mistake returns no sample, and it is known by its shape
        return kind(got) == kind(expected)
    if first is None:
        return False
    n, (values, counts) = len(first), _tallies(first, second)
    if (counts == n).any():
        return len(values) == 1
    if ((counts.max(axis=0) >= COMMON) & (counts.min(axis=0) == 0)).any():
        return False
    gap = int(abs(np.cumsum(counts[0] - counts[1])).max())
    return 2 * comb(2 * n, n - gap) / comb(2 * n, n) > CHANCE  # Kolmogorov and Smirnov's test


def _describe_sample(value: Any) -> str:
    if (sample := _sample(value)) is None:
        return show(value)
    values, (counts,) = _tallies(sample)
    if len(values) == 1:
        return f"{len(sample)} means that all equal {values[0]:.4g}"
    if len(values) > 5:
        return f"{len(sample)} means with {len(values)} different values from {values[0]:.4g} to {values[-1]:.4g}"
    shares = ", ".join(f"{mean:.4g} in {count / len(sample):.0%}" for mean, count in zip(values, counts, strict=True))
    return f"{len(sample)} random means ({shares})"


def _wrong_bootstraps() -> Catalogue:
    def each_stratum(draw: Function) -> Function:
        return partial(_bootstrap, draw)

    def unstratified(variant: Function) -> Function:
        return lambda values, scenes, strata, *rest: variant(values, scenes, 0 * strata, *rest)

    def sized(size: Function) -> Function:
        return each_stratum(lambda table, replicates, rng: _drawn(table, replicates, rng, size(len(table))))

    def views_too(table: np.ndarray, replicates: int, rng: np.random.Generator, views: int) -> np.ndarray:
        rows = rng.integers(len(table), size=(replicates, len(table))).repeat(views, axis=1)
        return table[rows, rng.integers(2, size=rows.shape)]

    def once_each(table: np.ndarray, replicates: int, rng: np.random.Generator) -> np.ndarray:
        rows = np.arange(len(table))
        seen = (_drawn(rows, replicates, rng)[..., None] == rows).any(axis=1)
        return np.where(seen, table.mean(axis=1), np.nan)

    def whole_strata(values: np.ndarray, scenes: np.ndarray, strata: np.ndarray, *rest: Any) -> np.ndarray:
        return _drawn(np.array([table.mean() for table in _by_stratum(values, scenes, strata)]), *rest).mean(axis=1)

    def in_turn(values: np.ndarray, scenes: np.ndarray, strata: np.ndarray, replicates: int, rng: Any) -> np.ndarray:
        """The (replicates, scenes) scores that a loop over replicates and then strata draws from `rng`."""
        pools = [table.mean(axis=1) for table in _by_stratum(values, scenes, strata)]
        sizes = np.array([len(pool) for pool in pools])
        picks = rng.integers(sizes.repeat(sizes), size=(replicates, sizes.sum()))
        return np.concatenate(pools)[(sizes.cumsum() - sizes).repeat(sizes) + picks]

    def of_draws(finish: Function) -> Function:
        return lambda *probe: finish(in_turn(*probe))

    def of_strata(finish: Function) -> Function:
        def means(values: np.ndarray, scenes: np.ndarray, strata: np.ndarray, *rest: Any) -> Any:
            return finish(
                np.array([_drawn(table, *rest).mean(axis=1) for table in _by_stratum(values, scenes, strata)])
            )

        return means

    def reseeded(seed: int) -> Function:
        return lambda values, scenes, strata, n, rng: np.full(
            n, in_turn(values, scenes, strata, 1, np.random.default_rng(seed)).mean()
        )

    def counted(count: Function) -> Function:
        return lambda *probe: _bootstrap(_drawn, *probe[:3], count(probe[3]), probe[4])

    def all_from_each(*probe: Any) -> np.ndarray:
        return sized(lambda n: len(probe[0]) // 2)(*probe)

    images = each_stratum(lambda table, *rest: _drawn(table.ravel(), *rest))
    return {
        IMAGES_RESAMPLED: [images, unstratified(images), each_stratum(partial(views_too, views=2))],
        STRATA_IGNORED: [unstratified(each_stratum(_drawn))],
        STRATA_RESAMPLED: [whole_strata],
        STRATA_ALIKE: [each_stratum(lambda *args: _drawn(*args).mean(axis=1, keepdims=True))],
        NO_REPLACEMENT: [lambda values, scenes, strata, replicates, rng: np.full(replicates, values.mean())],
        ONE_VIEW: [
            each_stratum(lambda table, *rest: _drawn(table[:, 0], *rest)),
            each_stratum(lambda table, *rest: _drawn(table[:, 1], *rest)),
            each_stratum(partial(views_too, views=1)),
            each_stratum(lambda table, *rest: _drawn(table.max(axis=1), *rest)),
            each_stratum(lambda table, *rest: _drawn(table.min(axis=1), *rest)),
        ],
        REPEATS_LOST: [each_stratum(once_each)],
        WRONG_DRAW_COUNT: [
            sized(lambda n: 10),
            sized(lambda n: 2 * n),
            sized(lambda n: n - 1),
            sized(lambda n: 1),
            all_from_each,
        ],
        SAME_DRAW: [of_draws(lambda drawn: np.full(len(drawn), drawn[0].mean())), *map(reseeded, (0, 1, 42))],
        DRAWS_PILE_UP: [of_draws(lambda drawn: drawn.mean(axis=1).cumsum() / np.arange(1, len(drawn) + 1))],
        VIEWS_SUMMED: [of_draws(lambda drawn: 2 * drawn.mean(axis=1))],
        NOT_THE_MEAN: [
            of_draws(lambda drawn: drawn.sum(axis=1)),
            of_draws(lambda drawn: drawn.mean(axis=1) / 2),
            of_draws(lambda drawn: drawn.sum(axis=1) / len(drawn)),
            lambda *probe: in_turn(*probe).sum(axis=1) / len(np.unique(probe[2])),
            of_strata(lambda means: means.sum(axis=0)),
        ],
        REPLICATE_MEDIAN: [of_draws(partial(np.median, axis=1))],
        ONE_STRATUM: [of_strata(lambda means: means[0]), of_strata(lambda means: means[-1])],
        NEVER_DRAWN: [
            each_stratum(lambda table, n, rng: _drawn(table[:-1], n, rng, len(table))),
            each_stratum(lambda table, n, rng: _drawn(table[1:], n, rng, len(table))),
        ],
        LABELS_AVERAGED: [lambda values, scenes, *rest: _bootstrap(_drawn, scenes, scenes, *rest)],
        STRATA_APART: [of_strata(finish) for finish in (np.asarray, np.transpose, np.ravel)],
        DRAWS_RETURNED: [in_turn, of_draws(np.ravel)],
        WRONG_MEAN_AXIS: [of_draws(lambda drawn: drawn.mean(axis=0))],
        SUMMARISED: [of_draws(np.mean), of_draws(lambda drawn: np.quantile(drawn.mean(axis=1), [0.025, 0.975]))],
        REPLICATE_COUNT: [
            *map(counted, (lambda n: n - 1, lambda n: n + 1, lambda n: 1000, lambda n: 2000)),
            of_draws(lambda drawn: drawn[:1].mean(axis=1)),
        ],
        ORDER_ASSUMED: [lambda values, scenes, *rest: _bootstrap(_drawn, values, np.arange(len(values)) // 2, *rest)],
    }


@cache
def _test_split_results() -> dict[str, Any]:
    from ... import data

    test = data.load_split("test")
    pred = data.grey_threshold(test.images)
    iou, dice = binary_mask_metrics(pred, test.masks)
    blank = data.always_blank(test.images)
    return {
        "scenes": scene_bootstrap(iou, test.scenes, test.classes, replicates=50_000),
        "images": scene_bootstrap(iou, np.arange(len(test)), test.classes),
        "dice": dice.mean(),
        "global": global_binary_metrics(pred, test.masks)[0],
        "blank": binary_mask_metrics(blank, test.masks)[0].mean(),
        "blank accuracy": count_pixels(blank, test.masks).accuracy.mean(),
    }


def _verify_f5_result(estimate: Any, low: Any, high: Any, baseline: Any) -> None:
    known = _test_split_results()
    right, narrow = known["scenes"], known["images"]
    usual = {averaging.GLOBAL_FOR_MEAN: known["global"], formulas.DICE_FOR_IOU: known["dice"]}
    expect("f5_estimate", estimate, right.estimate, usual, tolerance=0.004)  # the replicates' own mean is this close
    width = number("f5_high", high) - number("f5_low", low)
    require(width > 0, "`f5_low` should be below `f5_high`.")
    ends = np.array([low, high], float)
    if (abs(ends - [right.low, right.high]) >= INTERVAL_TOLERANCE).any():
        yours = f"Your interval runs from {low:.4f} to {high:.4f}."
        require((abs(ends - [narrow.low, narrow.high]) >= 0.007).any(), f"{yours} It is too narrow.", IMAGES_RESAMPLED)
        require(False, f"{yours} Chance does not explain that. Check the two quantiles and the number of replicates.")
    expect("f5_baseline", baseline, known["blank"], {formulas.ACCURACY: known["blank accuracy"]})


EXERCISES = [
    ValueExercise(
        id="F1",
        title="F1, two scores and where they meet",
        points=3,
        names=("f1_iou", "f1_dice", "f1_converted", "f1_first_pair", "f1_second_pair"),
        hints=(
            "Find the size of the union first. Does the size of the grid enter either score?",
            "For the pairs, set 2J / (1 + J) equal to J and solve. There are two solutions.",
            "The union has a + b − i pixels. For the pairs, draw masks with the lowest IoU there is, and with "
            "the highest. One row of two pixels is enough for each.",
        ),
        verify=_verify_f1,
    ),
    ValueExercise(
        id="F2",
        title="F2, an example",
        points=1,
        names=("f2_a", "f2_b", "f2_i"),
        hints=(
            "Picture two masks that overlap in part.",
            "J > 0 needs a shared pixel, and J < 1 needs a pixel that is not shared.",
            "Choose any i of 1 or more, and then an a and a b that are both larger.",
        ),
        verify=_verify_f2,
    ),
    WrittenExercise(
        id="F2-proof",
        title="F2, the proof",
        points=4,
        hints=(
            "To compare two numbers, look at the sign of their difference.",
            "Write D in terms of J, put D − J over one denominator, and factorise the top.",
            "A product is 0 exactly when a factor is. Turn J = 1 into an equation in a, b and i, and remember "
            "that i can exceed neither a nor b.",
        ),
        rubric=(
            "Derives D = 2J/(1 + J), or works directly in a, b and i, and uses a + b > 0 to justify the divisions.",
            "Writes D − J as J(1 − J)/(1 + J) or an equivalent product, and shows that no factor is negative.",
            "Shows that D = J exactly when J is 0 or 1, in both directions, and that J = 0 means i = 0.",
            "Shows that J = 1 means 2i = a + b, and uses i ≤ a and i ≤ b to reach a = b = i.",
        ),
    ),
    FunctionExercise(
        id="F3",
        title="F3, several classes",
        points=5,
        names=("dice_iou_multi",),
        hints=(
            "Think of a table of IoUs with a row for each image and a column for each class.",
            "Test the shapes first. Then fill the table, with 1 for each empty pair, and average down its columns.",
            "`binary_mask_metrics` keeps the leading axes, so its first result is that (N, C) table. The mean "
            "along the images' axis has shape (C,). It compares the shapes, but does not count their axes.",
        ),
        reference=_class_means,
        probes=_class_stacks,
        mistakes=_wrong_class_means(),
        ordinary=averaging.ORDINARY,
        forbids=(dice_iou_multi,),
        refuses={
            "shapes (2, 3, 4, 4) and (2, 3, 4, 5)": _ones((2, 3, 4, 4), (2, 3, 4, 5)),
            "shapes (2, 1, 4, 4) and (2, 3, 4, 4)": _ones((2, 1, 4, 4), (2, 3, 4, 4)),
            "shapes (2, 3, 4, 4) and (1, 3, 4, 4)": _ones((2, 3, 4, 4), (1, 3, 4, 4)),
            "shapes (2, 3, 4, 4) and (2, 3, 1, 4)": _ones((2, 3, 4, 4), (2, 3, 1, 4)),
            "shapes (2, 3, 4, 4) and (2, 3, 4, 1)": _ones((2, 3, 4, 4), (2, 3, 4, 1)),
            "shapes (2, 3, 4, 1) and (2, 3, 1, 4)": _ones((2, 3, 4, 1), (2, 3, 1, 4)),
            "shapes (2, 2, 2, 2) and (2, 2, 2)": _ones((2, 2, 2, 2), (2, 2, 2)),
            "two arrays of shape (4, 4), which have two axes": _ones((4, 4), (4, 4)),
            "two arrays of shape (2, 4, 4), which have three axes": _ones((2, 4, 4), (2, 4, 4)),
            "two arrays of shape (2, 3, 4, 4, 4), which have five axes": _ones((2, 3, 4, 4, 4), (2, 3, 4, 4, 4)),
        },
    ),
    ValueExercise(
        id="F4-value",
        title="F4, the faulty value",
        points=1,
        names=("f4_value",),
        hints=(
            "Follow the code line by line, and do not mend it as you go.",
            "Multiply the two arrays pixel by pixel, and add up. Then add up each array on its own.",
            "The intersection comes to 0.6, and each array sums to 1.",
        ),
        verify=_verify_f4_value,
    ),
    FunctionExercise(
        id="F4",
        title="F4, the repair",
        points=3,
        names=("iou_fixed",),
        hints=(
            "IoU compares two sets. Is `pred` a set yet?",
            "Make a mask first, then score it. After that, think about an image in which nothing is left.",
            "Compare `pred` with 0.5, strictly. Count each image along its last two axes, put 1 where the union "
            "is 0, and average.",
        ),
        reference=_thresholded_mean,
        probes=_probabilities,
        mistakes=_wrong_fixes(),
        ordinary=averaging.ORDINARY,
        draw=_draw_probabilities,
    ),
    WrittenExercise(
        id="F4-fault",
        title="F4, the explanation",
        points=2,
        hints=(
            "Give `iou_bad` masks of 0s and 1s. Is it wrong on those?",
            "What does `pred * target` count when `pred` holds 0.6?",
            "Say what the function assumes about `pred`, what it gets, and what its result is then called. Then "
            "try it on an empty pair.",
        ),
        rubric=(
            "Names the fault: probabilities are used with no threshold, so the sums are not pixel counts and the "
            "result is a soft score, not the IoU of a mask.",
            "Names the second fault: an empty pair gives 0/0, so the mean is NaN unless an empty rule is applied.",
        ),
    ),
    FunctionExercise(
        id="F5",
        title="F5, the bootstrap",
        points=4,
        names=("bootstrap_means",),
        hints=(
            "Work in two steps: first from images to scenes, and only then to replicates.",
            "For each stratum, make an array with one score for each of its scenes. `np.unique` lists labels, "
            "and `values[scenes == s]` picks out a scene's views.",
            "`rng.choice(pool, size=(replicates, len(pool)))` draws with replacement for all the replicates at "
            "once. Join the strata's draws side by side, and average each row.",
        ),
        reference=_replicate_means,
        probes=_test_sets,
        mistakes=_wrong_bootstraps(),
        forbids=(scene_bootstrap,),
        agree=_alike,
        describe=_describe_sample,
        shrinks=False,
    ),
    ValueExercise(
        id="F5-result",
        title="F5, the result",
        points=2,
        names=("f5_estimate", "f5_low", "f5_high", "f5_baseline"),
        hints=(
            "You need one IoU for each image before anything else.",
            "The estimate comes from the scores themselves. The interval comes from the replicate means.",
            "`binary_mask_metrics(segmented, test.masks)[0].ravel()` gives the scores. `np.quantile` takes "
            "shares, not percentages. Score `always_blank(test.images)` in the same way.",
        ),
        verify=_verify_f5_result,
    ),
    WrittenExercise(
        id="F5-protocol",
        title="F5, the protocol",
        points=5,
        hints=(
            "Write for someone who has your data but not your code, and must get your numbers.",
            "Take the five headings in turn. For the limit, ask what stayed the same in every replicate.",
            "Only the choice of test scenes changed between replicates. The segmenter did not, and neither did "
            "the source of the images.",
        ),
        rubric=(
            "The unit is the scene, because its two views are correlated.",
            "A scene's statistic is the mean of its two views' IoUs; the threshold and the empty rule are stated.",
            "Each replicate draws 10 scenes with replacement within each of the 3 glyph classes; the number of "
            "replicates and the 2.5% and 97.5% quantiles are given.",
            "The always-blank baseline is scored in the same way and compared with the estimate and its interval.",
            "The interval covers the sampling of test scenes only, and something that it leaves out is named: "
            "training seeds, the generator or domain shift.",
        ),
    ),
]
