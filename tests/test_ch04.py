"""Chapter 4's pictures against hand calculation and `aggregate`."""

import pytest

from glyphlab import aggregate, count_pixels, data
from glyphlab.viz.chapters import ch04


# The four frames are an empty pair, a miss, a match and a false alarm.
@pytest.mark.parametrize(
    ("rule", "means", "used"),
    [
        ("one", [1 / 2, 2 / 3, 1 / 2], [2, 3, 4]),
        ("skip", [0, 1 / 2, 1 / 3], [1, 2, 3]),
        ("zero", [0, 1 / 3, 1 / 4], [2, 3, 4]),
        ("skip-target", [0, 1 / 2, 1 / 2], [1, 2, 2]),
    ],
)
def test_running_means_of_the_four_frames(rule, means, used):
    got_means, got_used = ch04.running_means(count_pixels(*data.examples.four_frames()), rule)
    assert got_means[1:] == pytest.approx(means, abs=1e-12)
    assert got_used[1:].tolist() == used


def test_clean_frames_lift_the_blank_model_and_sink_the_perfect_one():
    draw = ch04.add_clean_frames().draw
    assert "always blank, mean IoU 0.500, frames used 36 of 36" in draw(18, "one").alt
    assert "always blank, mean IoU 0.000, frames used 18 of 36" in draw(18, "skip").alt
    assert "perfect, mean IoU 0.180, frames used 100 of 100" in draw(82, "zero").alt


@pytest.mark.parametrize("rule", ch04.RULES.values())
def test_the_slider_ends_on_the_whole_inspection_set(rule):
    line = data.inspection_set()
    score = aggregate(count_pixels(data.grey_threshold(line.images), line.masks), "iou", over="images", empty=rule)
    shown = f"grey threshold, mean IoU {score.value:.3f}, frames used {score.used} of 100"
    assert shown in ch04.add_clean_frames().draw(82, rule).alt
