"""Exercises of chapter 7."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ... import viz
from ...aggregate import aggregate
from ...counts import count_labels
from .. import formulas
from ..counterexample import Probe
from ..feedback import Mistake
from ..functions import FunctionExercise
from ..mistakes.ch07 import (
    ABSENT_AS_ONE,
    ABSENT_AS_ZERO,
    CLASSES_POOLED,
    MINUS_ONE,
    ONE_HOT,
    POOLED_MIOU,
    VOID,
    ZEROS_DROPPED,
    masks_of,
)
from ..values import ValueExercise, expect

OTHER_ORDER = Mistake(
    "class-order-swapped",
    "That is the result of the other order. In this table a row is one image, and a column is one class.",
    "7.2",
)
FLAT_MEAN = Mistake(
    "mean-of-all-cells",
    "That is the mean of all the cells at once. It has no first step, so fuller rows and columns weigh more.",
    "7.2",
)
BACKGROUND_AVERAGED = Mistake(
    "background-averaged", "Your mean takes in a score for class 0, but it should cover classes 1 and 2 alone.", "7.5"
)
IGNORED_FOR_EXCLUDED = Mistake(
    "ignored-for-excluded",
    "You threw the background's pixels away, and with them the FPs that lie there. That is ignoring, not excluding.",
    "7.5",
)
EXCLUDED_FOR_IGNORED = Mistake(
    "excluded-for-ignored",
    "You still count the FPs that lie on the target's background. That is excluding, not ignoring.",
    "7.5",
)
IGNORED_BY_PREDICTION = Mistake(
    "ignored-by-prediction",
    "You also threw away a pixel because it was predicted as 0. A model could then hide any miss by calling it "
    "background.",
    "7.5",
)


def _one_hot(labels: np.ndarray, n_classes: int) -> np.ndarray:
    if labels.max() >= n_classes:
        raise ValueError("A label is not among the classes.")
    return masks_of(labels, range(n_classes))


def _label_maps(rng: np.random.Generator) -> Iterator[Probe]:
    fixed = [([[[0]]], 1), ([[[1]]], 2), ([[[0]]], 2), ([[[0, 2]]], 3), ([[[1, 0, 1]]], 2), ([[[0]], [[1]], [[1]]], 2)]
    for labels, n_classes in fixed:
        yield np.array(labels, np.uint8), n_classes
    for *shape, n_classes in [(1, 2, 3, 4), (2, 2, 2, 2), (3, 3, 3, 3), (2, 4, 1, 5), (2, 3, 5, 7), (3, 24, 24, 4)]:
        yield rng.integers(n_classes, size=shape, dtype=np.uint8), n_classes


def _draw_maps(**stacks: np.ndarray) -> viz.Picture | None:
    """The label maps of a small probe, a row for each image."""
    shape = next(iter(stacks.values())).shape
    if max(shape) > 6:
        return None
    return viz.column(
        *(
            viz.row(*(viz.labels(stack[n], f"{name}[{n}]", side=120) for name, stack in stacks.items()))
            for n in range(shape[0])
        )
    )


def _class_orders(classes_first: Any, images_first: Any) -> None:
    shared = {FLAT_MEAN: 1 / 2, ABSENT_AS_ZERO: 1 / 3, ABSENT_AS_ONE: 2 / 3}
    expect("classes_first", classes_first, 3 / 5, shared | {OTHER_ORDER: 11 / 30, ZEROS_DROPPED: 13 / 20})
    expect("images_first", images_first, 11 / 30, shared | {OTHER_ORDER: 3 / 5, ZEROS_DROPPED: 11 / 20})


def _ignore_or_exclude(excluded: Any, ignored: Any) -> None:
    usual = {IGNORED_FOR_EXCLUDED: 8 / 15, BACKGROUND_AVERAGED: 137 / 315, CLASSES_POOLED: 6 / 13}
    expect("miou_excluded", excluded, 19 / 42, usual | {formulas.RECALL: 13 / 20})
    usual = {
        EXCLUDED_FOR_IGNORED: 19 / 42,
        BACKGROUND_AVERAGED: 16 / 45,
        CLASSES_POOLED: 6 / 11,
        IGNORED_BY_PREDICTION: 7 / 12,
    }
    expect("miou_ignored", ignored, 8 / 15, usual | {formulas.RECALL: 13 / 20})


def _pooled_miou(pred: np.ndarray, target: np.ndarray, n_classes: int) -> float:
    counts = count_labels(pred, target, n_classes, ignore=VOID)
    return aggregate(counts, "iou", over="pixels-then-classes", empty="skip").value


def _label_pairs(rng: np.random.Generator) -> Iterator[Probe]:
    fixed = [
        ([[[1]]], [[[1]]], 2),
        ([[[0]]], [[[0]]], 2),
        ([[[0]]], [[[1]]], 2),
        ([[[0, 1]]], [[[0, 0]]], 2),
        ([[[1, 1]]], [[[1, VOID]]], 2),
        ([[[0, 1]]], [[[0, VOID]]], 2),
        ([[[0, 1, 1, 1]]], [[[0, 0, 1, 1]]], 3),
        ([[[0, 1, 2, 2, 0]]], [[[0, 1, 1, 2, VOID]]], 4),
        ([[[0, 2, 2, 3, 4]]], [[[0, 0, 2, 4, 3]]], 5),
        ([[[0, 0, 1]]], [[[0, 1, 2]]], 3),
        ([[[0, 2, 2]]], [[[0, 1, 2]]], 3),
        ([[[0, 1, 2]]], [[[0, 2, 2]]], 3),
        ([[[0, 0, 2]]], [[[0, 1, VOID]]], 3),
        ([[[1, 1, 1]], [[0, 0, 2]]], [[[1, 1, 1]], [[1, 0, 2]]], 3),
    ]
    for pred_rows, target_rows, n_classes in fixed:
        yield np.array(pred_rows, np.uint8), np.array(target_rows, np.uint8), n_classes
    for *shape, n_classes in [(1, 3, 2, 3), (2, 2, 2, 2), (3, 3, 3, 3), (2, 4, 5, 6), (2, 6, 7, 19), (3, 24, 30, 3)]:
        target, other = rng.integers(n_classes, size=(2, *shape), dtype=np.uint8)
        pred = np.where(rng.random(shape) < 0.7, target, other)
        void = rng.random(shape) < 0.15
        void[:, 0, 0] = False
        target[void] = VOID
        yield pred, target, n_classes


def _mean_of_present(scores: np.ndarray) -> float:
    present = scores[scores >= 0]
    if not present.size:
        raise ValueError("Every class is absent.")
    return present.mean()


def _class_scores(rng: np.random.Generator) -> Iterator[Probe]:
    for fixed in [[1], [0], [0.5, -1], [-1, 1], [0.5, 0], [0.5, 0, -1], [-1, 0.25, -1, 0.25, 1], [0.001, 1 / 3, -1]]:
        yield (np.array(fixed, float),)
    yield (np.array([0.9, -1, -1, 0.123456, 0, 0.7]),)
    for n_classes in (6, 19, 150):
        scores = rng.random(n_classes)
        scores[1:][rng.random(n_classes - 1) < 0.3] = -1
        yield (scores,)


EXERCISES = [
    FunctionExercise(
        id="one-hot",
        title="labels to one-hot",
        points=2,
        names=("one_hot",),
        hints=(
            "Start with one class c. Which comparison gives its masks for all N images at once?",
            "`labels == c` has shape (N, H, W). Make one such array for each c in `range(n_classes)`.",
            "`np.stack(list_of_arrays, axis=...)` joins arrays along a new axis. Which position does C have in "
            "(N, C, H, W), counting from 0?",
        ),
        reference=_one_hot,
        probes=_label_maps,
        mistakes=ONE_HOT,
        draw=lambda labels, n_classes: _draw_maps(labels=labels),
    ),
    ValueExercise(
        id="class-orders",
        title="two orders by hand",
        points=1,
        names=("classes_first", "images_first"),
        hints=(
            "Each order takes three small means, and then the mean of those three.",
            "Averaging over the classes first means along each row. An empty cell is neither added nor counted; "
            "a 0 is both.",
            "The row of image 0 has the mean (0.8 + 0.4) / 2, and the column of the cross has (0.4 + 0.2) / 2. "
            "Do the other rows and columns alike.",
        ),
        verify=_class_orders,
    ),
    ValueExercise(
        id="ignore-or-exclude",
        title="ignored or excluded",
        points=1,
        names=("miou_excluded", "miou_ignored"),
        hints=(
            "Count TP, FP and FN for class 1 and for class 2. Then ask which of those pixels ignoring removes.",
            "Excluding keeps every pixel. Ignoring strikes out the first four, where the target is 0, and no others.",
            "With every pixel kept, class 1 has TP 2, FP 2 and FN 2. One of those FPs lies among the first four "
            "pixels. Do the same for class 2, and average the two IoUs each time.",
        ),
        verify=_ignore_or_exclude,
    ),
    FunctionExercise(
        id="pooled-miou",
        title="a whole protocol",
        points=3,
        names=("pooled_miou",),
        hints=(
            "Three steps: remove the void pixels, find each class's IoU over the whole stack, and average.",
            "With `keep = target != 255`, `pred[keep]` and `target[keep]` are flat arrays of the pixels that count, "
            "from all images together.",
            "For each class c, compare both flat arrays with c and count the overlap and the union. Put the IoU in "
            "a list only if the union is not 0, and return the list's mean.",
        ),
        reference=_pooled_miou,
        probes=_label_pairs,
        mistakes=POOLED_MIOU,
        forbids=(count_labels, aggregate),
        draw=lambda pred, target, n_classes: _draw_maps(target=target, pred=pred),
    ),
    FunctionExercise(
        id="minus-one",
        title="a marker is not a score",
        points=1,
        names=("mean_of_present",),
        hints=(
            "Which entries are scores, and which are not? Take care over 0.",
            "Indexing an array with a bool array of its own shape keeps the entries where that is True.",
            "`scores != -1` is True for the classes that have a score. Select those, and take their mean.",
        ),
        reference=_mean_of_present,
        probes=_class_scores,
        mistakes=MINUS_ONE,
    ),
]
