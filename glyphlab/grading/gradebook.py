"""What the log of events adds up to: students, their results and marks, and their grades."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, replace
from datetime import datetime
from functools import lru_cache
from itertools import count
from pathlib import Path
from typing import Any

from ..course.plan import Plan, installed, parse
from ..errors import InputError, listed, nearest
from .events import KINDS, Decision, Mark, Result, Student
from .grade import Grade
from .platforms import spellings, squeezed
from .roster import Row
from .store import Store

_parsed = lru_cache(maxsize=4)(parse)


class Gradebook:
    """The state of one folder. `refresh` takes in what anybody has added since."""

    def __init__(self, folder: Path, *, create: bool = False) -> None:
        self.store, self.folder = Store(folder, create=create), folder
        self.students: dict[str, Student] = {}
        self.names: dict[str, str] = {}  # every name that has been in use, with its student's key
        self.course = ""  # the text of course.toml
        self.compared: dict[str, dict[str, Any]] = {}  # for each lab, the latest search for copies
        self.latest = self.latest_result = self.latest_course = 0
        self._merged: dict[str, str] = {}
        self._typed: dict[str, set[str]] = {}  # the keys of all who have ever used each id
        self._called: dict[str, set[str]] = defaultdict(set)  # the same for each id of a platform, and each name
        self._extensions: tuple[int, dict[str, list[str]], dict[str, str]] = (-1, {}, {})
        self.refresh()

    @property
    def plan(self) -> Plan:
        return _parsed(self.course) if self.course else installed()

    def refresh(self) -> None:
        with self.store.lock:
            for kind, data in self.store.events(self.latest):
                self.latest = data["id"]
                if kind == "course":
                    self.course, self.latest_course, self.latest_result = data["text"], self.latest, self.latest
                elif kind == "copies":
                    self.compared[data["lab"]] = data
                else:
                    self._apply(self.student(data["student"]), kind, data)

    def _apply(self, student: Student, kind: str, data: dict[str, Any]) -> None:
        student.changed_at = self.latest
        if kind not in ("mark", "conflict"):
            self.latest_result = self.latest
        if kind == "result":
            self._take(student, Result.from_event(data))
        elif kind == "merge":
            self._merge(self.student(data["other"]), student)
        elif kind == "members":
            student.members[data["lab"]] = data["names"]
        elif kind == "conflict":
            theirs = KINDS[data.pop("kind")](**data)
            student.conflicts[theirs.slot] = theirs
        else:
            event = KINDS[kind](**data)
            student.settled[event.slot] = event
            student.conflicts.pop(event.slot, None)

    def student(self, key: str) -> Student:
        with self.store.lock:
            while key in self._merged:
                key = self._merged[key]
            return self.students.setdefault(key, Student(key))

    def add(self, event: Result | Mark | Decision, *, imported: bool = False, conflict: bool = False) -> None:
        """One that is `imported` from another copy of the folder keeps its identity and its time."""
        data, kind = asdict(event), type(event).__name__.lower()
        _, uid, who, at = map(data.pop, ("id", "uid", "who", "at"))
        kind, data = ("conflict", data | {"kind": kind}) if conflict else (kind, data)
        self.store.append(kind, data, who or None, *([at, uid] if imported else []))

    def merge(self, other: str, student: str) -> None:
        """Record that two keys are one person."""
        self.store.append("merge", {"student": student, "other": other})

    def note_members(self, student: Student, lab: str, rows: list[Row]) -> None:
        """The total needs to know who is in a group, and only a worksheet says."""
        names = sorted(row.name for row in rows if squeezed(student.label) in row.groups)
        if names and names != student.members.get(lab):
            self.store.append("members", {"student": student.key, "lab": lab, "names": names})

    def detail(self, result: Result) -> dict[str, Any]:
        return json.loads(self.store.blob(result.detail)) if result.detail else {}

    def grades(self, student: Student | None = None) -> Iterator[Grade]:
        """Of one student, or of all by name."""
        for one in [student] if student else sorted(self.students.values(), key=lambda one: one.name):
            yield from (Grade(self, one, result) for _, result in sorted(one.counted().items()))

    def mark(self, student: Student, question: str) -> Mark | None:
        """Its ticks say nothing once the rubric has another number of lines."""
        mark = student.settled.get(("mark", question))
        return (
            mark if mark is None or mark.lines in (0, self.plan.rubric_lines(question)) else replace(mark, ticks=None)
        )

    def called(self, name: str) -> list[Student]:
        """By their name in grades.csv, their own name in any order, or their id on the platform."""
        keys = (
            [self.names[name]] if name in self.names else [k for s in spellings(name) for k in self._called.get(s, ())]
        )
        return list({student.key: student for student in map(self.student, keys)}.values())

    def find(self, name: str) -> Student:
        found = {student.name: student for student in self.called(name)}
        if len(found) > 1:
            raise InputError(f"{name!r} could be {listed(sorted(found))}. Give one of these names.")
        if not found:
            near = self._nearest(name)
            raise InputError(f"No student is called {name!r}." + (f" The nearest is {near.name!r}." if near else ""))
        return found.popitem()[1]

    def extensions(self) -> tuple[dict[str, list[str]], dict[str, str]]:
        """Each student's names under [extensions], and what is wrong with the names that fit nobody."""
        if self._extensions[0] != self.latest_result:
            names, strangers = defaultdict(list), {}
            for name in self.plan.extensions:
                try:
                    names[self.find(name).key].append(name)
                except InputError as error:
                    strangers[name] = str(error)
                    for key in self._called.get(nearest(squeezed(name), self._called, 0.7) or "", ()):
                        names[self.student(key).key].append(name)
            self._extensions = self.latest_result, names, strangers
        return self._extensions[1:]

    def due(self, student: Student, lab: str) -> datetime | None:
        """With any extension. It is `datetime.max` where there is no deadline, and None for one who is excused."""
        names, strangers = self.extensions()
        granted = [self.plan.extensions[name] for name in names.get(student.key, ()) if name not in strangers]
        return next((some[lab] for some in granted if lab in some), self.plan.deadlines.get(lab, datetime.max))

    def close(self) -> None:
        self.store.close()

    def _nearest(self, name: str) -> Student | None:
        near = nearest(squeezed(name), self._called)
        return self.student(min(self._called[near])) if near else None

    def same_id(self, student: Student, result: Result) -> tuple[str, ...]:
        """The names of the others whose result for this lab has its id."""
        with self.store.lock:
            others = {other.key: other for other in map(self.student, self._typed.get(result.typed_id, ()))}
        now = [(other.name, other.counted().get(result.lab)) for other in others.values() if other is not student]
        return tuple(sorted(name for name, theirs in now if theirs and theirs.typed_id == result.typed_id))

    def _take(self, student: Student, result: Result) -> None:
        handin = result.handin
        student.history.append(result)
        for name in filter(None, (squeezed(handin.number), squeezed(handin.label))):
            self._called[name].add(student.key)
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
        student.conflicts |= other.conflicts
        for slot, event in other.settled.items():
            both = event, student.settled.get(slot, event)
            student.settled[slot] = max(both, key=lambda one: (getattr(one, "ticks", ()) is not None, one.id))
