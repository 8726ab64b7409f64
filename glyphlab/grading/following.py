"""Keeps a gradebook on its course.toml, wherever a command is run from."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from ..course import plan
from ..display import printable, shown
from ..errors import InputError
from . import edits, reports
from .gradebook import Gradebook
from .rereading import reread
from .totals import counted_labs, totals


@contextmanager
def opened(folder: Path, course: Path | None, *, to_send: bool = False) -> Iterator[Gradebook]:
    """For a command: the gradebook under today's course.toml, with its reports up to date afterwards.

    Marks are not `to_send` while a table that was edited by hand holds others.
    """
    with closing(Gradebook(folder)) as book:
        say([*follow(book, course), *strangers(book)])
        if to_send:
            say(reports.write(book))  # which rereads too
            edits.require_none(book)
        else:
            reread(book)
        try:
            yield book
        finally:
            if book.store.sql("SELECT 1 FROM events WHERE id > ?", int(book.store.setting("pages") or 0)):
                say(reports.write(book))


def follow(book: Gradebook, course: Path | None) -> list[str]:
    """Take in any change to the file, and say what it does to the marks."""
    if remembered := book.store.setting("course"):
        places = [book.folder.resolve() / remembered]
    else:
        places = [Path(plan.FILE), book.folder / plan.FILE, book.folder.resolve().parent / plan.FILE]
    if not (path := course or next(filter(Path.is_file, places), None)):
        gone = (
            f"{os.path.normpath(places[0])} is not there, so the gradebook's copy of it holds. --course names another."
        )
        return [gone] if book.course else []
    text = plan.read(path).text
    with suppress(ValueError):  # Windows has no way from one drive to another
        book.store.set("course", os.path.relpath(path.resolve(), book.folder.resolve()))
    if text == book.course:
        return []
    before = {}
    with suppress(InputError):  # this release may no longer know an id in the old text
        before = _marks(book)
    book.store.append("course", {"text": text})
    book.refresh()
    reread(book)
    moved = [f"  {key}: {before[key]} → {now}" for key, now in _marks(book).items() if before.get(key, now) != now]
    return [
        f"Now following {path.resolve()}." + (f" {len(moved)} mark(s) changed:" if moved else ""),
        *moved,
        *_gone(book),
    ]


def strangers(book: Gradebook) -> list[str]:
    return [f"Under [extensions] in {plan.FILE}: {problem}" for problem in book.extensions()[1].values()]


def _gone(book: Gradebook) -> list[str]:
    marked = Counter(of for one in book.students.values() for topic, of in one.settled if topic == "mark")
    return [
        f"The {count} mark(s) for {key} do not count until a question has that id again. Change only its title."
        for key, count in marked.items()
        if key not in book.plan.by_id
    ]


def _marks(book: Gradebook) -> dict[str, str]:
    marks = {}
    for grade in book.grades():
        mark, maximum = grade.final(auto_only=(auto := grade.final()[0] is None))
        said = "no mark" if mark is None else f"{shown(mark)} of {shown(maximum)}{' automatic points' if auto else ''}"
        marks[f"{grade.student.name}, {grade.lab}"] = said
    if len(counted_labs(book)) > 1:
        marks |= {f"{one.student.name}, total": shown(one.total) or "no mark" for one in totals(book)}
    return marks


def say(lines: list[str]) -> None:
    for line in lines:
        print(printable(line), flush=True)
