"""Chapter 10: model-written answers for the checker, and its pictures."""

import random
import sys
from fractions import Fraction

import numpy as np

import glyphlab
from glyphlab import binarize, binary_mask_metrics, check, data, scene_bootstrap
from glyphlab.exercises.catalogue import exercises
from glyphlab.viz.chapters import ch10

from .answers import right, wrong
from .course import notebook, printed
from .means import RIGHT_MEANS, WRONG_MEANS, WRONG_SHAPES, along, in_place

APART, EQUAL, BLANK = ([[1, 0], [0, 0]], [[0, 0], [0, 1]]), np.ones((2, 3, 3), bool), ([[0]], [[0]])
right("F1", Fraction(1, 2), 0.667, 2 / 3, EQUAL, APART)
right("F1", 0.5, 2 / 3, 2 / 3, ([[0, 0]], [[1, 0]]), EQUAL)
wrong("F1", "dice-for-iou iou-for-dice", 2 / 3, 1 / 2, 2 / 3, APART, EQUAL)
wrong("F1", "missing-factor-2", 1 / 2, 6 / 18, 2 / 3, APART, EQUAL)
wrong("F1", "identity-backwards", 1 / 2, 2 / 3, 0.8, APART, EQUAL)
wrong("F1", "empty-pair-as-a-case", 1 / 2, 2 / 3, 2 / 3, EQUAL, BLANK)
wrong("F1", "same-way-twice", 1 / 2, 2 / 3, 2 / 3, APART, ([[0]], [[1]]))
wrong("F1", None, 1 / 2, 2 / 3, 2 / 3, APART, ([[1, 1]], [[1, 0]]))
wrong("F1", None, 1 / 2, 2 / 3, 2 / 3, APART, [[1, 0], [1, 0]])
wrong("F1", None, 1 / 2, 2 / 3, 2 / 3, "disjoint", "equal")
right("F2", 1, 2, 1)
right("F2", 4000.0, np.int64(5000), 4000)
wrong("F2", "overlap-too-large", 2, 9, 3)
wrong("F2", "empty-pair-as-a-case", 0, 0, 0)
for sizes in [(3, 3, 3), (3, 3, 0), (2.5, 3, 1), (3, 3, -1)]:
    wrong("F2", None, *sizes)


def guarded(function):
    def checked(p, t):
        if p.shape != t.shape or len(p.shape) != 4:
            raise ValueError("bad shapes")
        return function(p, t)

    return checked


def by_class(mean):
    def multi(p, t):
        means = [mean(p[:, c : c + 1], t[:, c : c + 1]) for c in range(p.shape[1])]
        return means, sum(means) / len(means)

    return guarded(multi)


def from_table(finish):
    return guarded(lambda p, t: finish(binary_mask_metrics(p, t)[0]))


def unguarded(p, t):
    table = binary_mask_metrics(p, t)[0]
    return table.mean(0), table.mean()


def broadcasts(p, t):
    assert p.ndim == t.ndim == 4
    return unguarded(*np.broadcast_arrays(p, t))


for mean in RIGHT_MEANS:
    right("F3", by_class(mean))
    right("F4", lambda p, t, mean=mean: mean((p > 0.5).astype(np.uint8), t))
for mistake, mean in WRONG_MEANS:
    wrong("F3", mistake, by_class(mean))
for mistake, mean in WRONG_MEANS + WRONG_SHAPES:
    wrong("F4", mistake, lambda p, t, mean=mean: mean((p > 0.5).astype(np.uint8), t))

right("F3", guarded(unguarded))
wrong("F3", "error-returned", lambda p, t: unguarded(p, t) if p.shape == t.shape and p.ndim == 4 else ValueError())
wrong("F3", "no-input-check", unguarded)
wrong("F3", "no-input-check", broadcasts)
wrong("F3", "changes-input", in_place(guarded(unguarded)))
wrong("F3", None, lambda p, t: glyphlab.dice_iou_multi(p, t))
wrong("F3", "classes-for-images", from_table(lambda j: (j.mean(1), j.mean())))
wrong("F3", "class-0-dropped", from_table(lambda j: (j.mean(0)[1:], j[:, 1:].mean())))
wrong("F3", "class-0-dropped", from_table(lambda j: (j.mean(0), j[:, 1:].mean())))
wrong("F3", "class-0-dropped no-input-check", lambda p, t: unguarded(p[:, 1:], t[:, 1:]))
wrong("F3", "one-class-only", from_table(lambda j: (j[:, :1].mean(0), j[:, 0].mean())))
wrong("F3", "class-left-out", from_table(lambda j: (j.mean(0)[:-1], j[:, :-1].mean())))
wrong(
    "F3",
    "classes-weighted no-input-check",
    lambda p, t: (m := unguarded(p, t)[0], np.average(m, weights=t.sum((0, 2, 3)))),
)
wrong("F3", "return-order", from_table(lambda j: (j.mean(), j.mean(0))))
wrong("F3", "half-returned", from_table(lambda j: j.mean(0)))
wrong("F3", "array-for-number", from_table(lambda j: (j.mean(0, keepdims=True), j.mean())))
wrong("F3", "sum-not-divided", from_table(lambda j: (j.mean(0), j.mean(0).sum())))
wrong("F3", "rounded", from_table(lambda j: (np.round(j.mean(0), 4), round(j.mean(), 4))))
wrong("F3", "iou-and-dice no-input-check", lambda p, t: tuple(x.mean(0) for x in binary_mask_metrics(p, t)))
wrong("F3", "classes-pooled", guarded(lambda p, t: ([along(None)(p, t)], along(None)(p, t))))

right("F4-value", 0.429)
wrong("F4-value", "thresholded-value", 1)
wrong("F4-value", "overlap-counted-twice", 0.3)
wrong("F4-value", None, 0.6)


def cut(to_mask):
    return lambda p, t: binary_mask_metrics(to_mask(p), t)[0].mean()


def soft(p, t, eps=0):
    both = (p * t).sum((2, 3))
    return ((both + eps) / (p.sum((2, 3)) + t.sum((2, 3)) - both + eps)).mean()


def threshold_in_place(p, t):
    p[p <= 0.5], p[p > 0.5] = 0, 1
    return cut(np.asarray)(p, t)


right("F4", cut(lambda p: binarize(p, 0.5)))
right("F4", cut(np.round))  # 0.5 rounds to the even number, 0
right("F4", cut(lambda p: np.stack([1 - p, p]).argmax(0)))
wrong("F4", "soft-iou empty-nan", soft)
wrong("F4", "soft-iou smoothing-constant", lambda p, t: soft(p, t, 1e-6))
wrong("F4", "soft-iou empty-nan", lambda p, t: soft(np.where(p > 0.5, p, 0), t))
wrong("F4", "empty-nan", lambda p, t: soft(p > 0.5, t))
wrong("F4", "smoothing-constant", lambda p, t: soft(p > 0.5, t, 1e-6))
wrong("F4", "cast-to-bool", cut(lambda p: p.astype(bool)))
wrong("F4", "cast-to-bool", cut(lambda p: 1 / (1 + np.exp(-p)) > 0.5))
wrong("F4", "cast-to-int", cut(lambda p: p.astype(np.uint8)))
wrong("F4", "threshold-not-strict", cut(lambda p: p >= 0.5))
wrong("F4", "threshold-not-strict", cut(lambda p: (p + 0.5).astype(int)))
for threshold in (0.05, 0.3, 0.45, 0.51, 0.6, 0.7, 0.9):
    wrong("F4", "other-threshold", cut(lambda p, threshold=threshold: p > threshold))
wrong("F4", "all-background", cut(lambda p: p > 127))
wrong("F4", "all-background", cut(lambda p: p.argmax(1, keepdims=True)))
wrong("F4", "threshold-from-data", cut(lambda p: p > p.mean()))
wrong("F4", "both-metrics-returned", lambda p, t: binary_mask_metrics(p > 0.5, t))
wrong("F4", "threshold-reversed", cut(lambda p: p < 0.5))
wrong("F4", "all-foreground", cut(lambda p: 1 / (1 + np.exp(-p)) >= 0.5))
wrong("F4", "iou-and-dice-averaged", lambda p, t: np.mean(binary_mask_metrics(p > 0.5, t)))
wrong("F4", "threshold-not-strict global-for-mean", lambda p, t: along(None)(np.uint8(p >= 0.5), t))
wrong("F4", "changes-input", threshold_in_place)


TEST = data.load_split("test")
SCORES = binary_mask_metrics(data.grey_threshold(TEST.images), TEST.masks)[0].ravel()
BLANK_ACCURACY = 1 - TEST.masks.mean()


def looped(draw=lambda rng, ids: rng.choice(ids, len(ids)), score=np.mean, join=np.concatenate):
    def means(values, scenes, strata, replicates, rng):
        scene_score = {s: score(values[scenes == s]) for s in set(scenes)}
        groups = [sorted(set(scenes[strata == c])) for c in set(strata)]
        return [np.mean(join([[scene_score[s] for s in draw(rng, ids)] for ids in groups])) for _ in range(replicates)]

    return means


def multinomial(values, scenes, strata, replicates, rng):
    total = np.zeros(replicates, np.float32)
    for c in np.unique(strata):
        ids, index = np.unique(scenes[strata == c], return_inverse=True)
        times = rng.multinomial(len(ids), np.full(len(ids), 1 / len(ids)), replicates)
        total += times[:, index] @ values[strata == c]
    return total / len(values)


def one_draw_for_all(values, scenes, strata, replicates, rng):
    return [looped()(values, scenes, strata, 1, np.random.default_rng(4))[0]] * replicates


def seeded_in_the_loop(values, scenes, strata, replicates, rng):
    return [looped()(values, scenes, strata, 1, np.random.default_rng(42))[0] for _ in range(replicates)]


def from_draws(finish):
    """`finish` gets, for each replicate, a list of scores for each stratum."""

    def means(values, scenes, strata, replicates, rng):
        pools = [[values[scenes == s].mean() for s in np.unique(scenes[strata == c])] for c in np.unique(strata)]
        return finish([[rng.choice(pool, len(pool)) for pool in pools] for _ in range(replicates)])

    return means


def from_rows(finish):
    return from_draws(lambda draws: finish(np.array([np.concatenate(groups) for groups in draws])))


def drawing_strata(values, scenes, strata, replicates, rng):
    means = [values[strata == c].mean() for c in np.unique(strata)]
    return rng.choice(means, (replicates, len(means))).mean(1)


RIGHT_BOOTSTRAPS = [
    looped(),
    looped(lambda rng, ids: [ids[int(rng.random() * len(ids))] for _ in ids]),
    multinomial,
]
for bootstrap in RIGHT_BOOTSTRAPS:
    right("F5", bootstrap)
wrong("F5", "images-resampled", lambda v, s, c, n, rng: multinomial(v, np.arange(len(v)), c, n, rng))
wrong("F5", "images-resampled strata-ignored", lambda v, s, c, n, rng: rng.choice(v, (n, len(v))).mean(1))
wrong("F5", "strata-ignored", lambda v, s, c, n, rng: multinomial(v, s, np.ones(len(v)), n, rng))
wrong("F5", "strata-resampled", drawing_strata)
wrong("F5", "strata-weighed-alike", looped(join=lambda groups: [np.mean(group) for group in groups]))
wrong("F5", "no-replacement", looped(lambda rng, ids: rng.choice(ids, len(ids), replace=False)))
wrong("F5", "one-view-only", looped(score=lambda views: views[0]))
wrong("F5", "repeats-lost", looped(lambda rng, ids: set(rng.choice(ids, len(ids)))))
wrong("F5", "wrong-draw-count", looped(lambda rng, ids: rng.choice(ids, 10)))
wrong("F5", "order-assumed", lambda v, s, c, n, rng: multinomial(v, np.arange(len(v)) // 2, c[::2].repeat(2), n, rng))
wrong("F5", "same-draw-every-time", seeded_in_the_loop)
wrong("F5", "same-draw-every-time", from_rows(lambda rows: [rows[0].mean()] * len(rows)))
wrong("F5", "draws-pile-up", from_rows(lambda rows: [rows[: k + 1].mean() for k in range(len(rows))]))
wrong("F5", "sum-not-divided", from_rows(lambda rows: rows.sum(1)))
wrong("F5", "one-stratum-only", looped(join=lambda groups: groups[-1]))
wrong("F5", "scene-never-drawn", looped(lambda rng, ids: [ids[k] for k in rng.integers(0, len(ids) - 1, len(ids))]))
wrong("F5", "labels-averaged", lambda v, s, c, n, rng: looped()(s, s, c, n, rng))
wrong("F5", "strata-not-joined", from_draws(lambda draws: [group.mean() for groups in draws for group in groups]))
wrong("F5", "not-averaged", from_rows(np.asarray))
wrong("F5", "mean-across-replicates", from_rows(lambda rows: rows.mean(0)))
wrong("F5", "replicates-summarised", from_rows(np.mean))
wrong("F5", "wrong-replicate-count", lambda v, s, c, n, rng: multinomial(v, s, c, 1000, rng))
wrong("F5", None, one_draw_for_all)
wrong("F5", "views-summed", looped(score=np.sum))
wrong("F5", "median", looped(join=lambda groups: np.median(np.concatenate(groups))))
wrong("F5", "replicates-summarised", lambda *args: np.quantile(multinomial(*args), [0.025, 0.975]))
wrong("F5", None, lambda v, s, c, n, rng: [glyphlab.scene_bootstrap(v, s, c).estimate] * n)

wrong("F5", "ids-as-positions", lambda v, s, c, n, rng: multinomial(v, np.unique(s)[s], c, n, rng))
wrong("F5", "wrong-divisor", from_rows(lambda rows: rows.sum(1) / (2 * rows.shape[1])))
wrong("F5", "rounded", from_rows(lambda rows: rows.mean(1).round(3)))
wrong("F5", "nothing-returned", from_rows(print))
wrong("F5", None, looped(lambda rng, ids: rng.choice(ids, min(4, len(ids)))))
wrong("F5", "rng-ignored", looped(lambda rng, ids: random.choices(ids, k=len(ids))))
wrong("F5", "rng-ignored", lambda v, s, c, n, rng: multinomial(v, s, c, n, np.random.default_rng()))
wrong("F5", "rng-ignored", lambda v, s, c, n, rng: multinomial(v, s, c, n, np.random.default_rng(0)))
wrong("F5", "rng-ignored strata-ignored", lambda v, s, c, n, rng: multinomial(v, s, 0 * c, n, np.random.default_rng(0)))
wrong("F5", "one-view-only wrong-draw-count", looped(lambda rng, ids: rng.choice(ids, 10), lambda views: views[0]))
wrong(
    "F5",
    "repeats-lost strata-weighed-alike",
    looped(lambda rng, ids: set(rng.choice(ids, len(ids))), join=lambda groups: [np.mean(g) for g in groups]),
)
wrong(
    "F5",
    "views-summed scene-never-drawn one-stratum-only",
    looped(lambda rng, ids: rng.choice(ids[:-1], len(ids)), np.sum, lambda groups: groups[-1]),
)

right("F5-result", 0.6626, 0.594, 0.729, 0)
wrong("F5-result", "global-for-mean", 0.651, 0.595, 0.728, 0)
wrong("F5-result", "images-resampled", 0.6626, 0.6137, 0.7094, 0)
wrong("F5-result", "strata-ignored", 0.6626, 0.5903, 0.7308, 0)
wrong("F5-result", "interval-at-90", 0.6626, 0.606, 0.717, 0)
wrong("F5-result", "dice-for-iou strata-ignored accuracy", 0.777, 0.5903, 0.7308, BLANK_ACCURACY)
wrong("F5-result", None, 0.6626, 0.728, 0.595, 0)
wrong("F5-result", None, 0.6626, 0.3, 0.9, 0)
wrong("F5-result", None, 0.6626, 0.59, 0.73, 0)
wrong("F5-result", None, 0.6626, 0.595, 0.728, 1)


def test_the_picture_has_the_sizes_of_f1():
    assert "TP 6, FP 2, FN 4" in ch10.grid_pair().alt


def test_f4_draws_its_outputs_and_its_target_on_one_scale():
    (cell,) = (cell for cell in notebook("solutions", "10_tasks_f1_f5").cells if "def iou_bad" in cell.source)
    assert printed(cell).count("grey image with the values") == 2


def test_a_right_bootstrap_passes_with_any_seed():
    f5 = exercises()["F5"]
    assert all(f5.judge(f5.observe([multinomial], seed), seed).passed for seed in range(100))


def test_only_the_stratified_95_percent_interval_passes_with_any_seed():

    def result(strata, level, seed):
        found = scene_bootstrap(SCORES, TEST.scenes, strata, replicates=20_000, level=level, seed=seed)
        return check("F5-result", found.estimate, found.low, found.high, 0)

    for seed in range(60):
        assert result(TEST.classes, 0.95, seed).passed
        assert result(None, 0.95, seed).mistakes == ("strata-ignored",)
        assert result(TEST.classes, 0.9, seed).mistakes == ("interval-at-90",)


def test_f4_draws_the_probability_that_was_misread():
    feedback = check("F4", lambda pred, target: binary_mask_metrics(pred >= 0.5, target)[0].mean())
    assert "Probabilities: 1×1 grey image with the values [[0.5]]" in feedback.findings[0].picture.alt


def test_the_estimate_the_interval_and_the_baseline_earn_their_shares():
    assert check("F5-result", 0.9, 0.595, 0.728, 0).share == 3 / 4
    assert check("F5-result", 0.663, 0.3, 0.9, 0).share == 1 / 2


def test_a_saved_lab_with_2000_replicates_passes_with_any_seed(monkeypatch):
    monkeypatch.setattr(sys.modules["__main__"], "REPLICATES", 2_000, raising=False)
    for seed in range(100):
        right_one, narrow = (
            scene_bootstrap(SCORES, TEST.scenes, TEST.classes, replicates=2_000, level=level, seed=seed)
            for level in (0.95, 0.9)
        )
        assert check("F5-result", right_one.estimate, right_one.low, right_one.high, 0).passed
        assert check("F5-result", narrow.estimate, narrow.low, narrow.high, 0).share == 1 / 2
