import hashlib

import numpy as np

from glyphlab import data, summarize

SETS = [
    *map(data.load_split, ("train", "validation", "test")),
    data.large_set(),
    data.inspection_set(),
    data.multiclass_set(),
]


def test_the_data_is_the_same_everywhere():
    stored = b"".join((one.images * 255).round().astype(np.uint8).tobytes() + one.labels.tobytes() for one in SETS)
    assert hashlib.sha256(stored).hexdigest() == "27dab773e132bb93bc18c043b0a90b7d1f14bc95504031144bdc34f1fdb5d6c6"


def test_the_test_split():
    test = data.load_split("test")
    assert test.masks.shape == (60, 1, 24, 24) and test.masks.dtype == np.uint8
    assert np.bincount(test.classes).tolist() == [20, 20, 20]
    assert set(np.unique(test.scenes, return_counts=True)[1]) == {2}
    shares = test.masks.mean(axis=(1, 2, 3))
    assert shares.min() > 0.1 and shares.max() < 0.2


def test_no_two_sets_share_a_scene_or_an_image():
    assert len({scene for one in SETS for scene in one.scenes}) * 2 == sum(map(len, SETS))
    assert len({image.tobytes() for one in SETS for image in one.images}) == sum(map(len, SETS))


def test_training_beats_the_threshold_and_views_are_correlated():
    test = data.load_split("test")
    untrained = data.train_model(data.load_split("train"), steps=0)
    preds = [untrained(test.images) > 0.5, data.grey_threshold(test.images), data.trained_model()(test.images) > 0.5]
    scores = [summarize(pred, test.masks)[2] for pred in preds]
    assert 0 == scores[0] < 0.5 < scores[1] < scores[2] < 1
    views = np.array([summarize(pred, mask)[2] for pred, mask in zip(preds[2], test.masks, strict=True)]).reshape(30, 2)
    assert np.corrcoef(views.T)[0, 1] > 0.7
