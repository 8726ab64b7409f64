"""Writes grades.csv, the class page and the feedback pages from the store."""

import csv
import hashlib
import io
import re
import time
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from .. import viz
from ..display import page, spreadsheet_text
from ..exercises.catalogue import labs
from .grades import Grade, grades
from .store import Store, digest

COLUMNS = ["student", "notebook", "status", "auto_points", "auto_max", "manual_points", "manual_max", "note"]


def write_all(store: Store) -> str:
    """Write every report, and return a summary."""
    for student in store.students():
        write_feedback(store, student)
    return write_class(store)


def write_feedback(store: Store, student: str) -> None:
    notebooks = [(grade, store.detail(grade.result)) for grade in grades(store, student)]
    _write(store.folder / "feedback" / page_name(student), page("feedback.html", student=student, notebooks=notebooks))


def page_name(student: str) -> str:
    """A file name that is safe anywhere. The digest keeps "Ann" and "ann" apart."""
    safe = re.sub(r"[^\w-]+", "_", student)[:50]
    return (
        f"{safe}.html" if safe == student == student.lower() else f"{safe}-{digest(student.replace(' ', '␣'))[:6]}.html"
    )


def write_class(store: Store) -> str:
    """Write grades.csv and class.html, and return a summary."""
    used = {result.notebook for result in store.results()}
    keys = [exercise.id for lab in labs() if lab in used for exercise in labs()[lab]]
    table = io.StringIO()
    writer = csv.DictWriter(table, COLUMNS + keys)
    writer.writeheader()
    statistics: dict[str, _Lab] = defaultdict(_Lab)
    review, rows, unmarked = [], 0, 0
    for grade in grades(store):
        result = grade.result
        texts = [spreadsheet_text(text) for text in (result.student, result.notebook, grade.status, grade.note)]
        row = [*texts[:3], *grade.total(written=False), *grade.total(written=True), texts[3]]
        writer.writerow(dict(zip(COLUMNS, row, strict=True)) | {e.id: grade.points(e) for e in grade.exercises})
        rows += 1
        if grade.status != "graded":
            review.append((result.student, grade.note))
        if result.points is not None:
            statistics[result.notebook].add(grade)
            unmarked += sum(grade.points(exercise) is None for exercise in grade.exercises)

    kept = _keep_edited_copy(store)
    _write(store.folder / "grades.csv", table.getvalue())
    store.set("grades.csv", _file_digest(store.folder / "grades.csv"))
    summaries = [statistics[lab].summary(lab) for lab in labs() if lab in statistics]
    _write(store.folder / "class.html", page("class.html", labs=summaries, review=review))
    lines = [
        f"{rows - len(review)} graded, {len(review)} need review: see {store.folder / 'grades.csv'} and class.html."
    ]
    lines += [f"{unmarked} written answer(s) are not marked yet. Run: glyphlab mark {store.folder}"] * bool(unmarked)
    return "\n".join(lines + kept)


class _Lab:
    """The class's figures for one lab."""

    def __init__(self) -> None:
        self.scores: list[int] = []
        self.earned: Counter[str] = Counter()
        self.known: Counter[str] = Counter()
        self.mistakes: Counter[tuple[str, str]] = Counter()

    def add(self, grade: Grade) -> None:
        score, self.possible = grade.total(written=False)
        self.scores.append(score or 0)
        self.mistakes.update(grade.result.mistakes.items())
        for exercise in grade.exercises:
            if (points := grade.points(exercise)) is not None:
                self.earned[exercise.id] += points
                self.known[exercise.id] += exercise.points

    def summary(self, lab: str) -> dict[str, Any]:
        shares = [(self.earned[e.id] / self.known[e.id], e) for e in labs()[lab] if self.known[e.id]]
        return {
            "name": lab,
            "students": len(self.scores),
            "distribution": viz.distribution(self.scores, self.possible or 1, "automatic points", "students"),
            "hardest": sorted(shares, key=lambda pair: pair[0]),
            "mistakes": self.mistakes.most_common(),
        }


def _keep_edited_copy(store: Store) -> list[str]:
    path = store.folder / "grades.csv"
    if not path.exists() or _file_digest(path) == store.setting("grades.csv"):
        return []
    copy = path.with_name(f"grades-edited-{time.strftime('%Y%m%d-%H%M%S')}-{_file_digest(path)[:4]}.csv")
    path.rename(copy)
    return [f"grades.csv had been edited by hand. That version is kept as {copy.name}."]


def _file_digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def _write(path: Path, text: str) -> None:
    """Replace a file in one step, so that nobody sees half of it."""
    path.parent.mkdir(exist_ok=True)
    draft = path.with_name(f".{path.name}.part")
    draft.write_text(text, encoding="utf-8", errors="replace", newline="")
    draft.replace(path)
