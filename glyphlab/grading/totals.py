"""Each student's weighted mark across the labs."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from ..errors import listed, nearest
from .events import Student
from .grade import Grade
from .gradebook import Gradebook

MISSING = "nothing handed in, so 0"

People = list[tuple[Student, dict[str, Grade]]]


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
    """A group's mark goes to its members."""
    weights = {lab: book.plan.weight(lab) for lab in counted_labs(book)}
    people = _people(book)
    unclaimed = {lab: _unclaimed(people, lab) for lab in weights}
    for student, grades in people:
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
            elif datetime.now() < due < datetime.max:
                marks[lab], remark = None, "not due yet"
            elif any(lab in result.handin.batch and len(result.handin.batch) == 1 for result in student.history):
                marks[lab], remark = None, "handed in another lab instead, so adjust the lab"
            elif "" in grades:
                marks[lab], remark = None, "has a file whose lab is not known"
            elif others := [name for name in unclaimed[lab] if name != student.name]:
                marks[lab], remark = None, f"nothing under this name, but see {listed(others, 3)}, and adjust the lab"
            else:
                marks[lab], remark = 0, MISSING
            if remark:
                remarks.setdefault(remark, []).append(lab[:2])
        weighted = [weights[lab] * mark for lab, mark in marks.items() if mark is not None]
        total = sum(weighted) / sum(map(weights.__getitem__, marks)) if marks and len(weighted) == len(marks) else None
        yield Total(student, marks, total, remarks)


def _people(book: Gradebook) -> People:
    found = {key: (one, {grade.lab: grade for grade in book.grades(one)}) for key, one in book.students.items()}
    for group, grades in list(found.values()):
        for lab in group.members.keys() & grades.keys():
            members = [book.called(name) or [Student(name, name, name)] for name in group.members[lab]]
            if all(len(some) == 1 for some in members):
                grade = grades.pop(lab)
                for (member,) in members:
                    found.setdefault(member.key, (member, {}))[1].setdefault(lab, grade)
    return sorted((pair for pair in found.values() if pair[1]), key=lambda pair: pair[0].name)


def _unclaimed(people: People, lab: str) -> list[str]:
    """The hand-ins that may be a group's, or those of somebody who has another name in the other labs."""
    found = []
    for student, grades in people:
        if (grade := grades.get(lab)) and grade.student is student and grade.result.id:
            handin, others = grade.result.handin, [other for key, other in grades.items() if key != lab]
            names = [other.result.handin.label for other in others if other.result.id]
            if handin.platform == "canvas":  # its ids last, but a group's file has one member's
                found += [handin.label] if names and not nearest(handin.label, names, 0.5) else []
            elif not others:
                found.append(student.name)
    return found
