"""Writes grades.csv, the class page and the feedback pages from the gradebook."""

import csv
import hashlib
import io
import re
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ..course.tailoring import lab_title
from ..display import page, spreadsheet_text
from ..exercises.catalogue import labs
from ..files import write_whole
from . import prose
from .gradebook import Grade, Gradebook, Result, Student, shown
from .reteach import lab_report
from .store import digest

COLUMNS = ["student", "notebook", "status", "auto_points", "auto_max", "manual_points", "manual_max", "note"]
_HELPERS = {"prose": prose, "shown": shown, "lab_title": lab_title}


def write(book: Gradebook) -> list[str]:
    """Bring every report up to date, and return anything that the instructor should be told."""
    with _one_at_a_time(book.folder):
        book.refresh()
        written, folder = int(book.store.setting("pages") or 0), book.folder / "feedback"
        folder.mkdir(exist_ok=True)
        pages = {page_name(student.name): student for student in book.students.values() if student.results}
        present = {path.name for path in folder.iterdir()}
        for name, student in pages.items():
            if student.changed_at > written or name not in present:
                _write(folder / name, feedback_page(book, student))
        for name in present.intersection(map(page_name, book.names)) - pages.keys():  # a former name's
            (folder / name).unlink()

        grades = list(book.grades())
        notices = _write_table(book, grades)
        sections = [lab_report(lab, some) for lab in labs() if (some := [g for g in grades if g.result.lab == lab])]
        review = [grade for grade in grades if grade.status != "graded" or grade.set_aside or grade.id_remark]
        _write(book.folder / "class.html", page("class.html", labs=sections, review=review, **_HELPERS))
        book.store.set("pages", book.latest)
    return notices


def feedback_page(book: Gradebook, student: Student) -> str:
    notebooks = [(grade, book.detail(grade.result)) for grade in book.grades(student)]
    return page("feedback.html", student=student, notebooks=notebooks, **_HELPERS)


def page_name(student: str) -> str:
    """A file name that is safe anywhere. The digest keeps "Ann" and "ann" apart."""
    safe = re.sub(r"[^\w-]+", "_", student)[:50]
    return (
        f"{safe}.html" if safe == student == student.lower() else f"{safe}-{digest(student.replace(' ', '␣'))[:6]}.html"
    )


def write_history(book: Gradebook, out: Path) -> None:
    """Every hand-in and every mark, in the order in which they were recorded."""
    with out.open("x", encoding="utf-8", errors="replace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["at", "who", "student", "what", "of", "score", "file", "attachment", "late", "note"])
        for kind, data in book.store.events():
            if kind == "result":
                result = Result.from_event(data)
                handin, what = result.handin, "hand-in" if result.counts else "hand-in, not counted"
                row = [
                    what,
                    result.lab,
                    shown(result.total),
                    handin.file,
                    handin.attachment,
                    "late" if handin.late else "",
                    result.note,
                ]
            elif kind == "mark":
                ticks = "not marked" if data["ticks"] is None else f"lines met: {[line + 1 for line in data['ticks']]}"
                row = ["mark", data["exercise"], ticks, "", "", "", data["comment"]]
            else:
                continue
            writer.writerow(map(spreadsheet_text, [data["at"], data["who"], book.student(data["student"]).name, *row]))


def _write_table(book: Gradebook, grades: list[Grade]) -> list[str]:
    used = {grade.result.lab for grade in grades}
    table = io.StringIO()
    writer = csv.DictWriter(table, COLUMNS + [exercise.id for lab in labs() if lab in used for exercise in labs()[lab]])
    writer.writeheader()
    for grade in grades:
        texts = grade.student.name, grade.result.lab or grade.result.handin.file, grade.status
        totals = map(shown, (*grade.total(written=False), *grade.total(written=True)))
        row = [*map(spreadsheet_text, texts), *totals, spreadsheet_text(grade.note)]
        writer.writerow(dict(zip(COLUMNS, row, strict=True)) | {e.id: shown(grade.points(e)) for e in grade.exercises})

    path, notices = book.folder / "grades.csv", []
    old = hashlib.sha256(path.read_bytes()).hexdigest() if path.exists() else ""
    if old and old not in book.store.setting("grades.csv").split():
        copy = path.with_name(f"grades-edited-{time.strftime('%Y%m%d-%H%M%S')}-{old[:4]}.csv")
        path.rename(copy)
        notices.append(f"grades.csv had been edited by hand. That version is kept as {copy.name}.")
        old = ""
    # Both versions are ours, whichever an interruption leaves in place.
    book.store.set("grades.csv", f"{old} {hashlib.sha256(table.getvalue().encode(errors='replace')).hexdigest()}")
    _write(path, table.getvalue())
    return notices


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
