"""course.toml: what it may say, and the labs that are made from it."""

import json
import re
import subprocess
import sys
import zipfile
from datetime import datetime

import nbformat
import pytest
from hatchling.builders.wheel import WheelBuilder
from nbformat.v4 import new_markdown_cell

from glyphlab import check
from glyphlab.course import plan, reading, tailoring
from glyphlab.course.companion import cell_id, companions
from glyphlab.course.workfolder import lab_files, lab_folder
from glyphlab.errors import InputError
from glyphlab.grading import exports

from .commands import python
from .course import answer

LAB = "02_dice_and_iou"
COURSE = r"""
labs = [2, "03", "05_aggregation_traps"]
[points]
iou = 7.5
[deadlines]
2 = 2026-02-01
[extensions]
"Secret Name" = { 2 = 2026-02-03 }
[questions.own-field]
lab = 2
title = "your own field"
task = 'Would you report $\frac{D}{2}$?'
rubric = ["Secret line", "Another"]
"""


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[deadline]", "cannot have 'deadline'. The nearest is 'deadlines'"),
        ("[points]\nF5-reslt = 1", "The nearest is 'F5-result'"),
        ("[deductions]\nno-input-chek = 1", "The nearest is 'no-input-check'"),
        ("[deductions.F44]\nno-input-check = 1", "The nearest is 'F4'"),
        ("[late]\nperday = 10", "The nearest is 'per_day'"),
        ("[late]\nper_day = 0.1", "write 10 for a tenth"),
        ("labs = ['dice_and_iou']", "The nearest is '02_dice_and_iou'"),
        ("labs = [2]\n[deadlines]\n3 = 2027-01-01", "no lab '3'. The labs are 02"),
        ("labs = [02]", "A number has no 0 in front"),
        ("labs = []", "at least one entry"),
        ("labs = [2, 3]\n[weights]\n2 = 1", "weights lacks lab 03"),
        ("[weights]\n2 = 1\n02 = 2", "one lab twice"),
        ("[points]\nF5 = -1", "points.F5 must be a number"),
        ("[points]\nF5 = nan", "points.F5 must be a number"),
        ("[points]\nF5 = true", "points.F5 must be a number"),
        ("points = 3", "points must be a table"),
        ("[deadlines]\n2 = '01/02/2027'", "must be a date such as"),
        ("[extensions]\nann = { 2 = 2027-01-01 }", "after that lab's date"),
        ('[questions.q]\nlab = 2\nrubric = ["a"]\ntask = "$a \\neq 1$"', "needs 'single'"),
        ("[questions.iou]", "an id that no exercise has"),
        ("[questions.q]\nlab = 2\nrubrik = ['a']", "The nearest is 'rubric'"),
        ("[questions.q]\nlab = 2\nrubric = ['a']", "questions.q.task must be given"),
        ('[questions.q]\nrubric = ["Has $\\frac12$"]', "needs 'single'"),
    ],
)
def test_a_fault_is_named(text, said):
    with pytest.raises(InputError, match=re.escape(said)):
        plan.parse(text)


def test_letter_case_and_the_ways_to_write_a_time_make_no_difference():
    read = plan.parse("[Points]\nf5 = 6\n[deadlines]\n1 = 2027-02-01\n2 = '2027-02-01 23:59'\n03 = 2027-02-01T23:59:00")
    assert read.by_id["F5"].points == 6
    assert set(read.deadlines.values()) == {datetime(2027, 2, 1, 23, 59)}


def test_without_a_course_the_labs_keep_their_bytes():
    published = {path.relative_to(lab_folder()).as_posix(): path.read_bytes() for path in lab_files()}
    assert tailoring.course_files(plan.Plan()) == published


def test_a_deduction_counts_only_where_the_named_mistakes_explain_everything():
    table = {"percentage": 0.25, "no-input-check": 1}
    assert check("iou", lambda p, t: 100 * (p & t).sum() / (p | t).sum()).earns(2, table) == 1.75
    assert check("iou", lambda p, t: 100 * (p & t).sum() / p.size).earns(2, table) == 0
    assert check("iou", lambda p, t: 0.123).earns(2, table) == 0


def unpacked(folder, text):
    folder.mkdir()
    exports.bundle(folder / "course.zip", plan.parse(text))
    zipfile.ZipFile(folder / "course.zip").extractall(folder)
    return folder


def test_a_bundle_shows_the_course_and_a_corrected_one_keeps_the_answers(tmp_path):
    first, work = unpacked(tmp_path / "first", COURSE), tmp_path / "work"
    texts = {path: path.read_text() for path in first.rglob("*") if path.suffix in (".json", ".ipynb", ".md")}
    assert not any("Secret" in text for text in texts.values())
    links = {link for text in texts.values() for link in re.findall(r"\]\((\w+\.(?:ipynb|md))", text)}
    assert links == {path.name for path in (first / "glyphlab/labs").iterdir() if path.suffix in (".ipynb", ".md")}
    assert "**Next:** [5 · Aggregation" in texts[first / "glyphlab/labs/03_the_identity.ipynb"]

    run = "from glyphlab import *; from glyphlab.cli import app; app([{!r}, '../work', *{}], standalone_mode=False)"
    shown = python(
        run.format("start", ["--no-launch"]) + "\ncheck('iou', lambda p, t: (p & t).sum() / (p | t).sum())\n"
        "print(progress(2), hint('own-field'), check('iou', lambda p, t: (p == t).mean()).html())\n"
        "print(repr(told := check('dice', lambda p, t: 2 * (p & t).sum() / (p + t).sum())), told.html())",
        first,
    )
    assert "Copied 3 notebooks" in shown and "Progress: 7.5 of" in shown and "has no hints" in shown
    assert "your own field: marked by a person, for 2 further points" in shown
    assert set(re.findall(r'href="(\w+\.ipynb)', shown)) <= links

    notebook = nbformat.read(work / f"{LAB}.ipynb", 4)
    nbformat.validate(notebook)
    assert sum("(7.5 points)" in cell.source or r"$\frac{D}{2}$" in cell.source for cell in notebook.cells) == 2
    answer(notebook, "own-field").source += "\n\nMine."
    nbformat.write(notebook, work / f"{LAB}.ipynb")

    second = unpacked(tmp_path / "second", COURSE.replace("7.5", "3").replace("Would", "Should"))
    # Until then, a question that the copy lacks is not called blank.
    third = unpacked(tmp_path / "third", COURSE.replace("own-field", "other").replace("your own field", "another"))
    shown = python("from glyphlab import progress; import os; os.chdir('../work'); print(progress(2))", third)
    assert "another: only in a newer edition" in shown and "⚠" not in shown
    assert "updated, with your answers" in python(run.format("update", []), second)
    now = [cell.source for cell in nbformat.read(work / f"{LAB}.ipynb", 4).cells]
    blank = [cell.source for cell in nbformat.read(second / f"glyphlab/labs/{LAB}.ipynb", 4).cells]
    assert [text.removesuffix("\n\nMine.") for text in now] == blank != now


def test_a_bundle_that_is_unzipped_over_another_installs_only_its_own_labs(tmp_path):
    unpacked(tmp_path / "course", COURSE)
    exports.bundle(tmp_path / "later.zip", plan.parse("labs = [3]"))
    zipfile.ZipFile(tmp_path / "later.zip").extractall(tmp_path / "course")
    files = [file.distribution_path for file in WheelBuilder(str(tmp_path / "course")).recurse_included_files()]
    assert [name for name in files if name.endswith(".ipynb")] == ["glyphlab/labs/03_the_identity.ipynb"]
    assert "glyphlab/templates/controls.css" in files


def read(notebook):
    return reading.read_notebook("", json.dumps(notebook).encode())


def test_an_answer_is_found_whichever_course_the_notebook_came_from():
    course = plan.parse(COURSE.replace("lab = 2", "lab = 3").replace("iou = 7.5", "second-proof = 9"))
    lab = "03_the_identity"
    for made_by in (course, plan.Plan()):
        notebook = nbformat.from_dict(json.loads(json.dumps(tailoring.tailored(made_by, lab))))
        place = notebook.cells.index(answer(notebook, "second-proof"))
        notebook.cells[place] = new_markdown_cell("My proof.")  # the label is gone, so the task's heading must do
        for read_by in (course, plan.Plan()):
            answers = reading.written_answers(lab, read(notebook).cells, read_by)
            assert answers.pop("second-proof") == "My proof." and not any(answers.values())


def test_a_question_counts_unless_the_edition_never_had_it(monkeypatch):
    course = plan.parse(COURSE)
    asked, older = tailoring.tailored(course, LAB), tailoring.template(LAB)
    deleted = asked | {"cells": older.cells}
    assert [reading.never_asked(LAB, read(one), course) for one in (asked, deleted, older)] == [[], [], ["own-field"]]

    editions = companions()[LAB]["editions"]
    monkeypatch.setitem(companions()[LAB]["since"], "dice", len(editions) - 1)
    cells = [cell for cell in older.cells if "dice" not in (cell.metadata.get("exercise"), cell.metadata.get("answer"))]
    without = older | {"cells": [cell for cell in cells if '"dice"' not in cell.source]}
    first = without | {"metadata": {"glyphlab": {"fingerprint": editions[0]}}}
    assert [reading.never_asked(LAB, read(one), plan.Plan()) for one in (without, first)] == [[], ["dice"]]


def test_the_autograder_and_nbgraders_cells_follow_the_points_and_deductions(tmp_path):
    course = plan.parse(f"{COURSE}\n[deductions]\npercentage = 1")
    exports.gradescope(tmp_path / "grader.zip", course, LAB)
    zipfile.ZipFile(tmp_path / "grader.zip").extractall(tmp_path / "source")
    exports.nbgrader(tmp_path / "course", course, [LAB])
    notebook = nbformat.read(tmp_path / f"course/source/{LAB}/{LAB}.ipynb", 4)
    graded = {c.metadata.nbgrader.grade_id: c for c in notebook.cells if c.metadata.get("nbgrader", {}).get("grade")}
    assert [graded[key].metadata.nbgrader.points for key in ("iou", "answer-own-field")] == [7.5, 2]
    source = "def iou(pred, target):\n    return 100 * (pred & target).sum() / (pred | target).sum()"
    exec(f"{source}\n{graded['iou'].source}", names := {"check": check, "display": id})
    assert names["earned"] == 6.5

    (tmp_path / "submission").mkdir()
    nbformat.write(
        nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(f'{source}\ncheck("iou", iou)')]),
        tmp_path / "submission/a.ipynb",
    )
    subprocess.check_call(
        [sys.executable, "-m", "glyphlab.grading.gradescope", LAB, "../submission", "out.json"], cwd=tmp_path / "source"
    )
    first = json.loads((tmp_path / "source/out.json").read_text())["tests"][0]
    assert (first["score"], first["max_score"]) == (6.5, 7.5)


def test_every_section_begins_a_cell_that_links_can_reach():
    for lab, companion in companions().items():
        assert set(map(cell_id, companion["sections"])) <= {cell.id for cell in tailoring.template(lab).cells}
