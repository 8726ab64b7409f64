from fractions import Fraction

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
wrong("scene-means", None, lambda x, s: [np.median(x[s == k]) for k in np.unique(s)])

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
wrong("coverage", "percentage", lambda lo, hi, t: 100 * hits(lo, hi, t) / len(lo))
wrong("coverage", None, lambda lo, hi, t: np.mean(lo <= t <= hi))

right("small-test-set", 0.74)
wrong("small-test-set", "coverage-of-a-larger-set", 0.95)
wrong("small-test-set", "miss-rate", 0.26)
wrong("small-test-set", None, 74)
wrong("small-test-set", None, 0.5)
