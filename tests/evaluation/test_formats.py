"""A reader gives the values that were stored, and volumes are compared where they lie."""

import struct
import zlib

import imagecodecs
import nibabel
import nrrd
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps, PngImagePlugin

from glyphlab import evaluate

from .test_files import COLOURS, PRED, TARGET, TOTALS, indexed, save, totals

ONE, TWO = np.zeros((2, 2, 4), bool)
ONE[0, 0] = TWO[0, :2] = True
HALF = {"tp": 1, "fp": 0, "fn": 1, "tn": 6}
LABELS = np.zeros((32, 40), np.uint8)
LABELS[2:8, 2:8], LABELS[10:20, 4:14], LABELS[20:28, 24:32], LABELS[3:8, 30:36] = 1, 2, 3, 4
VOLUME = np.stack([LABELS, LABELS // 2, LABELS * 0] * 2, axis=2)


def miou(*arguments, **options):
    return next(iter(evaluate(*arguments, **options).scores.values())).iou.value


def tiff(path, pixels, **options):
    tifffile.imwrite(path, pixels, **options)
    return path


def nifti(path, values, affine=None, **options):
    nibabel.save(nibabel.Nifti1Image(values, np.eye(4) if affine is None else affine, **options), path)
    return path


def written(path, data):
    path.write_bytes(data)
    return path


@pytest.mark.parametrize("threshold", [-4.9, -0.85, 0, 2.9])
def test_a_threshold_is_applied_once(threshold):
    assert totals(np.where(ONE, 3.0, -5.0), TWO, threshold=threshold) == HALF
    assert totals(ONE, np.where(TWO, 3.0, -5.0), target_threshold=threshold) == HALF


def test_under_a_threshold_masks_of_1_and_of_255_are_both_masks():
    assert totals(np.uint8([ONE * 255, ONE]), [TWO, TWO], threshold=0.5)["tp"] == 2


def test_class_ids_under_a_threshold_are_not_read_as_empty():
    with pytest.raises(ValueError, match="--binary"):
        evaluate(LABELS, LABELS > 0, threshold=0.5)


@pytest.mark.parametrize("compression", [None, "lzw", "zlib", "packbits"])
@pytest.mark.parametrize("dtype", ["bool", "u1", ">u2", "i8", "f2", "f8"])
def test_tiff(tmp_path, dtype, compression):
    pred, target = (
        tiff(tmp_path / f"{k}.tif", m.astype(dtype), compression=compression) for k, m in enumerate((ONE, TWO))
    )
    assert totals(pred, target) == totals(pred, TWO) == HALF


def test_a_preview_page_is_no_image(tmp_path):
    with tifffile.TiffWriter(tmp_path / "p.tif") as file:
        file.write(np.uint8(PRED))
        file.write(np.uint8(PRED[::4, ::4]), subfiletype=1)
    assert totals(tmp_path / "p.tif", tmp_path / "p.tif") == {"tp": 306, "fp": 0, "fn": 0, "tn": 1614}


def test_each_page_may_have_a_palette_of_its_own(tmp_path):
    for name, mask in (("p.tif", ONE), ("t.tif", TWO)):
        pages = indexed([(0, 0, 0), (255, 255, 255)])(mask & False), indexed([(255, 255, 255), (0, 0, 0)])(~mask)
        pages[0].save(tmp_path / name, save_all=True, append_images=pages[1:])
    for volume in (False, True):
        assert totals(tmp_path / "p.tif", tmp_path / "t.tif", volume=volume) == HALF | {"tn": 14}


def test_a_stack_that_was_saved_as_channels_stops(tmp_path):
    path = tiff(tmp_path / "p.tif", np.stack([LABELS] * 3), photometric="rgb", planarconfig="separate")
    with pytest.raises(ValueError, match="minisblack"):
        evaluate(path, path)


def test_later_frames_of_a_gif_keep_their_ids(tmp_path):
    stack = np.stack([LABELS, LABELS[::-1], LABELS[:, ::-1]])
    frames = [indexed([*COLOURS, (0, 99, 0), (99, 99, 0)])(labels) for labels in stack]
    frames[0].save(tmp_path / "p.gif", save_all=True, append_images=frames[1:])
    assert miou(tmp_path / "p.gif", stack, volume=True) == miou(tmp_path / "p.gif", stack) == 1


def test_a_palette_with_a_clear_ground(tmp_path):
    for name, mask in (("p/1", ONE), ("t/1", TWO), ("p/2", ONE | True), ("t/2", TWO)):
        image = indexed([(255, 255, 255), (0, 0, 0)])(mask)
        image.info["transparency"] = 0
        save(tmp_path / f"{name}.png", image)
    assert totals(tmp_path / "p/1.png", tmp_path / "t/1.png") == HALF
    for options in ({}, {"binary": True}, {"threshold": 0.5}):
        assert evaluate(tmp_path / "p", tmp_path / "t", **options).counts.fp.tolist() == [0, 6]
    assert totals(tmp_path / "p/2.png", tmp_path / "t/2.png") == {"tp": 2, "fp": 6, "fn": 0, "tn": 0}


@pytest.mark.parametrize("high", [1, 255, 65535])
def test_16_bit_colour(tmp_path, high):
    pixels = np.uint16(np.dstack([ONE] * 3)) * high
    assert totals(written(tmp_path / "p.png", imagecodecs.png_encode(pixels)), TWO) == HALF
    assert totals(tiff(tmp_path / "p.tif", pixels, photometric="rgb"), TWO) == HALF


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", ["png", "tif", "jpg"])
def test_every_format_is_turned_as_a_viewer_shows_it(tmp_path, suffix, orientation):
    image = Image.fromarray(np.uint8(PRED * 255))
    image.getexif()[274] = orientation
    image.save(tmp_path / f"p.{suffix}", exif=image.getexif())
    report = evaluate(tmp_path / f"p.{suffix}", np.asarray(ImageOps.exif_transpose(image)))
    assert report.counts.iou == 1 and ("orientation tag" in str(report)) == (orientation > 1)


def test_ids_of_few_bits_are_not_stretched(tmp_path):
    for white, dtype in ((4, "u1"), (1000, ">u2")):
        assert miou(written(tmp_path / "p.pgm", b"P5 40 32 %d\n" % white + LABELS.astype(dtype).tobytes()), LABELS) == 1
    assert miou(tiff(tmp_path / "p.tif", LABELS, bitspersample=4), LABELS) == 1
    with open(tmp_path / "p.png", "wb") as file:
        file.write(b"\x89PNG\r\n\x1a\n")
        rows = np.c_[np.zeros(32, "u1"), LABELS[:, ::2] << 4 | LABELS[:, 1::2]]
        PngImagePlugin.putchunk(file, b"IHDR", struct.pack(">IIBBBBB", 40, 32, 4, 0, 0, 0, 0))
        PngImagePlugin.putchunk(file, b"IDAT", zlib.compress(rows.tobytes()))
        PngImagePlugin.putchunk(file, b"IEND")
    assert miou(tmp_path / "p.png", LABELS) == 1
    assert totals(tmp_path / "p.png", LABELS > 2, threshold=2.5 / 15)["tp"] == 94


def test_ids_saved_through_a_scale_factor(tmp_path):
    path = nifti(tmp_path / "p.nii.gz", VOLUME * 1.0, dtype="u1")
    assert not np.allclose(nibabel.load(path).dataobj, VOLUME, atol=1e-3) and miou(path, VOLUME) == 1


def test_one_grid_in_two_orientations_and_two_formats(tmp_path):
    target = nifti(tmp_path / "t.nii", VOLUME, np.diag([1, 2, 3, 1]))
    flipped = nibabel.affines.from_matvec(np.diag([-1, 2, 3]), [31, 0, 0])
    assert miou(nifti(tmp_path / "p.nii", VOLUME[::-1], flipped), target) == 1
    header = {"space": "left-posterior-superior", "space directions": np.diag([1, -2, 3]), "space origin": [-31, 0, 0]}
    nrrd.write(str(tmp_path / "p.nrrd"), VOLUME[::-1], header)
    assert miou(tmp_path / "p.nrrd", target) == 1
    region = nifti(tmp_path / "v.nii", np.uint8(VOLUME[::-1] > 0), flipped)
    assert totals(VOLUME > 0, target, valid=region, binary=True)["tn"] == 0


TILT = nibabel.affines.from_matvec(nibabel.eulerangles.euler2mat(x=0.2))


@pytest.mark.parametrize(
    "affine", [np.diag([2, 2, 2, 1]), np.diag([-1, 1, 1, 1]), nibabel.affines.from_matvec(np.eye(3), [0, 1, 0]), TILT]
)
def test_different_grids_stop(tmp_path, affine):
    with pytest.raises(ValueError, match="different grids"):
        evaluate(nifti(tmp_path / "p.nii", VOLUME, affine), nifti(tmp_path / "t.nii", VOLUME), resize=True)


def test_a_header_that_lost_its_tilt_and_origin_is_named(tmp_path):
    scanner = nibabel.affines.from_matvec(TILT[:3, :3], [-90, 40, 7])
    report = evaluate(nifti(tmp_path / "p.nii", VOLUME), nifti(tmp_path / "t.nii", VOLUME, scanner))
    assert not report.counts.fp.any() and "affines differ" in str(report)


def test_a_coarser_grid_is_resized_but_a_cropped_one_is_not(tmp_path):
    target = nifti(tmp_path / "t.nii", VOLUME.repeat(2, axis=0))
    assert miou(nifti(tmp_path / "p.nii", VOLUME, np.diag([2, 1, 1, 1])), target, resize=True) == 1
    with pytest.raises(ValueError, match="different grids"):
        evaluate(nifti(tmp_path / "p.nii", VOLUME), target, resize=True)


def test_nifti_and_nrrd_cases_in_one_folder(tmp_path):
    for side, mask in (("p", PRED), ("t", TARGET)):
        (tmp_path / side).mkdir()
        nifti(tmp_path / side / "1.nii.gz", np.uint8([mask]))
        nrrd.write(str(tmp_path / side / "2.nrrd"), np.uint8([mask]), {"spacings": [1, 1, 2]})
    assert totals(tmp_path / "p", tmp_path / "t") == {key: 2 * n for key, n in TOTALS.items()}
    nrrd.write(str(tmp_path / "p/2.nrrd"), np.uint8([PRED]), {"spacings": [1, 1, 3]})
    with pytest.raises(ValueError, match="different grids"):
        evaluate(tmp_path / "p", tmp_path / "t")
