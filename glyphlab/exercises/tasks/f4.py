"""Task F4: the evaluator that forgets its threshold."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ... import viz
from ...masks import binarize
from ...metrics import binary_mask_metrics
from .. import averaging, formulas
from ..averaging import IMAGE, Catalogue, scores
from ..counterexample import Probe, draw_stack
from ..feedback import Mistake
from ..formulas import merged
from ..functions import Function
from ..values import expect

SOFT = Mistake(
    "soft-iou",
    "Probabilities still enter your counts, so a pixel counts as a fraction of a pixel. That is a soft "
    "score: fair for training, but not the IoU of any mask.",
    "6.1",
)
CAST_TO_BOOL = Mistake(
    "cast-to-bool",
    "Every probability above 0 becomes foreground, however small. A cast to bool does that, and so does "
    "treating probabilities as logits: comparing them with 0, or applying the sigmoid again first.",
    "6.2",
)
CAST_TO_INT = Mistake(
    "cast-to-int",
    "Only a probability of exactly 1 becomes foreground. A cast to integers does that: it cuts 0.99 down to 0.",
    "6.2",
)
NOT_STRICT = Mistake(
    "threshold-not-strict",
    "A probability of exactly 0.5 becomes foreground. The task's foreground lies strictly above the threshold.",
    "6.2",
)
OTHER_THRESHOLD = Mistake(
    "other-threshold", "You cut the probabilities at a threshold other than 0.5, so you score other masks.", "6.2"
)
THRESHOLD_REVERSED = Mistake(
    "threshold-reversed", "Your comparison is the wrong way round: the low probabilities become foreground.", "6.2"
)
ALL_FOREGROUND = Mistake(
    "all-foreground",
    "Every pixel becomes foreground, even at probability 0. `>= 0` does that, and so does a second sigmoid, "
    "which lifts all probabilities to 0.5 or more.",
    "6.2",
)
ALL_BACKGROUND = Mistake(
    "all-background",
    "No pixel becomes foreground, even at probability 1. A threshold of 1 or more does that, and so does "
    "`argmax` along an axis of length 1.",
    "6.2",
)
MOVING_THRESHOLD = Mistake(
    "threshold-from-data",
    "Your threshold depends on the probabilities themselves, such as their mean or their largest value. "
    "The task fixes it in advance.",
    "6.2",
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

# With so few levels, any threshold at all makes the same masks as one of them.
LOW = np.array([0, 0.004, 0.2, 0.4, 0.499, 0.5], np.float32)
HIGH = np.array([0.50001, 0.501, 0.6, 0.8, 0.996, 1], np.float32)


def thresholded_mean(pred: np.ndarray, target: np.ndarray) -> float:
    return binary_mask_metrics(binarize(pred, 0.5), target)[0].mean()


def probabilities(rng: np.random.Generator) -> Iterator[Probe]:
    def pixels(*values: float) -> np.ndarray:
        return np.array(values, np.float32).reshape(1, 1, 1, -1)

    # Levels that are easy to read come first, because the first failure is the one shown.
    for level in (0.6, 0.4, 0.5, 0.8, 0.2, 1, 0, 0.501, 0.499, 0.996, 0.004, 0.50001):
        yield pixels(level), np.ones((1, 1, 1, 1), np.uint8)
    yield pixels(0), np.zeros((1, 1, 1, 1), np.uint8)
    for pred, target in averaging.stacks(rng):
        low, high = (LOW[2:4], HIGH[2:4]) if pred.size < 8 else (LOW, HIGH)
        yield np.where(pred, rng.choice(high, pred.shape), rng.choice(low, pred.shape)), target
    levels = pixels(*LOW, *HIGH).repeat(2, axis=0)
    yield levels, np.array([levels[0] >= 0, levels[0] > 0.7], np.uint8)


def wrong_fixes() -> Catalogue:
    def after(cut: Function, variant: Function = lambda *pair: scores(*pair).mean()) -> Function:
        return lambda pred, target: variant(cut(pred).astype(np.uint8), target)

    def above(threshold: float) -> Function:
        return lambda pred: pred > threshold

    def soft(top: Function, size: Function, empty: float = 1, constant: float = 0) -> Function:
        def score(pred: np.ndarray, target: np.ndarray) -> float:
            shared = (top(pred) * target).sum(IMAGE) + constant
            union = size(pred).sum(IMAGE) + target.sum(IMAGE) - shared + 2 * constant
            return np.where(union, shared / union, empty).mean()

        return score

    def faint_removed(pred: np.ndarray) -> np.ndarray:
        return pred * hard(pred)

    def sure_raised(pred: np.ndarray) -> np.ndarray:
        return np.maximum(pred, hard(pred))

    def sigmoid(pred: np.ndarray) -> np.ndarray:
        return 1 / (1 + np.exp(-pred))

    hard, raw = above(0.5), np.asarray
    thresholding: Catalogue = {
        SOFT: [
            *(soft(raw, raw, empty) for empty in (1, 0, np.nan)),
            *(soft(raw, raw, constant=constant) for constant in (1, 1e-3, 1e-4, 1e-5)),
            lambda pred, target: (pred * target).sum() / (pred + target - pred * target).sum(),
            soft(hard, raw),
            soft(raw, hard),
            lambda pred, target: ((hard(pred) * target).sum(IMAGE) / np.maximum(pred, target).sum(IMAGE)).mean(),
            *(soft(kept, kept) for kept in (faint_removed, sure_raised, sigmoid)),
        ],
        CAST_TO_BOOL: [after(above(0))],
        CAST_TO_INT: [after(np.floor)],
        NOT_STRICT: [after(lambda pred: pred >= 0.5)],
        OTHER_THRESHOLD: [after(above(level)) for level in (*LOW[1:-2], *HIGH[:-2])],
        ALL_BACKGROUND: [after(np.zeros_like)],
        MOVING_THRESHOLD: [
            after(lambda pred: pred > pred.mean()),
            after(lambda pred: pred > np.median(pred)),
            after(lambda pred: pred > pred.max() / 2),
        ],
        BOTH_METRICS: [
            after(hard, binary_mask_metrics),
            after(hard, lambda *pair: [each.mean() for each in binary_mask_metrics(*pair)]),
        ],
        THRESHOLD_REVERSED: [after(lambda pred: pred < 0.5), after(lambda pred: pred <= 0.5)],
        ALL_FOREGROUND: [after(np.ones_like)],
        METRICS_MIXED: [after(hard, lambda *pair: np.mean(binary_mask_metrics(*pair)))],
    }
    means = averaging.wrong_single_means()
    return merged(thresholding, {mistake: [after(hard, v) for v in variants] for mistake, variants in means.items()})


def draw_probabilities(pred: np.ndarray, target: np.ndarray) -> viz.Picture:
    return draw_stack(pred > 0.5, target, lambda index: viz.grey(pred[index], "Probabilities", side=96))


def verify_f4_value(value: Any) -> None:
    usual = {EXPECTED_FOR_ACTUAL: 1, formulas.UNION_DOUBLE: 3 / 10, CAST_TO_BOOL: 1 / 2}
    expect("f4_value", value, 3 / 7, usual)
