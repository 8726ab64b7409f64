"""The scores of a set of masks, as text and as JSON."""

import hashlib
import math
import os
import platform
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import PIL

from .. import __version__
from ..aggregate import Inspection, Score, UndefinedScore, aggregate, inspection_summary
from ..bootstrap import Interval, scene_bootstrap
from ..counts import Counts
from ..display import printable
from .meaning import Meaning
from .pairs import Case, Options
from .presets import views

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


Table = tuple[str, list[str], list[list[str]]]


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """What `evaluate` found. Print it, or use `to_json` and `to_html`.

    Attributes
    ----------
    counts : Counts
        Shape (N,) for binary masks and (N, C) for label maps: input for `aggregate`.
    scores : dict of str to Row
        IoU, Dice and the always-blank IoU under each protocol.
    sentence : str
        The result and its protocol, fit to paste into a report.
    reading : list of str
        How the files were read.
    """

    counts: Counts
    cases: list[Case]
    meaning: Meaning
    options: Options
    scenes: list[str] | None
    reading: list[str]

    @property
    def binary(self) -> bool:
        return self.meaning.classes is None

    @cached_property
    def scores(self) -> dict[str, Row]:
        rows = {}
        for name, (over, empty, drop) in (BINARY_PROTOCOLS if self.binary else LABEL_PROTOCOLS).items():
            if not drop or (self._has_background and len(self.counts.classes or ()) > 1):
                iou, dice = (_score(self.counts, metric, over, empty, drop) for metric in ("iou", "dice"))
                rows[name] = Row(iou, dice, _score(self._blank, "iou", over, empty, drop))
        return rows

    @cached_property
    def image_iou(self) -> np.ndarray:
        """Each image's IoU, with an empty pair as 1; for label maps, the mean over its classes."""
        scores = self.counts.iou.reshape(len(self.cases), -1)
        known = (~np.isnan(scores)).sum(axis=1)
        return np.where(known, np.nansum(scores, axis=1) / known.clip(1), 1.0)

    @cached_property
    def interval(self) -> Interval | None:
        """For the mean of `image_iou`, if there are enough groups."""
        groups = self.scenes or range(len(self.cases))
        return scene_bootstrap(self.image_iou, groups) if len(set(groups)) >= MIN_GROUPS else None

    @cached_property
    def inspection(self) -> Inspection | None:
        """For label maps, any class but the background counts as a defect."""
        foreground = self.counts if self.binary else views(self.counts).get("foreground")
        return inspection_summary(foreground) if foreground else None

    @property
    def empty_pairs(self) -> int:
        """Pairs with no foreground on either side."""
        return self.inspection.clean_frames - self.inspection.false_alarms if self.inspection else 0

    @property
    def sentence(self) -> str:
        first, second = list(self.scores.values())[:2]
        n, options = len(self.cases), self.options
        if not self.binary:
            text = (
                f"mIoU was {_decimal(first.iou)} and mean Dice {_decimal(first.dice)} (pixels pooled per class, then "
                f"averaged over the {first.iou.used if first.iou else 0} classes present"
                f"{', background included' * self._has_background})"
            )
        else:
            text = (
                f"mean per-image IoU was {_decimal(second.iou)} and Dice {_decimal(second.dice)}, with "
                f"{self.empty_pairs} empty pair{'s' * (self.empty_pairs != 1)} counted as 1; with all pixels pooled, "
                f"IoU was {_decimal(first.iou)} and Dice {_decimal(first.dice)}"
            )
        conditions = {
            f"predictions were thresholded at > {options.threshold}": options.threshold is not None,
            f"targets were thresholded at > {options.target_threshold}": options.target_threshold is not None,
            "all non-zero values were foreground": options.binary,
            f"target value {', '.join(map(str, options.ignore))} was ignored": options.ignore,
            "only the valid region was counted": self.cases[0].sources.valid is not None,
            "predictions were resized by nearest neighbour": any("resized" in case.remarks for case in self.cases),
        }
        return "; ".join([f"On {n} image{'s' * (n != 1)}, {text}", *(k for k, v in conditions.items() if v)]) + "."

    def findings(self) -> list[str]:
        """What goes with the scores: totals, empty pairs, inspection and the interval."""
        total = self.counts.sum()
        lines = [f"Pixels: TP {total.tp:,}, FP {total.fp:,}, FN {total.fn:,}, TN {total.tn:,}."] * self.binary
        lines.append(f"Empty pairs: {self.empty_pairs} of {len(self.cases)}.")
        if self.inspection:
            lines.append(f"Inspection{'' if self.binary else ', any class as a defect'}: {self.inspection}.")
        if not self.interval:
            return [*lines, f"No interval: it needs at least {MIN_GROUPS} images or scenes."]
        what = "empty pairs as 1" if self.binary else "classes, then images"
        caveat = "" if self.scenes else " Each image is taken as a scene of its own; group them with --scenes."
        return [*lines, f"Mean IoU of scenes ({what}): {self.interval}.{caveat}"]

    def tables(self) -> Iterator[Table]:
        """(title, header, rows) for the protocols and, for label maps, the classes."""
        rows = [[name, *map(_decimal, row)] for name, row in self.scores.items()]
        yield "Scores", ["protocol", "IoU", "Dice", "always-blank IoU"], rows
        if not self.binary:
            header = ["class", "global IoU", "global Dice", "mean Dice, empty 1", "mean Dice, skipped", "empty pairs"]
            keys = ("iou", "dice", "mean_dice_empty_one", "mean_dice_empty_skip")
            rows = []
            for entry in self._classes():
                name = " ".join(dict.fromkeys(str(entry[key]) for key in ("label", "colour") if entry[key] is not None))
                rows.append([name, *(_decimal(entry[key]) for key in keys), str(entry["empty_pairs"])])
            yield "Classes", header, rows

    def to_json(self) -> dict[str, Any]:
        """Everything, as plain values. Undefined is None."""
        total = self.counts.sum()
        scores = [
            {
                "name": name,
                "metric": metric,
                "value": score and score.value,
                "protocol": score.protocol if score else name,
                **({"always_blank": row.blank_iou and row.blank_iou.value} if metric == "iou" else {}),
            }
            for name, row in self.scores.items()
            for metric, score in (("iou", row.iou), ("dice", row.dice))
        ]
        totals = {name: int(getattr(total, name)) for name in ("tp", "fp", "fn", "tn")}
        return {
            **({"totals": totals} if self.binary else {"classes": self._classes()}),
            "images": self._images(),
            "scores": scores,
            "empty_pairs": self.empty_pairs,
            "inspection": self.inspection and asdict(self.inspection),
            "interval": self.interval and asdict(self.interval),
            "sentence": self.sentence,
            "reading": self.reading,
            "options": asdict(self.options) | {"ignore": list(self.options.ignore)},
            "sha256": {
                side: hashlib.sha256("".join(getattr(case, side).sha256 for case in self.cases).encode()).hexdigest()
                for side in ("pred", "target")
            },
            "versions": {
                "glyphlab": __version__,
                "python": platform.python_version(),
                "numpy": np.__version__,
                "pillow": PIL.__version__,
            },
        }

    def to_html(self, path: str | os.PathLike[str]) -> None:
        """Write one offline page, with the score distribution and overlays of the worst cases."""
        from .webpage import write_page

        write_page(self, path)

    def __repr__(self) -> str:
        blocks = ["\n".join(["How the files were read", *(f"  {line}" for line in self.reading)])]
        for _, header, rows in self.tables():
            widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
            aligned = ([line[0].ljust(widths[0]), *map(str.rjust, line[1:], widths[1:])] for line in (header, *rows))
            blocks.append("\n".join(map("  ".join, aligned)))
        return printable("\n\n".join([*blocks, "\n".join(self.findings()), self.sentence]))

    @property
    def _has_background(self) -> bool:
        return 0 in (self.counts.classes or ())

    @cached_property
    def _blank(self) -> Counts:
        """The counts of a model that calls every pixel background."""
        c = self.counts
        wanted, rest = c.tp + c.fn, c.fp + c.tn
        paints = np.array([label == 0 for label in c.classes]) if c.classes else np.False_
        return Counts(wanted * paints, rest * paints, wanted * ~paints, rest * ~paints, c.classes)

    def _classes(self) -> list[dict[str, Any]]:
        entries = []
        for k, (label, colour) in enumerate((self.meaning.classes or {}).items()):
            one = self.counts.map(partial(np.take, indices=k, axis=1))
            total = one.sum()
            entry: dict[str, Any] = {
                "label": label,
                "colour": colour,
                "tp": int(total.tp),
                "fp": int(total.fp),
                "fn": int(total.fn),
            }
            entry |= {
                "iou": _number(total.iou),
                "dice": _number(total.dice),
                "empty_pairs": int(np.isnan(one.iou).sum()),
            }
            for metric in ("iou", "dice"):
                for empty in ("one", "skip"):
                    score = _score(one, metric, "images", empty, False)
                    entry[f"mean_{metric}_empty_{empty}"] = score and score.value
            entries.append(entry)
        return entries

    def _images(self) -> list[dict[str, Any]]:
        columns = {name: getattr(self.counts, name).tolist() for name in ("tp", "fp", "fn", "tn", "iou", "dice")}
        return [
            {
                "name": case.name,
                "pred": case.pred.file,
                "target": case.target.file,
                "scene": self.scenes[row] if self.scenes else None,
                **{name: _number(column[row]) for name, column in columns.items()},
                "pred_sha256": case.pred.sha256,
                "target_sha256": case.target.sha256,
            }
            for row, case in enumerate(self.cases)
        ]


def _score(counts: Counts, metric: str, over: str, empty: str | None, drop_background: bool) -> Score | None:
    try:
        return aggregate(counts, metric, over=over, empty=empty, exclude=[0] * drop_background)
    except UndefinedScore:
        return None


def _number(value: Any) -> Any:
    return list(map(_number, value)) if isinstance(value, list) else None if math.isnan(value) else value


def _decimal(score: Score | float | None) -> str:
    return "undefined" if score is None else f"{float(score):.4f}"
