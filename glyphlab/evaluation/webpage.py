"""The report as one offline page."""

import io
import os
from base64 import b64encode
from itertools import islice
from pathlib import Path

import numpy as np
from PIL import Image, ImageColor

from .. import viz
from ..display import page
from ..viz import palette
from .meaning import Reader
from .pairs import aligned, open_files
from .report import Report
from .tones import Layer

WORST = 8
SIDE = 420
TILE = 7


def write_page(report: Report, path: str | os.PathLike[str]) -> None:
    scores = report.image_iou
    worst = [_case(report, row) for row in np.argsort(scores, kind="stable")[:WORST].tolist()]
    what = "IoU of an image" + (" (empty pairs as 1)" if report.binary else " (mean over its classes)")
    distribution = viz.distribution(scores, 1, what, "images")
    html = page(
        "evaluation.html", report=report, distribution=distribution, legend=viz.legend().described("Key"), worst=worst
    )
    Path(path).write_text(html, encoding="utf-8", errors="replace")


def _case(report: Report, row: int) -> dict[str, str]:
    case = report.cases[row]
    images = aligned(case.sources, open_files(case.sources, report.options), report.options)
    pred_layer, target_layer, valid, _ = next(islice(images, case.position, None))
    order = [0, *(label for label in report.meaning.classes or [1] if label != 0)]
    pred, target = (
        _classes(pred_layer, report.meaning.pred, order),
        _classes(target_layer, report.meaning.target, order),
    )
    # 0 neither, 1 TP, 2 FP, 3 FN, 4 not counted
    kinds = np.select([target < 0, (pred > 0) & (pred == target), pred > 0, target > 0], [4, 1, 2, 3]).astype(np.uint8)
    if valid is not None:
        kinds[~valid] = 4
    caption = f"IoU {report.image_iou[row]:.4f}"
    if report.binary:
        caption += f"; TP {report.counts.tp[row]:,}, FP {report.counts.fp[row]:,}, FN {report.counts.fn[row]:,}"
    if kinds.ndim == 3:
        axis = int(np.argmin(kinds.shape))
        slices = np.moveaxis(kinds, axis, 0)
        worst = int(np.isin(slices, (2, 3)).sum(axis=(1, 2)).argmax())
        kinds, caption = slices[worst], f"{caption}; slice {worst} along axis {axis}"
    return {
        "name": case.name,
        "caption": caption + "; grey is not counted" * bool((kinds == 4).any()),
        "png": _png(kinds),
    }


def _classes(layer: Layer, reader: Reader, order: list[int | str]) -> np.ndarray:
    """Each pixel's position in `order`, or −1 for void."""
    codes = np.unique(layer.codes)
    labels = [reader.get(layer.tone(code)) for code in codes.tolist()]
    return np.array([-1 if label is None else order.index(label) for label in labels], np.int16)[
        codes.searchsorted(layer.codes)
    ]


def _png(kinds: np.ndarray) -> str:
    scale = SIDE / max(kinds.shape)
    size = [max(1, round(n * scale)) for n in kinds.shape[::-1]]
    pixels = np.array(Image.fromarray(np.ascontiguousarray(kinds)).resize((size[0], size[1]), Image.Resampling.NEAREST))
    y, x = np.indices(pixels.shape) % TILE - TILE // 2
    minus = (y == 0) & (abs(x) <= 1)
    pixels[((pixels == 3) & minus) | ((pixels == 2) & (minus | ((x == 0) & (abs(y) <= 1))))] = 5
    image = Image.fromarray(pixels)
    colours = (palette.BACKGROUND, palette.TP, palette.FP, palette.FN, palette.GRID, palette.INK)
    image.putpalette([channel for colour in colours for channel in ImageColor.getrgb(colour)])
    image.save(file := io.BytesIO(), "PNG")
    return b64encode(file.getvalue()).decode()
