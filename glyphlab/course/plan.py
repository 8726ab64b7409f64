"""An instructor's `course.toml`: the labs, their points and weights, own questions, and deadlines."""

import json
import math
import re
import tomllib
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime, time
from functools import cache
from pathlib import Path
from typing import Any

from ..errors import InputError, listed, one_of
from ..exercises.catalogue import exercises, lab_named, lab_of, labs
from ..exercises.exercise import Exercise, WrittenExercise
from ..exercises.mistakes import mistakes
from .workfolder import PUBLIC, lab_folder

FILE = "course.toml"
EXCUSED = "excused"
MAX_BYTES = 1 << 20
_BACKSLASH = "has a backslash, so it needs 'single' or '''triple single''' quotes"


@dataclass(frozen=True, eq=False, kw_only=True)
class OwnQuestion(WrittenExercise):
    lab: str
    task: str


class Plan:
    """Made from a table, it is checked whole. An empty one gives the course as it is published."""

    def __init__(self, table: dict[str, Any] | None = None, text: str = "") -> None:
        self.text = text
        names = ["labs", "points", "weights", "deductions", "deadlines", "late", "extensions", "questions"]
        parts = dict(_items(table or {}, "", names))
        self.labs = sorted({_lab(name, "labs") for name in _list(parts.get("labs", [*labs()]), "labs")})
        self.questions = [self._question(*item) for item in _items(parts.get("questions", {}), "questions")]
        everything = [*exercises().values(), *self.questions]
        self.points = dict(_numbers(parts.get("points", {}), "points", [e.id for e in everything]))
        self.by_id = {e.id: replace(e, points=self.points[e.id]) if e.id in self.points else e for e in everything}

        self._deductions: dict[str, dict[str, float]] = {"": {}}
        for key, value in _items(parts.get("deductions", {}), "deductions"):
            where = _known(key, exercises(), "deductions") if isinstance(value, dict) else ""
            some = _numbers(value if where else {key: value}, f"deductions.{where}".rstrip("."), mistakes())
            self._deductions.setdefault(where, {}).update(some)

        self.weights = {lab: _number(v, at) for lab, v, at in self._by_lab(parts.get("weights", {}), "weights")}
        if self.weights and (lacking := [lab[:2] for lab in self.labs if lab not in self.weights]):
            raise InputError(f"weights lacks lab {listed(lacking)}. Give every lab one, 0 too, or choose fewer `labs`")
        self.deadlines = {lab: moment(v, at) for lab, v, at in self._by_lab(parts.get("deadlines", {}), "deadlines")}
        self.late = {"per_day": 0.0, "most": 100.0, "grace_minutes": 0.0}
        self.late |= _numbers(parts.get("late", {}), "late", self.late)
        if any(0 < self.late[key] < 1 or self.late[key] > 100 for key in ("per_day", "most")):
            raise InputError("late.per_day and late.most are per cent, from 1 to 100: write 10 for a tenth")
        self.extensions: dict[str, dict[str, datetime | None]] = {}  # None: excused
        for student, some in _items(parts.get("extensions", {}), "extensions"):
            self.extensions[student] = {
                lab: self._extension(lab, value, at) for lab, value, at in self._by_lab(some, f"extensions.{student}")
            }

    def exercises(self, lab: str) -> list[Exercise]:
        """A lab's, with this course's points, and then the instructor's own."""
        return [self.by_id[e.id] for e in (*labs().get(lab, ()), *(q for q in self.questions if q.lab == lab))]

    def lab_of(self, key: str) -> str:
        return exercise.lab if isinstance(exercise := self.by_id[key], OwnQuestion) else lab_of(exercises()[key])

    def lab_named(self, name: str) -> str:
        return lab_named(name, self.labs)

    def possible(self, lab: str) -> float:
        return sum(exercise.points for exercise in self.exercises(lab))

    def maximum(self, key: str) -> float:
        """Of an exercise, or of a lab."""
        return self.by_id[key].points if key in self.by_id else self.possible(key)

    def rubric_lines(self, key: str) -> int:
        return len(getattr(self.by_id.get(key), "rubric", ()))

    def weight(self, lab: str) -> float:
        return self.weights.get(lab, self.possible(lab)) if lab in self.labs and self.possible(lab) else 0

    def deductions(self, exercise: str) -> dict[str, float]:
        """The points that each listed mistake costs there."""
        return self._deductions[""] | self._deductions.get(exercise, {})

    def public(self) -> dict[str, Any]:
        """What students may see: no rubric, and nothing about a classmate."""
        questions = {
            q.id: {"lab": q.lab, "title": q.title, "task": q.task, "points": q.points, "rubric": ["Kept back"]}
            for q in self.questions
        }
        deductions = self._deductions[""] | {key: some for key, some in self._deductions.items() if key}
        return {"labs": self.labs, "points": self.points, "deductions": deductions, "questions": questions}

    def _by_lab(self, table: Any, where: str) -> Iterator[tuple[str, Any, str]]:
        found = [(_lab(key, where, self.labs), value, f"{where}.{key}") for key, value in _items(table, where)]
        if len({lab for lab, *_ in found}) < len(found):
            raise InputError(f"{where} names one lab twice")
        return iter(found)

    def _extension(self, lab: str, value: Any, where: str) -> datetime | None:
        if str(value).strip().casefold() == EXCUSED:
            return None
        if lab not in self.deadlines or moment(value, where) < self.deadlines[lab]:
            raise InputError(f'{where} must be "{EXCUSED}", or lie after that lab\'s date under [deadlines]')
        return moment(value, where)

    def _question(self, key: str, table: Any) -> OwnQuestion:
        where = f"questions.{key}"
        if not re.fullmatch(r"[A-Za-z][\w-]{0,39}", key) or key.casefold() in map(str.casefold, exercises()):
            raise InputError(f"{where} needs an id that no exercise has: a letter, then letters, digits, - or _")
        given = dict(_items(table, where, ["lab", "title", "task", "points", "rubric"]))
        rubric = tuple(_text(line, f"{where}.rubric") for line in _list(given.get("rubric"), f"{where}.rubric"))
        return OwnQuestion(
            id=key,
            lab=_lab(given.get("lab", ""), f"{where}.lab", self.labs),
            title=" ".join(_text(given.get("title", key), f"{where}.title").split()),
            task=_text(given.get("task"), f"{where}.task"),
            points=_number(given.get("points", len(rubric)), f"{where}.points"),
            rubric=rubric,
            hints=("This question is your instructor's own, and has no hints.",),
        )


def parse(text: str, name: object = FILE) -> Plan:
    try:
        plan = Plan(tomllib.loads(text), text)
        for question in plan.questions:
            formulas = (formula for part in (question.task, *question.rubric) for formula in part.split("$")[1::2])
            if any("\n" in formula and formula.replace("\n", "\\n") in text for formula in formulas):  # as in \neq
                raise InputError(f"questions.{question.id} {_BACKSLASH}")
        return plan
    except tomllib.TOMLDecodeError as error:
        advice = (
            "Text needs quotes, and 'single' ones round a backslash. A number has no 0 in front. A time has seconds"
        )
        raise InputError(f"{name} is not valid TOML: {error}. {advice}.") from None
    except InputError as error:
        raise InputError(f"{name}: {error}{'' if str(error)[-1] in '.?' else '.'}") from None


def read(path: Path) -> Plan:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_BYTES >> 20} MB.")
    try:
        return parse(unicodedata.normalize("NFC", path.read_text("utf-8-sig")), path)
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it in that encoding.") from None


def find(course: Path | None) -> Plan:
    """The file that was named, or the current folder's, or else the course that this package came with."""
    return read(course or Path(FILE)) if course or Path(FILE).is_file() else installed()


@cache
def installed() -> Plan:
    path = lab_folder() / PUBLIC
    return Plan(json.loads(path.read_bytes()) if path.exists() else {})


def moment(value: Any, where: str) -> datetime:
    """In this computer's time. A day alone means its last minute."""
    for kind in (date, datetime):
        with suppress(ValueError, TypeError):
            value = kind.fromisoformat(value.strip() if isinstance(value, str) else value)
    if isinstance(value, datetime):
        return value.astimezone().replace(tzinfo=None) if value.tzinfo else value
    if isinstance(value, date):
        return datetime.combine(value, time(23, 59))
    raise InputError(f"{where} must be a date such as 2027-02-01, or 2027-02-01 17:00:00, not {value!r}")


def _items(table: Any, where: str, keys: Iterable[str] | None = None) -> list[tuple[str, Any]]:
    if not isinstance(table, dict):
        raise InputError(f"{where} must be a table: [{where}] over its lines, or {{ key = value }}")
    items = [(key if keys is None else _known(key, keys, where), value) for key, value in table.items()]
    if len({key.casefold() for key, _ in items}) < len(items):
        raise InputError(f"{where or 'the file'} has one key twice, in different letter case")
    return items


def _known(key: str, keys: Iterable[str], where: str) -> str:
    return one_of(key, keys, f"{where or 'the file'} cannot have")


def _lab(name: Any, where: str, among: Iterable[str] | None = None) -> str:
    try:
        return lab_named(name, among)
    except InputError as error:
        raise InputError(f"in {where}: {error}") from None


def _numbers(table: Any, where: str, keys: Iterable[str]) -> list[tuple[str, float]]:
    return [(key, _number(value, f"{where}.{key}")) for key, value in _items(table, where, keys)]


def _number(value: Any, where: str) -> float:
    if isinstance(value, str) and re.fullmatch(r"\d+(\.\d+)?", value.strip()):
        value = float(value)
    if type(value) not in (int, float) or not math.isfinite(value) or not 0 <= value <= 100_000:
        raise InputError(f"{where} must be a number from 0 to 100000, not {value!r}")
    return value


def _list(value: Any, where: str) -> list[Any]:
    if not isinstance(value, list) or not value:
        raise InputError(f"{where} must be a list in [square brackets], with at least one entry")
    return value


def _text(value: Any, where: str) -> str:
    if not isinstance(value, str) or not value.strip():
        raise InputError(f"{where} must be given, as text in quotes")
    if re.search(r"[\b\f]|[^\n\t]\t[a-z]|\r[a-z]", value):  # what double quotes make of \frac or \times
        raise InputError(f"{where} {_BACKSLASH}")
    return value.strip()
