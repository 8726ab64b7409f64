"""One student's mark for one lab: a result with its marks and the instructor's decisions, under course.toml."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ..display import shown
from ..errors import listed
from ..exercises.catalogue import exercises
from ..exercises.exercise import Exercise, WrittenExercise
from ..exercises.feedback import after_deductions
from ..exercises.personal import EXAMPLE_ID
from .events import Decision, HandIn, Mark, Result, Student
from .lateness import days_after, days_late
from .store import digest

if TYPE_CHECKING:
    from .gradebook import Gradebook

SOLUTIONS = "the published solutions"


@dataclass(eq=False)
class Grade:
    """A score that is not known is None, never 0. Make a new Grade after any change."""

    book: "Gradebook"
    student: Student
    result: Result

    @property
    def lab(self) -> str:
        return self.result.lab

    @cached_property
    def detail(self) -> dict[str, Any]:
        return self.book.detail(self.result)

    @cached_property
    def exercises(self) -> list[Exercise]:
        return [e for e in self.book.plan.exercises(self.lab) if e.id not in self.result.unasked or self.adjusted(e.id)]

    @property
    def unasked(self) -> list[Exercise]:
        return [e for e in self.book.plan.exercises(self.lab) if e not in self.exercises]

    @property
    def handins(self) -> list[HandIn]:
        """This one, and then all the student's, from the latest back."""
        return [self.result.handin, *(result.handin for result in reversed(self.student.history))]

    def mark(self, key: str) -> Mark | None:
        return self.book.mark(self.student, key)

    def adjusted(self, key: str) -> Decision | None:
        """`key` names an exercise, or the lab."""
        return self.student.decision("points", key)

    def unadjusted(self, exercise: Exercise) -> float | None:
        key = exercise.id
        if self.result.points is None or not exercise.points:
            return None if self.result.points is None else 0
        if isinstance(exercise, WrittenExercise):
            return None if (mark := self.mark(key)) is None or mark.ticks is None else exercise.earned(len(mark.ticks))
        if (published := self.result.points.get(key)) is None:
            return None
        return round(max(published / exercises()[key].points * exercise.points, self.credited(exercise)), 2)

    def credited(self, exercise: Exercise) -> float:
        """What course.toml's deductions leave of a wrong answer."""
        versions = self.result.slips.get(exercise.id, ())
        table = self.book.plan.deductions(exercise.id) if versions else {}
        return max((after_deductions(exercise.points, slips, table) for slips in versions), default=0)

    def points(self, exercise: Exercise) -> float | None:
        return by.value * exercise.points if (by := self.adjusted(exercise.id)) else self.unadjusted(exercise)

    def total(self, *, written: bool | None = None) -> tuple[float | None, float | None]:
        """(earned, possible) for the written exercises, the automatic ones, or all that were asked."""
        part = [e for e in self.exercises if written is None or isinstance(e, WrittenExercise) == written]
        points = list(map(self.points, part))
        known = None not in points and (part or self.result.points is not None)
        return sum(filter(None, points)) if known else None, sum(e.points for e in part) if self.exercises else None

    def final(self, *, auto_only: bool = False) -> tuple[float | None, float]:
        """(mark, maximum): of the whole lab, whatever this edition asked, and after the late rule."""
        maximum = sum(e.points for e in self.book.plan.exercises(self.lab) if e.names or not auto_only)
        earned, possible = self.total(written=False if auto_only else None)
        if self.status != "graded":
            return None, maximum
        if whole := self.adjusted(self.lab):
            return whole.value * maximum, maximum
        return None if earned is None else max(0, earned / (possible or 1) - (self.penalty or 0)) * maximum, maximum

    @cached_property
    def days_late(self) -> int | None:
        plan, due = self.book.plan, self.book.due(self.student, self.lab)
        if due is None or due == datetime.max or self.result.points is None:
            return 0
        if told := self.time_decision:
            return days_after(datetime.fromisoformat(told.value), due, plan.late["grace_minutes"])
        same = [r.handin for r in self.student.history if r.handin.notebook == self.result.handin.notebook]
        days = days_late(same, due, plan.late["grace_minutes"], extended=due != plan.deadlines[self.lab])
        return None if days and (self._unclaimed or self._replaces) else days

    @property
    def time_decision(self) -> Decision | None:
        return self.student.decision("time", self.file_key)

    @property
    def file_key(self) -> str:
        return f"{self.lab} {self.result.handin.notebook}"

    @property
    def _replaces(self) -> bool:
        """The instructor may have mended an earlier file, and so given it a new date."""
        first = next((r.handin for r in self.student.history if r.lab == self.lab and r.handin.file), None)
        return first is not None and first.notebook != self.result.handin.notebook

    @property
    def penalty(self) -> float | None:
        """As a share of the maximum."""
        rule = self.book.plan.late
        if not rule["per_day"] or self.adjusted(self.lab):
            return 0
        return None if self.days_late is None else min(self.days_late * rule["per_day"], rule["most"]) / 100

    @property
    def _unclaimed(self) -> list[str]:
        """Extensions whose name fits nobody, and may be a misspelling of this student's."""
        names, strangers = self.book.extensions()
        return [
            n for n in names.get(self.student.key, ()) if n in strangers and self.lab in self.book.plan.extensions[n]
        ]

    def answer_digest(self, key: str) -> str:
        code = self.detail.get("code", {}).get(key)
        return self.result.answer_digests.get(key) or (digest(code) if code else self.result.handin.notebook)

    @cached_property
    def changed(self) -> list[str]:
        """The written answers that differ from the text that was marked."""
        marks = {e.id: self.mark(e.id) for e in self.exercises if e.id in self.result.answer_digests}
        return [
            key
            for key, mark in marks.items()
            if mark and mark.ticks is not None and mark.answer != self.answer_digest(key) and not self.adjusted(key)
        ]

    @cached_property
    def outdated(self) -> list[str]:
        """The adjustments whose answer has changed since."""
        made = filter(None, map(self.adjusted, [self.lab, *(exercise.id for exercise in self.exercises)]))
        return [
            a.of for a in made if a.notebook != self.result.handin.notebook and a.answer != self.answer_digest(a.of)
        ]

    @property
    def conflicts(self) -> list[Mark | Decision]:
        """What another copy of the folder says, where this one says otherwise."""
        mine = [self.lab, *(e.id for e in self.exercises)]
        found = [one for one in self.student.conflicts.values() if one.about in mine]
        return [one for one in found if isinstance(one, Decision) or not self.adjusted(one.about)]

    @cached_property
    def status(self) -> str:
        unknown = self.total(written=False)[0] is None or self.changed or self.penalty is None
        waits = (unknown and not self.adjusted(self.lab)) or self.outdated or self.conflicts
        return "needs-review" if waits else "graded"

    @property
    def set_aside(self) -> list[Result]:
        """Other copies of the lab that came later and do not count, until the instructor has chosen."""
        now, choice = self.result, self.student.decision("file", self.lab)
        same = [r for r in self.student.history if r.lab == now.lab]
        since = min((r.id for r in same if r.counts and r.handin == now.handin), default=0)
        seen = {now.handin.notebook} if now.points is not None else set()
        seen |= {r.handin.notebook for r in same if choice and r.id < choice.id and now.points is not None}
        others = {r.handin.notebook: r for r in same if not r.counts and r.id > since and r.handin.notebook not in seen}
        return [r for r in others.values() if (r.points, r.answer_digests) != (now.points, now.answer_digests)]

    def would_get(self, other: Result) -> str:
        """The automatic points of another hand-in, with no adjustment."""
        grade = Grade(self.book, self.student, other)
        points = [grade.unadjusted(exercise) for exercise in grade.exercises if exercise.names]
        return "" if None in points or not points else shown(sum(filter(None, points)))

    @property
    def matches(self) -> list[tuple[Student | None, str]]:
        """Whose work this is like, and in which answer. None is the solutions, and "" the whole notebook."""
        found = self.book.compared.get(self.lab, {}).get("matches", {}).get(self.student.key, [])
        return [(self.book.student(other) if other else None, what) for other, what in found]

    @cached_property
    def remarks(self) -> list[str]:
        """For the instructor alone, since they name classmates. They change no mark and no status."""
        whose = [SOLUTIONS] if self.result.typed_id == EXAMPLE_ID else []
        whose += self.book.same_id(self.student, self.result)
        alike: dict[str, list[str]] = {}
        for other, what in self.matches:
            alike.setdefault(what or "the notebook's code", []).append(other.name if other else SOLUTIONS)
        shared = [f"the id {self.result.typed_id!r} is also used by {listed(whose, 5)}"] if whose else []
        return shared + [f"{what} matches {listed(names, 5)}" for what, names in alike.items()]

    @property
    def lateness(self) -> str:
        if self.days_late is not None:
            flagged = self.result.handin.late and self.lab not in self.book.plan.deadlines
            return f"{self.days_late} day(s) late" if self.days_late else "late, as Canvas says" if flagged else ""
        if self._unclaimed:
            return f"late, unless the extension for {self._unclaimed[0]!r} is meant for this student"
        if self._replaces:
            return "it is not known whether this was late: it replaces an earlier file"
        if self.result.handin.late:
            return "late, as Canvas says, but it is not known by how many days"
        return f"it is not known whether this was late: the file is dated {self.result.handin.sent.replace('T', ' ')}"

    @property
    def note(self) -> str:
        made = [key for key in (self.lab, *(e.id for e in self.exercises)) if self.adjusted(key)]
        parts = [
            *(f"{key} has changed since it was marked" for key in self.changed),
            *(f"{key} has changed since it was adjusted" for key in self.outdated),
            *(f"{one.who} has settled {one.about} otherwise in another copy" for one in self.conflicts),
            self.result.note,
            *(
                f"not counted: {r.handin.file}, which would get {self.would_get(r) or 'no'} automatic points"
                for r in self.set_aside
            ),
            self.lateness,
            f"not in this edition of the lab: {listed([e.id for e in self.unasked])}" if self.unasked else "",
            "this lab is not in course.toml" if self.lab and self.lab not in self.book.plan.labs else "",
            f"adjusted: {listed(made)}" if made else "",
            *self.remarks,
        ]
        return "; ".join(filter(None, parts))
