"""Marking the written answers: what a window is shown, and which saves are taken. `server` puts it on the web."""

import re
import time
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..course.tailoring import tailored
from ..display import shown
from ..errors import InputError
from ..exercises.exercise import WrittenExercise
from . import prose
from .events import Mark, Result, Student
from .gradebook import Gradebook
from .platforms import squeezed
from .store import digest

HOLD_SECONDS = 150  # for which an answer stays with a window that has gone quiet
MAX_COMMENT = 10_000
BLANK = digest("")

State = dict[str, Any]  # a mark as a window sees it: its ticks, its comment, and the answer that it is for


class Entry(NamedTuple):
    """One student's answer to one question. `id` says nothing about whose it is."""

    id: str
    question: str
    student: Student
    result: Result
    book: Gradebook

    @property
    def digest(self) -> str:
        return self.result.answer_digests[self.question]

    @property
    def mark(self) -> Mark | None:
        return self.book.mark(self.student, self.question)

    @property
    def state(self) -> State:
        mark = self.mark or Mark(student="", exercise="")
        return {"ticks": mark.ticks, "comment": mark.comment, "answer": mark.answer}

    @property
    def done(self) -> bool:
        mark = self.mark
        return bool(self.adjusted) or (mark is not None and mark.ticks is not None and mark.answer == self.digest)

    @property
    def adjusted(self) -> str:
        if not (by := self.student.decision("points", self.question)):
            return ""
        points = shown(by.value * self.book.plan.by_id[self.question].points)
        return f"{by.who} has adjusted this to {points}, whatever is ticked."

    @property
    def blank_and_unmarked(self) -> bool:
        return self.digest == BLANK and (self.mark is None or self.mark.ticks is None)


class Marking:
    def __init__(self, book: Gradebook) -> None:
        self.book, self._built = book, -1
        self._questions: dict[str, list[Entry]] = {}

    @property
    def questions(self) -> dict[str, list[Entry]]:
        """Each question's answers as they stand now, in an order that tells nothing about the names."""
        self.book.refresh()
        if self._built != self.book.latest_result:
            plan = self.book.plan
            found: dict[str, list[Entry]] = {e.id: [] for lab in plan.labs for e in plan.exercises(lab) if e.points}
            for id, student in sorted(by_hidden_id(self.book).items()):
                for result in student.counted().values():
                    for key in result.answer_digests.keys() & found.keys():
                        found[key].append(Entry(id, key, student, result, self.book))
            self._questions, self._built = {key: some for key, some in found.items() if some}, self.book.latest_result
        return self._questions

    def go(self, window: str, question: str, answer: str, move: str | int) -> dict[str, Any]:
        """Move a window, and say what it shows. `move` is "next" for one to mark, or a number of places."""
        with self.book.store.transaction():
            questions = self.questions
            if question not in questions:
                unfinished = (key for key, some in questions.items() if not all(entry.done for entry in some))
                question = next(unfinished, next(iter(questions), ""))
            entries = questions.get(question, [])
            here = next((place for place, entry in enumerate(entries) if entry.id == answer), None)
            if move == "next" or not entries or (here is None and not move):
                taken, start = self._taken(window, question), 0 if here is None else here + 1
                free = (e for e in entries[start:] + entries[:start] if not e.done and e.id not in taken)
                entry = next(free, None)
            else:
                step = int(move)
                entry = entries[
                    (step if here is None and step < 0 else 0 if here is None else here + step) % len(entries)
                ]
            self._hold(window, question, entry.id if entry else "")
        return self._view(window, question, entry)

    def look(self, window: str, question: str, answer: str) -> dict[str, Any]:
        """What the window's answer is now. It has none if a regrade has taken that away."""
        until = self.book.store.sql("SELECT until FROM places WHERE window = ?", window)
        if answer and (not until or until[0][0] < time.time() + HOLD_SECONDS - 30):
            self._hold(window, question, answer)
        return self._view(window, question, self._entries(question).get(answer))

    def leave(self, window: str) -> None:
        self.book.store.sql("DELETE FROM places WHERE window = ? OR until < ?", window, time.time())

    def save(self, who: str, question: str, changes: list[dict[str, Any]]) -> list[dict[str, Any]]:
        """Make each change whose `was` and `shown` still hold, and return those that were made."""
        made = []
        with self.book.store.transaction():
            entries, lines = self._entries(question), self.book.plan.rubric_lines(question)
            for change in changes:
                entry, now = entries.get(change["answer"]), _checked(lines, change["now"])
                if entry is None or entry.digest != change["shown"] or entry.state not in (change["was"], now):
                    continue
                if entry.state != now:  # else this is a retry of a save whose reply was lost
                    self.book.add(Mark(student=entry.student.key, exercise=question, who=who[:80], lines=lines, **now))
                made.append(change)
        return made

    def blanks(self, question: str) -> list[dict[str, Any]]:
        """The changes that give every unmarked blank answer a 0."""
        return [
            {"answer": e.id, "shown": BLANK, "was": e.state, "now": e.state | {"ticks": [], "answer": BLANK}}
            for e in self.questions.get(question, [])
            if e.blank_and_unmarked
        ]

    def _entries(self, question: str) -> dict[str, Entry]:
        return {entry.id: entry for entry in self.questions.get(question, [])}

    def _hold(self, window: str, question: str, answer: str) -> None:
        self.book.store.sql(
            "REPLACE INTO places VALUES (?, ?, ?, ?)", window, question, answer, time.time() + HOLD_SECONDS
        )

    def _taken(self, window: str, question: str) -> set[str]:
        query = "SELECT answer FROM places WHERE question = ? AND window != ? AND until > ?"
        return {answer for (answer,) in self.book.store.sql(query, question, window, time.time())}

    def _view(self, window: str, question: str, entry: Entry | None) -> dict[str, Any]:
        questions = self.questions
        progress = [
            {
                "id": key,
                "title": self.book.plan.by_id[key].title,
                "marked": sum(e.done for e in some),
                "total": len(some),
            }
            for key, some in questions.items()
        ]
        if not (entries := questions.get(question)):
            return {"questions": progress, "question": None, "answer": None}
        exercise = self.book.plan.by_id[question]
        assert isinstance(exercise, WrittenExercise)
        cells = tailored(self.book.plan, entries[0].result.lab).cells
        task = next(cell.source for cell in cells if cell.metadata.get("exercise") == question)
        comments = Counter(mark.comment for e in entries if (mark := e.mark) and mark.comment.strip())
        about = {
            "id": question,
            "task": prose.to_html(task.partition("\n")[2].rpartition("\n")[0]),
            "rubric": list(map(prose.line, exercise.rubric)),
            "points": [shown(exercise.earned(lines)) for lines in range(len(exercise.rubric) + 1)],
            "blanks": sum(e.blank_and_unmarked for e in entries),
            "comments": [comment for comment, _ in comments.most_common(12)],
        }
        if entry is None:
            return {"questions": progress, "question": about, "answer": None}
        mark, source = entry.mark, self._text(entry, entry.result)
        was = (
            r for r in entry.student.history if mark and r.answer_digests.get(question) == mark.answer != entry.digest
        )
        answer = {
            "id": entry.id,
            "place": next(place for place, other in enumerate(entries, 1) if other.id == entry.id),
            "shown": entry.digest,
            "source": source,
            "html": prose.to_html(source),
            "earlier": next((prose.to_html(self._text(entry, result)) for result in was), ""),
            "state": entry.state,
            "adjusted": entry.adjusted,
            "who": mark.who if mark else "",
            "shared": entry.id in self._taken(window, question),
        }
        return {"questions": progress, "question": about, "answer": answer}

    def _text(self, entry: Entry, result: Result) -> str:
        return _without_names(self.book.detail(result)["answers"][entry.question], entry.student)


def by_hidden_id(book: Gradebook) -> dict[str, Student]:
    return {digest(f"{book.store.seed} {key.encode().hex()}"): student for key, student in book.students.items()}


def _checked(lines: int, state: State) -> State:
    match state:
        case {"ticks": None | [*_] as ticks, "comment": str(comment), "answer": str(answer)}:
            if len(comment) > MAX_COMMENT:
                raise InputError(f"A comment may have {MAX_COMMENT:,} characters at most.")
            if all(type(tick) is int and tick in range(lines) for tick in ticks or ()):
                return {"ticks": ticks and sorted(set(ticks)), "comment": comment, "answer": answer[:16]}
    raise InputError("That is not a mark for this question. Reload the page.")


def _without_names(text: str, student: Student) -> str:
    """With the student's name and id blanked out, wherever they signed."""
    handins = [result.handin for result in student.history]
    labels = {squeezed(handin.label) for handin in handins if handin.platform != "anonymous"}
    labels |= {handin.number for handin in handins if len(handin.number) >= 4}
    pieces = re.split(r"(data:image/\S+)", text)  # pictures stay whole
    for place in range(0, len(pieces), 2):
        piece = re.sub(r"(?im)^(\W{0,4}(?:name|student(?: \w+)?|author|e-?mail)\W{0,3}:).*", r"\1 ▇▇▇", pieces[place])
        for start, end in reversed(list(_signatures(piece, labels))):
            piece = f"{piece[:start]}▇▇▇{piece[end:]}"
        pieces[place] = piece
    return "".join(pieces)


def _signatures(text: str, labels: set[str]) -> Iterator[tuple[int, int]]:
    """Runs of words that spell a label, which may begin with the family name."""
    found, end = [(word.span(), squeezed(word[0])) for word in re.finditer(r"[^\W_]+", text[:200_000])], 0
    for first, ((start, _), word) in enumerate(found):
        if start < end or not any(word in label for label in labels):
            continue
        for last in range(min(first + 5, len(found)), first, -1):
            parts = [word for _, word in found[first:last]]
            if any(len(run := "".join(parts[k:] + parts[:k])) >= 3 and run in labels for k in range(len(parts))):
                yield start, (end := found[last - 1][0][1])
                break
