"""Chapter 10: the masks that the tasks speak of."""

import numpy as np

from ... import viz
from ...data import GLYPHS, Dataset


def grid_pair() -> viz.Picture:
    """A pair with the sizes of task F1."""
    pred, target = np.zeros((2, 10, 10), bool)
    target[4:6, 2:7] = pred[4:6, 4:8] = True
    return viz.compare(pred, target, side=150)


def scenes(data: Dataset, pred: np.ndarray) -> viz.Picture:
    """Both views of the first scene of each glyph class, as overlays."""
    panels = []
    for glyph, name in enumerate(GLYPHS):
        views = np.flatnonzero(data.classes == glyph)[:2]
        overlays = [viz.overlay(pred[k], data.masks[k], side=96) for k in views]
        panels.append(viz.row(*overlays, gap=6).titled(f"Two views of a {name}"))
    return viz.column(viz.row(*panels, gap=28), viz.legend())
