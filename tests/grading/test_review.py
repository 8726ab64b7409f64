"""A lab whose exercises are drawn from the student's id: grading it, updating it and exporting it."""

import copy
import re

import nbformat
import pytest
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell

from glyphlab.course.merge import merged
from glyphlab.exercises.catalogue import exercises

from ..course import notebook, printed
from ..test_ch15 import KEYS, LAB, answers
from .handins import ISOLATION, by_student, write_zip

BLANK, FULL = 'student_id = "..."', "18"
MARKUP = "=1+1;=2<script>x</script>"


def typed_in(key, student):
    return "\n".join(
        f"{name} = {value}" for name, value in zip(exercises()[key].names, answers(key, student), strict=True)
    )


def id_cell(lab):
    return next(cell for cell in lab.cells if cell.cell_type == "code")


def work(typed, solved_for=None, lab=None):
    """The lab with `typed` after `student_id =`, and the right answers for an id."""
    lab = copy.deepcopy(lab or notebook("lab", LAB))
    id_cell(lab).source = id_cell(lab).source.replace(BLANK, f"student_id = {typed}")
    for cell in lab.cells:
        if solved_for and "answer" in cell.metadata:
            cell.source = typed_in(cell.metadata.answer, solved_for)
    return lab


def edited(lab, pattern, replacement):
    for cell in lab.cells[lab.cells.index(id_cell(lab)) + 1 :]:
        cell.source = re.sub(pattern, replacement, cell.source)
    return lab


def with_drill(lab, student):
    lab.cells.append(new_code_cell(f"student_id = {student!r}"))
    lab.cells += [new_code_cell(f"{typed_in(key, student)}\n{exercises()[key].call}") for key in KEYS]
    return lab


@pytest.fixture(scope="module")
def run(glyphlab):
    def run(folder, **labs):
        path = write_zip(folder / "class.zip", {f"{name}.ipynb": nbformat.writes(lab) for name, lab in labs.items()})
        return glyphlab("grade", path, "--out", folder / "out", *ISOLATION).stdout, by_student(folder / "out")

    return run


@pytest.fixture(scope="module")
def marks(run, tmp_path_factory):
    _, found = run(
        tmp_path_factory.mktemp("review"),
        honest=work('" Ada "', "ada"),
        number=work("12345  # mine", "12345"),
        twice=work('"..."\nstudent_id: str = "b1"', "b1"),
        drill=with_drill(work('"b2"', "b2"), "again"),
        drill_above=edited(work('"b3"', "b3"), r'\A(problem\("review-tiles")', r'student_id = "again"\n\1'),
        copied=work('"c1"', "ada"),
        in_check=edited(work('"c2"', "ada"), "student_id", '"ada"'),
        one_cell=edited(work('"c3"', "ada"), r"\A(check.*)", r'student_id = "ada"\n\1\nstudent_id = "c3"'),
        only_drill=with_drill(work('"c4"'), "ada"),
        no_id=work('"..."', "ada"),
        id_later=with_drill(work('"..."'), "ada"),
        no_quotes=work("ada", "ada"),
        leading_zero=work("0123", "0123"),
        blank=work('"..."'),
        example=notebook("solutions", LAB),
    )
    return found


@pytest.mark.parametrize("name", ["honest", "number", "twice", "drill", "drill_above"])
def test_the_id_in_the_first_cell_earns_its_marks(marks, name):
    assert [marks[name][column] for column in ("status", "auto_points", "note")] == ["graded", FULL, ""]


@pytest.mark.parametrize("name", ["copied", "in_check", "one_cell", "only_drill", "blank"])
def test_a_classmates_id_elsewhere_earns_nothing(marks, name):
    note = "the notebook's code matches id_later" if name == "only_drill" else ""  # the same drill, for the same id
    assert [marks[name][column] for column in ("status", "auto_points", "note")] == ["graded", "0", note]


@pytest.mark.parametrize("name", ["no_id", "id_later", "no_quotes", "leading_zero"])
def test_answers_with_no_id_need_review(marks, name):
    assert (marks[name]["status"], marks[name]["auto_points"]) == ("needs-review", "")
    assert "no id is typed in the first code cell" in marks[name]["note"]


def test_the_id_of_the_solutions_is_remarked(marks):
    assert marks["example"]["auto_points"] == FULL and "published solutions" in marks["example"]["note"]


def test_a_shared_id_is_pointed_out_across_runs_to_the_instructor_alone(run, tmp_path):
    told, found = run(tmp_path, annika=work(repr(MARKUP), MARKUP), carlos=work('"c"', "c"))
    assert "Shared" not in told and found["annika"]["note"] == ""

    told, found = run(tmp_path, bashir=work(repr(f" {MARKUP.upper()}"), MARKUP))
    page = (tmp_path / "out/class.html").read_text(encoding="utf-8")
    for one, other in [("annika", "bashir"), ("bashir", "annika")]:
        assert (found[one]["status"], found[one]["auto_points"]) == ("graded", FULL)
        assert all(f"also used by {other}" in text for text in (found[one]["note"], told, page))
        assert not re.search(r"(^|;)=", found[one]["note"])
        assert other not in (tmp_path / f"out/feedback/{one}.html").read_text(encoding="utf-8")
    assert found["carlos"]["note"] == "" and "&lt;script&gt;x" in page and "<script>x" not in page

    told, found = run(tmp_path, bashir=work('"b"', "b"))
    assert "Shared" not in told and {row["note"] for row in found.values()} == {""}


@pytest.mark.parametrize("edition", ["same", "id cell changed"])
@pytest.mark.parametrize("edit", ["only the id", "more lines", "id on top"])
def test_an_update_keeps_the_id_in_force(monkeypatch, edition, edit):
    later, old = copy.deepcopy(notebook("lab", LAB)), with_drill(work(r"'Ada\\1'  # me", "ada"), "again")
    if edition != "same":
        id_cell(later).source = f"import math\n{id_cell(later).source}"
    monkeypatch.setattr("glyphlab.course.merge.template", lambda lab: later)
    *rest, line = id_cell(old).source.splitlines()
    if edit != "only the id":
        id_cell(old).source = "\n".join([*rest, line, "mine = 1"] if edit == "more lines" else [line, *rest])
    new = merged(LAB, old)
    code = "\n".join(cell.source for cell in new.cells if cell.cell_type == "code")
    *first, drill = re.findall(r"^student_id = .*", code, re.M)
    assert set(first) == {line} and drill == "student_id = 'again'"
    assert all(typed_in(key, "ada") in code for key in KEYS) and ("import math" in code) == (edition != "same")
    assert len(first) == 1 or edit != "only the id"


def test_the_nbgrader_export_checks_with_the_students_id(glyphlab, tmp_path):
    glyphlab("export", "nbgrader", "--out", tmp_path, "--lab", "15")
    lab = work('"ada"', "ada", nbformat.read(tmp_path / f"source/{LAB}/{LAB}.ipynb", as_version=4))
    assert "nbgrader" not in id_cell(lab).metadata  # a locked cell would be reset before grading
    NotebookClient(lab, timeout=120, shutdown_kernel="immediate").execute(cwd=tmp_path)
    tests = [cell for cell in lab.cells if cell.metadata.get("nbgrader", {}).get("grade")]
    assert str(sum(cell.metadata.nbgrader.points for cell in tests)) == FULL
    assert all(printed(cell).startswith("✓ Correct") for cell in tests)
