"""Exercises of chapter 8."""

import math
from typing import Any

from ... import viz
from ...counts import count_pixels
from ...data import examples
from ...shape import boundary_iou, count_components, hausdorff, label_components
from ...viz.chapters.ch08 import pieces
from ..counterexample import draw_pair
from ..feedback import Mistake
from ..functions import FunctionExercise
from ..mistakes import ch08
from ..values import ValueExercise, expect, masks, require

SIDEWAYS_SHIFT = Mistake(
    "rows-for-columns",
    "That is the figure for the shift to the right, where each row of the trace loses pixels. The trace "
    "is wider than it is tall, so a shift down costs something else.",
    "8.1",
)
ARMS_APART = Mistake(
    "arms-counted-apart",
    "You treat the two arms as separate objects. Where they meet, pixels that leave one arm land in the "
    "other, and are no error.",
    "8.1",
)
ONE_ROW = Mistake("one-row-shift", "That is the figure for a shift by one row, and this trace moved by two.", "8.1")
BOTH_ERRORS = Mistake(
    "fp-and-fn-together",
    "That is the number of all wrong pixels. Only some of them are target pixels that the prediction lacks.",
    "8.1",
)
ONE_MASK = Mistake(
    "divided-by-one-mask",
    "You divide TP by the size of one mask, which gives recall and, as the masks are equally large, Dice too. "
    "The union is larger than either mask.",
    "8.1",
)
STILL_JOINED = Mistake(
    "joined-by-sides",
    "A path of pixels that share their sides still runs from end to end, so both rules see the ends as joined.",
    "8.2",
)
CLEAN_CUT = Mistake(
    "no-corner-contact",
    "Your two ends are not joined even through a corner, so both rules see them as apart.",
    "8.2",
)
SAME_WINNER = Mistake(
    "same-winner",
    "One prediction has the higher Boundary IoU and also the smaller Hausdorff distance. A distance is "
    "better when it is smaller, so the two measures agree on the winner.",
    "8.4",
)
IN_PIXELS = Mistake("distance-in-pixels", "That is the distance in pixels. It says nothing of a pixel's size.", "8.6")
SPACING_SWAPPED = Mistake(
    "spacing-swapped",
    "You measure the rows by a pixel's width and the columns by its height. A step to the next row goes down.",
    "8.6",
)
ONE_SCALE = Mistake(
    "one-scale",
    "You found the distance in pixels and then multiplied it by one length. That works for square pixels "
    "only: here a step down and a step across differ.",
    "8.6",
)
ALONG_THE_GRID = Mistake(
    "along-the-grid",
    "You add the way down to the way across, which is a walk round the corner. Hausdorff measures in a straight line.",
    "8.4",
)
SHAPE_AS_ALIGNMENT = Mistake(
    "shape-as-alignment",
    "A score of 1 needs the same pixels. IoU compares the arrays position by position, and cannot see that "
    "one is a mirror image of the other.",
    "8.6",
)
WRONG_MIRROR = Mistake("wrong-mirror", "That is the score upside down, with the rows in reverse order.", "8.6")
BANDS_TIE = Mistake(
    "bands-tie",
    "The two Boundary IoUs are exactly equal, so neither prediction wins there. An extra pixel or two costs the "
    "band the same wherever it lies, unless it buries some of the true outline.",
    "8.3",
)
DISTANCES_TIE = Mistake(
    "distances-tie",
    "The two Hausdorff distances are exactly equal: the worst pixel of each prediction is just as far off.",
    "8.4",
)


def _trace_down(missed: Any, iou: Any) -> None:
    size = int(examples.board_trace().target.sum())
    # Taken apart, the arms span 96 + 8 columns.
    slips = {SIDEWAYS_SHIFT: 112, ARMS_APART: 208, ONE_ROW: 96, BOTH_ERRORS: 384}
    expect("down_fn", missed, 192, slips)
    usual = {mistake: (size - fn) / (size + fn) for mistake, fn in slips.items()}
    expect("down_iou", iou, 5 / 7, usual | {ONE_MASK: 5 / 6})


def _corner_cut(wire: Any) -> viz.Picture:
    (wire,) = masks((4, 10), cut_wire=wire)
    picture = pieces(wire)
    require(wire[:, [0, -1]].all(), "Keep the whole of the first and the last column.", picture=picture)
    by_sides, by_corners = (label_components(wire, connectivity=n) for n in (4, 8))
    apart = "With 4 neighbours the ends should lie in different pieces."
    require(by_sides[0, 0] != by_sides[0, -1], apart, STILL_JOINED, picture)
    joined = "With 8 neighbours the ends should lie in the same piece."
    require(by_corners[0, 0] == by_corners[0, -1], joined, CLEAN_CUT, picture)
    found = count_components(wire, connectivity=4)
    require(found == 2, f"The ends are right, but with 4 neighbours there are {found} pieces, not 2.", picture=picture)
    return picture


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
    require(not agree, "The IoUs are equal, as asked.", SAME_WINNER, picture)
    require(band[0] != band[1], "The IoUs are equal, as asked.", BANDS_TIE, picture)
    require(far[0] != far[1], "The IoUs are equal, as asked.", DISTANCES_TIE, picture)
    higher = "The IoUs are equal, but `better_band` does not have the higher Boundary IoU."
    require(band[0] > band[1], higher, picture=picture)
    smaller = "Two parts of three hold, but `better_distance` does not have the smaller Hausdorff distance."
    require(far[1] < far[0], smaller, picture=picture)
    return picture


def _millimetres(distance: Any, mirrored: Any) -> None:
    usual: dict[Mistake, Any] = {
        IN_PIXELS: 17,
        SPACING_SWAPPED: math.hypot(15 * 0.5, 8 * 0.2),
        ONE_SCALE: [17 * length for length in (0.2, 0.5, (0.2 + 0.5) / 2, 0.2 * 0.5)],
        ALONG_THE_GRID: 3 + 4,
    }
    expect("speck_mm", distance, 5, usual)
    expect("mirrored_iou", mirrored, 1 / 2, {SHAPE_AS_ALIGNMENT: 1, WRONG_MIRROR: 1 / 5})


EXERCISES = [
    ValueExercise(
        id="trace-by-hand",
        title="the trace, moved down",
        points=1,
        names=("down_fn", "down_iou"),
        hints=(
            "For the shift to the right we went row by row. This time go column by column.",
            "Each column that the trace touches holds one unbroken run of pixels, long or short. What does "
            "a run lose, and what does it gain, when it moves down by two?",
            "The trace touches columns 16 to 111, and each loses its top two pixels. FP equals FN, and TP is "
            "1,152 less FN.",
        ),
        verify=_trace_down,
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
            "Boundary IoU counts how many outline pixels are wrong. Hausdorff asks how far off the worst one is. "
            "Which error spoils few outline pixels, yet lies far away?",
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
            "rest of the short arm lands at the other end.",
        ),
        verify=_millimetres,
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
        reference=ch08.properties,
        probes=ch08.suspects,
        mistakes=ch08.WRONG_PROPERTIES,
        agree=ch08.same_verdicts,
        draw=lambda score, pred, target: draw_pair(pred, target),
        shrinks=False,
    ),
]
