"""The tables are rewritten from the gradebook. An edit by hand is kept, and holds up exports until it is dealt with."""

import hashlib
import re
import shlex
import time
from collections.abc import Iterator
from pathlib import Path

from ..display import shown, spreadsheet_text
from ..errors import InputError
from ..files import write_whole
from .events import Slot
from .grade import Grade
from .gradebook import Gradebook
from .sheets import number_in, tables

Table = dict[tuple[str, str], dict[str, str]]  # rows under their student and lab
_SUMS = ("auto_points", "manual_points", "late_penalty")


def write_table(book: Gradebook, name: str, text: str) -> list[str]:
    """Returns a notice if the file had been edited."""
    path, data, notices = book.folder / name, text.encode(errors="replace"), []
    found = path.read_bytes() if path.exists() else b""
    old = hashlib.sha256(found).hexdigest() if found else ""
    if old and old not in book.store.setting(name).split():
        copy = path.with_name(f"{path.stem}-edited-{time.strftime('%Y%m%d-%H%M%S')}-{old[:4]}.csv")
        write_whole(_original(copy), _original(path).read_bytes() if _original(path).exists() else data)
        book.store.set(copy.name, book.store.setting("pages") or 0)
        path.rename(copy)
        notices.append(f"{name} had been edited by hand. That version is kept as {copy.name}.")
        old, found = "", b""
    if found != data or not _original(path).exists():
        # Both versions are ours, whichever an interruption leaves in place.
        book.store.set(name, f"{old} {hashlib.sha256(data).hexdigest()}")
        write_whole(path, data)
        write_whole(_original(path), data)
    return notices


def require_none(book: Gradebook) -> None:
    """Stop if an edited table holds a mark that the gradebook lacks."""
    for copy in sorted(book.folder.glob("*-edited-*.csv")):
        if _original(copy).exists() and (lines := list(_edits(book, copy))):
            raise InputError(
                f"Nothing was exported. {copy} has edits by hand that are not in the gradebook. To make them, run "
                "these lines, each with its reason for the student. To drop them, delete that file.\n"
                + "\n".join(lines)
            )


def _edits(book: Gradebook, copy: Path) -> Iterator[str]:
    before, after = _read(_original(copy)) or {}, _read(copy)
    if after is None:
        yield "# Its edits cannot be listed: its header is gone, or it is not CSV UTF-8."
        return
    since = int(book.store.setting(copy.name) or 0)
    grades = {(_plain(spreadsheet_text(grade.student.name)), grade.lab): grade for grade in book.grades()}
    for key, row in after.items():
        was = before.get(key) or dict.fromkeys(row, "")
        own = {name: new for name, new in row.items() if name not in was and number_in(new)}  # such as a bonus
        edited = {
            name: new for name, new in row.items() if name not in ("status", "note") and new != was.get(name, new)
        }
        if odd := own | ({} if key in grades else edited):
            cells = ", ".join(f"{name} {new!r}" for name, new in odd.items())
            yield f"# No line is known for {' '.join(key).strip()!r}, {cells}. Adjust, then delete the file."
        if key not in grades:
            continue
        reason = row["note"] if row.get("note", "") not in ("", was.get("note")) else "Corrected by your instructor"
        for slot, new, now in _wanted(grades[key], row, edited):
            later = grades[key].student.settled.get(slot)
            if new != now and not (later and later.id > since):
                yield _command(grades[key], slot, new if re.fullmatch(r"[\d.]+", new) else "POINTS", reason)


def _wanted(grade: Grade, row: dict[str, str], edited: dict[str, str]) -> list[tuple[Slot, str, str]]:
    """What each edit is about, its value, and the gradebook's."""
    wanted: list[tuple[Slot, str, str]] = [
        (("points", exercise.id), edited[exercise.id.casefold()], shown(grade.points(exercise)))
        for exercise in grade.exercises + grade.unasked
        if exercise.id.casefold() in edited
    ]
    if "days_late" in edited:
        wanted.append((("time", grade.file_key), edited["days_late"] or "0", shown(grade.days_late)))
    if wanted or not edited.keys() & {"total", *_SUMS}:  # beside other edits, the sums were only kept in step
        return wanted
    sums = [number_in(row.get(name, "")) for name in _SUMS]
    total = "?" if None in sums or grade.unasked else shown((sums[0] or 0) + (sums[1] or 0) - (sums[2] or 0))
    return [(("points", grade.lab), edited.get("total") or total, shown(grade.final()[0]))]


def _command(grade: Grade, slot: Slot, number: str, reason: str) -> str:
    topic, of = slot
    words, options = (
        [str(grade.book.folder), grade.student.name, of[:2] if of.startswith(grade.lab) else of],
        ["--reason", reason],
    )
    if topic == "time":
        options += ["--days-late", number]
    else:
        words.append(number)
    dashed = any(word.startswith("-") for word in words)
    return shlex.join(["glyphlab", "adjust", *([*options, "--", *words] if dashed else words + options)])


def _read(path: Path) -> Table | None:
    """However a spreadsheet has saved it."""
    for rows, _ in tables(path.read_text("utf-8-sig", "replace")):
        for top, header in enumerate([cell.strip().casefold() for cell in row] for row in rows):
            if "student" in header and "note" in header:
                found = [dict(zip(header, map(_plain, row), strict=False)) for row in rows[top + 1 :]]
                return {(r.pop("student"), r.pop("notebook", "")): r for r in found if r.get("student")}
    return None


def _plain(cell: str) -> str:
    cell = cell.strip().removeprefix("'")
    return shown(float(cell.replace(",", "."))) if re.fullmatch(r"\d{1,4}([.,]\d+)?", cell) else cell


def _original(path: Path) -> Path:
    return path.with_name(f".{path.name}")
