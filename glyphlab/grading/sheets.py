"""Fills marks into the instructor's own Canvas gradebook or Moodle grading worksheet."""

import csv
import io
import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError, listed
from .gradebook import Grade, Gradebook, shown
from .platforms import likeness, squeezed
from .roster import AMBIGUOUS, ANONYMOUS, Roster, Row, plain

MAX_BYTES = 20 << 20
_NUMBER = re.compile(r"\d+([.,]\d+)?")
_KEPT = "Left as they were, since the sheet holds another value (see --overwrite)"
_NO_WORK = "In the sheet, with no graded submission"


class Layout(NamedTuple):
    """Where things are in a sheet."""

    rows: list[Row]
    column: int
    maximum: str
    teams: bool = False


class Choices(NamedTuple):
    """The options of the export."""

    lab: str | None = None
    column: str | None = None
    scale: bool = False
    auto_only: bool = False
    overwrite: bool = False


def fill(platform: str, book: Gradebook, sheet: Path, out: Path, choices: Choices) -> str:
    """Write a copy of `sheet` in which only the marks differ, and return a summary."""
    if out.exists():
        raise InputError(f"{out} exists. Choose another --out, so that nothing is overwritten.")
    if sheet.stat().st_size > MAX_BYTES:
        raise InputError(f"{sheet} is over the limit of {MAX_BYTES >> 20} MB.")
    # Bytes that are not UTF-8 pass through unchanged, so names survive in whatever encoding they have.
    text = sheet.read_bytes().decode("utf-8", "surrogateescape")
    bom = "\ufeff" if text.startswith("\ufeff") else ""
    lines, separator, layout = _parse(platform, sheet, text.removeprefix(bom), choices.column)
    decimals = [cell for line in lines for cell in line if re.fullmatch(r"\d+[.,]\d+", cell.strip())]
    comma = "," in decimals[0] if decimals else separator == ";"

    grades = _of_one_lab(book, choices.lab)
    matches = Roster(platform, layout.rows, layout.teams).match_all(grades)
    done, told = 0, defaultdict(list)
    for grade, (rows, problem) in zip(grades, matches, strict=True):
        name, (earned, possible) = grade.student.name, grade.total(written=False if choices.auto_only else None)
        if problem:
            told[problem].append(f"{name} (could be {' or '.join(map(str, rows))})" if problem == AMBIGUOUS else name)
        elif grade.status != "graded" or earned is None:
            told["Need review" if grade.status != "graded" else "Written answers not marked (see --auto-only)"].append(
                name
            )
        else:
            mark = shown(earned * _factor(layout.maximum, possible or 1, choices.scale))
            for row in rows:
                held = _cell(row.cells, layout.column)
                same = _NUMBER.fullmatch(held) and float(held.replace(",", ".")) == float(mark)
                if not same and held not in ("", "-"):
                    told["Replaced" if choices.overwrite else _KEPT].append(f"{row} has {held}, ours is {mark}")
                    if not choices.overwrite:
                        continue
                if not same:
                    row.cells += [""] * (layout.column + 1 - len(row.cells))
                    row.cells[layout.column] = mark.replace(".", ",") if comma else mark
                done += 1
        if grade.set_aside:
            told["Also handed in a copy that is not counted (see grades.csv)"].append(name)
    matched = {row for match in matches for row in match.rows}
    told[_NO_WORK] = [str(row) for row in layout.rows if row not in matched]
    told["Have a file whose lab is not known"] = [s.name for s in book.students.values() if "" in s.results]

    filled = io.StringIO(newline="")
    csv.writer(filled, delimiter=separator, lineterminator="\r\n" if "\r\n" in text else "\n").writerows(lines)
    try:
        out.write_bytes((bom + filled.getvalue()).encode("utf-8", "surrogateescape"))
    except OSError:
        out.unlink(missing_ok=True)  # half a sheet would look like a whole one
        raise
    summary = [f"Filled in {done} mark(s) in {out}. Other cells are as they were."]
    summary += [f"{why}: {'; '.join(names)}" for why, names in told.items() if names]
    if told[ANONYMOUS]:
        summary.append(
            "Canvas hides who these are, and takes no import, until the assignment's grades are posted. Post them, "
            "download the submissions again and grade them into this folder: the written marks carry over."
        )
    nameless = [
        g.student.name
        for g, m in zip(grades, matches, strict=True)
        if m.rows and not m.problem and not likeness(g.student.label, m.rows[0].name)
    ]
    if platform == "canvas" and nameless and told[_NO_WORK]:
        summary.append(
            f"If these are groups: {listed(nameless, 5)}. Canvas puts one member's id on a group's file, so only that "
            "row is filled. For the others to get the mark, Canvas needs the assignment's option to grade each "
            "student individually to be off. Check them after the import."
        )
    return "\n".join(summary)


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
    top = next((n for n, row in enumerate(rows) if len(row) > 2 and "id" in map(plain, row)), None)
    if top is None:
        return None
    header = list(map(plain, rows[top]))
    assignments = [n for n, name in enumerate(header) if re.search(r"\(\d+\)$", name)]
    column, key = _column(rows[top], wanted, assignments), header.index("id")
    people, maximum, name = [], "", _position(rows[top], "student", 0)
    naming = [n for n, title in enumerate(header) if n < min(4, column) or title.endswith(" id")]
    for row in rows[top + 1 :]:
        if "points possible" in map(plain, row):
            maximum = _cell(row, column)
        elif number := _whole(_cell(row, key)):
            people.append(Row(number, _cell(row, name), {number, *(plain(_cell(row, n)) for n in naming)}, set(), row))
    return Layout(people, column, maximum)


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
    top, group = _position(header, "maximum grade", column + 1), _position(header, "group", -1)
    # With hidden identities, there is no name.
    name = _position(header, "full name", -1 if "identifier" in map(plain, header) or column < 3 else 1)
    may_be_group = [group] if group >= 0 else [n for n in range(column) if n != name]
    people = [
        Row(
            number,
            _cell(row, name) if name >= 0 else "",
            {number, *map(plain, row[: min(4, column)])},
            {squeezed(_cell(row, n)) for n in may_be_group},
            row,
        )
        for number, same in students.items()
        for row in same
    ]
    return Layout(people, column, _cell(body[0], top) if top in maxima else "", teams=group >= 0)


def _position(header: list[str], name: str, otherwise: int) -> int:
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


def _of_one_lab(book: Gradebook, lab: str | None) -> list[Grade]:
    everything = list(book.grades())
    found = sorted({grade.result.lab for grade in everything} - {""})
    chosen = [name for name in found if name.startswith(lab.zfill(2) if lab else "")]
    if len(chosen) != 1:
        raise InputError(f"Choose one lab with --lab. This folder has: {listed(found) or 'none'}")
    return [grade for grade in everything if grade.result.lab == chosen[0]]


def _factor(maximum: str, possible: float, scale: bool) -> float:
    top = float(maximum.replace(",", ".")) if _NUMBER.fullmatch(maximum) else None
    if scale and top is None:
        raise InputError("--scale needs the maximum in the sheet, and there is none.")
    if top not in (None, possible) and not scale:
        raise InputError(
            f"The sheet's maximum is {maximum} but the marks are out of {possible}. Pass --scale to convert."
        )
    return top / possible if top else 1


def _cell(row: list[str], column: int) -> str:
    return row[column].strip() if column < len(row) else ""


def _whole(cell: str) -> str:
    """An id, without the decimals or thousands marks that a spreadsheet may have added."""
    return re.sub(r"\D", "", re.sub(r"[.,]0{1,2}$", "", cell)) if re.fullmatch(r"\d[\d.,' \u00a0\u202f]*", cell) else ""
