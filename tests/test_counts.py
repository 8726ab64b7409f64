"""The tuned loops against the set definition and scikit-learn."""

import tracemalloc
from collections import Counter
from contextlib import contextmanager
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

import glyphlab as g
from glyphlab import tally
from glyphlab.counts import SMALL

INTEGERS = ["u1", "i1", "u2", ">i2", "i4", ">u4", "i8", "u8"]
DTYPES = st.sampled_from(["?", *INTEGERS, "f2", "f4", ">f4", "f8"])
LAYOUTS = st.sampled_from(
    [
        np.ascontiguousarray,
        np.asfortranarray,
        lambda x: np.flip(np.flip(x).copy()),
        lambda x: np.repeat(x, 2, axis=-1)[..., ::2],
        lambda x: np.moveaxis(np.moveaxis(x, 0, -1).copy(), -1, 0),
    ]
)


@contextmanager
def tuned(block, small):
    with patch.object(tally, "BLOCK", block), patch("glyphlab.counts.SMALL", small):
        yield


@st.composite
def cases(draw):
    """A shape, its number of image axes, a generator, and block sizes so small that borders fall anywhere."""
    dims = draw(st.integers(1, 3))
    shape = draw(st.lists(st.integers(1, 4), max_size=2)) + draw(
        st.lists(st.integers(1, 9), min_size=dims, max_size=dims)
    )
    block = draw(st.sampled_from([2, 7, 64, 200, 1000, 5000, tally.BLOCK]))
    blocks = tuned(block, small=draw(st.sampled_from([0, 0, SMALL])))
    return tuple(shape), dims, np.random.default_rng(draw(st.integers(0, 999))), blocks


def pixels(mask):
    return set(map(tuple, np.argwhere(mask).tolist()))


def by_sets(pred, target, valid):
    everything = pixels(valid)
    a, b = pixels(target) & everything, pixels(pred) & everything
    return len(a & b), len(b - a), len(a - b), len(everything - a - b)


def four(counts, index=()):
    assert all(n.dtype == np.int64 for n in (counts.tp, counts.fp, counts.fn, counts.tn))
    return tuple(n[index] for n in (counts.tp, counts.fp, counts.fn, counts.tn))


@given(cases(), DTYPES, DTYPES, LAYOUTS, LAYOUTS, st.booleans())
def test_count_pixels_is_the_set_definition(case, pred_type, target_type, pred_layout, target_layout, region):
    shape, dims, rng, blocks = case
    pred, target, valid = rng.random((3, *shape)) < rng.random()
    valid |= not region
    with blocks:
        given = pred_layout(pred.astype(pred_type)), target_layout(target.astype(target_type))
        counts = g.count_pixels(*given, valid=valid if region else None, spatial_dims=dims)
    assert np.shape(counts.tp) == shape[:-dims]
    for image in np.ndindex(shape[:-dims]):
        assert four(counts, image) == by_sets(pred[image], target[image], valid[image])


@given(cases(), st.sampled_from([*INTEGERS, "f4"]), LAYOUTS, st.sampled_from([0, 0.95]), st.data())
def test_count_labels_is_the_set_definition(case, dtype, layout, sameness, data):
    shape, dims, rng, blocks = case
    pool = [0, 1, 2, 7, 100] + [-3] * (np.dtype(dtype).kind != "u") + [70_000] * (np.dtype(dtype).itemsize > 2)
    classes = data.draw(st.lists(st.sampled_from(pool), min_size=1, unique=True))
    ignore = data.draw(st.sampled_from([None, 127, classes[0]]))
    values = classes + [ignore] * (ignore is not None)
    pred, target = np.where(rng.random((2, *shape)) < sameness, values[0], rng.choice(values, (2, *shape)))
    with blocks:
        counts = g.count_labels(
            layout(pred.astype(dtype)), target.astype(dtype), classes, ignore=ignore, spatial_dims=dims
        )
    for image in np.ndindex(shape[:-dims]):
        for k, label in enumerate(classes):
            assert four(counts, (*image, k)) == by_sets(
                pred[image] == label, target[image] == label, target[image] != ignore
            )


@given(cases(), st.sampled_from(["f2", "f4", ">f4", "f8", "u1", "i8", "?"]), DTYPES, LAYOUTS)
def test_sweep_is_binarize_at_each_threshold(case, dtype, target_type, layout):
    shape, _, rng, blocks = case
    prob, target = (rng.integers(0, 21, shape) / 10).astype(dtype), rng.random(shape) < 0.4
    thresholds = [0.7, -1, 0.1, 0.1, 0, 1, 2, np.inf, 1e6]
    with blocks:
        counts = g.threshold_sweep(layout(prob), target.astype(target_type), thresholds)
    for k, threshold in enumerate(thresholds):
        assert four(counts, k) == by_sets(g.binarize(prob, threshold), target, target | True)


@given(cases(), st.sampled_from([3, 70_000]), st.booleans())
def test_value_pairs_is_a_counter(case, top, region):
    shape, _, rng, blocks = case
    (pred, target), valid = (
        rng.choice([0, 0, 0, 0, 1, top, -top], (2, *shape)),
        (rng.random(shape) < 0.5) | (not region),
    )
    with blocks:
        found = tally.value_pairs(pred, target, valid if region else None, 100)
    assert found == Counter(zip(pred[valid].tolist(), target[valid].tolist(), strict=True))


def test_value_pairs_stops_soon_after_too_many():
    ids = np.arange(100).reshape(10, 10)
    assert tally.value_pairs(ids, ids, None, 100).total() == 100
    assert len(tally.value_pairs(ids, ids, None, 5)) == 6


@pytest.mark.parametrize("seed", range(5))
def test_agrees_with_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    pred, target = rng.random((17, 23)) < 0.3, rng.random((17, 23)) < 0.6
    counts, flat = g.count_pixels(pred, target), (target.ravel(), pred.ravel())
    assert [counts.tn, counts.fp, counts.fn, counts.tp] == metrics.confusion_matrix(*flat).ravel().tolist()
    names = {"iou": "jaccard", "dice": "f1", "precision": "precision", "recall": "recall", "accuracy": "accuracy"}
    for ours, theirs in names.items():
        assert getattr(counts, ours) == pytest.approx(getattr(metrics, f"{theirs}_score")(*flat), abs=1e-12)
    pred, target = rng.integers(0, 5, (2, 3, 9, 11))
    for over, average in (("pixels-then-classes", "macro"), ("pixels-and-classes", "micro")):
        score = g.aggregate(g.count_labels(pred, target, 5), "iou", over=over, empty="skip", exclude=[0])
        expected = metrics.jaccard_score(target.ravel(), pred.ravel(), labels=[1, 2, 3, 4], average=average)
        assert score.value == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("dtype", ["?", "u1", "f4"])
@pytest.mark.parametrize("order", "CF")
def test_exact_and_frugal_past_2_to_the_24(dtype, order):
    pred, target = np.ones((4099, 4099), dtype, order), np.ones((4099, 4099), dtype)
    pred[0, :2], target[-1, :3] = 0, 0
    expected = (4099**2 - 5, 3, 2, 0)
    tracemalloc.start()
    try:
        assert four(g.count_pixels(pred, target)) == expected
        assert four(g.count_labels(pred, target, 2), 1) == expected
        assert four(g.threshold_sweep(pred, target, [0.5]), 0) == expected
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 16_000_000


@pytest.mark.parametrize("size", [64, tally.BLOCK // 2, tally.BLOCK, tally.BLOCK + 1, 2 * tally.BLOCK + 1])
def test_full_masks_at_the_real_block_borders(size):
    ones = np.ones((5, 1, size), bool)
    assert g.count_pixels(ones, ones).tp.tolist() == g.count_labels(ones, ones, 2).tp[:, 1].tolist() == [size] * 5


@pytest.mark.parametrize(
    ("dtype", "ids"),
    [("i1", [-128, 0, 127]), ("u1", [0, 127, 255]), ("i8", [-100, 0, 2]), ("u8", [2**64 - 3, 2**64 - 2, 2**64 - 1])],
)
@pytest.mark.parametrize("run", [1, 10])
def test_ids_at_the_ends_of_their_type_are_merged_exactly(dtype, ids, run):
    pred, target = np.array(ids, dtype)[np.random.default_rng(0).integers(0, 3, (2, 2, 100, 100)).repeat(run, axis=-1)]
    counts = g.count_labels(pred, target, ids[1:], ignore=ids[0])
    for k, label in enumerate(ids[1:]):
        assert (counts.tp[:, k] == ((pred == label) & (target == label)).sum(axis=(1, 2))).all()
        assert (counts.tn[:, k] == ((pred != label) & (target == ids[2 - k])).sum(axis=(1, 2))).all()


def test_one_core_starts_no_thread():
    ones = np.ones((17, 1, tally.BLOCK), bool)
    with patch("os.cpu_count", return_value=1), patch("threading.Thread.start", side_effect=RuntimeError):
        assert g.count_pixels(ones, ones).tp.tolist() == [tally.BLOCK] * 17


def test_interleaved_images_cut_across_blocks():
    pred, target = np.asfortranarray(np.random.default_rng(0).random((2, 300, 50, 47)) < 0.5)
    for counts, index in ((g.count_pixels(pred, target), ...), (g.count_labels(pred, target, 2), (..., 1))):
        assert (counts.fp[index] == (pred > target).sum(axis=(1, 2))).all()
        assert (counts.tn[index] == (~pred & ~target).sum(axis=(1, 2))).all()


def test_a_bad_value_is_found_whichever_thread_meets_it():
    good = np.zeros((8, 1, 2 * tally.BLOCK), np.uint8)
    for image in range(8):
        bad = good.copy()
        bad[image, 0, -1] = 2
        with pytest.raises(ValueError, match="target must hold"):
            g.count_pixels(good, bad)


def test_bool_arrays_whose_true_is_stored_as_255():
    stored = np.array([[[255, 2, 0, 1]]] * 2, np.uint8).view(bool)
    for index, tp in ((0, 2), (slice(None), 4)):
        assert four(g.count_pixels(stored[index], np.array([[[1, 1, 1, 0]]] * 2)[index]).sum())[0] == tp
    assert g.count_labels(stored[0], [[1, 1, 0, 1]], 2).iou.tolist() == [1, 1]


def test_memory_mapped_and_read_only_input(tmp_path):
    np.save(tmp_path / "masks.npy", np.eye(4, dtype=np.uint8)[None, None])
    masks = np.load(tmp_path / "masks.npy", mmap_mode="r")
    assert four(g.count_pixels(masks, masks[..., ::-1]), (0, 0)) == (0, 4, 4, 8)


@pytest.mark.parametrize(
    ("bad", "words"),
    [
        ([[0.2, 0.9]], "probabilities"),
        ([[-2.5, 3.1]], "logits"),
        (np.uint8([[0, 255]]), "== 255"),
        (np.int8([[-1, 1]]), "holds -1"),
        ([[0, 2]], "count_labels"),
        ([[0, np.nan]], "NaN"),
        ([[0, np.inf]], "inf"),
        ([[0], [1]], r"shape \(2, 1\)"),
        (np.zeros((0, 2)), "holds nothing"),
        ([["0", "1"]], "booleans or numbers"),
        ([[0, 1], [1]], "rectangular"),
        (None, "booleans or numbers"),
        (np.ma.array([[0, 1]], mask=[[0, 1]]), "masked"),
    ],
)
@pytest.mark.parametrize(
    "function",
    [
        g.count_pixels,
        g.binary_mask_metrics,
        g.global_binary_metrics,
        g.mask_scores,
        g.summarize,
        g.boundary_iou,
        g.hausdorff,
    ],
)
def test_bad_masks_are_refused_by_name(function, bad, words):
    for name, arguments in (("pred", (bad, [[0, 1]])), ("target", ([[0, 1]], bad))):
        with pytest.raises(ValueError, match=f"{name}.*{words}"):
            function(*arguments)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: g.binarize([0.1, np.nan], 0.5), "prob holds NaN"),
        (lambda: g.binarize([0.1], np.nan), "threshold holds NaN"),
        (lambda: g.threshold_sweep([np.nan, 1], [0, 1], [0.5]), "prob holds NaN"),
        (lambda: g.threshold_sweep([0.5, 1], [0, 2], [0.5]), "target must hold"),
        (lambda: g.count_pixels([0, 1], [0, 1]), "needs 2 axes"),
        (lambda: g.count_pixels([[1]], [[1]], valid=[[2]]), "valid must hold"),
        (lambda: g.count_labels([[0, 1]], [[0, 255]], 2), "target holds 255.*ignore="),
        (lambda: g.count_labels([[0, -1]], [[0, 1]], 2), "pred holds -1"),
        (lambda: g.count_labels([[0, 0.5]], [[0, 1]], 2), "argmax"),
        (lambda: g.count_labels([[0]], [[0]], [0, 0]), "different ids"),
        (lambda: g.count_labels([[0]], [[0]], 10**12), "65,536"),
        (lambda: g.global_binary_metrics([[0]], [[0]]), "every pair is empty"),
        (lambda: g.dice_iou_multi([[[1]]], [[[1]]]), "four axes"),
        (lambda: g.summarize(np.ones((2, 3, 4, 4)), np.ones((2, 3, 4, 4))), "several classes"),
    ],
)
def test_other_bad_input(call, words):
    with pytest.raises(ValueError, match=words):
        call()


def test_threshold_is_strict_and_at_the_precision_of_the_scores():
    assert g.binarize(np.float32([0.1, 0.100001]), np.float64(0.1)).tolist() == [False, True]
