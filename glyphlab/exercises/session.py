"""`check`, `hint`, `problem` and `progress`."""

import os
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from .. import viz
from ..course import memory, plan
from ..course.companion import companions
from ..display import printable
from ..errors import InputError, nearest
from .catalogue import exercises, lab_named
from .exercise import Exercise, WrittenExercise
from .feedback import Feedback, Note, wrong
from .personal import ASK_FOR_ID, ID_NAME, PersonalExercise, normal_id

PRACTICE_SEED = 0  # the grader draws another

_hints_taken: Counter[str] = Counter()


def check(exercise_id: str, *answer: Any) -> Feedback:
    """Mark an answer, and say what is wrong with it or why it is right.

    Parameters
    ----------
    exercise_id : str
        As in the notebook's check cell.
    *answer
        The function, or the values, that the exercise asks for.

    Returns
    -------
    Feedback
        With `.passed`; `.mistakes`, the ids of the known mistakes in it; and `.mistake`, the first or None.

    Examples
    --------
    >>> check("iou", lambda pred, target: (pred & target).sum() / target.size).passed
    False
    """
    exercise = exercises().get(str(exercise_id)) or plan.installed().by_id.get(str(exercise_id))
    if exercise is None:
        return wrong(str(exercise_id)[:60], _unknown(exercise_id))
    if exercise.names and len(answer) != len(exercise.arguments):
        return wrong(exercise.id, f"This exercise is checked with `{exercise.call}`.")
    feedback = exercise.judge(exercise.observe(answer, PRACTICE_SEED), PRACTICE_SEED, answer)
    lab = plan.installed().lab_of(exercise.id)
    if exercise.given:
        memory.remember(lab, ID_NAME, normal_id(answer[0]))
    memory.remember(lab, _key(exercise, memory.recall(lab)), [feedback.status, feedback.share])
    explanations = companions()[lab]["explanations"] if feedback.passed and lab in companions() else {}
    return replace(feedback, in_lab=True, explanation=explanations.get(exercise.id, ""))


def hint(exercise_id: str) -> Note:
    """The next of an exercise's three hints: a nudge, then a method, then most of the way."""
    exercise = plan.installed().by_id.get(str(exercise_id))
    if exercise is None:
        return Note("No hint", (_unknown(exercise_id),))
    _hints_taken[exercise.id] += 1
    n = min(_hints_taken[exercise.id], len(exercise.hints))
    more = "; run this again for the next" if n < len(exercise.hints) else ""
    return Note(f"Hint {n} of {len(exercise.hints)} ({exercise.id}{more})", (exercise.hints[n - 1],))


def problem(exercise_id: str, student_id: str | int) -> viz.Picture | Note:
    """A personal exercise's numbers for this id. They come as a picture, so that a copied answer cannot adapt."""
    exercise = exercises().get(str(exercise_id))
    if not isinstance(exercise, PersonalExercise):
        return Note(
            "No problem to show", ("This exercise is the same for all." if exercise else _unknown(exercise_id),)
        )
    if not (whose := normal_id(student_id)):
        return Note("No id yet", (f"{ASK_FOR_ID}. Run that cell, and then this one.",))
    short = printable(whose if len(whose) <= 32 else f"{whose[:31]}…")
    heading = viz.text(f"For the id “{short}”", size=13, colour=viz.MUTED)
    return viz.column(heading, exercise.picture(*exercise.problem(whose).shown))


def progress(chapter: str | int) -> Note:
    """How the latest check of each exercise in a chapter went, such as ``progress("02")``."""
    try:
        name = lab_named(chapter)
    except InputError as error:
        return Note("No such chapter", (str(error),))
    states = {"right": "✓ {}: correct", "wrong": "✗ {}: not yet right", "blank": "○ {}: not attempted yet"}
    results, (unwritten, unasked) = memory.recall(name), _blank_and_unasked(name)
    lines, earned, possible = [], 0.0, 0.0
    for exercise in plan.installed().exercises(name):
        if exercise.id in unasked:
            lines.append(f"– {exercise.title}: only in a newer edition of this lab. Your copy is marked without it.")
        elif exercise.id in unwritten:
            lines.append(f"⚠ {exercise.title}: blank in the saved notebook, and worth {exercise.points} further points")
        elif isinstance(exercise, WrittenExercise):
            lines.append(f"✎ {exercise.title}: marked by a person, for {exercise.points} further points")
        else:
            status, share = results.get(_key(exercise, results), ("blank", 0))
            lines.append(states[status].format(exercise.title))
            earned += exercise.points * share
            possible += exercise.points
    if unwritten:
        lines.append("If you have written an answer since you last saved, save the notebook and run this cell again.")
    whose = f", for the id “{printable(results[ID_NAME][:32])}”" if results.get(ID_NAME) else ""
    return Note(f"Progress: {round(earned, 2):g} of {possible:g} checked points{whose}", tuple(lines))


def _key(exercise: Exercise, remembered: dict[str, Any]) -> str:
    """A personal exercise has a result for each id, and the id of the latest check counts."""
    return f"{exercise.id} {remembered.get(ID_NAME, '')}" if exercise.given else exercise.id


def _blank_and_unasked(lab: str) -> tuple[set[str], list[str]]:
    """A kernel cannot see text cells, so this reads the notebook's file, under its own name or the lab's."""
    for path in map(Path, filter(None, [os.environ.get("JPY_SESSION_NAME"), f"{lab}.ipynb"])):
        if any(not exercise.names for exercise in plan.installed().exercises(lab)) and os.path.isfile(path.name):
            from ..course.reading import MISPLACED, identify, never_asked, read_notebook, written_answers

            with suppress(OSError, ValueError):
                if identify((notebook := read_notebook(path.name, Path(path.name).read_bytes())).cells) == lab:
                    answers = written_answers(lab, notebook.cells)
                    unasked = never_asked(lab, notebook, plan.installed())
                    blank = {key for key, text in answers.items() if not text or text.startswith(MISPLACED)}
                    return blank.difference(unasked), unasked
    return set(), []


def _unknown(exercise_id: object) -> str:
    if not isinstance(exercise_id, str):
        return 'The first argument is the exercise\'s id, in quotes, as in `check("iou", iou)`.'
    near = nearest(exercise_id, exercises(), 0.6)
    return "There is no exercise with this id. " + (
        f'Did you mean `"{near}"`?' if near else "Copy the id from the exercise's check cell."
    )
