"""Reading a student's plot, and showing a figure as a picture."""

import base64
import io
import json
import re
from xml.etree import ElementTree

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image

from glyphlab import viz
from glyphlab.exercises.plots import PlotExercise, drawn, require_labels
from glyphlab.exercises.values import Unmet

X, Y = [1, 2, 3], [0.5, 0.25, 0.75]
ALT = "Three points that fall and then rise."
EXERCISE = PlotExercise(
    id="plot",
    title="",
    points=1,
    hints=("", "", ""),
    names=("ax",),
    verify=lambda v: require_labels("ax", drawn("ax", v)),
)


@pytest.fixture
def ax():
    return Figure(figsize=(6, 3.4), layout="constrained").subplots()


def seen(answer):
    """Through JSON, as in the grader."""
    return json.loads(json.dumps(EXERCISE.observe([answer], 0)))


def read(ax):
    return drawn("ax", *seen(ax))


WAYS = {
    "line": lambda ax: ax.plot(X, Y),
    "markers, reversed": lambda ax: ax.plot(X[::-1], Y[::-1], "o"),
    "scatter": lambda ax: ax.scatter(X, np.float32(Y), c=Y),
    "scatter in a loop": lambda ax: list(map(ax.scatter, X, Y)),
    "loop and guide lines": lambda ax: [*map(ax.plot, X, Y), ax.axhline(0.4), ax.plot([0, 4], [0, 1])],
    "loop and a band": lambda ax: [*map(ax.scatter, X, Y), ax.fill_between(X, 0, Y)],
    "bars": lambda ax: ax.bar(X, Y),
    "bars in a loop": lambda ax: list(map(ax.bar, X, Y)),
    "horizontal bars": lambda ax: ax.barh(Y, X, height=0.1),
    "error bars": lambda ax: ax.errorbar(X, Y, yerr=0.1, capsize=2),
    "log axes": lambda ax: ax.loglog(X, Y),
}


@pytest.mark.parametrize("way", WAYS)
def test_any_way_of_drawing_is_found_and_can_be_shown(ax, way):
    WAYS[way](ax)
    ElementTree.fromstring(viz.plot(ax, ALT).svg())
    plot = read(ax)
    assert plot.find(X, Y) and plot.find(X, np.add(Y, 0.01), tolerance=0.02)
    assert not plot.find(Y, X) and not plot.find(X, np.add(Y, 0.01)) and not plot.find([*X, 4], [*Y, 1])


def test_a_series_with_more_points_or_none_is_not_found(ax):
    assert not read(ax).find(X, Y)
    ax.plot([], [])
    ax.scatter([*X, 4], [*Y, 1])
    assert not read(ax).find(X, Y)


def test_a_gap_in_a_curve_is_a_point_too(ax):
    ax.plot(X, [1, np.nan, 2])
    assert read(ax).find(X, [1, np.nan, 2]) and not read(ax).find(X, [1, 0, 2])


def test_lines_are_told_from_dots_and_keep_their_labels(ax):
    ax.plot(X, Y, "o-", label="joined")
    ax.plot(Y, X, "o", label="apart")
    ax.fill_between(X, Y)
    ax.legend()
    ax.set_title("Title", loc="left")
    plot = read(ax)
    assert [(one.label, one.joined) for one in plot.series] == [("joined", True), ("apart", False)]
    assert (plot.find(Y, X)[0].label, plot.legend, plot.title) == ("apart", ["joined", "apart"], "Title")


@pytest.mark.parametrize("method", ["imshow", "matshow", "pcolormesh", "pcolor"])
def test_images_are_read(ax, method):
    getattr(ax, method)(np.ma.masked_equal([[0, 1, 2], [3, 0, 0]], 0))
    assert [image.tolist() for image in read(ax).images] == [[[0, 1, 2], [3, 0, 0]]]


def test_labels_and_alt_text_are_required(ax):
    def mistake():
        return EXERCISE.judge(seen(ax), 0).mistake

    ax.set(xlabel="x", ylabel=" ")
    assert mistake() == "axes-not-labelled"
    ax.figure.supylabel("y")
    for alt in ("", "A plot", ...):
        viz.plot(ax, alt)
        assert mistake() == "no-alt-text"
    viz.plot(ax, ALT)
    assert EXERCISE.judge(seen(ax), 0).passed


def test_what_is_no_axes_gets_advice(ax):
    for answer in (ax.figure, ax.plot(X, Y), Figure().subplots(1, 2), type(ax), {"plot": []}, viz.plot(ax, ALT)):
        assert "should be the `ax`" in str(EXERCISE.judge(seen(answer), 0))
    assert EXERCISE.judge(seen(...), 0).status == "blank"
    with pytest.raises(TypeError, match="needs the `ax`"):
        viz.plot(ax.plot(X, Y), ALT)
    ax.plot(np.arange(60_000))
    with pytest.raises(Unmet, match="far more points"):
        read(ax)


def test_a_subfigure_is_shown_and_read():
    ax = Figure().subfigures(1, 2)[0].subplots()
    assert viz.plot(ax, ALT).alt == read(ax).alt == ALT


def test_a_shown_figure_is_closed_and_fits_half_a_screen():
    figure, ax = plt.subplots(figsize=(6, 3.4), layout="constrained")
    ax.set_xlabel("a < b & translate(0.25)")
    picture = viz.plot(ax, 'Say "why" & <how>')
    svg = ElementTree.fromstring(picture.svg())
    assert not plt.fignum_exists(figure.number) and float(svg.get("width")) <= 640
    assert svg.get("aria-label") == 'Say "why" & <how>' and "a < b & translate(0.25)" in svg.itertext()


def picture(width=6.0, y=Y):
    ax = Figure(figsize=(width, 3), layout="constrained").subplots()
    ax.imshow([[0, 1, 1], [1, 0, 0]], cmap="gray")
    ax.scatter(X, y)
    return viz.plot(ax, ALT)


def test_the_last_digits_do_not_change_a_picture():
    assert picture() == picture(6 + 1e-6, np.add(Y, 1e-7))


def test_two_plots_share_no_id_that_is_used():
    first, second = (set(re.findall(r'(?:href="|url\()#([\w-]+)', picture(width).body)) for width in (3, 4))
    assert first and not first & second
    assert all(f'id="{name}"' in picture(3).body for name in first)


def test_a_small_image_keeps_its_pixels_and_is_not_compressed():
    (data,) = re.findall(r'data:image/bmp;base64,([^"]*)', picture().body)
    pixels = np.array(Image.open(io.BytesIO(base64.b64decode(data))).convert("L"))
    assert sorted(pixels.tolist()) == [[0, 255, 255], [255, 0, 0]]
