"""How far a mean could move if other scenes had been drawn for the test set."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .masks import as_numbers

MAX_REPLICATES = 10_000_000


@dataclass(frozen=True)
class Interval:
    """A percentile bootstrap interval.

    Attributes
    ----------
    estimate : float
        The mean of the scene means.
    low, high, level : float
    scenes, strata, replicates : int
    """

    estimate: float
    low: float
    high: float
    level: float
    scenes: int
    strata: int
    replicates: int

    def __repr__(self) -> str:
        within = f" within {self.strata} strata" if self.strata > 1 else ""
        return (
            f"{self.estimate:.4f}, {100 * self.level:g}% interval {self.low:.4f} to {self.high:.4f} "
            f"[{self.scenes} scenes resampled{within}; {self.replicates:,} replicates]"
        )


def scene_bootstrap(
    values: ArrayLike,
    scenes: ArrayLike,
    strata: ArrayLike | None = None,
    *,
    replicates: int = 10_000,
    level: float = 0.95,
    seed: int = 20261020,
) -> Interval:
    """A confidence interval for a mean, with the scene as the unit of evidence.

    The images of each scene are averaged first, so every scene weighs the same. Each
    replicate then draws, with replacement, as many scenes from each stratum as it has.

    Parameters
    ----------
    values : array_like, shape (N,) or (N, 1)
        One score per image. NaN is an error: apply an empty rule first.
    scenes : array_like, shape (N,)
        Each image's scene, as a number or a name.
    strata : array_like, shape (N,), optional
        Each image's stratum. A scene lies in one stratum, and a stratum has two scenes or more.
    replicates : int
    level : float
        Between 0 and 1.
    seed : int

    Returns
    -------
    Interval

    Examples
    --------
    >>> scene_bootstrap([0.1, 0.3, 0.7, 0.9], ["a", "a", "b", "b"])
    0.5000, 95% interval 0.2000 to 0.8000 [2 scenes resampled; 10,000 replicates]
    """
    if not 0 < level < 1:
        raise ValueError(f"level is {level}. Use a share between 0 and 1, such as 0.95.")
    if not isinstance(replicates, int | np.integer) or not 2 <= replicates <= MAX_REPLICATES:
        raise ValueError(f"replicates is {replicates!r}. Use a whole number from 2 to {MAX_REPLICATES:,}.")
    groups = _scene_means_by_stratum(_scores("values", values), scenes, strata)
    n_scenes = sum(map(len, groups))
    rng = np.random.default_rng(seed)
    means = sum(_resampled_sums(group, replicates, rng) for group in groups) / n_scenes
    low, high = np.quantile(means, [(1 - level) / 2, (1 + level) / 2]).tolist()
    return Interval(float(np.concatenate(groups).mean()), low, high, level, n_scenes, len(groups), replicates)


def paired_scene_bootstrap(
    first: ArrayLike,
    second: ArrayLike,
    scenes: ArrayLike,
    strata: ArrayLike | None = None,
    *,
    replicates: int = 10_000,
    level: float = 0.95,
    seed: int = 20261020,
) -> Interval:
    """An interval for ``first - second``: two models scored on the same images.

    Subtracting first means that both models face the same scenes in every replicate.

    Parameters
    ----------
    first, second : array_like, shape (N,) or (N, 1)
        The two models' scores, in the same order.
    scenes, strata, replicates, level, seed
        As in `scene_bootstrap`.

    Returns
    -------
    Interval

    Examples
    --------
    >>> paired_scene_bootstrap([0.3, 0.9], [0.2, 0.8], [0, 1])
    0.1000, 95% interval 0.1000 to 0.1000 [2 scenes resampled; 10,000 replicates]
    """
    first, second = _scores("first", first), _scores("second", second)
    if len(first) != len(second):
        raise ValueError(f"first has {len(first)} scores but second has {len(second)}. Score the same images.")
    return scene_bootstrap(first - second, scenes, strata, replicates=replicates, level=level, seed=seed)


def _resampled_sums(means: np.ndarray, replicates: int, rng: np.random.Generator) -> np.ndarray:
    """For each replicate, the sum of len(means) draws with replacement."""
    n = len(means)
    batch = 30_000 // n + 1  # replicates at a time, so that memory stays small
    sizes = [min(batch, replicates - start) for start in range(0, replicates, batch)]
    return np.concatenate([rng.choice(means, size=(size, n)).sum(axis=1) for size in sizes])


def _scene_means_by_stratum(values: np.ndarray, scenes: ArrayLike, strata: ArrayLike | None) -> list[np.ndarray]:
    scene_names, scene = _labels("scenes", scenes, len(values))
    names, stratum = _labels("strata", np.zeros(len(values)) if strata is None else strata, len(values))
    stratum_of = np.empty(len(scene_names), int)
    stratum_of[scene] = stratum
    if (split := stratum_of[scene] != stratum).any():
        raise ValueError(f"Scene {scene_names[scene[split][0]]} lies in two strata. Give its images one stratum.")
    sizes = np.bincount(stratum_of)
    if sizes.min() < 2:
        where = "scenes names" if strata is None else f"Stratum {names[sizes.argmin()]} has"
        raise ValueError(f"{where} one scene, so resampling cannot vary it. Add scenes, or merge strata.")
    means = np.bincount(scene, values) / np.bincount(scene)
    return np.split(means[np.argsort(stratum_of, kind="stable")], sizes.cumsum()[:-1])


def _scores(name: str, values: ArrayLike) -> np.ndarray:
    scores = as_numbers(name, values).astype(float)
    if scores.ndim == 0 or scores.size != len(scores):
        raise ValueError(f"{name} has shape {scores.shape}. Pass one score per image.")
    if not np.isfinite(scores).all():
        raise ValueError(f"{name} holds NaN or infinity. Apply an empty rule first: fill or drop those images.")
    return scores.ravel()


def _labels(name: str, labels: ArrayLike, n: int) -> tuple[np.ndarray, np.ndarray]:
    """The distinct labels, and each image's position among them."""
    labels = np.asarray(labels)
    if labels.shape not in ((n,), (n, 1)):
        raise ValueError(f"{name} has shape {labels.shape} for {n} scores. Pass one entry per image.")
    if (labels != labels).any() or (labels.dtype == object and None in labels):
        raise ValueError(f"{name} holds NaN or None. Give every image a label.")
    return np.unique(labels.ravel(), return_inverse=True)
