"""`glyphlab merge`: takes in the marks and decisions from an assistant's copy of the folder."""

from collections import Counter
from contextlib import closing
from pathlib import Path

from ..display import shown
from ..errors import InputError
from .events import Decision, Mark
from .gradebook import Gradebook


def merge(book: Gradebook, copy: Path) -> str:
    """Where both have changed one thing, ours stays, and the grade needs review until somebody chooses."""
    with closing(Gradebook(copy)) as other, book.store.transaction():
        if other.store.path.samefile(book.store.path) or other.store.seed != book.store.seed:
            raise InputError(f"{copy} is not a copy of {book.folder}. Assistants must mark a copy of that very folder.")
        book.refresh()
        here, there = (dict(one.store.sql("SELECT uid, id FROM events")) for one in (book, other))
        notebooks = {result.handin.notebook for one in book.students.values() for result in one.history}
        known = set(book.names.values())
        counts, lines = Counter[str](), []
        for their_student in other.students.values():
            counts["graded"] += any(result.handin.notebook not in notebooks for result in their_student.history)
            for slot, theirs in their_student.settled.items():
                if theirs.uid in here or theirs.student not in known:
                    continue
                student = book.student(theirs.student)
                ours = student.settled.get(slot)
                if ours is None or there.get(ours.uid, theirs.id) < theirs.id:  # they had seen ours
                    book.add(theirs, imported=True)
                    counts["taken"] += 1
                elif (ours.value, ours.answer) != (theirs.value, theirs.answer):
                    book.add(theirs, imported=True, conflict=True)
                    lines.append(
                        f"  {student.name}, {theirs.about}: {described(book, ours)}; {described(book, theirs)}"
                    )
    book.refresh()
    said = [f"{copy}: took in {counts['taken']} mark(s) and decision(s), with {len(lines)} conflict(s).", *lines]
    if lines:
        said.append(f"These need review until you choose, on the students' pages of: glyphlab mark {book.folder}")
    if counts["graded"]:
        said.append(f"{counts['graded']} student(s) have a result only in the copy. Grade their files here too.")
    return "\n".join(said)


def described(book: Gradebook, event: Mark | Decision) -> str:
    """Such as "ann ticked lines 1, 3"."""
    words = event.comment if isinstance(event, Mark) else event.reason
    if isinstance(event, Mark):
        lines = ", ".join(str(line + 1) for line in event.ticks or ())
        did = "left it unmarked" if event.ticks is None else f"ticked line(s) {lines}" if lines else "ticked no line"
    elif event.value is None:
        did = "took a decision back"
    elif event.topic == "points":
        did = f"gave {shown(event.value * book.plan.maximum(event.of))} point(s)"
    elif event.topic == "time":
        did = f"dated it {event.value.replace('T', ' ')}"
    else:
        files = (r.handin.file for r in book.student(event.student).history if r.handin.notebook == event.value)
        did = f"chose {next(files, 'no file')}"
    return f"{event.who or 'a marker'} {did}" + (f" (“{' '.join(words.split())}”)" if words.strip() else "")
