"""Finds the protocols, and the usual bugs, that give a reported number."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from ..aggregate import CLASS_ORDERS, EMPTY_RULES, METRICS, ONE_CLASS_ORDERS, POOLED, UndefinedScore, aggregate
from ..counts import Counts
from ..errors import InputError
from .presets import PRESETS, views
from .report import Report

VIEWS = {
    "as given": "",
    "with background": "the background is scored as a second class",
    "no background": "the background class is left out",
    "foreground": "all classes but the background are merged into one",
    "pooled": "the classes of each image are pooled",
}


class Candidate(NamedTuple):
    """One way to get a number. `bug` says why it should not be reported as Dice or IoU."""

    value: float
    metric: str
    protocol: str
    libraries: tuple[str, ...] = ()
    bug: str = ""


@dataclass(frozen=True)
class Explanation:
    """The `matches` for a reported number or, if there are none, the `nearest` misses."""

    reported: str
    matches: tuple[Candidate, ...]
    nearest: tuple[Candidate, ...]

    @property
    def verdict(self) -> str:
        n = len(self.matches)
        if n == 0:
            return (
                f"Nothing fits {self.reported}: no protocol and none of the usual bugs. The masks themselves may "
                "differ: ask about the threshold, resizing, ignored pixels and the list of images. The nearest are:"
            )
        if n == 1:
            return f"One protocol gives {self.reported}:"
        distinct = len({round(match.value, 12) for match in self.matches}) > 1
        advice = "Ask for more digits" if distinct else "They agree exactly on these masks, so ask for the protocol"
        return f"{'Many' if n > 3 else 'Several'} protocols ({n}) give {self.reported}. {advice}:"

    def to_json(self) -> dict[str, Any]:
        return {"reported": self.reported, "verdict": self.verdict, "matches": [m._asdict() for m in self.matches]}

    def __repr__(self) -> str:
        lines = [self.verdict]
        for match in self.matches or self.nearest:
            lines.append(f"- {METRICS[match.metric]} {match.value:.6f}: {match.protocol}")
            if match.libraries:
                lines.append(f"    the default of {', '.join(match.libraries)}")
            if match.bug:
                lines.append(f"    a likely bug: {match.bug}")
        if {match.metric for match in self.matches} == {"dice"}:
            lines.append("If the number was reported as IoU, it is mislabelled: it is Dice.")
        return "\n".join(lines)


def explain(reported: str | float, scored: Report | Counts) -> Explanation:
    """List every protocol that gives a reported number, to the digits given.

    Parameters
    ----------
    reported : str or float
        Such as "0.4815", "48.15%" or "13/27". Only a string keeps trailing zeros.
    scored : Report or Counts
        From `evaluate`, `count_pixels` or `count_labels`.

    Returns
    -------
    Explanation

    Examples
    --------
    >>> from glyphlab import count_pixels
    >>> from glyphlab.data import examples
    >>> explain("0.4815", count_pixels(*examples.three_pairs())).matches[0].libraries
    ('segmentation_models.pytorch micro-imagewise',)
    """
    if not isinstance(scored, Report | Counts):
        raise InputError("Pass the number first, then the result of evaluate, count_pixels or count_labels.")
    value, slack = _parse(str(reported))
    found = list(_candidates(scored.counts if isinstance(scored, Report) else scored))
    matches = sorted((c for c in found if abs(c.value - value) <= slack + 1e-12), key=lambda c: bool(c.bug))
    nearest = sorted(found, key=lambda c: abs(c.value - value))[:3]
    return Explanation(str(reported), tuple(matches), () if matches else tuple(nearest))


def _parse(text: str) -> tuple[float, float]:
    """The number on a 0–1 scale, and half a unit of its last digit."""
    try:
        if "/" in text:
            return float(Fraction(text.replace(" ", ""))), 0
        number = Decimal(text.strip().removesuffix("%").strip().replace(",", ".").replace("−", "-"))
        scale = 100 if "%" in text or abs(number) > 1 else 1
        if abs(number) <= 100:
            # A float32 result printed in full is only right to about seven digits.
            return float(number) / scale, max(10.0 ** int(number.as_tuple().exponent) / 2 / scale, 1e-7)
    except (InvalidOperation, ValueError, ArithmeticError):
        pass
    raise InputError(f"--explain takes a score such as 0.4815 or 48.15%, not {text!r}.")


def _candidates(counts: Counts) -> Iterator[Candidate]:
    seen = views(counts)
    for view, table in seen.items():
        for metric in ("iou", "dice"):
            yield from _protocols(table, metric, view, seen)
            yield from _minus_one(table, metric, view)
    given = seen["as given"]
    right = (given.tp + given.tn if given.tp.shape[1] == 1 else given.tp).sum(axis=1)
    pixels = (given.tp + given.fp + given.fn + given.tn)[:, 0]
    bug = "pixel accuracy reported as an overlap score"
    yield Candidate(float(right.sum() / pixels.sum()), "accuracy", "the share of all pixels that are right", bug=bug)
    if np.ptp(pixels) and pixels.all():
        yield Candidate(float((right / pixels).mean()), "accuracy", "mean over images", bug=bug)
    for metric, bug in (("recall", "false positives are not counted"), ("precision", "misses are not counted")):
        with suppress(UndefinedScore):
            score = aggregate(seen.get("no background", given), metric, over="pixels-then-classes", empty="skip")
            yield Candidate(score.value, metric, "global per class", bug=f"{bug}, as when the background is ignored")


def _protocols(table: Counts, metric: str, view: str, seen: dict[str, Counts]) -> Iterator[Candidate]:
    one_class = np.size(table.tp) == len(table.tp)
    for over in ONE_CLASS_ORDERS if one_class else CLASS_ORDERS:
        rules: dict[float, list[Any]] = {}
        for empty in EMPTY_RULES:
            with suppress(UndefinedScore):
                score = aggregate(table, metric, over=over, empty=empty)
                rules.setdefault(score.value, []).append(score)
        for value, scores in rules.items():
            protocol = scores[0].protocol
            if len(scores) > 1 and over not in POOLED:
                protocol += f" (the same with empty={', '.join(repr(s.empty) for s in scores[1:])})"
            if view != "as given":
                protocol = f"{VIEWS[view]}; {protocol.replace('; no class left out, not even background', '')}"
            libraries = tuple(_libraries(metric, over, [s.empty for s in scores], view, seen, one_class))
            bug = "background included, which lifts the score of small objects" if view == "with background" else ""
            yield Candidate(value, metric, protocol, libraries, bug)
            if over == "images" and view == "as given" and 0 < value < 1:
                other, converted = (
                    ("dice", 2 * value / (1 + value)) if metric == "iou" else ("iou", value / (2 - value))
                )
                bug = f"a mean {METRICS[metric]} converted with the identity, which holds only for single pairs"
                if len(table.tp) > 1:
                    yield Candidate(converted, other, protocol, bug=bug)


def _libraries(
    metric: str, over: str, rules: list[str], view: str, seen: dict[str, Counts], one_class: bool
) -> Iterator[str]:
    for recipe in PRESETS.values():
        order = ("pixels" if recipe.over.startswith("pixels") else "images") if one_class else recipe.over
        if (recipe.metric, order) != (metric, over) or recipe.empty not in rules:
            continue
        if recipe.has_no_mean(seen[view]):
            continue
        if view == (recipe.view if recipe.view in seen else "as given"):
            yield recipe.call
        elif (view, recipe.view) == ("with background", "as given"):
            yield f"{recipe.call} given two classes"


def _minus_one(table: Counts, metric: str, view: str) -> Iterator[Candidate]:
    """TorchMetrics marks what it could not score with −1, and a careless mean takes that in."""
    if metric != "iou" or view == "pooled":
        return
    scores = np.reshape(table.iou, (len(table.tp), -1))
    bug = "the −1 of TorchMetrics MeanIoU(per_class=True) was averaged in"
    known = ~np.isnan(scores)
    per_class = np.where(known.any(axis=0), np.nansum(scores, axis=0) / known.sum(axis=0).clip(1), -1)
    prefix = "" if view == "as given" else f"{VIEWS[view]}; "
    if not known.all():
        yield Candidate(
            float(np.where(known, scores, -1).mean()), metric, f"{prefix}empty pairs counted as −1", bug=bug
        )
    # A class that the files never show has no column here, but the evaluator may have been told of it.
    for unseen in range(4):
        if unseen or not known.any(axis=0).all():
            absent = unseen + int((per_class == -1).sum())
            protocol = f"{prefix}mean over images, then over classes; {absent} absent class(es) counted as −1"
            yield Candidate(float((per_class.sum() - unseen) / (len(per_class) + unseen)), metric, protocol, bug=bug)
