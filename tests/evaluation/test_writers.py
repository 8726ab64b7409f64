"""Random masks through every writer: a run gives the arrays' own counts or stops, and never another number."""

from itertools import permutations, product

import nibabel
import nrrd
import numpy as np
import pytest
import tifffile
from PIL import Image

from glyphlab import evaluate

from .test_files import indexed

DTYPES = ["u1", "u2", "u4", "i1", "i2", "i4", "i8", "f4", "f8"]
ORIENTATIONS = [np.c_[axes, signs] for axes in permutations(range(3)) for signs in product((1, -1), repeat=3)]
GRID = nibabel.affines.from_matvec(nibabel.eulerangles.euler2mat(0.1, 0.3) @ np.diag([0.7, 1.1, 3]), [-20, 5, 60])


def pick(rng, options):
    return options[rng.integers(len(options))]


def pillow(mode, *suffixes):
    """Writes ids or greys, which are 0/255 for a mask."""

    def write(rng, stem, values, palette):
        grey = np.uint8(values * 255 if values.dtype == bool else values)
        if mode == "P":
            image = indexed(palette)(values)
        elif mode == "I;16":
            image = Image.fromarray(np.uint16(values))
        else:
            image = Image.fromarray(grey).convert(mode, dither=Image.Dither.NONE)
        image.save(path := stem.with_suffix(pick(rng, suffixes)))
        return path

    return write


def clear_ground(rng, stem, values, palette):
    image = indexed(palette)(values)
    image.info["transparency"] = 0
    (image.convert("RGBA") if rng.random() < 0.5 else image).save(path := stem.with_suffix(".png"))
    return path


def painted(rng, stem, values, palette):
    Image.fromarray(palette[values * 1]).save(path := stem.with_suffix(pick(rng, [".png", ".tif", ".bmp"])))
    return path


def by_tifffile(rng, stem, values, palette):
    options = {
        "compression": pick(rng, [None, "lzw", "zlib"]),
        "photometric": "minisblack" if values.ndim > 2 else None,
    }
    tifffile.imwrite(path := stem.with_suffix(".tif"), values, **options)
    return path


def by_numpy(rng, stem, values, palette):
    np.save(path := stem.with_suffix(".npy"), np.asarray(values, order=pick(rng, "CF")))
    return path


def by_nibabel(rng, stem, values, palette, turn=None):
    values = np.uint8(values) if values.dtype == bool else values
    image = nibabel.Nifti1Image(values, GRID, dtype=values.dtype)
    nibabel.save(image if turn is None else image.as_reoriented(turn), path := stem.with_suffix(".nii.gz"))
    return path


def by_pynrrd(rng, stem, values, palette):
    lps = np.diag([-1, -1, 1]) @ GRID[:3]
    header = {"space": "left-posterior-superior", "space directions": lps[:, :3].T, "space origin": lps[:, 3]}
    nrrd.write(str(path := stem.with_suffix(".nrrd")), np.uint8(values) if values.dtype == bool else values, header)
    return path


PICTURES = {
    "1": pillow("1", ".png", ".tif", ".bmp", ".gif", ".pbm"),
    "L": pillow("L", ".png", ".tif", ".bmp", ".gif", ".pgm"),
    "P": pillow("P", ".png", ".tif", ".bmp", ".gif"),
    **{mode: pillow(mode, ".png", ".tif") for mode in ("LA", "RGB", "RGBA", "I;16")},
    **{mode: pillow(mode, ".tif") for mode in ("I", "F", "CMYK")},
    "clear": clear_ground,
    "painted": painted,
}
ARRAYS = {"tifffile": by_tifffile, "numpy": by_numpy, "nibabel": by_nibabel, "pynrrd": by_pynrrd}


def random_pair(rng, classes, dims):
    """A target of a few boxes, and a prediction that is shifted and speckled. Either may be blank."""
    target = np.zeros(rng.integers(10, 20, dims), int)
    for _ in range(rng.integers(0, 6)):
        box = tuple(slice(start := rng.integers(n - 2), start + rng.integers(2, 6)) for n in target.shape)
        target[box] = rng.integers(1, classes)
    noise = rng.random(target.shape) < pick(rng, [0, 0.03])
    pred = np.where(noise, rng.integers(0, classes, target.shape), np.roll(target, rng.integers(2), axis=0))
    return pred * (rng.random() > 0.1), target


def own_counts(pred, target, classes):
    masks = ((pred == k, target == k) for k in classes)
    return sorted((int((p & t).sum()), int((p & ~t).sum()), int((~p & t).sum())) for p, t in masks)


def reported(paths, **options):
    """(TP, FP, FN) of each class, or None if the run stops."""
    try:
        counts = evaluate(*paths, **options).counts.sum(axis=0)
    except ValueError as error:
        assert "cannot be read" not in str(error)
        return None
    return sorted(zip(*(np.atleast_1d(n).tolist() for n in (counts.tp, counts.fp, counts.fn)), strict=True))


@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize("name", PICTURES | ARRAYS)
def test_masks_and_label_maps(tmp_path, name, classes):
    scored = 0
    for seed in range(TRIALS := 40):
        rng = np.random.default_rng([seed, classes, *name.encode()])
        dims = 2 if name in PICTURES else 3 if name in ("nibabel", "pynrrd") else pick(rng, [2, 3])
        partners = list(ARRAYS) if dims == 3 else [*PICTURES, "tifffile", "numpy"]
        names = rng.permutation([name, pick(rng, [name, pick(rng, partners)])])
        pair = random_pair(rng, 2 if "1" in names else classes, dims)
        binary = classes == 2 or "1" in names
        palette = rng.integers(20, 236, (5, 3), np.uint8)
        palette[0] *= pick(rng, [0, 0, 1]) if binary or not {"painted", "clear"} & set(names) else 0
        paths = []
        for side, writer, values in zip("pt", names, pair, strict=True):
            dtype = bool if binary and (writer in PICTURES or rng.random() < 0.3) else pick(rng, DTYPES)
            values = values.astype(dtype) if writer in ARRAYS or binary else values
            paths.append((PICTURES | ARRAYS)[writer](rng, tmp_path / f"{side}{seed}", values, palette))
        labels = not binary and rng.random() < 0.5
        found = reported(paths, volume=dims == 3, labels=labels)
        # Two tones a side are binary masks, unless the user says that they are classes.
        if found and len(found) == 1 and not labels and max(len(np.unique(values)) for values in pair) <= 2:
            assert found == own_counts(pair[0] > 0, pair[1] > 0, [1]), (seed, names)
        else:
            assert found in (None, own_counts(*pair, np.union1d(*pair))), (seed, names)
        scored += found is not None
    assert scored >= TRIALS * (0.9 if name in ARRAYS else 0.5)


@pytest.mark.parametrize("name", [*ARRAYS, "L", "RGB", "I;16"])
def test_scores_under_thresholds_of_either_sign(tmp_path, name):
    scored = 0
    for seed in range(60):
        rng = np.random.default_rng([seed, *name.encode()])
        pred, target = random_pair(rng, 2, 3 if name in ARRAYS else 2)
        dtype = np.dtype(pick(rng, DTYPES) if name in ARRAYS else "u2" if name == "I;16" else "u1")
        logits = (pred * 4 - 2 + rng.normal(size=pred.shape)) * pick(rng, [0.3, 1, 4])
        white = np.iinfo(dtype).max if dtype.kind == "u" else 1
        scores = (white / (1 + np.exp(-logits)) if dtype.kind == "u" else logits).astype(dtype)
        threshold = pick(rng, [-1.5, -0.85, 0, 0.25, 0.5, 0.5, 0.75, 2])
        path = (PICTURES | ARRAYS)[name](rng, tmp_path / f"p{seed}", scores, None)
        found = reported([path, target], threshold=threshold, volume=name in ARRAYS)
        assert found in (None, own_counts(scores > threshold * white, target, [1])), seed
        assert found or dtype.kind != "f"
        scored += found is not None
    assert scored >= 25


@pytest.mark.parametrize("turn", ORIENTATIONS)
def test_every_orientation(tmp_path, turn):
    rng = np.random.default_rng(int(abs(turn).sum()))
    pred, target = np.uint8(rng.integers(0, 3, (2, 5, 5, 4)))
    paths = [by_nibabel(rng, tmp_path / "p", pred, None, turn), by_pynrrd(rng, tmp_path / "t", target, None)]
    assert reported(paths) == own_counts(pred, target, range(3))
    assert reported(paths[::-1]) == own_counts(target, pred, range(3))
