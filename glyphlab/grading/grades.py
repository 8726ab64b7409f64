"""A result and its manual marks, added up."""

from collections.abc import Iterator
from dataclasses import dataclass

from ..exercises.catalogue import labs
from ..exercises.exercise import Exercise, WrittenExercise
from .store import Mark, Result, Store


@dataclass(frozen=True)
class Grade:
    """A score that is not known is None, never 0."""

    result: Result
    marks: dict[str, Mark]

    @property
    def exercises(self) -> list[Exercise]:
        return labs().get(self.result.notebook, [])

    def points(self, exercise: Exercise) -> int | None:
        if self.result.points is None:
            return None
        if not isinstance(exercise, WrittenExercise):
            return self.result.points.get(exercise.id)
        mark = self.marks.get(exercise.id)
        return None if mark is None or mark.ticks is None else len(mark.ticks)

    def total(self, *, written: bool) -> tuple[int | None, int | None]:
        """(earned, possible) for the written exercises, or for the automatic ones."""
        part = [exercise for exercise in self.exercises if isinstance(exercise, WrittenExercise) == written]
        points = list(map(self.points, part))
        known = self.result.points is not None and None not in points
        return sum(filter(None, points)) if known else None, sum(e.points for e in part) if self.exercises else None

    @property
    def changed(self) -> list[str]:
        """The written answers that differ from the text that was marked."""
        marked = {key: mark.answer_digest for key, mark in self.marks.items() if mark.ticks is not None}
        return [key for key, now in self.result.answer_digests.items() if marked.get(key, now) != now]

    @property
    def status(self) -> str:
        return "needs-review" if self.result.points is None or self.changed else "graded"

    @property
    def note(self) -> str:
        return "; ".join(
            filter(None, [*(f"{key} has changed since it was marked" for key in self.changed), self.result.note])
        )


def grades(store: Store, student: str | None = None) -> Iterator[Grade]:
    """Of one student, or of all."""
    return (Grade(result, store.marks(result.student)) for result in store.results(student))
