"""The sample class's six weeks, through the commands, against marks that are worked out by hand."""

import re
import zipfile
from functools import partial

import nbformat
import pytest

from examples.sample_class import ANSWERS, Unit
from glyphlab.course.reading import FEEDBACK

from .handins import ISOLATION, read_csv, rows

# Lab 2 has 4 + 2 + 1 + 1 points, lab 4 has 7 + 3, and lab 10 has 19 + 11.
MARKS = {
    "Steady": (8, 10, 19 + 3 + 2 + 4),
    "Late": (8 - 2 * 0.8, 7 + 2, 1 + (5 - 1) + 1 + 1),  # two days late; no input check
    "Extension": (8, 7 + 2, 1 + (3 - 1)),  # within the extension, and adjusted; >= for >
    "Regrade": (4 + 1 + 1 + 1, 6 + 1, 2.4 + 1),
    "Edition": ((4 - 0.5) + 4, 5 / 7 * 10, None),  # per cent; never had the question; handed in nothing
    "Copy": (8, 7 + 0, 30),
}
TOTALS = {"Steady": 96.67, "Late": 54.67, "Extension": 52, "Regrade": 44.17, "Edition": 40.18, "Copy": 91}


def whose(text):
    (name,) = (name for name in ANSWERS if name.casefold() in text.casefold())
    return name


@pytest.fixture(scope="module", params=["canvas", "moodle"])
def unit(request, glyphlab, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    unit = Unit(folder, request.param, partial(glyphlab, cwd=folder), ISOLATION)
    unit.play()
    return unit


def test_every_mark_reaches_the_sheets(unit):
    def filled(name, lab):
        who, mark = ("Student", f"Marks ({lab})") if unit.platform == "canvas" else ("Full name", "Grade")
        return {whose(row[who]): float(row[mark]) if row[mark] else None for row in read_csv(unit.folder / name)}

    for place, lab in enumerate([2, 4, 10]):
        expected = {name: marks[place] and round(marks[place], 2) for name, marks in MARKS.items()}
        # Lab 2's sheet was filled before the regrade.
        assert filled(f"filled-{lab}.csv", lab) == expected | ({"Regrade": 6} if lab == 2 else {})
    assert filled("filled-total.csv", 0) == TOTALS
    assert {whose(row["student"]): float(row["total"]) for row in read_csv(unit.folder / "grades/totals.csv")} == TOTALS


def test_the_table_shows_lateness_editions_and_the_copy(unit):
    found = {(whose(row["student"]), int(row["notebook"][:2])): row for row in rows(unit.folder / "grades")}
    assert {row["status"] for row in found.values()} == {"graded"}
    assert {key: (r["days_late"], r["late_penalty"]) for key, r in found.items() if r["days_late"] != "0"} == {
        ("Late", 2): ("2", "1.6")
    }
    assert {key for key, row in found.items() if "matches" in row["note"]} == {("Copy", 4), ("Copy", 10)}
    assert found["Edition", 4]["note"] == "not in this edition of the lab: own-rule"
    assert found["Regrade", 2]["total"] == "7"
    assert (unit.folder / "grades/class.html").read_text("utf-8").count("<mark>") > 2


def test_feedback_goes_back_to_its_student_alone(unit):
    for place, lab in [(1, 4), (2, 10)]:
        with zipfile.ZipFile(unit.folder / f"feedback-{lab}.zip") as archive:
            files = {name: archive.read(name).decode() for name in archive.namelist()}
        assert set(map(whose, files)) == {name for name in MARKS if MARKS[name][place]}
        for path, text in files.items():
            name, number = whose(path), unit.number(whose(path), lab)
            if unit.platform == "canvas":
                assert [word for word in path.split("_") if word.isdigit()] == [str(number), f"{number}{lab:02}"]
                nbformat.validate(notebook := nbformat.reads(text, 4))
                own = [cell.source for cell in nbformat.reads(unit.notebook(name, lab), 4).cells]
                assert [cell.source for cell in notebook.cells if not cell.source.startswith(FEEDBACK)] == own
            else:
                assert path == f"Sample {name}_{number}_assignsubmission_file_/feedback.html"
            assert re.findall(r"Total: ([\d.]+)", text) == [f"{round(MARKS[name][place], 2):g}"]
            assert "published solutions" not in text and ("You do not name a rule" in text) == (
                (name, lab) == ("Extension", 4)
            )
            if name != "Copy":
                assert "SOLUTION" not in text and "The overlap lies in both masks" not in text
            others = (a["own-rule"]["text"] for other, a in ANSWERS.items() if other != name and "own-rule" in a)
            assert not any(answer[:25] in text for answer in others)
    if unit.platform == "moodle":
        comments = {whose(row["Full name"]): row["Feedback comments"] for row in read_csv(unit.folder / "filled-4.csv")}
        assert "your field: 2 of 3. You do not name a rule." in comments["Extension"]
