"""What counts as a mask, and how probabilities become one."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike


def binarize(prob: ArrayLike, threshold: float) -> np.ndarray:
    """Turn scores into a mask: ``prob > threshold``.

    Parameters
    ----------
    prob : array_like
        Probabilities, logits or grey values. NaN is an error.
    threshold : float
        On the scale of `prob`. It is compared at the precision of `prob`, so a
        float32 pixel stored as 0.1 is not above the threshold 0.1.

    Returns
    -------
    ndarray of bool

    Examples
    --------
    >>> binarize([0.4, 0.5, 0.6], 0.5)
    array([False, False,  True])
    """
    prob = as_numbers("prob", prob)
    cut = as_thresholds(threshold, prob)
    if cut.ndim:
        raise ValueError("threshold must be one number. For several, use threshold_sweep.")
    refuse_nan("prob", prob.max())
    return prob > cut


def as_numbers(name: str, values: ArrayLike) -> np.ndarray:
    """Return `values` as a non-empty array of real numbers, without copying an array."""
    if hasattr(values, "filled") and np.ma.is_masked(values):
        raise ValueError(f"{name} is a masked array. Fill it, and pass the pixels to count as valid=.")
    try:
        array = np.asarray(values)
    except (ValueError, TypeError, RuntimeError) as error:
        raise ValueError(f"{name} must be a rectangular array of numbers: {error}") from None
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{name} holds {array.dtype} values. Pass an array of booleans or numbers.")
    if array.size == 0:
        raise ValueError(f"{name} has shape {array.shape}: it holds nothing. An empty mask is all zeros.")
    return array


def same_shape(min_dims: int, **named: ArrayLike) -> list[np.ndarray]:
    """Return the arguments as arrays of one shape, with at least `min_dims` axes."""
    arrays = []
    for name, values in named.items():
        arrays.append(array := as_numbers(name, values))
        if array.shape != arrays[0].shape:
            raise ValueError(
                f"{next(iter(named))} has shape {arrays[0].shape} but {name} has shape {array.shape}. "
                "Nothing is broadcast or resized: give both the same shape."
            )
    if array.ndim < min_dims:
        first = next(iter(named))
        raise ValueError(
            f"{first} has shape {array.shape}, but an image needs {min_dims} axes here. "
            f"Add an axis with {first}[None], or set spatial_dims."
        )
    return arrays


def as_bool(name: str, mask: np.ndarray) -> np.ndarray:
    """Return a 0/1 array as bool, and refuse any other value."""
    if mask.dtype.kind == "b":
        return mask
    if mask.dtype.kind == "f":
        ones = mask == 1
        if (ones | (mask == 0)).all():
            return ones
    # Read as unsigned, a negative number is huge, so one maximum checks both ends.
    elif mask.view(mask.dtype.str.replace("i", "u")).max() <= 1:
        return mask.view(bool) if mask.itemsize == 1 else mask.astype(bool)
    raise _not_a_mask(name, mask)


def as_thresholds(thresholds: ArrayLike, prob: np.ndarray) -> np.ndarray:
    """Return thresholds at the precision in which `prob` is compared with them."""
    cuts = as_numbers("threshold", thresholds)
    refuse_nan("threshold", cuts.max())
    with np.errstate(over="ignore"):
        return cuts.astype(prob.dtype if prob.dtype.kind == "f" else np.float64)


def refuse_nan(name: str, largest: float) -> None:
    """Raise if an array holds NaN, which NumPy reports as its largest value."""
    if math.isnan(largest):
        raise ValueError(f"{name} holds NaN, which is neither foreground nor background. Find its source.")


def _not_a_mask(name: str, mask: np.ndarray) -> ValueError:
    refuse_nan(name, mask.max())
    strays = mask[(mask != 0) & (mask != 1)]
    low, high = strays.min(), strays.max()
    if low == high == 255:
        fix = f"If 255 is foreground, pass {name} == 255. If it marks void pixels, use valid= or ignore=."
    elif low > 0 and high < 1:
        fix = f"If these are probabilities, choose a threshold: binarize({name}, 0.5)."
    elif mask.dtype.kind == "f" and (strays != strays.round()).any():
        fix = f"If these are logits, use binarize({name}, 0); other scores need a threshold of their own."
    else:
        fix = "For class ids use count_labels; for grey values choose a threshold with binarize."
    held = f"{low}" if low == high else f"values such as {low} and {high}"
    return ValueError(f"{name} must hold only 0 and 1, but it holds {held}. {fix}")
