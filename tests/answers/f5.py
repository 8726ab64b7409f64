import random

import numpy as np

import glyphlab
from glyphlab import data

from . import right, wrong

BLANK_ACCURACY = 1 - data.load_split("test").masks.mean()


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
