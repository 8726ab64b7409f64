"""Masks as people really save them."""

import nibabel
import numpy as np
import pytest
from PIL import Image

from glyphlab import evaluate

TARGET, PRED = np.zeros((2, 40, 48), bool)
TARGET[8:24, 8:28] = PRED[12:30, 11:28] = True
TOTALS = {"tp": 204, "fp": 102, "fn": 116, "tn": 1498}


def tones(low, high, dtype="u1"):
    return lambda mask: np.array([low, high], dtype)[mask * 1]


def indexed(colours, ids=lambda mask: mask):
    def make(mask):
        image = Image.fromarray(np.uint8(ids(mask)))
        image.putpalette(np.ravel(colours).tolist())
        return image

    return make


FORMS = {
    "1-bit.png": tones(0, 1, bool),
    "1-bit.tiff": tones(0, 1, bool),
    "1-bit.pbm": tones(0, 1, bool),
    **{f"grey.{suffix}": tones(0, 255) for suffix in ("png", "PNG", "tif", "gif", "bmp", "pgm", "jpg", "npy")},
    **{f"zero-one.{suffix}": tones(0, 1) for suffix in ("png", "gif", "npy")},
    **{f"near.{suffix}": tones(3, 253) for suffix in ("png", "gif", "jpeg")},
    **{f"mid.{suffix}": tones(50, 128) for suffix in ("png", "jpg")},
    "one-two.png": tones(1, 2),
    **{f"16-bit.{suffix}": tones(0, 65535, "u2") for suffix in ("png", "tif", "pgm")},
    "float.tif": tones(0, 1, "f4"),
    "float.npy": tones(0, 0.9999999998, "f8"),
    "signs.npy": tones(-1, 1, "i8"),
    "bool.npy": tones(0, 1, bool),
    **{f"rgb.{suffix}": tones((0, 0, 0), (255, 255, 255)) for suffix in ("png", "ppm", "bmp", "jpg")},
    **{f"red.{suffix}": tones((0, 0, 0), (255, 0, 0)) for suffix in ("png", "gif")},
    "viridis.png": tones((68, 1, 84, 255), (253, 231, 36, 255)),
    "rgba.png": tones((0, 0, 0, 255), (255, 255, 255, 255)),
    "black-on-clear.png": tones((0, 0, 0, 0), (0, 0, 0, 255)),
    "red-on-clear.png": tones((255, 255, 255, 0), (255, 0, 0, 128)),
    "grey-alpha.png": tones((255, 0), (255, 255)),
    "palette.png": indexed([(0, 0, 0), (128, 0, 0)]),
    "palette-reversed.png": indexed([(255, 255, 255), (0, 0, 0)], lambda mask: ~mask),
    "palette-reversed.gif": indexed([(252, 254, 252), (4, 2, 4)], lambda mask: ~mask),
    "palette-all-black.png": indexed([(0, 0, 0)] * 2),
}


def save(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".npy":
        np.save(path, pixels)
    else:
        (pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)).save(path)
    return path


def totals(*arguments, **options):
    return evaluate(*arguments, **options).to_json()["totals"]


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_counts(tmp_path, form):
    pred, target = (save(tmp_path / side / form, FORMS[form](mask)) for side, mask in (("p", PRED), ("t", TARGET)))
    assert totals(pred, target) == totals(pred, TARGET) == totals(PRED, target) == TOTALS
    assert totals(PRED, TARGET, valid=target) == {"tp": 204, "fp": 0, "fn": 116, "tn": 0}


# A JPEG of one mid grey does not say which of the two tones it has.
@pytest.mark.parametrize("form", [form for form in FORMS if form != "mid.jpg"])
def test_blank_files_are_empty_and_full_ones_full(tmp_path, form):
    for name, mask in (("a", PRED), ("blank", PRED & False), ("full", PRED | True)):
        save(tmp_path / "p" / f"{name}-{form}", FORMS[form](mask))
        save(tmp_path / "t" / f"{name}-{form}", FORMS[form](TARGET))
    counts = evaluate(tmp_path / "p", tmp_path / "t").counts
    assert (counts.tp + counts.fp).tolist() == [306, 0, 1920]


def test_a_folder_may_mix_forms(tmp_path):
    forms = [
        "1-bit.png",
        "grey.jpg",
        "zero-one.png",
        "near.gif",
        "16-bit.tif",
        "rgba.png",
        "bool.npy",
        "palette-reversed.gif",
    ]
    for number, form in enumerate(forms):
        save(tmp_path / f"p/{number}.{form.split('.')[1]}", FORMS[form](PRED))
        save(tmp_path / f"t/{number}.png", TARGET)
    assert totals(tmp_path / "p", tmp_path / "t") == {key: n * len(forms) for key, n in TOTALS.items()}


@pytest.mark.parametrize(
    ("low", "high", "dtype", "suffix"),
    [(127, 128, "u1", "png"), (32767, 32768, "u2", "png"), (0.5, 0.51, "f4", "npy"), (0, 1, "u1", "png")],
)
def test_threshold_scales(tmp_path, low, high, dtype, suffix):
    assert totals(save(tmp_path / f"p.{suffix}", tones(low, high, dtype)(PRED)), TARGET, threshold=0.5) == TOTALS


def test_a_very_dark_probability_map_is_not_taken_for_a_mask():
    stack = np.stack([tones(0, 200)(PRED), tones(0, 1)(PRED)])
    assert evaluate(stack, np.stack([TARGET] * 2), threshold=0.5).counts.tp.tolist() == [204, 0]


def test_void_beside_a_binary_prediction():
    target = tones(0, 1)(TARGET)
    target[:4] = 255
    for options in ({}, {"binary": True}, {"threshold": 0.5}):
        assert totals(tones(0, 255)(PRED), target, ignore=255, **options) == TOTALS | {"tn": 1498 - 4 * 48}


def test_stacks_and_volumes(tmp_path):
    pred, target = np.stack([PRED, PRED & False]), np.stack([TARGET, TARGET & False])
    pages = [Image.fromarray(mask) for mask in pred]
    pages[0].save(tmp_path / "p.tif", save_all=True, append_images=pages[1:])
    masks = save(tmp_path / "masks.npy", np.uint8(target[:, None]))
    assert evaluate(tmp_path / "p.tif", masks).empty_pairs == 1
    assert evaluate(tmp_path / "p.tif", masks, volume=True).counts.tp.tolist() == [204]
    nibabel.save(nibabel.Nifti1Image(pred * 0.9999999998, np.eye(4)), tmp_path / "p.nii.gz")
    nibabel.save(nibabel.Nifti1Image(np.uint8(target), np.eye(4)), tmp_path / "t.nii")
    report = evaluate(tmp_path / "p.nii.gz", tmp_path / "t.nii")
    assert report.counts.tp.tolist() == [204] and "On 1 volume" in report.sentence
    report.to_html(tmp_path / "page.html")
    assert "slice 0" in (tmp_path / "page.html").read_text(encoding="utf-8")


COLOURS = np.uint8([(0, 0, 0), (255, 0, 0), (0, 0, 255)])
IDS = np.uint8([[0, 1, 2, 2]]), np.uint8([[0, 1, 1, 2]])


@pytest.mark.parametrize(
    ("pred", "target"),
    [
        IDS,
        (indexed(COLOURS)(IDS[0]), IDS[1]),
        (indexed(COLOURS)(IDS[0]), COLOURS[IDS[1]]),
        (COLOURS[IDS[0]], COLOURS[IDS[1]]),
        (indexed(COLOURS)(IDS[0]), indexed(COLOURS[::-1])(2 - IDS[1])),
        (indexed(COLOURS)(IDS[0]), indexed(COLOURS // 2)(IDS[1])),
    ],
    ids=["ids", "palette-ids", "palette-rgb", "rgb", "palette-reordered", "other-colours"],
)
def test_label_maps(tmp_path, pred, target):
    report = evaluate(save(tmp_path / "p.png", pred), save(tmp_path / "t.png", target))
    assert [entry["iou"] for entry in report.to_json()["classes"]] == [1, 0.5, 0.5]
    assert [row.iou.value for row in report.scores.values()][:2] == pytest.approx([2 / 3, 1 / 2])
    report.to_html(tmp_path / "page.html")


def test_unrelated_palettes_that_happen_to_share_a_colour(tmp_path):
    ids = np.uint8([[0, 1, 2, 3]])
    pred = save(tmp_path / "p.png", indexed([(0, 0, 0), (0, 0, 255), (0, 99, 0), (99, 0, 0)])(ids))
    target = save(tmp_path / "t.png", indexed([*COLOURS, (255, 255, 0)])(ids))
    with pytest.raises(ValueError, match="neither on ids nor on colours"):
        evaluate(pred, target)


RAMP = np.uint8(np.arange(40 * 48).reshape(40, 48) % 256)


@pytest.mark.parametrize(
    ("name", "pred", "target", "options", "words"),
    [
        ("p.png", RAMP, TARGET, {}, "--threshold"),
        ("p.png", RAMP // 3, TARGET, {}, "--threshold"),
        ("p.png", np.uint8([[20, 230, 200, 150]]), [[0, 1, 1, 0]], {}, "--threshold"),
        ("p.jpg", RAMP, TARGET, {}, "--threshold"),
        ("p.jpg", np.uint8(PRED * 90 + TARGET * 165), TARGET, {}, "two clear tones"),
        ("p.npy", PRED * 0.7, TARGET, {}, "--threshold"),
        ("p.npy", PRED * np.nan, TARGET, {"threshold": 0.5}, "NaN"),
        ("p.png", RAMP, TARGET, {"threshold": 128}, "0–1 scale"),
        ("p.png", np.uint8([[0, 1, 255]]), [[0, 1, 2]], {}, "--ignore 255"),
        ("p.png", np.uint8([[0, 2]]), [[0, 3]], {}, "--labels"),
        ("p.png", np.uint8([[0, 1, 2]]), np.uint8([[0, 255, 255]]), {}, "--binary"),
        ("p.png", COLOURS[IDS[0]], IDS[1], {}, "which is which"),
        ("p.png", tones((255, 255, 255), (255, 0, 0))(PRED), TARGET, {}, "colour on white"),
        ("p.png", PRED[:20], TARGET, {}, "--resize"),
        ("p.npy", np.array([{}]), TARGET, {}, "cannot be read"),
        ("p.npy", np.zeros((2, 3, 4, 4)), TARGET, {}, "argmax"),
        ("p.npy", np.stack([PRED] * 2), TARGET, {}, "holds 2 images"),
    ],
)
def test_doubt_stops_with_the_file_the_cause_and_the_option(tmp_path, name, pred, target, options, words):
    with pytest.raises(ValueError, match=f"{name}.*{words}"):
        evaluate(save(tmp_path / name, pred), target, **options)


def test_a_huge_image_is_refused_before_it_is_decoded(glyphlab, tmp_path):
    for side in (10_000, 50_000):
        (tmp_path / "huge.pbm").write_bytes(b"P4 %d %d\n" % (side, side))
        assert (
            "limit of 80,000,000" in glyphlab("evaluate", tmp_path / "huge.pbm", tmp_path / "huge.pbm", code=2).stderr
        )
