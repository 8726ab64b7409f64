"""Exercises of chapter 14."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...counts import count_pixels, threshold_sweep
from ...data import examples
from ...viz.chapters.ch14 import dice_gradient
from ..counterexample import Probe, draw_pair
from ..functions import FunctionExercise
from ..plots import Plot, PlotExercise, Series, drawn, require_labels
from ..scoring import Step
from ..steps import Slip, Steps
from ..values import Unmet, require


# dice-gradient
def _gradient(
    prob: np.ndarray,
    target: np.ndarray,
    smooth: float,
    *,
    overlap: Step = np.sum,
    added: tuple[int, int] = (1, 1),
    gain: Step = lambda p, t: t,
    bottom_gain: int = 1,
    power: int = 2,
    sign: int = 1,
    scale: float = 1,
    report: Step = np.asarray,
) -> Any:
    """`added` says how often the constant enters the top and the bottom."""
    top = 2 * overlap(prob * target) + added[0] * smooth
    bottom = prob.sum() + target.sum() + added[1] * smooth
    return report(sign * scale * (bottom_gain * top - 2 * gain(prob, target) * bottom) / bottom**power)


def _measured(prob: np.ndarray, target: np.ndarray, smooth: float, h: float = 1e-6) -> np.ndarray:
    top, bottom = 2 * (prob * target).sum() + smooth, prob.sum() + target.sum() + smooth
    return ((top - 2 * h * target) / (bottom - h) - (top + 2 * h * target) / (bottom + h)) / (2 * h)


def _gradient_probes(rng: np.random.Generator) -> Iterator[Probe]:
    prob, target = examples.soft_dice()
    for smooth in (0, 1, 3):
        yield prob, target, smooth
        yield prob, 0 * target, smooth
    yield np.array([0.5, 0.25, 0.75]), np.array([1, 1, 0]), 0
    yield np.array([2e-6, 0, 3e-6]), np.array([0, 0, 0]), 1e-5
    for shape in [(2, 2), (2, 3), (2, 2, 3)]:
        yield rng.integers(1, 10, shape) / 10, rng.permutation(np.arange(np.prod(shape)) % 2).reshape(shape), 0.5


_GRADIENT_STEPS = Steps(
    _gradient,
    Slip("gradient-sign", sign=[-1]),
    Slip("bottom-held-fixed", bottom_gain=[0]),
    Slip("bottom-not-squared", power=[1]),
    Slip("gradient-halved", scale=[0.5]),
    Slip("overlap-not-summed", overlap=[np.asarray]),
    Slip("probability-for-target", gain=[lambda p, t: p]),
    Slip("constant-left-out", added=[(0, 0)]),
    Slip("constant-on-one-side", added=[(0, 1), (1, 0)]),
    Slip("constant-doubled", added=[(2, 1)]),
    Slip("slopes-merged", report=[np.sum, np.mean]),
)

# training-curves and reliability-diagram
# Training takes too long for a check, so its results are kept here. The tests train again and compare.
_CHECKPOINTS = range(10, 101, 10)
_CURVES = {
    "cross-entropy": [0.5522, 0.6009, 0.6103, 0.6151, 0.6241, 0.6273, 0.6271, 0.6286, 0.6287, 0.6328],
    "Dice loss": [0.6208, 0.6521, 0.6559, 0.6569, 0.6559, 0.6556, 0.6567, 0.6585, 0.6585, 0.6592],
}
_WRONG_ENDS = {
    "curve-on-other-frames": [0.6421, 0.6693, 0.6791, 0.6989],
    "curve-of-soft-dice": [0.5168, 0.4832, 0.6219, 0.3781],
}
_BINS = {
    "cross-entropy": ([0.004, 0.2841, 0.4932, 0.7061, 0.9424], [0.0032, 0.3153, 0.5647, 0.6711, 0.8984]),
    "Dice loss": ([0.0011, 0.2802, 0.4942, 0.703, 0.9684], [0.0032, 0.2553, 0.3803, 0.5068, 0.8119]),
}
_NEAR = 6e-4  # room for values that are rounded to three decimals


def _find(plot: Plot, x: ArrayLike, y: ArrayLike) -> Series | None:
    """The series that stands for a curve, which may be drawn point by point among other curves."""
    parts = plot.find(x, y, _NEAR)
    return min(parts, key=lambda one: one.label not in plot.legend, default=None)


def _loss_named(words: str) -> str | None:
    patterns = {"cross-entropy": r"entropy|\bb?ce\b", "Dice loss": "dice"}
    return next((name for name, pattern in patterns.items() if re.search(pattern, words, re.I)), None)


def _require_names(plot: Plot, curves: Mapping[str, Series]) -> None:
    advice = 'Give the curves `label="cross-entropy"` and `label="Dice loss"`, and call `.legend()`.'
    named = list(filter(None, map(_loss_named, plot.legend)))
    require(set(curves) <= set(named), advice, "curves-not-named")
    # Names that are passed to `legend` itself go to the curves in the order of drawing.
    in_order = [name for one in plot.series for name, curve in curves.items() if curve is one]
    for name, fallback in zip(in_order, named, strict=False):
        require((_loss_named(curves[name].label) or fallback) == name, "The points are right.", "curve-names-swapped")


def _training_curves(value: Any) -> None:
    plot, curves = drawn("curves_ax", value), {}
    asked = [one._replace(points=one.points[np.isin(one.points[:, 0], _CHECKPOINTS)]) for one in plot.series]
    for name, dice in _CURVES.items():
        if curve := _find(plot._replace(series=asked), _CHECKPOINTS, dice):  # points at further steps do no harm
            curves[name] = curve
            continue
        missing = f"No curve has the ten validation scores for {name}, at steps 10, 20, …, 100."
        require(not _find(plot, dice, _CHECKPOINTS), missing, "x-and-y-swapped")
        require(not _find(plot, _CHECKPOINTS, [d / (2 - d) for d in dice]), missing, "iou-for-dice")
        require(
            not _find(plot, range(len(dice)), dice), "The scores are right, but give `checkpoints` as the x values."
        )
        ends = np.array([y for one in plot.series for x, y in one.points if x == _CHECKPOINTS[-1]])
        for mistake, values in _WRONG_ENDS.items():
            require(not np.isclose(ends[:, None], values, 0, 1e-4).any(), missing, mistake)
        raise Unmet(f"{missing} It should start at {dice[0]:.3f} and end at {dice[-1]:.3f}.")
    _require_names(plot._replace(series=asked), curves)
    require_labels("curves_ax", plot)


def _reliability(value: Any) -> None:
    plot, curves = drawn("reliability_ax", value), {}
    for name, (mean, share) in _BINS.items():
        if curve := _find(plot, mean, share):
            curves[name] = curve
            continue
        missing = f"No curve has the five points for {name}."
        require(not _find(plot, share, mean), missing, "x-and-y-swapped")
        require(not _find(plot, np.linspace(0.1, 0.9, 5), share), missing, "bin-centres")
        raise Unmet(f"{missing} For seed 0 on `test`, its last point is ({mean[-1]:.3f}, {share[-1]:.3f}).")
    lines = [one.points for one in plot.series if len(one.points)]
    diagonal = any(np.allclose(*line.T) and np.ptp(line) >= 0.9 for line in lines)
    require(diagonal, "The points are right. Add `reliability_ax.plot([0, 1], [0, 1])`.", "no-diagonal")
    _require_names(plot, curves)
    require_labels("reliability_ax", plot)


# sklearn-protocol
def _iou(pred: np.ndarray, target: np.ndarray, empty: int = 0) -> np.ndarray:
    """Of each row."""
    union = (pred | target).sum(axis=1)
    return np.where(union, (pred & target).sum(axis=1) / np.maximum(union, 1), empty)


def _protocol(
    prob: np.ndarray,
    target: np.ndarray,
    threshold: float,
    *,
    cut: Step = float,
    above: Step = np.greater,
    keep: Step = lambda p, t: p | t,
    empty: int = 0,
    score: Step = _iou,
) -> float:
    """`keep` is told whether each prediction and each target has any foreground."""
    pred, true = (masks.reshape(len(masks), -1) for masks in (above(prob, cut(threshold)), target == 1))
    kept = keep(pred.any(axis=1), true.any(axis=1))
    return float(score(pred[kept], true[kept], empty).mean())


def _protocol_probes(rng: np.random.Generator) -> Iterator[Probe]:
    """Few and small, since each call of scikit-learn takes milliseconds."""
    yield np.array([[[0.75, 0.5]]]), np.array([[[1, 0]]]), 0.5
    yield np.array([[[0.75, 0.375]]]), np.array([[[1, 1]]]), 0.25
    for predicted, true in [(0.0, 0), (1.0, 0), (0.0, 1)]:  # an empty pair, a false alarm, a miss
        yield np.array([[[1, 0.75]], [[predicted, 0]]]), np.array([[[1, 0]], [[true, 0]]]), 0.5
    prob, target = rng.integers(0, 9, (5, 3, 4)) / 8, rng.integers(0, 2, (5, 3, 4))
    prob[:2], target[1:3], target[0, 0] = 0.125, 0, 1
    yield prob, target, 0.625


def _pooled(pred: np.ndarray, target: np.ndarray, empty: int) -> np.ndarray:
    return _iou(pred.reshape(1, -1), target.reshape(1, -1), empty)


_KEEP_ALL = [lambda p, t: np.ones_like(p)]
_PROTOCOL_STEPS = Steps(
    _protocol,
    Slip("global-for-mean", score=[_pooled]),
    Slip("wrong-axes", score=[lambda p, t, empty: _iou(p.T, t.T, empty)]),
    Slip("dice-for-iou", score=[lambda *pair: 2 * _iou(*pair) / (1 + _iou(*pair))]),
    Slip(
        "background-scored",
        score=[lambda p, t, empty: (_pooled(p, t, empty) + _pooled(~p, ~t, _pooled(p, t, empty)[0])) / 2],
        keep=_KEEP_ALL,
    ),
    Slip("empty-as-zero", keep=_KEEP_ALL),
    Slip("empty-pairs-kept", keep=_KEEP_ALL, empty=[1]),
    Slip("empty-targets-dropped", keep=[lambda p, t: t]),
    Slip("empty-predictions-dropped", keep=[lambda p, t: p]),
    Slip("threshold-ignored", cut=[lambda threshold: 0.5]),
    Slip("threshold-included", above=[np.greater_equal]),
)

EXERCISES = [
    FunctionExercise(
        id="dice-gradient",
        title="the gradient with smoothing",
        points=3,
        names=("smooth_gradient",),
        hints=(
            "Give the top and the bottom names: U = 2I + s and V = S + s. By how much does each grow when one "
            "probability grows by h?",
            "The loss changes by U/V − (U + 2th)/(V + h). Bring both fractions to one denominator, and divide by h.",
            "As h shrinks, the denominator becomes V². U and V are single numbers. Put the whole array `target` in "
            "the place of t, and NumPy gives all the slopes at once.",
        ),
        reference=lambda prob, target, smooth: _gradient(prob, target, smooth),
        probes=_gradient_probes,
        steps=_GRADIENT_STEPS,
        mistakes={"finite-differences": [_measured]},
        forbids=(dice_gradient,),
        shrinks=False,
    ),
    PlotExercise(
        id="training-curves",
        title="train with both losses",
        points=2,
        names=("curves_ax",),
        hints=(
            "Start with `fig, curves_ax = plt.subplots()`. Then loop: `for name, (gradient, rate) in losses.items()`.",
            "`train(gradient, training, rate)` returns a list. Its entry n holds the weights after n steps.",
            "One point is `count_at(history[n], validation).dice`. Collect one for each n in `checkpoints`, and draw "
            "them with `curves_ax.plot(checkpoints, scores, label=name)`.",
        ),
        verify=_training_curves,
    ),
    PlotExercise(
        id="reliability-diagram",
        title="a reliability diagram",
        points=2,
        names=("reliability_ax",),
        hints=(
            "The cell above the task computes the point of the last bin. You need the same for all five bins.",
            "With `prob = predict(models[name][0], test)`, the second bin is `(prob > 0.2) & (prob <= 0.4)`.",
            "If `inside` marks a bin's pixels, x is `prob[inside].mean()` and y is `test.masks[inside].mean()`. "
            "Collect five of each, and plot them with `label=name`.",
        ),
        verify=_reliability,
    ),
    FunctionExercise(
        id="sklearn-protocol",
        title="make scikit-learn agree",
        points=2,
        names=("protocol_iou",),
        hints=(
            "Take the protocol one sentence at a time. Which `average` gives a per-image mean, and what shape does it "
            "need?",
            "`masks.reshape(len(masks), -1)` has a row for each image. Neither 0 nor 1 for `zero_division` skips an "
            "empty pair, so remove those rows yourself.",
            "Keep a row if the target *or* the prediction has any foreground, as `.any(axis=1)` tells you. Give the "
            'kept rows of both to `jaccard_score`, with `average="samples"`.',
        ),
        reference=lambda prob, target, threshold: _protocol(prob, target, threshold),
        probes=_protocol_probes,
        steps=_PROTOCOL_STEPS,
        forbids=(count_pixels, threshold_sweep),
        draw=lambda prob, target, threshold: draw_pair(prob > threshold, target),
        shrinks=False,
    ),
]
