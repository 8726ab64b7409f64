"""Chapter 8: the board trace, pieces, bands, distances, and wrong pixels that move."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ... import viz
from ...counts import count_pixels
from ...data.examples import Pair
from ...errors import several
from ...shape import boundary_iou, count_components, hausdorff, hd95, inner_band, label_components
from ..picture import label

# Where the six missing pixels lie, as an index into the image.
MISSING: dict[str, Any] = {
    "along the edge": np.s_[20, 15:21],
    "in a hole": np.s_[17:19, 16:19],
    "in a straight cut": np.s_[15:21, 17],
    "in a diagonal cut": (np.arange(15, 21), np.arange(15, 21)),
}


def two_boards(shifted: Pair, broken: Pair) -> viz.Picture:
    """The target beside two predictions, each under its IoU."""
    predictions = [
        viz.mask(pair.pred, f"{name}: IoU {count_pixels(*pair).iou:.3f}", side=192)
        for name, pair in (("Shifted", shifted), ("Broken", broken))
    ]
    return viz.row(viz.mask(shifted.target, "Target", side=192), *predictions).described(
        "An L-shaped trace and two predictions. One lies two columns too far right, and has the lower IoU. "
        "The other is exact but for a thin gap across its long arm."
    )


def close_ups(shifted: Pair, broken: Pair) -> viz.Picture:
    """The errors of both predictions, large enough to count."""
    windows = [
        ("Shifted: left end", shifted, np.s_[36:54, 10:28]),
        ("Shifted: corner", shifted, np.s_[36:54, 99:117]),
        ("Broken: the gap", broken, np.s_[36:54, 52:70]),
    ]
    panels = [viz.overlay(pair.pred[window], pair.target[window], title, side=198) for title, pair, window in windows]
    return viz.column(viz.row(*panels), viz.legend()).described(
        "Three close-ups. Each row of the shifted trace has two FN at its left end and two FP at its right end. "
        "The broken trace has a strip of FN, two columns wide, right across it."
    )


def score_table(scores: Mapping[str, Mapping[str, float | None]]) -> viz.Picture:
    """A column of exact fractions for each result of `mask_scores`."""

    def exact(value: float | None) -> str:
        return "None" if value is None else viz.fraction(value)

    keys = {name: name.lower() for name in ("TP", "FP", "FN", "TN", "IoU", "Dice")} | {"accuracy": "pixel_accuracy"}
    rows = [[name, *(exact(case[key]) for case in scores.values())] for name, key in keys.items()]
    rows.append(["empty pair", *("yes" if case["empty_foreground_pair"] else "no" for case in scores.values())])
    return viz.table(["", *scores], rows, bold=[4])


def pieces(mask: np.ndarray) -> viz.Picture:
    """A mask under both connectivities, with the number of its piece written on each pixel."""

    def numbered(connectivity: int) -> viz.Picture:
        ids, plain = label_components(mask, connectivity=connectivity), viz.mask(mask, side=28 * max(mask.shape))
        digits = "".join(
            label(28 * c + 14, 28 * r + 19, str(ids[r, c]), colour="white", anchor="middle", bold=True)
            for r, c in np.argwhere(mask)
        )
        found = several(ids.max(), "piece")
        return replace(plain, body=plain.body + digits).titled(f"{connectivity} neighbours: {found}")

    return viz.row(numbered(4), numbered(8), gap=40)


def bands(pred: np.ndarray, target: np.ndarray, width: int) -> viz.Picture:
    """The overlay of two masks, the target's inner band, and the overlay of both bands."""
    outlines = inner_band(pred, width), inner_band(target, width)
    panels = (
        viz.overlay(pred, target, "The two masks", side=192),
        viz.mask(outlines[1], "The target's band", side=192),
        viz.overlay(*outlines, "The two bands", side=192),
    )
    return viz.column(viz.row(*panels), viz.legend())


def farthest(pred: np.ndarray, target: np.ndarray) -> viz.Picture:
    """An overlay with a line from the predicted pixel that lies farthest from the target."""
    starts, ends = np.argwhere(pred), np.argwhere(target)
    lengths = np.linalg.norm(starts[:, None] - ends, axis=2)
    start = lengths.min(axis=1).argmax()
    end = lengths[start].argmin()
    picture = viz.overlay(pred, target, side=9 * max(pred.shape))
    (y0, x0), (y1, x1) = 9 * (starts[start] + 0.5), 9 * (ends[end] + 0.5)
    words = f"{lengths[start, end]:.4f} pixels"
    line = f'<path d="M{x0} {y0}L{x1} {y1}" stroke="{viz.INK}" stroke-width="2"/>'
    line += label((x0 + x1) / 2 + 10, (y0 + y1) / 2, words, bold=True)
    alt = f"{picture.alt}. A line of {words} joins the farthest predicted pixel to the target."
    return viz.column(replace(picture, body=picture.body + line, alt=alt), viz.legend())


def wrong_pixels() -> viz.Interactive:
    """Six missing and six extra pixels move about a wire: IoU stays the same, and the other measures do not."""
    target = np.zeros((24, 36), bool)
    target[15:21, 3:33] = True

    def draw(missing: str, distance: int) -> viz.Picture:
        pred = target.copy()
        pred[MISSING[missing]] = False
        pred[15 - distance, 24:30] = True
        rows = [
            ["IoU", f"{viz.half_up(count_pixels(pred, target).iou):.3f}"],
            *([f"pieces, {n} neighbours", str(count_components(pred, connectivity=n))] for n in (4, 8)),
            ["Boundary IoU, d = 1", f"{viz.half_up(boundary_iou(pred, target, width=1)):.3f}"],
            ["Hausdorff", f"{hausdorff(pred, target):.2f}"],
            *([f"HD95, {name}", f"{hd95(pred, target, definition=name):.2f}"] for name in ("joined", "larger")),
        ]
        table = viz.table(["measure", "value"], rows, bold=[0])
        return viz.column(viz.row(viz.overlay(pred, target, side=360), table, gap=28), viz.legend())

    return viz.Interactive(
        draw,
        missing=viz.choice("Six missing pixels", list(MISSING)),
        distance=viz.slider("Six extra pixels: distance", 1, 14, 1),
    )
