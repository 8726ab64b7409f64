"""Chapter 13: trays of touching glyphs, instance masks, boxes, and a bridge to paint."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from ... import data, viz
from ...counts import count_pixels
from ...errors import several
from ...objects import match_objects
from ...shape import label_components
from ..picture import label
from ..pixels import filled, framed, jpeg


@cache
def _glyphs() -> list[np.ndarray]:
    """The glyph of each test scene, without its margin."""
    masks = data.load_split("test").masks[::2, 0] == 1
    return [mask[mask.any(axis=1)][:, mask.any(axis=0)] for mask in masks]


def tray(scenes: Sequence[int], touching: Collection[int]) -> np.ndarray:
    """An instance mask with the glyphs of some test scenes in a row. Those with an id in `touching` touch the next."""
    ids, left = np.zeros((21, 20 * len(scenes) + 2), int), 2
    for number, scene in enumerate(scenes, 1):
        glyph = _glyphs()[scene]
        rows, columns = np.nonzero(glyph)
        rows += (len(ids) - len(glyph)) // 2
        while number - 1 in touching and not ids[rows, columns + left - 1].any():
            left -= 1
        ids[rows, columns + left] = number
        left += glyph.shape[1] + 3
    return ids[:, : left - 1]


def _colours(ids: np.ndarray) -> dict[int, str]:
    """In turn, but never that of an object that it touches, while another is free."""
    chosen: dict[int, str] = {}
    for turn, name in enumerate(np.unique(ids[ids > 0]).tolist()):
        own = np.pad(ids == name, 1)
        beside = set(ids[own[2:, 1:-1] | own[:-2, 1:-1] | own[1:-1, 2:] | own[1:-1, :-2]].tolist())
        order = np.roll(viz.SERIES, -turn).tolist()
        chosen[name] = next((c for c in order if c not in map(chosen.get, beside)), order[0])
    return chosen


def objects(ids: np.ndarray, title: str = "", *, side: int = 600) -> viz.Picture:
    """An instance mask. Colours repeat, so ids are written on the objects, and a line parts those that touch."""
    names = np.unique(ids[ids > 0])
    fills = "".join(filled(ids == name, colour) for name, colour in _colours(ids).items())
    sizes = ", ".join(f"id {name} has size {(ids == name).sum()}" for name in names)
    picture = framed(fills, ids.shape, side, sizes or "no objects")
    pixel, edges = picture.width / ids.shape[1], ""
    for axis, line in enumerate(["M{1} {0}m0 1h1", "M{1} {0}m1 0v1"]):
        step = np.diff(np.where(ids, ids, np.nan), axis=axis)
        edges += "".join(line.format(*place) for place in np.argwhere(abs(step) > 0).tolist())
    body = f'<path d="{edges}" transform="scale({pixel:g})" stroke="white" stroke-width="{1.5 / pixel:.2f}"/>'
    for name in names:
        for r, c in np.argwhere(ids == name) if pixel >= 18 else _middles(ids == name):
            x, y = (c + 0.5) * pixel, (r + 0.5) * pixel
            if pixel < 18:
                body += f'<circle cx="{x:.1f}" cy="{y:.1f}" r="9" fill="{viz.INK}" stroke="white"/>'
            body += label(x, y + 4.5, str(name), colour="white", anchor="middle", bold=True)
    return replace(picture, body=picture.body + body).titled(title)


def _middles(mask: np.ndarray) -> list[tuple[int, int]]:
    """A pixel deep inside each of the largest pieces."""
    from scipy import ndimage

    pieces = label_components(mask, connectivity=4)
    sizes, depth = np.bincount(pieces.ravel())[1:], ndimage.distance_transform_edt(np.pad(mask, 1))[1:-1, 1:-1]
    large = [k + 1 for k in np.argsort(-sizes, kind="stable")[:3] if sizes[k] > sizes.max() / 8]
    return [divmod(int((depth * (pieces == k)).argmax()), mask.shape[1]) for k in large]


def pair(pred: np.ndarray, target: np.ndarray, *, side: int = 560) -> viz.Picture:
    """Two instance masks, side by side if they fit, each under its number of objects."""
    panels = []
    for name, ids in (("Target", target), ("Prediction", pred)):
        count = np.count_nonzero(np.unique(ids))
        panels.append(objects(ids, f"{name}: {several(count, 'object')}", side=side))
    return viz.row(*panels) if panels[0].width <= 285 else viz.column(*panels)


def boxes(pred: Sequence[int], target: Sequence[int]) -> viz.Picture:
    """Two boxes as the masks that they fill."""
    filled = np.zeros((2, max(pred[2], target[2]) + 1, max(pred[3], target[3]) + 1), bool)
    for mask, (top, left, bottom, right) in zip(filled, (pred, target), strict=True):
        mask[top:bottom, left:right] = True
    return viz.compare(*filled, side=150)


def photo_and_goods(rgb: np.ndarray, goods: np.ndarray, names: Sequence[str]) -> viz.Picture:
    """An RGB photo of bytes, embedded as a small JPEG, beside its instance mask and over the objects' names."""
    drawn = objects(goods, side=295)
    body = jpeg(rgb, drawn.width, drawn.height, quality=70)
    photo = replace(drawn, body=body, alt="eight goods lie against and on top of each other in a red crate")
    lines = [f"{number}  {name}" for number, name in enumerate(names, 1)]
    key = viz.row(*(viz.text(*lines[start : start + 3], size=13) for start in range(0, len(lines), 3)), gap=40)
    return viz.column(viz.row(photo.titled("Photo"), drawn.titled("Target")), key)


def bridge_painter() -> viz.Interactive:
    """Paint a mask, whose pieces are the predicted objects. One pixel moves PQ far more than pixel IoU."""
    from ..painter import Painter

    target = np.zeros((7, 15), int)
    target[2:6, 1:5], target[2:6, 6:10], target[3:6, 11:14] = 1, 2, 3

    def draw(painted: list[list[int]]) -> viz.Picture:
        pred = label_components(painted, connectivity=4)
        found = match_objects(pred, target)
        scores = viz.text(
            f"pixel IoU = {viz.fraction(count_pixels(painted, target > 0).iou)}", f"PQ = {viz.fraction(found.pq)}"
        )
        parts = viz.text(
            f"objects: TP {found.tp}, FP {found.fp}, FN {found.fn}",
            f"object F1 = {viz.fraction(found.f1)}",
            f"mean matched IoU = {viz.fraction(found.mean_iou)}",
        )
        numbers = viz.row(replace(scores.titled("Scores"), width=285), parts.titled("Inside PQ"))
        return viz.column(numbers, pair(pred, target, side=285))

    return viz.Interactive(draw, painted=Painter("Predicted mask", target > 0))
