"""Exercises of chapter 3."""

from collections.abc import Iterator
from math import comb, sqrt
from typing import Any

import numpy as np

from ..counterexample import Probe
from ..exercise import WrittenExercise
from ..feedback import Mistake
from ..functions import FunctionExercise
from ..mistakes.ch03 import HALVED, NOT_CONVERTED, WRONG_INVERSE, WRONG_WAY
from ..plain import show
from ..values import THREE_DECIMALS, ValueExercise, expect, expect_choice, number, require

EMPTY_PAIR_FITS = Mistake(
    "empty-pair-counted",
    "You count the pair of two empty masks as a fit. Its scores are 0/0, so no formula can be right about it.",
    "3.2",
)
EXACT_FLOATS = Mistake(
    "floats-compared-exactly",
    "That is the count that `==` gives. Two routes to the same fraction can round differently in the last "
    "digit, so some true fits are lost.",
    "3.2",
)
SHARED_FITS = Mistake(
    "shared-fits-counted",
    "That includes the pairs that the parabola fits too, which cannot decide between the two.",
    "3.2",
)
MISFITS = Mistake("misfits-counted", "That counts the pairs that the formula does not fit.", "3.2")
RAW_NUMBERS = Mistake(
    "scales-mixed",
    "The first report has the larger number, but the two numbers are on different scales.",
    "3.4",
)
MIDDLE = Mistake(
    "peak-in-the-middle",
    "That belongs to J = 1/2, where the top of the gap formula peaks. But its bottom grows with J, which "
    "makes the hill lopsided.",
    "3.6",
)
DICE_AT_PEAK = Mistake("dice-at-the-peak", "That is the Dice score at the peak.", "3.6")
PLACE_FOR_HEIGHT = Mistake(
    "place-and-height-swapped", "You have exchanged the place of the peak and its height.", "3.6"
)
NEAR_THE_PEAK = Mistake(
    "near-the-peak",
    "That is near the peak, but not right to three decimals. The hilltop is so flat that a few pairs of "
    "small masks, or a coarse list of values, cannot find it.",
    "3.6",
)


def _every_pair(parabola: Any, fraction: Any) -> None:
    # Pairs of 3×3 masks, grouped by union and overlap. Each other pixel of the union is an FP or an FN.
    groups = [(u, i, comb(9, u) * comb(u, i) * 2 ** (u - i)) for u in range(1, 10) for i in range(u + 1)]
    union, overlap, pairs = np.array(groups).T
    j, d = overlap / union, 2 * overlap / (union + overlap)
    # How a formula is typed decides where it rounds.
    parabolas = [j * (5 - 2 * j) / 3, (5 * j - 2 * j**2) / 3, j * ((5 - 2 * j) / 3)]
    fractions = [2 * j / (1 + j), 2 * (j / (1 + j))]
    by_parabola, by_fraction = np.isclose(d, parabolas[0]), np.isclose(d, fractions[0])
    fits = pairs[by_parabola].sum()
    usual = {
        EMPTY_PAIR_FITS: [fits + 1],
        EXACT_FLOATS: [pairs[d == guess].sum() for guess in parabolas],
        MISFITS: [pairs.sum() - fits, pairs.sum() - fits + 1],
    }
    expect("parabola_fits", parabola, fits, usual)
    only = pairs[by_fraction & ~by_parabola].sum()
    usual = {
        EMPTY_PAIR_FITS: [only + 1],
        EXACT_FLOATS: [pairs[(d == f) & (d != p)].sum() for f in fractions for p in parabolas],
        SHARED_FITS: [pairs[by_fraction].sum(), pairs[by_fraction].sum() + 1],
    }
    expect("fraction_only", fraction, only, usual)


def iou_from_dice(dice: float) -> float:
    if not 0 <= dice <= 1:
        raise ValueError("A Dice score lies between 0 and 1.")
    return dice / (2 - dice)


def _dice_scores(rng: np.random.Generator) -> Iterator[Probe]:
    yield from ((dice,) for dice in [0.5, 1.0, 0.0, 0.25, 0.9, 0.001, 0.999, *rng.random(8).tolist()])


def _two_reports(first_iou: Any, better: Any) -> None:
    dice = 0.8
    usual = {mistake: [convert(dice) for convert in WRONG_INVERSE[mistake]] for mistake in (WRONG_WAY, HALVED)}
    expect("first_iou", first_iou, iou_from_dice(dice), usual | {NOT_CONVERTED: [dice]})
    expect_choice("better_report", better, "second", {"first": RAW_NUMBERS, "cannot tell": None})


def _largest_gap(iou: Any, gap: Any) -> None:
    place, height, dice = sqrt(2) - 1, 3 - 2 * sqrt(2), 2 - sqrt(2)
    near = THREE_DECIMALS <= abs(number("peak_iou", iou) - place) < 0.045
    require(not near, f"Your `peak_iou` is {show(iou)}.", NEAR_THE_PEAK)
    require(not iou > 1, f"Your `peak_iou` is {show(iou)}, but no IoU is above 1. Is that a position in an array?")
    expect("peak_iou", iou, place, {MIDDLE: 1 / 2, DICE_AT_PEAK: dice, PLACE_FOR_HEIGHT: height})
    expect("peak_gap", gap, height, {MIDDLE: (1 / 6, 1 / 4), DICE_AT_PEAK: dice, PLACE_FOR_HEIGHT: place})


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
        verify=_every_pair,
    ),
    WrittenExercise(
        id="second-proof",
        title="prove it another way",
        points=3,
        hints=(
            "Write both scores with TP and E, then turn each upside down.",
            "1/J = (TP + E)/TP = 1 + r. Do the same for Dice, and you have two equations that both hold r.",
            "Solve the first for r and put it into the second. Which pairs did you shut out when you divided by TP? "
            "Work out both of their scores directly.",
        ),
        rubric=(
            "Derives $1/J = 1 + r$ and $1/D = 1 + r/2$ from the definitions, for TP > 0.",
            "Eliminates $r$ and reaches $D = 2J/(1 + J)$, with each step shown.",
            "Treats TP = 0 apart: both scores are 0 because the masks are not both empty, and the identity holds.",
        ),
    ),
    FunctionExercise(
        id="iou-from-dice",
        title="the way back",
        points=1,
        names=("iou_from_dice",),
        hints=(
            "Treat D as known, and solve the identity for J on paper.",
            "Multiply both sides by 1 + J, then gather the terms that hold J on one side.",
            "From D + DJ = 2J you get D = 2J − DJ. Take J out as a factor, and divide.",
        ),
        reference=iou_from_dice,
        probes=_dice_scores,
        mistakes=WRONG_INVERSE,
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
        verify=_two_reports,
    ),
    ValueExercise(
        id="largest-gap",
        title="the largest gap",
        points=1,
        names=("peak_iou", "peak_gap"),
        hints=(
            "You need no masks. The gap is a function of J alone, so search over J.",
            "`np.linspace(0, 1, 100_001)` gives a fine list of values for J. Work out the gap for all of them at once.",
            "With the values in `js` and their gaps in `gaps`, `gaps.argmax()` is the position of the largest gap. "
            "Look up that position in both arrays.",
        ),
        verify=_largest_gap,
    ),
]
