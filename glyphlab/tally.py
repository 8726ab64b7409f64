"""The tuned loops behind `counts`, for inputs that are not small. Skip it on a first read.

Each loop returns four areas: |A ∩ B|, |B|, |A| and the number of pixels counted. Each
works on blocks that fit the processor's cache, so the input is read from memory once and
the extra memory does not grow with it.
"""

from __future__ import annotations

import math
import os
import threading
from typing import TYPE_CHECKING, Any

import numpy as np

from .masks import as_bool, refuse_nan

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

Block = tuple[slice, list[np.ndarray]]

BLOCK = 1 << 21  # bytes of a binary mask; the other loops need more room for each pixel, and take less


def binary_areas(masks: list[np.ndarray], spatial_dims: int) -> np.ndarray:
    """Areas of `masks`, which is [pred, target] or [pred, target, valid]."""
    areas = np.zeros((4, *masks[0].shape[:-spatial_dims]), np.int64)

    def count_block(block: list[np.ndarray]) -> tuple[Any, ...]:
        n, pixels = block[0].shape
        count: Any = np.count_nonzero if n == 1 else _count_bits
        pred, target, *valid = map(_pack, map(as_bool, ("pred", "target", "valid"), block))
        if valid:
            pred, target, pixels = pred & valid[0], target & valid[0], count(valid[0])
        return count(pred & target), count(pred), count(target), pixels

    # Long steps keep threads out of each other's way, but a block that must be copied needs room.
    masks = _in_memory_order(masks, spatial_dims)
    copies = len(masks) > 2 or not (masks[0].flags.c_contiguous and masks[1].flags.c_contiguous)
    size = BLOCK // max(masks[0].itemsize, masks[1].itemsize, 8 if copies else 1)
    if areas.size == 4 and masks[0].size <= size:  # one small image: skip the machinery
        areas.flat[:] = count_block([mask.reshape(1, -1) for mask in masks])
    else:
        _add_up(areas.reshape(4, -1), count_block, _blocks(masks, spatial_dims, size, cost=64), masks[0].nbytes)
    return areas


def label_areas(
    maps: list[np.ndarray], classes: tuple[int, ...], ignore: tuple[int, ...], spatial_dims: int
) -> tuple[np.ndarray, ...]:
    """Areas of each class in `maps`, which is [pred, target]."""
    void = len(classes)  # one spare slot collects what is not counted
    slots = void + 1
    pred_slots = _Slots("pred", maps[0].dtype, dict.fromkeys(ignore, void) | {c: i for i, c in enumerate(classes)})
    target_slots = _Slots("target", maps[1].dtype, {c: i for i, c in enumerate(classes)} | dict.fromkeys(ignore, void))
    areas = np.zeros((3, *maps[0].shape[:-spatial_dims], void), np.int64)
    for images, block in _blocks(maps, spatial_dims, BLOCK // 16, cost=slots):
        n, pixels = block[0].shape
        pred, target, starts, lengths = _runs(block[0].ravel(), block[1].ravel(), pixels)
        pred, target = pred_slots(pred), target_slots(target)
        if ignore:
            pred[target == void] = void
        if n > 1:  # each image gets its own range of slots
            offset = (np.arange(n * pixels) if starts is None else starts) // pixels * slots
            pred, target = pred + offset, target + offset
        if n == 1 and slots**2 <= len(pred):  # a confusion matrix needs one pass, not three
            matrix = np.bincount(target * slots + pred, lengths, slots**2).reshape(slots, slots)
            found = [matrix.diagonal(), matrix.sum(axis=0), matrix.sum(axis=1)]
        else:
            hits = np.where(pred == target, pred, void)
            found = [np.bincount(codes, lengths, n * slots) for codes in (hits, pred, target)]
        for total, area in zip(areas.reshape(3, -1, void), found, strict=True):
            total[images] += area.reshape(n, slots)[:, :void].astype(np.int64)
    return *areas, areas[2].sum(axis=-1, keepdims=True)


def value_pairs(
    pred: np.ndarray, target: np.ndarray, valid: np.ndarray | None, most: int
) -> dict[tuple[int, int], int]:
    """How many valid pixels hold each (pred, target) pair of integers. Stops once it has over `most` pairs."""
    found: dict[tuple[int, int], int] = {}
    for _, block in _blocks([pred, target] if valid is None else [pred, target, valid], pred.ndim, BLOCK // 8):
        a, b = (values[0] if valid is None else values[block[2]] for values in block[:2])
        if len(a):
            a, b, _, lengths = _runs(a, b, len(a))
            (a_values, a), (b_values, b) = _numbered(a), _numbered(b)
            codes, code = _numbered(a * len(b_values) + b)
            rows, columns = np.divmod(codes[: most + 1], len(b_values))
            keys = zip(a_values[rows].tolist(), b_values[columns].tolist(), strict=True)
            for key, area in zip(keys, np.bincount(code, lengths).tolist(), strict=False):
                found[key] = found.get(key, 0) + int(area)
        if len(found) > most:
            break
    return found


def _numbered(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct values, and each value's position among them. Small values need no sorting."""
    if values.min() >= 0 and values.max() < 1 << 16:
        values = values.astype(np.intp, copy=False)
        held = np.bincount(values) > 0
        return held.nonzero()[0], (held.cumsum() - 1).take(values)
    return np.unique(values, return_inverse=True)


def areas_above(prob: np.ndarray, target: np.ndarray, cuts: np.ndarray) -> tuple[Any, ...]:
    """Areas of ``prob > cut`` for every cut, pooled over all pixels."""
    areas = np.zeros((3, 1, *cuts.shape), np.int64)

    def count_block(block: list[np.ndarray]) -> tuple[Any, ...]:
        inside, scores = np.sort(block[0][as_bool("target", block[1])]), np.sort(block[0][0])
        refuse_nan("prob", scores[-1])
        both, predicted = (values.size - values.searchsorted(cuts, "right") for values in (inside, scores))
        return both, predicted, inside.size

    _add_up(areas, count_block, _blocks([prob, target], prob.ndim, BLOCK // 32), prob.nbytes)
    return *areas[:, 0], prob.size


def _add_up(totals: np.ndarray, count: Callable[[list[np.ndarray]], Any], blocks: Iterator[Block], size: int) -> None:
    """Add each block's counts to its images' totals. NumPy lets threads share a large input."""
    lock = threading.Lock()

    def work() -> None:
        while True:
            with lock:
                images, block = next(blocks, (None, None))
            if block is None:
                return
            found = count(block)
            with lock:
                for total, area in zip(totals, found, strict=True):
                    total[images] += area

    if size < 4 * BLOCK or (threads := min(4, os.cpu_count() or 1)) == 1:
        return work()
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(threads - 1) as pool:
        others = [pool.submit(work) for _ in range(threads - 1)]
        work()
        for other in others:
            other.result()


def _blocks(arrays: list[np.ndarray], spatial_dims: int, size: int, cost: int = 0) -> Iterator[Block]:
    """Cut arrays alike into (images, pixels) blocks: several images, or part of a large one.

    Yields each block with the range of its images. An image counts as `cost` pixels at least.
    """
    arrays, lead = _in_memory_order(arrays, spatial_dims), arrays[0].ndim - spatial_dims
    shape = arrays[0].shape
    pixels, size, start = math.prod(shape[lead:]), max(1, size), 0
    # Where images are interleaved in memory, as in Fortran order, take a little of many at a time.
    steps = [abs(step) if length > 1 else math.inf for step, length in zip(arrays[0].strides, shape, strict=True)]
    share = min(pixels, 1024) if steps.index(min(steps)) < lead else pixels
    for images in _slices(shape[:lead], max(1, size // max(share, cost))):
        group = [array[images] for array in arrays]
        n = group[0].size // pixels
        for part in _slices(shape[lead:], size // n):
            index = (..., *part, *[slice(None)] * (spatial_dims - len(part)))
            yield slice(start, start + n), [array[index].reshape(n, -1) for array in group]
        start += n


def _in_memory_order(arrays: list[np.ndarray], spatial_dims: int) -> list[np.ndarray]:
    """The order of an image's pixels does not matter, so its axes can follow the first array's memory."""
    first, lead = arrays[0], arrays[0].ndim - spatial_dims
    if first.flags.c_contiguous:
        return arrays
    order = sorted(range(lead, first.ndim), key=lambda axis: -abs(first.strides[axis]))
    return [array.transpose(*range(lead), *order) for array in arrays]


def _slices(shape: tuple[int, ...], size: int) -> Iterator[tuple[Any, ...]]:
    """Indices that cover `shape` in order, with at most `size` elements each."""
    if math.prod(shape) <= size:
        yield ()
    elif step := size // math.prod(shape[1:]):
        yield from ((slice(start, start + step),) for start in range(0, shape[0], step))
    else:
        yield from ((i, *rest) for i in range(shape[0]) for rest in _slices(shape[1:], size))


def _pack(masks: np.ndarray) -> np.ndarray:
    """Several masks as rows of 64-bit words, so that one call counts them all. One mask stays as it is."""
    if len(masks) == 1:
        return masks
    if masks.shape[1] % 64 == 0:
        return np.packbits(masks.ravel()).view(np.uint64).reshape(len(masks), -1)
    bits = np.packbits(np.ascontiguousarray(masks), axis=1)
    words = np.zeros((len(masks), -(-masks.shape[1] // 64)), np.uint64)
    words.view(np.uint8)[:, : bits.shape[1]] = bits
    return words


def _count_bits(words: np.ndarray) -> np.ndarray:
    return np.einsum("ij->i", np.bitwise_count(words).astype(np.int32))  # on short rows, far faster than sum


def _runs(pred: np.ndarray, target: np.ndarray, pixels: int) -> tuple[np.ndarray, np.ndarray, Any, Any]:
    """One pixel for each run of equal pairs, with the runs' starts and lengths, if that saves work."""
    new = np.empty(len(pred) + 1, bool)
    np.not_equal(pred[1:], pred[:-1], out=new[1:-1])
    new[1:-1] |= target[1:] != target[:-1]
    new[::pixels] = True
    if np.count_nonzero(new) * 4 > len(pred):
        return pred, target, None, None
    edges = np.flatnonzero(new)
    starts = edges[:-1]
    return pred[starts], target[starts], starts, edges[1:] - starts


class _Slots:
    """Maps class ids to their positions in the counts, and refuses an id that it does not know."""

    def __init__(self, name: str, dtype: np.dtype, slots: dict[int, int]) -> None:
        # Ids are compared in the map's own kind of number: int64 against uint64 would be rounded to float.
        kind = np.dtype(np.uint64 if dtype.kind == "u" else np.int64)
        limits = np.iinfo(kind)
        known = sorted((label, slot) for label, slot in slots.items() if limits.min <= label <= limits.max)
        ids, positions = zip(*known or [(0, -1)], strict=True)
        self.name, self.ids, self.slots = name, np.array(ids, kind), np.array(positions)
        self.table = self._search(np.arange(min(max(ids[-1] + 1, 0), 1 << 16), dtype=kind))

    def __call__(self, labels: np.ndarray) -> np.ndarray:
        in_table = labels.dtype.kind != "f" and labels.min() >= 0 and labels.max() < len(self.table)
        found = self.table.take(labels.astype(np.intp, copy=False)) if in_table else self._search(labels)
        if found.min() < 0:
            stray = labels[found < 0][0]
            fix = "Add it to classes, or pass it as ignore= if it marks void pixels."
            if not float(stray).is_integer():
                fix = "A label map holds whole numbers: take the argmax of class scores first."
            raise ValueError(f"{self.name} holds {stray}, which is not one of the classes. {fix}")
        return found

    def _search(self, labels: np.ndarray) -> np.ndarray:
        at = self.ids[:-1].searchsorted(labels)
        return np.where(self.ids[at] == labels, self.slots[at], -1)
