from fractions import Fraction
from itertools import groupby

import numpy as np

from . import right, wrong


def grouped(scores, scenes):
    views = {}
    for score, scene in zip(scores, scenes, strict=True):
        views.setdefault(int(scene), []).append(score)
    return views


right("scene-means", lambda x, s: [sum(v) / len(v) for _, v in sorted(grouped(x, s).items())])
right("scene-means", lambda x, s: (np.bincount(s, x) / np.bincount(s))[np.bincount(s) > 0])
right("scene-means", lambda x, s: tuple(np.mean(x, where=s == k, dtype=np.float32) for k in sorted(set(s))))
wrong("scene-means", "neighbours-paired", lambda x, s: np.mean(x.reshape(len(x) // 2, 2), 1))
wrong("scene-means", "two-views-assumed", lambda x, s: [sum(v) / 2 for _, v in sorted(grouped(x, s).items())])
wrong("scene-means", "views-summed", lambda x, s: np.bincount(s, x)[np.unique(s)])
wrong("scene-means", "one-view-kept", lambda x, s: x[np.unique(s, return_index=True)[1]])
wrong("scene-means", "one-mean-per-image", lambda x, s: [np.mean(x[s == k]) for k in s])
wrong("scene-means", "ids-as-positions", lambda x, s: np.bincount(s, x) / np.bincount(s))
wrong("scene-means", "scenes-unsorted", lambda x, s: [np.mean(v) for v in grouped(x, s).values()])
wrong("scene-means", "one-grand-mean", lambda x, s: np.mean([np.mean(v) for v in grouped(x, s).values()]))


def views(scores, scenes):
    return [v for _, v in sorted(grouped(scores, scenes).items())]


def averages(scores, scenes):
    return [sum(v) / len(v) for v in views(scores, scenes)]


def never_emptied(scores, scenes):
    seen, means = [], []
    for v in views(scores, scenes):
        seen += v
        means.append(np.mean(seen))
    return means


def halving(scores, scenes):
    means = {}
    for score, scene in zip(scores, scenes, strict=True):
        means[scene] = (means.get(scene, score) + score) / 2
    return [means[k] for k in sorted(means)]


def runs(scores, scenes):
    return [np.mean([x for _, x in run]) for _, run in groupby(zip(scenes, scores, strict=True), lambda p: p[0])]


for mistake, answer in [
    ("not-the-mean", lambda x, s: [np.median(x[s == k]) for k in np.unique(s)]),
    ("wrong-number-of-views", lambda x, s: [np.mean(x * (s == k)) for k in np.unique(s)]),
    ("running-halves", halving),
    ("views-left-out", lambda x, s: [np.mean(list(set(v))) for v in views(x, s)]),
    ("scenes-left-out", lambda x, s: averages(x, s)[:-1]),
    ("one-scene-only", lambda x, s: averages(x, s)[0]),
    ("other-scenes-mixed-in", never_emptied),
    ("views-assumed-adjacent", runs),
    ("scores-parted-from-ids", lambda x, s: averages(x, sorted(s))),
    ("means-sorted", lambda x, s: np.sort(averages(x, s))),
    ("scenes-in-set-order", lambda x, s: [np.mean(grouped(x, s)[k]) for k in set(s.tolist())]),
    ("scenes-in-another-order", lambda x, s: averages(x, -s)),
    ("scores-never-used", lambda x, s: [len(v) for v in views(x, s)]),
    ("ids-sought-in-scores", lambda x, s: [np.mean(s[x == k]) for k in sorted(set(x))]),
    ("views-not-averaged", views),
    ("means-with-ids", lambda x, s: {k: np.mean(v) for k, v in grouped(x, s).items()}),
    ("means-wrapped", lambda x, s: np.vstack(averages(x, s))),
    ("means-truncated", lambda x, s: np.array(averages(x, s), dtype=s.dtype)),
    ("rounded", lambda x, s: [round(m, 3) for m in averages(x, s)]),
    ("means-as-percentages", lambda x, s: [100 * m for m in averages(x, s)]),
    ("nothing-returned", lambda x, s: averages(x, s).sort()),
    (None, lambda x, s: x.groupby(s)),
]:
    wrong("scene-means", mistake, answer)

right("stratified-by-hand", Fraction(9, 20), 0.063)
wrong("stratified-by-hand", "strata-ignored", 0.2, 0.25**4)
wrong("stratified-by-hand", "no-replacement", (0.7 + 0.9 + 0.2 + 0.4) / 4, 1)
wrong("stratified-by-hand", "one-stratum-only", 0.45, 0.5**2)
wrong("stratified-by-hand", "draws-not-equally-likely", 0.45, 1 / 3 * 1 / 3)

right("paired-difference", (0.9 + 0.3 + 0.3) / 3 - (0.8 + 0.15 + 0.15) / 3, 0.6 - 0.55, 0.3 - 0.8)
wrong("paired-difference", "difference-reversed", -0.133, -0.15, 0.15 - 0.9)
wrong("paired-difference", "repeats-dropped", (0.1 + 0.15) / 2, 0.05, -0.5)
wrong("paired-difference", "unpaired", 0.133, -0.5, -0.5)
wrong("paired-difference", "still-paired", 0.133, 0.05, 0.05)


def hits(lows, highs, truth):
    return sum(int(low <= truth <= high) for low, high in zip(lows, highs, strict=True))


right("coverage", lambda lo, hi, t: Fraction(hits(lo, hi, t), len(lo)))
right("coverage", lambda lo, hi, t: 1 - np.mean(lo > t) - np.mean(hi < t))
right("coverage", lambda lo, hi, t: np.mean(np.clip(t, lo, hi) == t, dtype=np.float32))
wrong("coverage", "one-end-tested", lambda lo, hi, t: 1 - np.mean(lo > t))
wrong("coverage", "either-end-enough", lambda lo, hi, t: np.mean((lo <= t) + (hi >= t)))
wrong("coverage", "ends-left-out", lambda lo, hi, t: np.mean((lo - t) * (hi - t) < 0))
wrong("coverage", "miss-rate", lambda lo, hi, t: np.mean((lo > t) | (hi < t)))
wrong("coverage", "hits-counted", hits)
wrong("coverage", "average-interval", lambda lo, hi, t: float(np.mean(lo) <= t <= np.mean(hi)))
wrong("coverage", "rounded", lambda lo, hi, t: round(hits(lo, hi, t) / len(lo), 2))
wrong("coverage", "coverage-as-percentage", lambda lo, hi, t: 100 * hits(lo, hi, t) / len(lo))
for mistake, answer in [
    ("array-as-one-bool", lambda lo, hi, t: np.mean(lo <= t <= hi)),
    ("brackets-missing", lambda lo, hi, t: np.mean(t >= lo & t <= hi)),
    ("brackets-missing", lambda lo, hi, t: np.mean(lo <= t & t <= hi)),
    ("one-comparison-reversed", lambda lo, hi, t: np.mean((t >= lo) & (t >= hi))),
    ("ends-swapped", lambda lo, hi, t: hits(hi, lo, t) / len(lo)),
    ("never-a-hit", lambda lo, hi, t: np.mean((t < lo) & (t > hi))),
    ("only-the-ends", lambda lo, hi, t: np.mean([t in ends for ends in zip(lo, hi, strict=True)])),
    ("ends-scored-apart", lambda lo, hi, t: np.mean([a <= t <= b for a in lo for b in hi])),
    ("wrong-number-of-intervals", lambda lo, hi, t: hits(lo, hi, t) / (len(lo) + len(hi))),
    ("hits-not-averaged", lambda lo, hi, t: [a <= t <= b for a, b in zip(lo, hi, strict=True)]),
    ("all-or-nothing", lambda lo, hi, t: hits(lo, hi, t) // len(lo)),
    ("one-interval-only", lambda lo, hi, t: hits(lo[:1], hi[:1], t) / len(lo)),
    ("counting-cut-short", lambda lo, hi, t: min(1, hits(lo, hi, t)) / len(lo)),
    ("interval-skipped", lambda lo, hi, t: hits(lo[1:], hi[1:], t) / len(lo)),
    ("widths-for-hits", lambda lo, hi, t: np.mean(hi) - np.mean(lo)),
    ("other-intervals-tested", lambda lo, hi, t: np.mean(abs(t - (lo + hi) / 2) <= hi - lo)),
    ("mask-misread", lambda lo, hi, t: len(np.where((lo <= t) & (hi >= t))) / len(lo)),
    ("share-wrapped", lambda lo, hi, t: f"{hits(lo, hi, t) / len(lo):.1%}"),
    ("nothing-returned", lambda lo, hi, t: print(hits(lo, hi, t) / len(lo))),
    (None, lambda lo, hi, t: np.mean([t in range(a, b) for a, b in zip(lo, hi, strict=True)])),
]:
    wrong("coverage", mistake, answer)

right("small-test-set", 0.74)
wrong("small-test-set", "coverage-of-a-larger-set", 0.95)
wrong("small-test-set", "miss-rate", 0.26)
wrong("small-test-set", "coverage-as-percentage", 74)
wrong("small-test-set", None, 0.5)
