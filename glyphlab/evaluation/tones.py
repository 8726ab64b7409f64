"""Reduces one raster to a few tones: by a threshold, by rounding, or by undoing JPEG's ripples."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..masks import binarize
from .files import Raster

ROUNDING = 1e-6  # a scaled NIfTI file stores 1 as 0.9999999998


class Tone(NamedTuple):
    """A stored value. Greys have only an id, RGB pixels only a colour, and palette entries both."""

    id: int | None
    colour: int | None

    @property
    def channels(self) -> tuple[int, ...]:
        return (self.id or 0,) * 3 if self.colour is None else tuple(self.colour.to_bytes(3))

    @property
    def brightness(self) -> float:
        return float(np.dot(self.channels, (299, 587, 114))) / 1000

    @property
    def blackish(self) -> bool:
        return max(self.channels) <= 16

    @property
    def whitish(self) -> bool:
        return min(self.channels) >= 239

    def among(self, values: Collection[int | str]) -> bool:
        """Whether it is one of these ids or "#rrggbb" colours."""
        grey = self.id is None and len(set(self.channels)) == 1 and self.channels[0] in values
        return self.id in values or grey or (self.colour is not None and f"#{self.colour:06x}" in values)

    def __str__(self) -> str:
        if self.colour is None:
            return str(self.id)
        return f"#{self.colour:06x}" if self.id is None else f"{self.id} (#{self.colour:06x})"


@dataclass(frozen=True)
class Layer:
    """Integer codes, and how they were made: "stored", "threshold", "non-zero" or "jpeg"."""

    codes: np.ndarray
    how: str = "stored"
    palette: tuple[int, ...] = ()
    rgb: bool = False

    def tone(self, code: int) -> Tone:
        return Tone(None, code) if self.rgb else Tone(code, self.palette[code] if self.palette else None)


def layer(raster: Raster, name: str, threshold: float | None, option: str, *, binary: bool = False) -> Layer:
    """The raster as codes. `option` is the name under which a threshold could be given."""
    values = raster.values
    if values.dtype.kind == "f" and not np.isfinite(values).all():
        raise InputError(f"{name} holds NaN or infinity, which is neither foreground nor background.")
    if values.dtype.kind == "b":
        return _mask(values, "stored")
    if threshold is not None:
        return _thresholded(raster, name, threshold, option)
    if raster.lossy:
        return _two_tones(raster, name, option)
    if values.dtype.kind == "f":
        whole = values.round()
        if np.abs(values - whole).max() <= ROUNDING and np.abs(whole).max() < 2**31:
            values = whole.astype(np.int32)
        elif not binary:
            raise InputError(f"{name} holds fractions, so it is scores and not a mask. Pass {option} 0.5, or your own.")
    if binary and not raster.palette:
        return _mask(values != 0, "non-zero")
    return Layer(values, "stored", raster.palette, raster.rgb)


def _mask(foreground: np.ndarray, how: str) -> Layer:
    return Layer(foreground * np.uint8(255), how)


def _thresholded(raster: Raster, name: str, threshold: float, option: str) -> Layer:
    values = raster.values
    if raster.rgb or raster.palette:
        raise InputError(f"{name} is in colour, so {option} has no grey value to compare with. Leave it out.")
    if values.dtype.kind != "f":
        if not 0 <= threshold <= 1:
            raise InputError(f"{name} is an integer image, so {option} is on a 0–1 scale: 128 of 255 is about 0.5.")
        if values.min() >= 0 and values.max() <= 1:
            return Layer(values)  # a 0/1 mask or a very dark map: the other files will tell
        if values.dtype.kind != "u" or values.itemsize > 4:
            raise InputError(f"{name} is {values.dtype}, so {option} has no scale. Save it as uint8, uint16 or float.")
        threshold *= np.iinfo(values.dtype).max
    return _mask(binarize(values, threshold), "threshold")


def _two_tones(raster: Raster, name: str, option: str) -> Layer:
    """Split a JPEG halfway between its two tones, if two tones and their ripples are all it holds."""
    grey = raster.values
    if raster.rgb:
        grey = (299 * (grey >> 16) + 587 * (grey >> 8 & 255) + 114 * (grey & 255)) // 1000
    histogram = np.bincount(grey.ravel(), minlength=256)
    darkest, brightest = np.flatnonzero(histogram)[[0, -1]]
    if darkest == brightest:
        return Layer(raster.values, "jpeg", rgb=raster.rgb)

    middle = (darkest + brightest) // 2 + 1
    low, high = histogram[:middle].argmax(), middle + histogram[middle:].argmax()
    off = np.minimum(abs(np.arange(256) - low), abs(np.arange(256) - high)) / (high - low)
    smaller = min(histogram[:middle].sum(), histogram[middle:].sum())
    undecided, third_tone = histogram[off > 0.35].sum(), histogram[off > 0.15].max(initial=0)
    if high - low < 24 or undecided > 0.03 * smaller or third_tone > max(16, 0.05 * smaller):
        raise InputError(f"{name} is a JPEG that does not fall into two clear tones. Pass {option} 0.5, or save a PNG.")
    return _mask(grey > (low + high) / 2, "jpeg")
