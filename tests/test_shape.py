import numpy as np
import pytest
from scipy import ndimage

import glyphlab as g
from glyphlab.data import examples


def test_the_two_hd95s_of_medpy_and_monai():
    pair = examples.stray_blob()
    assert g.hausdorff(*pair) == pytest.approx(7 * 2**0.5)
    assert g.hd95(*pair, definition="joined") == 1
    assert g.hd95(*pair, definition="larger") == pytest.approx(7.3625, abs=5e-5)


@pytest.mark.parametrize("shape", [(1, 9), (20, 31), (6, 7, 8)])
@pytest.mark.parametrize("seed", range(4))
def test_distances_agree_with_a_distance_transform(shape, seed):
    rng = np.random.default_rng(seed)
    masks, spacing = rng.random((2, *shape)) < [[0.1, 0.9][seed % 2]], rng.uniform(0.3, 3, len(shape))
    masks[0].flat[0] = masks[1].flat[-1] = True
    a, b = (mask & ~ndimage.binary_erosion(mask) for mask in masks)
    both = [ndimage.distance_transform_edt(~to, spacing)[start] for start, to in ((a, b), (b, a))]
    assert g.hausdorff(*masks, spacing=spacing) == pytest.approx(np.hstack(both).max())
    assert g.hd95(*masks, spacing=spacing, definition="joined") == pytest.approx(np.percentile(np.hstack(both), 95))
    assert g.hd95(*masks, spacing=spacing, definition="larger") == pytest.approx(
        max(np.percentile(d, 95) for d in both)
    )
    for tolerance in (0, 1.3, 50):
        assert g.surface_dice(*masks, spacing=spacing, tolerance=tolerance) == np.mean(np.hstack(both) <= tolerance)


@pytest.mark.parametrize("step", [0.1, np.float32(0.1)])
def test_a_distance_equal_to_the_tolerance_counts(step):
    assert g.surface_dice([[0, 1, 0, 0, 0]], [[0, 0, 0, 0, 1]], tolerance=0.3, spacing=step) == 1


def test_voxels_touch_by_a_face_an_edge_or_a_corner():
    volume = np.zeros((4, 4, 4), bool)
    volume[0, 0, :2] = volume[0, 1, 2] = volume[1, 2, 3] = True
    assert [g.count_components(volume, connectivity=c) for c in (6, 18, 26)] == [3, 2, 1]
    assert g.count_components(np.zeros((2, 2, 2)), connectivity=6) == 0


@pytest.mark.parametrize("width", [1, 2, 5, 99])
def test_band_is_repeated_erosion(width):
    mask = np.random.default_rng(0).random((30, 40)) < 0.99
    assert (g.inner_band(mask, width) == mask & ~ndimage.binary_erosion(mask, np.ones((3, 3)), width)).all()


def test_default_band_is_2_percent_of_the_diagonal():
    pair = examples.board_trace("shifted")
    assert g.boundary_iou(*pair) == g.boundary_iou(*pair, width=4) != g.boundary_iou(*pair, width=3)


def test_empty_masks():
    empty, dot = np.zeros((3, 3)), np.eye(3)
    assert g.hausdorff(empty, dot) == g.hd95(dot, empty, definition="joined") == np.inf
    assert g.boundary_iou(empty, dot) == g.surface_dice(empty, dot, tolerance=9) == 0
    assert np.isnan(g.surface_dice(empty, empty, tolerance=9))
    assert np.isnan(
        [g.hausdorff(empty, empty), g.hd95(empty, empty, definition="larger"), g.boundary_iou(empty, empty)]
    ).all()


@pytest.mark.parametrize(
    ("choice", "call"),
    [
        ("connectivity", lambda: g.count_components(np.eye(3), connectivity=6)),
        ("connectivity", lambda: g.count_components(np.ones((2, 3, 3)), connectivity=8)),
        ("tolerance", lambda: g.surface_dice(np.eye(3), np.eye(3), tolerance=-1)),
        ("definition", lambda: g.hd95(np.eye(3), np.eye(3), definition="mean")),
        ("spacing", lambda: g.hausdorff(np.eye(3), np.eye(3), spacing=(1, 0))),
        ("width", lambda: g.boundary_iou(np.eye(3), np.eye(3), width=0)),
    ],
)
def test_a_choice_that_is_not_valid_is_named(choice, call):
    with pytest.raises(ValueError, match=f"^{choice} is"):
        call()
