"""Each student's weighted mark across the labs."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from ..errors import listed
from .events import Student
from .gradebook import Gradebook

MISSING = "nothing handed in, so 0"


class Total(NamedTuple):
    """All in per cent. A lab from which the student is excused has no entry."""

    student: Student
    labs: dict[str, float | None]
    total: float | None
    remarks: dict[str, list[str]]  # the numbers of the labs that each is about

    @property
    def note(self) -> str:
        return "; ".join(f"{remark}: {listed(labs)}" for remark, labs in self.remarks.items())


def counted_labs(book: Gradebook) -> list[str]:
    """Those that a batch has been for, once their deadline has passed."""
    batches = {lab for one in book.students.values() for result in one.history for lab in result.handin.batch}
    plan, now = book.plan, datetime.now()
    return [lab for lab in plan.labs if lab in batches and plan.weight(lab) and plan.deadlines.get(lab, now) <= now]


def totals(book: Gradebook, *, auto_only: bool = False) -> Iterator[Total]:
    weights = {lab: book.plan.weight(lab) for lab in counted_labs(book)}
    for student in sorted(book.students.values(), key=lambda one: one.name):
        grades = {grade.lab: grade for grade in book.grades(student)}
        marks: dict[str, float | None] = {}
        remarks: dict[str, list[str]] = {}
        for lab in weights:
            due, remark = book.due(student, lab), ""
            if due is None:
                remark = "excused"
            elif grade := grades.get(lab):
                mark, maximum = grade.final(auto_only=auto_only)
                marks[lab] = None if mark is None else 100 * mark / (maximum or 1)
                if mark is None:
                    remark = "not all marked" if grade.status == "graded" else "needs review"
            elif "" in grades or datetime.now() < due < datetime.max:
                marks[lab], remark = None, "has a file whose lab is not known" if "" in grades else "not due yet"
            else:
                marks[lab], remark = 0, MISSING
            if remark:
                remarks.setdefault(remark, []).append(lab[:2])
        weighted = [weights[lab] * mark for lab, mark in marks.items() if mark is not None]
        total = sum(weighted) / sum(map(weights.__getitem__, marks)) if marks and len(weighted) == len(marks) else None
        if grades:
            yield Total(student, marks, total, remarks)
