"""Exercises of chapter 10: the graded tasks F1 to F5."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from math import comb
from typing import Any

import numpy as np

from ... import data, viz
from ...bootstrap import Interval, scene_bootstrap
from ...counts import Counts, count_pixels
from ...masks import binarize
from ...metrics import binary_mask_metrics, dice_iou_multi
from .. import probes, scoring
from ..calling import call, quiet
from ..counterexample import Probe, draw_stack
from ..exercise import WrittenExercise
from ..feedback import Feedback, Finding
from ..functions import Function, FunctionExercise
from ..json_values import TOLERANCE, kind, same, show
from ..probes import ALARM, EMPTY, HIT, MISS, strip
from ..scoring import Step, above
from ..steps import Slip, Steps, rounded
from ..values import Part, Unmet, ValueExercise, expect, masks, number, one_number, require


def _first_way(first: Any) -> None:
    _meeting("f1_first_pair", first)


def _second_way(first: Any, second: Any) -> viz.Picture:
    other, right = _meeting("f1_second_pair", second)
    try:
        one, left = _meeting("f1_first_pair", first)
    except Unmet:  # that is the other part's to say
        return right
    picture = viz.column(viz.row(left, right), viz.legend())
    require(one != other, f"Both have D = J = {one:g}.", "same-way-twice", picture)
    return picture


_NO_OVERLAP_SCORE = {"recall": 6 / 10, "precision": 6 / 8, "accuracy": 94 / 100}
_NOT_IOU = {"dice-for-iou": 2 / 3, "overlap-counted-twice": 1 / 3, "divided-by-image": 6 / 100}
_NOT_DICE = {"iou-for-dice": 1 / 2, "missing-factor-2": 1 / 3, "twice-over-union": 1}
_F1 = [
    one_number("f1_iou", 1 / 2, _NO_OVERLAP_SCORE | _NOT_IOU),
    one_number("f1_dice", 2 / 3, _NO_OVERLAP_SCORE | _NOT_DICE),
    one_number("f1_converted", 2 / 3, {"identity-backwards": (4 / 5, 1 / 3, 1 / 2)}),
    Part(("f1_first_pair",), _first_way),
    Part(("f1_first_pair", "f1_second_pair"), _second_way),
]


def _meeting(name: str, pair: Any) -> tuple[float, viz.Picture]:
    """The value that a pair's two scores share, and the pair drawn."""
    two = isinstance(pair, list) and len(pair) == 2
    require(two, f"`{name}` should be two masks, `(pred, target)`, but it is {kind(pair)}.")
    pred, target = masks((None, None), **{f"{name}[0]": pair[0], f"{name}[1]": pair[1]})
    require(pred.any() or target.any(), f"`{name}` is an empty pair.", "empty-pair-as-a-case")
    counts = count_pixels(pred, target)
    found = f"`{name}` has J = {viz.fraction(counts.iou)} and D = {viz.fraction(counts.dice)}, which differ."
    require(counts.iou == counts.dice, found, picture=viz.compare(pred, target, side=132))
    return counts.iou, viz.overlay(pred, target, f"D = J = {counts.iou:g}", side=132)


def _verify_f2(*sizes: Any) -> viz.Picture:
    for name, size in zip(("f2_a", "f2_b", "f2_i"), sizes, strict=True):
        whole = 0 <= number(name, size) < 2**53 and size % 1 == 0
        require(whole, f"`{name}` counts pixels, so it is a whole number, 0 or more. Yours is {show(size)}.")
    a, b, i = map(int, sizes)
    require(i <= min(a, b), f"You have a = {a}, b = {b} and i = {i}.", "overlap-too-large")
    require(a + b, "You have a = b = 0.", "empty-pair-as-a-case")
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


def _transposed(*order: int) -> Step:
    return lambda pred, target: (pred.transpose(order), target.transpose(order))


def _reported(*reports: Step) -> list[Step]:
    """From each class's mean alone."""
    return [lambda means, _, report=report: report(means) for report in reports]


def _with_mean(means: np.ndarray) -> tuple[Any, Any]:
    return means, means.mean()


_ROUNDED_MEANS = [lambda scores, _, digits=digits: rounded(scores.mean(), digits) for digits in (2, 3, 4)]
_F3_STEPS = Steps(
    scoring.score,
    Slip("classes-for-images", select=[_transposed(1, 0, 2, 3)]),
    Slip("wrong-axes", select=[_transposed(0, 3, 1, 2), _transposed(2, 3, 0, 1)]),
    Slip("classes-pooled", axes=[(1, 2, 3), (0, 1, 2, 3)]),
    Slip("classes-pooled", select=[lambda p, t: (p.reshape(1, len(p), 1, -1), t.reshape(1, len(t), 1, -1))]),
    *scoring.MEANS,
    Slip("class-0-dropped", select=scoring.parts(np.s_[:, 1:])),
    Slip("class-0-dropped", classes=[lambda means, a, b: np.arange(len(means)) > 0]),
    Slip("class-0-dropped", report=_reported(lambda means: _with_mean(np.r_[0, means[1:]]))),
    Slip("class-left-out", select=scoring.parts(np.s_[:, :-1])),
    Slip(
        "class-left-out",
        classes=[lambda means, a, b: a > 0, lambda means, a, b: a + b > 0, lambda means, a, b: means > 0],
    ),
    Slip("one-class-only", select=scoring.parts(np.s_[:, :1], np.s_[:, -1:])),
    Slip("classes-weighted", classes=[lambda means, a, b: a]),
    Slip("sum-not-divided", over_classes=[lambda means, _: means.sum()]),
    Slip(
        "wrong-divisor",
        over_images=[lambda scores, _: scores.sum()],
        report=_reported(lambda sums: _with_mean(sums / len(sums))),
    ),
    Slip("percentage", over_classes=[lambda means, _: 100 * means.mean()]),
    Slip("rounded", over_images=_ROUNDED_MEANS),
    Slip("rounded", over_classes=_ROUNDED_MEANS),
    Slip(
        "array-for-number",
        report=_reported(lambda means: _with_mean(means[None]), lambda means: (means, [means.mean()])),
    ),
    Slip("return-order", report=[lambda means, overall: (overall, means)]),
    Slip("half-returned", report=[lambda means, overall: means, lambda means, overall: overall]),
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
    # The second image is an empty pair even to a soft score.
    yield np.array([[[[1]]], [[[0]]]], np.float32), np.array([[[[1]]], [[[0]]]], np.uint8)
    yield np.array([[[[0.8]]], [[[0]]]], np.float32), np.array([[[[0]]], [[[0]]]], np.uint8)
    for pred, target in probes.stacks(rng):
        low, high = (LOW[2:4], HIGH[2:4]) if pred.size < 8 else (LOW, HIGH)
        yield np.where(pred, rng.choice(high, pred.shape), rng.choice(low, pred.shape)), target
    levels = pixels(*LOW, *HIGH).repeat(2, axis=0)
    yield levels, np.array([levels[0] >= 0, levels[0] > 0.7], np.uint8)


def _half_cut(top: Step, size: Step) -> Step:
    """Counts in which the overlap or the prediction's size still holds probabilities."""

    def count(pred: np.ndarray, target: np.ndarray, axes: tuple[int, ...]) -> tuple[Any, ...]:
        return *scoring.areas(top(pred), target, axes)[:2], *scoring.areas(size(pred), target, axes)[2:]

    return count


_F4_STEPS = Steps(
    scoring.score,
    Slip("soft-iou", cut=[np.asarray, lambda pred: pred * (pred > 0.5), lambda pred: 1 / (1 + np.exp(-pred))]),
    Slip("soft-iou", cut=[np.asarray], count=[_half_cut(above(0.5), np.asarray), _half_cut(np.asarray, above(0.5))]),
    Slip("cast-to-bool", cut=[above(0)]),
    Slip("cast-to-int", cut=[lambda pred: pred >= 1]),
    Slip("threshold-not-strict", cut=[lambda pred: pred >= 0.5]),
    Slip("other-threshold", cut=list(map(above, [*LOW[1:-2], *HIGH[:-2]]))),
    Slip("threshold-reversed", cut=[lambda pred: pred < 0.5, lambda pred: pred <= 0.5]),
    Slip("all-foreground", cut=[above(-1)]),
    Slip("all-background", cut=[above(1)]),
    Slip("threshold-from-data", cut=[lambda pred: pred > pred.mean(), lambda pred: pred > pred.max() / 2]),
    *scoring.MEANS,
    Slip("iou-and-dice-averaged", each=[lambda ious: (ious + 2 * ious / (1 + ious)) / 2]),
    Slip(
        "both-metrics-returned", over_images=[lambda ious, _: np.array([ious.mean(), (2 * ious / (1 + ious)).mean()])]
    ),
    cut=above(0.5),
    empty=1,
)


def _draw_probabilities(pred: np.ndarray, target: np.ndarray) -> viz.Picture:
    return draw_stack(pred > 0.5, target, lambda index: viz.grey(pred[index], "Probabilities", side=96))


# F5
# Each of the two tests in `_samples_alike` wrongly parts two samples of one distribution with a chance below
# 2e-8. Over all the probes, a right answer fails less than once in a million checks.
FALSE_ALARM_CHANCE = 1e-8
COMMON_MEAN = 30


def _replicate_means(
    values: np.ndarray,
    scenes: np.ndarray,
    strata: np.ndarray,
    replicates: int,
    rng: np.random.Generator,
    *,
    group: Step = lambda strata: strata,
    unit: Step = lambda scenes, strata: scenes,
    score: Step = lambda views, label: views.sum() / len(views),
    draws: Step = lambda size, total: size,
    runs: Step = lambda replicates: replicates,
    pick: Step = lambda rng, sizes, shape: rng.integers(sizes, size=shape),
    take: Step = lambda pool, picks: pool[picks],
    join: Step = np.hstack,
    average: Step = lambda table: np.nanmean(table, axis=1),
    report: Step = lambda means: means,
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
    Slip("images-resampled", unit=[lambda scenes, strata: np.arange(len(scenes))]),
    Slip("strata-ignored", group=[np.zeros_like]),
    Slip("order-assumed", unit=[lambda scenes, strata: strata.argsort(kind="stable").argsort() // 2]),
    Slip("order-assumed", group=[lambda s: s[::2].repeat(2)], unit=[lambda s, _: np.arange(len(s)) // 2]),
    Slip("ids-as-positions", unit=[lambda scenes, strata: np.arange(len(set(scenes)))[scenes]]),
    Slip("one-view-only", score=[lambda v, _: v[0], lambda v, _: v[-1], lambda v, _: v.max()]),
    Slip("views-summed", score=[lambda views, label: views.sum()]),
    Slip("labels-averaged", score=[lambda views, label: label]),
    Slip("wrong-draw-count", draws=[lambda n, _: 10, lambda n, _: 1, lambda n, _: 2 * n, lambda n, _: n - 1]),
    Slip("wrong-draw-count", draws=[lambda n, total: total]),
    Slip("scene-never-drawn", pick=[lambda rng, n, shape, k=k: rng.integers(k, n - 1 + k, shape) for k in (0, 1)]),
    Slip("same-draw-every-time", pick=[partial(_picked_once, seed) for seed in (None, 0, 1, 42)]),
    Slip("no-replacement", take=[lambda pool, picks: np.tile(pool, (len(picks), 1))]),
    Slip("repeats-lost", take=[_without_repeats]),
    Slip("strata-weighed-alike", join=[_stratum_means]),
    Slip("one-stratum-only", join=[lambda drawn: drawn[0], lambda drawn: drawn[-1]]),
    Slip("strata-not-joined", join=[_stratum_means], average=[np.asarray, np.transpose, np.ravel]),
    Slip("sum-not-divided", average=[partial(np.nansum, axis=1)]),
    Slip("median", average=[partial(np.nanmedian, axis=1)]),
    Slip("not-averaged", average=[np.asarray]),
    Slip("mean-across-replicates", average=[partial(np.nanmean, axis=0)]),
    Slip("wrong-divisor", report=[lambda means: means / 2]),
    Slip("draws-pile-up", report=[lambda means: means.cumsum() / np.arange(1, len(means) + 1)]),
    Slip("replicates-summarised", report=[np.mean, partial(np.quantile, q=[0.025, 0.975])]),
    Slip("wrong-replicate-count", runs=[lambda n: n - 1, lambda n: 1, lambda n: 1000, lambda n: 20_000]),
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
    numeric = isinstance(value, list) and value and set(map(type, value)) <= {bool, int, float}
    return sample if numeric and np.isfinite(sample := np.array(value, float)).all() else None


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
        return f"{len(sample)} replicate means, all of them {values[0]:.4g}"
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
        return Feedback(
            self.id, "wrong", (*(() if feedback.passed else feedback.findings), Finding(text, "rng-ignored"))
        )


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
    usual = {"global-for-mean": counts.sum().iou, "dice-for-iou": counts.dice.mean()}
    expect("f5_estimate", value, counts.iou.mean(), usual, tolerance=0.004)  # the replicates' own mean is this close


def _f5_interval(replicates: float, low: Any, high: Any) -> None:
    # Rounding, and over four standard errors of the width: 0.005 at 20,000 replicates. Dropping the strata adds 0.008.
    tolerance = 0.001 + 0.56 / replicates**0.5
    require(number("f5_low", low) < number("f5_high", high), "`f5_low` should be below `f5_high`.")

    def fits(**method: Any) -> bool:
        interval = _test_split_interval(**method)
        gaps = low - interval.low, high - interval.high
        return max(abs(gaps[0]), abs(gaps[1]), abs(gaps[1] - gaps[0])) < tolerance

    if fits():
        return
    yours = f"Your interval runs from {low:.4f} to {high:.4f}."
    require((low, high) != (round(low, 2), round(high, 2)), f"{yours} If you rounded, give more decimals.")
    require(not fits(stratified=False), f"{yours} Too few replicates can also give that.", "strata-ignored")
    for stratified in (True, False):
        require(not fits(stratified=stratified, level=0.9), yours, "interval-at-90")
        require(not fits(stratified=stratified, by_scene=False), f"{yours} It is too narrow.", "images-resampled")
    require(False, f"{yours} Chance does not explain that. Check the quantiles and the number of replicates.")


def _f5_baseline(value: Any) -> None:
    counts = _test_split_counts(data.always_blank)
    expect("f5_baseline", value, counts.iou.mean(), {"accuracy": counts.accuracy.mean()})


class ResultExercise(ValueExercise):
    """Allows for as much chance as the notebook's own `REPLICATES` leaves. Some saved labs set it to 2,000."""

    def observe(self, answer: Sequence[Any], seed: int) -> list[Any]:
        return super().observe([*answer, getattr(sys.modules["__main__"], "REPLICATES", None)], seed)

    def judge(self, seen: list[Any], seed: int, answer: Sequence[Any] = ()) -> Feedback:
        *values, replicates = seen
        replicates = min(max(replicates, 2_000), 20_000) if isinstance(replicates, int) else 20_000
        parts = [
            Part(("f5_estimate",), _f5_estimate),
            Part(("f5_low", "f5_high"), partial(_f5_interval, replicates), weight=2),
            Part(("f5_baseline",), _f5_baseline),
        ]
        return ValueExercise.judge(replace(self, parts=parts), values, seed)


EXERCISES = [
    ValueExercise(
        id="F1",
        title="F1, two scores and where they meet",
        points=3,
        names=("f1_iou", "f1_dice", "f1_converted", "f1_first_pair", "f1_second_pair"),
        hints=(
            "Find the size of the union first. Does either score depend on the size of the grid?",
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
            "iou-and-dice": [binary_mask_metrics, lambda *pair: [s.mean(axis=0) for s in binary_mask_metrics(*pair)]]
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
            "Follow the code line by line, exactly as it is written.",
            "Multiply the two arrays pixel by pixel, and add up. Then add up each array on its own.",
            "The intersection is 0.6, and each array sums to 1.",
        ),
        parts=[
            one_number("f4_value", 3 / 7, {"thresholded-value": 1, "overlap-counted-twice": 0.3, "cast-to-bool": 0.5})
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
        mistakes={"both-metrics-returned": [lambda pred, target: binary_mask_metrics(pred > 0.5, target)]},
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
        mistakes={"strata-resampled": [_whole_strata]},
        forbids=(scene_bootstrap,),
        agree=_samples_alike,
        describe=_describe_sample,
        shrinks=False,
    ),
    ResultExercise(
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
    ),
    WrittenExercise(
        id="F5-protocol",
        title="F5, the protocol",
        points=5,
        hints=(
            "Write for someone who has your data but not your code, and must get your numbers.",
            "Answer the five points one by one. For the limit, ask what stayed the same in every replicate.",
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
