"""What the log of events adds up to: students, their results and marks, and their grades."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

from ..errors import listed
from ..exercises.catalogue import labs
from ..exercises.exercise import Exercise, WrittenExercise
from ..exercises.personal import EXAMPLE_ID
from .store import Store


@dataclass(frozen=True)
class HandIn:
    """Who handed in which file, as the download says."""

    platform: str  # "canvas", "anonymous" (also Canvas), "moodle", or "" for a folder of the instructor's own
    number: str  # the platform's id
    label: str
    file: str = ""
    attachment: str = ""
    late: bool = False
    sent: str = field(default="", compare=False)  # the file's date, which a new download may change
    notebook: str = ""  # the key of its bytes in the store
    source: str = field(default="", compare=False)  # the zip or folder
    batch: list[str] = field(default_factory=list)  # the labs that this was for

    def same_file(self, other: "HandIn") -> bool:
        return (self.file, self.notebook) == (other.file, other.notebook)


@dataclass(kw_only=True)
class Event:
    student: str
    id: int = field(default=0, compare=False)
    who: str = field(default="", compare=False)
    at: str = field(default="", compare=False)


@dataclass(kw_only=True)
class Result(Event):
    """One grading of one hand-in. The latest that `counts` is the student's result for the lab."""

    lab: str  # "" if nothing says which
    handin: HandIn
    counts: bool = True
    version: str = ""  # of what was graded, and how
    note: str = ""
    points: dict[str, float | None] | None = None  # None: not known, for all exercises or for one
    mistakes: dict[str, list[dict[str, str]]] = field(default_factory=dict)
    answer_digests: dict[str, str] = field(default_factory=dict)
    typed_id: str = ""  # that its personal exercises were drawn from
    detail: str = field(default="", compare=False)  # the key of its feedback, code and written answers

    @classmethod
    def from_event(cls, data: dict[str, Any]) -> "Result":
        return cls(handin=HandIn(**data["handin"]), **{name: data[name] for name in data.keys() - {"handin"}})

    @property
    def total(self) -> float | None:
        known = [points for points in (self.points or {}).values() if points is not None]
        return round(sum(known), 6) if self.points is not None and len(known) == len(self.points) else None


@dataclass(kw_only=True)
class Mark(Event):
    exercise: str
    ticks: list[int] | None = None  # the rubric's lines that are met; None is not marked
    comment: str = ""
    answer: str = ""  # the digest of the text that was marked


@dataclass
class Student:
    """`key` never changes. `name` is for people, and follows the latest download."""

    key: str
    name: str = ""
    label: str = ""
    history: list[Result] = field(default_factory=list)
    results: dict[str, Result] = field(default_factory=dict)
    marks: dict[str, Mark] = field(default_factory=dict)
    changed_at: int = 0  # the id of their latest event


@dataclass(frozen=True)
class Grade:
    """A result with its marks. A score that is not known is None, never 0."""

    student: Student
    result: Result
    same_id: tuple[str, ...] = ()  # the names of the others whose result for this lab has its id

    @property
    def exercises(self) -> list[Exercise]:
        return labs().get(self.result.lab, [])

    def points(self, exercise: Exercise) -> float | None:
        if self.result.points is None:
            return None
        if not isinstance(exercise, WrittenExercise):
            return self.result.points.get(exercise.id)
        mark = self.student.marks.get(exercise.id)
        return None if mark is None or mark.ticks is None else exercise.earned(len(mark.ticks))

    def total(self, *, written: bool | None = None) -> tuple[float | None, float | None]:
        """(earned, possible) for the written exercises, the automatic ones, or all."""
        part = [e for e in self.exercises if written is None or isinstance(e, WrittenExercise) == written]
        points = list(map(self.points, part))
        known = self.result.points is not None and None not in points
        return sum(filter(None, points)) if known else None, sum(e.points for e in part) if self.exercises else None

    @property
    def changed(self) -> list[str]:
        """The written answers that differ from the text that was marked."""
        marks, answers = self.student.marks, self.result.answer_digests.items()
        return [
            key for key, now in answers if key in marks and marks[key].ticks is not None and marks[key].answer != now
        ]

    @property
    def status(self) -> str:
        return "needs-review" if self.result.total is None or self.changed else "graded"

    @property
    def set_aside(self) -> list[Result]:
        """Other copies of the lab that came later and do not count."""
        now = self.result
        same = [r for r in self.student.history if r.lab == now.lab]
        since = min(r.id for r in same if r.counts and r.handin == now.handin)
        others = {r.handin.notebook: r for r in same if not r.counts and r.id > since}.values()
        return [r for r in others if (r.points, r.answer_digests) != (now.points, now.answer_digests)]

    @property
    def id_remark(self) -> str:
        """For the instructor alone, since it names classmates. It changes no mark and no status."""
        whose = ["the published solutions"] * (self.result.typed_id == EXAMPLE_ID) + list(self.same_id)
        return f"the id {self.result.typed_id!r} is also used by {listed(whose, 5)}" if whose else ""

    @property
    def note(self) -> str:
        changed = [f"{key} has changed since it was marked" for key in self.changed]
        aside = [
            f"not counted: {r.handin.file}, which would get {shown(r.total) or 'no'} automatic points"
            for r in self.set_aside
        ]
        return "; ".join(filter(None, [self.id_remark, *changed, self.result.note, *aside]))


def shown(points: float | None) -> str:
    return "" if points is None else f"{round(points, 2):g}"


class Gradebook:
    """The state of one folder. `refresh` takes in what anybody has added since."""

    def __init__(self, folder: Path, *, create: bool = False) -> None:
        self.store, self.folder = Store(folder, create=create), folder
        self.students: dict[str, Student] = {}
        self.names: dict[str, str] = {}  # every name that has been in use, with its student's key
        self.latest = self.latest_result = 0
        self._merged: dict[str, str] = {}
        self._typed: dict[str, set[str]] = {}  # the keys of all who have ever used each id
        self.refresh()

    def refresh(self) -> None:
        with self.store.lock:
            for kind, data in self.store.events(self.latest):
                student = self.student(data["student"])
                self.latest = student.changed_at = data["id"]
                if kind == "mark":
                    student.marks[data["exercise"]] = Mark(**data)
                    continue
                self.latest_result = self.latest
                if kind == "result":
                    self._take(student, Result.from_event(data))
                elif kind == "merge":
                    self._merge(self.student(data["other"]), student)

    def student(self, key: str) -> Student:
        with self.store.lock:
            while key in self._merged:
                key = self._merged[key]
            return self.students.setdefault(key, Student(key))

    def add(self, event: Result | Mark) -> None:
        data = {name: value for name, value in asdict(event).items() if name not in ("id", "who", "at")}
        self.store.append("mark" if isinstance(event, Mark) else "result", data, event.who or None)

    def merge(self, other: str, student: str) -> None:
        """Record that two keys are one person."""
        self.store.append("merge", {"student": student, "other": other})

    def detail(self, result: Result) -> dict[str, Any]:
        return json.loads(self.store.blob(result.detail)) if result.detail else {}

    def grades(self, student: Student | None = None) -> Iterator[Grade]:
        """Of one student, or of all by name."""
        for one in [student] if student else sorted(self.students.values(), key=lambda one: one.name):
            yield from (Grade(one, result, self._same_id(one, result)) for _, result in sorted(one.results.items()))

    def close(self) -> None:
        self.store.close()

    def _same_id(self, student: Student, result: Result) -> tuple[str, ...]:
        with self.store.lock:
            others = {other.key: other for other in map(self.student, self._typed.get(result.typed_id, ()))}
        now = [(other.name, other.results.get(result.lab)) for other in others.values() if other is not student]
        return tuple(sorted(name for name, theirs in now if theirs and theirs.typed_id == result.typed_id))

    def _take(self, student: Student, result: Result) -> None:
        handin = result.handin
        student.history.append(result)
        if result.typed_id:
            self._typed.setdefault(result.typed_id, set()).add(student.key)
        if result.counts:
            if (unplaced := student.results.get("")) and (
                not unplaced.handin.file or unplaced.handin.file == handin.file
            ):
                del student.results[""]
            student.results[result.lab] = result
        if not student.name or (result.counts and handin.label != student.label and handin.platform != "anonymous"):
            name = f"{handin.label}_{handin.number}" if handin.number else handin.label
            forms = (f"{name} ({n})" if n > 1 else name for n in count(1))
            student.name = next(
                form for form in forms if self.student(self.names.setdefault(form, student.key)) is student
            )
            student.label = handin.label

    def _merge(self, other: Student, student: Student) -> None:
        if other is student:
            return
        del self.students[other.key]
        self._merged[other.key] = student.key
        history = sorted(student.history + other.history, key=lambda result: result.id)
        student.history, student.results = [], {}
        for result in history:
            self._take(student, result)
        for key, mark in other.marks.items():
            student.marks[key] = max(mark, student.marks.get(key, mark), key=lambda m: (m.ticks is not None, m.id))
