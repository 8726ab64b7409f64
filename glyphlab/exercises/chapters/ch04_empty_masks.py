"""Exercises of chapter 4."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ... import viz
from ...aggregate import aggregate
from ...counts import count_pixels
from ...metrics import binary_mask_metrics
from .. import probes, scoring
from ..counterexample import Probe, draw_pair
from ..functions import FunctionExercise
from ..steps import Slip, Steps
from ..values import ValueExercise, depth, masks, one_number, require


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
        for empty_score in (1.0, 0.0, 0.5) if not any(counts[:3]) else (0.5, 1.0):
            yield *probes.strip(*counts), empty_score
    yield np.zeros((5, 3), bool), np.zeros((5, 3), bool), 1.0
    for pair in probes.pairs(rng):
        yield *pair, 1.0
    yield *probes.large_pair(), 1.0


def _ruled(
    pred: np.ndarray, target: np.ndarray, empty_score: float, *, rule: scoring.Step = float, **steps: Any
) -> Any:
    return scoring.score(pred, target, **{"empty": rule(empty_score)} | steps)


_RULE_STEPS = Steps(
    _ruled,
    Slip("empty-pair-unguarded", rule=[lambda _: np.nan]),
    Slip("rule-ignored", rule=[lambda _: 0, lambda _: 1]),
    Slip("rule-altered", rule=[int, lambda score: score or 1]),
    Slip("false-alarm-as-empty-pair", is_empty=[lambda i, a, b, n: a == 0]),
    Slip("miss-as-empty-pair", is_empty=[lambda i, a, b, n: b == 0]),
    Slip("one-empty-mask-as-empty-pair", is_empty=[lambda i, a, b, n: a * b == 0]),
    Slip("no-overlap-as-empty-pair", is_empty=[lambda i, a, b, n: i == 0]),
    Slip("equal-as-empty-pair", is_empty=[lambda i, a, b, n: a == b, lambda i, a, b, n: a + b == 2 * i]),
    Slip("guard-reversed", is_empty=[lambda i, a, b, n: a + b > 0, lambda i, a, b, n: a * b > 0]),
    *scoring.DICE,
    Slip("percentage", each=[lambda scores: 100 * scores]),
    **scoring.DICE_STEPS,
)

# Of ten frames, two score 1.4 together, one is a miss, two are false alarms and five are empty pairs.
_THREE_RULES = [
    one_number(
        "mean_as_one",
        6.4 / 10,
        {"empty-target-as-one": 8.4 / 10, "empty-prediction-as-one": 7.4 / 10, "either-empty-as-one": 9.4 / 10},
    ),
    one_number(
        "mean_skipped",
        1.4 / 5,
        {
            "empty-targets-dropped": 1.4 / 3,
            "empty-predictions-dropped": 1.4 / 4,
            "zero-scores-dropped": 1.4 / 2,
            "skipped-but-counted": 1.4 / 10,
        },
    ),
    one_number("mean_as_zero", 1.4 / 10, {"zero-as-skip": 1.4 / 5}),
]


def _false_alarm_frames(pred: np.ndarray, target: np.ndarray) -> np.ndarray:
    counts = count_pixels(pred, target)
    return np.flatnonzero((counts.tp + counts.fn == 0) & (counts.fp > 0))


def _listed(
    pred: np.ndarray,
    target: np.ndarray,
    *,
    size: scoring.Step = lambda b: b,
    test: scoring.Step = lambda i, a, b: (a == 0) & (b > 0),
    frames: scoring.Step = lambda count: range(count),
    number: scoring.Step = lambda frame, found: frame,
    kept: slice = slice(None),
    report: scoring.Step = lambda found, pred: found,
) -> Any:
    i, a, b = (area.ravel() for area in scoring.areas(pred, target, (1, 2, 3))[:3])
    alarms = np.broadcast_to(test(i, a, size(b)), len(pred))
    chosen = [frame for frame in frames(len(pred)) if alarms[frame]][kept]
    return report([number(frame, found) for found, frame in enumerate(chosen)], pred)


_FRAME_STEPS = Steps(
    _listed,
    Slip("any-false-positive", test=[lambda i, a, b: b > i]),
    Slip("every-clean-frame", test=[lambda i, a, b: a == 0]),
    Slip("misses-for-false-alarms", test=[lambda i, a, b: (a > 0) & (b == 0)]),
    Slip("empty-pairs-for-false-alarms", test=[lambda i, a, b: a + b == 0]),
    Slip(
        "every-zero-score",
        test=[lambda i, a, b: (i == 0) & (a + b > 0), lambda i, a, b: (i == 0) & (b > 0), lambda i, a, b: i == 0],
    ),
    Slip("every-prediction", test=[lambda i, a, b: b > 0]),
    Slip("misses-included", test=[lambda i, a, b: (a == 0) != (b == 0), lambda i, a, b: a * b == 0]),
    Slip("either-condition", test=[lambda i, a, b: (a == 0) | (b > 0)]),
    Slip(
        "defect-frames-listed",
        test=[lambda i, a, b: b > a, lambda i, a, b: a + b > 2 * i, lambda i, a, b: (a > 0) & (b > 0)],
    ),
    Slip("never-listed", test=[lambda i, a, b: False]),
    Slip(
        "whole-stack-tested", test=[lambda i, a, b: (a.sum() == 0) & (b > 0), lambda i, a, b: (a == 0) & (b.sum() > 0)]
    ),
    Slip("alarm-overlooked", size=[lambda b: b * (b > 1), lambda b: b * (b == 1), lambda b: b % 256]),
    Slip("frames-left-out", frames=[lambda count: range(1, count), lambda count: range(count - 1)]),
    Slip("frames-left-out", kept=[slice(1), slice(-1, None)]),
    Slip(
        "frames-left-out",
        report=[lambda found, _: found[0] if found else [], lambda found, _: found[0] if found else None],
    ),
    Slip("frames-renumbered", number=[lambda frame, _: frame + 1, lambda _, found: found]),
    Slip("flags-for-indices", report=[lambda found, pred: np.isin(range(len(pred)), found)]),
    Slip("summary-for-indices", report=[lambda found, _: len(found), lambda found, pred: len(found) / len(pred)]),
    Slip(
        "indices-wrapped",
        report=[
            lambda found, _: [found],
            lambda found, _: [[k] for k in found],
            lambda found, _: [found, [0] * len(found)],
        ],
    ),
    Slip("frames-for-indices", report=[lambda found, pred: pred[found]]),
    Slip("no-alarms-forgotten", report=[lambda found, _: found or None]),
)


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
    shape = (None, 1, None, None) if depth(pred) == 4 else (None, None, None)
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
    require(pred[~defect].any(), scores, "clean-frames-lift-both", picture)
    require(blank > model, f"{scores} The blank model must score more.", picture=picture)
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
        steps=_RULE_STEPS,
        mistakes={
            "array-as-one-truth": [
                lambda pred, target, rule: _RULE_STEPS.run([], (pred, target, rule)) if pred or target else rule
            ]
        },
        forbids=(binary_mask_metrics,),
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
        parts=_THREE_RULES,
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
        steps=_FRAME_STEPS,
        agree=_same_frames,
    ),
    ValueExercise(
        id="blank-wins",
        title="make the blank model win",
        points=2,
        names=("rigged_pred", "rigged_target"),
        hints=(
            "Go frame by frame. On which kind of frame does the blank model score more than yours?",
            "Your model scores 1 more on each defect, and the same on each empty pair. Where does it score 1 less?",
            "You need more false alarms than defects. One defect is enough, and so is a frame of one pixel.",
        ),
        verify=_blank_wins,
    ),
]
