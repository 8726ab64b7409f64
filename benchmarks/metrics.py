"""The core's public functions, validation on, against each library in its fastest settings and plain NumPy."""

from functools import partial
from itertools import product
from typing import Any

import numpy as np
import torch
from medpy.metric import binary as medpy
from monai import metrics as monai
from scipy import ndimage, stats
from torchmetrics.classification import BinaryPrecisionRecallCurve
from torchmetrics.functional import classification

import glyphlab as g

from .race import Rival, header, race

rng = np.random.default_rng(0)


def blobs(*shape: int) -> tuple[np.ndarray, np.ndarray]:
    """Masks of 8-pixel blocks with a fifth foreground, and a shifted copy."""
    coarse = rng.random((*shape[:-2], -(-shape[-2] // 8), -(-shape[-1] // 8))) < 0.2
    coarse[..., 0, 0] = True
    target = np.ascontiguousarray(coarse.repeat(8, -2).repeat(8, -1)[..., : shape[-2], : shape[-1]])
    return np.roll(target, 2, -1), target


def regions(n: int, height: int, width: int, classes: int) -> tuple[np.ndarray, np.ndarray]:
    """Label maps with curved regions tens of pixels wide, and a shifted copy."""
    coarse = rng.integers(0, classes, (n, height // 32 + 2, width // 32 + 2), np.uint8)
    y, x = np.indices((height, width))
    target = np.ascontiguousarray(
        coarse[:, (y + 16 + 15 * np.sin(x / 23)).astype(int) // 32, (x + 16 + 15 * np.sin(y / 19)).astype(int) // 32]
    )
    return np.roll(target, (2, 3), (1, 2)), target


def plain_dice(pred: np.ndarray, target: np.ndarray) -> float:
    pred, target = pred.astype(bool, copy=False), target.astype(bool, copy=False)
    return 2 * np.count_nonzero(pred & target) / (np.count_nonzero(pred) + np.count_nonzero(target))


def plain_dice_of_all(pred: np.ndarray, target: np.ndarray) -> np.ndarray:
    pred, target = (masks.astype(bool, copy=False).reshape(len(masks), -1) for masks in (pred, target))
    return 2 * (pred & target).sum(axis=1, dtype=np.int32) / (pred.sum(1, np.int32) + target.sum(1, np.int32))


def race_one_mask(side: int) -> None:
    pair = blobs(side, side)
    libraries = {"MedPy `dc`": partial(medpy.dc, *pair)}
    race(f"One mask of {side}×{side}", lambda: g.count_pixels(*pair).dice, libraries, [partial(plain_dice, *pair)])


def race_masks(work: str, pred: Any, target: Any, *, dims: int = 2, convert: bool = True) -> None:
    """Per-image Dice. With `convert`, libraries get ready-made copies in their best dtypes."""

    def with_monai(p: torch.Tensor, t: torch.Tensor, batch: int) -> np.ndarray:
        iou = torch.cat([*map(monai.compute_iou, p[:, None].split(batch), t[:, None].split(batch))]).numpy()
        return 2 * iou / (1 + iou)

    def each(dice: Any, p: np.ndarray, t: np.ndarray) -> list[float]:
        return list(map(dice, p, t))

    libraries: dict[str, Rival] = {}
    for dtype in ("bool", "uint8", "float32") if convert else (None,):
        p, t = np.asarray(pred, dtype), np.asarray(target, dtype)
        libraries[f"MedPy `dc`, {p.dtype}"] = partial(each, medpy.dc, p, t)
        for batch in {len(p), *((500, 2000) if len(p) > 2000 else (1,))}:
            name = f"MONAI, {p.dtype}, {batch:,} at a time"
            libraries[name] = partial(with_monai, torch.from_numpy(p), torch.from_numpy(t), batch)
    p, t = np.asarray(pred), np.asarray(target)
    plain = [partial(each, plain_dice, p, t), partial(plain_dice_of_all, p, t)]
    race(work, lambda: g.count_pixels(pred, target, spatial_dims=dims).dice, libraries, plain)


def race_labels(work: str, pred: np.ndarray, target: np.ndarray, classes: int, ids: Any = None) -> None:
    """Global IoU of each class. With `ids`, only we have to translate them."""
    batches = {1, max(1, 250_000 // pred[0].size)}  # all at once is slower: it does not fit the cache

    def iou(matrix: Any, batch: int, p: Any, t: Any) -> np.ndarray:
        total = np.asarray(sum(matrix(p[k : k + batch], t[k : k + batch]) for k in range(0, len(p), batch)))
        return total.diagonal() / (total.sum(0) + total.sum(1) - total.diagonal())

    def bincount(dtype: type, p: np.ndarray, t: np.ndarray) -> np.ndarray:
        codes = classes * t.astype(dtype, copy=False) + p
        return np.bincount(codes.ravel(), minlength=classes**2).reshape(classes, classes)

    unchecked = partial(classification.multiclass_confusion_matrix, num_classes=classes, validate_args=False)
    libraries = {
        f"TorchMetrics, {dtype}, {batch:,} at a time": partial(
            iou, unchecked, batch, *(torch.from_numpy(x.astype(dtype)) for x in (pred, target))
        )
        for dtype, batch in product(("uint8", "int64"), batches)
    }
    plain = [partial(iou, partial(bincount, dtype), n, pred, target) for dtype, n in product((int, np.uint16), batches)]
    given = (pred, target, classes) if ids is None else (ids[pred], ids[target], ids)
    race(work, lambda: g.count_labels(*given).sum(axis=0).iou, libraries, plain)


def race_sweep(work: str, count: int, *shape: int) -> None:
    """Precision and recall at `count` thresholds."""
    target = blobs(*shape)[1]
    prob = (0.3 * target + 0.7 * rng.random(shape)).astype(np.float32)
    thresholds = np.linspace(0.01, 0.95, count, dtype=np.float32)
    tensors = torch.from_numpy(prob), torch.from_numpy(target.astype(np.uint8))
    curve = partial(classification.binary_precision_recall_curve, validate_args=False)

    def ours() -> tuple[np.ndarray, np.ndarray]:
        counts = g.threshold_sweep(prob, target, thresholds)
        return counts.precision, counts.recall

    def exact() -> np.ndarray:
        *scores, cuts = curve(*tensors)
        return np.array([score.numpy()[cuts.numpy().searchsorted(thresholds, "right")] for score in scores])

    def binned(batch: int) -> np.ndarray:
        metric = BinaryPrecisionRecallCurve(torch.from_numpy(thresholds), validate_args=False)
        for part in zip(*(tensor.split(batch) for tensor in tensors), strict=True):
            metric.update(*part)
        return np.array([score.numpy()[:-1] for score in metric.compute()[:2]])

    def by_sorting() -> tuple[np.ndarray, np.ndarray]:
        tp, predicted = (x.size - np.sort(x, None).searchsorted(thresholds, "right") for x in (prob[target], prob))
        return tp / predicted, tp / np.count_nonzero(target)

    def by_histogram() -> tuple[np.ndarray, np.ndarray]:
        edges = np.append(thresholds, np.float32(np.inf))
        tp, predicted = (np.histogram(x, edges)[0][::-1].cumsum()[::-1] for x in (prob[target], prob))
        return tp / predicted, tp / np.count_nonzero(target)

    libraries = {
        "TorchMetrics, exact curve": exact,
        "TorchMetrics, binned": partial(binned, max(1, 500_000 // prob[0].size)),
    }
    race(work, ours, libraries, [by_sorting, by_histogram], tolerance=1e-4)


def race_bootstrap(n: int) -> None:
    values, scenes = rng.random(n), np.arange(n)

    def ours() -> tuple[float, float]:
        interval = g.scene_bootstrap(values, scenes)
        return interval.low, interval.high

    def scipy(batch: int | None) -> Any:
        return stats.bootstrap(
            [values], np.mean, n_resamples=10_000, method="percentile", batch=batch, rng=1
        ).confidence_interval

    def plain() -> np.ndarray:
        return np.quantile(rng.choice(values, (10_000, n)).mean(axis=1), [0.025, 0.975])

    peers = {f"SciPy `bootstrap`, batch {batch}": partial(scipy, batch) for batch in (None, max(1, 100_000 // n))}
    race(f"Scene bootstrap, {n:,} scenes", ours, peers, [plain], tolerance=0.06 / n**0.5)


def race_distances(work: str, pred: np.ndarray, target: np.ndarray) -> None:
    tensors = [torch.from_numpy(mask)[None, None] for mask in (pred, target)]
    peers = {
        "MedPy": partial(medpy.hd, pred, target),
        "MONAI": partial(monai.compute_hausdorff_distance, *tensors, True),
    }

    def plain() -> float:
        a, b = (mask & ~ndimage.binary_erosion(mask) for mask in (pred, target))
        return max(ndimage.distance_transform_edt(~to)[start].max() for start, to in ((a, b), (b, a)))

    race(f"Hausdorff, {work}", partial(g.hausdorff, pred, target), peers, [plain], tolerance=1e-4)


def islands(smoothness: float, *shape: int) -> tuple[np.ndarray, np.ndarray]:
    """Two cuts through similar smooth landscapes."""
    land, change = (ndimage.gaussian_filter(rng.standard_normal(shape), smoothness) for _ in range(2))
    return land + 0.3 * change > 0.7 * land.std(), land > 0.7 * land.std()


def main() -> None:
    header()
    pair = blobs(200, 512, 512)
    for dtype in ("bool", "uint8"):
        race_masks(f"200 {dtype} masks of 512×512", *(mask.astype(dtype) for mask in pair))
    race_masks("One bool volume of 256³", *blobs(1, 256, 256, 256), dims=3)
    race_labels("20 label maps of 1024×2048, 19 classes", *regions(20, 1024, 2048, 19), 19)
    race_bootstrap(30)
    race_bootstrap(3000)
    race_distances("512×512", *islands(25, 512, 512))
