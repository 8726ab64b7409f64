"""Exercises of chapter 13."""

import re
from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np

from ... import viz
from ...data import examples
from ...objects import box_iou, match_objects
from ...viz.chapters import ch13
from ..counterexample import Probe
from ..functions import FunctionExercise
from ..plots import PlotExercise, drawn, require_labels
from ..scoring import Step
from ..steps import Slip, Steps
from ..values import Part, Unmet, numbers, require

_FORBIDDEN = [box_iou, match_objects]
_RATIOS = [  # i is the overlap, a the target's size and b the prediction's
    Slip("overlap-counted-twice", ratio=[lambda i, a, b: i / (a + b)]),
    Slip("dice-for-iou", ratio=[lambda i, a, b: 2 * i / (a + b)]),
    Slip("recall", ratio=[lambda i, a, b: i / a]),
    Slip("precision", ratio=[lambda i, a, b: i / b]),
    Slip("integer-division", ratio=[lambda i, a, b: i // (a + b - i)]),
]


def _iou(i: int, a: int, b: int) -> float:
    return i / (a + b - i)


# box-iou
def _box_iou(
    pred: Any,
    target: Any,
    *,
    corners: Step = tuple,
    side: Step = lambda starts, ends: min(ends) - max(starts),
    overlap: Step = lambda height, width: max(height, 0) * max(width, 0),
    extra: tuple[int, int] = (0, 0),  # on each side of the overlap, and of a box
    ratio: Step = _iou,
) -> float:
    boxes = corners(target), corners(pred)
    tops, lefts, bottoms, rights = zip(*boxes, strict=True)
    a, b = ((bottom - top + extra[1]) * (right - left + extra[1]) for top, left, bottom, right in boxes)
    return ratio(overlap(side(tops, bottoms) + extra[0], side(lefts, rights) + extra[0]), a, b)


_BOX_STEPS = Steps(
    _box_iou,
    Slip("box-misread", corners=[lambda b: (*b[:2], b[0] + b[2], b[1] + b[3]), lambda b: (b[0], b[2], b[1], b[3])]),
    Slip("box-around-both", side=[lambda starts, ends: max(ends) - min(starts)]),
    Slip("box-gap-as-overlap", overlap=[lambda h, w: h * w, lambda h, w: abs(h * w)]),
    Slip("box-gaps-multiplied", overlap=[lambda h, w: max(h * w, 0)]),
    Slip("box-end-included", extra=[(1, 1), (1, 0), (0, 1)]),
    *_RATIOS,
)


def _box_pairs(rng: np.random.Generator) -> Iterator[Probe]:
    """Along each axis a box crosses the other, equals it, lies inside it, touches it or lies apart."""
    for (top, bottom), (left, right) in product([(2, 5), (1, 4), (2, 3), (4, 6), (5, 7)], [(0, 4), (2, 6), (7, 9)]):
        yield (top, left, bottom, right), (1, 2, 4, 6)
        yield (2, 1, 6, 4), (left, top, right, bottom)
    for boxes in rng.integers([0, 0, 4, 4], [4, 4, 9, 9], (10, 2, 4)).tolist():
        yield tuple(map(tuple, boxes))


# iou-matrix
def _ids(mask: np.ndarray) -> list[int]:
    return sorted(set(mask.ravel().tolist()) - {0})


def _iou_matrix(pred: Any, target: Any, *, ids: Step = _ids, ratio: Step = _iou, arrange: Step = np.array) -> Any:
    rows, columns = ([mask == name for name in ids(mask)] for mask in (pred, target))
    return arrange([[ratio((p & t).sum(), t.sum(), p.sum()) for t in columns] for p in rows])


_MATRIX_STEPS = Steps(
    _iou_matrix,
    Slip("background-as-object", ids=[np.unique]),
    Slip("first-id-dropped", ids=[lambda mask: np.unique(mask)[1:]]),
    Slip(
        "object-ids-as-a-run", ids=[lambda mask: range(1, mask.max() + 1), lambda mask: range(1, len(_ids(mask)) + 1)]
    ),
    Slip(
        "object-ids-unsorted",
        ids=[lambda m: [k for k in dict.fromkeys(m.flat) if k], lambda m: [k for k in set(m.flat) if k]],
    ),
    Slip("matrix-transposed", arrange=[np.transpose]),
    Slip("matrix-flattened", arrange=[np.ravel]),
    *_RATIOS,
)


def _instance_pairs(rng: np.random.Generator) -> Iterator[Probe]:
    yield np.array([[0, 1, 1, 1]]), np.array([[1, 1, 0, 0]])
    yield np.array([[1, 1, 1, 0, 0]]), np.array([[0, 1, 2, 2, 2]])
    yield np.array([[0, 2, 2, 1, 0]]), np.array([[1, 1, 1, 1, 0]])
    yield from (tuple(examples.merged_cells()), tuple(examples.three_objects()))
    for _ in range(6):
        yield rng.choice([0, 2, 3, 9], (3, 4)), rng.choice([0, 1, 4], (3, 4))


# match-objects and panoptic-quality
def _count_matches(
    ious: np.ndarray,
    *,
    matches: Step = lambda ious: ious > 0.5,
    errors: Step = lambda found: np.subtract(found.shape, found.sum()),
) -> tuple[int, ...]:
    return matches(ious).sum(), *errors(matches(ious))


def _panoptic_quality(
    ious: np.ndarray,
    *,
    matches: Step = lambda ious: ious > 0.5,
    earned: Step = lambda ious, found: ious[found].sum(),
    divide: Step = lambda total, tp, errors: total / (tp + errors / 2),
) -> float:
    tp, fp, fn = _count_matches(ious, matches=matches)
    return divide(earned(ious, matches(ious)), tp, fp + fn)


_MATCHING = [
    Slip("match-at-one-half", matches=[lambda ious: ious >= 0.5]),
    Slip("match-by-position", matches=[lambda ious: np.triu(np.tril(ious)) > 0.5]),
]
_COUNT_STEPS = Steps(
    _count_matches,
    *_MATCHING,
    Slip("match-by-any-overlap", matches=[lambda ious: ious > 0]),
    Slip("object-errors-swapped", errors=[lambda found: np.subtract(found.T.shape, found.sum())]),
    Slip("pairs-as-errors", errors=[lambda found: [(~found).sum()] * 2]),
    Slip("matched-as-errors", errors=[np.shape]),
)
_PQ_STEPS = Steps(
    _panoptic_quality,
    *_MATCHING,
    Slip(
        "pq-sums-all-pairs",
        earned=[lambda ious, _: ious.sum(), *(lambda m, _, k=k: m.max(axis=k).sum() for k in (0, 1))],
    ),
    Slip("f1-for-pq", earned=[lambda _, found: found.sum()]),
    Slip("sq-for-pq", divide=[lambda total, tp, _: total / tp, lambda total, tp, _: total / max(tp, 1)]),
    Slip("pq-errors-not-halved", divide=[lambda total, tp, errors: total / (tp + errors)]),
    Slip("pq-without-matches", divide=[lambda total, tp, errors: total / tp * tp / (tp + errors / 2)]),
)


def _matrices(rng: np.random.Generator) -> Iterator[Probe]:
    """No row or column has two IoUs of 1/2: answers that accept 1/2 would differ there, and get no name."""
    small: list[Any] = [[[0.75]], [[0.5]], [[0.25]], [[0.501]], [[0.0, 0.75]], [[0.625], [0.25]], [[1.0, 0.0, 0.0]]]
    yield from ((np.array(rows),) for rows in [*small, [[0.0, 0.5], [0.875, 0.0]]])
    for rows, columns in [(2, 3), (3, 2), (3, 3), (4, 3), (2, 4), (4, 5)]:
        ious = rng.choice([0, 0, 0.05], (rows, columns))
        np.fill_diagonal(ious, rng.choice([0.4, 0.6, 0.75], rows))
        yield (rng.permutation(ious),)


# no-object-found
def _own_pair(my_pred: Any, my_target: Any) -> tuple[np.ndarray, np.ndarray]:
    target = numbers("my_target", my_target, (None, None))
    pred = numbers("my_pred", my_pred, target.shape)
    for name, mask in (("my_pred", pred), ("my_target", target)):
        require((mask == mask.clip(0, 2**32).round()).all(), f"`{name}` should hold ids: whole numbers from 0 up.")
        require(1 <= len(_ids(mask)) <= 10, f"`{name}` has {len(_ids(mask))} objects. Use 3 to 10.")
    return pred.astype(int), target.astype(int)


def _no_object_found(my_pred: Any, my_target: Any) -> viz.Picture:
    pred, target = _own_pair(my_pred, my_target)
    picture, found = ch13.pair(pred, target, side=260), match_objects(pred, target)
    b, a = len(_ids(pred)), len(_ids(target))
    require(a == b >= 3, f"Both need the same number of objects, 3 or more. Yours have {b} and {a}.", picture=picture)
    differ = np.count_nonzero((pred > 0) != (target > 0))
    require(not differ, f"Pixels that are foreground in only one mask: {differ}.", "foregrounds-differ", picture)
    require(found.pq < 1, "Your PQ is 1.", "objects-only-renamed", picture)
    for (p, t), iou in zip(found.pairs, found.ious, strict=True):
        raise Unmet(
            f"Predicted object {p} and target object {t} have IoU {viz.fraction(iou)}.", "match-remains", picture
        )
    return picture


def _best_ious_drawn(my_ax: Any, my_pred: Any, my_target: Any) -> None:
    plot = drawn("my_ax", my_ax)
    try:
        pred, target = _own_pair(my_pred, my_target)
    except Unmet:
        raise Unmet("The plot can be checked only after that is repaired.") from None
    no_line = plot._replace(series=[s for s in plot.series if len(s.points) != 2 or (s.points[:, 1] != 0.5).any()])

    # Ids that are given as text stand at 0, 1, 2, ...
    places = {
        int(found[1]): x for words, x in plot.x_ticks.items() if (found := re.fullmatch(r"[A-Za-z ]*(\d+)", words))
    }

    def shows(ids: list[int], best: np.ndarray) -> bool:
        return any(one.find([places.get(k, k) for k in ids], best, tolerance=0.005) for one in (plot, no_line))

    ious, ids = _iou_matrix(pred, target), _ids(target)
    if not shows(ids, ious.max(axis=0)):
        require(not match_objects(pred, target).tp, "Repair the masks first. Then draw the plot again.")
        by_rows = any(len(x) == len(ious) and shows(x, ious.max(axis=1)) for x in (ids, _ids(pred)))
        wanted = f"Over the ids {ids}, the plot should show the heights {ious.max(axis=0).round(3).tolist()}."
        raise Unmet(wanted, "best-of-each-row" if by_rows else None)
    require_labels("my_ax", plot)


EXERCISES = [
    FunctionExercise(
        id="box-iou",
        title="the IoU of two boxes",
        points=2,
        names=("box_iou",),
        hints=(
            "You need three areas: each box, and their overlap. The overlap is a box too.",
            "The overlap starts at the larger top and ends at the smaller bottom. What if it ends before it starts?",
            "Its height is `max(0, min(pred[2], target[2]) - max(pred[0], target[0]))`. Its width is similar.",
        ),
        reference=lambda pred, target: _box_iou(pred, target),
        probes=_box_pairs,
        steps=_BOX_STEPS,
        forbids=_FORBIDDEN,
        draw=ch13.boxes,
    ),
    FunctionExercise(
        id="iou-matrix",
        title="the IoU matrix",
        points=2,
        names=("iou_matrix",),
        hints=(
            "First list the ids of each mask. `np.unique` gives them in order, but it may include 0.",
            "`pred == 7` is the mask of object 7. Use one loop inside another, with the prediction outside.",
            "The ids are `np.unique(pred[pred > 0])`. An entry is `count_pixels(pred == p, target == t).iou`.",
        ),
        reference=lambda pred, target: _iou_matrix(pred, target),
        probes=_instance_pairs,
        steps=_MATRIX_STEPS,
        forbids=_FORBIDDEN,
        draw=lambda pred, target: ch13.pair(pred, target, side=260),
        shrinks=False,
    ),
    FunctionExercise(
        id="match-objects",
        title="count the matches",
        points=1,
        names=("count_matches",),
        hints=(
            "By the proof, no row and no column holds two matches. So you do not have to choose between them.",
            "TP is the number of entries above 1/2. Each of them uses up one row and one column.",
            "`ious.shape` gives the numbers of predicted and of target objects. Take TP away from each.",
        ),
        reference=lambda ious: _count_matches(ious),
        probes=_matrices,
        steps=_COUNT_STEPS,
        forbids=_FORBIDDEN,
        shrinks=False,
    ),
    FunctionExercise(
        id="panoptic-quality",
        title="panoptic quality",
        points=2,
        names=("panoptic_quality",),
        hints=(
            "Use the formula with one fraction. It also works when nothing matches.",
            "The top adds up the IoUs of the matches only. The bottom needs TP, FP and FN, as in the last exercise.",
            "`ious[ious > 0.5]` holds the matched IoUs. Divide their sum by `tp + fp / 2 + fn / 2`.",
        ),
        reference=lambda ious: _panoptic_quality(ious),
        probes=_matrices,
        steps=_PQ_STEPS,
        forbids=_FORBIDDEN,
        shrinks=False,
    ),
    PlotExercise(
        id="no-object-found",
        title="nothing found",
        points=3,
        names=("my_pred", "my_target", "my_ax"),
        hints=(
            "Keep the foreground as it is. Share each target object's pixels among several predicted objects.",
            "Try stripes that run across the objects. For the plot, take the largest entry of each matrix column.",
            "If the target's objects are the rows of a 3×3 grid, let the prediction's be its columns. Then draw "
            "`my_ax.bar([1, 2, 3], best)`, where `best` is `np.max(iou_matrix(my_pred, my_target), axis=0)`.",
        ),
        parts=[
            Part(("my_pred", "my_target"), _no_object_found, weight=2),
            Part(("my_ax", "my_pred", "my_target"), _best_ious_drawn),
        ],
    ),
]
