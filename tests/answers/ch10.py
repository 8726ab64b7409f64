from fractions import Fraction

import numpy as np

import glyphlab
from glyphlab import binarize, binary_mask_metrics

from . import right, wrong
from .ch05 import RIGHT_MEANS, WRONG_MEANS, WRONG_SHAPES, along, in_place

APART, EQUAL, BLANK = ([[1, 0], [0, 0]], [[0, 0], [0, 1]]), np.ones((2, 3, 3), bool), ([[0]], [[0]])
right("F1", Fraction(1, 2), 0.667, 2 / 3, EQUAL, APART)
right("F1", 0.5, 2 / 3, 2 / 3, ([[0, 0]], [[1, 0]]), EQUAL)
wrong("F1", "dice-for-iou", 2 / 3, 1 / 2, 2 / 3, APART, EQUAL)
wrong("F1", "missing-factor-2", 1 / 2, 6 / 18, 2 / 3, APART, EQUAL)
wrong("F1", "identity-backwards", 1 / 2, 2 / 3, 0.8, APART, EQUAL)
wrong("F1", "empty-pair-as-a-case", 1 / 2, 2 / 3, 2 / 3, EQUAL, BLANK)
wrong("F1", "same-way-twice", 1 / 2, 2 / 3, 2 / 3, APART, ([[0]], [[1]]))
wrong("F1", None, 1 / 2, 2 / 3, 2 / 3, APART, ([[1, 1]], [[1, 0]]))
wrong("F1", None, 1 / 2, 2 / 3, 2 / 3, APART, [[1, 0], [1, 0]])
wrong("F1", None, 1 / 2, 2 / 3, 2 / 3, "disjoint", "equal")
right("F2", 1, 2, 1)
right("F2", 4000.0, np.int64(5000), 4000)
wrong("F2", "overlap-too-large", 2, 9, 3)
wrong("F2", "empty-pair-as-a-case", 0, 0, 0)
for sizes in [(3, 3, 3), (3, 3, 0), (2.5, 3, 1), (3, 3, -1)]:
    wrong("F2", None, *sizes)


def guarded(function):
    def checked(p, t):
        if p.shape != t.shape or len(p.shape) != 4:
            raise ValueError("bad shapes")
        return function(p, t)

    return checked


def by_class(mean):
    def multi(p, t):
        means = [mean(p[:, c : c + 1], t[:, c : c + 1]) for c in range(p.shape[1])]
        return means, sum(means) / len(means)

    return guarded(multi)


def from_table(finish):
    return guarded(lambda p, t: finish(binary_mask_metrics(p, t)[0]))


def unguarded(p, t):
    table = binary_mask_metrics(p, t)[0]
    return table.mean(0), table.mean()


def broadcasts(p, t):
    assert p.ndim == t.ndim == 4
    return unguarded(*np.broadcast_arrays(p, t))


for mean in RIGHT_MEANS:
    right("F3", by_class(mean))
    right("F4", lambda p, t, mean=mean: mean((p > 0.5).astype(np.uint8), t))
for mistake, mean in WRONG_MEANS:
    wrong("F3", mistake, by_class(mean))
for mistake, mean in WRONG_MEANS + WRONG_SHAPES:
    wrong("F4", mistake, lambda p, t, mean=mean: mean((p > 0.5).astype(np.uint8), t))

right("F3", guarded(unguarded))
wrong("F3", "no-input-check", unguarded)
wrong("F3", "no-input-check", broadcasts)
wrong("F3", "changes-input", in_place(guarded(unguarded)))
wrong("F3", None, lambda p, t: glyphlab.dice_iou_multi(p, t))
wrong("F3", "classes-for-images", from_table(lambda j: (j.mean(1), j.mean())))
wrong("F3", "class-0-dropped", from_table(lambda j: (j.mean(0)[1:], j[:, 1:].mean())))
wrong("F3", "class-0-dropped", from_table(lambda j: (j.mean(0), j[:, 1:].mean())))
wrong("F3", "class-0-dropped", lambda p, t: unguarded(p[:, 1:], t[:, 1:]))
wrong("F3", "one-class-only", from_table(lambda j: (j[:, :1].mean(0), j[:, 0].mean())))
wrong("F3", "class-left-out", from_table(lambda j: (j.mean(0)[:-1], j[:, :-1].mean())))
wrong("F3", "classes-weighted", lambda p, t: (m := unguarded(p, t)[0], np.average(m, weights=t.sum((0, 2, 3)))))
wrong("F3", "classes-mispaired", lambda p, t: unguarded(p, t[:, [0] * t.shape[1]]))
wrong(
    "F3", "totals-not-reset", from_table(lambda j: (m := [j[:, : c + 1].mean() for c in range(j.shape[1])], np.mean(m)))
)
wrong("F3", "return-order", from_table(lambda j: (j.mean(), j.mean(0))))
wrong("F3", "half-returned", from_table(lambda j: j.mean(0)))
wrong("F3", "not-averaged", from_table(lambda j: (j, j.mean())))
wrong("F3", "array-for-number", from_table(lambda j: (j.mean(0, keepdims=True), j.mean())))
wrong("F3", "sum-not-divided", from_table(lambda j: (j.mean(0), j.mean(0).sum())))
wrong("F3", "rounded", from_table(lambda j: (np.round(j.mean(0), 4), round(j.mean(), 4))))
wrong("F3", "iou-and-dice", lambda p, t: tuple(x.mean(0) for x in binary_mask_metrics(p, t)))
wrong("F3", "classes-pooled", lambda p, t: (unguarded(p, t)[0], along((1, 2, 3))(p, t)))
wrong("F3", "classes-pooled", lambda p, t: ([along(None)(p, t)] * p.shape[1], along(None)(p, t)))

right("F4-value", 0.429)
wrong("F4-value", "thresholded-value", 1)
wrong("F4-value", "overlap-counted-twice", 0.3)
wrong("F4-value", None, 0.6)


def cut(to_mask):
    return lambda p, t: binary_mask_metrics(to_mask(p), t)[0].mean()


def soft(p, t, eps=0):
    both = (p * t).sum((2, 3))
    return ((both + eps) / (p.sum((2, 3)) + t.sum((2, 3)) - both + eps)).mean()


def threshold_in_place(p, t):
    p[p <= 0.5], p[p > 0.5] = 0, 1
    return cut(np.asarray)(p, t)


right("F4", cut(lambda p: binarize(p, 0.5)))
right("F4", cut(np.round))  # 0.5 rounds to the even number, 0
right("F4", cut(lambda p: np.stack([1 - p, p]).argmax(0)))
wrong("F4", "soft-iou", soft)
wrong("F4", "soft-iou", lambda p, t: soft(p, t, 1e-6))
wrong("F4", "soft-iou", lambda p, t: soft(np.where(p > 0.5, p, 0), t))
wrong("F4", "empty-nan", lambda p, t: soft(p > 0.5, t))
wrong("F4", "smoothing-constant", lambda p, t: soft(p > 0.5, t, 1e-6))
wrong("F4", "cast-to-bool", cut(lambda p: p.astype(bool)))
wrong("F4", "cast-to-bool", cut(lambda p: 1 / (1 + np.exp(-p)) > 0.5))
wrong("F4", "cast-to-int", cut(lambda p: p.astype(np.uint8)))
wrong("F4", "threshold-not-strict", cut(lambda p: p >= 0.5))
wrong("F4", "threshold-not-strict", cut(lambda p: (p + 0.5).astype(int)))
for threshold in (0.05, 0.3, 0.45, 0.51, 0.6, 0.7, 0.9):
    wrong("F4", "other-threshold", cut(lambda p, threshold=threshold: p > threshold))
wrong("F4", "all-background", cut(lambda p: p > 127))
wrong("F4", "all-background", cut(lambda p: p.argmax(1, keepdims=True)))
wrong("F4", "threshold-from-data", cut(lambda p: p > p.mean()))
wrong("F4", "both-metrics-returned", lambda p, t: binary_mask_metrics(p > 0.5, t))
wrong("F4", "threshold-reversed", cut(lambda p: p < 0.5))
wrong("F4", "all-foreground", cut(lambda p: 1 / (1 + np.exp(-p)) >= 0.5))
wrong("F4", "iou-and-dice-averaged", lambda p, t: np.mean(binary_mask_metrics(p > 0.5, t)))
wrong("F4", "changes-input", threshold_in_place)
