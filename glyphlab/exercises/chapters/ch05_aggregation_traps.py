"""Exercises of chapter 5."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ... import viz
from ...aggregate import aggregate
from ...counts import Counts, count_pixels
from ...metrics import binary_mask_metrics, dice_iou_multi, global_binary_metrics, summarize
from .. import probes, scoring
from ..counterexample import Probe
from ..functions import FunctionExercise
from ..steps import Slip, Steps
from ..values import THREE_DECIMALS, Part, Unmet, ValueExercise, depth, masks, numbers, one_number, require


def _mean_iou(pred: np.ndarray, target: np.ndarray) -> float:
    return binary_mask_metrics(pred, target)[0].mean()


def _global_iou(pred: np.ndarray, target: np.ndarray) -> float:
    return global_binary_metrics(pred, target)[0]


def _stacks_to_pool(rng: np.random.Generator) -> Iterator[Probe]:
    """Those that have a global score, and one with more images than a byte can count."""
    yield from (probe for probe in probes.stacks(rng) if np.any(probe))
    yield probes.overlapping(rng, 260, 1, 1, 3)


def _totals(change: scoring.Step) -> scoring.Step:
    """`change` spoils each image's (i, a, b) before they are added up."""

    def count(pred: np.ndarray, target: np.ndarray, axes: tuple[int, ...]) -> tuple[Any, ...]:
        *sizes, _ = scoring.areas(pred, target, scoring.IMAGE)
        return *(size.sum(axes, keepdims=True) for size in change(*sizes)), pred.size

    return count


_GLOBAL_STEPS = Steps(
    scoring.score,
    Slip("mean-for-global", axes=[scoring.IMAGE]),
    Slip("not-averaged", axes=[scoring.IMAGE], over_images=[lambda scores, _: scores]),
    Slip("sum-not-divided", axes=[scoring.IMAGE], over_images=[lambda scores, _: scores.sum()]),
    Slip(
        "best-or-worst",
        axes=[scoring.IMAGE],
        over_images=[lambda scores, _: scores.min(), lambda scores, _: scores.max()],
    ),
    Slip("wrong-weights", axes=[scoring.IMAGE], weight=[lambda i, a, b, n: a, lambda i, a, b, n: a + b]),
    *scoring.STACKS,
    *scoring.IOU,
    Slip(
        "empty-pairs-counted", count=[_totals(lambda i, a, b: (i + (a + b == 0), a + (a + b == 0), b + (a + b == 0)))]
    ),
    Slip("empty-pairs-counted", count=[_totals(lambda i, a, b: (i, a + (a + b == 0), b))]),
    Slip("zero-scores-dropped", count=[_totals(lambda i, a, b: (i, a * (i > 0), b * (i > 0)))]),
    Slip("totals-not-reset", count=[_totals(lambda i, a, b: (i.cumsum(0), a.cumsum(0), b.cumsum(0)))]),
    Slip("image-and-stack-mixed", count=[_totals(lambda i, a, b: (i[-1:], a, b - i + i[-1] / len(i)))]),
    Slip("divided-by-image-count", count=[_totals(lambda i, a, b: (i / len(i), a, b - i + i / len(i)))]),
    axes=scoring.STACK,
)


def _reversal(targets: Any, first: Any, second: Any) -> viz.Picture:
    # A row for each image is all that is asked, but stacks of whole images are right too.
    stacks = masks(
        (None,) * min(max(depth(targets), 2), 4), duel_targets=targets, mean_winner=first, global_winner=second
    )
    target, *preds = (stack.reshape(len(stack), 1, -1) for stack in stacks)
    require(len(target) > 1, "Use two images or more. With one, the mean and the global score are the same.")
    require(target.any(axis=2).all(), "Give every target some foreground, so that no empty rule decides the contest.")

    counts = [count_pixels(pred, target) for pred in preds]
    means, pooled = [c.iou.mean() for c in counts], [c.sum().iou for c in counts]
    names = ("mean_winner", "global_winner")
    rows = [[name, *map(viz.fraction, pair)] for name, *pair in zip(names, means, pooled, strict=True)]
    table = viz.table(["", "per-image mean", "global"], rows)
    mean_lead, global_lead = round(means[0] - means[1], 12), round(pooled[1] - pooled[0], 12)
    require(mean_lead >= 0 or global_lead >= 0, "", "winners-swapped", table)
    require(
        any(np.ptp(c.tp + c.fp + c.fn) for c in counts) or min(mean_lead, global_lead) > 0, "", "equal-unions", table
    )
    require(mean_lead > 0, "`mean_winner` does not have the higher per-image mean.", picture=table)
    require(global_lead > 0, "The means are as asked, but `global_winner` does not win the global IoU.", picture=table)
    return table


def _extreme(name: str, best: float, worst: float, further: str) -> Part:
    def verify(value: Any) -> viz.Picture:
        ious = numbers(name, value, (None,))
        require(((ious >= 0) & (ious <= 1)).all(), f"Every IoU in `{name}` should lie between 0 and 1.")
        require(abs(ious.mean() - 0.6) < THREE_DECIMALS, f"The mean of `{name}` is {ious.mean():.4g}, not 0.6.")
        dice = (2 * ious / (1 + ious)).mean()
        bars = viz.bars({name: dice}).titled("Mean Dice")
        if abs(dice - best) >= THREE_DECIMALS:
            swapped = "spread-raises-dice" if abs(dice - worst) < THREE_DECIMALS else None
            raise Unmet(f"The mean Dice of `{name}` can go {further}.", swapped, bars)
        return bars

    return Part((name,), verify)


_UNBATCHED = {"batches-pooled": 126 / 200, "batch-is-a-mean": 1 / 2}
_IN_TWOS, _FIRST_THREE = (120 / 160 + 6 / 40) / 2, 126 / 170
_UNEVEN = {"batches-weighted": _FIRST_THREE * 3 / 4, "last-batch-dropped": _FIRST_THREE}
_BATCHES = [
    one_number("in_twos", _IN_TWOS, _UNBATCHED),
    one_number("in_threes", _FIRST_THREE / 2, {**_UNBATCHED, **_UNEVEN, "batch-is-a-mean": (1 / 2, 1 / 3)}),
    one_number("in_twos_shuffled", (96 / 110 + 30 / 90) / 2, _UNBATCHED | {"order-ignored": _IN_TWOS}),
]

EXERCISES = [
    FunctionExercise(
        id="mean-iou",
        title="the per-image mean",
        points=3,
        names=("mean_iou",),
        hints=(
            "You need one overlap and one union for each image, and you divide before you average.",
            "Loop over the images and reuse the idea of chapter 2, or sum along the last two axes. Either way, "
            "a union of 0 needs a rule.",
            "Start an empty list. For each `p, t` in `zip(pred, target)`, count `p | t`. Append 1 if that is 0, "
            "and the IoU otherwise. Return the list's mean.",
        ),
        reference=_mean_iou,
        probes=probes.stacks,
        steps=Steps(scoring.score, *scoring.MEANS, empty=1),
        ordinary=(probes.every_pair_overlaps,),
        forbids=(binary_mask_metrics, summarize, aggregate, dice_iou_multi),
    ),
    FunctionExercise(
        id="global-iou",
        title="the global score",
        points=2,
        names=("global_iou",),
        hints=(
            "This time you add up first, and divide only once.",
            "Imagine the images laid side by side as one large picture. Does an empty pair change its counts?",
            "`.sum()` with no axis counts over the whole stack. You need it twice, and you need no empty rule.",
        ),
        reference=_global_iou,
        probes=_stacks_to_pool,
        steps=_GLOBAL_STEPS,
        ordinary=(probes.every_pair_overlaps,),
        forbids=(global_binary_metrics, summarize, aggregate, Counts.iou),
    ),
    ValueExercise(
        id="reversal",
        title="build a reversal",
        points=2,
        names=("duel_targets", "mean_winner", "global_winner"),
        hints=(
            "Which images have the most weight in the global score? What weight do they have in the mean?",
            "Draw one large target and some small ones. Let each model be good at one kind only.",
            "Try three images: one target of five pixels and two of one pixel. One model finds only the large "
            "target, and the other only the two small ones.",
        ),
        verify=_reversal,
    ),
    ValueExercise(
        id="same-mean",
        title="one mean IoU, two mean Dices",
        points=2,
        names=("ious_high", "ious_low"),
        hints=(
            "Look at the picture. Where can the mean of several points on the curve lie?",
            "It is highest when it lies on the curve itself. It is lowest when each image's Dice equals its IoU.",
            "For the highest, make all the scores equal. For the lowest, use only the two IoUs at which Dice equals "
            "IoU; five images are enough.",
        ),
        parts=[_extreme("ious_high", 3 / 4, 3 / 5, "higher"), _extreme("ious_low", 3 / 5, 3 / 4, "lower")],
    ),
    ValueExercise(
        id="batches",
        title="one model, three scores",
        points=1,
        names=("in_twos", "in_threes", "in_twos_shuffled"),
        hints=(
            "Write down which images share each batch.",
            "Within a batch, add the overlaps, add the unions and divide. Then take the plain mean of the batches.",
            "In twos, the first batch scores (90 + 30) / (100 + 60). In threes, image 3 is a batch on its own.",
        ),
        parts=_BATCHES,
    ),
]
