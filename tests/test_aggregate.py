from fractions import Fraction as F

import numpy as np
import pytest

import glyphlab as g
from glyphlab.data import examples

# IoU by hand:   class 0   class 1   class 2   class 3
#   image 0        1/2       2/3      empty     empty
#   image 1        2/4      0 (FP)   0 (miss)   empty
PRED = [[[0, 1, 1, 1]], [[0, 0, 0, 1]]]
TARGET = [[[0, 0, 1, 1]], [[0, 0, 2, 0]]]
COUNTS = g.count_labels(PRED, TARGET, 4)


@pytest.mark.parametrize(
    ("over", "empty", "exclude", "expected", "used"),
    [
        ("pixels-then-classes", "skip", [], F(1, 3), 3),
        ("pixels-then-classes", "one", [], F(1, 2), 4),
        ("pixels-then-classes", "zero", [], F(1, 4), 4),
        ("pixels-then-classes", "skip", [0], F(1, 4), 2),
        ("classes-then-images", "skip", [], (F(7, 12) + F(1, 6)) / 2, 5),
        ("classes-then-images", "skip-target", [], (F(7, 12) + F(1, 4)) / 2, 4),
        ("images-then-classes", "skip", [], (F(1, 2) + F(1, 3)) / 3, 5),
        ("images-then-classes", "skip-target", [0], F(1, 3), 2),
        ("images-then-classes", "one", [], F(7, 12), 8),
        ("cells", "skip", [], F(1, 3), 5),
        ("cells", "zero", [], F(5, 24), 8),
        ("pixels-and-classes", None, [], F(5, 11), 8),
    ],
)
def test_class_orders(over, empty, exclude, expected, used):
    score = g.aggregate(COUNTS, "iou", over=over, empty=empty, exclude=exclude)
    assert score.value == pytest.approx(float(expected), abs=1e-12) and score.used == used
    assert ("class 0 left out" if exclude else "no class left out") in str(score)


@pytest.mark.parametrize(
    ("empty", "expected", "words"),
    [
        ("one", F(13, 27), "(1) counted as 1; 3 of 3"),
        ("zero", F(4, 27), "(1) counted as 0; 3 of 3"),
        ("skip", F(2, 9), "(1) skipped; 2 of 3 images used, 1 skipped"),
        ("skip-target", F(4, 9), "empty target; 1 of 3 images used, 2 skipped"),
    ],
)
def test_empty_rules_print_themselves(empty, expected, words):
    score = g.aggregate(g.count_pixels(*examples.three_pairs()), "iou", over="images", empty=empty)
    assert float(score) == pytest.approx(float(expected), abs=1e-12) and words in str(score)


def test_ignoring_a_class_is_not_excluding_it():
    pred, target = [[1, 1, 1, 1]], [[1, 1, 0, 0]]
    assert g.count_labels(pred, target, 2, ignore=0).iou[1] == 1
    assert g.aggregate(g.count_labels(pred, target, 2), "iou", over="cells", empty="skip", exclude=[0]).value == 0.5


@pytest.mark.parametrize(("over", "empty"), [("pixels", "one"), ("pixels-then-classes", "one"), ("images", "skip")])
def test_only_empty_pairs_is_an_error_never_1(over, empty):
    with pytest.raises(g.UndefinedScore):
        g.aggregate(g.count_pixels(np.zeros((2, 3, 3)), np.zeros((2, 3, 3))), "iou", over=over, empty=empty)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"over": "images", "empty": "one"}, "order matters"),
        ({"over": "cells"}, "empty is None"),
        ({"over": "mean", "empty": "one"}, "over is 'mean'"),
        ({"over": "cells", "empty": "one", "exclude": [9]}, "exclude"),
    ],
)
def test_an_unclear_protocol_is_refused(options, words):
    with pytest.raises(ValueError, match=words):
        g.aggregate(COUNTS, "iou", **options)
