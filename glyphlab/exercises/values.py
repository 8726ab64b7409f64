"""Exercises whose answer is numbers, choices or masks."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..viz import Picture
from .exercise import Exercise
from .feedback import Feedback, Mistake, wrong
from .plain import has_blank, kind, plain, show

THREE_DECIMALS = 0.001
MAX_SIDE = 256


class Unmet(Exception):
    """Raised by a `verify` function to say which part of the task does not hold."""

    def __init__(self, message: str, mistake: Mistake | None = None, picture: Picture | None = None) -> None:
        self.message, self.mistake, self.picture = message, mistake, picture


@dataclass(frozen=True, eq=False, kw_only=True)
class ValueExercise(Exercise):
    """`verify` gets the answer as plain values and raises `Unmet`, or returns a picture or None."""

    verify: Callable[..., Picture | None]

    def observe(self, answer: Sequence[Any], seed: int) -> list[Any]:
        return [plain(value) for value in answer]

    def judge(self, seen: list[Any], seed: int, answer: Sequence[Any] = ()) -> Feedback:
        left = [f"`{name}`" for name, value in zip(self.names, seen, strict=True) if has_blank(value)]
        if left:
            return self.blank(f"Replace the `...` in {', '.join(left)} with your answer")
        try:
            return Feedback(self.id, "right", picture=self.verify(*seen))
        except Unmet as unmet:
            return wrong(self.id, unmet.message, mistake=unmet.mistake, picture=unmet.picture)


def require(holds: object, message: str, mistake: Mistake | None = None, picture: Picture | None = None) -> None:
    """One part of a task."""
    if not holds:
        raise Unmet(message, mistake, picture)


def number(name: str, value: Any) -> float:
    """The answer as a number."""
    require(isinstance(value, int | float), f"`{name}` should be one number, but it is {kind(value)}.")
    return value


def expect(
    name: str,
    value: Any,
    expected: float,
    usual: Mapping[Mistake, float | Iterable[float]] | None = None,
    *,
    tolerance: float = THREE_DECIMALS,
) -> None:
    """Require a number. `usual` gives the value or values that each known mistake leads to."""
    if abs(number(name, value) - expected) < tolerance:
        return
    yours = f"Your `{name}` is {show(value)}."
    for mistake, wrong_values in (usual or {}).items():
        require(not (abs(np.array(wrong_values, float) - value) < tolerance).any(), yours, mistake)
    if value == round(expected, 2):
        raise Unmet(f"{yours} That is close: give a fraction, or at least three decimals.")
    raise Unmet(f"{yours} That is not the value asked for.")


def expect_choice(name: str, value: Any, expected: str, others: Mapping[str, Mistake | None]) -> None:
    """Require one of several words, in any letter case. `others` are the wrong ones."""
    word = str(value).strip().casefold()
    for option, mistake in others.items():
        require(word != option.casefold(), f"`{name}` is not {option!r}.", mistake)
    options = ", ".join(f'"{option}"' for option in sorted([expected, *others]))
    require(word == expected.casefold(), f"`{name}` should be one of {options}, but it is {show(value)}.")


def numbers(name: str, value: Any, shape: tuple[int | None, ...]) -> np.ndarray:
    """The answer as a float array. None in `shape` stands for any length."""
    wanted = f"an array of numbers with shape {shape}".replace("None", "any")
    if shape == (None, None):
        wanted = "an (H, W) array, or a list of equally long rows such as `[[1, 0]]`"
    problem = f"`{name}` should be {wanted}, but it is {kind(value)}."
    try:
        array = np.array(value)
    except ValueError:
        raise Unmet(problem) from None
    fits = array.ndim == len(shape) and all(want in (None, n) for want, n in zip(shape, array.shape, strict=True))
    require(fits and array.size and array.dtype.kind in "biuf", problem)
    return array.astype(float)


def masks(shape: tuple[int | None, ...] = (None, None), **named: Any) -> list[np.ndarray]:
    """The answers as bool arrays, all of one shape."""
    arrays = []
    for name, value in named.items():
        array = numbers(name, value, shape)
        require(np.isin(array, (0, 1)).all(), f"`{name}` should hold only 0 and 1, or False and True.")
        require(max(array.shape) <= MAX_SIDE, f"Keep each axis of `{name}` to {MAX_SIDE} or less.")
        arrays.append(array == 1)
        shape = array.shape
    return arrays
