"""Reads one pair of files, and keeps only how often each two tones meet."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from ..errors import InputError
from ..tally import value_pairs
from .files import MaskFile, Raster, is_nifti, read
from .tones import Layer, Tone, layer

MAX_TONE_PAIRS = 70_000


@dataclass(frozen=True)
class Options:
    """The options of `evaluate` that bear on reading."""

    threshold: float | None
    target_threshold: float | None
    binary: bool
    labels: bool
    ignore: tuple[int | str, ...]
    resize: bool
    volume: bool


class Sources(NamedTuple):
    """The paths, or arrays, of one pair."""

    name: str
    pred: Any
    target: Any
    valid: Any


class Side(NamedTuple):
    """What one file of a case holds."""

    file: str
    sha256: str
    how: str
    tones: tuple[Tone, ...]


class Case(NamedTuple):
    """One image. `pixels[k]` pixels have the tones `pred.tones[k]` and `target.tones[k]`."""

    name: str
    pred: Side
    target: Side
    pixels: tuple[int, ...]
    remarks: tuple[str, ...]
    sources: Sources
    position: int  # in its stack


class Aligned(NamedTuple):
    """The pixels of one case, on one grid."""

    pred: Layer
    target: Layer
    valid: np.ndarray | None
    remarks: tuple[str, ...]


def count_cases(sources: Sources, options: Options) -> list[Case]:
    """One case for each image in the files."""
    files = open_files(sources, options)
    names = _names(sources)
    cases = []
    for position, (pred, target, valid, remarks) in enumerate(aligned(sources, files, options)):
        found = value_pairs(pred.codes, target.codes, valid, MAX_TONE_PAIRS)
        if len(found) > MAX_TONE_PAIRS:
            raise InputError(
                f"{names[0]} and {names[1]} hold too many different values to be masks. "
                "For grey scores pass --threshold or --target-threshold."
            )
        sides = [
            Side(names[k], files[k].sha256, one.how, _shared(tuple(one.tone(codes[k]) for codes in found)))
            for k, one in enumerate((pred, target))
        ]
        name = sources.name if files[1].count == 1 else f"{sources.name}[{position}]"
        cases.append(Case(name, sides[0], sides[1], tuple(found.values()), remarks, sources, position))
    return cases


def open_files(sources: Sources, options: Options) -> list[MaskFile]:
    """The prediction, the target and the valid region if there is one."""
    given = [source for source in sources[1:] if source is not None]
    volume = options.volume or any(map(is_nifti, given))
    files, problems = [], []
    for source in given:
        try:
            files.append(read(source, volume))
        except InputError as error:
            problems.append(str(error))
    if problems:
        raise InputError("\n".join(problems))
    for name, file, allowed in zip(_names(sources), files, ((), (), (1,)), strict=False):
        if file.count not in (files[1].count, *allowed):
            raise InputError(f"{name} holds {file.count} images but {_names(sources)[1]} holds {files[1].count}.")
    return files


def aligned(sources: Sources, files: list[MaskFile], options: Options) -> Iterator[Aligned]:
    """Each image of the files as two layers and the pixels to count."""
    pred_name, target_name, valid_name = _names(sources)
    affines = [file.affine for file in files[:2] if file.affine is not None]
    moved = len(affines) == 2 and not np.allclose(affines[0], affines[1], atol=1e-3)
    region = None
    for pred_raster, target_raster in zip(files[0].rasters, files[1].rasters, strict=True):
        remarks = ("affine",) * moved
        shape = target_raster.values.shape
        pred = layer(pred_raster, pred_name, options.threshold, "--threshold", binary=options.binary)
        target = layer(
            target_raster, target_name, options.target_threshold, "--target-threshold", binary=options.binary
        )
        if pred.codes.shape != shape:
            if not options.resize or pred.codes.ndim != len(shape):
                raise InputError(
                    f"{pred_name} has size {_size(pred.codes.shape)} but {target_name} has size {_size(shape)}. "
                    "Pass --resize to scale the prediction to the target."
                )
            pred, remarks = replace(pred, codes=_resized(pred.codes, shape)), (*remarks, "resized")
        if len(files) == 3 and (raster := next(files[2].rasters, None)):
            region = _region(raster, valid_name)
        if region is not None and region.shape != shape:
            raise InputError(f"{valid_name} has size {_size(region.shape)} but {target_name} has size {_size(shape)}.")
        valid = region
        if options.ignore and target.how != "stored":  # the void value is no longer among the codes
            kept = ~np.isin(target_raster.values, _stored(options.ignore, target_raster))
            valid = kept if region is None else kept & region
        yield Aligned(pred, target, valid, remarks)


def _stored(ignore: tuple[int | str, ...], raster: Raster) -> list[int]:
    """The ignored ids and colours as this raster stores them."""
    if raster.rgb:
        return [int(value[1:], 16) if isinstance(value, str) else value * 0x010101 for value in ignore]
    return [value for value in ignore if isinstance(value, int)]


def _names(sources: Sources) -> list[str]:
    roles = ("pred", "target", "valid")
    return [source if isinstance(source, str) else role for source, role in zip(sources[1:], roles, strict=True)]


def _size(shape: tuple[int, ...]) -> str:
    return "×".join(map(str, shape))


@lru_cache(maxsize=1024)
def _shared(tones: tuple[Tone, ...]) -> tuple[Tone, ...]:
    """Most files of a set hold the same tones, so they can share one tuple."""
    return tones


def _resized(codes: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Pillow's nearest-neighbour resize, along any number of axes."""
    for axis, length in enumerate(shape):
        positions = Image.fromarray(np.arange(codes.shape[axis], dtype=np.int32)[None])
        codes = codes.take(np.asarray(positions.resize((length, 1), Image.Resampling.NEAREST))[0], axis)
    return codes


def _region(raster: Raster, name: str) -> np.ndarray:
    """The brighter of a mask's two tones."""
    region = layer(raster, name, None, "a two-tone --valid mask, such as one cut at")
    low, high = int(region.codes.min()), int(region.codes.max())
    if ((region.codes != low) & (region.codes != high)).any():
        raise InputError(f"{name} has more than two tones, so it cannot be a --valid region.")
    if low == high:
        tone = region.tone(low)
        return np.full(region.codes.shape, tone == Tone(1, None) or not tone.blackish)
    return region.codes == max(low, high, key=lambda code: region.tone(code).brightness)
