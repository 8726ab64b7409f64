"""Masks, overlays, label maps and grey images. `side` is the longer side, in screen pixels."""

import io
from base64 import b64encode
from collections.abc import Iterable, Sequence
from math import ceil

import numpy as np
from numpy.typing import ArrayLike

from ..counts import count_pixels
from ..errors import several
from ..masks import as_bool, as_numbers
from .palette import BACKGROUND, CARD, FN, FP, GRID, INK, MASK, MUTED, SERIES, TP
from .picture import Picture, column, label, row, text

# Strokes on a unit square.
PLUS, MINUS = "M.22 .5h.56M.5 .22v.56", "M.22 .5h.56"
RING = "M.3 .5a.2 .2 0 1 0 .4 0a.2 .2 0 1 0-.4 0"
CLASS_MARKS = (RING, "M.25 .75l.5-.5", "M.5 .22v.56", "M.25 .25l.5 .5M.25 .75l.5-.5", "M.25 .25l.5 .5")
LARGEST_CELL = 40


def mask(pixels: ArrayLike, title: str = "", *, side: int = 168) -> Picture:
    """One binary mask."""
    pixels = as_bool("mask", _plane(pixels))
    body = filled(pixels, MASK)
    return framed(body, pixels.shape, side, f"{_size(pixels)} mask with {several(pixels.sum(), 'pixel')}").titled(title)


def overlay(pred: ArrayLike, target: ArrayLike, title: str = "", *, side: int = 168) -> Picture:
    """A prediction laid over its target: TP, FP and FN. Put a `legend` near it."""
    counts = count_pixels(_plane(pred), _plane(target))
    pred, target = _plane(pred) == 1, _plane(target) == 1
    cell = _cell(pred.shape, side)
    body = filled(pred & target, TP)
    body += _marked(pred & ~target, FP, PLUS, INK, cell) + _marked(~pred & target, FN, MINUS, INK, cell)
    alt = f"{_size(pred)} overlay with TP {counts.tp}, FP {counts.fp}, FN {counts.fn}"
    return framed(body, pred.shape, side, alt).titled(title)


def legend() -> Picture:
    """The key to an overlay."""
    keys = [(1, 1, "TP: in both"), (1, 0, "FP: prediction only"), (0, 1, "FN: target only")]
    return row(*(row(overlay([[p]], [[t]], side=17), text(name, size=13), gap=6) for p, t, name in keys)).described("")


def overlays(preds: np.ndarray, targets: np.ndarray, titles: Iterable[str], side: int = 168) -> Picture:
    """Each prediction over its target, side by side above one legend."""
    panels = (overlay(p, t, title, side=side) for p, t, title in zip(preds, targets, titles, strict=True))
    return column(row(*panels), legend())


def compare(pred: ArrayLike, target: ArrayLike, *, side: int = 168) -> Picture:
    """The target, the prediction and their overlay with its counts and legend."""
    counts = count_pixels(_plane(pred), _plane(target))
    numbers = text(f"TP {counts.tp}", f"FP {counts.fp}", f"FN {counts.fn}", f"TN {counts.tn}")
    panels = mask(target, "Target", side=side), mask(pred, "Prediction", side=side)
    return column(
        row(*panels, overlay(pred, target, "Overlay", side=side), numbers.titled(" ").described("")), legend()
    )


def labels(ids: ArrayLike, title: str = "", *, side: int = 168, names: Sequence[str] = ()) -> Picture:
    """A label map: 0 is background, 255 is void, classes differ by colour and mark. `names` adds a key."""
    ids = _plane(ids).astype(int)
    body, areas = "", []
    for i in np.unique(ids[ids != 0]).tolist():
        k = (i - 1) % len(SERIES)
        style = (GRID, CLASS_MARKS[3], MUTED) if i == 255 else (SERIES[k], CLASS_MARKS[k], CARD)
        body += _marked(ids == i, *style, _cell(ids.shape, side))
        areas.append(f"{several(np.sum(ids == i), 'pixel')} of {'void' if i == 255 else f'class {i}'}")
    picture = framed(body, ids.shape, side, f"{_size(ids)} label map with {', '.join(areas) or 'only background'}")
    keys = [row(labels([[i]], side=17), text(name, size=13), gap=6) for i, name in enumerate(names)]
    return (row(picture, column(*keys, gap=4).described(""), gap=12) if keys else picture).titled(title)


def grey(image: ArrayLike, title: str = "", *, side: int = 168) -> Picture:
    """Grey values or probabilities from 0 (black) to 1 (white). Large cells show their number."""
    image = _plane(image).astype(float)
    tones = (np.nan_to_num(image).clip(0, 1) * 15).round().astype(int)
    body = "".join(filled(tones == tone, f"#{tone:x}{tone:x}{tone:x}") for tone in np.unique(tones))
    picture = framed(body, image.shape, side, f"{_size(image)} grey image")
    if (cell := _cell(image.shape, side)) >= 32:
        numbers = "".join(
            label(
                (c + 0.5) * cell,
                (r + 0.5) * cell + 4,
                f"{v:.3g}",
                size=12,
                anchor="middle",
                colour=INK if v > 0.45 else CARD,
            )
            for (r, c), v in np.ndenumerate(image)
        )
        alt = f"{picture.alt} with the values {image.round(3).tolist()}"
        picture = Picture(picture.body + numbers, picture.width, picture.height, alt)
    return picture.titled(title)


def jpeg(rgb: np.ndarray, width: float, height: float, quality: int) -> str:
    """An SVG element that embeds a photo of RGB bytes, drawn at this size."""
    from PIL import Image

    file = io.BytesIO()
    Image.fromarray(rgb).save(file, "JPEG", quality=quality)
    source = f"data:image/jpeg;base64,{b64encode(file.getvalue()).decode()}"
    return f'<image width="{width:.0f}" height="{height:.0f}" href="{source}"/>'


def _plane(pixels: ArrayLike) -> np.ndarray:
    array = np.atleast_2d(as_numbers("image", pixels))
    if array.size != array.shape[-2] * array.shape[-1]:
        raise ValueError(f"A picture shows one (H, W) image, not an array of shape {array.shape}. Index one.")
    return array.reshape(array.shape[-2:])


def _size(pixels: np.ndarray) -> str:
    return "{}×{}".format(*pixels.shape)


def _cell(shape: tuple[int, ...], side: int) -> float:
    cell = min(side / max(shape), LARGEST_CELL)
    return int(cell) if cell >= 2 else cell


def filled(pixels: np.ndarray, paint: str) -> str:
    """One path with a rectangle for each horizontal run of pixels."""
    rows, edges = np.nonzero(np.diff(pixels, axis=1, prepend=False, append=False))
    runs = zip(rows[::2].tolist(), edges[::2].tolist(), edges[1::2].tolist(), strict=True)
    path = "".join(f"M{start} {r}H{stop}v1H{start}z" for r, start, stop in runs)
    return f'<path d="{path}" fill="{paint}" shape-rendering="crispEdges"/>' if path else ""


def _marked(pixels: np.ndarray, colour: str, mark: str, ink: str, cell: float) -> str:
    """Pixels filled with a mark each or, where they are too small for it, a mark per few pixels."""
    if not pixels.any():
        return ""
    tile = ceil(6 / cell)
    name = f"gl-fill-{colour[1:]}-{tile}"
    return (
        f'<pattern id="{name}" width="{tile}" height="{tile}" viewBox="0 0 1 1" patternUnits="userSpaceOnUse">'
        f'<path d="{mark}" fill="none" stroke="{ink}" stroke-width=".14"/></pattern>'
        f"{filled(pixels, colour)}{filled(pixels, f'url(#{name})')}"
    )


def framed(body: str, shape: tuple[int, ...], side: int, alt: str) -> Picture:
    (height, width), cell = shape, _cell(shape, side)
    lines = f"M0 0H{width}V{height}H0z"
    if cell >= 10:
        lines += "".join(f"M0 {r}H{width}" for r in range(1, height))
        lines += "".join(f"M{c} 0V{height}" for c in range(1, width))
    body = (
        f'<g transform="scale({cell:g})"><rect width="{width}" height="{height}" fill="{BACKGROUND}"/>{body}'
        f'<path d="{lines}" fill="none" stroke="{GRID}" stroke-width="{1 / cell:.3f}"/></g>'
    )
    return Picture(body, width * cell, height * cell, alt)
