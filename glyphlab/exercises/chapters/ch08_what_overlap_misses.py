"""Exercises of chapter 8."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import permutations, product
from operator import eq, itemgetter
from typing import Any

import numpy as np

from ... import viz
from ...counts import count_pixels
from ...data import examples
from ...shape import boundary_iou, count_components, hausdorff, label_components
from ...viz.chapters.ch08 import pieces
from ..counterexample import Probe, draw_pair
from ..functions import FunctionExercise
from ..json_values import same
from ..probes import strip
from ..scoring import Step
from ..steps import Slip, Steps
from ..values import ValueExercise, masks, one_number, require

# trace-by-hand
_WRONG_FN = {
    "rows-for-columns": 2 * 56,
    "arms-counted-apart": 2 * (96 + 8),
    "one-row-shift": 96,
    "fp-and-fn-together": 4 * 96,
}
_WRONG_IOU = {mistake: (1152 - fn) / (1152 + fn) for mistake, fn in _WRONG_FN.items()} | {"divided-by-one-mask": 5 / 6}


# corner-cut
def _corner_cut(wire: Any) -> viz.Picture:
    (wire,) = masks((4, 10), cut_wire=wire)
    picture = pieces(wire)
    require(wire[:, [0, -1]].all(), "Keep the whole of the first and the last column.", picture=picture)
    by_sides, by_corners = (label_components(wire, connectivity=n) for n in (4, 8))
    apart = "With 4 neighbours the ends should lie in different pieces."
    require(by_sides[0, 0] != by_sides[0, -1], apart, "joined-by-sides", picture)
    joined = "With 8 neighbours the ends should lie in the same piece."
    require(by_corners[0, 0] == by_corners[0, -1], joined, "no-corner-contact", picture)
    found = count_components(wire, connectivity=4)
    require(found == 2, f"The ends are right, but with 4 neighbours there are {found} pieces, not 2.", picture=picture)
    return picture


# split-verdict
def _split_verdict(first: Any, second: Any) -> viz.Picture:
    target = examples.boundary().target
    preds = masks(target.shape, better_band=first, better_distance=second)
    require(all(pred.any() for pred in preds), "Both predictions need some foreground.")
    iou = [count_pixels(pred, target).iou for pred in preds]
    band = [boundary_iou(pred, target, width=1) for pred in preds]
    far = [hausdorff(pred, target) for pred in preds]
    panels = [
        viz.column(
            viz.overlay(preds[k], target, name),
            viz.text(f"IoU {viz.fraction(iou[k])}", f"Boundary IoU {band[k]:.3f}", f"Hausdorff {far[k]:.2f}"),
        )
        for k, name in enumerate(["better_band", "better_distance"])
    ]
    picture = viz.column(viz.row(*panels, gap=40), viz.legend())
    require(iou[0] == iou[1], "The two IoUs differ. Give both the same TP, FP and FN.", picture=picture)
    agree = (band[0] - band[1]) * (far[0] - far[1]) < 0
    require(not agree, "The IoUs are equal, as asked.", "same-winner", picture)
    require(band[0] != band[1], "The IoUs are equal, as asked.", "bands-tie", picture)
    require(far[0] != far[1], "The IoUs are equal, as asked.", "distances-tie", picture)
    higher = "The IoUs are equal, but `better_band` does not have the higher Boundary IoU."
    require(band[0] > band[1], higher, picture=picture)
    return picture


# millimetres
_WRONG_MM: dict[str, Any] = {
    "distance-in-pixels": 17,
    "spacing-swapped": math.hypot(15 * 0.5, 8 * 0.2),
    "one-scale": [17 * length for length in (0.2, 0.5, (0.2 + 0.5) / 2, 0.2 * 0.5)],
    "along-the-grid": 3 + 4,
}


# properties
class ShapeError(ValueError):
    """Has a name of its own, so that it is not diagnosed together with other ValueErrors."""


@dataclass(frozen=True)
class _Suspect:
    """A score to be tested, as a formula of `scoring`. In a counterexample it reads as a comment."""

    words: str
    formula: Step
    sees_position: bool = False

    def __call__(self, pred: Any, target: Any) -> float:
        if np.shape(pred) != np.shape(target):
            raise ShapeError(f"the masks have shapes {np.shape(pred)} and {np.shape(target)}")
        value = self.formula(
            *(int(np.count_nonzero(x)) for x in (np.logical_and(pred, target), target, pred)), np.size(pred)
        )
        halved = self.sees_position and np.not_equal(pred, target).flat[np.logical_or(pred, target).argmax()]
        return value / 2 if halved else value

    def __repr__(self) -> str:
        return f"...,  # {self.words}"


def _iou(i: int, a: int, b: int, n: int) -> float:
    return i / (a + b - i)


def _suspects(rng: np.random.Generator) -> Iterator[Probe]:
    """Scores that break each property in each direction. The pairs are small, so that any margin shows."""
    suspects = [
        _Suspect("IoU", _iou),
        _Suspect("recall", lambda i, a, b, n: i / a),
        _Suspect("accuracy", lambda i, a, b, n: (n - a - b + 2 * i) / n),
        _Suspect("overlap / both sizes", lambda i, a, b, n: i / (a + b)),
        _Suspect("2 * overlap / union", lambda i, a, b, n: 2 * i / (a + b - i)),
        _Suspect("overlap / all pixels", lambda i, a, b, n: i / n),
        _Suspect("IoU, but 0 if the target is one pixel", lambda i, a, b, n: _iou(i, a, b, n) if a > 1 else 0),
        _Suspect("IoU, but overlap / all pixels if pred is larger", lambda i, a, b, n: i / (n if b > a else a + b - i)),
        _Suspect("IoU, but 1 on more than 4 pixels", lambda i, a, b, n: 1 if n > 4 else _iou(i, a, b, n)),
        _Suspect("IoU, halved if the first foreground pixel is an FP or FN", _iou, sees_position=True),
    ]
    square = np.array([[0, 1], [1, 0]], bool), np.array([[0, 1], [0, 1]], bool)
    for pair, suspect in product([strip(1, 1, 0, 1), strip(1, 0, 1, 1), strip(2, 0, 0, 1), square], suspects):
        yield suspect, *pair
    # The first stands for float rounding, alike on every machine. The second is hidden by rounding to four decimals.
    for words, off in [("IoU, off in the last digits", 1e-15), ("IoU, off by up to 0.00004", 2e-5)]:
        nearly = _Suspect(words, lambda i, a, b, n, off=off: _iou(i, a, b, n) - off * ((a >= b) + (n > 3)))
        yield nearly, *strip(1, 1, 0, 1)


def _close(x: float, y: float) -> bool:
    return abs(x - y) < 1e-9


def _properties(
    score: Step,
    pred: np.ndarray,
    target: np.ndarray,
    *,
    perfect: Step = lambda s, p, t: (s(t, t), 1),
    swapped: Step = lambda s, p, t: (s(t, p), s(p, t)),
    pad: Step = lambda mask: np.pad(mask, 20),
    padded: Step = lambda s, p, t, wide_p, wide_t: s(wide_p, wide_t),
    unpadded: Step = lambda s, p, t: s(p, t),
    first: Step = _close,
    second: Step = _close,
    third: Step = _close,
    report: Step = list,
) -> Any:
    """Each property says that two values agree. `first`, `second` and `third` compare them."""
    given = score, pred, target
    margin = padded(*given, pad(pred), pad(target)), unpadded(*given)
    return report([first(*perfect(*given)), second(*swapped(*given)), third(*margin)])


def _comparing(mistake: str, *tests: Step) -> list[Slip]:
    places = [["first", "second", "third"], ["second", "third"], ["first"], ["second"], ["third"]]
    return [Slip(mistake, **{step: [test] for step in steps}) for test in tests for steps in places]


def _asserted(verdicts: list[bool]) -> list[bool]:
    if not all(verdicts):
        raise AssertionError
    return verdicts


_PROPERTY_STEPS = Steps(
    _properties,
    Slip("perfect-match-on-the-pair", perfect=[lambda s, p, t: (s(p, t), 1), lambda s, p, t: (s(t, t), s(p, t))]),
    Slip("perfect-match-on-the-prediction", perfect=[lambda s, p, t: (s(p, p), 1), lambda s, p, t: (s(p, p), s(t, t))]),
    Slip(
        "masks-changed-not-swapped",
        swapped=[lambda s, p, t, f=f: (s(f(p), f(t)), s(p, t)) for f in (np.fliplr, np.flipud, np.transpose)],
    ),
    Slip("symmetry-of-other-things", swapped=[lambda s, p, t: (s(t, p), 1), lambda s, p, t: (s(p, p), s(t, t))]),
    Slip(
        "margin-not-background",
        pad=[lambda mask: np.pad(mask, 20, constant_values=1), lambda mask: np.pad(mask, 20, "edge")],
    ),
    Slip("one-mask-padded", padded=[lambda s, p, t, wide_p, wide_t: s(wide_p, t)]),
    Slip("margin-on-another-pair", padded=[lambda s, p, t, wp, wt: s(wt, wt), lambda s, p, t, wp, wt: s(wt, wp)]),
    Slip(
        "margin-on-another-pair",
        padded=[lambda s, p, t, wp, wt: s(wt, wt)],
        unpadded=[lambda s, p, t: s(t, t), lambda *_: 1],
    ),
    Slip("margin-against-another-value", unpadded=[lambda *_: 1, lambda s, p, t: s(t, t), lambda s, p, t: s(t, p)]),
    *_comparing("scores-compared-exactly", eq),
    *_comparing("tolerance-too-wide", lambda x, y: abs(x - y) < 1e-3),
    *_comparing("difference-with-its-sign", lambda x, y: x - y < 1e-9, lambda x, y: y - x < 1e-9),
    Slip("difference-with-its-sign", first=[lambda x, y: x >= y, lambda x, y: x > 0.99]),
    Slip("difference-with-its-sign", third=[lambda x, y: x >= y]),
    *_comparing("verdict-inverted", lambda x, y: not _close(x, y)),
    *_comparing("property-cannot-fail", lambda x, y: True),
    *_comparing("property-cannot-pass", lambda x, y: False),
    *_comparing("scores-for-verdicts", lambda x, y: x, lambda x, y: abs(x - y)),
    Slip(
        "stops-at-first-failure",
        report=[_asserted, lambda v: _asserted(v) and None, lambda v: [all(v[:k]) for k in (1, 2, 3)]],
    ),
    Slip("verdicts-merged", report=[all, any]),
    Slip(
        "verdicts-out-of-order", report=[itemgetter(*order) for order in permutations(range(3)) if order != (0, 1, 2)]
    ),
    Slip("verdicts-missing", report=[itemgetter(0, 1), itemgetter(1, 2)]),
    Slip("verdicts-wrapped", report=[lambda v: dict(enumerate(v)), lambda v: list(map(str, v))]),
)


def _same_verdicts(got: Any, expected: Any) -> bool:
    """Like `same`, but two dicts agree whatever their keys, which a student chooses freely."""
    if all(isinstance(value, dict) and "dict" in value for value in (got, expected)):
        return same(list(got["dict"].values()), list(expected["dict"].values()))
    return same(got, expected)


EXERCISES = [
    ValueExercise(
        id="trace-by-hand",
        title="the trace, moved down",
        points=1,
        names=("down_fn", "down_iou"),
        hints=(
            "For the shift to the right we went row by row. This time go column by column.",
            "Each column that the trace touches holds one unbroken line of pixels, long or short. What does "
            "such a line lose, and what does it gain, when it moves down by two?",
            "The trace touches columns 16 to 111, and each loses its top two pixels. FP equals FN, and TP is "
            "1,152 minus FN.",
        ),
        parts=[one_number("down_fn", 192, _WRONG_FN), one_number("down_iou", 5 / 7, _WRONG_IOU)],
    ),
    ValueExercise(
        id="corner-cut",
        title="cut and not cut",
        points=1,
        names=("cut_wire",),
        hints=(
            "The two parts may touch, but only at corners.",
            "A straight cut leaves no contact at all. Sketch a cut that changes column on its way down.",
            "Erase one pixel in each row, each one column to the right of the one above: `cut_wire[0, 3] = False`, "
            "and so on.",
        ),
        verify=_corner_cut,
    ),
    ValueExercise(
        id="split-verdict",
        title="one IoU, two winners",
        points=2,
        names=("better_band", "better_distance"),
        hints=(
            "Keep the IoUs equal by giving both predictions the same numbers of TP, FP and FN.",
            "Boundary IoU counts how many outline pixels are wrong. Hausdorff asks how far away the worst one is. "
            "Which error changes few outline pixels, yet lies far away?",
            "Add the same number of pixels, three or more, to two copies of the square: far from it in one, and in a "
            "row along its side in the other, where they also push some of the true outline out of the band.",
        ),
        verify=_split_verdict,
    ),
    ValueExercise(
        id="millimetres",
        title="what the array does not know",
        points=2,
        names=("speck_mm", "mirrored_iou"),
        hints=(
            "Sketch both situations, and write lengths and column numbers on the sketch.",
            "Turn the rows and the columns into millimetres separately, before you use Pythagoras. In the mirror, "
            "column c becomes column 127 − c.",
            "The speck is 15 × 0.2 mm down and 8 × 0.5 mm across. The long arm is mirrored onto itself, and the "
            "rest of the short arm moves to the other end.",
        ),
        parts=[
            one_number("speck_mm", 5, _WRONG_MM),
            one_number("mirrored_iou", 1 / 2, {"shape-as-alignment": 1, "wrong-mirror": 1 / 5}),
        ],
    ),
    FunctionExercise(
        id="properties",
        title="a test for any score",
        points=2,
        names=("properties",),
        hints=(
            "`score` is a function, so you can call it on any two masks that you like.",
            "Each property says that two numbers agree. Compute `score(pred, target)` once; two of the three "
            "compare another call with it.",
            "Symmetry is `np.isclose(score(target, pred), score(pred, target))`. Write the other two in the same "
            "way, pad both masks for the last, and return all three.",
        ),
        reference=lambda score, pred, target: _properties(score, pred, target),
        probes=_suspects,
        steps=_PROPERTY_STEPS,
        agree=_same_verdicts,
        draw=lambda score, pred, target: draw_pair(pred, target),
        shrinks=False,
    ),
]
