"""Makes submissions of the graded problem set, and reads the grades."""

import copy
import csv
import sqlite3
import zipfile
from contextlib import closing

import nbformat
import pytest
from nbformat.v4 import new_code_cell

from examples.submissions import LAB, solved_cells
from glyphlab.exercises.catalogue import exercises, labs
from glyphlab.grading import confine, reports
from glyphlab.grading.gradebook import Gradebook
from glyphlab.grading.marking import Marking

from ..course import ROOT, answer, notebook

FULL = {exercise.id: exercise.points for exercise in labs()[LAB] if exercise.names}
COPIED = "the notebook's code matches the published solutions"  # as every HandIn's does
needs_isolation = pytest.mark.skipif(bool(confine.problem()), reason=str(confine.problem()))
ISOLATION = ["--no-isolation"] * bool(confine.problem())


class HandIn:
    """A fully solved lab, to be edited as a student might."""

    def __init__(self):
        self.notebook = copy.deepcopy(notebook("lab", LAB))
        self.cells = self.notebook.cells
        for key, source in solved_cells().items():
            self.answer(key).source = source

    def answer(self, key):
        return answer(self.notebook, key)

    def check(self, key):
        return next(cell for cell in self.cells if cell.source == exercises()[key].call)

    def add(self, source, after=None, make=new_code_cell):
        self.cells.insert(self.cells.index(after) + 1 if after else 2, make(source))
        return self

    def edit(self, key, old, new):
        assert old in self.answer(key).source
        self.answer(key).source = self.answer(key).source.replace(old, new)
        return self

    @property
    def data(self):
        return nbformat.v4.writes(self.notebook).encode()

    def save(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(self.data)
        return path


def write_zip(path, files):
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return path


def mark_all(out, comment="<i>Good</i>"):
    """The same mark for each written answer."""
    with closing(Gradebook(out)) as book:
        marking = Marking(book)
        for question, entries in marking.questions.items():
            assert len(marking.save("ta", question, [change(e, [0], comment) for e in entries])) == len(entries)
        reports.write(book)


def change(entry, ticks, comment=""):
    now = {"ticks": ticks, "comment": comment, "answer": entry.digest}
    return {"answer": entry.id, "shown": entry.digest, "was": entry.state, "now": now}


def restore(out, version, edit=str):
    """Lays the stored gradebook of a format in `out`, and returns its contents."""
    out.mkdir(exist_ok=True)
    with closing(sqlite3.connect(out / "grading.sqlite")) as db:
        db.executescript(edit((ROOT / f"tests/stored/grading-{version}.sql").read_text(encoding="utf-8")))
        return list(db.iterdump())


def read_csv(path):
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def rows(out):
    return read_csv(out / "grades.csv")


def by_student(out):
    found = rows(out)
    assert len({row["student"] for row in found}) == len(found)
    return {row["student"]: row for row in found}


def points(row):
    return {key: float(row[key]) for key in FULL}


def brief(right, lab="02_dice_and_iou", text=None):
    """A few cells that stand for a notebook of a lab, for the fixture `grade`. `text` answers lab 10's proof."""
    cells = [new_code_cell(f"right = {right}\n{next(e.call for e in labs()[lab] if e.names)}")]
    if text is not None:
        cells.append(nbformat.v4.new_markdown_cell(f"**Your answer (F2-proof)**\n\n{text}"))
    for number, cell in enumerate(cells):
        cell.id = str(number)
    return nbformat.v4.writes(nbformat.v4.new_notebook(cells=cells))
