"""How late a hand-in is. No points are taken on a guess: a file's date may be that of a download."""

from bisect import bisect_left, bisect_right
from collections.abc import Hashable
from contextlib import suppress
from datetime import datetime, timedelta
from math import ceil

from .events import HandIn

MINUTE, DAY = timedelta(minutes=1), timedelta(days=1)


def own_dates(files: list[tuple[Hashable, str]]) -> set[str]:
    """Of the files' (owner, date), the dates to believe. A download or a copy stamps many within a minute."""
    known = [(owner, date, time) for owner, date in files if (time := _read(date))]
    times = sorted(time for _, time in {(owner, time.replace(second=0)) for owner, _, time in known})
    crowd = min(3, len({owner for owner, _ in files}))
    return {
        date
        for _, date, time in known
        if bisect_right(times, time + MINUTE) - bisect_left(times, time - 2 * MINUTE) < crowd
    }


def days_after(sent: datetime, due: datetime, grace_minutes: float) -> int:
    """A day that has begun counts whole."""
    over = sent.replace(second=0, microsecond=0) - due
    return ceil(over / DAY) if over > grace_minutes * MINUTE else 0


def days_late(handins: list[HandIn], due: datetime, grace_minutes: float, extended: bool) -> int | None:
    """From every sighting of one notebook, which was handed in by the earliest of their dates. None: not known."""
    first = min(handins, key=lambda handin: (_read(handin.sent) or datetime.max, not handin.dated))
    days = days_after(sent, due, grace_minutes) if (sent := _read(first.sent)) else None
    if canvas := [handin.late for handin in handins if handin.attachment]:
        if not canvas[-1]:  # on time, unless the file's own date says otherwise
            return None if days and first.dated else 0
        if days == 0 and not extended and not first.dated:  # a zip has no time zone
            return None
    return days if first.dated or days == 0 else None


def _read(date: str) -> datetime | None:
    with suppress(ValueError):
        return time if (time := datetime.fromisoformat(date)).year > 2000 else None  # a zip with no dates says 1980
    return None
