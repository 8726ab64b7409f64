"""Dice, IoU and honest ways to average them.

Data flows one way: masks -> integer counts -> scores -> aggregate -> interval.
Every function takes the prediction first and the target second.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .aggregate import Inspection, Score, UndefinedScore, aggregate, inspection_summary
from .bootstrap import Interval, paired_scene_bootstrap, scene_bootstrap
from .counts import Counts, count_labels, count_pixels, threshold_sweep
from .masks import binarize
from .metrics import binary_mask_metrics, dice_iou_multi, global_binary_metrics, mask_scores, summarize
from .objects import Matches, box_iou, match_objects
from .shape import boundary_iou, count_components, hausdorff, hd95, inner_band, label_components, surface_dice

if TYPE_CHECKING:
    from .course.guess import back_to_guess, make_a_guess
    from .evaluation import evaluate, explain
    from .exercises import check, hint, progress

__version__ = "0.1.0"

__all__ = [
    "Counts",
    "Inspection",
    "Interval",
    "Matches",
    "Score",
    "UndefinedScore",
    "aggregate",
    "back_to_guess",
    "binarize",
    "binary_mask_metrics",
    "boundary_iou",
    "box_iou",
    "check",
    "count_components",
    "count_labels",
    "count_pixels",
    "dice_iou_multi",
    "evaluate",
    "explain",
    "global_binary_metrics",
    "hausdorff",
    "hd95",
    "hint",
    "inner_band",
    "inspection_summary",
    "label_components",
    "make_a_guess",
    "mask_scores",
    "match_objects",
    "paired_scene_bootstrap",
    "progress",
    "scene_bootstrap",
    "summarize",
    "surface_dice",
    "threshold_sweep",
]

# Loaded on first use, so that importing the metrics costs little more than importing NumPy.
_LAZY = {
    "check": "exercises",
    "hint": "exercises",
    "progress": "exercises",
    "make_a_guess": "course.guess",
    "back_to_guess": "course.guess",
    "evaluate": "evaluation",
    "explain": "evaluation",
}


def __getattr__(name: str) -> Any:
    if name in ("data", "evaluation", "viz"):
        return import_module(f".{name}", __name__)
    if name not in _LAZY:
        raise AttributeError(f"module 'glyphlab' has no attribute {name!r}")
    return getattr(import_module(f".{_LAZY[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__
