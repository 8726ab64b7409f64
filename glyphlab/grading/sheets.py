"""Reads the instructor's own Canvas gradebook or Moodle grading worksheet, and writes it back in the same form."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import InputError, listed
from .platforms import squeezed
from .roster import Row, plain

MAX_BYTES = 20 << 20
_NUMBER = re.compile(r"\d+([.,]\d+)?")


@dataclass
class Sheet:
    """`rows` share their cells with `lines`, which is the whole file."""

    header: list[str]
    rows: list[Row]
    column: int
    maximum: float | None
    teams: bool = False
    comments: int = -1  # that column, if there is one
    lines: list[list[str]] = field(default_factory=list)
    separator: str = ","
    text: str = ""

    @property
    def decimal_mark(self) -> str:
        decimals = (cell for line in self.lines for cell in line if re.fullmatch(r"\d+[.,]\d+", cell.strip()))
        return "," if "," in next(decimals, "," if self.separator == ";" else "") else "."

    def __bytes__(self) -> bytes:
        filled = io.StringIO(newline="")
        filled.write("\ufeff" if self.text.startswith("\ufeff") else "")
        ending = "\r\n" if "\r\n" in self.text else "\n"
        csv.writer(filled, delimiter=self.separator, lineterminator=ending).writerows(self.lines)
        return filled.getvalue().encode("utf-8", "surrogateescape")


def read(platform: str, path: Path, column: str | None = None) -> Sheet:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_BYTES >> 20} MB.")
    # Bytes that are not UTF-8 pass through unchanged, so names survive in whatever encoding they have.
    text = path.read_bytes().decode("utf-8", "surrogateescape")
    for lines, separator in tables(text.removeprefix("\ufeff")):
        if sheet := (_canvas if platform == "canvas" else _moodle)(lines, column):
            sheet.lines, sheet.separator, sheet.text = lines, separator, text
            return sheet
    needed = "an ID column" if platform == "canvas" else "rows that start like 'Participant 123'"
    raise InputError(
        f"{path} has no header with {needed}. Download it from {platform.title()}, and keep it as CSV UTF-8."
    )


def tables(text: str) -> Iterator[tuple[list[list[str]], str]]:
    """The text as each separator that spreadsheets use would divide it."""
    for separator in ",;\t|":
        with suppress(csv.Error):
            yield list(csv.reader(io.StringIO(text, newline=""), delimiter=separator)), separator


def is_ours(comment: str) -> bool:
    """Whether a comment cell is empty, or holds what an earlier export wrote."""
    return bool(re.match(r"$|(<p>)?GlyphLab", comment))


def number_in(cell: str) -> float | None:
    return float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else None


def _canvas(rows: list[list[str]], wanted: str | None) -> Sheet | None:
    top = next((n for n, row in enumerate(rows) if len(row) > 2 and "id" in map(plain, row)), None)
    if top is None:
        return None
    header = list(map(plain, rows[top]))
    assignments = [n for n, name in enumerate(header) if re.search(r"\(\d+\)$", name)]
    column, key = _column(rows[top], wanted, assignments), header.index("id")
    people, maximum, name = [], "", position(rows[top], "student", 0)
    naming = [n for n, title in enumerate(header) if n < min(4, column) or title.endswith(" id")]
    for row in rows[top + 1 :]:
        if "points possible" in map(plain, row):
            maximum = cell_of(row, column)
        elif number := _whole(cell_of(row, key)):
            people.append(
                Row(number, cell_of(row, name), {number, *(plain(cell_of(row, n)) for n in naming)}, set(), row)
            )
    return Sheet(rows[top], people, column, number_in(maximum))


def _moodle(rows: list[list[str]], wanted: str | None) -> Sheet | None:
    """The headers are translated, so go by the cells: the grade stands before its maximum."""
    students: dict[str, list[list[str]]] = defaultdict(list)
    header: list[str] = []
    for row in rows:
        filled = [n for n, cell in enumerate(row) if cell.strip()]
        identifier = cell_of(row, position(header, "identifier", filled[0])) if len(filled) > 1 else ""
        if header and (found := re.fullmatch(r"[^\d,;\t|]+(\d+)", identifier)):
            students[found[1]].append(row)
        elif len(filled) > 2 and not students:
            header = row
    if not header or not students:
        return None
    body = [row for same in students.values() for row in same]
    maxima = [
        n
        for n in range(len(header))
        if len({cell_of(row, n) for row in body}) == 1 and _NUMBER.fullmatch(cell_of(body[0], n))
    ]
    named = [n for n, name in enumerate(header) if plain(name) == "grade"]
    # A scale stands where the maximum would, with a label on each line.
    if "scale" in map(plain, header) or (
        not maxima and any("\n" in cell and all(cell in row for row in body) for cell in body[0])
    ):
        raise InputError(
            "This assignment is graded on a scale, so Moodle expects its labels and not points. "
            "Set the assignment's grade type to Point, and download the worksheet again."
        )
    column = _column(header, wanted, named or [n - 1 for n in maxima if n + 1 not in maxima])
    top, group = position(header, "maximum grade", column + 1), position(header, "group", -1)
    # With hidden identities, there is no name.
    name = position(header, "full name", -1 if "identifier" in map(plain, header) or column < 3 else 1)
    may_be_group = [group] if group >= 0 else [n for n in range(column) if n != name]
    people = [
        Row(
            number,
            cell_of(row, name) if name >= 0 else "",
            {number, *map(plain, row[: min(4, column)])},
            {squeezed(cell_of(row, n)) for n in may_be_group},
            row,
        )
        for number, same in students.items()
        for row in same
    ]
    # The comments come last. Without them the time of grading does, and that is never empty.
    last = len(header) - 1 if len(header) > column + 5 and "identifier" not in map(plain, header) else -1
    unnamed = last if all(is_ours(cell_of(row, last)) for row in body) else -1
    maximum = number_in(cell_of(body[0], top)) if top in maxima else None
    return Sheet(header, people, column, maximum, group >= 0, position(header, "feedback comments", unnamed))


def position(header: list[str], name: str, otherwise: int) -> int:
    return next((n for n, cell in enumerate(header) if plain(cell) == name), otherwise)


def _column(header: list[str], wanted: str | None, likely: list[int]) -> int:
    if wanted:
        names = [(plain(name), re.sub(r" *\(\d+\)$", "", plain(name))) for name in header]
        likely = [n for n, forms in enumerate(names) if plain(wanted) in forms]
    if len(likely) != 1:
        raise InputError(
            f"Name the one column to fill with --column. The sheet has: {listed(list(filter(None, header)), 60)}"
        )
    return likely[0]


def cell_of(row: list[str], column: int) -> str:
    return row[column].strip() if column < len(row) else ""


def _whole(cell: str) -> str:
    """An id, without the decimals or thousands marks that a spreadsheet may have added."""
    return re.sub(r"\D", "", re.sub(r"[.,]0{1,2}$", "", cell)) if re.fullmatch(r"\d[\d.,' \u00a0\u202f]*", cell) else ""
