"""Chapter 12: model-written answers to its exercises, and its pictures against plain NumPy."""

import re
from itertools import combinations, pairwise

import numpy as np
import pytest
from matplotlib.figure import Figure

from glyphlab import check, count_pixels, scene_bootstrap
from glyphlab.data import load_nodules
from glyphlab.viz.chapters import ch12

from .answers import right, wrong
from .course import notebook, printed

NODULES = load_nodules()
PATIENTS = np.array([n.patient for n in NODULES])


def dice(a, b):
    return 2 * np.sum(a & b) / (np.sum(a) + np.sum(b))


def iou(a, b):
    return np.sum(a & b) / np.sum(a | b)


PAIR = np.array([dice(*n.masks[:2]) for n in NODULES])
AGREEMENT = np.array([np.mean([dice(a, b) for a, b in combinations(n.masks, 2)]) for n in NODULES])


def plotted(draw, x="diameter (mm)", y="Dice", alt="Nodule 46 is small, and the two readers differ."):
    ax = Figure().subplots()
    draw(ax)
    ax.set(xlabel=x, ylabel=y)
    ax.figure.set_label(alt)  # as viz.plot does, without the time that drawing takes
    return ax


def image(values, **labels):
    return plotted(lambda ax: ax.imshow(values), **labels)


ORDER = sorted(range(110), key=lambda k: PAIR[k])
A, B = NODULES[ORDER[0]].masks[:2]
OVERLAY = image(np.where(A[4], 1, 0) + np.where(B[4], 2, 0))
right("worst-cases", ORDER[:3], OVERLAY)
right("worst-cases", tuple(ORDER[:3]), plotted(lambda ax: ax.pcolormesh(A[4] + 2.0 * B[4])))
wrong("worst-cases", "best-for-worst", ORDER[-3:], OVERLAY)
wrong("worst-cases", "scores-for-nodules", np.sort(PAIR)[:3], OVERLAY)
wrong("worst-cases", "worst-not-first", sorted(ORDER[:3]), OVERLAY)
wrong("worst-cases", "overlay-loses-a-kind", ORDER[:3], image(A[4] + B[4]))
wrong("worst-cases", "overlay-of-another-slice", ORDER[:3], image(A[6] + 2 * B[6]))
wrong("worst-cases", "alt-text-not-updated", ORDER[:3], image(A[4] + 2 * B[4], alt="The middle slice of nodule 0."))
wrong("worst-cases", "axes-not-labelled", ORDER[:3], image(A[4] + 2 * B[4], y=""))
wrong("worst-cases", None, np.argsort(AGREEMENT)[:3], OVERLAY)
wrong("worst-cases", None, ORDER[:3], image(NODULES[0].masks[0, 6] + 2 * NODULES[0].masks[1, 6]))


def looped(score=dice, keep=lambda p, t: p.any() or t.any(), empty=lambda p, t: not (p | t).any(), value=1):
    def answer(pred, target):
        pairs = list(zip(pred, target, strict=True))
        kept = [score(p, t) for p, t in pairs if keep(p, t)]
        return score(pred, target), np.mean(kept), np.mean([value if empty(p, t) else score(p, t) for p, t in pairs])

    return answer


def with_nan(pred, target):
    each = count_pixels(pred, target).dice
    return [dice(pred, target), np.nanmean(each), np.nan_to_num(each, nan=1).mean()]


@right("three-dices")
def with_sets(pred, target):
    p, t = ({tuple(voxel) for voxel in np.argwhere(mask)} for mask in (pred, target))
    used = {voxel[0] for voxel in p | t}
    total = sum(2 * sum(v[0] == k for v in p & t) / sum(v[0] == k for v in [*p, *t]) for k in used)
    return 2 * len(p & t) / (len(p) + len(t)), total / len(used), (total + len(pred) - len(used)) / len(pred)


right("three-dices", looped())
right("three-dices", with_nan)
for mistake, answer in [
    ("slices-for-volume", lambda p, t: [with_nan(p, t)[k] for k in (1, 1, 2)]),
    ("slice-rules-swapped", lambda p, t: [with_nan(p, t)[k] for k in (0, 2, 1)]),
    ("empty-slices-kept", lambda p, t: [with_nan(p, t)[k] for k in (0, 2, 2)]),
    ("sliced-along-another-axis", lambda p, t: with_nan(p.T, t.T)),
    ("iou-for-dice", looped(iou)),
    ("missing-factor-2", looped(lambda p, t: dice(p, t) / 2)),
    ("twice-over-union", looped(lambda p, t: 2 * (p & t).sum() / (p + t).sum())),
    ("empty-targets-dropped", looped(keep=lambda p, t: t.any())),
    ("empty-predictions-dropped", looped(keep=lambda p, t: p.any())),
    ("zero-scores-dropped", looped(keep=lambda p, t: (p & t).any())),
    ("empty-target-as-one", looped(empty=lambda p, t: not t.any())),
    ("either-empty-as-one", looped(empty=lambda p, t: not p.any() or not t.any())),
    ("empty-nan", looped(empty=lambda p, t: False)),
    ("empty-as-zero", looped(value=0)),
    ("empty-targets-dropped empty-target-as-one", looped(keep=lambda p, t: t.any(), empty=lambda p, t: not t.any())),
    ("iou-for-dice empty-as-zero", looped(iou, value=0)),
]:
    wrong("three-dices", mistake, answer)

COUNTS = np.array([n.masks.sum(axis=(1, 2, 3)) for n in NODULES])
VOLUMES = COUNTS * np.array([[n.spacing[0] * n.spacing[1] * n.spacing[2]] for n in NODULES])


def across(volume):
    return 2 * (3 * volume / 4 / np.pi) ** (1 / 3)


def dots(x, y=AGREEMENT, **labels):
    return plotted(lambda ax: ax.scatter(x, y), **labels)


MM = across(VOLUMES.mean(axis=1))
right("size-plot", plotted(lambda ax: ax.plot(MM[::-1], AGREEMENT[::-1], "o"), x="Size in millimetres"))
right("size-plot", plotted(lambda ax: [ax.axhline(0.79), *map(ax.plot, MM, AGREEMENT, "o" * 110)]))
wrong("size-plot", "size-on-the-y-axis", dots(AGREEMENT, MM))
wrong("size-plot", "diameter-in-voxels", dots(across(COUNTS.mean(axis=1))))
wrong("size-plot", "radius-for-diameter", dots(MM / 2))
wrong("size-plot", "volume-for-diameter", dots(VOLUMES.mean(axis=1)))
wrong("size-plot", "four-volumes-added", dots(across(VOLUMES.sum(axis=1))))
wrong("size-plot", "one-readers-volume", dots(across(VOLUMES[:, 0])))
wrong("size-plot", "diameters-averaged", dots(across(VOLUMES).mean(axis=1)))
wrong("size-plot", "nodules-joined", plotted(lambda ax: ax.plot(MM, AGREEMENT)))
wrong("size-plot", "nodules-joined", plotted(lambda ax: ax.plot(MM[1:], AGREEMENT[1:], MM[:1], AGREEMENT[:1])))
right("size-plot", plotted(lambda ax: (ax.scatter(MM, AGREEMENT), ax.plot(MM[:2], AGREEMENT[:2]))))
wrong("size-plot", "axis-without-unit", plotted(lambda ax: ax.scatter(MM, AGREEMENT), x="diameter"))
wrong("size-plot", "axis-without-unit", plotted(lambda ax: ax.scatter(MM, AGREEMENT), x="volume (mm³)"))
wrong("size-plot", "one-spacing-for-all", dots(across(COUNTS.mean(axis=1) * np.prod(NODULES[0].spacing))))
wrong("size-plot", "no-alt-text", dots(MM, alt="A plot"))
wrong("size-plot", None, dots(MM, PAIR))
wrong("size-plot", None, plotted(lambda ax: None))


def others(masks, k):
    return [mask for j, mask in enumerate(masks) if j != k]


def voted(target, score=dice):
    return lambda masks: [score(masks[k], target(masks, k)) for k in range(4)]


def majority(masks, k):
    a, b, c = others(masks, k)
    return a & b | a & c | b & c


right("leave-one-out", voted(majority))
right("leave-one-out", voted(lambda m, k: np.mean(others(m, k), axis=0) > 0.5))
right("leave-one-out", lambda m: np.array([dice(m[k], np.roll(m, -k, axis=0)[1:].sum(0) > 1) for k in range(4)]))
for mistake, answer in [
    ("own-vote-counted", voted(lambda m, k: m.sum(0) >= 2)),
    ("own-vote-counted other-number-of-votes", voted(lambda m, k: m.sum(0) >= 3)),
    ("other-number-of-votes", voted(lambda m, k: sum(others(m, k)) > 2)),
    ("same-reader-left-out", voted(lambda m, k: majority(m, 0))),
    ("pairs-for-vote", lambda m: [np.mean([dice(m[k], other) for other in others(m, k)]) for k in range(4)]),
    ("readers-averaged", lambda m: np.mean(voted(majority)(m))),
    ("iou-for-dice", voted(majority, iou)),
    ("recall", voted(majority, lambda p, t: (p & t).sum() / t.sum())),
    ("precision", voted(majority, lambda p, t: (p & t).sum() / p.sum())),
]:
    wrong("leave-one-out", mistake, answer)

GROUPS = [AGREEMENT[p == PATIENTS] for p in dict.fromkeys(PATIENTS[::-1])]
MEANS = [group.mean() for group in GROUPS]


def ends(values, seed=0, tail=2.5):
    replicates = np.random.default_rng(seed).choice(values, (10_000, len(values))).mean(axis=1)
    return np.percentile(replicates, [tail, 100 - tail])


ENDS = ends(MEANS)
right("patient-interval", MEANS, ENDS)
right("patient-interval", np.round(MEANS, 3), (0.770, 0.804))
wrong("patient-interval", "one-value-per-nodule nodules-resampled", AGREEMENT, ends(AGREEMENT))
wrong("patient-interval", "one-nodule-per-patient", dict(zip(PATIENTS, AGREEMENT, strict=True)).values(), ENDS)
wrong("patient-interval", "nodules-added", [group.sum() for group in GROUPS], ENDS)
wrong("patient-interval", "spread-for-interval", MEANS, np.percentile(MEANS, [2.5, 97.5]))
wrong("patient-interval", "patients-at-90", MEANS, ends(MEANS, tail=5))
wrong("patient-interval", None, MEANS, (0.77, 0.80))
wrong("patient-interval", None, MEANS, ENDS[::-1])


def test_any_seed_gives_a_right_interval():
    for seed in range(30):
        ours = scene_bootstrap(AGREEMENT, PATIENTS, seed=seed)
        for answer in (ends(MEANS, seed).round(3), (ours.low, ours.high)):
            assert check("patient-interval", MEANS, answer).passed


def test_each_part_earns_its_half():
    assert check("worst-cases", ORDER[:3], ...).share == check("patient-interval", ..., ENDS).share == 0.5


def test_the_menu_runs_from_the_worst_agreement_to_the_best():
    offered = [number for _, number in ch12.four_readers().controls["number"].options]
    assert offered == sorted(offered, key=lambda k: AGREEMENT[k])
    assert (offered[0], offered[-1]) == (AGREEMENT.argmin(), AGREEMENT.argmax())


def test_every_step_of_a_control_changes_the_picture_and_its_alt_text():
    shown, seen = ch12.four_readers(), []
    menu, slider = shown.controls.values()
    for _, number in menu.options:
        menu.value = number
        masks = NODULES[number].masks
        assert slider.max == masks.shape[1] - 1 and all(mask[slider.value].any() for mask in masks)
        for index in range(slider.max + 1):
            slider.value = index
            seen.append(shown.picture)
            assert re.findall(r"(\d+) voxels here", shown.picture.alt) == [str(m[index].sum()) for m in masks]
    assert all(a.alt != b.alt and a.body != b.body and a.width <= 612 for a, b in pairwise(seen))


@pytest.mark.parametrize(("number", "index"), [(71, 17), (8, 8), (81, 4)])
def test_each_outline_has_its_own_dashes_and_encloses_its_mask(number, index):
    masks = NODULES[number].masks[:, index]
    paths = re.findall(r'd="([^"]*)" fill="none".*?dasharray="(.*?)"', ch12.outlines(NODULES[number], index).body)[:4]
    assert len({dashes for _, dashes in paths}) == 4
    for (path, _), mask in zip(paths, masks, strict=True):
        loops = [np.array(loop.split(), float).reshape(-1, 2).T for loop in re.findall("M(.*?)z", path)]
        area = sum(x @ np.roll(y, -1) - y @ np.roll(x, -1) for x, y in loops) / 2  # the shoelace formula
        assert area / (300 / max(mask.shape)) ** 2 == pytest.approx(mask.sum(), rel=0.01)


def test_the_lesson_shows_the_values_of_plain_numpy():
    outputs = [printed(cell) for cell in notebook("solutions", "12_real_scans").cells]
    for words, values in [
        ("all voxels pooled", ["0.71", "0.79", "0.83", "0.85"]),
        ("2 of the other 3", ["0.79", "0.82", "0.87"]),
        ("nodules 14, mean agreement", ["0.71", "0.78", "0.82"]),
    ]:
        (text,) = (text for text in outputs if words in text)
        assert re.findall(r"0\.\d+", text[text.index("[Picture") :]) == values
