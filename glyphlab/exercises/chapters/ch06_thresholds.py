"""Exercises of chapter 6."""

import math
from collections.abc import Iterator
from functools import cache, partial
from typing import Any

import numpy as np

from ... import data, viz
from ...counts import count_pixels, threshold_sweep
from ...viz.chapters.ch06 import soft_iou
from .. import probes, scoring
from ..counterexample import Probe
from ..functions import FunctionExercise
from ..json_values import kind, same, show
from ..scoring import Step, above
from ..steps import Slip, Steps
from ..values import THREE_DECIMALS, Part, ValueExercise, depth, expect, number, numbers, require


# soft-against-hard
def _soft_against_hard(first: Any, second: Any) -> viz.Picture:
    target = np.array([[1, 1, 0, 0]])
    probs = {
        name: _probabilities(name, [value] if depth(value) == 1 else value, (1, 4))
        for name, value in {"prob_a": first, "prob_b": second}.items()
    }
    preds = [prob > 0.5 for prob in probs.values()]
    hard = [count_pixels(pred, target).iou for pred in preds]
    soft = [soft_iou(prob, target) for prob in probs.values()]
    rows = [(name, f"{h:.3f}", f"{s:.3f}") for name, h, s in zip(probs, hard, soft, strict=True)]
    picture = viz.table(("Output", "IoU, threshold 0.5", "soft IoU"), rows)
    problem = "`prob_a` must have the strictly higher IoU."
    require((preds[0] != preds[1]).any(), problem, "same-side-of-threshold", picture)
    require(hard[0] > hard[1], problem, picture=picture)
    require(soft[1] > soft[0] + 1e-12, "`prob_a` wins on IoU. Now make `prob_b` win on soft IoU.", picture=picture)
    return picture


def _probabilities(name: str, value: Any, shape: tuple[int | None, ...]) -> np.ndarray:
    prob = numbers(name, value, shape)
    require(((prob >= 0) & (prob <= 1)).all(), f"`{name}` should hold probabilities, from 0 to 1.")
    return prob


# logit-cut
def _cut(t: float, *, odds: Step = lambda t: t / (1 - t), power: int = 1, log: Step = np.log) -> float:
    return log(odds(t) ** power)


def _nudged(c: float) -> list[Step]:
    return [lambda t: t / (1 - t + c), lambda t: (t + c) / (1 - t + c), lambda t: (t + c) / (1 - t)]


_CUT_STEPS = Steps(
    _cut,
    Slip("logit-sign", power=[-1]),
    Slip("odds-for-logit", log=[lambda odds: odds, lambda odds: -1 / odds]),
    Slip("logarithm-base", log=[np.log2, np.log10]),
    Slip("exp-for-log", log=[np.exp]),
    Slip("log-of-probability", odds=[lambda t: t, lambda t: 1 - t], power=[1, -1]),
    Slip("equation-rearranged", odds=[lambda t: t / (1 + t), lambda t: t * (1 - t), lambda t: 1 + t], power=[1, -1]),
    Slip("logit-confined", log=[lambda odds: abs(np.log(odds)), lambda odds: max(np.log(odds), 0)]),
    Slip(
        "logit-nudged",
        odds=[*(odds for c in (0.01, 1e-3, 1e-4, 1e-5, 1e-6) for odds in _nudged(c)), *_nudged(1e-7)[1:]],
    ),
)
_OTHER_CUTS: dict[str, list[Step]] = {
    "probability-as-logit": [lambda t: t],
    "sigmoid-for-its-inverse": [lambda t: 1 / (1 + np.exp(-t)), lambda t: 1 / (1 + np.exp(t))],
    "cut-always-zero": [lambda t: 0],
    "straight-line-cut": [lambda t: t - 0.5, lambda t: 2 * t - 1, lambda t: 4 * t - 2, lambda t: 1 - t],
    "log-of-probability": [math.log2, math.log10],
    "logarithm-split": [lambda t: np.log(t) / np.log(1 - t), lambda t: np.log(t) / (1 - t), lambda t: np.log(t) + 1],
    "logarithm-undefined": [lambda t: np.nan, lambda t: -np.inf, lambda t: np.inf, lambda t: math.log(0)],
}


def _thresholds(rng: np.random.Generator) -> Iterator[Probe]:
    for threshold in [0.5, 0.75, 0.25, 0.9, 0.1, 0.99, 0.001, *rng.uniform(0.02, 0.98, 5).round(3).tolist()]:
        yield (threshold,)


# choose-threshold
CANDIDATES = np.arange(1, 25) / 25


@cache
def _curve(split: str, light: float = 0.8) -> np.ndarray:
    """The trained model's IoU in that light at each candidate, and last at 0.5."""
    images = data.load_split(split)
    return threshold_sweep(data.trained_model()(light * images.images), images.masks, [*CANDIDATES, 0.5]).iou


def _peak(split: str, light: float = 0.8) -> int:
    return int(_curve(split, light)[:-1].argmax())


def _chosen(threshold: Any) -> None:
    best = _peak("validation")
    usual = {
        "tuned-on-test": CANDIDATES[_peak("test")],
        "tuned-or-scored-in-full-light": CANDIDATES[_peak("validation", 1)],
        "default-threshold": 0.5,
    }
    usual |= {"index-for-threshold": best, "score-for-threshold": _curve("validation")[best]}
    expect("chosen_threshold", threshold, CANDIDATES[best], usual)


def _reported(iou: Any) -> None:
    best, test = _peak("validation"), _curve("test")
    usual = {
        "tuned-on-test": test.max(),
        "default-threshold": test[-1],
        "validation-score-reported": _curve("validation")[best],
    }
    usual["tuned-or-scored-in-full-light"] = _curve("test", 1)[[best, _peak("validation", 1)]]
    # Other thresholds score within 0.001 of this one, so a fourth decimal counts where it is given.
    iou = round(number("reported_iou", iou), 6)
    expect("reported_iou", iou, test[best], usual, tolerance=THREE_DECIMALS if iou == round(iou, 3) else 5e-5)


# stored-masks
NOISE = 7


def _stored_iou(pred: np.ndarray, target: np.ndarray) -> float:
    if not (target > NOISE).any():
        raise ValueError("The target must have foreground.")
    return count_pixels(pred > NOISE, target > NOISE).iou


def _stored_score(pred: np.ndarray, target: np.ndarray, *, read_pred: Step, read_target: Step, **steps: Any) -> Any:
    # `score` would make bools of what was read, so that goes in one step later, through `select`.
    read = steps.pop("select", lambda *pair: pair)(read_pred(pred)[None, None], read_target(target)[None, None])
    return scoring.score(pred, target, select=lambda *_: read, **steps)


def _in_both(mistake: str, *readings: Step, **steps: list[Step]) -> list[Slip]:
    return [Slip(mistake, read_pred=[read], read_target=[read], **steps) for read in readings]


def _in_one(mistake: str, *readings: Step, **steps: list[Step]) -> list[Slip]:
    return [Slip(mistake, read_pred=readings, **steps), Slip(mistake, read_target=readings, **steps)]


def _overlap_by(both: Step) -> Step:
    return lambda p, t, axes: (both(p, t).sum(axes, float, keepdims=True), *scoring.areas(p, t, axes)[1:])


_STORED_STEPS = Steps(
    _stored_score,
    *_in_both("mask-0-255", np.asarray, np.float64),
    *_in_both("mask-0-255", np.asarray, count=[_overlap_by(np.bitwise_and)]),
    *_in_both("rescaled-not-thresholded", lambda x: x / 255, lambda x: x / x.max()),
    *_in_both("rescaled-not-thresholded", lambda x: x / 255, count=[_overlap_by(np.minimum)]),
    *_in_both("noise-as-foreground", above(0)),
    *_in_both("only-255-as-foreground", above(254)),
    *_in_both("cut-in-dark-noise", *map(above, range(1, NOISE))),
    *_in_both("cut-in-light-noise", *map(above, range(255 - NOISE, 254))),
    *_in_both("threshold-from-image", lambda x: x > x.mean(), lambda x: x > x.max() / 2, lambda x: x == x.max()),
    *_in_one("only-255-as-foreground", above(254)),
    *_in_one("one-array-thresholded", above(0), np.asarray, lambda x: x / 255),
    *_in_one("one-array-thresholded", np.asarray, count=[_overlap_by(np.bitwise_and)]),
    Slip("wrong-axes", axes=[(2,), (3,)]),
    Slip("part-of-mask", select=scoring.parts(np.s_[:, :, :1], np.s_[:, :, -1:])),
    *scoring.IOU,
    read_pred=above(NOISE),
    read_target=above(NOISE),
)
_OTHER_READINGS: dict[str, list[Step]] = {
    "noise-as-foreground": [lambda p, t: np.count_nonzero(p & t) / np.count_nonzero(p | t)],
    "thresholded-too-late": [
        lambda p, t, f=f: np.sum(f(p, t) > 127) / np.sum(p + t > 127) for f in (np.multiply, np.minimum)
    ],
    "same-score-always": [lambda p, t: np.nan],
}


def _stored_pairs(rng: np.random.Generator) -> Iterator[Probe]:
    """Clean pairs show a wrong formula alone, and noise in a perfect match shows a wrong reading alone."""
    for masks in (np.array(pair) for pair in [*probes.pairs(rng), probes.large_pair()] if pair[1].any()):
        noise = rng.integers(0, NOISE + 1, masks.shape) if masks[0].size > 3 and masks.all(0).any() else 0
        yield tuple(np.where(masks, 255 - noise, noise).astype(np.uint8))
    for clean, noisy in [([255, 0], [255, NOISE]), ([255, 0], [255, 1]), ([255, 255], [255, 255 - NOISE])]:
        for pair in [(clean, noisy), (noisy, clean), (noisy, noisy)]:
            yield tuple(np.array([row], np.uint8) for row in pair)
    yield np.array([[NOISE]], np.uint8), np.array([[255]], np.uint8)


def _draw_stored(pred: np.ndarray, target: np.ndarray) -> viz.Picture:
    return viz.compare(pred > NOISE, target > NOISE, side=132).titled("The masks that the bytes stand for")


# expose-faults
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
MOST_TESTS = 8
Test = tuple[np.ndarray, np.ndarray, float]


def _misses(test: Test, fault: str = "") -> bool:
    return not abs(evaluator(*test[:2], fault) - test[2]) < THREE_DECIMALS


def _sound_test(name: str, given: Any) -> Test:
    """One of the student's tests as (N, H, W) arrays, if the correct evaluator passes it."""
    require(isinstance(given, list) and len(given) == 3, f"`{name}` should be `(prob, target, expected)`.")
    shape = {2: (None, None), 4: (None, 1, None, None)}.get(depth(given[0]), (None, None, None))
    prob = _probabilities(f"{name}[0]", given[0], shape)
    target = numbers(f"{name}[1]", given[1], prob.shape)
    require(np.isin(target, (0, 1)).all(), f"`{name}[1]` is the target, so it should hold only 0 and 1.")
    prob, target = (array.reshape(-1, *prob.shape[-2:]) for array in (prob, target == 1))
    test = prob, target, number(f"{name}[2]", given[2])
    alike = [words for fault, words in FAULTS.items() if not _misses(test, fault)]
    cause = f" Yours is the value of the one that {alike[0]}." if len(alike) == 1 else ""
    values = f"you expect {show(test[2])}, but it gives {show(evaluator(prob, target))}."
    require(not _misses(test), f"`{name}` would fail a correct evaluator: {values}{cause}")
    return test


def _why_bytes_survive(tests: list[Test]) -> str:
    if any(((prob > 0.5) | target).sum(axis=(1, 2)).max() > 255 for prob, target, _ in tests):
        return " One test counts past 255, but its score stays the same. A perfect match hides the overflow."
    if any(prob.size > 255 for prob, _, _ in tests):
        return " One test is large, but only each image's foreground is counted, and none of those counts passes 255."
    return ""


def _expose_faults(given: Any) -> viz.Picture:
    listed = isinstance(given, list) and 1 <= len(given) <= MOST_TESTS
    require(listed, f"`my_tests` should be a list of 1 to {MOST_TESTS} tests, but it is {kind(given)}.")
    lone = len(given) == 3 and isinstance(given[2], int | float)
    require(not lone, "That looks like one test. Put it in a list: `[(prob, target, expected)]`.")
    tests = [_sound_test(f"my_tests[{k}]", test) for k, test in enumerate(given)]
    survivors = [fault for fault in FAULTS if not any(_misses(test, fault) for test in tests)]
    rows = [("is correct", *(f"{evaluator(*test[:2]):.3f}" for test in tests), "passes")]
    for fault, words in FAULTS.items():
        cells = [f"{evaluator(*test[:2], fault):.3f}" if _misses(test, fault) else "=" for test in tests]
        rows.append(
            (words, *(c.replace("nan", "NaN") for c in cells), "NOT CAUGHT" if fault in survivors else "✓ caught")
        )
    heads = ("The evaluator that …", *(f"test {k}" for k in range(len(tests))), "verdict")
    table = viz.table(heads, rows, bold=[k for k, row in enumerate(rows) if row[-1] == "NOT CAUGHT"])
    picture = viz.column(table, viz.text("= means the score that you expect", size=12, colour=viz.MUTED))
    caught = f"Your tests catch {len(FAULTS) - len(survivors)} of the {len(FAULTS)} faulty evaluators."
    note = _why_bytes_survive(tests) if "bytes" in survivors else ""
    require(
        not survivors, f"{caught} Which input would make a remaining fault change the score?{note}", picture=picture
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
            "Let one output be right everywhere but unsure, and the other very sure but wrong in one place.",
            "In `prob_a`, keep every value near 0.5 but on the correct side. Make `prob_b` of 0s and 1s, with one FP.",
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
            "Turn both sides upside down and subtract 1: exp(-z) = (1 - t) / t. Take logarithms, and check the sign.",
        ),
        reference=lambda threshold: _cut(threshold),
        probes=_thresholds,
        steps=_CUT_STEPS,
        mistakes=_OTHER_CUTS,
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
        parts=[Part(("chosen_threshold",), _chosen), Part(("reported_iou",), _reported)],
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
        steps=_STORED_STEPS,
        mistakes=_OTHER_READINGS,
        draw=_draw_stored,
    ),
    ValueExercise(
        id="expose-faults",
        title="expose five faulty evaluators",
        points=3,
        names=("my_tests",),
        hints=(
            "Run the check with any one test. Its table names the five faults. Add a test for each that remains.",
            "A fault shows only on the right kind of input: a value between 0 and 1, a value on the threshold, "
            "a clean frame, images of unequal weight, a large count.",
            "For the last three, try a false alarm beside a perfect match; two images with different unions "
            "and different scores; and a partial overlap whose union has more than 255 pixels.",
        ),
        verify=_expose_faults,
    ),
]
