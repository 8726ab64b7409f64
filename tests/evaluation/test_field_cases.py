"""Small inputs of the kinds that have fooled real evaluators, each with its right answer."""

import numpy as np
import pytest
from pytest import approx

import glyphlab as g

from .test_files import indexed, save


def images(*rows):
    return np.array(rows)[:, None]


def scores(pred, target, **options):
    return list(g.evaluate(pred, target, **options).scores.values())


def miou(pred, target, classes, metric="iou", **options):
    counts = g.count_labels(pred, target, classes, **options)
    return g.aggregate(counts, metric, over="pixels-then-classes", empty="skip").value


def test_scores_of_several_images_are_averaged_not_added():
    assert g.summarize(images(*[[1, 0, 0, 0]] * 3), images(*[[1, 1, 0, 0]] * 3))[2] == 1 / 2


def test_pooled_and_per_image_scores_both_carry_their_name():
    pooled, mean = scores(images([1] * 8, [0] * 8), images([1] * 8, [1] + [0] * 7))[:2]
    assert (pooled.iou.value, mean.iou.value) == approx((8 / 9, 1 / 2))
    assert "pooled" in str(pooled.iou) and "mean over images" in str(mean.iou)


def test_a_mean_over_classes_does_not_pool_them():
    pred, target = [[0] * 8], [[0] * 6 + [1, 2]]
    assert miou(pred, target, 3) == scores(pred, target)[0].iou.value == 1 / 4


def test_foreground_stored_as_255():
    pred, target = [[1, 0, 0, 0]], [[255, 255, 0, 0]]
    assert (scores(pred, target)[0].iou.value, scores(pred, target)[0].dice.value) == approx((1 / 2, 2 / 3))
    with pytest.raises(ValueError, match="255"):
        g.count_pixels(pred, target)


def test_void_stored_as_255():
    pred, target = [[0, 1, 0, 1]], [[0, 1, 1, 255]]
    assert miou(pred, target, 2, ignore=255) == scores(pred, target, ignore=255)[0].iou.value == 1 / 2
    with pytest.raises(ValueError, match="--ignore 255"):
        scores(pred, target)


def test_false_positives_on_the_background_count():
    assert scores([[1, 1, 1, 1]], [[1, 1, 0, 0]])[0].iou.value == 1 / 2


def test_a_false_alarm_on_an_empty_target_costs_its_image():
    assert scores(images([1, 1], [1, 0]), images([1, 1], [0, 0]))[1].dice.value == 1 / 2
    assert g.mask_scores([[0, 1, 0]], [[0, 0, 0]])["dice"] == 0


def test_an_absent_class_is_undefined_not_0():
    labels = [[0, 1, 1, 0]]
    assert np.isnan(g.count_labels(labels, labels, 3).dice[2]) and miou(labels, labels, 3, "dice") == 1


def test_both_metrics_treat_an_empty_pair_alike():
    record = g.mask_scores([[0, 0]], [[0, 0]])
    assert record["iou"] is None and record["dice"] is None


def test_each_empty_rule_has_its_own_mean():
    rows = scores(images([0, 0], [0, 0], [1, 0]), images([0, 0], [0, 0], [1, 1]))
    assert [row.dice.value for row in rows[1:4]] == approx([8 / 9, 2 / 3, 2 / 9])


def test_probabilities_need_a_threshold():
    prob, target = [[0.1, 0.9, 0.8, 0.6]], [[0, 1, 1, 0]]
    assert miou(g.binarize(prob, 0.5), target, 2) == approx(7 / 12)
    for call in (lambda: miou(prob, target, 2), lambda: scores(prob, target)):
        with pytest.raises(ValueError, match="argmax|--threshold"):
            call()


def test_a_trailing_axis_is_never_broadcast():
    pred, target = [[[1], [1]], [[0], [0]]], [[1, 0], [0, 0]]
    assert scores(pred, target)[0].iou.value == 1 / 2
    with pytest.raises(ValueError, match="shape"):
        g.count_pixels(pred, target)


def test_300_uint8_pixels_do_not_wrap():
    assert g.mask_scores(*np.ones((2, 1, 300), np.uint8))["tp"] == 300


def test_a_palette_gives_ids_not_brightness(tmp_path):
    palette = [(0, 0, 0), (128, 0, 0), (0, 128, 0)] + [(9, 9, n) for n in range(252)] + [(224, 224, 192)]
    target = save(tmp_path / "t.png", indexed(palette)([[0, 1, 2, 255]]))
    assert scores([[0, 1, 2, 0]], target, ignore=255)[0].iou.value == 1


def test_jpeg_ripples_kept_in_another_format_need_a_threshold():
    pred, target = [[0, 0, 0, 1, 1]], np.uint8([[0, 3, 7, 249, 255]])
    assert scores(pred, target, target_threshold=0.5)[0].iou.value == 1
    with pytest.raises(ValueError, match="--target-threshold"):
        scores(pred, target)


def test_resizing_is_asked_for_and_invents_no_class():
    pred, target = [[0, 2]], [[0, 0, 0, 2, 2, 2]]
    assert scores(pred, target, resize=True, labels=True)[0].iou.value == 1
    with pytest.raises(ValueError, match="--resize"):
        scores(pred, target)


def test_the_prediction_is_resized_never_the_target():
    target = [[0, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 1], [0, 0, 1, 1]]
    assert scores([[0, 0], [0, 1]], target, resize=True)[0].iou.value == 4 / 5


def test_iou_is_not_accuracy():
    report = g.evaluate([[0] * 9 + [1]], [[0] * 8 + [1, 1]])
    assert report.counts.iou == 1 / 2 and "pixel accuracy" in str(g.explain("0.900", report))


def test_a_2d_mask_is_one_set_of_pixels():
    assert g.count_pixels([[1, 0, 0], [0, 0, 0]], [[1, 0, 0], [1, 1, 0]]).iou == 1 / 3
