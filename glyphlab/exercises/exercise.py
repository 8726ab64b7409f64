"""What all exercises share.

Marking has two halves. `observe` touches the student's objects and returns plain JSON values.
`judge` sees only those values, so the grader can run it in another process than the student's code.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from .feedback import Feedback, Finding


@dataclass(frozen=True, eq=False, kw_only=True)
class Exercise(ABC):
    """`names` are the notebook variables that hold the answer, in the order that `check` takes them."""

    id: str
    title: str
    points: float
    hints: tuple[str, ...]
    names: tuple[str, ...] = ()
    given: ClassVar[tuple[str, ...]] = ()  # variables that `check` takes first, and that are no part of the answer

    @abstractmethod
    def observe(self, answer: Sequence[Any], seed: int) -> Any:
        """What the answer is or does, as JSON values."""

    @abstractmethod
    def judge(self, seen: Any, seed: int, answer: Sequence[Any] = ()) -> Feedback:
        """Mark what `observe` saw. With the `answer` at hand, a counterexample can be shrunk."""

    @property
    def arguments(self) -> tuple[str, ...]:
        """The variables whose values `observe` gets."""
        return *self.given, *self.names

    @property
    def call(self) -> str:
        """The line that checks this exercise in its notebook."""
        return "check({})".format(", ".join([f'"{self.id}"', *self.arguments]))

    def blank(self, detail: str = "Replace each `...` with your answer") -> Feedback:
        advice = f'{detail}, run that cell, then check again. Stuck? `hint("{self.id}")`'
        return Feedback(self.id, "blank", (Finding(advice),))


@dataclass(frozen=True, eq=False, kw_only=True)
class WrittenExercise(Exercise):
    """Marked by a person. `rubric` lists criteria, which share the points equally."""

    rubric: tuple[str, ...]

    def earned(self, lines_met: int) -> float:
        return self.points * lines_met / len(self.rubric)

    def observe(self, answer: Sequence[Any], seed: int) -> None:
        return None

    def judge(self, seen: Any, seed: int, answer: Sequence[Any] = ()) -> Feedback:
        return Feedback(self.id, "note", (Finding("A person marks this answer. Write it in its Markdown cell."),))
