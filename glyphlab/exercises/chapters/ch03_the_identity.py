"""Exercises of chapter 3."""

from math import comb, sqrt
from operator import floordiv, truediv
from typing import Any

import numpy as np

from ..exercise import WrittenExercise
from ..functions import FunctionExercise
from ..json_values import show
from ..scoring import Step
from ..steps import Slip, Steps
from ..values import THREE_DECIMALS, Part, ValueExercise, expect, expect_choice, number, one_number, require

PLACE, HEIGHT = sqrt(2) - 1, 3 - 2 * sqrt(2)  # of the largest gap


def _every_pair() -> list[Part]:
    # Pairs of 3×3 masks, grouped by union and overlap. Each other pixel of the union is an FP or an FN.
    groups = [(u, i, comb(9, u) * comb(u, i) * 2 ** (u - i)) for u in range(1, 10) for i in range(u + 1)]
    union, overlap, pairs = np.array(groups).T
    j, d = overlap / union, 2 * overlap / (union + overlap)
    # How a formula is typed decides where it rounds.
    parabolas = [j * (5 - 2 * j) / 3, (5 * j - 2 * j**2) / 3, j * ((5 - 2 * j) / 3)]
    fractions = [2 * j / (1 + j), 2 * (j / (1 + j))]
    by_parabola, by_fraction = np.isclose(d, parabolas[0]), np.isclose(d, fractions[0])
    fits, only = pairs[by_parabola].sum(), pairs[by_fraction & ~by_parabola].sum()
    for_fits = {
        "empty-pair-counted": [fits + 1],
        "floats-compared-exactly": [pairs[d == guess].sum() for guess in parabolas],
        "misfits-counted": [only, only + 1],
    }
    for_only = {
        "empty-pair-counted": [only + 1],
        "floats-compared-exactly": [pairs[(d == f) & (d != p)].sum() for f in fractions for p in parabolas],
        "shared-fits-counted": [fits + only, fits + only + 1],
    }
    return [one_number("parabola_fits", fits, for_fits), one_number("fraction_only", only, for_only)]


def _iou_from_dice(
    dice: float,
    *,
    top: Step = lambda d: d,
    bottom: Step = lambda d: 2 - d,
    divide: Step = truediv,
    report: Step = lambda iou: iou,
) -> float:
    return report(divide(top(dice), bottom(dice)))


_IOU_FROM_DICE = Steps(
    _iou_from_dice,
    Slip("converted-the-wrong-way", top=[lambda d: 2 * d], bottom=[lambda d: 1 + d]),
    Slip("dice-halved", top=[lambda d: d], bottom=[lambda d: 2]),
    Slip("not-converted", top=[lambda d: d], bottom=[lambda d: 1]),
    Slip("j-on-both-sides", top=[lambda d: d * (1 + d)], bottom=[lambda d: 2]),
    Slip("sign-slip", bottom=[lambda d: 2 + d, lambda d: d - 2, lambda d: -2 - d]),
    Slip("stray-factor-2", top=[lambda d: 2 * d]),
    Slip("wrong-at-the-ends", bottom=[lambda d: 1 - d, lambda d: 1 + d, lambda d: 2 - 2 * d]),
    Slip("wrong-at-the-ends", top=[lambda d: 1, lambda d: 2]),
    Slip("missing-brackets", top=[lambda d: d / 2 - d, lambda d: d / 2 + d], bottom=[lambda d: 1]),
    Slip("upside-down", divide=[lambda top, bottom: bottom / top]),
    Slip("fails-at-an-end", divide=[lambda top, bottom: 1 / (bottom / top)]),
    Slip("integer-division", divide=[floordiv]),
    Slip("one-minus-score", report=[lambda iou: 1 - iou]),
)


def _better_report(value: Any) -> None:
    expect_choice("better_report", value, "second", {"first": "scales-mixed", "cannot tell": None})


def _peak_iou(iou: Any) -> None:
    near = THREE_DECIMALS <= abs(number("peak_iou", iou) - PLACE) < 0.045
    require(not near, f"Your `peak_iou` is {show(iou)}.", "near-the-peak")
    require(not iou > 1, f"Your `peak_iou` is {show(iou)}, but no IoU is above 1. Is that a position in an array?")
    expect(
        "peak_iou",
        iou,
        PLACE,
        {"peak-in-the-middle": 1 / 2, "dice-at-the-peak": PLACE + HEIGHT, "place-and-height-swapped": HEIGHT},
    )


EXERCISES = [
    ValueExercise(
        id="every-pair",
        title="put both formulas on trial",
        points=1,
        names=("parabola_fits", "fraction_only"),
        hints=(
            "Arithmetic on the array `J` works out a formula for every pair at once.",
            "Compare the formula's array with `D`, using `np.isclose`. The result has one True for each fit.",
            "`np.isclose(D, J).sum()` counts the pairs that fit the formula D = J. Put each formula in place of `J`, "
            "and join two such arrays with `&` and `~`.",
        ),
        parts=_every_pair(),
    ),
    WrittenExercise(
        id="second-proof",
        title="prove it another way",
        points=3,
        hints=(
            "Write both scores with TP and E, then turn each upside down.",
            "1/J = (TP + E)/TP = 1 + r. Do the same for Dice, and you have two equations that both contain r.",
            "Solve the first for r and put it into the second. Which pairs did you leave out when you divided by TP? "
            "Work out both of their scores directly.",
        ),
        rubric=(
            "Derives $1/J = 1 + r$ and $1/D = 1 + r/2$ from the definitions, for TP > 0.",
            "Eliminates $r$ and reaches $D = 2J/(1 + J)$, with each step shown.",
            "Treats TP = 0 separately: both scores are 0 because the masks are not both empty, and the identity holds.",
        ),
    ),
    FunctionExercise(
        id="iou-from-dice",
        title="the way back",
        points=1,
        names=("iou_from_dice",),
        hints=(
            "Treat D as known, and solve the identity for J on paper.",
            "Multiply both sides by 1 + J, then collect the terms that contain J on one side.",
            "From D + DJ = 2J you get D = 2J − DJ. Take J out as a factor, and divide.",
        ),
        reference=lambda dice: _iou_from_dice(dice),
        probes=lambda rng: [(dice,) for dice in [0.5, 1.0, 0.0, 0.25, 0.9, 0.001, 0.999, *rng.random(8).tolist()]],
        steps=_IOU_FROM_DICE,
    ),
    ValueExercise(
        id="two-reports",
        title="two reports",
        points=1,
        names=("first_iou", "better_report"),
        hints=(
            "Two scores can be compared only when they are on one scale.",
            "Both reports are about a single pair of masks, so the identity applies to each.",
            "Put 0.8 into your `iou_from_dice`, and compare the result with the second report's IoU.",
        ),
        parts=[
            one_number(
                "first_iou", 0.8 / 1.2, {"converted-the-wrong-way": 1.6 / 1.8, "dice-halved": 0.4, "not-converted": 0.8}
            ),
            Part(("better_report",), _better_report),
        ],
    ),
    ValueExercise(
        id="largest-gap",
        title="the largest gap",
        points=1,
        names=("peak_iou", "peak_gap"),
        hints=(
            "You need no masks. The gap is a function of J alone, so search over J.",
            "`np.linspace(0, 1, 100_001)` gives closely spaced values for J. Work out the gap for all of them at once.",
            "With the values in `js` and their gaps in `gaps`, `gaps.argmax()` is the position of the largest gap. "
            "Look up that position in both arrays.",
        ),
        parts=[
            Part(("peak_iou",), _peak_iou),
            one_number(
                "peak_gap",
                HEIGHT,
                {
                    "peak-in-the-middle": (1 / 6, 1 / 4),
                    "dice-at-the-peak": PLACE + HEIGHT,
                    "place-and-height-swapped": PLACE,
                },
            ),
        ],
    ),
]
