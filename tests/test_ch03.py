"""Chapter 3's pictures, against scores worked out by hand."""

import numpy as np
import pytest

from glyphlab.viz.chapters import ch03


@pytest.mark.parametrize(
    ("right", "down", "side", "shown"),
    [
        (0, 0, 8, "i = 64; J = 1; D = 1; gap D − J = 0.0000"),
        (3, 0, 8, "i = 40; J = 5/11 = 0.455; D = 5/8 = 0.625; gap D − J = 0.1705"),
        (6, 0, 8, "i = 16; J = 1/7 = 0.143; D = 1/4 = 0.250"),
        (4, 4, 8, "i = 16; J = 1/7 = 0.143; D = 1/4 = 0.250"),
        (0, 0, 4, "b = 16   i = 16; J = 1/4 = 0.250; D = 2/5 = 0.400"),
        (9, 9, 10, "b = 100   i = 0; J = 0; D = 0"),  # the prediction is never cut by the edge
    ],
)
def test_sliding_mask(right, down, side, shown):
    assert shown in ch03.sliding_mask().draw(right=right, down=down, side=side).alt


def test_the_gap_is_widest_after_three_steps():
    draw = ch03.sliding_mask().draw
    gaps = [float(draw(right=k, down=0, side=8).alt.split("D − J = ")[1][:6]) for k in range(9)]
    assert np.argmax(gaps) == 3


def test_scatter_merges_equal_dots_but_would_show_a_cloud():
    picture = ch03.scatter(np.array([0.5, 0.5, 0.5, np.nan]), np.array([0.6, 0.6, 0.7, np.nan]))
    assert "2 points" in picture.alt and picture.body.count("<circle") == 2
