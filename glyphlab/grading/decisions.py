"""What an instructor can decide: points, the time of a hand-in, and the file that counts."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from ..course.plan import moment
from ..display import shown
from ..errors import InputError, one_of
from . import sheets
from .events import Decision, Student
from .grade import Grade
from .gradebook import Gradebook
from .lateness import DAY
from .roster import Roster

MAX_REASON = 2_000


def adjust(book: Gradebook, student: Student, what: str, points: str | None, reason: str, who: str = "") -> str:
    """Set the points of an exercise, or the final mark of a lab. No `points` takes that back. Says what changed."""
    plan = book.plan
    key = plan.lab_named(what) if what.strip()[:1].isdigit() else one_of(what, plan.by_id, "There is no exercise")
    lab, maximum = key if key in plan.labs else plan.lab_of(key), plan.maximum(key)
    grade = _grade(book, student, lab)
    decision = Decision(student=student.key, topic="points", of=key, who=who)
    if points is None and not student.decision("points", key):
        if key == lab and grade and grade.time_decision:
            return set_lateness(book, student, lab, None, "", who)
        raise InputError(f"{student.name} has no adjustment of {key} to undo.")
    if points is not None:
        # A sign would suggest a change, and this is the new value.
        if not re.fullmatch(r"\d+([.,]\d\d?)?|\.\d\d?", points.strip()) or _number(points) > maximum:
            raise InputError(f"Give the new points for {key}, from 0 to {shown(maximum)}, not {points!r}.")
        if not grade and key != lab:
            raise InputError(f"{student.name} has handed in nothing for {lab}. Adjust the whole lab: {lab[:2]}.")
        decision.value, decision.reason = _number(points) / (maximum or 1), _checked(reason)
        if grade:
            decision.notebook, decision.answer = grade.result.handin.notebook, grade.answer_digest(key)

    def now() -> str:
        grade = _grade(book, student, lab)
        value = None if grade is None else grade.final()[0] if key == lab else grade.points(plan.by_id[key])
        return shown(value) or "no mark"

    before = now()
    _record(book, decision)
    overruled = key != lab and student.decision("points", lab)
    return f"{student.name}, {key}: {before} → {now()} of {shown(maximum)}." + (
        f" But lab {lab[:2]} is adjusted as a whole, and that still holds."
        if overruled
        else _outcome(book, student, lab)
    )


def set_lateness(book: Gradebook, student: Student, lab: str, when: str | None, reason: str, who: str = "") -> str:
    """`when` is a number of days late, or the time of the hand-in. None takes the decision back."""
    lab = book.plan.lab_named(lab)
    due, grade = book.due(student, lab), _grade(book, student, lab)
    if not grade or grade.result.points is None or due is None or due == datetime.max:
        raise InputError(f"{student.name} has no graded hand-in for {lab}, or no deadline for it in course.toml.")
    decision = Decision(student=student.key, topic="time", of=grade.file_key, who=who)
    if when is not None:
        time = (
            due + int(when) * DAY
            if re.fullmatch(r"\d{1,3}", when.strip())
            else moment(when, "Unless it is a number of days, this")
        )
        decision.value, decision.reason = time.isoformat(), _checked(reason)
    _record(book, decision)
    said = Grade(book, student, grade.result).lateness or "on time"
    return f"{student.name}, {lab}: {said}.{_outcome(book, student, lab)}"


def choose(book: Gradebook, student: Student, lab: str, notebook: str | None, who: str = "") -> str:
    """Count this one of a lab's hand-ins. None takes the choice back. A file of no lab can only be passed over."""
    if lab not in student.results or (
        lab and notebook not in [None, *(r.handin.notebook for r in student.hand_ins(lab))]
    ):
        raise InputError("There is no such hand-in.")
    state = student.results[lab].state
    _record(book, Decision(student=student.key, topic="file", of=lab, value=notebook, notebook=state, who=who))
    return f"{student.counted()[lab].handin.file} counts.{_outcome(book, student, lab)}" if lab else "Noted."


class Times:
    """`grade --handed-in`: one time for all that are in doubt, or a Moodle worksheet with each student's."""

    def __init__(self, given: str) -> None:
        self.sheet = sheets.read("moodle", Path(given)) if given.lower().endswith(".csv") else None
        self.time = moment(given, "--handed-in, unless it is a .csv file,") if not self.sheet else None
        self.times = {}
        if self.sheet:
            column = sheets.position(self.sheet.header, "last modified (submission)", -1)
            cells = {row: row.cells[column].strip() for row in self.sheet.rows if 0 <= column < len(row.cells)}
            self.times = {row: _moodle_time(cell) for row, cell in cells.items() if cell not in ("", "-")}
            if not self.times:
                raise InputError(f"{given} has no times under 'Last modified (submission)'. Download it in English.")

    def record(self, book: Gradebook, grades: list[Grade]) -> Iterator[str]:
        """`grades` are of the batch's own notebooks, whether they count or not. Yields what has changed."""
        times = [self.time if grade.days_late is None or len(grades) == 1 else None for grade in grades]
        if self.sheet:
            students = {grade.student.key: grade for grade in grades}
            matches = Roster("moodle", self.sheet.rows, self.sheet.teams).match_all(
                g.handins for g in students.values()
            )
            rows = {key: match.rows for key, match in zip(students, matches, strict=True) if not match.problem}
            for key, some in rows.items():
                book.note_members(students[key].student, students[key].lab, some)
            times = [self.times.get(rows[g.student.key][0]) if g.student.key in rows else None for g in grades]
        dated = [(grade, time) for grade, time in zip(grades, times, strict=True) if time and self._holds(grade, time)]
        with book.store.transaction():
            for grade, time in dated:
                book.add(Decision(student=grade.student.key, topic="time", of=grade.file_key, value=time.isoformat()))
        before = [grade.days_late for grade, _ in dated]
        book.refresh()
        yield f"--handed-in gave {len(dated)} hand-in(s) a new time."
        for (grade, _), days in zip(dated, before, strict=True):
            if days not in (None, now := Grade(book, grade.student, grade.result).days_late):
                yield f"  {grade.student.name}, {grade.lab}: {days} → {now} day(s) late"

    def _holds(self, grade: Grade, time: datetime) -> bool:
        """An instructor's own word, which has a reason, outlasts this. A later worksheet may be about a later file."""
        if told := grade.time_decision:
            return not told.reason and (time.isoformat() < told.value or not self.sheet)
        later = (time - DAY).isoformat() > grade.result.handin.sent
        return not (self.sheet and later and len(grade.student.hand_ins(grade.lab)) > 1)


def _moodle_time(cell: str) -> datetime:
    """As Moodle's British and American English write it, or as a spreadsheet saves it without doubt."""
    text = re.sub(r"^[A-Za-z]+day,? |,", "", " ".join(cell.split()))
    for form in (f"{day} {time}" for day in ("%d %B %Y", "%B %d %Y") for time in ("%I:%M %p", "%H:%M")):
        with suppress(ValueError):
            return datetime.strptime(text, form)
    return moment(text, "Unless the worksheet is in English and as Moodle wrote it, each time")


def _grade(book: Gradebook, student: Student, lab: str) -> Grade | None:
    return next((grade for grade in book.grades(student) if grade.lab == lab), None)


def _record(book: Gradebook, decision: Decision) -> None:
    book.add(decision)
    book.refresh()


def _outcome(book: Gradebook, student: Student, lab: str) -> str:
    mark, maximum = grade.final() if (grade := _grade(book, student, lab)) else (None, 0)
    if grade and grade.status != "graded":
        return f" It still needs review: {grade.note}."
    return "" if mark is None else f" The mark for lab {lab[:2]} is {shown(mark)} of {shown(maximum)}."


def _number(text: str) -> float:
    return float(text.replace(",", "."))


def _checked(reason: str) -> str:
    if not 0 < len(reason.strip()) <= MAX_REASON:
        raise InputError(f"Give a reason of at most {MAX_REASON:,} characters. The student will read it.")
    return reason.strip()
