"""Reads one pair of files, and keeps only how often each two tones meet."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError
from ..tally import value_pairs
from . import values
from .files import MaskFile, is_scan, read
from .formats import Raster
from .grids import onto, size
from .options import Options
from .values import Layer, Tone

MAX_TONE_PAIRS = 70_000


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
    traits: frozenset[str]
    tones: tuple[Tone, ...]
    border: Tone | None  # the tone of over two thirds of the outermost pixels


class Case(NamedTuple):
    """One image or volume. `pixels[k]` pixels have the tones `pred.tones[k]` and `target.tones[k]`."""

    name: str
    pred: Side
    target: Side
    pixels: tuple[int, ...]
    shape: tuple[int, ...]
    sources: Sources
    position: int  # in its stack


class Aligned(NamedTuple):
    """The pixels of one case, on one grid."""

    pred: Layer
    target: Layer
    valid: np.ndarray | None


def count_cases(sources: Sources, options: Options) -> list[Case]:
    """One case for each image in the files."""
    files = open_files(sources, options)
    cases = []
    for position, (pred, target, valid) in enumerate(_each_aligned(files, options)):
        found = value_pairs(pred.codes, target.codes, valid, MAX_TONE_PAIRS)
        if len(found) > MAX_TONE_PAIRS:
            raise InputError(
                f"{files[0].name} and {files[1].name} hold too many different values to be masks. "
                "For grey scores pass --threshold or --target-threshold, and for numbered objects --binary."
            )
        sides = [
            Side(file.name, file.sha256, *_shared(one.traits, tuple(one.tone(key[k]) for key in found), _border(one)))
            for k, (file, one) in enumerate(zip(files, (pred, target), strict=False))
        ]
        name = sources.name if len(files[1].rasters) == 1 else f"{sources.name}[{position}]"
        cases.append(Case(name, sides[0], sides[1], tuple(found.values()), target.codes.shape, sources, position))
    return cases


def read_again(case: Case, options: Options) -> Aligned:
    """The pixels of a case, which counting did not keep."""
    files = open_files(case.sources, options)
    one_each = [file._replace(rasters=[file.rasters[case.position % len(file.rasters)]]) for file in files]
    return next(_each_aligned(one_each, options))


def open_files(sources: Sources, options: Options) -> list[MaskFile]:
    """The prediction, the target and the valid region if there is one."""
    volume = options.volume or any(map(is_scan, sources[1:]))
    files, problems = [], []
    for role, source in zip(sources._fields[1:], sources[1:], strict=True):
        try:
            if source is not None or role != "valid":
                files.append(read(source, role, volume))
        except InputError as error:
            problems.append(str(error))
    if problems:
        raise InputError("\n".join(problems))
    wanted = len(files[1].rasters)
    for file, allowed in zip(files, ((), (), (1,)), strict=False):
        if len(file.rasters) not in (wanted, *allowed):
            raise InputError(
                f"{file.name} holds {len(file.rasters)} images but {files[1].name} holds {wanted}. "
                "If they are one volume each, pass --volume."
            )
    return files


def _each_aligned(files: list[MaskFile], options: Options) -> Iterator[Aligned]:
    pred_name, target_name = files[0].name, files[1].name
    for k, (pred_raster, raster) in enumerate(zip(files[0].rasters, files[1].rasters, strict=True)):
        _, pred = _layers(pred_raster, pred_name, options.threshold, "--threshold", options)
        stored, target = _layers(raster, target_name, options.target_threshold, "--target-threshold", options)
        codes, done = onto(pred.codes, pred_raster, raster, (pred_name, target_name), options.resize)
        valid = _region(files[2], k, raster, target_name) if len(files) == 3 else None
        if options.ignore and (options.binary or target.traits & {"cut", "jpeg"}):  # void is no longer a code
            valid = ~stored.holds(options.ignore) & (True if valid is None else valid)
        yield Aligned(replace(pred, codes=codes, traits=pred.traits | done), target, valid)


def _layers(raster: Raster, name: str, threshold: float | None, option: str, options: Options) -> tuple[Layer, Layer]:
    """The raster as it is stored, and as it is counted."""
    stored = values.stored(raster, name, scores=threshold is not None)
    if threshold is not None:
        return stored, values.cut(stored, raster, name, threshold, option)
    whole = values.whole(stored, raster, name, option, options.binary)
    counted = values.merged(whole, options.background) if options.binary else whole
    return stored if "jpeg" in stored.traits else whole, counted


def _region(file: MaskFile, position: int, target: Raster, target_name: str) -> np.ndarray:
    """The brighter of a mask's two tones."""
    raster = file.rasters[position % len(file.rasters)]
    if sorted(np.atleast_3d(raster.values).shape) != sorted(np.atleast_3d(target.values).shape):
        sizes = size(raster.values.shape), size(target.values.shape)
        raise InputError(f"{file.name} has size {sizes[0]} but {target_name} has size {sizes[1]}.")
    option = "a two-tone --valid mask, such as one cut at"
    region = values.whole(values.stored(raster, file.name), raster, file.name, option, False)
    codes = onto(region.codes, raster, target, (file.name, target_name), False)[0]
    low, high = int(codes.min()), int(codes.max())
    if ((codes != low) & (codes != high)).any():
        raise InputError(f"{file.name} has more than two tones, so it cannot be a --valid region.")
    if low == high:
        return np.full(codes.shape, region.tone(low) == Tone(1) or not region.tone(low).blackish)
    return codes == max(low, high, key=lambda code: region.tone(code).brightness)


def _border(layer: Layer) -> Tone | None:
    codes = layer.codes
    longest = sorted(range(codes.ndim), key=codes.shape.__getitem__)[-2:]  # of a volume, the rims of its slices
    ordered = np.sort(np.concatenate([codes.swapaxes(0, axis)[[0, -1]].ravel() for axis in longest]), kind="stable")
    middle = ordered[len(ordered) // 2]
    return layer.tone(int(middle)) if 3 * np.count_nonzero(ordered == middle) > 2 * len(ordered) else None


@lru_cache(maxsize=1024)
def _shared(traits: frozenset[str], tones: tuple[Tone, ...], border: Tone | None) -> tuple[Any, ...]:
    """Most files of a set hold the same tones, so they can share one copy."""
    return traits, tones, border
