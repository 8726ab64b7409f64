"""Four integers hold all that an overlap score knows about a pair of masks."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import tally
from .masks import as_bool, as_numbers, as_thresholds, same_shape

SMALL = 1 << 18  # pixels of one image; a stack is slower to count plainly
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
        The ids of the classes. None if no axis holds classes.
    class_axis : int
        The axis that holds them, counted from the end: the last, unless `map` has moved it.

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
    class_axis: int = -1

    @property
    def iou(self) -> Any:
        """TP / (TP + FP + FN): the Jaccard index."""
        return ratio(self.tp, self.tp + self.fp + self.fn)

    @property
    def dice(self) -> Any:
        """2 TP / (2 TP + FP + FN): the F1 score."""
        return ratio(2 * self.tp, 2 * self.tp + self.fp + self.fn)

    @property
    def precision(self) -> Any:
        """TP / (TP + FP): the share of the prediction that is right."""
        return ratio(self.tp, self.tp + self.fp)

    @property
    def recall(self) -> Any:
        """TP / (TP + FN): the share of the target that is found."""
        return ratio(self.tp, self.tp + self.fn)

    @property
    def accuracy(self) -> Any:
        """(TP + TN) / all pixels."""
        return ratio(self.tp + self.tn, self.tp + self.fp + self.fn + self.tn)

    def sum(self, axis: int | tuple[int, ...] | None = None) -> Counts:
        """Pool the counts: over everything, or with ``axis=0`` over images, keeping the classes."""
        tp, fp, fn, tn = (np.sum(count, axis=axis) for count in self._four)
        ndim = np.ndim(self.tp)
        left = [] if axis is None else np.delete(np.arange(-ndim, 0), axis).tolist()
        if self.class_axis not in left:
            return Counts(tp, fp, fn, tn)
        return Counts(tp, fp, fn, tn, self.classes, left.index(self.class_axis) - len(left))

    def map(self, change: Callable[[Any], Any], classes: tuple[int, ...] | None = None) -> Counts:
        """Select, reorder or add up all four counts alike: ``counts.map(lambda n: n[:10])`` keeps ten images.

        Each class keeps its id wherever it goes. If `change` makes new classes, name them with `classes`.
        """
        tp, fp, fn, tn = map(change, self._four)
        if classes is not None or self.classes is None:
            return Counts(tp, fp, fn, tn, classes)
        return Counts(tp, fp, fn, tn, *self._follow_classes(self.classes, change))

    def _follow_classes(self, ids: tuple[int, ...], change: Callable[[Any], Any]) -> tuple[Any, int]:
        """Send each count's place on the class axis through `change`, and see where the places come out."""
        ones = np.ones_like(self.tp)
        places = ones.cumsum(axis=self.class_axis)
        weight, total, squares = (np.asarray(change(probe), float) for probe in (ones, places, places**2))
        # An entry that is made of one class alone has places with no variance.
        if weight.any() and np.allclose(squares * weight, total**2, rtol=1e-12):
            for axis in range(-1, -weight.ndim - 1, -1):
                others = tuple(range(-weight.ndim, axis)) + tuple(range(axis + 1, 0))
                found = ratio(total.sum(others, keepdims=True), weight.sum(others, keepdims=True))
                if np.allclose(found * weight, total, rtol=1e-12) and np.unique(found).size == found.size:
                    return tuple(ids[round(place) - 1] for place in found.flat), axis
        return None, -1

    @property
    def _four(self) -> tuple[Any, ...]:
        return self.tp, self.fp, self.fn, self.tn

    def __repr__(self) -> str:
        tp, fp, fn, tn = (np.array2string(np.asarray(n), separator=", ").replace("\n", "") for n in self._four)
        classes = "" if self.classes in (None, (0,)) else f", classes={self.classes}"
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
        With the leading axes kept: (H, W) gives scalars and (N, H, W) gives (N,). With more
        leading axes, as in (N, C, H, W), the last of them holds the classes 0 to C - 1.

    Examples
    --------
    >>> count_pixels([[1, 1], [0, 0]], [[1, 0], [0, 0]])
    Counts(tp=1, fp=1, fn=0, tn=2)
    """
    region = {} if valid is None else {"valid": valid}
    masks = same_shape(_checked_dims(spatial_dims), pred=pred, target=target, **region)
    leading = masks[0].shape[:-spatial_dims]
    classes = tuple(range(leading[-1])) if len(leading) > 1 else None
    if masks[0].size > (SMALL // 16 if leading else SMALL):  # the same counts, in less time and memory
        both, predicted, wanted, pixels = tally.binary_areas(masks, spatial_dims)
        return from_areas(both, predicted, wanted, pixels, classes)

    area: Any = np.count_nonzero
    if leading:
        area = partial(np.add.reduce, axis=tuple(range(-spatial_dims, 0)), dtype=np.int64)
    pred, target = as_bool("pred", masks[0]), as_bool("target", masks[1])
    pixels = math.prod(pred.shape[-spatial_dims:])
    if region:
        valid = as_bool("valid", masks[2])
        pred, target, pixels = pred & valid, target & valid, area(valid)

    tp = np.int64(area(pred & target))
    fp = area(pred) - tp
    fn = area(target) - tp
    tn = pixels - tp - fp - fn
    return Counts(tp, fp, fn, tn, classes)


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
    return from_areas(both, predicted, wanted, pixels, ids)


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
    return from_areas(*tally.areas_above(prob, target, as_thresholds(thresholds, prob)))


def from_areas(both: Any, pred: Any, target: Any, pixels: Any, ids: tuple[int, ...] | None = None) -> Counts:
    """From the sizes of A ∩ B, B, A and the image to the four counts."""
    return Counts(both, pred - both, target - both, pixels - pred - target + both, ids)


def ratio(top: Any, bottom: Any) -> Any:
    """top / bottom, and NaN at 0/0."""
    if type(bottom) is np.int64 and bottom:  # for one pair, errstate would take longer than the counting
        return top / bottom
    with np.errstate(invalid="ignore"):
        return np.true_divide(top, bottom)


def _checked_dims(spatial_dims: int) -> int:
    if not isinstance(spatial_dims, (int, np.integer)) or spatial_dims < 1:
        raise ValueError(f"spatial_dims is {spatial_dims!r}. Use 2 for images or 3 for volumes.")
    return spatial_dims


def _ids(name: str, ids: ArrayLike) -> tuple[int, ...]:
    array = as_numbers(name, ids)
    if array.dtype.kind not in "iu" or array.ndim > 1:
        raise ValueError(f"{name} is {ids!r}. Pass a whole number or a list of whole numbers.")
    return tuple(array.ravel().tolist())
