"""Exercises of chapter 12."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np

from ... import viz
from ...aggregate import aggregate
from ...viz.chapters import ch12
from ..counterexample import Probe
from ..functions import FunctionExercise
from ..json_values import show
from ..plots import PlotExercise, drawn, require_labels
from ..scoring import Step
from ..steps import Slip, Steps, Unspecified
from ..values import Part, Unmet, ValueExercise, numbers, require

# worst-cases
WORST = [46, 99, 6]  # by the Dice of readers 0 and 1


def _worst(value: Any) -> None:
    given, yours = numbers("worst", value, (3,)), f"Your `worst` is {show(value)}."
    require(not ((given > 0) & (given < 1)).all(), yours, "scores-for-nodules")
    require(set(given) != {105, 89, 86}, yours, "best-for-worst")
    require(set(given) == set(WORST), f"{yours} Those are not the places of the three lowest values in `pair_dice`.")
    require(given.tolist() == WORST, yours, "worst-not-first")


def _overlay(value: Any) -> None:
    plot = drawn("worst_ax", value)
    require(plot.images, "`worst_ax` holds no image. Draw one with `worst_ax.imshow`.")
    first, second = ch12.nodules()[WORST[0]].masks[:2].astype(int)
    middle, overlays = len(first) // 2, first + 2 * second

    def shows(*candidates: np.ndarray) -> bool:
        return any(np.array_equal(image, one) for image in plot.images for one in candidates)

    if not shows(overlays[middle]):
        other = "Your image is not the overlay of readers 0 and 1 in the middle slice of the worst nodule."
        merged = [first | second, first + second, 2 * first + second, first, second]
        require(not shows(*(volume[middle] for volume in merged)), other, "overlay-loses-a-kind")
        raise Unmet(other, "overlay-of-another-slice" if shows(*overlays) else None)
    require_labels("worst_ax", plot)
    require(re.search(rf"(?<![\d.]){WORST[0]}(?!\d)", plot.alt), "The image is right.", "alt-text-not-updated")


# three-dices
def _dice(i: Any, a: Any, b: Any) -> Any:
    return 2 * i / (a + b)


_FORMULAS = [
    Slip("iou-for-dice", score=[lambda i, a, b: i / (a + b - i)]),
    Slip("missing-factor-2", score=[lambda i, a, b: i / (a + b)]),
    Slip("twice-over-union", score=[lambda i, a, b: 2 * i / (a + b - i)]),
]


def _three_dices(
    pred: np.ndarray,
    target: np.ndarray,
    *,
    axes: tuple[int, int] = (1, 2),
    score: Step = _dice,
    whole: Step = lambda pooled, skipped, filled: pooled,
    keep: Step = lambda i, a, b: a + b > 0,
    kept_as: float = 0,
    is_empty: Step = lambda i, a, b: a + b == 0,
    empty: float = 1,
    order: int = 1,
) -> list[float]:
    i, a, b = (mask.sum(axis=axes) for mask in (pred & target, target, pred))
    if not keep(i, a, b).any():
        raise Unspecified
    each = score(i, a, np.where(a + b, b, 1))
    skipped = np.where(a + b, each, kept_as)[keep(i, a, b)].mean()
    filled = np.where(is_empty(i, a, b), empty, each).mean()
    return [whole(score(i.sum(), a.sum(), b.sum()), skipped, filled), *[skipped, filled][::order]]


_SLICE_STEPS = Steps(
    _three_dices,
    Slip("slices-for-volume", whole=[lambda pooled, skipped, filled: skipped, lambda pooled, skipped, filled: filled]),
    Slip("sliced-along-another-axis", axes=[(0, 1), (0, 2)]),
    *_FORMULAS,
    Slip("empty-targets-dropped", keep=[lambda i, a, b: a > 0]),
    Slip("empty-predictions-dropped", keep=[lambda i, a, b: b > 0]),
    Slip("zero-scores-dropped", keep=[lambda i, a, b: i > 0]),
    Slip("empty-slices-kept", keep=[lambda i, a, b: i >= 0], kept_as=[0, 1]),
    Slip("empty-target-as-one", is_empty=[lambda i, a, b: a == 0]),
    Slip("either-empty-as-one", is_empty=[lambda i, a, b: a * b == 0]),
    Slip("empty-nan", empty=[np.nan]),
    Slip("empty-as-zero", empty=[0]),
    Slip("slice-rules-swapped", order=[-1]),
)


def _rows(*rows: str) -> np.ndarray:
    """A mask of one row for each string."""
    return np.array([[[mark == "#" for mark in row]] for row in rows])


def _volumes(rng: np.random.Generator) -> Iterator[Probe]:
    slices = {"loose": ("##", "#."), "same": ("##", "##"), "empty": ("..", ".."), "apart": ("#.", ".#")}
    slices |= {"extra": ("#.", ".."), "missed": ("..", "#."), "dot": ("#.", "#.")}
    for names in ["loose", "loose dot", *(f"same {name}" for name in slices), "loose empty extra missed missed"]:
        yield tuple(_rows(*rows) for rows in zip(*map(slices.__getitem__, names.split()), strict=True))
    for depth in rng.integers(3, 7, 12):
        pair = (rng.random((2, depth, 3, 4)) < 0.6) & (rng.random((2, depth, 1, 1)) < 0.6)
        pair[:, 1, 1, 1] = True
        yield tuple(pair)


# size-plot
@cache
def _agreement() -> np.ndarray:
    return np.array([ch12.agreement(nodule) for nodule in ch12.nodules()])


@cache
def _sizes() -> tuple[np.ndarray, dict[str, list[np.ndarray]]]:
    """The diameters, and what each mistake gives in their place."""
    counts = np.array([[np.count_nonzero(mask) for mask in nodule.masks] for nodule in ch12.nodules()]).T
    volumes = counts * [np.prod(nodule.spacing) for nodule in ch12.nodules()]
    right = np.cbrt(6 / np.pi * volumes.mean(axis=0))
    return right, {
        "diameter-in-voxels": [np.cbrt(6 / np.pi * counts.mean(axis=0)), counts.mean(axis=0)],
        "radius-for-diameter": [right / 2],
        "one-spacing-for-all": [
            np.cbrt(6 / np.pi * counts.mean(axis=0) * np.prod(ch12.nodules()[k].spacing)) for k in (0, -1)
        ],
        "volume-for-diameter": [volumes.mean(axis=0)],
        "four-volumes-added": [right * np.cbrt(4)],
        "one-readers-volume": list(np.cbrt(6 / np.pi * volumes)),
        "diameters-averaged": [np.cbrt(6 / np.pi * volumes).mean(axis=0)],
    }


def _size_plot(value: Any) -> None:
    plot, scores, (diameters, usual) = drawn("size_ax", value), _agreement(), _sizes()
    require(plot.series, "`size_ax` holds no dots. Draw them with `size_ax.scatter`.")
    if not (dots := plot.find(diameters, scores)):
        other = f"Your plot does not show the {len(scores)} nodules, each at its diameter and its `agreement`."
        require(not plot.find(scores, diameters), other, "size-on-the-y-axis")
        across = np.concatenate([one.points[:, 0] for one in plot.series])
        if np.isclose(across[:, None], diameters, 1e-4).any(axis=0).all():
            raise Unmet(f"{other} The diameters are right, so look at the y values.")
        raise Unmet(other, next((m for m, sizes in usual.items() if any(plot.find(x, scores) for x in sizes)), None))
    whole = [one for one in dots if len(one.points) == len(scores)]  # beside these, a short line only points at some
    joined = any(one.joined for one in whole or dots)
    require(not joined, "The points are right. Draw them with `size_ax.scatter`.", "nodules-joined")
    require_labels("size_ax", plot)
    in_mm = re.search(r"(?<![a-z])mm(?![$^{ ]*[23²³])|millimet", plot.x_label.lower())
    require(in_mm, 'A diameter is a length: put "mm" into the x label.', "axis-without-unit")


# leave-one-out
def _against_the_others(
    masks: np.ndarray,
    *,
    voters: Step = lambda masks, k: np.delete(masks, k, axis=0),
    targets: Step = lambda voters: [voters.sum(axis=0) >= 2],
    score: Step = _dice,
    report: Step = list,
) -> Any:
    def one(k: int) -> Any:
        return np.mean([score((masks[k] & t).sum(), t.sum(), masks[k].sum()) for t in targets(voters(masks, k))])

    return report([one(k) for k in range(4)])


_VOTE_STEPS = Steps(
    _against_the_others,
    Slip("own-vote-counted", voters=[lambda masks, k: masks]),
    Slip("same-reader-left-out", voters=[lambda masks, k: masks[1:], lambda masks, k: masks[:3]]),
    Slip("other-number-of-votes", targets=[lambda v: [v.sum(0) >= 3], lambda v: [v.any(0)], lambda v: [v.sum(0) == 2]]),
    Slip("pairs-for-vote", targets=[list]),
    *_FORMULAS,
    Slip("recall", score=[lambda i, a, b: i / a]),
    Slip("precision", score=[lambda i, a, b: i / b]),
    Slip("readers-averaged", report=[np.mean]),
)


def _readers(rng: np.random.Generator) -> Iterator[Probe]:
    for rows in ["# # # #", "## #. #. #.", "## ## #. #.", "#. ## ## ##", "#.. ##. ### #.#", "### ### ##. #.."]:
        yield (_rows(*rows.split())[:, None],)
    for depth in rng.integers(2, 4, 12):
        masks = rng.random((4, depth, 2, 3)) < 0.5
        masks[:, 0, 0, 0] = True
        yield (masks,)


def _draw_readers(masks: np.ndarray) -> viz.Picture | None:
    panels = [viz.mask(mask[0], f"Reader {k}", side=96) for k, mask in enumerate(masks)]
    return viz.row(*panels) if masks.shape[1] == 1 else None


# patient-interval
# The ends after a million replicates. With 10,000 they vary by about 0.0003.
_ENDS = [0.7696, 0.8041]
_WRONG_ENDS = {"nodules-resampled": [0.7693, 0.7997], "patients-at-90": [0.7727, 0.8016]}


def _by_patient(summary: Step) -> np.ndarray:
    ids = np.array([nodule.patient for nodule in ch12.nodules()])
    return np.sort([summary(_agreement()[ids == patient]) for patient in np.unique(ids)])


def _near(given: Any, expected: Any, tolerance: float) -> bool:
    return len(given) == len(expected) and np.allclose(given, expected, rtol=0, atol=tolerance)


def _per_patient(value: Any) -> None:
    given = np.sort(numbers("per_patient", value, (None,)))
    if not _near(given, _by_patient(np.mean), 0.001):
        other = f"Your {len(given)} values are not the 60 patients' means of `agreement`."
        require(len(given) != len(_agreement()), other, "one-value-per-nodule")
        usual: list[tuple[str, Step]] = [("nodules-added", np.sum)]
        usual += [
            ("one-nodule-per-patient", lambda scores: scores[0]),
            ("one-nodule-per-patient", lambda scores: scores[-1]),
        ]
        raise Unmet(other, next((m for m, how in usual if _near(given, _by_patient(how), 0.001)), None))


def _interval(value: Any) -> None:
    given = numbers("patient_ends", value, (2,))
    if not _near(given, _ENDS, 0.0015):
        yours = f"Your ends are {given[0]:.4f} and {given[1]:.4f}."
        require(given.tolist() != [0.77, 0.8], f"{yours} That is close: give at least three decimals.")
        require(not _near(given[::-1], _ENDS, 0.0015), f"{yours} Give the low end first.")
        usual = _WRONG_ENDS | {"spread-for-interval": list(np.quantile(_by_patient(np.mean), [0.025, 0.975]))}
        mistake = next((m for m, ends in usual.items() if _near(given, ends, 0.001)), None)
        raise Unmet(yours if mistake else f"{yours} That is not the interval asked for.", mistake)


EXERCISES = [
    PlotExercise(
        id="worst-cases",
        title="find the worst, and draw it",
        points=2,
        names=("worst", "worst_ax"),
        hints=(
            "A nodule's number is its place in `pair_dice`. Try `np.argsort([0.9, 0.2, 0.5])` to see what it gives.",
            "`worst` is the first three entries of the `argsort`. Then copy the overlay cell, and give it the masks "
            "of `nodules[worst[0]]`.",
            "Start with `fig, worst_ax = plt.subplots(...)`, and write `worst_ax` for every `ax`. With "
            "`a, b = nodules[worst[0]].masks[:2]`, the middle slice is `len(a) // 2`.",
        ),
        parts=[Part(("worst",), _worst), Part(("worst_ax",), _overlay)],
    ),
    FunctionExercise(
        id="three-dices",
        title="one nodule, three scores",
        points=2,
        names=("three_dices",),
        hints=(
            "All three scores come from two numbers for each slice: the overlap, and the two sizes added up.",
            "`.sum(axis=(1, 2))` gives one count for each slice. A slice is an empty pair when its two sizes add up "
            "to 0. For the volume, add up the counts before you divide.",
            "With `used = sizes > 0`, the slices that are left score `2 * overlap[used] / sizes[used]`. For the "
            "last score, add 1 for each empty pair to their sum, and divide by the number of all slices.",
        ),
        reference=lambda pred, target: _three_dices(pred, target),
        probes=_volumes,
        steps=_SLICE_STEPS,
        forbids=[aggregate],
        draw=ch12.slices,
        shrinks=False,
    ),
    PlotExercise(
        id="size-plot",
        title="agreement against size",
        points=2,
        names=("size_ax",),
        hints=(
            "First make a list with one diameter for each nodule. Section 12.2 does it for one mask.",
            "For a nodule `n`, the readers' mean number of voxels is `n.masks.sum() / 4`. One voxel has the volume "
            "`np.prod(n.spacing)`.",
            "Collect `diameter(volume)` for every nodule. Then copy the plot of section 12.1, and draw with "
            "`size_ax.scatter(diameters, agreement)` in place of the two lines.",
        ),
        verify=_size_plot,
    ),
    FunctionExercise(
        id="leave-one-out",
        title="a vote without the reader",
        points=2,
        names=("against_the_others",),
        hints=(
            "Each of the four readers gets a different target.",
            "`masks.sum(axis=0)` counts the votes of all four. How do you take one reader's votes away again?",
            "For each `mask` in `masks`, the others' votes are `masks.sum(axis=0) - mask`. Keep the voxels with 2 "
            "or more, and score `mask` against them with `dice`.",
        ),
        reference=lambda masks: _against_the_others(masks),
        probes=_readers,
        steps=_VOTE_STEPS,
        draw=_draw_readers,
        shrinks=False,
    ),
    ValueExercise(
        id="patient-interval",
        title="an interval over patients",
        points=2,
        names=("per_patient", "patient_ends"),
        hints=(
            "A patient is like a scene of chapter 9, and the nodules are like its views.",
            "`agreement[patients == p]` holds the scores of patient `p`, and `np.unique(patients)` lists everyone.",
            "One replicate is `rng.choice(per_patient, size=60).mean()`. Make 10,000 of them, and give them to "
            "`np.quantile` with `[0.025, 0.975]`.",
        ),
        parts=[Part(("per_patient",), _per_patient), Part(("patient_ends",), _interval)],
    ),
]
