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
from .gradebook import Gradebook
from .sheets import tables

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
    since, grades = int(book.store.setting(copy.name) or 0), book.grades()
    grades_by_row = {(_plain(spreadsheet_text(g.student.name)), g.lab): g for g in grades}
    for (name, lab), row in after.items():
        was, grade = before.get((name, lab), {}), grades_by_row.get((name, lab))
        edited = {
            key: new
            for key, new in row.items()
            if key not in ("status", "note") and new != was.get(key, "" if not was else new)
        }
        if not grade or not was:
            if edited:
                cells = ", ".join(f"{key} {new!r}" for key, new in edited.items())
                yield f"# No one line makes this edit: {name!r} {lab!r}, {cells}"
            continue
        ids = {exercise.id.casefold(): exercise for exercise in book.plan.exercises(lab)}
        wanted = {("points", ids[k].id): (new, shown(grade.points(ids[k]))) for k, new in edited.items() if k in ids}
        if "days_late" in edited:
            wanted["time", lab] = edited["days_late"] or "0", shown(grade.days_late)
        if edited and not wanted:  # otherwise the sums were only kept in step
            auto, manual, penalty = (row.get(key) or "0" for key in _SUMS)
            numbers = all(re.fullmatch(r"[\d.]*\d", one) for one in (auto, manual, penalty))
            total = edited.get("total") or (shown(float(auto) + float(manual) - float(penalty)) if numbers else "")
            if edited.keys() & {"total", *_SUMS}:
                wanted["points", lab] = total, shown(grade.final()[0])
        reason = row["note"] if row.get("note", "") not in ("", was.get("note")) else "Corrected by your instructor"
        for (topic, of), (new, now) in wanted.items():
            later = grade.student.settled.get((topic, of))  # type: ignore[arg-type]
            if new != now and not (later and later.id > since):
                number = new if re.fullmatch(r"[\d.]+", new) else "POINTS"
                words = [str(book.folder), grade.student.name, of[:2] if of == lab else of]
                options = [*(["--days-late", number] if topic == "time" else []), "--reason", reason]
                words += [number] if topic == "points" else []
                dashed = any(word.startswith("-") for word in words)
                yield shlex.join(["glyphlab", "adjust", *([*options, "--", *words] if dashed else words + options)])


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
