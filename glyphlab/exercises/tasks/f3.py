"""Task F3: each class's per-image mean."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ...metrics import binary_mask_metrics, dice_iou_multi
from .. import averaging, formulas
from ..averaging import ALARM, EMPTY, HIT, IMAGE, MISS, Catalogue, scores
from ..counterexample import Probe
from ..feedback import Mistake
from ..formulas import merged
from ..functions import Function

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


def class_means(pred: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, float]:
    return dice_iou_multi(pred, target)


def class_stacks(rng: np.random.Generator) -> Iterator[Probe]:
    yield from averaging.stacks(rng)
    for cells in [(HIT, MISS), (ALARM, HIT), (HIT, EMPTY), (HIT, (1, 1, 1)), (HIT, MISS, HIT, (1, 1, 0))]:
        yield averaging.stack(*cells, classes=2)
    yield averaging.stack(HIT, EMPTY, (1, 2, 0), (2, 1, 0), EMPTY, ALARM, classes=3)
    yield averaging.stack((1, 1, 1), EMPTY, EMPTY, (3, 0, 1), ALARM, MISS, (0, 1, 1), (1, 4, 0), classes=2)
    for shape in [(2, 2, 2, 2), (2, 3, 4, 5), (3, 3, 3, 3), (5, 2, 3, 4), (3, 5, 6, 2)]:
        yield averaging.overlapping(rng, *shape)


def wrong_class_means() -> Catalogue:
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


def ones(*shapes: tuple[int, ...]) -> Probe:
    return tuple(np.ones(shape, np.uint8) for shape in shapes)
