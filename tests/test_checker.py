"""How `check` behaves, whichever the exercise."""

import sys

import numpy as np
import pytest

import glyphlab
from glyphlab import check, hint, progress
from glyphlab.exercises.catalogue import exercises
from glyphlab.exercises.functions import FunctionExercise


def iou(pred, target):
    return (pred & target).sum() / (pred | target).sum()


def test_the_smallest_failing_pair_is_drawn_with_counts_and_a_fraction():
    feedback = check("iou", lambda p, t: 2 * (p & t).sum() / (p.sum() + t.sum()))
    assert "the answer is 1/2 = 0.500, but your function returned 2/3 = 0.667" in str(feedback)
    assert "1×2 overlay with TP 1" in str(feedback) and "section 2.3" in str(feedback)
    assert "<img" in feedback._repr_html_()


def test_an_unknown_fault_is_shrunk_and_not_guessed_at():
    feedback = check("iou", lambda p, t: iou(p, t) if len(p) < 7 else 0.123)
    assert feedback.mistake is None and "7×1 overlay" in str(feedback)


def smoothed_dice_with_or(p, t):
    return (2 * (p & t).sum() + 1e-10) / ((p + t).sum() + 1e-10)


def test_a_real_fault_is_told_first_and_shows_beside_a_tiny_constant():
    feedback = check("dice", smoothed_dice_with_or)
    assert feedback.mistakes == ("twice-over-union", "smoothing-constant")
    assert "the answer is 1, but your function returned 1.99" in feedback.findings[0].text


def test_two_different_numbers_never_print_alike():
    assert "is 1, but your function returned 0.99999999" in str(
        check("iou", lambda p, t: (p & t).sum() / ((p | t).sum() + 1e-8))
    )


def test_an_empty_pair_that_scores_0_matters_more_than_the_constant_that_causes_it():
    feedback = check("mean-iou", lambda p, t: ((p & t).sum((2, 3)) / ((p | t).sum((2, 3)) + 1e-7)).mean())
    assert feedback.mistakes == ("empty-as-zero", "smoothing-constant")


@pytest.mark.parametrize(
    "answer", [smoothed_dice_with_or, lambda p, t: 0.3 if p.sum() > 20 else 2 * iou(p, t) / (1 + iou(p, t))]
)
def test_one_answer_always_gets_one_message(answer):
    assert len({check("dice", answer)._repr_html_() for _ in range(12)}) == 1


def test_a_pasted_counterexample_shows_the_fault_and_sets_no_variable():
    def halved(pred, target):
        return iou(pred, target) / 2

    (finding,) = check("iou", halved).findings
    cell = {"np": np, "iou": halved}
    assert eval(finding.verbatim, cell) == 0.5 and "returned 1/2" in finding.text
    assert set(cell) == {"np", "iou", "__builtins__"}


@pytest.mark.parametrize("key", [key for key, one in exercises().items() if isinstance(one, FunctionExercise)])
def test_a_forgotten_return_is_named_everywhere(key):
    def forgets(*arguments):
        len(arguments)

    assert check(key, forgets).mistake == "nothing-returned"


def test_four_right_parts_of_five_earn_their_share():
    feedback = check("F1", 1 / 2, 2 / 3, 2 / 3, ([[1, 0]], [[0, 1]]), ...)
    assert not feedback.passed and feedback.share == 4 / 5 and "not attempted" not in str(feedback)
    assert "`f1_converted`, `f1_first_pair`. That earns 80% of the points" in str(feedback)


def raises(pred, target):
    return pred.no_such_method()


def exits(pred, target):
    sys.exit(3)


def recurses(pred, target):
    return recurses(pred, target)


def floods(pred, target):
    while True:
        print("x" * 100_000)


def stub(pred, target):
    """Not begun."""


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("iou", raises), "in raises:  return pred.no_such_method()"),
        (("iou", exits), "SystemExit"),
        (("iou", recurses), "RecursionError"),
        (("iou", floods), "printed more than"),
        (("iou", stub), "not attempted yet"),
        (("iou", lambda p, t: ...), "not attempted yet"),
        (("iou", lambda p: 1), "TypeError"),
        (("iou", lambda p, t: p & t), "one number, not an array"),
        (("iou", lambda p, t: str(iou(p, t))), "one number, not text"),
        (("iou", 0.5), "function itself"),
        (("iou",), 'check("iou", iou)'),
        (("IOU ", iou), 'Did you mean `"iou"`'),
        ((iou,), "in quotes"),
        (("iou", lambda p, t: glyphlab.mask_scores(p, t)["iou"]), "package's `mask_scores`"),
        (("iou", lambda p, t: glyphlab.count_pixels(p, t).iou), "package's `Counts.iou`"),
        (("iou", lambda p, t: glyphlab.count_pixels(p, t).iou if p.size == 3 else iou(p, t)), "package's `Counts.iou`"),
        (("empty-cases", lambda *given: glyphlab.binary_mask_metrics(*given)[1]), "package's `binary_mask_metrics`"),
        (("F3", glyphlab.dice_iou_multi), "package's `dice_iou_multi`"),
    ],
)
def test_stays_calm(arguments, words, capsys):
    feedback = check(*arguments)
    assert not feedback.passed and feedback.mistake is None and words in str(feedback)
    assert "glyphlab/exercises" not in str(feedback) and capsys.readouterr().out == ""


def test_the_empty_rule_may_be_put_on_top_of_the_packages_dice():
    def ruled(pred, target, empty_score):
        dice = glyphlab.count_pixels(pred, target).dice
        return empty_score if np.isnan(dice) else dice

    assert check("empty-cases", ruled).passed


def test_students_text_stays_text():
    markup = "<script>alert(1)</script>"

    def shouts(pred, target):
        raise ValueError(f"`{markup}`")

    for feedback in (check("iou", shouts), check("iou", lambda p, t: markup), check(markup), hint(markup)):
        assert "<script" not in feedback._repr_html_()
    assert "&lt;script&gt;" in check("iou", shouts)._repr_html_()


def test_hints_come_in_order_and_progress_follows_the_latest_check():
    assert [str(hint("dice"))[:11] for _ in range(4)] == [f"Hint {n} of 3" for n in (1, 2, 3, 3)]
    check("iou", iou)
    assert "✓ IoU: correct" in str(progress(2))
    check("iou", lambda p, t: 0.3)
    assert "✗ IoU: not yet right" in str(progress("02"))
