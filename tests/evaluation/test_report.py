import hashlib
import json

import numpy as np
import pytest

from glyphlab import count_labels, count_pixels, evaluate, explain
from glyphlab.data import examples
from glyphlab.evaluation import PRESETS, preset

from .test_files import PRED, TARGET, save

THREE = count_pixels(*examples.three_pairs())


def test_the_command(glyphlab, tmp_path):
    for number, masks in enumerate(zip(*examples.three_pairs(), strict=True)):
        for side, mask in zip("pt", masks, strict=True):
            save(tmp_path / side / f"{number} &amp; x'y.png", mask[0] * 255)
    command = ["evaluate", tmp_path / "p", tmp_path / "t"]
    said = glyphlab(*command, "--html", tmp_path / "page.html").stdout
    assert all(number in said for number in ("0.3636", "0.4815", "0.2222", "0.1481", "0.6667", "1 of 2 clean"))
    assert said.splitlines()[-1].startswith(
        "On 3 images, mean per-image IoU was 0.4815 and Dice 0.5385, with 1 empty pair"
    )
    assert "1 &amp;amp; x&#39;y.png" in (tmp_path / "page.html").read_text(encoding="utf-8")

    record = json.loads(glyphlab(*command, "--json", "--explain", "0.4815", "--preset", "monai-iou").stdout)
    assert record["totals"] == {"tp": 4, "fp": 7, "fn": 0, "tn": 37} and record["interval"] is None
    assert [image["iou"] for image in record["images"]] == [4 / 9, 0, None]
    assert (
        record["images"][0]["pred_sha256"] == hashlib.sha256(min((tmp_path / "p").iterdir()).read_bytes()).hexdigest()
    )
    assert record["presets"] == {"monai-iou": 4 / 9} and len(record["explanation"]["matches"]) == 1
    for bad in (
        ["--explain", "high"],
        ["--preset", "x"],
        ["--ignore", "void"],
        ["--scenes", "("],
        ["--threshold", "nan"],
    ):
        assert glyphlab(*command, *bad, code=2).stdout == ""


def test_many_files_in_several_processes(glyphlab, tmp_path):
    for number in range(130):
        save(tmp_path / f"p/{number:03}.png", np.arange(130)[None] < number)
        save(tmp_path / f"t/{number:03}.png", np.ones((1, 130), bool))
    record = json.loads(glyphlab("evaluate", tmp_path / "p", tmp_path / "t", "--json").stdout)
    assert [image["tp"] for image in record["images"]] == list(range(130))
    (tmp_path / "p/077.png").write_text("")
    assert "077.png" in glyphlab("evaluate", tmp_path / "p", tmp_path / "t", code=2).stderr


def test_only_empty_pairs_are_undefined_not_1():
    record = evaluate(PRED & False, PRED & False).to_json()
    assert [score["value"] for score in record["scores"] if score["metric"] == "iou"] == [None, 1, None, 0, None]


def test_an_interval_needs_ten_groups():
    pred, target = np.stack([PRED, TARGET] * 10), np.stack([TARGET] * 20)
    assert evaluate(pred, target).interval.high > evaluate(pred, target).interval.low
    by_scene = evaluate(pred, target, scenes=np.arange(20) // 2).interval
    assert (by_scene.low, by_scene.high) == pytest.approx(((204 / 422 + 1) / 2,) * 2)
    assert evaluate(pred, target, scenes=r"\[(\d)").interval.scenes == 10
    assert evaluate(pred[:9], target[:9]).interval is None


@pytest.mark.parametrize(
    ("name", "both_empty", "three_pairs", "four_frames"),
    [
        ("torchmetrics-mean-iou", np.nan, 2 / 9, 1 / 3),
        ("torchmetrics-dice", np.nan, 4 / 13, 1 / 3),
        ("torchmetrics-jaccard", 0, 4 / 11, 1 / 6),
        ("monai-iou", 0, 4 / 9, 1 / 2),
        ("monai-dice", 0, 8 / 13, 1 / 2),
        ("sklearn-jaccard", 0, 4 / 11, 1 / 6),
        ("smp-imagewise", 1, 13 / 27, 1 / 2),
        ("medpy-jc", 1, 4 / 11, 1 / 6),
        ("medpy-dc", np.nan, 8 / 15, 2 / 7),
        ("mmseg-iou", np.nan, 4 / 11, 1 / 6),
        ("nnunet-iou", np.nan, 2 / 9, 1 / 3),
    ],
)
def test_presets(name, both_empty, three_pairs, four_frames):
    counts = count_pixels([[0]], [[0]]), THREE, count_pixels(*examples.four_frames())
    assert [preset(name, c) for c in counts] == pytest.approx([both_empty, three_pairs, four_frames], nan_ok=True)


@pytest.mark.parametrize(
    ("reported", "words"),
    [
        ("0.4815", "segmentation_models.pytorch"),
        ("48,15 %", "counted as 1"),
        ("13/27", "One protocol"),
        (0.2222, "TorchMetrics MeanIoU"),
        ("0.4444", "MONAI MeanIoU"),
        ("0.3636", "MedPy jc"),
        ("0.5385", "it is Dice"),
        ("0.8542", "pixel accuracy"),  # 41/48
        ("-0.1852", "−1"),  # (4/9 + 0 − 1) / 3
        ("0.6023", "background included"),  # (37/44 + 4/11) / 2
        ("0.6500", "converted with the identity"),
        ("0.9137", "Nothing fits"),
        ("0.5", "Ask for more digits"),
    ],
)
def test_the_detective(reported, words):
    assert words in str(explain(reported, THREE))


def test_the_detective_finds_every_preset_on_label_maps():
    rng = np.random.default_rng(0)
    counts = count_labels(*rng.choice(4, (2, 6, 3, 3), p=[0.7, 0.15, 0.1, 0.05]), 5)
    for name, recipe in PRESETS.items():
        assert any(recipe.call in match.libraries for match in explain(f"{preset(name, counts):.6f}", counts).matches)
