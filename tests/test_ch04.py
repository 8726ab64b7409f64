"""Chapter 4: model-written answers for the checker, and its pictures."""

import re
from fractions import Fraction

import numpy as np
import pytest

from glyphlab import aggregate, count_pixels, data, inspection_summary
from glyphlab.viz.chapters import ch04

from .answers import right, wrong
from .course import master


def D(p, t):
    return 2 * np.sum(p & t) / (np.sum(p) + np.sum(t))


right("empty-cases", lambda p, t, e: D(p, t) if (p | t).any() else e)
right("empty-cases", lambda p, t, e: np.nan_to_num(np.float32(D(p, t)), nan=e))


@right("empty-cases")
def case_by_case(pred, target, empty_score):
    A, B = ({tuple(at) for at in np.argwhere(mask).tolist()} for mask in (target, pred))
    if not A and not B:
        return empty_score
    if not A or not B:
        return 0
    return Fraction(2 * len(A & B), len(A) + len(B))


wrong("empty-cases", "empty-pair-unguarded", lambda p, t, e: D(p, t))
wrong("empty-cases", "empty-pair-unguarded", lambda p, t, e: Fraction(2 * int((p & t).sum()), int(p.sum() + t.sum())))
wrong("empty-cases", "rule-ignored", lambda p, t, e: D(p, t) if p.any() or t.any() else 1.0)
wrong("empty-cases", "rule-ignored", lambda p, t, e: 2 * (p & t).sum() / max(p.sum() + t.sum(), 1))
wrong("empty-cases", "false-alarm-as-empty-pair", lambda p, t, e: e if t.sum() == 0 else D(p, t))
wrong("empty-cases", "miss-as-empty-pair", lambda p, t, e: e if p.sum() == 0 else D(p, t))
wrong("empty-cases", "one-empty-mask-as-empty-pair", lambda p, t, e: D(p, t) if p.any() and t.any() else e)
wrong("empty-cases", "no-overlap-as-empty-pair", lambda p, t, e: D(p, t) if (p & t).any() else e)
wrong("empty-cases", "missing-factor-2", lambda p, t, e: D(p, t) / 2 if (p | t).any() else e)
wrong("empty-cases", "iou-for-dice", lambda p, t, e: (p & t).sum() / (p | t).sum() if (p | t).any() else e)
wrong("empty-cases", "twice-over-union", lambda p, t, e: 2 * (p & t).sum() / (p + t).sum() if (p + t).any() else e)
wrong(
    "empty-cases",
    "smoothing-constant rule-ignored",
    lambda p, t, e: (2 * (p & t).sum() + 1e-6) / (p.sum() + t.sum() + 1e-6),
)
wrong(
    "empty-cases",
    "smoothing-constant",
    lambda p, t, e: 2 * (p & t).sum() / (p.sum() + t.sum() + 1e-8) if (p | t).any() else e,
)
wrong("empty-cases", "rule-altered", lambda p, t, e: D(p, t) if (p | t).any() else e or 1)
for mistake, answer in [
    ("array-as-one-truth", lambda p, t, e: e if p == 0 and t == 0 else D(p, t)),
    ("guard-reversed", lambda p, t, e: e if (p | t).any() else D(p, t)),
    ("equal-as-empty-pair", lambda p, t, e: e if np.array_equal(p, t) else D(p, t)),
    ("nothing-returned", lambda p, t, e: D(p, t) if p.any() and t.any() else None if (p | t).any() else e),
    ("nothing-returned", lambda p, t, e: print(D(p, t)) if (p | t).any() else e),
]:
    wrong("empty-cases", mistake, answer)


def ruled(score):
    return lambda p, t, e: score(p, t) if (p | t).any() else e


for mistake, score in [
    ("wrong-numerator", lambda p, t: 2 * (p | t).sum() / (p.sum() + t.sum())),
    ("recall", lambda p, t: (p & t).sum() / t.sum()),
    ("precision", lambda p, t: (p & t).sum() / p.sum()),
    ("accuracy", lambda p, t: np.mean(p == t)),
    ("divided-by-image", lambda p, t: 2 * (p & t).sum() / (p.size + t.size)),
    ("upside-down", lambda p, t: (p.sum() + t.sum()) / (2 * (p & t).sum())),
    ("one-minus-score", lambda p, t: 1 - D(p, t)),
    ("integer-division", lambda p, t: int(D(p, t))),
    ("rounded", lambda p, t: round(D(p, t), 2)),
    ("percentage", lambda p, t: D(p, t) * 100),
    (None, lambda p, t: D(p, t) ** 3),
]:
    wrong("empty-cases", mistake, ruled(score))

right("three-rules", Fraction(16, 25), 0.28, 7 / 50)
wrong("three-rules", "empty-target-as-one", 0.84, 0.28, 0.14)
wrong("three-rules", "empty-prediction-as-one", 0.74, 0.28, 0.14)
wrong("three-rules", "either-empty-as-one", 0.94, 0.28, 0.14)
wrong("three-rules", "empty-targets-dropped", 0.64, 0.467, 0.14)
wrong("three-rules", "empty-predictions-dropped", 0.64, 0.35, 0.14)
wrong("three-rules", "zero-scores-dropped", 0.64, 0.7, 0.14)
wrong("three-rules", "skipped-but-counted", 0.64, 0.14, 0.14)
wrong("three-rules", "zero-as-skip", 0.64, 0.28, 0.28)


def frames_where(test):
    return lambda pred, target: [k for k, (p, t) in enumerate(zip(pred, target, strict=True)) if test(p, t)]


alarms = frames_where(lambda p, t: t.max() == 0 and p.max() == 1)
right("hidden-false-alarms", alarms)
right("hidden-false-alarms", lambda p, t: set(alarms(p, t)))
right("hidden-false-alarms", lambda p, t: alarms(p, t)[::-1])
right("hidden-false-alarms", lambda p, t: np.where((t.sum((1, 2, 3)) == 0) & (p.sum((1, 2, 3)) > 0))[0])
right("hidden-false-alarms", lambda p, t: np.flatnonzero(np.isnan((c := count_pixels(p, t)).recall) & (c.iou == 0)))
wrong("hidden-false-alarms", "any-false-positive", frames_where(lambda p, t: (p > t).any()))
wrong("hidden-false-alarms", "every-clean-frame", frames_where(lambda p, t: not t.any()))
wrong("hidden-false-alarms", "misses-for-false-alarms", lambda p, t: alarms(t, p))
wrong("hidden-false-alarms", "empty-pairs-for-false-alarms", frames_where(lambda p, t: not (p | t).any()))
wrong("hidden-false-alarms", "every-zero-score", lambda p, t: np.flatnonzero(count_pixels(p, t).iou == 0))
wrong("hidden-false-alarms", "flags-for-indices", lambda p, t: [k in alarms(p, t) for k in range(len(p))])
wrong("hidden-false-alarms", "summary-for-indices", lambda p, t: len(alarms(p, t)))
wrong("hidden-false-alarms", "alarm-overlooked", frames_where(lambda p, t: not t.any() and p.sum() > 1))
wrong("hidden-false-alarms", "alarm-overlooked", frames_where(lambda p, t: not t.any() and p.sum(dtype=np.uint8)))
for mistake, answer in [
    ("every-prediction", frames_where(lambda p, t: p.any() and (~t).all())),
    ("misses-included", frames_where(lambda p, t: p.any() ^ t.any())),
    ("either-condition", frames_where(lambda p, t: p.any() or not t.any())),
    ("defect-frames-listed", frames_where(lambda p, t: p.sum() > t.sum())),
    ("never-listed", frames_where(lambda p, t: p.any() is True and t.any() is False)),
    ("frames-renumbered", lambda p, t: np.add(alarms(p, t), 1)),
    ("frames-left-out", lambda p, t: alarms(p[:-1], t[:-1])),
    ("indices-wrapped", lambda p, t: np.where(p.max((1, 2, 3)) > t.max((1, 2, 3)))),
    ("frames-for-indices", lambda p, t: [p[k] for k in alarms(p, t)]),
    ("no-alarms-forgotten", lambda p, t: alarms(p, t) or None),
    ("whole-stack-tested", lambda p, t: [k for k in range(len(p)) if p[k].any() and not t.any()]),
    ("nothing-returned", lambda p, t: alarms(p, t).sort()),
    (None, lambda p, t: alarms(p[::-1], t[::-1])),
]:
    wrong("hidden-false-alarms", mistake, answer)

right("blank-wins", [[[1]], [[1]], [[1]]], [[[0]], [[1]], [[0]]])
right("blank-wins", np.ones((9, 1, 2, 3)), np.repeat(np.arange(9) < 4, 6).reshape(9, 1, 2, 3))
wrong("blank-wins", "clean-frames-lift-both", [[[1]], [[0]], [[0]]], [[[1]], [[0]], [[0]]])
wrong("blank-wins", None, [[[1]], [[1]]], [[[1]], [[0]]])  # a draw
wrong("blank-wins", None, [[[1]], [[1]]], [[[0]], [[0]]])  # no defect
wrong("blank-wins", None, [[[1]], [[1]]], [[[1]], [[1]]])  # no clean frame
wrong("blank-wins", None, [[[0]], [[1]]], [[[1]], [[0]]])  # the defect is missed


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


def test_the_blank_model_passes_the_grey_threshold_at_sixteen_clean_frames():
    draw = ch04.add_clean_frames().draw
    means = [re.findall(r"mean IoU (\d\.\d+)", draw(added, "one").alt) for added in range(83)]
    assert [float(blank) > float(grey) for _, grey, blank in means] == [False] * 16 + [True] * 67


def test_the_inspection_frames_are_generated_and_the_lab_says_so():
    assert not np.array_equal(data.inspection_set(seed=1).images, data.inspection_set().images)
    (introduction,) = (cell for cell in master("04_empty_masks").cells if "`data.inspection_set`" in cell.source)
    assert "generated" in introduction.source


def test_a_higher_threshold_gives_fewer_false_alarms_and_a_lower_score():
    line = data.inspection_set()
    masks = [data.grey_threshold(line.images, threshold) for threshold in (0.5, 0.55, 0.6, 0.65, 0.7)]
    reports = [inspection_summary(count_pixels(pred, line.masks)) for pred in masks]
    assert (np.diff([(report.false_alarm_rate, report.defect_score) for report in reports], axis=0) < 0).all()
