"""Chapter 11's contest against plain set arithmetic, and its photo."""

import io
import re
from base64 import b64decode
from statistics import mean

import numpy as np
import pytest
from PIL import Image

from glyphlab.viz.chapters import ch11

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


def test_the_leaderboard_flips_and_its_weights_follow_the_rule():
    draw = ch11.leaderboard().draw
    shown = [draw(rule=rule).alt for rule in ch11.RULES]
    assert [re.search(r"(\w+) leads", alt)[1] for alt in shown] == ["Hawk", "Owl", "Owl", "Hawk", "Hawk"]
    pooled, as_one, skipped, _, dropped = shown
    assert f"Owl {865 / (865 + 84 + 547):.4f}, Hawk {1226 / (1226 + 670 + 186):.4f}" in pooled
    assert "Owl {Owl:.4f}, Hawk {Hawk:.4f}".format(**lesson()["claims"]["Owl"]) in as_one
    assert "18 defects 18%, 21 false alarms 21%, 61 empty pairs 61%" in as_one
    assert f"18 defects {18 / 39:.0%}, 21 false alarms {21 / 39:.0%}, 61 empty pairs 0%" in skipped
    assert "18 defects 100%, 69 false alarms 0%, 13 empty pairs 0%" in dropped
