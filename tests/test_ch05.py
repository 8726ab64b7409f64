"""The leaderboard against scores worked out by hand."""

import numpy as np
import pytest

from glyphlab import count_pixels
from glyphlab.viz.chapters import ch05

ONE, SKIP, ZERO, DROP, GLOBAL = ch05.RULES


@pytest.mark.parametrize(
    ("rule", "metric", "winner", "score"),
    [
        (ONE, "iou", "Steady", (4 / 2 + 2) / 6),
        (SKIP, "iou", "Eager", (1 / 2 + 3) / 6),
        (SKIP, "dice", "Steady", 2 / 3),
        (ZERO, "dice", "Eager", (2 / 3 + 3) / 6),
        (DROP, "iou", "Eager", (1 / 2 + 3) / 4),
        (GLOBAL, "iou", "Bulk", 144 / 162),
        (GLOBAL, "dice", "Bulk", 288 / 306),
    ],
)
def test_the_winner_and_the_area_of_its_bars(rule, metric, winner, score):
    shown = ch05.leaderboard().draw(rule, metric).alt
    assert shown.startswith(f"1. {winner}. {'IoU' if metric == 'iou' else 'Dice'} {score:.3f}")
    models, target = ch05.contest()
    heights, widths = ch05.shares(count_pixels(models[winner], target), metric, *ch05.RULES[rule])
    assert heights @ widths == pytest.approx(score, abs=1e-12)


def test_other_masks_may_tie_or_have_no_score():
    blank = np.zeros((20, 2, 2), bool)
    board = ch05.leaderboard_of({"A": blank, "B": blank, "C": ~blank}, blank)
    assert all(line in board.draw(ONE, "iou").alt for line in ("1. A. IoU 1.000", "1. B.", "3. C. IoU 0.000"))
    assert "2. A. undefined (0/0)" in board.draw(GLOBAL, "iou").alt
