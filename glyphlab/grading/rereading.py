"""What is read from the stored notebooks without running them: written answers, and likeness to other work."""

import json
from collections import defaultdict
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from ..course.editions import is_untouched
from ..course.plan import Plan
from ..course.reading import Notebook, never_asked, read_notebook, written_answers
from . import copies
from .events import Result
from .grade import SOLUTIONS, Grade
from .gradebook import Gradebook
from .store import Store, digest

Keys = tuple[str, str]  # of a result's detail and its notebook in the store


class Pair(NamedTuple):
    """Two texts that match, each in runs that are shared or not."""

    lab: str
    what: str
    names: tuple[str, str]
    texts: list[list[tuple[str, bool]]]


def read_answers(result: Result, notebook: Notebook, plan: Plan) -> dict[str, str]:
    """Note in the result which questions it has, and return the answers to them."""
    result.unasked = [key for key in never_asked(result.lab, notebook, plan) if not (result.points or {}).get(key)]
    answers = {
        k: text for k, text in written_answers(result.lab, notebook.cells, plan).items() if k not in result.unasked
    }
    result.answer_digests = {key: digest(answer) for key, answer in answers.items()}
    return answers


def reread(book: Gradebook) -> None:
    """A question may be added to course.toml after its answers were graded."""
    for grade in list(book.grades()):
        old = grade.result
        new = [e.id for e in grade.exercises if not e.names and e.id not in {*old.answer_digests, *old.unasked}]
        if new and old.points is not None:
            result = replace(old, student=grade.student.key, who="", unasked=old.unasked + new)
            result.counts = old is grade.student.results[old.lab]
            if old.handin.notebook:  # format 1 kept none
                answers = read_answers(result, read_notebook("", book.store.blob(old.handin.notebook)), book.plan)
                result.detail = book.store.keep(json.dumps(grade.detail | {"answers": answers}).encode())
            with book.store.transaction():
                book.refresh()
                if grade.student.counted().get(old.lab) is old:  # `grade` may be running
                    book.add(result)
    book.refresh()


def compare(book: Gradebook) -> None:
    """Search each lab for copies, unless its notebooks are those of the last search."""
    by_lab: dict[str, dict[str, Grade]] = defaultdict(dict)
    for grade in book.grades():
        if grade.result.detail and grade.result.handin.notebook:
            by_lab[grade.lab][grade.student.key] = grade
    for lab, grades in by_lab.items():
        given = "\n\n".join(question.task for question in book.plan.questions if question.lab == lab)
        state = digest(json.dumps([given, sorted((key, g.result.detail) for key, g in grades.items())]))
        if book.compared.get(lab, {}).get("state") != state:
            matches = defaultdict(list)
            works = ((key, _work(book.store, g.result.detail, g.result.handin.notebook)) for key, g in grades.items())
            for match in copies.find(lab, works, given):
                matches[match.student].append([match.other, match.what])
            book.store.append("copies", {"lab": lab, "state": state, "matches": matches})
    book.refresh()


def side_by_side(grades: list[Grade], most: int) -> list[Pair]:
    """The first matches of these grades, each once."""
    found: dict[object, Pair] = {}
    for grade in grades:
        for other, what in grade.matches:
            key = grade.lab, what, frozenset([grade.student.key, other and other.key])
            theirs = other.counted().get(grade.lab) if other else None
            if key not in found and len(found) < most and (not other or (theirs and theirs.handin.notebook)):
                sides = [(r.detail, r.handin.notebook) if r else None for r in (grade.result, theirs)]
                names = grade.student.name, other.name if other else SOLUTIONS
                found[key] = Pair(grade.lab, what, names, _marked(grade.book.store, grade.lab, what, *sides))
    return list(found.values())


def own_cells(book: Gradebook, result: Result) -> str:
    cells = read_notebook("", book.store.blob(result.handin.notebook)).cells
    return "\n\n".join(cell.source[:20_000] for cell in cells if not is_untouched(result.lab, cell.source))


@lru_cache(maxsize=512)  # the class page is written again after every save
def _marked(store: Store, lab: str, what: str, *sides: Keys | None) -> list[list[tuple[str, bool]]]:
    one, other = (copies.text_of(lab, _work(store, *s), what) if s else copies.solution_text(lab, what) for s in sides)
    return [copies.marked(one, other), copies.marked(other, one)]


def _work(store: Store, detail: str, notebook: str) -> copies.Work:
    return copies.Work(json.loads(store.blob(detail))["answers"], read_notebook("", store.blob(notebook)).cells)
