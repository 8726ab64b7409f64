"""Lab 15: each problem's numbers and masks. The alt text holds all that is needed to solve it."""

from collections.abc import Sequence

import numpy as np

from ... import viz
from ..picture import label

Rows = Sequence[Sequence[int]]


def pond(pred: np.ndarray, target: np.ndarray) -> viz.Picture:
    title = "{} rows and {} columns".format(*pred.shape)
    return viz.column(viz.overlay(pred, target, title, side=28 * max(pred.shape)), viz.legend())


def tiles(cracked: int, mean_iou: int, blank: int, alarms: int) -> viz.Picture:
    rows = [
        ["with a crack", cracked, _decimal(mean_iou)],
        ["clean, and nothing was marked", blank, "?"],
        ["clean, and something was marked", alarms, "?"],
    ]
    return viz.table(["Frames", "how many", "their mean IoU"], rows)


def fields(counts: Rows, rival_dice: int) -> viz.Picture:
    table = viz.table(["Image", "TP", "FP", "FN"], [[k, *row] for k, row in enumerate(counts)])
    return viz.column(table, viz.text(f"The other team's global Dice: {_decimal(rival_dice)}"))


def strip(probabilities: Sequence[int], target: Sequence[int], threshold: int) -> viz.Picture:
    rows: list[list[object]] = [["probability", *map(_decimal, probabilities)], ["target", *target]]
    table = viz.table(["Pixel", *map(str, range(len(target)))], rows)
    alt = "; ".join(f"{name}: {', '.join(map(str, values))}" for name, *values in rows)
    return viz.column(table.described(alt), viz.text(f"Threshold: {_decimal(threshold)}"))


def street(matrix: Rows) -> viz.Picture:
    names = ["0 background", "1 car", "2 bicycle", "void"]
    rows = [[name, *row] for name, row in zip(names, matrix, strict=True)]
    return viz.table(["Target", "predicted 0", "predicted 1", "predicted 2"], rows)


def dust(pred: np.ndarray, target: np.ndarray) -> viz.Picture:
    rows, columns = np.nonzero(target)
    spots = ", ".join(f"({r}, {c})" for r, c in np.argwhere(pred & ~target))
    where = f"TP in rows {rows[0]} to {rows[-1]} and columns {columns[0]} to {columns[-1]}. FP at {spots}. No FN"
    step, (height, width) = 24, pred.shape
    grid = viz.overlay(pred, target, side=step * width)
    # Numbered rows and columns spare the reader from counting along the grid.
    places = [(step / 2, step * (r + 1.7), r) for r in range(height)]
    places += [(step * (c + 1.5), step * 0.7, c) for c in range(width)]
    numbers = "".join(label(x, y, str(n), size=12, colour=viz.MUTED, anchor="middle") for x, y, n in places)
    numbered = viz.Picture(numbers + grid.at(step, step), grid.width + step, grid.height + step, where)
    return viz.column(numbered, viz.legend())


def leaves(views: Sequence[tuple[str, int, int]], replicate: Sequence[str]) -> viz.Picture:
    rows = [[plant, _decimal(old), _decimal(new)] for plant, old, new in views]
    table = viz.table(["Plant", "IoU, old model", "IoU, new model"], rows)
    return viz.column(table, viz.text(f"The replicate draws: {', '.join(replicate)}"))


def song(expert: Rows, detector: Rows, truck: Sequence[int], length: int) -> viz.Picture:
    spans = [
        ("The recording", [(0, length)]),
        ("The expert hears the bird", expert),
        ("The expert cannot tell: a truck passes", [truck]),
        ("The detector reports the bird", detector),
    ]
    return viz.table(["", "from (s)", "to (s)"], [[what, *span] for what, some in spans for span in some])


def _decimal(hundredths: int) -> str:
    return f"{hundredths / 100:.2f}"
