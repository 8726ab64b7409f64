"""What a lab's results say about the class, and what to teach again."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from .. import viz
from ..course.companion import section_titles
from ..course.plan import Plan
from ..course.reading import section_of
from ..exercises.exercise import Exercise, WrittenExercise
from .grade import Grade

MOST_POINTS = 6


class Trouble(NamedTuple):
    """`students` of `among` did `what`. `quote` is what they were told, or the rubric line that they missed."""

    students: int
    among: int
    what: str
    section: str
    quote: str
    mistake: str = ""

    @property
    def heading(self) -> str:
        return section_titles().get(self.section, "")


def lab_report(plan: Plan, lab: str, grades: list[Grade]) -> dict[str, Any]:
    rows: list[dict[str, Any]] = []
    troubles: list[Trouble] = []  # each exercise's commonest
    rest: list[Trouble] = []
    for exercise in plan.exercises(lab):
        known = [
            (g, points) for g in grades if (points := g.points(exercise)) is not None and exercise.id not in g.changed
        ]
        if known and exercise.points:
            share = sum(points for _, points in known) / (len(known) * exercise.points)
            full = sum(points == exercise.points for _, points in known)
            rows.append(
                {
                    "exercise": exercise,
                    "share": share,
                    "full": full,
                    "among": len(known),
                    "section": section_of(lab, exercise.id),
                }
            )
            found = sorted(_troubles(exercise, [grade for grade, _ in known], rows[-1]["section"]), key=_urgency)
            troubles, rest = troubles + found[:1], rest + found[1:]
    troubles.sort(key=_urgency)
    scores = [score for grade in grades if (score := grade.total(written=False)[0]) is not None]
    possible = grades[0].final(auto_only=True)[1] or 1
    return {
        "name": lab,
        "graded": len(scores),
        "unscored": len(grades) - len(scores),
        "possible": possible,
        "mean": sum(scores) / len(scores) if scores else None,
        "distribution": _spread(scores, possible) if scores else None,
        "exercises": sorted(rows, key=lambda row: row["share"]),
        "reteach": troubles[:MOST_POINTS],
        "rest": sorted(troubles[MOST_POINTS:] + rest, key=_urgency),
    }


def _spread(scores: list[float], possible: float) -> viz.Picture:
    if possible in range(2, 31):
        return viz.distribution(scores, int(possible), "automatic points", "students")
    return viz.distribution([score / possible for score in scores], 1, "share of the automatic points", "students")


def _urgency(trouble: Trouble) -> float:
    """A share of a handful of answers says less than the same share of the class."""
    return -trouble.students / (trouble.among + 5)


def _troubles(exercise: Exercise, grades: list[Grade], section: str) -> Iterator[Trouble]:
    title = f"“{exercise.title}”"
    if isinstance(exercise, WrittenExercise):
        marks = [mark.ticks for grade in grades if (mark := grade.mark(exercise.id)) and mark.ticks is not None]
        for number, line in enumerate(exercise.rubric):
            if missed := sum(number not in ticks for ticks in marks):
                yield Trouble(missed, len(marks), f"answers marked so far missed this line of {title}", section, line)
        return
    named = [grade.result.mistakes.get(exercise.id, []) for grade in grades]
    about = {mistake["id"]: mistake for some in named for mistake in some}
    for id, students in Counter(mistake["id"] for some in named for mistake in some).items():
        what = f"students made one mistake in {title}, and were told"
        yield Trouble(students, len(grades), what, about[id]["section"], about[id]["message"], id)
    if rest := sum(not some and g.points(exercise) != exercise.points for g, some in zip(grades, named, strict=True)):
        yield Trouble(
            rest, len(grades), f"students left {title} blank, or went wrong in a way with no name", section, ""
        )
