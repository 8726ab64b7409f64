"""What `grade` tells the instructor."""

from collections.abc import Iterator

from ..display import shown
from ..errors import listed
from .following import strangers
from .grade import Grade
from .gradebook import Gradebook


def of_batch(book: Gradebook, keys: list[str], labs: list[str], unlinked: list[str]) -> Iterator[str]:
    if labs:
        yield f"This batch is for {listed(labs)}."
    grades = [grade for key in sorted(keys) for grade in book.grades(book.student(key))]
    strays = [g for g in grades if g.result.lab not in ("", *labs) and g.result.handin.batch == labs]
    if strays and len(labs) == 1:
        yield f"Graded for another lab: {listed([f'{g.student.name} ({g.result.lab})' for g in strays], len(strays))}."
    if aside := [(grade, other) for grade in grades for other in grade.set_aside if other.handin.batch == labs]:
        yield "Not counted, until you choose it on the marking page or grade that file alone with --lab:"
        for grade, other in aside:
            scores = f"would get {grade.would_get(other) or 'no score'}, where the result is {_total(grade)}"
            yield f"  {grade.student.name}, {other.lab}: {other.handin.file} {scores}"
    if unlinked:
        yield f"Ambiguous, so not linked to an earlier student of that name: {listed(unlinked, len(unlinked))}."


def changes(book: Gradebook) -> Iterator[str]:
    """Every mark that has changed since the last summary, so also in a run that was cut short."""
    reported, lines = int(book.store.setting("reported") or 0), []
    for grade in book.grades():
        now = grade.result
        earlier = [r for r in grade.student.history if r.lab == now.lab and r.counts and r.id <= reported]
        if now.id <= reported or not earlier:
            continue
        if now is not grade.student.results[now.lab]:  # it was chosen
            earlier = [r for r in grade.student.history if r.state == now.state and r.id <= reported] or earlier
        before = Grade(book, grade.student, earlier[-1])
        both = (before.result.points or {}).keys() & (now.points or {}).keys()
        points = [(e.id, before.points(e), grade.points(e)) for e in grade.exercises if e.id in both]
        moved = [f"{key} {shown(old) or '?'} → {shown(new) or '?'}" for key, old, new in points if old != new]
        moved += [f"{key} to mark again" for key in grade.changed if key not in before.changed]
        moved += [f"{key} to adjust again" for key in grade.outdated if key not in before.outdated]
        moved += [grade.lateness or "on time"] if grade.days_late != before.days_late else []
        reread = before.result.version == now.version  # for a new question, which course.toml's own list has shown
        marks = [shown(one.final()[0]) or "not known" for one in (before, grade)]
        moved += ["final mark {} → {}".format(*marks)] if marks[0] != marks[1] and book.course and not reread else []
        if moved or _total(before) != _total(grade):
            what = f" ({', '.join(moved)})" if moved else ""
            lines.append(f"  {grade.student.name}, {now.lab}: {_total(before)} → {_total(grade)}{what}")
    if lines:
        yield from [f"{len(lines)} mark(s) changed:", *lines]


def of_folder(book: Gradebook, labs: list[str]) -> Iterator[str]:
    grades = list(book.grades())
    review = sum(grade.status != "graded" for grade in grades)
    yield f"{len(grades) - review} graded, {review} need review: see {book.folder / 'grades.csv'} and class.html."
    news = [grade for grade in grades if grade.lab in labs]
    if remarks := [f"  {g.student.name}, {g.lab}: {'; '.join(g.remarks)}" for g in news if g.remarks]:
        yield from ["Shared ids and matching work, which change no mark:", *remarks[:20]]
        yield from [f"  and {len(remarks) - 20} more, in class.html"] if len(remarks) > 20 else []
    if late := [f"{g.student.name} ({g.days_late} day(s))" for g in news if g.days_late]:
        yield f"Late: {listed(late)}."
    if unknown := [g.student.name for g in news if g.penalty is None]:
        yield f"The download does not show if, or by how much, these are late: {listed(unknown)}."
        yield "  Grade it again with --handed-in and Moodle's worksheet or a time, or use adjust --days-late."
    if older := [g.student.name for g in news if g.unasked]:
        yield f"Marked out of fewer points, since their edition lacks a question: {listed(older)}."
    yield from strangers(book)
    written = ((g, e) for g in grades for e in g.exercises if e.id in g.result.answer_digests)
    if unmarked := sum(grade.points(exercise) is None for grade, exercise in written):
        yield f"{unmarked} written answer(s) are not marked yet. Run: glyphlab mark {book.folder}"


def _total(grade: Grade) -> str:
    return shown(grade.total(written=False)[0]) or "no score"
