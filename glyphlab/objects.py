"""Objects in place of pixels: boxes, matching and panoptic quality.

An instance mask gives each object's pixels an id of its own, and the background 0. The ids are only names.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from . import tally
from .counts import ratio
from .masks import as_numbers, same_shape


def box_iou(pred: ArrayLike, target: ArrayLike) -> np.ndarray:
    """The IoU of every predicted box with every target box.

    Parameters
    ----------
    pred, target : array_like, shape (4,) or (N, 4)
        ``(top, left, bottom, right)``, ending as a slice does: the height is ``bottom - top``.
        ``(x1, y1, x2, y2)`` gives the same result. A list of no boxes is allowed.

    Returns
    -------
    float, or ndarray with an axis for each list
        A row for each predicted box. NaN where both boxes have no area.

    Examples
    --------
    >>> box_iou([0, 0, 2, 2], [[0, 1, 2, 3], [0, 2, 2, 4]]).tolist()
    [0.3333333333333333, 0.0]
    """
    first, second = _boxes("pred", pred), _boxes("target", target)
    if first.ndim == second.ndim == 2:
        first = first[:, None]

    def overlap(start: int, end: int) -> np.ndarray:
        length = np.minimum(first[..., end], second[..., end]) - np.maximum(first[..., start], second[..., start])
        return np.maximum(length, 0)

    both = overlap(0, 2) * overlap(1, 3)
    a, b = ((box[..., 2:] - box[..., :2]).prod(axis=-1) for box in (first, second))
    return ratio(both, a + b - both)


@dataclass(frozen=True, eq=False)
class Matches:
    """Which objects were found. Each score is NaN at 0/0.

    Attributes
    ----------
    pairs : ndarray of int, shape (tp, 2)
        The predicted id and the target id of each match.
    ious : ndarray, shape (tp,)
    tp, fp, fn : int
        Matches, predicted objects without one, and target objects without one.
    precision, recall, f1 : float
        Of objects. Papers call this F1 the recognition quality, RQ.
    mean_iou : float
        Of the matches: the segmentation quality, SQ.
    pq : float
        Panoptic quality: ``ious.sum() / (tp + fp / 2 + fn / 2)``, which is ``f1 * mean_iou`` if there is a match.
    """

    pairs: np.ndarray
    ious: np.ndarray
    fp: int
    fn: int

    @property
    def tp(self) -> int:
        return len(self.ious)

    @property
    def precision(self) -> float:
        return float(ratio(self.tp, self.tp + self.fp))

    @property
    def recall(self) -> float:
        return float(ratio(self.tp, self.tp + self.fn))

    @property
    def f1(self) -> float:
        return float(ratio(2 * self.tp, 2 * self.tp + self.fp + self.fn))

    @property
    def mean_iou(self) -> float:
        return float(ratio(self.ious.sum(), self.tp))

    @property
    def pq(self) -> float:
        return float(ratio(2 * self.ious.sum(), 2 * self.tp + self.fp + self.fn))

    def __repr__(self) -> str:
        return f"Matches(tp={self.tp}, fp={self.fp}, fn={self.fn}, pq={self.pq:.4f})"


def match_objects(pred: ArrayLike, target: ArrayLike, *, threshold: float = 0.5) -> Matches:
    """Match objects whose IoU is strictly above the threshold.

    Parameters
    ----------
    pred, target : array_like of whole numbers, shape (H, W) or (D, H, W)
        The instance masks of one image or one volume, never a batch. All objects are of one class.
    threshold : float
        From 0.5 to below 1. An object then has at most one match, so there is nothing to choose.

    Returns
    -------
    Matches
        With no object on one side, PQ is 0. With none on either, it is NaN.

    Examples
    --------
    >>> match_objects([[7, 7, 7, 0, 0, 9]], [[1, 1, 1, 1, 0, 0]])
    Matches(tp=1, fp=1, fn=0, pq=0.5000)
    """
    if not 0.5 <= threshold < 1:
        raise ValueError(f"threshold is {threshold!r}. Use 0.5 to below 1: under 0.5 an object can have two matches.")
    pred, target = same_shape(0, pred=pred, target=target)
    if pred.ndim not in (2, 3):
        raise ValueError(f"pred has shape {pred.shape}. Pass one instance mask with 2 or 3 axes.")
    for name, mask in (("pred", pred), ("target", target)):
        if mask.dtype.kind == "b":
            raise ValueError(f"{name} is a bool mask, with no ids. Number its objects with label_components first.")
    if pred.flags.f_contiguous:  # any order of the pixels will do, and this one needs no copy
        pred, target = pred.T, target.T

    # In place of single pixels, take groups that have the same two ids.
    _, pred, target, pixels = tally.meetings(pred.reshape(1, -1), target.reshape(1, -1))
    pred_ids, p = _numbered("pred", pred)
    target_ids, t = _numbered("target", target)
    b, a = np.bincount(p, pixels), np.bincount(t, pixels)

    shared = np.flatnonzero((p > 0) & (t > 0))
    meetings, which = np.unique(p[shared].astype(np.int64) * len(target_ids) + t[shared], return_inverse=True)
    p, t = np.divmod(meetings, len(target_ids))
    i = np.bincount(which, pixels[shared])
    ious = i / (a[t] + b[p] - i)

    found = ious > threshold
    pairs = np.stack([pred_ids[p[found]], target_ids[t[found]]], axis=1)
    return Matches(pairs, ious[found], *(int(np.count_nonzero(sizes[1:])) - len(pairs) for sizes in (b, a)))


def _numbered(name: str, ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A list of ids that begins with the background's, and each entry's place in it."""
    largest = ids.max().item()
    if not 0 <= ids.min().item() <= largest < 2**63 or (ids.dtype.kind == "f" and (ids % 1).any()):
        raise ValueError(f"{name} must hold object ids: whole numbers, with 0 for the background and none below it.")
    ids = ids.astype(np.int64)
    if largest <= len(ids):  # small ids are their own places
        return np.arange(int(largest) + 1), ids.astype(np.intp)
    different = np.union1d(ids, [0])
    return different, np.searchsorted(different, ids)


def _boxes(name: str, boxes: ArrayLike) -> np.ndarray:
    if getattr(boxes, "shape", None) in ((0,), (0, 4)) or (isinstance(boxes, list | tuple) and not boxes):
        return np.zeros((0, 4))
    array = as_numbers(name, boxes).astype(float)
    if array.ndim > 2 or array.shape[-1:] != (4,):
        raise ValueError(f"{name} has shape {array.shape}. Pass (top, left, bottom, right), or a list of such boxes.")
    if not (np.isfinite(array).all() and (array[..., 2:] >= array[..., :2]).all()):
        raise ValueError(f"{name} has a box that is not finite, or ends before it starts. Pass corners, not sizes.")
    return array
