"""Wrong ways to average by scene, and to measure coverage."""

from collections import Counter
from collections.abc import Callable
from functools import reduce
from operator import ge, gt, le, lt, ne
from typing import Any

import numpy as np

from ..feedback import Mistake
from ..formulas import ROUNDED
from ..shared_mistakes import NOTHING_RETURNED

Function = Callable[..., Any]

MISS_RATE = Mistake("miss-rate", "That measures the intervals that miss the truth, not those that hold it.", "9.5")
PERCENTAGE = Mistake("coverage-as-percentage", "That is a percentage. Give a share from 0 to 1.", "9.5")


def _per_scene(summary: Function = np.mean, ids: Function = np.unique) -> Function:
    return lambda x, s: [summary(x[s == scene]) for scene in ids(s)]


def _summaries(*summaries: Function) -> list[Function]:
    return [_per_scene(summary) for summary in summaries]


def _means(*forms: Function) -> list[Function]:
    """The right means, as an array, passed through each form."""
    return [lambda x, s, form=form: form(np.array(_mean_of(x, s))) for form in forms]


_mean_of, _totals, _counts = _summaries(np.mean, np.sum, len)


def _runs(x: np.ndarray, s: np.ndarray) -> list[float]:
    return [run.mean() for run in np.split(x, np.flatnonzero(np.diff(s)) + 1)]


def _stored_at_id(x: np.ndarray, s: np.ndarray) -> np.ndarray:
    means = np.zeros(len(set(s)))
    means[np.unique(s)] = _mean_of(x, s)
    return means


_COUNTED_IDS: list[Function] = [
    lambda s: range(s.max() + 1),
    lambda s: range(s.max()),
    lambda s: range(1, s.max() + 1),
    lambda s: range(s.min(), s.max() + 1),
    lambda s: range(len(set(s))),
    lambda s: range(1, len(set(s)) + 1),
    lambda s: range(len(s)),
]
# A scene that is not there has the mean NaN or 0, or raises ZeroDivisionError.
_MEANS_OF_NOTHING: list[Function] = [np.mean, lambda v: v.sum() / max(len(v), 1), lambda v: sum(v.tolist()) / len(v)]

_SCENE_MEANS: dict[tuple[str, str], list[Function]] = {
    (
        "neighbours-paired",
        "You average fixed blocks of neighbouring scores. That works only while all scenes have equally many views, "
        "side by side; the ids are what says which images belong together.",
    ): [
        lambda x, s: x.reshape(-1, 2).mean(axis=1),
        lambda x, s: (x[::2] + x[1::2]) / 2,
        lambda x, s: [x[n : n + 2].mean() for n in range(0, len(x), 2)],
        lambda x, s: [(x[n] + x[n + 1]) / 2 for n in range(0, len(x), 2)],
        lambda x, s: [(x[n] + x[n + 1]) / 2 for n in range(0, len(x) - 1, 2)],
        lambda x, s: x.reshape(len(set(s)), -1).mean(axis=1),
        lambda x, s: [block.mean() for block in np.array_split(x, len(set(s)))],
    ],
    ("two-views-assumed", "You take every scene to have the same number of views, but it may have one, or many."): [
        *_summaries(lambda v: v.sum() / 2, lambda v: (v[0] + v[1]) / 2),
        lambda x, s: x[np.argsort(s, kind="stable")].reshape(-1, 2).mean(axis=1),
        lambda x, s: x[np.argsort(s)].reshape(-1, 2).mean(axis=1),
        lambda x, s: x[np.argsort(s, kind="stable")].reshape(len(set(s)), -1).mean(axis=1),
        lambda x, s: np.divide(_totals(x, s), len(x) / len(set(s))),
        lambda x, s: np.divide(_totals(x, s), len(x) // len(set(s))),
    ],
    (
        "wrong-number-of-views",
        "Each scene's total is right, but you divide it by something other than the number of that scene's own views.",
    ): [
        *_summaries(lambda v: v.sum() / (len(v) + 1), lambda v: v.sum() / (len(v) - 1), lambda v: v.mean() / len(v)),
        lambda x, s: np.divide(_totals(x, s), len(x)),
        lambda x, s: np.divide(_totals(x, s), len(set(s))),
        lambda x, s: np.divide(_totals(x, s), x.sum()),
        lambda x, s: np.divide(_totals(x, s), np.unique(s)),
        lambda x, s: np.divide(_totals(x, s), max(_counts(x, s))),
        lambda x, s: np.divide(_totals(x, s), np.cumsum(_counts(x, s))),
        lambda x, s: np.divide(_totals(x, s), list(Counter(s).values())),
    ],
    (
        "views-summed",
        "You add up each scene's scores, so a scene scores higher just for having more views.",
    ): [_totals, lambda x, s: np.bincount(s, x)],
    (
        "one-view-kept",
        "You keep one view of each scene. The others are not new scenes, but they do measure this one.",
    ): _summaries(lambda v: v[0], lambda v: v[-1], lambda v: v[0] / len(v), lambda v: v[-1] / len(v)),
    (
        "views-left-out",
        "Some views never reach their scene's mean. Every view counts: the first, the last, one that scores 0 and "
        "one that scores the same as another.",
    ): [
        *_summaries(
            lambda v: v[:2].mean(),
            lambda v: v[[0, -1]].mean(),
            lambda v: v[1:].mean(),
            lambda v: v[:-1].mean(),
            lambda v: v[1:].sum() / len(v),
            lambda v: v[v > 0].mean(),
            lambda v: v[v > 0].mean() if v.any() else 0,
            lambda v: np.unique(v).mean(),
        ),
        lambda x, s: _mean_of(x[1:], s[1:]),
        lambda x, s: _mean_of(x[:-1], s[:-1]),
        lambda x, s: [x[1:][s[1:] == k].mean() for k in np.unique(s)],
        lambda x, s: [x[:-1][s[:-1] == k].mean() for k in np.unique(s)],
    ],
    (
        "not-the-mean",
        "You find each scene's views, but take another summary of them than their mean, such as the median.",
    ): _summaries(
        np.median,
        np.max,
        np.min,
        np.std,
        np.var,
        np.prod,
        lambda v: (v.min() + v.max()) / 2,
        lambda v: v.prod() ** (1 / len(v)),
        lambda v: (v * v).sum() / v.sum(),
        lambda v: (v > 0.5).mean(),
    ),
    (
        "running-halves",
        "You average each new view with the result so far. The last view then counts as much as all before it.",
    ): _summaries(lambda v: reduce(lambda m, x: (m + x) / 2, v), lambda v: reduce(lambda m, x: (m + x) / 2, v, 0)),
    (
        "one-mean-per-image",
        "You return a value for each image, so there still seem to be as many pieces of evidence as images.",
    ): [_per_scene(ids=list), _per_scene(ids=sorted), lambda x, s: x, lambda x, s: x[np.argsort(s, kind="stable")]],
    ("ids-as-positions", "You treat the scene ids as positions, or as a run without gaps. They are only names."): [
        *(_per_scene(mean, ids) for ids in _COUNTED_IDS for mean in _MEANS_OF_NOTHING),
        lambda x, s: x[np.unique(s)],
        lambda x, s: [x[s[s == k]].mean() for k in np.unique(s)],
        _stored_at_id,
    ],
    (
        "scenes-left-out",
        "Your means are right, but some scenes have none. The first and the last count, and so do scene 0 and a "
        "scene with a single view.",
    ): [
        *_means(lambda m: m[1:], lambda m: m[:-1], lambda m: [*m[:-1], 0], lambda m: [0, *m[1:]]),
        _per_scene(ids=lambda s: np.unique(s[s > 0])),
        _per_scene(ids=lambda s: [k for k in np.unique(s) if (s == k).sum() > 1]),
    ],
    (
        "one-scene-only",
        "You return the mean of just one scene, as when `return` is inside the loop, or each turn overwrites the last.",
    ): [
        *_means(lambda m: m[0], lambda m: m[-1], lambda m: m[:1], lambda m: m[-1:]),
        *_means(lambda m: [m[0], *0 * m[1:]], lambda m: [*0 * m[1:], m[-1]]),
        *_means(lambda m: np.full_like(m, m[0]), lambda m: np.full_like(m, m[-1])),
    ],
    (
        "other-scenes-mixed-in",
        "Scores of other scenes get into a scene's mean, as when the comparison picks the wrong images, or a total "
        "is carried over from one scene to the next.",
    ): [
        *(lambda x, s, op=op: [x[op(s, k)].mean() for k in np.unique(s)] for op in (ne, le, lt, ge, gt)),
        lambda x, s: np.cumsum(_totals(x, s)) / _counts(x, s),
        lambda x, s: [x.mean()] * len(set(s)),
        lambda x, s: x.sum() / np.array(_counts(x, s)),
    ],
    (
        "views-assumed-adjacent",
        "You start a new scene whenever the id changes. The images may come in any order, so one scene can return.",
    ): [_runs, lambda x, s: _runs(x, s)[:-1]],
    (
        "scores-parted-from-ids",
        "The scores no longer line up with their ids, as when one array is sorted, or cut up as if it were, and "
        "the other does not follow.",
    ): [
        lambda x, s: _mean_of(x, np.sort(s)),
        lambda x, s: _mean_of(np.sort(x), s),
        lambda x, s: _mean_of(np.sort(x), np.sort(s)),
        lambda x, s: _mean_of(x[np.argsort(s, kind="stable")], s),
        lambda x, s: np.add.reduceat(x, np.unique(s, return_index=True)[1]) / _counts(x, s),
    ],
    (
        "scenes-unsorted",
        "Your means are right, but they come in the order in which the scenes first appear, not that of their ids.",
    ): [_per_scene(ids=dict.fromkeys)],
    (
        "scenes-in-set-order",
        "Your means are right, but they come in the order of a `set`, which only looks sorted while the ids are small.",
    ): [_per_scene(ids=set)],
    (
        "means-sorted",
        "You sort the means by their own size, so nobody can tell which belongs to which scene.",
    ): _means(np.sort, np.unique, lambda m: np.sort(m)[::-1]),
    (
        "scenes-in-another-order",
        "Your means are right, but they do not run from the smallest id to the largest, compared as numbers.",
    ): [
        *_means(np.flip),
        _per_scene(ids=lambda s: sorted(set(s), key=str)),
        _per_scene(ids=lambda s: list(dict(Counter(s).most_common()))),
    ],
    ("one-grand-mean", "You go on to a single mean for the whole set. The bootstrap needs each scene's own."): [
        lambda x, s: x.mean(),
        lambda x, s: [x.mean()],
        *_means(np.mean, lambda m: [m.mean()]),
    ],
    (
        "scores-never-used",
        "Your result does not depend on the scores. You average or count the ids, the positions or the bools.",
    ): [
        _counts,
        lambda x, s: np.unique(s),
        lambda x, s: _mean_of(np.arange(len(s)), s),
        lambda x, s: np.divide(_counts(x, s), len(s)),
    ],
    ("ids-sought-in-scores", "You use the scores where the scene ids belong, to decide which images go together."): [
        lambda x, s: _mean_of(s, x),
        lambda x, s: [x[x == k].mean() for k in np.unique(s)],
        lambda x, s: [x[s == k].mean() for k in np.unique(x)],
    ],
    ("views-not-averaged", "You group the scores by scene, but return the groups without averaging them."): [
        _per_scene(list)
    ],
    ("means-with-ids", "Your means are right, but you return the ids with them. The task asks for the means alone."): [
        lambda x, s: dict(zip(np.unique(s), _mean_of(x, s), strict=True)),
        lambda x, s: (np.unique(s), _mean_of(x, s)),
        lambda x, s: (_mean_of(x, s), np.unique(s)),
        lambda x, s: np.column_stack([np.unique(s), _mean_of(x, s)]),
    ],
    ("means-wrapped", "Your means are right, but they come as a set or a nested list, not as one flat sequence."): (
        _means(set, np.vstack, lambda m: [m])
    ),
    (
        "means-truncated",
        "Your numbers are cut down to whole ones, as by `//`, or by storing them in an array of the ids' type.",
    ): [*_means(np.floor), *_summaries(lambda v: np.floor(v).mean(), lambda v: np.floor(v.sum()) / len(v))],
    ("means-as-percentages", "Those are percentages. A scene mean has the same scale as the scores."): _means(
        lambda m: 100 * m
    ),
}
WRONG_SCENE_MEANS = {Mistake(*words, "9.1"): variants for words, variants in _SCENE_MEANS.items()} | {
    ROUNDED: _means(*(lambda m, digits=digits: m.round(digits) for digits in range(6))),
    NOTHING_RETURNED: _means(lambda m: None),
}


def holds(lows: Any, highs: Any, truth: float) -> Any:
    """Whether each interval holds the truth."""
    return (lows <= truth) & (truth <= highs)


def _hits(*forms: Function) -> list[Function]:
    """The right bool for each interval, passed through each form."""
    return [lambda *probe, form=form: form(holds(*probe)) for form in forms]


def _tests(*tests: Function) -> list[Function]:
    """The share of the intervals that pass each test."""
    return [lambda *probe, test=test: np.mean(test(*probe)) for test in tests]


def _shares(*joins: Function) -> list[Function]:
    """A share for the lower ends and one for the upper ends, joined afterwards."""
    return [lambda lo, hi, t, join=join: join(np.mean(lo <= t), np.mean(t <= hi)) for join in joins]


_COVERAGE: dict[tuple[str, str], list[Function]] = {
    ("one-end-tested", "You test one end of each interval. An interval can miss by lying too high or too low."): _tests(
        lambda lo, hi, t: lo <= t, lambda lo, hi, t: lo < t, lambda lo, hi, t: t <= hi, lambda lo, hi, t: t < hi
    ),
    (
        "either-end-enough",
        "You count misses as hits too. That happens if either end on the right side of the truth is enough, which "
        "is so for every interval, or if you take the length of a bool array, which counts False as well.",
    ): _tests(lambda lo, hi, t: (lo <= t) | (t <= hi), lambda lo, hi, t: (lo < t) | (t < hi)),
    (
        "ends-left-out",
        "You count a miss when the truth is exactly on an end. The ends belong to the interval.",
    ): _tests(
        lambda lo, hi, t: (lo < t) & (t < hi),
        lambda lo, hi, t: (lo <= t) & (t < hi),
        lambda lo, hi, t: (lo < t) & (t <= hi),
    ),
    (
        "one-comparison-reversed",
        "You count the intervals that lie to one side of the truth, as when one comparison points the wrong way.",
    ): _tests(lambda lo, hi, t: lo >= t, lambda lo, hi, t: lo > t, lambda lo, hi, t: hi <= t, lambda lo, hi, t: hi < t),
    (
        "ends-swapped",
        "You ask for the truth to be at or above the upper end, and at or below the lower. Only an interval of no "
        "width can do that.",
    ): _tests(lambda lo, hi, t: holds(hi, lo, t)),
    (
        "never-a-hit",
        "Your result is 0 whatever the intervals are. Either no interval can meet your condition, or the count "
        "never grows.",
    ): _tests(lambda lo, hi, t: (t < lo) & (hi < t)),
    (
        "only-the-ends",
        "You ask whether the truth equals an end, as `in (low, high)` does. It may also lie between them.",
    ): _tests(lambda lo, hi, t: (lo == t) | (hi == t)),
    (
        "ends-scored-apart",
        "You score the lower ends and the upper ends apart, or pair every lower end with every upper one. A hit needs "
        "both ends of the same interval.",
    ): [
        *_shares(np.multiply, np.add, min, max, lambda a, b: (a + b) / 2, lambda a, b: a and b, lambda a, b: (a, b)),
        *_shares(np.subtract, lambda a, b: b - a),
        lambda lo, hi, t: holds(lo[:, None], hi, t).sum() / len(lo),
    ],
    ("hits-counted", "That is the number of intervals that hold the truth, not their share."): _hits(np.sum),
    (
        "wrong-number-of-intervals",
        "You count the hits rightly, but your fraction is not the hits over the number of intervals given.",
    ): [
        *_hits(
            *(lambda h, n=n: h.sum() / n for n in (2, 50, 100, 400, 1000)),
            lambda h: h.sum() / (2 * h.size),
            lambda h: h.sum() / (h.size + 1),
            lambda h: h.sum() / h.size**2,
            lambda h: h.mean() / 0.95,
            *(
                lambda h, f=f, number=number: number(f(h)[0]) / number(f(h)[1])
                for number in (int, np.float64)  # these differ in what dividing by 0 does
                for f in (
                    lambda h: (h.sum(), h.size - 1),
                    lambda h: (h.sum(), (~h).sum()),
                    lambda h: (h.size, h.sum()),
                    lambda h: (h.sum(), h.sum()),
                )
            ),
        ),
        lambda lo, hi, t: holds(lo, hi, t).sum() / np.sum(lo <= t),
        lambda lo, hi, t: holds(lo, hi, t).sum() / t,
    ],
    (
        "hits-not-averaged",
        "You return a result for each interval. Coverage is one number for all of them.",
    ): _hits(list, lambda h: h / h.size),
    (
        "all-or-nothing",
        "Your result is only ever 0 or 1, as with `all`, `any`, `//` or `int`, or a test against 95%. Coverage is a "
        "share, and can lie in between.",
    ): _hits(np.all, np.any, lambda h: h.mean() >= 0.95),
    (
        "one-interval-only",
        "Only the first or the last interval decides your result, as when `return` is inside the loop, or each turn "
        "overwrites the last.",
    ): _hits(lambda h: h[0], lambda h: h[-1], lambda h: h[0] / h.size, lambda h: h[-1] / h.size),
    (
        "counting-cut-short",
        "Your count loses hits, as when the loop ends at the first hit or miss, or the count is set instead of raised.",
    ): _hits(
        lambda h: h.any() / h.size,
        lambda h: 1 / h.size if h.any() else None,
        lambda h: h.cumprod().mean(),
        lambda h: h[::-1].cumprod().mean(),
    ),
    (
        "interval-skipped",
        "Your count is off by one: it leaves out the first or the last interval, or does not start at 0.",
    ): _hits(
        *(
            form
            for part in (np.s_[1:], np.s_[:-1])
            for form in (
                lambda h, part=part: h[part].sum() / h.size,
                lambda h, part=part: h[part].mean(),
                lambda h, part=part: int(h[part].sum()) / (h.size - 1),
            )
        ),
        lambda h: (h.sum() + 1) / h.size,
        lambda h: (h.sum() - 1) / h.size,
    ),
    (
        "average-interval",
        "You merge all the intervals into one, such as their average, and test that. Each hits or misses on its own.",
    ): [
        lambda lo, hi, t: holds(lo.mean(), hi.mean(), t),
        lambda lo, hi, t: holds(np.median(lo), np.median(hi), t),
        lambda lo, hi, t: holds(lo.min(), hi.max(), t),
    ],
    (
        "widths-for-hits",
        "You measure the intervals' widths or ends. For coverage each interval counts once, as a hit or a miss.",
    ): [
        *_tests(
            lambda lo, hi, t: hi - lo, lambda lo, hi, t: (hi + lo) / 2, lambda lo, hi, t: (hi - lo) * holds(lo, hi, t)
        ),
        *_tests(lambda lo, hi, t: lo[holds(lo, hi, t)], lambda lo, hi, t: (hi - lo)[holds(lo, hi, t)]),
        lambda lo, hi, t: np.average(holds(lo, hi, t), weights=hi - lo),
        lambda lo, hi, t: (hi - lo)[holds(lo, hi, t)].sum() / (hi - lo).sum(),
    ],
    (
        "other-intervals-tested",
        "You test another range than the one from each low to its high: twice as wide, say, or only the middle.",
    ): _tests(
        lambda lo, hi, t: abs((lo + hi) / 2 - t) <= hi - lo,
        lambda lo, hi, t: holds(lo, lo + hi, t),
        lambda lo, hi, t: holds(lo, (lo + hi) / 2, t),
        lambda lo, hi, t: np.isclose((lo + hi) / 2, t),
        lambda lo, hi, t: holds(lo[0], hi, t),
        lambda lo, hi, t: holds(lo, hi[0], t),
    ),
    (
        "mask-misread",
        "Your result does not come from the number of hits. `np.where` and `np.nonzero`, a common cause, give "
        "positions, in a tuple of length 1.",
    ): _hits(lambda h: 1 / h.size, lambda h: np.flatnonzero(h).mean(), lambda h: np.flatnonzero(h).sum() / h.size),
    (
        "array-as-one-bool",
        "You ask a whole array for a single True or False, as `and`, `or`, `if` and a chain such as `a <= b <= c` do. "
        "That works for one interval, and NumPy refuses it for several.",
    ): [lambda lo, hi, t: np.mean(lo <= t <= hi), lambda lo, hi, t: lo <= t <= hi],
    (
        "brackets-missing",
        "Python works out `&` before `<=`, so your `&` joins the two numbers next to it, not the two comparisons.",
    ): _tests(
        lambda lo, hi, t: lo <= t & t <= hi,
        lambda lo, hi, t: t >= lo & t <= hi,
        lambda lo, hi, t: lo <= t & hi >= t,
        lambda lo, hi, t: t <= hi & t >= lo,
    ),
    ("share-wrapped", "Your count is right, but it comes as text or in a sequence, not as one number."): _hits(
        *(lambda h, form=form: format(h.mean(), form) for form in ("", ".0%", ".1%", ".2%", ".2f", ".3f")),
        lambda h: [h.mean()],
        lambda h: (h.sum(), h.size),
        lambda h: f"{h.sum()}/{h.size}",
    ),
}
WRONG_COVERAGE = {Mistake(*words, "9.5"): variants for words, variants in _COVERAGE.items()} | {
    MISS_RATE: [
        *_hits(lambda h: 1 - h.mean(), lambda h: (~h).sum()),
        *_tests(lambda lo, hi, t: (t <= lo) | (hi <= t)),
    ],
    PERCENTAGE: _hits(lambda h: 100 * h.mean(), *(lambda h, d=d: round(100 * h.mean(), d) for d in range(3))),
    ROUNDED: _hits(*(lambda h, digits=digits: h.mean().round(digits) for digits in range(6))),
    NOTHING_RETURNED: _hits(lambda h: None),
}
