"""Task F5: the stratified scene bootstrap."""

from collections.abc import Iterator
from functools import cache, partial
from math import comb
from typing import Any

import numpy as np

from ...bootstrap import scene_bootstrap
from ...counts import count_pixels
from ...metrics import binary_mask_metrics, global_binary_metrics
from .. import averaging, formulas
from ..averaging import Catalogue
from ..counterexample import Probe
from ..feedback import Mistake
from ..functions import Function
from ..plain import TOLERANCE, kind, show
from ..values import expect, number, require

IMAGES_RESAMPLED = Mistake(
    "images-resampled",
    "You resample images in place of scenes, which parts the two views of a scene. They share a glyph and "
    "its lighting, so they are one piece of evidence, not two.",
    "9.1",
)
STRATA_IGNORED = Mistake(
    "strata-ignored",
    "You draw from all the scenes together, so the mix of strata changes from replicate to replicate. In "
    "the test set that mix was fixed by design.",
    "9.3",
)
STRATA_RESAMPLED = Mistake(
    "strata-resampled", "You draw whole strata. The strata are fixed, and it is their scenes that are a sample.", "9.3"
)
STRATA_ALIKE = Mistake(
    "strata-weighed-alike",
    "You average the strata's means, so a scene in a small stratum counts for more than one in a large "
    "stratum. A replicate is the mean of all the scenes drawn.",
    "9.3",
)
NO_REPLACEMENT = Mistake(
    "no-replacement",
    "Every replicate equals the plain mean. Drawing without replacement does that, since it only shuffles the scenes.",
    "9.2",
)
ONE_VIEW = Mistake(
    "one-view-only", "You use one view of each scene and throw the other away, and with it half of the data.", "9.2"
)
REPEATS_LOST = Mistake(
    "repeats-lost",
    "A scene that is drawn twice counts only once in your replicate, as happens with `np.isin` or a set. "
    "The repeats are what makes it a bootstrap.",
    "9.2",
)
WRONG_DRAW_COUNT = Mistake(
    "wrong-draw-count",
    "You do not draw as many scenes from a stratum as it holds, so your replicates imitate a test set of another size.",
    "9.3",
)
ORDER_ASSUMED = Mistake(
    "order-assumed",
    "You take neighbouring images to be the views of one scene. Only `scenes` says which belong together.",
    "9.1",
)
SAME_DRAW = Mistake(
    "same-draw-every-time",
    "Every replicate holds the same scenes. Drawing once before the loop does that, and so does making a new "
    "generator with the same seed inside it.",
    "9.2",
)
DRAWS_PILE_UP = Mistake(
    "draws-pile-up",
    "Each replicate still holds the scenes of all the earlier ones, so your means settle down when they should vary.",
    "9.2",
)
VIEWS_SUMMED = Mistake(
    "twice-the-mean",
    "Your means are twice too large: both views of each scene are added up, but you divide by the number of scenes.",
    "9.2",
)
NOT_THE_MEAN = Mistake(
    "replicate-total-misdivided",
    "You add up the scores drawn, but do not divide by how many there are. A replicate's value is their mean.",
    "9.2",
)
REPLICATE_MEDIAN = Mistake("median", "You take the median of each replicate, and the task asks for its mean.", "9.2")
ONE_STRATUM = Mistake(
    "one-stratum-only",
    "Only the first or the last stratum reaches a replicate, as when a list is overwritten each time round a loop.",
    "9.3",
)
NEVER_DRAWN = Mistake(
    "scene-never-drawn",
    "The first or the last scene of each stratum is never drawn. Positions start at 0, and `rng.integers` "
    "already leaves out its upper end.",
    "9.2",
)
LABELS_AVERAGED = Mistake(
    "labels-averaged", "You average the labels of the scenes drawn. A label names a scene, and is not its score.", "9.2"
)
STRATA_APART = Mistake(
    "strata-not-joined",
    "You return a mean for each stratum of each replicate. A replicate imitates a whole test set, with all its strata.",
    "9.3",
)
DRAWS_RETURNED = Mistake(
    "not-averaged",
    "You return a table with an entry for every scene drawn, and not one mean for each replicate.",
    "9.2",
)
WRONG_MEAN_AXIS = Mistake(
    "wrong-axes", "You average across the replicates, which leaves one value for each scene drawn.", "9.2"
)
SUMMARISED = Mistake(
    "replicates-summarised",
    "You return one number or an interval. That step comes later, and needs the means of all the replicates.",
    "10.5",
)
REPLICATE_COUNT = Mistake(
    "wrong-replicate-count", "The number of means that you return is not the `replicates` asked for.", "10.5"
)

# Each of the two tests in `alike` wrongly parts two samples of one distribution with a chance below
# 2e-8 on these probes. Over all eight, a right answer fails less than once in a million checks.
CHANCE = 1e-8
COMMON = 30
INTERVAL_TOLERANCE = 0.012  # over five standard errors of either quantile at 2,000 replicates


def _by_stratum(values: np.ndarray, scenes: np.ndarray, strata: np.ndarray) -> list[np.ndarray]:
    """For each stratum, a table with a row for each scene and a column for each view."""
    order = np.argsort(scenes, kind="stable")
    views, stratum = values[order].reshape(-1, 2), strata[order][::2]
    return [views[stratum == name] for name in np.unique(stratum)]


def _drawn(pool: np.ndarray, replicates: int, rng: np.random.Generator, size: int | None = None) -> np.ndarray:
    return pool[rng.integers(len(pool), size=(replicates, size or len(pool)))].reshape(replicates, -1)


def _bootstrap(draw: Function, *probe: Any) -> np.ndarray:
    """Replicate means, where ``draw(table, replicates, rng)`` gives one stratum's share of each."""
    *data, replicates, rng = probe
    return np.nanmean(np.hstack([draw(table, replicates, rng) for table in _by_stratum(*data)]), axis=1)


def replicate_means(
    values: np.ndarray, scenes: np.ndarray, strata: np.ndarray, replicates: int, rng: np.random.Generator
) -> np.ndarray:
    # A stream of its own: the chances above hold for independent samples.
    return _bootstrap(_drawn, values, scenes, strata, replicates, np.random.default_rng(rng.integers(2**63)))


def test_sets(rng: np.random.Generator) -> Iterator[Probe]:
    """Sets so small that a right answer gives few distinct means, and most of them often."""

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
    uneven = [(0.1, 0.3), (0.15, 0.25)], [(0.4, 0.6), (0.3, 0.7), (0.5, 0.5)], [(0.8, 1), (0.85, 0.95)] * 2
    yield probe(40, *uneven, shuffled=True)
    # Here no draw has the plain mean by luck, which parts one draw repeated from no draw at all.
    yield probe(5, *np.sqrt(np.arange(1, 25) / 25).reshape(2, 6, 2))
    # The test split's layout: ten scenes a stratum, with the strata taking turns.
    levels = np.repeat(np.tile(rng.permutation([0.3, 0.5, 0.7]), 10), 2)
    apart = np.outer(rng.uniform(0.05, 0.25, 30), [1, -1]).ravel()
    scenes = np.arange(60) // 2
    yield levels + apart, scenes + 1000, scenes % 3, 20, np.random.default_rng(rng.integers(2**63))


def _sample(value: Any) -> np.ndarray | None:
    numeric = isinstance(value, list) and value and all(isinstance(item, int | float) for item in value)
    return np.array(value, float) if numeric and np.isfinite(value).all() else None


def _tallies(*samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct values, rounding error aside, and how often each sample holds each."""
    pooled = np.sort(np.concatenate(samples))
    values = pooled[np.diff(pooled, prepend=-np.inf) > TOLERANCE]
    found = [np.bincount(values.searchsorted(sample, "right") - 1, minlength=len(values)) for sample in samples]
    return values, np.array(found)


def alike(got: Any, expected: Any) -> bool:
    """Whether two lists of replicate means could come from one distribution."""
    if isinstance(got, list) and isinstance(expected, list) and len(got) != len(expected):
        return False
    first, second = _sample(got), _sample(expected)
    if second is None:  # only a known mistake returns no sample, and it is known by its shape
        return kind(got) == kind(expected)
    if first is None:
        return False
    n, (values, counts) = len(first), _tallies(first, second)
    if (counts == n).any():
        return len(values) == 1
    if ((counts.max(axis=0) >= COMMON) & (counts.min(axis=0) == 0)).any():
        return False
    gap = int(abs(np.cumsum(counts[0] - counts[1])).max())
    return 2 * comb(2 * n, n - gap) / comb(2 * n, n) > CHANCE  # Kolmogorov and Smirnov's test


def describe_sample(value: Any) -> str:
    if (sample := _sample(value)) is None:
        return show(value)
    values, (counts,) = _tallies(sample)
    if len(values) == 1:
        return f"{len(sample)} means that all equal {values[0]:.4g}"
    if len(values) > 5:
        return f"{len(sample)} means with {len(values)} different values from {values[0]:.4g} to {values[-1]:.4g}"
    shares = ", ".join(f"{mean:.4g} in {count / len(sample):.0%}" for mean, count in zip(values, counts, strict=True))
    return f"{len(sample)} random means (in one run, {shares})"


def wrong_bootstraps() -> Catalogue:
    def each_stratum(draw: Function) -> Function:
        return partial(_bootstrap, draw)

    def unstratified(variant: Function) -> Function:
        return lambda values, scenes, strata, *rest: variant(values, scenes, 0 * strata, *rest)

    def sized(size: Function) -> Function:
        return each_stratum(lambda table, replicates, rng: _drawn(table, replicates, rng, size(len(table))))

    def views_too(table: np.ndarray, replicates: int, rng: np.random.Generator, views: int) -> np.ndarray:
        rows = rng.integers(len(table), size=(replicates, len(table))).repeat(views, axis=1)
        return table[rows, rng.integers(2, size=rows.shape)]

    def once_each(table: np.ndarray, replicates: int, rng: np.random.Generator) -> np.ndarray:
        rows = np.arange(len(table))
        seen = (_drawn(rows, replicates, rng)[..., None] == rows).any(axis=1)
        return np.where(seen, table.mean(axis=1), np.nan)

    def whole_strata(values: np.ndarray, scenes: np.ndarray, strata: np.ndarray, *rest: Any) -> np.ndarray:
        return _drawn(np.array([table.mean() for table in _by_stratum(values, scenes, strata)]), *rest).mean(axis=1)

    def in_turn(values: np.ndarray, scenes: np.ndarray, strata: np.ndarray, replicates: int, rng: Any) -> np.ndarray:
        """The (replicates, scenes) scores that a loop over replicates and then strata draws from `rng`."""
        pools = [table.mean(axis=1) for table in _by_stratum(values, scenes, strata)]
        sizes = np.array([len(pool) for pool in pools])
        picks = rng.integers(sizes.repeat(sizes), size=(replicates, sizes.sum()))
        return np.concatenate(pools)[(sizes.cumsum() - sizes).repeat(sizes) + picks]

    def of_draws(finish: Function) -> Function:
        return lambda *probe: finish(in_turn(*probe))

    def of_strata(finish: Function) -> Function:
        def means(values: np.ndarray, scenes: np.ndarray, strata: np.ndarray, *rest: Any) -> Any:
            return finish(
                np.array([_drawn(table, *rest).mean(axis=1) for table in _by_stratum(values, scenes, strata)])
            )

        return means

    def reseeded(seed: int) -> Function:
        return lambda values, scenes, strata, n, rng: np.full(
            n, in_turn(values, scenes, strata, 1, np.random.default_rng(seed)).mean()
        )

    def counted(count: Function) -> Function:
        return lambda *probe: _bootstrap(_drawn, *probe[:3], count(probe[3]), probe[4])

    def all_from_each(*probe: Any) -> np.ndarray:
        return sized(lambda n: len(probe[0]) // 2)(*probe)

    images = each_stratum(lambda table, *rest: _drawn(table.ravel(), *rest))
    return {
        IMAGES_RESAMPLED: [images, unstratified(images), each_stratum(partial(views_too, views=2))],
        STRATA_IGNORED: [unstratified(each_stratum(_drawn))],
        STRATA_RESAMPLED: [whole_strata],
        STRATA_ALIKE: [each_stratum(lambda *args: _drawn(*args).mean(axis=1, keepdims=True))],
        NO_REPLACEMENT: [lambda values, scenes, strata, replicates, rng: np.full(replicates, values.mean())],
        ONE_VIEW: [
            each_stratum(lambda table, *rest: _drawn(table[:, 0], *rest)),
            each_stratum(lambda table, *rest: _drawn(table[:, 1], *rest)),
            each_stratum(partial(views_too, views=1)),
            each_stratum(lambda table, *rest: _drawn(table.max(axis=1), *rest)),
            each_stratum(lambda table, *rest: _drawn(table.min(axis=1), *rest)),
        ],
        REPEATS_LOST: [each_stratum(once_each)],
        WRONG_DRAW_COUNT: [
            sized(lambda n: 10),
            sized(lambda n: 2 * n),
            sized(lambda n: n - 1),
            sized(lambda n: 1),
            all_from_each,
        ],
        SAME_DRAW: [of_draws(lambda drawn: np.full(len(drawn), drawn[0].mean())), *map(reseeded, (0, 1, 42))],
        DRAWS_PILE_UP: [of_draws(lambda drawn: drawn.mean(axis=1).cumsum() / np.arange(1, len(drawn) + 1))],
        VIEWS_SUMMED: [of_draws(lambda drawn: 2 * drawn.mean(axis=1))],
        NOT_THE_MEAN: [
            of_draws(lambda drawn: drawn.sum(axis=1)),
            of_draws(lambda drawn: drawn.mean(axis=1) / 2),
            of_draws(lambda drawn: drawn.sum(axis=1) / len(drawn)),
            lambda *probe: in_turn(*probe).sum(axis=1) / len(np.unique(probe[2])),
            of_strata(lambda means: means.sum(axis=0)),
        ],
        REPLICATE_MEDIAN: [of_draws(partial(np.median, axis=1))],
        ONE_STRATUM: [of_strata(lambda means: means[0]), of_strata(lambda means: means[-1])],
        NEVER_DRAWN: [
            each_stratum(lambda table, n, rng: _drawn(table[:-1], n, rng, len(table))),
            each_stratum(lambda table, n, rng: _drawn(table[1:], n, rng, len(table))),
        ],
        LABELS_AVERAGED: [lambda values, scenes, *rest: _bootstrap(_drawn, scenes, scenes, *rest)],
        STRATA_APART: [of_strata(finish) for finish in (np.asarray, np.transpose, np.ravel)],
        DRAWS_RETURNED: [in_turn, of_draws(np.ravel)],
        WRONG_MEAN_AXIS: [of_draws(lambda drawn: drawn.mean(axis=0))],
        SUMMARISED: [of_draws(np.mean), of_draws(lambda drawn: np.quantile(drawn.mean(axis=1), [0.025, 0.975]))],
        REPLICATE_COUNT: [
            *map(counted, (lambda n: n - 1, lambda n: n + 1, lambda n: 1000, lambda n: 2000)),
            of_draws(lambda drawn: drawn[:1].mean(axis=1)),
        ],
        ORDER_ASSUMED: [lambda values, scenes, *rest: _bootstrap(_drawn, values, np.arange(len(values)) // 2, *rest)],
    }


@cache
def _test_split_results() -> dict[str, Any]:
    from ... import data

    test = data.load_split("test")
    pred = data.grey_threshold(test.images)
    iou, dice = binary_mask_metrics(pred, test.masks)
    blank = data.always_blank(test.images)
    return {
        "scenes": scene_bootstrap(iou, test.scenes, test.classes, replicates=50_000),
        "images": scene_bootstrap(iou, np.arange(len(test)), test.classes),
        "dice": dice.mean(),
        "global": global_binary_metrics(pred, test.masks)[0],
        "blank": binary_mask_metrics(blank, test.masks)[0].mean(),
        "blank accuracy": count_pixels(blank, test.masks).accuracy.mean(),
    }


def verify_f5_result(estimate: Any, low: Any, high: Any, baseline: Any) -> None:
    known = _test_split_results()
    right, narrow = known["scenes"], known["images"]
    usual = {averaging.GLOBAL_FOR_MEAN: known["global"], formulas.DICE_FOR_IOU: known["dice"]}
    expect("f5_estimate", estimate, right.estimate, usual, tolerance=0.004)  # the replicates' own mean is this close
    width = number("f5_high", high) - number("f5_low", low)
    require(width > 0, "`f5_low` should be below `f5_high`.")
    ends = np.array([low, high], float)
    if (abs(ends - [right.low, right.high]) >= INTERVAL_TOLERANCE).any():
        yours = f"Your interval runs from {low:.4f} to {high:.4f}."
        require((abs(ends - [narrow.low, narrow.high]) >= 0.007).any(), f"{yours} It is too narrow.", IMAGES_RESAMPLED)
        require(False, f"{yours} Chance does not explain that. Check the two quantiles and the number of replicates.")
    expect("f5_baseline", baseline, known["blank"], {formulas.ACCURACY: known["blank accuracy"]})
