"""Task F5: the stratified scene bootstrap."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from math import comb
from typing import Any

import numpy as np

from ... import data
from ...bootstrap import Interval, scene_bootstrap
from ...counts import Counts, count_pixels
from .. import shared_mistakes as known
from ..calling import call, quiet
from ..counterexample import Probe
from ..feedback import Feedback, Finding, Mistake
from ..functions import Function, FunctionExercise
from ..plain import TOLERANCE, kind, same, show
from ..steps import Slip, Steps
from ..values import Part, ValueExercise, expect, number, require

# Each of the two tests in `_samples_alike` wrongly parts two samples of one distribution with a chance below
# 2e-8. Over all the probes, a right answer fails less than once in a million checks.
FALSE_ALARM_CHANCE = 1e-8
COMMON_MEAN = 30
# At 20,000 replicates, this is over five standard errors of the width. Dropping the strata adds 0.008.
WIDTH_TOLERANCE = 0.005

IMAGES_RESAMPLED = Mistake(
    "images-resampled", "You resample images, not scenes. The two views of a scene are one piece of evidence.", "9.1"
)
STRATA_RESAMPLED = Mistake("strata-resampled", "You draw whole strata. They are fixed: draw their scenes.", "9.3")
STRATA_ALIKE = Mistake(
    "strata-weighed-alike", "You average within each stratum first, so scenes in small strata weigh more.", "9.3"
)
STRATA_APART = Mistake("strata-not-joined", "You return a mean for each stratum. A replicate joins them all.", "9.3")
WRONG_DRAW_COUNT = Mistake("wrong-draw-count", "You do not draw as many scenes from a stratum as it holds.", "9.3")
NEVER_DRAWN = Mistake(
    "scene-never-drawn", "A stratum's first or last scene is never drawn. `rng.integers(n)` gives 0 to n - 1.", "9.2"
)
SAME_DRAW = Mistake(
    "same-draw-every-time", "Every replicate holds the same scenes. Do you draw only once, or seed in the loop?", "9.2"
)
DRAWS_PILE_UP = Mistake("draws-pile-up", "Each replicate still holds the scenes of all the earlier ones.", "9.2")
LABELS_AVERAGED = Mistake("labels-averaged", "You average the labels of the scenes, and not their scores.", "9.2")
ACROSS_REPLICATES = Mistake("mean-across-replicates", "You average across the replicates, not within each.", "9.2")
SUMMARISED = Mistake("replicates-summarised", "You return one number or an interval, and not every mean.", "10.5")
REPLICATE_COUNT = Mistake("wrong-replicate-count", "You do not return as many means as `replicates` says.", "10.5")
RNG_IGNORED = Mistake("rng-ignored", "Your draws do not all come from `rng`, so its seed does not decide them.", "9.2")
OTHER_LEVEL = Mistake("interval-at-90", "That is a 90% interval. A 95% interval cuts off 2.5% at each end.", "9.2")


def _replicate_means(
    values: np.ndarray,
    scenes: np.ndarray,
    strata: np.ndarray,
    replicates: int,
    rng: np.random.Generator,
    *,
    group: Function = lambda strata: strata,
    unit: Function = lambda scenes, strata: scenes,
    score: Function = lambda views, label: views.sum() / len(views),
    draws: Function = lambda size, total: size,
    runs: Function = lambda replicates: replicates,
    pick: Function = lambda rng, sizes, shape: rng.integers(sizes, size=shape),
    take: Function = lambda pool, picks: pool[picks],
    join: Function = np.hstack,
    average: Function = lambda table: np.nanmean(table, axis=1),
    report: Function = lambda means: means,
) -> Any:
    strata = group(strata)
    units = unit(scenes, strata)
    members = [np.unique(units[strata == stratum]) for stratum in np.unique(strata)]
    pools = [np.array([score(values[units == label], label) for label in labels]) for labels in members]
    sizes = [len(pool) for pool in pools]
    counts = [draws(size, sum(sizes)) for size in sizes]
    # In the order of a loop over replicates and then strata, so that slips which repeat a draw repeat the student's.
    picks = pick(rng, np.repeat(sizes, counts), (runs(replicates), sum(counts)))
    drawn = list(map(take, pools, np.split(picks, np.cumsum(counts)[:-1], axis=1)))
    return report(average(join(drawn)))


def _own_replicate_means(values: Any, scenes: Any, strata: Any, replicates: int, rng: np.random.Generator) -> Any:
    """From a stream of its own, since `_samples_alike` needs independent samples."""
    return _replicate_means(values, scenes, strata, replicates, np.random.default_rng(rng.integers(2**63)))


def _picked_once(seed: int | None, rng: np.random.Generator, sizes: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    return np.broadcast_to(np.random.default_rng(rng if seed is None else seed).integers(sizes), shape)


def _without_repeats(pool: np.ndarray, picks: np.ndarray) -> np.ndarray:
    return np.where((picks[..., None] == np.arange(len(pool))).any(axis=1), pool, np.nan)


def _stratum_means(drawn: list[np.ndarray]) -> np.ndarray:
    return np.column_stack([np.nanmean(table, axis=1) for table in drawn])


BOOTSTRAP = Steps(
    _replicate_means,
    Slip(IMAGES_RESAMPLED, unit=[lambda scenes, strata: np.arange(len(scenes))]),
    Slip(known.STRATA_IGNORED, group=[np.zeros_like]),
    Slip(known.ORDER_ASSUMED, unit=[lambda scenes, strata: strata.argsort(kind="stable").argsort() // 2]),
    Slip(known.ORDER_ASSUMED, group=[lambda s: s[::2].repeat(2)], unit=[lambda s, _: np.arange(len(s)) // 2]),
    Slip(known.IDS_AS_POSITIONS, unit=[lambda scenes, strata: np.arange(len(set(scenes)))[scenes]]),
    Slip(known.ONE_VIEW, score=[lambda v, _: v[0], lambda v, _: v[-1], lambda v, _: v.max()]),
    Slip(known.VIEWS_SUMMED, score=[lambda views, label: views.sum()]),
    Slip(LABELS_AVERAGED, score=[lambda views, label: label]),
    Slip(WRONG_DRAW_COUNT, draws=[lambda n, _: 10, lambda n, _: 1, lambda n, _: 2 * n, lambda n, _: n - 1]),
    Slip(WRONG_DRAW_COUNT, draws=[lambda n, total: total]),
    Slip(NEVER_DRAWN, pick=[lambda rng, n, shape, k=k: rng.integers(k, n - 1 + k, shape) for k in (0, 1)]),
    Slip(SAME_DRAW, pick=[partial(_picked_once, seed) for seed in (None, 0, 1, 42)]),
    Slip(known.NO_REPLACEMENT, take=[lambda pool, picks: np.tile(pool, (len(picks), 1))]),
    Slip(known.REPEATS_LOST, take=[_without_repeats]),
    Slip(STRATA_ALIKE, join=[_stratum_means]),
    Slip(known.ONE_STRATUM, join=[lambda drawn: drawn[0], lambda drawn: drawn[-1]]),
    Slip(STRATA_APART, join=[_stratum_means], average=[np.asarray, np.transpose, np.ravel]),
    Slip(known.NOT_DIVIDED, average=[partial(np.nansum, axis=1)]),
    Slip(known.MEDIAN, average=[partial(np.nanmedian, axis=1)]),
    Slip(known.NOT_REDUCED, average=[np.asarray]),
    Slip(ACROSS_REPLICATES, average=[partial(np.nanmean, axis=0)]),
    Slip(known.WRONG_DIVISOR, report=[lambda means: means / 2]),
    Slip(DRAWS_PILE_UP, report=[lambda means: means.cumsum() / np.arange(1, len(means) + 1)]),
    Slip(SUMMARISED, report=[np.mean, partial(np.quantile, q=[0.025, 0.975])]),
    Slip(REPLICATE_COUNT, runs=[lambda n: n - 1, lambda n: 1, lambda n: 1000, lambda n: 20_000]),
)


def _whole_strata(values: Any, scenes: Any, strata: Any, replicates: int, rng: np.random.Generator) -> Any:
    return _replicate_means(values, strata, 0 * strata, replicates, rng)


def _bootstrap_probes(rng: np.random.Generator) -> Iterator[Probe]:
    """Sets so small or so even that a right answer gives few distinct means, and most of them often."""

    def probe(replicates: int, *strata: Any, shuffled: bool = False) -> Probe:
        values = np.concatenate(strata).ravel()
        scenes = np.arange(len(values)) // 2
        names = np.repeat(np.arange(len(strata)), [2 * len(stratum) for stratum in strata])
        order = rng.permutation(len(values)) if shuffled else np.arange(len(values))
        if shuffled:
            scenes = 100 + 3 * rng.permutation(len(values) // 2)[scenes]
        return values[order], scenes[order], names[order], replicates, np.random.default_rng(rng.integers(2**63))

    yield probe(160, [(0.2, 0.6), (0.2, 0.6)])
    yield probe(200, [(0.2, 0.2), (0.8, 0.8)])
    yield probe(240, [(0.1, 0.1), (0.3, 0.3), (0.95, 0.95)])
    yield probe(60, [(0.2, 0.2)] * 2, [(0.8, 0.8)] * 2)
    yield probe(200, [(0.1, 0.1), (0.3, 0.3)], [(0.6, 0.6), (0.8, 0.8)])
    yield probe(200, [(0.1, 0.1), (0.3, 0.3)], [(0.9, 0.9)] * 3)
    uneven = [(0.1, 0.3), (0.15, 0.25)], [(0.4, 0.6), (0.3, 0.7), (0.5, 0.5)], [(0.8, 1), (0.85, 0.95)] * 2
    yield probe(40, *uneven, shuffled=True)
    yield probe(160, [(0.2, 0.2)] * 12 + [(0.9, 0.9)])  # any other number of draws gives other means
    # Here no draw has the plain mean by luck, which parts one draw repeated from no draw at all.
    yield probe(5, *np.sqrt(np.arange(1, 25) / 25).reshape(2, 6, 2))
    # The test split's layout: ten scenes a stratum, with the strata taking turns.
    levels = np.repeat(np.tile(rng.permutation([0.3, 0.5, 0.7]), 10), 2)
    apart = np.outer(rng.uniform(0.05, 0.25, 30), [1, -1]).ravel()
    scenes = np.arange(60) // 2
    yield levels + apart, scenes + 1000, scenes % 3, 20, np.random.default_rng(rng.integers(2**63))


def _as_sample(value: Any) -> np.ndarray | None:
    numeric = isinstance(value, list) and value and all(isinstance(item, int | float) for item in value)
    return np.array(value, float) if numeric and np.isfinite(value).all() else None


def _tallies(*samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct values, rounding error aside, and how often each sample holds each."""
    pooled = np.sort(np.concatenate(samples))
    values = pooled[np.diff(pooled, prepend=-np.inf) > TOLERANCE]
    found = [np.bincount(values.searchsorted(sample, "right") - 1, minlength=len(values)) for sample in samples]
    return values, np.array(found)


def _samples_alike(got: Any, expected: Any) -> bool:
    """Whether two lists of replicate means could come from one distribution."""
    if isinstance(got, list) and isinstance(expected, list) and len(got) != len(expected):
        return False
    first, second = _as_sample(got), _as_sample(expected)
    if second is None:  # only a known mistake returns no sample, and it is known by its shape
        return kind(got) == kind(expected)
    if first is None:
        return False
    n, (values, counts) = len(first), _tallies(first, second)
    if (counts == n).any():
        return len(values) == 1
    if ((counts.max(axis=0) >= COMMON_MEAN) & (counts.min(axis=0) == 0)).any():
        return False
    gap = int(abs(np.cumsum(counts[0] - counts[1])).max())
    return 2 * comb(2 * n, n - gap) / comb(2 * n, n) > FALSE_ALARM_CHANCE  # Kolmogorov and Smirnov's test


def _describe_sample(value: Any) -> str:
    if (sample := _as_sample(value)) is None:
        return show(value)
    values, (counts,) = _tallies(sample)
    if len(values) == 1:
        return f"{len(sample)} means that all equal {values[0]:.4g}"
    if len(values) > 5:
        return f"{len(sample)} means with {len(values)} different values from {values[0]:.4g} to {values[-1]:.4g}"
    shares = ", ".join(f"{mean:.4g} in {count / len(sample):.0%}" for mean, count in zip(values, counts, strict=True))
    return f"{len(sample)} random means (in one run, {shares})"


class BootstrapExercise(FunctionExercise):
    """Also runs the answer twice with one seed and once with another, which no single probe can do."""

    def observe(self, answer: Sequence[Any], seed: int) -> dict[str, Any]:
        seen, images = super().observe(answer, seed), np.arange(24)
        if "outcomes" in seen:
            probe = np.sqrt(images / 24), images // 2, images // 12, 8
            with quiet():
                seen["reruns"] = [call(answer[0], (*probe, np.random.default_rng(k))).get("value") for k in (1, 1, 2)]
        return seen

    def judge(self, seen: dict[str, Any], seed: int, answer: Sequence[Any] = ()) -> Feedback:
        feedback = super().judge(seen, seed, answer)
        first, again, other = seen.get("reruns", [None] * 3)
        if not same(first, again):
            text = "Two calls with the same seed gave different means."
        elif same(first, other) and (sample := _as_sample(first)) is not None and np.ptp(sample) > TOLERANCE:
            text = "Two calls with different seeds gave the same means."
        else:
            return feedback
        return Feedback(self.id, "wrong", (*(() if feedback.passed else feedback.findings), Finding(text, RNG_IGNORED)))


@cache
def _test_split_counts(segmenter: Function) -> Counts:
    test = data.load_split("test")
    return count_pixels(segmenter(test.images), test.masks)


@cache
def _test_split_interval(by_scene: bool = True, stratified: bool = True, level: float = 0.95) -> Interval:
    test, scores = data.load_split("test"), _test_split_counts(data.grey_threshold).iou
    units = test.scenes if by_scene else np.arange(len(test))
    return scene_bootstrap(scores, units, test.classes if stratified else None, replicates=200_000, level=level)


def _f5_estimate(value: Any) -> None:
    counts = _test_split_counts(data.grey_threshold)
    usual = {known.GLOBAL_FOR_MEAN: counts.sum().iou, known.DICE_FOR_IOU: counts.dice.mean()}
    expect("f5_estimate", value, counts.iou.mean(), usual, tolerance=0.004)  # the replicates' own mean is this close


def _f5_interval(low: Any, high: Any) -> None:
    require(number("f5_low", low) < number("f5_high", high), "`f5_low` should be below `f5_high`.")

    def fits(**method: Any) -> bool:
        interval = _test_split_interval(**method)
        gaps = low - interval.low, high - interval.high
        return max(abs(gaps[0]), abs(gaps[1]), abs(gaps[1] - gaps[0])) < WIDTH_TOLERANCE

    if fits():
        return
    yours = f"Your interval runs from {low:.4f} to {high:.4f}."
    require((low, high) != (round(low, 2), round(high, 2)), f"{yours} If you rounded, give more decimals.")
    require(not fits(stratified=False), f"{yours} Too few replicates can also give that.", known.STRATA_IGNORED)
    for stratified in (True, False):
        require(not fits(stratified=stratified, level=0.9), yours, OTHER_LEVEL)
        require(not fits(stratified=stratified, by_scene=False), f"{yours} It is too narrow.", IMAGES_RESAMPLED)
    require(False, f"{yours} Chance does not explain that. Check the quantiles and the number of replicates.")


def _f5_baseline(value: Any) -> None:
    counts = _test_split_counts(data.always_blank)
    expect("f5_baseline", value, counts.iou.mean(), {known.ACCURACY: counts.accuracy.mean()})


F5_EXERCISES = [
    BootstrapExercise(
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
        reference=_own_replicate_means,
        probes=_bootstrap_probes,
        steps=BOOTSTRAP,
        mistakes={STRATA_RESAMPLED: [_whole_strata]},
        forbids=(scene_bootstrap,),
        agree=_samples_alike,
        describe=_describe_sample,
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
        parts=[
            Part(("f5_estimate",), _f5_estimate),
            Part(("f5_low", "f5_high"), _f5_interval, weight=2),
            Part(("f5_baseline",), _f5_baseline),
        ],
    ),
]
