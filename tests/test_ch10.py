"""The randomness in task F5, and the pictures of chapter 10."""

from glyphlab import binary_mask_metrics, check, data, scene_bootstrap
from glyphlab.exercises.catalogue import exercises
from glyphlab.viz.chapters import ch10

from .answers.f5 import multinomial


def test_the_picture_has_the_sizes_of_f1():
    assert "TP 6, FP 2, FN 4" in ch10.grid_pair().alt


def test_a_right_bootstrap_passes_with_any_seed():
    f5 = exercises()["F5"]
    assert all(f5.judge(f5.observe([multinomial], seed), seed).passed for seed in range(100))


def test_only_the_stratified_95_percent_interval_passes_with_any_seed():
    test = data.load_split("test")
    scores = binary_mask_metrics(data.grey_threshold(test.images), test.masks)[0].ravel()

    def result(strata, level, seed):
        found = scene_bootstrap(scores, test.scenes, strata, replicates=20_000, level=level, seed=seed)
        return check("F5-result", found.estimate, found.low, found.high, 0)

    for seed in range(60):
        assert result(test.classes, 0.95, seed).passed
        assert result(None, 0.95, seed).mistakes == ("strata-ignored",)
        assert result(test.classes, 0.9, seed).mistakes == ("interval-at-90",)


def test_f4_draws_the_probability_that_was_misread():
    feedback = check("F4", lambda pred, target: binary_mask_metrics(pred >= 0.5, target)[0].mean())
    assert "Probabilities: 1×1 grey image with the values [[0.5]]" in feedback.picture.alt


def test_the_estimate_the_interval_and_the_baseline_earn_their_shares():
    assert check("F5-result", 0.9, 0.595, 0.728, 0).share == 3 / 4
    assert check("F5-result", 0.663, 0.3, 0.9, 0).share == 1 / 2
