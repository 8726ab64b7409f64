"""Exercises whose answer is a plot. It is judged by the data and labels in its `Axes`, never by its pixels."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .json_values import kind, plain
from .values import ValueExercise, require


class Series(NamedTuple):
    """A line, a set of dots, or the ends of a set of bars."""

    label: str
    points: np.ndarray  # (N, 2)
    joined: bool


class Plot(NamedTuple):
    x_label: str
    y_label: str
    title: str
    alt: str
    legend: list[str]
    series: list[Series]
    images: list[np.ndarray]
    x_ticks: dict[str, float]  # where each label stands

    def find(self, x: ArrayLike, y: ArrayLike, tolerance: float = 1e-4) -> list[Series]:
        """The series that between them hold just these points, in any order. Empty if a point is missing."""
        wanted = np.column_stack([x, y]).astype(float)
        parts, found = [], np.zeros(len(wanted), bool)
        for one in (one for one in self.series if 0 < len(one.points) <= len(wanted)):
            near = np.isclose(one.points[:, None], wanted, rtol=tolerance, atol=tolerance, equal_nan=True).all(axis=2)
            if near.any(axis=1).all():  # a guide line beside the data is no part of them
                parts.append(one)
                found |= near.any(axis=0)
        return parts if found.all() else []


class PlotExercise(ValueExercise):
    """Any of its names may hold an `Axes`, which `verify` then reads with `drawn`."""

    def observe(self, answer: Sequence[Any], seed: int) -> list[Any]:
        return [{"plot": plain(_contents(one))} if _is_axes(one) else plain(one) for one in answer]


def drawn(name: str, value: Any) -> Plot:
    """The answer as a plot."""
    is_axes = isinstance(value, dict) and "plot" in value
    require(is_axes, f"`{name}` should be the `ax` of `fig, ax = plt.subplots()`, but it is {kind(value)}.")
    require(isinstance(value["plot"], list), f"`{name}` holds far more points than the task needs.")
    x_label, y_label, title, alt, legend, series, images, ticks = value["plot"]
    lines = [Series(label, np.reshape(points, (-1, 2)), joined) for label, points, joined in series]
    return Plot(x_label, y_label, title, alt, legend, lines, [np.array(image, float) for image in images], dict(ticks))


def require_labels(name: str, plot: Plot) -> None:
    """What every plot in the course has."""
    require(plot.x_label and plot.y_label, f"Use `{name}.set_xlabel` and `{name}.set_ylabel`.", "axes-not-labelled")
    advice = f'Say what it shows in a sentence of five words or more: `viz.plot({name}, alt="…")`.'
    require(len(plot.alt.split()) >= 5, advice, "no-alt-text")


def _is_axes(value: Any) -> bool:
    return hasattr(value, "get_xlabel") and not isinstance(value, type)


def _contents(axes: Any) -> list[Any]:
    series = [
        (line, line.get_xydata(), line.get_linestyle() != "None" and len(line.get_xydata()) > 1) for line in axes.lines
    ]
    # By name, so that no check has to import matplotlib. A shaded band has offsets too, but no dots.
    series += [(dots, dots.get_offsets(), False) for dots in axes.collections if "PathColl" in type(dots).__name__]
    series += [(bars, _ends(bars), False) for bars in axes.containers if hasattr(bars, "patches")]
    meshes = [mesh for mesh in axes.collections if type(mesh).__name__.endswith("QuadMesh")]
    panel, figure = axes.figure, axes.figure.figure  # they differ in a subfigure
    legends = [legend for legend in (axes.get_legend(), *figure.legends) if legend]
    return [
        axes.get_xlabel().strip() or panel.get_supxlabel().strip(),
        axes.get_ylabel().strip() or panel.get_supylabel().strip(),
        axes.get_title() or axes.get_title("left") or axes.get_title("right"),
        figure.get_label(),
        [text.get_text() for legend in legends for text in legend.get_texts()],
        [(str(one.get_label()), np.asarray(points, float), joined) for one, points, joined in series],
        [np.ma.filled(image.get_array().astype(float), 0) for image in (*axes.images, *meshes)],
        [(tick.get_text(), tick.get_position()[0]) for tick in axes.get_xticklabels()],
    ]


def _ends(bars: Any) -> list[tuple[float, float]]:
    across, up = (1, 0.5) if bars.orientation == "horizontal" else (0.5, 1)
    return [(bar.get_x() + across * bar.get_width(), bar.get_y() + up * bar.get_height()) for bar in bars.patches]
