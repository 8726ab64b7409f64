"""Lays a prediction on its target's grid, or says why the two have none in common."""

from itertools import product

import numpy as np
from PIL import Image

from ..errors import InputError
from .formats import Raster

SLACK = 0.1  # of a voxel: headers hold rounded numbers


def onto(
    codes: np.ndarray, source: Raster, target: Raster, names: tuple[str, str], resize: bool
) -> tuple[np.ndarray, set[str]]:
    """The codes of `source` in the shape and orientation of `target`, and what was done to them."""
    shape, done, fits = target.values.shape, set(), True
    if codes.ndim != len(shape) and _squeezed(codes.shape) == _squeezed(shape):
        codes = codes.reshape(shape)
    if codes.ndim == len(shape) and _placed(source.affine) and _placed(target.affine):
        assert source.affine is not None and target.affine is not None
        codes, affine = _reoriented(codes, source.affine, target.affine)
        fits = _same_box(np.linalg.solve(target.affine, affine), codes.shape, shape)
        if not np.array_equal(affine, source.affine):
            done.add("reoriented")
        elif not fits and codes.shape == shape and _lost_its_place(affine, target.affine):
            fits, done = True, {"affine"}
    elif source.spacing is not None and target.spacing is not None and codes.ndim == len(shape):
        fits = not (abs(source.spacing * codes.shape / (target.spacing * shape) - 1) > 0.01).any()

    sizes = f"{names[0]} has size {size(codes.shape)} but {names[1]} has size {size(shape)}"
    if codes.shape != shape and sorted(codes.shape) == sorted(shape):
        raise InputError(
            f"{sizes}: the axis order differs, as in (z, y, x) against (x, y, z). "
            "Transpose the array before you save it. Resizing would give a wrong score."
        )
    if not fits:
        raise InputError(
            f"{names[0]} and {names[1]} lie on different grids: {_grid(source)}, against {_grid(target)}. "
            "Resample the first onto the second or, if only its header is wrong, save it with the second's affine."
        )
    if codes.shape == shape:
        return codes, done
    if not resize or codes.ndim != len(shape):
        raise InputError(f"{sizes}. Pass --resize to scale the prediction to the target.")
    return _resized(codes, shape), done | {"resized"}


def size(shape: tuple[int, ...]) -> str:
    return "×".join(f"{length:g}" for length in shape)


def _squeezed(shape: tuple[int, ...]) -> list[int]:
    return [length for length in shape if length > 1]


def _placed(affine: np.ndarray | None) -> bool:
    return affine is not None and bool(np.isfinite(affine).all() and np.linalg.det(affine))


def _grid(raster: Raster) -> str:
    assert raster.spacing is not None
    text = f"{size(raster.values.shape)} voxels of {size(tuple(raster.spacing))}"
    if raster.affine is None or not _placed(raster.affine):
        return text
    origin, axes = ((part.round(2) + 0).tolist() for part in (raster.affine[:3, 3], _directions(raster.affine).T))
    return f"{text} from {origin} along {axes}"


def _directions(affine: np.ndarray) -> np.ndarray:
    return affine[:3, :3] / np.linalg.norm(affine[:3, :3], axis=0)


def _reoriented(codes: np.ndarray, affine: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Flip and swap the axes so that each runs nearest to one of `wanted`. No value changes."""
    from nibabel import affines, orientations

    turn = orientations.io_orientation(affines.from_matvec(np.linalg.solve(_directions(wanted), _directions(affine))))
    volume = np.atleast_3d(codes)
    turned = orientations.apply_orientation(volume, turn)
    flat = codes.ndim == 2 and turned.shape[2] == 1
    return turned[..., 0] if flat else turned, affine @ orientations.inv_ornt_aff(turn, volume.shape)


def _same_box(to_target: np.ndarray, shape: tuple[int, ...], target_shape: tuple[int, ...]) -> bool:
    """Whether the corners of the two volumes coincide. Resamplers differ by half a voxel on where a corner is."""
    ours, theirs = (np.array([*lengths, 1][:3]) for lengths in (shape, target_shape))
    corners = np.array(list(product((-0.5, 0.5), repeat=3))) * (theirs > 1)
    found = (corners * ours + (ours - 1) / 2) @ to_target[:3, :3].T + to_target[:3, 3]
    return bool((abs(found - (corners * theirs + (theirs - 1) / 2)) <= SLACK + abs(theirs / ours - 1) / 2).all())


def _lost_its_place(affine: np.ndarray, other: np.ndarray) -> bool:
    """Some converters keep a tilted scan's voxels and their size, and drop both its tilt and its origin."""
    straight = [np.allclose(abs(_directions(one)).max(axis=0), 1, rtol=0, atol=1e-6) for one in (affine, other)]
    voxels = [np.linalg.norm(one[:3, :3], axis=0) for one in (affine, other)]
    moved = not np.allclose(affine[:3, 3], other[:3, 3], atol=1)
    return straight[0] != straight[1] and moved and np.allclose(voxels[0], voxels[1], rtol=1e-3)


def _resized(codes: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Pillow's nearest-neighbour resize, along any number of axes."""
    for axis, length in enumerate(shape):
        positions = Image.fromarray(np.arange(codes.shape[axis], dtype=np.int32)[None])
        codes = codes.take(np.asarray(positions.resize((length, 1), Image.Resampling.NEAREST))[0], axis)
    return codes
