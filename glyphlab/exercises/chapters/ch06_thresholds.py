"""Exercises of chapter 6."""

import math
from collections.abc import Iterator
from functools import cache, partial
from typing import Any

import numpy as np

from ... import data, viz
from ...counts import count_pixels, threshold_sweep
from ...masks import binarize
from ...viz.chapters.ch06 import soft_iou
from .. import probes
from ..counterexample import Probe
from ..feedback import Mistake
from ..functions import FunctionExercise
from ..mistakes.ch06 import LOGIT_CUT, NOISE, STORED_MASKS
from ..plain import kind, same, show
from ..values import THREE_DECIMALS, ValueExercise, expect, number, numbers, require

SAME_MASK = Mistake(
    "same-side-of-threshold",
    "Your two outputs give the same mask. IoU sees only which side of the threshold each pixel is on, "
    "so it cannot tell them apart.",
    "6.2",
)
TUNED_ON_TEST = Mistake(
    "tuned-on-test",
    "That is the peak of the curve on the test split. Choosing it lets the test targets steer the "
    "model, and the score is no longer that of unseen images.",
    "6.5",
)
VALIDATION_REPORTED = Mistake(
    "validation-score-reported",
    "That is the score on the validation split, the very images that the threshold was picked to suit.",
    "6.5",
)
UNTUNED = Mistake("default-threshold", "That belongs to the default threshold, 0.5, not to a chosen one.", "6.5")
INDEX = Mistake(
    "index-for-threshold", "That is the best candidate's position in the array, not the candidate itself.", "6.5"
)
SCORE_FOR_THRESHOLD = Mistake("score-for-threshold", "That is the best IoU, not the threshold that earns it.", "6.5")
FULL_LIGHT = Mistake(
    "tuned-or-scored-in-full-light",
    "That comes from `model`, which sees the images in full light. A threshold must be chosen and scored under "
    "the conditions in which it will be used.",
    "6.5",
)

CANDIDATES = np.arange(1, 25) / 25
DIM_LIGHT = 0.8
MOST_TESTS = 8


def _soft_against_hard(first: Any, second: Any) -> viz.Picture:
    target = np.array([[1, 1, 0, 0]])
    probs = {
        name: _probabilities(name, [value] if _depth(value) == 1 else value, (1, 4))
        for name, value in {"prob_a": first, "prob_b": second}.items()
    }
    preds = [binarize(prob, 0.5) for prob in probs.values()]
    hard = [count_pixels(pred, target).iou for pred in preds]
    soft = [soft_iou(prob, target) for prob in probs.values()]
    rows = [(name, f"{h:.3f}", f"{s:.3f}") for name, h, s in zip(probs, hard, soft, strict=True)]
    picture = viz.table(("Output", "IoU above 0.5", "soft IoU"), rows)
    problem = "`prob_a` must have the strictly higher IoU."
    require((preds[0] != preds[1]).any(), problem, SAME_MASK, picture)
    require(hard[0] > hard[1], problem, picture=picture)
    require(soft[1] > soft[0] + 1e-12, "`prob_a` wins on IoU. Now make `prob_b` win on soft IoU.", picture=picture)
    return picture


def _depth(value: Any) -> int:
    """How deeply lists are nested. Unlike `np.ndim`, it does not mind ragged ones."""
    return 1 + _depth(value[0]) if isinstance(value, list) and value else 0


def _probabilities(name: str, value: Any, shape: tuple[int | None, ...]) -> np.ndarray:
    prob = numbers(name, value, shape)
    require(((prob >= 0) & (prob <= 1)).all(), f"`{name}` should hold probabilities, from 0 to 1.")
    return prob


def _logit(threshold: float) -> float:
    return math.log(threshold / (1 - threshold))


def _thresholds(rng: np.random.Generator) -> Iterator[Probe]:
    for threshold in [0.5, 0.75, 0.25, 0.9, 0.1, 0.99, 0.001, *rng.uniform(0.02, 0.98, 5).round(3).tolist()]:
        yield (threshold,)


@cache
def _curve(split: str, light: float = DIM_LIGHT) -> np.ndarray:
    """The trained model's IoU in that light at each candidate, and last at 0.5."""
    images = data.load_split(split)
    return threshold_sweep(data.trained_model()(light * images.images), images.masks, [*CANDIDATES, 0.5]).iou


def _chosen_on_validation(threshold: Any, reported: Any) -> None:
    validation, test = _curve("validation"), _curve("test")
    best, peeked = int(validation[:-1].argmax()), int(test[:-1].argmax())
    usual = {TUNED_ON_TEST: CANDIDATES[peeked], UNTUNED: 0.5, INDEX: best, SCORE_FOR_THRESHOLD: validation[best]}
    bright = int(_curve("validation", 1)[:-1].argmax())
    usual[FULL_LIGHT] = CANDIDATES[bright]
    expect("chosen_threshold", threshold, CANDIDATES[best], usual)
    usual = {TUNED_ON_TEST: test[peeked], UNTUNED: test[-1], VALIDATION_REPORTED: validation[best]}
    usual[FULL_LIGHT] = _curve("test", 1)[best]
    expect("reported_iou", reported, test[best], usual)


def _stored_iou(pred: np.ndarray, target: np.ndarray) -> float:
    if not (target > NOISE).any():
        raise ValueError("The target must have foreground.")
    return count_pixels(pred > NOISE, target > NOISE).iou


def _stored_pairs(rng: np.random.Generator) -> Iterator[Probe]:
    def stored(mask: np.ndarray) -> np.ndarray:
        noise = rng.integers(0, NOISE + 1, mask.shape)
        return np.where(mask, 255 - noise, noise).astype(np.uint8)

    for pair in [
        ([255], [255]),
        ([255, 0], [255, 255]),
        ([NOISE], [255]),
        ([255 - NOISE], [255 - NOISE]),
        ([255, 1], [255, 0]),
        ([255, 0], [255, NOISE]),
        ([255, NOISE], [255, 0]),
        ([255, 255 - NOISE], [255, 255]),
        ([255, 255], [255, 255 - NOISE]),
    ]:
        yield tuple(np.array([row], np.uint8) for row in pair)
    for pred, target in probes.pairs(rng):
        if target.any():
            yield stored(pred), stored(target)


def _draw_stored(pred: np.ndarray, target: np.ndarray) -> viz.Picture:
    return viz.compare(pred > NOISE, target > NOISE, side=132).titled("The masks that the bytes stand for")


def evaluator(prob: np.ndarray, target: np.ndarray, fault: str = "") -> float:
    """The per-image mean IoU of (N, H, W) probabilities above 0.5, empty pairs 1, with at most one fault."""
    pred = {"soft": prob, "at-least": prob >= 0.5}.get(fault, prob > 0.5)
    axes = None if fault == "pooled" else (1, 2)
    overlap, union = np.atleast_1d((pred * target).sum(axes), np.maximum(pred, target).sum(axes))
    if fault == "bytes":
        overlap, union = overlap % 256, union % 256
    scores = np.divide(overlap, union, out=np.ones(len(union)), where=union > 0)
    if fault == "drops":
        scores = scores[target.any(axis=(1, 2))]
    return float(scores.mean()) if scores.size else math.nan


FAULTS = {
    "soft": "never thresholds",
    "at-least": "takes 0.5 itself as foreground",
    "drops": "drops empty targets",
    "pooled": "pools all pixels",
    "bytes": "counts in 8 bits",
}
WRAPPED_UNSEEN = (
    " One of your tests does count past 255, yet the 8-bit evaluator survives it: its counts wrap round, but the "
    "score stays the same to three decimals. In a perfect match, for one, the overlap and the union wrap alike."
)
NEVER_WRAPPED = (
    " One of your tests has more than 255 pixels, yet the 8-bit evaluator survives it. It counts only foreground, "
    "one image at a time, and none of those counts passes 255."
)


def _differs(score: float, right: float) -> bool:
    return not abs(score - right) < THREE_DECIMALS


def _run_test(name: str, test: Any) -> tuple[float, dict[str, float], int]:
    """The right score of one of the student's tests, each faulty evaluator's, and the largest union."""
    require(
        isinstance(test, list) and len(test) == 3,
        f"`{name}` should be `(prob, target, expected)`, but it is {kind(test)}.",
    )
    shape = {2: (None, None), 4: (None, 1, None, None)}.get(_depth(test[0]), (None, None, None))
    prob = _probabilities(f"{name}[0]", test[0], shape)
    target = numbers(f"{name}[1]", test[1], prob.shape)
    require(np.isin(target, (0, 1)).all(), f"`{name}[1]` is the target, so it should hold only 0 and 1.")
    prob, target = (array.reshape(-1, *prob.shape[-2:]) for array in (prob, target == 1))
    right, faulty = evaluator(prob, target), {fault: evaluator(prob, target, fault) for fault in FAULTS}
    expected = number(f"{name}[2]", test[2])
    alike = [FAULTS[fault] for fault, score in faulty.items() if not _differs(score, expected)]
    require(
        not _differs(expected, right),
        f"`{name}` would fail a correct evaluator: you expect {show(expected)}, but it gives {show(right)}."
        + (f" Yours is the value of the one that {alike[0]}." if len(alike) == 1 else ""),
    )
    return right, faulty, int(((prob > 0.5) | target).sum(axis=(1, 2)).max())


def _expose_faults(tests: Any) -> viz.Picture:
    require(
        isinstance(tests, list) and 1 <= len(tests) <= MOST_TESTS,
        f"`my_tests` should be a list of 1 to {MOST_TESTS} tests, but it is {kind(tests)}.",
    )
    require(
        len(tests) != 3 or not isinstance(tests[2], int | float),
        "That looks like one test. Put it in a list: `[(prob, target, expected)]`.",
    )
    runs = [_run_test(f"my_tests[{k}]", test) for k, test in enumerate(tests)]
    results = [run[:2] for run in runs]
    rows, survivors = [("is correct", *(f"{right:.3f}" for right, _ in results), "passes")], []
    for fault, name in FAULTS.items():
        cells = [
            ("NaN" if math.isnan(faulty[fault]) else f"{faulty[fault]:.3f}") if _differs(faulty[fault], right) else "="
            for right, faulty in results
        ]
        survives = set(cells) == {"="}
        survivors += [len(rows)] * survives
        rows.append((name, *cells, "SURVIVES" if survives else "✓ caught"))
    table = viz.table(
        ("The evaluator that …", *(f"test {k}" for k in range(len(tests))), "verdict"), rows, bold=survivors
    )
    picture = viz.column(table, viz.text("= means the same score as the correct evaluator", size=12, colour=viz.MUTED))
    largest = max(union for *_, union in runs)
    note = ""
    if any(rows[row][0] == FAULTS["bytes"] for row in survivors):
        if largest > 255:
            note = WRAPPED_UNSEEN
        elif any(np.size(test[0]) > 255 for test in tests):
            note = NEVER_WRAPPED
    require(
        not survivors,
        f"Your tests catch {len(FAULTS) - len(survivors)} of the {len(FAULTS)} faulty evaluators. For each "
        "survivor, ask what kind of input its fault would need in order to matter." + note,
        picture=picture,
    )
    return picture


EXERCISES = [
    ValueExercise(
        id="soft-against-hard",
        title="soft and hard disagree",
        points=1,
        names=("prob_a", "prob_b"),
        hints=(
            "IoU asks which side of 0.5 each pixel is on. Soft IoU asks how far it is from the target's 0 or 1.",
            "Let one output be right everywhere but unsure, and the other sure of itself but wrong in one place.",
            "Keep every value of `prob_a` just on the right side of 0.5. Make `prob_b` of 0s and 1s, with one error.",
        ),
        verify=_soft_against_hard,
    ),
    FunctionExercise(
        id="logit-cut",
        title="a threshold for logits",
        points=1,
        names=("logit_cut",),
        hints=(
            "You want the logit z at which the sigmoid equals the threshold t.",
            "Solve t = 1 / (1 + exp(-z)) for z. `np.log` undoes `np.exp`.",
            "Turn both sides upside down and subtract 1: exp(-z) = (1 - t) / t. Take logarithms, and mind the sign.",
        ),
        reference=_logit,
        probes=_thresholds,
        mistakes=LOGIT_CUT,
        agree=partial(same, tolerance=1e-5),  # in float32, 1 - t loses digits
    ),
    ValueExercise(
        id="choose-threshold",
        title="choose, then report",
        points=2,
        names=("chosen_threshold", "reported_iou"),
        hints=(
            "There are two steps, and each has a split of its own.",
            "Sweep `dim_model(validation.images)` against `validation.masks`, and take the candidate with the "
            "highest IoU. Only then load the test split.",
            "`candidates[scores.argmax()]` is the threshold. Pass it alone to `threshold_sweep`, with "
            "`dim_model`'s probabilities for the test images and the test masks.",
        ),
        verify=_chosen_on_validation,
    ),
    FunctionExercise(
        id="stored-masks",
        title="masks from image files",
        points=1,
        names=("stored_iou",),
        hints=(
            "These arrays are not masks yet. Make them masks before you count anything.",
            "Neither 0 nor 255 can be trusted exactly, but no value lies anywhere near the middle of the scale.",
            "Compare both arrays with a threshold about halfway between 0 and 255, and score the two results.",
        ),
        reference=_stored_iou,
        probes=_stored_pairs,
        mistakes=STORED_MASKS,
        draw=_draw_stored,
    ),
    ValueExercise(
        id="expose-faults",
        title="expose five faulty evaluators",
        points=3,
        names=("my_tests",),
        hints=(
            "Run the check with any one test. Its table names the five faults; aim a test at each survivor.",
            "A fault shows only on input that reaches it: a value between 0 and 1, a value on the threshold, "
            "a clean frame, images of unequal weight, a large count.",
            "For the last three, try a false alarm beside a perfect match; two images with different unions "
            "and different scores; and a partial overlap whose union has more than 255 pixels.",
        ),
        verify=_expose_faults,
    ),
]
