"""The randomness in task F5, and the pictures of chapter 10."""

import numpy as np

from glyphlab import binary_mask_metrics, check, data
from glyphlab.exercises.catalogue import exercises
from glyphlab.viz.chapters import ch10

from .answers.ch10 import multinomial


def test_the_picture_has_the_sizes_of_f1():
    assert "TP 6, FP 2, FN 4" in ch10.grid_pair().alt


def test_a_right_bootstrap_passes_with_any_seed():
    f5 = exercises()["F5"]
    assert all(f5.judge(f5.observe([multinomial], seed), seed).passed for seed in range(100))


def test_a_right_interval_passes_with_any_seed():
    test = data.load_split("test")
    scores = binary_mask_metrics(data.grey_threshold(test.images), test.masks)[0].ravel()
    for seed in range(100):
        means = multinomial(scores, test.scenes, test.classes, 2_000, np.random.default_rng(seed))
        assert check("F5-result", means.mean(), *np.quantile(means, [0.025, 0.975]), 0).passed


def test_f4_draws_the_probability_that_was_misread():
    feedback = check("F4", lambda pred, target: binary_mask_metrics(pred >= 0.5, target)[0].mean())
    assert "Probabilities: 1×1 grey image with the values [[0.5]]" in feedback.picture.alt
