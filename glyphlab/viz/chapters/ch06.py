"""Chapter 6: probabilities, the masks that thresholds make of them, and soft scores."""

from collections.abc import Mapping

import numpy as np

from ... import data, viz
from ...counts import count_pixels, threshold_sweep
from ...data.segmenters import sigmoid
from ...masks import binarize

HARD, SOFT = viz.SERIES[:2]
STEPS = 20
IMAGES = {"a clear ring": 0, "a faint cross": 56}
CONFIDENCE = {"as trained": 1, "less sure (logits ÷ 4)": 1 / 4, "more sure (logits × 4)": 4}


def soft_iou(prob: np.ndarray, target: np.ndarray) -> float:
    """The IoU formula with probabilities in place of a predicted mask, over all pixels."""
    overlap = (prob * target).sum()
    return float(overlap / (prob.sum() + target.sum() - overlap))


def outputs(prob: np.ndarray, target: np.ndarray) -> viz.Picture:
    """A target beside a model's probabilities."""
    return viz.row(viz.mask(target, "Target"), viz.grey(prob, "Output (white is 1)"), gap=32)


def predictions(masks: Mapping[str, np.ndarray], target: np.ndarray) -> viz.Picture:
    """Several predictions for one target, each with its IoU."""
    panels = []
    for name, pred in masks.items():
        score = viz.text(f"IoU {viz.fraction(count_pixels(pred, target).iou)}")
        panels.append(viz.column(viz.overlay(pred, target, name, side=144), score, gap=6))
    return viz.column(viz.row(*panels, gap=16), viz.legend())


def sigmoid_curve() -> viz.Picture:
    """The sigmoid, with the two places where one might cut it."""
    logits = np.linspace(-4, 4, 81)
    chart = viz.Chart("logit", "probability", (-4, -2, 0, 2, 4), width=420).line(logits, sigmoid(logits), viz.INK)
    for logit, colour, height in ((0.0, viz.SERIES[0], 0.44), (0.5, viz.SERIES[2], 0.6)):
        prob = float(sigmoid(np.array(logit)))
        chart.line([-4, logit, logit], [prob, prob, 0], colour, dash="4 3", weight=1.5).dots([logit], [prob], colour)
        chart.note(0.75, height, f"logit {logit:g}, probability {prob:.2g}", colour)
    return chart.picture("The sigmoid rises in an S from 0 to 1. Logit 0 is probability 0.5; logit 0.5 is 0.62.")


def sweep(thresholds: np.ndarray, scores: np.ndarray) -> viz.Picture:
    """IoU against the threshold, with the peak marked."""
    threshold, score = thresholds[scores.argmax()], scores.max()
    peak = f"best: {score:.3f} at {threshold:g}"
    chart = viz.Chart("threshold", "IoU on validation", width=420).line(thresholds, scores, HARD)
    chart.dots(thresholds, scores, HARD, radius=2).dots([threshold], [score], HARD, radius=6, hollow=True)
    return chart.note(threshold, score + 0.1, peak, HARD, anchor="middle").picture(f"IoU by threshold; {peak}.")


def threshold_slider() -> viz.Interactive:
    """One image's probabilities, the mask above a threshold, and its hard and soft scores."""
    validation, thresholds = data.load_split("validation"), np.arange(STEPS + 1) / STEPS
    views = {}
    for index in IMAGES.values():
        logits, target = data.trained_model().logits(validation.images[index, 0]), validation.masks[index, 0]
        for factor in CONFIDENCE.values():
            prob = sigmoid(factor * logits)
            shown = viz.grey(prob, "Probabilities", side=144)
            views[index, factor] = prob, target, shown, threshold_sweep(prob, target, thresholds).iou

    def draw(threshold: float, image: int, confidence: float) -> viz.Picture:
        prob, target, shown, hard = views[image, confidence]
        step, soft = round(threshold * STEPS), soft_iou(prob, target)
        threshold = thresholds[step]
        chart = viz.Chart("threshold", "score", width=230, height=150)
        chart.line([0, 1], [soft, soft], SOFT, dash="7 4").line(thresholds, hard, HARD)
        chart.dots([threshold], [hard[step]], HARD, radius=5)
        scores = viz.row(
            viz.text(f"IoU {viz.half_up(hard[step]):.3f} (solid)", colour=HARD, bold=True),
            viz.text(f"soft IoU {soft:.3f} (dashed)", colour=SOFT, bold=True),
        )
        overlay = viz.overlay(binarize(prob, threshold), target, f"Above {threshold:.2f}", side=144)
        plot = viz.column(scores, chart.picture("IoU varies with the threshold; soft IoU is a level line"), gap=4)
        return viz.column(viz.row(shown, overlay, plot, gap=14), viz.legend(), gap=4)

    return viz.Interactive(
        draw,
        threshold=viz.slider("Threshold", 0, 1, 0.5, 1 / STEPS),
        image=viz.choice("Image", IMAGES),
        confidence=viz.choice("Confidence", CONFIDENCE),
    )
