"""Dice and IoU for the common cases, each a few lines on top of `count_pixels`."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .aggregate import aggregate
from .counts import Counts, count_pixels
from .masks import same_shape


def binary_mask_metrics(
    pred: ArrayLike, target: ArrayLike, empty_empty_value: float = 1.0
) -> tuple[np.ndarray, np.ndarray]:
    """IoU and Dice of each image.

    Parameters
    ----------
    pred, target : array_like, shape (N, 1, H, W)
        Binary masks. Other leading axes are kept too.
    empty_empty_value : float
        The score of a pair with no foreground in either mask, from 0 to 1, or NaN.

    Returns
    -------
    iou, dice : ndarray, shape (N, 1)

    Examples
    --------
    >>> binary_mask_metrics([[[[1, 1]]], [[[0, 0]]]], [[[[1, 0]]], [[[0, 0]]]])[0]
    array([[0.5],
           [1. ]])
    """
    if empty_empty_value < 0 or empty_empty_value > 1:
        raise ValueError(f"empty_empty_value is {empty_empty_value}. Use a score from 0 to 1, or NaN.")
    counts = count_pixels(pred, target)
    empty = counts.tp + counts.fp + counts.fn == 0
    iou, dice = (np.where(empty, empty_empty_value, score)[()] for score in (counts.iou, counts.dice))
    return iou, dice


def global_binary_metrics(pred: ArrayLike, target: ArrayLike) -> tuple[float, float]:
    """IoU and Dice of all pixels pooled: TP, FP and FN are summed first.

    Parameters
    ----------
    pred, target : array_like, shape (N, 1, H, W) or (N, H, W)

    Returns
    -------
    iou, dice : float

    Raises
    ------
    ValueError
        If every pair is empty, because the score is then 0/0.

    Examples
    --------
    >>> global_binary_metrics([[[1, 1]], [[1, 0]]], [[[1, 0]], [[0, 0]]])
    (0.3333333333333333, 0.5)
    """
    counts = _count_one_class(pred, target)
    return aggregate(counts, "iou", over="pixels").value, aggregate(counts, "dice", over="pixels").value


def dice_iou_multi(pred: ArrayLike, target: ArrayLike, *, metric: str = "iou") -> tuple[np.ndarray, float]:
    """Each class's mean over images, and the mean of those. Empty pairs count 1.

    Parameters
    ----------
    pred, target : array_like, shape (N, C, H, W)
        One binary mask per image and class.
    metric : {"iou", "dice"}

    Returns
    -------
    per_class_mean : ndarray, shape (C,)
    mean : float

    Examples
    --------
    >>> dice_iou_multi([[[[1, 1]], [[0, 0]]]], [[[[1, 0]], [[0, 0]]]])
    (array([0.5, 1. ]), 0.75)
    """
    pred, target = same_shape(0, pred=pred, target=target)
    if pred.ndim != 4:
        raise ValueError(f"pred and target have shape {pred.shape}. Give them four axes: (N, C, H, W).")
    if metric not in ("iou", "dice"):
        raise ValueError(f"metric is {metric!r}. Use 'iou' or 'dice'.")
    iou, dice = binary_mask_metrics(pred, target)
    per_class = (iou if metric == "iou" else dice).mean(axis=0)
    return per_class, float(per_class.mean())


def mask_scores(pred: ArrayLike, target: ArrayLike) -> dict[str, Any]:
    """The counts and scores of one pair, ready for `json.dumps`.

    Parameters
    ----------
    pred, target : array_like, shape (H, W)

    Returns
    -------
    dict
        ``tp fp fn tn iou dice pixel_accuracy empty_foreground_pair``. A score of 0/0 is None.

    Examples
    --------
    >>> scores = mask_scores([[0, 0]], [[0, 0]])
    >>> scores["iou"], scores["pixel_accuracy"], scores["empty_foreground_pair"]
    (None, 1.0, True)
    """
    counts = count_pixels(pred, target)
    if counts.tp.size != 1:
        raise ValueError(f"pred holds {counts.tp.size} masks. Pass one (H, W) pair, or use count_pixels.")
    empty = np.isnan(counts.iou).item()
    return {
        **{name: getattr(counts, name).item() for name in ("tp", "fp", "fn", "tn")},
        "iou": None if empty else counts.iou.item(),
        "dice": None if empty else counts.dice.item(),
        "pixel_accuracy": counts.accuracy.item(),
        "empty_foreground_pair": empty,
    }


def summarize(pred: ArrayLike, target: ArrayLike) -> tuple[float | None, float | None, float]:
    """Three IoUs of one set of masks, side by side.

    Parameters
    ----------
    pred, target : array_like, shape (N, H, W) or (N, 1, H, W)

    Returns
    -------
    global_iou : float or None
        All pixels pooled. None if every pair is empty.
    mean_nonempty : float or None
        The per-image mean with empty pairs skipped. None if every pair is empty.
    mean_empty_as_one : float
        The per-image mean with empty pairs counted as 1.

    Examples
    --------
    >>> summarize([[[1, 1]], [[0, 0]]], [[[1, 0]], [[0, 0]]])
    (0.5, 0.5, 0.75)
    """
    counts = _count_one_class(pred, target)
    as_one = aggregate(counts, "iou", over="images", empty="one")
    if as_one.empty_cases == as_one.used:
        return None, None, as_one.value
    pooled = aggregate(counts, "iou", over="pixels")
    return pooled.value, aggregate(counts, "iou", over="images", empty="skip").value, as_one.value


def _count_one_class(pred: ArrayLike, target: ArrayLike) -> Counts:
    counts = count_pixels(pred, target)
    if counts.tp.shape[1:] not in ((), (1,)):
        raise ValueError(
            f"pred and target have the leading axes {counts.tp.shape}. Pass (N, H, W) or (N, 1, H, W); "
            "for several classes or volumes use count_pixels and aggregate."
        )
    return counts
