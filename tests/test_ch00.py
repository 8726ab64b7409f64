"""Chapter 0's slider, and model-written answers to its exercise."""

import numpy as np

from glyphlab import check
from glyphlab.viz.chapters import ch00

from .answers import right, wrong
from .course import notebook


def test_the_disc_is_counted_and_passes_half_at_radius_ten():
    draw = ch00.growing_disc().draw
    assert "4 of 576" in draw(radius=1).alt
    assert "12 of 576" in draw(radius=2).alt  # a 4×4 block without its corners
    # A quarter of each disc, row by row from the middle.
    assert f"{4 * (9 + 9 + 9 + 8 + 8 + 7 + 6 + 5 + 3)} of 576 pixels are dark: 44%" in draw(radius=9).alt
    assert f"{4 * (10 + 10 + 10 + 9 + 9 + 8 + 8 + 7 + 5 + 3)} of 576 pixels are dark: 55%" in draw(radius=10).alt


def test_the_suggested_wrong_answer_is_diagnosed():
    assert any("`dark_pixels = 10`" in cell.source for cell in notebook("lab", "00_start_here").cells)
    assert check("first-check", 10).mistake == "middle-counted-twice"


right("first-check", 9)
right("first-check", np.float32(9))
wrong("first-check", "middle-counted-twice", 10)
wrong("first-check", "middle-left-out", 4 * 2)
wrong("first-check", "whole-grid", 7 * 7)
wrong("first-check", "pale-pixels", 40)
wrong("first-check", None, 5)
wrong("first-check", None, "nine")
