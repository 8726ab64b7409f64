"""Exercises of chapter 1."""

from collections.abc import Iterator
from itertools import permutations, product
from operator import itemgetter, mul
from typing import Any

import numpy as np

from ... import viz
from ...counts import count_pixels
from ...viz.chapters.ch01 import pair_to_count
from .. import probes
from ..counterexample import Probe
from ..functions import FunctionExercise
from ..json_values import numbers_in, same, with_numbers
from ..scoring import Step
from ..steps import Slip, Steps, Unspecified
from ..values import Part, ValueExercise, expect, masks, one_number, require


def _some(pixels: Any) -> list[Any]:
    """For slips that, with no pixels, make one answer fail and another carry on."""
    if not pixels:
        raise Unspecified
    return list(pixels)


def _to_set(
    mask: np.ndarray,
    *,
    size: Step = lambda h, w: (h, w),
    part: Any = np.s_[:, :],
    is_on: Step = lambda mask, r, c: mask[r, c],
    keep: Step = list,
    shift: int = 0,
    index: Step = lambda r, c, w: (r, c),
    gather: Step = set,
) -> Any:
    rows, cols = (range(length)[cut] for length, cut in zip(size(*mask.shape), part, strict=True))
    found = [(r, c) for r, c in product(rows, cols) if is_on(mask, r, c)]
    return gather([index(r + shift, c + shift, mask.shape[1]) for r, c in keep(found)])


def _to_mask(
    pixels: set[tuple[int, int]],
    shape: tuple[int, int],
    *,
    if_empty: Step | None = None,
    size: Step = lambda h, w: (h, w),
    start: bool = False,
    keep: Step = list,
    shift: int = 0,
    index: Step = lambda r, c, w: (r, c),
    finish: Step = lambda mask, pixels: mask,
    dtype: type = bool,
) -> Any:
    if if_empty and not pixels:
        return if_empty(shape)
    mask = np.full(size(*shape), start)
    try:
        for r, c in keep(pixels):
            mask[index(r + shift, c + shift, shape[1])] = True
    except IndexError:  # an answer that asks `(r, c) in pixels` of its own grid does not fail here
        raise Unspecified from None
    return finish(mask, pixels).astype(dtype)


_CUTS = np.s_[:1, :], np.s_[-1:, :], np.s_[:-1, :-1], np.s_[:-1, :], np.s_[:, :-1], np.s_[1:, 1:]
_EITHER_WAY = [
    Slip("row-column-swapped", index=[lambda r, c, w: (c, r)]),
    Slip("counted-from-one", shift=[1, -1]),
    Slip("height-width-swapped", size=[lambda h, w: (w, h)]),
    Slip("square-only", size=[lambda h, w: (h, h), lambda h, w: (w, w)]),
    Slip("one-pixel-only", keep=[lambda pixels: _some(pixels)[:1], lambda pixels: _some(pixels)[-1:]]),
    Slip("rows-and-columns-crossed", keep=[lambda pixels: [(r, c) for r, _ in pixels for _, c in pixels]]),
    Slip("always-empty", keep=[lambda pixels: []]),
]
_TO_SET = Steps(
    _to_set,
    *_EITHER_WAY,
    Slip("row-column-swapped", is_on=[lambda mask, r, c: mask[c, r]]),
    Slip("background-for-foreground", is_on=[lambda mask, r, c: not mask[r, c]]),
    Slip("every-pixel", is_on=[lambda mask, r, c: True]),
    Slip("part-of-mask", part=_CUTS),
    Slip("index-never-fits", size=[lambda h, w: (h + 1, w + 1)]),
    Slip("flat-positions", index=[lambda r, c, w: r * w + c]),
    Slip("values-for-addresses", index=[lambda r, c, w: True]),
    Slip("address-not-a-tuple", index=[lambda r, c, w: [r, c]]),
    Slip(
        "rows-and-columns-apart", gather=[lambda found: np.transpose(_some(found)), lambda found: set(np.ravel(found))]
    ),
    Slip("not-a-set", gather=[list, lambda found: list(set(found)), lambda found: dict.fromkeys(found, True)]),
    Slip("empty-set-forgotten", gather=[lambda found: set(found) or None, lambda found: set(found) or {}]),
    Slip(
        "not-a-sets-method",
        gather=[lambda found: found.add if found else {}, lambda found: found.add if found else set()],
    ),
)
_TO_MASK = Steps(
    _to_mask,
    *_EITHER_WAY,
    # It claims `keep`, or with nothing kept it would look like the next.
    Slip("background-for-foreground", finish=[lambda mask, pixels: ~mask], keep=[list], dtype=[bool, int]),
    Slip("every-pixel", start=[True]),
    Slip("size-off-by-one", size=[lambda h, w: (h + 1, w + 1), lambda h, w: (h - 1, w - 1)]),
    Slip("shape-ignored", finish=[lambda mask, pixels: mask[tuple(map(slice, np.max(_some(pixels), axis=0) + 1))]]),
    Slip("whole-rows", index=[lambda r, c, w: [r, c], lambda r, c, w: r]),
    Slip("whole-columns", index=[lambda r, c, w: np.s_[:, c]]),
    Slip("flat-positions", finish=[lambda mask, pixels: mask.ravel()]),
    # With no pixels, `mask[()] = True` fills the mask, unpacking raises ValueError, and indexing IndexError.
    Slip(
        "empty-set-forgotten", if_empty=[lambda s: np.ones(s, bool), lambda s: min(()), lambda s: s[2], lambda s: None]
    ),
    Slip("not-bool", dtype=[int]),
)


def _four_counts(
    pred: np.ndarray,
    target: np.ndarray,
    *,
    part: Any = np.s_[:, :],
    read: Step = lambda mask: mask == 1,
    tp: Step = lambda p, t: p & t,
    fp: Step = lambda p, t: p & ~t,
    fn: Step = lambda p, t: ~p & t,
    tn: Step = lambda p, t: ~p & ~t,
    count: Step = lambda pixels: int(pixels.sum()),
    by_sizes: bool = False,
    total: Step | None = None,
    report: Step = tuple,
) -> Any:
    """Some answers take FP and FN as each mask's size less TP, and TN as the rest of a `total`."""
    p, t = read(pred[part]), read(target[part])
    counts = [count(kind(p, t)) for kind in (tp, fp, fn, tn)]
    if by_sizes:
        counts[1:3] = count(p) - counts[0], count(t) - counts[0]
    if total:
        counts[3] = total(*pred.shape) - sum(counts[:3])
    return report(counts)


def _carried(mistake: str, **steps: list[Step]) -> Iterator[Slip]:
    """A wrong count, alone and with those that some answers work out from it."""
    yield from (Slip(mistake, **steps), Slip(mistake, **steps, total=[mul]))
    if "tp" in steps:
        yield Slip(mistake, **steps, by_sizes=[True], total=[mul, None])


_FOUR_COUNTS = Steps(
    _four_counts,
    Slip("fp-fn-swapped", report=[itemgetter(0, 2, 1, 3)]),
    Slip(
        "counts-out-of-order", report=[itemgetter(*order) for order in permutations(range(4)) if order[::3] != (0, 3)]
    ),
    Slip("uint8-not", tn=[lambda p, t: ~np.uint8(p | t), lambda p, t: ~np.uint8(p | t) != 0]),
    Slip("uint8-not", fp=[lambda p, t: p], fn=[lambda p, t: t], tn=[lambda p, t: p | ~p]),  # in `np.logical_and`
    *_carried("uint8-subtraction", fp=[lambda p, t: np.uint8(p) - t], fn=[lambda p, t: np.uint8(t) - p]),
    *_carried("uint8-subtraction", fn=[lambda p, t: np.uint8(p) - t == -1]),
    *_carried("errors-merged", fp=[np.not_equal], fn=[np.not_equal]),
    *_carried("sizes-for-errors", fp=[lambda p, t: p], fn=[lambda p, t: t]),
    *_carried("agreement-for-one-count", tp=[np.equal]),
    Slip("agreement-for-one-count", tn=[np.equal]),
    Slip("tn-includes-errors", tn=[lambda p, t: ~p, lambda p, t: ~t, lambda p, t: ~(p & t)]),
    Slip("overlap-removed-twice", tn=[lambda p, t: 1 - p - t]),
    Slip("wrong-image-size", total=[lambda h, w: h, lambda h, w: h * h]),
    Slip("or-for-and", tp=[np.logical_or], fp=[np.greater_equal], fn=[np.less_equal], tn=[lambda p, t: ~p | ~t]),
    *_carried("wrong-pixels-for-tp", tp=[np.logical_or, lambda p, t: p, lambda p, t: t]),
    *_carried("wrong-pixels-for-fp", fp=[np.less, np.not_equal]),
    *_carried("wrong-pixels-for-fn", fn=[np.greater, np.not_equal]),
    Slip("wrong-pixels-for-tn", tn=[np.logical_or, np.logical_and]),
    Slip("array-as-one-truth", read=[lambda mask: np.full((1, 1), bool(mask))]),
    Slip("test-never-changes", read=[lambda mask: mask > 1, lambda mask: mask >= 0]),
    Slip("part-of-mask", part=_CUTS),
    Slip(
        "uint8-overflow", count=[lambda x, dtype=dtype: int(x.sum(dtype=dtype)) for dtype in ("uint8", "int8", "int16")]
    ),
    Slip("uint8-overflow", count=[lambda x: int(np.sum(x.sum(0) % 256))]),  # Python's own `sum` adds the rows in uint8
    *_carried("uint8-overflow", tp=[lambda p, t: (p & t).sum() % 256]),
    Slip("not-counted", count=[np.asarray, lambda x: x.sum(0)]),
    Slip("shares-for-counts", count=[np.mean]),
    Slip("length-for-count", count=[len, np.size, np.ndim]),
    Slip(
        "not-four-numbers",
        report=[itemgetter(0, 1, 2), set, lambda c: dict(zip(("tp", "fp", "fn", "tn"), c, strict=True))],
    ),
)


def _single_masks(rng: np.random.Generator) -> Iterator[Probe]:
    for rows in ([[0, 1], [0, 0]], [[1]], [[0, 1]], [[0], [1]], [[0, 0, 0]], [[1, 0, 1], [0, 0, 1]]):
        yield (np.array(rows, bool),)
    for shape in [(3, 3), (2, 5), (6, 3), (12, 17)]:
        yield (rng.random(shape) < 0.4,)
    # With room round it, the foreground still fits when it is moved or mirrored.
    for start, shape in [(0, (3, 3)), (0, (3, 4)), (0, (5, 3)), (1, (4, 4)), (1, (5, 5)), (1, (6, 4)), (1, (4, 7))]:
        yield (_to_mask({(start, start), (start, start + 1), (start + 1, start + 1)}, shape),)


def _byte_pairs(rng: np.random.Generator) -> Iterator[Probe]:
    each_count_wraps = tuple(mask.T for mask in probes.strip(300, 270, 410, 460))
    for pair in [probes.strip(0, 0, 0, 1), *probes.pairs(rng), each_count_wraps, probes.large_pair()]:
        yield tuple(mask.astype(np.uint8) for mask in pair)


def _same_mask(got: Any, expected: Any) -> bool:
    """Equal, and both of bools or both not: `==` alone takes 1.0 for True."""
    return same(got, expected) and len({set(map(type, numbers_in(mask))) == {bool} for mask in (got, expected)}) == 1


def _same_counts(*results: Any) -> bool:
    """A count below 0 is a huge one in answers whose sums are unsigned."""
    folded = (with_numbers(lambda count: count if 0 <= count < 2**62 else -1, result) for result in results)
    return same(*results) or same(*folded)


def _count_by_hand(pred: np.ndarray, target: np.ndarray) -> list[Part]:
    tp, fp, fn, tn = _four_counts(pred, target)

    def overlap(value: Any) -> viz.Picture:
        expect("hand_tp", value, tp, {"agreement-for-one-count": tp + tn})
        return viz.compare(pred, target)

    too_wide = tn + fp, tn + fn, tn + fp + fn
    return [
        Part(("hand_tp",), overlap),
        one_number("hand_fp", fp, {"fp-fn-swapped": fn, "sizes-for-errors": tp + fp}),
        one_number("hand_fn", fn, {"fp-fn-swapped": fp, "sizes-for-errors": tp + fn}),
        one_number(
            "hand_tn",
            tn,
            {"tn-includes-errors": too_wide, "overlap-removed-twice": tn - tp, "agreement-for-one-count": tp + tn},
        ),
    ]


def _ninety_nine(pred: Any, target: Any) -> viz.Picture:
    pred, target = masks(useless_pred=pred, useless_target=target)
    counts, picture = count_pixels(pred, target), viz.compare(pred, target, side=160)
    require(target.any(), "The target needs some foreground, or there is nothing to find.", picture=picture)
    require(pred.any(), "The prediction needs some foreground: a blank one is too easy.", picture=picture)
    require(not counts.tp, f"Your pair has TP {counts.tp}.", "masks-overlap", picture)
    errors = counts.fp + counts.fn
    require(
        100 * errors == pred.size,
        f"There is no overlap, as asked. But {errors} of your {pred.size} pixels are wrong, so the accuracy is "
        f"{100 * counts.accuracy:.6g}%, which is {'below' if 100 * errors > pred.size else 'above'} 99%.",
        picture=picture,
    )
    return picture


# The references are wrapped, since feedback shows their parameters.
EXERCISES = [
    FunctionExercise(
        id="mask-to-set",
        title="from a mask to a set",
        points=1,
        names=("to_set",),
        hints=(
            "You need the address of every True pixel, each as a tuple `(row, col)`.",
            "Loop over all rows and columns and test `mask[row, col]`, or let `np.argwhere(mask)` find the addresses.",
            "`for row, col in np.argwhere(mask).tolist()` visits each foreground pixel. Add `(row, col)` to a set "
            "that starts as `set()`, and return the set after the loop.",
        ),
        reference=lambda mask: _to_set(mask),
        probes=_single_masks,
        steps=_TO_SET,
        draw=lambda mask: viz.mask(mask, "Mask", side=132),
        shrinks=False,  # most faults would shrink to an empty mask, which shows nothing
    ),
    FunctionExercise(
        id="set-to-mask",
        title="and back again",
        points=1,
        names=("to_mask",),
        hints=(
            "Start from a mask that is all background.",
            "`np.zeros(shape, dtype=bool)` is that mask. Now visit the pixels of the set one at a time.",
            "Inside `for row, col in pixels:`, set `mask[row, col]` to True. Return the mask after the loop has ended.",
        ),
        reference=lambda pixels, shape: _to_mask(pixels, shape),
        probes=lambda rng: [(_to_set(mask), mask.shape) for (mask,) in _single_masks(rng)],
        steps=_TO_MASK,
        mistakes={"index-never-fits": [lambda pixels, shape: np.zeros(shape)[pixels]]},
        agree=_same_mask,
        draw=lambda pixels, shape: viz.mask(_to_mask(pixels, shape), "The right mask", side=132),
        shrinks=False,
    ),
    ValueExercise(
        id="count-by-hand",
        title="four counts by hand",
        points=1,
        names=("hand_tp", "hand_fp", "hand_fn", "hand_tn"),
        hints=(
            "Start with the addresses that appear in both pictures.",
            "The rest of the prediction is one kind of error, and the rest of the target is the other. "
            "Positive and negative name what the prediction said.",
            "FP is the prediction's size minus TP, and FN is the target's size minus TP. TN is what is "
            "left of the 4 × 6 pixels.",
        ),
        parts=_count_by_hand(*pair_to_count()),
    ),
    FunctionExercise(
        id="four-counts",
        title="four counts with NumPy",
        points=2,
        names=("four_counts",),
        hints=(
            "The masks arrive as uint8. Make bool masks of them before anything else.",
            "Each count is two conditions joined by `&`, then `.sum()`. The table in section 1.2 gives the conditions.",
            "With `p = pred == 1` and `t = target == 1`, FP is `(p & ~t).sum()`. The other three differ only "
            "in where `~` stands.",
        ),
        reference=lambda pred, target: _four_counts(pred, target),
        probes=_byte_pairs,
        steps=_FOUR_COUNTS,
        agree=_same_counts,
        forbids=(count_pixels,),
    ),
    ValueExercise(
        id="ninety-nine",
        title="99% right, and no use at all",
        points=1,
        names=("useless_pred", "useless_target"),
        hints=(
            "With no overlap, every foreground pixel of either mask is an error. How few can there be?",
            "Accuracy is 99% when the errors are one pixel in a hundred. Choose the errors first, then the shape.",
            "Give each mask one pixel, in different places. Then make both with `np.zeros((height, width))`, "
            "choosing the shape so that 2 pixels are 1% of it.",
        ),
        verify=_ninety_nine,
    ),
]
