"""Exercises of chapter 2."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ... import viz
from ...aggregate import aggregate
from ...counts import Counts, count_pixels
from .. import formulas, probes
from ..feedback import Mistake
from ..formulas import Formula, areas, merged, wrong_forms
from ..functions import FunctionExercise
from ..values import ValueExercise, expect, masks, require

ALONG_AN_AXIS = Mistake(
    "wrong-axes",
    "You score each row or column of the mask on its own. A mask is one set of pixels, so its pixels "
    "are counted all together.",
    "2.4",
)
PART_OF_MASK = Mistake(
    "part-of-mask",
    "Only some rows or columns reach your result. Look at the limits of your loops, at where `return` stands, "
    "and at totals that start again from 0.",
    "2.4",
)
NOT_PIXELS = Mistake(
    "sets-not-of-pixels",
    "Your sets do not hold pixels. They hold values, whole rows, or single coordinates, but a pixel is a "
    "(row, column) pair.",
    "1.1",
)
NOT_COUNTED = Mistake(
    "pixels-not-counted",
    "The True pixels are never counted: dividing two arrays divides pixel by pixel, and gives an array.",
    "2.4",
)
ANY_OVERLAP = Mistake(
    "any-for-count", "You only ask whether the masks share a pixel, as `any` or `max` does, and not how many.", "2.4"
)
SAME_DAMAGE = Mistake(
    "size-ignored", "That is the small object's score. The same four pixels weigh far less beside 400.", "2.6"
)
SIZE_WITHOUT_EXTRAS = Mistake(
    "extra-pixels-forgotten",
    "A score of 1 would mean equal masks. The prediction's size includes its four extra pixels.",
    "2.6",
)


def _on_pair(formula: Formula, axis: int | None = None) -> Callable[..., Any]:
    return lambda pred, target: formula(*areas(pred, target, axis))


def _pair_mistakes(score: Formula, wrong: dict[Mistake, list[Formula]]) -> dict[Mistake, list[Any]]:
    right = _on_pair(score)

    def by_line(reduce: Callable[..., Any], axis: int) -> Callable[..., Any]:
        return lambda pred, target: reduce(_on_pair(score, axis)(pred, target))

    def on_part(part: Any) -> Callable[..., Any]:
        return lambda pred, target: right(pred[part], target[part])

    def on_sets(elements: Callable[..., Any]) -> Callable[..., Any]:
        def wrongly(pred: np.ndarray, target: np.ndarray) -> Any:
            a, b = set(elements(target)), set(elements(pred))
            return score(len(a & b), len(a), len(b), pred.size)

        return wrongly

    reductions = (np.asarray, np.mean, np.nanmean, np.sum, np.nansum, lambda scores: np.nan_to_num(scores).mean())
    parts = (np.s_[:1], np.s_[-1:], np.s_[1:], np.s_[:-1], np.s_[:, :1], np.s_[:, -1:], np.s_[1:, 1:], np.s_[:-1, :-1])
    lists: tuple[Callable[..., Any], ...] = (
        np.ravel,
        lambda m: np.nonzero(m)[0],
        lambda m: np.nonzero(m)[1],
        lambda m: np.argwhere(m).ravel(),
        lambda m: map(tuple, m),
    )
    return merged(
        {mistake: list(map(_on_pair, variants)) for mistake, variants in wrong.items()},
        wrong_forms(right),
        {
            ALONG_AN_AXIS: [by_line(reduce, axis) for reduce in reductions for axis in (0, 1)],
            PART_OF_MASK: [
                *map(on_part, parts),
                lambda pred, target: right(pred[:, : len(pred)], target[:, : len(pred)]),
            ],
            NOT_PIXELS: list(map(on_sets, lists)),
            NOT_COUNTED: [
                lambda pred, target: score((pred & target) * 1, target * 1, pred * 1, 1),
            ],
            ANY_OVERLAP: [lambda pred, target: (pred & target).any()],
        },
    )


def _partly_overlap(pred: np.ndarray, target: np.ndarray) -> bool:
    return bool((pred & target).any() and (pred != target).any() and not (pred | target).all())


def _reference(metric: str) -> Callable[..., float]:
    def score(pred: np.ndarray, target: np.ndarray) -> float:
        return aggregate(count_pixels(pred, target), metric, over="pixels").value

    return score


def _one_third(pred: Any, target: Any) -> viz.Picture:
    pred, target = masks(third_pred=pred, third_target=target)
    counts, picture = count_pixels(pred, target), viz.compare(pred, target, side=132)
    require(pred.any() and target.any(), "Both masks need some foreground.", picture=picture)
    score = f"Your pair has IoU {viz.fraction(counts.iou)}, not 1/3."
    require(counts.dice != 1 / 3, score, formulas.DICE_FOR_IOU, picture)
    require(counts.iou == 1 / 3, score, picture=picture)
    require(counts.fn, "The IoU is 1/3, but the pair has no FN.", picture=picture)
    require(counts.fp > counts.fn, "The IoU is 1/3, but the pair needs more FP than FN.", picture=picture)
    return picture


def _size_effect(small: Any, large: Any) -> None:
    usual = {
        formulas.IOU_FOR_DICE: 1 / 2,
        formulas.MISSING_TWO: 1 / 3,
        SIZE_WITHOUT_EXTRAS: 1,
        formulas.PERCENT: 200 / 3,
    }
    expect("dice_small", small, 2 / 3, usual)
    usual = {
        formulas.IOU_FOR_DICE: 100 / 101,
        formulas.MISSING_TWO: 100 / 201,
        SIZE_WITHOUT_EXTRAS: 1,
        SAME_DAMAGE: 2 / 3,
    }
    expect("dice_large", large, 200 / 201, usual)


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
        probes=probes.pairs,
        mistakes=_pair_mistakes(formulas.iou, formulas.WRONG_IOU),
        forbids=(Counts.iou, Counts.dice),
        ordinary=(_partly_overlap,),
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
        probes=probes.pairs,
        mistakes=_pair_mistakes(formulas.dice, formulas.WRONG_DICE),
        forbids=(Counts.iou, Counts.dice),
        ordinary=(_partly_overlap,),
    ),
    ValueExercise(
        id="one-third",
        title="a pair with IoU 1/3",
        points=1,
        names=("third_pred", "third_target"),
        hints=(
            "Decide on TP, FP and FN first, and only then draw.",
            "TP / (TP + FP + FN) = 1/3 means that the wrong pixels outnumber the shared ones two to one.",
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
        verify=_size_effect,
    ),
]
