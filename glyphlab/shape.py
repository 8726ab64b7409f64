"""What overlap misses: pieces, outlines and distances. SciPy is imported on first use.

As with IoU, a measure that compares two empty masks is NaN.
"""

from __future__ import annotations

import math
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from .counts import count_pixels
from .masks import as_bool, as_numbers, same_shape


def label_components(mask: ArrayLike, *, connectivity: int) -> np.ndarray:
    """Number the connected pieces of a mask 1, 2, ...; the background is 0.

    Parameters
    ----------
    mask : array_like, shape (H, W) or (D, H, W)
        One image or one volume, never a batch.
    connectivity : {4, 8} for an image, {6, 18, 26} for a volume
        How many neighbours a pixel has. With 4, pixels touch along an edge; with 8, a corner is enough.
        Voxels touch with a face (6), an edge too (18), or a corner too (26).

    Returns
    -------
    ndarray of int, of the mask's shape

    Examples
    --------
    >>> label_components([[1, 0], [0, 1]], connectivity=4).tolist()
    [[1, 0], [0, 2]]
    """
    from scipy import ndimage

    (mask,) = _single((2, 3), mask=mask)
    choices = (4, 8) if mask.ndim == 2 else (6, 18, 26)
    if connectivity not in choices:
        kind = "an image" if mask.ndim == 2 else "one volume (for a stack of images, pass one at a time)"
        raise ValueError(f"connectivity is {connectivity!r}, but mask is {kind}. Choose from {choices}.")
    return ndimage.label(mask, ndimage.generate_binary_structure(mask.ndim, choices.index(connectivity) + 1))[0]


def count_components(mask: ArrayLike, *, connectivity: int) -> int:
    """The number of connected pieces; 0 for an empty mask. Arguments as in `label_components`.

    Examples
    --------
    >>> [count_components([[1, 0], [0, 1]], connectivity=c) for c in (4, 8)]
    [2, 1]
    """
    return int(label_components(mask, connectivity=connectivity).max())


def inner_band(mask: ArrayLike, width: int) -> np.ndarray:
    """The mask less `width` erosions by a 3×3 square. Outside the image is background.

    Parameters
    ----------
    mask : array_like, shape (H, W)
    width : int
        In pixels, 1 or more.

    Returns
    -------
    ndarray of bool, shape (H, W)

    Examples
    --------
    >>> int(inner_band(np.ones((4, 4)), 1).sum())
    12
    """
    from scipy import ndimage

    if not isinstance(width, int | np.integer) or width < 1:
        raise ValueError(f"width is {width!r}. Use a whole number of pixels, 1 or more.")
    (mask,) = _single((2,), mask=mask)
    return mask & ~ndimage.minimum_filter(mask, 2 * min(width, *mask.shape) + 1, mode="constant")


def boundary_iou(pred: ArrayLike, target: ArrayLike, *, width: int | None = None) -> float:
    """The IoU of the two masks' inner bands (Cheng et al., 2021).

    Parameters
    ----------
    pred, target : array_like, shape (H, W)
    width : int, optional
        The band's width d in pixels. The default is 2% of the image's diagonal, at least 1.

    Returns
    -------
    float
        0 if one mask is empty, NaN if both are.

    Examples
    --------
    >>> boundary_iou([[1, 1, 0]], [[0, 1, 1]])
    0.3333333333333333
    """
    pred, target = _single((2,), pred=pred, target=target)
    if width is None:
        width = max(1, round(0.02 * math.hypot(*pred.shape)))
    return float(count_pixels(inner_band(pred, width), inner_band(target, width)).iou)


def hausdorff(pred: ArrayLike, target: ArrayLike, *, spacing: ArrayLike = 1.0) -> float:
    """The largest distance from a border pixel of either mask to the other's border.

    A border pixel has a background pixel, or the image's edge, beside one of its sides.

    Parameters
    ----------
    pred, target : array_like, shape (H, W) or (D, H, W)
        One image or one volume, never a batch.
    spacing : float or sequence of float
        The size of a pixel along each axis, rows first. The result is in its unit.

    Returns
    -------
    float
        Infinity if one mask is empty, NaN if both are.

    Examples
    --------
    >>> hausdorff([[1, 0, 0, 0]], [[1, 0, 0, 1]], spacing=(1, 0.5))
    1.5
    """
    return float(np.concatenate(_border_distances(pred, target, spacing)).max())


def hd95(pred: ArrayLike, target: ArrayLike, *, definition: str, spacing: ArrayLike = 1.0) -> float:
    """The 95th percentile of the border distances, which forgives a few stray pixels.

    Parameters
    ----------
    pred, target, spacing
        As in `hausdorff`.
    definition : {"joined", "larger"}
        Two are in use, so you must name one. ``"joined"`` takes the percentile of both
        directions together, as MedPy does. ``"larger"`` takes one percentile for each
        direction and returns the larger, as MONAI does.

    Returns
    -------
    float
        Infinity if one mask is empty, NaN if both are.

    Examples
    --------
    >>> [round(hd95([[1, 0, 0, 0]], [[1, 0, 0, 1]], definition=d), 2) for d in ("joined", "larger")]
    [2.7, 2.85]
    """
    definition = {"pooled": "joined", "directed": "larger"}.get(definition, definition)  # as saved labs name them
    if definition not in ("joined", "larger"):
        raise ValueError(f"definition is {definition!r}. Choose 'joined' or 'larger'.")
    directions = _border_distances(pred, target, spacing)
    if not np.isfinite(directions[0][0]):
        return float(directions[0][0])
    if definition == "joined":
        directions = [np.concatenate(directions)]
    return float(max(np.percentile(distances, 95) for distances in directions))


def surface_dice(pred: ArrayLike, target: ArrayLike, *, tolerance: float, spacing: ArrayLike = 1.0) -> float:
    """The share of both masks' border pixels that lie within `tolerance` of the other mask's border.

    Every border pixel weighs the same, as in MONAI by default. The surface-distance library
    weighs each piece of surface by its area, and so gives other values.

    Parameters
    ----------
    pred, target, spacing
        As in `hausdorff`.
    tolerance : float
        The largest distance that still counts as right, in the unit of `spacing`.

    Returns
    -------
    float
        0 if one mask is empty, NaN if both are.

    Examples
    --------
    >>> [surface_dice([[1, 1, 0, 0]], [[1, 1, 1, 0]], tolerance=t, spacing=0.5) for t in (0.4, 0.5)]
    [0.8, 1.0]
    """
    if not (isinstance(tolerance, Real) and 0 <= float(tolerance) < math.inf):
        raise ValueError(f"tolerance is {tolerance!r}. Pass one distance, 0 or more, in the unit of spacing.")
    reach = float(tolerance) * (1 + 1e-6)  # three steps of 0.1 are within 0.3, also if one was stored as float32
    distances = np.concatenate(_border_distances(pred, target, spacing, reach))
    return math.nan if np.isnan(distances[0]) else float(np.mean(distances <= reach))


def _border_distances(
    pred: ArrayLike, target: ArrayLike, spacing: ArrayLike, reach: float = math.inf
) -> list[np.ndarray]:
    """Each border pixel's distance to the other border: from pred, and from target. Beyond `reach` it is infinite."""
    from scipy.spatial import KDTree

    pred, target = _single((2, 3), pred=pred, target=target)
    step = as_numbers("spacing", spacing).astype(float)
    if step.shape not in ((), (pred.ndim,)) or not (np.isfinite(step) & (step > 0)).all():
        raise ValueError(f"spacing is {spacing!r}. Pass one positive size, or one for each of {pred.ndim} axes.")
    borders = _border(pred), _border(target)
    places = [np.flatnonzero(border) for border in borders]
    if not all(map(len, places)):
        return [np.array([np.inf if any(map(len, places)) else np.nan])]
    points = [np.stack(np.unravel_index(place, borders[0].shape), axis=1) * step for place in places]

    def one_way(start: int, to: int) -> np.ndarray:
        apart = ~borders[to].ravel()[places[start]]  # a pixel on both borders needs no search
        tree = KDTree(points[to], balanced_tree=False, compact_nodes=False)
        workers = -1 if len(apart) > 5000 else 1  # below that, starting threads costs more than it saves
        distances = np.zeros(len(apart))
        distances[apart] = tree.query(points[start][apart], distance_upper_bound=reach, workers=workers)[0]
        return distances

    return [one_way(0, 1), one_way(1, 0)]


def _border(mask: np.ndarray) -> np.ndarray:
    """The pixels that lack a neighbour along some axis."""
    inside = mask.copy()
    for axis in range(mask.ndim):
        pixels, kept = mask.swapaxes(0, axis), inside.swapaxes(0, axis)
        kept[1:] &= pixels[:-1]
        kept[:-1] &= pixels[1:]
        kept[0] = kept[-1] = False
    return np.not_equal(mask, inside, out=inside)


def _single(dims: tuple[int, ...], **named: ArrayLike) -> list[np.ndarray]:
    masks = same_shape(0, **named)
    if masks[0].ndim not in dims:
        axes = " or ".join(map(str, dims))
        raise ValueError(f"{next(iter(named))} has shape {masks[0].shape}. Pass one mask with {axes} axes.")
    return list(map(as_bool, named, masks))
