"""What a student waits for: a chapter, a check and a repaint."""

import copy
import io
import tempfile
import time
from functools import partial
from itertools import cycle
from typing import Any
from xml.etree import ElementTree

import numpy as np
from ipywidgets import interactive
from matplotlib.figure import Figure
from nbclient import NotebookClient

from glyphlab import check
from glyphlab.viz import Interactive
from tests.course import LABS, ROOT, notebook
from tests.test_exercises import answers
from tests.test_interactives import INTERACTIVES, extremes

from .race import duration, medians


def with_matplotlib(ours: Interactive) -> Any:
    """`interact` drawing a figure of the same size with the same texts and one image.

    It leaves out our other shapes and does none of our computing, so it flatters matplotlib.
    """
    texts = [node.text for node in ElementTree.fromstring(ours.picture.svg()).iterfind(".//{*}text")]

    def draw(step: int) -> None:
        figure = Figure((ours.picture.width / 100, ours.picture.height / 100))
        figure.add_axes((0, 0, 0.3, 1)).imshow(np.eye(24, k=step))
        for number, words in enumerate(texts):
            figure.text(0.4, number / len(texts), words)
        figure.savefig(io.BytesIO(), format="png")

    widget = interactive(draw, step=(0, 2))
    widget.clear_output = False  # outside a notebook, that would print control codes
    return widget.children[0]


def move(control: Any, values: Any) -> None:
    control.value = next(value for value in values if value != control.value)


def main() -> None:
    print("| Interactive | Repaint | `interact` with matplotlib | Ratio |\n|---|--:|--:|--:|")
    for name, make in INTERACTIVES.items():
        ours = make()
        moves = {key: partial(move, control, cycle(extremes(control))) for key, control in ours.controls.items()}
        times = medians({"": partial(move, with_matplotlib(ours), cycle([0, 2])), **moves}, rounds=15)
        peer, slowest = times.pop(""), max(times.values())
        print(f"| `{name}` | {duration(slowest)} | {duration(peer)} | {peer / slowest:.0f}× |", flush=True)

    checks = {}
    for number, (key, *_, answer) in enumerate(answers.RIGHT + answers.WRONG):
        start = time.perf_counter()
        check(key, *answer)._repr_html_()
        checks[f"{key} #{number}"] = time.perf_counter() - start
    slowest_checks = ", ".join(f"{key} {duration(checks[key])}" for key in sorted(checks, key=checks.__getitem__)[-5:])
    print(f"\n{len(checks)} checks: median {duration(np.median(list(checks.values())))}; slowest {slowest_checks}\n")

    for lab in LABS:
        with tempfile.TemporaryDirectory() as folder:
            start = time.perf_counter()
            NotebookClient(copy.deepcopy(notebook("solutions", lab)), extra_arguments=["--log-level=ERROR"]).execute(
                cwd=folder
            )
        size = (ROOT / "solutions" / f"{lab}.ipynb").stat().st_size
        print(f"{lab}: {duration(time.perf_counter() - start)} with the kernel's start, {size // 1000} kB", flush=True)
