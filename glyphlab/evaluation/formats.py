"""Each format's own library decodes it. A reader gives the stored values, and does not say what they mean."""

import io
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from PIL import ExifTags, Image

from ..errors import InputError
from ..masks import as_numbers

MAX_PIXELS = 80_000_000  # of one image
MAX_VOXELS = 500_000_000  # of one volume, or all pages of one image file
AS_IDS = "Save one grey value or id for each pixel."


@dataclass(frozen=True)
class Raster:
    """One image or volume, with one number a pixel. A colour is 0xRRGGBBAA."""

    values: np.ndarray
    palette: tuple[int, ...] = ()  # the colour of each value
    channels: int = 1  # with 3, or with 4 for transparency, the values are themselves colours
    white: int | None = None  # if it is not the largest value of the dtype
    step: float = 0  # between two values that a scale factor allows
    spacing: np.ndarray | None = None
    affine: np.ndarray | None = None  # from an index to millimetres right, front and up
    traits: frozenset[str] = frozenset()

    def colours(self) -> np.ndarray:
        if self.palette:
            return np.array(self.palette, np.uint32)[self.values]
        return self.values if self.channels > 1 else self.values.astype(np.uint32) * 0x01010100 + 0xFF


def within_limit(shape: tuple[int, ...]) -> None:
    limit = MAX_PIXELS if len(shape) == 2 else MAX_VOXELS
    if math.prod(shape) > limit:
        raise InputError(f"has shape {shape}, over the limit of {limit:,} pixels. Cut it into tiles.")


def picture(data: bytes) -> Iterator[Raster]:
    """PNG, GIF, BMP, PPM and JPEG."""
    image: Any = Image.open(io.BytesIO(data), formats=("PNG", "GIF", "BMP", "PPM", "JPEG"))
    frames = 1 if image.format == "MPO" else getattr(image, "n_frames", 1)  # a camera's JPEG carries previews
    within_limit(image.size[::-1])
    within_limit((frames, *image.size[::-1]))
    # Pillow stretches or cuts other depths to 8 bits. Only its decoder's arguments say what the depth was.
    decoder, _, _, arguments = image.tile[0]
    white = arguments[-1] if decoder.startswith("ppm") and image.mode != "1" else None
    white = {"L;2": 3, "L;4": 15}.get(str(arguments), white)
    for frame in range(frames):
        image.seek(frame)
        if str(arguments).endswith(";16B") and len(image.getbands()) > 1:
            from imagecodecs import png_decode

            raster = _from_channels(png_decode(data))
        else:
            raster = _from_pillow(image, white)
        traits = {"JPEG": {"jpeg"}, "MPO": {"jpeg"}, "GIF": {"gif"}}.get(image.format, set())
        yield _upright(raster, image.getexif().get(ExifTags.Base.Orientation, 1) if image.info else 1, traits)


def _from_pillow(image: Image.Image, white: int | None = None) -> Raster:
    if image.mode == "P":
        image = image.copy()
        image.apply_transparency()
        return Raster(np.asarray(image), _packed(np.reshape(image.getpalette("RGBA") or [], (-1, 4))))
    if len(image.getbands()) > 1:
        if white:
            raise InputError(f"is in colour, on a scale to {white}. {AS_IDS}")
        colours = np.asarray(image.convert("RGBA")).view(">u4")[..., 0].astype(np.uint32)
        return Raster(colours, channels=4 if image.has_transparency_data else 3)
    values = np.asarray(image.convert("L") if image.mode == "1" else image)
    if image.mode == "I":
        values = values.astype(np.uint16)
    if white:
        values = (values * (white / np.iinfo(values.dtype).max)).round().astype(values.dtype)
    return Raster(values, white=white)


def _from_channels(pixels: np.ndarray) -> Raster:
    """(H, W, C) of any depth."""
    if pixels.dtype != np.uint8:
        opaque = pixels.shape[2] == 3 or (pixels[..., -1] == 65535).all()
        if opaque and (pixels[..., : 3 if pixels.shape[2] > 2 else 1] == pixels[..., :1]).all():
            return Raster(pixels[..., 0])
        if pixels.dtype != np.uint16 or (pixels % 257).any():
            raise InputError(f"holds colours of more than 8 bits. {AS_IDS}")
        pixels = (pixels // 257).astype(np.uint8)
    return _from_pillow(Image.fromarray(np.ascontiguousarray(pixels)))


def _packed(rgba: np.ndarray) -> tuple[int, ...]:
    return tuple(np.ascontiguousarray(rgba, np.uint8).view(">u4").ravel().tolist())


def _upright(raster: Raster, orientation: int, traits: set[str]) -> Raster:
    """Turned as its orientation tag asks, which is how a viewer shows it."""
    if orientation in range(2, 9):
        values = raster.values.T if orientation > 4 else raster.values
        values = values[:: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1]
        raster, traits = replace(raster, values=values), traits | {"turned"}
    return replace(raster, traits=frozenset(traits)) if traits else raster


def tiff(data: bytes) -> Iterator[Raster]:
    import tifffile

    with tifffile.TiffFile(io.BytesIO(data)) as file:
        series = file.series[0]
        lengths = [n for n, axis in zip(series.shape, series.axes, strict=True) if n > 1 and axis != "S"]
        # Unless told otherwise, tifffile takes a stack of three or four masks for the channels of one picture.
        if len(lengths) > 3 or series.is_truncated or (file.is_shaped and series.axes.endswith("SYX")):
            raise InputError(
                f"has shape {series.shape}, which is not one mask a page. Save it with photometric='minisblack', "
                "and turn one channel per class into ids with argmax."
            )
        pages = [page.aspage() for page in file.pages]
        pages = [page for page in pages if not page.is_reduced and not page.is_mask]  # previews
        for page in pages:
            within_limit((page.imagelength, page.imagewidth))
            within_limit((len(pages), *page.shape))
        yield from map(_tiff_page, pages)


def _tiff_page(page: Any) -> Raster:
    kind, lossy = page.photometric.name, "JPEG" in page.compression.name
    colour = (kind == "RGB" or (kind == "YCBCR" and lossy)) and page.samplesperpixel <= 4
    grey_and_alpha = page.samplesperpixel == 2 and any(page.extrasamples)
    pixels = page.asarray()
    if page.axes == "YX" and kind == "PALETTE":
        colours = page.colormap >> 8 if page.colormap.max() > 255 else page.colormap
        raster = Raster(pixels * np.uint8(1), _packed(np.c_[colours.T, np.full(colours.shape[1], 255)]))
    elif page.axes == "YX" and pixels.dtype == bool:
        raster = Raster(pixels * np.uint8(255))
    elif page.axes == "YX":
        raster = Raster(as_numbers("it", pixels), white=2**page.bitspersample - 1)
    elif page.axes == "YXS" and kind == "SEPARATED" and page.samplesperpixel == 4 and pixels.dtype == np.uint8:
        raster = _from_pillow(Image.frombytes("CMYK", pixels.shape[1::-1], pixels.tobytes()))
    elif page.axes in ("YXS", "SYX") and (colour or grey_and_alpha):
        raster = _from_channels(np.moveaxis(pixels, page.axes.index("S"), -1))
    else:
        raise InputError(f"has pages of shape {page.shape}, in {kind}. {AS_IDS}")
    return _upright(raster, page.tags.valueof("Orientation", 1), {"jpeg"} if lossy else set())


def nifti(path: str) -> Raster:
    import nibabel

    image: Any = nibabel.load(path)
    within_limit(image.shape)
    if math.prod(image.shape[3:]) > 1:
        raise InputError(f"has shape {image.shape}. Save one 3-D label map per file.")
    values = as_numbers("it", image.dataobj).reshape(image.shape[:3])
    placed = image.header["sform_code"] or image.header["qform_code"]
    step = abs(image.dataobj.slope) if image.dataobj.slope != 1 else 0
    spacing = np.array(image.header.get_zooms()[:3])
    return Raster(values, step=step, spacing=spacing, affine=image.affine if placed else None)


def nrrd(path: str) -> Raster:
    from nrrd import read, read_header

    header = read_header(path)
    within_limit(tuple(header["sizes"].tolist()))
    if header["dimension"] > 3 or set(header.get("kinds", ())) - {"domain", "space", "???", "none"}:
        raise InputError(f"has sizes {header['sizes']}, with layers or channels. Save one 3-D label map per file.")
    values = as_numbers("it", read(path)[0])
    if "space directions" not in header:
        return Raster(values, spacing=header.get("spacings"))
    axes, affine = np.array(header["space directions"]), np.eye(4)
    affine[: axes.shape[1], : axes.shape[0]] = axes.T
    affine[: axes.shape[1], 3] = header.get("space origin", 0)
    space = header.get("space", "LPS").lower()  # or in words, such as "left-posterior-superior"
    affine[0] *= -1 if space.startswith("l") else 1
    affine[1] *= -1 if space.startswith(("left-p", "lp")) else 1
    return Raster(values, spacing=np.linalg.norm(axes, axis=1), affine=affine)


def array(values: np.ndarray, volume: bool) -> list[Raster]:
    """An array, or what a .npy file holds."""
    shape = values.shape
    if values.ndim == 4 and shape[1] == 1:
        values = values[:, 0]
    elif values.ndim > 2 and shape[-1] == 1 and not volume:
        values = values[..., 0]
    elif values.ndim == 3 and shape[2] <= 4 and min(shape[:2]) > 8 and not volume:
        raise InputError(f"has shape {shape}, which looks like colours or class scores. {AS_IDS}")
    if values.ndim not in (2, 3):
        raise InputError(
            f"has shape {shape}. Use (H, W), or a stack (N, H, W) or (N, 1, H, W). "
            "Turn one channel per class into ids with argmax."
        )
    stack = values[None] if volume or values.ndim == 2 else values
    within_limit(stack.shape[1:])
    return list(map(Raster, stack))
