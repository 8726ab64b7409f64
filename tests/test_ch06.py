"""Chapter 6's faulty evaluators and slider against hand calculation."""

import re

import numpy as np
import pytest

from glyphlab import check, data
from glyphlab.exercises.chapters.ch06_thresholds import evaluator
from glyphlab.viz.chapters import ch06


@pytest.mark.parametrize(
    ("fault", "expected"),
    [
        ("", (300 / 400 + 0 + 1) / 3),
        ("soft", ((225 + 50) / 400 + 0 + 1) / 3),
        ("at-least", (1 + 0 + 1) / 3),
        ("drops", 300 / 400),
        ("pooled", 300 / 401),
        ("bytes", (44 / 144 + 0 + 1) / 3),
    ],
)
def test_each_evaluator_has_its_one_fault(fault, expected):
    # A 400-pixel target with 300 pixels at 0.75 and 100 at 0.5; a false alarm; an empty pair.
    prob, target = np.zeros((3, 20, 20)), np.zeros((3, 20, 20), bool)
    target[0] = True
    prob[0, :15], prob[0, 15:], prob[1, 0, 0] = 0.75, 0.5, 1
    assert evaluator(prob, target, fault) == pytest.approx(expected, abs=1e-12)


def test_feedback_shows_which_faults_survive():
    feedback = str(check("expose-faults", [([[0.9, 0.2]], [[1, 0]], 1)]))
    assert "catch 1 of the 5" in feedback
    assert "never thresholds, test 0 0.750, verdict ✓ caught" in feedback
    assert feedback.count("SURVIVES") == 4


def test_feedback_says_why_a_large_test_misses_the_8_bit_fault():
    full, dot = np.ones((20, 20)), np.pad([[1]], 10)
    assert "wrap alike" in str(check("expose-faults", [(full, full, 1)]))
    assert "none of those counts passes 255" in str(check("expose-faults", [(dot, dot, 1)]))
    # The fault is caught by the first, and no count is large in the second.
    for test in [(np.tri(20), full, 210 / 400), ([[1]], [[1]], 1)]:
        assert "8-bit evaluator survives" not in str(check("expose-faults", [test]))


def test_a_wrong_expectation_is_traced_to_its_fault():
    feedback = check("expose-faults", [([[0.9, 0.2]], [[1, 0]], 0.75)])
    assert not feedback.passed and "the one that never thresholds" in str(feedback)


def test_soft_iou_by_hand():
    assert ch06.soft_iou(np.array([0.5, 1, 0.25]), np.array([1, 1, 0])) == pytest.approx(1.5 / 2.25)


@pytest.mark.parametrize("name", ch06.IMAGES)
def test_slider_scores(name):
    draw, image, validation = ch06.threshold_slider().draw, ch06.IMAGES[name], data.load_split("validation")
    assert name.endswith(data.GLYPHS[validation.classes[image]])

    def scores(threshold, confidence=1):
        return tuple(map(float, re.findall(r"IoU (\d\.\d+)", draw(threshold, image, confidence).alt)))

    # Above 0 the whole image is painted, and above 1 none of it.
    assert scores(0)[0] == pytest.approx(validation.masks[image].mean(), abs=5e-4)
    assert scores(1) == (0, scores(0)[1])
    hard, soft = zip(*(scores(0.5, factor) for factor in ch06.CONFIDENCE.values()), strict=True)
    assert (len(set(hard)), len(set(soft))) == (1, 3)
