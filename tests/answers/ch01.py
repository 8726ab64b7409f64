from itertools import product

import numpy as np

from glyphlab import count_pixels

from . import right, wrong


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
    ("wrong-row-length", lambda m: {(k // m.shape[0], k % m.shape[0]) for k, on in enumerate(m.flat) if on}),
    ("values-for-addresses", lambda m: {m[r, c] for r, c in grid(*m.shape) if m[r, c]}),
    ("size-for-set", lambda m: len(np.argwhere(m))),
    ("part-of-the-scan", lambda m: {(r, line.index(True)) for r, line in enumerate(m.tolist()) if True in line}),
    ("edge-skipped", lambda m: set(map(tuple, np.argwhere(m[:-1, :-1])))),
    ("index-never-fits", lambda m: {(r, c) for r, c in grid(len(m) + 1, len(m[0]) + 1) if m[r, c]}),
    ("height-width-swapped", lambda m: {(r, c) for r, c in grid(*m.T.shape) if m[r, c]}),
    ("rows-and-columns-crossed", lambda m: {(r, c) for r in np.where(m)[0] for c in np.where(m)[1]}),
    ("diagonal-only", lambda m: {(k, k) for k in range(min(m.shape)) if m[k, k]}),
    ("not-a-sets-method", lambda m: {set().append(at) for at in np.argwhere(m)}),
    ("always-empty", lambda m: {at for at in grid(*m.shape) if m[at] is True}),
    ("empty-set-forgotten", lambda m: {at for at in grid(*m.shape) if m[at]} or {}),
    ("nothing-returned", lambda m: set().update(map(tuple, np.argwhere(m)))),
    (None, lambda m: set(map(tuple, np.argwhere(m) * 2))),
]:
    wrong("mask-to-set", mistake, answer)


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
wrong("set-to-mask", "row-column-swapped", painter(lambda r, c: (c, r)))
wrong("set-to-mask", "counted-from-one", painter(lambda r, c: (r - 1, c - 1)))
wrong("set-to-mask", "background-for-foreground", painter(lambda r, c: (r, c), np.ones, 0))
wrong("set-to-mask", "whole-rows", painter(lambda r, c: [r, c]))
for mistake, answer in [
    ("always-empty", lambda pixels, shape: np.zeros(shape)),
    ("slice-for-address", painter(lambda r, c: (slice(r), slice(c)))),
    ("all-foreground", painter(lambda r, c: (r, c), np.ones)),
    ("height-width-swapped", painter(lambda r, c: (r, c), lambda shape: np.zeros(shape, bool).T)),
    ("square-only", painter(lambda r, c: (r, c), lambda shape: np.zeros([shape[0]] * 2, bool))),
    ("size-off-by-one", painter(lambda r, c: (r, c), lambda shape: np.zeros(np.add(shape, 1), bool))),
    (
        "shape-ignored",
        lambda p, s: [[(r, c) in p for c in range(max(c for _, c in p) + 1)] for r in range(max(p)[0] + 1)],
    ),
    ("edge-skipped", lambda p, s: painter(lambda r, c: (r, c))([at for at in p if min(at) > 0], s)),
    ("part-of-the-scan", lambda p, s: painter(lambda r, c: (r, c))([at for at in p if at[0] == 0], s)),
    ("rows-and-columns-crossed", lambda p, s: painter(lambda r, c: (r, c))([(r, c) for r, _ in p for _, c in p], s)),
    ("flat-positions", lambda p, s: np.array([at in p for at in grid(*s)])),
    ("wrong-row-length", lambda p, s: np.isin(range(s[0] * s[1]), [r + c for r, c in p]).reshape(s)),
    ("index-never-fits", lambda p, s: np.zeros(s, bool)[p]),
    ("nothing-returned", lambda p, s: np.zeros(s).fill(0)),
    (None, lambda p, s: painter(lambda r, c: (r, c))(p, s)[::-1]),
]:
    wrong("set-to-mask", mistake, answer)


@wrong("set-to-mask", "whole-columns")
def one_list_for_every_row(pixels, shape):
    mask = [[0] * shape[1]] * shape[0]
    for r, c in pixels:
        mask[r][c] = 1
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
    ("not-counted", kinds),
    ("not-counted", lambda p, t: [sum(kind) for kind in kinds(p, t)]),
    ("shares-for-counts", lambda p, t: np.array(counts(p, t)) / p.size),
    ("not-four-numbers", lambda p, t: counts(p, t)[:3]),
    ("length-for-count", lambda p, t: [len(np.where(kind)) for kind in kinds(p, t)]),
    ("whether-for-how-many", lambda p, t: [min(count, 1) for count in counts(p, t)]),
    ("part-counted", lambda p, t: counts(p[0], t[0])),
    ("square-only", lambda p, t: (*counts(p, t)[:3], len(p) ** 2 - int((p | t).sum()))),
    ("wrong-image-size", lambda p, t: (*counts(p, t)[:3], len(p) - int((p | t).sum()))),
    ("sizes-compared", lambda p, t: rest_is_tn((p & t).sum(), (more := int(p.sum()) - int(t.sum())), -more, p)),
    ("test-never-changes", lambda p, t: counts(p == 255, t == 255)),
    ("or-for-and", lambda p, t: [((p == x) + (t == y)).sum() for x in (1, 0) for y in (1, 0)]),
    ("array-as-one-truth", lambda p, t: [np.sum(p == x and t == y) for x in (1, 0) for y in (1, 0)]),
    ("wrong-pixels-for-tp", lambda p, t: ((p | t).sum(), *counts(p, t)[1:])),
    ("wrong-pixels-for-fp", lambda p, t: rest_is_tn((p & t).sum(), (p >= t).sum(), (p <= t).sum(), p)),
    ("wrong-pixels-for-fn", lambda p, t: (*counts(p, t)[:2], (p == 0).sum(), counts(p, t)[3])),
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
