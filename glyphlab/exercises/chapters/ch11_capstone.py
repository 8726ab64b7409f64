"""Exercises of chapter 11."""

from functools import cache, partial
from itertools import product
from typing import Any

import numpy as np

from ... import data, viz
from ...aggregate import EMPTY_RULES, aggregate, inspection_summary
from ...bootstrap import Interval, paired_scene_bootstrap
from ...counts import Counts, count_pixels
from ...viz.chapters.ch11 import contest
from ..exercise import WrittenExercise
from ..json_values import kind, show
from ..values import Part, ValueExercise, expect, masks, number, require

CLAIMS = {"Owl": {"Owl": 0.7202, "Hawk": 0.2753}, "Hawk": {"Owl": 0.7033, "Hawk": 0.8857}}
CHOICES = {"metric": ("iou", "dice"), "over": ("images", "pixels"), "empty": tuple(EMPTY_RULES)}
REPORT_FIGURES = ("empty_pairs", "defect_iou", "false_alarm_rate")
REPORT_THRESHOLD = 0.8


@cache
def _sample(threshold: float) -> Counts:
    """The counts of the lesson's sample folder, whose files hold probabilities as bytes."""
    sample = data.make_scenes(3, clean=11)
    stored = np.round(data.trained_model()(sample.images) * 255).astype(np.uint8)
    return count_pixels(stored / 255 > threshold, sample.masks)


@cache
def _scissors() -> np.ndarray:
    import imgviz

    scene = imgviz.data.arc2017()
    return scene["class_label"][::3, ::3] == scene["class_names"].index("fiskars_scissors")


def _protocol(name: str, words: Any) -> tuple[str, str, str]:
    """(metric, over, empty), each checked against its choices."""
    example = '("iou", "pixels", "skip")'
    require(isinstance(words, list) and len(words) == 3, f"`{name}` should be three strings, such as `{example}`.")
    metric, over, empty = (str(word).strip().casefold() for word in words)
    if over == "pixels" and words[2] is None:  # a global score needs no rule
        empty = "skip"
    for (part, options), word, typed in zip(CHOICES.items(), (metric, over, empty), words, strict=True):
        listed = ", ".join(f'"{option}"' for option in options)
        require(word in options, f"In `{name}`, `{part}` should be one of {listed}, but it is {show(typed)}.")
    return metric, over, empty


def _score(counts: Counts, metric: str, over: str, empty: str) -> float:
    return aggregate(counts, metric, over=over, empty=empty).value


def _protocol_of(author: str, answer: Any) -> None:
    def table(*protocol: str) -> dict[str, float]:
        return {team: round(_score(counts, *protocol), 4) for team, counts in contest()[1].items()}

    def written(scores: dict[str, float]) -> str:
        return " and ".join(f"{team} {score:.4f}" for team, score in scores.items())

    name, claim = f"{author.lower()}_protocol", CLAIMS[author]
    metric, over, empty = _protocol(name, answer)
    if (yours := table(metric, over, empty)) == claim:
        return
    differs = f"Your `{name}` gives {written(yours)}, but Team {author} reports {written(claim)}."
    require(yours not in CLAIMS.values(), differs, "other-teams-protocol")
    require(table("dice", over, empty) != claim, differs, "label-trusted")
    near = empty == "skip" and claim in [table(either, over, "skip-target") for either in CHOICES["metric"]]
    require(False, differs, "empty-pairs-for-empty-targets" if near else None)


def _lead(answer: Any) -> None:
    fields = answer.get("dict", {}) if isinstance(answer, dict) else {}
    require(
        fields.keys() == Interval.__annotations__.keys(),
        f"`hawk_lead` should be the whole interval that the bootstrap returns, but it is {kind(answer)}.",
    )
    for key, value in fields.items():
        number(f"hawk_lead.{key}", value)
    got = Interval(**fields)
    line, counts = contest()
    defect = line.masks.any(axis=(1, 2, 3))
    hawk, owl = (counts[team].iou[defect] for team in ("Hawk", "Owl"))
    right = paired_scene_bootstrap(hawk, owl, line.scenes[defect], replicates=100_000)
    resampled = f"You resampled {got.scenes} units."
    require(got.scenes not in (len(line), len(set(line.scenes))), resampled, "clean-frames-kept")
    require(got.scenes != len(hawk), resampled, "frames-as-scenes")
    require(got.scenes == right.scenes, f"{resampled} That is not the number of scenes with a defect.")
    in_dice = (counts["Hawk"].dice - counts["Owl"].dice)[defect].mean()
    usual = {
        "difference-backwards": -right.estimate,
        "gap-in-dice": in_dice,
        "one-team-only": [hawk.mean(), owl.mean()],
    }
    expect("hawk_lead.estimate", got.estimate, right.estimate, usual)
    require(got.strata == 1, f"You drew within {got.strata} strata. The task asks for none.", "strata-too-small")
    require(got.level == 0.95, f"The estimate is right, but the interval's level is {got.level}, not 0.95.")
    require(got.replicates >= 1000, "The estimate is right. Use 1,000 replicates or more, so that the ends vary less.")
    chance = 0.002 + got.replicates**-0.5  # over five standard errors of either end
    require(
        abs(got.low - right.low) < chance and abs(got.high - right.high) < chance,
        f"The estimate is right, but chance does not explain the ends {got.low:.4f} and {got.high:.4f}. "
        "Does each frame have the id of its own scene?",
    )


def _pink_scissors(answer: Any) -> viz.Picture:
    target = _scissors()
    (pred,) = masks(target.shape, my_scissors=answer)
    counts = count_pixels(pred, target)
    title = f"IoU {counts.iou:.3f}: TP {counts.tp}, FP {counts.fp}, FN {counts.fn}"
    picture = viz.column(viz.overlay(pred, target, title, side=2 * target.shape[1]), viz.legend())
    require(counts.iou < 1, "Build the mask from `red`, `green` and `blue`.", "target-copied")
    low = "The IoU is still below 0.6."
    require(counts.iou >= 0.6 or counts.fp <= 2 * counts.fn, low, "mostly-false-positives", picture)
    require(counts.iou >= 0.6 or counts.fn <= 2 * counts.fp, low, "mostly-false-negatives", picture)
    require(counts.iou >= 0.6, low, picture=picture)
    return picture


def _entries(report: Any, *keys: str) -> list[Any]:
    entries = report.get("dict", {}) if isinstance(report, dict) else {}
    missing = ", ".join(f'`"{key}"`' for key in keys if key not in entries)
    require(not missing, f"`my_report` should be a dict that also gives {missing}.")
    return [entries[key] for key in keys]


def _reported_score(report: Any) -> None:
    *words, threshold, score = _entries(report, *CHOICES, "threshold", "score")
    protocol, counts = _protocol("my_report", words), _sample(REPORT_THRESHOLD)
    expect('my_report["threshold"]', threshold, REPORT_THRESHOLD)
    others = [_score(counts, *other) for other in product(*CHOICES.values())]
    usual: dict[str, Any] = {
        "number-from-another-threshold": _score(_sample(0.5), *protocol),
        "number-from-another-protocol": others,
    }
    expect('my_report["score"]', score, _score(counts, *protocol), usual)


def _figures(threshold: float) -> dict[str, tuple[Any, dict[str, float]]]:
    """Those that no protocol changes, each with what its usual mistakes give."""
    counts = _sample(threshold)
    line = inspection_summary(counts)
    return {
        "empty_pairs": (line.clean_frames - line.false_alarms, {"clean-frames-as-empty-pairs": line.clean_frames}),
        "defect_iou": (line.defect_score, {}),
        "false_alarm_rate": (line.false_alarm_rate, {"alarms-over-all-frames": line.false_alarms / counts.tp.size}),
    }


def _reported_figure(key: str, report: Any) -> None:
    right, usual = _figures(REPORT_THRESHOLD)[key]
    usual = {"number-from-another-threshold": _figures(0.5)[key][0]} | usual
    expect(f'my_report["{key}"]', _entries(report, key)[0], right, usual)


EXERCISES = [
    ValueExercise(
        id="recover-protocols",
        title="recover both protocols",
        points=2,
        names=("owl_protocol", "hawk_protocol"),
        hints=(
            "A protocol must give both numbers of a table. There are few enough protocols to try them all.",
            "Write three loops, one inside another, over the metrics, the two values of `over` and the four empty "
            "rules. Print both teams' scores each time, and look for the tables.",
            '`aggregate(counts["Owl"], metric, over=over, empty=empty).value` is one score. Try Dice too, whatever '
            "the headings say.",
        ),
        parts=[Part((f"{team.lower()}_protocol",), partial(_protocol_of, team)) for team in CLAIMS],
    ),
    ValueExercise(
        id="hawk-lead",
        title="a real lead, or luck",
        points=2,
        names=("hawk_lead",),
        hints=(
            "Both teams were scored on the same frames, and each scene gave two of them. Chapter 9 has a function "
            "for just this.",
            "`paired_scene_bootstrap(first, second, scenes)` gives an interval for first minus second. All three "
            "arrays need one entry for each frame with a defect.",
            '`counts["Hawk"].iou[has_defect]` is the first argument. Pick the same frames from Owl\'s scores and '
            "from `line.scenes`.",
        ),
        verify=_lead,
    ),
    ValueExercise(
        id="pink-scissors",
        title="find the scissors",
        points=1,
        names=("my_scissors",),
        hints=(
            "In the table, which row has clearly more blue than green? How else does that row differ from the others?",
            "A shadow changes the difference between two channels less than it changes each channel. "
            "Join two comparisons with `&`, each in its own brackets.",
            "Try `(red > green + x) & (blue > green + y)`, with x and y about half the differences in the table. "
            "Raise them for fewer FP, and lower them for fewer FN.",
        ),
        verify=_pink_scissors,
    ),
    ValueExercise(
        id="write-report",
        title="a report that can be reproduced",
        points=2,
        names=("my_report",),
        hints=(
            "The masks change with the threshold, so start by evaluating the sample folder again.",
            "The result's `.counts` goes into `aggregate` and `inspection_summary`. You may also copy the numbers "
            "from the printed report, with three decimals or more.",
            'Run `show(evaluate(folder / "pred", folder / "target", threshold=0.8))`. Choose one row and column of '
            "its table, and name them. The other three figures are in the lines below the table.",
        ),
        parts=[
            Part(("my_report",), _reported_score, weight=3),
            *(Part(("my_report",), partial(_reported_figure, key)) for key in REPORT_FIGURES),
        ],
    ),
    WrittenExercise(
        id="verdict",
        title="your verdict",
        points=5,
        hints=(
            "Keep three questions apart: are the numbers true, can they be compared, and which model should run?",
            "For each team's protocol, ask what it rewards and what it hides. Then use the figures of section 11.3.",
            "Go in this order: the two protocols, the always-blank score, defects with your interval and false "
            "alarms, a choice that depends on costs, and a limit.",
        ),
        rubric=(
            "Names both protocols: Owl's is the per-image mean IoU with empty pairs as 1; Hawk's is the per-image "
            "mean Dice, mislabelled as IoU, with empty targets dropped.",
            "Says what each hides: Owl's mostly rewards clean frames, so the always-blank model beats both teams; "
            "Hawk's leaves out every false alarm.",
            "Compares the teams under one protocol, with both the score on defects and the false-alarm rate.",
            "Recommends either team or neither, and argues from the costs of the two kinds of error.",
            "Gives the interval with the scene as its unit, and one limit of the conclusion, such as the few "
            "scenes with a defect or the unknown choice of thresholds.",
        ),
    ),
]
