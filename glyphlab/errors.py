"""The error that the command line reports without a traceback."""

from collections.abc import Sequence


class InputError(ValueError):
    """Something that the user can mend: a file, an option or the set-up."""


def listed(items: Sequence[object], most: int = 20) -> str:
    """The first items of a list, for a message."""
    more = f" and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(map(str, items[:most])) + more
