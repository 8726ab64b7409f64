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


def large_pair(*shape: int, dtype: type = bool) -> Probe:
    """Enough overlap to wrap a 16-bit count, signed or not. `shape` gives any leading axes."""
    return tuple(mask.reshape(*shape, 260, 260).astype(dtype) for mask in strip(66_000, 700, 500, 400))


def stack(*images: tuple[int, int, int], classes: int = 1) -> Probe:
    """The uint8 stack of one-row pairs that have these (TP, FP, FN), class by class within each image."""
    width = max(1, *map(sum, images))
    pairs = np.array([strip(*counts, tn=width - sum(counts)) for counts in images], np.uint8)
    return tuple(pairs[:, side].reshape(-1, classes, 1, width) for side in (0, 1))


def overlapping(rng: np.random.Generator, *shape: int) -> Probe:
    """A random stack in which every pair has a TP and a wrong pixel."""
    pred, target = random_pair(rng, *shape, dtype=np.uint8)
    pred[..., 0, 0] = target[..., 0, 0] = 1
    pred[..., -1, -1] = 1 - target[..., -1, -1]
    return pred, target


HIT, ALARM, MISS, EMPTY = (1, 0, 0), (0, 1, 0), (0, 0, 1), (0, 0, 0)


def stacks(rng: np.random.Generator) -> Iterator[Probe]:
    """(N, 1, H, W) uint8 stacks, with every kind of empty mask alone and among others."""
    for counts in (HIT, ALARM, MISS, EMPTY, (1, 1, 0), (1, 0, 1), (0, 1, 1), (1, 1, 1)):
        yield stack(counts)
    for other in (EMPTY, ALARM, MISS, HIT, (1, 1, 1)):
        yield stack(HIT, other)
    yield stack(EMPTY, EMPTY)
    yield stack(EMPTY, (1, 1, 0))
    yield stack((1, 1, 1), (2, 1, 4), (5, 1, 0))
    yield stack((3, 1, 3), EMPTY, (0, 2, 0), (0, 0, 3), (0, 1, 1), (2, 0, 0), EMPTY, (2, 1, 0))
    for shape in [(2, 1, 2, 2), (2, 1, 3, 1), (3, 1, 3, 3), (4, 1, 2, 5), (5, 1, 7, 4)]:
        yield overlapping(rng, *shape)
    pred, target = overlapping(rng, 7, 1, 4, 5)
    pred[[1, 2, 5]] = target[[1, 3, 5]] = 0
    yield pred, target
    # Enough overlap to wrap a byte: in one image, and in one column.
    for shape, rows in [((3, 1, 24, 27), 11), ((1, 1, 280, 2), 260)]:
        pred, target = overlapping(rng, *shape)
        pred[0, :, :rows] = target[0, :, :rows] = 1
        yield pred, target
    yield large_pair(1, 1, dtype=np.uint8)


def every_pair_overlaps(pred: np.ndarray, target: np.ndarray) -> bool:
    """For `FunctionExercise.ordinary`: a stack with no empty or wholly wrong pair."""
    return bool(np.logical_and(pred > 0.5, target).any(axis=(-2, -1)).all())
