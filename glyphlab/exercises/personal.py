"""Exercises whose numbers are drawn from the id that the student types in the lab's first code cell."""

import hashlib
import itertools
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, ClassVar, NamedTuple, SupportsFloat, TypeVar

from ..viz import Picture
from .feedback import Feedback, Finding, wrong
from .json_values import has_blank
from .values import ValueExercise, one_number

ID_NAME = "student_id"
BLANK_ID = f'{ID_NAME} = "..."'
EXAMPLE_ID = "example"  # that of the published solutions
ASK_FOR_ID = f"Type your id in the first code cell, in place of the dots in `{BLANK_ID}`"
APART = 0.006  # so that no mistake passes for another, or for the right value rounded to two decimals

T = TypeVar("T")


def normal_id(typed: object) -> str:
    """An id in the one form that counts, or "" if this is none.

    >>> normal_id(" Ada7 "), normal_id(12345), normal_id("..."), normal_id(None)
    ('ada7', '12345', '', '')
    """
    if isinstance(typed, bool) or not isinstance(typed, str | Integral):
        return ""
    text = unicodedata.normalize("NFKC", str(typed)).casefold().strip()
    return text if text.strip(".") else ""


class Draw:
    """Random choices from SHA-256 alone, which no version of Python or NumPy can change."""

    def __init__(self, key: str) -> None:
        self._key, self._count = key, itertools.count()

    def number(self, low: int, high: int) -> int:
        """Both ends are included."""
        digest = hashlib.sha256(f"{next(self._count)} {self._key}".encode(errors="surrogatepass")).digest()
        return low + int.from_bytes(digest[:8], "big") % (high - low + 1)

    def one_of(self, options: Sequence[T]) -> T:
        return options[self.number(0, len(options) - 1)]

    def some_of(self, options: Sequence[T], count: int) -> list[T]:
        """Without replacement."""
        left = list(options)
        return [left.pop(self.number(0, len(left) - 1)) for _ in range(count)]


class Answer(NamedTuple):
    """The right value, and the value that each usual mistake leads to."""

    right: SupportsFloat
    usual: Mapping[str, SupportsFloat]

    @property
    def is_clear(self) -> bool:
        values = sorted(map(float, [self.right, *self.usual.values()]))
        return all(high - low > APART for low, high in itertools.pairwise(values))


class Problem(NamedTuple):
    """`shown` holds the arguments of the exercise's picture. `answers` are in the order of its names."""

    shown: tuple[Any, ...]
    answers: Sequence[Answer]


@dataclass(frozen=True, eq=False, kw_only=True)
class PersonalExercise(ValueExercise):
    """Each name is one number, and a part of its own. `check` takes the id before them."""

    given: ClassVar[tuple[str, ...]] = (ID_NAME,)
    make: Callable[[Draw], Problem]
    picture: Callable[..., Picture]

    def problem(self, student_id: str) -> Problem:
        """The first that is drawn in which every mistake shows."""
        draw = Draw(f"{self.id} {student_id}")
        while True:
            problem = self.make(draw)
            if all(answer.is_clear for answer in problem.answers):
                return problem

    def observe(self, answer: Sequence[Any], seed: int) -> list[Any]:
        return [normal_id(answer[0]), *super().observe(answer[1:], seed)]

    def judge(self, seen: list[Any], seed: int, answer: Sequence[Any] = ()) -> Feedback:
        student_id, *values = seen
        if not student_id:
            if all(map(has_blank, values)):
                return self.blank(ASK_FOR_ID)
            return wrong(self.id, f"Your answer cannot be checked without an id. {ASK_FOR_ID}, and run that cell.")
        parts = [
            one_number(name, float(right), {mistake: float(value) for mistake, value in usual.items()})
            for name, (right, usual) in zip(self.names, self.problem(student_id).answers, strict=True)
        ]
        feedback = ValueExercise.judge(replace(self, parts=parts), values, seed)
        if student_id == EXAMPLE_ID:
            remark = Finding("This is the id of the published solutions. Hand in your own.")
            return replace(feedback, findings=(*feedback.findings, remark))
        return feedback
