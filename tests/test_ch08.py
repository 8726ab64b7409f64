"""Chapter 8's interactive and record, against hand calculation."""

import json
import re

import numpy as np
import pytest

from glyphlab.data import examples
from glyphlab.viz.chapters import ch08

from .course import notebook, printed


def measures(missing, distance):
    alt = ch08.wrong_pixels().draw(missing=missing, distance=distance).alt
    assert "TP 174, FP 6, FN 6" in alt
    return {name: float(value) for name, value in re.findall(r"measure (.*?), value (\d+(?:\.\d+)?)", alt)}


@pytest.mark.parametrize(
    ("missing", "pieces"),
    [("along the edge", (1, 1)), ("in a hole", (1, 1)), ("in a straight cut", (2, 2)), ("in a diagonal cut", (2, 1))],
)
def test_pieces_change_and_iou_does_not(missing, pieces):
    for distance, loose in ((1, 0), (2, 1), (14, 1)):
        shown = measures(missing, distance)
        assert shown["IoU"] == round(174 / 186, 3)
        assert (shown["pieces, 4 neighbours"] - loose, shown["pieces, 8 neighbours"] - loose) == pieces


def test_distance_matters_to_hausdorff_and_the_directed_hd95_only():
    for distance in (5, 14):
        shown = measures("along the edge", distance)
        assert (shown["Hausdorff"], shown["HD95, directed"], shown["HD95, pooled"]) == (distance, distance, 1)
        # The target's band has 68 pixels. The notch takes 6 and uncovers 8, and 6 lie outside.
        assert shown["Boundary IoU, d = 1"] == round(62 / 82, 3)
    assert measures("along the edge", 1)["Boundary IoU, d = 1"] == round(58 / 82, 3)


def test_outline_measures_do_not_condemn_the_cut():
    hole, cut = measures("in a hole", 1), measures("in a straight cut", 1)
    assert hole["Hausdorff"] == cut["Hausdorff"] == 2
    assert (hole["Boundary IoU, d = 1"], cut["Boundary IoU, d = 1"]) == (round(64 / 88, 3), round(62 / 82, 3))


def test_the_line_is_the_hausdorff_distance():
    assert f"{7 * np.sqrt(2):.4f} pixels" in ch08.farthest(*examples.stray_blob()).alt


def test_the_printed_record():
    cell = next(c for c in notebook("solutions", "08_what_overlap_misses").cells if c.source.startswith("shown ="))
    lines = printed(cell).replace("\n    ", " ").splitlines()
    record = {key: json.loads(value) for key, value in (line.split(": ", 1) for line in lines)}
    assert record["target_sha256"] == "a9acd6c8e0ceeacfb0b7c0aabb0fc278aaf077e315511a673b65447c3bfd0cc0"
    assert record["versions"] == ["python", "glyphlab", "numpy", "scipy"]
    assert [record[case]["pieces"] for case in ("shifted", "broken", "blank", "both-empty")] == [1, 2, 0, 0]
    assert record["both-empty"]["iou"] is None
