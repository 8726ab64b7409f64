"""Exercises of chapter 7."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from ... import viz
from ...aggregate import aggregate
from ...counts import count_labels
from .. import formulas
from ..counterexample import Probe
from ..feedback import Mistake
from ..formulas import merged, wrong_forms
from ..functions import FunctionExercise
from ..values import ValueExercise, expect

VOID = 255

CLASS_AXIS = Mistake(
    "class-axis-misplaced",
    "Your masks are right, but the class axis is in the wrong place. A score would take the wrong axes for the "
    "images, the classes or the pixels.",
    "7.1",
)
RESHAPED = Mistake(
    "reshaped-not-moved",
    "The shape is right, but the pixels are scrambled. `reshape` keeps the numbers in their old order and only cuts "
    "them up anew: it does not move an axis.",
    "7.1",
)
CLASSES_FROM_DATA = Mistake(
    "classes-from-data",
    "You make masks only for the classes that the labels reveal. A prediction and its target can hold different "
    "classes, and their channels would then not line up.",
    "7.1",
)
NO_BACKGROUND_CHANNEL = Mistake(
    "no-background-channel",
    "Class 0 gets no mask of its own, so background pixels are 1 in no channel. One-hot means exactly one.",
    "7.1",
)
IDS_IN_MASKS = Mistake(
    "ids-in-masks",
    "Your channels hold the class id where they should hold 1. That is not a binary mask, and the mask of class 0 "
    "vanishes.",
    "7.1",
)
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
ABSENT_AS_ONE = Mistake(
    "absent-as-one",
    "Where a class is in neither the target nor the prediction, you count a score of 1. That is a reward for "
    "finding nothing, and it grows with the list of classes.",
    "7.3",
)
ABSENT_AS_ZERO = Mistake(
    "absent-as-zero",
    "Where a class is in neither the target nor the prediction, you in effect count a score of 0: it still adds to "
    "the number that you divide by. Even a perfect prediction can then score below 1.",
    "7.3",
)
ABSENT_AS_NAN = Mistake(
    "absent-as-nan", "An absent class has IoU 0/0, which is NaN, and one NaN turns your whole mean into NaN.", "7.3"
)
ZEROS_DROPPED = Mistake(
    "zero-scores-dropped",
    "You leave out scores of 0 as well. A 0 is a real result, a class wholly missed or wholly imagined, so your "
    "mean hides the worst failures.",
    "7.3",
)
EMPTY_TARGETS_DROPPED = Mistake(
    "class-not-in-target-dropped",
    "You skip every class that the targets lack, even one that was predicted. Its false alarms then never get their 0.",
    "7.3",
)
BACKGROUND_DROPPED = Mistake(
    "background-left-out", "You leave class 0 out of the mean. In this protocol it is a class like any other.", "7.3"
)
BACKGROUND_AVERAGED = Mistake(
    "background-averaged", "Your mean takes in a score for class 0, but it should cover classes 1 and 2 alone.", "7.5"
)
NOT_POOLED = Mistake(
    "images-not-pooled",
    "You score each image on its own and average the scores. That is another order: a small object then weighs as "
    "much as a large one of its class.",
    "7.2",
)
CLASSES_POOLED = Mistake(
    "classes-pooled",
    "You add up the counts of all classes before you divide. The largest class then decides the score, and no mean "
    "over classes is taken.",
    "7.2",
)
VOID_COUNTED = Mistake(
    "void-counted",
    "What is predicted on a void pixel counts as an FP in your score. Nobody knows the truth there, so no "
    "prediction can be wrong.",
    "7.5",
)
VOID_AS_BACKGROUND = Mistake(
    "void-as-background",
    "You treat void pixels as background. That invents a truth for them, and the model is paid or charged for it.",
    "7.5",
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
MARKER_AVERAGED = Mistake(
    "marker-averaged",
    "You average the −1 as if it were a score. It only marks an absent class, and it can drag the mean below 0.",
    "7.6",
)


def _one_hot(labels: np.ndarray, n_classes: int) -> np.ndarray:
    if labels.max() >= n_classes:
        raise ValueError("A label is not among the classes.")
    return _masks_of(labels, np.arange(n_classes))


def _masks_of(labels: np.ndarray, ids: np.ndarray) -> np.ndarray:
    return (labels[:, None] == ids[:, None, None]).astype(np.uint8)


def _label_maps(rng: np.random.Generator) -> Iterator[Probe]:
    fixed = [([[[0]]], 1), ([[[1]]], 2), ([[[0]]], 2), ([[[0, 2]]], 3), ([[[1, 0, 1]]], 2), ([[[0]], [[1]], [[1]]], 2)]
    for labels, n_classes in fixed:
        yield np.array(labels, np.uint8), n_classes
    for *shape, n_classes in [(1, 2, 3, 4), (2, 2, 2, 2), (3, 3, 3, 3), (2, 4, 1, 5), (2, 3, 5, 7), (3, 24, 24, 4)]:
        yield rng.integers(n_classes, size=shape, dtype=np.uint8), n_classes


def _moved(labels: np.ndarray, n_classes: int, *, to: int) -> np.ndarray:
    return np.moveaxis(_masks_of(labels, np.arange(n_classes)), 1, to)


def _reshaped(labels: np.ndarray, n_classes: int, *, to: int) -> np.ndarray:
    return _moved(labels, n_classes, to=to).reshape(len(labels), n_classes, *labels.shape[1:])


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
        ([[[1, 1, 1]], [[0, 0, 2]]], [[[1, 1, 1]], [[1, 0, 2]]], 3),
    ]
    for pred_rows, target_rows, n_classes in fixed:
        yield np.array(pred_rows, np.uint8), np.array(target_rows, np.uint8), n_classes
    for *shape, n_classes in [(1, 3, 2, 3), (2, 2, 2, 2), (3, 3, 3, 3), (2, 4, 5, 6), (2, 6, 7, 19), (3, 20, 30, 3)]:
        target, other = rng.integers(n_classes, size=(2, *shape), dtype=np.uint8)
        pred = np.where(rng.random(shape) < 0.7, target, other)
        void = rng.random(shape) < 0.15
        void[:, 0, 0] = False
        target[void] = VOID
        yield pred, target, n_classes


def _variant(
    pred: np.ndarray,
    target: np.ndarray,
    n_classes: int,
    *,
    void: str = "ignored",
    first: int = 0,
    score: formulas.Formula = formulas.iou,
    mean: Any = lambda scores, a: np.nanmean(scores),
    pool: int | tuple[int, ...] = 0,
) -> Any:
    """The pooled mIoU with one decision changed. `mean` gets the scores and the target sizes."""
    ids = np.arange(first, n_classes)
    valid = (target != VOID) | (void != "ignored")
    if void == "background":
        target = np.where(target == VOID, 0, target)
    predicted, wanted = _masks_of(pred, ids) & valid[:, None], _masks_of(target, ids)
    i, a, b = (x.sum(axis=(2, 3), dtype=int).sum(axis=pool) for x in (predicted & wanted, wanted, predicted))
    return mean(score(i, a, b, None), a)


def _averaged(*means: Any, **changes: Any) -> list[Any]:
    return [partial(_variant, mean=mean, **changes) for mean in means]


def _mean_of_present(scores: np.ndarray) -> float:
    present = scores[scores >= 0]
    if not present.size:
        raise ValueError("Every class is absent.")
    return present.mean()


def _class_scores(rng: np.random.Generator) -> Iterator[Probe]:
    for fixed in [[1], [0], [0.5, -1], [-1, 1], [0.5, 0], [0.5, 0, -1], [-1, 0.25, -1, 0.25, 1], [0.001, 1 / 3, -1]]:
        yield (np.array(fixed, float),)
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
        mistakes={
            CLASS_AXIS: [partial(_moved, to=to) for to in (0, 2, 3)],
            RESHAPED: [partial(_reshaped, to=to) for to in (0, 3)],
            CLASSES_FROM_DATA: [
                lambda labels, n: _masks_of(labels, np.unique(labels)),
                lambda labels, n: _masks_of(labels, np.arange(labels.max() + 1)),
            ],
            NO_BACKGROUND_CHANNEL: [
                lambda labels, n: _masks_of(labels, np.arange(n))[:, 1:],
                lambda labels, n: np.stack([labels == c for c in range(1, n)], axis=1),
                lambda labels, n: _masks_of(labels, np.arange(1, n + 1)),
                lambda labels, n: _masks_of(labels, np.arange(n)) * (labels[:, None] > 0),
            ],
            IDS_IN_MASKS: [lambda labels, n: _masks_of(labels, np.arange(n)) * labels[:, None]],
        },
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
        mistakes=merged(
            {
                VOID_COUNTED: [partial(_variant, void="counted")],
                VOID_AS_BACKGROUND: [partial(_variant, void="background")],
                BACKGROUND_DROPPED: [partial(_variant, first=1)],
                ABSENT_AS_ONE: _averaged(lambda s, a: np.nan_to_num(s, nan=1).mean()),
                ABSENT_AS_ZERO: _averaged(lambda s, a: np.nan_to_num(s).mean()),
                ABSENT_AS_NAN: _averaged(lambda s, a: s.mean()),
                ZEROS_DROPPED: _averaged(
                    lambda s, a: s[s > 0].mean(), lambda s, a: s[s > 0].sum() / max((s > 0).sum(), 1)
                ),
                EMPTY_TARGETS_DROPPED: _averaged(lambda s, a: s[a > 0].mean()),
                NOT_POOLED: _averaged(
                    *(lambda s, a, axis=axis: np.nanmean(np.nanmean(s, axis)) for axis in (None, 0, 1)), pool=()
                ),
                CLASSES_POOLED: [partial(_variant, pool=(0, 1))],
                formulas.DICE_FOR_IOU: [partial(_variant, score=formulas.dice)],
                formulas.UNION_DOUBLE: [partial(_variant, score=lambda i, a, b, n: i / (a + b))],
            },
            wrong_forms(_variant),
        ),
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
        mistakes=merged(
            {
                MARKER_AVERAGED: [lambda s: s.mean(), lambda s: s.sum() / (s >= 0).sum()],
                ABSENT_AS_ZERO: [lambda s: s.clip(0).mean()],
                ABSENT_AS_ONE: [lambda s: abs(s).mean()],
                ABSENT_AS_NAN: [lambda s: np.where(s < 0, np.nan, s).mean()],
                ZEROS_DROPPED: [
                    lambda s: s[s > 0].mean(),
                    lambda s: s[s > 0].sum() / max((s > 0).sum(), 1),
                    lambda s: float(s[s > 0].sum()) / int((s > 0).sum()),
                ],
            },
            wrong_forms(lambda s: s[s >= 0].mean()),
        ),
    ),
]
