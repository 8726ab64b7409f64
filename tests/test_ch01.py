"""Chapter 1's pictures and feedback, against counts made by hand."""

import numpy as np
import pytest

from glyphlab import check
from glyphlab.data import examples
from glyphlab.viz.chapters import ch01


@pytest.mark.parametrize(
    ("side", "shown"),
    [
        (5, "Blank. TP 0   FP 0   FN 9   TN 16. accuracy 64.00%"),
        (5, "Whole box. TP 9   FP 16   FN 0   TN 0. accuracy 36.00%"),
        (10, "One stroke. TP 5   FP 0   FN 4   TN 91. accuracy 96.00%"),
        (29, "Blank. TP 0   FP 0   FN 9   TN 832. accuracy 98.93%"),
        (30, "Blank. TP 0   FP 0   FN 9   TN 891. accuracy 99.00%"),
    ],
)
def test_growing_background(side, shown):
    assert shown in ch01.growing_background().draw(side=side).alt


def test_addresses_are_row_then_column():
    alt = ch01.numbered(np.array([[0, 0, 1], [1, 0, 0]]), "Mask").alt
    assert "2 rows and 3 columns, with foreground at (0, 2), (1, 0)" in alt


def test_the_bars_split_the_accuracy_trap():
    pred, target = examples.accuracy_trap()
    alt = ch01.where_accuracy_comes_from(target, eager=pred, blank=np.zeros_like(pred)).alt
    assert "TP 6, FP 30, TN 540" in alt and "FN 6, TN 570" in alt


@pytest.mark.parametrize(("side", "words"), [(10, "98%, which is below"), (20, "99.5%, which is above")])
def test_a_near_miss_of_99_percent_is_told_which_way(side, words):
    pred, target = np.zeros((2, side, side))
    pred[0, 0] = target[1, 1] = 1
    assert words in str(check("ninety-nine", pred, target))
