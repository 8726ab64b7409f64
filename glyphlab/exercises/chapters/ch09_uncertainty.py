"""Exercises of chapter 9."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ... import viz
from ..counterexample import Probe
from ..feedback import Mistake
from ..functions import FunctionExercise
from ..mistakes import ch09
from ..plain import show
from ..values import ValueExercise, expect, number, require

# What the stratified interval covers in the long run with two scenes a class. A test measures it again.
SMALL_SET_COVERAGE = 0.71
SIMULATION_NOISE = 0.05  # just over two standard errors of 400 runs

NO_REPLACEMENT = Mistake(
    "no-replacement",
    "That draws every scene exactly once. Such a replicate is only the test set in another order.",
    "9.2",
)
STRATA_IGNORED = Mistake(
    "strata-ignored", "That lets all four draws come from either class. A stratified replicate keeps the mix.", "9.3"
)
ONE_STRATUM_ONLY = Mistake(
    "one-stratum-only", "That is the chance within one stratum. The other stratum is drawn as well.", "9.3"
)
ORDER_FORGOTTEN = Mistake(
    "draws-not-equally-likely",
    "You count a stratum's three outcomes as equally likely. But one scene of each can be drawn in two orders.",
    "9.2",
)
REPEATS_DROPPED = Mistake(
    "repeats-dropped", "You count a scene once although it was drawn twice. The repeats are what varies.", "9.2"
)
REVERSED = Mistake("difference-reversed", "That is the old model minus the new one.", "9.4")
UNPAIRED = Mistake(
    "unpaired", "That lets the two models face different scenes. In a paired replicate they face the same.", "9.4"
)
STILL_PAIRED = Mistake(
    "still-paired", "That keeps both models on the same scene. Unpaired, each has a draw of its own.", "9.4"
)
LARGE_SET_COVERAGE = Mistake(
    "coverage-of-a-larger-set",
    "That is about what the interval promises, and what it nearly keeps with ten scenes a class. With two, it has "
    "to be measured anew.",
    "9.5",
)


def _scene_means(scores: np.ndarray, scenes: np.ndarray) -> np.ndarray:
    position = np.unique(scenes, return_inverse=True)[1]
    return np.bincount(position, scores) / np.bincount(position)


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


def _stratified_by_hand(lowest: Any, chance: Any) -> None:
    expect("lowest_mean", lowest, 0.45, {STRATA_IGNORED: 0.2, NO_REPLACEMENT: 0.55})
    usual = {STRATA_IGNORED: 1 / 256, ONE_STRATUM_ONLY: 1 / 4, ORDER_FORGOTTEN: 1 / 9, NO_REPLACEMENT: 1}
    expect("lowest_chance", chance, 1 / 16, usual)


def _paired_by_hand(gain: Any, paired: Any, unpaired: Any) -> None:
    expect("replicate_gain", gain, 0.4 / 3, {REVERSED: -0.4 / 3, REPEATS_DROPPED: 0.125, NO_REPLACEMENT: 0.1})
    expect("lowest_paired", paired, 0.05, {UNPAIRED: -0.5, REVERSED: -0.15, NO_REPLACEMENT: 0.1})
    expect("lowest_unpaired", unpaired, -0.5, {STILL_PAIRED: 0.05, REVERSED: -0.75, NO_REPLACEMENT: 0.1})


def _coverage(lows: np.ndarray, highs: np.ndarray, truth: float) -> float:
    if (lows > highs).any():
        raise ValueError("An interval ends below its start.")
    return ch09.holds(lows, highs, truth).mean()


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
    require(not 1 < share <= 100, yours, ch09.PERCENTAGE)
    require(0 <= share <= 1, f"{yours} It should be a share, from 0 to 1.")
    require(share < 0.89, yours, LARGE_SET_COVERAGE)
    require(abs(1 - share - SMALL_SET_COVERAGE) > SIMULATION_NOISE, yours, ch09.MISS_RATE)
    require(
        abs(share - SMALL_SET_COVERAGE) <= SIMULATION_NOISE,
        f"{yours} That is further from this interval's coverage than the luck of 400 runs explains. Check the "
        "method, the scenes per class and the true mean.",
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
        reference=_scene_means,
        probes=_scored_scenes,
        mistakes=ch09.WRONG_SCENE_MEANS,
        draw=_draw_scores,
    ),
    ValueExercise(
        id="stratified-by-hand",
        title="a stratified replicate by hand",
        points=1,
        names=("lowest_mean", "lowest_chance"),
        hints=(
            "A replicate has two draws from the rings and two from the crosses. Which draws are the unluckiest?",
            "A scene can be drawn twice. For the chance, count the equally likely ways to make all four draws.",
            "The lowest replicate holds the worse ring twice and the worse cross twice. Each of its four draws "
            "had two scenes to choose from, and only one would do.",
        ),
        verify=_stratified_by_hand,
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
        verify=_paired_by_hand,
    ),
    FunctionExercise(
        id="coverage",
        title="coverage",
        points=1,
        names=("coverage",),
        hints=(
            "Two things must both be true for one interval to hold the truth.",
            "On arrays, write the two comparisons apart, each in brackets, and join them with `&`.",
            "`lows <= truth` is one of the two. The mean of a bool array is the share of it that is True.",
        ),
        reference=_coverage,
        probes=_intervals,
        mistakes=ch09.WRONG_COVERAGE,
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
