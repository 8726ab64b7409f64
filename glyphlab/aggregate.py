"""From many counts to one number, with the recipe attached."""

from __future__ import annotations

import textwrap
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .counts import Counts

METRICS = {"iou": "IoU", "dice": "Dice", "precision": "precision", "recall": "recall", "accuracy": "accuracy"}

# Each order: how it reads, and what one case is.
ONE_CLASS_ORDERS = {"images": ("mean over images", "images"), "pixels": ("global, all pixels pooled", "images")}
CLASS_ORDERS = {
    "pixels-then-classes": ("global per class, then mean over classes", "classes"),
    "classes-then-images": ("mean over classes, then over images", "cells"),
    "images-then-classes": ("mean over images, then over classes", "cells"),
    "cells": ("mean over all image × class cells", "cells"),
    "pixels-and-classes": ("global, all pixels of all classes pooled", "cells"),
}
ORDERS = ONE_CLASS_ORDERS | CLASS_ORDERS
POOLED = ("pixels", "pixels-and-classes")

EMPTY_RULES = {
    "one": "counted as 1",
    "zero": "counted as 0",
    "skip": "skipped",
    "skip-target": "skipped, and so is every other empty target",
}


class UndefinedScore(ValueError):
    """Nothing is left to score: the result would be 0/0."""


@dataclass(frozen=True)
class Score:
    """A number that prints how it was made.

    Attributes
    ----------
    value : float
    metric, over, empty : str
        As passed to `aggregate`.
    used, skipped, empty_cases : int
        How many cases (images, classes or cells) went in, were left out, and were 0/0.
    classes, excluded : tuple of int
        The class ids in the score, and those left out of it.
    """

    value: float
    metric: str
    over: str
    empty: str | None
    used: int
    skipped: int
    empty_cases: int
    classes: tuple[int, ...]
    excluded: tuple[int, ...]

    @property
    def protocol(self) -> str:
        """The recipe in words."""
        order, cases = ORDERS[self.over]
        what = "absent classes" if cases == "classes" else "empty pairs"
        if self.metric not in ("iou", "dice"):
            what = "cases at 0/0"
        idle = self.over in POOLED and self.empty != "skip-target"
        rule = "add nothing" if idle else EMPTY_RULES[str(self.empty)]
        parts = [order, f"{what} ({self.empty_cases}) {rule}"]
        if self.over in CLASS_ORDERS:
            left_out = ", ".join(map(str, self.excluded))
            parts.append(f"class {left_out} left out" if left_out else "no class left out, not even background")
        parts.append(f"{self.used} of {self.used + self.skipped} {cases} used, {self.skipped} skipped")
        return "; ".join(parts)

    def __float__(self) -> float:
        return self.value

    def __repr__(self) -> str:
        return f"{METRICS[self.metric]} {self.value:.4f} [{self.protocol}]"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """A notebook would break the long line inside a word."""
        printer.text(textwrap.fill(repr(self), 68))


def aggregate(
    counts: Counts, metric: str, *, over: str, empty: str | None = None, exclude: Sequence[int] = ()
) -> Score:
    """Reduce counts to one score under a stated protocol.

    Parameters
    ----------
    counts : Counts
        From `count_pixels` or `count_labels`. Every axis but that of the classes holds images.
    metric : {"iou", "dice", "precision", "recall", "accuracy"}
    over : str
        For one class, ``"images"`` (score each, then average) or ``"pixels"`` (sum the
        counts, then score). For several, ``"pixels-then-classes"``, ``"classes-then-images"``,
        ``"images-then-classes"``, ``"cells"`` or ``"pixels-and-classes"``.
    empty : {"one", "zero", "skip", "skip-target"}
        What a case of 0/0 is worth: an empty pair, or an absent class. ``"skip-target"``
        drops every case with an empty target, false alarms included. Only a fully pooled
        score needs no rule.
    exclude : sequence of int
        Classes to leave out of the score, such as ``[0]`` for the background. Their pixels
        still count as errors of the other classes.

    Returns
    -------
    Score

    Raises
    ------
    UndefinedScore
        A ValueError: every case was skipped, or a global score has only empty pairs.

    Examples
    --------
    >>> from glyphlab import count_pixels
    >>> counts = count_pixels([[[1, 1]], [[0, 0]]], [[[1, 0]], [[0, 0]]])
    >>> aggregate(counts, "iou", over="images", empty="one")
    IoU 0.7500 [mean over images; empty pairs (1) counted as 1; 2 of 2 images used, 0 skipped]
    """
    _choose("metric", metric, METRICS)
    _choose("over", over, ORDERS)
    if empty is not None or over not in POOLED:
        _choose("empty", empty, EMPTY_RULES)
    cases, classes = image_by_class(counts, exclude)
    if over in ONE_CLASS_ORDERS and len(classes) > 1:
        _choose(f"With {len(classes)} classes the order matters, but over", over, CLASS_ORDERS)
    if over == "pixels-then-classes":
        cases = cases.sum(axis=0)

    undefined = np.isnan(getattr(cases, metric))
    scores, keep = under_rule(cases, metric, None if over in POOLED and empty == "skip" else empty)
    if over in POOLED and empty == "skip-target":
        keep = cases.tp + cases.fn > 0
    if (over.startswith("pixels") and undefined[keep].all()) or not keep.any():
        raise UndefinedScore(f"The {METRICS[metric]} is 0/0: every pair is empty or skipped. Report that.")

    if over in POOLED:
        value = getattr(cases.map(lambda n: (n * keep).sum(axis=0), classes).sum(), metric)
    else:
        first_axis = {"classes-then-images": 1, "images-then-classes": 0}.get(over)
        value = _mean(scores, keep, first_axis)
    used = int(keep.sum())
    return Score(
        float(value), metric, over, empty, used, keep.size - used, int(undefined.sum()), classes, tuple(exclude)
    )


@dataclass(frozen=True)
class Inspection:
    """The two questions of defect inspection, answered apart. None stands for 0/0.

    Attributes
    ----------
    defect_score : float or None
        The mean score of the frames whose target has a defect.
    false_alarm_rate : float or None
        The share of clean frames on which any pixel was predicted.
    defect_frames, clean_frames, false_alarms : int
    metric : str
    """

    defect_score: float | None
    false_alarm_rate: float | None
    defect_frames: int
    clean_frames: int
    false_alarms: int
    metric: str

    def __repr__(self) -> str:
        score, rate = ("undefined" if x is None else f"{x:.4f}" for x in (self.defect_score, self.false_alarm_rate))
        return (
            f"mean {METRICS[self.metric]} {score} on {self.defect_frames} frames with a defect; "
            f"false-alarm rate {rate} ({self.false_alarms} of {self.clean_frames} clean frames)"
        )


def inspection_summary(counts: Counts, metric: str = "iou") -> Inspection:
    """The score on frames with a defect, and the false-alarm rate on clean frames.

    Parameters
    ----------
    counts : Counts
        Of shape (N,) or (N, 1).
    metric : {"iou", "dice"}

    Returns
    -------
    Inspection

    Examples
    --------
    >>> from glyphlab import count_pixels
    >>> inspection_summary(count_pixels([[[1, 1]], [[0, 1]], [[0, 0]]], [[[1, 0]], [[0, 0]], [[0, 0]]]))
    mean IoU 0.5000 on 1 frames with a defect; false-alarm rate 0.5000 (1 of 2 clean frames)
    """
    _choose("metric", metric, ("iou", "dice"))
    frames, classes = image_by_class(counts)
    if len(classes) > 1:
        raise ValueError(f"counts holds {len(classes)} classes. Count one binary mask per frame.")
    clean = frames.tp + frames.fn == 0
    n_clean, alarms = int(clean.sum()), int((frames.fp[clean] > 0).sum())
    score = None if clean.all() else float(getattr(frames, metric)[~clean].mean())
    return Inspection(score, alarms / n_clean if n_clean else None, clean.size - n_clean, n_clean, alarms, metric)


def under_rule(counts: Counts, metric: str, empty: str | None) -> tuple[np.ndarray, np.ndarray]:
    """Each case's score under an empty rule, and whether the rule keeps the case."""
    scores = getattr(counts, metric)
    undefined = np.isnan(scores)
    keep = ~undefined if empty in ("skip", "skip-target") else np.ones_like(undefined)
    if empty == "skip-target":
        keep &= counts.tp + counts.fn > 0
    return np.where(undefined, float(empty == "one"), scores), keep


def _mean(scores: np.ndarray, keep: np.ndarray, first_axis: int | None) -> float:
    """Average the kept scores along `first_axis`, then over the groups that have any."""
    totals, sizes = np.atleast_1d((scores * keep).sum(axis=first_axis), keep.sum(axis=first_axis))
    return (totals[sizes > 0] / sizes[sizes > 0]).mean()


def image_by_class(counts: Counts, exclude: Sequence[int] = ()) -> tuple[Counts, tuple[int, ...]]:
    """The counts as an (images, classes) table without the excluded classes, and the ids that stay."""
    if not isinstance(counts, Counts):
        raise ValueError(f"counts is a {type(counts).__name__}. Pass the result of count_pixels or count_labels.")
    if counts.classes is None and np.size(counts.tp) > len(np.atleast_1d(counts.tp)):
        raise ValueError(
            f"counts has shape {np.shape(counts.tp)} and names no classes. If its last axis holds classes, pass "
            "their ids to Counts or map as classes=. If it holds only images, use counts.map(np.ravel)."
        )
    ids = counts.classes or (0,)
    if np.ndim(exclude) != 1 or not set(exclude) < set(ids):
        raise ValueError(f"exclude is {exclude!r}. Pass a list of some, not all, of the classes {list(ids)}.")
    columns = [i for i, label in enumerate(ids) if label not in exclude]
    classes = tuple(ids[i] for i in columns)

    def as_table(count: np.ndarray) -> np.ndarray:
        return np.moveaxis(np.atleast_1d(count), counts.class_axis, -1).reshape(-1, len(ids))[:, columns]

    return counts.map(as_table, classes), classes


def _choose(name: str, value: object, options: Collection[str]) -> None:
    if not isinstance(value, str) or value not in options:
        raise ValueError(f"{name} is {value!r}. Choose one of {', '.join(map(repr, options))}.")
