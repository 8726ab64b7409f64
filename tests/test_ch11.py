"""Chapter 11's contest against plain set arithmetic, and its photo."""

import io
import re
from base64 import b64decode
from statistics import mean

import numpy as np
import pytest
from PIL import Image

from glyphlab.viz.chapters import ch05, ch11

from .course import notebook, printed, solutions


def lesson():
    return solutions("11_capstone")["recover-protocols"][1]


@pytest.mark.parametrize("team", ["Owl", "Hawk"])
def test_both_tables_are_honestly_computed(team):
    names = lesson()
    stacks = names["teams"][team], names["line"].masks
    pairs = [(set(np.flatnonzero(p)), set(np.flatnonzero(t))) for p, t in zip(*stacks, strict=True)]
    by_owl = mean(len(a & b) / len(a | b) if a | b else 1 for b, a in pairs)
    by_hawk = mean(2 * len(a & b) / (len(a) + len(b)) for b, a in pairs if a)
    assert (names["claims"]["Owl"][team], names["claims"]["Hawk"][team]) == (round(by_owl, 4), round(by_hawk, 4))


def test_the_photo_is_embedded_at_half_size():
    rgb = np.full((48, 64, 3), (200, 30, 90), np.uint8)
    (encoded,) = re.findall(r'data:image/jpeg;base64,([^"]+)', ch11.photo_and_target(rgb, np.eye(48, 64)).svg())
    shown = np.asarray(Image.open(io.BytesIO(b64decode(encoded))), int)
    assert shown.shape == (24, 32, 3) and np.abs(shown - rgb[0, 0]).max() <= 4


def test_no_output_shows_the_temporary_folder():
    outputs = "\n".join(map(printed, notebook("solutions", "11_capstone").cells))
    assert "scene00_view0.png" in outputs
    assert not re.search(r"[/\\]tmp", outputs)


def standings(rule, metric):
    """The teams from first to last, with the scores shown."""
    alt = ch11.leaderboard().draw(rule=rule, metric=metric).alt
    return {team: float(score) for team, score in re.findall(r"\d\. (Owl|Hawk)\W+(?:IoU|Dice) (\d\.\d+)", alt)}


def test_the_rule_changes_the_leader_and_the_metric_only_raises_the_scores():
    for rule, leader in zip(ch05.RULES, ["Owl", "Owl", "Hawk", "Hawk", "Hawk"], strict=True):
        iou, dice = standings(rule, "iou"), standings(rule, "dice")
        assert next(iter(iou)) == next(iter(dice)) == leader
        assert all(dice[team] > iou[team] for team in ("Owl", "Hawk"))


def test_the_leaderboard_shows_both_tables_and_the_global_score():
    as_one, _, _, dropped, pooled = ch05.RULES
    claims = lesson()["claims"]
    assert standings(as_one, "iou") == pytest.approx(claims["Owl"], abs=6e-4)
    assert standings(dropped, "dice") == pytest.approx(claims["Hawk"], abs=6e-4)
    by_hand = {"Owl": 865 / (865 + 84 + 547), "Hawk": 1226 / (1226 + 670 + 186)}
    assert standings(pooled, "iou") == pytest.approx(by_hand, abs=6e-4)
