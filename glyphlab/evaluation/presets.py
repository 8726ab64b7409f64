"""What other libraries compute by default, as protocols over counts."""

from typing import NamedTuple

import numpy as np

from ..aggregate import UndefinedScore, aggregate, image_by_class
from ..counts import Counts
from ..errors import InputError


class Preset(NamedTuple):
    """A library call and its recipe. `view` is a key of `views`."""

    call: str
    metric: str
    over: str
    empty: str
    if_all_empty: float
    view: str = "as given"
    plain_mean: bool = False  # one class without a score makes the mean NaN

    def has_no_mean(self, table: Counts) -> bool:
        return self.plain_mean and bool(np.isnan(table.sum(axis=0).iou).any())


NAN = float("nan")
PRESETS = {
    "torchmetrics-mean-iou": Preset("TorchMetrics MeanIoU", "iou", "cells", "skip", NAN),
    "torchmetrics-dice": Preset("TorchMetrics DiceScore", "dice", "classes-then-images", "skip", NAN),
    "torchmetrics-jaccard": Preset("TorchMetrics JaccardIndex", "iou", "pixels-then-classes", "skip", 0),
    "monai-iou": Preset("MONAI MeanIoU", "iou", "classes-then-images", "skip-target", 0),
    "monai-dice": Preset("MONAI DiceMetric", "dice", "classes-then-images", "skip-target", 0),
    "sklearn-jaccard": Preset("scikit-learn jaccard_score", "iou", "pixels-then-classes", "skip", 0),
    "sklearn-jaccard-labels": Preset("scikit-learn jaccard_score(labels=…)", "iou", "pixels-then-classes", "zero", 0),
    "smp-imagewise": Preset("segmentation_models.pytorch micro-imagewise", "iou", "cells", "one", 1, "pooled"),
    "medpy-jc": Preset("MedPy jc", "iou", "pixels-then-classes", "skip", 1, "foreground"),
    "medpy-dc": Preset("MedPy dc", "dice", "pixels-then-classes", "skip", NAN, "foreground"),
    "mmseg-iou": Preset("mmsegmentation mIoU", "iou", "pixels-then-classes", "skip", NAN, "with background"),
    "nnunet-iou": Preset("nnU-Net IoU", "iou", "images-then-classes", "skip", NAN, "no background", True),
    "nnunet-dice": Preset("nnU-Net Dice", "dice", "images-then-classes", "skip", NAN, "no background", True),
}


def preset(name: str, counts: Counts) -> float:
    """The number that a library gives on these counts with its default settings.

    Parameters
    ----------
    name : str
        A key of `PRESETS`.
    counts : Counts
        From `count_pixels`, `count_labels` or a report's `counts`. Class 0 is the background.

    Returns
    -------
    float
        If every pair is empty, whatever that library returns: 0, 1 or NaN.

    Examples
    --------
    >>> from glyphlab import count_pixels
    >>> from glyphlab.data import examples
    >>> round(preset("monai-iou", count_pixels(*examples.three_pairs())), 4)
    0.4444
    """
    if name not in PRESETS:
        raise InputError(f"There is no preset {name!r}. Choose one of {', '.join(PRESETS)}.")
    recipe, seen = PRESETS[name], views(counts)
    table = seen.get(recipe.view, seen["as given"])
    if recipe.has_no_mean(table):
        return NAN
    try:
        return aggregate(table, recipe.metric, over=recipe.over, empty=recipe.empty).value
    except UndefinedScore:
        return float(recipe.if_all_empty)


def views(counts: Counts) -> dict[str, Counts]:
    """The tables of image × class counts that an evaluator may have started from."""
    given, ids = image_by_class(counts)
    tp, fp, fn, tn = given.tp, given.fp, given.fn, given.tn
    if len(ids) == 1:  # the background's TP are the foreground's TN, and its FP the foreground's FN
        both = Counts(np.hstack([tn, tp]), np.hstack([fn, fp]), np.hstack([fp, fn]), np.hstack([tp, tn]), (0, 1))
        return {"as given": given, "with background": both}
    found = {"as given": given, "pooled": given.sum(axis=1)}
    if 0 in ids:
        k = ids.index(0)
        found["no background"] = image_by_class(given, exclude=[0])[0]
        found["foreground"] = Counts(tn[:, k], fn[:, k], fp[:, k], tp[:, k])
    return found
