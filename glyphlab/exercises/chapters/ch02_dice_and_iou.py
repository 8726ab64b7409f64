"""Exercises of chapter 2."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ... import viz
from ...aggregate import aggregate
from ...counts import Counts, count_pixels
from .. import probes, scoring
from ..counterexample import Probe
from ..functions import FunctionExercise
from ..steps import Slip, Steps
from ..values import ValueExercise, masks, one_number, require


def _sets_of(elements: Callable[[np.ndarray], Any]) -> scoring.Step:
    def count(pred: np.ndarray, target: np.ndarray, _: Any) -> tuple[Any, ...]:
        a, b = set(elements(target[0, 0])), set(elements(pred[0, 0]))
        return *(np.full((1, 1, 1, 1), float(len(some))) for some in (a & b, a, b)), pred.size

    return count


_ONE_PAIR = [
    Slip("wrong-axes", axes=[(2,), (3,)], over_images=[scoring.mean, lambda s, _: s, lambda s, _: s.sum()]),
    Slip(
        "part-of-mask",
        select=scoring.parts(np.s_[:, :, :1], np.s_[:, :, -1:], np.s_[:, :, 1:, 1:], np.s_[:, :, :-1, :-1]),
    ),
    Slip("part-of-mask", select=[lambda p, t: (p[..., : p.shape[2]], t[..., : t.shape[2]])]),
    Slip(
        "sets-not-of-pixels",
        count=[_sets_of(np.ravel), _sets_of(lambda m: m.nonzero()[0]), _sets_of(lambda m: map(tuple, m))],
    ),
]
_NO_OVERLAP_NAN = Slip("no-overlap-undefined", is_empty=[lambda i, a, b, n: i == 0], empty=[np.nan])


def _pairs(rng: np.random.Generator) -> Iterator[Probe]:
    yield from probes.pairs(rng)
    yield probes.large_pair()


def _reference(metric: str) -> Callable[..., float]:
    def score(pred: np.ndarray, target: np.ndarray) -> float:
        return aggregate(count_pixels(pred, target), metric, over="pixels").value

    return score


def _one_third(pred: Any, target: Any) -> viz.Picture:
    pred, target = masks(third_pred=pred, third_target=target)
    counts, picture = count_pixels(pred, target), viz.compare(pred, target, side=132)
    require(pred.any() and target.any(), "Both masks need some foreground.", picture=picture)
    score = f"Your pair has IoU {viz.fraction(counts.iou)}, not 1/3."
    require(counts.dice != 1 / 3, score, "dice-for-iou", picture)
    require(counts.iou == 1 / 3, score, picture=picture)
    require(counts.fn, "The IoU is 1/3, but the pair has no FN.", picture=picture)
    require(counts.fp > counts.fn, "The IoU is 1/3, but the pair needs more FP than FN.", picture=picture)
    return picture


_SMALL = {"iou-for-dice": 1 / 2, "missing-factor-2": 1 / 3, "extra-pixels-forgotten": 1}
_LARGE = {"iou-for-dice": 100 / 101, "missing-factor-2": 100 / 201, "extra-pixels-forgotten": 1, "size-ignored": 2 / 3}

EXERCISES = [
    FunctionExercise(
        id="iou",
        title="IoU",
        points=2,
        names=("iou",),
        hints=(
            "You need two counts: the pixels in both masks, and the pixels in at least one.",
            "On bool arrays, `&` and `|` do pixel by pixel what they do on sets. `.sum()` counts the True pixels.",
            "`(pred & target).sum()` is the top of the fraction. Build the bottom the same way, and divide with `/`.",
        ),
        reference=_reference("iou"),
        probes=_pairs,
        steps=Steps(scoring.score, *scoring.IOU, *_ONE_PAIR),
        mistakes={"pixels-not-counted": [lambda pred, target: (pred & target) / (pred | target)]},
        forbids=(Counts.iou, Counts.dice),
    ),
    FunctionExercise(
        id="dice",
        title="Dice",
        points=2,
        names=("dice",),
        hints=(
            "You need three counts: the overlap, and the size of each mask.",
            "No union appears in Dice. Try your formula on two equal masks: it must give 1.",
            "The bottom of the fraction is `pred.sum() + target.sum()`. It holds each shared pixel "
            "twice, so the top must too.",
        ),
        reference=_reference("dice"),
        probes=_pairs,
        steps=Steps(scoring.score, *scoring.DICE, _NO_OVERLAP_NAN, *_ONE_PAIR, **scoring.DICE_STEPS),
        mistakes={"pixels-not-counted": [lambda pred, target: 2 * (pred & target) / (pred * 1 + target)]},
        forbids=(Counts.iou, Counts.dice),
    ),
    ValueExercise(
        id="one-third",
        title="a pair with IoU 1/3",
        points=1,
        names=("third_pred", "third_target"),
        hints=(
            "Decide on TP, FP and FN first, and only then draw.",
            "TP / (TP + FP + FN) = 1/3 means that there are twice as many wrong pixels as shared ones.",
            "With one shared pixel, the wrong ones cannot be split as asked. Try two shared, in a row of six.",
        ),
        verify=_one_third,
    ),
    ValueExercise(
        id="size-effect",
        title="the same four pixels",
        points=1,
        names=("dice_small", "dice_large"),
        hints=(
            "For each object, write down a, b and i.",
            "The prediction covers the whole target, so i = a, and b is four more than a.",
            "For the small object, a = i = 4 and b = 8. Put these into 2i / (a + b), then do the same with a = 400.",
        ),
        parts=[one_number("dice_small", 2 / 3, _SMALL), one_number("dice_large", 200 / 201, _LARGE)],
    ),
]
