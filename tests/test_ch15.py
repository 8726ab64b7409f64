"""Lab 15's problems for many ids, solved here with sets and fractions. The answers are model-written."""

import hashlib
import json
import math
from fractions import Fraction as F
from functools import cache
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest

from glyphlab import check, count_components, hausdorff, progress
from glyphlab.exercises import problem
from glyphlab.exercises.catalogue import exercises, labs

from .answers import right, wrong
from .course import notebook, printed

LAB = "15_review"
KEYS = [exercise.id for exercise in labs()[LAB]]
IDS = [f"s{2026000 + k}" for k in range(1000)]
each_problem = pytest.mark.parametrize("key", KEYS)


def mean(values):
    values = list(values)
    return F(sum(values)) / len(values)


def pixels(mask):
    return set(map(tuple, np.argwhere(mask).tolist()))


def iou(a, b):
    return F(len(a & b), len(a | b))


def dice(a, b):
    return F(2 * len(a & b), len(a) + len(b))


# A solver takes what the picture shows. For each name it gives the right value, under None, and the wrong ones.


def pond(pred, target):
    b, a = pixels(pred), pixels(target)
    errors, shared = F(len(a ^ b), pred.size), len(a & b)
    yield {None: 1 - errors, "error-rate": errors, "accuracy-without-tn": F(shared, pred.size)}
    yield {
        None: dice(a, b),
        "iou-for-dice": iou(a, b),
        "missing-factor-2": F(shared, len(a) + len(b)),
        "twice-over-union": F(2 * shared, len(a | b)),
        "recall": F(shared, len(a)),
        "precision": F(shared, len(b)),
    }


def tiles(cracked, score, blank, alarms):
    cracks, quiet, loud = [score] * cracked, [100] * blank, [0] * alarms
    as_one, skipped = mean(cracks + quiet + loud) / 100, mean(cracks + loud) / 100
    both = {"empty-as-zero": mean(cracks + [0] * blank + loud) / 100, "empty-targets-dropped": F(score, 100)}
    yield both | {
        None: as_one,
        "empty-skipped": skipped,
        "empty-target-as-one": mean(cracks + quiet + [100] * alarms) / 100,
        "mean-as-one-frame": (F(score, 100) + blank) / len(cracks + quiet + loud),
    }
    yield both | {None: skipped, "empty-pairs-kept": as_one, "mean-as-one-frame": F(score, 100) / len(cracks + loud)}
    yield {
        None: F(alarms, len(quiet + loud)),
        "alarms-of-all-frames": F(alarms, len(cracks + quiet + loud)),
        "share-left-blank": F(blank, len(quiet + loud)),
    }


def fields(counts, rival):
    mean_iou = mean(F(tp, tp + fp + fn) for tp, fp, fn in counts)
    mean_dice = mean(F(2 * tp, 2 * tp + fp + fn) for tp, fp, fn in counts)
    overlap, union = sum(row[0] for row in counts), sum(map(sum, counts))
    yield {None: mean_iou, "global-for-mean": F(overlap, union), "dice-for-iou": mean_dice}
    yield {
        None: F(2 * overlap, overlap + union),
        "iou-for-dice": F(overlap, union),
        "mean-for-global": mean_dice,
        "mean-converted": 2 / (1 + 1 / mean_iou),
    }
    # Two masks of 100 pixels with this Dice share `rival` pixels.
    yield {
        None: F(rival, 200 - rival),
        "dice-taken-as-iou": F(rival, 100),
        "identity-not-inverted": F(2 * rival, 100 + rival),
    }


def strip(probs, target, threshold):
    assert all(0 < p < 100 for p in probs)
    a, b = {k for k in range(10) if target[k]}, {k for k in range(10) if probs[k] > threshold}
    overlap = sum(min(p, 100 * t) for p, t in zip(probs, target, strict=True))
    union = sum(max(p, 100 * t) for p, t in zip(probs, target, strict=True))
    yield {
        None: iou(a, b),
        "soft-iou": F(overlap, union),
        "tie-as-foreground": iou(a, {k for k in range(10) if probs[k] >= threshold}),
        "cut-at-one-half": iou(a, {k for k in range(10) if probs[k] > 50}),
        "dice-for-iou": dice(a, b),
    }
    yield {None: F(overlap, union), "hard-for-soft": iou(a, b), "overlap-counted-twice": F(overlap, overlap + union)}


def street(matrix):
    def size(entries):
        return sum(matrix[t][p] for t, p in entries)

    def unions(classes, rows=(0, 1, 2)):
        return {k: size({(k, p) for p in range(3)} | {(t, k) for t in rows}) for k in classes}

    def miou(classes, rows=(0, 1, 2)):
        return mean(F(matrix[k][k], union) for k, union in unions(classes, rows).items())

    for classes, others in [((0, 1, 2), (1, 2)), ((1, 2), (0, 1, 2))]:
        yield {
            None: miou(classes),
            "other-class-list": miou(others),
            "unknown-truth-counted": miou(classes, rows=range(4)),
            "classes-pooled": F(size((k, k) for k in classes), sum(unions(classes).values())),
            "recall": mean(F(matrix[k][k], sum(matrix[k])) for k in classes),
        } | ({} if 0 in classes else {"background-row-removed": miou(classes, rows=(1, 2))})


def pieces(left, steps):
    count, left = 0, set(left)
    while left:
        count, edge = count + 1, {left.pop()}
        while edge := {(r + down, c + across) for r, c in edge for down, across in steps} & left:
            left -= edge
    return count


def dust(pred, target):
    b, a, sides = pixels(pred), pixels(target), [(0, 1), (1, 0), (0, -1), (-1, 0)]
    assert a < b
    joined = pieces(b, [*sides, (1, 1), (1, -1), (-1, 1), (-1, -1)])
    yield {None: pieces(b, sides), "corners-joined": joined, "part-not-counted": pieces(b - a, sides)}
    square = max(min((r - y) ** 2 + (c - x) ** 2 for y, x in a) for r, c in b - a)
    steps = max(min(abs(r - y) + abs(c - x) for y, x in a) for r, c in b - a)
    along = max(min(max(abs(r - y), abs(c - x)) for y, x in a) for r, c in b - a)
    slips = {"steps-for-distance": steps, "distance-along-one-axis": along, "distance-squared": square}
    yield {None: math.sqrt(square), "one-direction-only": 0, **slips}


def leaves(views, replicate):
    assert all(0 <= score <= 100 for _, *scores in views for score in scores)
    old, new = ({p: mean(row[k] for row in views if row[0] == p) / 100 for p in "ABC"} for k in (1, 2))

    def gain(plants):
        return mean(new[p] for p in plants) - mean(old[p] for p in plants)

    yield {None: mean(new.values()), "views-as-units": mean(row[2] for row in views) / 100}
    yield {
        None: gain(replicate),
        "repeats-lost": gain(set(replicate)),
        "test-set-for-replicate": gain("ABC"),
        "views-as-units": mean(row[2] - row[1] for p in replicate for row in views if row[0] == p) / 100,
        "old-minus-new": -gain(replicate),
    }


def song(expert, detector, truck, length):
    whole = set(range(length))
    known = whole - set(range(*truck))
    a, reports = {s for span in expert for s in range(*span)}, [s for span in detector for s in range(*span)]
    b, twice = set(reports) & known, sum(s in a for s in reports)
    assert a < known and set(reports) < whole
    yield {
        None: iou(a, b),
        "unknown-truth-counted": iou(a, set(reports)),
        "element-counted-twice": F(twice, len(a) + sum(s in known for s in reports) - twice),
        "dice-for-iou": dice(a, b),
        "recall": F(len(a & b), len(a)),
        "precision": F(len(a & b), len(b)),
    }
    yield {None: iou(a, known), "unknown-truth-counted": iou(a, whole), "dice-for-iou": dice(a, known), "recall": 1}


@cache
def drawn(key, student):
    return exercises()[key].problem(student)


@cache
def solved(key, student):
    solver = globals()[key.removeprefix("review-")]
    return [{name: float(value) for name, value in part.items()} for part in solver(*drawn(key, student).shown)]


def answers(key, student):
    return [part[None] for part in solved(key, student)]


def slips(key, student):
    """Each mistake, with an answer that is right but for it."""
    good = answers(key, student)
    for k, part in enumerate(solved(key, student)):
        yield from ((name, [*good[:k], value, *good[k + 1 :]]) for name, value in part.items() if name)


for key in KEYS:
    for student in ("example", "ada"):
        right(key, student, *answers(key, student))
        right(key, student, *(round(value, 3) for value in answers(key, student)))
        for name, values in slips(key, student):
            wrong(key, name, student, *values)
    wrong(key, None, "...", *answers(key, "example"))


@each_problem
def test_a_thousand_ids_have_answers_and_mistakes_that_stand_apart(key):
    for student in IDS:
        for ours, theirs in zip(solved(key, student), drawn(key, student).answers, strict=True):
            assert ours == {None: float(theirs.right)} | {m: float(value) for m, value in theirs.usual.items()}
            assert all(abs(one - other) > 0.002 for one, other in combinations(ours.values(), 2))
            assert all(value != round(ours[None], 2) for name, value in ours.items() if name)
            assert all(abs(value - 100 * ours[None]) > 0.002 for value in ours.values())
    assert len({str(solved(key, student)) for student in IDS}) > 200


@each_problem
def test_the_diagnoses_work_on_a_students_own_rounded_numbers(key):
    for student in IDS[:25]:
        assert check(key, student, *(round(value, 3) for value in answers(key, student))).passed
        for name, values in slips(key, student):
            assert check(key, student, *(round(value, 3) for value in values)).mistakes == (name,)


def test_copied_answers_earn_little():
    """Over all pairs of ids. Each number is worth one point, and nothing farther than 0.001 from it passes."""
    assert all(exercise.points == len(exercise.names) for exercise in labs()[LAB])
    columns = np.array([[value for key in KEYS for value in answers(key, student)] for student in IDS]).T
    others = ~np.eye(len(IDS), dtype=bool)
    share = np.mean([(abs(column - column[:, None]) < 0.001)[others].mean() for column in columns])
    assert share < 0.03


def test_the_dust_agrees_with_the_measures_of_chapter_8():
    for student in IDS[:25]:
        pred, target = drawn("review-dust", student).shown
        expected = [count_components(pred, connectivity=4), hausdorff(pred, target)]
        assert answers("review-dust", student) == pytest.approx(expected)


def test_an_id_gives_the_same_problems_everywhere():
    shown = [drawn(key, student).shown for key in KEYS for student in ["example", "zoë", "李雷", *IDS]]
    digest = hashlib.sha256(json.dumps(shown, default=np.ndarray.tolist).encode()).hexdigest()
    assert digest == "ff6237d47d69661edced56fba225b8704cb68f70f408e98d6dcdfb435f2299e2"


@pytest.mark.parametrize(
    "forms",
    [
        ("ab12", " AB12\t", "Ab12\u00a0"),
        ("12345", 12345, np.int64(12345), "１２３４５"),
        ("zoë", "ZOE\u0308"),
        (str(7**30), 7**30),
    ],
    ids=["case", "number", "accent", "long"],
)
def test_forms_of_one_id(forms):
    for key in KEYS:
        assert len({problem(key, form) for form in forms}) == 1
        assert all(check(key, form, *answers(key, forms[0])).passed for form in forms)


@pytest.mark.parametrize("nothing", ["...", "", "  ", "…", ..., None, True, 1.5, ["ada"]])
def test_no_id_shows_no_problem_and_asks_for_one(nothing):
    assert "Type your id" in str(problem("review-pond", nothing)) and "Picture" not in str(problem(KEYS[0], nothing))
    blank, tried = check("review-pond", nothing, ..., ...), check("review-pond", nothing, 0.5, ...)
    assert (blank.status, tried.status) == ("blank", "wrong") and all("Type your id" in str(f) for f in (blank, tried))


def test_only_personal_exercises_have_a_problem_to_show():
    assert "the same for all" in str(problem("iou", "ada"))
    assert 'Did you mean `"review-pond"`' in str(problem("review-pnod", "ada"))


@each_problem
def test_pictures_fit_and_keep_an_id_as_text(key):
    for student in ['</text><b a="&">\x00\ud800', "W" * 500, *IDS[:10]]:
        svg = ElementTree.fromstring(problem(key, student).svg())
        assert float(svg.get("width")) <= 640 and not [node for node in svg.iter() if node.tag.endswith("}b")]


def test_the_lab_asks_for_the_id_and_the_solutions_say_whose_theirs_is():
    blank, solution = (
        [c for c in notebook(folder, LAB).cells if c.cell_type == "code"] for folder in ("lab", "solutions")
    )
    assert blank[0].source.endswith('\nstudent_id = "..."') and solution[0].source.endswith('\nstudent_id = "example"')
    assert all("published solutions" in printed(cell) for cell in solution if cell.source.startswith("check("))
    assert "published" not in str(check("review-pond", "ada", *answers("review-pond", "ada")))


def test_progress_is_that_of_the_id_in_use():
    check("review-pond", "first", *answers("review-pond", "first"))
    check("review-dust", "second", ..., ...)
    assert progress(15).heading == "Progress: 0 of 18 checked points, for the id “second”"
    check("review-dust", "First", ..., ...)
    assert progress(15).heading.startswith("Progress: 2 of 18")
