"""Chapter 5: model-written answers for the checker, and its pictures."""

from fractions import Fraction
from statistics import fmean

import numpy as np
import pytest

from glyphlab import aggregate, binary_mask_metrics, count_pixels, global_binary_metrics, summarize
from glyphlab.viz.chapters import ch05

from .answers import right, wrong


def sizes(p, t):
    """Overlap, union, target and prediction, as Python integers."""
    return tuple(int(np.count_nonzero(x)) for x in (p & t, p | t, t, p))


def each(p, t):
    return [sizes(x, y) for x, y in zip(p, t, strict=True)]


def ious(p, t):
    return [i / u if u else 1.0 for i, u, _, _ in each(p, t)]


def mean_of(score, keep=lambda i, u, a, b: True):
    def mean(p, t):
        kept = [score(*x) if x[1] else 1.0 for x in each(p, t) if keep(*x)]
        return sum(kept) / len(kept) if kept else 0.0

    return mean


def along(axis, empty=1.0):
    def mean(p, t):
        union = (p | t).sum(axis)
        return np.where(union == 0, empty, (p & t).sum(axis) / union).mean()

    return mean


def ratio(i, u, a, b):
    return i / u


def pixel_loops(pred, target):
    counts = []
    for n in range(pred.shape[0]):
        both = either = 0
        for r in range(pred.shape[2]):
            for c in range(pred.shape[3]):
                both += bool(pred[n, 0, r, c] and target[n, 0, r, c])
                either += bool(pred[n, 0, r, c] or target[n, 0, r, c])
        counts.append((both, either))
    return counts


def in_float32(p, t):
    p, t = (x.reshape(len(x), -1).astype(np.float32) for x in (p, t))
    both = (p * t).sum(1)
    union = p.sum(1) + t.sum(1) - both
    return np.divide(both, union, out=np.ones_like(both), where=union > 0).mean()


def python_sum(p, t):
    pairs = [(sum((x & y).ravel()), sum((x | y).ravel())) for x, y in zip(p, t, strict=True)]
    return np.mean([i / u if u else 1 for i, u in pairs])


def with_minus(p, t):
    both, errors = (p * t).sum((1, 2, 3)), np.abs(p - t).sum((1, 2, 3))
    return np.nan_to_num(both / (both + errors), nan=1).mean()


def with_tilde(p, t):
    tp, fp, fn = (np.logical_and(x, y).sum((1, 2, 3)) for x, y in [(p, t), (p, ~t), (~p, t)])
    return np.nan_to_num(tp / (tp + fp + fn), nan=1).mean()


def converted(p, t):
    dice = mean_of(lambda i, u, a, b: 2 * i / (a + b))(p, t)
    return dice / (2 - dice)


def in_place(score):
    def spoil(p, t):
        value = score(p, t)
        t *= 0
        return value

    return spoil


def overwrites(p, t):
    p &= t
    return fmean(ious(p, t))


def agreement(p, t, axis=(1, 2, 3)):
    union = (p | t).sum(axis)
    return np.where(union, (p == t).sum(axis) / union, 1).mean()


def never_reset(p, t):
    both, either, found = 0, 0, []
    for i, u, _, _ in each(p, t):
        both, either = both + i, either + u
        found.append(both / either if either else 1)
    return fmean(found)


def returns_early(p, t):
    found = []
    for i, u, _, _ in each(p, t):
        if u == 0:
            return 1.0
        found.append(i / u)
    return fmean(found)


# Slips in the formula for one pair, from (overlap, union, target, prediction).
SLIPS = [
    ("recall", lambda i, u, a, b: i / a),
    ("recall", lambda i, u, a, b: i / max(a, 1)),
    ("precision", lambda i, u, a, b: i / b if b else 1),
    ("precision", lambda i, u, a, b: i / b),
    ("dice-for-iou", lambda i, u, a, b: 2 * i / (a + b)),
    ("overlap-counted-twice", lambda i, u, a, b: i / (a + b)),
    ("overlap-not-in-union", lambda i, u, a, b: np.float64(i) / (u - i)),
    ("overlap-not-in-union", lambda i, u, a, b: i / (u - i) if u - i else 1),
    ("twice-over-union", lambda i, u, a, b: 2 * i / u),
    ("upside-down", lambda i, u, a, b: u / i),
    ("one-minus-score", lambda i, u, a, b: (u - i) / u),
    ("integer-division", lambda i, u, a, b: i // u),
    ("rounded", lambda i, u, a, b: round(i / u, 4)),
    ("percentage", lambda i, u, a, b: 100 * i / u),
    ("smoothing-constant", lambda i, u, a, b: i / (u + 1e-7)),
    ("smoothing-constant", lambda i, u, a, b: (i + 1e-6) / (u + 1e-6)),
    ("smoothing-constant", lambda i, u, a, b: (i + 1) / (u + 1)),
    ("always-one", lambda i, u, a, b: u / u),
    ("wrong-numerator", lambda i, u, a, b: b / u),
    ("sizes-only", lambda i, u, a, b: min(a, b) / max(a, b)),
    ("one-mask-in-denominator", lambda i, u, a, b: i / max(a, b)),
    ("overlap-added", lambda i, u, a, b: i / (a + b + i)),
    ("errors-misweighed", lambda i, u, a, b: i / (i + 2 * (u - i))),
    ("precision-and-recall-averaged", lambda i, u, a, b: (i / a + i / b) / 2 if i else 0),
    ("count-for-score", lambda i, u, a, b: i),
    ("missing-brackets", lambda i, u, a, b: np.float64(i) / a + b - i),
    ("any-for-count", lambda i, u, a, b: float(i > 0)),
    (None, lambda i, u, a, b: (i / u) ** 2),
]

# Per-image means of (N, 1, H, W) uint8 stacks. Chapter 10 builds its answers on these too.
RIGHT_MEANS = [
    along((1, 2, 3)),
    along((-2, -1)),
    in_float32,
    lambda p, t: sum(Fraction(i, u) if u else 1 for i, u in pixel_loops(p, t)) / Fraction(len(p)),
    lambda p, t: np.nan_to_num(count_pixels(p, t).iou, nan=1).mean(),
]
WRONG_MEANS = [
    *((mistake, mean_of(slip)) for mistake, slip in SLIPS),
    ("accuracy", lambda p, t: (p == t).mean()),
    ("accuracy", along(1)),
    ("divided-by-image empty-as-zero", lambda p, t: (p & t).mean()),
    ("one-minus-score", lambda p, t: 1 - fmean(ious(p, t))),
    ("rounded", lambda p, t: round(fmean(ious(p, t)), 3)),
    ("percentage", lambda p, t: 100 * fmean(ious(p, t))),
    ("smoothing-constant empty-as-zero", lambda p, t: fmean(i / (u + 1e-8) for i, u, _, _ in each(p, t))),
    ("uint8-overflow", python_sum),
    ("uint8-as-bool", with_minus),
    ("overlap-added", with_tilde),
    ("agreement-for-overlap", agreement),
    ("background-scored", lambda p, t: fmean(ious(1 - p, 1 - t))),
    ("totals-not-reset", never_reset),
    ("image-and-stack-mixed", lambda p, t: ((p & t).sum((2, 3)) / (p | t).sum()).mean()),
    ("images-mispaired", lambda p, t: fmean(ious(p, [t[0]] * len(p)))),
    ("empty-pair-decides-all", returns_early),
    ("equal-scores-merged", lambda p, t: fmean(set(ious(p, t)))),
    *(("wrong-axes", along(axis)) for axis in (-1, 0, (0, 1), (1, 2), (0, 1, 2))),
    ("one-image-only", lambda p, t: ious(p, t)[0]),
    ("one-image-only", lambda p, t: ious(p, t)[-1] / len(p)),
    ("image-left-out", lambda p, t: fmean(ious(p, t)[1:])),
    ("sum-not-divided", lambda p, t: sum(ious(p, t))),
    ("wrong-divisor", lambda p, t: sum(ious(p, t)) / (len(p) - 1)),
    ("median", lambda p, t: np.median(ious(p, t))),
    ("best-or-worst", lambda p, t: max(ious(p, t))),
    ("global-for-mean", along(None)),
    ("global-for-mean empty-nan", lambda p, t: sizes(p, t)[0] / sizes(p, t)[1]),
    ("wrong-weights", lambda p, t: np.average(ious(p, t), weights=t.sum((1, 2, 3)))),
    ("mean-converted", converted),
    ("empty-nan", along((2, 3), np.nan)),
    ("empty-nan", lambda p, t: fmean(i / u for i, u, _, _ in each(p, t))),
    ("empty-as-zero", lambda p, t: fmean(i / max(u, 1) for i, u, _, _ in each(p, t))),
    ("empty-skipped", mean_of(ratio, lambda i, u, a, b: u)),
    ("empty-skipped", lambda p, t: np.nanmean(count_pixels(p, t).iou)),
    ("empty-targets-dropped", mean_of(ratio, lambda i, u, a, b: a)),
    ("empty-predictions-dropped", mean_of(ratio, lambda i, u, a, b: b)),
    ("zero-scores-dropped", mean_of(ratio, lambda i, u, a, b: i)),
    ("empty-target-as-one", mean_of(lambda i, u, a, b: i / u if a else 1)),
    ("empty-prediction-as-one", mean_of(lambda i, u, a, b: i / u if b else 1)),
    ("either-empty-as-one", mean_of(lambda i, u, a, b: i / u if a and b else 1)),
    ("no-overlap-as-one", mean_of(lambda i, u, a, b: i / u if i else 1)),
]
WRONG_SHAPES = [("not-averaged", ious), ("array-for-number", lambda p, t: np.array([fmean(ious(p, t))]))]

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
