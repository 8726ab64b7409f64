import hashlib
import io
import json
import os
import re
import sys
from base64 import b64decode
from types import SimpleNamespace

import numpy as np
import pytest
import typer.core
from PIL import Image, ImageColor
from scipy.stats import binomtest

from glyphlab import cli, count_labels, count_pixels, evaluate, explain
from glyphlab.data import examples
from glyphlab.evaluation import PRESETS, preset
from glyphlab.evaluation.interval import bounded_intervals
from glyphlab.viz import palette

from .test_files import COLOURS, PRED, TARGET, save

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
    report = evaluate(pred, target, scenes=np.arange(20) // 2)
    for found, mean in ((report.interval, (204 / 422 + 1) / 2), (report.dice_interval, (408 / 626 + 1) / 2)):
        # With ten equal scenes, the ends are set by the made-up scene's weight, which is Beta(1, 10).
        weight = 1 - 0.025**0.1
        assert found.estimate == pytest.approx(mean)
        assert (found.low, found.high) == pytest.approx((mean * (1 - weight), mean + (1 - mean) * weight), abs=0.015)
    assert "Mean Dice of 10 scenes" in str(report) and report.to_json()["dice_interval"]["scenes"] == 10
    assert evaluate(pred, target, scenes=r"\[(\d)").interval.scenes == 10
    assert evaluate(pred[:9], target[:9]).interval is None


def test_on_scores_of_0_and_1_the_interval_is_clopper_and_pearsons():
    exact = binomtest(9, 12).proportion_ci()
    (found,) = bounded_intervals(np.array([[1.0]] * 9 + [[0.0]] * 3), range(12))
    assert (found.low, found.high) == pytest.approx((exact.low, exact.high), abs=0.015)


@pytest.mark.parametrize("scenes", [10, 40])
@pytest.mark.parametrize(("failures", "a", "b"), [(0, 2, 2), (0, 0.3, 0.3), (0, 8, 1), (0.08, 40, 4), (0.7, 2, 5)])
def test_the_interval_covers_the_true_mean(scenes, failures, a, b):
    rng = np.random.default_rng(1)
    trials = rng.beta(a, b, (scenes, 400)) * (rng.random((scenes, 400)) >= failures)
    mean = (1 - failures) * a / (a + b)
    assert np.mean([found.low <= mean <= found.high for found in bounded_intervals(trials, range(scenes))]) >= 0.95


def test_defects_are_spoken_of_only_in_the_inspection_summary():
    assert "defect" not in str(evaluate(PRED, TARGET))
    lines = str(evaluate(*examples.three_pairs())).splitlines()
    assert [line.split(":")[0] for line in lines if "defect" in line] == ["Inspection summary"]


def test_an_unwritable_output_is_refused_before_the_work(glyphlab, tmp_path):
    for option, name in (("--html", "x.html"), ("--csv", "x.csv")):
        said = glyphlab("evaluate", "none", "none", option, tmp_path / "nodir" / name, code=2).stderr
        assert "nodir does not exist" in said
    assert "ending in .csv" in glyphlab("evaluate", "none", "none", "--csv", "mask.png", code=2).stderr


def test_a_quoted_glob_is_not_expanded_on_windows(tmp_path, monkeypatch, capsys):
    for name in ("1.png", "2.png"):
        save(tmp_path / "p" / name, PRED), save(tmp_path / "t" / name, TARGET)
    parser = sys.modules[typer.core.TyperGroup.main.__module__]
    monkeypatch.setattr(parser, "os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    monkeypatch.setattr(sys, "argv", ["glyphlab", "evaluate", str(tmp_path / "p/*.png"), str(tmp_path / "t")])
    with pytest.raises(SystemExit, match="0"):
        cli.main()
    assert "On 2 images" in capsys.readouterr().out


def overlays(report, path):
    report.to_html(path)
    found = re.findall(r"image/png;base64,([^\"]+)", path.read_text(encoding="utf-8"))
    return [np.asarray(Image.open(io.BytesIO(b64decode(png))).convert("RGB")) for png in found]


def test_a_thin_crack_in_a_large_mask_is_visible(tmp_path):
    pred, target = np.zeros((2, 3000, 4000), bool)
    pred[100:2900, 3301:3304] = target[1001:1004, 100:3900] = True
    (picture,) = overlays(evaluate(pred, target), tmp_path / "page.html")
    for colour in (palette.FP, palette.FN):
        assert (picture == ImageColor.getrgb(colour)).all(axis=2).sum() > 300


def test_the_page_names_the_worst_class_and_holds_the_extras(glyphlab, tmp_path):
    (
        save(tmp_path / "p.png", COLOURS[[[0, 0, 1, 1, 1, 1, 1, 2]]]),
        save(tmp_path / "t.png", COLOURS[[[0, 0, 1, 1, 1, 1, 2, 2]]]),
    )
    (tmp_path / "c.toml").write_text('[classes]\nbackground = 0\nrust = "#ff0000"\n"<i>dent" = "#0000ff"')
    options = ["--classes", "c.toml", "--html", "r.html", "--preset", "monai-iou", "--explain", "0.7667"]
    glyphlab("evaluate", "p.png", "t.png", *options, cwd=tmp_path)
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert '#0000ff"></span><strong>&lt;i&gt;dent</strong>: IoU 0.5000' in page and "predicted as rust" in page
    assert "MONAI MeanIoU would give 0.766667" in page and "give 0.7667" in page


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
        ("mmseg-iou", 1, (37 / 44 + 4 / 11) / 2, (10 / 15 + 1 / 6) / 2),
        ("nnunet-iou", np.nan, 2 / 9, 1 / 3),
    ],
)
def test_presets(name, both_empty, three_pairs, four_frames):
    counts = count_pixels([[0]], [[0]]), THREE, count_pixels(*examples.four_frames())
    assert [preset(name, c) for c in counts] == pytest.approx([both_empty, three_pairs, four_frames], nan_ok=True)


def test_presets_with_classes_that_no_file_holds():
    labels = np.arange(15)[None]
    seen, declared = evaluate(labels, labels).counts, evaluate(labels, labels, classes=150).counts
    assert [preset("sklearn-jaccard-labels", counts) for counts in (seen, declared)] == pytest.approx([1, 0.1])
    assert preset("nnunet-dice", seen) == preset("mmseg-iou", declared) == 1
    assert np.isnan(preset("nnunet-dice", declared))
    assert not any("nnU-Net Dice" in match.libraries for match in explain("1.0000", declared).matches)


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
    counts = count_labels(*rng.choice(4, (2, 6, 3, 3), p=[0.7, 0.15, 0.1, 0.05]), 4)
    for name, recipe in PRESETS.items():
        assert any(recipe.call in match.libraries for match in explain(f"{preset(name, counts):.6f}", counts).matches)
