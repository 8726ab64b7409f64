"""Chapter 7: label maps, and the image × class table with its averages, and the confusion matrix."""

from collections.abc import Sequence

import numpy as np

from ... import viz
from ...aggregate import aggregate, under_rule
from ...counts import Counts, count_labels
from ..palette import BACKGROUND, CARD, FN, FP, GRID, TP
from ..picture import label

NAMES = ("background", "ring", "cross", "triangle")
ORDERS = {
    "classes, then images": "classes-then-images",
    "images, then classes": "images-then-classes",
    "all entries at once": "cells",
    "pool each class, then classes": "pixels-then-classes",
    "pool everything": "pixels-and-classes",
}
RULES = {"skip": "skip", "count as 1": "one", "count as 0": "zero"}

LEFT, TOP, WIDE, HIGH = 84, 24, 100, 50  # the table's margins, and one entry


def three_images() -> tuple[np.ndarray, np.ndarray]:
    """(pred, target) label maps of shape (3, 5, 10): three rings, one cross and no triangle."""
    pred, target = np.zeros((2, 3, 5, 10), np.uint8)
    target[0, :, :5] = target[1, 1:4, 2:5] = target[2, 1:4, 5:8] = 1
    target[0, 1:4, 1:4] = target[1, 2, 3] = target[2, 2, 6] = 0
    pred[0] = target[0]
    pred[1, 1, 2:4] = pred[2, 1, 5:8] = pred[2, 2, 5] = 1
    target[0, 2, 6:9] = target[0, 1:4, 7] = 2
    return pred, target


def label_pairs(
    pred: np.ndarray, target: np.ndarray, *, side: int = 190, images: Sequence[int] | None = None
) -> viz.Picture:
    """Stacks of label maps: the targets above, the predictions below, and a key."""
    panels = [
        viz.column(
            viz.labels(target[n], f"Target {n}" if len(target) > 1 else "Target", side=side),
            viz.labels(pred[n], f"Prediction {n}" if len(target) > 1 else "Prediction", side=side),
        )
        for n in (range(len(target)) if images is None else images)
    ]
    return viz.column(viz.row(*panels), _key(void=bool((target == 255).any())))


def channels(labels: np.ndarray) -> viz.Picture:
    """One label map, and under it the mask of each class."""
    masks = [viz.mask(labels == c, f"{c}: {name}", side=140) for c, name in enumerate(NAMES)]
    return viz.column(viz.labels(labels, "Label map", side=200, names=NAMES), viz.row(*masks))


def grid(counts: Counts) -> viz.Picture:
    """The IoU of every image and class."""
    return _grid(counts, "cells", "skip", background=True, show_rule=False)


def averaging_grid() -> viz.Interactive:
    """The same twelve entries under every order, empty rule and background rule."""
    counts = count_labels(*three_images(), len(NAMES))

    def draw(over: str, empty: str, background: bool) -> viz.Picture:
        score = aggregate(counts, "iou", over=over, empty=empty, exclude=[] if background else [0])
        return viz.column(
            _grid(counts, over, empty, background=background, show_rule=True),
            viz.bars({"Score": score.value}, width=440),
            viz.text(*score.protocol.replace("cells", "entries").split("; "), size=13, colour=viz.MUTED),
        )

    return viz.Interactive(
        draw,
        over=viz.choice("Order", ORDERS),
        empty=viz.choice("Empty entries and absent classes", RULES),
        background=viz.switch("Include the background"),
    )


def confusion(matrix: np.ndarray, *, marked: int) -> viz.Picture:
    """A confusion matrix with its sums. The TP, FN and FP of one class have the colours of an overlay."""
    n, wide, high, left, top = len(matrix), 92, 42, 108, 46
    roles = {(True, True): ("TP", TP, CARD), (True, False): ("FN", FN, viz.INK), (False, True): ("FP", FP, viz.INK)}

    def write(row: float, column: float, words: object, colour: str = viz.INK, *, bold: bool = False) -> str:
        x, y = left + wide * (column + 0.5) - 2, top + high * row + 24
        return label(x, y, str(words), colour=colour, anchor="middle", bold=bold)

    body = label(left + wide * n / 2, 13, "Prediction", colour=viz.MUTED, anchor="middle")
    body += label(left - 12, top - 10, "Target", colour=viz.MUTED, anchor="end")
    for t, p in np.ndindex(n, n):
        role, fill, ink = roles.get((t == marked, p == marked), ("", BACKGROUND, viz.INK))
        place = f'x="{left + wide * p}" y="{top + high * t}" width="{wide - 4}" height="{high - 4}"'
        body += f'<rect {place} rx="4" fill="{fill}" stroke="{viz.INK if t == p else GRID}"/>'
        body += write(t, p, f"{role} {matrix[t, p]}".strip(), ink, bold=t == p)
    for c, name in enumerate(NAMES[:n]):
        body += write(-0.8, c, name, bold=True) + write(c, n, matrix[c].sum()) + write(n, c, matrix[:, c].sum())
        body += label(left - 12, top + high * c + 24, name, anchor="end", bold=True)
    body += write(-0.8, n, "row sum", viz.MUTED)
    body += label(left - 12, top + high * n + 24, "column sum", colour=viz.MUTED, anchor="end")

    alt = f"Confusion matrix, with a row for each target class and a column for each predicted one: {matrix.tolist()}"
    both, row, column = matrix[marked, marked], matrix[marked].sum(), matrix[:, marked].sum()
    score = viz.half_up(both / (row + column - both))
    worked = f"IoU of the {NAMES[marked]} = {both} / ({row} + {column} − {both}) = {score:.4f}"
    return viz.column(viz.Picture(body, left + wide * (n + 1), top + high * n + 30, alt), viz.text(worked, bold=True))


def _key(*, void: bool) -> viz.Picture:
    names = dict(enumerate(NAMES)) | ({255: "void"} if void else {})
    keys = [viz.row(viz.labels([[c]], side=17), viz.text(f"{c} {name}", size=13), gap=6) for c, name in names.items()]
    return viz.row(*keys).described("")


def _grid(counts: Counts, over: str, empty: str, *, background: bool, show_rule: bool) -> viz.Picture:
    """The entries, and in a margin the result of the order's first step."""
    n_images, n_classes = counts.tp.shape
    first = 0 if background else 1
    union, pooled = counts.tp + counts.fp + counts.fn, over.startswith("pixels")
    scores, kept = under_rule(counts, "iou", empty)
    scores = np.where(kept, scores, np.nan)
    rule = {"skip": "skipped", "one": "counts as 1", "zero": "counts as 0"}[empty]
    fate = "adds nothing" if pooled else rule

    body = "".join(_heading(c, name) for c, name in enumerate(NAMES))
    for n, c in np.ndindex(n_images, n_classes):
        if c < first:
            body += _entry(c, n, "left out", "", used=False)
        elif union[n, c]:
            body += _entry(c, n, f"{viz.half_up(scores[n, c]):.3f}", f"{counts.tp[n, c]} / {union[n, c]}")
        else:
            body += _entry(c, n, "empty", fate if show_rule else "0 / 0", used=not pooled and empty != "skip")
    body += "".join(label(0, TOP + HIGH * n + 28, f"Image {n}", bold=True) for n in range(n_images))

    below, beside = n_images + 0.2, n_classes + 0.15
    if over == "classes-then-images":
        body += _heading(beside, "Row mean")
        body += "".join(_entry(beside, n, *_mean(scores[n, first:]), margin=True) for n in range(n_images))
    elif over != "cells":
        body += label(0, TOP + HIGH * below + 28, "Pooled" if pooled else "Mean", bold=True)
        for c in range(first, n_classes):
            top, bottom = counts.tp[:, c].sum(), union[:, c].sum()
            if not pooled:
                words = _mean(scores[:, c])
            elif over == "pixels-and-classes":
                words = f"{top} / {bottom}", "counts only"
            elif bottom:
                words = f"{viz.half_up(top / bottom):.3f}", f"{top} / {bottom}"
            else:
                words = "absent", rule
            body += _entry(c, below, *words, margin=True)

    rows = [
        ", ".join(
            f"{NAMES[c]} {f'{counts.tp[n, c]}/{union[n, c]}' if union[n, c] else 'empty'}"
            for c in range(first, n_classes)
        )
        for n in range(n_images)
    ]
    alt = "IoU by image and class. " + "; ".join(f"Image {n}: {row}" for n, row in enumerate(rows))
    # An interactive keeps room for both margins, so that nothing jumps when the order changes.
    columns, lines = (beside + 1, below + 1) if show_rule else (n_classes, n_images)
    return viz.Picture(body, LEFT + WIDE * columns, TOP + HIGH * lines, alt)


def _mean(scores: np.ndarray) -> tuple[str, str]:
    kept = scores[~np.isnan(scores)]
    if not kept.size:
        return "absent", "skipped"
    return f"{viz.half_up(kept.mean()):.3f}", f"of {kept.size} {'entries' if kept.size > 1 else 'entry'}"


def _heading(column: float, words: str) -> str:
    return label(LEFT + WIDE * (column + 0.5) - 2, TOP - 9, words, anchor="middle", bold=True)


def _entry(column: float, row: float, words: str, note: str, *, used: bool = True, margin: bool = False) -> str:
    x, y = LEFT + WIDE * column, TOP + HIGH * row
    fill, ink = (viz.SERIES[0], CARD) if margin else (BACKGROUND, viz.INK) if used else (CARD, viz.MUTED)
    edge = f'stroke="{viz.MUTED}"' if used else f'stroke="{GRID}" stroke-dasharray="4 3"'
    middle = x + WIDE / 2 - 2
    return (
        f'<rect x="{x:g}" y="{y:g}" width="{WIDE - 4}" height="{HIGH - 4}" rx="4" fill="{fill}" {edge}/>'
        + label(middle, y + (20 if note else 28), words, size=15, colour=ink, anchor="middle", bold=used)
        + label(middle, y + 37, note, size=12, colour=ink, anchor="middle")
    )
