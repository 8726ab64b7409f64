"""Exercises of chapter 4."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ... import viz
from ...aggregate import aggregate
from ...counts import Counts, count_pixels
from ...metrics import binary_mask_metrics
from .. import averaging, formulas, probes
from ..counterexample import Probe, draw_pair
from ..feedback import Mistake
from ..formulas import Formula, areas
from ..functions import FunctionExercise
from ..plain import same
from ..values import ValueExercise, expect, masks, require

NO_GUARD = Mistake(
    "empty-pair-unguarded",
    "When both masks are empty, the 0/0 gets through as NaN or an error. The caller's rule is never applied.",
    "4.1",
)
FIXED_RULE = Mistake(
    "rule-ignored",
    "An empty pair gets the same fixed score, whatever `empty_score` says. The rule is the caller's choice.",
    "4.2",
)
ALARM_AS_EMPTY = Mistake(
    "false-alarm-as-empty-pair",
    "You treat every empty target as an empty pair. If something was predicted there, the frame is a "
    "false alarm, and its score is not 0/0.",
    "4.1",
)
MISS_AS_EMPTY = Mistake(
    "miss-as-empty-pair",
    "You treat every empty prediction as an empty pair. If the target holds something, the frame is a "
    "miss, and its score is not 0/0.",
    "4.1",
)
EITHER_AS_EMPTY = Mistake(
    "one-empty-mask-as-empty-pair",
    "You apply the empty rule as soon as one mask is empty, so it covers misses and false alarms too. "
    "Those are plain errors with a score of their own.",
    "4.1",
)
DISJOINT_AS_EMPTY = Mistake(
    "no-overlap-as-empty-pair",
    "You apply the empty rule whenever the overlap is 0. The top of the fraction is 0 for every "
    "prediction that is wholly wrong; only a 0 at the bottom is a problem.",
    "4.1",
)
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
ANY_FP = Mistake(
    "any-false-positive",
    "You list every frame with an FP pixel. Where the target holds a defect, the frame stays in the mean "
    "and pays for those pixels, so nothing is hidden there.",
    "4.3",
)
ALL_CLEAN = Mistake(
    "every-clean-frame",
    "You list every clean frame, including those that the model rightly left blank.",
    "4.3",
)
MISSES = Mistake(
    "misses-for-false-alarms",
    "Those are the misses: something in the target and nothing in the prediction. The prediction is "
    "the first argument.",
    "4.1",
)
EMPTY_PAIRS = Mistake(
    "empty-pairs-for-false-alarms", "Those are the empty pairs, on which the model raised no alarm at all.", "4.1"
)
ALL_ZEROS = Mistake(
    "every-zero-score",
    "You list every frame that scores 0. A defect that was missed scores 0 too, but its frame is not clean.",
    "4.1",
)
FLAGS = Mistake(
    "flags-for-indices",
    "You mark the right frames, but with one True or False for each frame. The task asks for their indices.",
    "4.3",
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
    for counts in [(0, 0, 0, 1), (0, 1, 0), (0, 0, 1), (0, 1, 1), (0, 0, 0, 3), (0, 2, 0, 1), (0, 0, 2, 1)]:
        for empty_score in (1.0, 0.0, 0.5):
            yield *probes.strip(*counts), empty_score
    yield np.zeros((5, 3), bool), np.zeros((5, 3), bool), 1.0
    for pair in probes.pairs(rng):
        yield *pair, 1.0


def _guarded(is_empty: Formula, score: Formula = formulas.dice, fixed: float | None = None) -> Callable[..., Any]:
    def dice(pred: np.ndarray, target: np.ndarray, empty_score: float) -> Any:
        sizes = areas(pred, target)
        return (empty_score if fixed is None else fixed) if is_empty(*sizes) else score(*sizes)

    return dice


def _rule_mistakes() -> dict[Mistake, list[Callable[..., Any]]]:
    def both(i: int, a: int, b: int, n: int) -> bool:
        return a + b == 0

    def never(*_: int) -> bool:
        return False

    too_wide: dict[Mistake, Formula] = {
        ALARM_AS_EMPTY: lambda i, a, b, n: a == 0,
        MISS_AS_EMPTY: lambda i, a, b, n: b == 0,
        EITHER_AS_EMPTY: lambda i, a, b, n: a * b == 0,
        DISJOINT_AS_EMPTY: lambda i, a, b, n: i == 0,
    }
    slips = (formulas.MISSING_TWO, formulas.IOU_FOR_DICE, formulas.TWICE_OVER_UNION)
    smoothed = formulas.WRONG_DICE[formulas.SMOOTHING]
    return {
        NO_GUARD: [_guarded(never), _guarded(never, lambda i, a, b, n: 2 * int(i) / int(a + b))],
        FIXED_RULE: [_guarded(both, fixed=value) for value in (0, 1)],
        **{slip: [_guarded(test, fixed=value) for value in (None, 1)] for slip, test in too_wide.items()},
        **{slip: [_guarded(both, score) for score in formulas.WRONG_DICE[slip]] for slip in slips},
        formulas.SMOOTHING: [_guarded(test, score) for test in (both, never) for score in smoothed],
    }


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
    for chosen in [*([k] for k in range(len(kinds))), [1, 0], [0, 2, 0], [5, 4, 3, 2, 1, 0]]:
        yield frames[chosen, :1], frames[chosen, 1:]
    yield np.ones((1, 1, 1, 1), np.uint8), np.zeros((1, 1, 1, 1), np.uint8)
    for n, height, width in [(4, 3, 2), (9, 2, 5), (20, 12, 12)]:
        pred, target = probes.random_pair(rng, n, 1, height, width, dtype=np.uint8)
        target[rng.random(n) < 0.6] = pred[rng.random(n) < 0.3] = 0
        yield pred, target
    # Areas that wrap a byte to 0, and single pixels in the last corner.
    pred, target = np.zeros((2, 4, 1, 16, 32), np.uint8)
    pred[:2, 0, :8] = target[1, 0, 8:] = pred[2:, 0, -1, -1] = target[3, 0, -1, -2] = 1
    yield pred, target


def _listing(test: Formula) -> list[Callable[..., Any]]:
    return [lambda pred, target: np.flatnonzero(test(*areas(pred, target, (1, 2, 3))))]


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
        mistakes=_rule_mistakes(),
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
        mistakes={
            ANY_FP: _listing(lambda i, a, b, n: b > i),
            ALL_CLEAN: _listing(lambda i, a, b, n: a == 0),
            MISSES: _listing(lambda i, a, b, n: (a > 0) & (b == 0)),
            EMPTY_PAIRS: _listing(lambda i, a, b, n: a + b == 0),
            ALL_ZEROS: _listing(lambda i, a, b, n: (i == 0) & (a + b > 0)),
            FLAGS: [
                lambda pred, target: pred.any((1, 2, 3)) & ~target.any((1, 2, 3)),
                lambda pred, target: pred.any((2, 3)) & ~target.any((2, 3)),
            ],
        },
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
