"""Exercises whose answer is numbers, choices or masks."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..viz import Picture
from .exercise import Exercise
from .feedback import Feedback, Finding
from .json_values import has_blank, kind, plain, show

THREE_DECIMALS = 0.001
MAX_SIDE = 256


class Unmet(Exception):
    """Raised by a `verify` function to say which part of the task does not hold."""

    def __init__(self, message: str, mistake: str | None = None, picture: Picture | None = None) -> None:
        self.message, self.mistake, self.picture = message, mistake, picture


@dataclass(frozen=True)
class Part:
    """What can be right on its own. `verify` gets the values of `names`, as plain values.

    It raises `Unmet`, or returns a picture or None. Parts share the exercise's points by their `weight`.
    """

    names: tuple[str, ...]
    verify: Callable[..., Picture | None]
    weight: float = 1


@dataclass(frozen=True, eq=False, kw_only=True)
class ValueExercise(Exercise):
    """Give either `parts` or, for an answer that stands or falls as a whole, one `verify` of all its names."""

    verify: Callable[..., Picture | None] | None = None
    parts: Sequence[Part] = ()

    def observe(self, answer: Sequence[Any], seed: int) -> list[Any]:
        return [plain(value) for value in answer]

    def judge(self, seen: list[Any], seed: int, answer: Sequence[Any] = ()) -> Feedback:
        values = dict(zip(self.names, seen, strict=True))
        parts = [Part(self.names, self.verify)] if self.verify else self.parts
        left = [name for name in self.names if has_blank(values[name])]
        replace = f"Replace the `...` in {_listed(left)} with your answer"
        tried = [part for part in parts if not set(part.names) & set(left)]
        if not tried:
            return self.blank(replace)
        right, pictures, faults, explained = [], [], list[Finding](), not left
        for part in tried:
            try:
                pictures.append(part.verify(*(values[name] for name in part.names)))
                right.append(part)
            except Unmet as unmet:
                explained &= unmet.mistake is not None
                told = unmet.mistake and any(fault.mistake == unmet.mistake for fault in faults)
                message = f"{unmet.message} It has the same mistake." if told else unmet.message
                faults.append(Finding(message, None if told else unmet.mistake, unmet.picture))
        if len(right) == len(parts):
            return Feedback(self.id, "right", tuple(Finding(picture=picture) for picture in pictures if picture))
        share = sum(part.weight for part in right) / sum(part.weight for part in parts)
        settled = [name for name in self.names if next((p for p in parts if name in p.names), None) in right]
        settled = [name for name in settled if all(part in right for part in parts if part.names == (name,))]
        so_far = f"Right so far: {_listed(settled) or 'a part of it'}. That earns {share:.0%} of the points."
        summary = " ".join([*([so_far] if right else []), *([f"{replace}."] if left else [])])
        return Feedback(self.id, "wrong", (*faults, *([Finding(summary)] if summary else [])), share, explained)


def _listed(names: Sequence[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def one_number(
    name: str, expected: float, usual: Mapping[str, float | Iterable[float]] | None = None, **options: float
) -> Part:
    """The commonest part: `expect` on one variable."""
    return Part((name,), lambda value: expect(name, value, expected, usual, **options))


def require(holds: object, message: str, mistake: str | None = None, picture: Picture | None = None) -> None:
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
    usual: Mapping[str, float | Iterable[float]] | None = None,
    *,
    tolerance: float = THREE_DECIMALS,
) -> None:
    """Require a number. `usual` gives the value or values that each known mistake leads to."""
    miss = abs(number(name, value) - expected)
    # A number typed to three decimals must be the rounded or the cut one, and not its neighbour.
    typed = tolerance == THREE_DECIMALS and value == round(value, 3)
    if miss < tolerance and (not typed or miss <= 0.00051 or abs(value) <= abs(expected)):
        return
    yours = f"Your `{name}` is {show(value)}."
    if value == round(expected, 2) and tolerance <= THREE_DECIMALS:  # before any mistake that rounds alike
        raise Unmet(f"{yours} That is close, but give at least three decimals.")
    named = [m for m, values in (usual or {}).items() if (abs(np.array(values, float) - value) < tolerance).any()]
    require(not named, yours, named[0] if named else None)
    require(not abs(value - 100 * expected) < min(100 * tolerance, abs(value) / 100), yours, "percentage")
    raise Unmet(f"{yours} That is not the value asked for. A `hint` may help.")


def expect_choice(name: str, value: Any, expected: str, others: Mapping[str, str | None]) -> None:
    """Require one of several words, in any letter case. `others` are the wrong ones."""
    word = str(value).strip().casefold()
    for option, mistake in others.items():
        require(word != option.casefold(), f"`{name}` is not {option!r}.", mistake)
    options = ", ".join(f'"{option}"' for option in sorted([expected, *others]))
    require(word == expected.casefold(), f"`{name}` should be one of {options}, but it is {show(value)}.")


def depth(value: Any) -> int:
    """How many axes nested lists have, going by their first entries."""
    return 1 + depth(value[0]) if isinstance(value, list) and value else int(isinstance(value, list))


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
