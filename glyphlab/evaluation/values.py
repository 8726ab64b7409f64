"""Reduces one raster's values to tones: by a threshold, by rounding, or by undoing JPEG's ripples."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..masks import binarize
from ..tally import run_edges
from .formats import Raster
from .options import Value

SMALL_ID = 32  # below this, a grey value is more likely a class id than a brightness


class Tone(NamedTuple):
    """A stored value. Greys have only an id, RGB pixels only a colour (0xRRGGBB), and palette entries both."""

    id: int | None
    colour: int | None = None

    @property
    def channels(self) -> tuple[int, ...]:
        return (self.id or 0,) * 3 if self.colour is None else tuple(self.colour.to_bytes(4)[1:])

    @property
    def brightness(self) -> float:
        red, green, blue = self.channels
        return (299 * red + 587 * green + 114 * blue) / 1000

    @property
    def blackish(self) -> bool:
        return max(self.channels) <= 16

    @property
    def whitish(self) -> bool:
        return min(self.channels) >= 239

    @property
    def names(self) -> set[Value]:
        """What a user may call it. A grey goes by its level, or by its colour."""
        level = self.id if self.id is not None else self.channels[0] if len(set(self.channels)) == 1 else None
        colour = f"#{bytes(self.channels).hex()}" if 0 <= self.channels[0] <= 255 else None
        return {name for name in (level, colour) if name is not None}

    def among(self, values: Collection[Value | None]) -> bool:
        return not self.names.isdisjoint(values)

    def __str__(self) -> str:
        if self.colour is None:
            return str(self.id)
        return f"#{self.colour:06x}" if self.id is None else f"{self.id} (#{self.colour:06x})"


# Two tones that one file cannot settle, and the other files of its side can.
DIM = Tone(None, 1 << 24)  # the 1 of a 0/1 file under a threshold: a mask, or a very dark map
SOLID = Tone(None, 2 << 24)  # all opaque black, in a file that could be transparent: blank, or full of ink


@dataclass(frozen=True)
class Layer:
    """One integer code a pixel: an id, a colour, or a place in `table`. `traits` says how they came about."""

    codes: np.ndarray
    traits: frozenset[str]
    table: tuple[Tone, ...] = ()
    rgb: bool = False

    def tone(self, code: int) -> Tone:
        return self.table[code] if self.table else Tone(None, code) if self.rgb else Tone(code)

    def holds(self, values: Collection[Value]) -> np.ndarray:
        """The pixels that have one of these values."""
        if self.table:
            return np.array([tone.among(values) for tone in self.table])[self.codes]
        colours = [int(value[1:], 16) for value in values if isinstance(value, str)]
        greys = [value for value in values if isinstance(value, int)]
        if self.rgb:
            return np.isin(self.codes, colours + [grey * 0x010101 for grey in greys], kind="sort")
        return np.isin(self.codes, greys + [colour & 255 for colour in colours if colour % 0x010101 == 0], kind="sort")


def stored(raster: Raster, name: str, scores: bool = False) -> Layer:
    """Ids, greys or colours, whichever the file really holds. With `scores`, one ink's opacity is a grey."""
    values, traits = raster.values, raster.traits
    if raster.palette:
        palette = np.array(raster.palette, np.uint32)
        used = np.unique(runs(values.ravel())[0])
        if used[-1] >= len(palette) or np.ptp(palette) == 0:
            return Layer(values, traits)
        shown, opaque = palette[used], (palette & 255 == 255).all()
        if scores or (not opaque and ((shown == 255).all() or _is_ink(shown, scores))):
            return stored(Raster(raster.colours(), channels=3 if opaque else 4, traits=traits), name, scores)
        colours = _on_black(palette)
        if len(set(colours[used].tolist())) < len(used):  # only the ids tell the entries apart
            return Layer(values, traits)
        table = tuple(map(Tone, range(len(colours)), colours.tolist()))
        if len(used) == 2 and table[used[0]].brightness > table[used[1]].brightness:
            traits |= {"reversed"}
        if (colours % 0x010101 == 0).all() and opaque:
            table = tuple(Tone(colour & 255) for colour in colours.tolist())
        return Layer(values, traits, table)
    if raster.channels == 1:
        return Layer(values, traits)

    if raster.channels == 4 and (values == 255).all():
        return Layer(np.zeros(values.shape, np.uint8), traits, (SOLID,))
    if raster.channels == 4 and _is_ink(values, scores):
        return Layer(values.astype(np.uint8), traits | ({"ink"} if (values[values & 255 > 0] < 256).any() else set()))
    colours = values >> 8
    if raster.channels == 4 and (clear := values & 255 == 0).any() and not clear.all():
        if (colours[~clear] == 0).any():
            raise InputError(f"{name} holds black and other colours on a clear ground. Save it with an opaque one.")
        colours[clear] = 0
    grey = colours.astype(np.uint8)
    return Layer(grey, traits) if (grey * np.uint32(0x010101) == colours).all() else Layer(colours, traits, rgb=True)


def runs(flat: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The value and the length of each run of equal pixels. A mask has far fewer runs than pixels."""
    edges = run_edges(flat).nonzero()[0]
    return flat[edges[:-1]], np.diff(edges)


def _on_black(rgba: np.ndarray) -> np.ndarray:
    return (rgba >> 8) * (rgba & 255 > 0)


def _is_ink(rgba: np.ndarray, scores: bool) -> bool:
    """Whether the opacity is the mask: there is one colour, and it is black or its opacity varies."""
    visible = rgba[rgba & 255 > 0]
    if not visible.size:
        return bool(np.ptp(rgba) == 0)
    one_colour = visible.min() >> 8 == visible.max() >> 8 and (rgba & 255).min() < 255
    return bool(one_colour and (scores or visible.min() < 256 or np.ptp(visible)))


def cut(layer: Layer, raster: Raster, name: str, threshold: float, option: str) -> Layer:
    """The only place where a threshold is applied. Floats become 0 and 1, and images 0 and 255."""
    values, traits = layer.codes, layer.traits | {"cut"}
    if layer.table == (SOLID,):
        return replace(layer, traits=traits)
    if layer.rgb:
        raise InputError(f"{name} is in colour, so {option} has no grey value to compare with. Leave it out.")
    low, high = _range(values, name)
    if values.dtype.kind == "f" or (values.dtype.kind == "i" and threshold <= 0):
        logits = {"logits"} if low < 0 and threshold == 0.5 else set()
        return Layer(binarize(values, threshold).view(np.uint8), traits | logits)
    if not 0 <= threshold < 1:
        raise InputError(f"{name} holds whole numbers, so {option} is on a 0–1 scale: 128 of 255 is about 0.5.")
    white = 1 if values.dtype.kind == "b" else raster.white or np.iinfo(values.dtype).max
    if low >= 0 and high <= 1:
        return Layer((values > 0).view(np.uint8), traits, (Tone(0), Tone(255) if threshold * white < 1 else DIM))
    if values.dtype.kind != "u" or values.itemsize > 4:
        raise InputError(f"{name} is {values.dtype}, so {option} has no scale. Save it as uint8, uint16 or float.")
    if high < white or ((values > 0) & (values < white)).any():
        traits |= {"dim" if high < min(white // 8, 256) else "grey"}
    return Layer(binarize(values, threshold * white) * np.uint8(255), traits)


def whole(layer: Layer, raster: Raster, name: str, option: str, binary: bool) -> Layer:
    """A raster for which no threshold was given. `option` is the name under which one could be."""
    values = layer.codes
    if "jpeg" in layer.traits:
        return Layer(_two_tones(layer, name, option) * np.uint8(255), layer.traits | {"mask"})
    if values.dtype.kind == "b":
        return Layer((values > 0).view(np.uint8), layer.traits | {"mask"})
    if values.dtype.kind != "f":
        return layer
    low, high = _range(values, name)
    rounded = values.round()
    # A NIfTI file with a scale factor stores 1 as 0.9999999998, or as 1.0039.
    if max(-low, high) < 2**31 and np.abs(values - rounded).max() <= 1e-6 + min(0.51 * raster.step, 0.1):
        return Layer(rounded.astype(np.int32), layer.traits)
    if low < 0 and (binary or np.median(np.abs(values)) > 0.01):
        advice = f"Some are negative, as logits are. Pass {option} 0, which is a probability of 0.5."
    elif binary:
        return Layer((values != 0).view(np.uint8), layer.traits)
    elif high < 1.5:
        advice = f"Pass {option} 0.5, or your own."
    else:
        advice = (
            f"Pass {option} on their scale, which ends at {high:g}. If they are ids, resample by nearest neighbour."
        )
    raise InputError(f"{name} holds fractions, so it is scores and not a mask. {advice}")


def merged(layer: Layer, background: Value | None) -> Layer:
    """With all ids that cannot be the ground as one, so that thousands of objects cost no more than two."""
    if layer.table or layer.rgb or (nonzero := layer.codes != 0).all():
        return layer
    ground = layer.holds([background or 255]) & nonzero
    table = Tone(0), Tone(2 if background == 1 else 1), Tone(int(layer.codes.flat[ground.argmax()]))
    return Layer(nonzero.view(np.uint8) + ground.view(np.uint8), layer.traits, table)


def _range(values: np.ndarray, name: str) -> tuple[float, float]:
    low, high = float(values.min()), float(values.max())
    if not np.isfinite([low, high]).all():
        raise InputError(f"{name} holds NaN or infinity, which is neither foreground nor background.")
    return low, high


def _two_tones(layer: Layer, name: str, option: str) -> np.ndarray:
    """Split a JPEG halfway between its two tones, if two tones and their ripples are all it holds."""
    grey = layer.codes
    if layer.rgb:
        grey = (299 * (grey >> 16) + 587 * (grey >> 8 & 255) + 114 * (grey & 255)) // 1000
    histogram = np.bincount(grey.ravel().astype(np.intp), minlength=256)[:256]
    darkest, brightest = np.flatnonzero(histogram)[[0, -1]]
    if brightest <= 16 or darkest >= 239:
        if darkest == brightest:
            return grey > 127
    elif darkest < brightest:
        middle = (darkest + brightest) // 2 + 1
        low, high = histogram[:middle].argmax(), middle + histogram[middle:].argmax()
        off = np.minimum(abs(np.arange(256) - low), abs(np.arange(256) - high)) / (high - low)
        smaller = min(histogram[:middle].sum(), histogram[middle:].sum())
        undecided, third_tone = histogram[off > 0.35].sum(), histogram[off > 0.15].max(initial=0)
        if high - low >= 24 and undecided <= 0.03 * smaller and third_tone <= max(16, 0.05 * smaller):
            return grey > (low + high) / 2
    raise InputError(f"{name} is a JPEG that does not fall into two clear tones. Pass {option} 0.5, or save a PNG.")
