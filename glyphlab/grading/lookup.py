"""The marking page's other half: finding a student, and the forms that settle their marks."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ..errors import InputError
from . import decisions
from .gradebook import Gradebook
from .marking import by_hidden_id
from .merging import described
from .platforms import squeezed, words
from .rereading import own_cells, side_by_side


def view(book: Gradebook, id: str, query: str) -> dict[str, Any]:
    """One student or, with no `id`, those whose name has every word of `query`."""
    book.refresh()
    students = by_hidden_id(book)
    found = {key: s for key, s in students.items() if s.results and all(w in squeezed(s.name) for w in words(query))}
    if id not in students and query and len(found) == 1:
        (id,) = found
    if student := students.get(id):
        grades = list(book.grades(student))
        lacking = [lab for lab in book.plan.labs if lab not in student.counted()]
        pairs = side_by_side(grades, 50)
        helpers = {"book": book, "described": described, "own_cells": own_cells}
        return {
            "id": id,
            "student": student,
            "grades": grades,
            "lacking": lacking,
            "pairs": pairs,
            "query": query,
        } | helpers
    rows = [(key, one, list(book.grades(one))) for key, one in sorted(found.items(), key=lambda item: item[1].name)]
    return {"student": None, "rows": rows, "query": query}


def act(book: Gradebook, form: Mapping[str, str]) -> str:
    """Do what a form asks, unless the student's record has changed since it was shown."""
    with book.store.transaction():
        book.refresh()
        student = by_hidden_id(book).get(form["id"])
        if student is None or form["seen"] != f"{student.changed_at} {book.latest_course}":
            raise InputError("This student's record has changed since you opened it. Look at it again.")
        of, who, value = form["of"], form["who"][:80], None if "undo" in form else form["value"]
        if form["do"] == "points":
            return decisions.adjust(book, student, of, value, form["reason"], who)
        if form["do"] == "time":
            return decisions.set_lateness(book, student, of, value, form["reason"], who)
        if form["do"] == "file":
            return decisions.choose(book, student, of, value, who)
        slot: Any = form["topic"], of
        if not (event := (student.conflicts if value == "theirs" else student.settled).get(slot)):
            raise InputError("There is nothing to keep there.")
        if form["do"] == "keep":  # for the answer as it is now
            grade = next(g for g in book.grades(student) if of in (g.lab, *(e.id for e in g.exercises)))
            event = replace(event, answer=grade.answer_digest(of))
            event = event if slot[0] == "mark" else replace(event, notebook=grade.result.handin.notebook)
        book.add(replace(event, who=who))
    return "Saved."
