"""`check`, `hint` and `progress`, and what they remember until the kernel restarts."""

from collections import Counter
from difflib import get_close_matches
from typing import Any

from .catalogue import exercises, labs
from .exercise import WrittenExercise
from .feedback import Feedback, Note, wrong

PRACTICE_SEED = 0  # the grader draws another

_results: dict[str, Feedback] = {}
_hints_taken: Counter[str] = Counter()


def check(exercise_id: str, *answer: Any) -> Feedback:
    """Mark an answer, and say what is wrong with it.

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
    exercise = exercises().get(str(exercise_id))
    if exercise is None:
        return wrong(str(exercise_id)[:60], _unknown(exercise_id))
    if exercise.names and len(answer) != len(exercise.names):
        return wrong(exercise.id, f"This exercise is checked with `{exercise.call}`.")
    _results[exercise.id] = exercise.judge(exercise.observe(answer, PRACTICE_SEED), PRACTICE_SEED, answer)
    return _results[exercise.id]


def hint(exercise_id: str) -> Note:
    """The next of an exercise's three hints: a nudge, then a method, then most of the way."""
    exercise = exercises().get(str(exercise_id))
    if exercise is None:
        return Note("No hint", (_unknown(exercise_id),))
    _hints_taken[exercise.id] += 1
    n = min(_hints_taken[exercise.id], len(exercise.hints))
    more = "; run this again for the next" if n < len(exercise.hints) else ""
    return Note(f"Hint {n} of {len(exercise.hints)} ({exercise.id}{more})", (exercise.hints[n - 1],))


def progress(chapter: str | int) -> Note:
    """How the latest check of each exercise in a chapter went, such as ``progress("02")``."""
    lab = next((lab for name, lab in labs().items() if name.startswith(str(chapter).zfill(2))), None)
    if lab is None:
        return Note("No such chapter", (f"The chapters are {', '.join(name[:2] for name in labs())}.",))
    states = {"right": "✓ {}: correct", "wrong": "✗ {}: not yet right", "blank": "○ {}: not attempted yet"}
    lines, earned, possible = [], 0.0, 0
    for exercise in lab:
        if isinstance(exercise, WrittenExercise):
            lines.append(f"✎ {exercise.title}: marked by a person, for {exercise.points} further points")
            continue
        status = _results[exercise.id].status if exercise.id in _results else "blank"
        lines.append(states[status].format(exercise.title))
        earned += exercise.points * _results[exercise.id].share if exercise.id in _results else 0
        possible += exercise.points
    return Note(f"Progress: {round(earned, 2):g} of {possible} checked points", tuple(lines))


def _unknown(exercise_id: object) -> str:
    if not isinstance(exercise_id, str):
        return 'The first argument is the exercise\'s id, in quotes, as in `check("iou", iou)`.'
    ids = {known.casefold(): known for known in exercises()}
    near = get_close_matches(exercise_id.casefold(), ids, n=1)
    return "There is no exercise with this id. " + (
        f'Did you mean `"{ids[near[0]]}"`?' if near else "Copy the id from the exercise's check cell."
    )
