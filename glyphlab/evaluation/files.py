"""Opens a mask file as arrays of stored values. What the values mean is decided in `meaning`."""

import hashlib
import io
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from PIL import Image

from ..errors import InputError
from ..masks import as_numbers

MAX_PIXELS = 80_000_000  # of one image
MAX_VOXELS = 500_000_000  # of one volume, or all pages of one image file
FORMATS = ("PNG", "GIF", "BMP", "PPM", "JPEG", "TIFF")  # TIFF last: trying it loads all of Pillow's plugins


@dataclass(frozen=True)
class Raster:
    """One image or volume, with one number a pixel."""

    values: np.ndarray
    palette: tuple[int, ...] = ()  # 0xRRGGBB for each value
    rgb: bool = False  # the values are themselves 0xRRGGBB
    lossy: bool = False


@dataclass(frozen=True)
class MaskFile:
    """The images of a file: one, or those of a stack."""

    count: int
    rasters: Iterator[Raster]
    sha256: str
    affine: np.ndarray | None = None


def is_nifti(source: object) -> bool:
    return isinstance(source, str) and source.lower().endswith((".nii", ".nii.gz"))


def read(source: Any, volume: bool) -> MaskFile:
    """Open a path or an array. With `volume`, three axes are one case and not a stack."""
    if not isinstance(source, str):
        with _reading("The array"):
            array = as_numbers("the array", source)
        return _from_array("The array", array, volume, hashlib.sha256(np.ascontiguousarray(array).data).hexdigest())
    with _reading(source):
        if not is_nifti(source) and not source.lower().endswith(".npy"):
            return _read_image(source, volume)
        with open(source, "rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        if is_nifti(source):
            return _read_nifti(source, digest)
        return _from_array(source, as_numbers("it", np.lib.format.open_memmap(source, "r")), volume, digest)


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Image.UnidentifiedImageError:
        raise InputError(f"{name} cannot be read: it is damaged, or not an image.") from None
    except Image.DecompressionBombError:
        raise InputError(f"{name} is over the limit of {MAX_PIXELS:,} pixels. Cut it into tiles.") from None
    except Exception as error:  # each decoder has errors of its own for a damaged file
        raise InputError(f"{name} cannot be read: {error}") from None


def _within_limit(name: str, shape: tuple[int, ...]) -> None:
    limit = MAX_PIXELS if len(shape) == 2 else MAX_VOXELS
    if math.prod(shape) > limit:
        raise InputError(f"{name} has shape {shape}, over the limit of {limit:,} pixels. Cut it into tiles.")


def _read_image(path: str, volume: bool) -> MaskFile:
    with open(path, "rb") as file:
        data = file.read()
    image = Image.open(io.BytesIO(data), formats=FORMATS)
    pages = getattr(image, "n_frames", 1)
    _within_limit(path, image.size[::-1])
    _within_limit(path, (pages, *image.size[::-1]))
    rasters = []
    for number in range(pages):
        image.seek(number)
        _within_limit(path, image.size[::-1])
        rasters.append(_raster(image))
    if volume:
        rasters = [replace(rasters[0], values=np.stack([raster.values for raster in rasters]))]
    return MaskFile(len(rasters), iter(rasters), hashlib.sha256(data).hexdigest())


def _raster(image: Image.Image) -> Raster:
    lossy = image.format in ("JPEG", "MPO") or image.info.get("compression") == "jpeg"
    if image.mode == "P":
        colours = np.array(image.getpalette() or [], np.uint8).reshape(-1, 3)
        values = np.asarray(image)
        used = colours[np.flatnonzero(image.histogram()[: len(colours)])]
        if not colours.any() or values.max() >= len(colours) or len(np.unique(used, axis=0)) < len(used):
            # The colours do not tell the entries apart, so transparency or the ids must.
            return _raster(image.convert("RGBA")) if image.has_transparency_data else Raster(values)
        if (colours == colours[:, :1]).all():
            return Raster(colours[:, 0].take(values))
        return Raster(values, palette=tuple(_packed(colours).tolist()))
    if image.mode == "1":
        image = image.convert("L")
    if len(image.getbands()) == 1:
        values = np.asarray(image)
        return Raster(values.astype(np.uint16) if (image.format, image.mode) == ("PPM", "I") else values, lossy=lossy)

    if image.mode != "RGB":
        image = image.convert("RGBA")
    bands = [np.asarray(band) for band in image.split()]
    if len(bands) == 4 and bands[3].min() < 255:
        alpha, colour = bands[3], _packed(np.stack(bands[:3], axis=-1))
        seen = colour[alpha > 0] if alpha.any() else colour.ravel()
        if seen.min() == seen.max() and (seen[0] in (0, 0xFFFFFF) or len(np.unique(alpha)) > 2 or not alpha.any()):
            return Raster(alpha)  # one ink on a clear ground: the opacity is the mask
        if alpha.any():
            bands = [band * (alpha > 0) for band in bands]
    if np.array_equal(bands[0], bands[1]) and np.array_equal(bands[0], bands[2]):
        return Raster(bands[0], lossy=lossy)
    return Raster(_packed(np.stack(bands[:3], axis=-1)), rgb=True, lossy=lossy)


def _packed(rgb: np.ndarray) -> np.ndarray:
    return rgb[..., 0].astype(np.int32) << 16 | rgb[..., 1].astype(np.int32) << 8 | rgb[..., 2]


def _read_nifti(path: str, digest: str) -> MaskFile:
    try:
        import nibabel
    except ImportError:
        raise InputError(f"{path} is a NIfTI file. To read it, run: pip install nibabel") from None
    image: Any = nibabel.load(path)
    _within_limit(path, image.shape)
    if math.prod(image.shape[3:]) > 1:
        raise InputError(f"{path} has shape {image.shape}. Save one 3-D label map per file.")
    values = as_numbers("it", image.dataobj).reshape(image.shape[:3])
    return MaskFile(1, iter([Raster(values)]), digest, image.affine)


def _from_array(name: str, array: np.ndarray, volume: bool, digest: str) -> MaskFile:
    shape = array.shape
    if array.ndim == 4 and shape[1] == 1:
        array = array[:, 0]
    elif array.ndim > 2 and shape[-1] == 1 and not volume:
        array = array[..., 0]
    elif array.ndim == 3 and shape[2] <= 4 and min(shape[:2]) > 8 and not volume:
        raise InputError(f"{name} has shape {shape}, which looks like colours or class scores. Save one id per pixel.")
    if array.ndim not in (2, 3):
        raise InputError(
            f"{name} has shape {shape}. Use (H, W), or a stack (N, H, W) or (N, 1, H, W). "
            "Turn one channel per class into ids with argmax."
        )
    stack = array[None] if volume or array.ndim == 2 else array
    _within_limit(name, stack.shape[1:])
    return MaskFile(len(stack), map(Raster, stack), digest)
