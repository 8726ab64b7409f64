"""Chapter 1's pictures and feedback, and model-written answers to its exercises."""

from itertools import product

import numpy as np
import pytest

from glyphlab import check, count_pixels
from glyphlab.data import examples
from glyphlab.viz.chapters import ch01
from glyphlab.viz.picture import MARGIN

from .answers import right, wrong


@pytest.mark.parametrize(
    ("side", "shown"),
    [
        (5, "Blank. TP 0  FP 0  FN 9  TN 16. accuracy 64.00%"),
        (5, "Whole box. TP 9  FP 16  FN 0  TN 0. accuracy 36.00%"),
        (10, "One stroke. TP 5  FP 0  FN 4  TN 91. accuracy 96.00%"),
        (29, "Blank. TP 0  FP 0  FN 9  TN 832. accuracy 98.93%"),
        (30, "Blank. TP 0  FP 0  FN 9  TN 891. accuracy 99.00%"),
    ],
)
def test_growing_background(side, shown):
    assert shown in ch01.growing_background().draw(side=side).alt


def test_the_pictures_fit_half_a_screen():
    eager, defect = examples.accuracy_trap()
    growing = ch01.growing_background()
    pictures = [
        ch01.two_models(eager, eager, defect),
        ch01.where_accuracy_comes_from(defect, eager=eager),
        ch01.gallery(*np.zeros((2, 6, 24, 24))),
        growing.draw(side=growing.controls["side"].max),
    ]
    assert max(picture.width for picture in pictures) + 2 * MARGIN <= 660


def test_not_on_uint8_spoils_only_tn():
    p, t = (mask.astype(np.uint8) for mask in ch01.pair_to_count())
    assert [kind.sum() for kind in (p & t, p & ~t, ~p & t)] == [2, 6, 3]
    assert (~p & ~t).sum() > 100 * p.size


def test_addresses_are_row_then_column():
    alt = ch01.numbered(np.array([[0, 0, 1], [1, 0, 0]]), "Mask").alt
    assert "2 rows and 3 columns, with foreground at (0, 2), (1, 0)" in alt


def test_the_bars_split_the_accuracy_trap():
    pred, target = examples.accuracy_trap()
    alt = ch01.where_accuracy_comes_from(target, eager=pred, blank=np.zeros_like(pred)).alt
    assert "TP 6, FP 30, TN 540" in alt and "FN 6, TN 570" in alt


@pytest.mark.parametrize(("side", "words"), [(10, "98%, which is below"), (20, "99.5%, which is above")])
def test_a_near_miss_of_99_percent_is_told_which_way(side, words):
    pred, target = np.zeros((2, side, side))
    pred[0, 0] = target[1, 1] = 1
    assert words in str(check("ninety-nine", pred, target))


def test_each_count_by_hand_earns_its_share():
    assert "`hand_tp`, `hand_fp`, `hand_fn`. That earns 75% of the points" in str(check("count-by-hand", 2, 6, 3, ...))


def grid(height, width):
    return product(range(height), range(width))


right("mask-to-set", lambda m: {(r, c) for r, c in grid(*m.shape) if m[r][c]})
right("mask-to-set", lambda m: set(zip(*np.where(m), strict=True)))
right("mask-to-set", lambda m: frozenset(map(tuple, np.argwhere(m))))
wrong("mask-to-set", "row-column-swapped", lambda m: {(x, y) for y, x in np.argwhere(m)})
wrong("mask-to-set", "counted-from-one", lambda m: set(map(tuple, np.argwhere(m) + 1)))
wrong("mask-to-set", "background-for-foreground", lambda m: set(map(tuple, np.argwhere(m == 0))))
wrong("mask-to-set", "every-pixel", lambda m: set(grid(*m.shape)))
wrong("mask-to-set", "not-a-set", lambda m: [(r, c) for r, c in grid(*m.shape) if m[r, c]])
wrong("mask-to-set", "rows-and-columns-apart", lambda m: np.where(m))
wrong("mask-to-set", "square-only", lambda m: {(r, c) for r, c in grid(len(m), len(m)) if m[r][c]})
wrong("mask-to-set", "flat-positions", lambda m: set(np.flatnonzero(m)))
wrong("mask-to-set", "address-not-a-tuple", lambda m: set(np.argwhere(m)))
for mistake, answer in [
    ("values-for-addresses", lambda m: {m[r, c] for r, c in grid(*m.shape) if m[r, c]}),
    ("part-of-mask", lambda m: set(map(tuple, np.argwhere(m[:-1, :-1])))),
    ("index-never-fits", lambda m: {(r, c) for r, c in grid(len(m) + 1, len(m[0]) + 1) if m[r, c]}),
    ("height-width-swapped", lambda m: {(r, c) for r, c in grid(*m.T.shape) if m[r, c]}),
    ("rows-and-columns-crossed", lambda m: {(r, c) for r in np.where(m)[0] for c in np.where(m)[1]}),
    ("always-empty", lambda m: {at for at in grid(*m.shape) if m[at] is True}),
    ("empty-set-forgotten", lambda m: {at for at in grid(*m.shape) if m[at]} or {}),
    ("nothing-returned", lambda m: set().update(map(tuple, np.argwhere(m)))),
    (None, lambda m: set(map(tuple, np.argwhere(m) * 2))),
]:
    wrong("mask-to-set", mistake, answer)
wrong("mask-to-set", "row-column-swapped not-a-set", lambda m: [(x, y) for y, x in np.argwhere(m)])
wrong("mask-to-set", "counted-from-one not-a-set", lambda m: np.argwhere(m) + 1)
wrong("mask-to-set", "row-column-swapped counted-from-one", lambda m: {(x + 1, y + 1) for y, x in np.argwhere(m)})


@wrong("mask-to-set", "not-a-sets-method")
def starts_with_a_dict(mask):
    found = {}
    for r, c in np.argwhere(mask):
        found.add((r, c))
    return found


@wrong("mask-to-set", "part-of-mask")
def returns_after_one_row(mask):
    for r, line in enumerate(mask):
        return {(r, c) for c, on in enumerate(line) if on}


def painter(index, start=np.zeros, value=1):
    def to_mask(pixels, shape):
        mask = start(shape)
        for r, c in pixels:
            mask[index(r, c)] = value
        return mask

    return to_mask


right("set-to-mask", painter(lambda r, c: (r, c), lambda shape: np.full(shape, False)))
wrong("set-to-mask", "not-bool", painter(lambda r, c: (r, c)))
right("set-to-mask", lambda pixels, shape: [[(r, c) in pixels for c in range(shape[1])] for r in range(shape[0])])
right("set-to-mask", lambda pixels, shape: np.reshape([p in pixels for p in grid(*shape)], shape))
wrong("set-to-mask", "row-column-swapped not-bool", painter(lambda r, c: (c, r)))
wrong("set-to-mask", "counted-from-one not-bool", painter(lambda r, c: (r - 1, c - 1)))
wrong("set-to-mask", "background-for-foreground", painter(lambda r, c: (r, c), np.ones, 0))
wrong("set-to-mask", "whole-rows not-bool", painter(lambda r, c: [r, c]))
for mistake, answer in [
    ("always-empty", lambda pixels, shape: np.zeros(shape, bool)),
    ("every-pixel not-bool", painter(lambda r, c: (r, c), np.ones)),
    ("height-width-swapped", painter(lambda r, c: (r, c), lambda shape: np.zeros(shape, bool).T)),
    ("square-only", painter(lambda r, c: (r, c), lambda shape: np.zeros([shape[0]] * 2, bool))),
    ("size-off-by-one", painter(lambda r, c: (r, c), lambda shape: np.zeros(np.add(shape, 1), bool))),
    (
        "shape-ignored",
        lambda p, s: [[(r, c) in p for c in range(max(c for _, c in p) + 1)] for r in range(max(p)[0] + 1)],
    ),
    ("rows-and-columns-crossed", lambda p, s: np.outer(*(np.isin(range(s[k]), [at[k] for at in p]) for k in (0, 1)))),
    ("flat-positions", lambda p, s: np.array([at in p for at in grid(*s)])),
    ("index-never-fits", lambda p, s: np.zeros(s, bool)[p]),
    ("nothing-returned", lambda p, s: np.zeros(s).fill(0)),
    (None, lambda p, s: painter(lambda r, c: (r, c))(p, s)[::-1]),
]:
    wrong("set-to-mask", mistake, answer)


@wrong("set-to-mask", "whole-columns")
def one_list_for_every_row(pixels, shape):
    mask = [[False] * shape[1]] * shape[0]
    for r, c in pixels:
        mask[r][c] = True
    return mask


@wrong("set-to-mask", "one-pixel-only")
def returns_early(pixels, shape):
    mask = np.zeros(shape, bool)
    for r, c in pixels:
        mask[r, c] = True
        return mask


@wrong("set-to-mask", "empty-set-forgotten")
def unpacks(pixels, shape):
    mask = np.zeros(shape, bool)
    rows, cols = zip(*pixels, strict=True)
    mask[rows, cols] = True
    return mask


@wrong("set-to-mask", "empty-set-forgotten")
def indexes_with_nothing(pixels, shape):
    mask = np.zeros(shape, bool)
    mask[tuple(zip(*pixels, strict=True))] = True
    return mask


@wrong("set-to-mask", "changes-input")
def uses_up_the_set(pixels, shape):
    mask = np.zeros(shape, bool)
    while pixels:
        mask[pixels.pop()] = True
    return mask


@wrong("set-to-mask", "row-column-swapped empty-set-forgotten not-bool")
def unpacks_x_and_y(pixels, shape):
    mask = np.zeros(shape)
    xs, ys = zip(*pixels, strict=True)
    mask[ys, xs] = 1
    return mask


right("count-by-hand", 2, 6, 3, 13)
wrong("count-by-hand", "fp-fn-swapped", 2, 3, 6, 13)
wrong("count-by-hand", "agreement-for-one-count", 15, 6, 3, 0)
wrong("count-by-hand", "sizes-for-errors", 2, 8, 5, 9)
wrong("count-by-hand", "tn-includes-errors", 2, 6, 3, 24 - 5)
wrong("count-by-hand", "overlap-removed-twice", 2, 6, 3, 24 - 5 - 8)
wrong("count-by-hand", None, 3, 5, 2, 14)


def kinds(p, t):
    return (p == 1) & (t == 1), p > t, p < t, (p == 0) & (t == 0)


def counts(p, t):
    return tuple(int(kind.sum()) for kind in kinds(p, t))


def rest_is_tn(tp, fp, fn, p):
    return tp, fp, fn, p.size - int(tp) - int(fp) - int(fn)


def from_sizes(tp, p, t):
    fp, fn = p.sum() - tp, t.sum() - tp
    return tp, fp, fn, np.uint64(p.size) - tp - fp - fn


def products(p, t):
    return p * t, p * (1 - t), (1 - p) * t, (1 - p) * (1 - t)


right("four-counts", counts)
right("four-counts", lambda p, t: np.bincount((2 * p + t).ravel(), minlength=4)[::-1])
right("four-counts", lambda p, t: [x.sum(dtype=np.float32) for x in products(p, t)])
right("four-counts", lambda p, t: rest_is_tn((p & t).sum(), (p & ~t).sum(), (~p & t).sum(), p))


@right("four-counts")
def loops(pred, target):
    tally = {(1, 1): 0, (1, 0): 0, (0, 1): 0, (0, 0): 0}
    for r, c in grid(*pred.shape):
        tally[pred[r, c], target[r, c]] += 1
    return tuple(tally.values())


for mistake, answer in [
    ("fp-fn-swapped", lambda p, t: counts(t, p)),
    ("counts-out-of-order", lambda p, t: np.bincount((2 * t + p).ravel(), minlength=4)),
    ("sizes-for-errors", lambda p, t: rest_is_tn((p & t).sum(), p.sum(), t.sum(), p)),
    ("agreement-for-one-count", lambda p, t: ((p == t).sum(), *counts(p, t)[1:])),
    ("tn-includes-errors", lambda p, t: (*counts(p, t)[:3], (t == 0).sum())),
    ("overlap-removed-twice", lambda p, t: (*counts(p, t)[:3], p.size - int(p.sum()) - int(t.sum()))),
    ("errors-merged", lambda p, t: rest_is_tn((p & t).sum(), (p - t > 0).sum(), (t - p > 0).sum(), p)),
    ("uint8-not", lambda p, t: ((p & t).sum(), (p & ~t).sum(), (~p & t).sum(), (~(p | t)).sum())),
    ("uint8-not", lambda p, t: [np.count_nonzero(x) for x in (p & t, p & ~t, ~p & t, ~p & ~t)]),
    ("uint8-subtraction", lambda p, t: ((p & t).sum(), (p - t == 1).sum(), (p - t == -1).sum(), (p + t == 0).sum())),
    ("uint8-subtraction", lambda p, t: rest_is_tn((p * t).sum(), (p - t).sum(), (t - p).sum(), p)),
    ("uint8-overflow", lambda p, t: [sum(sum(x)) for x in products(p, t)]),
    ("uint8-overflow", lambda p, t: (p.ravel() @ t.ravel(), *counts(p, t)[1:])),
    ("uint8-overflow", lambda p, t: [sum(x).sum() for x in products(p, t)]),
    ("uint8-overflow", lambda p, t: [x.sum(dtype=np.int16) for x in kinds(p, t)]),
    ("uint8-overflow", lambda p, t: np.array(counts(p, t)).astype(np.uint16)),
    ("uint8-overflow", lambda p, t: from_sizes(np.vdot(p, t), p, t)),
    ("agreement-for-one-count", lambda p, t: from_sizes((p == t).sum(), p, t)),
    ("fp-fn-swapped uint8-not", lambda p, t: [x.sum() for x in (p & t, ~p & t, p & ~t, ~p & ~t)]),
    ("fp-fn-swapped uint8-overflow", lambda p, t: [sum(sum(x)) for x in products(t, p)]),
    ("errors-merged tn-includes-errors", lambda p, t: [x.sum() for x in (p & t, p != t, t != p, t == 0)]),
    (
        "fp-fn-swapped agreement-for-one-count tn-includes-errors",
        lambda p, t: [x.sum() for x in (p == t, p < t, p > t, p == 0)],
    ),
    ("not-counted", kinds),
    ("not-counted", lambda p, t: [sum(kind) for kind in kinds(p, t)]),
    ("shares-for-counts", lambda p, t: np.array(counts(p, t)) / p.size),
    ("not-four-numbers", lambda p, t: counts(p, t)[:3]),
    ("length-for-count", lambda p, t: [len(np.where(kind)) for kind in kinds(p, t)]),
    ("part-of-mask", lambda p, t: counts(p[0], t[0])),
    ("wrong-image-size", lambda p, t: (*counts(p, t)[:3], len(p) ** 2 - int((p | t).sum()))),
    ("wrong-image-size", lambda p, t: (*counts(p, t)[:3], len(p) - int((p | t).sum()))),
    ("test-never-changes", lambda p, t: counts(p == 255, t == 255)),
    ("or-for-and", lambda p, t: [((p == x) + (t == y)).sum() for x in (1, 0) for y in (1, 0)]),
    ("array-as-one-truth", lambda p, t: [np.sum(p == x and t == y) for x in (1, 0) for y in (1, 0)]),
    ("wrong-pixels-for-tp", lambda p, t: ((p | t).sum(), *counts(p, t)[1:])),
    ("wrong-pixels-for-fp", lambda p, t: rest_is_tn((p & t).sum(), (p < t).sum(), (p < t).sum(), p)),
    ("wrong-pixels-for-fn", lambda p, t: (*counts(p, t)[:2], (p != t).sum(), counts(p, t)[3])),
    ("wrong-pixels-for-tn", lambda p, t: (*counts(p, t)[:3], (p | t).sum())),
    ("nothing-returned", lambda p, t: print(counts(p, t))),
    (None, lambda p, t: ((c := count_pixels(p, t)).tp, c.fp, c.fn, c.tn)),
]:
    wrong("four-counts", mistake, answer)


def row(length, *on):
    return [[int(k in on) for k in range(length)]]


right("ninety-nine", row(200, 0), row(200, 1))
right("ninety-nine", np.reshape(row(400, 0, 1, 2), (20, 20)), np.reshape(row(400, 399), (20, 20)) == 1)
wrong("ninety-nine", "masks-overlap", row(100, 0, 1), row(100, 0))
wrong("ninety-nine", None, row(100), row(100, 0))
wrong("ninety-nine", None, row(100, 0), row(100))
wrong("ninety-nine", None, row(100, 0), row(100, 1))
wrong("ninety-nine", None, row(201, 0), row(201, 1))
