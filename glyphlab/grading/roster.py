"""Finds the rows of a platform's sheet that a grade belongs to. A match that could mean two people is none."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from .events import HandIn
from .platforms import likeness, spellings, squeezed, words

MISSING, AMBIGUOUS, ANONYMOUS = "Not in the sheet", "Ambiguous, so not written", "Anonymous"


@dataclass(eq=False)
class Row:
    """One person's line. `identities` holds their ids, login and name, and `groups` what may name their group."""

    number: str
    name: str
    identities: set[str]
    groups: set[str]
    cells: list[str]

    def __str__(self) -> str:
        return f"{self.name} ({self.number})"


class Match(NamedTuple):
    """With a `problem`, `rows` are those that it could mean."""

    rows: list[Row]
    problem: str = ""


def plain(cell: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", cell).split()).casefold()


class Roster:
    def __init__(self, platform: str, rows: list[Row], teams: bool) -> None:
        """With `teams`, the sheet says that the work was done in groups."""
        self.platform, self.teams = platform, teams
        self._index: dict[tuple[str, str], list[Row]] = defaultdict(list)
        for row in rows:
            for kind, keys in (
                ("number", {row.number}),
                ("identity", row.identities),
                ("group", row.groups),
                ("name", spellings(row.name)),
            ):
                for key in keys - {""}:
                    self._index[kind, key].append(row)

    def match_all(self, students: Iterable[list[HandIn]]) -> list[Match]:
        """Each student is given by their hand-ins, of which the first matters most."""
        matches = list(map(self._match, students))
        claims: dict[Row, int] = defaultdict(int)
        for match in matches:
            for row in [] if match.problem else match.rows:
                claims[row] += 1
        return [
            Match(m.rows, AMBIGUOUS) if not m.problem and max(map(claims.__getitem__, m.rows)) > 1 else m
            for m in matches
        ]

    def _match(self, handins: list[HandIn]) -> Match:
        handin = next((one for one in handins if one.platform != "anonymous"), None)
        if handin is None:
            return Match([], ANONYMOUS)
        label = handin.label
        if not handin.number:
            if rows := self._index["identity", plain(label)]:
                return Match(rows, AMBIGUOUS if len(rows) > 1 else "")
            if handin.platform == "moodle" and (members := self._index["group", squeezed(label)]):
                return Match(members)
            rows = [row for word in words(label) if word.isdecimal() for row in self._index["identity", word]]
            return Match(rows, AMBIGUOUS if rows else MISSING)  # such as smith_101

        # Moodle numbers a student anew for each assignment, and numbers groups from the same range.
        numbers = dict.fromkeys(one.number for one in handins if one.platform != "anonymous")
        candidates = [rows for number in numbers if (rows := self._index["number", number])]
        rows = max(candidates, key=lambda rows: likeness(label, rows[0].name), default=[])
        alike = likeness(label, rows[0].name) if rows else 0
        if handin.platform != "canvas" and (members := self._index["group", squeezed(label)]):
            if alike < 1 or rows[0] in members:
                return Match(members)
            return Match(rows + members, AMBIGUOUS)
        if not rows:
            return Match([], MISSING)
        namesakes = [row for row in self._index["name", squeezed(label)] if row not in rows]
        if len(rows) > 1 or (namesakes and alike < 1):
            return Match(rows + namesakes, AMBIGUOUS)
        if handin.platform == self.platform == "canvas" or not rows[0].name:
            return Match(rows)
        return Match(rows, "" if alike == 1 or (alike and not self.teams) else AMBIGUOUS)
