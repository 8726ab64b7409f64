"""A confidence interval for a mean score that holds its level on few scenes.

The percentile bootstrap cannot imagine a scene worse than those it has seen, so it covers
too seldom when failures are rare. Here each replicate weighs the scenes at random, along
with one made-up scene: a score of 0 for the lower end, and of 1 for the upper. The method
is that of Learned-Miller and Thomas (arXiv:1905.06208).
"""

from collections.abc import Sequence

import numpy as np

from ..bootstrap import Interval

LEVEL = 0.95
REPLICATES = 4000


def bounded_intervals(scores: np.ndarray, scenes: Sequence[object], seed: int = 0) -> list[Interval]:
    """For each column of `scores`, which lie between 0 and 1. The images of a scene are averaged first."""
    scene_of = np.unique(np.array(scenes), return_inverse=True)[1]
    means = np.stack([np.bincount(scene_of, column) / np.bincount(scene_of) for column in scores.T], axis=1)
    rng, parts = np.random.default_rng(seed), []
    for replicates in np.array_split(np.arange(REPLICATES), min(REPLICATES, 1 + len(means) // 50)):
        weights = rng.standard_exponential((len(replicates), len(means) + 1))  # over their sum, they are Dirichlet
        low = weights[:, 1:] @ means
        parts.append(np.stack([low, low + weights[:, :1]]) / weights.sum(axis=1, keepdims=True))
    low, high = np.concatenate(parts, axis=1)
    ends = means.mean(axis=0), np.quantile(low, (1 - LEVEL) / 2, axis=0), np.quantile(high, (1 + LEVEL) / 2, axis=0)
    return [Interval(m, a, min(b, 1), LEVEL, len(means), 1, REPLICATES) for m, a, b in np.transpose(ends).tolist()]
