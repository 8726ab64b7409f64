"""The tuned loops behind `counts`: the only code that counts pixels. Skip it on a first read.

Each loop returns four areas: |A ∩ B|, |B|, |A| and the number of pixels counted. Each
works on blocks that fit the processor's cache, so the input is read from memory once and
the extra memory does not grow with it.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from .masks import as_bool, refuse_nan

if TYPE_CHECKING:
    from collections.abc import Iterator

BLOCK = 1 << 18  # pixels
LARGE_IMAGE = 1 << 13  # from here on, a call per image beats packing many images into bits


def binary_areas(masks: list[np.ndarray], spatial_dims: int) -> np.ndarray:
    """Areas of `masks`, which is [pred, target] or [pred, target, valid]."""
    areas = np.zeros((*masks[0].shape[:-spatial_dims], 4), np.int64)
    for images, block in _blocks(masks, spatial_dims, BLOCK):
        pred, target, *valid = map(as_bool, ("pred", "target", "valid"), block)
        count: Any = np.count_nonzero
        pixels = pred.shape[1]
        if len(pred) > 1:
            count = _count_bits
            pred, target, *valid = map(_pack, (pred, target, *valid))
        if valid:
            pred, target, pixels = pred & valid[0], target & valid[0], count(valid[0])
        found = (count(pred & target), count(pred), count(target), pixels)
        rows = areas[images].reshape(-1, 4)
        rows += found if len(pred) == 1 else np.stack(np.broadcast_arrays(*found), axis=1)
    return areas.transpose(-1, *range(areas.ndim - 1))


def label_areas(
    maps: list[np.ndarray], classes: tuple[int, ...], ignore: tuple[int, ...], spatial_dims: int
) -> tuple[np.ndarray, ...]:
    """Areas of each class in `maps`, which is [pred, target]."""
    void = len(classes)  # one spare slot collects what is not counted
    slots = void + 1
    pred_slots = _Slots("pred", dict.fromkeys(ignore, void) | {c: i for i, c in enumerate(classes)})
    target_slots = _Slots("target", {c: i for i, c in enumerate(classes)} | dict.fromkeys(ignore, void))
    shape = (*maps[0].shape[:-spatial_dims], void)
    both, predicted, wanted = (np.zeros(shape, np.int64) for _ in range(3))
    for images, block in _blocks(maps, spatial_dims, BLOCK // 2, cost=slots):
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
        for total, area in zip((both, predicted, wanted), found, strict=True):
            rows = total[images].reshape(n, void)
            rows += area.reshape(n, slots)[:, :void].astype(np.int64)
    return both, predicted, wanted, wanted.sum(axis=-1, keepdims=True)


def value_pairs(
    pred: np.ndarray, target: np.ndarray, valid: np.ndarray | None, most: int
) -> dict[tuple[int, int], int]:
    """How many valid pixels hold each (pred, target) pair of integers. Stops once it has over `most` pairs."""
    found: dict[tuple[int, int], int] = {}
    for _, block in _blocks([pred, target] if valid is None else [pred, target, valid], pred.ndim, BLOCK):
        a, b = (values[0] if valid is None else values[block[2]] for values in block[:2])
        if len(a):
            a, b, _, lengths = _runs(a, b, len(a))
            (a_values, a), (b_values, b) = _numbered(a), _numbered(b)
            codes, code = _numbered(a.astype(np.intp) * len(b_values) + b)
            areas = np.bincount(code, lengths, len(codes))
            held = np.flatnonzero(areas)[: most + 1]
            rows, columns = np.divmod(codes[held], len(b_values))
            for key, area in zip(
                zip(a_values[rows].tolist(), b_values[columns].tolist(), strict=True), areas[held].tolist(), strict=True
            ):
                found[key] = found.get(key, 0) + int(area)
        if len(found) > most:
            break
    return found


def _numbered(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A list that holds all the values, and their positions in it. Small values are their own positions."""
    if values.min() >= 0 and (top := int(values.max())) < 1 << 16:
        return np.arange(top + 1), values
    return np.unique(values, return_inverse=True)


def areas_above(prob: np.ndarray, target: np.ndarray, cuts: np.ndarray) -> tuple[Any, ...]:
    """Areas of ``prob > cut`` for every cut, pooled over all pixels."""
    both, predicted = np.zeros((2, *cuts.shape), np.int64)
    wanted = 0
    for _, (scores, mask) in _blocks([prob, target], prob.ndim, BLOCK):
        inside = np.sort(scores[as_bool("target", mask)])
        everywhere = np.sort(scores[0])
        refuse_nan("prob", everywhere[-1])
        both += inside.size - inside.searchsorted(cuts, "right")
        predicted += everywhere.size - everywhere.searchsorted(cuts, "right")
        wanted += inside.size
    return both, predicted, wanted, prob.size


def _blocks(
    arrays: list[np.ndarray], spatial_dims: int, size: int, cost: int = 0
) -> Iterator[tuple[Any, list[np.ndarray]]]:
    """Cut arrays alike into (images, pixels) blocks: several small images, or part of a large one.

    Yields each block with the index of its images. An image counts as `cost` pixels at least.
    """
    first = arrays[0]
    lead = first.ndim - spatial_dims
    if not first.flags.c_contiguous:  # the order of pixels does not matter, so follow the memory
        order = sorted(range(lead, first.ndim), key=lambda axis: -abs(first.strides[axis]))
        arrays = [array.transpose(*range(lead), *order) for array in arrays]
    shape = arrays[0].shape
    pixels = math.prod(shape[lead:])
    if pixels < LARGE_IMAGE:
        for images in _slices(shape[:lead], max(1, size // max(pixels, cost))):
            yield images, [array[images].reshape(-1, pixels) for array in arrays]
    else:
        parts = list(_slices(shape[lead:], size))
        for image in np.ndindex(shape[:lead]):
            for part in parts:
                yield image, [array[image + part].reshape(1, -1) for array in arrays]


def _slices(shape: tuple[int, ...], size: int) -> Iterator[tuple[Any, ...]]:
    """Indices that cover `shape` in order, with at most `size` elements each."""
    if math.prod(shape) <= size:
        yield ()
    elif step := size // math.prod(shape[1:]):
        yield from ((slice(start, start + step),) for start in range(0, shape[0], step))
    else:
        yield from ((i, *rest) for i in range(shape[0]) for rest in _slices(shape[1:], size))


def _pack(masks: np.ndarray) -> np.ndarray:
    """Each row as bits, in the widest words that divide it."""
    bits = np.packbits(np.ascontiguousarray(masks), axis=1)
    return bits.view(f"u{math.gcd(bits.shape[1], 8)}")


def _count_bits(words: np.ndarray) -> np.ndarray:
    # einsum adds short rows much faster than sum; LARGE_IMAGE keeps the total inside uint16.
    return np.einsum("ij->i", np.bitwise_count(words).astype(np.uint16))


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

    def __init__(self, name: str, slots: dict[int, int]) -> None:
        self.name = name
        self.ids, self.slots = np.array(sorted(slots.items())).T
        self.table = self._search(np.arange(min(self.ids[-1] + 1, 1 << 16)))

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
