"""Doubt stops the run, its advice gives the right result, and a bad model is still scored."""

import csv
import json

import numpy as np
import pytest
from pytest import approx

from glyphlab import evaluate

from .test_files import COLOURS, PRED, TARGET, TOTALS, indexed, save, tones, totals
from .test_formats import LABELS, VOLUME, miou

STRIPES = np.arange(5, dtype=np.uint8).repeat(8)[None].repeat(16, axis=0)
CELLS = np.kron(np.arange(1, 10).reshape(3, 3), np.pad(np.ones((8, 8), int), 2))


def stops(words, *arguments, **options):
    with pytest.raises(ValueError, match=words):
        evaluate(*arguments, **options)


@pytest.mark.parametrize(
    ("form", "advice"),
    [
        (tones(255, 0), "255"),
        (tones(1, 0, bool), "255"),
        (tones(65535, 0, "u2"), "65535"),
        (tones(200, 40), "200"),
        (tones((255, 255, 255), (200, 0, 0)), "'#ffffff'"),
        (indexed([(255, 255, 255), (0, 0, 0)]), "255"),
        (indexed([(255, 255, 0), (0, 0, 128)]), "'#ffff00'"),
    ],
)
def test_a_dark_object_on_a_light_ground(tmp_path, form, advice):
    pred, target = save(tmp_path / "p.png", form(PRED)), save(tmp_path / "t.png", form(TARGET))
    stops(f"t.png .* If it does, pass --background {advice}", pred, target)
    background = advice.strip("'")
    assert totals(pred, target, background=background) == totals(PRED, target, background=background) == TOTALS
    assert totals(pred, target, background=background, binary=True) == TOTALS


def test_binary_does_not_hide_a_light_ground_or_a_missing_0():
    stops("--background 255", tones(255, 0)(PRED), tones(255, 0)(TARGET), binary=True)
    stops("--background", tones(3, 253)(PRED), tones(3, 253)(TARGET), binary=True)


def test_an_object_that_fills_the_frame():
    assert totals(~PRED, ~TARGET)["tp"] == totals(np.uint8(~PRED), np.uint8(~TARGET))["tp"] == 1498
    assert totals(tones(255, 0)(PRED), tones(255, 0)(TARGET), background=0)["tp"] == 1498


def test_only_the_prediction_is_inverted():
    stops("swapped.*--classes", tones(255, 0)(PRED), tones(0, 255)(TARGET))
    classes = {"classes": {"background": 0, "part": 255}, "pred": {"background": 255, "part": 0}}
    assert totals(tones(255, 0)(PRED), tones(0, 255)(TARGET), classes=classes) == TOTALS


def test_a_white_ground_under_several_classes():
    pred, target = (np.pad(np.uint8([row]), 2, constant_values=255) for row in ([0, 128, 128, 255], [0, 0, 128, 128]))
    stops("--background 255", pred, target)
    stops("--background 255", pred, target, labels=True)
    classes = {"classes": {"cup": 0, "rim": 128, "background": 255}, "regions": {"disc": ["cup", 128]}}
    for options in ({"background": 255}, {"classes": classes}):
        report = evaluate(pred, target, **options)
        assert report.scores["global per class, then mean; without background"].dice.value == approx(
            (2 / 3 + 1 / 2) / 2
        )
    assert [(entry["name"], entry["dice"]) for entry in report.to_json()["regions"]] == [("disc", 6 / 7)]
    assert miou(pred, target, classes=classes) == approx((1 / 2 + 1 / 3 + 36 / 37) / 3)


def test_numbered_objects():
    renumbered = np.array([0, 4, 9, 1, 2, 8, 3, 5, 6, 7])[CELLS]
    for options in ({}, {"labels": True}):
        stops("number objects, pass --binary", renumbered, CELLS, **options)
    stops("--binary", np.minimum(CELLS, 1), CELLS)
    assert miou(renumbered, CELLS, binary=True) == 1


def test_objects_that_are_numbered_alike_in_most_files():
    target = np.stack([CELLS * (n >= CELLS) for n in (3, 5, 9, 9, 7)])
    pred = target.copy()
    pred[2] = np.maximum(CELLS - 1, 0)  # one object is missed, which shifts the numbers of the rest
    stops("--binary", pred, target)


def test_shifted_ids(glyphlab, tmp_path):
    pred, target = save(tmp_path / "p.png", STRIPES.clip(1) - 1), save(tmp_path / "t.png", STRIPES)
    for options in ({}, {"ignore": 0}, {"labels": True}, {"classes": 5}):
        stops("1 on 2.*--classes", pred, target, **options)
    (tmp_path / "c.toml").write_text('classes = ["a", "b", "c", "d"]\n[target]\nvoid = 0\na = 1\nb = 2\nc = 3\nd = 4\n')
    record = json.loads(glyphlab("evaluate", pred, target, "--classes", tmp_path / "c.toml", "--json").stdout)
    assert [(entry["name"], entry["tp"], entry["iou"]) for entry in record["classes"]] == [(n, 128, 1) for n in "abcd"]


def test_other_numberings(tmp_path):
    stops("--classes", LABELS * 50, LABELS, labels=True)
    stops("5 on 4", np.where(VOLUME == 4, 5, VOLUME), VOLUME, volume=True)
    stops("255 on 1", tones(0, 255)(TARGET), tones(0, 1)(TARGET), labels=True)
    stops("--labels", save(tmp_path / "p.png", indexed(COLOURS)(PRED)), TARGET * 2)
    assert miou(tmp_path / "p.png", TARGET * 2, labels=True) == approx(1498 / 1716 / 3)


def test_swapped_axes():
    for options in ({}, {"resize": True}):
        stops("axis order", VOLUME.T, VOLUME, volume=True, **options)
    stops(r"order \(1, 0\)", LABELS[:, :32].T, LABELS[:, :32])
    cube = np.stack([np.roll(LABELS[:, :32] > 0, k // 8, axis=0) for k in range(32)])
    stops(r"order \(2, 1, 0\)", cube.T, cube, volume=True)


def test_logits():
    stops("--threshold 0,", np.where(PRED, 0.3, -0.4), TARGET)
    stops("--threshold 0,", np.where(PRED, 0.3, -0.4), TARGET, binary=True)
    stops("--threshold 0.5", np.where(PRED, 0.7, 0.4), TARGET)
    assert totals(np.where(PRED, 0.3, -0.4), TARGET, threshold=0) == TOTALS


@pytest.mark.parametrize(
    "model",
    [
        lambda t: t * 0,
        lambda t: t * 0 + 1,
        lambda t: t * (t != 2),
        lambda t: np.where(t == 2, 1, t),
        lambda t: np.where(t == 3, 7, t),
        lambda t: np.roll(t, 5, axis=-1),
        lambda t: np.random.default_rng(0).integers(0, 5, t.shape),
    ],
)
@pytest.mark.parametrize("target", [LABELS, STRIPES, LABELS[:, :32]])
def test_a_bad_model_is_scored(model, target):
    pred = model(target)
    classes = np.union1d(pred, target)
    assert evaluate(pred, target).counts.tp[0].tolist() == [((pred == k) & (target == k)).sum() for k in classes]


@pytest.mark.parametrize("right", [0.8, 0.5, 0.3])
def test_a_model_that_finds_the_outlines_and_confuses_many_classes_is_scored(right):
    rng = np.random.default_rng(0)
    target, guess = rng.zipf(1.3, (2, 50, 3, 3)) % 150
    pred = np.where(rng.random(target.shape) < right, target, guess)
    counts = evaluate(*(np.kron(ids, np.ones((6, 6), int)) for ids in (pred, target))).counts
    assert counts.tp.sum() == 36 * (pred == target).sum()


@pytest.mark.parametrize("pred", [PRED & False, PRED | True, np.roll(TARGET, 20, axis=1)])
def test_a_bad_binary_model_is_scored(pred):
    assert totals(tones(0, 255)(pred), tones(0, 255)(TARGET))["tp"] == (pred & TARGET).sum()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("classes = [a]", "line 1"),
        ("names = 3", "'names', which is not one of: classes"),
        ("void = 255", "needs a line"),
        ("classes = 3", "holds 3, which is not in the classes file"),
        ('classes = ["a", "A"]', "different names"),
        ("classes = 5\n[pred]\n1 = 2", "2 stands for both"),
        ("classes = 5\n[pred]\ncat = 2", "'cat'"),
        ("classes = 5\npred = 2", "must be a table"),
        ("classes = 5\n[regions]\nall = [1, 9]", "region all"),
        ('[classes]\na = 0\nb = "red"', "not 'red'"),
        ("classes = 10_000_000_000", "1,024"),
    ],
)
def test_a_faulty_classes_file(tmp_path, text, words):
    (tmp_path / "c.toml").write_text(text)
    stops(words, LABELS, LABELS, classes=tmp_path / "c.toml")


def test_a_classes_file_joins_ids_and_maps_colours(tmp_path):
    text = "\ufeffVoid = 9\r\n[Classes]\r\nBackground = 0\r\nred = [1, 3]\r\nblue = 2\r\n"
    text += '[pred]\r\nRED = "#FF0000"\r\nblue = "#0000ff"'
    (tmp_path / "c.toml").write_text(text, encoding="utf-8", newline="")
    report = evaluate(
        save(tmp_path / "p.png", COLOURS[[[0, 1, 1, 2, 2, 2]]]), [[0, 1, 3, 3, 2, 9]], classes=tmp_path / "c.toml"
    )
    assert {entry["name"]: entry["iou"] for entry in report.classes} == {"Background": 1, "red": 2 / 3, "blue": 1 / 2}


def test_a_classes_file_with_a_threshold():
    assert totals(tones(20, 200)(PRED), TARGET, threshold=0.5, classes=["background", "crack"]) == TOTALS


def test_slices_make_volumes_and_each_gets_its_row(glyphlab, tmp_path):
    pred, target = np.uint8([[[[1, 1, 0]], [[0, 0, 0]]] * 2, [[[1, 0, 0]], [[0, 0, 1]], [[1, 1, 0]], [[0, 0, 0]]]])
    names = ["=case0_s0", "=case0_s1", "=case1_s0", "=case1_s1"]
    for name, *masks in zip(names, pred, target, strict=True):
        save(tmp_path / f"p/{name}.png", masks[0]), save(tmp_path / f"t/{name}.png", masks[1])
    stops("--scenes", tmp_path / "p", tmp_path / "t", volume=True)
    options = "--volume", "--scenes", r"(=case\d+)", "--csv", "rows.csv", "--html", "page.html"
    assert (
        "On 2 volumes, mean per-volume IoU was 0.6667" in glyphlab("evaluate", "p", "t", *options, cwd=tmp_path).stdout
    )
    assert list(csv.reader((tmp_path / "rows.csv").read_text(encoding="utf-8-sig").splitlines()))[1:] == [
        ["'=case0", "'=case0", "foreground", "1", "1", "1", "3", str(1 / 3), "0.5"],
        ["'=case1", "'=case1", "foreground", "2", "0", "0", "4", "1.0", "1.0"],
    ]
    assert evaluate(pred, target, volume=True, scenes=list("aabb")).counts.iou.tolist() == [1 / 3, 1]


def test_the_csv_has_a_row_for_each_case_and_class(tmp_path):
    evaluate([[[0, 1]], [[0, 0]]], [[[0, 2]], [[0, 0]]], classes=["background", "a", "b"], csv=tmp_path / "rows.csv")
    rows = list(csv.DictReader((tmp_path / "rows.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert [(row["class"], row["iou"]) for row in rows] == [
        *[("background", "1.0"), ("a", "0.0"), ("b", "0.0")],
        *[("background", "1.0"), ("a", ""), ("b", "")],
    ]
