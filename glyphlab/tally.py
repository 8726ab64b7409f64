"""The tuned loops behind `counts`, for inputs that are not small. Skip it on a first read.

Each loop returns four areas: |A ∩ B|, |B|, |A| and the number of pixels counted. Each
works on blocks that fit the processor's cache, so the input is read from memory once and
the extra memory does not grow with it.
"""

from __future__ import annotations

import math
import os
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from .masks import as_bool, refuse_nan

Areas = tuple[Any, Any, Any, Any]

BLOCK = 1 << 20  # pixels; loops that sort take fewer


def binary_areas(masks: list[np.ndarray], spatial_dims: int) -> np.ndarray:
    """Areas of `masks`, which is [pred, target] or [pred, target, valid]."""

    def count(*block: np.ndarray) -> Areas:
        pixels: Any = block[0].shape[1]
        pred, target, *valid = map(_pack, map(as_bool, ("pred", "target", "valid"), block))
        if valid:
            pred, target, pixels = pred & valid[0], target & valid[0], _count_bits(valid[0])
        return _count_bits(pred & target), _count_bits(pred), _count_bits(target), pixels

    light = all(mask.itemsize == 1 and mask.flags.c_contiguous for mask in masks)  # these are packed with no copy
    return _add_up(count, masks, spatial_dims, 2 * BLOCK if light else BLOCK, cost=64)


def label_areas(
    maps: list[np.ndarray], classes: tuple[int, ...], ignore: tuple[int, ...], spatial_dims: int
) -> np.ndarray:
    """Areas of each class in `maps`, which is [pred, target]."""
    void = len(classes)  # one spare slot collects what is not counted
    pred_slots = _Slots("pred", maps[0].dtype, dict.fromkeys(ignore, void) | {c: i for i, c in enumerate(classes)})
    target_slots = _Slots("target", maps[1].dtype, {c: i for i, c in enumerate(classes)} | dict.fromkeys(ignore, void))

    def count(*block: np.ndarray) -> Areas:
        image, pred, target, area = meetings(*block)
        pred, target = pred_slots(pred), target_slots(target)
        return class_areas(image, pred, target, area * (target != void), len(block[0]), void)

    return _add_up(count, maps, spatial_dims, BLOCK, cost=void, each=(void,))


def class_areas(image: Any, pred: Any, target: Any, area: Any, images: int, classes: int) -> Areas:
    """Areas for each image and class, from a list as `meetings` gives. The value `classes` is in no class."""
    areas = np.zeros((3, images, classes + 1), np.int64)
    for total, slot in zip(areas, (np.where(pred == target, pred, classes), pred, target), strict=True):
        np.add.at(total.ravel(), image * (classes + 1) + slot, area)
    both, predicted, wanted = areas[..., :classes]
    return both, predicted, wanted, areas[2].sum(axis=1, keepdims=True)


def areas_above(prob: np.ndarray, target: np.ndarray, cuts: np.ndarray) -> np.ndarray:
    """Areas of ``prob > cut`` for every cut, pooled over all pixels."""

    def count(prob: np.ndarray, target: np.ndarray) -> Areas:
        inside, scores = np.sort(prob[as_bool("target", target)]), np.sort(prob[0])
        refuse_nan("prob", scores[-1])
        both, predicted = (values.size - values.searchsorted(cuts, "right") for values in (inside, scores))
        return both, predicted, inside.size, scores.size

    return _add_up(count, [prob, target], prob.ndim, BLOCK // 8, each=cuts.shape)


def value_pairs(pred: np.ndarray, target: np.ndarray, valid: np.ndarray | None, most: int) -> Counter[tuple[int, int]]:
    """How many valid pixels hold each (pred, target) pair of integers. Stops once it has over `most` pairs."""
    found: Counter[tuple[int, int]] = Counter()
    for _, block in _blocks([pred, target] if valid is None else [pred, target, valid], pred.ndim, BLOCK // 4):
        a, b = (values if valid is None else values[block[2]] for values in block[:2])
        if a.size:
            _, a, b, area = meetings(a.reshape(1, -1), b.reshape(1, -1))
            order = np.lexsort((b, a))  # equal pairs now lie side by side
            a, b = a[order], b[order]
            starts = run_edges(a, b).nonzero()[0][:-1][: most + 1]
            keys = zip(a[starts].tolist(), b[starts].tolist(), strict=True)
            found.update(dict(zip(keys, np.add.reduceat(area[order], starts).tolist(), strict=True)))
        if len(found) > most:
            break
    return found


def meetings(pred: np.ndarray, target: np.ndarray) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray]:
    """From two (images, pixels) blocks, a far shorter list: an image, two values, and on how many pixels they meet.

    The same three may be listed more than once.
    """
    (n, pixels), pred, target = pred.shape, pred.ravel(), target.ravel()
    # Neighbours are mostly equal, so one pixel can stand for its whole run.
    new = run_edges(pred, target)
    new[: len(pred) : pixels] = True
    if np.count_nonzero(new) * 4 < len(pred):
        words = new.view(np.uint64)  # it is faster to pass over eight flags at a time first
        busy = (words != 0).nonzero()[0]
        found = words.take(busy).view(bool).nonzero()[0]
        edges = (busy << 3).take(found >> 3) + (found & 7)
        starts, area = edges[:-1], np.subtract(edges[1:], edges[:-1], dtype=np.int64)
        image, pred, target = starts // pixels if n > 1 else 0, pred.take(starts), target.take(starts)
    else:
        image = np.arange(n, dtype=np.int32).repeat(pixels) if n > 1 else 0
        area = np.broadcast_to(np.int64(1), len(pred))
    if len(pred) < BLOCK // 512 or "f" in (pred.dtype.kind, target.dtype.kind):
        return image, pred, target, area

    # Where the values lie close together, a confusion matrix for each image merges the list further.
    low = pred.min(), target.min()
    shape = n, int(pred.max()) - int(low[0]) + 1, int(target.max()) - int(low[1]) + 1
    if math.prod(shape) > min(8 * len(pred), BLOCK // 4):
        return image, pred, target, area
    narrow = np.min_scalar_type(-1 - math.prod(shape))  # a value may wrap round in it, but a difference fits
    rows = np.subtract(pred, low[0], dtype=narrow, casting="unsafe")
    columns = np.subtract(target, low[1], dtype=narrow, casting="unsafe")
    rows += image * shape[1]
    matrices = np.zeros(math.prod(shape), np.int64)
    np.add.at(matrices, rows * shape[2] + columns, area)
    cells = (matrices > 0).nonzero()[0]
    image, rows, columns = np.unravel_index(cells, shape)
    return image, low[0] + rows.astype(pred.dtype), low[1] + columns.astype(target.dtype), matrices[cells]


def run_edges(first: np.ndarray, *others: np.ndarray) -> np.ndarray:
    """True where a run of equal values starts in any of these flat arrays, and at their end. Padded to whole words."""
    new = np.zeros(len(first) // 8 * 8 + 8, bool)
    new[0] = new[len(first)] = True
    inner = np.not_equal(first[1:], first[:-1], out=new[1 : len(first)])
    for values in others:
        inner |= values[1:] != values[:-1]
    return new


def _add_up(
    count: Callable[..., Areas],
    arrays: list[np.ndarray],
    spatial_dims: int,
    size: int,
    cost: int = 0,
    each: tuple[int, ...] = (),
) -> np.ndarray:
    """Add up the four areas that `count` finds in each block. One image's area has the shape `each`."""
    leading = arrays[0].shape[:-spatial_dims]
    totals = np.zeros((4, math.prod(leading), *each), np.int64)
    blocks, lock = _blocks(arrays, spatial_dims, size, cost), threading.Lock()

    def work() -> None:
        while True:
            with lock:
                images, block = next(blocks, (None, None))
            if images is None or block is None:
                return
            found = count(*(part.reshape(images.stop - images.start, -1) for part in block))
            with lock:
                for total, area in zip(totals, found, strict=True):
                    total[images] += area

    # NumPy lets threads share a large input. A browser has no threads, and says that it has one core.
    if arrays[0].size < 8 * size or (threads := min(4, os.cpu_count() or 1)) == 1:
        work()
    else:
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(threads - 1) as pool:
            others = [pool.submit(work) for _ in range(threads - 1)]
            work()
            for other in others:
                other.result()
    return totals.reshape(4, *leading, *each)


def _blocks(
    arrays: list[np.ndarray], spatial_dims: int, size: int, cost: int = 0
) -> Iterator[tuple[slice, list[np.ndarray]]]:
    """Cut arrays alike into blocks of `size` pixels at most: several images, or part of a large one.

    Yields each block with the range of its images. An image counts as `cost` pixels at least.
    """
    first, lead = arrays[0], arrays[0].ndim - spatial_dims
    share = pixels = math.prod(first.shape[lead:])
    if not first.flags.c_contiguous:
        steps = [abs(step) if length > 1 else math.inf for step, length in zip(first.strides, first.shape, strict=True)]
        # The order of an image's pixels does not matter, so its axes can follow the memory.
        order = sorted(range(lead, first.ndim), key=steps.__getitem__, reverse=True)
        arrays = [array.transpose(*range(lead), *order) for array in arrays]
        if steps.index(min(steps)) < lead:  # images are interleaved, as in Fortran order: take a little of many
            share = min(pixels, 1024)
    shape, size, start = arrays[0].shape, max(1, size), 0
    for images in _slices(shape[:lead], max(1, size // max(share, cost))):
        group = [array[images] for array in arrays]
        n = group[0].size // pixels
        for part in _slices(shape[lead:], size // n):
            index = (..., *part, *[slice(None)] * (spatial_dims - len(part)))
            yield slice(start, start + n), [array[index] for array in group]
        start += n


def _slices(shape: tuple[int, ...], size: int) -> Iterator[tuple[Any, ...]]:
    """Indices that cover `shape` in order, with at most `size` elements each."""
    if math.prod(shape) <= size:
        yield ()
    elif step := size // math.prod(shape[1:]):
        yield from ((slice(start, start + step),) for start in range(0, shape[0], step))
    else:
        yield from ((i, *rest) for i in range(shape[0]) for rest in _slices(shape[1:], size))


def _pack(masks: np.ndarray) -> np.ndarray:
    """Masks as rows of 64-bit words, so that one call counts them all."""
    n, pixels = masks.shape
    bits = np.packbits(np.ascontiguousarray(masks), axis=1 if pixels % 8 else None).reshape(n, -1)
    if bits.shape[1] % 8 == 0:
        return bits.view(np.uint64)
    words = np.zeros((n, bits.shape[1] // 8 + 1), np.uint64)
    words.view(np.uint8)[:, : bits.shape[1]] = bits
    return words


def _count_bits(words: np.ndarray) -> np.ndarray:
    return np.einsum("ij->i", np.bitwise_count(words).astype(np.int32))  # on short rows, far faster than sum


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
