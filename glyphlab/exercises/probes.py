"""Inputs to try a student's function on, from one pixel to several thousand."""

from collections.abc import Iterator

import numpy as np

from .counterexample import Probe


def random_pair(rng: np.random.Generator, *shape: int, dtype: type = bool) -> tuple[np.ndarray, np.ndarray]:
    """A prediction that partly overlaps its target. Each image has a density of its own."""
    target = rng.random(shape) < rng.uniform(0.15, 0.8, (*shape[:-2], 1, 1))
    pred = target ^ (rng.random(shape) < rng.uniform(0.1, 0.4, (*shape[:-2], 1, 1)))
    return pred.astype(dtype), target.astype(dtype)


def strip(tp: int, fp: int, fn: int, tn: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """The one-row pair with these counts."""
    counts = [tp, fp, fn, tn]
    return np.repeat([True, True, False, False], counts)[None], np.repeat([True, False, True, False], counts)[None]


def pairs(rng: np.random.Generator) -> Iterator[Probe]:
    """(H, W) bool pairs that are not both empty."""
    for counts in [
        (1, 0, 0),
        (0, 1, 0),
        (0, 0, 1),
        (1, 1, 0),
        (1, 0, 1),
        (1, 0, 0, 1),
        (0, 1, 1),
        (1, 1, 1),
        (2, 1, 4, 3),
    ]:
        yield strip(*counts)
    for shape in [(2, 1), (2, 2), (2, 2), (2, 3), (3, 2), (3, 3), (4, 4), (5, 1), (5, 8), (9, 4), (24, 24)]:
        pred, target = random_pair(rng, *shape)
        target[-1, -1] = True
        yield pred, target
    pred, target = random_pair(rng, 70, 90)
    pred[:20] = target[:20] = True  # enough overlap to wrap a byte
    yield pred, target
