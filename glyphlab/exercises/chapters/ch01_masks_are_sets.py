"""Exercises of chapter 1."""

from collections.abc import Callable, Iterator
from itertools import permutations
from typing import Any

import numpy as np

from ... import viz
from ...counts import count_pixels
from ...viz.chapters.ch01 import pair_to_count
from .. import probes
from ..counterexample import Probe
from ..feedback import Mistake
from ..formulas import areas
from ..functions import Function, FunctionExercise
from ..plain import show
from ..values import ValueExercise, expect, masks, number, require

Pixels = set[tuple[int, int]]
Shape = tuple[int, int]

ROW_COLUMN_SWAPPED = Mistake(
    "row-column-swapped",
    "You treat an address as (column, row), like (x, y) on a graph. That mirrors the mask in its diagonal.",
    "1.1",
)
FROM_ONE = Mistake(
    "counted-from-one",
    "You number the rows and columns from 1, so every pixel is one step out in both directions.",
    "1.1",
)
BACKGROUND = Mistake(
    "background-for-foreground",
    "You have foreground and background the wrong way round: your result holds just the pixels that it should not.",
    "1.1",
)
EVERY_PIXEL = Mistake("every-pixel", "You collect every address in the grid, whatever the mask holds there.", "1.1")
NOT_A_SET = Mistake(
    "not-a-set",
    "Your addresses are right, but they are in a list or an array. Those have an order, and `&` does not "
    "find what two of them share.",
    "1.1",
)
AXES_APART = Mistake(
    "rows-and-columns-apart",
    "You return all the row numbers and then all the column numbers. A pixel's address is one of each.",
    "1.1",
)
SQUARE_ONLY = Mistake(
    "square-only",
    "You use one length for both the height and the width, which works only while the mask is square.",
    "1.1",
)
WHOLE_ROWS = Mistake(
    "whole-rows",
    "You switch on whole rows. NumPy reads a list of numbers in square brackets as a choice of rows, "
    "not as the address of a pixel.",
    "1.1",
)
SHARED_ROWS = Mistake(
    "whole-columns",
    "You switch on whole columns. That happens with `[[0] * width] * height`, whose rows are all the same list.",
    "1.1",
)
ONE_PIXEL_ONLY = Mistake(
    "one-pixel-only",
    "Only one pixel of the set reaches your mask, as when a function returns, or starts a new mask, inside its loop.",
    "1.1",
)
EMPTY_SET = Mistake(
    "empty-set-forgotten",
    "Your function is right until the set is empty. The empty set has a mask too: a model that finds nothing gives it.",
    "1.1",
)
SWAPPED = Mistake(
    "fp-fn-swapped",
    "Your FP and FN have changed places. You call a missed target pixel a false positive, but positive and "
    "negative name what the prediction said.",
    "1.2",
)
OUT_OF_ORDER = Mistake(
    "counts-out-of-order", "These are the right four numbers, but not in the order that was asked for.", "1.2"
)
SIZES_FOR_ERRORS = Mistake(
    "sizes-for-errors",
    "You count the whole of a mask as errors, including the pixels that it shares with the other mask.",
    "1.2",
)
AGREEMENT = Mistake(
    "agreement-for-one-count",
    "You count every pixel on which the masks agree. They can agree in two ways, and each has a count of its own.",
    "1.2",
)
TN_TOO_WIDE = Mistake(
    "tn-includes-errors",
    "Your TN includes pixels that one of the masks calls foreground, so some pixels are counted under two names.",
    "1.2",
)
TN_TOO_NARROW = Mistake(
    "overlap-removed-twice",
    "Your TN is the image less both masks' sizes. That takes each shared pixel away twice.",
    "1.2",
)
ERRORS_MERGED = Mistake(
    "errors-merged",
    "Your FP and FN each count every pixel on which the masks differ. A `!=` does that, and so does a "
    "subtraction in uint8, where 0 − 1 is 255 and so above zero.",
    "1.3",
)
UINT8_NOT = Mistake(
    "uint8-not",
    "Your counts are those that `~` gives on uint8. There it flips all eight bits, turning 0 into 255 and 1 "
    "into 254, and neither of those is zero.",
    "1.3",
)
UINT8_MINUS = Mistake(
    "uint8-subtraction",
    "Your counts are those that subtracting the masks gives in uint8. It has no negative numbers: 0 − 1 is 255.",
    "1.3",
)
UINT8_TOTAL = Mistake(
    "uint8-overflow",
    "A count wraps round: it is added up in uint8, where 255 + 1 is 0. Small masks hide this.",
    "1.3",
)
NOT_COUNTED = Mistake(
    "not-counted",
    "You pick out the right pixels, but leave them as arrays, or total one axis only. Each count is one number.",
    "1.3",
)
SHARES = Mistake("shares-for-counts", "Those are shares of the image, not numbers of pixels.", "1.3")
OVERLAP_LEFT = Mistake(
    "masks-overlap", "Your prediction finds part of the target. The task is to score well while finding none.", "1.2"
)


def to_set(mask: np.ndarray) -> Pixels:
    return {(row, col) for row, col in np.argwhere(mask).tolist()}


def to_mask(pixels: Pixels, shape: Shape) -> np.ndarray:
    mask = np.zeros(shape, bool)
    for pixel in pixels:
        mask[pixel] = True
    return mask


def four_counts(pred: np.ndarray, target: np.ndarray) -> tuple[int, int, int, int]:
    i, a, b, n = map(int, areas(pred, target))
    return i, b - i, a - i, n - a - b + i


def _single_masks(rng: np.random.Generator) -> Iterator[Probe]:
    for rows in ([[1]], [[0, 1]], [[0], [1]], [[0, 1], [0, 0]], [[1, 0, 1], [0, 0, 1]], [[0, 0, 0], [0, 0, 0]]):
        yield (np.array(rows, bool),)
    for shape in [(3, 3), (2, 5), (6, 3), (20, 30)]:
        yield (rng.random(shape) < 0.4,)


def _pixel_sets(rng: np.random.Generator) -> Iterator[Probe]:
    # Sets cannot be shrunk, so the first probes are those that make a fault easiest to read.
    yield {(0, 1)}, (2, 2)
    yield from ((to_set(mask), mask.shape) for (mask,) in _single_masks(rng))


def _byte_pairs(rng: np.random.Generator) -> Iterator[Probe]:
    each_count_wraps = tuple(mask.reshape(36, 40) for mask in probes.strip(300, 270, 410, 460))
    for pair in [probes.strip(0, 0, 0, 1), *probes.pairs(rng), each_count_wraps]:
        yield tuple(mask.astype(np.uint8) for mask in pair)


def _square_scan(axis: int) -> Function:
    return lambda mask: {pixel for pixel in np.ndindex((mask.shape[axis],) * 2) if mask[pixel]}


def _when_empty(result: Callable[[Shape], Any]) -> Function:
    return lambda pixels, shape: to_mask(pixels, shape) if pixels else result(shape)


def _raising(error: type[Exception]) -> Function:
    def fail(*_: Any) -> None:
        raise error

    return fail


def _one_pixel(position: int, otherwise: Callable[[Shape], Any]) -> Function:
    return lambda pixels, shape: to_mask({list(pixels)[position]}, shape) if pixels else otherwise(shape)


def _whole_rows(pixels: Pixels, shape: Shape) -> np.ndarray:
    mask = np.zeros(shape, bool)
    mask[list(pixels)] = True
    return mask


def _from_counts(*formulas: Callable[..., Any]) -> list[Function]:
    def on_masks(formula: Callable[..., Any]) -> Function:
        return lambda pred, target: formula(*four_counts(pred, target))

    return [on_masks(formula) for formula in formulas]


def _reordered(order: tuple[int, ...]) -> Callable[..., Any]:
    return lambda *counts: [counts[k] for k in order]


def _with_errors(errors: Callable[..., tuple[int, int]]) -> list[Function]:
    """A wrong FP and FN, with TN either counted rightly or taken as whatever is left."""
    return _from_counts(
        lambda tp, fp, fn, tn: (tp, *errors(tp, fp, fn), tn),
        lambda tp, fp, fn, tn: (tp, *errors(tp, fp, fn), fp + fn + tn - sum(errors(tp, fp, fn))),
    )


def _four_regions(reduce: Function) -> Function:
    return lambda pred, target: [reduce((pred == p) & (target == t)) for p, t in [(1, 1), (1, 0), (0, 1), (0, 0)]]


def _count_by_hand(*answer: Any) -> viz.Picture:
    names = ("hand_tp", "hand_fp", "hand_fn", "hand_tn")
    given = [number(name, value) for name, value in zip(names, answer, strict=True)]
    pred, target = pair_to_count()
    tp, fp, fn, tn = four_counts(pred, target)
    require(given[1:3] != [fn, fp], f"You gave FP {fn} and FN {fp}.", SWAPPED)
    expect("hand_tp", given[0], tp, {AGREEMENT: tp + tn})
    expect("hand_fp", given[1], fp, {SIZES_FOR_ERRORS: tp + fp})
    expect("hand_fn", given[2], fn, {SIZES_FOR_ERRORS: tp + fn})
    expect(
        "hand_tn",
        given[3],
        tn,
        {TN_TOO_WIDE: (tn + fp, tn + fn, tn + fp + fn), TN_TOO_NARROW: tn - tp, AGREEMENT: tp + tn},
    )
    return viz.compare(pred, target)


def _ninety_nine(pred: Any, target: Any) -> viz.Picture:
    pred, target = masks(useless_pred=pred, useless_target=target)
    counts, picture = count_pixels(pred, target), viz.compare(pred, target, side=160)
    require(target.any(), "The target needs some foreground, or there is nothing to find.", picture=picture)
    require(pred.any(), "The prediction needs some foreground: a blank one is too easy.", picture=picture)
    require(not counts.tp, f"Your pair has TP {counts.tp}.", OVERLAP_LEFT, picture)
    errors = counts.fp + counts.fn
    require(
        100 * errors == pred.size,
        f"There is no overlap, as asked. But {errors} of your {pred.size} pixels are wrong, so the accuracy is "
        f"{100 * counts.accuracy:.6g}%, which is {'below' if 100 * errors > pred.size else 'above'} 99%.",
        picture=picture,
    )
    return picture


# The references are wrapped because no answer may call one, and the mistakes share these helpers.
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
        reference=lambda mask: to_set(mask),
        probes=_single_masks,
        mistakes={
            ROW_COLUMN_SWAPPED: [lambda mask: to_set(mask.T)],
            FROM_ONE: [lambda mask: {(row + 1, col + 1) for row, col in to_set(mask)}],
            BACKGROUND: [lambda mask: to_set(~mask)],
            EVERY_PIXEL: [lambda mask: set(np.ndindex(mask.shape))],
            NOT_A_SET: [np.argwhere],
            AXES_APART: [np.nonzero],
            SQUARE_ONLY: [_square_scan(0), _square_scan(1)],
        },
        draw=lambda mask: viz.mask(mask, "Mask", side=132),
        describe=lambda value: "the empty set" if value == {"set": []} else show(value),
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
        reference=lambda pixels, shape: to_mask(pixels, shape),
        probes=_pixel_sets,
        mistakes={
            ROW_COLUMN_SWAPPED: [
                lambda pixels, shape: to_mask({(col, row) for row, col in pixels}, shape),
                lambda pixels, shape: to_mask(pixels, shape).T,
            ],
            FROM_ONE: [lambda pixels, shape: to_mask({(row - 1, col - 1) for row, col in pixels}, shape)],
            BACKGROUND: [lambda pixels, shape: ~to_mask(pixels, shape)],
            WHOLE_ROWS: [_whole_rows],
            SHARED_ROWS: [lambda pixels, shape: np.broadcast_to(to_mask(pixels, shape).any(axis=0), shape)],
            ONE_PIXEL_ONLY: [
                _one_pixel(0, lambda shape: None),
                _one_pixel(0, np.zeros),
                _one_pixel(-1, _raising(UnboundLocalError)),
            ],
            EMPTY_SET: [
                _when_empty(result)
                for result in (np.ones, lambda shape: None, _raising(ValueError), _raising(IndexError))
            ],
        },
        draw=lambda pixels, shape: viz.mask(to_mask(pixels, shape), "The right mask", side=132),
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
            "FP is the prediction's size less TP, and FN is the target's size less TP. TN is whatever is "
            "left of the 4 × 6 pixels.",
        ),
        verify=_count_by_hand,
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
        reference=lambda pred, target: four_counts(pred, target),
        probes=_byte_pairs,
        mistakes={
            SWAPPED: _from_counts(_reordered((0, 2, 1, 3))),
            OUT_OF_ORDER: _from_counts(
                *(_reordered(order) for order in permutations(range(4)) if (order[0], order[3]) != (0, 3))
            ),
            SIZES_FOR_ERRORS: _with_errors(lambda tp, fp, fn: (tp + fp, tp + fn)),
            AGREEMENT: _from_counts(
                lambda tp, fp, fn, tn: (tp + tn, fp, fn, tn),
                lambda tp, fp, fn, tn: (tp + tn, fp, fn, 0),
                lambda tp, fp, fn, tn: (tp, fp, fn, tp + tn),
            ),
            TN_TOO_WIDE: _from_counts(
                lambda tp, fp, fn, tn: (tp, fp, fn, tn + fp),
                lambda tp, fp, fn, tn: (tp, fp, fn, tn + fn),
                lambda tp, fp, fn, tn: (tp, fp, fn, tn + fp + fn),
            ),
            TN_TOO_NARROW: _from_counts(lambda tp, fp, fn, tn: (tp, fp, fn, tn - tp)),
            ERRORS_MERGED: _with_errors(lambda tp, fp, fn: (fp + fn, fp + fn)),
            UINT8_NOT: [
                lambda p, t: (*four_counts(p, t)[:3], (~p & ~t).sum()),
                lambda p, t: (*four_counts(p, t)[:3], np.count_nonzero(~p & ~t)),
                lambda p, t: [np.logical_and(x, y).sum() for x in (p, ~p) for y in (t, ~t)],
                lambda p, t: [(x * y).sum() for x in (p, ~p) for y in (t, ~t)],
            ],
            UINT8_MINUS: [
                *_with_errors(lambda tp, fp, fn: (fp, 0)),
                *_with_errors(lambda tp, fp, fn: (fp + fn, 0)),
                *_with_errors(lambda tp, fp, fn: (fp + 255 * fn, fn + 255 * fp)),
            ],
            UINT8_TOTAL: _from_counts(
                lambda *counts: [count % 256 for count in counts],
                lambda tp, fp, fn, tn: (tp % 256, fp, fn, tn),
                lambda tp, fp, fn, tn: (tp % 256, fp + tp - tp % 256, fn + tp - tp % 256, tn - tp + tp % 256),
            ),
            NOT_COUNTED: [_four_regions(reduce) for reduce in (np.asarray, sum, lambda region: region.sum(axis=1))],
            SHARES: [_four_regions(np.mean)],
        },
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
