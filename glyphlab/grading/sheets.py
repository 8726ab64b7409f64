"""Fills marks into the instructor's own Canvas gradebook or Moodle grading worksheet."""

import csv
import io
import re
import unicodedata
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError, listed
from .grades import Grade, grades
from .store import Store

MAX_BYTES = 20 << 20
_NUMBER = re.compile(r"\d+([.,]\d+)?")


class Layout(NamedTuple):
    """Where things are in a sheet. `students` maps a platform id to its rows."""

    students: dict[str, list[list[str]]]
    column: int
    maximum: str
    name: int  # the column that tells a reader who is meant


def fill(
    platform: str,
    store: Store,
    sheet: Path,
    out: Path,
    *,
    lab: str | None,
    column: str | None,
    scale: bool,
    auto_only: bool,
) -> str:
    """Write a copy of `sheet` in which only the marks differ, and return a summary."""
    if out.exists():
        raise InputError(f"{out} exists. Choose another --out, so that nothing is overwritten.")
    if sheet.stat().st_size > MAX_BYTES:
        raise InputError(f"{sheet} is over the limit of {MAX_BYTES >> 20} MB.")
    # Bytes that are not UTF-8 pass through unchanged, so names survive in whatever encoding they have.
    text = sheet.read_bytes().decode("utf-8", "surrogateescape")
    bom = "\ufeff" * text.startswith("\ufeff")
    rows, separator, layout = _parse(platform, sheet, text.removeprefix(bom), column)
    decimals = [cell for row in rows for cell in row if re.fullmatch(r"\d+[.,]\d+", cell.strip())]
    comma = "," in decimals[0] if decimals else separator == ";"

    filled, left = [], defaultdict(list)
    for grade in _of_one_lab(store, lab):
        matches = _rows_of(grade, layout)
        parts = [grade.total(written=False), *([] if auto_only else [grade.total(written=True)])]
        if len(matches) != 1:
            left["In the sheet twice" if matches else "Not in the sheet"].append(grade.result.student)
        elif grade.status != "graded" or any(earned is None for earned, _ in parts):
            why = "Need review" if grade.status != "graded" else "Written answers not marked (see --auto-only)"
            left[why].append(grade.result.student)
            filled.append(matches[0])
        else:
            earned, possible = (sum(part[k] or 0 for part in parts) for k in (0, 1))
            mark = f"{round(earned * _factor(layout.maximum, possible, scale), 2):g}"
            matches[0] += [""] * (layout.column + 1 - len(matches[0]))
            matches[0][layout.column] = mark.replace(".", ",") if comma else mark
            filled.append(matches[0])
            left[""].append(grade.result.student)
    done, seen = len(left.pop("", [])), set(map(id, filled))
    left["In the sheet, with no graded submission"] = [
        f"{_cell(row, layout.name)} ({key})"
        for key, same in layout.students.items()
        for row in same
        if id(row) not in seen
    ]

    with out.open("w", encoding="utf-8", errors="surrogateescape", newline="") as file:
        file.write(bom)
        csv.writer(file, delimiter=separator, lineterminator="\r\n" if "\r\n" in text else "\n").writerows(rows)
    lines = [f"{why}: {listed(names, len(names))}" for why, names in left.items() if names]
    return "\n".join([f"Filled in {done} mark(s) in {out}. Other cells are as they were.", *lines])


def _parse(platform: str, sheet: Path, text: str, column: str | None) -> tuple[list[list[str]], str, Layout]:
    """Try each separator that spreadsheets use, until the platform's layout appears."""
    for separator in ",;\t|":
        try:
            rows = list(csv.reader(io.StringIO(text, newline=""), delimiter=separator))
        except csv.Error:
            continue
        if layout := (_canvas if platform == "canvas" else _moodle)(rows, column):
            return rows, separator, layout
    needed = "an ID column" if platform == "canvas" else "rows that start like 'Participant 123'"
    raise InputError(
        f"{sheet} has no header with {needed}. Download it from {platform.title()}, and keep it as CSV UTF-8."
    )


def _canvas(rows: list[list[str]], wanted: str | None) -> Layout | None:
    top = next((n for n, row in enumerate(rows) if len(row) > 2 and "id" in map(_word, row)), None)
    if top is None:
        return None
    header = list(map(_word, rows[top]))
    assignments = [n for n, name in enumerate(header) if re.search(r"\(\d+\)$", name)]
    column, key = _column(rows[top], wanted, assignments), header.index("id")
    students, maximum = defaultdict(list), ""
    for row in rows[top + 1 :]:
        if "points possible" in map(_word, row):
            maximum = _cell(row, column)
        elif number := _whole(_cell(row, key)):
            students[number].append(row)
    return Layout(students, column, maximum, _position(rows[top], "student", 0))


def _moodle(rows: list[list[str]], wanted: str | None) -> Layout | None:
    """The headers are translated, so go by the cells: the grade stands before its maximum."""
    students: dict[str, list[list[str]]] = defaultdict(list)
    header: list[str] = []
    for row in rows:
        filled = [n for n, cell in enumerate(row) if cell.strip()]
        identifier = _cell(row, _position(header, "identifier", filled[0])) if len(filled) > 1 else ""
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
        if len({_cell(row, n) for row in body}) == 1 and _NUMBER.fullmatch(_cell(body[0], n))
    ]
    named = [n for n, name in enumerate(header) if _word(name) == "grade"]
    column = _column(header, wanted, named or [n - 1 for n in maxima if n + 1 not in maxima])
    top = _position(header, "maximum grade", column + 1)
    return Layout(students, column, _cell(body[0], top) if top in maxima else "", _position(header, "full name", 1))


def _position(header: list[str], name: str, otherwise: int) -> int:
    return next((n for n, cell in enumerate(header) if _word(cell) == name), otherwise)


def _column(header: list[str], wanted: str | None, likely: list[int]) -> int:
    if wanted:
        names = [(_word(name), re.sub(r" *\(\d+\)$", "", _word(name))) for name in header]
        likely = [n for n, forms in enumerate(names) if _word(wanted) in forms]
    if len(likely) != 1:
        raise InputError(
            f"Name the one column to fill with --column. The sheet has: {listed(list(filter(None, header)), 60)}"
        )
    return likely[0]


def _of_one_lab(store: Store, lab: str | None) -> list[Grade]:
    """One grade a student. An unreadable file stands in if it may be a newer try at the lab."""
    everything = list(grades(store))
    found = sorted({grade.result.notebook for grade in everything if grade.exercises})
    chosen = [name for name in found if name.startswith(lab or "")]
    if len(chosen) != 1:
        raise InputError(f"Choose one lab with --lab. This folder has: {listed(found) or 'none'}")
    ours = [grade for grade in everything if grade.result.notebook == chosen[0]]
    return list({grade.result.student: grade for grade in ours + [g for g in everything if not g.exercises]}.values())


def _rows_of(grade: Grade, layout: Layout) -> list[list[str]]:
    """By the platform's id or, for a folder of your own, by a cell that equals the student's name."""
    if grade.result.platform_id:
        return layout.students.get(grade.result.platform_id, [])
    name = _word(grade.result.student)
    rows = (row for same in layout.students.values() for row in same)
    return layout.students.get(name) or [row for row in rows if name in map(_word, row[: min(4, layout.column)])]


def _factor(maximum: str, possible: int, scale: bool) -> float:
    top = float(maximum.replace(",", ".")) if _NUMBER.fullmatch(maximum) else None
    if scale and top is None:
        raise InputError("--scale needs the maximum in the sheet, and there is none.")
    if top not in (None, possible) and not scale:
        raise InputError(
            f"The sheet's maximum is {maximum} but the marks are out of {possible}. Pass --scale to convert."
        )
    return top / possible if top else 1


def _word(cell: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", cell).split()).casefold()


def _cell(row: list[str], column: int) -> str:
    return row[column].strip() if column < len(row) else ""


def _whole(cell: str) -> str:
    """An id, without the decimals or thousands marks that a spreadsheet may have added."""
    return re.sub(r"\D", "", re.sub(r"[.,]0{1,2}$", "", cell)) if re.fullmatch(r"\d[\d.,' \u00a0\u202f]*", cell) else ""
