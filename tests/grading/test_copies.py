"""Copies are found, and work that is alike by nature is not."""

import base64
import itertools
import random
import re
from collections import Counter
from pathlib import Path

import pytest

from glyphlab.course.build import with_edition
from glyphlab.course.reading import MISPLACED, Cell, written_answers
from glyphlab.exercises.catalogue import exercises
from glyphlab.grading import copies
from glyphlab.grading.copies import SOLUTIONS, Match, Work, find, marked, solution_text, text_of

from ..course import LABS, notebook
from .copied_class import LAB, errors, generated, independent, reworded

_PARTS = Path(__file__).with_name("independent_answers.md").read_text(encoding="utf-8").split("\n# ")[1:]
WRITTEN = {question: text.split("\n---\n") for question, _, text in (part.partition("\n") for part in _PARTS)}
ESSAY = WRITTEN["F5-protocol"][3]


def work(folder, lab=LAB, edit=lambda cell: cell.source):
    cells = [Cell(cell.cell_type, edit(cell)) for cell in notebook(folder, lab).cells]
    return Work(written_answers(lab, cells), cells)


def tidied(cell):
    rubric = cell.cell_type == "markdown" and "solution" in cell.metadata.get("tags", [])
    return "" if rubric else re.sub(r" *# \w+ SOLUTION\n?", "", cell.source)


def answering(question, *texts):
    return [(f"s{number}", Work({question: text}, [])) for number, text in enumerate(texts)]


@pytest.mark.parametrize("seed", range(3))
def test_in_a_class_of_300_every_copy_is_found_and_nothing_else(seed):
    works, planted = generated(300, seed)
    matches = find(LAB, iter(works.items()))
    assert errors(matches, planted) == ([], [])
    pairs = {match for match in matches if match.other != SOLUTIONS}
    assert pairs == {Match(other, student, what, share) for student, other, what, share in pairs}
    assert len(matches) <= 2 * len(planted)


@pytest.mark.parametrize("count", [30, 300])
def test_answers_made_only_of_common_phrases_are_not_raised(count):
    rng = random.Random(0)
    assert find(LAB, [(f"s{number}", independent(rng, own_words=False)) for number in range(count)]) == []


@pytest.mark.parametrize("question", WRITTEN)
def test_separately_written_answers_match_nothing_until_one_is_copied(question):
    texts = WRITTEN[question]
    for group in [texts, *itertools.combinations(texts, 2)]:
        assert find(LAB, answering(question, *group)) == []
    found = find(LAB, answering(question, *texts, reworded(texts[1], random.Random(0))))
    assert [match[:3] for match in found] == [("s1", "s12", question), ("s12", "s1", question)]


@pytest.mark.parametrize("lab", LABS)
def test_the_solutions_are_known_and_the_blank_lab_is_not(lab):
    works = {"as-is": work("solutions", lab), "tidied": work("solutions", lab, tidied), "blank": work("lab", lab)}
    copiers = ["as-is"] if lab == LABS[0] else ["as-is", "tidied"]  # the first lab's answer is one number
    assert [match[:3] for match in find(lab, works.items())] == [(student, SOLUTIONS, "") for student in copiers]


def test_pasted_answers_are_reported_against_the_solutions_alone():
    pasted = Work(work("solutions").answers, work("lab").cells)
    expected = [(student, SOLUTIONS, question) for student in "ab" for question in sorted(pasted.answers)]
    assert [match[:3] for match in find(LAB, [("a", pasted), ("b", pasted)])] == expected


def test_a_whole_copy_is_one_match():
    one = independent(random.Random(0))
    assert find(LAB, [("a", one), ("b", one)]) == [Match("a", "b", "", 1), Match("b", "a", "", 1)]


def test_each_member_of_a_large_ring_is_linked_to_a_few():
    rng = random.Random(0)
    works = [independent(rng) for _ in range(60)] + [independent(rng)] * 30
    matches = find(LAB, [(str(number), one) for number, one in enumerate(works)])
    links = Counter(int(match.student) for match in matches)
    assert sorted(links) == list(range(60, 90)) and max(links.values()) <= 3


@pytest.mark.parametrize("count", [2, 300])
def test_short_right_answers_are_not_raised(count):
    lab = "02_dice_and_iou"
    short = work("solutions", lab, lambda cell: tidied(cell) if "answer" in cell.metadata else "")
    short.cells[:] = [cell._replace(source=cell.source.partition("\n[viz")[0]) for cell in short.cells if cell.source]
    assert "pred | target" in text_of(lab, short, "")
    assert find(lab, [(f"s{number}", short) for number in range(count)]) == []


def test_what_everybody_was_given_does_not_count():
    lesson = [cell.source for cell in notebook("lab", LAB).cells if "stratum" in cell.source]
    quoted = re.sub(r"\[(.*?)\]\(.*?\)", r"\1", " ".join([*lesson, *exercises()["F5-protocol"].hints]))
    assert find(LAB, answering("F5-protocol", quoted, quoted)) == []
    assert find(LAB, answering("own", ESSAY, ESSAY), given=ESSAY) == []
    assert len(find(LAB, answering("own", ESSAY, ESSAY))) == 2


def test_stray_cells_beside_a_blank_answer_do_not_count():
    assert find(LAB, answering("F2-proof", *[f"{MISPLACED}\n\n{ESSAY}"] * 2)) == []


def test_formulas_do_not_count():
    formulas = " ".join(re.findall(r"\$.*?\$", " ".join(WRITTEN["F2-proof"]).replace("$$", "$")))
    assert len(formulas) > 500 and find(LAB, answering("F2-proof", formulas, formulas)) == []


def test_pictures_count_only_when_identical():
    start = random.Random(0).randbytes(3000)
    one, other = (f"![](data:image/png;base64,{base64.b64encode(start + end).decode()})" for end in (b"a", b"b"))
    assert Counter(match.student for match in find(LAB, answering("F2-proof", one, other, one))) == {"s0": 1, "s2": 1}


def test_shared_words_and_renamed_code_are_marked():
    assert marked("Well, the cat sat down.", "THE CAT, sat on it") == [
        ("Well, ", False),
        ("the cat sat", True),
        (" down.", False),
    ]
    assert marked("n = (p & t).sum() + 1", "k = (x & y).sum() * 2") == [("n = (p & t).sum()", True), (" + 1", False)]
    assert marked("", "anything") == []


def test_the_texts_to_show(monkeypatch, tmp_path):
    assert text_of(LAB, work("lab"), "") == ""
    assert "np.hstack(draws)" in text_of(LAB, work("solutions"), "") and "np.hstack(draws)" in solution_text(LAB, "")
    assert "never applies a threshold" in solution_text(LAB, "F4-fault") and solution_text(LAB, "own") == ""
    monkeypatch.setattr(copies, "lab_folder", lambda: tmp_path / "labs")
    assert solution_text.__wrapped__(LAB, "") == ""


def test_a_companion_dates_a_new_exercise_and_keeps_the_dates_of_the_others():
    earlier = {"editions": ["first", "second"], "cells": [], "since": {"iou": 1, "withdrawn": 0}}
    lab, solution = (notebook(folder, "02_dice_and_iou") for folder in ("lab", "solutions"))
    built = with_edition(earlier, lab, solution)
    assert built["since"] == {"iou": 1, "withdrawn": 0, "dice": 2, "one-third": 2, "size-effect": 2}
    assert with_edition(built, lab, solution) == built
