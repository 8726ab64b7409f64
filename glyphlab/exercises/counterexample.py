"""Makes a failing input as small as it can be, and draws it."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from .. import viz
from ..counts import count_pixels

Probe = tuple[Any, ...]

SHRINK_TRIES = 120
MOST_WRITTEN = 64
MOST_DRAWN = 6


def size(probe: Probe) -> tuple[int, int]:
    """Orders probes from simple to hard: by their elements, then by those that are not zero."""
    arrays = [arg for arg in probe if isinstance(arg, np.ndarray)]
    others = sum(len(arg) for arg in probe if isinstance(arg, list | set))
    return sum(a.size for a in arrays) + others, sum(int(np.count_nonzero(a)) for a in arrays)


def shrink(probe: Probe, fails: Callable[[Probe], bool]) -> Probe:
    """Drop images, rows, columns and pixels for as long as the failure stays."""
    candidates = _simpler(probe)
    for _ in range(SHRINK_TRIES):  # a count and not a time, so that one answer always gets one message
        if (candidate := next(candidates, None)) is None:
            break
        if fails(candidate):
            probe, candidates = candidate, _simpler(candidate)
    return probe


def draw_pair(pred: Any = None, target: Any = None, *_: Any) -> viz.Picture | None:
    """Draw a probe that starts with two binary masks, or two stacks of them."""
    if not (_is_mask(pred) and _is_mask(target) and pred.shape == target.shape):
        return None
    if pred.ndim == 2:
        return viz.compare(pred, target, side=132)
    return draw_stack(pred, target, lambda index: viz.mask(pred[index], "Prediction", side=96))


def draw_stack(pred: np.ndarray, target: np.ndarray, panel: Callable[[tuple[int, ...]], viz.Picture]) -> viz.Picture:
    """A row for each image and class: the target, ``panel(index)``, the overlay and its counts."""
    rows = []
    indices = list(np.ndindex(pred.shape[:-2]))
    for index in indices[:MOST_DRAWN]:
        name = f"Image {index[0]}" + (f", class {index[1]}" if len(index) > 1 and pred.shape[1] > 1 else "")
        counts = count_pixels(pred[index], target[index])
        numbers = viz.text(f"TP {counts.tp}   FP {counts.fp}   FN {counts.fn}").titled(name)
        panels = viz.mask(target[index], "Target", side=96), panel(index)
        rows.append(viz.row(numbers, *panels, viz.overlay(pred[index], target[index], "Overlay", side=96)))
    if len(indices) > MOST_DRAWN:
        rows.append(viz.text(f"… and {len(indices) - MOST_DRAWN} more pairs"))
    return viz.column(*rows, viz.legend())


def written(function: str, names: Sequence[str], probe: Probe) -> str:
    """The probe as a call to paste into a cell. It sets no variable, so it cannot disturb the lesson."""
    if large := [arg for arg in probe if isinstance(arg, np.ndarray) and arg.size > MOST_WRITTEN]:
        return f"# The input is too large to write out. It has the shape {large[0].shape}."

    def write(arg: Any) -> str:
        if isinstance(arg, np.ndarray):
            # Through text, a float32 keeps its short form.
            values = arg.astype(str).astype(float) if arg.dtype.kind == "f" else arg * 1 if arg.dtype == bool else arg
            return f'np.array({values.tolist()}, dtype="{arg.dtype}")'
        return "np.random.default_rng()" if isinstance(arg, np.random.Generator) else repr(arg)

    lines = [f"    {write(arg)},  # {name}" for name, arg in zip(names, probe, strict=False)]
    return "\n".join([f"{function}(", *lines, ")"])


def _is_mask(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.ndim >= 2 and bool(((value == 0) | (value == 1)).all())


def _simpler(probe: Probe) -> Iterator[Probe]:
    arrays = {i: arg for i, arg in enumerate(probe) if isinstance(arg, np.ndarray)}
    if len(shapes := {array.shape for array in arrays.values()}) != 1:
        return
    for axis, n in enumerate(shapes.pop()):
        for step in sorted({n // 2, n // 4, n // 8, min(1, n - 1)} - {0}, reverse=True):
            for start in range(0, n, step):
                cut = slice(start, start + step)
                yield tuple(np.delete(arg, cut, axis) if i in arrays else arg for i, arg in enumerate(probe))
    for i, array in arrays.items():
        for position in np.flatnonzero(array)[:32]:
            cleared = array.copy()
            cleared.flat[position] = 0
            yield (*probe[:i], cleared, *probe[i + 1 :])
