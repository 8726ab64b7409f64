"""Four integers hold all that an overlap score knows about a pair of masks."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from . import tally
from .masks import as_numbers, as_thresholds, same_shape

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from numpy.typing import ArrayLike

MAX_CLASSES = 65_536


@dataclass(frozen=True, eq=False)
class Counts:
    """Pixel counts, and the scores that follow from them.

    Counts are int64 and scores are float64, with NaN where a score is 0/0.

    Attributes
    ----------
    tp, fp, fn, tn : int64 or ndarray of int64
        Pixels in both masks, in the prediction only, in the target only, in neither.
    classes : tuple of int, or None
        The class ids along the last axis, for counts made by `count_labels`.

    Examples
    --------
    >>> counts = count_pixels([[1, 1, 1, 0]], [[0, 1, 1, 1]])
    >>> counts
    Counts(tp=2, fp=1, fn=1, tn=0)
    >>> print(counts.iou, counts.dice)
    0.5 0.6666666666666666
    """

    tp: Any
    fp: Any
    fn: Any
    tn: Any
    classes: tuple[int, ...] | None = None

    @property
    def iou(self) -> Any:
        """TP / (TP + FP + FN): the Jaccard index."""
        return _ratio(self.tp, self.tp + self.fp + self.fn)

    @property
    def dice(self) -> Any:
        """2 TP / (2 TP + FP + FN): the F1 score."""
        return _ratio(2 * self.tp, 2 * self.tp + self.fp + self.fn)

    @property
    def precision(self) -> Any:
        """TP / (TP + FP): the share of the prediction that is right."""
        return _ratio(self.tp, self.tp + self.fp)

    @property
    def recall(self) -> Any:
        """TP / (TP + FN): the share of the target that is found."""
        return _ratio(self.tp, self.tp + self.fn)

    @property
    def accuracy(self) -> Any:
        """(TP + TN) / all pixels."""
        return _ratio(self.tp + self.tn, self.tp + self.fp + self.fn + self.tn)

    def sum(self, axis: int | tuple[int, ...] | None = None) -> Counts:
        """Pool the counts: over everything, or with ``axis=0`` over images, keeping the classes."""
        last = np.ndim(self.tp) - 1
        keeps_classes = axis is not None and not {-1, last} & set(np.atleast_1d(axis))
        return self.map(lambda count: np.sum(count, axis=axis), self.classes if keeps_classes else None)

    def map(self, change: Callable[[Any], Any], classes: tuple[int, ...] | None = None) -> Counts:
        """Do the same to all four counts: ``counts.map(lambda n: n[:10])`` keeps ten images."""
        return Counts(change(self.tp), change(self.fp), change(self.fn), change(self.tn), classes)

    def __repr__(self) -> str:
        counts = map(np.asarray, (self.tp, self.fp, self.fn, self.tn))
        tp, fp, fn, tn = (np.array2string(count, separator=", ").replace("\n", "") for count in counts)
        classes = "" if self.classes is None else f", classes={self.classes}"
        return f"Counts(tp={tp}, fp={fp}, fn={fn}, tn={tn}{classes})"


def count_pixels(
    pred: ArrayLike, target: ArrayLike, *, valid: ArrayLike | None = None, spatial_dims: int = 2
) -> Counts:
    """Count TP, FP, FN and TN for each pair of binary masks.

    Parameters
    ----------
    pred, target : array_like
        Masks of one shape: bool, or numbers that are all 0 or 1.
    valid : array_like, optional
        A mask of the same shape. Pixels outside it are not counted at all.
    spatial_dims : int
        How many of the last axes form one image: 2, or 3 for volumes.

    Returns
    -------
    Counts
        With the leading axes kept: (H, W) gives scalars and (N, 1, H, W) gives (N, 1).

    Examples
    --------
    >>> count_pixels([[1, 1], [0, 0]], [[1, 0], [0, 0]])
    Counts(tp=1, fp=1, fn=0, tn=2)
    """
    region = {} if valid is None else {"valid": valid}
    masks = same_shape(_checked_dims(spatial_dims), pred=pred, target=target, **region)
    return _from_areas(*tally.binary_areas(masks, spatial_dims))


def count_labels(
    pred: ArrayLike,
    target: ArrayLike,
    classes: int | Sequence[int],
    *,
    ignore: int | Sequence[int] | None = None,
    spatial_dims: int = 2,
) -> Counts:
    """Count each class of a pair of label maps against all the others.

    Parameters
    ----------
    pred, target : array_like
        One class id per pixel. An id that is in neither `classes` nor `ignore` is an error.
    classes : int or sequence of int
        The ids, background included. A number C stands for 0 to C - 1.
    ignore : int or sequence of int, optional
        Pixels with this id in the *target* are not counted for any class. To count a
        class's pixels but leave its score out of a mean, use ``aggregate(exclude=...)``.
    spatial_dims : int
        How many of the last axes form one image.

    Returns
    -------
    Counts
        The leading axes, then one entry per class.

    Examples
    --------
    >>> count_labels([[0, 1, 0, 1]], [[0, 1, 1, 255]], 2, ignore=255).iou
    array([0.5, 0.5])
    """
    maps = same_shape(_checked_dims(spatial_dims), pred=pred, target=target)
    ids = _ids("classes", classes)
    if np.ndim(classes) == 0:
        ids = tuple(range(min(ids[0], MAX_CLASSES + 1)))
    if not 0 < len(ids) <= MAX_CLASSES or len(set(ids)) < len(ids):
        raise ValueError(f"classes must name 1 to {MAX_CLASSES:,} different ids.")
    void = () if ignore is None or np.size(ignore) == 0 else _ids("ignore", ignore)
    both, predicted, wanted, pixels = tally.label_areas(maps, ids, void, spatial_dims)
    return _from_areas(both, predicted, wanted, pixels, ids)


def threshold_sweep(prob: ArrayLike, target: ArrayLike, thresholds: ArrayLike) -> Counts:
    """Global counts of ``binarize(prob, t)`` for every threshold t, in one pass.

    Parameters
    ----------
    prob : array_like
        Scores of any shape. NaN is an error.
    target : array_like
        A mask of the same shape.
    thresholds : array_like
        In any order.

    Returns
    -------
    Counts
        One entry per threshold, pooled over all pixels.

    Examples
    --------
    >>> threshold_sweep([[0.9, 0.6, 0.2]], [[1, 0, 0]], [0.1, 0.5, 0.8]).fp
    array([2, 1, 0])
    """
    prob, target = same_shape(1, prob=prob, target=target)
    return _from_areas(*tally.areas_above(prob, target, as_thresholds(thresholds, prob)))


def _from_areas(both: Any, pred: Any, target: Any, pixels: Any, ids: tuple[int, ...] | None = None) -> Counts:
    """From the sizes of A ∩ B, B, A and the image to the four counts."""
    return Counts(both, pred - both, target - both, pixels - pred - target + both, ids)


def _ratio(top: Any, bottom: Any) -> Any:
    with np.errstate(invalid="ignore"):
        return np.true_divide(top, bottom)


def _checked_dims(spatial_dims: int) -> int:
    if not isinstance(spatial_dims, int | np.integer) or spatial_dims < 1:
        raise ValueError(f"spatial_dims is {spatial_dims!r}. Use 2 for images or 3 for volumes.")
    return spatial_dims


def _ids(name: str, ids: ArrayLike) -> tuple[int, ...]:
    array = as_numbers(name, ids)
    if array.dtype.kind not in "iu" or array.ndim > 1:
        raise ValueError(f"{name} is {ids!r}. Pass a whole number or a list of whole numbers.")
    return tuple(array.ravel().tolist())
