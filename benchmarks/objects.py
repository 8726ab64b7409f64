"""Surface Dice and panoptic quality, against libraries and against the plain way with NumPy and SciPy."""

import contextlib
import io
from functools import partial
from itertools import starmap

import numpy as np
import panoptica
import surface_distance
import torch
from monai import metrics as monai
from scipy import ndimage
from torchmetrics.functional.detection import panoptic_quality

import glyphlab as g
from glyphlab.data import load_nodules

from .race import Rival, header, race

rng = np.random.default_rng(0)


def discs(count: int, side: int, dims: int = 2) -> tuple[np.ndarray, np.ndarray]:
    """Instance masks. The prediction moves and resizes each object a little, and misses a twentieth."""
    masks, radius = np.zeros((2, *[side] * dims), np.int32), 0.3 * side / count ** (1 / dims)
    for number, centre in enumerate(rng.uniform(0, side, (count, dims)), 1):
        size = radius * rng.uniform(0.6, 1.2)
        for mask in masks[int(rng.random() < 0.05) :]:
            middle, reach = centre + rng.normal(0, size / 10, dims), size * rng.uniform(0.9, 1.1)
            box = tuple(slice(max(0, int(c - reach)), min(side, max(1, int(c + reach) + 1))) for c in middle)
            mask[box][sum((x - c) ** 2 for x, c in zip(np.ogrid[box], middle, strict=True)) <= reach**2] = number
    return masks[0], masks[1]


def plain_pq(pred: np.ndarray, target: np.ndarray) -> float:
    n = max(pred.max(), target.max()) + 1
    table = np.bincount((pred * n + target).ravel(), minlength=n * n).reshape(n, n)
    b, a = table.sum(axis=1)[1:], table.sum(axis=0)[1:]
    p, t = np.nonzero(table[1:, 1:])
    i = table[p + 1, t + 1]
    ious = i / (a[t] + b[p] - i)
    return 2 * ious[ious > 0.5].sum() / (np.count_nonzero(a) + np.count_nonzero(b))


def torchmetrics_pq(pred: np.ndarray, target: np.ndarray) -> Rival:
    """Class 1 is the objects. The background is a class too, whose score is left out."""
    tensors = [torch.from_numpy(np.stack([ids > 0, ids], axis=-1))[None] for ids in (pred, target)]
    return lambda: panoptic_quality(*tensors, things={1}, stuffs={0}, return_per_class=True)[0, 0]


def panoptica_pq(pred: np.ndarray, target: np.ndarray) -> Rival:
    metric, unsigned = panoptica.Metric.IOU, [ids.astype(np.uint16) for ids in (pred, target)]
    evaluator = panoptica.Panoptica_Evaluator(
        expected_input=panoptica.InputType.UNMATCHED_INSTANCE,
        instance_matcher=panoptica.NaiveThresholdMatching(metric, 0.5 + 1e-9),
        instance_metrics=[metric],
        global_metrics=[],
    )

    def run() -> float:
        with contextlib.redirect_stdout(io.StringIO()):
            return evaluator.evaluate(*unsigned, result_all=False)["ungrouped"].pq

    return run


def race_pq(work: str, pred: np.ndarray, target: np.ndarray) -> None:
    libraries = {"TorchMetrics": torchmetrics_pq(pred, target), "panoptica": panoptica_pq(pred, target)}
    race(f"PQ, {work}", lambda: g.match_objects(pred, target).pq, libraries, [partial(plain_pq, pred, target)])


def plain_surface_dice(pred: np.ndarray, target: np.ndarray, spacing: tuple[float, ...], tolerance: float) -> float:
    a, b = (mask & ~ndimage.binary_erosion(mask) for mask in (pred, target))
    distances = [ndimage.distance_transform_edt(~to, spacing)[start] for start, to in ((a, b), (b, a))]
    return np.mean(np.concatenate(distances) <= tolerance)


def race_surface_dice(work: str, cases: list[tuple[np.ndarray, np.ndarray, tuple[float, ...]]], within: float) -> None:
    def ours(pred: np.ndarray, target: np.ndarray, spacing: tuple[float, ...]) -> float:
        return g.surface_dice(pred, target, tolerance=within, spacing=spacing)

    def by_monai(pred: np.ndarray, target: np.ndarray, spacing: tuple[float, ...]) -> float:
        tensors = (torch.from_numpy(mask)[None, None] for mask in (pred, target))
        return monai.compute_surface_dice(*tensors, [within], include_background=True, spacing=spacing).item()

    def by_area(pred: np.ndarray, target: np.ndarray, spacing: tuple[float, ...]) -> float:
        distances = surface_distance.compute_surface_distances(target, pred, spacing)
        return surface_distance.compute_surface_dice_at_tolerance(distances, within)

    def each(function: object) -> Rival:
        return lambda: list(starmap(function, cases))

    plain = each(partial(plain_surface_dice, tolerance=within))
    race(f"Surface Dice, {work}", each(ours), {"MONAI": each(by_monai)}, [plain])
    # It weighs by area, so only its time can be compared.
    race(f"Surface Dice, {work}", each(ours), {"surface-distance": each(by_area)}, tolerance=1)


def main() -> None:
    header()
    np.Inf, np.NaN = np.inf, np.nan  # surface-distance uses names that NumPy 2 dropped
    for count, side, dims in ((12, 128, 2), (1000, 2048, 2), (100, 128, 3)):
        pred, target = discs(count, side, dims)
        work = f"{count:,} objects in {side}{'²³'[dims - 2]}"
        race_pq(work, pred, target)
        race_surface_dice(work, [(pred > 0, target > 0, (1.0,) * dims)], 2.0)
    race_surface_dice("110 nodules", [(*nodule.masks[:2], nodule.spacing) for nodule in load_nodules()], 1.1)
