"""Exercises of chapter 10: the graded tasks F1 to F5."""

from typing import Any

from ... import viz
from ...counts import count_pixels
from ...metrics import dice_iou_multi
from .. import averaging, formulas
from ..exercise import WrittenExercise
from ..feedback import Mistake
from ..functions import FunctionExercise
from ..plain import kind, show
from ..probes import strip
from ..tasks import f3, f4, f5
from ..values import ValueExercise, expect, masks, number, require

EMPTY_AS_A_CASE = Mistake(
    "empty-pair-as-a-case",
    "For two empty masks both scores are 0/0. Giving them one value is a convention, and the formulas do not say so.",
    "4.1",
)
SAME_WAY_TWICE = Mistake(
    "same-way-twice", "Both of your pairs make the scores meet at the same value. They meet at one other too.", "2.5"
)
IDENTITY_BACKWARDS = Mistake(
    "identity-backwards", "You put Dice into the formula that takes IoU, or used the inverse formula.", "3.3"
)
OVERLAP_TOO_LARGE = Mistake(
    "overlap-too-large", "No masks have these sizes: a shared pixel lies in both, so neither can have fewer.", "2.1"
)


def _verify_f1(iou: Any, dice: Any, converted: Any, first: Any, second: Any) -> viz.Picture:
    usual = {formulas.RECALL: 6 / 10, formulas.PRECISION: 6 / 8, formulas.ACCURACY: 94 / 100}
    wrong_iou = {formulas.DICE_FOR_IOU: 2 / 3, formulas.UNION_DOUBLE: 1 / 3, formulas.WHOLE_IMAGE: 6 / 100}
    expect("f1_iou", iou, 1 / 2, usual | wrong_iou | {formulas.PERCENT: 50})
    wrong_dice = {formulas.IOU_FOR_DICE: 1 / 2, formulas.MISSING_TWO: 1 / 3, formulas.TWICE_OVER_UNION: 1}
    expect("f1_dice", dice, 2 / 3, usual | wrong_dice)
    expect("f1_converted", converted, 2 / 3, {IDENTITY_BACKWARDS: (4 / 5, 1 / 3, 1 / 2)})
    (one, left), (other, right) = _meeting("f1_first_pair", first), _meeting("f1_second_pair", second)
    picture = viz.column(viz.row(left, right), viz.legend())
    require(one != other, f"Both have D = J = {one:g}.", SAME_WAY_TWICE, picture)
    return picture


def _meeting(name: str, pair: Any) -> tuple[float, viz.Picture]:
    """The value that a pair's two scores share, and the pair drawn."""
    two = isinstance(pair, list) and len(pair) == 2
    require(two, f"`{name}` should be two masks, `(pred, target)`, but it is {kind(pair)}.")
    pred, target = masks((None, None), **{f"{name}[0]": pair[0], f"{name}[1]": pair[1]})
    require(pred.any() or target.any(), f"`{name}` is an empty pair.", EMPTY_AS_A_CASE)
    counts = count_pixels(pred, target)
    found = f"`{name}` has J = {viz.fraction(counts.iou)} and D = {viz.fraction(counts.dice)}, which differ."
    require(counts.iou == counts.dice, found, picture=viz.compare(pred, target, side=132))
    return counts.iou, viz.overlay(pred, target, f"D = J = {counts.iou:g}", side=132)


def _verify_f2(*sizes: Any) -> viz.Picture:
    for name, size in zip(("f2_a", "f2_b", "f2_i"), sizes, strict=True):
        whole = 0 <= number(name, size) < 2**53 and size % 1 == 0
        require(whole, f"`{name}` counts pixels, so it is a whole number, 0 or more. Yours is {show(size)}.")
    a, b, i = map(int, sizes)
    require(i <= min(a, b), f"You have a = {a}, b = {b} and i = {i}.", OVERLAP_TOO_LARGE)
    require(a + b, "You have a = b = 0.", EMPTY_AS_A_CASE)
    iou, dice = i / (a + b - i), 2 * i / (a + b)
    require(0 < i < a + b - i, f"Your sizes give J = {iou:g}. The task asks for 0 < J < 1.")
    words = viz.text(f"J = {viz.fraction(iou)}", f"D = {viz.fraction(dice)}", f"D − J = {viz.fraction(dice - iou)}")
    if a + b - i > 30:
        return words
    return viz.column(viz.overlay(*strip(i, b - i, a - i), side=22 * (a + b - i)), viz.legend(), words)


EXERCISES = [
    ValueExercise(
        id="F1",
        title="F1, two scores and where they meet",
        points=3,
        names=("f1_iou", "f1_dice", "f1_converted", "f1_first_pair", "f1_second_pair"),
        hints=(
            "Find the size of the union first. Does the size of the grid enter either score?",
            "For the pairs, set 2J / (1 + J) equal to J and solve. There are two solutions.",
            "The union has a + b − i pixels. For the pairs, draw masks with the lowest IoU there is, and with "
            "the highest. One row of two pixels is enough for each.",
        ),
        verify=_verify_f1,
    ),
    ValueExercise(
        id="F2",
        title="F2, an example",
        points=1,
        names=("f2_a", "f2_b", "f2_i"),
        hints=(
            "Picture two masks that overlap in part.",
            "J > 0 needs a shared pixel, and J < 1 needs a pixel that is not shared.",
            "Choose any i of 1 or more, and then an a and a b that are both larger.",
        ),
        verify=_verify_f2,
    ),
    WrittenExercise(
        id="F2-proof",
        title="F2, the proof",
        points=4,
        hints=(
            "To compare two numbers, look at the sign of their difference.",
            "Write D in terms of J, put D − J over one denominator, and factorise the top.",
            "A product is 0 exactly when a factor is. Turn J = 1 into an equation in a, b and i, and remember "
            "that i can exceed neither a nor b.",
        ),
        rubric=(
            "Derives D = 2J/(1 + J), or works directly in a, b and i, and uses a + b > 0 to justify the divisions.",
            "Writes D − J as J(1 − J)/(1 + J) or an equivalent product, and shows that no factor is negative.",
            "Shows that D = J exactly when J is 0 or 1, in both directions, and that J = 0 means i = 0.",
            "Shows that J = 1 means 2i = a + b, and uses i ≤ a and i ≤ b to reach a = b = i.",
        ),
    ),
    FunctionExercise(
        id="F3",
        title="F3, several classes",
        points=5,
        names=("dice_iou_multi",),
        hints=(
            "Think of a table of IoUs with a row for each image and a column for each class.",
            "Test the shapes first. Then fill the table, with 1 for each empty pair, and average down its columns.",
            "`binary_mask_metrics` keeps the leading axes, so its first result is that (N, C) table. The mean "
            "along the images' axis has shape (C,). It compares the shapes, but does not count their axes.",
        ),
        reference=f3.class_means,
        probes=f3.class_stacks,
        mistakes=f3.wrong_class_means(),
        ordinary=averaging.ORDINARY,
        forbids=(dice_iou_multi,),
        refuses={
            "shapes (2, 3, 4, 4) and (2, 3, 4, 5)": f3.ones((2, 3, 4, 4), (2, 3, 4, 5)),
            "shapes (2, 1, 4, 4) and (2, 3, 4, 4)": f3.ones((2, 1, 4, 4), (2, 3, 4, 4)),
            "shapes (2, 3, 4, 4) and (1, 3, 4, 4)": f3.ones((2, 3, 4, 4), (1, 3, 4, 4)),
            "shapes (2, 3, 4, 4) and (2, 3, 1, 4)": f3.ones((2, 3, 4, 4), (2, 3, 1, 4)),
            "shapes (2, 3, 4, 4) and (2, 3, 4, 1)": f3.ones((2, 3, 4, 4), (2, 3, 4, 1)),
            "shapes (2, 3, 4, 1) and (2, 3, 1, 4)": f3.ones((2, 3, 4, 1), (2, 3, 1, 4)),
            "shapes (2, 2, 2, 2) and (2, 2, 2)": f3.ones((2, 2, 2, 2), (2, 2, 2)),
            "two arrays of shape (4, 4), which have two axes": f3.ones((4, 4), (4, 4)),
            "two arrays of shape (2, 4, 4), which have three axes": f3.ones((2, 4, 4), (2, 4, 4)),
            "two arrays of shape (2, 3, 4, 4, 4), which have five axes": f3.ones((2, 3, 4, 4, 4), (2, 3, 4, 4, 4)),
        },
    ),
    ValueExercise(
        id="F4-value",
        title="F4, the faulty value",
        points=1,
        names=("f4_value",),
        hints=(
            "Follow the code line by line, and do not mend it as you go.",
            "Multiply the two arrays pixel by pixel, and add up. Then add up each array on its own.",
            "The intersection comes to 0.6, and each array sums to 1.",
        ),
        verify=f4.verify_f4_value,
    ),
    FunctionExercise(
        id="F4",
        title="F4, the repair",
        points=3,
        names=("iou_fixed",),
        hints=(
            "IoU compares two sets. Is `pred` a set yet?",
            "Make a mask first, then score it. After that, think about an image in which nothing is left.",
            "Compare `pred` with 0.5, strictly. Count each image along its last two axes, put 1 where the union "
            "is 0, and average.",
        ),
        reference=f4.thresholded_mean,
        probes=f4.probabilities,
        mistakes=f4.wrong_fixes(),
        ordinary=averaging.ORDINARY,
        draw=f4.draw_probabilities,
    ),
    WrittenExercise(
        id="F4-fault",
        title="F4, the explanation",
        points=2,
        hints=(
            "Give `iou_bad` masks of 0s and 1s. Is it wrong on those?",
            "What does `pred * target` count when `pred` holds 0.6?",
            "Say what the function assumes about `pred`, what it gets, and what its result is then called. Then "
            "try it on an empty pair.",
        ),
        rubric=(
            "Names the fault: probabilities are used with no threshold, so the sums are not pixel counts and the "
            "result is a soft score, not the IoU of a mask.",
            "Names the second fault: an empty pair gives 0/0, so the mean is NaN unless an empty rule is applied.",
        ),
    ),
    *f5.F5_EXERCISES,
    WrittenExercise(
        id="F5-protocol",
        title="F5, the protocol",
        points=5,
        hints=(
            "Write for someone who has your data but not your code, and must get your numbers.",
            "Take the five headings in turn. For the limit, ask what stayed the same in every replicate.",
            "Only the choice of test scenes changed between replicates. The segmenter did not, and neither did "
            "the source of the images.",
        ),
        rubric=(
            "The unit is the scene, because its two views are correlated.",
            "A scene's statistic is the mean of its two views' IoUs; the threshold and the empty rule are stated.",
            "Each replicate draws 10 scenes with replacement within each of the 3 glyph classes; the number of "
            "replicates and the 2.5% and 97.5% quantiles are given.",
            "The always-blank baseline is scored in the same way and compared with the estimate and its interval.",
            "The interval covers the sampling of test scenes only, and something that it leaves out is named: "
            "training seeds, the generator or domain shift.",
        ),
    ),
]
