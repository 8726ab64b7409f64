"""Exercises of chapter 1."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ... import viz
from ...counts import count_pixels
from ...viz.chapters.ch01 import pair_to_count
from .. import probes
from ..counterexample import Probe
from ..feedback import Mistake
from ..functions import FunctionExercise
from ..mistakes.ch01 import WRONG_MASKS, WRONG_SETS, to_mask, to_set
from ..mistakes.ch01_counts import (
    AGREEMENT,
    SIZES_FOR_ERRORS,
    SWAPPED,
    TN_TOO_NARROW,
    TN_TOO_WIDE,
    WRONG_COUNTS,
    four_counts,
)
from ..plain import same, show
from ..values import ValueExercise, expect, masks, number, require

OVERLAP_LEFT = Mistake(
    "masks-overlap", "Your prediction finds part of the target. The task is to score well while finding none.", "1.2"
)


def _single_masks(rng: np.random.Generator) -> Iterator[Probe]:
    for rows in ([[1]], [[0, 1]], [[0], [1]], [[0, 1], [0, 0]], [[1, 0, 1], [0, 0, 1]], [[0, 0, 0], [0, 0, 0]]):
        yield (np.array(rows, bool),)
    yield (np.array([[0, 0, 0, 0], [1, 1, 0, 1], [0, 0, 0, 0], [0, 1, 1, 0], [1, 0, 0, 1]], bool),)
    yield (np.array([[1, 0, 1], [1, 1, 0], [0, 1, 1]], bool),)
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


def _same_mask(got: Any, expected: Any) -> bool:
    """Equal, and both of bools or both of numbers: `==` alone takes 1.0 for True."""

    def of_bools(value: Any) -> bool:
        return all(map(of_bools, value)) if isinstance(value, list) else isinstance(value, bool)

    return same(got, expected) and of_bools(got) == of_bools(expected)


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
        mistakes=WRONG_SETS,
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
        mistakes=WRONG_MASKS,
        agree=_same_mask,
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
        mistakes=WRONG_COUNTS,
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
