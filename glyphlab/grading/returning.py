"""`export feedback`: one lab's feedback, in the form that the hand-ins' platform takes back in bulk."""

import io
import re
import zipfile
from collections import defaultdict
from pathlib import Path

import nbformat
from nbformat.v4 import new_markdown_cell

from ..course.lesson import answer_label
from ..course.reading import FEEDBACK, FEEDBACK_END, give_unique_ids, parse, without_feedback
from ..files import new_zip
from . import reports
from .filling import of_one_lab, unfinished
from .grade import Grade
from .gradebook import Gradebook
from .platforms import squeezed

NEXT = {
    "canvas": 'In Canvas, open the assignment and choose "Re-Upload Submissions".',
    "moodle": 'In Moodle, upload the worksheet first. Then choose "Upload multiple feedback files in a zip".',
    "": "Each page is named after its student.",
}
_ANONYMOUS = "Anonymous, so left out until you post the grades and grade the named download"


def write_zip(book: Gradebook, out: Path, lab: str | None, auto_only: bool) -> str:
    grades, left, platforms = of_one_lab(book, lab), defaultdict(list), set()
    with new_zip(out) as archive:
        for grade in grades:
            handin = grade.result.handin
            if why := unfinished(grade, auto_only) or (_ANONYMOUS if handin.platform == "anonymous" else ""):
                left[why].append(grade.student.name)
            elif handin.platform == "canvas" and not (handin.attachment and grade.result.detail):
                left["Canvas takes feedback only on a notebook, so send their page from feedback/"].append(
                    grade.student.name
                )
            else:
                archive.writestr(*_file(grade))
                platforms.add(handin.platform if handin.platform in NEXT else "")
        done = len(archive.filelist)
    lines = [f"Wrote the feedback of {done} student(s) to {out}.", *(NEXT[one] for one in sorted(platforms))]
    return "\n".join(lines + [f"{why}: {'; '.join(names)}" for why, names in left.items()])


def _file(grade: Grade) -> tuple[str, str | bytes]:
    handin = grade.result.handin
    if handin.platform == "canvas":
        # Canvas takes the first two numbers for the ids, and gives the file the name of the student's upload.
        name = (
            f"{re.sub(r'[0-9]', '', squeezed(handin.label)) or 'student'}_{handin.number}_{handin.attachment}_feedback"
        )
        if "/" not in handin.file:
            return f"{name}.ipynb", _notebook(grade)
        with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as own:
            own.writestr(f"{grade.lab}.ipynb", _notebook(grade))
        return f"{name}.zip", data.getvalue()
    page = reports.feedback_page(grade.student, [grade])
    if handin.platform == "moodle":
        return f"{handin.label.replace('_', ' ')}_{handin.number}_assignsubmission_file_/feedback.html", page
    return reports.page_name(grade.student.name), page


def _notebook(grade: Grade) -> bytes:
    """The student's own, with the mark on top and each exercise's feedback under its answer."""
    notebook = parse(grade.book.store.blob(grade.result.handin.notebook))
    for cell in notebook.cells:
        cell.source = without_feedback(cell.source)
    cells = [cell for cell in notebook.cells if cell.source]
    parts = reports.macros("marked.html")
    below = defaultdict(list)
    for exercise in grade.exercises:
        signs = [f'check("{exercise.id}"', f"def {exercise.names[0]}("] if exercise.names else [answer_label(exercise)]
        places = (n for sign in signs for n, cell in enumerate(cells) if sign in cell.source)
        below[next(places, len(cells) - 1)].append(parts.verdict(grade, exercise, True))
    notebook.cells, notebook.nbformat_minor = [_cell(parts.outcome(grade, True))], max(5, notebook.nbformat_minor)
    for place, cell in enumerate(cells):
        notebook.cells += [cell, *map(_cell, below[place])]
    give_unique_ids(notebook.cells)
    return nbformat.v4.writes(notebook).encode(errors="backslashreplace")


def _cell(html: str) -> nbformat.NotebookNode:
    """On one line, so that Markdown leaves every word of it alone."""
    box = f'<div style="border:1px solid #0072b2;border-radius:8px;padding:4px 14px;max-width:800px">{html}</div>'
    return new_markdown_cell(f"{FEEDBACK}\n{box.replace(chr(10), '&#10;')}\n{FEEDBACK_END}")
