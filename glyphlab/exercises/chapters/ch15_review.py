"""Lab 15: eight problems that are drawn from the student's id.

Scores are drawn in whole hundredths and worked out in fractions, so every machine keeps the same draws.
Any change to a draw or to its usual mistakes may give an id other problems; the tests pin them.
"""

from fractions import Fraction
from itertools import accumulate, product
from math import sqrt
from statistics import mean

import numpy as np

from ...viz.chapters import ch15
from ..personal import Answer, Draw, PersonalExercise, Problem


def _iou(tp: int, fp: int, fn: int) -> Fraction:
    return Fraction(tp, tp + fp + fn)


def _dice(tp: int, fp: int, fn: int) -> Fraction:
    return _iou(2 * tp, fp, fn)


def _to_dice(iou: Fraction) -> Fraction:
    return 2 * iou / (1 + iou)


def _one_sided(tp: int, fp: int, fn: int) -> dict[str, Fraction]:
    return {"recall": _iou(tp, 0, fn), "precision": _iou(tp, fp, 0)}


def _pond(draw: Draw) -> Problem:
    pred, target = np.zeros((2, draw.number(7, 9), draw.number(10, 14)), bool)
    for mask in (pred, target):
        top, left = draw.number(0, 2), draw.number(1, 4)
        mask[top : top + draw.number(4, 5), left : left + draw.number(5, 6)] = True
        mask[top, left : left + draw.number(0, 2)] = False
    tp, fp, fn = (int(pixels.sum()) for pixels in (pred & target, pred & ~target, ~pred & target))
    wrong = Fraction(fp + fn, pred.size)
    slips = {"iou-for-dice": _iou(tp, fp, fn), "missing-factor-2": _dice(tp, fp, fn) / 2}
    slips |= {"twice-over-union": 2 * _iou(tp, fp, fn), **_one_sided(tp, fp, fn)}
    accuracy = Answer(1 - wrong, {"accuracy-without-tn": Fraction(tp, pred.size), "error-rate": wrong})
    return Problem((pred, target), [accuracy, Answer(_dice(tp, fp, fn), slips)])


def _tiles(draw: Draw) -> Problem:
    shown = cracked, score, blank, alarms = [draw.number(*ends) for ends in [(11, 39), (45, 89), (60, 190), (6, 45)]]
    each, clean = Fraction(score, 100), blank + alarms
    total, frames = cracked * each, cracked + clean
    as_one, skipped = (total + blank) / frames, total / (cracked + alarms)
    either = {"empty-as-zero": total / frames, "empty-targets-dropped": each}
    slips = {"empty-target-as-one": (total + clean) / frames, "mean-as-one-frame": (each + blank) / frames}
    rate = Fraction(alarms, clean)
    answers = [
        Answer(as_one, {"empty-skipped": skipped, **slips, **either}),
        Answer(skipped, {"empty-pairs-kept": as_one, "mean-as-one-frame": each / (cracked + alarms), **either}),
        Answer(rate, {"alarms-of-all-frames": Fraction(alarms, frames), "share-left-blank": 1 - rate}),
    ]
    return Problem(tuple(shown), answers)


def _fields(draw: Draw) -> Problem:
    sizes = draw.some_of([(3, 15), (20, 90), (150, 600)], 3)
    counts = [(draw.number(*size), draw.number(4, 70), draw.number(2, 50)) for size in sizes]
    pooled, rival = [sum(column) for column in zip(*counts, strict=True)], draw.number(55, 92)
    mean_iou, mean_dice = mean(_iou(*row) for row in counts), mean(_dice(*row) for row in counts)
    slips = {"mean-for-global": mean_dice, "mean-converted": _to_dice(mean_iou)}
    theirs = Fraction(rival, 100)
    answers = [
        Answer(mean_iou, {"global-for-mean": _iou(*pooled), "dice-for-iou": mean_dice}),
        Answer(_dice(*pooled), {"iou-for-dice": _iou(*pooled), **slips}),
        Answer(theirs / (2 - theirs), {"dice-taken-as-iou": theirs, "identity-not-inverted": _to_dice(theirs)}),
    ]
    return Problem((counts, rival), answers)


def _strip(draw: Draw) -> Problem:
    threshold, start, length = draw.one_of([30, 35, 40, 60, 65, 70]), draw.number(1, 3), draw.number(4, 6)
    target = [int(start <= k < start + length) for k in range(10)]
    probs = [5 * (draw.number(5, 19) if inside else draw.number(1, 15)) for inside in target]
    probs[draw.number(0, 9)] = threshold

    def above(cut: int) -> Fraction:
        tp = sum(inside for prob, inside in zip(probs, target, strict=True) if prob > cut)
        return _iou(tp, sum(prob > cut for prob in probs) - tp, length - tp)

    overlap, both = sum(probs[start : start + length]), sum(probs) + 100 * length
    hard, soft = above(threshold), Fraction(overlap, both - overlap)
    slips = {"tie-as-foreground": above(threshold - 1), "cut-at-one-half": above(50), "dice-for-iou": _to_dice(hard)}
    answers = [
        Answer(hard, {"soft-iou": soft, **slips}),
        Answer(soft, {"hard-for-soft": hard, "overlap-counted-twice": Fraction(overlap, both)}),
    ]
    return Problem((probs, target, threshold), answers)


def _street(draw: Draw) -> Problem:
    matrix = [[draw.number(3, 40) for _ in range(3)] for _ in range(4)]
    for k, size in enumerate([(500, 900), (90, 250), (20, 80)]):
        matrix[k][k] = draw.number(*size)

    def counts(k: int, rows: range) -> tuple[int, int, int]:
        return matrix[k][k], sum(matrix[r][k] for r in rows if r != k), sum(matrix[k]) - matrix[k][k]

    def miou(classes: range, rows: range = range(3)) -> Fraction:
        return mean(_iou(*counts(k, rows)) for k in classes)

    def slips(classes: range) -> dict[str, Fraction]:
        each = [counts(k, range(3)) for k in classes]
        return {
            "unknown-truth-counted": miou(classes, rows=range(4)),
            "classes-pooled": _iou(*map(sum, zip(*each, strict=True))),
            "recall": mean(_iou(tp, 0, fn) for tp, _, fn in each),
        }

    every, objects = range(3), range(1, 3)
    answers = [
        Answer(miou(every), {"other-class-list": miou(objects), **slips(every)}),
        Answer(
            miou(objects),
            {"other-class-list": miou(every), "background-row-removed": miou(objects, rows=objects), **slips(objects)},
        ),
    ]
    return Problem((matrix,), answers)


_SPOTS = ([[1, 0], [0, 0]], [[1, 1], [0, 0]], [[0, 1], [1, 1]])
_CORNER_SPOTS = ([[1, 0], [0, 1]], [[0, 1], [1, 0]])


def _dust(draw: Draw) -> Problem:
    """Spots lie on a lattice with a step of 3, so that none touches another, or the target."""
    pred, target = np.zeros((2, 11, 20), bool)
    bottom, right = draw.number(2, 4), draw.number(3, 7)
    target[1 : bottom + 1, 1 : right + 1] = True
    places = [(r, c) for r, c in product(range(0, 11, 3), range(0, 20, 3)) if r > 4 or c > 7]
    plain, split = draw.number(1, 5), draw.number(1, 4)
    for k, (r, c) in enumerate(draw.some_of(places, plain + split)):
        pred[r : r + 2, c : c + 2] = draw.one_of(_SPOTS if k < plain else _CORNER_SPOTS)
    gaps = [(max(r - bottom, 1 - r, 0), max(c - right, 1 - c, 0)) for r, c in np.argwhere(pred).tolist()]
    square = max(down**2 + across**2 for down, across in gaps)
    answers = [
        Answer(1 + plain + 2 * split, {"corners-joined": 1 + plain + split, "part-not-counted": plain + 2 * split}),
        Answer(
            sqrt(square),
            {
                "steps-for-distance": max(map(sum, gaps)),
                "distance-along-one-axis": max(map(max, gaps)),
                "distance-squared": square,
                "one-direction-only": 0,
            },
        ),
    ]
    flip = np.s_[:: draw.one_of([1, -1]), :: draw.one_of([1, -1])]
    return Problem(((pred | target)[flip], target[flip]), answers)


def _leaves(draw: Draw) -> Problem:
    views = []
    for plant, photos in zip("ABC", draw.some_of([1, 2, 3], 3), strict=True):
        level, gain = draw.number(35, 75), draw.number(-8, 16)
        views += [(plant, level + draw.number(-4, 4), level + gain + draw.number(-4, 4)) for _ in range(photos)]
    twice, once = draw.some_of("ABC", 2)
    replicate = draw.some_of([twice, twice, once], 3)
    news = {plant: [Fraction(new, 100) for p, _, new in views if p == plant] for plant in "ABC"}
    gains = {plant: [Fraction(new - old, 100) for p, old, new in views if p == plant] for plant in "ABC"}
    gain_in_replicate = mean(mean(gains[plant]) for plant in replicate)
    slips = {
        "repeats-lost": (mean(gains[twice]) + mean(gains[once])) / 2,
        "test-set-for-replicate": mean(map(mean, gains.values())),
        "views-as-units": mean(gain for plant in replicate for gain in gains[plant]),
        "old-minus-new": -gain_in_replicate,
    }
    estimate = Answer(mean(map(mean, news.values())), {"views-as-units": mean(Fraction(new, 100) for *_, new in views)})
    return Problem((views, replicate), [estimate, Answer(gain_in_replicate, slips)])


def _song(draw: Draw) -> Problem:
    """The first two reports overlap inside the first song, and the third runs on into the truck's noise."""
    t = list(accumulate(draw.number(3, 24) for _ in range(13)))
    expert, detector = [(t[0], t[4]), (t[6], t[8])], [(t[1], t[3]), (t[2], t[5]), (t[7], t[10])]
    tp, fp, fn = t[4] - t[1] + t[8] - t[7], t[5] - t[4] + t[9] - t[8], t[1] - t[0] + t[7] - t[6]
    sung, known = tp + fn, t[12] - (t[11] - t[9])
    slips = {
        "unknown-truth-counted": _iou(tp, fp + t[10] - t[9], fn),
        "element-counted-twice": _iou(tp + t[3] - t[2], fp, fn - (t[3] - t[2])),
        "dice-for-iou": _dice(tp, fp, fn),
    }
    always = Fraction(sung, known)
    answers = [
        Answer(_iou(tp, fp, fn), slips | _one_sided(tp, fp, fn)),
        Answer(always, {"unknown-truth-counted": Fraction(sung, t[12]), "dice-for-iou": _to_dice(always), "recall": 1}),
    ]
    return Problem((expert, detector, (t[9], t[11]), t[12]), answers)


EXERCISES = [
    PersonalExercise(
        id="review-pond",
        title="score one image",
        points=2,
        names=("pond_accuracy", "pond_dice"),
        hints=(
            "Start with the four counts. You can find TN without counting it.",
            "Accuracy looks at every pixel. Dice looks only at the pixels that one of the masks marks.",
            "Accuracy is (TP + TN) / (rows × columns). Dice is 2 TP / (2 TP + FP + FN). See sections 1.4 and 2.3.",
        ),
        make=_pond,
        picture=ch15.pond,
    ),
    PersonalExercise(
        id="review-tiles",
        title="mostly clean frames",
        points=3,
        names=("mean_as_one", "mean_skip", "alarm_rate"),
        hints=(
            "Only one row of the table holds empty pairs. What does a frame in each of the other rows score?",
            "A mean times its number of frames is the sum of their scores. A false alarm scores 0 under both rules.",
            "Counting as 1 adds the empty pairs to the sum and to the number of frames. Skipping adds them to "
            "neither. The rate is a share of the clean frames alone. See sections 4.2 and 4.5.",
        ),
        make=_tiles,
        picture=ch15.tiles,
    ),
    PersonalExercise(
        id="review-fields",
        title="compare with another team",
        points=3,
        names=("our_iou", "our_dice", "their_iou"),
        hints=(
            "For each score, ask which comes first: dividing or adding.",
            "The mean needs one IoU for each row. The global score needs the total of each column.",
            "A global score comes from one set of counts, so J = D / (2 − D) holds for it. See sections 3.4 and 5.2.",
        ),
        make=_fields,
        picture=ch15.fields,
    ),
    PersonalExercise(
        id="review-strip",
        title="a row of probabilities",
        points=2,
        names=("strip_iou", "strip_soft_iou"),
        hints=(
            "Write the mask down first, as 0s and 1s. Only one of the two scores uses it.",
            "A pixel that equals the threshold is background. For soft IoU, each pixel counts as its probability.",
            "The soft overlap is the sum of the probabilities on the target. The soft union is the sum of all the "
            "probabilities, plus the target's size, minus that overlap. See sections 6.1 and 6.2.",
        ),
        make=_strip,
        picture=ch15.strip,
    ),
    PersonalExercise(
        id="review-street",
        title="two numbers called mIoU",
        points=2,
        names=("street_all", "street_objects"),
        hints=(
            "One row of the table is not used at all. Which?",
            "Without the void row, a class's IoU is diagonal / (row sum + column sum − diagonal).",
            "Find the three IoUs once. Average all three, and then only the last two. See sections 7.5 and 7.8.",
        ),
        make=_street,
        picture=ch15.street,
    ),
    PersonalExercise(
        id="review-dust",
        title="pieces and distance",
        points=2,
        names=("dust_pieces", "dust_hausdorff"),
        hints=(
            "The prediction is every TP and FP pixel, so the large block is one of its pieces.",
            "A shared corner joins nothing here. For the distance, find the FP pixel that is farthest from the block.",
            "Count the rows and the columns from that pixel to the nearest pixel of the block. Square both, add "
            "them, and take the root. If two pixels seem equally far, try both. See sections 8.2 and 8.4.",
        ),
        make=_dust,
        picture=ch15.dust,
    ),
    PersonalExercise(
        id="review-leaves",
        title="one replicate",
        points=2,
        names=("leaves_estimate", "leaves_gain"),
        hints=(
            "What was chosen independently: the photos or the plants?",
            "First give each plant one score for each model: the mean of its photos.",
            "Subtract old from new for each plant. Average those gains over the three draws, so that a plant that "
            "is drawn twice counts twice. See sections 9.1 and 9.4.",
        ),
        make=_leaves,
        picture=ch15.leaves,
    ),
    PersonalExercise(
        id="review-song",
        title="score a sound detector",
        points=2,
        names=("song_iou", "always_iou"),
        hints=(
            "Draw a time line, with one row for the expert and one for the detector. What takes the place of a pixel?",
            "Treat each second as a pixel. A second that is reported twice is still one second. What did chapter 7 "
            "do with pixels whose truth is unknown?",
            "Remove the truck's seconds from everything. Then divide the seconds in both sets by the seconds in "
            "either. In Python, `set(range(start, end))` holds the seconds of one row. See section 7.5.",
        ),
        make=_song,
        picture=ch15.song,
    ),
]
