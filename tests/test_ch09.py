"""Chapter 9's sample answers, and its simulation against hand counts and a bootstrap written out in full."""

import re
from fractions import Fraction
from itertools import groupby, product

import numpy as np
import pytest

from glyphlab import check, count_pixels, data, scene_bootstrap
from glyphlab.exercises.chapters.ch09_uncertainty import SMALL_SET_COVERAGE
from glyphlab.viz.chapters import ch09

from .answers import right, wrong
from .course import master, notebook, optional_sections, printed, run_master, solutions


@pytest.fixture(scope="module")
def large():
    return data.large_set()


@pytest.fixture(scope="module")
def population(large):
    return count_pixels(data.grey_threshold(large.images), large.masks).iou[:, 0]


@pytest.fixture(scope="module")
def watch():
    return ch09.coverage_watch()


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


def test_interactive_shows_the_lessons_simulation(watch):
    lesson = "".join(printed(c) for c in notebook("solutions", "09_uncertainty").cells if "def simulate" in c.source)
    for method in ch09.METHODS:
        alt = watch.draw(method, "grey threshold", 400).alt
        assert alt[alt.index("Resampled") :].rstrip(".") in lesson


def test_pictured_scenes_carry_their_printed_ids():
    test = data.load_split("test")
    assert "scene 2000012 " in ch09.two_views(test, np.zeros(60), [12]).alt


def test_the_stratified_shortfall_fades_as_the_strata_grow(population):
    found = [scene_bootstrap(*ch09.draw_test_set(population, seed, 40), replicates=500) for seed in range(600)]
    assert np.mean([i.low <= population.mean() <= i.high for i in found]) == pytest.approx(0.95, abs=0.015)


def test_the_accepted_small_set_coverage_is_the_long_run_one(large, population):
    scores = population.reshape(-1, 2).mean(axis=1)
    rng = np.random.default_rng(1)
    drawn = np.hstack([rng.choice(scores[large.classes[::2] == k], (20_000, 2)) for k in range(3)])
    every_replicate = np.array(list(product((0, 1), (0, 1), (2, 3), (2, 3), (4, 5), (4, 5))))
    lows, highs = np.quantile(drawn[:, every_replicate].mean(axis=2), [0.025, 0.975], axis=1, method="inverted_cdf")
    held = (lows <= scores.mean()) & (scores.mean() <= highs)
    assert held.mean() == pytest.approx(SMALL_SET_COVERAGE, abs=0.015)


def test_nothing_of_f5_is_printed():
    shown = "\n".join(f"{cell.source}\n{printed(cell)}" for cell in notebook("solutions", "09_uncertainty").cells)
    assert "load_split" not in shown and not re.search(r"0\.66\b|0\.66[23]", shown)
    own = solutions("09_uncertainty")["scene-means"][1]["test"]
    assert not {image.tobytes() for image in own.images} & {image.tobytes() for image in data.load_split().images}


def test_the_lesson_names_the_model_that_f5_evaluates():
    prose = "\n".join(cell.source for cell in master("09_uncertainty").cells)
    assert "grey threshold on the test split" in re.search(r"In task F5 .*", prose)[0]


def test_the_small_volume_scores_higher_pooled_than_by_slices():
    pred, target = ch09.small_volume()
    assert np.mean([(p & t).sum() / (p | t).sum() for p, t in zip(pred, target, strict=True)]) == 7 / 16
    assert (pred & target).sum() / (pred | target).sum() == 14 / 17
    assert re.findall(r"IoU ([\d.]+)", ch09.slices(pred, target).alt) == ["0", "0.75", "1", "0"]


def test_the_paired_loss_is_real_in_the_population(large):
    new, old = (count_pixels(data.grey_threshold(large.images, cut), large.masks).iou for cut in (0.47, 0.5))
    gain = solutions("09_uncertainty")["paired-difference"][1]["gain"]
    assert gain.low < (new - old).mean() < gain.high < 0


def test_only_the_first_block_of_50_is_unusual(watch):
    pictures = (watch.draw("images", "grey threshold", runs).alt for runs in range(50, 401, 50))
    assert [int(re.search(r"(\d+) miss", alt)[1]) for alt in pictures] == [16, 8, 7, 5, 6, 10, 6, 8]


def test_the_core_runs_without_the_optional_sections():
    names, _ = run_master("09_uncertainty", optional_sections("09_uncertainty"))
    assert "results" in names and "truth" not in names


def test_each_number_worked_by_hand_earns_its_share():
    assert check("stratified-by-hand", 0.45, 1 / 4).share == 1 / 2
    assert check("paired-difference", 0.133, 0.05, ...).share == 2 / 3


def grouped(scores, scenes):
    views = {}
    for score, scene in zip(scores, scenes, strict=True):
        views.setdefault(int(scene), []).append(score)
    return views


right("scene-means", lambda x, s: [sum(v) / len(v) for _, v in sorted(grouped(x, s).items())])
right("scene-means", lambda x, s: (np.bincount(s, x) / np.bincount(s))[np.bincount(s) > 0])
right("scene-means", lambda x, s: tuple(np.mean(x, where=s == k, dtype=np.float32) for k in sorted(set(s))))
wrong("scene-means", "order-assumed", lambda x, s: np.mean(x.reshape(len(x) // 2, 2), 1))
wrong("scene-means", "two-views-assumed", lambda x, s: [sum(v) / 2 for _, v in sorted(grouped(x, s).items())])
wrong("scene-means", "views-summed", lambda x, s: np.bincount(s, x)[np.unique(s)])
wrong("scene-means", "one-view-only", lambda x, s: x[np.unique(s, return_index=True)[1]])
wrong("scene-means", "one-mean-per-image", lambda x, s: [np.mean(x[s == k]) for k in s])
wrong("scene-means", "ids-as-positions", lambda x, s: np.bincount(s, x) / np.bincount(s))
wrong("scene-means", "scenes-unsorted", lambda x, s: [np.mean(v) for v in grouped(x, s).values()])
wrong("scene-means", "one-grand-mean", lambda x, s: np.mean([np.mean(v) for v in grouped(x, s).values()]))


def views(scores, scenes):
    return [v for _, v in sorted(grouped(scores, scenes).items())]


def averages(scores, scenes):
    return [sum(v) / len(v) for v in views(scores, scenes)]


def never_emptied(scores, scenes):
    seen, means = [], []
    for v in views(scores, scenes):
        seen += v
        means.append(np.mean(seen))
    return means


def halving(scores, scenes):
    means = {}
    for score, scene in zip(scores, scenes, strict=True):
        means[scene] = (means.get(scene, score) + score) / 2
    return [means[k] for k in sorted(means)]


def runs(scores, scenes):
    return [np.mean([x for _, x in run]) for _, run in groupby(zip(scenes, scores, strict=True), lambda p: p[0])]


for mistake, answer in [
    ("median", lambda x, s: [np.median(x[s == k]) for k in np.unique(s)]),
    ("wrong-divisor", lambda x, s: [np.mean(x * (s == k)) for k in np.unique(s)]),
    ("running-halves", halving),
    ("equal-scores-merged", lambda x, s: [np.mean(list(set(v))) for v in views(x, s)]),
    ("scenes-left-out", lambda x, s: averages(x, s)[:-1]),
    ("one-scene-only", lambda x, s: averages(x, s)[0]),
    ("other-scenes-mixed-in", never_emptied),
    ("order-assumed", runs),
    ("scores-parted-from-ids", lambda x, s: averages(x, sorted(s))),
    ("means-sorted", lambda x, s: np.sort(averages(x, s))),
    ("scenes-in-set-order", lambda x, s: [np.mean(grouped(x, s)[k]) for k in set(s.tolist())]),
    ("means-with-ids", lambda x, s: {k: np.mean(v) for k, v in grouped(x, s).items()}),
    ("integer-division", lambda x, s: np.array(averages(x, s), dtype=s.dtype)),
    ("rounded", lambda x, s: [round(m, 3) for m in averages(x, s)]),
    ("percentage", lambda x, s: [100 * m for m in averages(x, s)]),
    ("nothing-returned", lambda x, s: averages(x, s).sort()),
    ("best-or-worst", lambda x, s: [max(v) for v in views(x, s)]),
    ("views-summed ids-as-positions", lambda x, s: np.bincount(s, x)),
    ("scenes-unsorted two-views-assumed", lambda x, s: [sum(v) / 2 for v in grouped(x, s).values()]),
    ("scenes-in-set-order median rounded", lambda x, s: [round(np.median(x[s == k]), 2) for k in set(s)]),
    ("one-mean-per-image views-summed means-sorted", lambda x, s: sorted(x[s == k].sum() for k in s)),
    (None, lambda x, s: x.groupby(s)),
]:
    wrong("scene-means", mistake, answer)

right("stratified-by-hand", Fraction(9, 20), 0.063)
wrong("stratified-by-hand", "strata-ignored", 0.2, 0.25**4)
wrong("stratified-by-hand", "no-replacement", (0.7 + 0.9 + 0.2 + 0.4) / 4, 1)
wrong("stratified-by-hand", "one-stratum-only", 0.45, 0.5**2)
wrong("stratified-by-hand", "strata-ignored one-stratum-only", 0.2, 0.25)
wrong("stratified-by-hand", "draws-not-equally-likely", 0.45, 1 / 3 * 1 / 3)

wrong("paired-difference", "lowest-minus-lowest", 0.4 / 3, 0.3 - 0.15, -0.5)
right("paired-difference", (0.9 + 0.3 + 0.3) / 3 - (0.8 + 0.15 + 0.15) / 3, 0.6 - 0.55, 0.3 - 0.8)
wrong("paired-difference", "difference-reversed", -0.133, -0.15, 0.15 - 0.9)
wrong("paired-difference", "repeats-lost", (0.1 + 0.15) / 2, 0.05, -0.5)
wrong("paired-difference", "unpaired", 0.133, -0.5, -0.5)
wrong("paired-difference", "still-paired", 0.133, 0.05, 0.05)


def hits(lows, highs, truth):
    return sum(int(low <= truth <= high) for low, high in zip(lows, highs, strict=True))


right("coverage", lambda lo, hi, t: Fraction(hits(lo, hi, t), len(lo)))
right("coverage", lambda lo, hi, t: 1 - np.mean(lo > t) - np.mean(hi < t))
right("coverage", lambda lo, hi, t: np.mean(np.clip(t, lo, hi) == t, dtype=np.float32))
wrong("coverage", "one-end-tested", lambda lo, hi, t: 1 - np.mean(lo > t))
wrong("coverage", "either-end-enough", lambda lo, hi, t: np.mean((lo <= t) + (hi >= t)))
wrong("coverage", "ends-left-out", lambda lo, hi, t: np.mean((lo - t) * (hi - t) < 0))
wrong("coverage", "miss-rate", lambda lo, hi, t: np.mean((lo > t) | (hi < t)))
wrong("coverage", "hits-counted", hits)
wrong("coverage", "average-interval", lambda lo, hi, t: float(np.mean(lo) <= t <= np.mean(hi)))
wrong("coverage", "rounded", lambda lo, hi, t: round(hits(lo, hi, t) / len(lo), 2))
wrong("coverage", "percentage", lambda lo, hi, t: 100 * hits(lo, hi, t) / len(lo))
for mistake, answer in [
    ("array-as-one-bool", lambda lo, hi, t: np.mean(lo <= t <= hi)),
    ("brackets-missing", lambda lo, hi, t: np.mean(t >= lo & t <= hi)),
    ("brackets-missing", lambda lo, hi, t: np.mean(lo <= t & t <= hi)),
    ("one-comparison-reversed", lambda lo, hi, t: np.mean((t >= lo) & (t >= hi))),
    ("one-comparison-reversed", lambda lo, hi, t: hits(hi, lo, t) / len(lo)),
    ("ends-scored-apart", lambda lo, hi, t: np.mean([a <= t <= b for a in lo for b in hi])),
    ("wrong-number-of-intervals", lambda lo, hi, t: hits(lo, hi, t) / (len(lo) + len(hi))),
    ("hits-not-averaged", lambda lo, hi, t: [a <= t <= b for a, b in zip(lo, hi, strict=True)]),
    ("all-or-nothing", lambda lo, hi, t: hits(lo, hi, t) // len(lo)),
    ("one-interval-only", lambda lo, hi, t: hits(lo[:1], hi[:1], t) / len(lo)),
    ("interval-skipped", lambda lo, hi, t: hits(lo[1:], hi[1:], t) / len(lo)),
    ("mask-misread", lambda lo, hi, t: len(np.where((lo <= t) & (hi >= t))) / len(lo)),
    ("nothing-returned", lambda lo, hi, t: print(hits(lo, hi, t) / len(lo))),
    ("ends-left-out hits-counted", lambda lo, hi, t: np.sum((lo < t) & (t < hi))),
    ("ends-left-out one-comparison-reversed", lambda lo, hi, t: np.mean((t > lo) & (t > hi))),
    ("one-end-tested ends-left-out percentage", lambda lo, hi, t: 100 * np.mean(lo < t)),
    ("miss-rate ends-left-out wrong-number-of-intervals", lambda lo, hi, t: np.sum((t <= lo) | (hi <= t)) / 400),
    (None, lambda lo, hi, t: np.mean([t in range(a, b) for a, b in zip(lo, hi, strict=True)])),
]:
    wrong("coverage", mistake, answer)

right("small-test-set", 0.74)
wrong("small-test-set", "coverage-of-a-larger-set", 0.95)
wrong("small-test-set", "miss-rate", 0.26)
wrong("small-test-set", "percentage", 74)
wrong("small-test-set", None, 0.5)
