"""Fills one lab's marks, or the totals, into a copy of the instructor's sheet."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from ..display import shown
from ..errors import InputError, listed
from ..exercises.catalogue import lab_named
from ..files import require_new, write_whole
from . import reports, sheets
from .events import HandIn, Student
from .grade import Grade
from .gradebook import Gradebook
from .platforms import likeness
from .roster import AMBIGUOUS, ANONYMOUS, Roster, Row
from .totals import MISSING, counted_labs, totals

_KEPT = "Left as they were, since the sheet holds another value (see --overwrite)"
_NO_WORK = "In the sheet, with no graded submission"


class Choices(NamedTuple):
    """The options of the export."""

    lab: str | None = None
    column: str | None = None
    scale: bool = False
    auto_only: bool = False
    overwrite: bool = False
    total: bool = False


class Entry(NamedTuple):
    """What to write for one student. `remark` is for the instructor, and says why if there is no `mark`."""

    student: Student
    handins: list[HandIn]
    mark: float | None
    maximum: float
    remark: str
    comment: str
    lab: str = ""
    given: bool = False


def fill(platform: str, book: Gradebook, path: Path, out: Path, choices: Choices) -> str:
    """Write a copy of the sheet in which only the marks and Moodle's comments differ, and return a summary."""
    require_new(out)
    if choices.total and choices.lab:
        raise InputError("Give --lab or --total, not both.")
    sheet = sheets.read(platform, path, choices.column)
    roster = Roster(platform, sheet.rows, sheet.teams)
    entries = list(_totals(book, choices) if choices.total else _marks(book, choices, sheet.comments >= 0))
    # A mark that was given with no hand-in takes its row first, so that of the student's group does not clash with it.
    entries.sort(key=lambda entry: not entry.given)
    matches = [m for _, some in groupby(entries, lambda e: e.given) for m in roster.match_all(e.handins for e in some)]
    taken: set[Row] = set()
    done, told, point = 0, defaultdict(list), sheet.decimal_mark
    for entry, (rows, problem) in zip(entries, matches, strict=True):
        name = entry.student.name
        if problem or entry.remark:
            told[problem or entry.remark].append(
                f"{name} (could be {' or '.join(map(str, rows))})" if problem == AMBIGUOUS else name
            )
        if problem:
            continue
        if entry.lab:
            book.note_members(entry.student, entry.lab, rows)
        free = [row for row in rows if row not in taken]
        taken.update(free)
        if entry.mark is None:
            continue
        mark = shown(entry.mark * _factor(sheet.maximum, entry.maximum, choices.scale))
        for row in free:
            held = sheets.cell_of(row.cells, sheet.column)
            same = sheets.number_in(held) == float(mark)
            if not same and held not in ("", "-"):
                told["Replaced" if choices.overwrite else _KEPT].append(f"{row} has {held}, ours is {mark}")
                if not choices.overwrite:
                    continue
            _put(row, sheet.column, held if same else mark.replace(".", point))
            done += 1
            if sheet.comments >= 0:
                if sheets.is_ours(sheets.cell_of(row.cells, sheet.comments)):
                    _put(row, sheet.comments, entry.comment)
                else:
                    told["Kept the comment that the sheet holds"].append(str(row))
    matched = {row for match in matches for row in match.rows}
    told[_NO_WORK] = [str(row) for row in sheet.rows if row not in matched]
    told["Have a file whose lab is not known"] = [s.name for s in book.students.values() if "" in s.counted()]

    write_whole(out, bytes(sheet))
    what = f"total(s) of lab {listed([lab[:2] for lab in counted_labs(book)])}" if choices.total else "mark(s)"
    also = ", with comments" if sheet.comments >= 0 else ""
    summary = [f"Filled in {done} {what} in {out}{also}. Other cells are as they were."]
    summary += [f"{why}: {'; '.join(names)}" for why, names in told.items() if names]
    if told[ANONYMOUS]:
        summary.append(
            "Canvas hides who these are, and takes no import, until the assignment's grades are posted. Post them, "
            "download the submissions again and grade them into this folder: the written marks carry over."
        )
    nameless = [
        entry.student.name
        for entry, m in zip(entries, matches, strict=True)
        if m.rows and not m.problem and not likeness(entry.student.label, m.rows[0].name)
    ]
    if platform == "canvas" and nameless and told[_NO_WORK]:
        summary.append(
            f"If these are groups: {listed(nameless, 5)}. Canvas puts one member's id on a group's file, so only that "
            "row is filled. For the others to get the mark, Canvas needs the assignment's option to grade each "
            "student individually to be off. Check them after the import."
        )
    return "\n".join(summary)


def of_one_lab(book: Gradebook, lab: str | None) -> list[Grade]:
    everything = list(book.grades())
    found = sorted({grade.lab for grade in everything} - {""})
    chosen = [name for name in found if (name == lab_named(lab) if lab else name in book.plan.labs)]
    if len(chosen) != 1:
        raise InputError(f"Choose one lab with --lab. This folder has: {listed(found) or 'none'}")
    return [grade for grade in everything if grade.lab == chosen[0]]


def unfinished(grade: Grade, auto_only: bool) -> str:
    """Why it has no mark to send, if so."""
    if grade.final(auto_only=auto_only)[0] is not None:
        return ""
    return "Need review" if grade.status != "graded" else "Written answers not marked (see --auto-only)"


def _marks(book: Gradebook, choices: Choices, with_comments: bool) -> Iterator[Entry]:
    for grade in of_one_lab(book, choices.lab):
        aside = "Also handed in a copy that is not counted (see grades.csv)" if grade.set_aside else ""
        remark, given = unfinished(grade, choices.auto_only) or aside, not grade.result.id
        comment = str(reports.macros("marked.html").comment(grade, choices.auto_only)) if with_comments else ""
        handins = _in_another_assignment(grade.handins) if given else grade.handins
        yield Entry(
            grade.student, handins, *grade.final(auto_only=choices.auto_only), remark, comment, grade.lab, given
        )


def _totals(book: Gradebook, choices: Choices) -> Iterator[Entry]:
    for student, labs, total, remarks in totals(book, auto_only=choices.auto_only):
        handins = _in_another_assignment([result.handin for result in reversed(student.history)])
        handins = handins or [HandIn("moodle", "", student.name)]  # known only as a member of a group
        zero = f"Counted 0 for lab {listed(remarks[MISSING])}, with nothing handed in" if MISSING in remarks else ""
        parts = listed([f"lab {lab[:2]} {shown(mark)}%" for lab, mark in labs.items()])
        remark = "No total yet (see totals.csv)" if total is None else zero
        yield Entry(student, handins, total, 100, remark, f"GlyphLab: {parts}.")


def _in_another_assignment(handins: list[HandIn]) -> list[HandIn]:
    """There Moodle has other numbers, so only the name is left."""
    return [replace(handin, number="") if handin.platform == "moodle" else handin for handin in handins]


def _factor(top: float | None, possible: float, scale: bool) -> float:
    if scale and top is None:
        raise InputError("--scale needs the maximum in the sheet, and there is none.")
    if top not in (None, possible) and not scale:
        raise InputError(
            f"The sheet's maximum is {shown(top)} but the marks are out of {shown(possible)}. Pass --scale to convert."
        )
    return top / possible if top and possible else 1


def _put(row: Row, column: int, text: str) -> None:
    if sheets.cell_of(row.cells, column) != text:
        row.cells += [""] * (column + 1 - len(row.cells))
        row.cells[column] = text.encode("ascii", "xmlcharrefreplace").decode()  # Moodle reads a comment as HTML
