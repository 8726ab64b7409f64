"""Exercises of chapter 7."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ... import viz
from ...aggregate import aggregate
from ...counts import count_labels
from .. import probes, scoring
from ..counterexample import Probe
from ..functions import FunctionExercise
from ..scoring import Step
from ..steps import Slip, Steps
from ..values import ValueExercise, one_number

VOID = 255


def _one_hot(labels: np.ndarray, n_classes: int) -> np.ndarray:
    if labels.max() >= n_classes:
        raise ValueError("A label is not among the classes.")
    return np.moveaxis(np.eye(n_classes, dtype=int)[labels], -1, 1)


def _encoded(
    labels: np.ndarray,
    n_classes: int,
    *,
    images: Step = lambda labels: labels,
    ids: Step = lambda labels, n: range(n),
    test: Step = np.equal,
    value: Step = lambda masks, ids: masks,
    filled: Any = ...,
    arrange: Step = lambda masks: masks,
) -> np.ndarray:
    classes = np.array(ids(labels, n_classes), int)[:, None, None]
    made = value(test(images(labels)[:, None], classes) * 1, classes)
    masks = np.zeros_like(made)
    masks[filled] = made[filled]
    return arrange(masks)


_ENCODING_STEPS = Steps(
    _encoded,
    Slip("class-axis-misplaced", arrange=[lambda m, to=to: np.moveaxis(m, 1, to) for to in (0, 2, 3)]),
    Slip("reshaped-not-moved", arrange=[lambda m, to=to: np.moveaxis(m, 1, to).reshape(m.shape) for to in (0, 3)]),
    Slip("rows-and-columns-swapped", arrange=[lambda m: m.swapaxes(2, 3)]),
    Slip(
        "wrong-number-of-axes",
        arrange=[lambda m, axis=axis: np.concatenate(m.swapaxes(0, 1), axis) for axis in (0, 1)] + [np.squeeze],
    ),
    Slip(
        "classes-from-data",
        ids=[lambda x, n: np.unique(x), lambda x, n: range(x.max() + 1), lambda x, n: range(len(np.unique(x)))],
    ),
    Slip("no-background-channel", ids=[lambda x, n: range(1, n), lambda x, n: range(1, n + 1)]),
    Slip("no-background-channel", filled=[np.s_[:, 1:]]),
    Slip("last-channel-missing", ids=[lambda x, n: range(n - 1)]),
    Slip("last-channel-missing", filled=[np.s_[:, :-1]]),
    Slip(
        "wrong-number-of-channels",
        ids=[lambda x, n: range(n + 1), lambda x, n: range(len(x)), lambda x, n: range(3), lambda x, n: range(4)],
    ),
    Slip("one-class-encoded", filled=[np.s_[:, 0], np.s_[:, -1]]),
    Slip("wrong-comparison", test=[np.not_equal, np.greater, np.greater_equal, np.less_equal]),
    Slip("channels-all-alike", test=[lambda x, c: x + 0 * c > 0, lambda x, c: x + 0 * c == 1]),
    Slip("ids-in-masks", value=[lambda masks, ids: masks * ids]),
    Slip("mask-not-0-and-1", value=[lambda masks, ids: masks * 255]),
    Slip("one-image-only", images=[lambda x: x[:1], lambda x: x[[0] * len(x)]]),
    Slip("one-image-only", filled=[0, -1]),
)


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


_ANY_ORDER = {"mean-of-all-cells": 1 / 2, "absent-as-zero": 1 / 3, "absent-as-one": 2 / 3}
_CLASS_ORDERS = [
    one_number("classes_first", 3 / 5, _ANY_ORDER | {"class-order-swapped": 11 / 30, "zero-scores-dropped": 13 / 20}),
    one_number("images_first", 11 / 30, _ANY_ORDER | {"class-order-swapped": 3 / 5, "zero-scores-dropped": 11 / 20}),
]
_EXCLUDED = {"ignored-for-excluded": 8 / 15, "background-averaged": 137 / 315, "classes-pooled": 6 / 13}
_IGNORED = {"excluded-for-ignored": 19 / 42, "background-averaged": 16 / 45, "classes-pooled": 6 / 11}
_IGNORE_OR_EXCLUDE = [
    one_number("miou_excluded", 19 / 42, _EXCLUDED | {"recall": 13 / 20}),
    one_number("miou_ignored", 8 / 15, _IGNORED | {"recall": 13 / 20, "ignored-by-prediction": 7 / 12}),
]


def _pooled_miou(pred: np.ndarray, target: np.ndarray, n_classes: int) -> float:
    counts = count_labels(pred, target, n_classes, ignore=VOID)
    return aggregate(counts, "iou", over="pixels-then-classes", empty="skip").value


def _struck(pred: np.ndarray, target: np.ndarray, out: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pixels that are in no class on either side."""
    return np.where(out, VOID, pred), np.where(out, VOID, target)


def _coded_in_bytes(pred: np.ndarray, target: np.ndarray, n: int) -> tuple[np.ndarray, np.ndarray]:
    """The confusion matrix's `target * n + pred`, left in uint8."""
    wanted, predicted = np.divmod(target * np.uint8(n) + pred, n)
    return _struck(predicted, wanted, target == VOID)


def _known_areas(pred: np.ndarray, target: np.ndarray, axes: tuple[int, ...]) -> tuple[Any, ...]:
    i, a, b, _ = scoring.areas(pred, target, axes)
    return i, a, b, a.sum(axis=1, keepdims=True)


def _scored_maps(
    pred: np.ndarray,
    target: np.ndarray,
    n_classes: int,
    *,
    ids: Step = lambda pred, target, n: range(n),
    void: Step = lambda pred, target: _struck(pred, target, target == VOID),
    coding: Step = lambda pred, target, n: (pred, target),
    **steps: Any,
) -> Any:
    classes = np.array(ids(pred, target, n_classes), int)[:, None, None]
    return scoring.score(*(labels[:, None] == classes for labels in coding(*void(pred, target), n_classes)), **steps)


def _regrouped(change: Step) -> Step:
    return lambda pred, target: (change(pred), change(target))


def _seen_or_void(pred: np.ndarray, target: np.ndarray, n: int) -> np.ndarray:
    return np.union1d(pred, target)


_MIOU_STEPS = Steps(
    _scored_maps,
    Slip("void-counted", void=[lambda p, t: (p, t)]),
    Slip(
        "void-as-background", void=[lambda p, t: (p, t * (t != VOID)), lambda p, t: (p * (t != VOID), t * (t != VOID))]
    ),
    Slip("void-as-correct", void=[lambda p, t: (p, np.where(t == VOID, p, t))]),
    Slip("void-as-class", void=[lambda p, t: (p, t), lambda p, t: _struck(p, t, t == VOID)], ids=[_seen_or_void]),
    Slip("void-as-class", void=[lambda p, t: (p, t)], coding=[lambda p, t, n: (p, t.clip(0, n - 1))]),
    Slip("presence-before-void", ids=[lambda p, t, n: np.union1d(p, t[t != VOID])], empty=[0, 1, np.nan]),
    Slip("wrong-pixels-ignored", void=[lambda p, t: _struck(p, t, (t == VOID) | (t == 0))]),
    Slip("images-not-pooled", axes=[scoring.IMAGE]),
    Slip(
        "images-not-pooled",
        axes=[scoring.IMAGE],
        select=[_regrouped(lambda m: m.swapaxes(0, 1)), _regrouped(lambda m: np.concatenate(m)[None])],
    ),
    Slip("classes-pooled", axes=[(0, 1, 2, 3)]),
    Slip("classes-not-separated", select=[_regrouped(lambda masks: masks[:, 1:].any(axis=1, keepdims=True))]),
    Slip("one-image-only", select=scoring.parts(np.s_[:1], np.s_[-1:])),
    Slip("accuracy", axes=[(0, 1, 2, 3)], bottom=[lambda i, a, b, n: a]),
    *scoring.IOU,
    Slip("uint8-overflow", coding=[_coded_in_bytes]),
    Slip("absent-as-one", empty=[1]),
    Slip("absent-as-zero", empty=[0]),
    Slip("absent-as-nan", empty=[np.nan]),
    Slip("marker-averaged", empty=[-1]),
    Slip("class-not-in-target-dropped", weight=[lambda i, a, b, n: a > 0]),
    Slip("class-not-predicted-dropped", weight=[lambda i, a, b, n: b > 0, lambda i, a, b, n: a * b > 0]),
    Slip("zero-scores-dropped", weight=[lambda i, a, b, n: i > 0]),
    Slip("background-left-out", ids=[lambda p, t, n: range(1, n)]),
    Slip("class-range-short", ids=[lambda p, t, n: range(n - 1), lambda p, t, n: range(t[t != VOID].max() + 1)]),
    Slip("classes-weighted", classes=[lambda means, a, b: a]),
    Slip("one-class-scored", over_classes=[lambda scores, _: scores[0], lambda scores, _: scores[-1]]),
    Slip("not-averaged", over_classes=[lambda scores, _: scores]),
    *scoring.summary_slips("over_classes"),
    count=_known_areas,
    axes=scoring.STACK,
    empty=scoring.SKIP,
    absent=scoring.SKIP,
)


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
        ([[[1]], [[0]]], [[[1]], [[1]]], 2),
        ([[[18, 0]]], [[[18, 0]]], 19),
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
    yield *probes.large_pair(1, dtype=np.uint8), 2


def _mean_of_present(scores: np.ndarray) -> float:
    present = scores[scores >= 0]
    if not present.size:
        raise ValueError("Every class is absent.")
    return present.mean()


def _averaged(
    scores: np.ndarray,
    *,
    entries: Step = lambda scores: scores,
    unmark: Step = lambda scores: scores[scores != -1],
    keep: Step = lambda scores: np.ones(len(scores)),
    summary: Step = scoring.mean,
) -> Any:
    left = unmark(entries(scores))
    return scoring.summarize(summary, left, keep(left))


def _removed_while_looping(scores: np.ndarray) -> np.ndarray:
    left = scores.tolist()
    for score in left:
        if score == -1:
            left.remove(score)
    return np.array(left)


_MARKER_STEPS = Steps(
    _averaged,
    Slip("marker-averaged", unmark=[lambda s: s, lambda s: s * len(s) / (s != -1).sum()]),
    Slip("absent-as-zero", unmark=[lambda s: s.clip(0)]),
    Slip("absent-as-one", unmark=[np.abs]),
    Slip("absent-as-nan", unmark=[lambda s: np.where(s == -1, np.nan, s)]),
    Slip("some-markers-left", unmark=[lambda s: np.delete(s, np.flatnonzero(s == -1)[:1]), _removed_while_looping]),
    Slip("stops-at-marker", unmark=[lambda s: s[np.logical_and.accumulate(s != -1)]]),
    Slip("wrong-entries-kept", unmark=[lambda s: s[s == -1], lambda s: s[s != 0], lambda s: s[abs(s) != 1]]),
    Slip("selector-averaged", unmark=[lambda s: (s != -1) * 1.0, lambda s: np.flatnonzero(s != -1) * 1.0]),
    Slip("zero-scores-dropped", keep=[lambda s: s != 0]),
    Slip("dropped-by-position", entries=[lambda s: s[1:], lambda s: s[:-1]]),
    Slip("dropped-by-position", unmark=[lambda s: s[:-1], lambda s: np.sort(s)[1:], lambda s: s[s > s.min()]]),
    Slip("one-class-scored", summary=[lambda s, _: s[0], lambda s, _: s[-1]]),
    Slip("not-averaged", summary=[lambda s, _: s]),
    Slip("integer-division", summary=[lambda s, _: s.sum() // len(s)]),
    *scoring.summary_slips("summary"),
)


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
        steps=_ENCODING_STEPS,
        draw=lambda labels, n_classes: _draw_maps(labels=labels),
    ),
    ValueExercise(
        id="class-orders",
        title="two orders by hand",
        points=1,
        names=("classes_first", "images_first"),
        hints=(
            "Each order takes three small means, and then the mean of those three.",
            "Averaging over the classes first means along each row. An empty entry is neither added nor counted; "
            "a 0 is both.",
            "The row of image 0 has the mean (0.8 + 0.4) / 2, and the column of the cross has (0.4 + 0.2) / 2. "
            "Do the other rows and columns in the same way.",
        ),
        parts=_CLASS_ORDERS,
    ),
    ValueExercise(
        id="ignore-or-exclude",
        title="ignored or excluded",
        points=1,
        names=("miou_excluded", "miou_ignored"),
        hints=(
            "Count TP, FP and FN for class 1 and for class 2. Then ask which of those pixels ignoring removes.",
            "Excluding keeps every pixel. Ignoring removes the first four, where the target is 0, and no others.",
            "With every pixel kept, class 1 has TP 2, FP 2 and FN 2. One of those FPs lies among the first four "
            "pixels. Do the same for class 2, and average the two IoUs each time.",
        ),
        parts=_IGNORE_OR_EXCLUDE,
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
        steps=_MIOU_STEPS,
        forbids=(count_labels, aggregate),
        draw=lambda pred, target, n_classes: _draw_maps(target=target, pred=pred),
    ),
    FunctionExercise(
        id="minus-one",
        title="a marker is not a score",
        points=1,
        names=("mean_of_present",),
        hints=(
            "Which entries are scores, and which are not? Be careful with 0.",
            "Indexing an array with a bool array of its own shape keeps the entries where that is True.",
            "`scores != -1` is True for the classes that have a score. Select those, and take their mean.",
        ),
        reference=_mean_of_present,
        probes=_class_scores,
        steps=_MARKER_STEPS,
    ),
]
