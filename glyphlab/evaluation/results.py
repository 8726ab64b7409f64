"""The scores of a set of masks, and their text."""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..aggregate import Inspection, Score, UndefinedScore, aggregate, inspection_summary, under_rule
from ..bootstrap import Interval
from ..counts import Counts, from_areas
from ..errors import listed, several
from ..tally import class_areas
from .cases import Case
from .interval import bounded_intervals
from .meaning import Meaning, Table
from .options import Options, Value

MIN_GROUPS = 10

BINARY_PROTOCOLS = {
    "global: all pixels pooled": ("pixels", None, False),
    "per-image mean, empty pairs counted as 1": ("images", "one", False),
    "per-image mean, empty pairs skipped": ("images", "skip", False),
    "per-image mean, empty pairs counted as 0": ("images", "zero", False),
    "per-image mean, empty targets skipped (hides false alarms)": ("images", "skip-target", False),
}
LABEL_PROTOCOLS = {
    "global per class, then mean; with background": ("pixels-then-classes", "skip", False),
    "global per class, then mean; without background": ("pixels-then-classes", "skip", True),
    "images, then classes; empty pairs counted as 1": ("images-then-classes", "one", False),
    "images, then classes; empty pairs skipped": ("images-then-classes", "skip", False),
    "images, then classes; empty pairs counted as 0": ("images-then-classes", "zero", False),
    "classes, then images; empty pairs skipped": ("classes-then-images", "skip", False),
    "all image × class cells; empty pairs skipped": ("cells", "skip", False),
}


class Row(NamedTuple):
    """One protocol's scores, and those of a model that predicts nothing. None is undefined."""

    iou: Score | None
    dice: Score | None
    blank_iou: Score | None


class Unit(NamedTuple):
    """What gets one score: an image, a volume, or the slices of one."""

    name: str
    slices: list[Case]
    table: Table
    scene: str | None


class Part(NamedTuple):
    """A class with its counts in each case or, without a label, a region."""

    label: Value | None
    name: str | None
    colour: str | None
    counts: Counts

    @property
    def title(self) -> str:
        return self.name or " ".join(dict.fromkeys(str(word) for word in (self.label, self.colour) if word is not None))


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    """Every score of the cases, worked out when it is first asked for."""

    cases: list[Unit]
    meaning: Meaning
    options: Options
    reading: list[str]

    @property
    def binary(self) -> bool:
        return self.meaning.classes is None

    @property
    def noun(self) -> str:
        return "volume" if any(len(u.slices) > 1 or len(u.slices[0].shape) == 3 for u in self.cases) else "image"

    @cached_property
    def counts(self) -> Counts:
        if self.binary:
            return self._joined({1})
        labels, ground = self.meaning.labels, self.meaning.background
        below = min([0, *(label for label in labels if isinstance(label, int))]) - 1
        ids = (
            0 if label == ground else label if isinstance(label, int) and (label or ground is None) else below - k
            for k, label in enumerate(labels)
        )
        counts = _counted(self.cases, {label: k for k, label in enumerate(labels)})
        return counts.map(np.asarray, tuple(ids))

    @cached_property
    def parts(self) -> list[Part]:
        """The classes, and then the regions."""
        if self.meaning.classes is None:
            return [Part(1, "foreground", None, self.counts)]
        c, declared = self.counts, self.options.classes
        parts = [
            Part(label, *legend, Counts(c.tp[:, k], c.fp[:, k], c.fn[:, k], c.tn[:, k]))
            for k, (label, legend) in enumerate(self.meaning.classes.items())
        ]
        if declared:
            for name, members in declared.regions.items():
                parts.append(Part(None, name, None, self._joined({declared.ids[member] for member in members})))
        return parts

    @cached_property
    def classes(self) -> list[dict[str, Any]]:
        return [_summary(part) for part in self.parts if part.label is not None]

    @cached_property
    def regions(self) -> list[dict[str, Any]]:
        return [_summary(part) for part in self.parts if part.label is None]

    @cached_property
    def scores(self) -> dict[str, Row]:
        rows = {}
        for name, (over, empty, drop) in (BINARY_PROTOCOLS if self.binary else LABEL_PROTOCOLS).items():
            if not drop or (self.meaning.background is not None and len(self.meaning.labels) > 1):
                iou, dice = (_score(self.counts, metric, over, empty, drop) for metric in ("iou", "dice"))
                rows[name] = Row(iou, dice, _score(self._blank, "iou", over, empty, drop))
        return rows

    @cached_property
    def case_scores(self) -> np.ndarray:
        """Each case's IoU and Dice, with an empty pair as 1; for label maps, the mean over its classes."""
        columns = []
        for metric in ("iou", "dice"):
            ruled = under_rule(self.counts, metric, "one" if self.binary else "skip")
            scores, kept = (table.reshape(len(self.cases), -1) for table in ruled)
            columns.append(np.where(kept.any(axis=1), scores.sum(axis=1) / kept.sum(axis=1).clip(1), 1))
        return np.stack(columns, axis=1)

    @property
    def interval(self) -> Interval | None:
        return self._intervals[0] if self._intervals else None

    @property
    def dice_interval(self) -> Interval | None:
        return self._intervals[1] if self._intervals else None

    @cached_property
    def inspection(self) -> Inspection | None:
        """For label maps, of all classes but the background together."""
        ground = self.meaning.background
        return None if ground is None else inspection_summary(self._joined(set(self.meaning.labels) - {ground}))

    @property
    def empty_pairs(self) -> int:
        """Pairs with no foreground on either side."""
        return self.inspection.clean_frames - self.inspection.false_alarms if self.inspection else 0

    @property
    def sentence(self) -> str:
        first, second = list(self.scores.values())[:2]
        options, noun = self.options, self.noun
        if self.binary:
            text = (
                f"mean per-{noun} IoU was {_decimal(second.iou)} and Dice {_decimal(second.dice)}, with "
                f"{several(self.empty_pairs, 'empty pair')} counted as 1; with all pixels pooled, "
                f"IoU was {_decimal(first.iou)} and Dice {_decimal(first.dice)}"
            )
        else:
            text = (
                f"mIoU was {_decimal(first.iou)} and mean Dice {_decimal(first.dice)} (pixels pooled per class, then "
                f"averaged over the {first.iou.used if first.iou else 0} classes present"
                f"{'' if self.meaning.background is None else ', background included'})"
            )
        cases = [case for unit in self.cases for case in unit.slices]
        conditions = {
            f"predictions were thresholded at > {options.threshold}": options.threshold is not None,
            f"targets were thresholded at > {options.target_threshold}": options.target_threshold is not None,
            f"the background was {options.background}": options.background,
            f"all {'other' if options.background else 'non-zero'} values were foreground": options.binary,
            f"target value {listed(options.ignore)} was ignored": options.ignore,
            "only the valid region was counted": cases[0].sources.valid is not None,
            "predictions were resized by nearest neighbour": any("resized" in case.pred.traits for case in cases),
        }
        opening = f"On {several(len(self.cases), noun)}, {text}"
        return "; ".join([opening, *(words for words, holds in conditions.items() if holds)]) + "."

    def findings(self) -> list[str]:
        """What goes with the scores: totals, empty pairs, inspection and the intervals."""
        total, noun = self.counts.sum(), self.noun
        lines = [f"Pixels: TP {total.tp:,}, FP {total.fp:,}, FN {total.fn:,}, TN {total.tn:,}."] if self.binary else []
        lines.append(f"Empty pairs: {self.empty_pairs} of {len(self.cases)}.")
        if self.inspection and self.inspection.clean_frames:
            lines.append(f"Inspection summary{'' if self.binary else ', any class as a defect'}: {self.inspection}.")
        if not self._intervals:
            return [*lines, f"No interval: it needs at least {MIN_GROUPS} {noun}s or scenes."]
        what = "empty pairs as 1" if self.binary else f"classes, then {noun}s"
        for metric, found in zip(("IoU", "Dice"), self._intervals, strict=True):
            lines.append(
                f"Mean {metric} of {found.scenes} scenes ({what}): {found.estimate:.4f}, "
                f"{found.level:.0%} interval {found.low:.4f} to {found.high:.4f}."
            )
        if self.cases[0].scene is None:
            lines.append(f"Each {noun} is taken as a scene of its own; group them with --scenes.")
        return lines

    def tables(self) -> Iterator[tuple[str, list[str], list[list[str]]]]:
        """(title, header, rows) for the protocols and, for label maps, the classes and the regions."""
        noun = self.noun
        rows = [[name.replace("image", noun), *map(_decimal, row)] for name, row in self.scores.items()]
        yield "Scores", ["protocol", "IoU", "Dice", "always-blank IoU"], rows
        if self.binary:
            return
        header = ["global IoU", "global Dice", "mean Dice, empty 1", "mean Dice, skipped", "empty pairs"]
        keys = ("iou", "dice", "mean_dice_empty_one", "mean_dice_empty_skip")
        rows = [
            [part.title, *(_decimal(entry[key]) for key in keys), str(entry["empty_pairs"])]
            for part, entry in zip(self.parts, self.classes + self.regions, strict=True)
        ]
        yield "Classes", ["class", *header], rows[: len(self.classes)]
        if self.regions:
            yield "Regions", ["region", *header], rows[len(self.classes) :]

    @cached_property
    def _intervals(self) -> list[Interval]:
        scenes = [row if unit.scene is None else unit.scene for row, unit in enumerate(self.cases)]
        return bounded_intervals(self.case_scores, scenes) if len(set(scenes)) >= MIN_GROUPS else []

    @cached_property
    def _blank(self) -> Counts:
        """The counts of a model that calls every pixel background."""
        c = self.counts
        wanted, rest = c.tp + c.fn, c.fp + c.tn
        paints = np.array([label == self.meaning.background for label in self.meaning.classes or [1]]).squeeze()
        return Counts(wanted * paints, rest * paints, wanted * ~paints, rest * ~paints, c.classes)

    def _joined(self, labels: Collection[Value]) -> Counts:
        """The (N,) counts of these classes as one."""
        return _counted(self.cases, dict.fromkeys(labels, 0)).map(np.ravel)


def _counted(units: list[Unit], column: dict[Any, int]) -> Counts:
    """An (N, C) table. Labels that share a column are one class, and those without one are in no class."""
    spare = max(column.values(), default=0) + 1
    cells = [
        (row, column.get(pred, spare), column.get(target, spare), pixels)
        for row, unit in enumerate(units)
        for (pred, target), pixels in unit.table.items()
    ]
    row, pred, target, pixels = np.array(cells, np.int64).T
    return from_areas(*class_areas(row, pred, target, pixels, len(units), spare))


def _summary(part: Part) -> dict[str, Any]:
    total = part.counts.sum()
    entry: dict[str, Any] = {"label": part.label, "name": part.name, "colour": part.colour}
    entry |= {name: number(getattr(total, name).item()) for name in ("tp", "fp", "fn", "iou", "dice")}
    entry["empty_pairs"] = int(np.isnan(part.counts.iou).sum())
    for metric in ("iou", "dice"):
        for empty in ("one", "skip"):
            score = _score(part.counts, metric, "images", empty, False)
            entry[f"mean_{metric}_empty_{empty}"] = score and score.value
    return entry


def _score(counts: Counts, metric: str, over: str, empty: str | None, drop_background: bool) -> Score | None:
    try:
        return aggregate(counts, metric, over=over, empty=empty, exclude=[0] if drop_background else [])
    except UndefinedScore:
        return None


def _decimal(score: Score | float | None) -> str:
    return "undefined" if score is None else f"{float(score):.4f}"


def number(value: Any) -> Any:
    """With None for NaN, which JSON lacks."""
    return list(map(number, value)) if isinstance(value, list) else None if math.isnan(value) else value
