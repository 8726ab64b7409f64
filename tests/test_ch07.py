"""Chapter 7's grid against hand calculation and scikit-learn."""

import re

import pytest
from sklearn.metrics import jaccard_score

from glyphlab.viz.chapters import ch07

from .course import solutions


def shown(over, empty="skip", background=False):
    return re.findall(r">([^<]+)</text>", ch07.averaging_grid().draw(over, empty, background).svg())


@pytest.mark.parametrize(
    ("over", "empty", "background", "score"),
    [
        ("classes-then-images", "skip", False, 5 / 12),
        ("images-then-classes", "skip", False, 7 / 24),
        ("cells", "skip", False, 7 / 16),
        ("pixels-then-classes", "skip", False, 11 / 32),
        ("pixels-then-classes", "zero", False, 11 / 48),
        ("pixels-and-classes", "one", False, 22 / 37),
        ("classes-then-images", "one", False, (1 + 1 / 4 + 1 / 2 + 5) / 9),
        ("pixels-and-classes", "skip", True, 135 / 165),
    ],
)
def test_grid_shows_the_score(over, empty, background, score):
    words = shown(over, empty, background)
    assert words[words.index("Score") + 1] == f"{score:.3f}"


@pytest.mark.parametrize(
    ("over", "empty", "heading", "margin"),
    [
        ("classes-then-images", "skip", "Row mean", "0.500|of 2 cells|0.250|of 1 cell|0.500|of 1 cell"),
        ("images-then-classes", "one", "Mean", "0.583|of 3 cells|0.667|of 3 cells|1.000|of 3 cells"),
        ("pixels-then-classes", "skip", "Pooled", "0.688|22 / 32|0.000|0 / 5|absent|skipped"),
    ],
)
def test_margin_shows_the_first_step(over, empty, heading, margin):
    words = shown(over, empty)
    assert "|".join(words[words.index(heading) + 1 : words.index("Score")]) == margin


def test_pooled_miou_is_the_macro_jaccard_of_the_known_pixels():
    pred, target = ch07.three_images()
    target[:, 1] = 255
    expected = jaccard_score(target[target != 255], pred[target != 255], average="macro")
    pooled_miou = solutions("07_many_classes")["pooled-miou"][1]["pooled_miou"]
    assert pooled_miou(pred, target, 4) == pytest.approx(expected)
