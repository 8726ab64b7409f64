"""Every hand-computed example, with its values typed as fractions."""

import hashlib
import json
from fractions import Fraction as F

import numpy as np
import pytest

import glyphlab as g
from glyphlab.data import examples


def holds(got, expected):
    assert np.shape(got) == np.shape(expected)
    np.testing.assert_allclose(got, np.array(expected, float), rtol=0, atol=1e-12)


def test_accuracy_trap():
    pred, target = examples.accuracy_trap()
    counts = g.count_pixels(pred, target)
    assert (counts.tp, counts.fp, counts.fn, counts.tn) == (6, 30, 0, 540)
    holds([counts.accuracy, counts.iou, counts.dice], [F(91, 96), F(1, 6), F(2, 7)])
    holds([counts.precision, counts.recall], [F(1, 6), 1])
    holds(g.count_pixels(pred & False, target).accuracy, F(95, 96))


def test_three_pairs():
    pair = examples.three_pairs()
    assert pair.pred.shape == (3, 1, 4, 4) and pair.pred.dtype == np.uint8
    iou, dice = g.binary_mask_metrics(*pair)
    holds(iou, [[F(4, 9)], [0], [1]])
    holds(dice, [[F(8, 13)], [0], [1]])
    holds([iou.mean(), dice.mean(), 2 * iou.mean() / (1 + iou.mean())], [F(13, 27), F(7, 13), F(13, 20)])
    total = g.count_pixels(*pair).sum()
    assert (total.tp, total.fp, total.fn) == (4, 7, 0)
    holds(g.global_binary_metrics(*pair), [F(4, 11), F(8, 15)])
    holds(g.summarize(*pair), [F(4, 11), F(2, 9), F(13, 27)])
    holds(g.dice_iou_multi(*pair)[0], [F(13, 27)])
    holds(g.dice_iou_multi(*pair, metric="dice")[1], F(7, 13))


def test_size_shift_and_big_and_small():
    holds(g.count_pixels(*examples.size()).dice, [F(2, 3), F(200, 201)])
    holds(g.binary_mask_metrics(*examples.shift()), [[F(1, 3)] * 2, [F(1, 2)] * 2])
    holds(g.summarize(*examples.big_and_small()), [F(100, 101), F(1, 2), F(1, 2)])


def test_four_frames():
    pred, target = examples.four_frames()
    holds(g.summarize(pred, target), [F(1, 6), F(1, 3), F(1, 2)])
    holds(g.summarize(pred & False, target), [0, 0, F(1, 2)])
    assert g.summarize(pred[:1], target[:1]) == (None, None, 1)
    assert g.inspection_summary(g.count_pixels(pred, target)) == g.Inspection(0.5, 0.5, 2, 2, 1, "iou")


def test_reversal():
    first, second = (np.mean(g.binary_mask_metrics(*pair), axis=(1, 2)) for pair in examples.reversal())
    holds([first, second], [[F(1, 2), F(1, 2)], [F(2, 5), F(4, 7)]])


@pytest.mark.parametrize(
    ("case", "counts", "scores", "pieces"),
    [
        ("shifted", (1040, 112, 112, 15120), (F(65, 79), F(65, 72), F(505, 512)), 1),
        ("broken", (1136, 0, 16, 15232), (F(71, 72), F(142, 143), F(1023, 1024)), 2),
        ("blank", (0, 0, 1152, 15232), (0, 0, F(119, 128)), 0),
    ],
)
def test_board_trace(case, counts, scores, pieces):
    pred, target = examples.board_trace(case)
    digest = hashlib.sha256(target.astype(np.uint8).tobytes()).hexdigest()
    assert digest == "a9acd6c8e0ceeacfb0b7c0aabb0fc278aaf077e315511a673b65447c3bfd0cc0"
    record = json.loads(json.dumps(g.mask_scores(pred, target)))
    assert tuple(record[key] for key in ("tp", "fp", "fn", "tn")) == counts
    holds([record[key] for key in ("iou", "dice", "pixel_accuracy")], scores)
    assert record["empty_foreground_pair"] is False
    assert (g.count_components(target, connectivity=4), g.count_components(pred, connectivity=4)) == (1, pieces)


def test_board_trace_both_empty():
    record = g.mask_scores(*examples.board_trace("both-empty"))
    assert [record[key] for key in ("iou", "dice", "pixel_accuracy", "empty_foreground_pair")] == [None, None, 1, True]


def test_boundary():
    holds(
        [g.count_pixels(*examples.boundary()).iou, g.boundary_iou(*examples.boundary(), width=1)], [F(9, 11), F(1, 3)]
    )


def test_identity_on_all_3x3_pairs():
    masks = (np.arange(512)[:, None] >> np.arange(9) & 1).reshape(512, 3, 3)
    counts = g.count_pixels(*np.broadcast_arrays(masks[:, None], masks[None]))
    iou, dice = counts.iou.ravel(), counts.dice.ravel()
    assert np.flatnonzero(np.isnan(iou)).tolist() == np.flatnonzero(np.isnan(dice)).tolist() == [0]
    holds(dice[1:], 2 * iou[1:] / (1 + iou[1:]))
    assert (dice == iou).sum() == (3**9 - 1) + 511  # disjoint pairs, and equal pairs
