"""Exercises of chapter 10: the graded tasks F1 to F5."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ... import viz
from ...bootstrap import scene_bootstrap
from ...counts import count_pixels
from ...masks import binarize
from ...metrics import binary_mask_metrics, dice_iou_multi
from .. import probes, scoring
from .. import shared_mistakes as known
from ..counterexample import Probe, draw_stack
from ..exercise import WrittenExercise
from ..feedback import Mistake
from ..functions import FunctionExercise
from ..plain import kind, show
from ..probes import ALARM, EMPTY, HIT, MISS, strip
from ..steps import Slip, Steps
from ..tasks import f5
from ..values import Part, Unmet, ValueExercise, masks, number, one_number, require

AXES_SWAPPED = Mistake(
    "classes-for-images",
    "You average over each image's classes, which leaves one value for each image. The task asks for one "
    "value for each class, and the axes are (N, C, H, W).",
    "7.2",
)
BACKGROUND_DROPPED = Mistake(
    "class-0-dropped",
    "You leave class 0 out, as if it were the background. Some protocols do, but this one scores every class.",
    "7.3",
)
ONE_CLASS = Mistake("one-class-only", "Only the first or the last class reaches your result.", "7.1")
CLASS_LEFT_OUT = Mistake(
    "class-left-out",
    "Some class never reaches your result: the last one, or one that is absent or scores 0. This task scores them all.",
    "7.3",
)
RETURN_ORDER = Mistake("return-order", "Both values are right, but they come back in the wrong order.", "10.3")
HALF_RETURNED = Mistake("half-returned", "That is right, but it is only one of the two values asked for.", "10.3")
IOU_AND_DICE = Mistake(
    "iou-and-dice", "You return IoU and Dice. In spite of the function's name, both of its values are IoUs.", "10.3"
)
BOTH_METRICS = Mistake(
    "both-metrics-returned", "You return Dice as well as IoU. `binary_mask_metrics` gives both.", "10.4"
)
METRICS_MIXED = Mistake(
    "iou-and-dice-averaged",
    "You average the IoUs and the Dice scores together. `binary_mask_metrics` returns both.",
    "4.2",
)
EXPECTED_FOR_ACTUAL = Mistake(
    "thresholded-value", "That is the IoU after thresholding. The task asks what the faulty function returns.", "6.1"
)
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


def _first_way(first: Any) -> None:
    _meeting("f1_first_pair", first)


def _second_way(first: Any, second: Any) -> viz.Picture:
    other, right = _meeting("f1_second_pair", second)
    try:
        one, left = _meeting("f1_first_pair", first)
    except Unmet:  # that is the other part's to say
        return right
    picture = viz.column(viz.row(left, right), viz.legend())
    require(one != other, f"Both have D = J = {one:g}.", SAME_WAY_TWICE, picture)
    return picture


_NO_OVERLAP_SCORE = {known.RECALL: 6 / 10, known.PRECISION: 6 / 8, known.ACCURACY: 94 / 100}
_NOT_IOU = {known.DICE_FOR_IOU: 2 / 3, known.UNION_DOUBLE: 1 / 3, known.WHOLE_IMAGE: 6 / 100}
_NOT_DICE = {known.IOU_FOR_DICE: 1 / 2, known.MISSING_TWO: 1 / 3, known.TWICE_OVER_UNION: 1}
_F1 = [
    one_number("f1_iou", 1 / 2, _NO_OVERLAP_SCORE | _NOT_IOU),
    one_number("f1_dice", 2 / 3, _NO_OVERLAP_SCORE | _NOT_DICE),
    one_number("f1_converted", 2 / 3, {IDENTITY_BACKWARDS: (4 / 5, 1 / 3, 1 / 2)}),
    Part(("f1_first_pair",), _first_way),
    Part(("f1_first_pair", "f1_second_pair"), _second_way),
]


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


def _class_means(pred: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, float]:
    return dice_iou_multi(pred, target)


def _class_stacks(rng: np.random.Generator) -> Iterator[Probe]:
    yield from probes.stacks(rng)
    for cells in [(HIT, MISS), (ALARM, HIT), (HIT, EMPTY), (HIT, (1, 1, 1)), (HIT, MISS, HIT, (1, 1, 0))]:
        yield probes.stack(*cells, classes=2)
    yield probes.stack(HIT, EMPTY, (1, 2, 0), (2, 1, 0), EMPTY, ALARM, classes=3)
    yield probes.stack((1, 1, 1), EMPTY, EMPTY, (3, 0, 1), ALARM, MISS, (0, 1, 1), (1, 4, 0), classes=2)
    for shape in [(2, 2, 2, 2), (2, 3, 4, 5), (3, 3, 3, 3), (5, 2, 3, 4), (3, 5, 6, 2)]:
        yield probes.overlapping(rng, *shape)


def _transposed(*order: int) -> scoring.Step:
    return lambda pred, target: (pred.transpose(order), target.transpose(order))


def _reported(*reports: scoring.Step) -> list[scoring.Step]:
    """From each class's mean alone."""
    return [lambda means, _, report=report: report(means) for report in reports]


def _with_mean(means: np.ndarray) -> tuple[Any, Any]:
    return means, means.mean()


_ROUNDED_MEANS = [lambda scores, _, digits=digits: scores.mean().round(digits) for digits in (2, 3, 4)]
_F3_STEPS = Steps(
    scoring.score,
    Slip(AXES_SWAPPED, select=[_transposed(1, 0, 2, 3)]),
    Slip(known.WRONG_AXES, select=[_transposed(0, 3, 1, 2), _transposed(2, 3, 0, 1)]),
    Slip(known.CLASSES_POOLED, axes=[(1, 2, 3), (0, 1, 2, 3)]),
    Slip(known.CLASSES_POOLED, select=[lambda p, t: (p.reshape(1, len(p), 1, -1), t.reshape(1, len(t), 1, -1))]),
    *scoring.MEANS,
    Slip(BACKGROUND_DROPPED, select=scoring.parts(np.s_[:, 1:])),
    Slip(BACKGROUND_DROPPED, classes=[lambda means, a, b: np.arange(len(means)) > 0]),
    Slip(BACKGROUND_DROPPED, report=_reported(lambda means: _with_mean(np.r_[0, means[1:]]))),
    Slip(CLASS_LEFT_OUT, select=scoring.parts(np.s_[:, :-1])),
    Slip(
        CLASS_LEFT_OUT,
        classes=[lambda means, a, b: a > 0, lambda means, a, b: a + b > 0, lambda means, a, b: means > 0],
    ),
    Slip(ONE_CLASS, select=scoring.parts(np.s_[:, :1], np.s_[:, -1:])),
    Slip(known.CLASSES_WEIGHTED, classes=[lambda means, a, b: a]),
    Slip(known.NOT_DIVIDED, over_classes=[lambda means, _: means.sum()]),
    Slip(
        known.WRONG_DIVISOR,
        over_images=[lambda scores, _: scores.sum()],
        report=_reported(lambda sums: _with_mean(sums / len(sums))),
    ),
    Slip(known.PERCENT, over_classes=[lambda means, _: 100 * means.mean()]),
    Slip(known.ROUNDED, over_images=_ROUNDED_MEANS),
    Slip(known.ROUNDED, over_classes=_ROUNDED_MEANS),
    Slip(
        known.ARRAY_FOR_NUMBER,
        report=_reported(lambda means: _with_mean(means[None]), lambda means: (means, [means.mean()])),
    ),
    Slip(RETURN_ORDER, report=[lambda means, overall: (overall, means)]),
    Slip(HALF_RETURNED, report=[lambda means, overall: means, lambda means, overall: overall]),
    empty=1,
    report=lambda means, overall: (means, overall),
)


def _ones(*shapes: tuple[int, ...]) -> Probe:
    return tuple(np.ones(shape, np.uint8) for shape in shapes)


_UNEQUAL = [(2, 3, 4, 5), (2, 1, 4, 4), (1, 3, 4, 4), (2, 3, 1, 4), (2, 3, 4, 1), (3, 4, 4)]
_F3_REFUSES = {
    **{f"shapes (2, 3, 4, 4) and {shape}": _ones((2, 3, 4, 4), shape) for shape in _UNEQUAL},
    "shapes (2, 3, 4, 1) and (2, 3, 1, 4)": _ones((2, 3, 4, 1), (2, 3, 1, 4)),
    **{
        f"two arrays of shape {shape}, with {len(shape)} axes": _ones(shape, shape)
        for shape in [(4, 4), (2, 4, 4), (2, 3, 4, 4, 4)]
    },
}

# With so few levels, any threshold at all makes the same masks as one of them.
LOW = np.array([0, 0.004, 0.2, 0.4, 0.499, 0.5], np.float32)
HIGH = np.array([0.50001, 0.501, 0.6, 0.8, 0.996, 1], np.float32)


def _thresholded_mean(pred: np.ndarray, target: np.ndarray) -> float:
    return binary_mask_metrics(binarize(pred, 0.5), target)[0].mean()


def _probabilities(rng: np.random.Generator) -> Iterator[Probe]:
    def pixels(*values: float) -> np.ndarray:
        return np.array(values, np.float32).reshape(1, 1, 1, -1)

    # Levels that are easy to read come first, because the first failure is the one shown.
    for level in (0.6, 0.4, 0.5, 0.8, 0.2, 1, 0, 0.501, 0.499, 0.996, 0.004, 0.50001):
        yield pixels(level), np.ones((1, 1, 1, 1), np.uint8)
    yield pixels(0), np.zeros((1, 1, 1, 1), np.uint8)
    yield np.float32([[[[1]]], [[[0]]]]), np.uint8([[[[1]]], [[[0]]]])  # an empty pair even to a soft score
    yield np.float32([[[[0.8]]], [[[0]]]]), np.uint8([[[[0]]], [[[0]]]])
    for pred, target in probes.stacks(rng):
        low, high = (LOW[2:4], HIGH[2:4]) if pred.size < 8 else (LOW, HIGH)
        yield np.where(pred, rng.choice(high, pred.shape), rng.choice(low, pred.shape)), target
    levels = pixels(*LOW, *HIGH).repeat(2, axis=0)
    yield levels, np.array([levels[0] >= 0, levels[0] > 0.7], np.uint8)


def _half_cut(top: scoring.Step, size: scoring.Step) -> scoring.Step:
    """Counts in which the overlap or the prediction's size still holds probabilities."""

    def count(pred: np.ndarray, target: np.ndarray, axes: tuple[int, ...]) -> tuple[Any, ...]:
        return *scoring.areas(top(pred), target, axes)[:2], *scoring.areas(size(pred), target, axes)[2:]

    return count


def _above(level: float) -> scoring.Step:
    return lambda pred: pred > level


_F4_STEPS = Steps(
    scoring.score,
    Slip(known.SOFT, cut=[np.asarray, lambda pred: pred * (pred > 0.5), lambda pred: 1 / (1 + np.exp(-pred))]),
    Slip(known.SOFT, cut=[np.asarray], count=[_half_cut(_above(0.5), np.asarray), _half_cut(np.asarray, _above(0.5))]),
    Slip(known.CAST_TO_BOOL, cut=[_above(0)]),
    Slip(known.CAST_TO_INT, cut=[lambda pred: pred >= 1]),
    Slip(known.NOT_STRICT, cut=[lambda pred: pred >= 0.5]),
    Slip(known.OTHER_THRESHOLD, cut=list(map(_above, [*LOW[1:-2], *HIGH[:-2]]))),
    Slip(known.THRESHOLD_REVERSED, cut=[lambda pred: pred < 0.5, lambda pred: pred <= 0.5]),
    Slip(known.ALL_FOREGROUND, cut=[_above(-1)]),
    Slip(known.ALL_BACKGROUND, cut=[_above(1)]),
    Slip(known.MOVING_THRESHOLD, cut=[lambda pred: pred > pred.mean(), lambda pred: pred > pred.max() / 2]),
    *scoring.MEANS,
    Slip(METRICS_MIXED, each=[lambda ious: (ious + 2 * ious / (1 + ious)) / 2]),
    Slip(BOTH_METRICS, over_images=[lambda ious, _: np.array([ious.mean(), (2 * ious / (1 + ious)).mean()])]),
    cut=_above(0.5),
    empty=1,
)


def _draw_probabilities(pred: np.ndarray, target: np.ndarray) -> viz.Picture:
    return draw_stack(pred > 0.5, target, lambda index: viz.grey(pred[index], "Probabilities", side=96))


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
        parts=_F1,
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
        reference=_class_means,
        probes=_class_stacks,
        steps=_F3_STEPS,
        mistakes={
            IOU_AND_DICE: [binary_mask_metrics, lambda *pair: [s.mean(axis=0) for s in binary_mask_metrics(*pair)]]
        },
        ordinary=(probes.every_pair_overlaps,),
        forbids=(dice_iou_multi,),
        refuses=_F3_REFUSES,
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
        parts=[
            one_number("f4_value", 3 / 7, {EXPECTED_FOR_ACTUAL: 1, known.UNION_DOUBLE: 0.3, known.CAST_TO_BOOL: 0.5})
        ],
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
        reference=_thresholded_mean,
        probes=_probabilities,
        steps=_F4_STEPS,
        mistakes={BOTH_METRICS: [lambda pred, target: binary_mask_metrics(pred > 0.5, target)]},
        ordinary=(probes.every_pair_overlaps,),
        draw=_draw_probabilities,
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
    FunctionExercise(
        id="F5",
        title="F5, the bootstrap",
        points=4,
        names=("bootstrap_means",),
        hints=(
            "Work in two steps: first from images to scenes, and only then to replicates.",
            "For each stratum, make an array with one score for each of its scenes. `np.unique` lists labels, "
            "and `values[scenes == s]` picks out a scene's views.",
            "`rng.choice(pool, size=(replicates, len(pool)))` draws with replacement for all the replicates at "
            "once. Join the strata's draws side by side, and average each row.",
        ),
        reference=f5.replicate_means,
        probes=f5.test_sets,
        mistakes=f5.wrong_bootstraps(),
        forbids=(scene_bootstrap,),
        agree=f5.alike,
        describe=f5.describe_sample,
        shrinks=False,
    ),
    ValueExercise(
        id="F5-result",
        title="F5, the result",
        points=2,
        names=("f5_estimate", "f5_low", "f5_high", "f5_baseline"),
        hints=(
            "You need one IoU for each image before anything else.",
            "The estimate comes from the scores themselves. The interval comes from the replicate means.",
            "`binary_mask_metrics(segmented, test.masks)[0].ravel()` gives the scores. `np.quantile` takes "
            "shares, not percentages. Score `always_blank(test.images)` in the same way.",
        ),
        verify=f5.verify_f5_result,
    ),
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
