"""Exercises of chapter 9."""

from collections.abc import Iterator
from operator import and_, ge, gt, or_
from typing import Any

import numpy as np

from ... import viz
from ..counterexample import Probe
from ..functions import FunctionExercise
from ..json_values import show
from ..scoring import Step
from ..steps import Slip, Steps, Unspecified
from ..values import ValueExercise, number, one_number, require

# What the stratified interval covers in the long run with two scenes a class. A test measures it again.
SMALL_SET_COVERAGE = 0.71
SIMULATION_NOISE = 0.05  # just over two standard errors of 400 runs


def _scene_means(
    scores: np.ndarray,
    scenes: np.ndarray,
    *,
    label: Step = lambda scenes: scenes,
    ids: Step = np.unique,
    keep: Step = lambda views: views,
    carry: Step = lambda per_scene: per_scene,
    divisor: Step = lambda counts: counts,
    report: Step = lambda means, ids: means,
) -> Any:
    scenes = label(scenes)
    kept = [keep(scores[scenes == scene]) for scene in ids(scenes)]
    totals, counts = np.array([np.sum(views) for views in kept]), np.array([np.size(views) for views in kept])
    return report(carry(totals) / divisor(counts), ids(scenes))


def _in_pairs(positions: np.ndarray) -> np.ndarray:
    if len(positions) % 2:
        raise Unspecified
    return positions // 2


def _halved_in_turn(views: np.ndarray) -> float:
    return views[0] if len(views) == 1 else (_halved_in_turn(views[:-1]) + views[-1]) / 2


COUNTED_IDS = [lambda s: range(max(s) + 1), lambda s: range(min(s), max(s) + 1), lambda s: range(len(set(s)))]
SCENE_MEANS = Steps(
    _scene_means,
    Slip("order-assumed", label=[lambda s: _in_pairs(np.arange(len(s)))]),
    Slip("order-assumed", label=[lambda s: np.cumsum(np.diff(s, prepend=-1) != 0)]),
    Slip("two-views-assumed", label=[lambda s: _in_pairs(s.argsort(kind="stable").argsort())]),
    Slip("two-views-assumed", divisor=[lambda counts: 2]),
    Slip("scores-parted-from-ids", label=[np.sort]),
    Slip("ids-as-positions", ids=COUNTED_IDS),
    Slip("ids-as-positions", ids=COUNTED_IDS, divisor=[lambda counts: counts.clip(1)]),
    Slip("one-mean-per-image", ids=[list, sorted]),
    Slip("scenes-unsorted", ids=[dict.fromkeys]),
    Slip("scenes-in-set-order", ids=[set]),
    Slip("one-view-only", keep=[lambda views: views[:1], lambda views: views[-1:]]),
    Slip("median", keep=[np.median]),
    Slip("best-or-worst", keep=[np.max, np.min]),
    Slip("equal-scores-merged", keep=[np.unique]),
    Slip("running-halves", keep=[_halved_in_turn]),
    Slip("other-scenes-mixed-in", carry=[np.cumsum]),
    Slip("other-scenes-mixed-in", carry=[np.cumsum], divisor=[np.cumsum]),
    Slip("views-summed", divisor=[lambda counts: 1]),
    Slip("wrong-divisor", divisor=[np.sum, len]),
    Slip("means-sorted", report=[lambda means, ids: np.sort(means)]),
    Slip("scenes-left-out", report=[lambda means, ids: means[1:], lambda means, ids: means[:-1]]),
    Slip("one-scene-only", report=[lambda means, ids, part=part: means[part] for part in (0, -1, [0], [-1])]),
    Slip("one-grand-mean", report=[lambda means, ids: means.mean()]),
    Slip("one-grand-mean", label=[np.zeros_like], report=[lambda means, ids: means[0]]),
    Slip(
        "means-with-ids",
        report=[lambda means, ids: dict(zip(ids, means, strict=True)), lambda means, ids: (ids, means)],
    ),
    Slip("integer-division", report=[lambda means, ids: np.floor(means)]),
)


def _scored_scenes(rng: np.random.Generator) -> Iterator[Probe]:
    fixed = [
        ([0.5], [0]),
        ([0.25, 0.75], [0, 0]),
        ([0.25, 0.75], [7, 3]),
        ([0.5, 0.5], [0, 1]),
        ([0, 0.25, 1], [4, 4, 4]),
        ([0.25, 0.5, 0.75, 1], [0, 1, 0, 1]),
        ([0.25, 0.5, 0, 1], [1, 1, 2, 2]),
        ([0.5, 0.5, 1, 0.125, 0.25], [9, 9, 9, 16, 2]),  # a repeated score; ids that sort otherwise as text or in a set
    ]
    for scores, scenes in fixed:
        yield np.array(scores, float), np.array(scenes)
    for n_images, n_scenes in [(6, 3), (11, 4), (60, 30), (200, 40)]:
        yield rng.random(n_images), rng.choice(300, n_scenes, replace=False)[rng.integers(n_scenes, size=n_images)]


def _draw_scores(scores: np.ndarray, scenes: np.ndarray) -> viz.Picture | None:
    rows = [[n, scene, f"{score:.3f}"] for n, (scene, score) in enumerate(zip(scenes, scores, strict=True))]
    return viz.table(["Image", "Scene", "Score"], rows) if len(rows) <= 6 else None


def _share_of_hits(
    lows: np.ndarray,
    highs: np.ndarray,
    truth: float,
    *,
    ends: Step = lambda ends: ends,
    signs: tuple[int, int] = (1, 1),
    tests: tuple[Step, Step] = (ge, ge),
    join: Step = and_,
    count: Step = np.sum,
    divisor: Step = len,
) -> Any:
    above_low = tests[0](signs[0] * (truth - ends(lows)), 0)
    below_high = tests[1](signs[1] * (ends(highs) - truth), 0)
    hits = join(above_low, below_high)
    return count(hits) / divisor(hits)


COVERAGE = Steps(
    _share_of_hits,
    Slip("one-end-tested", join=[lambda low, high: low, lambda low, high: high]),
    Slip("either-end-enough", join=[or_]),
    Slip("miss-rate", join=[lambda low, high: ~(low & high)]),
    Slip("ends-scored-apart", join=[lambda low, high: low * high.mean(), lambda low, high: low / 2 + high / 2]),
    Slip("array-as-one-bool", join=[lambda low, high: low and high]),
    Slip("one-comparison-reversed", signs=[(-1, 1), (1, -1)]),
    Slip("one-comparison-reversed", signs=[(-1, -1)], join=[and_]),  # with `|` it would be the miss rate
    Slip("ends-left-out", tests=[(gt, gt), (ge, gt), (gt, ge)]),
    Slip("average-interval", ends=[lambda ends: ends.mean(keepdims=True)]),
    Slip("one-interval-only", ends=[lambda ends: ends[:1], lambda ends: ends[-1:]]),
    Slip("one-interval-only", count=[lambda hits: hits[0], lambda hits: hits[-1]]),
    Slip("interval-skipped", count=[lambda hits: hits[1:].sum(), lambda hits: hits[:-1].sum()]),
    Slip("mask-misread", count=[lambda hits: 1]),
    Slip("hits-counted", divisor=[lambda hits: 1]),
    Slip(
        "wrong-number-of-intervals", divisor=[lambda h: 400, lambda h: 100, lambda h: 2 * len(h), lambda h: len(h) - 1]
    ),
    Slip("hits-not-averaged", count=[np.asarray], divisor=[lambda hits: 1]),
    Slip("all-or-nothing", count=[np.all, np.any], divisor=[lambda hits: 1]),
)


def _coverage(lows: np.ndarray, highs: np.ndarray, truth: float) -> float:
    if (lows > highs).any():
        raise ValueError("An interval ends below its start.")
    return _share_of_hits(lows, highs, truth)


def _intervals(rng: np.random.Generator) -> Iterator[Probe]:
    kinds = [(0.25, 0.75), (0.75, 1), (0, 0.25), (0.5, 0.75), (0.25, 0.5)]  # a hit, two misses, two on an end
    for chosen in [[0], [1], [2], [3], [4], [0, 0], [1, 2], [0, 1, 2], [1, 2, 0], [0, 0, 1], [1, 0, 0, 2, 0]]:
        lows, highs = np.array([kinds[k] for k in chosen], float).T
        yield lows, highs, 0.5
    yield np.array([0.5]), np.array([0.5]), 0.5
    # With whole numbers, `lows & truth` is legal, which tells missing brackets from other TypeErrors.
    yield np.array([0]), np.array([1]), 1
    yield np.array([0, 0]), np.array([1, 0]), 1
    for runs in (7, 30, 400):
        truth = round(rng.uniform(0.3, 0.7), 2)
        middles, margins = truth + rng.uniform(-0.1, 0.1, runs), rng.uniform(0.03, 0.15, runs)
        yield middles - margins, middles + margins, truth


def _small_test_set(value: Any) -> None:
    share = number("small_coverage", value)
    yours = f"Your `small_coverage` is {show(share)}."
    require(not 1 < share <= 100, yours, "percentage")
    require(0 <= share <= 1, f"{yours} It should be a share, from 0 to 1.")
    require(share < 0.89, yours, "coverage-of-a-larger-set")
    require(abs(1 - share - SMALL_SET_COVERAGE) > SIMULATION_NOISE, yours, "miss-rate")
    require(
        abs(share - SMALL_SET_COVERAGE) <= SIMULATION_NOISE,
        f"{yours} That is too far from the right coverage to be luck. Check that your method stratifies, "
        "and check the scenes per class and the true mean.",
    )


EXERCISES = [
    FunctionExercise(
        id="scene-means",
        title="scene means",
        points=2,
        names=("scene_means",),
        hints=(
            "Take one scene id. How would you pick out the scores of just its images?",
            "`scenes == 7` is True for the images of scene 7, and can index `scores`.",
            "Loop over `np.unique(scenes)`, which is sorted already, and collect the mean of `scores[scenes == s]`.",
        ),
        reference=lambda scores, scenes: _scene_means(scores, scenes),
        probes=_scored_scenes,
        steps=SCENE_MEANS,
        draw=_draw_scores,
    ),
    ValueExercise(
        id="stratified-by-hand",
        title="a stratified replicate by hand",
        points=1,
        names=("lowest_mean", "lowest_chance"),
        hints=(
            "A replicate has two draws from the rings and two from the crosses. Which draws give the lowest mean?",
            "A scene can be drawn twice. For the chance, count the equally likely ways to make all four draws.",
            "The lowest replicate holds the worse ring twice and the worse cross twice. Each of its four draws "
            "had two scenes to choose from, and only one of the two is the worse.",
        ),
        parts=[
            one_number("lowest_mean", 0.45, {"strata-ignored": 0.2, "no-replacement": 0.55}),
            one_number(
                "lowest_chance",
                1 / 16,
                {
                    "strata-ignored": 1 / 256,
                    "one-stratum-only": 0.25,
                    "draws-not-equally-likely": 1 / 9,
                    "no-replacement": 1,
                },
            ),
        ],
    ),
    ValueExercise(
        id="paired-difference",
        title="paired and unpaired",
        points=1,
        names=("replicate_gain", "lowest_paired", "lowest_unpaired"),
        hints=(
            "Add a row to the table: new minus old, for each scene.",
            "A paired replicate is a mean of three entries of that row. An unpaired one is a mean of three new "
            "scores minus a mean of three old scores, drawn separately.",
            "The lowest paired replicate draws the scene with the smallest gain three times. The lowest unpaired "
            "one draws the new model's worst scene three times, and the old model's best.",
        ),
        parts=[
            one_number(
                "replicate_gain",
                0.4 / 3,
                {"difference-reversed": -0.4 / 3, "repeats-lost": 0.125, "no-replacement": 0.1},
            ),
            one_number(
                "lowest_paired",
                0.05,
                {"unpaired": -0.5, "difference-reversed": -0.15, "no-replacement": 0.1, "lowest-minus-lowest": 0.15},
            ),
            one_number(
                "lowest_unpaired",
                -0.5,
                {
                    "still-paired": 0.05,
                    "difference-reversed": -0.75,
                    "no-replacement": 0.1,
                    "lowest-minus-lowest": 0.15,
                },
            ),
        ],
    ),
    FunctionExercise(
        id="coverage",
        title="coverage",
        points=1,
        names=("coverage",),
        hints=(
            "Two things must both be true for one interval to hold the truth.",
            "On arrays, write two separate comparisons, each in brackets, and join them with `&`.",
            "`lows <= truth` is one of the two. The mean of a bool array is the share of it that is True.",
        ),
        reference=_coverage,
        probes=_intervals,
        steps=COVERAGE,
        mistakes={
            "brackets-missing": [lambda lo, hi, t: np.mean(lo <= t & t <= hi), lambda lo, hi, t: t >= lo & t <= hi]
        },
        draw=lambda *probe: None,
    ),
    ValueExercise(
        id="small-test-set",
        title="measure a small test set",
        points=1,
        names=("small_coverage",),
        hints=(
            "You have both parts already: one function makes the intervals, and your own scores them.",
            "`simulate` takes a method and `per_class`, and returns the lower and the upper ends.",
            "Start with `lows, highs = simulate(by_class, per_class=2)`. The true mean is still `truth`.",
        ),
        verify=_small_test_set,
    ),
]
