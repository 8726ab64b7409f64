"""A student's values as plain JSON values, and how those are compared and put into words."""

import dataclasses
import re
from collections.abc import Callable, Iterator, Mapping, Set, ValuesView
from itertools import islice
from math import isclose, isnan
from typing import Any

import numpy as np

from ..errors import several
from ..viz.picture import decimal, fraction

MAX_ITEMS = 100_000
TOLERANCE = 1e-6  # room for float32 arithmetic
BLANK = {"other": "..."}


def plain(value: Any) -> Any:
    """None, a bool, a number, a string, a list of these, or a one-key dict: "set", "dict" or "other".

    >>> plain((np.arange(2), {(1, 0)}, ...))
    [[0, 1], {'set': [[1, 0]]}, {'other': '...'}]
    """
    budget = MAX_ITEMS

    def convert(value: Any) -> Any:
        nonlocal budget
        budget -= 1
        if budget < 0:
            raise OverflowError
        if value is ...:
            return BLANK
        if value is None or type(value) in (bool, float):
            return value
        if isinstance(value, str):
            return str(value[:2000])
        if type(value) is int:
            return value if abs(value) < 2**63 else float(value)
        if isinstance(value, type):
            return {"other": "a class"}
        if hasattr(value, "__array__"):
            array = np.asarray(value)
            if array.size > budget:
                raise OverflowError
            if array.dtype.kind not in "biuf":
                return convert(array.tolist())
            budget -= array.size
            return (array.astype(float) if array.dtype.kind == "f" else array).tolist()
        if isinstance(value, list | tuple | range | ValuesView | Iterator):
            return [convert(item) for item in islice(value, MAX_ITEMS + 1)]
        if isinstance(value, Set):
            return {"set": sorted(map(convert, value), key=repr)}
        if isinstance(value, Mapping):
            return {"dict": {str(key): convert(item) for key, item in value.items()}}
        if hasattr(value, "__float__"):
            return float(value)
        if dataclasses.is_dataclass(value):
            return convert(vars(value))
        return {"other": f"a {type(value).__name__}"}

    try:
        return convert(value)
    except (OverflowError, RecursionError):
        return {"other": "something far too large"}
    except Exception:  # the value's own code failed
        return {"other": f"an unreadable {type(value).__name__}"}


def has_blank(value: Any) -> bool:
    """Whether a `...` is left anywhere in a plain value."""
    if isinstance(value, dict):
        return value == BLANK or any(map(has_blank, value.values()))
    return isinstance(value, list) and any(map(has_blank, value))


def same(got: Any, expected: Any, tolerance: float = TOLERANCE) -> bool:
    """Whether two plain values agree. NaN equals NaN, and nothing is broadcast."""
    if got == expected:
        return True
    if isinstance(got, int | float) and isinstance(expected, int | float):
        return (isnan(got) and isnan(expected)) or isclose(got, expected, rel_tol=tolerance, abs_tol=tolerance)
    if isinstance(got, list) and isinstance(expected, list):
        return len(got) == len(expected) and all(same(a, b, tolerance) for a, b in zip(got, expected, strict=True))
    if isinstance(got, dict) and isinstance(expected, dict):
        return got.keys() == expected.keys() and all(same(got[key], expected[key], tolerance) for key in got)
    return False


def numbers_in(value: Any) -> Iterator[float]:
    """Every number in a plain value, in order."""
    if isinstance(value, list):
        for item in value:
            yield from numbers_in(item)
    elif isinstance(value, int | float):
        yield value


def with_numbers(change: Callable[[float], float], value: Any) -> Any:
    """The value with each of its numbers changed."""
    if isinstance(value, list):
        return [with_numbers(change, item) for item in value]
    return change(value) if isinstance(value, int | float) else value


def first_difference(got: Any, expected: Any, place: str = "") -> str:
    """For two values that look alike in short."""
    if isinstance(got, dict) and isinstance(expected, dict) and got.keys() == expected.keys() == {"set"}:
        extra = [item for item in got["set"] if item not in expected["set"]]
        lacking = [item for item in expected["set"] if item not in got["set"]]
        return f"Yours also holds {show(extra[0])}." if extra else f"Yours lacks {show(lacking[:1])[1:-1]}."
    if isinstance(got, list) and isinstance(expected, list):
        if len(got) != len(expected):
            return f"Yours{place} has {len(got)} entries, not {len(expected)}."
        for k, (one, other) in enumerate(zip(got, expected, strict=True)):
            if not same(one, other, 1e-13):
                return first_difference(one, other, f"{place}[{k}]")
    return f"In full, yours{place} is {got!r:.60} and not {expected!r:.60}."


def kind(value: Any) -> str:
    """The type and shape of a plain value, in words."""
    if isinstance(value, int | float):
        return "one number"
    if isinstance(value, dict):
        return str(value["other"]) if "other" in value else f"a {next(iter(value))}"
    if not isinstance(value, list):
        return "`None`" if value is None else "text"
    try:
        shape = np.array(value, float).shape
    except (ValueError, TypeError):
        parts = " and ".join(map(kind, value[:4]))
        return f"{len(value)} values ({parts}{' …' if len(value) > 4 else ''})"
    return f"a sequence of {several(shape[0], 'number')}" if len(shape) == 1 else f"an array of shape {shape}"


def _number(value: float) -> str:
    if isnan(value):
        return "NaN"
    words = fraction(value)
    denominator = int(words.partition(" = ")[0].partition("/")[2] or 1)
    typed = (denominator > 40 or abs(value) > 1) and round(value, 6) == value  # nobody means 0.667 as 667/1000
    return decimal(value) if typed or denominator > 1000 else words


def show(value: Any, limit: int = 160) -> str:
    """A plain value as a student would write it, with fractions where they are exact."""

    def write(value: Any, top: bool = False) -> str:
        if isinstance(value, float):
            return _number(value) if top else _number(value).split(" = ")[0]
        if isinstance(value, list):
            return f"[{', '.join(map(write, value[:limit]))}]"
        if isinstance(value, dict) and "set" in value:
            tuples = re.sub(r"\[([^][,]+)\]", r"[\1,]", write(value["set"])[1:-1])
            return f"{{{tuples.replace('[', '(').replace(']', ')')}}}" if tuples else "set()"
        if isinstance(value, dict) and "dict" in value:
            return f"{{{', '.join(f'{key!r}: {write(item)}' for key, item in value['dict'].items())}}}"
        return kind(value) if isinstance(value, dict) else repr(value)

    words = write(value, top=True)
    return words if len(words) <= limit else words[:limit] + " …"
