"""Chapter 7: model-written answers for the checker, and its pictures."""

import re
from fractions import Fraction
from itertools import takewhile

import numpy as np
import pytest
from sklearn.metrics import confusion_matrix, jaccard_score

from glyphlab import aggregate, count_labels, count_pixels
from glyphlab.viz.chapters import ch07

from .answers import equivalent, right, wrong
from .course import master, run_master

right("one-hot", lambda x, n: np.eye(n, dtype=np.float32)[x].transpose(0, 3, 1, 2))
right("one-hot", lambda x, n: x[:, None] == np.arange(n).reshape(1, n, 1, 1))
right("one-hot", lambda x, n: [[[[int(v == c) for v in row] for row in image] for c in range(n)] for image in x])
wrong("one-hot", "class-axis-misplaced", lambda x, n: np.eye(n)[x])
wrong("one-hot", "class-axis-misplaced", lambda x, n: np.array([x == c for c in range(n)]))
wrong("one-hot", "reshaped-not-moved", lambda x, n: np.eye(n)[x].reshape(x.shape[0], n, x.shape[1], x.shape[2]))
wrong("one-hot", "classes-from-data", lambda x, n: np.stack([x == c for c in sorted(set(x.flat))], 1))
wrong("one-hot", "classes-from-data", lambda x, n: np.moveaxis(np.eye(x.max() + 1)[x], -1, 1))
wrong("one-hot", "no-background-channel", lambda x, n: np.stack([x == c + 1 for c in range(n)], 1))
wrong("one-hot", "ids-in-masks", lambda x, n: np.stack([np.where(x == c, x, 0) for c in range(n)], 1))


def filled(x, n, classes):
    out = np.zeros((len(x), n, *x.shape[1:]))
    for c in classes:
        out[:, c] = x == c
    return out


for mistake, answer in [
    ("rows-and-columns-swapped", lambda x, n: np.eye(n)[x].swapaxes(1, 3)),
    ("wrong-number-of-axes", lambda x, n: np.concatenate([x == c for c in range(n)], axis=1)),
    ("last-channel-missing", lambda x, n: filled(x, n, range(n - 1))),
    ("wrong-number-of-channels", lambda x, n: filled(x, n + 1, range(n + 1))),
    ("wrong-comparison", lambda x, n: np.stack([x >= c for c in range(n)], 1)),
    ("channels-all-alike", lambda x, n: np.stack([x == 1] * n, 1)),
    ("one-class-encoded", lambda x, n: filled(x, n, [0])),
    ("one-image-only", lambda x, n: np.array([[x[0] == c for c in range(n)]])),
    ("mask-not-0-and-1", lambda x, n: np.stack([np.where(x == c, 255, 0) for c in range(n)], 1)),
    ("nothing-returned", lambda x, n: print(filled(x, n, range(n)))),
    (None, lambda x, n: filled(x[:, ::-1], n, range(n))),
]:
    wrong("one-hot", mistake, answer)

right("class-orders", (0.6 + 0.9 + 0.3) / 3, 0.367)
wrong("class-orders", "class-order-swapped", 11 / 30, 0.6)
wrong("class-orders", "mean-of-all-cells", 0.6, 3 / 6)
wrong("class-orders", "absent-as-zero", 3 / 9, 3 / 9)
wrong("class-orders", "absent-as-one", 6 / 9, 6 / 9)
wrong("class-orders", "zero-scores-dropped", 0.6, (0.8 + 0.3) / 2)

EXCLUDED, IGNORED = (2 / 6 + 4 / 7) / 2, (2 / 5 + 4 / 6) / 2
right("ignore-or-exclude", EXCLUDED, Fraction(8, 15))
wrong("ignore-or-exclude", "ignored-for-excluded excluded-for-ignored", IGNORED, EXCLUDED)
wrong("ignore-or-exclude", "excluded-for-ignored", EXCLUDED, EXCLUDED)
wrong("ignore-or-exclude", "background-averaged", (2 / 5 + 2 / 6 + 4 / 7) / 3, IGNORED)
wrong("ignore-or-exclude", "background-averaged", EXCLUDED, (0 + 2 / 5 + 4 / 6) / 3)
wrong("ignore-or-exclude", "ignored-by-prediction", EXCLUDED, (2 / 4 + 4 / 6) / 2)
wrong("ignore-or-exclude", "classes-pooled", (2 + 4) / (6 + 7), IGNORED)
wrong("ignore-or-exclude", "recall", EXCLUDED, (2 / 4 + 4 / 5) / 2)


@right("pooled-miou")
def loops(pred, target, n):
    both, either = [0] * n, [0] * n
    for p, t in zip(pred.flat, target.flat, strict=True):
        if t != 255:
            both[t] += int(p == t)
            for c in {p, t}:
                either[c] += 1
    scores = [Fraction(i, u) for i, u in zip(both, either, strict=True) if u]
    return sum(scores) / len(scores)


@right("pooled-miou")
def confusion(pred, target, n):
    keep = target < n
    table = np.bincount(n * target[keep].astype(int) + pred[keep], minlength=n * n).reshape(n, n).astype("f4")
    return np.nanmean(np.diag(table) / (table.sum(0) + table.sum(1) - np.diag(table)))


right(
    "pooled-miou", lambda p, t, n: np.nanmean([count_pixels(p == c, t == c, valid=t < n).sum().iou for c in range(n)])
)


def sizes(p, t, n, void=255):
    p, t = p[t != void], t[t != void]
    return np.array([[np.sum((p == c) & (t == c)), np.sum((p == c) | (t == c))] for c in range(n)]).T


def ious(*args):
    return np.divide(*sizes(*args))


def miou(*args):
    return np.nanmean(ious(*args))


for mistake, answer in [
    ("void-counted", lambda p, t, n: miou(p, t, n, 99)),
    ("void-as-background", lambda p, t, n: miou(p, t * (t != 255), n)),
    ("background-left-out", lambda *x: np.nanmean(ious(*x)[1:])),
    ("absent-as-one", lambda *x: np.mean([i / u if u else 1 for i, u in sizes(*x).T])),
    ("absent-as-zero", lambda p, t, n: np.nansum(ious(p, t, n)) / n),
    ("absent-as-nan", lambda *x: np.mean(ious(*x))),
    ("zero-scores-dropped", lambda *x: np.mean([i / u for i, u in sizes(*x).T if i])),
    ("class-not-in-target-dropped", lambda p, t, n: ious(p, t, n)[np.unique(t[t != 255])].mean()),
    ("images-not-pooled", lambda p, t, n: np.mean([miou(a, b, n) for a, b in zip(p, t, strict=True)])),
    ("classes-pooled", lambda *x: np.divide(*sizes(*x).sum(axis=1))),
    ("dice-for-iou", lambda *x: np.mean([2 * i / (u + i) for i, u in sizes(*x).T if u])),
    ("overlap-counted-twice", lambda *x: np.mean([i / (u + i) for i, u in sizes(*x).T if u])),
    ("rounded", lambda *x: round(miou(*x), 4)),
    ("percentage", lambda *x: 100 * miou(*x)),
    ("one-image-only", lambda p, t, n: miou(p[:1], t[:1], n)),
    ("void-as-correct", lambda p, t, n: miou(p, np.where(t < n, t, p), n)),
    ("void-as-class", lambda p, t, n: miou(p, np.minimum(t, n - 1), n)),
    ("presence-before-void", lambda p, t, n: np.mean([x for c, x in enumerate(ious(p, t, n)) if c in p or c in t])),
    ("wrong-pixels-ignored", lambda p, t, n: miou(p[t > 0], t[t > 0], n)),
    ("class-range-short", lambda p, t, n: np.nanmean([i / u for i, u in sizes(p, t, n).T[: n - 1]])),
    ("class-not-predicted-dropped", lambda p, t, n: ious(p, t, n)[np.unique(p[t < n])].mean()),
    ("classes-weighted", lambda p, t, n: ious(p, t, n)[t[t < n]].mean()),
    ("classes-not-separated", lambda p, t, n: count_pixels(p[t < n][None] > 0, t[t < n][None] > 0).iou),
    ("accuracy", lambda p, t, n: np.mean(p[t < n] == t[t < n])),
    ("recall", lambda p, t, n: np.mean([np.mean(p[t == c] == c) for c in range(n) if c in t])),
    ("precision", lambda p, t, n: np.nanmean([np.mean(t[(p == c) & (t < n)] == c) for c in range(n)])),
    ("divided-by-image", lambda p, t, n: np.mean([i / np.sum(t < n) for i, u in sizes(p, t, n).T if u])),
    (None, lambda *x: miou(*x) ** 2),
]:
    wrong("pooled-miou", mistake, answer)
for mistake, score in [
    ("overlap-not-in-union", lambda i, u: i / (u - i)),
    ("twice-over-union", lambda i, u: 2 * i / u),
    ("upside-down", lambda i, u: u / i),
    ("uint8-overflow", lambda i, u: i.astype("u1") / u.astype("u1")),
    ("smoothing-constant", lambda i, u: (i + 1) / (u + 1)),
]:
    wrong("pooled-miou", mistake, lambda *x, score=score: np.mean([score(i, u) for i, u in sizes(*x).T if u]))


@wrong("pooled-miou", "agreement-for-overlap")
def agreement(p, t, n):
    p, t = p[t < n], t[t < n]
    return np.mean([np.sum((p == c) == (t == c)) / np.sum((p == c) | (t == c)) for c in {*p, *t}])


wrong("pooled-miou", "marker-averaged", lambda *x: np.mean([i / u if u else -1 for i, u in sizes(*x).T]))
for mistake, finish in [
    ("one-class-scored", lambda kept: kept[0]),
    ("not-averaged", lambda kept: kept),
    ("sum-not-divided", sum),
    ("median", np.median),
    ("wrong-divisor", lambda kept: sum(kept) / (len(kept) + 1)),
    ("integer-division", lambda kept: int(np.mean(kept))),
    ("array-for-number", lambda kept: np.mean(kept, keepdims=True)),
    ("nothing-returned", lambda kept: print(np.mean(kept))),
]:
    wrong("pooled-miou", mistake, lambda *x, finish=finish: finish([i / u for i, u in sizes(*x).T if u]))
    wrong("minus-one", mistake, lambda s, finish=finish: finish([x for x in s if x != -1]))

right("minus-one", lambda s: np.nanmean(np.where(s == -1, np.nan, s)))
right("minus-one", lambda s: sum(x for x in s if x >= 0) / sum(1 for x in s if x >= 0))
right("minus-one", lambda s: np.mean(s, where=s > -1, dtype=np.float32))
wrong("minus-one", "marker-averaged", lambda s: np.nanmean(s))
wrong("minus-one", "absent-as-zero", lambda s: s[s != -1].sum() / len(s))
wrong("minus-one", "absent-as-one", lambda s: np.where(s == -1, 1, s).mean())
wrong("minus-one", "absent-as-nan", lambda s: np.mean([np.nan if x == -1 else x for x in s]))
wrong("minus-one", "zero-scores-dropped", lambda s: np.mean([x for x in s if x > 0]))
wrong("minus-one", "rounded", lambda s: s[s >= 0].mean().round(3))
wrong("minus-one", "percentage", lambda s: s[s >= 0].mean() * 100)
wrong("minus-one", "dropped-by-position", lambda s: np.mean(s[: len(s) - 1]))
wrong("minus-one", "stops-at-marker", lambda s: np.mean(list(takewhile(lambda x: x != -1, s))))
wrong("minus-one", "wrong-entries-kept", lambda s: np.mean([x for x in s if x]))
wrong("minus-one", "selector-averaged", lambda s: np.mean(np.where(s != -1)))
wrong("minus-one", "equal-scores-merged", lambda s: np.mean(list(set(s) - {-1})))
wrong("minus-one", None, lambda s: np.std(s[s >= 0]))


@wrong("minus-one", "some-markers-left")
def removes_one(scores):
    scores = list(scores)
    if -1 in scores:
        scores.remove(-1)
    return sum(scores) / len(scores)


@wrong("minus-one", "changes-input")
def overwrites(scores):
    scores[scores == -1] = np.nan
    return np.nanmean(scores)


@wrong("pooled-miou", "uint8-overflow")
def confusion_in_bytes(p, t, n):
    matrix = np.bincount((t * n + p)[t < n], minlength=n * n).reshape(n, n)
    return np.nanmean(matrix.diagonal() / (matrix.sum(0) + matrix.sum(1) - matrix.diagonal()))


@wrong("pooled-miou", "void-counted background-left-out")
def objects_alone(p, t, n):
    unions = {c: np.sum((p == c) | (t == c)) for c in range(1, n)}
    return np.mean([np.sum((p == c) & (t == c)) / union for c, union in unions.items() if union])


wrong("pooled-miou", "percentage absent-as-one", lambda *x: 100 * np.mean([i / u if u else 1 for i, u in sizes(*x).T]))
wrong("minus-one", "zero-scores-dropped rounded", lambda s: round(s[s > 0].mean(), 2))
wrong("one-hot", "class-axis-misplaced classes-from-data", lambda x, n: np.eye(x.max() + 1)[x])


def shown(over, empty="skip", background=False):
    return re.findall(r">([^<]+)</text>", ch07.averaging_grid().draw(over, empty, background).svg())


@pytest.mark.parametrize(
    ("over", "empty", "background", "score"),
    [
        ("classes-then-images", "skip", False, 5 / 12),
        ("images-then-classes", "skip", False, 7 / 24),
        ("cells", "skip", False, 7 / 16),
        ("pixels-then-classes", "skip", False, 11 / 32),
        ("pixels-then-classes", "zero", False, 11 / 48),
        ("pixels-and-classes", "one", False, 22 / 37),
        ("classes-then-images", "one", False, (1 + 1 / 4 + 1 / 2 + 5) / 9),
        ("pixels-and-classes", "skip", True, 135 / 165),
        *((over, "zero", False, 7 / 36) for over in ("classes-then-images", "images-then-classes", "cells")),
    ],
)
def test_grid_shows_the_score(over, empty, background, score):
    words = shown(over, empty, background)
    assert words[words.index("Score") + 1] == f"{score:.3f}"


@pytest.mark.parametrize(
    ("over", "empty", "heading", "margin"),
    [
        ("classes-then-images", "skip", "Row mean", "0.500|of 2 entries|0.250|of 1 entry|0.500|of 1 entry"),
        ("images-then-classes", "one", "Mean", "0.583|of 3 entries|0.667|of 3 entries|1.000|of 3 entries"),
        ("pixels-then-classes", "skip", "Pooled", "0.688|22 / 32|0.000|0 / 5|absent|skipped"),
    ],
)
def test_margin_shows_the_first_step(over, empty, heading, margin):
    words = shown(over, empty)
    assert "|".join(words[words.index(heading) + 1 : words.index("Score")]) == margin


equivalent("pooled-miou", "target, pred = (pred[known], target[known])", "without the void, IoU is symmetric")


def test_pooled_miou_is_the_macro_jaccard_of_the_known_pixels(lesson):
    pred, target = ch07.three_images()
    target[:, 1] = 255
    expected = jaccard_score(target[target != 255], pred[target != 255], average="macro")
    assert lesson["pooled_miou"](pred, target, 4) == pytest.approx(expected)


@pytest.fixture(scope="module")
def lesson():
    """The variables at the end of the chapter."""
    return run_master("07_many_classes")[0]


def test_the_confusion_matrix_is_scikit_learns_and_pools_each_class(lesson):
    pred, target = lesson["named"], lesson["labelled"]
    assert (target == 255).any()
    assert (lesson["matrix"] == confusion_matrix(target[target != 255], pred[target != 255])).all()
    pooled = aggregate(count_labels(pred, target, 4, ignore=255), "iou", over="pixels-then-classes", empty="skip")
    assert lesson["class_iou"].mean() == pytest.approx(pooled.value, abs=1e-12)


def test_the_drawn_matrix_has_fn_in_the_row_and_fp_in_the_column():
    words = re.findall(r">([^<]+)</text>", ch07.confusion(np.array([[9, 1], [2, 5]]), marked=1).svg())
    assert {"FP 1", "FN 2", "TP 5", "IoU of the ring = 5 / (7 + 6 − 5) = 0.6250"} <= set(words)


def test_the_confusion_matrix_gives_no_exercise_away():
    cells = master("07_many_classes").cells
    first = next(place for place, cell in enumerate(cells) if "bincount" in cell.source)
    assert not any("answer" in cell.metadata for cell in cells[first:])
