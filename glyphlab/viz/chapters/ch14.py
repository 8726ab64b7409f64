"""Chapter 14: frames with small defects, the gradient that trains on them, and what training gives."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ... import viz
from ...aggregate import inspection_summary
from ...counts import count_pixels, ratio
from ...data import make_scenes


class Frames(NamedTuple):
    """Images and masks of shape (N, 24, 24), and four features for each pixel."""

    images: np.ndarray
    masks: np.ndarray
    features: np.ndarray


def frames(count: int, seed: int) -> Frames:
    """One view each of `count` scenes. About half hold a small glyph, and the others are clean."""
    from scipy.ndimage import uniform_filter  # here, so that no other lab loads SciPy

    scenes = make_scenes(0, clean=count, second_glyph=True, seed=seed)
    images = scenes.images[::2, 0].astype(float)
    # The factor brings the features near to the size of the constant, so that one rate suits all four weights.
    brighter = 10 * (images - np.median(images, axis=(1, 2), keepdims=True))
    means = [uniform_filter(brighter, (1, side, side), mode="mirror") for side in (3, 5)]
    return Frames(images, scenes.masks[::2, 0].astype(float), np.stack([np.ones_like(images), brighter, *means], -1))


def dice_gradient(
    prob: np.ndarray, target: np.ndarray, smooth: float = 0, *, per_image: bool = False, alpha: float = 0.5
) -> np.ndarray:
    """The slope of the soft Dice loss at each probability.

    `per_image` takes the mean of the losses along the first axis, in place of one pooled loss.
    `alpha` is Tversky's weight of an FP. That of an FN is ``1 - alpha``.
    """
    axes = tuple(range(per_image, prob.ndim))
    overlap, predicted, true = (np.sum(x, axes, keepdims=True) for x in (prob * target, prob, target))
    bottom = 2 * (alpha * predicted + (1 - alpha) * true) + smooth
    share = 2 / (bottom * bottom.size)
    return share * alpha * (2 * overlap + smooth) / bottom - share * target


def defects(some: Frames) -> viz.Picture:
    """A frame with each size of target, over that target."""
    sizes = some.masks.sum(axis=(1, 2))
    panels = [
        viz.column(
            viz.grey(some.images[k], f"{sizes[k]:.0f} defect pixels" if sizes[k] else "Clean", side=144),
            viz.mask(some.masks[k], "Target", side=144),
        )
        for k in np.unique(sizes, return_index=True)[1][::-1]
    ]
    return viz.row(*panels, gap=28).described(
        "Three noisy frames over their targets. Two hold a small bright defect near a corner, and one is clean."
    )


def false_spot() -> viz.Interactive:
    """The loss of a prediction that is perfect but for one spot, as the spot's probability changes."""

    def draw(side: int, spot: float, smooth: float) -> viz.Picture:
        target = np.zeros((8, 8))
        target[:side, :side] = 1
        prob = target.copy()
        prob[6:, 6:] = spot = round(spot, 1)  # a slider's 0.5 may lie just above the threshold

        def dice(p: Any) -> Any:
            return ratio(2 * side**2 + smooth, 2 * side**2 + 4 * p + smooth)

        along = np.linspace(0.005, 1, 100)
        chart = viz.Chart("probability of the false spot", "soft Dice loss", width=300, height=170)
        chart.line(along, 1 - dice(along)).dots([spot], [1 - dice(spot)], viz.INK, radius=5)
        values = {
            "loss": 1 - dice(spot),
            "slope at one pixel of the spot": dice_gradient(prob, target, smooth)[-1, -1],
            "hard Dice": count_pixels(prob > 0.5, target).dice,
            "hard Dice with s added": dice(spot > 0.5),
        }
        rows = [[name, "0/0" if np.isnan(value) else f"{viz.half_up(value):.3f}"] for name, value in values.items()]
        curve = chart.picture("The loss against the probability of the false spot, with a dot at its present value")
        top = viz.row(viz.grey(prob, "Probabilities (white is 1)", side=192), curve)
        return viz.column(top, viz.table(["measure", f"with s = {smooth:g}"], rows, bold=[1]))

    return viz.Interactive(
        draw,
        side=viz.slider("Side of the defect", 0, 5, 4),
        spot=viz.slider("Probability of the spot", 0.1, 1, 0.8, 0.1),
        smooth=viz.choice("Smoothing constant s", {"0": 0, "0.00001": 1e-5, "1": 1, "10": 10}),
    )


def by_seed(panels: Mapping[str, Mapping[str, Sequence[float]]]) -> viz.Picture:
    """Under each title, a chart of two losses' scores, seed by seed."""
    charts = []
    for title, scores in panels.items():
        (first, hollow), (second, filled) = scores.items()
        seeds = range(len(hollow))
        chart = viz.Chart("seed", "global Dice on the test frames", seeds, (0.62, 0.65, 0.68, 0.71), width=220)
        chart.dots(seeds, hollow, radius=6, hollow=True)
        chart.dots(seeds, filled, viz.SERIES[1])
        alt = "; ".join(f"{name} {', '.join(f'{v:.3f}' for v in values)}" for name, values in scores.items())
        charts.append(chart.picture(alt).titled(title))
    return viz.column(viz.row(*charts), viz.text(f"○ {first}     ● {second}").described(""))


def spread(runs: Mapping[str, Sequence[np.ndarray]], target: np.ndarray, measures: Sequence[str]) -> viz.Picture:
    """For each named list of predictions, the lowest and the highest value of each measure."""

    def measured(pred: np.ndarray) -> list[Any]:
        each, pooled = count_pixels(pred, target), count_pixels(pred, target, spatial_dims=3)
        alarms = inspection_summary(each).false_alarm_rate
        return [alarms if name == "false alarms" else getattr(pooled, name.lower()) for name in measures]

    rows = [
        [name, *(f"{min(values):.2f} to {max(values):.2f}" for values in zip(*map(measured, preds), strict=True))]
        for name, preds in runs.items()
    ]
    return viz.table(["trained with", *measures], rows)
