"""Chapter 9's simulation against hand counts and a bootstrap written out in full."""

from itertools import product

import numpy as np
import pytest

from glyphlab import count_pixels, data, scene_bootstrap
from glyphlab.exercises.chapters.ch09_uncertainty import SMALL_SET_COVERAGE
from glyphlab.viz.chapters import ch09

from .course import notebook, printed


@pytest.fixture(scope="module")
def large():
    return data.large_set()


def test_a_drawn_test_set_keeps_views_together_and_classes_balanced(large):
    images, scenes, classes = ch09.draw_test_set(np.arange(len(large)), seed=3, per_class=4)
    assert np.bincount(classes).tolist() == [8, 8, 8]
    assert (large.classes[images] == classes).all()
    assert np.bincount(scenes).tolist() == [2] * 12
    assert all(len(set(large.scenes[images[scenes == scene]])) == 1 for scene in range(12))
    assert len(set(images)) > 12


def test_table_counts_hits_and_both_kinds_of_miss():
    lows, highs = np.array([[0.4, 0.6], [0.5, 0.7], [0.6, 0.8], [0.7, 0.9], [0.0, 0.4]]).T
    assert ch09.coverage_table({"x": (lows, highs)}, 0.5).alt == (
        "Resampled x, Held the truth 2, Too high 2, Too low 1, Coverage 40.0%, Mean width 0.240"
    )


def test_interactive_shows_the_lessons_simulation():
    lesson = "".join(printed(c) for c in notebook("solutions", "09_uncertainty").cells if "def simulate" in c.source)
    watch = ch09.coverage_watch()
    for method in ch09.METHODS:
        alt = watch.draw(method, "grey threshold", 400).alt
        assert alt[alt.index("Resampled") :].rstrip(".") in lesson


def test_pictured_scenes_carry_their_printed_ids():
    test = data.load_split("test")
    assert "scene 2000012 " in ch09.two_views(test, np.zeros(60), [12]).alt


def test_the_stratified_shortfall_fades_as_the_hats_grow(large):
    population = count_pixels(data.grey_threshold(large.images), large.masks).iou[:, 0]
    found = [scene_bootstrap(*ch09.draw_test_set(population, seed, 40), replicates=500) for seed in range(600)]
    assert np.mean([i.low <= population.mean() <= i.high for i in found]) == pytest.approx(0.95, abs=0.015)


def test_the_accepted_small_set_coverage_is_the_long_run_one(large):
    scores = count_pixels(data.grey_threshold(large.images), large.masks).iou.reshape(-1, 2).mean(axis=1)
    rng = np.random.default_rng(1)
    drawn = np.hstack([rng.choice(scores[large.classes[::2] == k], (20_000, 2)) for k in range(3)])
    every_replicate = np.array(list(product((0, 1), (0, 1), (2, 3), (2, 3), (4, 5), (4, 5))))
    lows, highs = np.quantile(drawn[:, every_replicate].mean(axis=2), [0.025, 0.975], axis=1, method="inverted_cdf")
    held = (lows <= scores.mean()) & (scores.mean() <= highs)
    assert held.mean() == pytest.approx(SMALL_SET_COVERAGE, abs=0.015)
