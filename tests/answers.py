"""Collects the model-written answers with which each chapter's tests try the checker.

They are written as a student would write them, and import nothing from `glyphlab.exercises`.
"""

RIGHT = []  # (exercise id, answer)
WRONG = []  # (exercise id, its mistakes' ids with spaces between, or None, answer)
EQUIVALENT = {}  # (exercise id, mutated line): why the mutant is still right


def right(exercise, *values):
    """Register right values or, as a decorator, a right function."""
    return _register(RIGHT, (exercise,), values)


def wrong(exercise, mistake, *values):
    """Register wrong values or, as a decorator, a wrong function."""
    return _register(WRONG, (exercise, mistake), values)


def equivalent(exercise, line, why):
    """Declare a mutated line of the solution harmless."""
    EQUIVALENT[exercise, line] = why


def _register(answers, key, values):
    if values:
        answers.append((*key, values))
    return lambda function: answers.append((*key, (function,))) or function
