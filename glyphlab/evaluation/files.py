"""Opens a mask file with the reader of its format."""

import hashlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from ..errors import InputError
from ..masks import as_numbers
from . import formats
from .formats import Raster


class MaskFile(NamedTuple):
    """The images of a file: one, or those of a stack."""

    name: str
    rasters: list[Raster]
    sha256: str


def is_scan(source: object) -> bool:
    """Whether the format holds one volume, and never a stack."""
    return isinstance(source, str) and source.lower().endswith((".nii", ".nii.gz", ".nrrd"))


def read(source: Any, role: str, volume: bool) -> MaskFile:
    """Open a path or an array. With `volume`, three axes are one case and not a stack."""
    name = source if isinstance(source, str) else role
    try:
        return MaskFile(name, *_decoded(source, volume))
    except InputError as error:
        problem = str(error)
    except Image.UnidentifiedImageError:
        problem = "cannot be read: it is damaged, or not an image."
    except Image.DecompressionBombError:
        problem = f"is over the limit of {formats.MAX_PIXELS:,} pixels. Cut it into tiles."
    except ModuleNotFoundError as error:
        wanted = "nibabel pynrrd" if is_scan(source) else error.name
        problem = f"needs a library that is not installed. Run: pip install {wanted}"
    except Exception as error:  # each decoder has errors of its own for a damaged file
        problem = f"cannot be read: {error}"
    raise InputError(f"{name} {problem}")


def _decoded(source: Any, volume: bool) -> tuple[list[Raster], str]:
    if not isinstance(source, str):
        values = as_numbers("the array", source)
        return formats.array(values, volume), hashlib.sha256(np.ascontiguousarray(values).data).hexdigest()
    if is_scan(source) or source.lower().endswith(".npy"):
        with open(source, "rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        if is_scan(source):
            return [(formats.nrrd if source.lower().endswith(".nrrd") else formats.nifti)(source)], digest
        return formats.array(as_numbers("it", np.lib.format.open_memmap(source, "r")), volume), digest
    data = Path(source).read_bytes()
    pages = list((formats.tiff if data.startswith((b"II", b"MM")) else formats.picture)(data))
    if len({(page.palette, page.channels) for page in pages}) > 1:
        pages = list(_on_one_palette(pages))
    if volume and len(pages) > 1:
        pages = [replace(pages[0], values=np.stack([page.values for page in pages]))]
    return pages, hashlib.sha256(data).hexdigest()


def _on_one_palette(pages: list[Raster]) -> Iterator[Raster]:
    """Pages may each number their colours anew. Give every colour the id that it has on the first."""
    if not all(page.palette or page.channels > 1 or page.values.dtype == np.uint8 for page in pages):
        raise InputError("has pages of different depths. Save them all alike.")
    first = pages[0].palette
    held = {colour for page in pages for colour in np.unique(page.colours()).tolist()}
    palette = first + tuple(sorted(held - set(first)))
    known, ids = np.unique(palette, return_index=True)
    for page in pages:
        if first:
            values = ids.astype(np.min_scalar_type(len(palette)))[known.searchsorted(page.colours())]
            yield replace(page, values=values, palette=palette, channels=1)
        else:
            yield replace(page, values=page.colours(), palette=(), channels=4)
