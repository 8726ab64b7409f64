import numpy as np
import pytest
from scipy import stats

from glyphlab import paired_scene_bootstrap, scene_bootstrap


@pytest.mark.parametrize("n", [5, 30, 301])
def test_agrees_with_scipy(n):
    means = np.random.default_rng(1).beta(5, 2, n)
    ours = scene_bootstrap(np.repeat(means, 2), np.repeat(np.arange(n), 2), level=0.9, replicates=20_000)
    theirs = stats.bootstrap([means], np.mean, method="percentile", confidence_level=0.9, rng=2)
    assert ours.estimate == pytest.approx(means.mean())
    assert (ours.low, ours.high) == pytest.approx(theirs.confidence_interval, abs=0.12 * theirs.standard_error)


def test_strata_keep_their_sizes_and_scenes_weigh_alike():
    values, scenes = [0, 1, 0, 1, 0, 1, 0], list("acadbea")
    interval = scene_bootstrap(values, scenes, strata=list("xyxyxyx"))
    assert (interval.estimate, interval.low, interval.high) == pytest.approx((3 / 5,) * 3)
    assert scene_bootstrap(values, scenes).low < 0.3


def test_a_seed_fixes_the_result():
    values = np.random.default_rng(0).random(20)
    first, again, other = (scene_bootstrap(values, range(20), seed=seed) for seed in (1, 1, 2))
    assert first == again != other


def test_pairing_removes_what_the_models_share():
    shared = np.random.default_rng(0).random((20, 1))
    interval = paired_scene_bootstrap(shared + 0.01, shared, np.arange(20) // 2)
    assert (interval.low, interval.high) == pytest.approx((0.01, 0.01))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (([1, np.nan], [0, 1]), "NaN"),
        (([1, 1, 1, 1], [0, 1, 1, 2], [0, 0, 1, 1]), "Scene 1 lies in two strata"),
        (([1, 1, 1], [0, 1, 2], ["a", "a", "b"]), "Stratum b has one scene"),
        (([1, 1], [0, 0]), "one scene"),
        (([1, 1], [0, 1, 2]), "one entry per image"),
        (([1, 1], [0, None]), "None"),
    ],
)
def test_refusals(arguments, words):
    with pytest.raises(ValueError, match=words):
        scene_bootstrap(*arguments)
