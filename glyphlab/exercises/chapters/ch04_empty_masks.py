"""Exercises of chapter 4."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ... import viz
from ...aggregate import aggregate
from ...counts import Counts, count_pixels
from ...metrics import binary_mask_metrics
from .. import averaging, probes
from ..counterexample import Probe, draw_pair
from ..feedback import Mistake
from ..functions import FunctionExercise
from ..mistakes.ch04 import WRONG_FRAMES, WRONG_RULES
from ..plain import same
from ..values import ValueExercise, expect, masks, require

SKIPPED_BUT_COUNTED = Mistake(
    "skipped-but-counted",
    "You leave the empty pairs out of the sum but still divide by all the frames, which is the same as "
    "counting them as 0.",
    "4.2",
)
COUNTED_BUT_SKIPPED = Mistake(
    "zero-as-skip",
    "You divide by the frames that are not empty pairs. A frame that counts as 0 adds nothing to the "
    "sum, but it is still one of the frames.",
    "4.2",
)
ONLY_EMPTY_PAIRS = Mistake(
    "clean-frames-lift-both",
    "Your model leaves every clean frame blank, so those frames give it the same 1 that they give "
    "the blank model, and its lead never goes away.",
    "4.4",
)


def _dice_with_rule(pred: np.ndarray, target: np.ndarray, empty_score: float) -> Any:
    return binary_mask_metrics(pred, target, empty_score)[1]


def _ruled_pairs(rng: np.random.Generator) -> Iterator[Probe]:
    for counts in [
        (0, 0, 0, 1),
        (0, 1, 0),
        (0, 0, 1),
        (0, 1, 1),
        (0, 0, 0, 3),
        (0, 2, 0, 1),
        (0, 0, 2, 1),
        (1, 0, 0, 1),
        (1, 1, 1),
    ]:
        for empty_score in (1.0, 0.0, 0.5):
            yield *probes.strip(*counts), empty_score
    yield np.zeros((5, 3), bool), np.zeros((5, 3), bool), 1.0
    for pair in probes.pairs(rng):
        yield *pair, 1.0


def _exact_at_the_ends(got: Any, expected: Any) -> bool:
    """0 and 1 are exact even in float32, so the smallest smoothing constant shows there."""
    return same(got, expected, 1e-13) if got in (0, 1) or expected in (0, 1) else same(got, expected)


def _three_rules(as_one: Any, skipped: Any, as_zero: Any) -> None:
    total, empty, misses, alarms, frames = 0.8 + 0.6, 5, 1, 2, 10
    usual = {
        averaging.EMPTY_TARGET_ONE: (total + empty + alarms) / frames,
        averaging.EMPTY_PREDICTION_ONE: (total + empty + misses) / frames,
        averaging.EITHER_EMPTY_ONE: (total + empty + alarms + misses) / frames,
    }
    expect("mean_as_one", as_one, (total + empty) / frames, usual)
    usual = {
        averaging.EMPTY_TARGETS_DROPPED: total / (frames - empty - alarms),
        averaging.EMPTY_PREDICTIONS_DROPPED: total / (frames - empty - misses),
        averaging.ZEROS_DROPPED: total / (frames - empty - alarms - misses),
        SKIPPED_BUT_COUNTED: total / frames,
    }
    expect("mean_skipped", skipped, total / (frames - empty), usual)
    expect("mean_as_zero", as_zero, total / frames, {COUNTED_BUT_SKIPPED: total / (frames - empty)})


def _false_alarm_frames(pred: np.ndarray, target: np.ndarray) -> np.ndarray:
    counts = count_pixels(pred, target)
    return np.flatnonzero((counts.tp + counts.fn == 0) & (counts.fp > 0))


def _inspection_runs(rng: np.random.Generator) -> Iterator[Probe]:
    # A false alarm, an empty pair, a miss, a match, a loose fit and a wrong place.
    kinds = [(0, 1, 0, 1), (0, 0, 0, 2), (0, 0, 1, 1), (1, 0, 0, 1), (1, 1, 0, 0), (0, 1, 1, 0)]
    frames = np.array([probes.strip(*counts) for counts in kinds], np.uint8)
    for chosen in [*([k] for k in range(len(kinds))), [1, 0], [0, 2, 0], [5, 4, 3, 2, 1, 0], [3, 1, 0, 4, 0, 1]]:
        yield frames[chosen, :1], frames[chosen, 1:]
    yield np.ones((1, 1, 1, 1), np.uint8), np.zeros((1, 1, 1, 1), np.uint8)
    # A defect that fills its frame, found whole and in part, and a larger false alarm.
    frames = np.array([probes.strip(*counts) for counts in [(3, 0, 0), (1, 0, 2), (0, 2, 0, 1), (2, 1, 0)]], np.uint8)
    yield frames[:, :1], frames[:, 1:]
    for n, height, width in [(4, 3, 2), (9, 2, 5), (20, 12, 12)]:
        pred, target = probes.random_pair(rng, n, 1, height, width, dtype=np.uint8)
        target[rng.random(n) < 0.6] = pred[rng.random(n) < 0.3] = 0
        yield pred, target
    # Areas that wrap a byte to 0, and single pixels in the last corner.
    pred, target = np.zeros((2, 4, 1, 16, 32), np.uint8)
    pred[:2, 0, :8] = target[1, 0, 8:] = pred[2:, 0, -1, -1] = target[3, 0, -1, -2] = 1
    yield pred, target


def _same_frames(got: Any, expected: Any) -> bool:
    """Indices in any order, as a sequence or a set. True and False are not indices."""

    def ordered(value: Any) -> Any:
        items: Any = value.get("set") if isinstance(value, dict) else value
        numeric = isinstance(items, list) and all(type(item) in (int, float) for item in items)
        return sorted(items) if numeric else repr(value)

    return bool(ordered(got) == ordered(expected))


def _blank_wins(pred: Any, target: Any) -> viz.Picture:
    try:
        shape = (None, 1, None, None) if np.ndim(pred) == 4 else (None, None, None)
    except ValueError:  # ragged lists, which `masks` explains
        shape = (None, None, None)
    pred, target = masks(shape, rigged_pred=pred, rigged_target=target)
    model, blank = (
        aggregate(count_pixels(p, target), "iou", over="images", empty="one").value for p in (pred, np.zeros_like(pred))
    )
    bars = viz.bars({"your model": model, "always blank": blank}).titled("Mean IoU, empty pairs counted as 1")
    picture = viz.column(*filter(None, [bars, draw_pair(pred, target)]), gap=20)
    defect = target.reshape(len(target), -1).any(axis=1)
    require(defect.any(), "At least one frame needs a defect in its target.", picture=picture)
    for k in np.flatnonzero(defect):
        problem = f"Frame {k} has a defect, and your model must find it exactly."
        require((pred[k] == target[k]).all(), problem, picture=picture)
    require(not defect.all(), "The blank model scores 0 on every defect. It needs some clean frames.", picture=picture)
    scores = f"Your model scores {viz.fraction(model)} and the blank model {viz.fraction(blank)}."
    require(pred[~defect].any(), scores, ONLY_EMPTY_PAIRS, picture)
    require(blank > model, f"{scores} The blank model must be strictly ahead.", picture=picture)
    return bars


EXERCISES = [
    FunctionExercise(
        id="empty-cases",
        title="the three empty cases",
        points=2,
        names=("dice_with_rule",),
        hints=(
            "Of the three empty cases, how many does the ordinary formula fail on?",
            "Compute the bottom of the Dice fraction first, and look at it before you divide.",
            "With `sizes = pred.sum() + target.sum()`, the pair is empty exactly when `sizes == 0`. "
            "Return early in that case, and use chapter 2's formula in every other.",
        ),
        reference=_dice_with_rule,
        probes=_ruled_pairs,
        mistakes=WRONG_RULES,
        forbids=(Counts.iou, Counts.dice),
        agree=_exact_at_the_ends,
    ),
    ValueExercise(
        id="three-rules",
        title="ten frames, three means",
        points=1,
        names=("mean_as_one", "mean_skipped", "mean_as_zero"),
        hints=(
            "Write down all ten scores, with a question mark for each 0/0.",
            "A miss and a false alarm score 0 under every rule. The rules differ only on the question marks.",
            "Five frames have a score of their own, and these add up to 1.4. For each rule, ask what the "
            "other five add to the sum, and whether they are among the frames that you divide by.",
        ),
        verify=_three_rules,
    ),
    FunctionExercise(
        id="hidden-false-alarms",
        title="find the hidden false alarms",
        points=2,
        names=("false_alarm_frames",),
        hints=(
            "A frame belongs on the list if two things hold: one about its target, one about its prediction.",
            "Loop over `range(len(pred))`. `mask.any()` says whether a mask has any foreground.",
            "Frame `k` is clean if `not target[k].any()`. Of those, keep each `k` whose prediction is not empty.",
        ),
        reference=_false_alarm_frames,
        probes=_inspection_runs,
        mistakes=WRONG_FRAMES,
        agree=_same_frames,
    ),
    ValueExercise(
        id="blank-wins",
        title="make the blank model win",
        points=2,
        names=("rigged_pred", "rigged_target"),
        hints=(
            "Go frame by frame. On which kind of frame does the blank model score more than yours?",
            "Each defect puts your model 1 ahead, and each empty pair is a draw. What puts it 1 behind?",
            "You need more false alarms than defects. One defect is enough, and so is a frame of one pixel.",
        ),
        verify=_blank_wins,
    ),
]
