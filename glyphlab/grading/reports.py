"""Writes grades.csv, the class page and the feedback pages from the gradebook."""

import csv
import io
import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from ..course.tailoring import lab_title
from ..display import page, shown, spreadsheet_text, templates
from ..errors import several
from ..exercises.catalogue import labs
from ..files import require_new, write_whole
from . import prose, rereading
from .edits import write_table
from .events import KINDS, Result, Student
from .grade import Grade
from .gradebook import Gradebook
from .merging import described
from .reteach import lab_report
from .store import digest
from .totals import counted_labs, totals

COLUMNS = ["student", "notebook", "status", "auto_points", "auto_max", "manual_points", "manual_max", "note"]
LAST_COLUMNS = ["days_late", "late_penalty", "total", "total_max"]
MOST_PAIRS = 200  # side by side on the class page. Each student's page in `mark` has all of theirs.

templates().globals.update(prose=prose, shown=shown, several=several, lab_title=lab_title)


def write(book: Gradebook) -> list[str]:
    """Bring every report up to date, and return anything that the instructor should be told."""
    with _one_at_a_time(book.folder):
        book.refresh()
        rereading.reread(book)
        rereading.compare(book)
        written, folder = int(book.store.setting("pages") or 0), book.folder / "feedback"
        folder.mkdir(exist_ok=True)
        pages = {page_name(student.name): student for student in book.students.values() if student.results}
        present = {path.name for path in folder.iterdir()}
        for name, student in pages.items():
            if max(student.changed_at, book.latest_course) > written or name not in present:
                _write(folder / name, feedback_page(student, book.grades(student)))
        for name in present.intersection(map(page_name, book.names)) - pages.keys():  # a former name's
            (folder / name).unlink()

        grades = list(book.grades())
        notices = write_table(book, "grades.csv", _grades(book, grades))
        notices += write_table(book, "totals.csv", _totals(book))
        sections = [lab_report(book.plan, lab, some) for lab in labs() if (some := [g for g in grades if g.lab == lab])]
        review = [g for g in grades if g.status != "graded" or g.set_aside or g.remarks or g.unasked]
        pairs = rereading.side_by_side(grades, MOST_PAIRS)
        _write(book.folder / "class.html", page("class.html", labs=sections, review=review, pairs=pairs))
        book.store.set("pages", book.latest)
    return notices


def feedback_page(student: Student, grades: Iterable[Grade]) -> str:
    return page("feedback.html", student=student, grades=grades)


def macros(template: str) -> Any:
    return templates().get_template(template).module


def page_name(student: str) -> str:
    """A file name that is safe anywhere. The digest keeps "Ann" and "ann" apart."""
    safe = re.sub(r"[^\w-]+", "_", student)[:50]
    return (
        f"{safe}.html" if safe == student == student.lower() else f"{safe}-{digest(student.replace(' ', '␣'))[:6]}.html"
    )


def write_history(book: Gradebook, out: Path) -> None:
    """Every hand-in and every mark, in the order in which they were recorded."""
    require_new(out)
    rows = [["at", "who", "student", "what", "of", "score", "file", "attachment", "late", "note"]]
    for kind, data in book.store.events():
        if kind == "result":
            result = Result.from_event(data)
            handin, what = result.handin, "hand-in" if result.counts else "hand-in, not counted"
            score, late = Grade(book, book.student(result.student), result).would_get(result), handin.late
            row = [what, result.lab, score, handin.file, handin.attachment, "late" if late else "", result.note]
        elif kind == "mark":
            ticks = "not marked" if data["ticks"] is None else f"lines met: {[line + 1 for line in data['ticks']]}"
            row = ["mark", data["exercise"], ticks, "", "", "", data["comment"]]
        elif kind in ("decision", "conflict"):
            event = KINDS[data.pop("kind", kind)](**data)
            row = [kind, event.about, "", "", "", "", described(book, event)]
        else:
            continue
        rows.append([*map(spreadsheet_text, [data["at"], data["who"], book.student(data["student"]).name, *row])])
    _write(out, _csv(rows))


def _grades(book: Gradebook, grades: list[Grade]) -> str:
    asked = [exercise.id for lab in sorted({grade.lab for grade in grades}) for exercise in book.plan.exercises(lab)]
    rows = [COLUMNS + asked + LAST_COLUMNS]
    for grade in grades:
        points = {exercise.id: grade.points(exercise) for exercise in grade.exercises}
        mark, maximum = grade.final()
        days = grade.days_late if grade.lab in book.plan.deadlines else None
        last = days, None if grade.penalty is None else grade.penalty * maximum, mark, maximum or None
        rows.append(
            [
                *map(spreadsheet_text, (grade.student.name, grade.lab or grade.result.handin.file, grade.status)),
                *map(shown, (*grade.total(written=False), *grade.total(written=True))),
                spreadsheet_text(grade.note),
                *map(shown, (*map(points.get, asked), *last)),
            ]
        )
    return _csv(rows)


def _totals(book: Gradebook) -> str:
    counted = counted_labs(book)
    rows = [
        [spreadsheet_text(one.student.name), *map(shown, (*map(one.labs.get, counted), one.total)), one.note]
        for one in totals(book)
    ]
    return _csv([["student", *counted, "total", "note"], *rows])


def _csv(rows: list[list[str]]) -> str:
    csv.writer(table := io.StringIO()).writerows(rows)
    return table.getvalue()


@contextmanager
def _one_at_a_time(folder: Path) -> Iterator[None]:
    """SQLite's lock works on every system and ends with its process. The gradebook's own would hold up markers."""
    try:
        with closing(sqlite3.connect(folder / ".reports.lock", timeout=600, isolation_level=None)) as lock:
            lock.execute("BEGIN EXCLUSIVE")
            yield
    except sqlite3.Error as error:
        raise OSError(f"The reports in {folder} cannot be written: {error}") from None


def _write(path: Path, text: str) -> None:
    write_whole(path, text.encode(errors="replace"))
