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


# Class 1: TP 1. Class 2: a miss. Class 3: TP 2, FP 1. Without class 1, the pooled mIoU is (0 + 2/3) / 2.
NUMBERED = g.count_labels([[[1, 2, 3, 3]], [[1, 1, 1, 1]]], [[[1, 3, 3, 3]], [[1, 1, 1, 1]]], [1, 2, 3])


@pytest.mark.parametrize(
    "change",
    [
        lambda n: n[:10],
        lambda n: n[0],
        lambda n: n[[1, 0, 0]][:2],
        lambda n: n[:, ::-1],
        lambda n: n[:, [2, 0, 1]].T,
        lambda n: n[None, :, :, None],
        lambda n: n.sum(axis=0),
        lambda n: n * np.array([[2], [0]]),
    ],
)
def test_classes_keep_their_ids_through_map(change):
    score = g.aggregate(NUMBERED.map(change), "iou", over="pixels-then-classes", empty="skip", exclude=[1])
    assert score.value == pytest.approx(1 / 3) and sorted(score.classes) == [2, 3]


def test_a_selection_names_the_classes_that_it_kept():
    assert NUMBERED.map(lambda n: n[:, 1:]).classes == (2, 3)
    assert NUMBERED.map(lambda n: n[:, [2]]).classes == (3,)
    assert g.aggregate(NUMBERED.map(lambda n: n[:, 2]), "iou", over="images", empty="zero").value == 1 / 3
    assert NUMBERED.map(lambda n: n.sum(axis=1)).classes is NUMBERED.sum(axis=-1).classes is None
    assert NUMBERED.map(np.transpose).sum(axis=1).classes == (1, 2, 3)
    assert NUMBERED.map(np.transpose).sum(axis=0).classes is None


def test_channels_are_still_classes_after_a_sum():
    # Channel 0 pools to 2/3 and channel 1 to 0; all pixels together would give 2/5.
    pred, target = [[[[1, 1]], [[1, 0]]], [[[1, 0]], [[0, 0]]]], [[[[1, 0]], [[0, 1]]], [[[1, 0]], [[0, 0]]]]
    counts = g.count_pixels(pred, target)
    for pooled in (counts, counts.sum(axis=0), counts.sum(axis=(0,)), counts.map(lambda n: n.sum(axis=0))):
        assert g.aggregate(pooled, "iou", over="pixels-then-classes", empty="skip").value == pytest.approx(1 / 3)


def test_a_table_that_names_no_classes_is_not_guessed_at():
    def merge(n):
        return np.stack([n[:, 1], n[:, 0] + n[:, 2]], axis=1)

    with pytest.raises(ValueError, match="classes="):
        g.aggregate(NUMBERED.map(merge), "iou", over="cells", empty="skip")
    assert g.aggregate(NUMBERED.map(merge, (2, 4)), "iou", over="pixels", exclude=[2]).value == 7 / 8


@pytest.mark.parametrize(
    ("big", "dtype"), [(2**53 + 1, "u8"), (2**53 + 1, "i8"), (2**64 - 1, "u8"), (-(2**62) - 1, "i8")]
)
def test_large_ids_are_compared_exactly(big, dtype):
    pred, target = np.array([[[big, big, big - 1]], [[big, big - 1, big - 1]]], dtype)
    assert g.count_labels(pred, target, [big, big - 1]).fp.tolist() == [1, 0]
    assert g.count_labels(pred, target, [big], ignore=big - 1).tp.tolist() == [1]
    with pytest.raises(ValueError, match="not one of the classes"):
        g.count_labels(pred, target, [big])
