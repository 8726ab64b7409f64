"""Chapter 5: model-written answers for the checker, and its pictures."""

import re
from fractions import Fraction
from statistics import fmean

import numpy as np
import pytest

from glyphlab import aggregate, binary_mask_metrics, count_pixels, global_binary_metrics, summarize
from glyphlab.data import examples
from glyphlab.viz.chapters import ch05

from .answers import right, wrong
from .course import optional_sections, run_master
from .means import (
    RIGHT_MEANS,
    SLIPS,
    WRONG_MEANS,
    WRONG_SHAPES,
    agreement,
    along,
    each,
    in_float32,
    in_place,
    ious,
    mean_of,
    overwrites,
    pixel_loops,
    ratio,
    sizes,
)

for mean in RIGHT_MEANS:
    right("mean-iou", mean)
for mistake, mean in WRONG_MEANS + WRONG_SHAPES:
    wrong("mean-iou", mistake, mean)
wrong("mean-iou", "changes-input", in_place(in_float32))
wrong("mean-iou", "changes-input recall", overwrites)
wrong("mean-iou", None, lambda p, t: binary_mask_metrics(p, t)[0].mean())
wrong("mean-iou", None, lambda p, t: summarize(p, t)[2])
wrong("mean-iou", None, lambda p, t: aggregate(count_pixels(p, t), "iou", over="images", empty="one").value)


def totals(terms):
    def pooled(p, t):
        top, bottom = map(sum, zip(*(terms(*x) for x in each(p, t)), strict=True))
        return top / bottom if bottom else 0.0

    return pooled


pooled = totals(lambda i, u, a, b: (i, u))
right("global-iou", pooled)
right("global-iou", lambda p, t: Fraction(*map(sum, zip(*pixel_loops(p, t), strict=True))))
right("global-iou", lambda p, t: np.average(ious(p, t), weights=(p | t).sum((1, 2, 3))))
right("global-iou", lambda p, t: (p * t).mean(dtype=np.float32) / np.maximum(p, t).mean(dtype=np.float32))
right("global-iou", lambda p, t: (p & t).sum() / ((p & t).sum() + (p & ~t).sum() + (~p & t).sum()))
for mistake, slip in SLIPS:
    wrong("global-iou", mistake, lambda p, t, slip=slip: slip(*sizes(p, t)))
for mistake, answer in [
    ("accuracy", lambda p, t: (p == t).mean()),
    ("divided-by-image", lambda p, t: (p & t).mean()),
    ("overlap-counted-twice", lambda p, t: (p * t).sum() / (p + t).sum()),
    ("uint8-overflow", lambda p, t: sum((p & t).ravel()) / sum((p | t).ravel())),
    ("uint8-overflow", lambda p, t: (i := int(p.ravel() @ t.ravel())) / (p.sum() + t.sum() - i)),
    ("uint8-as-bool", lambda p, t: (p & t).sum() / ((p & t).sum() + abs(t - p).sum())),
    ("mean-for-global", along((2, 3))),
    ("mean-for-global", along((2, 3), np.nan)),
    ("mean-for-global", lambda p, t: fmean(i / u for i, u, _, _ in each(p, t))),
    ("mean-for-global", mean_of(ratio, lambda i, u, a, b: u)),
    ("wrong-axes", along(0)),
    ("not-averaged", ious),
    ("array-for-number", lambda p, t: (p & t).sum((0, 2, 3)) / (p | t).sum((0, 2, 3))),
    ("one-image-only", lambda p, t: pooled(p[-1:], t[-1:])),
    ("image-left-out", lambda p, t: pooled(p[1:], t[1:])),
    ("sum-not-divided", lambda p, t: sum(ious(p, t))),
    ("divided-by-image-count", lambda p, t: pooled(p, t) / len(p)),
    ("agreement-for-overlap", lambda p, t: agreement(p, t, None)),
    ("background-scored", lambda p, t: pooled(1 - p, 1 - t)),
    ("best-or-worst", lambda p, t: min(ious(p, t))),
    ("image-and-stack-mixed", lambda p, t: (p[-1] & t[-1]).sum() / (p | t).sum()),
    ("wrong-weights", lambda p, t: np.average(ious(p, t), weights=t.sum((1, 2, 3)))),
    ("empty-pairs-counted", totals(lambda i, u, a, b: (i, u) if u else (1, 1))),
    ("empty-targets-dropped", totals(lambda i, u, a, b: (i, u) if a else (0, 0))),
    ("empty-predictions-dropped", totals(lambda i, u, a, b: (i, u) if b else (0, 0))),
    ("zero-scores-dropped", totals(lambda i, u, a, b: (i, u) if i else (0, 0))),
    ("changes-input", in_place(pooled)),
    (None, lambda p, t: global_binary_metrics(p, t)[0]),
    (None, lambda p, t: count_pixels(p, t).sum().iou),
]:
    wrong("global-iou", mistake, answer)

TARGETS = np.array([[1, 1, 1, 1], [1, 0, 0, 0], [1, 0, 0, 0]])
LARGE_ONLY, SMALL_ONLY = TARGETS * [[1], [0], [0]], TARGETS * [[0], [1], [1]]
right("reversal", TARGETS, SMALL_ONLY, LARGE_ONLY)
right("reversal", *(x.reshape(3, 1, 2, 2) for x in (TARGETS, SMALL_ONLY, LARGE_ONLY)))
wrong("reversal", "winners-swapped", TARGETS, LARGE_ONLY, SMALL_ONLY)
wrong("reversal", "equal-unions", [[1, 1], [1, 1]], [[1, 1], [1, 0]], [[1, 0], [0, 0]])
wrong("reversal", None, TARGETS, TARGETS, LARGE_ONLY)
wrong("reversal", None, TARGETS, LARGE_ONLY, LARGE_ONLY)
wrong("reversal", None, LARGE_ONLY, SMALL_ONLY, LARGE_ONLY)
wrong("reversal", None, TARGETS, SMALL_ONLY.T, LARGE_ONLY)

right("same-mean", np.full(3, 0.6), [0, 1, 1, 0, 1] * 2)
wrong("same-mean", "spread-raises-dice", [1, 1, 1, 0, 0], [0.6, 0.6])
wrong("same-mean", None, [0.6, 0.6], [1, 0.2])
wrong("same-mean", None, [0.5, 0.7], [1, 1, 1, 0, 0])
wrong("same-mean", None, [0.6, 0.6], [1, 0])
wrong("same-mean", None, [0.6, 0.6], [1.2, 0])

right("batches", Fraction(9, 20), 0.371, 0.603)
wrong("batches", "batches-pooled", 0.63, 0.63, 0.63)
wrong("batches", "batch-is-a-mean", 0.5, 0.5, 0.5)
wrong("batches", "batches-weighted", 0.45, 126 / 170 * 3 / 4, 0.603)
wrong("batches", "last-batch-dropped", 0.45, 126 / 170, 0.603)
wrong("batches", "order-ignored", 0.45, 0.371, 0.45)


ONE, SKIP, ZERO, DROP, GLOBAL = ch05.RULES


@pytest.mark.parametrize(
    ("rule", "metric", "winner", "score"),
    [
        (ONE, "iou", "Steady", (4 / 2 + 2) / 6),
        (SKIP, "iou", "Eager", (1 / 2 + 3) / 6),
        (SKIP, "dice", "Steady", 2 / 3),
        (ZERO, "dice", "Eager", (2 / 3 + 3) / 6),
        (DROP, "iou", "Eager", (1 / 2 + 3) / 4),
        (GLOBAL, "iou", "Bulk", 144 / 162),
        (GLOBAL, "dice", "Bulk", 288 / 306),
    ],
)
def test_the_winner_and_the_area_of_its_bars(rule, metric, winner, score):
    shown = ch05.leaderboard().draw(rule, metric).alt
    assert shown.startswith(f"1. {winner}. {'IoU' if metric == 'iou' else 'Dice'} {score:.3f}")
    models, target = ch05.contest()
    heights, widths = ch05.shares(count_pixels(models[winner], target), metric, *ch05.RULES[rule])
    assert heights @ widths == pytest.approx(score, abs=1e-12)


def test_other_masks_may_tie_or_have_no_score():
    blank = np.zeros((20, 2, 2), bool)
    board = ch05.leaderboard_of({"A": blank, "B": blank, "C": ~blank}, blank)
    assert all(line in board.draw(ONE, "iou").alt for line in ("1. A. IoU 1.000", "1. B.", "3. C. IoU 0.000"))
    assert "2. A. undefined (0/0)" in board.draw(GLOBAL, "iou").alt


def test_equal_targets_allow_either_order_of_mean_and_global():
    target = np.zeros((2, 1, 6, 6), bool)
    target[:, 0, 2:4, 2:4] = True
    pred = target.copy()
    pred[1, 0, 1:5, 1:5] = True
    assert summarize(pred, target)[:2] == pytest.approx((2 / 5, 5 / 8), abs=1e-12)
    pred[0] = False
    assert summarize(pred, target)[:2] == pytest.approx((1 / 5, 1 / 8), abs=1e-12)


def test_pictures_that_other_chapters_borrow_fit_half_a_screen():
    models, target = ch05.contest()
    renamed = ch05.leaderboard_of({f"A team with a long name, {name}": pred for name, pred in models.items()}, target)
    boards = [board.draw(rule, "dice") for board in (ch05.leaderboard(), renamed) for rule in ch05.RULES]
    for picture in [*boards, ch05.images(*examples.three_pairs())]:
        svg = picture.svg()
        assert int(re.findall(r'width="(\d+)', svg)[0]) <= 660
        assert min(map(int, re.findall(r'font-size="(\d+)', svg))) >= 12


def test_the_core_runs_without_the_optional_sections():
    names, _ = run_master("05_aggregation_traps", optional_sections("05_aggregation_traps"))
    assert "mean_iou" in names and "in_twos" not in names
