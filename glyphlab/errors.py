"""The error that the command line reports without a traceback."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import SupportsFloat


class InputError(ValueError):
    """Something that the user can mend: a file, an option or the set-up."""


def listed(items: Sequence[object], most: int = 20) -> str:
    """The first items of a list, for a message."""
    more = f" and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(map(str, items[:most])) + more


def several(number: SupportsFloat, noun: str) -> str:
    return f"{float(number):.10g} {noun}{'' if number == 1 else 's'}"


def nearest(name: str, names: Iterable[str], cutoff: float = 0) -> str | None:
    """The likeliest meaning of a misspelt name."""
    spelt = {other.casefold(): other for other in names}
    if (wanted := name.strip().casefold()[:100]) in spelt:
        return spelt[wanted]
    return next((spelt[near] for near in get_close_matches(wanted, spelt, 1, cutoff)), None)


def one_of(name: str, names: Iterable[str], complaint: str) -> str:
    """The name as `names` spell it, whatever its letter case."""
    near = nearest(name, names)
    if near is None or near.casefold() != name.strip().casefold():
        raise InputError(f"{complaint} {name!r}." + (f" The nearest is {near!r}." if near else ""))
    return near
